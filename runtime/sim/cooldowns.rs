//! Which pickups are gone, and until when.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::{ElementIndex, PlayerId, Tick};

/// When a taken pickup comes back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum Return {
    At(Tick),
    /// At the start of this round.
    Round(u32),
    Never,
}

/// A pickup that is gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Absence {
    pub element: ElementIndex,
    /// The one player for whom the pickup is gone. `None` means everyone.
    pub player: Option<PlayerId>,
}

/// The pickups that are gone.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Cooldowns {
    /// The absences, by when they end.
    waiting: BTreeMap<Return, Vec<Absence>>,
    /// One bit for each element, set if it is gone for everyone. It repeats `waiting`, for lookups.
    #[serde(skip)]
    gone: Vec<u64>,
    /// The pickups that are gone for one player. This too repeats `waiting`.
    #[serde(skip)]
    gone_for: BTreeSet<(ElementIndex, PlayerId)>,
}

/// Returns the word of [`Cooldowns::gone`] that has an element's bit, and the mask of that bit.
fn bit_of(element: ElementIndex) -> (usize, u64) {
    (element.0 as usize / 64, 1 << (element.0 % 64))
}

impl Cooldowns {
    /// Whether a pickup is gone for everyone.
    #[inline]
    pub fn is_gone(&self, element: ElementIndex) -> bool {
        let (word, mask) = bit_of(element);
        self.gone.get(word).is_some_and(|word| word & mask != 0)
    }

    /// Whether a pickup is gone for this one player.
    pub fn is_gone_for(&self, element: ElementIndex, player: PlayerId) -> bool {
        self.gone_for.contains(&(element, player))
    }

    /// Counts the pickups that are gone. One that is gone for several players counts for each.
    pub fn len(&self) -> usize {
        self.waiting.values().map(Vec::len).sum()
    }

    /// Takes a pickup away.
    pub fn start(&mut self, absence: Absence, until: Return) {
        if let Some(player) = absence.player {
            self.gone_for.insert((absence.element, player));
        } else {
            let (word, mask) = bit_of(absence.element);
            if word >= self.gone.len() {
                self.gone.resize(word + 1, 0);
            }
            self.gone[word] |= mask;
        }
        self.waiting.entry(until).or_default().push(absence);
    }

    /// Ends the cooldowns that last no longer than `up_to`, and returns them in the order of their
    /// elements.
    pub fn end(&mut self, up_to: Return) -> Vec<Absence> {
        let mut ended = Vec::new();
        while let Some(due) = self.waiting.first_entry().filter(|due| *due.key() <= up_to) {
            ended.extend(due.remove());
        }
        ended.sort_unstable();
        self.clear_lookups(&ended);
        ended
    }

    /// Ends, without an event, the cooldowns of elements or players that are no more.
    pub fn forget(&mut self, is_obsolete: impl Fn(&Absence) -> bool) {
        let mut forgotten = Vec::new();
        self.waiting.retain(|_, absences| {
            forgotten.extend(absences.extract_if(.., |absence| is_obsolete(absence)));
            !absences.is_empty()
        });
        self.clear_lookups(&forgotten);
    }

    fn clear_lookups(&mut self, ended: &[Absence]) {
        for absence in ended {
            if let Some(player) = absence.player {
                self.gone_for.remove(&(absence.element, player));
            } else {
                let (word, mask) = bit_of(absence.element);
                self.gone[word] &= !mask;
            }
        }
    }
}
