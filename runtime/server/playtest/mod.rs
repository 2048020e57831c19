//! A match for designers.

mod designer;
mod editor;
mod reporting;
mod rewinding;
mod room;

use std::io;
use std::net::{IpAddr, SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};

use self::room::Room;
use super::guard::Token;
use super::http::Backend;
use super::link::Request;
use super::network;
use super::protocol::{Hello, Role};
use super::session::Assets;
use super::single_room;
use modloom_host::{Library, Notice, Setup};

/// A match for designers: it reloads as files are saved, and whoever has its token can inspect,
/// edit and rewind it.
#[non_exhaustive]
pub struct Playtest {
    /// The map and the rules of the match.
    pub setup: Setup,
    /// The library from which the mods are loaded.
    pub library: Library,
    /// How many bots join each match.
    pub bots: usize,
    /// The host names by which the server may be reached, besides `localhost` and plain addresses.
    pub hosts: Vec<String>,
    /// The file that each match is recorded to. If the file exists, a number is added to the name.
    pub record: Option<PathBuf>,
}

/// A playtest that has its port, and is ready to run.
pub struct Server {
    playtest: Playtest,
    listener: TcpListener,
    address: SocketAddr,
    token: Token,
}

/// Admits every client, and makes designers of those that have the token.
struct PlaytestBackend {
    token: Token,
    requests: Sender<Request>,
    assets: Assets,
}

impl Backend for PlaytestBackend {
    fn admit(&self, hello: &Hello, _: IpAddr) -> Result<(Sender<Request>, Role), String> {
        let is_designer = hello
            .token
            .as_ref()
            .is_some_and(|token| self.token.matches(token));
        let role = if is_designer {
            Role::Designer
        } else {
            Role::Player
        };
        Ok((self.requests.clone(), role))
    }

    fn asset(&self, _: &str, package: &str, path: &str) -> Option<Arc<[u8]>> {
        self.assets.get(package, path)
    }
}

impl Playtest {
    /// Creates a playtest without bots.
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
    /// Returns the page's address with the designer's token. The token is in the fragment, which
    /// browsers send to no server.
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
        let (requests, inbox) = channel();
        let assets = Assets::default();
        let backend = Arc::new(PlaytestBackend {
            token: self.token,
            requests: requests.clone(),
            assets: assets.clone(),
        });
        let hosts = self.playtest.hosts.clone();
        let _network = single_room::serve(self.listener, backend, hosts, requests)?;
        // The match keeps this thread to itself, so that no client can hold up a tick.
        Room::new(self.playtest, assets, report).run(&inbox);
        Ok(())
    }
}
