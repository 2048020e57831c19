//! A running match: the world, its scripts and its bots.

mod changing;
mod reading;

use std::sync::Arc;
use std::time::{Duration, Instant};

use modloom_content::{Diagnostic, Diagnostics, Name};
use modloom_mods::StorageAccess;
use modloom_script::{Program, Scripts};
use modloom_sim::{Event, Hooks, Request, Sim, Stage, TickLog, Verdict};

use crate::Setup;
use crate::bots::Bots;
use crate::governor::{Governor, TickCost};
use crate::history::History;
use crate::loader::Candidate;
use crate::recording::Recorder;
use crate::reloader::Reloader;
use crate::sendable::OwnedScripts;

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
    /// Some mods do not load. Each is left out or keeps the version that was running, and the
    /// others play.
    PassedOver(Diagnostics),
    /// A server has nothing to play until these faults are mended.
    LoadFailed(Diagnostics),
    /// A playtest has begun to record to this file.
    Recording(std::path::PathBuf),
}

/// One running match. It has no clock: the caller decides when to [`step`](Self::step). It can move
/// between threads.
pub struct Match {
    pub(crate) sim: Sim,
    pub(crate) scripts: OwnedScripts,
    pub(crate) setup: Setup,
    pub(crate) bots: Bots,
    pub(crate) history: Option<History>,
    pub(crate) recorder: Option<Recorder>,
    pub(crate) recording_failure: Option<Diagnostic>,
    pub(crate) governor: Governor,
    logs: Vec<TickLog>,
    pub(crate) reloader: Option<Reloader>,
    /// The errors of the mods that were left out at the start, until the reloader has read those
    /// mods too.
    pub(crate) errors_at_start: Option<String>,
    pub(crate) notices: Vec<Notice>,
}

/// The scripts as hooks, with a function that is told of each stage of the tick.
struct StageWatcher<'a, F> {
    scripts: &'a mut Scripts,
    entering: F,
}

impl<F: FnMut(Stage)> Hooks for StageWatcher<'_, F> {
    fn handle(&mut self, sim: &mut Sim, event: &Event) -> Verdict {
        self.scripts.handle(sim, event)
    }

    fn end_tick(&mut self, sim: &mut Sim) {
        self.scripts.end_tick(sim);
    }

    fn enter(&mut self, stage: Stage) {
        (self.entering)(stage);
    }
}

impl Match {
    /// Creates a match whose scripts have not run yet. [`Self::load`] and [`Self::begin`] then
    /// start it.
    pub fn new(setup: &Setup, program: Arc<Program>) -> Self {
        let sim = Sim::new(program.content.api.registry().clone(), setup.seed);
        let recorder = setup.record.then(|| Recorder::new(setup, &program));
        let mut scripts = OwnedScripts::new(program, setup.seed);
        scripts.storage =
            StorageAccess::new(setup.storage.clone().unwrap_or_default(), setup.rewindable);
        scripts.journal.log = setup.log_events.then(Vec::new);
        scripts.journal.to_record = setup.record.then(Vec::new);
        Self {
            sim: setup.with_new_log(sim),
            history: setup.rewindable.then(History::default),
            recorder,
            recording_failure: None,
            governor: Governor::new(),
            logs: Vec::new(),
            scripts,
            setup: setup.clone(),
            bots: Bots::default(),
            reloader: None,
            errors_at_start: None,
            notices: Vec::new(),
        }
    }

    /// Creates a match from mods that are prepared, runs their top levels, and begins it.
    pub fn start(setup: &Setup, candidate: Candidate) -> Result<Self, Diagnostics> {
        let mut game = Self::new(setup, candidate.program);
        game.warn(&candidate.warnings);
        game.load()?;
        game.begin();
        game.errors_at_start = Some(candidate.passed_over.summary());
        game.report_passed_over(candidate.passed_over);
        Ok(game)
    }

    /// Runs the top levels of a match from [`Self::new`].
    pub fn load(&mut self) -> Result<(), Diagnostics> {
        self.scripts.load(&mut self.sim)
    }

    /// Tells the mods of a loaded match that they have started, and begins its first round.
    pub fn begin(&mut self) {
        self.scripts.begin(&mut self.sim);
    }

    /// Advances one tick. A reload that is ready takes effect first.
    pub fn step(&mut self) {
        self.step_staged(|_| {});
    }

    /// Does as [`Self::step`] does, and calls `entering` as each stage of the tick begins, so that
    /// stages can be timed.
    pub fn step_staged(&mut self, entering: impl FnMut(Stage)) {
        self.apply_pending_reload();
        let started = Instant::now();
        self.repeat_requests();
        self.play_bots();
        self.scripts.begin_turn();
        self.sim.step(&mut StageWatcher {
            scripts: &mut self.scripts,
            entering,
        });
        self.save_storage();
        if let Some(log) = self.sim.take_log() {
            self.publish_tick_log(log);
        }
        let (fuel, waited) = self.scripts.used_in_turn();
        let elapsed = started.elapsed() + std::mem::take(&mut self.governor.host_work);
        self.govern(&TickCost {
            elapsed,
            fuel,
            waited,
            is_overloaded: self.sim.is_overloaded(),
        });
    }

    fn play_bots(&mut self) {
        for decision in self.bots.play(&self.sim, self.scripts.map_version) {
            // This is refused only if the command of an earlier bot has made this one leave.
            self.set_input(decision.player, decision.controls).ok();
            if decision.is_lost
                && let Some(rescue) = self
                    .sim
                    .definitions()
                    .game_defaults()
                    .rescue_command
                    .clone()
            {
                // A gametype without this command leaves the bot where it is.
                self.command(decision.player, &rescue).ok();
            }
        }
    }

    /// Sends the tick's log to the rewind history, the host and the recorder.
    fn publish_tick_log(&mut self, log: TickLog) {
        let events = self
            .scripts
            .journal
            .to_record
            .as_mut()
            .map(std::mem::take)
            .unwrap_or_default();
        self.remember(&log, &events);
        if self.setup.log_ticks {
            self.logs.push(log.clone());
        }
        let Some(mut recorder) = self.recorder.take() else {
            return;
        };
        recorder.add(self, log, &events);
        if let Some(failure) = recorder.take_failure() {
            self.notices.push(Notice::Diagnostic(failure.clone()));
            self.recording_failure = Some(failure);
        }
        // Without its file, a recording would only fill the memory.
        if self.setup.rewindable || !recorder.has_lost_its_file() {
            self.recorder = Some(recorder);
        }
    }

    /// Takes the log of each tick since the last call. There are none without [`Setup::log_ticks`].
    pub fn take_logs(&mut self) -> Vec<TickLog> {
        std::mem::take(&mut self.logs)
    }

    /// Goes on from a world that was rolled back and replayed up to the present tick. Scripts keep
    /// their `State`. A recording of the match still plays, and verifies only up to here.
    pub fn set_world(&mut self, world: Sim) {
        self.sim = world;
        if self.setup.keeps_log() {
            self.sim.resume_log();
        }
        self.scripts.release_removed_elements(&self.sim);
    }

    /// Ends the match, unless it is over. Scripts get `game:time_up`, and the result has
    /// `timedOut = true`.
    pub fn time_out(&mut self) {
        if self.result().is_none() {
            self.sim.log_request(|| Request::TimeOut);
            self.scripts.time_out(&mut self.sim);
        }
    }

    /// Lets what scripts have stored go to disk. This happens between ticks, so that a tick is
    /// saved whole or not at all.
    fn save_storage(&mut self) {
        if let Some(failure) = self.scripts.storage.save() {
            self.notices.push(Notice::Diagnostic(failure));
        }
    }
}
