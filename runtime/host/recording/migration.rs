//! Bringing the viewing track of an older recording up to date as it is read.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::format::{Shown, ViewingFormat};
use crate::view::Layout;

/// The version of the viewing track's JSON. It goes up when a message needs a step in
/// [`Migration::convert`].
///
/// Snapshots need no such step, since each recording holds their layout.
const VERSION: u32 = 2;

/// How many bytes the pieces of one recording may gain in all.
const MOST_GROWTH: usize = 512 << 20;

/// What recordings of version 1 do not say themselves.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Version1 {
    /// The keys that scenes lacked, with the values that the client had built in.
    scene_keys: Map<String, Value>,
    snapshot: Layout,
}

impl ViewingFormat {
    pub fn current() -> Self {
        Self {
            version: VERSION,
            snapshot: Layout::of_snapshot().clone(),
        }
    }
}

/// What has to be done to the pieces of one recording.
pub(super) struct Migration {
    missing_scene_keys: Map<String, Value>,
    /// The layout of the snapshots, unless that is the present one.
    old_layout: Option<Layout>,
    /// How many bytes the pieces have gained so far.
    growth: usize,
}

impl Migration {
    pub fn from(format: Option<&ViewingFormat>) -> Result<Self, String> {
        let (missing_scene_keys, layout) = match format {
            Some(ViewingFormat {
                version: VERSION,
                snapshot,
            }) => (Map::new(), snapshot.clone()),
            Some(ViewingFormat { version, .. }) => {
                return Err(format!(
                    "it has version {version} of the viewing track, and this Modloom reads up to {VERSION}"
                ));
            }
            None => {
                let first: Version1 =
                    serde_json::from_str(include_str!("viewing_1.json")).expect("the file is ours");
                (first.scene_keys, first.snapshot)
            }
        };
        Ok(Self {
            missing_scene_keys,
            old_layout: Some(layout).filter(|layout| layout != Layout::of_snapshot()),
            growth: 0,
        })
    }

    pub fn apply(&mut self, piece: &mut Shown) -> Result<(), String> {
        let length = piece.as_bytes().len();
        self.convert(piece)?;
        self.growth += piece.as_bytes().len().saturating_sub(length);
        if self.growth > MOST_GROWTH {
            return Err("it grows too large when it is brought up to date".into());
        }
        Ok(())
    }

    fn convert(&self, piece: &mut Shown) -> Result<(), String> {
        match piece {
            Shown::Scene(text) if !self.missing_scene_keys.is_empty() => {
                let mut scene: Map<String, Value> =
                    serde_json::from_str(text).map_err(|cause| cause.to_string())?;
                scene.extend(self.missing_scene_keys.clone());
                *text = Value::Object(scene).to_string();
            }
            Shown::Snapshot(bytes) => {
                if let Some(old) = &self.old_layout {
                    let converted = Layout::of_snapshot().convert_from(old, bytes);
                    *bytes = converted
                        .ok_or("a snapshot does not fit its layout")?
                        .into();
                }
            }
            Shown::Scene(_)
            | Shown::Elements(_)
            | Shown::Players(_)
            | Shown::Hud(_)
            | Shown::Event(_) => {}
        }
        Ok(())
    }
}
