//! The text messages of the protocol. Inputs and snapshots are binary.
//!
//! A test generates the client's types in `runtime/web/src/net/generated.ts` from these types and
//! their doc comments.

mod design;
mod log;
mod messages;

use schemars::generate::SchemaSettings;
use serde_json::Value;

use self::design::Replies;
pub(crate) use self::design::{
    Design, Inspection, Paths, TimelineReport, UsageReport, Volume, Workshop,
};
pub(crate) use self::log::{Fault, LogEntry, LogKind};
pub(crate) use self::messages::{FromClient, Hello, Role, Status, ToClient};

/// The close code for a client that is refused. The client must not reconnect by itself.
pub(crate) const CLOSE_REFUSED: u16 = 4000;
/// The close code for a client whose session another connection has taken over. The client must not
/// reconnect by itself.
pub(crate) const CLOSE_REPLACED: u16 = 4001;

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
