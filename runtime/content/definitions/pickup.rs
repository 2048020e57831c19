//! What can be picked up: race pickups by vehicles, and items by characters.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Effect, Name, Respawn, Visual, list};

/// A family of race pickups.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct RacePickupType {
    /// What it does, in order. With none it is granted all the same, and scripts give it meaning.
    #[serde(deserialize_with = "list")]
    pub effects: Vec<Effect>,
    /// When a taken one returns: seconds, "round" or "never". With 0 it stays.
    pub respawn: Respawn,
    /// How it looks, unless a pickup says otherwise.
    pub visual: Visual,
    /// `visual.mesh` as `mod/path`.
    #[serde(skip)]
    pub mesh_asset: Option<Name>,
}

impl Default for RacePickupType {
    fn default() -> Self {
        Self {
            effects: Vec::new(),
            respawn: Respawn::After(5.0),
            visual: Visual::default(),
            mesh_asset: None,
        }
    }
}

/// A kind of item.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct ItemDefinition {
    /// What players are shown. The default is its id.
    pub name: Option<String>,
    /// The key of its timer in the spawn rules: `weapon`, `ammo`, `armor`, `health`, `megaHealth`,
    /// `powerup`, or your own.
    pub category: Option<Name>,
    /// What it does, in order. With none it is granted all the same, and scripts give it meaning.
    #[serde(deserialize_with = "list")]
    pub effects: Vec<Effect>,
    /// How it is taken. The default is `near` if it gives a weapon, and otherwise `touch`.
    pub take: Option<Take>,
    /// Other classnames that mean this item. `extends` does not copy them.
    #[serde(deserialize_with = "list")]
    pub aliases: Vec<Name>,
    /// How it looks, unless an item says otherwise.
    pub visual: Visual,
    /// `visual.mesh` as `mod/path`.
    #[serde(skip)]
    pub mesh_asset: Option<Name>,
}

/// How an item is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Take {
    /// By touching the box that stands on its position.
    Touch,
    /// By coming within 3 m and in sight of it.
    Near,
    /// By the action key.
    Use,
}
