//! What a pickup does to whoever takes it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::values::{VehicleRef, field_within};
use super::{DefinitionKind, Definitions, Name, Problem, limits};

/// One native effect. Pickups list them, and scripts can apply them directly.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase", deny_unknown_fields)]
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
    /// Checks its numbers, and that what it names exists.
    pub fn check(&self, definitions: &Definitions) -> Result<(), Problem> {
        let require =
            |kind, id: &str, key: &'static str| definitions.require(kind, id).map_err(|problem| problem.at(key));
        check_amount(self.amount().unwrap_or_default())?;
        match self {
            Self::VehicleChange { vehicle_id: Some(id) } => require(DefinitionKind::Vehicles, &id.0, "vehicleId"),
            Self::Impulse { forward, up } => {
                field_within("forward", *forward, -limits::SPEED..=limits::SPEED)?;
                field_within("up", *up, -limits::SPEED..=limits::SPEED)
            }
            Self::Health { cap: Some(cap), .. } => field_within("cap", *cap, 0.0..=1e9),
            Self::Armor { amount, plates } if amount.is_some() == plates.is_some() => {
                Err(Problem::new("an `armor` effect has either `amount` or `plates`"))
            }
            Self::Armor { plates: Some(plates), .. } => field_within("plates", *plates, 0.0..=1e6),
            Self::Ammo { ammo, .. } => require(DefinitionKind::Ammo, ammo, "ammo"),
            Self::Weapon { weapon, .. } => require(DefinitionKind::Weapons, weapon, "weapon"),
            Self::Powerup { powerup } => require(DefinitionKind::Powerups, powerup, "powerup"),
            _ => Ok(()),
        }
    }

    pub fn amount(&self) -> Option<f64> {
        match *self {
            Self::Nitro { amount } | Self::Repair { amount } => Some(amount),
            Self::Health { amount, .. } | Self::Ammo { amount, .. } => Some(amount),
            Self::Armor { amount, .. } | Self::Weapon { amount, .. } => amount,
            _ => None,
        }
    }

    /// Whether it means nothing to someone on foot.
    pub fn needs_vehicle(&self) -> bool {
        matches!(self, Self::Nitro { .. } | Self::Repair { .. } | Self::VehicleChange { .. })
    }

    pub fn weapon(&self) -> Option<&Name> {
        if let Self::Weapon { weapon, .. } = self { Some(weapon) } else { None }
    }

    pub fn vehicle(&self) -> Option<&VehicleRef> {
        match self {
            Self::VehicleChange { vehicle_id } => vehicle_id.as_ref(),
            _ => None,
        }
    }

    /// This effect with a pickup's own parameters in place of its type's.
    pub fn with(&self, parameters: &EffectParameters) -> Self {
        let mut effect = self.clone();
        match &mut effect {
            Self::Nitro { amount }
            | Self::Repair { amount }
            | Self::Health { amount, .. }
            | Self::Ammo { amount, .. } => *amount = parameters.amount.unwrap_or(*amount),
            Self::Armor { amount, plates: None } | Self::Weapon { amount, .. } => {
                *amount = parameters.amount.or(*amount)
            }
            Self::VehicleChange { vehicle_id } => *vehicle_id = parameters.vehicle_id.clone().or(vehicle_id.take()),
            _ => {}
        }
        effect
    }
}

pub(crate) fn check_amount(amount: f64) -> Result<(), Problem> {
    field_within("amount", amount, 0.0..=1e9)
}
