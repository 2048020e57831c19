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

/// How many bytes of one mod's events a recording takes at once, and how many more it takes each
/// tick.
const RECORDED_BURST: usize = limits::MIB;
const RECORDED_PER_TICK: usize = 4 * 1024;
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

/// A place at which a script has failed.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct FailingPlace {
    /// The key of the VM.
    pub vm: Name,
    pub file: Option<String>,
    pub line: Option<usize>,
}

/// The events, printed lines and errors of a match.
#[derive(Default)]
pub struct Journal {
    /// The events since they were last taken, if the host asked for them.
    pub log: Option<Vec<Logged>>,
    /// The same for the history and the recording, which take them after each tick. A flood of
    /// events is cut short here.
    pub to_record: Option<Vec<Logged>>,
    /// For each mod, the bytes of events that it may still have recorded, as of some tick.
    recording_allowances: BTreeMap<Name, (usize, Tick)>,
    /// The printed lines and errors that the host has yet to take.
    pub reports: VecDeque<Report>,
    /// How many script errors there have been, repeats included.
    pub errors: u64,
    /// The first error at each place since its VM was loaded, and how often it has failed there.
    pub(crate) failing: IndexMap<FailingPlace, (Diagnostic, u64)>,
    /// How often each built-in event of the world has been delivered, by kind.
    world_counts: Vec<u64>,
    /// The same for all other events, by name.
    named_counts: BTreeMap<Name, u64>,
}

impl Journal {
    /// Lists the first error at each place where the running scripts have failed, and how many
    /// there were.
    pub fn failing_places(&self) -> impl Iterator<Item = (&Diagnostic, u64)> {
        self.failing.values().map(|(first, count)| (first, *count))
    }

    pub(crate) fn note_world(&mut self, tick: Tick, event: &Event) {
        self.world_counts.resize(EventKind::ALL.len(), 0);
        match self.world_counts.get_mut(event.kind() as usize) {
            Some(count) => *count += 1,
            None => *self.named_counts.entry(event.name().into()).or_default() += 1,
        }
        for log in self.log.iter_mut().chain(&mut self.to_record) {
            log.push(Logged {
                tick,
                message: Message::World(event.clone()),
            });
        }
    }

    pub(crate) fn note(&mut self, tick: Tick, message: &Message) {
        if let Message::Named(name, _) = message
            && (self.named_counts.len() < COUNTED_NAMES || self.named_counts.contains_key(name))
        {
            *self.named_counts.entry(name.clone()).or_default() += 1;
        }
        if let Some(log) = &mut self.log {
            log.push(Logged {
                tick,
                message: message.clone(),
            });
        }
        if self.to_record.is_some()
            && let Some(message) = self.shorten_for_recording(tick, message)
        {
            self.to_record
                .get_or_insert_default()
                .push(Logged { tick, message });
        }
    }

    /// Returns an event as it is recorded. Past its mod's allowance it loses its payload, and then
    /// it is left out.
    fn shorten_for_recording(&mut self, tick: Tick, message: &Message) -> Option<Message> {
        let (sender, _) = message.name().split_once(':')?;
        let (left, since) = self
            .recording_allowances
            .entry(sender.into())
            .or_insert((RECORDED_BURST, tick));
        let ticks = usize::try_from(tick.0.abs_diff(since.0)).unwrap_or(usize::MAX);
        *left = left
            .saturating_add(ticks.saturating_mul(RECORDED_PER_TICK))
            .min(RECORDED_BURST);
        *since = tick;
        *left = left.checked_sub(EVENT_BYTES)?;
        let Some(rest) = left.checked_sub(message.bytes()) else {
            return Some(Message::named(
                message.name(),
                [("omitted", Value::Bool(true))],
            ));
        };
        *left = rest;
        Some(message.clone())
    }

    /// Adds a line or an error for the host.
    pub fn report(&mut self, report: Report) {
        if self.reports.len() == WAITING_REPORTS {
            self.reports.pop_front();
        }
        self.reports.push_back(report);
    }

    pub(crate) fn warn(&mut self, warning: Diagnostic) {
        self.report(Report::Diagnostic(warning.with_severity(Severity::Warning)));
    }

    /// Returns how often each event has been delivered, apart from `game:tick`.
    pub fn counts(&self) -> BTreeMap<&str, u64> {
        let mut counts: BTreeMap<&str, u64> = self
            .named_counts
            .iter()
            .map(|(name, count)| (&**name, *count))
            .collect();
        for (kind, &count) in EventKind::ALL.iter().zip(&self.world_counts) {
            if count > 0 {
                counts.insert(kind.name(), count);
            }
        }
        counts
    }
}
