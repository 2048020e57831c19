//! Accepting connections, within limits on their number and on how long they may idle.

use std::collections::HashMap;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use axum::{Extension, Router};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;
use tower_layer::Layer;

use super::addresses::{Proxies, network_of};

/// How long a client may take to send the head of a request.
const HEAD_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a connection may last unless it becomes a WebSocket.
const HTTP_TIMEOUT: Duration = Duration::from_secs(300);
const HTTP_BUFFER_BYTES: usize = 16 * 1024;
/// How much the operating system may buffer for a client. With more, a slow client would receive
/// old snapshots instead of skipping them.
const SEND_BUFFER_BYTES: usize = 64 * 1024;
const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(50);
const CORES_PER_NETWORK_THREAD: usize = 4;

/// Locks a mutex, even if a panic has poisoned it. That is safe because the data behind our locks
/// is consistent between any two statements.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Counts the open connections, and limits their number.
pub(crate) struct ConnectionLimits(Mutex<Counts>);

struct Counts {
    max_total: usize,
    /// This limit does not apply to trusted proxies.
    max_per_address: usize,
    proxies: Proxies,
    total: usize,
    by_network: HashMap<IpAddr, usize>,
}

/// One connection's share of the limits, which is released when this is dropped.
pub(crate) struct ConnectionPermit {
    connection_limits: Arc<ConnectionLimits>,
    /// The address at the other end of the connection.
    pub peer: IpAddr,
    /// The address under which the peer is counted. With IPv6 that is its network.
    pub address: IpAddr,
}

impl ConnectionLimits {
    pub fn new(max_total: usize, max_per_address: usize) -> Arc<Self> {
        let counts = Counts {
            max_total,
            max_per_address,
            proxies: Proxies::default(),
            total: 0,
            by_network: HashMap::new(),
        };
        Arc::new(Self(Mutex::new(counts)))
    }

    /// Changes the limits. Connections that are already open stay open.
    pub fn set_limits(&self, max_total: usize, max_per_address: usize, proxies: Proxies) {
        let mut counts = lock(&self.0);
        counts.max_total = max_total;
        counts.max_per_address = max_per_address;
        counts.proxies = proxies;
    }

    /// Counts a new connection, or returns `None` if that would exceed a limit.
    pub fn acquire(self: &Arc<Self>, peer: IpAddr) -> Option<ConnectionPermit> {
        let peer = peer.to_canonical();
        let address = network_of(peer);
        let mut counts = lock(&self.0);
        let from_address = counts.by_network.get(&address).copied().unwrap_or(0);
        if counts.total >= counts.max_total {
            return None;
        }
        if from_address >= counts.max_per_address && !counts.proxies.is_trusted(peer) {
            return None;
        }
        counts.total += 1;
        counts.by_network.insert(address, from_address + 1);
        Some(ConnectionPermit {
            connection_limits: self.clone(),
            peer,
            address,
        })
    }
}

impl ConnectionPermit {
    /// Counts the connection again under the address of a visitor behind a proxy. It returns `None`
    /// if that would exceed a limit.
    pub fn for_visitor(&self, address: IpAddr) -> Option<Self> {
        self.connection_limits.acquire(address)
    }

    pub fn proxies(&self) -> Proxies {
        lock(&self.connection_limits.0).proxies.clone()
    }
}

impl Drop for ConnectionPermit {
    fn drop(&mut self) {
        let mut counts = lock(&self.connection_limits.0);
        counts.total -= 1;
        if let Some(from_address) = counts.by_network.remove(&self.address)
            && from_address > 1
        {
            counts.by_network.insert(self.address, from_address - 1);
        }
    }
}

/// Serves on background threads until the returned runtime is dropped.
pub(crate) fn serve(
    listener: std::net::TcpListener,
    connection_limits: Arc<ConnectionLimits>,
    router: Router,
) -> io::Result<Runtime> {
    let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get());
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(cores.div_ceil(CORES_PER_NETWORK_THREAD))
        .enable_all()
        .build()?;
    listener.set_nonblocking(true)?;
    let listener = runtime.block_on(async { TcpListener::from_std(listener) })?;
    runtime.spawn(accept_connections(listener, connection_limits, router));
    Ok(runtime)
}

async fn accept_connections(
    listener: TcpListener,
    connection_limits: Arc<ConnectionLimits>,
    router: Router,
) {
    loop {
        let Ok((stream, peer)) = listener.accept().await else {
            // The process may be out of file descriptors for now.
            tokio::time::sleep(ACCEPT_RETRY_DELAY).await;
            continue;
        };
        // A connection that exceeds a limit is closed without an answer.
        if let Some(permit) = connection_limits.acquire(peer.ip()) {
            spawn_connection(stream, permit, router.clone());
        }
    }
}

/// Starts a task that serves HTTP on one connection.
fn spawn_connection(stream: TcpStream, permit: ConnectionPermit, router: Router) {
    // Snapshots are small, and must not wait to fill a packet. These two options only reduce
    // latency, so the connection still works if they cannot be set.
    stream.set_nodelay(true).ok();
    socket2::SockRef::from(&stream)
        .set_send_buffer_size(SEND_BUFFER_BYTES)
        .ok();

    let service = TowerToHyperService::new(Extension(Arc::new(permit)).layer(router));
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(HEAD_TIMEOUT)
        .max_buf_size(HTTP_BUFFER_BYTES)
        .serve_connection(TokioIo::new(stream), service)
        .with_upgrades();
    tokio::spawn(tokio::time::timeout(HTTP_TIMEOUT, connection));
}

/// Calls `on_stop` on Ctrl+C, or on the signal with which a service manager ends a process.
pub(crate) fn on_stop_signal(
    runtime: &Runtime,
    on_stop: impl FnOnce() + Send + 'static,
) -> io::Result<()> {
    // A signal handler can only be registered inside the runtime.
    let _runtime_context = runtime.enter();
    #[cfg(unix)]
    let mut terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
    #[cfg(windows)]
    let mut terminate = tokio::signal::windows::ctrl_close()?;
    runtime.spawn(async move {
        tokio::select! {
            _ = tokio::signal::ctrl_c() => {}
            _ = terminate.recv() => {}
        }
        on_stop();
    });
    Ok(())
}

/// Returns the address by which this machine reaches a port that it listens on.
pub(crate) fn reachable(address: SocketAddr) -> SocketAddr {
    match address.ip() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => (Ipv4Addr::LOCALHOST, address.port()).into(),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => (Ipv6Addr::LOCALHOST, address.port()).into(),
        _ => address,
    }
}
