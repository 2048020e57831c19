//! What each mod may use, and the account of what it has used.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use crate::content::limits::MIB;
use crate::sim::Tick;

/// The limits on each mod. One unit of fuel is about 10 ns of work, and is counted alike on every machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Budget {
    /// The fuel that a mod gets each tick. The default is about 2 ms.
    pub fuel_per_tick: u32,
    /// The most fuel that it can save up. The default is about 50 ms.
    pub fuel_burst: u32,
    /// The fuel for its top level, for its `data.lua`, and for each stretch of a test. The default is about 2 s.
    pub fuel_for_loading: u32,
    /// Its Lua memory, in bytes. What the runtime keeps on its behalf may come to as much again.
    pub memory: usize,
    /// Its `Storage`, in bytes.
    pub storage: usize,
    /// Its pending timers.
    pub timers: usize,
    /// The vehicles and characters that it has spawned and that still exist.
    pub bodies: usize,
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            fuel_per_tick: 200_000,
            fuel_burst: 5_000_000,
            fuel_for_loading: 200_000_000,
            memory: 64 * MIB,
            storage: 64 * MIB,
            timers: 100_000,
            bodies: 1_000,
        }
    }
}

impl Budget {
    /// The default budget with this much fuel a tick. A mod can save up 25 ticks' worth.
    pub fn with_fuel(fuel_per_tick: u32) -> Self {
        Self { fuel_per_tick, fuel_burst: fuel_per_tick.saturating_mul(25), ..Self::default() }
    }
}

/// The clock backstop allows five times what fuel stands for: 250 ms for the default burst.
pub(super) fn time_for(fuel: u32) -> Duration {
    Duration::from_nanos(50) * fuel
}

/// A mod is suspended once this many of its calls have been cut short within this many ticks.
const STRIKES: u32 = 5;
const STRIKE_TICKS: u64 = 600;
/// The fuel that every mod gets for each player who joins or leaves, since a server may bring thousands in one tick.
const FUEL_PER_PLAYER: u32 = 20_000;
/// The lines that a mod can print at once. It earns one more each tick.
const PRINT_BURST: u64 = 1_000;

/// What a mod has left.
pub(super) struct Account {
    pub budget: Budget,
    fuel: Cell<i64>,
    time: Cell<Duration>,
    lines: Cell<u64>,
    /// Whether it has been told that it prints too much.
    pub flooded: Cell<bool>,
    refilled: Cell<Tick>,
    /// How many calls were cut short, and the tick of the first of them.
    strikes: Cell<(u32, Tick)>,
    pub timers: Quota,
    pub held: Quota,
}

impl Account {
    pub fn new(budget: Budget) -> Self {
        Self {
            budget,
            fuel: Cell::new(budget.fuel_burst.into()),
            time: Cell::new(time_for(budget.fuel_burst)),
            lines: Cell::new(PRINT_BURST),
            flooded: Cell::new(false),
            refilled: Cell::default(),
            strikes: Cell::default(),
            timers: Quota::new(budget.timers, format!("{} pending timers", budget.timers)),
            held: Quota::new(
                budget.memory,
                format!("{} MiB for handlers, payloads, HUD entries and elements", budget.memory / MIB),
            ),
        }
    }

    /// The fuel and time that the mod can spend at this tick.
    pub fn balance(&self, now: Tick) -> (i64, Duration) {
        let ticks = now.0.saturating_sub(self.refilled.replace(now).0);
        if ticks > 0 {
            self.earn(u32::try_from(ticks).unwrap_or(u32::MAX).saturating_mul(self.budget.fuel_per_tick));
            self.lines.set(self.lines.get().saturating_add(ticks).min(PRINT_BURST));
        }
        (self.fuel.get(), self.time.get())
    }

    /// Adds the fuel for a player who joins or leaves.
    pub fn earn_for_player(&self) {
        self.earn(FUEL_PER_PLAYER);
    }

    fn earn(&self, fuel: u32) {
        self.fuel.set((self.fuel.get() + i64::from(fuel)).min(self.budget.fuel_burst.into()));
        self.time.set((self.time.get() + time_for(fuel)).min(time_for(self.budget.fuel_burst)));
    }

    pub fn pay(&self, fuel: i64, time: Duration) {
        self.fuel.set((self.fuel.get() - fuel).max(0));
        self.time.set(self.time.get().saturating_sub(time));
    }

    /// Takes one line from what the mod may print, if there is one.
    pub fn take_line(&self) -> bool {
        self.lines.replace(self.lines.get().saturating_sub(1)) > 0
    }

    /// Notes a call that was cut short. The mod gets a tick's worth back, so that its other handlers still run.
    pub fn strike(&self, now: Tick) {
        let (count, since) = self.strikes.get();
        self.strikes.set(if count > 0 && now <= since.after(STRIKE_TICKS) { (count + 1, since) } else { (1, now) });
        self.fuel.set(self.fuel.get().max(self.budget.fuel_per_tick.into()));
        self.time.set(self.time.get().max(time_for(self.budget.fuel_per_tick)));
    }

    pub fn is_suspended(&self) -> bool {
        self.strikes.get().0 >= STRIKES
    }
}

/// A limit on something that a mod holds for a while.
pub(super) struct Quota {
    used: Rc<Cell<usize>>,
    limit: usize,
    description: String,
}

/// A share of a [`Quota`], which is given back when this is dropped.
#[derive(Default)]
pub(super) struct Held(Rc<Cell<usize>>, usize);

impl Quota {
    fn new(limit: usize, description: String) -> Self {
        Self { used: Rc::default(), limit, description }
    }

    pub fn take(&self, amount: usize) -> Result<Held, String> {
        if self.used.get() + amount > self.limit {
            return Err(format!("the mod has reached its limit of {}", self.description));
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
