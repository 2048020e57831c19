//! What a client is shown of a match: a scene that rarely changes, and snapshots that say where everything is.
//!
//! `docs/protocol.md` describes both as they go over the wire.

mod people;
mod quantised;
mod scene;
mod snapshot;

pub use self::scene::Scene;
pub use self::snapshot::{Own, Snapshot};

/// The version of the scene, the snapshots and the messages that carry them.
pub const PROTOCOL_VERSION: u32 = 1;
