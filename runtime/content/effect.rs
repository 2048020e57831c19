//! What a pickup does to whoever takes it.

use std::sync::LazyLock;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value};

use crate::{
    Data, Definitions, Locate, Name, Problem, Registry, VehicleRef, field_within, json, limits,
    schema,
};

/// One native effect. Pickups list them, and scripts can apply them directly.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(
    remote = "Self",
    tag = "type",
    rename_all = "snake_case",
    rename_all_fields = "camelCase",
    deny_unknown_fields
)]
#[schemars(rename = "Effect")]
pub enum Effect {
    /// Fills the nitro tank.
    Nitro {
        /// A fraction of the tank.
        #[serde(default = "whole")]
        amount: f64,
    },
    /// Restores the vehicle's health.
    Repair {
        /// A fraction of full health.
        #[serde(default = "whole")]
        amount: f64,
    },
    /// Turns the vehicle into another one.
    VehicleChange {
        /// The new vehicle. A pickup type may leave it to each pickup.
        #[serde(default)]
        vehicle_id: Option<VehicleRef>,
    },
    /// Adds speed.
    Impulse {
        /// Along the heading, in metres a second.
        #[serde(default)]
        forward: f64,
        /// Upward, in metres a second.
        #[serde(default)]
        up: f64,
    },
    /// Restores a character's health. It never lowers it.
    Health {
        /// How much.
        amount: f64,
        /// The most that it heals to. The default is full health, and more than that wears off.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        cap: Option<f64>,
    },
    /// Adds armor, by `amount` or by `plates`.
    Armor {
        /// How much.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        amount: Option<f64>,
        /// How many plates. One that is partly used counts as the first.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        plates: Option<f64>,
    },
    /// Adds to an ammo pool.
    Ammo {
        /// The type of ammo.
        ammo: Name,
        /// How much.
        amount: f64,
    },
    /// Gives a weapon, and ammo for it.
    Weapon {
        /// The weapon's id.
        weapon: Name,
        /// How much ammo. The default is the weapon's `pickupAmmo`.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        amount: Option<f64>,
    },
    /// Starts a powerup, or makes it last longer.
    Powerup {
        /// The powerup's id.
        powerup: Name,
    },
    /// Puts the item in the character's bag.
    Carry {},
    /// An effect of a type that the host program has registered.
    #[serde(skip)]
    Custom(CustomEffect),
}

// `remote = "Self"` makes the derived code inherent functions, so `Self::serialize` here and
// `Self::deserialize` in `from_json` are those, and no recursion.
impl Serialize for Effect {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Custom(custom) => custom.serialize(serializer),
            built_in => Self::serialize(built_in, serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Effect {
    /// An effect of any other type than the built-in ones is read as a custom one.
    /// [`Effect::resolve`] checks it.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(deserializer)?;
        Self::from_json(&value).map_err(D::Error::custom)
    }
}

/// An effect of a type that the host program has registered.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CustomEffect {
    /// The name of the effect's type.
    #[serde(rename = "type")]
    pub name: Name,
    /// The effect's other keys.
    #[serde(flatten)]
    pub keys: Map<String, Value>,
}

impl CustomEffect {
    /// Reads the effect's keys as the type that is registered for it.
    pub fn read<T: DeserializeOwned>(&self) -> Result<T, Problem> {
        json::read_members_strictly(self.keys.iter())
    }
}

/// A registered type of effect, whose Rust type is no longer known.
pub(crate) struct ErasedEffect {
    pub name: &'static str,
    pub schema: fn(&mut SchemaGenerator) -> Schema,
    /// The keys that the effect has besides `type`.
    known_keys: Vec<String>,
    /// Reads an effect's keys, and returns them with their defaults filled in.
    fill_in: fn(&CustomEffect) -> Result<Map<String, Value>, Problem>,
    check: Box<CheckEffect>,
}

type CheckEffect = dyn Fn(&CustomEffect, &Definitions) -> Result<(), Problem> + Send + Sync;

impl ErasedEffect {
    pub fn of<T: Data + JsonSchema>(
        name: &'static str,
        check: fn(&T, &Definitions) -> Result<(), Problem>,
    ) -> Self {
        Self {
            name,
            schema: T::json_schema,
            known_keys: schema::keys_of::<T>(),
            fill_in: |effect| effect.read::<T>().map(json::to_object),
            check: Box::new(move |effect, definitions| check(&effect.read()?, definitions)),
        }
    }
}

impl std::fmt::Debug for ErasedEffect {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.name)
    }
}

fn whole() -> f64 {
    1.0
}

/// The parameters by which one pickup overrides the effects of its type.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct EffectParameters {
    /// Replaces each effect's `amount`. `null` leaves them.
    pub amount: Option<f64>,
    /// The vehicle of a `vehicle_change` effect.
    pub vehicle_id: Option<VehicleRef>,
}

impl Effect {
    /// Reads an effect like [`json::read`], but without copying the JSON first.
    pub fn read(value: &Value) -> Result<Self, Problem> {
        // The second reading fails too, and words the error for an author.
        Self::from_json(value).or_else(|_| json::read(value))
    }

    fn from_json(value: &Value) -> Result<Self, serde_json::Error> {
        let is_custom = match &value["type"] {
            Value::String(name) => !Self::built_in_names().contains(name),
            Value::Null => false,
            _ => return Err(Error::custom("the key `type` must be a string")),
        };
        if is_custom {
            CustomEffect::deserialize(value).map(Self::Custom)
        } else {
            Self::deserialize(value)
        }
    }

    /// Lists the values of `type` that the variants of this enum have.
    pub(crate) fn built_in_names() -> &'static [String] {
        static NAMES: LazyLock<Vec<String>> = LazyLock::new(schema::tags_of::<Effect>);
        &NAMES
    }

    /// Checks the effect's numbers, and that what it names exists. A custom effect also gets its
    /// defaults.
    pub fn resolve(
        &mut self,
        definitions: &Definitions,
        registry: &Registry,
    ) -> Result<(), Problem> {
        self.resolve_keys(definitions, registry)?;
        self.check_custom(definitions, registry)
    }

    /// Runs the host's check of a custom effect, which may look at any definition.
    pub(crate) fn check_custom(
        &self,
        definitions: &Definitions,
        registry: &Registry,
    ) -> Result<(), Problem> {
        let Self::Custom(custom) = self else {
            return Ok(());
        };
        let effect_type = registry.effect(&custom.name).at("type")?;
        (effect_type.check)(custom, definitions)
    }

    /// Does all of [`Self::resolve`] apart from the host's check.
    pub(crate) fn resolve_keys(
        &mut self,
        definitions: &Definitions,
        registry: &Registry,
    ) -> Result<(), Problem> {
        check_amount(self.amount().unwrap_or_default())?;
        match self {
            Self::Nitro { .. } | Self::Repair { .. } | Self::Carry {} => {}
            Self::VehicleChange { vehicle_id } => {
                definitions.optional_vehicle(vehicle_id.as_ref())?;
            }
            Self::Impulse { forward, up } => {
                field_within("forward", *forward, -limits::SPEED..=limits::SPEED)?;
                field_within("up", *up, -limits::SPEED..=limits::SPEED)?;
            }
            Self::Health { cap, .. } => field_within("cap", cap.unwrap_or_default(), 0.0..=1e9)?,
            Self::Armor { amount, plates } => {
                if amount.is_some() == plates.is_some() {
                    return Err(Problem::new(
                        "an `armor` effect has either `amount` or `plates`",
                    ));
                }
                field_within("plates", plates.unwrap_or_default(), 0.0..=1e6)?;
            }
            Self::Ammo { ammo, .. } => {
                definitions.ammo_type(ammo).at("ammo")?;
            }
            Self::Weapon { weapon, .. } => {
                definitions.weapon(weapon).at("weapon")?;
            }
            Self::Powerup { powerup } => {
                definitions.powerup(powerup).at("powerup")?;
            }
            Self::Custom(custom) => {
                let effect_type = registry.effect(&custom.name).at("type")?;
                json::check_keys(&custom.keys, &effect_type.known_keys)?;
                custom.keys = (effect_type.fill_in)(custom)?;
            }
        }
        Ok(())
    }

    /// Returns the effect's `amount`, if it has one.
    pub fn amount(&self) -> Option<f64> {
        match self {
            Self::Nitro { amount }
            | Self::Repair { amount }
            | Self::Health { amount, .. }
            | Self::Ammo { amount, .. } => Some(*amount),
            Self::Armor { amount, .. } | Self::Weapon { amount, .. } => *amount,
            Self::Custom(custom) => custom.keys.get("amount").and_then(Value::as_f64),
            Self::VehicleChange { .. }
            | Self::Impulse { .. }
            | Self::Powerup { .. }
            | Self::Carry {} => None,
        }
    }

    /// Whether the effect means nothing to a character on foot.
    pub fn needs_vehicle(&self) -> bool {
        match self {
            Self::Nitro { .. } | Self::Repair { .. } | Self::VehicleChange { .. } => true,
            Self::Impulse { .. }
            | Self::Health { .. }
            | Self::Armor { .. }
            | Self::Ammo { .. }
            | Self::Weapon { .. }
            | Self::Powerup { .. }
            | Self::Carry {}
            | Self::Custom(_) => false,
        }
    }

    /// Returns the id of the weapon that the effect gives.
    pub fn weapon(&self) -> Option<&Name> {
        if let Self::Weapon { weapon, .. } = self {
            Some(weapon)
        } else {
            None
        }
    }

    /// Returns the vehicle that the effect changes to.
    pub fn vehicle(&self) -> Option<&VehicleRef> {
        if let Self::VehicleChange { vehicle_id } = self {
            vehicle_id.as_ref()
        } else {
            None
        }
    }

    /// Returns this effect with a pickup's own parameters in place of those of its type.
    pub(crate) fn with(&self, parameters: &EffectParameters) -> Self {
        let mut effect = self.clone();
        if let Some(amount) = parameters.amount {
            effect.set_amount(amount);
        }
        if let Self::VehicleChange { vehicle_id } = &mut effect
            && parameters.vehicle_id.is_some()
        {
            vehicle_id.clone_from(&parameters.vehicle_id);
        }
        effect
    }

    /// Replaces the `amount` of an effect that goes by one.
    fn set_amount(&mut self, new: f64) {
        match self {
            Self::Nitro { amount }
            | Self::Repair { amount }
            | Self::Health { amount, .. }
            | Self::Ammo { amount, .. } => *amount = new,
            Self::Armor {
                amount,
                plates: None,
            }
            | Self::Weapon { amount, .. } => *amount = Some(new),
            Self::Custom(custom) => {
                if let Some(amount) = custom.keys.get_mut("amount") {
                    // The key may be of a whole-number type, which takes a number only without a
                    // decimal point.
                    *amount = if new.fract() == 0.0 {
                        (new as i64).into()
                    } else {
                        new.into()
                    };
                }
            }
            Self::Armor {
                plates: Some(_), ..
            }
            | Self::VehicleChange { .. }
            | Self::Impulse { .. }
            | Self::Powerup { .. }
            | Self::Carry {} => {}
        }
    }
}

pub(crate) fn check_amount(amount: f64) -> Result<(), Problem> {
    field_within("amount", amount, 0.0..=1e9)
}
