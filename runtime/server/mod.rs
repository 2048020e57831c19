//! The authoritative server, and the browser client that it serves. `docs/protocol.md` describes what they say.

mod clients;
mod designer;
mod editor;
mod guard;
mod http;
mod protocol;
mod room;
mod socket;

use std::io;
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;

pub use self::editor::write_whole;
use self::guard::Guard;
use self::room::Room;
use crate::host::{Notice, Setup};
use crate::mods::Library;

/// A match for designers: it reloads as files are saved, and whoever has its token can inspect and edit it.
#[non_exhaustive]
pub struct Playtest {
    /// What it plays.
    pub setup: Setup,
    /// Where its mods come from.
    pub library: Library,
    /// How many bots join each match.
    pub bots: usize,
    /// The host names by which it may be reached, besides `localhost` and plain addresses.
    pub hosts: Vec<String>,
}

/// A playtest that has its port, and is ready to run.
pub struct Server {
    playtest: Playtest,
    listener: TcpListener,
    address: SocketAddr,
    guard: Guard,
}

impl Playtest {
    /// A playtest without bots.
    pub fn new(setup: Setup, library: Library) -> Self {
        Self { setup, library, bots: 0, hosts: Vec::new() }
    }

    /// Takes a port, and makes the token for this run.
    pub fn listen(self, listener: TcpListener) -> io::Result<Server> {
        let (address, guard) = (listener.local_addr()?, Guard::new(&self.hosts)?);
        Ok(Server { playtest: self, listener, address, guard })
    }
}

impl Server {
    /// The page's address with the token. That is in the fragment, which browsers send to no server.
    pub fn designer_url(&self) -> String {
        let mut address = self.address;
        if address.ip().is_unspecified() {
            address.set_ip(if address.is_ipv4() {
                std::net::Ipv4Addr::LOCALHOST.into()
            } else {
                std::net::Ipv6Addr::LOCALHOST.into()
            });
        }
        format!("http://{address}/#token={}", self.guard.token())
    }

    /// Serves until the process is interrupted or told to end. `report` gets what the match prints, its errors and its reloads.
    pub fn run(self, report: impl FnMut(Notice)) -> io::Result<()> {
        let (requests, inbox) = std::sync::mpsc::channel();
        let shared = Arc::new(http::Shared::new(self.guard, requests));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        self.listener.set_nonblocking(true)?;
        let listener = runtime.block_on(async { tokio::net::TcpListener::from_std(self.listener) })?;
        let (serving, stop) = (shared.clone(), runtime.block_on(async { stop_signal() })?);
        runtime.spawn(http::serve(listener, shared.clone()));
        std::thread::Builder::new().name("network".into()).spawn(move || {
            runtime.block_on(stop);
            drop(serving.requests.send(room::Request::Stop));
        })?;
        // The match keeps this thread to itself, so that no client can hold up a tick.
        Room::new(self.playtest, shared, report).run(&inbox);
        Ok(())
    }
}

/// Ctrl+C, or the signal with which a service manager ends a process.
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    let mut end = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
    #[cfg(windows)]
    let mut end = tokio::signal::windows::ctrl_close()?;
    Ok(async move {
        tokio::select! {
            _ = tokio::signal::ctrl_c() => {}
            _ = end.recv() => {}
        }
    })
}
