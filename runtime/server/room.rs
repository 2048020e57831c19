//! The room: one match at a time, in real time, and its clients.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::Playtest;
use super::clients::Clients;
use super::editor::Editor;
use super::http::Shared;
use super::protocol::{FromClient, LogEntry, PlayerInfo, Status, ToClient, Workshop};
use super::socket::Link;
use crate::content::{Diagnostics, Severity};
use crate::host::reloader::{Prepared, Reloader};
use crate::host::view::Scene;
use crate::host::{Match, Notice};
use crate::script::{Logged, Message};
use crate::sim::Event;

/// How often the room looks for a reload between ticks, and how often clients hear from it while nothing happens.
const POLL: Duration = Duration::from_millis(4);
const HEARTBEAT: Duration = Duration::from_secs(1);
/// How far behind the clock it may fall before it stops trying to catch up.
const LAG: Duration = Duration::from_millis(100);
/// How many seconds a finished match plays on.
const INTERMISSION: u64 = 10;
/// How many events of one tick go to the designers' log, and how much of each.
const LOGGED_PER_TICK: usize = 100;
const LOGGED_BYTES: usize = 1_000;

/// What a connection asks of the room. The number is the connection's.
pub(super) enum Request {
    Connect(Link),
    Message(u64, FromClient),
    Disconnect(u64),
    Stop,
}

/// A match, and what clients have been told of it.
pub(super) struct Running {
    pub game: Match,
    scene: Scene,
    hud_version: u64,
    has_bots: bool,
    ticks_since_finish: u64,
}

pub(super) struct Room<R> {
    pub playtest: Playtest,
    /// There is none until the files first load.
    pub running: Option<Running>,
    pub clients: Clients,
    pub editor: Editor,
    pub paused: bool,
    pub speed: f64,
    shared: Arc<Shared>,
    report: R,
    reloader: Option<Reloader>,
    /// Whether what the reloader prepares begins a new match, and is no reload of this one.
    wants_new_match: bool,
    /// Why the newest files do not load.
    faults: Diagnostics,
    scenes: u32,
    told: (Status, Workshop, Instant),
}

impl<R: FnMut(Notice)> Room<R> {
    pub fn new(mut playtest: Playtest, shared: Arc<Shared>, report: R) -> Self {
        playtest.setup = playtest.setup.log_events();
        let (clients, editor, faults) = Default::default();
        let told = (Status::default(), Workshop::default(), Instant::now());
        let mut room = Self {
            playtest,
            running: None,
            clients,
            editor,
            paused: false,
            speed: 1.0,
            shared,
            report,
            reloader: None,
            wants_new_match: true,
            faults,
            scenes: 0,
            told,
        };
        room.watch();
        room
    }

    pub fn run(mut self, inbox: &Receiver<Request>) {
        let mut next_tick = Instant::now();
        loop {
            let mut changed = match inbox.recv_timeout(next_tick.saturating_duration_since(Instant::now()).min(POLL)) {
                Ok(Request::Stop) | Err(RecvTimeoutError::Disconnected) => return,
                Ok(request) => self.handle(request),
                Err(RecvTimeoutError::Timeout) => false,
            };
            if let Some(prepared) = self.reloader.as_ref().and_then(Reloader::take) {
                self.take_in(prepared);
                changed = true;
            }
            let now = Instant::now();
            if now >= next_tick {
                let rate = self.running.as_ref().map_or(60, |running| running.game.world().tick_rate());
                next_tick = (next_tick + Duration::from_secs_f64(1.0 / (f64::from(rate) * self.speed))).max(now - LAG);
                self.clients.expire(self.running.as_mut().map(|running| &mut running.game));
                // The match waits for its first player, so that nobody misses the start while the page loads.
                if !self.paused && self.clients.has_players() {
                    self.step();
                }
                changed = true;
            }
            if changed {
                self.publish();
            }
        }
    }

    /// Starts watching the library afresh, for the playtest's map.
    pub fn watch(&mut self) {
        let current = self.running.as_ref().filter(|_| !self.wants_new_match).map(|it| it.game.scripts.program.clone());
        match Reloader::start(self.playtest.library.clone(), self.playtest.setup.clone(), current) {
            Ok(reloader) => self.reloader = Some(reloader),
            Err(fault) => self.fail(fault.into()),
        }
    }

    fn take_in(&mut self, prepared: Prepared) {
        match (&mut self.running, prepared) {
            // The outcome is among the match's notices.
            (Some(running), prepared) if !self.wants_new_match => drop(running.game.switch(prepared)),
            (_, Prepared { program: Some(program), diagnostics, .. }) => {
                self.begin(Match::start(&self.playtest.setup, program, &diagnostics))
            }
            (_, Prepared { diagnostics, .. }) => self.fail(diagnostics),
        }
        // The next map does not load, so this one plays again.
        if self.wants_new_match {
            self.restart();
        }
    }

    /// Starts the match again from its first tick, with the version that is running.
    pub fn restart(&mut self) {
        if let Some(running) = &self.running {
            let (program, faults) = (running.game.scripts.program.clone(), self.faults.clone());
            self.playtest.setup = running.game.setup.clone();
            let was_leaving = std::mem::take(&mut self.wants_new_match);
            self.begin(Match::start(&self.playtest.setup, program, &Diagnostics::default()));
            if was_leaving {
                self.watch();
            }
            // The files on disk are as broken as they were.
            if faults.has_errors() {
                self.show_faults(faults);
            }
        }
    }

    fn begin(&mut self, started: Result<Match, Diagnostics>) {
        let mut game = match started {
            Ok(game) => game,
            Err(faults) => return self.fail(faults),
        };
        self.show_faults(Diagnostics::default());
        let scene = self.new_scene(&game);
        self.clients.seat_all(&mut game);
        self.wants_new_match = false;
        self.running =
            Some(Running { scene, hud_version: game.hud_version(), has_bots: false, ticks_since_finish: 0, game });
    }

    fn new_scene(&mut self, game: &Match) -> Scene {
        self.scenes += 1;
        let scene = Scene::new(game, self.scenes);
        self.shared.serve_assets_of(&game.scripts.program);
        self.clients.broadcast(&ToClient::Scene { scene: scene.to_json(game) });
        scene
    }

    fn fail(&mut self, faults: Diagnostics) {
        (self.report)(if self.running.is_some() {
            Notice::ReloadFailed(faults.clone())
        } else {
            Notice::LoadFailed(faults.clone())
        });
        self.show_faults(faults);
    }

    fn show_faults(&mut self, faults: Diagnostics) {
        self.faults = faults;
        self.clients.tell_designers(&faults_message(&self.faults));
    }

    pub fn step(&mut self) {
        let Some(running) = &mut self.running else { return };
        // Bots join after the people who are there, who so get the front of the grid.
        if !std::mem::replace(&mut running.has_bots, true) {
            (0..self.playtest.bots).for_each(|_| _ = running.game.add_bot());
        }
        self.clients.apply_inputs(&mut running.game);
        running.game.step();
        running.ticks_since_finish += u64::from(running.game.result().is_some());
        if running.ticks_since_finish != INTERMISSION * u64::from(running.game.world().tick_rate()) {
            return;
        }
        match running.game.scripts.next_map.clone() {
            Some(map) => {
                (self.playtest.setup, self.wants_new_match) = (self.playtest.setup.clone().on_map(map), true);
                self.watch();
            }
            None => self.restart(),
        }
    }

    /// Says whether clients may have something new to hear before the next tick.
    fn handle(&mut self, request: Request) -> bool {
        match request {
            Request::Stop => {}
            Request::Connect(link) => self.welcome(link),
            Request::Disconnect(number) => self.clients.disconnect(number),
            Request::Message(number, FromClient::Command { line }) => {
                let Some((running, client)) = self.running.as_mut().zip(self.clients.get(number)) else { return false };
                let ran = match client.player {
                    player if client.link.is_designer => running.game.admin_command(player, &line),
                    player => player.map_or(Ok(()), |player| running.game.command(player, &line)),
                };
                ran.unwrap_or_else(|text| client.send(&ToClient::Notice { text: &text }));
            }
            Request::Message(number, FromClient::Design { id, request }) => {
                let allowed = self.clients.get(number).is_some_and(|client| client.link.is_designer);
                let reply = if allowed { self.design(request) } else { Err("that needs the designer's token".into()) };
                let (ok, value) = (reply.is_ok(), reply.unwrap_or_else(Into::into));
                self.clients
                    .get(number)
                    .into_iter()
                    .for_each(|client| client.send(&ToClient::Reply { id, ok, value: value.clone() }));
                return allowed;
            }
        }
        false
    }

    fn welcome(&mut self, link: Link) {
        let client = self.clients.connect(link);
        if client.link.is_designer {
            client.send(&faults_message(&self.faults));
            client.send(&ToClient::Workshop(&self.told.1));
        }
        if let Some(Running { game, scene, .. }) = &mut self.running {
            client.send(&ToClient::Scene { scene: scene.to_json(game) });
            client.seat(game);
        }
        client.send(&ToClient::Status(&self.told.0));
    }

    /// Tells clients what has changed.
    fn publish(&mut self) {
        if let Some(mut running) = self.running.take() {
            if running.scene.is_stale(&running.game) {
                running.scene = self.new_scene(&running.game);
            }
            if let Some(changes) = running.scene.catch_up(&running.game) {
                self.clients.broadcast(&ToClient::Elements { changes });
            }
            self.pass_on_news(&mut running.game);
            if std::mem::replace(&mut running.hud_version, running.game.hud_version()) != running.hud_version {
                self.clients.send_huds(&running.game);
            }
            self.clients.send_snapshots(&running.game, &running.scene);
            self.running = Some(running);
        }
        let (status, workshop) = self.describe();
        if workshop != self.told.1 {
            self.clients.tell_designers(&ToClient::Workshop(&workshop));
        }
        if status != self.told.0 || self.told.2.elapsed() > HEARTBEAT {
            self.clients.broadcast(&ToClient::Status(&status));
            self.told.2 = Instant::now();
        }
        (self.told.0, self.told.1) = (status, workshop);
    }

    fn pass_on_news(&mut self, game: &mut Match) {
        for (player, text) in game.take_notifications() {
            self.clients.of(player).into_iter().for_each(|client| client.send(&ToClient::Notice { text: &text }));
        }
        let (events, tick) = (game.take_events(), game.world().tick());
        for event in &events {
            let (pickup_id, pickup_type, player) = match &event.message {
                Message::World(Event::RacePickupConsumed { pickup_id, pickup_type, player, .. }) => {
                    (pickup_id, &**pickup_type, *player)
                }
                Message::World(Event::ItemConsumed { item_id, classname, player: Some(player), .. }) => {
                    let item = game.scripts.program.content.definitions.items.get(classname);
                    (item_id, item.and_then(|item| item.name.as_deref()).unwrap_or(classname), *player)
                }
                _ => continue,
            };
            self.clients
                .of(player)
                .into_iter()
                .for_each(|client| client.send(&ToClient::Granted { pickup_id, pickup_type }));
        }

        let mut entries: Vec<LogEntry> = events.iter().take(LOGGED_PER_TICK).map(log_entry).collect();
        if let Some(more) = events.len().checked_sub(LOGGED_PER_TICK).filter(|&more| more > 0) {
            entries.push(LogEntry {
                tick,
                kind: "warning",
                name: "log".into(),
                text: format!("{more} more events in this tick"),
            });
        }
        for notice in game.take_notices() {
            match &notice {
                Notice::Print { package, text } => {
                    entries.push(LogEntry { tick, kind: "print", name: package.to_string(), text: text.clone() })
                }
                Notice::Diagnostic(diagnostic) => {
                    let kind = if diagnostic.severity == Severity::Error { "error" } else { "warning" };
                    entries.push(LogEntry {
                        tick,
                        kind,
                        name: diagnostic.package.as_deref().unwrap_or_default().into(),
                        text: diagnostic.summary(),
                    });
                }
                Notice::Reloaded { mods, took } => {
                    self.shared.serve_assets_of(&game.scripts.program);
                    self.show_faults(Diagnostics::default());
                    self.clients.tell_designers(&ToClient::Reloaded { mods, milliseconds: took.as_secs_f64() * 1e3 });
                }
                Notice::ReloadFailed(faults) | Notice::LoadFailed(faults) => self.show_faults(faults.clone()),
            }
            (self.report)(notice);
        }
        if !entries.is_empty() {
            self.clients.tell_designers(&ToClient::Log { entries: &entries });
        }
    }

    fn describe(&self) -> (Status, Workshop) {
        let status =
            Status { running: self.running.is_some(), paused: self.paused, speed: self.speed, ..Status::default() };
        let Some(Running { game, .. }) = &self.running else { return (status, Workshop::default()) };
        let players = game.world().players().map(|it| PlayerInfo {
            id: it.id,
            name: it.name.clone(),
            is_bot: it.is_bot,
            team: it.team.clone(),
        });
        let (admin_commands, commands) =
            game.commands().map(|(name, info)| (name.into(), info.clone())).partition(|(_, info)| info.admin);
        let (program, packages) = (&game.scripts.program, &game.scripts.program.content.packages);
        let map_mod = program.map.origin.source().package.clone();
        let workshop = Workshop {
            mods: packages.iter().map(|package| package.name().clone()).collect(),
            map_is_built_in: packages.get(&map_mod).is_some_and(|package| package.built_in),
            map_mod,
            pickup_types: program.content.definitions.race_pickup_types.keys().cloned().collect(),
            admin_commands,
        };
        (Status { players: players.collect(), commands, ..status }, workshop)
    }
}

fn faults_message(faults: &Diagnostics) -> ToClient<'_> {
    ToClient::Faults {
        faults: faults.iter().filter(|fault| fault.severity == Severity::Error).take(20).map(Into::into).collect(),
    }
}

fn log_entry(event: &Logged) -> LogEntry {
    let table = event.to_value();
    let fields = table.entries().iter().skip(2).map(|(key, value)| format!("{key}={value}"));
    let mut text = fields.collect::<Vec<_>>().join("  ");
    text.truncate(text.floor_char_boundary(LOGGED_BYTES));
    LogEntry { tick: event.tick, kind: "event", name: event.message.name().into(), text }
}
