//! The servers, and the browser client that they share. `docs/protocol.md` lists their messages.
//!
//! A [`Playtest`] is for designers, a [`Dedicated`] server is for the public, and a
//! [`ReplayServer`] shows a recording.

mod addresses;
mod clients;
mod dedicated;
mod files;
mod guard;
mod http;
mod hud;
mod link;
mod network;
mod playtest;
mod protocol;
mod replay_server;
mod session;
mod single_room;
mod socket;
mod viewer;

pub use self::dedicated::{Dedicated, Order, Overrides, Remote, Serving};
pub use self::files::write_whole;
pub use self::playtest::{Playtest, Server};
pub use self::replay_server::ReplayServer;

/// Another name for [`ReplayServer`], which existing programs use.
pub type Theatre = ReplayServer;

/// Returns the JSON Schema of a dedicated server's config file.
pub fn config_schema() -> String {
    modloom_host::content::schema::of_type::<dedicated::Config>("The config of a Modloom server")
}

/// Returns the JSON Schema of the protocol's text messages. The client's types are generated from
/// it.
#[doc(hidden)]
pub fn protocol_schema() -> serde_json::Value {
    protocol::schema()
}

/// Parses the bytes as each kind of message that a client can send. The fuzzer calls this.
#[doc(hidden)]
pub fn parse_from_client(bytes: &[u8]) {
    // The fuzzer looks only for panics, so the results and the errors do not matter.
    if let Ok(hello) = serde_json::from_slice::<protocol::Hello>(bytes) {
        socket::clean_name(&hello.name);
    }
    serde_json::from_slice::<protocol::FromClient>(bytes).ok();
    if let Ok(input_bytes) = bytes.try_into() {
        modloom_host::world::Input::from_bytes(input_bytes);
    }
}
