//! Which pickups are gone, and until when.

use std::collections::{BTreeMap, BTreeSet};

use super::{ElementIndex, PlayerId, Tick};

/// When a taken pickup comes back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Return {
    At(Tick),
    /// At the start of this round.
    Round(u32),
    Never,
}

/// A pickup, and the one player for whom it is gone. `None` means everyone.
pub type Absence = (ElementIndex, Option<PlayerId>);

/// The pickups that are gone.
#[derive(Clone, Debug, Default, Hash)]
pub struct Cooldowns {
    /// By when they return.
    waiting: BTreeMap<Return, Vec<Absence>>,
    /// The same again, to look up: one bit for each element that is gone for everyone, and the rest.
    gone: Vec<u64>,
    gone_for: BTreeSet<(ElementIndex, PlayerId)>,
}

impl Cooldowns {
    /// Whether a pickup is gone for everyone.
    pub fn is_gone(&self, index: ElementIndex) -> bool {
        self.gone.get(index.0 as usize / 64).is_some_and(|word| word >> (index.0 % 64) & 1 != 0)
    }

    /// Whether a pickup is gone for this one player.
    pub fn is_gone_for(&self, index: ElementIndex, player: PlayerId) -> bool {
        self.gone_for.contains(&(index, player))
    }

    /// How many pickups are gone. One that is gone for several players counts for each.
    pub fn len(&self) -> usize {
        self.waiting.values().map(Vec::len).sum()
    }

    /// Ends the cooldowns that last no longer than `up_to`, and gives them in the order of their elements.
    pub fn end(&mut self, up_to: Return) -> Vec<Absence> {
        let mut ended = Vec::new();
        while let Some(due) = self.waiting.first_entry().filter(|due| *due.key() <= up_to) {
            ended.extend(due.remove());
        }
        ended.sort_unstable();
        ended.iter().for_each(|&absence| self.mark(absence, false));
        ended
    }

    fn mark(&mut self, (index, player): Absence, gone: bool) {
        match player {
            Some(player) if gone => _ = self.gone_for.insert((index, player)),
            Some(player) => _ = self.gone_for.remove(&(index, player)),
            None => {
                let (word, bit) = (index.0 as usize / 64, index.0 % 64);
                self.gone.resize(self.gone.len().max(word + 1), 0);
                self.gone[word] = self.gone[word] & !(1 << bit) | u64::from(gone) << bit;
            }
        }
    }

    pub fn start(&mut self, absence: Absence, until: Return) {
        self.mark(absence, true);
        self.waiting.entry(until).or_default().push(absence);
    }

    /// Ends, without an event, the cooldowns of elements or players that are no more.
    pub fn forget(&mut self, gone: impl Fn(ElementIndex, Option<PlayerId>) -> bool) {
        let mut forgotten = Vec::new();
        self.waiting.retain(|_, list| {
            forgotten.extend(list.extract_if(.., |&mut (index, player)| gone(index, player)));
            !list.is_empty()
        });
        forgotten.into_iter().for_each(|absence| self.mark(absence, false));
    }
}
