//! What the rooms play. The supervisor prepares it, so that no tick waits for that work.

use std::sync::Arc;

use super::config::{Entry, RoomConfig};
use super::prepared_entry::{EntryPreparer, PreparedEntry};
use super::rotation::Rotation;
use modloom_host::hosting::Content;
use modloom_host::{Diagnostics, Packages};

/// Everything that one room needs to play.
pub struct PreparedRoom {
    pub config: RoomConfig,
    pub record: bool,
    pub rotation: Rotation,
    /// Whether nothing of the configured rotation can be played. The room then has its last
    /// rotation, a default one or none.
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

/// The rotation of every room, with the mods that it is played with.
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
        let entry = self.updated_entry(&playing.entry);
        self.preparer.prepare(&self.content, entry, Some(playing))
    }

    /// Finds an entry in the present rotation: an equal one, or else one with the same map and
    /// gametype. If the rotation has neither, the entry stays as it is.
    fn updated_entry<'a>(&'a self, old: &'a Entry) -> &'a Entry {
        if let Some(equal) = self.rotation.entries().find(|entry| *entry == old) {
            return equal;
        }
        self.rotation
            .entries()
            .find(|entry| entry.map == old.map && entry.gametype == old.gametype)
            .unwrap_or(old)
    }
}

impl PreparedRotation {
    pub fn room(&self, name: &str) -> Option<&Arc<PreparedRoom>> {
        self.rooms.iter().find(|room| room.config.name == name)
    }
}
