//! Waiting for a running server to be stopped, and shutting it down.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::Receiver;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::persisted::ADDRESS_FILE;
use super::state::ServerState;
use crate::network::lock;
use modloom_host::Diagnostic;

/// How often the server checks whether it is empty.
const EMPTY_CHECK_INTERVAL: Duration = Duration::from_millis(250);
/// How long the last messages get to leave before the network is shut down.
const LAST_MESSAGES_TIME: Duration = Duration::from_millis(50);

/// Why a server stops.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StopReason {
    /// The process has received SIGTERM or Ctrl+C.
    Signal,
    /// The operator has asked for it, with an order or with `stop_when_empty`.
    Requested,
}

/// A dedicated server that is running.
pub struct Serving {
    pub(super) state: Arc<ServerState>,
    pub(super) supervisor: JoinHandle<()>,
    pub(super) stops: Receiver<StopReason>,
    pub(super) network: tokio::runtime::Runtime,
    pub(super) has_sidecar: bool,
    pub(super) stop_when_empty: Option<Duration>,
}

impl Serving {
    /// Returns the address at which this machine reaches the server.
    pub fn address(&self) -> SocketAddr {
        self.state.address
    }

    /// Serves until a signal or the operator stops the server. Then it ends the recordings and
    /// flushes the storage.
    pub fn wait(self) -> Result<(), Diagnostic> {
        let reason = self.wait_for_stop();
        self.shut_down(reason)
    }

    fn wait_for_stop(&self) -> StopReason {
        // The time counts from the last player, or from the allocation if nobody has come yet.
        let mut last_used: Option<Instant> = None;
        loop {
            if let Ok(reason) = self.stops.recv_timeout(EMPTY_CHECK_INTERVAL) {
                return reason;
            }
            let has_players = self.state.has_players();
            let is_newly_allocated =
                last_used.is_none() && self.state.is_allocated.load(Ordering::Relaxed);
            if has_players || is_newly_allocated {
                last_used = Some(Instant::now());
            } else if let Some(last_used) = last_used
                && let Some(limit) = self.stop_when_empty
                && last_used.elapsed() >= limit
            {
                return StopReason::Requested;
            }
        }
    }

    fn shut_down(self, reason: StopReason) -> Result<(), Diagnostic> {
        tracing::info!("stopping");
        self.state.stopping.store(true, Ordering::Relaxed);
        // A panic of the supervisor has already been printed, and the rooms must close anyway.
        self.supervisor.join().ok();
        for room in &self.state.rooms() {
            room.close("the server is stopping");
        }
        let flushed = self.state.storage.flush();
        // If the file stays behind, the console finds that no server answers at that address.
        std::fs::remove_file(self.state.data.join(ADDRESS_FILE)).ok();
        lock(&self.state.rooms).clear();
        // Agones ends the pod once it is told of the shutdown. A process that left first would be
        // started again.
        if self.has_sidecar && reason == StopReason::Requested {
            wait_for_signal(&self.stops);
        }
        std::thread::sleep(LAST_MESSAGES_TIME);
        self.network.shutdown_background();
        flushed
    }
}

fn wait_for_signal(stops: &Receiver<StopReason>) {
    for reason in stops {
        if reason == StopReason::Signal {
            return;
        }
    }
}
