//! What a client is shown of a match: a scene that rarely changes, and snapshots that say where everything is.
//!
//! `docs/protocol.md` describes both as they go over the wire.

mod people;
mod quantised;
mod scene;
mod snapshot;

use serde::{Deserialize, Serialize};

pub use self::scene::Description;
pub use self::scene::Scene;
pub use self::snapshot::{Own, Snapshot};
use super::Match;
use modloom_content::Name;
use modloom_sim::PlayerId;

/// The version of the scene, the snapshots and the messages that carry them.
pub const PROTOCOL_VERSION: u32 = 1;

/// A player as clients know it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PlayerInfo {
    id: PlayerId,
    name: Name,
    is_bot: bool,
    team: Option<Name>,
}

/// The players of a match.
pub fn players(game: &Match) -> Vec<PlayerInfo> {
    let players = game.world().players();
    players
        .map(|it| PlayerInfo { id: it.id, name: it.name.clone(), is_bot: it.is_bot, team: it.team.clone() })
        .collect()
}
