//! The dedicated server: many rooms, mods that are dropped in, and an operator in place of a
//! designer.

mod admin;
mod agones;
mod config;
mod config_checks;
mod config_file;
mod good_mods;
mod handle;
mod metrics;
mod mod_versions;
mod overview;
mod people;
mod persisted;
mod prepared_entry;
mod prepared_rotation;
mod recordings;
mod remote;
mod report;
mod room;
mod rotation;
mod selection;
mod state;
mod supervisor;
mod trials;

use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

pub use self::admin::Order;
pub use self::config::{Config, Overrides};
use self::config_file::ConfigFile;
pub use self::remote::Remote;
use self::state::ServerState;
use self::supervisor::Supervisor;
use super::guard::Hosts;
use super::network::{self, Seats, lock};
use super::{http, write_whole};
use modloom_host::{Diagnostic, Diagnostics, Library, Setup, Storage};

/// The stack size of the threads that run mods' scripts: the rooms and the supervisor.
const THREAD_STACK_BYTES: usize = 8 * 1024 * 1024;

/// A server for strangers. It logs through `tracing`.
#[non_exhaustive]
pub struct Dedicated {
    /// Where its mods come from.
    pub library: Library,
    /// What every match starts from. Its gametype, settings and spawn rules go over those of the
    /// config.
    pub setup: Setup,
    /// The config file, which need not be there.
    pub config: PathBuf,
    /// What goes over the config file.
    pub overrides: Overrides,
    /// The folder for its token, storage, bans and recordings.
    pub data: PathBuf,
    /// The REST port of an Agones sidecar.
    pub agones_port: Option<u16>,
    /// Makes it stop once it has had players or has been allocated by Agones, and has then been
    /// empty for this long.
    pub stop_when_empty: Option<Duration>,
}

/// Why a server stops.
enum Stop {
    Signal,
    Asked,
}

/// A dedicated server that is running.
pub struct Serving {
    state: Arc<ServerState>,
    supervisor: JoinHandle<()>,
    stops: Receiver<Stop>,
    network: tokio::runtime::Runtime,
    has_sidecar: bool,
    stop_when_empty: Option<Duration>,
}

impl Dedicated {
    /// A server that reads `server.json` and keeps its files in `data`.
    pub fn new(library: Library, data: impl Into<PathBuf>) -> Self {
        let (setup, config, overrides, data) = (
            Setup::new(""),
            "server.json".into(),
            Overrides::default(),
            data.into(),
        );
        Self {
            library,
            setup,
            config,
            overrides,
            data,
            agones_port: None,
            stop_when_empty: None,
        }
    }

    /// Takes its port, loads the mods and opens the rooms. From now on SIGTERM and Ctrl+C go to
    /// [`Serving::wait`].
    pub fn start(self) -> Result<Serving, Diagnostics> {
        let mut file = ConfigFile::new(self.config, self.overrides, &self.data);
        let config = file.parse().or_else(|faults| file.fall_back(faults))?;
        let config_faults = file.faults.clone().unwrap_or_default();
        // The last good config may be why a start fails, so the faults of the file are told too.
        let with_config_faults = |fault: Diagnostic| {
            let mut faults = config_faults.clone();
            faults.push(fault);
            faults
        };
        // The storage file is locked, so a second server stops here, before it touches the first
        // one's files.
        let storage =
            Storage::open(&self.data.join(persisted::STORAGE_FILE)).map_err(with_config_faults)?;
        let bind = config.bind;
        let failed = |cause| {
            with_config_faults(Diagnostic::error(format!(
                "cannot serve on {bind}: {cause}"
            )))
        };
        let listener = TcpListener::bind(bind).map_err(failed)?;
        let address = network::reachable(listener.local_addr().map_err(failed)?);
        let (stop, stops) = channel();
        let (mod_toggles, switched) = channel();
        let state = Arc::new(ServerState {
            mod_toggles,
            token: persisted::token(&self.data)?,
            persisted: persisted::PersistedDecisions::open(&self.data)?,
            data: self.data,
            address,
            metrics: metrics::Metrics::new(),
            seats: Seats::new(config.connections, config.connections_per_address),
            stop: stop.clone(),
            stopping: false.into(),
            config: Mutex::default(),
            rooms: Mutex::default(),
            overview: Mutex::default(),
            visitors: people::Visitors::default(),
            storage: storage.clone(),
            is_allocated: false.into(),
        });
        state.set_config(config);
        let router = http::router(
            state.clone(),
            Hosts::Any,
            "/play",
            admin::routes(state.clone()),
        );
        let network = network::serve(listener, state.seats.clone(), router).map_err(failed)?;
        network::on_stop_signal(&network, move || drop(stop.send(Stop::Signal))).map_err(failed)?;
        if let Some(port) = self.agones_port {
            let state = state.clone();
            std::thread::spawn(move || agones::run(&state, port, self.stop_when_empty.is_some()));
        }

        let supervisor = Supervisor::start(
            state.clone(),
            self.library,
            self.setup.storage(storage),
            file,
        )?;
        let supervisor = std::thread::Builder::new()
            .name("steward".into())
            .stack_size(8 << 20)
            .spawn(move || supervisor.run(&switched));
        if let Err(cause) = write_whole(
            &state.data.join(persisted::ADDRESS_FILE),
            format!("{address}\n").as_bytes(),
        ) {
            tracing::error!(%cause, "cannot write the address file, so the console will not find this server");
        }
        Ok(Serving {
            state,
            supervisor: supervisor.map_err(failed)?,
            stops,
            network,
            has_sidecar: self.agones_port.is_some(),
            stop_when_empty: self.stop_when_empty,
        })
    }
}

impl Serving {
    /// Where this machine reaches it.
    pub fn address(&self) -> SocketAddr {
        self.state.address
    }

    /// Serves until a signal or the operator stops it. Then it ends the recordings and flushes the
    /// storage.
    pub fn wait(self) -> Result<(), Diagnostic> {
        let mut last_player: Option<Instant> = None;
        let why = loop {
            if let Ok(why) = self.stops.recv_timeout(Duration::from_millis(250)) {
                break why;
            }
            let has_players = self
                .state
                .rooms()
                .iter()
                .any(|room| !room.report().players.is_empty());
            let is_newly_allocated =
                last_player.is_none() && self.state.is_allocated.load(Ordering::Relaxed);
            if has_players || is_newly_allocated {
                last_player = Some(Instant::now());
            } else if last_player
                .zip(self.stop_when_empty)
                .is_some_and(|(since, most)| since.elapsed() >= most)
            {
                break Stop::Asked;
            }
        };
        tracing::info!("stopping");
        self.state.stopping.store(true, Ordering::Relaxed);
        drop(self.supervisor.join());
        self.state
            .rooms()
            .iter()
            .for_each(|room| room.close("the server is stopping"));
        let flushed = self.state.storage.flush();
        drop(std::fs::remove_file(
            self.state.data.join(persisted::ADDRESS_FILE),
        ));
        lock(&self.state.rooms).clear();
        // Agones ends the pod once it is told of the shutdown. A process that left first would be
        // started again.
        if self.has_sidecar && matches!(why, Stop::Asked) {
            self.stops.iter().find(|why| matches!(why, Stop::Signal));
        }
        // The last messages get a moment to leave.
        std::thread::sleep(Duration::from_millis(50));
        self.network.shutdown_background();
        flushed
    }
}
