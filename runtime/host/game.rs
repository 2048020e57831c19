//! A running match: the world, its scripts and its bots.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Setup;
use super::bots::Bots;
use super::governor::{Governor, TickCost};
use super::history::History;
use super::loader::{Candidate, Loader};
use super::recording::Recorder;
use super::reloader::{Prepared, Reloader};
use modloom_content::{Bake, Diagnostic, Diagnostics, Name};
use modloom_mods::{Library, StorageAccess};
use modloom_script::{CommandInfo, Logged, Program, Report, Scripts, Usage, Value};
use modloom_sim::{
    Command, CommandError, Event, Handle, Hooks, Input, PlayerId, Request, Sim, Stage, TickLog, Verdict,
};

/// How long a running match waits for the top levels of a reload.
const RELOAD_TIME: Duration = Duration::from_millis(300);

/// Something that a match wants a person to know.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Notice {
    /// A mod called `print`.
    Print {
        /// The mod's name.
        package: Name,
        /// The line.
        text: String,
    },
    /// A script failed at a place where it had not failed before, or there is a warning.
    Diagnostic(Diagnostic),
    /// A reload took effect.
    Reloaded {
        /// The mods that changed. There are none if a broken edit was merely undone.
        mods: Vec<Name>,
        /// The time from starting to read the files until the new version was running.
        took: Duration,
    },
    /// A reload failed, and the old version plays on.
    ReloadFailed(Diagnostics),
    /// Some mods do not load. Each is left out or keeps the version that was running, and the others play.
    PassedOver(Diagnostics),
    /// A server has nothing to play until these faults are mended.
    LoadFailed(Diagnostics),
    /// A playtest has begun to record to this file.
    Recording(std::path::PathBuf),
}

/// One running match. It has no clock: the caller decides when to [`step`](Self::step).
pub struct Match {
    pub sim: Sim,
    pub scripts: Scripts,
    pub setup: Setup,
    pub(crate) bots: Bots,
    pub(crate) history: Option<History>,
    pub(crate) recorder: Option<Recorder>,
    pub(crate) recording_failure: Option<Diagnostic>,
    pub(crate) governor: Governor,
    logs: Vec<TickLog>,
    reloader: Option<Reloader>,
    /// The errors of the mods that were left out at the start, until the reloader has read those mods too.
    left_out: Option<String>,
    pub(crate) notices: Vec<Notice>,
}

impl Match {
    /// A match whose scripts have not run yet.
    pub fn new(setup: &Setup, program: Arc<Program>) -> Self {
        let (mut sim, recorder) = (Sim::new(setup.seed), setup.record.then(|| Recorder::new(setup, &program)));
        if setup.keeps_log() {
            sim.keep_log();
        }
        let mut scripts = Scripts::new(program, setup.seed, setup.extensions.as_slice().into());
        scripts.storage = StorageAccess::new(setup.storage.clone().unwrap_or_default(), setup.rewindable);
        scripts.journal.log = setup.log_events.then(Vec::new);
        scripts.journal.taped = setup.record.then(Vec::new);
        Self {
            sim,
            history: setup.rewindable.then(History::default),
            recorder,
            recording_failure: None,
            governor: Governor::new(),
            logs: Vec::new(),
            scripts,
            setup: setup.clone(),
            bots: Bots::default(),
            reloader: None,
            left_out: None,
            notices: Vec::new(),
        }
    }

    /// Runs the scripts' top levels, and begins the match.
    pub fn start(setup: &Setup, candidate: Candidate) -> Result<Self, Diagnostics> {
        let mut game = Self::new(setup, candidate.program);
        game.warn(&candidate.warnings);
        game.load()?;
        game.begin();
        game.left_out = Some(candidate.passed_over.summary());
        game.report_passed_over(candidate.passed_over);
        Ok(game)
    }

    pub fn load(&mut self) -> Result<(), Diagnostics> {
        self.scripts.load(&mut self.sim)
    }

    pub fn begin(&mut self) {
        self.scripts.begin(&mut self.sim);
    }

    fn warn(&mut self, warnings: &Diagnostics) {
        warnings.iter().for_each(|warning| self.scripts.journal.report(Report::Diagnostic(warning.clone())));
    }

    /// Advances one tick. A reload that is ready takes effect first.
    pub fn step(&mut self) {
        self.step_staged(|_| {});
    }

    /// Like [`Self::step`], and calls `entering` as each stage of the tick begins, so that stages can be timed.
    pub fn step_staged(&mut self, entering: impl FnMut(Stage)) {
        struct Staged<'a, F>(&'a mut Scripts, F);
        impl<F: FnMut(Stage)> Hooks for Staged<'_, F> {
            fn handle(&mut self, sim: &mut Sim, event: &Event) -> Verdict {
                self.0.handle(sim, event)
            }
            fn end_tick(&mut self, sim: &mut Sim) {
                self.0.end_tick(sim);
            }
            fn enter(&mut self, stage: Stage) {
                self.1(stage);
            }
        }

        self.apply_pending_reload();
        let started = Instant::now();
        self.repeat_requests();
        for (bot, controls, is_lost) in self.bots.play(&self.sim, self.scripts.map_version) {
            drop(self.set_input(bot, controls));
            if is_lost {
                // A gametype without this command leaves it where it is.
                drop(self.command(bot, "respawn"));
            }
        }
        self.scripts.begin_turn();
        self.sim.step(&mut Staged(&mut self.scripts, entering));
        self.save();
        if let Some(log) = self.sim.take_log() {
            self.file(log);
        }
        let (fuel, waited) = self.scripts.used_in_turn();
        let elapsed = started.elapsed() + std::mem::take(&mut self.governor.host_work);
        self.govern(&TickCost { elapsed, fuel, waited, is_overloaded: self.sim.is_overloaded() });
    }

    /// Hands a tick's log to all that keep it.
    fn file(&mut self, log: TickLog) {
        let events = self.scripts.journal.taped.as_mut().map(std::mem::take).unwrap_or_default();
        self.remember(&log, &events);
        self.logs.extend(self.setup.log_ticks.then(|| log.clone()));
        if let Some(mut recorder) = self.recorder.take() {
            recorder.add(self, log, &events);
            if let Some(failure) = recorder.take_failure() {
                self.notices.push(Notice::Diagnostic(failure.clone()));
                self.recording_failure = Some(failure);
            }
            // Without its file, a recording would only fill the memory.
            self.recorder = Some(recorder).filter(|recorder| self.setup.rewindable || !recorder.has_lost_its_file());
        }
    }

    /// The log of each tick since the last call. There are none without [`Setup::log_ticks`].
    pub fn take_logs(&mut self) -> Vec<TickLog> {
        std::mem::take(&mut self.logs)
    }

    /// Goes on from a world that was rolled back and replayed up to the present tick. Scripts keep their `State`.
    /// A recording of the match still plays, and verifies only up to here.
    pub fn set_world(&mut self, world: Sim) {
        self.sim = world;
        if self.setup.keeps_log() {
            self.sim.keep_log();
        }
    }

    /// Does again what was asked in another run. What no longer makes sense is passed over.
    pub(crate) fn grant(&mut self, request: Request) {
        match request {
            Request::Input(player, input) => drop(self.set_input(player, input)),
            Request::Apply(command) => drop(self.apply(command)),
            Request::TimeOut => self.time_out(),
            Request::Line { player, line, trusted } => drop(self.run_line(player, &line, trusted)),
        }
    }

    fn run_line(&mut self, player: Option<PlayerId>, line: &str, trusted: bool) -> Result<(), String> {
        self.sim.log_request(|| Request::Line {
            player,
            line: line[..line.floor_char_boundary(2_000)].into(),
            trusted,
        });
        self.scripts.run_command(&mut self.sim, player, line, trusted)
    }

    /// Ends the match, unless it is over. Scripts get `game:time_up`, and the result has `timedOut = true`.
    pub fn time_out(&mut self) {
        if self.result().is_none() {
            self.sim.log_request(|| Request::TimeOut);
            self.scripts.time_out(&mut self.sim);
        }
    }

    /// Lets what scripts have stored go to disk. This happens between ticks, so that a tick is saved whole or not at all.
    fn save(&mut self) {
        self.notices.extend(self.scripts.storage.save().map(Notice::Diagnostic));
    }

    /// The world, to read.
    pub fn world(&self) -> &Sim {
        &self.sim
    }

    /// Changes the world, and delivers the events that this causes.
    pub fn apply(&mut self, command: Command) -> Result<Option<Handle>, CommandError> {
        let made = self.sim.apply_for_host(command)?;
        self.scripts.begin_turn();
        self.sim.deliver(&mut self.scripts);
        self.sim.log_quiet();
        Ok(made)
    }

    /// Adds a player. Its `key` stands for it across reconnects and matches, so it must not be the player's to choose.
    pub fn join(&mut self, name: &str, key: &str) -> PlayerId {
        self.add_player(name, key, false)
    }

    /// Adds a player that the runtime drives.
    pub fn add_bot(&mut self) -> PlayerId {
        let number = self.bots.next_number();
        let player = self.add_player(&format!("Bot {number}"), &format!("bot:{number}"), true);
        self.bots.add(player, self.setup.seed);
        player
    }

    fn add_player(&mut self, name: &str, key: &str, is_bot: bool) -> PlayerId {
        match self.apply(Command::Join { name: name.into(), key: key.into(), is_bot }) {
            Ok(Some(Handle::Player(player))) => player,
            _ => unreachable!("joining makes a player, and cannot fail"),
        }
    }

    /// Sets a player's input, which holds until it is replaced.
    pub fn set_input(&mut self, player: PlayerId, input: impl Into<Input>) -> Result<(), CommandError> {
        self.sim.set_input(player, input.into())
    }

    /// Runs a line that a player typed, such as `respawn`.
    pub fn command(&mut self, player: PlayerId, line: &str) -> Result<(), String> {
        self.run_line(Some(player), line, false)
    }

    /// Runs a line from the operator's or designer's console, which may use `admin` commands too.
    pub fn admin_command(&mut self, player: Option<PlayerId>, line: &str) -> Result<(), String> {
        self.run_line(player, line, true)
    }

    /// The commands that scripts offer, by name.
    pub fn commands(&self) -> impl Iterator<Item = (&str, &CommandInfo)> {
        self.scripts.commands()
    }

    /// Watches the folders of `library`. From now on a saved file is prepared on another thread, and takes effect
    /// at the next step.
    pub fn watch(&mut self, library: Library) -> Result<(), Diagnostic> {
        self.reloader = Some(Reloader::start(library, self.setup.clone(), Some(self.scripts.program.clone()))?);
        Ok(())
    }

    /// Reads the mods again and reloads at once. Gives the names of those that changed. If it fails, nothing has.
    pub fn reload(&mut self, library: &mut Library) -> Result<Vec<Name>, Diagnostics> {
        let started = Instant::now();
        let setup = self.setup.clone();
        let running = self.scripts.program.clone();
        let outcome = library.read_each().and_then(|survey| {
            Loader::new(&setup, library, Some(&running))
                .load(survey, |candidate| self.switch(candidate.patient(), started))
        });
        outcome.inspect_err(|faults| self.report_failed_reload(faults.clone()))
    }

    fn apply_pending_reload(&mut self) {
        if let Some(prepared) = self.reloader.as_ref().and_then(Reloader::take) {
            self.take_in(prepared);
        }
    }

    /// Reloads with what the reloader has prepared, and says whether that worked. The outcome is among the notices.
    pub fn take_in(&mut self, prepared: Prepared) -> bool {
        match prepared {
            Prepared::Offer(offer) => offer.answer(|candidate, started| self.switch(candidate, started)).is_some(),
            Prepared::Failure(faults) => {
                if self.left_out.take() != Some(faults.summary()) {
                    self.report_failed_reload(faults);
                }
                false
            }
        }
    }

    /// Moves the match to other mods. If that fails, nothing has changed, and the caller reports it.
    pub fn switch(&mut self, candidate: Candidate, started: Instant) -> Result<Vec<Name>, Diagnostics> {
        let patience = RELOAD_TIME.mul_f64(candidate.program.budget.generosity());
        let deadline = (!candidate.is_patient).then(|| Instant::now() + patience);
        let mods = self.scripts.reload(&mut self.sim, candidate.program, deadline)?;
        self.governor.reset();
        self.left_out = None;
        self.warn(&candidate.warnings);
        self.gather_notices();
        self.notices.push(Notice::Reloaded { mods: mods.clone(), took: started.elapsed() });
        self.report_passed_over(candidate.passed_over);
        Ok(mods)
    }

    pub fn report_failed_reload(&mut self, faults: Diagnostics) {
        self.scripts.reload_failed(&mut self.sim, &faults);
        self.gather_notices();
        self.notices.push(Notice::ReloadFailed(faults));
    }

    fn report_passed_over(&mut self, faults: Diagnostics) {
        if faults.has_errors() {
            self.notices.push(Notice::PassedOver(faults));
        }
    }

    fn gather_notices(&mut self) {
        self.notices.extend(self.scripts.journal.reports.drain(..).map(|report| match report {
            Report::Print { package, text } => Notice::Print { package, text },
            Report::Diagnostic(diagnostic) => Notice::Diagnostic(diagnostic),
        }));
    }

    /// What has been printed, gone wrong or been reloaded since the last call.
    pub fn take_notices(&mut self) -> Vec<Notice> {
        self.save();
        self.gather_notices();
        std::mem::take(&mut self.notices)
    }

    /// The events since the last call, apart from `game:tick`. There are none without [`Setup::log_events`].
    pub fn take_events(&mut self) -> Vec<Logged> {
        self.scripts.journal.log.as_mut().map(std::mem::take).unwrap_or_default()
    }

    /// How often each event has been delivered, apart from `game:tick`.
    pub fn event_counts(&self) -> BTreeMap<&str, u64> {
        self.scripts.journal.counts()
    }

    /// How many times scripts have failed, repeats included.
    pub fn script_errors(&self) -> u64 {
        self.scripts.journal.errors
    }

    /// Each place at which the scripts that are running have failed: the first error there, and how many there were.
    pub fn failing_places(&self) -> impl Iterator<Item = (&Diagnostic, u64)> {
        self.scripts.journal.failing.values().map(|(first, count)| (first, *count))
    }

    /// What a script gave to `Game.finish`, once one has.
    pub fn result(&self) -> Option<&Value> {
        self.scripts.result.as_deref()
    }

    /// A copy of a mod's `State`.
    pub fn state(&self, package: &str) -> Result<Value, String> {
        self.scripts.state(package)
    }

    /// The fuel and memory that each mod and each of its handlers has used.
    pub fn usage(&self) -> Vec<Usage> {
        self.scripts.usage()
    }

    /// Runs a Lua expression, or some statements, inside a mod. Gives what they return.
    pub fn evaluate(&mut self, package: &str, code: &str) -> Result<Vec<Value>, String> {
        self.scripts.evaluate(&mut self.sim, package, code)
    }

    /// What scripts have put on a player's screen: a list of labels, menus and scoreboards, each with its `id`.
    pub fn hud(&self, player: Option<PlayerId>) -> serde_json::Value {
        self.scripts.hud.seen_by(player).into_iter().map(|shown| shown.to_json()).collect()
    }

    /// A number that changes whenever anybody's HUD does.
    pub fn hud_version(&self) -> u64 {
        self.scripts.hud.version()
    }

    /// The texts of `player:notify` since the last call.
    pub fn take_notifications(&mut self) -> Vec<(PlayerId, String)> {
        self.scripts.hud.take_notices().collect()
    }

    /// How many timers are pending, and how many bytes of Lua memory are live. It collects all garbage first.
    pub fn footprint(&self) -> (usize, usize) {
        self.scripts.footprint()
    }

    /// The map, with the elements that scripts have declared.
    pub fn bake(&self) -> &Bake {
        &self.scripts.bake
    }
}
