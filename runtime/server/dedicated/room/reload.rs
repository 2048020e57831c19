//! Applying new mods and a new config to a room that is open.

use std::sync::Arc;
use std::time::Instant;

use super::Room;
use super::errors::ErrorTopic;
use crate::dedicated::prepared_entry::PreparedEntry;
use crate::dedicated::prepared_rotation::PreparedRoom;
use modloom_host::Diagnostics;
use modloom_host::hosting::has_slow_top_level;

impl Room {
    /// Reloads the match with new mods or settings. If its map is gone, or nobody is here, a new
    /// match begins.
    pub(super) fn update(&mut self, prepared: Arc<PreparedRoom>) {
        let is_new_rotation = !prepared
            .rotation
            .entries()
            .eq(self.prepared.rotation.entries());
        let leaves_fallback = self.prepared.uses_fallback && !prepared.uses_fallback;
        self.prepared = prepared;
        let had_failed_starts = self.errors.clear_failed_starts();
        let is_empty = self.session.clients.is_empty();
        if is_empty && (is_new_rotation || had_failed_starts) {
            self.next_index = 0;
            self.rotate();
            return;
        }
        if leaves_fallback {
            self.next_index = 0;
        }
        let Some(updated) = self.prepare_reload() else {
            self.rotate();
            return;
        };
        if is_empty && !self.is_up_to_date(&updated) {
            self.restart_or_rotate(Some(updated));
            return;
        }
        self.reload(updated);
        if !self.prepared.record {
            self.end_recording();
            self.errors.clear(&ErrorTopic::Recording);
        }
    }

    /// Prepares the entry that is being played with the newest mods and config. Returns `None` if
    /// nothing is being played, or if the entry no longer loads.
    pub(super) fn prepare_reload(&self) -> Option<PreparedEntry> {
        let playing = self.playing.as_ref()?;
        self.prepared.prepare_reload(playing).ok()
    }

    /// Whether the match already has the program of `updated`, and is recorded as the config asks.
    fn is_up_to_date(&self, updated: &PreparedEntry) -> bool {
        let Some(running) = &self.session.running else {
            return false;
        };
        let setup = running.game.setup();
        Arc::ptr_eq(running.game.program(), &updated.program)
            && setup.record == self.prepared.record
            && setup.disk_reserve == updated.setup.disk_reserve
    }

    /// Switches the running match to `updated`. If that fails, the old version plays on.
    fn reload(&mut self, updated: PreparedEntry) {
        let rotation = self.rotation_for_scripts(&updated.entry);
        let Some(game) = self.session.game() else {
            return;
        };
        game.set_rotation(Some(rotation));
        if !Arc::ptr_eq(game.program(), &updated.program)
            && let Err(faults) = game.switch(updated.program.clone().into(), Instant::now())
        {
            let message = describe_failed_reload(&faults);
            game.report_failed_reload(faults);
            self.report_error(ErrorTopic::Reload, message);
            return;
        }
        if !game.has_left_out_scripts() {
            self.errors.clear(&ErrorTopic::LeftOut);
        }
        self.errors.clear(&ErrorTopic::Reload);
        self.playing = Some(updated);
    }
}

fn describe_failed_reload(faults: &Diagnostics) -> String {
    let consequence = if has_slow_top_level(faults) {
        "a change takes too long to load during play, so it waits for the next match"
    } else {
        "a reload failed, and the old version plays on"
    };
    format!("{consequence}: {}", faults.summary())
}
