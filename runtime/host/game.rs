//! A running match: the world, its scripts and its bots.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use modloom_content::{Bake, BakedElement, Diagnostic, Diagnostics, Name};
use modloom_mods::{Package, StorageAccess};
use modloom_script::{
    CommandInfo, HudEntry, Logged, NextMatch, Program, Report, RotationEntry, Scripts, Usage, Value,
};
use modloom_sim::{
    Command, CommandError, ElementIndex, Event, Handle, Hooks, HostEvent, Input, PlayerId, Request,
    Sim, Stage, TickLog, Verdict,
};

use crate::Setup;
use crate::bots::Bots;
use crate::governor::{Governor, TickCost};
use crate::history::History;
use crate::loader::Candidate;
use crate::recording::Recorder;
use crate::reloader::Reloader;
use crate::sendable::OwnedScripts;

/// How much of a typed line the log keeps, in bytes. That is more than a command may have.
const LOGGED_LINE_BYTES: usize = 2_000;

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

/// The scripts as hooks, with the verdict on the first event that they were given.
struct VerdictWatcher<'a> {
    scripts: &'a mut Scripts,
    first: Option<Verdict>,
}

impl Hooks for VerdictWatcher<'_> {
    fn handle(&mut self, sim: &mut Sim, event: &Event) -> Verdict {
        let verdict = self.scripts.handle(sim, event);
        self.first.get_or_insert(verdict);
        verdict
    }
}

/// Starting and stepping.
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
        self.sim = self.setup.with_new_log(world);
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

/// Changing the match between two ticks.
impl Match {
    /// Changes the world, and delivers the events that this causes.
    pub fn apply(&mut self, command: Command) -> Result<Option<Handle>, CommandError> {
        let removes_element = matches!(command, Command::RemoveElement(_));
        let made = self.sim.apply_for_host(command)?;
        if removes_element {
            self.scripts.release_removed_elements(&self.sim);
        }
        self.deliver();
        Ok(made)
    }

    /// Emits an event of a registered type, and delivers it. It returns false if a handler has
    /// cancelled the event.
    pub fn emit<E: HostEvent>(&mut self, event: &E) -> Result<bool, CommandError> {
        self.sim.apply_for_host(Command::emit(event))?;
        Ok(self.deliver() != Some(Verdict::Cancel))
    }

    /// Hands the world's waiting events to the scripts, and returns the verdict on the first of
    /// them.
    fn deliver(&mut self) -> Option<Verdict> {
        self.scripts.begin_turn();
        let mut hooks = VerdictWatcher {
            scripts: &mut self.scripts,
            first: None,
        };
        self.sim.deliver(&mut hooks);
        self.sim.log_end_of_deliveries();
        hooks.first
    }

    /// Adds an element, which is written as in a map. Scripts and clients see it as one that a
    /// script has added.
    pub fn add_element(&mut self, element: serde_json::Value) -> Result<(), Diagnostic> {
        let baked = self.scripts.bake_for_host(element.clone())?;
        // A rerun bakes the element again, since its mods may differ.
        self.sim.log_request(|| Request::AddElement(element));
        self.sim
            .apply(Command::AddElement(baked.into()))
            .map_err(|cause| Diagnostic::error(cause.to_string()))?;
        self.deliver();
        Ok(())
    }

    /// Adds a player. Its `key` stands for it across reconnects and matches, so it must not be the
    /// player's to choose.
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
        let made = self.apply(Command::Join {
            name: name.into(),
            key: key.into(),
            is_bot,
        });
        made.ok()
            .flatten()
            .and_then(Handle::player)
            .expect("joining makes a player, and cannot fail")
    }

    /// Sets a player's input, which holds until it is replaced.
    pub fn set_input(
        &mut self,
        player: PlayerId,
        input: impl Into<Input>,
    ) -> Result<(), CommandError> {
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

    fn run_line(
        &mut self,
        player: Option<PlayerId>,
        line: &str,
        trusted: bool,
    ) -> Result<(), String> {
        let logged = &line[..line.floor_char_boundary(LOGGED_LINE_BYTES)];
        self.sim.log_request(|| Request::Line {
            player,
            line: logged.into(),
            trusted,
        });
        self.scripts
            .run_command(&mut self.sim, player, line, trusted)
    }

    /// Does again what was asked in another run.
    pub(crate) fn repeat(&mut self, request: Request) {
        // A request that no longer makes sense in this run is passed over.
        match request {
            Request::Input(player, input) => {
                self.set_input(player, input).ok();
            }
            Request::Apply(command) => {
                self.apply(command).ok();
            }
            Request::AddElement(element) => {
                self.add_element(element).ok();
            }
            Request::Line {
                player,
                line,
                trusted,
            } => {
                self.run_line(player, &line, trusted).ok();
            }
            Request::TimeOut => self.time_out(),
        }
    }

    /// Runs a Lua expression, or some statements, inside a mod. It returns their results.
    pub fn evaluate(&mut self, package: &str, code: &str) -> Result<Vec<Value>, String> {
        self.scripts.evaluate(&mut self.sim, package, code)
    }

    /// Sets what `Game.rotation` and `Game.maps` give. Without a rotation, every map is an entry.
    pub fn set_rotation(&mut self, rotation: Option<Vec<RotationEntry>>) {
        self.scripts.rotation = rotation;
    }

    /// Keeps the scripts of this version of a mod from running in this match. The rest of the mod
    /// still counts.
    pub fn leave_out_scripts(&mut self, package: &Package) {
        self.scripts
            .left_out
            .insert((package.name().clone(), package.hash));
    }
}

/// Reading the match.
impl Match {
    /// The world.
    pub fn world(&self) -> &Sim {
        &self.sim
    }

    /// What the match was started with.
    pub fn setup(&self) -> &Setup {
        &self.setup
    }

    /// The mods, the map and the gametype that are running.
    pub fn program(&self) -> &Arc<Program> {
        &self.scripts.program
    }

    /// The map, with the elements that scripts have declared.
    pub fn bake(&self) -> &Bake {
        &self.scripts.bake
    }

    /// Finds an element of the map, or one that was added during play.
    pub fn element(&self, id: &str) -> Option<&BakedElement> {
        self.scripts.element(&self.sim, id).map(Arc::as_ref)
    }

    /// Lists the elements of the map and then those that were added during play, each with its
    /// index in the world.
    pub fn elements(&self) -> impl Iterator<Item = (ElementIndex, &BakedElement)> {
        let baked = self
            .bake()
            .elements()
            .filter_map(|element| Some((self.sim.element_or_removed(element.id())?, element)));
        baked.chain(
            self.sim
                .added_elements()
                .iter()
                .map(|(index, element)| (*index, &**element)),
        )
    }

    /// Lists the commands that scripts offer, by name.
    pub fn commands(&self) -> impl Iterator<Item = (&str, &CommandInfo)> {
        self.scripts.commands()
    }

    /// Takes what has been printed, gone wrong or been reloaded since the last call.
    pub fn take_notices(&mut self) -> Vec<Notice> {
        self.save_storage();
        self.gather_notices();
        std::mem::take(&mut self.notices)
    }

    pub(crate) fn warn(&mut self, warnings: &Diagnostics) {
        for warning in warnings.iter() {
            self.scripts
                .journal
                .report(Report::Diagnostic(warning.clone()));
        }
    }

    /// Moves what the scripts have reported to the end of the notices.
    pub(crate) fn gather_notices(&mut self) {
        for report in self.scripts.journal.reports.drain(..) {
            self.notices.push(match report {
                Report::Print { package, text } => Notice::Print { package, text },
                Report::Diagnostic(diagnostic) => Notice::Diagnostic(diagnostic),
            });
        }
    }

    /// Takes the events since the last call, apart from `game:tick`. There are none without
    /// [`Setup::log_events`].
    pub fn take_events(&mut self) -> Vec<Logged> {
        self.scripts
            .journal
            .log
            .as_mut()
            .map(std::mem::take)
            .unwrap_or_default()
    }

    /// Returns how often each event has been delivered, apart from `game:tick`.
    pub fn event_counts(&self) -> BTreeMap<&str, u64> {
        self.scripts.journal.counts()
    }

    /// How many times scripts have failed, repeats included.
    pub fn script_errors(&self) -> u64 {
        self.scripts.journal.errors
    }

    /// Lists each place at which the running scripts have failed: the first error there, and how
    /// many there were.
    pub fn failing_places(&self) -> impl Iterator<Item = (&Diagnostic, u64)> {
        self.scripts.journal.failing_places()
    }

    /// Whether the scripts of a mod are left out, since [`Self::leave_out_scripts`] has named its
    /// present version.
    pub fn has_left_out_scripts(&self) -> bool {
        let packages = &self.scripts.program.content.packages;
        self.scripts.left_out.iter().any(|(name, hash)| {
            packages
                .get(name)
                .is_some_and(|package| package.hash == *hash)
        })
    }

    /// What a script gave to `Game.finish`, once one has.
    pub fn result(&self) -> Option<&Value> {
        self.scripts.result.as_deref()
    }

    /// What a script has chosen to play after this match, if one has.
    pub fn next_match(&self) -> Option<&NextMatch> {
        self.scripts.next_match.as_ref()
    }

    /// Returns a copy of a mod's `State`.
    pub fn state(&self, package: &str) -> Result<Value, String> {
        self.scripts.state(package)
    }

    /// Returns the fuel and memory that each mod and each of its handlers has used.
    pub fn usage(&self) -> Vec<Usage> {
        self.scripts.usage()
    }

    /// Lists what scripts have put on a player's screen, or else on every screen, in the order of
    /// mods and ids.
    pub fn hud_entries(&self, player: Option<PlayerId>) -> Vec<&Arc<HudEntry>> {
        self.scripts.hud.seen_by(player)
    }

    /// Returns the same as JSON: a list of labels, menus and scoreboards, each with its `id`.
    pub fn hud(&self, player: Option<PlayerId>) -> serde_json::Value {
        self.hud_entries(player)
            .into_iter()
            .map(|entry| entry.to_json())
            .collect()
    }

    /// A number that changes whenever anybody's HUD does.
    pub fn hud_version(&self) -> u64 {
        self.scripts.hud.version()
    }

    /// Takes the texts of `player:notify` since the last call.
    pub fn take_notifications(&mut self) -> Vec<(PlayerId, String)> {
        self.scripts.hud.take_notices().collect()
    }

    /// Returns how many timers are pending, and how many bytes of Lua memory are live. It collects
    /// all garbage first.
    pub fn footprint(&self) -> (usize, usize) {
        self.scripts.footprint()
    }
}
