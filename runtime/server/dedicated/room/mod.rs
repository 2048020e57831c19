//! One room of a dedicated server, on a thread of its own. This file holds its main loop.

mod errors;
mod matches;
mod orders;
mod reload;
mod reporting;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::mpsc::Receiver;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use self::errors::{ErrorTopic, RoomErrors};
use super::handle::{Published, RoomOrder};
use super::metrics::RoomMetrics;
use super::prepared_entry::PreparedEntry;
use super::prepared_rotation::PreparedRoom;
use super::report::FuelGauge;
use crate::network::lock;
use crate::protocol::FromClient;
use crate::session::{Assets, Session};
use crate::socket::{Link, Request};

const SNAPSHOTS_PER_SECOND: u32 = 20;
/// How often clients get a new HUD and status, at most.
const TEXTS_PER_SECOND: u32 = 5;
const SCOREBOARDS_PER_SECOND: u32 = 1;
const MAX_REQUESTS_PER_TICK: usize = 256;
const REPORT_INTERVAL: Duration = Duration::from_millis(250);
/// How long a room waits after a panic, so that one that repeats does not take a whole core.
const PAUSE_AFTER_PANIC: Duration = Duration::from_millis(250);
const PANIC_MESSAGE: &str = "the room panicked, and has begun a new match";

pub struct Room {
    session: Session,
    prepared: Arc<PreparedRoom>,
    /// The entry that is being played.
    playing: Option<PreparedEntry>,
    /// The index in the rotation of the entry that comes next. It wraps around when it is used.
    next_index: usize,
    recordings_folder: PathBuf,
    metrics: RoomMetrics,
    fuel: FuelGauge,
    errors: RoomErrors,
    published: Arc<Mutex<Published>>,
}

impl Room {
    pub fn new(
        prepared: Arc<PreparedRoom>,
        assets: Assets,
        published: Arc<Mutex<Published>>,
        metrics: RoomMetrics,
        recordings_folder: PathBuf,
    ) -> Self {
        Self {
            session: Session::new(assets),
            prepared,
            playing: None,
            next_index: 0,
            recordings_folder,
            metrics,
            fuel: FuelGauge::default(),
            errors: RoomErrors::default(),
            published,
        }
    }

    /// Plays until the room is closed. After a panic it begins a new match with the same players.
    pub fn run(mut self, requests: &Receiver<Request>, orders: &Receiver<RoomOrder>) {
        let _span = tracing::info_span!("room", room = self.prepared.config.name).entered();
        let mut has_panicked = false;
        loop {
            let outcome = catch_unwind(AssertUnwindSafe(|| {
                self.rotate();
                // Beginning a match has cleared the error, so it is listed again for this match.
                if has_panicked {
                    self.errors.add(ErrorTopic::Panic, PANIC_MESSAGE.into());
                    self.publish_report();
                }
                self.play_until_closed(requests, orders);
            }));
            if outcome.is_ok() {
                return;
            }
            has_panicked = true;
            self.recover_from_panic();
        }
    }

    fn recover_from_panic(&mut self) {
        self.metrics.restarts.inc();
        self.report_error(ErrorTopic::Panic, PANIC_MESSAGE.into());
        // Dropping the broken match may panic too. The match is gone in either case.
        catch_unwind(AssertUnwindSafe(|| self.session.running = None)).ok();
        std::thread::sleep(PAUSE_AFTER_PANIC);
    }

    fn play_until_closed(&mut self, requests: &Receiver<Request>, orders: &Receiver<RoomOrder>) {
        loop {
            // Requests wait for the tick, so that no number of them can make it early or late.
            let until_tick = self
                .session
                .next_tick
                .saturating_duration_since(Instant::now());
            std::thread::sleep(until_tick);
            let started = Instant::now();
            let had_clients = !self.session.clients.is_empty();
            // The tick is due after the sleep. This call is made to move the session's clock on.
            self.session.advance_clock();
            for order in orders.try_iter() {
                if self.handle_order(order).is_break() {
                    return;
                }
            }
            for request in requests.try_iter().take(MAX_REQUESTS_PER_TICK) {
                self.handle_request(request);
            }
            if !self.session.clients.is_empty() {
                self.tick(started);
            } else if had_clients {
                // The next visitor gets a match from its start.
                self.restart_or_rotate(self.prepare_reload());
            }
            if lock(&self.published).reported.elapsed() >= REPORT_INTERVAL {
                self.log_notices();
                self.publish_report();
            }
        }
    }

    fn tick(&mut self, started: Instant) {
        self.before_step();
        let config = &self.prepared.config;
        let is_over = self.session.step(config.bots, config.intermission);
        let Some(game) = self.session.game() else {
            self.session.publish_hud_and_status(true);
            return;
        };
        let tick = game.world().tick().0;
        let tick_rate = game.world().tick_rate();
        if let Some(playing) = &self.playing
            && let Some(time_limit) = playing.entry.seconds
            && tick as f64 >= time_limit * f64::from(tick_rate)
        {
            game.time_out();
        }
        self.send_updates(tick, tick_rate);
        let took = started.elapsed();
        let is_late = Instant::now() > self.session.next_tick;
        self.metrics.record_tick(took, is_late, tick_rate);
        if is_over {
            self.start_next_match();
        }
    }

    /// Starts the recording of a match that is about to begin, and removes the absent players from
    /// a match that has finished.
    fn before_step(&mut self) {
        if let Some(game) = self.session.game()
            && game.world().tick().0 == 0
            && self.prepared.record
        {
            self.start_recording();
        }
        if let Some(game) = self.session.game()
            && game.result().is_some()
        {
            // A player who has left has no match to come back to, and must not count in the vote.
            self.session.expire(Duration::ZERO);
        }
    }

    /// Sends clients the snapshot and the texts that are due at this tick.
    fn send_updates(&mut self, tick: u64, tick_rate: u32) {
        let is_due = |per_second: u32| {
            let ticks_between = (tick_rate / per_second).max(1);
            tick.is_multiple_of(ticks_between.into())
        };
        if is_due(SNAPSHOTS_PER_SECOND) {
            self.session.publish_world();
        }
        let with_scores = is_due(SCOREBOARDS_PER_SECOND);
        if is_due(TEXTS_PER_SECOND) || with_scores {
            self.session.publish_hud_and_status(with_scores);
        }
    }

    fn handle_request(&mut self, request: Request) {
        match request {
            Request::Connect(link) => self.admit(link),
            Request::Disconnect(number) => self.session.clients.disconnect(number),
            Request::Message(number, FromClient::Command { line }) => {
                self.session.command(number, &line)
            }
            Request::Message(_, FromClient::Design { .. }) | Request::Stop => {}
        }
    }

    fn admit(&mut self, link: Link) {
        let clients = &mut self.session.clients;
        while clients.len() >= self.prepared.config.max_players && !clients.has_tab(&link) {
            let game = self
                .session
                .running
                .as_mut()
                .map(|running| &mut running.game);
            if !clients.make_room_for(&link, game) {
                link.refuse("this room is full");
                return;
            }
        }
        tracing::info!(player = link.name, key = link.key, address = %link.address, "a player joins");
        self.session.welcome(link);
    }
}
