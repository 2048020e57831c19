//! The keyframes of a match, within a limit on their memory.

use std::collections::VecDeque;
use std::sync::Arc;

use super::bots::Bots;
use modloom_content::limits::MIB;
use modloom_script::Saved;
use modloom_sim::{Sim, Tick};

/// How far back a match can go.
pub(crate) const SECONDS: u64 = 120;
/// What the keyframes may take together, and the copies of `State` in one of them, in bytes. With a
/// keyframe that is being made and with the recording, a history stays under 256 MB.
const ALL_BYTES: usize = 112 * MIB;
pub(crate) const STATE_BYTES: usize = 48 * MIB;
/// The most seconds between two keyframes.
const LONGEST_GAP: u64 = 30;

/// A whole match between two ticks, apart from its code.
pub(crate) struct Keyframe {
    pub world: Sim,
    pub(crate) bots: Bots,
    pub scripts: Saved,
}

impl Keyframe {
    fn tick(&self) -> Tick {
        self.world.tick()
    }

    /// Estimates the memory that the keyframe shares with no other keyframe and not with the match,
    /// in bytes.
    fn own_bytes(&self) -> usize {
        self.world.bytes() + self.bots.bytes() + self.scripts.bytes()
    }

    /// The same, with all that it holds and the `next` keyframe does not.
    fn bytes_before(&self, next: &Self) -> usize {
        let lost = self.world.bytes_beyond(&next.world) + self.scripts.bytes_beyond(&next.scripts);
        self.own_bytes() + lost + self.bots.bytes_beyond(&next.bots)
    }
}

#[derive(Default)]
pub(crate) struct Keyframes {
    /// The oldest comes first. Each has the bytes that dropping it would free, once the older ones
    /// are gone.
    list: VecDeque<(Arc<Keyframe>, usize)>,
    /// The tick before which no keyframe is made.
    next_at: Tick,
    /// Why there are fewer than one for each second, for as long as that is so.
    pub shortfall: Option<String>,
}

impl Keyframes {
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Arc<Keyframe>> {
        self.list.iter().map(|(keyframe, _)| keyframe)
    }

    pub fn is_due(&self, now: Tick) -> bool {
        now >= self.next_at
    }

    /// Drops the keyframes that are too old, and those from `now` on, which a rewind has left
    /// behind.
    pub fn keep_before(&mut self, now: Tick, oldest: Tick) {
        while self
            .list
            .pop_back_if(|(keyframe, _)| keyframe.tick() >= now)
            .is_some()
        {
            self.next_at = now;
        }
        while self
            .list
            .front()
            .is_some_and(|(keyframe, _)| keyframe.tick() < oldest)
        {
            self.list.pop_front();
        }
    }

    /// Adds a keyframe, and drops old ones to make room. The larger they are, the later the next
    /// one is due.
    pub fn add(&mut self, keyframe: Keyframe) {
        let now = keyframe.tick();
        let tick_rate = u64::from(keyframe.world.tick_rate());
        let state_bytes = keyframe.scripts.state_bytes();
        if let Some((last, bytes)) = self.list.back_mut() {
            *bytes = last.bytes_before(&keyframe);
        }
        // One large keyframe, as after a save of a large map, is no reason to have fewer.
        let recent = self.list.iter().rev().take(2).map(|(_, bytes)| *bytes);
        let usual = if self.list.len() < 2 {
            0
        } else {
            recent.min().unwrap_or(0)
        };
        // A `State` that has not changed takes no memory, but it takes time to find that out.
        let cost = usual.max(state_bytes / 8);
        let gap = (cost.div_ceil(ALL_BYTES / (SECONDS as usize + 2)) as u64).clamp(1, LONGEST_GAP);
        self.next_at = now.after((gap - 1) * tick_rate + 1);

        let bytes = keyframe.own_bytes() + state_bytes;
        self.list.push_back((Arc::new(keyframe), bytes));
        let mut total: usize = self.list.iter().map(|(_, bytes)| bytes).sum();
        let is_full = total > ALL_BYTES;
        while total > ALL_BYTES
            && let Some((_, freed)) = self.list.pop_front()
        {
            total -= freed;
        }
        self.shortfall = if gap > 1 {
            Some(format!(
                "the match is large, so there is a keyframe only every {gap} seconds"
            ))
        } else {
            is_full.then(|| {
                "the match is large, so the oldest keyframes have been dropped early".into()
            })
        };
    }

    /// Notes that no keyframe could be made. If the attempt `was_costly`, the next one waits.
    pub fn note_failure(&mut self, world: &Sim, cause: &str, was_costly: bool) {
        if was_costly {
            self.next_at = world
                .tick()
                .after(LONGEST_GAP * u64::from(world.tick_rate()));
        }
        self.shortfall = Some(format!("no keyframe can be made: {cause}"));
    }
}
