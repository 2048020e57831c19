//! The entries of the event log, and the errors that the designer's overlay shows.

use modloom_host::world::Tick;
use modloom_host::{Diagnostic, Logged};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

/// An event with more data than this is logged without its data.
const MAX_EVENT_BYTES: usize = 64 * 1024;
/// The text of an event is cut off at this length.
const MAX_TEXT_BYTES: usize = 1_000;
/// An event's fields begin with its name and its tick, which the entry holds separately.
const HEADER_FIELDS: usize = 2;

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

impl LogEntry {
    /// Makes the entry for an event of a live match.
    pub fn from_event(event: &Logged) -> Self {
        let table = event.to_value();
        if table.bytes() > MAX_EVENT_BYTES {
            return Self {
                tick: event.tick,
                kind: LogKind::Event,
                name: event.message.name().into(),
                text: "(its data is too large for the log)".into(),
            };
        }
        let entries = table.entries();
        let fields = entries.iter().map(|(key, value)| format!("{key}={value}"));
        Self::from_fields(event.tick, event.message.name(), fields)
    }

    /// Makes the entry for an event of a recording.
    pub fn from_recorded_event(event: &Value) -> Self {
        let tick = Tick(event["tick"].as_u64().unwrap_or(0));
        let name = event["name"].as_str().unwrap_or_default();
        let mut fields = Vec::new();
        if let Some(object) = event.as_object() {
            for (key, value) in object {
                fields.push(format!("{key}={value}"));
            }
        }
        Self::from_fields(tick, name, fields.into_iter())
    }

    fn from_fields(tick: Tick, name: &str, fields: impl Iterator<Item = String>) -> Self {
        let mut text = fields.skip(HEADER_FIELDS).collect::<Vec<_>>().join("  ");
        text.truncate(text.floor_char_boundary(MAX_TEXT_BYTES));
        Self {
            tick,
            kind: LogKind::Event,
            name: name.into(),
            text,
        }
    }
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
