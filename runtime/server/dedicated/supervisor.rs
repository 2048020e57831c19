//! The thread that follows the mods and the config file, and keeps the rooms supplied.

use std::collections::{BTreeSet, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use super::config::Config;
use super::config_file::ConfigFile;
use super::good_mods::GoodMods;
use super::handle::{Reply, RoomHandle};
use super::mod_versions::ModVersions;
use super::overview::{Overview, describe, problems_of};
use super::prepared_entry::EntryPreparer;
use super::prepared_rotation::PreparedRotation;
use super::recordings::Pruner;
use super::selection::Selection;
use super::state::ServerState;
use super::trials::{Trial, TrialRunner};
use crate::network::lock;
use modloom_host::hosting::Watcher;
use modloom_host::{Diagnostic, Diagnostics, Library, Setup};

/// How often it looks at the config file, which may be replaced or made at any time.
const POLL: Duration = Duration::from_millis(100);
/// How long it waits before it tries again to write the copies of good mods.
const SAVE_RETRY: Duration = Duration::from_secs(5);

/// The operator's wish to enable or disable a mod.
pub struct ModToggle {
    pub name: String,
    pub on: bool,
    pub reply: Reply,
}

/// What the mods folder and a config come to.
#[derive(Default)]
struct Outcome {
    mod_versions: ModVersions,
    prepared: PreparedRotation,
    /// The trials that have yet to run. Until they have, the new versions play but do not count as
    /// good.
    postponed: VecDeque<Trial>,
}

pub struct Supervisor {
    state: Arc<ServerState>,
    watcher: Watcher,
    base: Setup,
    file: ConfigFile,
    disabled: BTreeSet<String>,
    good: GoodMods,
    has_seen_mods: bool,
    trial_runner: TrialRunner,
    current: Outcome,
    /// Why the mods folder as it is now is not in force.
    load_faults: Option<Diagnostics>,
    /// Why the copies of good mods could not be written, and when.
    save_fault: Option<(String, Instant)>,
    pruner: Pruner,
}

impl Supervisor {
    /// Loads the mods and opens the rooms. The first start needs something of the rotation to play.
    /// A server that has run starts with whatever it can play.
    pub fn start(
        state: Arc<ServerState>,
        library: Library,
        base: Setup,
        file: ConfigFile,
    ) -> Result<Self, Diagnostics> {
        // A server may have hundreds of maps, and plays few at a time.
        let library = library.with_packed_files();
        let mut supervisor = Self {
            watcher: Watcher::new(library),
            trial_runner: TrialRunner::new(EntryPreparer::new(base.clone())),
            base,
            file,
            disabled: state.persisted.get().disabled_mods,
            good: GoodMods::open(&state.data),
            has_seen_mods: false,
            current: Outcome::default(),
            load_faults: None,
            save_fault: None,
            pruner: Pruner::new(),
            state,
        };
        let outcome = supervisor
            .first_outcome()
            .map_err(|faults| supervisor.with_hint(faults))?;
        if !supervisor.good.has_run && outcome.prepared.rooms.iter().all(|room| room.uses_fallback)
        {
            let mut faults = Diagnostics::default();
            for problem in problems_of(
                &outcome.mod_versions,
                &outcome.prepared,
                &supervisor.state.config(),
            ) {
                faults.push(Diagnostic::error(problem));
            }
            faults.push(Diagnostic::error("nothing in the rotation can be played"));
            return Err(supervisor.with_hint(faults));
        }
        if supervisor.file.faults.is_none() {
            supervisor.file.accept();
        }
        supervisor.adopt(outcome);
        Ok(supervisor)
    }

    fn first_outcome(&mut self) -> Result<Outcome, Diagnostics> {
        let disabled = self.disabled.clone();
        self.select(&self.state.config(), &disabled)
            .or_else(|faults| {
                let last_good = self.file.fall_back(faults)?;
                let outcome = self.select(&last_good, &disabled)?;
                self.state.set_config(last_good);
                Ok(outcome)
            })
    }

    fn with_hint(&self, mut faults: Diagnostics) -> Diagnostics {
        if !self.disabled.is_empty() {
            let names = Vec::from_iter(self.disabled.iter().map(String::as_str)).join(", ");
            let hint = Diagnostic::error(format!("these mods are disabled: {names}"));
            faults.push(hint.with_help("see decisions.json in the data folder"));
        }
        faults
    }

    pub fn run(mut self, mod_toggles: &Receiver<ModToggle>) {
        while !self.state.is_stopping() {
            let is_idle = self.current.postponed.is_empty();
            let mods_changed = self
                .watcher
                .wait(if is_idle { POLL } else { Duration::ZERO });
            let trials_ended = !is_idle && !mods_changed && self.run_postponed_trials();
            if self.file.reread() || mods_changed || trials_ended {
                self.follow_files();
            }
            for ModToggle { name, on, reply } in mod_toggles.try_iter() {
                // The operator may have stopped waiting.
                drop(reply.send(self.switch(name, on)));
            }
            if self
                .save_fault
                .as_ref()
                .is_some_and(|(_, since)| since.elapsed() > SAVE_RETRY)
            {
                self.save_good_mods();
                self.report();
            }
            self.pruner.prune(&self.state);
        }
    }

    /// Runs trials for a moment, and says whether that was the last of them.
    fn run_postponed_trials(&mut self) -> bool {
        let started = Instant::now();
        while started.elapsed() < POLL
            && let Some(trial) = self.current.postponed.pop_front()
        {
            self.trial_runner.verdict(&trial);
        }
        self.current.postponed.is_empty()
    }

    /// Puts the config file and the mods folder in force, or as much of them as works. A config
    /// file that is gone leaves the last config in force.
    fn follow_files(&mut self) {
        let disabled = self.disabled.clone();
        let parsed = self.file.parse();
        self.file.faults = parsed.clone().err();
        let config = parsed.ok().filter(|_| !self.file.is_missing());
        let mut refusal = None;
        if let Some(config) = &config {
            match self.select(config, &disabled) {
                Ok(outcome) => return self.apply(config.clone(), outcome),
                Err(faults) => refusal = Some(faults),
            }
        }
        match self.select(&self.state.config(), &disabled) {
            Ok(outcome) => {
                self.file.faults = refusal.or(self.file.faults.take());
                self.adopt(outcome);
            }
            Err(faults) => {
                // No config loads, as when the mods folder is gone, and the password and limits of
                // a new one must apply.
                if let Some(config) = config {
                    self.state.set_config(config);
                }
                self.load_faults = Some(faults);
                self.report();
            }
        }
    }

    fn apply(&mut self, config: Config, outcome: Outcome) {
        let in_force = self.state.config();
        if config.bind != in_force.bind {
            tracing::warn!("a new `bind` takes effect at the next start");
        }
        if config != *in_force {
            tracing::info!("the config is applied");
        }
        self.state.set_config(config);
        self.file.accept();
        self.adopt(outcome);
    }

    /// Enables or disables a mod, unless the others would not load or a room would lose all of its
    /// rotation.
    fn switch(&mut self, name: String, on: bool) -> Result<(), String> {
        let config = self.state.config();
        if name == "base" && !on {
            return Err("the other mods would not load: every mod needs `base`".into());
        }
        if !self.disabled.contains(&name) {
            if !self.current.mod_versions.has(&name) {
                self.current.prepared.packages.find(&name)?;
            }
            if let Some(room) = config
                .rooms
                .iter()
                .find(|room| on && room.disabled_mods.contains(&name))
            {
                return Err(format!(
                    "the config has `{name}` among the `disabledMods` of the room `{}`",
                    room.name
                ));
            }
        }
        let mut disabled = self.disabled.clone();
        if on {
            disabled.remove(&name);
        } else {
            disabled.insert(name.clone());
        }
        let outcome = self.select(&config, &disabled);
        let outcome = outcome
            .map_err(|faults| format!("the other mods would not load: {}", faults.summary()))?;
        for room in outcome
            .prepared
            .rooms
            .iter()
            .filter(|room| room.uses_fallback)
        {
            let room = &room.config.name;
            if self
                .current
                .prepared
                .room(room)
                .is_some_and(|before| !before.uses_fallback)
            {
                let condition = if on { "with" } else { "without" };
                return Err(format!(
                    "{condition} `{name}`, the room `{room}` could play nothing of its rotation; change that first"
                ));
            }
        }
        self.disabled = disabled;
        self.adopt(outcome);
        self.state
            .persisted
            .change(|decisions| decisions.disabled_mods = self.disabled.clone())
    }

    /// Reads the mods folder, and decides what would play. The rooms notice nothing of it.
    fn select(
        &mut self,
        config: &Config,
        disabled: &BTreeSet<String>,
    ) -> Result<Outcome, Diagnostics> {
        let mut faults = Diagnostics::default();
        let found = self.watcher.survey(&mut faults);
        // With a mods folder unread, its mods would all seem to be gone.
        if faults.has_errors() {
            return Err(faults);
        }
        let mut mod_versions = ModVersions::new(found.clone(), &mut self.good);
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
            has_run: self.good.has_run,
        };
        let decided = catch_unwind(AssertUnwindSafe(|| selection.decide(&mut mod_versions)));
        self.trial_runner.end();
        let (prepared, postponed) =
            decided.map_err(|_| Diagnostic::error("loading the mods panicked"))??;
        mod_versions.reject_duplicates(&found);
        Ok(Outcome {
            mod_versions,
            prepared,
            postponed,
        })
    }

    /// Hands an outcome to the rooms.
    fn adopt(&mut self, outcome: Outcome) {
        for package in outcome
            .prepared
            .packages
            .iter()
            .filter(|package| !package.built_in)
        {
            if self
                .current
                .prepared
                .packages
                .get(package.name())
                .is_none_or(|old| old.hash != package.hash)
            {
                tracing::info!("mod" = &**package.name(), version = %package.manifest.version, "a mod is loaded");
            }
        }
        self.current = outcome;
        self.trial_runner.forget_unused_verdicts();
        self.load_faults = None;
        let Outcome {
            mod_versions,
            postponed,
            ..
        } = &self.current;
        // A mods folder that is empty from the start may be a volume that is not mounted yet.
        self.has_seen_mods |= !mod_versions.is_empty();
        if self.has_seen_mods {
            self.good.retain(|name| mod_versions.has(name));
        }
        for package in mod_versions
            .chosen()
            .filter(|package| postponed.is_empty() || !mod_versions.is_new(package.name()))
        {
            self.good.keep(package);
        }
        self.supply();
        self.save_good_mods();
        self.report();
    }

    fn save_good_mods(&mut self) {
        self.save_fault = self.good.save().err().map(|fault| (fault, Instant::now()));
    }

    /// Opens, supplies and closes rooms, to match the prepared.
    fn supply(&self) {
        let mut unwanted = self.state.rooms();
        let mut open = Vec::new();
        for prepared in &self.current.prepared.rooms {
            if let Some(at) = unwanted
                .iter()
                .position(|room| room.name == prepared.config.name)
            {
                open.push_mut(unwanted.remove(at)).update(prepared.clone());
                continue;
            }
            match RoomHandle::open(&self.state, prepared.clone()) {
                Ok(room) => open.push(room),
                Err(cause) => tracing::error!(%cause, "cannot open a room"),
            }
        }
        *lock(&self.state.rooms) = open;
        for room in unwanted {
            room.close("this room has been closed");
        }
    }

    /// Logs each new problem, and tells the operator's API of the mods.
    fn report(&self) {
        let Outcome {
            mod_versions,
            prepared,
            postponed,
        } = &self.current;
        let mut problems = Vec::new();
        if let Some(faults) = &self.file.faults {
            problems.push(format!(
                "the config is rejected, and the last good one holds: {}",
                describe(faults)
            ));
        }
        if let Some(faults) = &self.load_faults {
            problems.push(format!("the mods do not load: {}", describe(faults)));
        }
        problems.extend(problems_of(mod_versions, prepared, &self.state.config()));
        problems.extend(self.save_fault.iter().map(|(fault, _)| fault.clone()));
        self.state.metrics.problems.set(problems.len() as i64);

        let overview = Overview::new(prepared, &self.disabled, problems, !postponed.is_empty());
        let known = lock(&self.state.overview).problems.clone();
        for problem in overview
            .problems
            .iter()
            .filter(|problem| !known.contains(problem))
        {
            tracing::error!("{problem}");
        }
        *lock(&self.state.overview) = overview;
    }
}
