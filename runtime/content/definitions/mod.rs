//! Definitions: the kinds of thing that mods declare, and the tables that hold them.

mod body;
mod gametype;
mod numbers;
mod pickup;
mod vehicle;
mod weapon;

use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::body::Body;
pub use self::gametype::{Gametype, PlayerRespawn, RespawnMode, SpawnRules};
pub use self::pickup::{ItemDefinition, RacePickupType, Take};
pub use self::vehicle::{Drive, VehicleDefinition};
pub use self::weapon::{Ammo, Powerup, Weapon};
use super::{Name, Problem, json, unknown};

macro_rules! kinds {
    ($($(#[$doc:meta])* $variant:ident $table:ident $find:ident: $type:ty, $key:literal, $noun:literal;)*) => {
        /// A table of definitions.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum DefinitionKind {
            $($variant,)*
        }

        impl DefinitionKind {
            pub const ALL: [Self; [$($key),*].len()] = [$(Self::$variant),*];

            /// Its key in a data file.
            pub fn key(self) -> &'static str {
                [$($key),*][self as usize]
            }

            /// What one of its definitions is called in a message.
            pub fn noun(self) -> &'static str {
                [$($noun),*][self as usize]
            }
        }

        /// Every mod's definitions, merged and validated.
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        pub struct Definitions {
            $(pub $table: BTreeMap<Name, Arc<$type>>,)*
        }

        impl Definitions {
            $(pub fn $find(&self, id: &str) -> Result<(&Name, &Arc<$type>), Problem> {
                self.$table.get_key_value(id).ok_or_else(|| unknown($noun, id, self.$table.keys()))
            })*

            /// Checks that a definition exists.
            pub fn require(&self, kind: DefinitionKind, id: &str) -> Result<(), Problem> {
                match kind {
                    $(DefinitionKind::$variant => self.$find(id).map(drop),)*
                }
            }

            /// The ids of a kind, in order.
            pub fn ids(&self, kind: DefinitionKind) -> Vec<&Name> {
                match kind {
                    $(DefinitionKind::$variant => self.$table.keys().collect(),)*
                }
            }

            /// A definition as JSON, with its defaults filled in.
            pub fn to_json(&self, kind: DefinitionKind, id: &str) -> Option<Value> {
                match kind {
                    $(DefinitionKind::$variant => self.$table.get(id).map(json::to_value),)*
                }
            }
        }

        #[derive(JsonSchema)]
        #[schemars(rename_all = "camelCase", deny_unknown_fields)]
        #[expect(dead_code, reason = "it gives the schema")]
        struct Tables {
            $($(#[$doc])* $table: Option<BTreeMap<String, Extending<$type>>>,)*
        }
    };
}

kinds! {
    /// Families of race pickups, by id.
    RacePickupTypes race_pickup_types race_pickup_type: RacePickupType, "racePickupTypes", "race pickup type";
    /// What characters pick up, by classname.
    Items items item: ItemDefinition, "items", "item";
    /// Vehicles, by id.
    Vehicles vehicles vehicle: VehicleDefinition, "vehicles", "vehicle";
    /// Kinds of character, by id.
    Bodies bodies body: Body, "bodies", "body";
    /// Weapons, by id.
    Weapons weapons weapon: Weapon, "weapons", "weapon";
    /// Types of ammo, by id.
    Ammo ammo ammo_type: Ammo, "ammo", "ammo type";
    /// Powerups, by id.
    Powerups powerups powerup: Powerup, "powerups", "powerup";
    /// Rules of play, by id.
    Gametypes gametypes gametype: Gametype, "gametypes", "gametype";
}

impl DefinitionKind {
    pub fn parse(key: &str) -> Result<Self, Problem> {
        let found = Self::ALL.into_iter().find(|kind| kind.key() == key);
        found.ok_or_else(|| unknown("kind of definition", key, Self::ALL.map(Self::key)))
    }
}

impl Definitions {
    /// The item with this id, or else the first whose id or alias it is in any case.
    pub fn classname(&self, classname: &str) -> Option<(&Name, &Arc<ItemDefinition>)> {
        let is_it = |name: &Name| name.eq_ignore_ascii_case(classname);
        (self.items.get_key_value(classname))
            .or_else(|| self.items.iter().find(|(id, _)| is_it(id)))
            .or_else(|| self.items.iter().find(|(_, item)| item.aliases.iter().any(is_it)))
    }
}

/// Definitions and patches: `data/*.json` in a mod.
#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
#[expect(dead_code, reason = "it gives the schema; files are merged as plain JSON, and typed afterwards")]
pub struct DataFile {
    #[schemars(flatten)]
    definitions: Tables,
    /// JSON merge patches for definitions that exist. `null` restores a key's default.
    patch: Option<Tables>,
}

#[derive(JsonSchema)]
#[schemars(rename = "{T}", deny_unknown_fields)]
#[expect(dead_code, reason = "it gives the schema")]
struct Extending<T> {
    /// The id of a definition of the same kind to start from.
    extends: Option<String>,
    #[schemars(flatten)]
    own: T,
}
