//! The kind `object`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Color, Draft, Kind, Problem, Shape};

/// Solid geometry.
#[serde_with::skip_serializing_none]
#[derive(Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct ObjectKeys {
    /// The form of the object. The default is `mesh` if it has a mesh, and otherwise `box`.
    shape: Option<Shape>,
    /// The object's glTF file: beside this file, or else from the mod's root.
    mesh: Option<String>,
    /// Whether scripts can move this object. It then carries what stands on it.
    movable: bool,
    /// Whether this object stops only characters and vehicles, and lets shots, sight and items
    /// pass.
    clip: bool,
}

/// Solid geometry. All that the simulation needs of it is in the descriptor's `solid`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Object {
    shape: Shape,
    movable: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    clip: bool,
}

impl Kind for Object {
    type Keys = ObjectKeys;

    const NAME: &'static str = "object";
    const ARRAY: &'static str = "objects";
    const ID_KEY: &'static str = "objectId";

    fn bake(keys: &ObjectKeys, draft: &mut Draft<'_>) -> Result<Self, Problem> {
        let shape = draft.object_shape(keys.shape, keys.mesh.as_deref())?;
        draft.look.color = Color::rgba(0.6, 0.6, 0.6, 1.0);
        let solid = draft.set_solid(shape);
        solid.is_movable = keys.movable;
        solid.is_clip = keys.clip;
        solid.holds_items = !keys.clip;
        Ok(Self {
            shape: solid.shape.name(),
            movable: keys.movable,
            clip: keys.clip,
        })
    }
}
