//! An event on its way to handlers: one of the world's, or one with a name and a payload.

use std::sync::Arc;

use super::Value;
use modloom_content::Name;
use modloom_sim::{Event, EventType, Tick};

/// The runtime's events that do not come from the world.
pub(crate) static SCRIPT_EVENTS: [EventType; 7] = [
    event("game:tick", "The tick is done, apart from this.", &[], &[]),
    event(
        "game:time_up",
        "The server is ending the match, which is no longer live. A gametype answers with `Game.finish`, and the result \
         gets `timedOut = true`.",
        &[],
        &[],
    ),
    event(
        "game:finished",
        "A script called `Game.finish`.",
        &["result"],
        &["any"],
    ),
    event(
        "mod:started",
        "This mod has loaded. Only it gets the event, after each load.",
        &["reloaded"],
        &["boolean"],
    ),
    event(
        "mod:reloaded",
        "A mod was added, changed or removed.",
        &["mod"],
        &["string"],
    ),
    event(
        "mod:reload_failed",
        "A reload failed, and the old version plays on.",
        &["mod", "message"],
        &["string?", "string"],
    ),
    event(
        "mod:error",
        "A script failed at a place where it had not failed before.",
        &["mod", "message"],
        &["string", "string"],
    ),
];

type Words = &'static [&'static str];

const fn event(name: &'static str, summary: &'static str, keys: Words, types: Words) -> EventType {
    EventType {
        name,
        summary,
        cancellable: false,
        keys,
        types,
    }
}

/// Any event.
#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    /// An event of the world.
    World(Event),
    /// An event that the runtime or a mod emitted, with its name and its payload.
    Named(Name, Arc<Value>),
}

impl Message {
    /// Creates an event with a name and some fields.
    pub fn named<'a>(name: &str, fields: impl IntoIterator<Item = (&'a str, Value)>) -> Self {
        Self::Named(name.into(), Arc::new(Value::record(fields)))
    }

    /// Estimates the memory of the event's payload, in bytes.
    pub fn bytes(&self) -> usize {
        match self {
            Self::World(_) => 0,
            Self::Named(_, payload) => payload.bytes(),
        }
    }

    /// The event's name in Lua.
    pub fn name(&self) -> &str {
        match self {
            Self::World(event) => event.name(),
            Self::Named(name, _) => name,
        }
    }
}

/// An event, and the tick at which it was delivered.
#[derive(Clone, Debug, PartialEq)]
pub struct Logged {
    /// The tick of the delivery.
    pub tick: Tick,
    /// The event.
    pub message: Message,
}

impl Logged {
    /// Returns the table that a handler got.
    pub fn to_value(&self) -> Value {
        let mut table = Value::record([
            ("name", self.message.name().into()),
            ("tick", (self.tick.0 as f64).into()),
        ]);
        let fields = match &self.message {
            Message::World(event) => Value::record(
                event
                    .describe()
                    .keys
                    .iter()
                    .copied()
                    .zip(event.values().into_iter().map(Value::from)),
            ),
            Message::Named(_, payload) => Value::clone(payload),
        };
        if let (Value::Table(table), Value::Table(fields)) = (&mut table, fields) {
            table.entries.extend(fields.entries);
        }
        table
    }

    /// Returns that table as JSON, with `name` and `tick` first. A handle is its id.
    pub fn to_json(&self) -> serde_json::Value {
        self.to_value()
            .entries()
            .iter()
            .map(|(key, value)| (key.to_string(), value.to_json()))
            .collect()
    }
}

/// Whether an event's name matches a pattern, which may end in `*`.
pub fn matches(pattern: &str, name: &str) -> bool {
    match pattern.strip_suffix('*') {
        Some(prefix) => name.starts_with(prefix),
        None => pattern == name,
    }
}
