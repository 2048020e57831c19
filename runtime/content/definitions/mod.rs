//! Definitions: the kinds of thing that mods declare, and the tables that hold them.

mod body;
mod custom;
mod defaults;
mod gametype;
mod numbers;
mod pickup;
mod vehicle;
mod weapon;

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::body::{Armor, Body, BodyModel};
pub use self::custom::Definition;
pub(crate) use self::custom::ErasedTable;
pub use self::defaults::{Defaults, Icon};
pub use self::gametype::{Gametype, PlayerRespawn, RespawnMode, SpawnRules};
pub use self::pickup::{ItemDefinition, RacePickupType, Take};
pub use self::vehicle::{Drive, VehicleDefinition, VehicleModel};
pub use self::weapon::{Ammo, Powerup, Weapon};
use crate::{AnyValue, Locate, Name, Problem, VehicleRef, json, unknown};

/// Which table of definitions is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct DefinitionKind {
    /// The table's key in a data file.
    pub key: &'static str,
    /// What one of the table's definitions is called in a message.
    pub noun: &'static str,
}

/// Declares the built-in tables. Each gets a constant, a field of [`Definitions`] and a method that
/// finds one entry.
macro_rules! tables {
    ($(
        $(#[$doc:meta])*
        $constant:ident: $type:ty { field: $field:ident, find: $find:ident, key: $key:literal, noun: $noun:literal }
    )*) => {
        impl DefinitionKind {
            $($(#[$doc])* pub const $constant: Self = Self { key: $key, noun: $noun };)*

            pub(crate) const BUILT_IN: &[Self] = &[$(Self::$constant),*];
        }

        /// The definitions of all mods, merged and validated.
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        pub struct Definitions {
            $($(#[$doc])* pub $field: BTreeMap<Name, Arc<$type>>,)*
            /// The tables that the host program has added, by their keys.
            pub(crate) custom: BTreeMap<Name, BTreeMap<Name, AnyValue>>,
        }

        impl Definitions {
            $(
                #[doc = concat!("Finds one ", $noun, " by its id. The error suggests another id.")]
                pub fn $find(&self, id: &str) -> Result<(&Name, &Arc<$type>), Problem> {
                    self.$field.get_key_value(id).ok_or_else(|| unknown($noun, id, self.$field.keys()))
                }
            )*

            /// Lists the ids of a table, in order.
            pub fn ids(&self, kind: DefinitionKind) -> Vec<&Name> {
                match kind.key {
                    $($key => self.$field.keys().collect(),)*
                    key => self.custom.get(key).into_iter().flat_map(BTreeMap::keys).collect(),
                }
            }

            /// Returns a definition as JSON, with its defaults filled in.
            pub fn to_json(&self, kind: DefinitionKind, id: &str) -> Option<Value> {
                match kind.key {
                    $($key => self.$field.get(id).map(json::to_value),)*
                    key => self.custom.get(key)?.get(id).map(AnyValue::to_json),
                }
            }
        }

        #[derive(JsonSchema)]
        #[schemars(deny_unknown_fields)]
        #[expect(dead_code, reason = "it gives the schema")]
        struct Tables {
            $($(#[$doc])* #[schemars(rename = $key)] $field: Option<BTreeMap<String, Extending<$type>>>,)*
        }
    };
}

tables! {
    /// Families of race pickups, by id.
    RACE_PICKUP_TYPES: RacePickupType {
        field: race_pickup_types, find: race_pickup_type, key: "racePickupTypes", noun: "race pickup type"
    }
    /// What characters pick up, by classname.
    ITEMS: ItemDefinition { field: items, find: item, key: "items", noun: "item" }
    /// Vehicles, by id.
    VEHICLES: VehicleDefinition { field: vehicles, find: vehicle, key: "vehicles", noun: "vehicle" }
    /// Kinds of character, by id.
    BODIES: Body { field: bodies, find: body, key: "bodies", noun: "body" }
    /// Weapons, by id.
    WEAPONS: Weapon { field: weapons, find: weapon, key: "weapons", noun: "weapon" }
    /// Types of ammo, by id.
    AMMO: Ammo { field: ammo, find: ammo_type, key: "ammo", noun: "ammo type" }
    /// Powerups, by id.
    POWERUPS: Powerup { field: powerups, find: powerup, key: "powerups", noun: "powerup" }
    /// Rules of play, by id.
    GAMETYPES: Gametype { field: gametypes, find: gametype, key: "gametypes", noun: "gametype" }
    /// The symbols of pickups, by id.
    ICONS: Icon { field: icons, find: icon, key: "icons", noun: "icon" }
    /// What holds wherever nothing else is said. Its one definition has the id `game`.
    DEFAULTS: Defaults { field: defaults, find: set_of_defaults, key: "defaults", noun: "set of defaults" }
}

impl Definitions {
    /// What holds wherever a map, a gametype or a body says nothing.
    pub fn game_defaults(&self) -> &Defaults {
        static NONE: LazyLock<Defaults> = LazyLock::new(Defaults::default);
        self.defaults
            .get(Defaults::ID)
            .map_or(&NONE, |defaults| defaults)
    }

    /// Finds the item with this id, or else the first whose id or alias it is in any case.
    pub fn classname(&self, classname: &str) -> Option<(&Name, &Arc<ItemDefinition>)> {
        let is_same = |name: &Name| name.eq_ignore_ascii_case(classname);
        self.items
            .get_key_value(classname)
            .or_else(|| self.items.iter().find(|(id, _)| is_same(id)))
            .or_else(|| {
                self.items
                    .iter()
                    .find(|(_, item)| item.aliases.iter().any(is_same))
            })
    }

    /// Checks the id of a body. Without one, it returns the id of the game's default body.
    pub fn body_or_default<'a>(&'a self, id: Option<&'a Name>) -> Result<&'a Name, Problem> {
        let Some(id) = id.or(self.game_defaults().body.as_ref()) else {
            let problem = Problem::new("no `body` is given, and the game has no default one");
            return Err(
                problem.with_help("name a body here, or in `defaults.game.body` of a data file")
            );
        };
        self.body(id)?;
        Ok(id)
    }

    /// Checks the optional key `vehicleId`, and returns its value.
    pub fn optional_vehicle(&self, vehicle: Option<&VehicleRef>) -> Result<Option<Name>, Problem> {
        let Some(VehicleRef(id)) = vehicle else {
            return Ok(None);
        };
        self.vehicle(id).at("vehicleId")?;
        Ok(Some(id.clone()))
    }
}

/// Definitions and patches: `data/*.json` in a mod.
#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
#[expect(
    dead_code,
    reason = "it gives the schema; files are merged as plain JSON, and typed afterwards"
)]
pub(crate) struct DataFile {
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
