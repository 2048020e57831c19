//! Gametypes, and the rules by which items come and go.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use super::Definitions;
use crate::{Locate, Name, Problem, field_within, limits, list, unknown, within};

/// Who brings a dead player back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum PlayerRespawn {
    /// The runtime, at the nearest free spawn point.
    Auto,
    /// The gametype's script, by `player:spawn`.
    Script,
}

/// The rules of a match.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct Gametype {
    /// A Lua file of the mod that sets this key.
    pub script: Option<String>,
    /// The body that players get. The default is the game's, which is `person`.
    pub body: Option<Name>,
    /// In metres a second squared, unless the map sets its own.
    pub gravity: f64,
    /// Ticks a second.
    pub tick_rate: u32,
    /// Who brings a dead player back.
    pub respawn: PlayerRespawn,
    /// Whether the action key gets a character out of its seat.
    pub leave_vehicles: bool,
    /// The words, besides its id, by which an item's `gametypes` and `notGametypes` name it.
    #[serde(deserialize_with = "list")]
    pub tags: Vec<Name>,
    /// What it changes of the default spawn rules.
    pub item_spawn_rules: SpawnRules,
    /// The mod that holds `script`, and the path in it.
    #[serde(skip)]
    pub script_file: Option<(Name, String)>,
}

impl Default for Gametype {
    fn default() -> Self {
        Self {
            script: None,
            body: None,
            gravity: 9.81,
            tick_rate: 60,
            respawn: PlayerRespawn::Auto,
            leave_vehicles: true,
            tags: vec!["free".into()],
            item_spawn_rules: SpawnRules::default(),
            script_file: None,
        }
    }
}

impl Gametype {
    pub(crate) fn check(&self, definitions: &Definitions) -> Result<(), Problem> {
        field_within("gravity", self.gravity, 0.0..=200.0)?;
        field_within("tickRate", self.tick_rate.into(), 20.0..=240.0)?;
        if let Some(body) = &self.body {
            definitions.body(body).at("body")?;
        }
        self.item_spawn_rules
            .check(definitions)
            .at("itemSpawnRules")
    }
}

/// When a taken item returns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum RespawnMode {
    /// After its timer, or at a new round.
    #[default]
    Timed,
    /// At the next round.
    Round,
    /// At the round after next.
    Alternating,
}

/// One layer of the rules by which items come and go. Keys are categories or item ids, and an id
/// wins.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
#[non_exhaustive]
pub struct SpawnRules {
    /// The seconds until a taken item returns. One without a timer waits for the next round.
    pub respawn: BTreeMap<Name, f64>,
    /// The seconds from each round's start until an item appears.
    pub first_delay: BTreeMap<Name, f64>,
    /// When a taken item returns.
    pub respawn_mode: Option<RespawnMode>,
    /// The items that are left out of the map. It replaces the list of the layers below.
    #[serde(deserialize_with = "some_list")]
    pub exclude: Option<Vec<Name>>,
}

fn some_list<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Vec<Name>>, D::Error> {
    list(deserializer).map(Some)
}

impl SpawnRules {
    /// Returns these rules with `over` laid over them.
    #[must_use]
    pub fn under(mut self, over: &Self) -> Self {
        self.respawn.extend(over.respawn.clone());
        self.first_delay.extend(over.first_delay.clone());
        self.respawn_mode = over.respawn_mode.or(self.respawn_mode);
        self.exclude = over.exclude.clone().or(self.exclude);
        self
    }

    /// Checks the times, and that every key is a category or the id of an item.
    pub fn check(&self, definitions: &Definitions) -> Result<(), Problem> {
        let mut known: BTreeSet<&Name> = definitions.items.keys().collect();
        known.extend(
            definitions
                .items
                .values()
                .filter_map(|item| item.category.as_ref()),
        );
        known.extend(definitions.game_defaults().item_spawn_rules.respawn.keys());
        let unknown_key = |key: &Name| unknown("category or item", key, &known);

        for (name, table) in self.tables() {
            if let Some(key) = table.keys().find(|key| !known.contains(key)) {
                return Err(unknown_key(key).at_key(key).at(name));
            }
        }
        for (index, key) in self.exclude.iter().flatten().enumerate() {
            if !known.contains(key) {
                return Err(unknown_key(key).at(index).at("exclude"));
            }
        }
        self.check_times()
    }

    pub(super) fn check_times(&self) -> Result<(), Problem> {
        for (name, table) in self.tables() {
            for (key, &seconds) in table {
                within("the time", seconds, 0.0..=limits::SECONDS)
                    .at(key.to_string())
                    .at(name)?;
            }
        }
        Ok(())
    }

    /// Returns the two tables of seconds, each with its key.
    fn tables(&self) -> [(&'static str, &BTreeMap<Name, f64>); 2] {
        [
            ("respawn", &self.respawn),
            ("firstDelay", &self.first_delay),
        ]
    }
}
