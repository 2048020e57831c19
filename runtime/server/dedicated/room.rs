//! One room of a dedicated server, on a thread of its own.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::mpsc::Receiver;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::config::Entry;
use super::handle::{Published, RoomOrder};
use super::metrics::RoomMetrics;
use super::prepared_entry::PreparedEntry;
use super::prepared_rotation::PreparedRoom;
use super::report::{ConnectedPlayer, FuelGauge, RoomReport};
use super::rotation::{TitledEntry, shipped_entries, shortest_id};
use super::troubles::{Topic, Troubles};
use crate::files::{record_beside, recording_name};
use crate::network::lock;
use crate::protocol::FromClient;
use crate::session::{Assets, Session};
use crate::socket::{Link, Request};
use modloom_host::hosting::{NextMatch, has_slow_top_level};
use modloom_host::{Diagnostic, Diagnostics, Match, Notice, Severity};

/// How often a second clients get a snapshot, and at most a new HUD and status.
const SNAPSHOTS: u32 = 20;
const TEXTS: u32 = 5;
const REPORT_EVERY: Duration = Duration::from_millis(250);
const PANICKED: &str = "the room panicked, and has begun a new match";

pub struct Room {
    session: Session,
    prepared: Arc<PreparedRoom>,
    /// What is being played, and the place in the rotation of what comes next.
    slot: Option<PreparedEntry>,
    turn: usize,
    recordings: PathBuf,
    meter: RoomMetrics,
    fuel: FuelGauge,
    troubles: Troubles,
    published: Arc<Mutex<Published>>,
}

impl Room {
    pub fn new(
        prepared: Arc<PreparedRoom>,
        assets: Assets,
        published: Arc<Mutex<Published>>,
        meter: RoomMetrics,
        recordings: PathBuf,
    ) -> Self {
        Self {
            session: Session::new(assets),
            prepared,
            slot: None,
            turn: 0,
            recordings,
            meter,
            fuel: FuelGauge::default(),
            troubles: Troubles::default(),
            published,
        }
    }

    pub fn run(mut self, inbox: &Receiver<Request>, orders: &Receiver<RoomOrder>) {
        let _span = tracing::info_span!("room", room = self.prepared.config.name).entered();
        let mut has_panicked = false;
        loop {
            let play = || {
                self.rotate();
                if has_panicked {
                    self.troubles.add(Topic::Panic, PANICKED.into());
                    self.write_report();
                }
                self.play(inbox, orders);
            };
            if catch_unwind(AssertUnwindSafe(play)).is_ok() {
                return;
            }
            has_panicked = true;
            self.meter.restarts.inc();
            self.complain(Topic::Panic, PANICKED.into());
            drop(catch_unwind(AssertUnwindSafe(|| {
                self.session.running = None
            })));
            // A panic that comes back at once must not take a whole core.
            std::thread::sleep(REPORT_EVERY);
        }
    }

    fn play(&mut self, inbox: &Receiver<Request>, orders: &Receiver<RoomOrder>) {
        loop {
            // Requests wait for the tick, so that no number of them can bring it forward or put it
            // off.
            std::thread::sleep(
                self.session
                    .next_tick
                    .saturating_duration_since(Instant::now()),
            );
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
            inbox
                .try_iter()
                .take(256)
                .for_each(|request| self.handle(request));
            if !self.session.clients.is_empty() {
                self.tick(started);
            } else if had_people {
                // The next visitor gets a match from its start.
                self.replay(self.renewed_slot());
            }
            if lock(&self.published).reported.elapsed() >= REPORT_EVERY {
                self.pass_on_notices();
                self.write_report();
            }
        }
    }

    fn tick(&mut self, started: Instant) {
        if self
            .session
            .game()
            .is_some_and(|game| game.world().tick().0 == 0)
            && self.prepared.record
        {
            self.record();
        }
        if self
            .session
            .game()
            .is_some_and(|game| game.result().is_some())
        {
            // There is nothing left to come back to, and one who has gone has no say in the vote.
            self.session.expire(Duration::ZERO);
        }
        let is_over = self
            .session
            .step(self.prepared.config.bots, self.prepared.config.intermission);
        let Some(game) = self.session.game() else {
            return self.session.publish_texts(true);
        };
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
        self.meter.tick(
            started.elapsed(),
            Instant::now() > self.session.next_tick,
            rate,
        );
        if is_over {
            self.next_match();
        }
    }

    fn handle(&mut self, request: Request) {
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
        let Session {
            clients, running, ..
        } = &mut self.session;
        while clients.len() >= self.prepared.config.max_players && !clients.knows(&link) {
            if !clients.make_room_for(&link, running.as_mut().map(|running| &mut running.game)) {
                return link.refuse("this room is full");
            }
        }
        tracing::info!(player = link.name, key = link.key, address = %link.address, "a player joins");
        self.session.welcome(link);
    }

    /// Carries out an order. The operator may have stopped waiting for its reply.
    fn obey(&mut self, order: RoomOrder) {
        match order {
            RoomOrder::Update(prepared, baked) => {
                self.restock(prepared);
                // Only now may the map go that was baked for this.
                drop(baked);
            }
            RoomOrder::ChangeMap {
                map,
                gametype,
                reply,
            } => {
                let changed = self.change_map(&map, gametype);
                drop(reply.send(changed.map_err(|faults| faults.summary())));
            }
            RoomOrder::Run(line, reply) => {
                drop(reply.send(self.run_line(&line)));
            }
            RoomOrder::Kick(is_meant, reason) => {
                let game = self
                    .session
                    .running
                    .as_mut()
                    .map(|running| &mut running.game);
                self.session.clients.send_away(game, reason, &*is_meant);
            }
            RoomOrder::Close(_) => {}
        }
        self.write_report();
    }

    fn run_line(&mut self, line: &str) -> Result<(), String> {
        let game = self.session.game().ok_or("no match is running")?;
        let errors = game.script_errors();
        game.admin_command(None, line)?;
        if game.script_errors() > errors {
            return Err("a script has failed during that command; `rooms` lists its error".into());
        }
        Ok(())
    }

    /// Reloads the match with new mods or settings. If its map is gone, or nobody is here, a new
    /// match begins.
    fn restock(&mut self, prepared: Arc<PreparedRoom>) {
        let is_new_rotation = !prepared
            .rotation
            .entries()
            .eq(self.prepared.rotation.entries());
        let is_mended = self.prepared.uses_fallback && !prepared.uses_fallback;
        self.prepared = prepared;
        let had_failed_starts = self.troubles.restock();
        let is_empty = self.session.clients.is_empty();
        let begins_afresh = is_empty && (is_new_rotation || had_failed_starts);
        if is_mended || begins_afresh {
            self.turn = 0;
        }
        if begins_afresh {
            return self.rotate();
        }
        let Some(slot) = self.renewed_slot() else {
            return self.rotate();
        };
        if is_empty && !self.is_up_to_date(&slot) {
            return self.replay(Some(slot));
        }
        self.reload(slot);
        if !self.prepared.record {
            self.end_recording();
            self.troubles.mend(&Topic::Recording);
        }
    }

    /// Whether the match has the program of a slot, and is recorded just as the config asks.
    fn is_up_to_date(&self, slot: &PreparedEntry) -> bool {
        let Some(running) = &self.session.running else {
            return false;
        };
        let setup = running.game.setup();
        Arc::ptr_eq(running.game.program(), &slot.program)
            && setup.record == self.prepared.record
            && setup.disk_reserve == slot.setup.disk_reserve
    }

    fn reload(&mut self, slot: PreparedEntry) {
        let rotation = self
            .prepared
            .rotation
            .for_scripts(self.place_of(&slot.entry));
        let Some(game) = self.session.game() else {
            return;
        };
        game.set_rotation(Some(rotation));
        if !Arc::ptr_eq(game.program(), &slot.program)
            && let Err(faults) = game.switch(slot.program.clone().into(), Instant::now())
        {
            let trouble = if has_slow_top_level(&faults) {
                "a change takes too long to load during play, so it waits for the next match"
            } else {
                "a reload failed, and the old version plays on"
            };
            let trouble = format!("{trouble}: {}", faults.summary());
            game.report_failed_reload(faults);
            return self.complain(Topic::Reload, trouble);
        }
        if !game.has_left_out_scripts() {
            self.troubles.mend(&Topic::LeftOut);
        }
        self.troubles.mend(&Topic::Reload);
        self.slot = Some(slot);
    }

    /// The place of an entry in the rotation. Of several that are alike, it is the one whose turn
    /// it was last.
    fn place_of(&self, entry: &Entry) -> Option<usize> {
        self.prepared
            .rotation
            .find(self.turn.saturating_sub(1), |listed| listed.entry == *entry)
    }

    /// Begins a match on a map. If the rotation has the map, its entry's settings apply and the
    /// rotation goes on from it.
    fn change_map(&mut self, map: &str, gametype: Option<String>) -> Result<(), Diagnostics> {
        let prepared = self.prepared.clone();
        let map = shortest_id(&prepared.content.packages, map);
        let has_map = |listed: &TitledEntry| listed.map_id == map;
        let has_both = |listed: &TitledEntry| {
            has_map(listed) && gametype.is_some() && listed.entry.gametype == gametype
        };
        let place = prepared
            .rotation
            .find(self.turn, has_both)
            .or_else(|| prepared.rotation.find(self.turn, has_map));
        let mut entry = match place {
            Some(at) => prepared.rotation.entry(at).clone(),
            None => Entry {
                map,
                ..Entry::default()
            },
        };
        entry.gametype = gametype.or(entry.gametype);
        let turn = self.turn;
        self.turn = place.map_or(turn, |at| at + 1);
        let started = prepared.prepare(&entry).and_then(|slot| self.start(slot));
        if started.is_err() {
            self.turn = turn;
        }
        started
    }

    /// Goes to the match that a script has chosen, or else on in the rotation.
    fn next_match(&mut self) {
        let Some(NextMatch { map, title }) = self
            .session
            .game()
            .and_then(|game| game.next_match().cloned())
        else {
            return self.rotate();
        };
        let map = shortest_id(&self.prepared.content.packages, &map);
        let is_chosen = |listed: &TitledEntry| {
            listed.map_id == map && title.as_ref().is_none_or(|it| *it == listed.title)
        };
        if let Some(at) = self.prepared.rotation.find(self.turn, is_chosen) {
            self.turn = at;
        } else if self.try_start(&Entry {
            map,
            ..Entry::default()
        }) {
            return;
        }
        self.rotate();
    }

    /// Begins the next entry of the rotation that starts. If none does, it begins a shipped map, or
    /// else waits for new prepared.
    fn rotate(&mut self) {
        let prepared = self.prepared.clone();
        let entries = &prepared.rotation;
        for _ in 0..entries.len() {
            let at = self.turn % entries.len();
            self.turn = at + 1;
            if self.try_start(entries.entry(at)) {
                return;
            }
            // A room that is trying one map after another is not stuck.
            self.write_report();
        }
        let shipped = shipped_entries(&prepared.content.packages);
        if !shipped.iter().any(|entry| self.try_start(entry)) {
            self.end_match();
        }
    }

    /// What is being played, with the newest prepared. There is none if that no longer loads.
    fn renewed_slot(&self) -> Option<PreparedEntry> {
        self.prepared.prepare_reload(self.slot.as_ref()?).ok()
    }

    /// Begins the same match again from its renewed slot, or else goes on in the rotation.
    fn replay(&mut self, renewed: Option<PreparedEntry>) {
        if renewed.is_none_or(|slot| self.start(slot).is_err()) {
            self.rotate();
        }
    }

    fn try_start(&mut self, entry: &Entry) -> bool {
        let Err(faults) = self
            .prepared
            .prepare(entry)
            .and_then(|slot| self.start(slot))
        else {
            return true;
        };
        let map = &entry.map;
        self.complain(
            Topic::Start(map.clone()),
            format!("`{map}` does not start: {}", faults.summary()),
        );
        false
    }

    fn start(&mut self, slot: PreparedEntry) -> Result<(), Diagnostics> {
        let mut setup = slot
            .setup
            .clone()
            .log_events()
            .seed(getrandom::u64().unwrap_or_default());
        if self.prepared.record {
            setup = setup.record();
        }
        let rotation = self
            .prepared
            .rotation
            .for_scripts(self.place_of(&slot.entry));
        let (mut game, left_out) = slot.load(&setup, Some(rotation))?;
        game.begin();
        self.end_match();
        tracing::info!(
            map = slot.program.map_id,
            gametype = &*slot.program.gametype_id,
            "a match begins"
        );
        self.troubles.mend(&Topic::Start(slot.entry.map.clone()));
        if left_out.has_errors() {
            self.complain(
                Topic::LeftOut,
                format!(
                    "this match is played without some scripts: {}",
                    left_out.summary()
                ),
            );
        }
        self.slot = Some(slot);
        self.session.begin(game);
        self.write_report();
        Ok(())
    }

    fn end_match(&mut self) {
        self.end_recording();
        self.pass_on_notices();
        self.session.running = None;
        self.slot = None;
        self.fuel = FuelGauge::default();
        self.troubles.end_match();
    }

    fn record(&mut self) {
        let Some(game) = self.session.game().filter(|game| game.setup().record) else {
            return;
        };
        match record_beside(game, &recording_name(&self.recordings, game)) {
            Ok(path) => tracing::info!(file = %path.display(), "recording"),
            Err(fault) => self.complain(Topic::Recording, fault.summary()),
        }
    }

    fn end_recording(&mut self) {
        if let Some(Err(fault)) = self.session.game().map(Match::stop_recording) {
            self.complain(Topic::Recording, fault.summary());
        }
    }

    fn pass_on_notices(&mut self) {
        for notice in self
            .session
            .game()
            .map(Match::take_notices)
            .unwrap_or_default()
        {
            match notice {
                Notice::Print { package, text } => {
                    tracing::info!("mod" = &*package, text, "a mod prints")
                }
                Notice::Diagnostic(fault) if fault.severity == Severity::Error => {
                    self.log_error(&fault.summary())
                }
                Notice::Diagnostic(warning) => tracing::warn!(warning = warning.summary()),
                Notice::Reloaded { mods, .. } if !mods.is_empty() => {
                    tracing::info!(mods = mods.join(", "), "reloaded")
                }
                // The room itself has said why a reload failed.
                _ => {}
            }
        }
        if let Some(fault) = self
            .session
            .game()
            .and_then(|game| game.recording_failure().map(Diagnostic::summary))
            && self.prepared.record
        {
            self.troubles.add(Topic::Recording, fault);
        }
    }

    fn log_error(&self, error: &str) {
        tracing::error!(error);
        self.meter.errors.inc();
    }

    fn complain(&mut self, topic: Topic, error: String) {
        self.log_error(&error);
        self.troubles.add(topic, error);
    }

    fn write_report(&mut self) {
        let players: Vec<ConnectedPlayer> = self
            .session
            .clients
            .connected()
            .map(ConnectedPlayer::of)
            .collect();
        let keys: BTreeSet<&str> = players.iter().map(|person| &*person.key).collect();
        let game = self.session.running.as_ref().map(|running| &running.game);
        self.meter.players.set(players.len() as i64);
        let mods = game.map(|game| self.fuel.read(game)).unwrap_or_default();
        let report = RoomReport {
            name: self.prepared.config.name.clone(),
            map: game.map(|game| game.program().map_id.clone()),
            gametype: game.map(|game| game.program().gametype_id.clone()),
            max_players: self.prepared.config.max_players,
            is_full: keys.len() >= self.prepared.config.max_players,
            players,
            errors: self.troubles.list(game, &mods),
            mods,
            tick_milliseconds: self.meter.chart.clone(),
            recording: game
                .and_then(Match::recording_path)
                .map(|path| path.display().to_string()),
        };
        *lock(&self.published) = Published {
            report,
            reported: Instant::now(),
            slot: self.slot.clone(),
        };
    }
}
