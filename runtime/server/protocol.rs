//! The text messages of the protocol. Inputs and snapshots are binary.
//!
//! The client's types in `runtime/web/src/net/generated.ts` are written from these by a test.

use axum::extract::ws::Utf8Bytes;
use modloom_host::content::{Shape, Vector};
use modloom_host::view::{Description, ElementChanges, PlayerInfo, Widget};
use modloom_host::world::{PlayerId, Tick};
use modloom_host::{CommandInfo, Diagnostic, Logged, Name, Usage};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The close codes after which a client must not simply try again.
pub(crate) const REFUSED: u16 = 4000;
pub(crate) const REPLACED: u16 = 4001;

/// A client's first message.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Hello {
    pub version: u32,
    #[serde(default)]
    pub name: String,
    /// What the player's key is made from. A browser keeps it for good.
    pub secret: String,
    /// Tells one tab from another with the same secret.
    pub session: String,
    pub token: Option<String>,
    /// For a dedicated server. Without a room, the first is meant.
    pub room: Option<String>,
    #[serde(default)]
    pub password: String,
}

/// As what a client is there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Player,
    Designer,
    /// It watches a recording.
    Viewer,
}

/// What a client says after that.
#[derive(Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "camelCase")]
pub(crate) enum FromClient {
    Command {
        line: String,
    },
    /// It needs the token. The reply carries the same `id`.
    Design {
        id: u32,
        request: Design,
    },
}

/// What a designer, or the viewer of a recording, asks for.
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

/// What the server says.
#[derive(Serialize, JsonSchema)]
#[serde(
    tag = "type",
    rename_all = "camelCase",
    rename_all_fields = "camelCase"
)]
pub(crate) enum ToClient<'a> {
    Welcome {
        version: u32,
        designer: bool,
        replay: bool,
    },
    Scene {
        scene: &'a Description<'a>,
    },
    Elements {
        changes: ElementChanges<'a>,
    },
    /// A recording holds these two as JSON.
    #[serde(rename = "scene")]
    #[schemars(skip)]
    RecordedScene {
        scene: Value,
    },
    #[serde(rename = "elements")]
    #[schemars(skip)]
    RecordedElements {
        changes: Value,
    },
    /// The client's player in the match that has just begun.
    Joined {
        player: PlayerId,
    },
    Status(&'a Status),
    // A live match has `Screen` write this, from parts that its clients share.
    Hud {
        #[schemars(with = "Vec<HudUpdate>")]
        entries: Value,
    },
    Notice {
        text: &'a str,
    },
    /// An effect has been granted to this client's player.
    Granted {
        pickup_id: &'a str,
        pickup_type: &'a str,
    },
    // The rest go to designers alone.
    Workshop(&'a Workshop),
    Reloaded {
        mods: &'a [Name],
        milliseconds: f64,
    },
    /// Why the files do not load. It is empty once they do.
    Faults {
        faults: Vec<Fault<'a>>,
    },
    Log {
        entries: &'a [LogEntry],
        /// Whether they take the place of all that came before.
        replace: bool,
    },
    Reply {
        id: u32,
        ok: bool,
        value: Value,
    },
}

/// Who is playing, and what they can type.
#[derive(Clone, Default, PartialEq, Serialize, JsonSchema)]
pub(crate) struct Status {
    pub running: bool,
    pub paused: bool,
    pub speed: f64,
    /// Whether recorded inputs are playing, and not the clients'.
    pub rerunning: bool,
    /// Whether the match has its result.
    pub finished: bool,
    pub players: Vec<PlayerInfo>,
    pub commands: Vec<(String, CommandInfo)>,
}

/// What a designer has to work with.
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

/// A diagnostic with its source line, cut into the text before the fault, the fault, and the text
/// after it.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Fault<'a> {
    #[serde(flatten)]
    diagnostic: &'a Diagnostic,
    excerpt: Option<[&'a str; 3]>,
}

impl<'a> From<&'a Diagnostic> for Fault<'a> {
    fn from(diagnostic: &'a Diagnostic) -> Self {
        let excerpt = diagnostic
            .excerpt
            .as_ref()
            .map(|(text, span)| [&text[..span.start], &text[span.clone()], &text[span.end..]]);
        Self {
            diagnostic,
            excerpt,
        }
    }
}

/// A line of the event log: an event, something printed, or an error.
#[derive(Serialize, JsonSchema)]
pub(crate) struct LogEntry {
    pub tick: Tick,
    pub kind: LogKind,
    pub name: String,
    pub text: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum LogKind {
    Event,
    Print,
    Warning,
    Error,
}

/// An entry of the HUD, or only its id if it is as it was.
#[derive(JsonSchema)]
#[schemars(untagged)]
#[expect(dead_code, reason = "it gives the schema")]
enum HudUpdate {
    Changed(HudEntry),
    Unchanged { id: String },
}

#[derive(JsonSchema)]
#[expect(dead_code, reason = "it gives the schema")]
struct HudEntry {
    id: String,
    #[schemars(flatten)]
    widget: Widget,
}

/// The value of the reply to each [`Design`] that has one, by its action.
#[derive(JsonSchema)]
#[schemars(rename_all = "camelCase")]
#[expect(dead_code, reason = "it gives the schema")]
struct Replies {
    usage: UsageReport,
    state: Value,
    evaluate: Vec<Value>,
    volumes: Vec<Volume>,
    inspect: Inspection,
    /// The id of the new pickup.
    place: String,
    /// What has been undone.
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

/// An element in its three forms.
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

/// The stretch of a match or a recording that can be gone to.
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

/// The way that each person went before the last rewind, and since.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Paths {
    #[schemars(with = "Vec<Vec<[f32; 3]>>")]
    pub old: Vec<Vec<modloom_host::Vec3>>,
    #[schemars(with = "Vec<Vec<[f32; 3]>>")]
    pub new: Vec<Vec<modloom_host::Vec3>>,
}

/// What the mods have used.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct UsageReport {
    pub tick: Tick,
    pub fuel_per_tick: u32,
    pub memory_limit: usize,
    pub mods: Vec<Usage>,
}

impl LogEntry {
    pub fn of(event: &Logged) -> Self {
        const LARGE_BYTES: usize = 64 * 1024;
        let table = event.to_value();
        if table.bytes() > LARGE_BYTES {
            let text = "(its data is too large for the log)".into();
            return Self {
                tick: event.tick,
                kind: LogKind::Event,
                name: event.message.name().into(),
                text,
            };
        }
        Self::event(
            event.tick,
            event.message.name(),
            table
                .entries()
                .iter()
                .map(|(key, value)| format!("{key}={value}")),
        )
    }

    /// The same for an event of a recording.
    pub fn of_json(event: &Value) -> Self {
        let fields = event
            .as_object()
            .into_iter()
            .flatten()
            .map(|(key, value)| format!("{key}={value}"));
        Self::event(
            Tick(event["tick"].as_u64().unwrap_or(0)),
            event["name"].as_str().unwrap_or_default(),
            fields,
        )
    }

    /// The first two fields are the name and the tick.
    fn event(tick: Tick, name: &str, fields: impl Iterator<Item = String>) -> Self {
        const BYTES: usize = 1_000;
        let mut text = fields.skip(2).collect::<Vec<_>>().join("  ");
        text.truncate(text.floor_char_boundary(BYTES));
        Self {
            tick,
            kind: LogKind::Event,
            name: name.into(),
            text,
        }
    }
}

impl ToClient<'_> {
    pub fn reply(id: u32, answer: Result<Value, String>) -> Self {
        Self::Reply {
            id,
            ok: answer.is_ok(),
            value: answer.unwrap_or_else(Into::into),
        }
    }

    pub fn encode(&self) -> Utf8Bytes {
        serde_json::to_string(self)
            .expect("our types have string keys")
            .into()
    }
}

/// Returns the schema of every type that goes over the socket as text, by its name.
pub(crate) fn schema() -> Value {
    let mut received = SchemaSettings::draft07().into_generator();
    received.subschema_for::<Hello>();
    received.subschema_for::<FromClient>();
    let mut sent = SchemaSettings::draft07().for_serialize().into_generator();
    sent.subschema_for::<ToClient<'_>>();
    sent.subschema_for::<Replies>();
    let mut definitions = received.take_definitions(true);
    definitions.append(&mut sent.take_definitions(true));
    definitions.into()
}
