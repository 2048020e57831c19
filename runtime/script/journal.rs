//! What a match has to tell its host: events, printed lines and errors.

use std::collections::{BTreeMap, VecDeque};

use indexmap::IndexMap;

use super::{Logged, Message};
use crate::content::{Diagnostic, Name, Severity};
use crate::sim::{Event, EventKind, Tick};

/// How many reports wait for a host that does not take them. Older ones are dropped.
const WAITING_REPORTS: usize = 10_000;
/// How many different names of emitted events are counted.
const COUNTED_NAMES: usize = 10_000;

/// Something for the log.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Report {
    /// A mod called `print`.
    Print {
        /// The mod's name.
        package: Name,
        /// The line.
        text: String,
    },
    /// A script failed, or there is a warning.
    Diagnostic(Diagnostic),
}

/// A VM's key, a file and a line.
type FailingPlace = (Name, Option<String>, Option<usize>);

#[derive(Default)]
pub struct Journal {
    /// The events since they were last taken, if the host asked for them.
    pub log: Option<Vec<Logged>>,
    /// The same for the history and the recording, which take them after each tick.
    pub taped: Option<Vec<Logged>>,
    pub reports: VecDeque<Report>,
    /// Every script error so far, repeats included.
    pub errors: u64,
    /// The first error at each VM, file and line since that VM was loaded, and how often it has failed there.
    pub failing: IndexMap<FailingPlace, (Diagnostic, u64)>,
    /// By kind.
    world_counts: Vec<u64>,
    named_counts: BTreeMap<Name, u64>,
}

impl Journal {
    pub(super) fn note_world(&mut self, tick: Tick, event: &Event) {
        self.world_counts.resize(EventKind::ALL.len(), 0);
        self.world_counts[event.kind() as usize] += 1;
        for log in self.log.iter_mut().chain(&mut self.taped) {
            log.push(Logged { tick, message: Message::World(event.clone()) });
        }
    }

    pub(super) fn note(&mut self, tick: Tick, message: &Message) {
        if let Message::Named(name, _) = message
            && (self.named_counts.len() < COUNTED_NAMES || self.named_counts.contains_key(name))
        {
            *self.named_counts.entry(name.clone()).or_default() += 1;
        }
        self.log.iter_mut().chain(&mut self.taped).for_each(|log| log.push(Logged { tick, message: message.clone() }));
    }

    pub fn report(&mut self, report: Report) {
        if self.reports.len() == WAITING_REPORTS {
            self.reports.pop_front();
        }
        self.reports.push_back(report);
    }

    pub(super) fn warn(&mut self, warning: Diagnostic) {
        self.report(Report::Diagnostic(warning.with_severity(Severity::Warning)));
    }

    /// How often each event has been delivered, apart from `game:tick`.
    pub fn counts(&self) -> BTreeMap<&str, u64> {
        let world = EventKind::ALL
            .iter()
            .map(|kind| kind.name())
            .zip(self.world_counts.iter().copied())
            .filter(|&(_, count)| count > 0);
        world.chain(self.named_counts.iter().map(|(name, count)| (&**name, *count))).collect()
    }
}
