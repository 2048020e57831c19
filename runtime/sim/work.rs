//! Counting the world's own work, so that no stage of a tick can take long and scripts pay for what
//! their calls cause.
//!
//! The unit is that of fuel, about 10 ns. The count is the same in every process, since a stage
//! acts on it.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use crate::Sim;

/// The work after which a stage leaves the rest for the next tick.
const STAGE_WORK: u64 = 6_000_000;

/// The work that a world has done. Queries add to it, so it changes through a shared reference.
#[derive(Debug, Default)]
pub struct WorkCounter {
    done: AtomicU64,
    is_overloaded: AtomicBool,
}

/// The count at which a stage has used up its work.
#[derive(Clone, Copy)]
pub struct StageLimit(u64);

impl WorkCounter {
    /// The work so far.
    #[inline]
    pub fn done(&self) -> u64 {
        self.done.load(Ordering::Relaxed)
    }

    /// Counts some work. Only the world's own thread counts, so the addition need not be one atomic
    /// step.
    #[inline]
    pub fn add(&self, work: usize) {
        self.done
            .store(self.done() + work as u64, Ordering::Relaxed);
    }

    /// Takes back the work since the count was `earlier`, and returns how much that was.
    #[inline]
    pub fn take_back(&self, earlier: u64) -> usize {
        let work = self.done().saturating_sub(earlier);
        self.done.store(earlier, Ordering::Relaxed);
        work as usize
    }

    /// Returns the limit for a stage that begins now.
    pub(crate) fn stage_limit(&self) -> StageLimit {
        StageLimit(self.done() + STAGE_WORK)
    }

    #[inline]
    pub(crate) fn is_past(&self, limit: StageLimit) -> bool {
        self.done() > limit.0
    }

    /// Whether a stage has used up its work. If so, the tick counts as overloaded.
    #[inline]
    pub(crate) fn must_stop(&self, limit: StageLimit) -> bool {
        let is_past = self.is_past(limit);
        if is_past {
            self.note_overload();
        }
        is_past
    }

    /// Notes that this tick leaves some of its work undone.
    pub(crate) fn note_overload(&self) {
        self.is_overloaded.store(true, Ordering::Relaxed);
    }

    pub(crate) fn begin_tick(&self) {
        self.is_overloaded.store(false, Ordering::Relaxed);
    }
}

impl Sim {
    #[doc(hidden)]
    #[inline]
    pub fn work(&self) -> &WorkCounter {
        &self.physics.work
    }

    /// Whether the last tick had more work than it may do, and left some of it undone.
    pub fn is_overloaded(&self) -> bool {
        self.work().is_overloaded.load(Ordering::Relaxed)
    }
}
