//! The playtest's room: one match at a time, which follows the files.

use std::sync::mpsc::{Receiver, TryRecvError};
use std::time::{Duration, Instant};

use super::Playtest;
use super::editor::Editor;
use super::rewinding::Rewinding;
use crate::files::record_beside;
use crate::protocol::{FromClient, LogEntry, LogKind, Role, ToClient, Workshop};
use crate::session::{Assets, Session};
use crate::socket::Request;
use modloom_host::hosting::{Prepared, Reloader};
use modloom_host::{Diagnostics, Logged, Match, Notice, Severity};

/// How often the room looks for requests and for a reload between ticks.
const POLL: Duration = Duration::from_millis(2);
/// How many seconds a finished match plays on.
const INTERMISSION: f64 = 10.0;
/// How many events of one tick go to the designers' log.
const LOGGED_PER_TICK: usize = 100;

pub(super) struct Room<R> {
    pub playtest: Playtest,
    pub session: Session,
    pub editor: Editor,
    pub rewinding: Rewinding,
    pub report: R,
    reloader: Option<Reloader>,
    /// Whether what the reloader prepares begins a new match, and is no reload of this one.
    wants_new_match: bool,
    /// Why the newest files do not load.
    faults: Diagnostics,
    workshop: Workshop,
}

impl<R: FnMut(Notice)> Room<R> {
    pub fn new(mut playtest: Playtest, assets: Assets, report: R) -> Self {
        playtest.setup = playtest
            .setup
            .log_events()
            .rewindable()
            .leave_out_broken_mods();
        let (session, (editor, rewinding, faults, workshop)) =
            (Session::new(assets), Default::default());
        let mut room = Self {
            playtest,
            session,
            editor,
            rewinding,
            report,
            reloader: None,
            wants_new_match: true,
            faults,
            workshop,
        };
        room.watch();
        room
    }

    pub fn run(mut self, inbox: &Receiver<Request>) {
        loop {
            let mut changed = match inbox.try_recv() {
                Ok(Request::Stop) | Err(TryRecvError::Disconnected) => return self.end_recording(),
                Ok(request) => self.handle(request),
                Err(TryRecvError::Empty) => {
                    // On Windows a sleep is exact, and a wait on a channel goes in steps of 15.6
                    // ms.
                    std::thread::sleep(
                        self.session
                            .next_tick
                            .saturating_duration_since(Instant::now())
                            .min(POLL),
                    );
                    false
                }
            };
            if let Some(prepared) = self.reloader.as_ref().and_then(Reloader::take) {
                self.take_in(prepared);
                changed = true;
            }
            if self.session.is_due() {
                // The match waits for its first player, so that nobody misses the start while the
                // page loads.
                if !self.session.paused && !self.session.clients.is_empty() {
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
        let current = self
            .session
            .game()
            .filter(|_| !self.wants_new_match)
            .map(|game| game.program().clone());
        match Reloader::start(
            self.playtest.library.clone(),
            self.playtest.setup.clone(),
            current,
        ) {
            Ok(reloader) => self.reloader = Some(reloader),
            Err(fault) => self.fail(fault.into()),
        }
    }

    fn take_in(&mut self, prepared: Prepared) {
        match (self.session.game(), prepared) {
            (Some(game), prepared) if !self.wants_new_match => {
                if game.apply_prepared(prepared) {
                    self.run_loop().unwrap_or_else(|faults| self.fail(faults));
                }
            }
            (_, Prepared::Offer(offer)) => {
                if let Some(game) =
                    offer.answer(|candidate, _| Match::start(&self.playtest.setup, candidate))
                {
                    self.begin(game);
                }
            }
            (_, Prepared::Failure(faults)) => {
                self.fail(faults);
                // The next map does not load, so this one plays again.
                self.restart();
            }
        }
    }

    /// Starts the match again from its first tick, with the version that is running.
    pub fn restart(&mut self) {
        if let Some(game) = self.session.game() {
            let (program, faults) = (game.program().clone(), self.faults.clone());
            self.playtest.setup = game.setup().clone();
            let was_leaving = std::mem::take(&mut self.wants_new_match);
            match Match::start(&self.playtest.setup, program.into()) {
                Ok(game) => self.begin(game),
                Err(faults) => self.fail(faults),
            }
            if was_leaving {
                self.watch();
            }
            // The files on disk are as broken as they were.
            if faults.has_errors() {
                self.show_faults(faults);
            }
        }
    }

    fn begin(&mut self, mut game: Match) {
        self.end_recording();
        if let Some(path) = &self.playtest.record {
            (self.report)(
                record_beside(&mut game, path).map_or_else(Notice::Diagnostic, Notice::Recording),
            );
        }
        self.show_faults(Diagnostics::default());
        self.session.begin(game);
        (self.wants_new_match, self.rewinding) = (false, Rewinding::default());
    }

    fn end_recording(&mut self) {
        if let Some(Err(fault)) = self.session.game().map(Match::stop_recording) {
            (self.report)(Notice::Diagnostic(fault));
        }
    }

    fn fail(&mut self, faults: Diagnostics) {
        let notice = if self.session.running.is_some() {
            Notice::ReloadFailed
        } else {
            Notice::LoadFailed
        };
        (self.report)(notice(faults.clone()));
        self.show_faults(faults);
    }

    fn show_faults(&mut self, faults: Diagnostics) {
        self.faults = faults;
        self.session
            .clients
            .tell_designers(&faults_message(&self.faults));
    }

    pub fn step(&mut self) {
        self.seat_the_rewound();
        let is_over = self.session.step(self.playtest.bots, INTERMISSION);
        if self.follow_loop() || !is_over || self.wants_new_match {
            return;
        }
        match self
            .session
            .game()
            .and_then(|game| game.next_match().cloned())
        {
            Some(next) => {
                self.playtest.setup = self.playtest.setup.clone().on_map(next.map);
                self.wants_new_match = true;
                self.watch();
            }
            None => self.restart(),
        }
    }

    /// Says whether clients may have something new to hear before the next tick.
    fn handle(&mut self, request: Request) -> bool {
        match request {
            Request::Stop => {}
            Request::Connect(link) => {
                let client = self.session.welcome(link);
                if client.link.role == Role::Designer {
                    client.send(&faults_message(&self.faults));
                    client.send(&ToClient::Workshop(&self.workshop));
                }
            }
            Request::Disconnect(number) => self.session.clients.disconnect(number),
            Request::Message(number, FromClient::Command { line }) => {
                self.session.command(number, &line)
            }
            Request::Message(number, FromClient::Design { id, request }) => {
                let reply = ToClient::reply(id, self.design(request));
                self.session
                    .clients
                    .get(number)
                    .into_iter()
                    .for_each(|client| client.send(&reply));
                return true;
            }
        }
        false
    }

    /// Tells clients what has changed.
    fn publish(&mut self) {
        let events = self.session.publish_world();
        self.session.publish_texts(true);
        self.log(&events);
        let workshop = self
            .session
            .game()
            .map(|game| describe(game))
            .unwrap_or_default();
        if workshop != self.workshop {
            self.session
                .clients
                .tell_designers(&ToClient::Workshop(&workshop));
            self.workshop = workshop;
        }
    }

    fn log(&mut self, events: &[Logged]) {
        let Some((tick, notices)) = self
            .session
            .game()
            .map(|game| (game.world().tick(), game.take_notices()))
        else {
            return;
        };
        let mut entries: Vec<LogEntry> = events
            .iter()
            .take(LOGGED_PER_TICK)
            .map(LogEntry::of)
            .collect();
        let mut add = |kind, name: &str, text| {
            entries.push(LogEntry {
                tick,
                kind,
                name: name.into(),
                text,
            })
        };
        if let Some(more @ 1..) = events.len().checked_sub(LOGGED_PER_TICK) {
            add(
                LogKind::Warning,
                "log",
                format!("{more} more events in this tick"),
            );
        }
        for notice in notices {
            match &notice {
                Notice::Print { package, text } => add(LogKind::Print, package, text.clone()),
                Notice::Diagnostic(diagnostic) => {
                    let kind = if diagnostic.severity == Severity::Error {
                        LogKind::Error
                    } else {
                        LogKind::Warning
                    };
                    add(
                        kind,
                        diagnostic.package.as_deref().unwrap_or_default(),
                        diagnostic.summary(),
                    );
                }
                Notice::Reloaded { mods, took } => {
                    self.show_faults(Diagnostics::default());
                    let milliseconds = took.as_secs_f64() * 1e3;
                    self.session
                        .clients
                        .tell_designers(&ToClient::Reloaded { mods, milliseconds });
                }
                Notice::ReloadFailed(faults)
                | Notice::LoadFailed(faults)
                | Notice::PassedOver(faults) => {
                    self.show_faults(faults.clone());
                }
                _ => {}
            }
            (self.report)(notice);
        }
        if !entries.is_empty() {
            self.session.clients.tell_designers(&ToClient::Log {
                entries: &entries,
                replace: false,
            });
        }
    }
}

fn describe(game: &Match) -> Workshop {
    let (program, packages) = (game.program(), &game.program().content.packages);
    let map_mod = program.map.origin.source().package.clone();
    let admin_commands = game.commands().filter(|(_, info)| info.admin);
    Workshop {
        mods: packages
            .iter()
            .map(|package| package.name().clone())
            .collect(),
        map_is_built_in: packages
            .get(&map_mod)
            .is_some_and(|package| package.built_in),
        map_mod,
        pickup_types: program
            .content
            .definitions
            .race_pickup_types
            .keys()
            .cloned()
            .collect(),
        admin_commands: admin_commands
            .map(|(name, info)| (name.into(), info.clone()))
            .collect(),
        recording: game.recording_path().map(|path| path.display().to_string()),
    }
}

fn faults_message(faults: &Diagnostics) -> ToClient<'_> {
    ToClient::Faults {
        faults: faults
            .iter()
            .filter(|fault| fault.severity == Severity::Error)
            .take(20)
            .map(Into::into)
            .collect(),
    }
}
