//! A match for designers.

mod designer;
mod editor;
mod rewinding;
mod room;

use std::io;
use std::net::{IpAddr, SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};

use axum::Router;

use self::room::Room;
use super::guard::{Hosts, Token};
use super::http::{self, Venue};
use super::network::{self, Seats};
use super::protocol::{Hello, Role};
use super::session::Assets;
use super::socket::Request;
use modloom_host::{Library, Notice, Setup};

/// A match for designers: it reloads as files are saved, and whoever has its token can inspect,
/// edit and rewind it.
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
    /// The file that each match is recorded to. If it is there already, a number is put behind its
    /// name.
    pub record: Option<PathBuf>,
}

/// A playtest that has its port, and is ready to run.
pub struct Server {
    playtest: Playtest,
    listener: TcpListener,
    address: SocketAddr,
    token: Token,
}

struct Door {
    token: Token,
    requests: Sender<Request>,
    assets: Assets,
}

impl Venue for Door {
    fn admit(&self, hello: &Hello, _: IpAddr) -> Result<(Sender<Request>, Role), String> {
        let is_designer = hello
            .token
            .as_ref()
            .is_some_and(|token| self.token.is(token));
        Ok((
            self.requests.clone(),
            if is_designer {
                Role::Designer
            } else {
                Role::Player
            },
        ))
    }

    fn asset(&self, _: &str, package: &str, path: &str) -> Option<Arc<[u8]>> {
        self.assets.get(package, path)
    }
}

impl Playtest {
    /// A playtest without bots.
    pub fn new(setup: Setup, library: Library) -> Self {
        Self {
            setup,
            library,
            bots: 0,
            hosts: Vec::new(),
            record: None,
        }
    }

    /// Takes a port, and makes the token for this run.
    pub fn listen(self, listener: TcpListener) -> io::Result<Server> {
        Ok(Server {
            playtest: self,
            address: listener.local_addr()?,
            listener,
            token: Token::random()?,
        })
    }
}

impl Server {
    /// The page's address with the token. That is in the fragment, which browsers send to no
    /// server.
    pub fn designer_url(&self) -> String {
        format!(
            "http://{}/#token={}",
            network::reachable(self.address),
            self.token.0
        )
    }

    /// Serves until the process is interrupted or told to end. `report` gets what the match prints,
    /// its errors and its reloads.
    pub fn run(self, report: impl FnMut(Notice)) -> io::Result<()> {
        let ((requests, inbox), assets) = (channel(), Assets::default());
        let door = Door {
            token: self.token,
            requests: requests.clone(),
            assets: assets.clone(),
        };
        let router = http::router(
            Arc::new(door),
            Hosts::Only(self.playtest.hosts.clone()),
            "/",
            Router::new(),
        );
        let network = network::serve(self.listener, Seats::new(512, 64), router)?;
        network::on_stop_signal(&network, move || drop(requests.send(Request::Stop)))?;
        // The match keeps this thread to itself, so that no client can hold up a tick.
        Room::new(self.playtest, assets, report).run(&inbox);
        Ok(())
    }
}
