//! What each mod and each room may use, and the accounts of what they have used.

use std::cell::Cell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use modloom_content::limits::MIB;
use modloom_sim::Tick;

/// The limits on each mod. One unit of fuel is about 10 ns of work, and is counted alike on every
/// machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Budget {
    /// The fuel that a mod gets each tick. The default is about 2 ms.
    pub fuel_per_tick: u32,
    /// The most fuel that a mod can save up. The default is about 50 ms.
    pub fuel_burst: u32,
    /// The fuel for a mod's top level, for its `data.lua`, and for each stretch of a test. The
    /// default is about 2 s.
    pub fuel_for_loading: u32,
    /// A mod's Lua memory, in bytes. What the runtime keeps on its behalf may come to as much
    /// again.
    pub memory: usize,
    /// The memory of all the mods of a match together, in bytes, garbage included.
    pub room_memory: usize,
    /// A mod's `Storage`, in bytes.
    pub storage: usize,
    /// A mod's pending timers.
    pub timers: usize,
    /// The vehicles and characters that a mod has spawned and that still exist.
    pub bodies: usize,
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            fuel_per_tick: 200_000,
            fuel_burst: 5_000_000,
            fuel_for_loading: 200_000_000,
            memory: 64 * MIB,
            room_memory: 512 * MIB,
            storage: 64 * MIB,
            timers: 100_000,
            bodies: 1_000,
        }
    }
}

impl Budget {
    /// The default budget with this much fuel a tick. A mod can save up 25 ticks' worth.
    pub fn with_fuel(fuel_per_tick: u32) -> Self {
        Self {
            fuel_per_tick,
            fuel_burst: fuel_per_tick.saturating_mul(25),
            ..Self::default()
        }
    }

    /// How many times the default fuel a mod gets, and at least 1. A room may take that much longer
    /// for a tick.
    pub fn generosity(&self) -> f64 {
        (f64::from(self.fuel_per_tick) / f64::from(Self::default().fuel_per_tick)).max(1.0)
    }
}

/// The time that one unit of fuel stands for.
pub const FUEL_TIME: Duration = Duration::from_nanos(10);

/// The clock backstop allows five times what fuel stands for: 250 ms for the default burst.
pub(crate) fn time_for(fuel: u32) -> Duration {
    FUEL_TIME * 5 * fuel
}

/// A mod is suspended once this many of its calls have been cut short within this many ticks.
const STRIKES: u32 = 5;
const STRIKE_TICKS: u64 = 600;
/// The fuel that every mod gets for each player who joins or leaves, since a server may bring
/// thousands in one tick.
const FUEL_PER_PLAYER: u32 = 20_000;
/// The lines that a mod can print at once. It earns one more each tick.
const PRINT_BURST: u64 = 1_000;

/// What all the mods of a match may use in one tick, before each is held to a ration: bursts of
/// fuel, and new memory.
const ROOM_BURSTS: i64 = 4;
const ROOM_ALLOCATION: usize = 256 * MIB;

/// An amount of work, by both measures.
#[derive(Clone, Copy, Debug, Default)]
pub struct Work {
    /// The work in fuel.
    pub fuel: i64,
    /// The work by the clock.
    pub time: Duration,
}

impl Work {
    pub(crate) fn of(fuel: u32) -> Self {
        Self {
            fuel: fuel.into(),
            time: time_for(fuel),
        }
    }

    fn plus(self, other: Self) -> Self {
        Self {
            fuel: self.fuel + other.fuel,
            time: self.time + other.time,
        }
    }

    /// Neither measure goes below zero.
    fn minus(self, other: Self) -> Self {
        Self {
            fuel: (self.fuel - other.fuel).max(0),
            time: self.time.saturating_sub(other.time),
        }
    }

    pub(crate) fn min(self, other: Self) -> Self {
        Self {
            fuel: self.fuel.min(other.fuel),
            time: self.time.min(other.time),
        }
    }

    fn max(self, other: Self) -> Self {
        Self {
            fuel: self.fuel.max(other.fuel),
            time: self.time.max(other.time),
        }
    }
}

/// What a mod has left.
pub(crate) struct Account {
    pub budget: Budget,
    balance: Cell<Work>,
    /// What the mod has used in the tick of the last refill.
    used_in_tick: Cell<Work>,
    /// What the mod has used since its load was last taken.
    load: Cell<Work>,
    /// How many lines the mod may still print.
    lines: Cell<u64>,
    /// Whether the mod has been told that it prints too much.
    pub flooded: Cell<bool>,
    refilled: Cell<Tick>,
    /// How many calls were cut short, and the tick of the first of them.
    strikes: Cell<u32>,
    first_strike: Cell<Tick>,
    /// The tick in which none of the mod's calls run any more.
    pub sits_out: Cell<Option<Tick>>,
    is_suspended: Cell<bool>,
    pub timers: Quota,
    pub held: Quota,
}

impl Account {
    pub fn new(budget: Budget) -> Self {
        Self {
            budget,
            balance: Cell::new(Work::of(budget.fuel_burst)),
            used_in_tick: Cell::default(),
            load: Cell::default(),
            lines: Cell::new(PRINT_BURST),
            flooded: Cell::new(false),
            refilled: Cell::default(),
            strikes: Cell::default(),
            first_strike: Cell::default(),
            sits_out: Cell::default(),
            is_suspended: Cell::new(false),
            timers: Quota::new(budget.timers, format!("{} pending timers", budget.timers)),
            held: Quota::new(
                budget.memory,
                format!(
                    "{} MiB for handlers, payloads, HUD entries and elements",
                    budget.memory / MIB
                ),
            ),
        }
    }

    /// What the mod can spend at this tick.
    pub fn balance(&self, now: Tick) -> Work {
        let ticks = now.0.saturating_sub(self.refilled.replace(now).0);
        if ticks > 0 {
            self.earn(
                u32::try_from(ticks)
                    .unwrap_or(u32::MAX)
                    .saturating_mul(self.budget.fuel_per_tick),
            );
            self.lines
                .set(self.lines.get().saturating_add(ticks).min(PRINT_BURST));
            self.used_in_tick.take();
        }
        self.balance.get()
    }

    /// Adds the fuel for a player who joins or leaves.
    pub fn earn_for_player(&self) {
        self.earn(FUEL_PER_PLAYER);
    }

    pub fn earn(&self, fuel: u32) {
        self.balance.set(
            self.balance
                .get()
                .plus(Work::of(fuel))
                .min(Work::of(self.budget.fuel_burst)),
        );
    }

    /// Takes what a call has used. The time that it `waited` for another room is not taken, and
    /// still holds up this one.
    pub fn pay(&self, used: Work, waited: Duration) {
        self.balance.set(self.balance.get().minus(used));
        self.used_in_tick.set(self.used_in_tick.get().plus(used));
        self.load.set(self.load.get().plus(Work {
            time: used.time + waited,
            ..used
        }));
    }

    /// What the mod has used since the last call.
    pub fn take_load(&self) -> Work {
        self.load.take()
    }

    /// Takes one line from what the mod may print, if there is one.
    pub fn take_line(&self) -> bool {
        self.lines.replace(self.lines.get().saturating_sub(1)) > 0
    }

    /// Notes a call that was cut short, and says whether that is one too many. The mod gets a
    /// tick's worth back, so that its other handlers still run.
    pub fn strike(&self, now: Tick) -> bool {
        if self.strikes.get() == 0 || now > self.first_strike.get().after(STRIKE_TICKS) {
            self.strikes.set(0);
            self.first_strike.set(now);
        }
        self.strikes.set(self.strikes.get() + 1);
        self.balance
            .set(self.balance.get().max(Work::of(self.budget.fuel_per_tick)));
        self.strikes.get() >= STRIKES
    }

    pub fn suspend(&self) {
        self.is_suspended.set(true);
    }

    pub fn is_suspended(&self) -> bool {
        self.is_suspended.get()
    }

    pub fn may_run(&self, now: Tick) -> bool {
        !self.is_suspended() && self.sits_out.get() != Some(now)
    }
}

/// What all the mods of a match have used in one turn. A turn is a tick, or one thing that the host
/// does between two.
pub(crate) struct RoomAccount {
    budget: Budget,
    began: Instant,
    /// How many mods share the turn.
    mods: u32,
    fuel: Cell<i64>,
    allocated: Cell<usize>,
    waited: Cell<Duration>,
}

impl RoomAccount {
    pub fn new(budget: Budget, mods: usize) -> Self {
        Self {
            budget,
            began: Instant::now(),
            mods: mods as u32,
            fuel: Cell::default(),
            allocated: Cell::default(),
            waited: Cell::default(),
        }
    }

    /// When the mods have had their time. A small `--fuel` does not bring that forward, since
    /// native work counts too.
    fn deadline(&self) -> Instant {
        self.began + time_for(self.budget.fuel_burst.max(Budget::default().fuel_burst))
    }

    /// The most that the room lets a call use. Once the turn is used up, a mod still has its ration
    /// of each tick.
    pub fn allowance(&self, account: &Account, now: Instant) -> Work {
        let ration = Work::of(
            self.budget
                .fuel_per_tick
                .min(self.budget.fuel_burst / self.mods.max(1)),
        );
        let fuel = ROOM_BURSTS * i64::from(self.budget.fuel_burst) - self.fuel.get();
        let left = Work {
            fuel: if self.allocated.get() > ROOM_ALLOCATION {
                0
            } else {
                fuel
            },
            time: self.deadline().saturating_duration_since(now),
        };
        left.max(ration.minus(account.used_in_tick.get()))
    }

    pub fn note(&self, fuel: i64, allocated: usize, waited: Duration) {
        self.fuel.set(self.fuel.get() + fuel);
        self.allocated.set(self.allocated.get() + allocated);
        self.waited.set(self.waited.get() + waited);
    }

    /// Whether the timers that are still due should wait for the next tick.
    pub fn is_busy(&self) -> bool {
        self.fuel.get() > self.budget.fuel_burst.into() || Instant::now() > self.deadline()
    }

    pub fn fuel(&self) -> i64 {
        self.fuel.get()
    }

    /// How long the mods have waited for the `Storage` that other rooms were using.
    pub fn waited(&self) -> Duration {
        self.waited.get()
    }
}

/// A limit on something that a mod holds for a while.
pub(crate) struct Quota {
    used: Rc<Cell<usize>>,
    limit: usize,
    description: String,
}

/// A share of a [`Quota`], which is given back when this is dropped.
#[derive(Default)]
pub(crate) struct Held(Rc<Cell<usize>>, usize);

impl Quota {
    fn new(limit: usize, description: String) -> Self {
        Self {
            used: Rc::default(),
            limit,
            description,
        }
    }

    pub fn used(&self) -> usize {
        self.used.get()
    }

    pub fn take(&self, amount: usize) -> Result<Held, String> {
        if self.used.get() + amount > self.limit {
            return Err(format!(
                "the mod has reached its limit of {}",
                self.description
            ));
        }
        self.used.set(self.used.get() + amount);
        Ok(Held(self.used.clone(), amount))
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        self.0.set(self.0.get() - self.1);
    }
}
