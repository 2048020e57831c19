//! The other threads' end of a room.

use std::io;
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::prepared_entry::PreparedEntry;
use super::prepared_rotation::PreparedRoom;
use super::recordings;
use super::report::RoomReport;
use super::room::Room;
use super::state::ServerState;
use crate::network::lock;
use crate::session::Assets;
use crate::socket::{Link, Request};

/// How long a room may go without a tick before it counts as stuck. Loading a large map takes a
/// second or two.
const STUCK: Duration = Duration::from_secs(10);

pub type Reply = Sender<Result<(), String>>;
/// Says whether a client is meant.
pub type ClientFilter = Arc<dyn Fn(&Link) -> bool + Send + Sync>;

pub enum RoomOrder {
    /// New prepared comes with the running match's map, baked already, so that no tick waits for a
    /// bake.
    Update(Arc<PreparedRoom>, Option<Box<PreparedEntry>>),
    ChangeMap {
        map: String,
        gametype: Option<String>,
        reply: Reply,
    },
    Run(String, Reply),
    /// Removes some clients, with a reason.
    Kick(ClientFilter, &'static str),
    Close(&'static str),
}

/// What a room keeps up to date for the other threads.
pub struct Published {
    pub report: RoomReport,
    pub reported: Instant,
    /// What it is playing.
    pub slot: Option<PreparedEntry>,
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
        let (requests, inbox) = channel();
        let (orders, ordered) = channel();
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
            slot: None,
        }));
        let meter = state.metrics.for_room(&name);
        let recordings = state.data.join(recordings::FOLDER).join(&name);
        let run = {
            let assets = assets.clone();
            let published = published.clone();
            move || Room::new(prepared, assets, published, meter, recordings).run(&inbox, &ordered)
        };
        let thread = std::thread::Builder::new()
            .name(format!("room {name}"))
            .stack_size(8 << 20)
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
        drop(self.orders.send(order));
    }

    /// Hands it new prepared.
    pub fn update(&self, prepared: Arc<PreparedRoom>) {
        let playing = lock(&self.published).slot.clone();
        let renewed = playing.and_then(|slot| prepared.prepare_reload(&slot).ok());
        self.order(RoomOrder::Update(prepared, renewed.map(Box::new)));
    }

    pub fn report(&self) -> RoomReport {
        lock(&self.published).report.clone()
    }

    pub fn is_ticking(&self) -> bool {
        lock(&self.published).reported.elapsed() < STUCK
    }

    /// Sends its players away, and waits until its recording is on disk, unless it is stuck.
    pub fn close(&self, reason: &'static str) {
        self.order(RoomOrder::Close(reason));
        while !self.thread.is_finished() && self.is_ticking() {
            std::thread::sleep(Duration::from_millis(2));
        }
    }
}
