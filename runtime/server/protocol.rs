//! The text messages of the protocol. Inputs and snapshots are binary.

use axum::extract::ws::Utf8Bytes;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use modloom_content::{Diagnostic, Name};
use modloom_host::view::{Description, PlayerInfo};
use modloom_script::{CommandInfo, Logged, Usage};
use modloom_sim::{PlayerId, Tick};

/// The close codes after which a client must not simply try again.
pub(crate) const REFUSED: u16 = 4000;
pub(crate) const REPLACED: u16 = 4001;

/// A client's first message.
#[derive(Deserialize)]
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
#[derive(Deserialize)]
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

#[derive(Clone, Deserialize)]
#[serde(tag = "action", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(crate) enum Design {
    Pause { paused: bool },
    Step,
    Speed { factor: f64 },
    Restart,
    Usage,
    State { r#mod: String },
    Evaluate { r#mod: String, code: String },
    Volumes,
    Inspect { element_id: String },
    Move { element_id: String, from: [f64; 3], to: [f64; 3] },
    Place { pickup_type: String, position: [f64; 3] },
    Delete { element_id: String },
    Undo,
    CopyToMods,
    Timeline,
    Rewind { tick: Tick },
    Resume { rerun: bool },
    Loop { on: bool, until: Option<Tick> },
    Record { on: bool },
    Seek { tick: Tick },
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(crate) enum ToClient<'a> {
    Welcome {
        version: u32,
        designer: bool,
        replay: bool,
    },
    Scene {
        scene: Description<'a>,
    },
    #[serde(rename = "scene")]
    RecordedScene {
        scene: Value,
    },
    Elements {
        changes: Value,
    },
    /// The client's player in the match that has just begun.
    Joined {
        player: PlayerId,
    },
    Status(&'a Status),
    /// A live match has `Screen` write this, from parts that its clients share.
    Hud {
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
#[derive(Clone, Default, PartialEq, Serialize)]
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
#[derive(Clone, Default, PartialEq, Serialize)]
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

/// A diagnostic with its source line, cut into the text before the fault, the fault, and the text after it.
#[derive(Serialize)]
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
        Self { diagnostic, excerpt }
    }
}

/// A line of the event log: an event, something printed, or an error.
#[derive(Serialize)]
pub(crate) struct LogEntry {
    pub tick: Tick,
    pub kind: &'static str,
    pub name: String,
    pub text: String,
}

#[derive(Serialize)]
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
            return Self { tick: event.tick, kind: "event", name: event.message.name().into(), text };
        }
        Self::event(
            event.tick,
            event.message.name(),
            table.entries().iter().map(|(key, value)| format!("{key}={value}")),
        )
    }

    /// The same for an event of a recording.
    pub fn of_json(event: &Value) -> Self {
        let fields = event.as_object().into_iter().flatten().map(|(key, value)| format!("{key}={value}"));
        Self::event(Tick(event["tick"].as_u64().unwrap_or(0)), event["name"].as_str().unwrap_or_default(), fields)
    }

    /// The first two fields are the name and the tick.
    fn event(tick: Tick, name: &str, fields: impl Iterator<Item = String>) -> Self {
        const BYTES: usize = 1_000;
        let mut text = fields.skip(2).collect::<Vec<_>>().join("  ");
        text.truncate(text.floor_char_boundary(BYTES));
        Self { tick, kind: "event", name: name.into(), text }
    }
}

impl ToClient<'_> {
    pub fn reply(id: u32, answer: Result<Value, String>) -> Self {
        Self::Reply { id, ok: answer.is_ok(), value: answer.unwrap_or_else(Into::into) }
    }

    pub fn encode(&self) -> Utf8Bytes {
        serde_json::to_string(self).expect("our types have string keys").into()
    }
}
