//! An event on its way to handlers: one of the world's, or one with a name and a payload.

use std::rc::Rc;

use super::Value;
use modloom_content::Name;
use modloom_sim::{Event, EventKind, EventType, Tick};

/// The runtime's events that do not come from the world.
static SCRIPT_EVENTS: [EventType; 7] = [
    event("game:tick", "The tick is done, apart from this.", &[], &[]),
    event("game:time_up", "The server is ending the match. A gametype answers with `Game.finish`.", &[], &[]),
    event("game:finished", "A script called `Game.finish`.", &["result"], &["any"]),
    event("mod:started", "This mod has loaded. Only it gets the event.", &["reloaded"], &["boolean"]),
    event("mod:reloaded", "A mod was added, changed or removed.", &["mod"], &["string"]),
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
    EventType { name, summary, cancellable: false, keys, types }
}

/// Every event that the runtime emits.
pub fn runtime_events() -> impl Iterator<Item = &'static EventType> {
    EventKind::ALL.iter().map(|kind| kind.describe()).chain(&SCRIPT_EVENTS)
}

/// Any event.
#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    /// One of the world's.
    World(Event),
    /// One that the runtime or a mod emitted, with its name and its payload.
    Named(Name, Rc<Value>),
}

impl Message {
    pub fn named<'a>(name: &str, fields: impl IntoIterator<Item = (&'a str, Value)>) -> Self {
        Self::Named(name.into(), Rc::new(Value::record(fields)))
    }

    /// Roughly the memory of its payload, in bytes.
    pub fn bytes(&self) -> usize {
        match self {
            Self::World(_) => 0,
            Self::Named(_, payload) => payload.bytes(),
        }
    }

    /// Its name in Lua.
    pub fn name(&self) -> &str {
        match self {
            Self::World(event) => event.kind().name(),
            Self::Named(name, _) => name,
        }
    }
}

/// An event, and the tick at which it was delivered.
#[derive(Clone, Debug, PartialEq)]
pub struct Logged {
    /// When.
    pub tick: Tick,
    /// What.
    pub message: Message,
}

impl Logged {
    /// The table that a handler got.
    pub fn to_value(&self) -> Value {
        let mut table = Value::record([("name", self.message.name().into()), ("tick", (self.tick.0 as f64).into())]);
        let fields = match &self.message {
            Message::World(event) => {
                Value::record(event.kind().keys().iter().copied().zip(event.values().into_iter().map(Value::from)))
            }
            Message::Named(_, payload) => Value::clone(payload),
        };
        if let (Value::Table(table), Value::Table(fields)) = (&mut table, fields) {
            table.entries.extend(fields.entries);
        }
        table
    }

    /// The same as JSON, with `name` and `tick` first. A handle is its id.
    pub fn to_json(&self) -> serde_json::Value {
        self.to_value().entries().iter().map(|(key, value)| (key.to_string(), value.to_json())).collect()
    }
}

/// Whether an event's name matches a pattern, which may end in `*`.
pub fn matches(pattern: &str, name: &str) -> bool {
    pattern.strip_suffix('*').map_or(pattern == name, |prefix| name.starts_with(prefix))
}
