//! How the other threads open a room, give it orders and read its report.

use std::io;
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::prepared_entry::PreparedEntry;
use super::prepared_rotation::PreparedRoom;
use super::report::RoomReport;
use super::room::Room;
use super::state::ServerState;
use super::{THREAD_STACK_BYTES, recordings};
use crate::network::lock;
use crate::session::Assets;
use crate::socket::{Link, Request};

/// How long a room may go without a tick before it counts as stuck. Loading a large map takes a
/// second or two.
const STUCK_AFTER: Duration = Duration::from_secs(10);
/// How often [`RoomHandle::close`] checks whether the room has finished.
const CLOSE_POLL_INTERVAL: Duration = Duration::from_millis(2);

/// The channel on which the operator waits for the result of an order.
pub type Reply = Sender<Result<(), String>>;
/// Returns whether an order applies to a client.
pub type ClientFilter = Arc<dyn Fn(&Link) -> bool + Send + Sync>;

pub fn send_reply(reply: &Reply, result: Result<(), String>) {
    // Sending fails only if the operator has stopped waiting.
    reply.send(result).ok();
}

pub enum RoomOrder {
    /// Gives the room new mods or a new config. The running match's map comes with them, already
    /// baked, so that no tick waits for a bake.
    Update(Arc<PreparedRoom>, Option<Box<PreparedEntry>>),
    ChangeMap {
        map: String,
        gametype: Option<String>,
        reply: Reply,
    },
    /// Runs a mod's command.
    Run(String, Reply),
    /// Removes some clients, with a reason.
    Kick(ClientFilter, &'static str),
    /// Removes all clients, with a reason, and ends the room's thread.
    Close(&'static str),
}

/// What a room keeps up to date for the other threads.
pub struct Published {
    pub report: RoomReport,
    /// When the report was made.
    pub reported: Instant,
    /// The entry that the room is playing.
    pub playing: Option<PreparedEntry>,
}

pub struct RoomHandle {
    pub name: String,
    pub requests: Sender<Request>,
    pub assets: Assets,
    orders: Sender<RoomOrder>,
    published: Arc<Mutex<Published>>,
    thread: JoinHandle<()>,
}

impl RoomHandle {
    pub fn open(state: &ServerState, prepared: Arc<PreparedRoom>) -> io::Result<Arc<Self>> {
        let (requests, request_receiver) = channel();
        let (orders, order_receiver) = channel();
        let assets = Assets::default();
        let name = prepared.config.name.clone();
        let report = RoomReport {
            name: name.clone(),
            max_players: prepared.config.max_players,
            ..RoomReport::default()
        };
        let published = Arc::new(Mutex::new(Published {
            report,
            reported: Instant::now(),
            playing: None,
        }));
        let metrics = state.metrics.for_room(&name);
        let recordings = state.data.join(recordings::FOLDER).join(&name);
        let run = {
            let assets = assets.clone();
            let published = published.clone();
            move || {
                Room::new(prepared, assets, published, metrics, recordings)
                    .run(&request_receiver, &order_receiver)
            }
        };
        let thread = std::thread::Builder::new()
            .name(format!("room {name}"))
            .stack_size(THREAD_STACK_BYTES)
            .spawn(run)?;
        Ok(Arc::new(Self {
            name,
            requests,
            assets,
            orders,
            published,
            thread,
        }))
    }

    pub fn order(&self, order: RoomOrder) {
        // A room that has closed needs no more orders.
        self.orders.send(order).ok();
    }

    /// Gives the room new mods or a new config. The map is baked here, on the caller's thread.
    pub fn update(&self, prepared: Arc<PreparedRoom>) {
        let playing = lock(&self.published).playing.clone();
        let baked = playing.and_then(|playing| prepared.prepare_reload(&playing).ok());
        self.order(RoomOrder::Update(prepared, baked.map(Box::new)));
    }

    pub fn report(&self) -> RoomReport {
        lock(&self.published).report.clone()
    }

    pub fn is_ticking(&self) -> bool {
        lock(&self.published).reported.elapsed() < STUCK_AFTER
    }

    /// Sends the players away. Waits until the recording is on disk, unless the room is stuck.
    pub fn close(&self, reason: &'static str) {
        self.order(RoomOrder::Close(reason));
        while !self.thread.is_finished() && self.is_ticking() {
            std::thread::sleep(CLOSE_POLL_INTERVAL);
        }
    }
}
