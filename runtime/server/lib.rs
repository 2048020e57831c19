//! The servers, and the browser client that they share. `docs/protocol.md` describes what they say.
//!
//! A [`Playtest`] is for designers, a [`Dedicated`] server for strangers, and a [`Theatre`] plays a
//! recording.

mod addresses;
mod clients;
mod dedicated;
mod files;
mod guard;
mod http;
mod network;
mod playtest;
mod protocol;
mod screen;
mod session;
mod socket;
mod theatre;

pub use self::dedicated::{Dedicated, Order, Overrides, Remote, Serving};
pub use self::files::write_whole;
pub use self::playtest::{Playtest, Server};
pub use self::theatre::Theatre;

/// The JSON Schema of a dedicated server's config file.
pub fn config_schema() -> String {
    modloom_host::content::schema::of_type::<dedicated::Config>("The config of a Modloom server")
}

/// Returns the JSON Schema of the protocol's text messages. The client's types are generated from
/// it.
#[doc(hidden)]
pub fn protocol_schema() -> serde_json::Value {
    protocol::schema()
}

/// Reads bytes as each thing that a client can send. It is for the fuzzer.
#[doc(hidden)]
pub fn parse_from_client(bytes: &[u8]) {
    drop(
        serde_json::from_slice::<protocol::Hello>(bytes)
            .map(|hello| socket::clean_name(&hello.name)),
    );
    drop(serde_json::from_slice::<protocol::FromClient>(bytes));
    _ = bytes.try_into().map(modloom_host::world::Input::from_bytes);
}
