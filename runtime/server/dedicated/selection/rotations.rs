//! Giving each room the entries that it can play with the chosen mods.

use std::sync::Arc;

use super::{Plan, Selection};
use crate::dedicated::config::{Entry, RoomConfig};
use crate::dedicated::prepared_rotation::{PreparedRoom, PreparedRotation, Skipped};
use crate::dedicated::rotation::{Rotation, configured_entries, default_entries, shipped_entries};
use crate::dedicated::trials::{Subject, Trial};
use modloom_host::hosting::Content;

impl Selection<'_> {
    pub(super) fn prepare_rotations(&mut self, plan: Plan) -> PreparedRotation {
        let mut rooms = Vec::new();
        let mut skipped = Vec::new();
        for (room, content) in self.config.rooms.iter().zip(plan.room_contents) {
            let configured = configured_entries(room, &content.packages);
            let mut entries = self.playable_entries(room, &content, configured, &mut skipped);
            let uses_fallback = entries.is_empty();
            if uses_fallback {
                entries = self.fallback_entries(room, &content);
            }
            rooms.push(Arc::new(PreparedRoom {
                config: room.clone(),
                record: self.config.record,
                rotation: Rotation::new(&content.packages, &entries),
                uses_fallback,
                content,
                preparer: self.trial_runner.preparer.clone(),
            }));
        }
        PreparedRotation {
            packages: plan.packages,
            rooms,
            skipped,
        }
    }

    /// Finds other entries for a room, so that a mistake does not leave it with nothing to play. It
    /// tries the room's last rotation, then the default rotation, and then the shipped maps.
    fn fallback_entries(&mut self, room: &RoomConfig, content: &Arc<Content>) -> Vec<Entry> {
        // The operator is told only of the entries that are skipped in the configured rotation.
        let mut unreported = Vec::new();
        let mut entries = Vec::new();
        if let Some(earlier) = self.earlier.room(&room.name) {
            let last_rotation = earlier.rotation.entries().cloned().collect();
            entries = self.playable_entries(room, content, last_rotation, &mut unreported);
        }
        if entries.is_empty() {
            let defaults = default_entries(&content.packages);
            entries = self.playable_entries(room, content, defaults, &mut unreported);
        }
        if entries.is_empty() {
            let shipped = shipped_entries(&content.packages);
            entries = self.playable_entries(room, content, shipped, &mut unreported);
        }
        entries
    }

    /// Returns the entries that are not known to fail, and adds the others to `skipped`.
    ///
    /// Entries are tried until one has passed. After that, an entry is tried only if its map is
    /// missing.
    fn playable_entries(
        &mut self,
        room: &RoomConfig,
        content: &Arc<Content>,
        entries: Vec<Entry>,
        skipped: &mut Vec<Skipped>,
    ) -> Vec<Entry> {
        let mut playable = Vec::new();
        for entry in entries {
            let trial = Trial {
                content: content.clone(),
                subject: Subject::Entry(entry.clone()),
            };
            let must_be_tried =
                playable.is_empty() || content.packages.find_map(&entry.map).is_err();
            let verdict = if must_be_tried {
                Some(self.trial_runner.verdict(&trial))
            } else {
                self.trial_runner.cached_verdict(&trial)
            };
            if let Some(verdict) = verdict
                && verdict.is_unplayable
            {
                skipped.push(Skipped {
                    room: room.name.clone(),
                    map: entry.map,
                    faults: verdict.faults,
                });
            } else {
                playable.push(entry);
            }
        }
        playable
    }
}
