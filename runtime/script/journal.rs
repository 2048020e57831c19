//! What a match has to tell its host: events, printed lines and errors.

use std::collections::{BTreeMap, VecDeque};

use indexmap::IndexMap;

use super::{Logged, Message, Value};
use modloom_content::{Diagnostic, Name, Severity, limits};
use modloom_sim::{Event, EventKind, Tick};

/// How many reports wait for a host that does not take them. Older ones are dropped.
const WAITING_REPORTS: usize = 10_000;
/// How many different names of emitted events are counted.
const COUNTED_NAMES: usize = 10_000;

/// How many bytes of one mod's events a recording takes at once, and how many more it takes each tick.
const TAPED_BURST: usize = limits::MIB;
const TAPED_PER_TICK: usize = 4 * 1024;
/// What an event counts as without its payload, in bytes.
const EVENT_BYTES: usize = 128;

/// Something for the log.
#[derive(Clone, Debug, PartialEq)]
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
    /// The same for the history and the recording, which take them after each tick. A flood of events is cut short here.
    pub taped: Option<Vec<Logged>>,
    /// For each mod, the bytes of events that it may still have taped, as of some tick.
    tape_left: BTreeMap<Name, (usize, Tick)>,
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
    pub(crate) fn note_world(&mut self, tick: Tick, event: &Event) {
        self.world_counts.resize(EventKind::ALL.len(), 0);
        self.world_counts[event.kind() as usize] += 1;
        for log in self.log.iter_mut().chain(&mut self.taped) {
            log.push(Logged { tick, message: Message::World(event.clone()) });
        }
    }

    pub(crate) fn note(&mut self, tick: Tick, message: &Message) {
        if let Message::Named(name, _) = message
            && (self.named_counts.len() < COUNTED_NAMES || self.named_counts.contains_key(name))
        {
            *self.named_counts.entry(name.clone()).or_default() += 1;
        }
        if let Some(log) = &mut self.log {
            log.push(Logged { tick, message: message.clone() });
        }
        if self.taped.is_some()
            && let Some(message) = self.shorten_for_tape(tick, message)
        {
            self.taped.get_or_insert_default().push(Logged { tick, message });
        }
    }

    /// An event as it is taped. Past its mod's allowance it loses its payload, and then it is left out.
    fn shorten_for_tape(&mut self, tick: Tick, message: &Message) -> Option<Message> {
        let (sender, _) = message.name().split_once(':')?;
        let (left, since) = self.tape_left.entry(sender.into()).or_insert((TAPED_BURST, tick));
        let ticks = usize::try_from(tick.0.abs_diff(since.0)).unwrap_or(usize::MAX);
        *left = left.saturating_add(ticks.saturating_mul(TAPED_PER_TICK)).min(TAPED_BURST);
        *since = tick;
        *left = left.checked_sub(EVENT_BYTES)?;
        let Some(rest) = left.checked_sub(message.bytes()) else {
            return Some(Message::named(message.name(), [("omitted", Value::Bool(true))]));
        };
        *left = rest;
        Some(message.clone())
    }

    pub fn report(&mut self, report: Report) {
        if self.reports.len() == WAITING_REPORTS {
            self.reports.pop_front();
        }
        self.reports.push_back(report);
    }

    pub(crate) fn warn(&mut self, warning: Diagnostic) {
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
