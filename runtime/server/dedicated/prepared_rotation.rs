//! What the rooms play. It is made off their threads, and shared between them.

use std::sync::Arc;

use super::config::{Entry, RoomConfig};
use super::prepared_entry::{EntryPreparer, PreparedEntry};
use super::rotation::Rotation;
use modloom_host::hosting::Content;
use modloom_host::{Diagnostics, Packages};

/// All that one room needs.
pub struct PreparedRoom {
    pub config: RoomConfig,
    pub record: bool,
    pub rotation: Rotation,
    /// Whether nothing of its own rotation can be played, so that it has its last one, a default
    /// one or none.
    pub uses_fallback: bool,
    pub content: Arc<Content>,
    pub preparer: EntryPreparer,
}

/// An entry that cannot be played.
pub struct Skipped {
    pub room: String,
    pub map: String,
    pub faults: Diagnostics,
}

#[derive(Default)]
pub struct PreparedRotation {
    /// The chosen version of every mod, whether or not it is disabled.
    pub packages: Packages,
    pub rooms: Vec<Arc<PreparedRoom>>,
    pub skipped: Vec<Skipped>,
}

impl PreparedRoom {
    pub fn prepare(&self, entry: &Entry) -> Result<PreparedEntry, Diagnostics> {
        self.preparer.prepare(&self.content, entry, None)
    }

    /// Prepares a reload of the match that is being played. If the config has changed its entry,
    /// the change applies.
    pub fn prepare_reload(&self, playing: &PreparedEntry) -> Result<PreparedEntry, Diagnostics> {
        let own = &playing.entry;
        let is_like = |entry: &&Entry| entry.map == own.map && entry.gametype == own.gametype;
        let same = self.rotation.entries().find(|entry| *entry == own);
        let entry = same
            .or_else(|| self.rotation.entries().find(is_like))
            .unwrap_or(own);
        self.preparer.prepare(&self.content, entry, Some(playing))
    }
}

impl PreparedRotation {
    pub fn room(&self, name: &str) -> Option<&Arc<PreparedRoom>> {
        self.rooms.iter().find(|room| room.config.name == name)
    }
}
