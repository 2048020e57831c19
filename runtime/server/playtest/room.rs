//! The playtest's room: one match at a time, which reloads when its files change.

use std::sync::mpsc::{Receiver, TryRecvError};
use std::time::{Duration, Instant};

use super::Playtest;
use super::editor::Editor;
use super::reporting::faults_message;
use super::rewinding::Rewinding;
use crate::files::record_to_free_name;
use crate::link::{Link, Request};
use crate::protocol::{FromClient, Role, ToClient, Workshop};
use crate::session::{Assets, Session};
use modloom_host::hosting::{Prepared, Reloader};
use modloom_host::{Diagnostics, Match, Notice};

/// How often the room looks for requests and for a reload between ticks.
const POLL_INTERVAL: Duration = Duration::from_millis(2);
/// How long a finished match plays on.
const INTERMISSION_SECONDS: f64 = 10.0;

pub(super) struct Room<R> {
    pub playtest: Playtest,
    pub session: Session,
    pub editor: Editor,
    pub rewinding: Rewinding,
    /// This callback passes notices to the program that runs the playtest.
    pub report: R,
    /// The errors that keep the newest files from loading.
    pub faults: Diagnostics,
    /// The workshop that designers were last sent.
    pub sent_workshop: Workshop,
    reloader: Option<Reloader>,
    /// Whether the reloader's next result begins a new match, instead of reloading the current one.
    wants_new_match: bool,
}

impl<R: FnMut(Notice)> Room<R> {
    pub fn new(mut playtest: Playtest, assets: Assets, report: R) -> Self {
        playtest.setup = playtest
            .setup
            .log_events()
            .rewindable()
            .leave_out_broken_mods();
        let mut room = Self {
            playtest,
            session: Session::new(assets),
            editor: Editor::default(),
            rewinding: Rewinding::default(),
            report,
            faults: Diagnostics::default(),
            sent_workshop: Workshop::default(),
            reloader: None,
            wants_new_match: true,
        };
        room.start_reloader();
        room
    }

    /// Handles requests, reloads and ticks until the server stops.
    pub fn run(mut self, inbox: &Receiver<Request>) {
        loop {
            let mut needs_publishing = false;
            match inbox.try_recv() {
                Ok(Request::Stop) | Err(TryRecvError::Disconnected) => break,
                Ok(request) => needs_publishing = self.handle_request(request),
                Err(TryRecvError::Empty) => self.sleep_until_next_poll(),
            }
            if let Some(prepared) = self.reloader.as_ref().and_then(Reloader::take) {
                self.apply_prepared(prepared);
                needs_publishing = true;
            }
            if self.session.advance_clock() {
                // The match waits for its first player, so that nobody misses the start while the
                // page loads.
                if !self.session.paused && !self.session.clients.is_empty() {
                    self.step();
                }
                needs_publishing = true;
            }
            if needs_publishing {
                self.publish();
            }
        }
        self.end_recording();
    }

    /// The room sleeps instead of waiting on its channel, because on Windows a sleep is exact and a
    /// wait on a channel goes in steps of 15.6 ms.
    fn sleep_until_next_poll(&self) {
        let until_tick = self
            .session
            .next_tick
            .saturating_duration_since(Instant::now());
        std::thread::sleep(until_tick.min(POLL_INTERVAL));
    }

    /// Starts a new reloader, which watches the library and prepares the playtest's map.
    pub fn start_reloader(&mut self) {
        let current_program = if self.wants_new_match {
            None
        } else {
            self.session.game().map(|game| game.program().clone())
        };
        let library = self.playtest.library.clone();
        let setup = self.playtest.setup.clone();
        match Reloader::start(library, setup, current_program) {
            Ok(reloader) => self.reloader = Some(reloader),
            Err(fault) => self.report_failure(fault.into()),
        }
    }

    /// Reloads the current match with the reloader's result, or begins a new match with it.
    fn apply_prepared(&mut self, prepared: Prepared) {
        if !self.wants_new_match
            && let Some(game) = self.session.game()
        {
            let has_reloaded = game.apply_prepared(prepared);
            if has_reloaded && let Err(faults) = self.restart_loop() {
                self.report_failure(faults);
            }
            return;
        }
        match prepared {
            Prepared::Offer(offer) => {
                let setup = &self.playtest.setup;
                if let Some(game) = offer.answer(|candidate, _| Match::start(setup, candidate)) {
                    self.begin(game);
                }
            }
            Prepared::Failure(faults) => {
                self.report_failure(faults);
                // The next map does not load, so the current one plays again.
                self.restart();
            }
        }
    }

    /// Starts the match again from its first tick, with the version that is running.
    pub fn restart(&mut self) {
        let Some(game) = self.session.game() else {
            return;
        };
        let program = game.program().clone();
        let earlier_faults = self.faults.clone();
        self.playtest.setup = game.setup().clone();
        let was_changing_map = self.wants_new_match;
        self.wants_new_match = false;
        match Match::start(&self.playtest.setup, program.into()) {
            Ok(game) => self.begin(game),
            Err(faults) => self.report_failure(faults),
        }
        if was_changing_map {
            // The old reloader is still preparing the other map.
            self.start_reloader();
        }
        // A restart does not mend the files on disk, so their errors are shown again.
        if earlier_faults.has_errors() {
            self.show_faults(earlier_faults);
        }
    }

    fn begin(&mut self, mut game: Match) {
        self.end_recording();
        if let Some(wanted) = &self.playtest.record {
            let notice = match record_to_free_name(&mut game, wanted) {
                Ok(path) => Notice::Recording(path),
                Err(fault) => Notice::Diagnostic(fault),
            };
            (self.report)(notice);
        }
        self.show_faults(Diagnostics::default());
        self.session.begin(game);
        self.wants_new_match = false;
        self.rewinding = Rewinding::default();
    }

    fn end_recording(&mut self) {
        if let Some(game) = self.session.game()
            && let Err(fault) = game.stop_recording()
        {
            (self.report)(Notice::Diagnostic(fault));
        }
    }

    /// Runs one tick. After the intermission, it moves on to the next match.
    pub fn step(&mut self) {
        self.sync_players_after_rewind();
        let is_over = self.session.step(self.playtest.bots, INTERMISSION_SECONDS);
        self.update_loop();
        if is_over && !self.rewinding.is_looping() && !self.wants_new_match {
            self.start_next_match();
        }
    }

    /// Starts loading the map that the match has chosen to follow it, or else restarts the match.
    fn start_next_match(&mut self) {
        let next = self
            .session
            .game()
            .and_then(|game| game.next_match().cloned());
        if let Some(next) = next {
            self.playtest.setup = self.playtest.setup.clone().on_map(next.map);
            self.wants_new_match = true;
            self.start_reloader();
        } else {
            self.restart();
        }
    }

    /// Handles a request, and returns whether clients should be updated before the next tick.
    fn handle_request(&mut self, request: Request) -> bool {
        match request {
            // `run` handles this request itself.
            Request::Stop => {}
            Request::Connect(link) => self.welcome(link),
            Request::Disconnect(number) => self.session.clients.disconnect(number),
            Request::Message(number, FromClient::Command { line }) => {
                self.session.command(number, &line);
            }
            Request::Message(number, FromClient::Design { id, request }) => {
                let reply = ToClient::reply(id, self.handle_design_request(request));
                if let Some(client) = self.session.clients.get(number) {
                    client.send(&reply);
                }
                return true;
            }
        }
        false
    }

    fn welcome(&mut self, link: Link) {
        let client = self.session.welcome(link);
        if client.link.role == Role::Designer {
            client.send(&faults_message(&self.faults));
            client.send(&ToClient::Workshop(&self.sent_workshop));
        }
    }

    /// Sends clients everything that has changed.
    fn publish(&mut self) {
        let events = self.session.publish_world();
        self.session.publish_hud_and_status(true);
        self.publish_log(&events);
        self.publish_workshop();
    }
}
