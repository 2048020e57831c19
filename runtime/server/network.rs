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
use tokio::net::TcpListener;
use tokio::runtime::Runtime;

use super::addresses::{Proxies, network_of};

/// How long a request's head may take, and how long a connection that is no WebSocket may last.
const HEAD_TIME: Duration = Duration::from_secs(10);
const HTTP_TIME: Duration = Duration::from_secs(300);
/// What the system may hold for a client. With more, a slow one would see old snapshots, and not
/// lose them.
const SEND_BUFFER: usize = 64 * 1024;

/// What a panic left behind is still used: the data behind our locks is whole between any two
/// statements.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The connections that are open.
pub(crate) struct Seats(Mutex<Counts>);

struct Counts {
    /// The most in all, and from one address other than a proxy's.
    most: usize,
    most_per_address: usize,
    proxies: Proxies,
    total: usize,
    by_network: HashMap<IpAddr, usize>,
}

/// One of them, which is free again once this is dropped.
pub(crate) struct Seat {
    seats: Arc<Seats>,
    /// The address at the other end, and the network that it counts toward.
    pub peer: IpAddr,
    pub address: IpAddr,
}

impl Seats {
    pub fn new(most: usize, most_per_address: usize) -> Arc<Self> {
        let counts = Counts {
            most,
            most_per_address,
            proxies: Proxies::default(),
            total: 0,
            by_network: HashMap::new(),
        };
        Arc::new(Self(Mutex::new(counts)))
    }

    pub fn limit(&self, most: usize, most_per_address: usize, proxies: Proxies) {
        let mut counts = lock(&self.0);
        counts.most = most;
        counts.most_per_address = most_per_address;
        counts.proxies = proxies;
    }

    pub fn take(self: &Arc<Self>, peer: IpAddr) -> Option<Seat> {
        let peer = peer.to_canonical();
        let address = network_of(peer);
        let mut counts = lock(&self.0);
        let own = counts.by_network.get(&address).copied().unwrap_or(0);
        if counts.total >= counts.most
            || (own >= counts.most_per_address && !counts.proxies.include(peer))
        {
            return None;
        }
        counts.total += 1;
        counts.by_network.insert(address, own + 1);
        Some(Seat {
            seats: self.clone(),
            peer,
            address,
        })
    }
}

impl Seat {
    /// The same seat for a visitor behind a proxy.
    pub fn for_visitor(&self, address: IpAddr) -> Option<Self> {
        self.seats.take(address)
    }

    pub fn proxies(&self) -> Proxies {
        lock(&self.seats.0).proxies.clone()
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        let mut counts = lock(&self.seats.0);
        counts.total -= 1;
        if let Some(left @ 1..) = counts.by_network.remove(&self.address).map(|own| own - 1) {
            counts.by_network.insert(self.address, left);
        }
    }
}

/// Serves on threads of its own, until what it gives is dropped.
pub(crate) fn serve(
    listener: std::net::TcpListener,
    seats: Arc<Seats>,
    router: Router,
) -> io::Result<Runtime> {
    let threads = std::thread::available_parallelism().map_or(1, |cores| cores.get().div_ceil(4));
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(threads)
        .enable_all()
        .build()?;
    listener.set_nonblocking(true)?;
    let listener = runtime.block_on(async { TcpListener::from_std(listener) })?;
    runtime.spawn(async move {
        loop {
            let Ok((stream, peer)) = listener.accept().await else {
                // The process may be out of file descriptors for now.
                tokio::time::sleep(Duration::from_millis(50)).await;
                continue;
            };
            let Some(seat) = seats.take(peer.ip()) else {
                continue;
            };
            // Snapshots are small, and must not wait to fill a packet.
            drop(stream.set_nodelay(true));
            drop(socket2::SockRef::from(&stream).set_send_buffer_size(SEND_BUFFER));
            let service = TowerToHyperService::new(tower_layer::Layer::layer(
                &Extension(Arc::new(seat)),
                router.clone(),
            ));
            let mut http = http1::Builder::new();
            let connection = http
                .timer(TokioTimer::new())
                .header_read_timeout(HEAD_TIME)
                .max_buf_size(16 * 1024);
            let connection = connection
                .serve_connection(TokioIo::new(stream), service)
                .with_upgrades();
            tokio::spawn(tokio::time::timeout(HTTP_TIME, connection));
        }
    });
    Ok(runtime)
}

/// Calls `then` on Ctrl+C, or on the signal with which a service manager ends a process.
pub(crate) fn on_stop_signal(
    runtime: &Runtime,
    then: impl FnOnce() + Send + 'static,
) -> io::Result<()> {
    let _inside = runtime.enter();
    #[cfg(unix)]
    let mut end = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
    #[cfg(windows)]
    let mut end = tokio::signal::windows::ctrl_close()?;
    runtime.spawn(async move {
        tokio::select! {
            _ = tokio::signal::ctrl_c() => {}
            _ = end.recv() => {}
        }
        then();
    });
    Ok(())
}

/// The address by which this machine reaches a port that it listens on.
pub(crate) fn reachable(address: SocketAddr) -> SocketAddr {
    match address.ip() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => (Ipv4Addr::LOCALHOST, address.port()).into(),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => (Ipv6Addr::LOCALHOST, address.port()).into(),
        _ => address,
    }
}
