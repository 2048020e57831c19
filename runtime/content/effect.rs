//! What a pickup does to whoever takes it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::values::{VehicleRef, field_within};
use super::{Problem, limits};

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
    /// Checks the numbers. The vehicle is checked where the definitions are known.
    pub(crate) fn check(&self) -> Result<(), Problem> {
        match *self {
            Self::Nitro { amount } | Self::Repair { amount } => check_amount(amount),
            Self::VehicleChange { .. } => Ok(()),
            Self::Impulse { forward, up } => {
                field_within("forward", forward, -limits::SPEED..=limits::SPEED)?;
                field_within("up", up, -limits::SPEED..=limits::SPEED)
            }
        }
    }

    pub(crate) fn amount(&self) -> Option<f64> {
        match *self {
            Self::Nitro { amount } | Self::Repair { amount } => Some(amount),
            Self::VehicleChange { .. } | Self::Impulse { .. } => None,
        }
    }

    pub(crate) fn vehicle(&self) -> Option<&VehicleRef> {
        match self {
            Self::VehicleChange { vehicle_id } => vehicle_id.as_ref(),
            _ => None,
        }
    }

    /// This effect with a pickup's own parameters in place of its type's.
    pub(crate) fn with(&self, parameters: &EffectParameters) -> Self {
        let mut effect = self.clone();
        match &mut effect {
            Self::Nitro { amount } | Self::Repair { amount } => *amount = parameters.amount.unwrap_or(*amount),
            Self::VehicleChange { vehicle_id } => *vehicle_id = parameters.vehicle_id.clone().or(vehicle_id.take()),
            Self::Impulse { .. } => {}
        }
        effect
    }
}

pub(super) fn check_amount(amount: f64) -> Result<(), Problem> {
    field_within("amount", amount, 0.0..=1e9)
}
