//! The messages that a client and the server exchange.

use axum::extract::ws::Utf8Bytes;
use modloom_host::view::{Description, ElementChanges, PlayerInfo, Widget};
use modloom_host::world::PlayerId;
use modloom_host::{CommandInfo, Name};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Design, Fault, LogEntry, Workshop};

/// A client's first message.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Hello {
    pub version: u32,
    #[serde(default)]
    pub name: String,
    /// The player's key is derived from this secret. A browser stores it permanently.
    pub secret: String,
    /// This id distinguishes the tabs that have the same secret.
    pub session: String,
    pub token: Option<String>,
    /// The room to join on a dedicated server. The default is the first room.
    pub room: Option<String>,
    #[serde(default)]
    pub password: String,
}

/// The role of a client, which decides what it may ask for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Player,
    Designer,
    /// A viewer watches a recording.
    Viewer,
}

/// A message from a client, after its hello.
#[derive(Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "camelCase")]
pub(crate) enum FromClient {
    Command {
        line: String,
    },
    /// A design request needs the designer's token. The reply carries the same `id`.
    Design {
        id: u32,
        request: Design,
    },
}

/// A message from the server.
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
    /// A recording holds scenes and element changes as JSON, so they have variants of their own.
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
    // In a live match, `HudTracker` writes this message from parts that all clients share.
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
    // Only designers receive the following messages, except that a viewer gets `Log`, and any
    // client that sends a design request gets a `Reply`.
    Workshop(&'a Workshop),
    Reloaded {
        mods: &'a [Name],
        milliseconds: f64,
    },
    /// The errors that keep the files from loading. The list is empty once they load.
    Faults {
        faults: Vec<Fault<'a>>,
    },
    Log {
        entries: &'a [LogEntry],
        /// Whether these entries replace all earlier ones.
        replace: bool,
    },
    Reply {
        id: u32,
        ok: bool,
        value: Value,
    },
}

impl ToClient<'_> {
    /// Makes the reply to the design request with this `id`.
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

/// The state of the match's clock, its players, and the commands that they can type.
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

/// An entry of the HUD, or only its id if the entry has not changed.
#[derive(JsonSchema)]
#[schemars(untagged)]
#[expect(dead_code, reason = "this type exists only for its schema")]
enum HudUpdate {
    Changed(HudEntry),
    Unchanged { id: String },
}

#[derive(JsonSchema)]
#[expect(dead_code, reason = "this type exists only for its schema")]
struct HudEntry {
    id: String,
    #[schemars(flatten)]
    widget: Widget,
}
