//! What a client is shown of a match: a scene that rarely changes, and snapshots that say where
//! everything is.
//!
//! The browser client's types and its decoder of snapshots are generated from these structs. A
//! renderer in the same process can use them too, or read [`Match::elements`] and [`Match::world`]
//! at full precision.

mod layout;
mod people;
mod quantised;
mod scene;
mod snapshot;

use modloom_content::Name;
pub use modloom_script::{Anchor, HudEntry, Label, Menu, MenuOption, Scoreboard, Text, Widget};
use modloom_sim::PlayerId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::layout::Layout;
pub use self::people::{
    CharacterView, Condition, DropView, OwnCharacter, Posture, PowerupView, ProjectileView,
    PromptView, SlotView, TraceView,
};
pub use self::quantised::{
    Angle, ById, Centimetres, Decimetres, Hash, Mask, OptionalPlace, Position, Rgb, Rotation,
    Share, Steering,
};
pub use self::scene::{
    BodyInfo, Description, ElementChanges, IconInfo, PowerupInfo, Scene, SceneElement, VehicleInfo,
    WeaponInfo,
};
pub use self::snapshot::{MovedElement, OpenContainer, Own, Snapshot, VehicleView};
use crate::Match;

/// The version of the scene, the snapshots and the messages that carry them.
pub const PROTOCOL_VERSION: u32 = 1;

/// A player as clients know it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct PlayerInfo {
    /// The player's id.
    pub id: PlayerId,
    /// The player's name.
    pub name: Name,
    /// Whether the runtime drives the player.
    pub is_bot: bool,
    /// The player's team.
    pub team: Option<Name>,
}

/// Lists the players of a match.
pub fn players(game: &Match) -> Vec<PlayerInfo> {
    let mut players = Vec::new();
    for player in game.world().players() {
        players.push(PlayerInfo {
            id: player.id,
            name: player.name.clone(),
            is_bot: player.is_bot,
            team: player.team.clone(),
        });
    }
    players
}
