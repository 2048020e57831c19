//! The network side of a server that has only one room: a playtest or a replay server.

use std::io;
use std::net::TcpListener;
use std::sync::Arc;
use std::sync::mpsc::Sender;

use axum::Router;
use tokio::runtime::Runtime;

use super::guard::Hosts;
use super::http::{self, Backend};
use super::link::Request;
use super::network::{self, ConnectionLimits};

const MAX_CONNECTIONS: usize = 512;
const MAX_CONNECTIONS_PER_ADDRESS: usize = 64;

/// Serves the client at `/` until the returned runtime is dropped. When the process is told to
/// stop, `room` receives [`Request::Stop`].
pub(crate) fn serve(
    listener: TcpListener,
    backend: Arc<dyn Backend>,
    allowed_hosts: Vec<String>,
    room: Sender<Request>,
) -> io::Result<Runtime> {
    let router = http::router(backend, Hosts::Only(allowed_hosts), "/", Router::new());
    let limits = ConnectionLimits::new(MAX_CONNECTIONS, MAX_CONNECTIONS_PER_ADDRESS);
    let runtime = network::serve(listener, limits, router)?;
    network::on_stop_signal(&runtime, move || {
        // Sending fails only if the room has stopped already.
        room.send(Request::Stop).ok();
    })?;
    Ok(runtime)
}
