//! Telling designers and the terminal about a playtest's events, errors and reloads.

use modloom_host::world::Tick;
use modloom_host::{Diagnostics, Logged, Match, Notice, Severity};

use super::room::Room;
use crate::protocol::{Fault, LogEntry, LogKind, ToClient, Workshop};

/// How many events of one tick go to the designers' log.
const MAX_EVENTS_PER_TICK: usize = 100;
/// How many errors the designers' overlay shows.
const MAX_FAULTS: usize = 20;

impl<R: FnMut(Notice)> Room<R> {
    /// Reports a failed load or reload to the terminal and to the designers.
    pub(super) fn report_failure(&mut self, faults: Diagnostics) {
        let notice = if self.session.running.is_some() {
            Notice::ReloadFailed(faults.clone())
        } else {
            Notice::LoadFailed(faults.clone())
        };
        (self.report)(notice);
        self.show_faults(faults);
    }

    /// Replaces the errors in the designers' overlay.
    pub(super) fn show_faults(&mut self, faults: Diagnostics) {
        self.faults = faults;
        let message = faults_message(&self.faults);
        self.session.clients.send_to_designers(&message);
    }

    /// Sends the workshop to the designers if it has changed.
    pub(super) fn publish_workshop(&mut self) {
        let workshop = match self.session.game() {
            Some(game) => describe_workshop(game),
            None => Workshop::default(),
        };
        if workshop != self.sent_workshop {
            let message = ToClient::Workshop(&workshop);
            self.session.clients.send_to_designers(&message);
            self.sent_workshop = workshop;
        }
    }

    /// Sends the events and the match's notices to the designers' log. The notices also go to the
    /// terminal.
    pub(super) fn publish_log(&mut self, events: &[Logged]) {
        let Some(game) = self.session.game() else {
            return;
        };
        let tick = game.world().tick();
        let notices = game.take_notices();
        let mut entries = entries_for_events(tick, events);
        for notice in notices {
            if let Some(entry) = entry_for_notice(tick, &notice) {
                entries.push(entry);
            }
            self.show_reload_outcome(&notice);
            (self.report)(notice);
        }
        if !entries.is_empty() {
            self.session.clients.send_to_designers(&ToClient::Log {
                entries: &entries,
                replace: false,
            });
        }
    }

    /// Updates the designers' overlay if the notice is about a load or a reload.
    fn show_reload_outcome(&mut self, notice: &Notice) {
        match notice {
            Notice::Reloaded { mods, took } => {
                self.show_faults(Diagnostics::default());
                let milliseconds = took.as_secs_f64() * 1e3;
                let message = ToClient::Reloaded { mods, milliseconds };
                self.session.clients.send_to_designers(&message);
            }
            Notice::ReloadFailed(faults)
            | Notice::LoadFailed(faults)
            | Notice::PassedOver(faults) => self.show_faults(faults.clone()),
            _ => {}
        }
    }
}

/// Makes the log entries for a tick's events. If there are too many, a warning counts the rest.
fn entries_for_events(tick: Tick, events: &[Logged]) -> Vec<LogEntry> {
    let mut entries: Vec<LogEntry> = events
        .iter()
        .take(MAX_EVENTS_PER_TICK)
        .map(LogEntry::from_event)
        .collect();
    let omitted = events.len() - entries.len();
    if omitted > 0 {
        entries.push(LogEntry {
            tick,
            kind: LogKind::Warning,
            name: "log".into(),
            text: format!("{omitted} more events in this tick"),
        });
    }
    entries
}

/// Makes the log entry for a print or a diagnostic. Other notices have none.
fn entry_for_notice(tick: Tick, notice: &Notice) -> Option<LogEntry> {
    match notice {
        Notice::Print { package, text } => Some(LogEntry {
            tick,
            kind: LogKind::Print,
            name: String::from(&**package),
            text: text.clone(),
        }),
        Notice::Diagnostic(diagnostic) => {
            let kind = if diagnostic.severity == Severity::Error {
                LogKind::Error
            } else {
                LogKind::Warning
            };
            Some(LogEntry {
                tick,
                kind,
                name: diagnostic.package.as_deref().unwrap_or_default().into(),
                text: diagnostic.summary(),
            })
        }
        _ => None,
    }
}

fn describe_workshop(game: &Match) -> Workshop {
    let program = game.program();
    let packages = &program.content.packages;
    let pickup_types = &program.content.definitions.race_pickup_types;
    let map_mod = program.map.origin.source().package.clone();
    let mut admin_commands = Vec::new();
    for (name, info) in game.commands() {
        if info.admin {
            admin_commands.push((name.into(), info.clone()));
        }
    }
    Workshop {
        mods: packages
            .iter()
            .map(|package| package.name().clone())
            .collect(),
        map_is_built_in: packages
            .get(&map_mod)
            .is_some_and(|package| package.built_in),
        map_mod,
        pickup_types: pickup_types.keys().cloned().collect(),
        admin_commands,
        recording: game.recording_path().map(|path| path.display().to_string()),
    }
}

/// Makes the message for the designers' overlay, which shows errors but no warnings.
pub(super) fn faults_message(diagnostics: &Diagnostics) -> ToClient<'_> {
    let faults = diagnostics
        .iter()
        .filter(|diagnostic| diagnostic.severity == Severity::Error)
        .take(MAX_FAULTS)
        .map(Fault::from)
        .collect();
    ToClient::Faults { faults }
}
