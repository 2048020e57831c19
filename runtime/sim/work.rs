//! Counting the world's own work, so that no stage of a tick can take long and scripts pay for what their calls cause.
//!
//! The unit is that of fuel, about 10 ns. The count is the same in every process, since a stage acts on it.

use std::sync::atomic::{AtomicU64, Ordering};

use super::Sim;

/// The work after which a stage leaves the rest for the next tick.
const STAGE_WORK: u64 = 6_000_000;

/// The work that a world has done. Queries add to it, so it changes through a shared reference.
#[derive(Debug, Default)]
pub struct WorkCounter(AtomicU64);

/// The count at which a stage has used up its work.
#[derive(Clone, Copy)]
pub struct StageLimit(u64);

impl WorkCounter {
    #[inline]
    pub fn done(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }

    /// Only the world's own thread counts, so the addition need not be one atomic step.
    #[inline]
    pub fn add(&self, work: usize) {
        self.0.store(self.done() + work as u64, Ordering::Relaxed);
    }

    /// Takes back the work since the count was `earlier`, and gives it.
    #[inline]
    pub fn take_back(&self, earlier: u64) -> usize {
        let work = self.done().saturating_sub(earlier);
        self.0.store(earlier, Ordering::Relaxed);
        work as usize
    }

    /// The limit for a stage that begins now.
    pub fn stage_limit(&self) -> StageLimit {
        StageLimit(self.done() + STAGE_WORK)
    }

    #[inline]
    pub fn is_past(&self, limit: StageLimit) -> bool {
        self.done() > limit.0
    }
}

impl Sim {
    pub fn work(&self) -> &WorkCounter {
        &self.physics.work
    }

    /// Whether a stage has used up its work. If so, the tick counts as overloaded.
    #[inline]
    pub(crate) fn must_stop(&mut self, limit: StageLimit) -> bool {
        let is_past = self.work().is_past(limit);
        self.is_overloaded |= is_past;
        is_past
    }

    /// Whether the last tick had more work than it may do, and left some of it undone.
    pub fn is_overloaded(&self) -> bool {
        self.is_overloaded
    }
}
