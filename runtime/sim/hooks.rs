//! The seam between the world and scripts.

use crate::{Event, Sim};

/// The answer to an event. Only those that can be cancelled heed it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Let it happen.
    Allow,
    /// Leave everything as it was.
    Cancel,
}

/// The parts of a tick, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Inputs, driving, walking and the physics step.
    Movement,
    /// Pickups return, and touches are resolved with their handlers.
    Pickups,
    /// Weapons, damage, knockdowns and respawns.
    Damage,
    /// Timers, and then `game:tick`.
    Scripts,
}

/// Whoever listens to a [`Sim`]: the scripts, or a log that stands in for them. Hooks act through
/// [`Sim::apply`].
///
/// Only the world calls these methods. A system passes its hooks to [`Sim::ask`] and
/// [`Sim::deliver`].
pub trait Hooks {
    /// Something happened, or is about to.
    fn handle(&mut self, sim: &mut Sim, event: &Event) -> Verdict;

    /// The native part of the tick is done.
    fn end_tick(&mut self, _sim: &mut Sim) {}

    /// A stage begins. The world has no clock, so this is how it is timed.
    fn enter(&mut self, _stage: Stage) {}
}

/// No scripts: everything is allowed.
impl Hooks for () {
    fn handle(&mut self, _: &mut Sim, _: &Event) -> Verdict {
        Verdict::Allow
    }
}
