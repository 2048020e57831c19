//! The kind `spawn_point`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Draft, Kind, Name, Problem, VehicleRef, VisualType};

/// Where players start. Its position is on the ground.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct SpawnPoint {
    /// The vehicle that a player gets here.
    pub vehicle_id: Option<VehicleRef>,
    /// The team that this spawn point is for.
    pub team: Option<Name>,
}

impl Kind for SpawnPoint {
    type Keys = Self;

    const NAME: &'static str = "spawn_point";
    const ARRAY: &'static str = "spawnPoints";
    const ID_KEY: &'static str = "spawnPointId";
    const HAS_SIZE: bool = false;

    fn bake(keys: &Self, draft: &mut Draft<'_>) -> Result<Self, Problem> {
        draft
            .definitions
            .optional_vehicle(keys.vehicle_id.as_ref())?;
        draft.look.visual_type = VisualType::Arrow;
        draft.look.emission = 1.0;
        Ok(keys.clone())
    }
}
