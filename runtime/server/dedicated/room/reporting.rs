//! Telling the log and the other threads what happens in a room.

use std::collections::BTreeSet;
use std::time::Instant;

use super::Room;
use super::errors::ErrorTopic;
use crate::dedicated::handle::Published;
use crate::dedicated::report::{ConnectedPlayer, RoomReport};
use crate::network::lock;
use modloom_host::{Match, Notice, Severity};

impl Room {
    /// Logs the match's new notices, and lists the failure of its recording if there is one.
    pub(super) fn log_notices(&mut self) {
        let Some(game) = self.session.game() else {
            return;
        };
        for notice in game.take_notices() {
            self.log_notice(notice);
        }
        if let Some(game) = self.session.game()
            && let Some(fault) = game.recording_failure()
            && self.prepared.record
        {
            self.errors.add(ErrorTopic::Recording, fault.summary());
        }
    }

    fn log_notice(&self, notice: Notice) {
        match notice {
            Notice::Print { package, text } => {
                tracing::info!("mod" = &*package, text, "a mod prints");
            }
            Notice::Diagnostic(fault) if fault.severity == Severity::Error => {
                self.log_error(&fault.summary());
            }
            Notice::Diagnostic(warning) => tracing::warn!(warning = warning.summary()),
            Notice::Reloaded { mods, .. } if !mods.is_empty() => {
                tracing::info!(mods = mods.join(", "), "reloaded");
            }
            // `Notice` is non-exhaustive. The room has already logged why a reload failed.
            _ => {}
        }
    }

    fn log_error(&self, error: &str) {
        tracing::error!(error);
        self.metrics.errors.inc();
    }

    /// Logs an error, and lists it for the operator until its topic is cleared.
    pub(super) fn report_error(&mut self, topic: ErrorTopic, error: String) {
        self.log_error(&error);
        self.errors.add(topic, error);
    }

    /// Updates what the other threads see of the room. This also tells them that it is not stuck.
    pub(super) fn publish_report(&mut self) {
        let players: Vec<ConnectedPlayer> = self
            .session
            .clients
            .connected()
            .map(ConnectedPlayer::of)
            .collect();
        let distinct_keys: BTreeSet<&str> = players.iter().map(|player| &*player.key).collect();
        let game = self.session.running.as_ref().map(|running| &running.game);
        self.metrics.players.set(players.len() as i64);
        let mods = match game {
            Some(game) => self.fuel.read(game),
            None => Vec::new(),
        };
        let config = &self.prepared.config;
        let report = RoomReport {
            name: config.name.clone(),
            map: game.map(|game| game.program().map_id.clone()),
            gametype: game.map(|game| game.program().gametype_id.clone()),
            max_players: config.max_players,
            is_full: distinct_keys.len() >= config.max_players,
            players,
            errors: self.errors.list(game, &mods),
            mods,
            tick_milliseconds: self.metrics.chart.clone(),
            recording: game
                .and_then(Match::recording_path)
                .map(|path| path.display().to_string()),
        };
        *lock(&self.published) = Published {
            report,
            reported: Instant::now(),
            playing: self.playing.clone(),
        };
    }
}
