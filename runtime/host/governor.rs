//! Notices that a match cannot keep its tick rate, and finds the mods that are the cause.
//!
//! A mod can be within every limit of its own and still be too much: together with other mods, or
//! through what it has put into the world. The governor looks at whole ticks, and so needs no price
//! for each kind of work.

use std::collections::{BTreeMap, VecDeque};
use std::thread::{self, ThreadId};
use std::time::Duration;

use cpu_time::ThreadTime;

use super::{Match, Notice};
use modloom_content::{Diagnostic, Name, Severity};
use modloom_script::FUEL_TIME;

const SECOND: Duration = Duration::from_secs(1);
/// How far behind the clock a room may fall and still catch up. Beyond that, it loses ticks.
pub const LAG: Duration = Duration::from_millis(100);
/// A match is in trouble once it has failed its tick rate in this many of the last seconds.
const BAD_SECONDS: usize = 3;
const WATCHED_SECONDS: usize = 4;
/// The share of a tick below which a mod is never blamed, and the share that mods are stopped to
/// get back to.
const NEGLIGIBLE: f64 = 0.05;
const COMFORTABLE: f64 = 0.75;

/// What one tick took.
pub(crate) struct TickCost {
    /// The time that passed, with what the host did for the tick.
    pub elapsed: Duration,
    /// The fuel that scripts used, and how long they waited for other rooms.
    pub fuel: i64,
    pub waited: Duration,
    pub is_overloaded: bool,
}

/// The ticks of about one second.
#[derive(Default)]
struct Second {
    ticks: u32,
    overloaded_ticks: u32,
    /// What they cost, and how long they lasted for players, who wait for the next tick after a
    /// short one.
    cost: Duration,
    lasted: Duration,
    has_lost_ticks: bool,
}

/// A second that is over.
struct PastSecond {
    is_bad: bool,
    ticks: u32,
    cost: Duration,
    /// What each mod's scripts took in it.
    scripts: BTreeMap<Name, Duration>,
}

pub(crate) struct Governor {
    current: Second,
    past: VecDeque<PastSecond>,
    behind: Duration,
    /// The thread whose CPU time was last read, and that time.
    cpu_time: (ThreadId, Duration),
    /// How long the quick ticks since then took.
    quick_ticks: Duration,
    /// What the host has done for the next tick.
    pub host_work: Duration,
    has_warned: bool,
}

fn cpu_time_now() -> (ThreadId, Duration) {
    (thread::current().id(), ThreadTime::now().as_duration())
}

impl Governor {
    pub fn new() -> Self {
        Self {
            current: Second::default(),
            past: VecDeque::new(),
            behind: Duration::ZERO,
            cpu_time: cpu_time_now(),
            quick_ticks: Duration::ZERO,
            host_work: Duration::ZERO,
            has_warned: false,
        }
    }

    /// Forgets the ticks so far, since the mods have changed.
    pub fn reset(&mut self) {
        *self = Self {
            has_warned: self.has_warned,
            ..Self::new()
        };
    }

    /// Returns how long a tick really worked. On a busy machine much of its time may have gone to
    /// other threads, which is no mod's fault. Reading the CPU time is a system call, so that is
    /// done only after a slow tick.
    fn working_time(&mut self, elapsed: Duration, period: Duration) -> Duration {
        if elapsed < period / 2 {
            self.quick_ticks += elapsed;
            return elapsed;
        }
        let since_last_reading = self.read_cpu_time();
        elapsed.min(since_last_reading)
    }

    /// Returns the CPU time since the last call, without that of the quick ticks.
    fn read_cpu_time(&mut self) -> Duration {
        let (thread_before, before) = std::mem::replace(&mut self.cpu_time, cpu_time_now());
        let (thread, now) = self.cpu_time;
        let quick_ticks = std::mem::take(&mut self.quick_ticks);
        if thread != thread_before {
            // The match has moved, and the times of two threads cannot be compared. So the clock
            // alone counts.
            return Duration::MAX;
        }
        now.saturating_sub(before).saturating_sub(quick_ticks)
    }

    /// Adds a tick. It returns the second that this tick ends, if it ends one.
    fn add(&mut self, tick: &TickCost, period: Duration) -> Option<Second> {
        let by_clock = self.working_time(tick.elapsed, period) + tick.waited;
        let by_fuel = FUEL_TIME.mul_f64(tick.fuel as f64);
        let cost = by_clock.max(by_fuel);
        let behind = (self.behind + cost).saturating_sub(period);
        self.behind = behind.min(LAG);

        let second = &mut self.current;
        second.ticks += 1;
        second.overloaded_ticks += u32::from(tick.is_overloaded);
        second.cost += cost;
        second.lasted += cost.max(period);
        second.has_lost_ticks |= behind > LAG && cost > period;
        if second.lasted < SECOND {
            return None;
        }
        self.read_cpu_time();
        Some(std::mem::take(&mut self.current))
    }

    fn is_in_trouble(&self) -> bool {
        self.past.iter().filter(|second| second.is_bad).count() >= BAD_SECONDS
    }
}

impl Match {
    /// The time that a tick may take.
    fn period(&self) -> Duration {
        (SECOND / self.sim.tick_rate()).mul_f64(self.scripts.program.budget.generosity())
    }

    /// Notes the tick that has just run, and stops the mods that are too much for the match.
    pub(crate) fn govern(&mut self, tick: &TickCost) {
        self.scripts.enforce_room_memory(&mut self.sim);
        let period = self.period();
        let Some(second) = self.governor.add(tick, period) else {
            return;
        };
        let is_slow = second.has_lost_ticks || second.cost > period * second.ticks;
        let is_bad = is_slow || second.overloaded_ticks * 2 > second.ticks;
        let mut scripts = BTreeMap::new();
        for (name, load) in self.scripts.take_loads() {
            scripts.insert(
                name.clone(),
                load.time.max(FUEL_TIME.mul_f64(load.fuel as f64)),
            );
        }
        self.governor.past.push_back(PastSecond {
            is_bad,
            ticks: second.ticks,
            cost: second.cost,
            scripts,
        });
        if self.governor.past.len() > WATCHED_SECONDS {
            self.governor.past.pop_front();
        }
        if !is_bad || !self.governor.is_in_trouble() {
            return;
        }

        let culprits = self.find_culprits(period);
        if culprits.is_empty() {
            self.warn_of_overload();
        }
        for (name, reason) in culprits {
            self.scripts.evict(&mut self.sim, &name, reason);
        }
        self.governor.reset();
    }

    /// Lists the mods to stop, the heaviest first, each with the reason. There are none if players,
    /// bots or the map are the cause.
    fn find_culprits(&self, period: Duration) -> Vec<(Name, &'static str)> {
        let past = &self.governor.past;
        let ticks: u32 = past.iter().map(|second| second.ticks).sum();
        let cost = past.iter().map(|second| second.cost).sum::<Duration>() / ticks;
        let upkeep = self.scripts.upkeep(&self.sim);
        let mut loads = Vec::new();
        for (name, things) in upkeep.by_mod {
            let scripts = past
                .iter()
                .filter_map(|second| second.scripts.get(&name))
                .sum::<Duration>()
                / ticks;
            let reason = if scripts > things {
                "keeps the match from its tick rate with its scripts"
            } else {
                "keeps the match from its tick rate with what it has put into the world or moved in it"
            };
            loads.push((scripts + things, name, reason));
        }
        loads.sort_by_key(|(load, ..)| std::cmp::Reverse(*load));

        let of_mods: Duration = loads.iter().map(|(load, ..)| *load).sum();
        let would_be_mended = cost > period && cost.saturating_sub(of_mods) <= period;
        if of_mods < upkeep.unowned && !would_be_mended {
            return Vec::new();
        }
        // The loads are estimates, so each stands for its share of what the ticks really cost.
        let estimate = (of_mods + upkeep.unowned).as_secs_f64();
        let mut remaining = cost;
        let mut culprits = Vec::new();
        let heaviest = loads.first().map(|(load, ..)| *load).unwrap_or_default();
        for (load, name, reason) in loads {
            let is_negligible = of_mods < period.mul_f64(NEGLIGIBLE) || load < heaviest / 4;
            if is_negligible || (!culprits.is_empty() && remaining <= period.mul_f64(COMFORTABLE)) {
                break;
            }
            remaining = remaining.saturating_sub(cost.mul_f64(load.as_secs_f64() / estimate));
            culprits.push((name, reason));
        }
        culprits
    }

    fn warn_of_overload(&mut self) {
        if std::mem::replace(&mut self.governor.has_warned, true) {
            return;
        }
        let program = &self.scripts.program;
        let owner = &program.map.origin.source().package;
        let message = format!(
            "the match cannot keep its tick rate, and no script is the cause: \
             the map `{}` of `{owner}` is too much with {} players and bots",
            program.map_id,
            self.sim.player_count()
        );
        self.notices.push(Notice::Diagnostic(
            Diagnostic::error(message).with_severity(Severity::Warning),
        ));
    }

    /// Counts work that the host has done for the match between two ticks, such as encoding
    /// snapshots, toward the next.
    pub fn count_host_work(&mut self, time: Duration) {
        self.governor.host_work = time;
    }
}
