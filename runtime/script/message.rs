//! An event on its way to handlers: one of the world's, or one with a name and a payload.

use std::rc::Rc;

use super::Value;
use crate::content::Name;
use crate::sim::{Event, Tick};

/// The runtime's events that do not come from the world, each with its fields.
pub const SCRIPT_EVENTS: [(&str, &[&str]); 6] = [
    ("game:tick", &[]),
    ("game:finished", &["result"]),
    ("mod:started", &["reloaded"]),
    ("mod:reloaded", &["mod"]),
    ("mod:reload_failed", &["mod", "message"]),
    ("mod:error", &["mod", "message"]),
];

/// Any event.
#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    /// One of the world's.
    World(Event),
    /// One that the runtime or a mod emitted, with its name and its payload.
    Named(Name, Rc<Value>),
}

impl Message {
    pub(crate) fn named<'a>(name: &str, fields: impl IntoIterator<Item = (&'a str, Value)>) -> Self {
        Self::Named(name.into(), Rc::new(Value::record(fields)))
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
