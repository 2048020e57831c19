//! The kind `vehicle`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Draft, Kind, Name, Problem, VehicleRef};

/// A parked vehicle. Its position is on the ground.
#[serde_with::skip_serializing_none]
#[derive(Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct ParkedVehicleKeys {
    /// The vehicle that is parked here.
    vehicle_id: Option<VehicleRef>,
    /// Whether the vehicle is locked.
    locked: bool,
}

/// An element that puts a vehicle into the world.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ParkedVehicle {
    /// The id of the vehicle's definition.
    pub vehicle_id: Name,
    /// Whether the vehicle starts locked.
    pub locked: bool,
}

impl Kind for ParkedVehicle {
    type Keys = ParkedVehicleKeys;

    const NAME: &'static str = "vehicle";
    const ARRAY: &'static str = "vehicles";
    const HAS_SIZE: bool = false;

    fn bake(keys: &ParkedVehicleKeys, draft: &mut Draft<'_>) -> Result<Self, Problem> {
        let Some(vehicle_id) = draft
            .definitions
            .optional_vehicle(keys.vehicle_id.as_ref())?
        else {
            return Err(Problem::new("a parked vehicle needs a `vehicleId`"));
        };
        draft.is_body = true;
        draft.look.vehicle_id = Some(vehicle_id.clone());
        Ok(Self {
            vehicle_id,
            locked: keys.locked,
        })
    }
}
