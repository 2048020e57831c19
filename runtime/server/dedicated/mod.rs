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
mod moderation;
mod order;
mod overview;
mod persisted;
mod prepared_entry;
mod prepared_rotation;
mod recordings;
mod remote;
mod report;
mod room;
mod rotation;
mod selection;
mod serving;
mod state;
mod supervisor;
mod trials;
mod visitors;

use std::io;
use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::channel;
use std::time::Duration;

pub use self::config::{Config, Overrides};
use self::config_file::ConfigFile;
pub use self::order::Order;
pub use self::remote::Remote;
pub use self::serving::Serving;
use self::serving::StopReason;
use self::state::ServerState;
use self::supervisor::Supervisor;
use crate::files::write_whole;
use crate::guard::Hosts;
use crate::{http, network};
use modloom_host::{Diagnostic, Diagnostics, Library, Setup, Storage};

/// The stack size of the threads that run mods' scripts: the rooms and the supervisor.
const THREAD_STACK_BYTES: usize = 8 * 1024 * 1024;

/// A public server. It logs through `tracing`.
#[non_exhaustive]
pub struct Dedicated {
    /// Where the server's mods come from.
    pub library: Library,
    /// What every match starts from. Its gametype, settings and spawn rules override those of the
    /// config.
    pub setup: Setup,
    /// The config file, which does not have to exist.
    pub config: PathBuf,
    /// The values that override those of the config file.
    pub overrides: Overrides,
    /// The folder for the token, storage, bans and recordings.
    pub data: PathBuf,
    /// The REST port of an Agones sidecar.
    pub agones_port: Option<u16>,
    /// Stops the server when it has been empty for this long. The time counts only once it has had
    /// players or has been allocated by Agones.
    pub stop_when_empty: Option<Duration>,
}

impl Dedicated {
    /// Makes a server that reads `server.json` and keeps its files in `data`.
    pub fn new(library: Library, data: impl Into<PathBuf>) -> Self {
        Self {
            library,
            setup: Setup::new(""),
            config: "server.json".into(),
            overrides: Overrides::default(),
            data: data.into(),
            agones_port: None,
            stop_when_empty: None,
        }
    }

    /// Binds the port, loads the mods and opens the rooms. From now on SIGTERM and Ctrl+C go to
    /// [`Serving::wait`].
    pub fn start(self) -> Result<Serving, Diagnostics> {
        let mut config_file = ConfigFile::new(self.config, self.overrides, &self.data);
        let config = match config_file.parse() {
            Ok(config) => config,
            Err(faults) => config_file.fall_back(faults)?,
        };
        let errors = StartErrors {
            config_faults: config_file.faults.clone().unwrap_or_default(),
            bind: config.bind,
        };
        let cannot_serve = |cause| errors.cannot_serve(cause);

        // The storage file is locked, so a second server stops here, before it touches the first
        // one's files.
        let storage = Storage::open(&self.data.join(persisted::STORAGE_FILE))
            .map_err(|fault| errors.with_config_faults(fault))?;
        let listener = TcpListener::bind(config.bind).map_err(cannot_serve)?;
        let address = network::reachable(listener.local_addr().map_err(cannot_serve)?);
        let (stop, stops) = channel();
        let (mod_toggles, toggle_receiver) = channel();
        let state = ServerState::open(
            self.data,
            address,
            config,
            storage.clone(),
            stop,
            mod_toggles,
        )?;
        let network = start_network(listener, &state).map_err(cannot_serve)?;
        if let Some(port) = self.agones_port {
            let state = state.clone();
            let watches_allocation = self.stop_when_empty.is_some();
            std::thread::spawn(move || agones::run(&state, port, watches_allocation));
        }

        let setup = self.setup.storage(storage);
        let supervisor = Supervisor::start(state.clone(), self.library, setup, config_file)?;
        let supervisor_thread = std::thread::Builder::new()
            .name("supervisor".into())
            .stack_size(THREAD_STACK_BYTES)
            .spawn(move || supervisor.run(&toggle_receiver))
            .map_err(cannot_serve)?;
        write_address_file(&state);
        Ok(Serving {
            state,
            supervisor: supervisor_thread,
            stops,
            network,
            has_sidecar: self.agones_port.is_some(),
            stop_when_empty: self.stop_when_empty,
        })
    }
}

/// Makes the errors of a start that fails. They include the faults of the config file, because
/// falling back to the last good config may be why the start fails.
struct StartErrors {
    config_faults: Diagnostics,
    bind: SocketAddr,
}

impl StartErrors {
    fn with_config_faults(&self, fault: Diagnostic) -> Diagnostics {
        let mut faults = self.config_faults.clone();
        faults.push(fault);
        faults
    }

    fn cannot_serve(&self, cause: io::Error) -> Diagnostics {
        let bind = self.bind;
        self.with_config_faults(Diagnostic::error(format!(
            "cannot serve on {bind}: {cause}"
        )))
    }
}

/// Starts to serve HTTP and to listen for stop signals. Both go on until the runtime is dropped.
fn start_network(
    listener: TcpListener,
    state: &Arc<ServerState>,
) -> io::Result<tokio::runtime::Runtime> {
    let admin_routes = admin::routes(state.clone());
    let router = http::router(state.clone(), Hosts::Any, "/play", admin_routes);
    let runtime = network::serve(listener, state.connection_limits.clone(), router)?;
    let stop = state.stop.clone();
    network::on_stop_signal(&runtime, move || {
        // Sending fails only if nothing is waiting for the server to stop.
        stop.send(StopReason::Signal).ok();
    })?;
    Ok(runtime)
}

fn write_address_file(state: &ServerState) {
    let path = state.data.join(persisted::ADDRESS_FILE);
    let line = format!("{}\n", state.address);
    if let Err(cause) = write_whole(&path, line.as_bytes()) {
        tracing::error!(%cause, "cannot write the address file, so the console will not find this server");
    }
}
