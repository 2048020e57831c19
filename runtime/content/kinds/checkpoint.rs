//! The kind `checkpoint`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Color, Draft, Kind, Name, Problem, Shape, Touchers, Vector, VehicleRef};

/// A point of the route. Its default scale is 6.
#[serde_with::skip_serializing_none]
#[derive(Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct CheckpointKeys {
    /// The id of the checkpoint that follows this one.
    pub(crate) next_checkpoint_id: Option<Name>,
    /// Whether this checkpoint is the finish. By default the route's last one is.
    pub(crate) is_goal: Option<bool>,
    /// The vehicle to which this checkpoint changes the racer's.
    vehicle_id: Option<VehicleRef>,
    /// The form of the trigger. The default is a box.
    shape: Option<Shape>,
}

/// A point of the route.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Checkpoint {
    /// The id of the checkpoint that follows this one.
    pub next_checkpoint_id: Option<Name>,
    /// Whether this checkpoint is the finish.
    pub is_goal: bool,
    /// The vehicle to which this checkpoint changes the racer's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vehicle_id: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    shape: Option<Shape>,
}

impl Kind for Checkpoint {
    type Keys = CheckpointKeys;

    const NAME: &'static str = "checkpoint";
    const ARRAY: &'static str = "checkpoints";
    const ID_KEY: &'static str = "checkpointId";

    fn default_scale(_: &CheckpointKeys) -> Vector {
        Vector::splat(6.0)
    }

    fn bake(keys: &CheckpointKeys, draft: &mut Draft<'_>) -> Result<Self, Problem> {
        draft.set_trigger(keys.shape.unwrap_or_default(), Touchers::Vehicles)?;
        draft.look.glow(Color::rgba(1.0, 0.8, 0.2, 0.3));
        Ok(Self {
            next_checkpoint_id: keys.next_checkpoint_id.clone(),
            is_goal: keys.is_goal.unwrap_or(false),
            vehicle_id: draft
                .definitions
                .optional_vehicle(keys.vehicle_id.as_ref())?,
            shape: keys.shape,
        })
    }
}
