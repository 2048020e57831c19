//! The kind `character`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Draft, Kind, Locate, Name, Problem, VisualType};

/// A pedestrian, which comes back here after it has died. Its position is on the ground.
#[serde_with::skip_serializing_none]
#[derive(Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct PedestrianKeys {
    /// The id of the pedestrian's body. The default is the game's, which is `person`.
    body: Option<Name>,
    /// Whether a pedestrian that dies lies where it fell for good.
    stays: bool,
}

/// An element that puts a character without a player into the world.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Pedestrian {
    /// The id of the body definition.
    pub body: Name,
    /// Whether the character stays dead.
    pub stays: bool,
}

impl Kind for Pedestrian {
    type Keys = PedestrianKeys;

    const NAME: &'static str = "character";
    const ARRAY: &'static str = "characters";
    const HAS_SIZE: bool = false;

    fn bake(keys: &PedestrianKeys, draft: &mut Draft<'_>) -> Result<Self, Problem> {
        let body = draft
            .definitions
            .body_or_default(keys.body.as_ref())
            .at("body")?;
        draft.is_body = true;
        draft.look.visual_type = VisualType::Cylinder;
        Ok(Self {
            body: body.clone(),
            stays: keys.stays,
        })
    }
}
