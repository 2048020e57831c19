//! What the threads of a dedicated server have in common.

use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex};

use super::Stop;
use super::config::Config;
use super::handle::RoomHandle;
use super::metrics::Metrics;
use super::overview::Overview;
use super::people::Visitors;
use super::persisted::PersistedDecisions;
use super::supervisor::ModToggle;
use crate::guard::{Token, key_of};
use crate::http::Venue;
use crate::network::{Seats, lock};
use crate::protocol::{Hello, Role};
use crate::socket::{Request, clean_name};
use modloom_host::Storage;
use modloom_host::content::unknown;

pub struct ServerState {
    pub data: PathBuf,
    /// Where this machine reaches the server.
    pub address: SocketAddr,
    pub token: Token,
    pub persisted: PersistedDecisions,
    pub metrics: Metrics,
    pub seats: Arc<Seats>,
    pub stop: Sender<Stop>,
    pub mod_toggles: Sender<ModToggle>,
    pub stopping: AtomicBool,
    pub config: Mutex<Arc<Config>>,
    /// There are none until the mods are loaded.
    pub rooms: Mutex<Vec<Arc<RoomHandle>>>,
    pub overview: Mutex<Overview>,
    pub visitors: Visitors,
    pub storage: Storage,
    /// Whether Agones has given the server to a match.
    pub is_allocated: AtomicBool,
}

impl ServerState {
    pub fn config(&self) -> Arc<Config> {
        lock(&self.config).clone()
    }

    pub fn set_config(&self, config: Config) {
        self.seats.limit(
            config.connections,
            config.connections_per_address,
            config.proxies(),
        );
        *lock(&self.config) = Arc::new(config);
    }

    pub fn rooms(&self) -> Vec<Arc<RoomHandle>> {
        lock(&self.rooms).clone()
    }

    /// The room of this name, or else the first.
    pub fn room(&self, name: Option<&str>) -> Result<Arc<RoomHandle>, String> {
        let rooms = self.rooms();
        let found = rooms
            .iter()
            .find(|room| name.is_none_or(|name| name == room.name))
            .cloned();
        let missing = |name| unknown("room", name, rooms.iter().map(|room| &room.name)).to_string();
        found.ok_or_else(|| name.map_or("no room is open".into(), missing))
    }

    pub fn is_stopping(&self) -> bool {
        self.stopping.load(Ordering::Relaxed)
    }

    pub fn is_ready(&self) -> bool {
        !self.is_stopping() && !lock(&self.rooms).is_empty()
    }

    /// Whether no room is stuck.
    pub fn is_healthy(&self) -> bool {
        self.rooms().iter().all(|room| room.is_ticking())
    }
}

impl Venue for ServerState {
    fn admit(&self, hello: &Hello, address: IpAddr) -> Result<(Sender<Request>, Role), String> {
        let key = key_of(&hello.secret);
        if self.persisted.is_banned(&key, address) {
            return Err("you are banned from this server".into());
        }
        if let Some(password) = self.config().password.clone() {
            if hello.password.is_empty() {
                return Err("this server needs a password".into());
            }
            if !Token(password).is(&hello.password) {
                return Err("the password is wrong".into());
            }
        }
        let room = self.room(hello.room.as_deref())?;
        self.visitors.note(key, clean_name(&hello.name), address);
        Ok((room.requests.clone(), Role::Player))
    }

    fn asset(&self, _: &str, package: &str, path: &str) -> Option<Arc<[u8]>> {
        self.rooms()
            .iter()
            .find_map(|room| room.assets.get(package, path))
    }
}
