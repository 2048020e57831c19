//! One room of a dedicated server, on a thread of its own.

use std::collections::VecDeque;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::config::Entry;
use super::hub::Hub;
use super::metrics::Meter;
use super::report::{FuelGauge, Person, Report};
use super::stock::{RoomStock, Slot};
use crate::content::{Diagnostics, Severity};
use crate::host::{Match, Notice};
use crate::server::files::{record_beside, recording_name};
use crate::server::network::lock;
use crate::server::protocol::FromClient;
use crate::server::session::{Assets, Session};
use crate::server::socket::Request;

/// How often a second clients get a snapshot, and at most a new HUD and status.
const SNAPSHOTS: u32 = 20;
const TEXTS: u32 = 5;
const REPORT_EVERY: Duration = Duration::from_millis(250);
/// How long a room may go without a tick before it counts as stuck. Loading a large map takes a second or two.
const STUCK: Duration = Duration::from_secs(10);

pub type Reply = Sender<Result<(), String>>;

pub enum RoomOrder {
    Stock(Arc<RoomStock>),
    ChangeMap(Entry, Reply),
    Run(String, Reply),
    /// Removes whoever has this key, with a reason.
    Kick(String, &'static str),
    Close(&'static str),
}

/// The other threads' end of a room.
pub struct RoomHandle {
    pub name: String,
    pub requests: Sender<Request>,
    pub assets: Assets,
    orders: Sender<RoomOrder>,
    /// Its last report, and when it made that.
    report: Arc<Mutex<(Report, Instant)>>,
    thread: Mutex<Option<JoinHandle<()>>>,
}

impl RoomHandle {
    pub fn open(hub: &Hub, stock: Arc<RoomStock>) -> io::Result<Arc<Self>> {
        let ((requests, inbox), (orders, ordered), assets) = (channel(), channel(), Assets::default());
        let name = stock.config.name.clone();
        let first = Report { name: name.clone(), max_players: stock.config.max_players, ..Report::default() };
        let report = Arc::new(Mutex::new((first, Instant::now())));
        let (own_assets, own_report) = (assets.clone(), report.clone());
        let (meter, recordings) = (hub.metrics.meter(&name), hub.data.join("recordings").join(&name));
        let run = move || {
            let (session, (fuel, errors)) = (Session::new(own_assets), Default::default());
            let room =
                Room { session, stock, slot: None, turn: 0, recordings, meter, fuel, errors, report: own_report };
            room.run(&inbox, &ordered);
        };
        let thread = std::thread::Builder::new().name(format!("room {name}")).stack_size(8 << 20).spawn(run)?;
        Ok(Arc::new(Self { name, requests, assets, orders, report, thread: Mutex::new(Some(thread)) }))
    }

    pub fn order(&self, order: RoomOrder) {
        drop(self.orders.send(order));
    }

    pub fn report(&self) -> Report {
        lock(&self.report).0.clone()
    }

    pub fn is_ticking(&self) -> bool {
        lock(&self.report).1.elapsed() < STUCK
    }

    /// Sends its players away, and waits until its recording is on disk, unless it is stuck.
    pub fn close(&self, reason: &'static str) {
        self.order(RoomOrder::Close(reason));
        let thread = lock(&self.thread).take();
        while thread.as_ref().is_some_and(|thread| !thread.is_finished()) && self.is_ticking() {
            std::thread::sleep(Duration::from_millis(2));
        }
    }
}

struct Room {
    session: Session,
    stock: Arc<RoomStock>,
    /// What is being played, and the place in the rotation of what comes next.
    slot: Option<Slot>,
    turn: usize,
    recordings: PathBuf,
    meter: Meter,
    fuel: FuelGauge,
    errors: VecDeque<String>,
    report: Arc<Mutex<(Report, Instant)>>,
}

impl Room {
    fn run(mut self, inbox: &Receiver<Request>, orders: &Receiver<RoomOrder>) {
        let _span = tracing::info_span!("room", room = self.stock.config.name).entered();
        while catch_unwind(AssertUnwindSafe(|| self.play(inbox, orders))).is_err() {
            self.meter.restarts.inc();
            self.complain("the room panicked, and begins a new match".into());
            drop(catch_unwind(AssertUnwindSafe(|| self.session.running = None)));
            // A panic that comes back at once must not take a whole core.
            std::thread::sleep(REPORT_EVERY);
        }
    }

    fn play(&mut self, inbox: &Receiver<Request>, orders: &Receiver<RoomOrder>) {
        self.rotate();
        loop {
            // Requests wait for the tick, so that no number of them can bring it forward or put it off.
            std::thread::sleep(self.session.next_tick.saturating_duration_since(Instant::now()));
            let (started, had_people) = (Instant::now(), !self.session.clients.is_empty());
            self.session.is_due();
            for order in orders.try_iter() {
                if let RoomOrder::Close(reason) = order {
                    self.session.clients.send_away(None, reason, |_| true);
                    self.meter.players.set(0);
                    return self.end_match();
                }
                self.obey(order);
            }
            inbox.try_iter().take(256).for_each(|request| self.handle(request));
            if !self.session.clients.is_empty() {
                self.tick(started);
            } else if had_people {
                // The next visitor gets a match from its start.
                self.replay();
            }
            if lock(&self.report).1.elapsed() >= REPORT_EVERY {
                self.pass_on_notices();
                self.write_report();
            }
        }
    }

    fn tick(&mut self, started: Instant) {
        if self.session.game().is_some_and(|game| game.world().tick().0 == 0) && self.stock.record {
            self.record();
        }
        let is_over = self.session.step(self.stock.config.bots, self.stock.config.intermission);
        let Some(game) = self.session.game() else { return self.session.publish_texts(true) };
        let (tick, rate) = (game.world().tick().0, game.world().tick_rate());
        if self
            .slot
            .as_ref()
            .and_then(|slot| slot.entry.seconds)
            .is_some_and(|most| tick as f64 >= most * f64::from(rate))
        {
            game.time_out();
        }
        let is_due = |often: u32| tick.is_multiple_of((rate / often).max(1).into());
        if is_due(SNAPSHOTS) {
            self.session.publish_world();
        }
        if is_due(TEXTS) || is_due(1) {
            self.session.publish_texts(is_due(1));
        }
        self.meter.tick(started.elapsed(), Instant::now() > self.session.next_tick, rate);
        if is_over {
            self.next_match();
        }
    }

    fn handle(&mut self, request: Request) {
        match request {
            Request::Connect(link) => {
                let (clients, most) = (&mut self.session.clients, self.stock.config.max_players);
                if clients.len() >= most && !clients.knows(&link) {
                    clients.expire(self.session.running.as_mut().map(|running| &mut running.game), true);
                    if clients.len() >= most {
                        return link.refuse("this room is full");
                    }
                }
                tracing::info!(player = link.name, key = link.key, address = %link.address, "a player joins");
                self.session.welcome(link);
            }
            Request::Disconnect(number) => self.session.clients.disconnect(number),
            Request::Message(number, FromClient::Command { line }) => self.session.command(number, &line),
            Request::Message(_, FromClient::Design { .. }) | Request::Stop => {}
        }
    }

    fn obey(&mut self, order: RoomOrder) {
        match order {
            RoomOrder::Stock(stock) => self.restock(stock),
            RoomOrder::ChangeMap(entry, reply) => {
                drop(reply.send(self.start(&entry).map_err(|faults| faults.summary())))
            }
            RoomOrder::Run(line, reply) => {
                let game = self.session.game().ok_or_else(|| "no match is running".into());
                drop(reply.send(game.and_then(|game| game.admin_command(None, &line))));
            }
            RoomOrder::Kick(key, reason) => {
                let game = self.session.running.as_mut().map(|running| &mut running.game);
                self.session.clients.send_away(game, reason, |link| link.key == key);
            }
            RoomOrder::Close(_) => {}
        }
    }

    /// Reloads the match with new mods or settings. If its map is gone, or nobody is here, a new match begins.
    fn restock(&mut self, stock: Arc<RoomStock>) {
        let entries = |stock: &RoomStock| stock.rotation.iter().map(|slot| slot.entry.clone()).collect::<Vec<_>>();
        let is_new_rotation = entries(&stock) != entries(&self.stock);
        self.stock = stock;
        if self.session.clients.is_empty() && (is_new_rotation || self.slot.is_none()) {
            self.turn = 0;
            return self.rotate();
        }
        let renewed = self.slot.as_ref().map(|slot| self.stock.slot(&slot.entry, Some(&slot.program)));
        let (Some(game), Some(Ok(slot))) = (self.session.game(), renewed) else { return self.rotate() };
        game.scripts.maps = Some(maps_of(&self.stock));
        if !std::sync::Arc::ptr_eq(&game.scripts.program, &slot.program)
            && let Err(faults) = game.switch(slot.program.clone().into(), Instant::now())
        {
            game.report_failed_reload(faults);
        }
        let is_misrecorded = game.setup.record != self.stock.record;
        self.slot = Some(slot);
        if is_misrecorded && self.session.clients.is_empty() {
            self.replay();
        } else if !self.stock.record {
            self.end_recording();
        }
    }

    /// Goes to the map that a script has chosen, or else on in the rotation.
    fn next_match(&mut self) {
        let Some(map) = self.session.game().and_then(|game| game.scripts.next_map.clone()) else {
            return self.rotate();
        };
        let (rotation, count) = (&self.stock.rotation, self.stock.rotation.len());
        let listed = (0..count).map(|ahead| (self.turn + ahead) % count).find(|&at| rotation[at].program.map_id == map);
        self.turn = listed.unwrap_or(self.turn);
        if listed.is_some() || !self.try_start(&Entry { map, ..Entry::default() }) {
            self.rotate();
        }
    }

    /// Begins the next entry of the rotation that starts. If none does, the room waits for new stock.
    fn rotate(&mut self) {
        let stock = self.stock.clone();
        for _ in 0..stock.rotation.len() {
            let at = self.turn % stock.rotation.len();
            self.turn = at + 1;
            if self.try_start(&stock.rotation[at].entry) {
                return;
            }
        }
        self.end_match();
    }

    fn replay(&mut self) {
        if !self.slot.clone().is_some_and(|slot| self.try_start(&slot.entry)) {
            self.rotate();
        }
    }

    fn try_start(&mut self, entry: &Entry) -> bool {
        self.start(entry)
            .map_err(|faults| self.complain(format!("`{}` does not start: {}", entry.map, faults.summary())))
            .is_ok()
    }

    fn start(&mut self, entry: &Entry) -> Result<(), Diagnostics> {
        let slot = self.stock.slot(entry, self.slot.as_ref().map(|slot| &*slot.program))?;
        let setup = slot.setup.clone().log_events().seed(getrandom::u64().unwrap_or_default());
        let mut game = Match::new(&if self.stock.record { setup.record() } else { setup }, slot.program.clone());
        game.scripts.maps = Some(maps_of(&self.stock));
        game.load()?;
        game.begin();
        self.end_match();
        tracing::info!(map = slot.program.map_id, gametype = &*slot.program.gametype_id, "a match begins");
        self.slot = Some(slot);
        self.session.begin(game);
        self.write_report();
        Ok(())
    }

    fn end_match(&mut self) {
        self.end_recording();
        self.pass_on_notices();
        (self.session.running, self.slot, self.fuel) = (None, None, FuelGauge::default());
    }

    fn record(&mut self) {
        let Some(game) = self.session.game().filter(|game| game.setup.record) else { return };
        match record_beside(game, &recording_name(&self.recordings, game)) {
            Ok(path) => tracing::info!(file = %path.display(), "recording"),
            Err(fault) => self.complain(fault.summary()),
        }
    }

    fn end_recording(&mut self) {
        if let Some(Err(fault)) = self.session.game().map(Match::stop_recording) {
            self.complain(fault.summary());
        }
    }

    fn pass_on_notices(&mut self) {
        for notice in self.session.game().map(Match::take_notices).unwrap_or_default() {
            match notice {
                Notice::Print { package, text } => tracing::info!("mod" = &*package, text, "a mod prints"),
                Notice::Diagnostic(fault) if fault.severity == Severity::Error => self.complain(fault.summary()),
                Notice::Diagnostic(warning) => tracing::warn!(warning = warning.summary()),
                Notice::Reloaded { mods, .. } if mods.is_empty() => {}
                Notice::Reloaded { mods, .. } => tracing::info!(mods = mods.join(", "), "reloaded"),
                Notice::ReloadFailed(faults) | Notice::LoadFailed(faults) | Notice::PassedOver(faults) => {
                    self.complain(format!("a reload failed, and the old version plays on: {}", faults.summary()));
                }
                Notice::Recording(_) => {}
            }
        }
    }

    fn complain(&mut self, error: String) {
        tracing::error!(error);
        self.meter.errors.inc();
        self.errors.drain(..self.errors.len().saturating_sub(9));
        self.errors.push_back(error);
    }

    fn write_report(&mut self) {
        let people = self.session.clients.connected().map(|it| Person {
            id: it.player,
            name: it.link.name.clone(),
            key: it.link.key.clone(),
            address: it.link.address,
        });
        let (players, game): (Vec<_>, _) =
            (people.collect(), self.session.running.as_ref().map(|running| &running.game));
        self.meter.players.set(players.len() as i64);
        let report = Report {
            name: self.stock.config.name.clone(),
            map: game.map(|game| game.scripts.program.map_id.clone()),
            gametype: game.map(|game| game.scripts.program.gametype_id.clone()),
            max_players: self.stock.config.max_players,
            players,
            mods: game.map(|game| self.fuel.read(game)).unwrap_or_default(),
            tick_milliseconds: self.meter.chart.clone(),
            errors: self.errors.clone(),
            recording: game.and_then(Match::recording_path).map(|path| path.display().to_string()),
        };
        *lock(&self.report) = (report, Instant::now());
    }
}

/// The ids of a rotation's maps, each once.
fn maps_of(stock: &RoomStock) -> Vec<String> {
    stock
        .rotation
        .iter()
        .map(|slot| slot.program.map_id.clone())
        .collect::<indexmap::IndexSet<_>>()
        .into_iter()
        .collect()
}
