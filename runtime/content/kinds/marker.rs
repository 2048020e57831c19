//! The kind `marker`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Color, Draft, Kind, Problem, Shape, Touchers, VisualType};

/// A volume with no effect of its own, for scripts to listen to.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Marker {
    /// How the marker looks, unless its `visual` says otherwise.
    marker_type: MarkerType,
    /// The form of the trigger. The default is a box.
    shape: Option<Shape>,
}

/// How a marker looks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum MarkerType {
    /// A column of light.
    #[default]
    Cylinder,
    /// An arrow that points down.
    Arrow,
    /// A glow.
    Corona,
    /// A hoop.
    Ring,
}

impl Kind for Marker {
    type Keys = Self;

    const NAME: &'static str = "marker";
    const ARRAY: &'static str = "markers";
    const ID_KEY: &'static str = "markerId";

    fn bake(keys: &Self, draft: &mut Draft<'_>) -> Result<Self, Problem> {
        draft.set_trigger(keys.shape.unwrap_or_default(), Touchers::Everyone)?;
        draft.look.glow(Color::rgba(0.3, 0.6, 1.0, 0.5));
        draft.look.visual_type = match keys.marker_type {
            MarkerType::Cylinder => VisualType::Cylinder,
            MarkerType::Arrow => VisualType::Arrow,
            MarkerType::Corona => VisualType::Corona,
            MarkerType::Ring => VisualType::Ring,
        };
        Ok(keys.clone())
    }
}
