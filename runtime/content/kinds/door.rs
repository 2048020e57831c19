//! The kind `door`.

use rapier3d::glamx::Vec3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Color, Draft, Kind, Locate, Problem, Shape, Touchers, Vector, field_within, limits};

/// How far before an automatic door a body opens it, in metres.
const SENSOR_REACH: Vec3 = Vec3::new(2.5, 0.5, 2.5);

/// A solid that swings or slides open. Without a mesh, its default scale is [1.2, 2.2, 0.1].
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Door {
    /// Whether the door starts open.
    pub open: bool,
    /// Whether the door starts locked.
    pub locked: bool,
    /// How long the door takes to open or close.
    pub seconds: f64,
    /// How far the door slides to open. Without it, the door swings about its left edge.
    pub slide: Option<Vector>,
    /// Whether the door opens for whoever comes near, and closes behind them.
    pub automatic: bool,
    /// The door's glTF file: beside this file, or else from the mod's root.
    mesh: Option<String>,
}

impl Default for Door {
    fn default() -> Self {
        Self {
            open: false,
            locked: false,
            seconds: 0.5,
            slide: None,
            automatic: false,
            mesh: None,
        }
    }
}

impl Kind for Door {
    type Keys = Self;

    const NAME: &'static str = "door";
    const ARRAY: &'static str = "doors";

    fn default_scale(keys: &Self) -> Vector {
        if keys.mesh.is_some() {
            Vector::splat(1.0)
        } else {
            Vector::new(1.2, 2.2, 0.1)
        }
    }

    fn bake(keys: &Self, draft: &mut Draft<'_>) -> Result<Self, Problem> {
        keys.slide.unwrap_or_default().in_world().at("slide")?;
        let shape = draft.object_shape(None, keys.mesh.as_deref())?;
        field_within("seconds", keys.seconds, 0.0..=limits::SECONDS)?;

        let solid = draft.set_solid(shape);
        solid.is_movable = true;
        solid.holds_items = false;

        // The trigger of an automatic door is its sensor. That of any other covers all that the
        // door can reach.
        let trigger = draft.set_trigger(Shape::Box, Touchers::Everyone)?;
        trigger.is_fixed = true;
        trigger.half_extents += match keys.slide {
            _ if keys.automatic => SENSOR_REACH,
            Some(slide) => Vec3::splat(slide.to_vec3().length()),
            None => Vec3::Z * 2.0 * trigger.half_extents.x,
        };
        draft.look.color = Color::rgba(0.55, 0.35, 0.2, 1.0);
        Ok(keys.clone())
    }
}
