//! What the rooms play. It is made off their threads, and shared between them.

use std::sync::Arc;

use super::config::{Entry, RoomConfig};
use super::rotation::Rotation;
use super::slot::{Baker, Slot};
use modloom_host::hosting::Content;
use modloom_host::{Diagnostics, Packages};

/// All that one room needs.
pub struct RoomStock {
    pub config: RoomConfig,
    pub record: bool,
    pub rotation: Rotation,
    /// Whether nothing of its own rotation can be played, so that it has its last one, a default
    /// one or none.
    pub is_makeshift: bool,
    pub content: Arc<Content>,
    pub baker: Baker,
}

/// An entry that cannot be played.
pub struct Skipped {
    pub room: String,
    pub map: String,
    pub faults: Diagnostics,
}

#[derive(Default)]
pub struct Stock {
    /// The chosen version of every mod, whether or not it is disabled.
    pub packages: Packages,
    pub rooms: Vec<Arc<RoomStock>>,
    pub skipped: Vec<Skipped>,
}

impl RoomStock {
    pub fn prepare(&self, entry: &Entry) -> Result<Slot, Diagnostics> {
        self.baker.prepare(&self.content, entry, None)
    }

    /// Prepares a reload of the match that is being played. If the config has changed its entry,
    /// the change applies.
    pub fn renew(&self, playing: &Slot) -> Result<Slot, Diagnostics> {
        let own = &playing.entry;
        let is_like = |entry: &&Entry| entry.map == own.map && entry.gametype == own.gametype;
        let same = self.rotation.entries().find(|entry| *entry == own);
        let entry = same
            .or_else(|| self.rotation.entries().find(is_like))
            .unwrap_or(own);
        self.baker.prepare(&self.content, entry, Some(playing))
    }
}

impl Stock {
    pub fn room(&self, name: &str) -> Option<&Arc<RoomStock>> {
        self.rooms.iter().find(|room| room.config.name == name)
    }
}
