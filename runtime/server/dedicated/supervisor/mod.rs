//! The thread that watches the mods folder and the config file, and keeps the rooms up to date.

mod apply;
mod toggle;

use std::collections::{BTreeSet, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

pub use self::toggle::{ModToggle, ToggleAction};
use super::config::Config;
use super::config_file::ConfigFile;
use super::good_mods::GoodMods;
use super::handle::send_reply;
use super::mod_versions::ModVersions;
use super::overview::problems_of;
use super::prepared_entry::EntryPreparer;
use super::prepared_rotation::PreparedRotation;
use super::recordings::Pruner;
use super::selection::Selection;
use super::state::ServerState;
use super::trials::{Trial, TrialRunner};
use modloom_host::hosting::Watcher;
use modloom_host::{Diagnostic, Diagnostics, Library, Setup};

/// How often the supervisor reads the config file, which may be replaced or made at any time.
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// How long the supervisor waits before it tries again to write the copies of good mods.
const SAVE_RETRY_DELAY: Duration = Duration::from_secs(5);

/// What has been decided for one state of the mods folder and one config.
#[derive(Default)]
struct Outcome {
    mod_versions: ModVersions,
    prepared: PreparedRotation,
    /// The trials that have yet to run. Until they have, the new versions play but do not count as
    /// good.
    postponed: VecDeque<Trial>,
}

/// A failure to write the copies of the good mods.
struct SaveFailure {
    message: String,
    time: Instant,
}

pub struct Supervisor {
    state: Arc<ServerState>,
    watcher: Watcher,
    /// What every match starts from, without the limits of the config.
    base: Setup,
    config_file: ConfigFile,
    /// The mods that the operator has disabled in every room.
    disabled: BTreeSet<String>,
    good_mods: GoodMods,
    /// Whether the mods folder has held a mod at any time since the start.
    has_seen_mods: bool,
    trial_runner: TrialRunner,
    /// The outcome that the rooms are playing.
    current: Outcome,
    /// Why the present state of the mods folder is not in use.
    load_faults: Option<Diagnostics>,
    save_failure: Option<SaveFailure>,
    pruner: Pruner,
}

impl Supervisor {
    /// Loads the mods and opens the rooms. The first start on a data folder fails if nothing of the
    /// rotation can be played. A server that has run before starts with whatever it can play.
    pub fn start(
        state: Arc<ServerState>,
        library: Library,
        base: Setup,
        config_file: ConfigFile,
    ) -> Result<Self, Diagnostics> {
        // A server may have hundreds of maps, and plays few at a time.
        let library = library.with_packed_files();
        let mut supervisor = Self {
            watcher: Watcher::new(library),
            trial_runner: TrialRunner::new(EntryPreparer::new(base.clone())),
            base,
            config_file,
            disabled: state.persisted.get().disabled_mods,
            good_mods: GoodMods::open(&state.data),
            has_seen_mods: false,
            current: Outcome::default(),
            load_faults: None,
            save_failure: None,
            pruner: Pruner::new(),
            state,
        };
        if let Err(faults) = supervisor.open_rooms() {
            return Err(supervisor.with_disabled_mods_hint(faults));
        }
        Ok(supervisor)
    }

    fn open_rooms(&mut self) -> Result<(), Diagnostics> {
        let outcome = self.first_outcome()?;
        if !self.good_mods.has_run {
            self.require_playable_rotation(&outcome)?;
        }
        if self.config_file.faults.is_none() {
            self.config_file.accept();
        }
        self.apply_outcome(outcome);
        Ok(())
    }

    /// Selects the mods for the config, or for the last good config if that fails.
    fn first_outcome(&mut self) -> Result<Outcome, Diagnostics> {
        let disabled = self.disabled.clone();
        let faults = match self.select(&self.state.config(), &disabled) {
            Ok(outcome) => return Ok(outcome),
            Err(faults) => faults,
        };
        let last_good = self.config_file.fall_back(faults)?;
        let outcome = self.select(&last_good, &disabled)?;
        self.state.set_config(last_good);
        Ok(outcome)
    }

    /// Fails unless some room can play an entry of its configured rotation.
    fn require_playable_rotation(&self, outcome: &Outcome) -> Result<(), Diagnostics> {
        if outcome
            .prepared
            .rooms
            .iter()
            .any(|room| !room.uses_fallback)
        {
            return Ok(());
        }
        let mut faults = Diagnostics::default();
        for problem in problems_of(
            &outcome.mod_versions,
            &outcome.prepared,
            &self.state.config(),
        ) {
            faults.push(Diagnostic::error(problem));
        }
        faults.push(Diagnostic::error("nothing in the rotation can be played"));
        Err(faults)
    }

    /// Adds the names of the disabled mods to the faults of a start, since they may be the cause.
    fn with_disabled_mods_hint(&self, mut faults: Diagnostics) -> Diagnostics {
        if !self.disabled.is_empty() {
            let names: Vec<&str> = self.disabled.iter().map(String::as_str).collect();
            let hint = Diagnostic::error(format!("these mods are disabled: {}", names.join(", ")));
            faults.push(hint.with_help("see decisions.json in the data folder"));
        }
        faults
    }

    /// Runs until the server stops.
    pub fn run(mut self, mod_toggles: &Receiver<ModToggle>) {
        while !self.state.is_stopping() {
            if self.poll_for_changes() {
                self.reload_files();
            }
            for toggle in mod_toggles.try_iter() {
                let result = self.toggle_mod(&toggle.name, toggle.action);
                send_reply(&toggle.reply, result);
            }
            if let Some(failure) = &self.save_failure
                && failure.time.elapsed() > SAVE_RETRY_DELAY
            {
                self.save_good_mods();
                self.publish_overview();
            }
            self.pruner.prune(&self.state);
        }
    }

    /// Waits a moment for the mods to change, or spends that time on postponed trials. Returns
    /// whether the mods must be selected again.
    fn poll_for_changes(&mut self) -> bool {
        let has_trials = !self.current.postponed.is_empty();
        let timeout = if has_trials {
            Duration::ZERO
        } else {
            POLL_INTERVAL
        };
        let mods_changed = self.watcher.wait(timeout);
        let mut trials_ended = false;
        if has_trials && !mods_changed {
            self.run_postponed_trials();
            trials_ended = self.current.postponed.is_empty();
        }
        let config_changed = self.config_file.reread();
        config_changed || mods_changed || trials_ended
    }

    /// Runs trials until the next poll is due. The trial runner caches their verdicts for the next
    /// selection.
    fn run_postponed_trials(&mut self) {
        let started = Instant::now();
        while started.elapsed() < POLL_INTERVAL
            && let Some(trial) = self.current.postponed.pop_front()
        {
            self.trial_runner.verdict(&trial);
        }
    }

    /// Applies the config file and the mods folder, or as much of them as works.
    fn reload_files(&mut self) {
        let disabled = self.disabled.clone();
        let new_config = self.parse_config_file();
        let mut new_config_faults = None;
        if let Some(config) = &new_config {
            match self.select(config, &disabled) {
                Ok(outcome) => {
                    self.apply_config(config.clone());
                    self.apply_outcome(outcome);
                    return;
                }
                Err(faults) => new_config_faults = Some(faults),
            }
        }
        match self.select(&self.state.config(), &disabled) {
            Ok(outcome) => {
                // The mods load with the old config, so any faults with the new one are its own.
                if new_config_faults.is_some() {
                    self.config_file.faults = new_config_faults;
                }
                self.apply_outcome(outcome);
            }
            Err(faults) => {
                // The mods load with neither config, as when the mods folder is gone. The password
                // and the limits of a new config must still apply.
                if let Some(config) = new_config {
                    self.state.set_config(config);
                }
                self.load_faults = Some(faults);
                self.publish_overview();
            }
        }
    }

    /// Parses the config file, and notes its faults. Returns `None` if the file is broken or gone,
    /// so that the last config stays in use.
    fn parse_config_file(&mut self) -> Option<Config> {
        match self.config_file.parse() {
            Ok(config) => {
                self.config_file.faults = None;
                if self.config_file.is_missing() {
                    return None;
                }
                Some(config)
            }
            Err(faults) => {
                self.config_file.faults = Some(faults);
                None
            }
        }
    }

    /// Reads the mods folder, and decides what would play. This does not affect the rooms.
    fn select(
        &mut self,
        config: &Config,
        disabled: &BTreeSet<String>,
    ) -> Result<Outcome, Diagnostics> {
        let mut faults = Diagnostics::default();
        let found = self.watcher.survey(&mut faults);
        // If a mods folder cannot be read, all of its mods would seem to be gone.
        if faults.has_errors() {
            return Err(faults);
        }
        let mut mod_versions = ModVersions::new(found.clone(), &mut self.good_mods);
        let earlier = &self.current.prepared;
        let playing = earlier
            .rooms
            .iter()
            .map(|room| room.content.clone())
            .collect();
        self.trial_runner
            .begin(config.apply_limits_to(&self.base), playing);
        let selection = Selection {
            library: self.watcher.library(),
            config,
            disabled,
            trial_runner: &mut self.trial_runner,
            earlier,
            has_run: self.good_mods.has_run,
        };
        let caught = catch_unwind(AssertUnwindSafe(|| selection.decide(&mut mod_versions)));
        self.trial_runner.end();
        let Ok(decision) = caught else {
            return Err(Diagnostic::error("loading the mods panicked").into());
        };
        let (prepared, postponed) = decision?;
        mod_versions.reject_duplicates(&found);
        Ok(Outcome {
            mod_versions,
            prepared,
            postponed,
        })
    }
}
