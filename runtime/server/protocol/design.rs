//! The designer's requests, and the replies to them.

use modloom_host::content::{Shape, Vector};
use modloom_host::world::Tick;
use modloom_host::{CommandInfo, Name, Usage};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A request from a designer, or from the viewer of a recording.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(
    tag = "action",
    rename_all = "camelCase",
    rename_all_fields = "camelCase"
)]
pub(crate) enum Design {
    Pause {
        paused: bool,
    },
    Step,
    Speed {
        factor: f64,
    },
    Restart,
    Usage,
    State {
        r#mod: String,
    },
    Evaluate {
        r#mod: String,
        code: String,
    },
    Volumes,
    Inspect {
        element_id: String,
    },
    Move {
        element_id: String,
        from: [f64; 3],
        to: [f64; 3],
    },
    Place {
        pickup_type: String,
        position: [f64; 3],
    },
    Delete {
        element_id: String,
    },
    Undo,
    CopyToMods,
    Timeline,
    Rewind {
        tick: Tick,
    },
    Resume {
        rerun: bool,
    },
    Loop {
        on: bool,
        until: Option<Tick>,
    },
    Record {
        on: bool,
    },
    Seek {
        tick: Tick,
    },
}

/// The mods, pickup types and commands that the designer's panel offers.
#[derive(Clone, Default, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Workshop {
    pub mods: Vec<Name>,
    pub map_mod: Name,
    pub map_is_built_in: bool,
    pub pickup_types: Vec<Name>,
    pub admin_commands: Vec<(String, CommandInfo)>,
    /// The file that the match is being recorded to.
    pub recording: Option<String>,
}

/// The value of the reply to each [`Design`] that has one, by its action.
#[derive(JsonSchema)]
#[schemars(rename_all = "camelCase")]
#[expect(dead_code, reason = "this type exists only for its schema")]
pub(super) struct Replies {
    usage: UsageReport,
    state: Value,
    evaluate: Vec<Value>,
    volumes: Vec<Volume>,
    inspect: Inspection,
    /// The id of the new pickup.
    place: String,
    /// A description of the edit that has been undone.
    undo: String,
    /// The path of the copy.
    copy_to_mods: String,
    timeline: TimelineReport,
}

/// The authoritative volume of a trigger, which may differ from its picture.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Volume {
    /// The number by which snapshots name the element.
    pub index: u32,
    pub id: Name,
    pub kind: Name,
    #[schemars(schema_with = "trigger_shapes")]
    pub shape: Shape,
    pub position: Vector,
    pub rotation: Option<Vector>,
    pub scale: Vector,
}

fn trigger_shapes(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
    schemars::json_schema!({ "enum": [Shape::Box, Shape::Sphere, Shape::Cylinder] })
}

/// An element as it was authored, as it was baked, and as it is rendered.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Inspection {
    /// The file and the line where the element was written.
    pub place: Option<String>,
    /// Why the element cannot be edited, if it cannot.
    pub read_only: Option<String>,
    pub in_script: bool,
    pub authored: Value,
    pub baked: Option<Value>,
    pub render: Option<Value>,
}

/// The range of ticks that a designer can rewind to, or that a viewer can seek to.
#[derive(Default, Serialize, JsonSchema)]
pub(crate) struct TimelineReport {
    /// The ticks that a rewind can land on.
    pub keyframes: Vec<Tick>,
    /// The last tick that was played.
    pub end: Tick,
    /// The names of events, each after its tick.
    pub marks: Vec<(Tick, String)>,
    /// The first and the last tick of the loop.
    pub r#loop: Option<(Tick, Tick)>,
    /// Why the timeline holds less than it should, if it does.
    pub shortfall: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub paths: Option<Paths>,
}

/// The path that each human player took before the last rewind, and the path since then.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Paths {
    #[schemars(with = "Vec<Vec<[f32; 3]>>")]
    pub old: Vec<Vec<modloom_host::Vec3>>,
    #[schemars(with = "Vec<Vec<[f32; 3]>>")]
    pub new: Vec<Vec<modloom_host::Vec3>>,
}

/// The fuel and memory that the mods have used, and their limits.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct UsageReport {
    pub tick: Tick,
    pub fuel_per_tick: u32,
    pub memory_limit: usize,
    pub mods: Vec<Usage>,
}
