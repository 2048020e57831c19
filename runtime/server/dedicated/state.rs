//! The state that the threads of a dedicated server share.

use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex};

use super::config::Config;
use super::handle::RoomHandle;
use super::metrics::Metrics;
use super::overview::Overview;
use super::persisted::{PersistedDecisions, read_or_create_token};
use super::report::ConnectedPlayer;
use super::serving::StopReason;
use super::supervisor::ModToggle;
use super::visitors::Visitors;
use crate::guard::{Token, player_key};
use crate::http::Backend;
use crate::network::{ConnectionLimits, lock};
use crate::protocol::{Hello, Role};
use crate::socket::{Request, clean_name};
use modloom_host::content::unknown;
use modloom_host::{Diagnostic, Storage};

pub struct ServerState {
    /// The path of the data folder.
    pub data: PathBuf,
    /// Where this machine reaches the server.
    pub address: SocketAddr,
    pub token: Token,
    pub persisted: PersistedDecisions,
    pub metrics: Metrics,
    pub connection_limits: Arc<ConnectionLimits>,
    pub stop: Sender<StopReason>,
    pub mod_toggles: Sender<ModToggle>,
    pub stopping: AtomicBool,
    pub config: Mutex<Arc<Config>>,
    /// No room is open until the mods are loaded.
    pub rooms: Mutex<Vec<Arc<RoomHandle>>>,
    pub overview: Mutex<Overview>,
    pub visitors: Visitors,
    pub storage: Storage,
    /// Whether Agones has given the server to a match.
    pub is_allocated: AtomicBool,
}

impl ServerState {
    /// Reads the token and the operator's decisions from the data folder.
    pub fn open(
        data: PathBuf,
        address: SocketAddr,
        config: Config,
        storage: Storage,
        stop: Sender<StopReason>,
        mod_toggles: Sender<ModToggle>,
    ) -> Result<Arc<Self>, Diagnostic> {
        let token = read_or_create_token(&data)?;
        let persisted = PersistedDecisions::open(&data)?;
        let state = Self {
            data,
            address,
            token,
            persisted,
            metrics: Metrics::new(),
            connection_limits: ConnectionLimits::new(
                config.connections,
                config.connections_per_address,
            ),
            stop,
            mod_toggles,
            stopping: AtomicBool::new(false),
            config: Mutex::default(),
            rooms: Mutex::default(),
            overview: Mutex::default(),
            visitors: Visitors::default(),
            storage,
            is_allocated: AtomicBool::new(false),
        };
        state.set_config(config);
        Ok(Arc::new(state))
    }

    pub fn config(&self) -> Arc<Config> {
        lock(&self.config).clone()
    }

    pub fn set_config(&self, config: Config) {
        self.connection_limits.set_limits(
            config.connections,
            config.connections_per_address,
            config.proxies(),
        );
        *lock(&self.config) = Arc::new(config);
    }

    pub fn rooms(&self) -> Vec<Arc<RoomHandle>> {
        lock(&self.rooms).clone()
    }

    /// Returns the room of this name. Without a name, it returns the first room.
    pub fn room(&self, name: Option<&str>) -> Result<Arc<RoomHandle>, String> {
        let rooms = self.rooms();
        let Some(name) = name else {
            return rooms.first().cloned().ok_or("no room is open".into());
        };
        match rooms.iter().find(|room| room.name == name) {
            Some(room) => Ok(room.clone()),
            None => Err(unknown("room", name, rooms.iter().map(|room| &room.name)).to_string()),
        }
    }

    /// Lists the tabs that are connected to any room.
    pub fn connected_players(&self) -> Vec<ConnectedPlayer> {
        let mut players = Vec::new();
        for room in self.rooms() {
            players.extend(room.report().players);
        }
        players
    }

    pub fn has_players(&self) -> bool {
        self.rooms()
            .iter()
            .any(|room| !room.report().players.is_empty())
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

impl Backend for ServerState {
    fn admit(&self, hello: &Hello, address: IpAddr) -> Result<(Sender<Request>, Role), String> {
        let key = player_key(&hello.secret);
        if self.persisted.is_banned(&key, address) {
            return Err("you are banned from this server".into());
        }
        if let Some(password) = self.config().password.clone() {
            if hello.password.is_empty() {
                return Err("this server needs a password".into());
            }
            if !Token(password).matches(&hello.password) {
                return Err("the password is wrong".into());
            }
        }
        let room = self.room(hello.room.as_deref())?;
        self.visitors.record(key, clean_name(&hello.name), address);
        Ok((room.requests.clone(), Role::Player))
    }

    fn asset(&self, _: &str, package: &str, path: &str) -> Option<Arc<[u8]>> {
        self.rooms()
            .iter()
            .find_map(|room| room.assets.get(package, path))
    }
}
