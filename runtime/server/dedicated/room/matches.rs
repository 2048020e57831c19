//! Choosing a room's next match, and starting, recording and ending its matches.

use super::Room;
use super::errors::ErrorTopic;
use crate::dedicated::config::Entry;
use crate::dedicated::prepared_entry::PreparedEntry;
use crate::dedicated::report::FuelGauge;
use crate::dedicated::rotation::{TitledEntry, shipped_entries, shortest_id};
use crate::files::{record_to_free_name, recording_name};
use modloom_host::Diagnostics;
use modloom_host::hosting::{NextMatch, RotationEntry};

impl Room {
    /// Begins a match on a map. If the rotation has the map, its entry's settings apply and the
    /// rotation goes on from there.
    pub(super) fn change_map(
        &mut self,
        map: &str,
        gametype: Option<String>,
    ) -> Result<(), Diagnostics> {
        let map = shortest_id(&self.prepared.content.packages, map);
        let old_next_index = self.next_index;
        let mut entry = match self.find_in_rotation(&map, gametype.as_deref()) {
            Some(index) => {
                self.next_index = index + 1;
                self.prepared.rotation.entry(index).clone()
            }
            None => Entry::for_map(map),
        };
        if gametype.is_some() {
            entry.gametype = gametype;
        }
        let started = self.prepare_and_start(&entry);
        if started.is_err() {
            self.next_index = old_next_index;
        }
        started
    }

    /// Returns the index of the next entry with this map and gametype, or else of the next entry
    /// with this map.
    fn find_in_rotation(&self, map_id: &str, gametype: Option<&str>) -> Option<usize> {
        let rotation = &self.prepared.rotation;
        let has_map = |titled: &TitledEntry| titled.map_id == map_id;
        let has_both =
            |titled: &TitledEntry| has_map(titled) && titled.entry.gametype.as_deref() == gametype;
        if gametype.is_some()
            && let Some(index) = rotation.find(self.next_index, has_both)
        {
            return Some(index);
        }
        rotation.find(self.next_index, has_map)
    }

    /// Begins the match that a script has chosen, or else the next one of the rotation.
    pub(super) fn start_next_match(&mut self) {
        let chosen = self
            .session
            .game()
            .and_then(|game| game.next_match().cloned());
        let Some(NextMatch { map, title }) = chosen else {
            self.rotate();
            return;
        };
        let map = shortest_id(&self.prepared.content.packages, &map);
        let is_chosen = |titled: &TitledEntry| {
            titled.map_id == map && title.as_ref().is_none_or(|title| *title == titled.title)
        };
        if let Some(index) = self.prepared.rotation.find(self.next_index, is_chosen) {
            self.next_index = index;
            self.rotate();
            return;
        }
        if !self.try_start(&Entry::for_map(map)) {
            self.rotate();
        }
    }

    /// Begins the next entry of the rotation that starts. If none does, it begins a shipped map. If
    /// that fails too, the room has no match until the mods or the config change.
    pub(super) fn rotate(&mut self) {
        let prepared = self.prepared.clone();
        let rotation = &prepared.rotation;
        for _ in 0..rotation.len() {
            let index = self.next_index % rotation.len();
            self.next_index = index + 1;
            if self.try_start(rotation.entry(index)) {
                return;
            }
            // The report shows that the room is not stuck while it tries one map after another.
            self.publish_report();
        }
        for entry in shipped_entries(&prepared.content.packages) {
            if self.try_start(&entry) {
                return;
            }
        }
        self.end_match();
    }

    /// Begins the same match again from `updated`. If there is none or it does not start, the
    /// rotation goes on.
    pub(super) fn restart_or_rotate(&mut self, updated: Option<PreparedEntry>) {
        if let Some(updated) = updated
            && self.start(updated).is_ok()
        {
            return;
        }
        self.rotate();
    }

    /// Begins a match, and returns whether that worked. A failure is reported to the operator.
    fn try_start(&mut self, entry: &Entry) -> bool {
        let Err(faults) = self.prepare_and_start(entry) else {
            return true;
        };
        let map = &entry.map;
        let message = format!("`{map}` does not start: {}", faults.summary());
        self.report_error(ErrorTopic::Start(map.clone()), message);
        false
    }

    fn prepare_and_start(&mut self, entry: &Entry) -> Result<(), Diagnostics> {
        let next = self.prepared.prepare(entry)?;
        self.start(next)
    }

    /// Begins a match. The present match ends only once the new one has loaded.
    fn start(&mut self, next: PreparedEntry) -> Result<(), Diagnostics> {
        let seed = getrandom::u64().unwrap_or_default();
        let mut setup = next.setup.clone().log_events().seed(seed);
        if self.prepared.record {
            setup = setup.record();
        }
        let rotation = self.rotation_for_scripts(&next.entry);
        let (mut game, left_out) = next.load(&setup, Some(rotation))?;
        game.begin();
        self.end_match();
        tracing::info!(
            map = next.program.map_id,
            gametype = &*next.program.gametype_id,
            "a match begins"
        );
        self.errors
            .clear(&ErrorTopic::Start(next.entry.map.clone()));
        if left_out.has_errors() {
            let message = format!(
                "this match is played without some scripts: {}",
                left_out.summary()
            );
            self.report_error(ErrorTopic::LeftOut, message);
        }
        self.playing = Some(next);
        self.session.begin(game);
        self.publish_report();
        Ok(())
    }

    /// Returns the rotation as scripts see it while `current` is played.
    pub(super) fn rotation_for_scripts(&self, current: &Entry) -> Vec<RotationEntry> {
        let rotation = &self.prepared.rotation;
        // The rotation may have equal entries, so the search begins at the one that started last.
        let last_index = self.next_index.saturating_sub(1);
        let current_index = rotation.find(last_index, |titled| titled.entry == *current);
        rotation.for_scripts(current_index)
    }

    pub(super) fn end_match(&mut self) {
        self.end_recording();
        self.log_notices();
        self.session.running = None;
        self.playing = None;
        self.fuel = FuelGauge::default();
        self.errors.clear_errors_of_match();
    }

    pub(super) fn start_recording(&mut self) {
        let Some(game) = self.session.game() else {
            return;
        };
        if !game.setup().record {
            return;
        }
        let wanted_path = recording_name(&self.recordings_folder, game);
        match record_to_free_name(game, &wanted_path) {
            Ok(path) => tracing::info!(file = %path.display(), "recording"),
            Err(fault) => self.report_error(ErrorTopic::Recording, fault.summary()),
        }
    }

    pub(super) fn end_recording(&mut self) {
        if let Some(game) = self.session.game()
            && let Err(fault) = game.stop_recording()
        {
            self.report_error(ErrorTopic::Recording, fault.summary());
        }
    }
}
