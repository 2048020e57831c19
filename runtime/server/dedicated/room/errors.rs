//! What is wrong in a room at present. Each error is listed until its cause is gone.

use std::collections::BTreeMap;

use crate::dedicated::report::{MAX_FAILING_PLACES, ModUsage};
use modloom_host::Match;

/// What an error is about. A newer error of the same topic replaces the older one. Errors are
/// listed in the order of these variants.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum ErrorTopic {
    /// The room has panicked. The error lasts for the match that began after the panic.
    Panic,
    /// This map does not start. The error lasts until it does, or the mods or the config change.
    Start(String),
    /// Some mods' scripts do not run in this match.
    LeftOut,
    /// The match runs older mods than the next one will.
    Reload,
    /// The match cannot be recorded.
    Recording,
}

impl ErrorTopic {
    fn is_failed_start(&self) -> bool {
        matches!(self, Self::Start(_))
    }
}

#[derive(Default)]
pub struct RoomErrors(BTreeMap<ErrorTopic, String>);

impl RoomErrors {
    pub fn add(&mut self, topic: ErrorTopic, text: String) {
        self.0.insert(topic, text);
    }

    pub fn clear(&mut self, topic: &ErrorTopic) {
        self.0.remove(topic);
    }

    /// Forgets the errors of the match that has ended.
    pub fn clear_errors_of_match(&mut self) {
        self.0.retain(|topic, _| topic.is_failed_start());
    }

    /// Forgets which maps did not start, and returns whether there were any.
    pub fn clear_failed_starts(&mut self) -> bool {
        let count_before = self.0.len();
        self.0.retain(|topic, _| !topic.is_failed_start());
        self.0.len() < count_before
    }

    /// Lists these errors, followed by those of the storage and of the running scripts.
    pub fn list(&self, game: Option<&Match>, mods: &[ModUsage]) -> Vec<String> {
        let mut list: Vec<String> = self.0.values().cloned().collect();
        if let Some(game) = game {
            if let Some(storage) = &game.setup().storage
                && let Some(failure) = storage.failure()
            {
                list.push(failure.summary());
            }
            for (error, _) in game.failing_places().take(MAX_FAILING_PLACES) {
                list.push(error.summary());
            }
        }
        for usage in mods {
            if usage.suspended {
                let name = &usage.name;
                list.push(format!(
                    "`{name}` is suspended until it is reloaded or the next match begins"
                ));
            }
        }
        list
    }
}
