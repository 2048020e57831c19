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
use super::hub::Hub;
use super::overview::{Overview, describe, problems_of};
use super::recordings::Pruner;
use super::selection::Selection;
use super::shelf::Shelf;
use super::slot::Baker;
use super::stock::Stock;
use super::trials::{Examiner, Trial};
use crate::network::lock;
use modloom_host::hosting::Watcher;
use modloom_host::{Diagnostic, Diagnostics, Library, Setup};

/// How often it looks at the config file, which may be replaced or made at any time.
const POLL: Duration = Duration::from_millis(100);
/// How long it waits before it tries again to write the copies of good mods.
const SAVE_RETRY: Duration = Duration::from_secs(5);

/// The operator's wish to enable or disable a mod.
pub struct Switch {
    pub name: String,
    pub on: bool,
    pub reply: Reply,
}

/// What the mods folder and a config come to.
#[derive(Default)]
struct Outcome {
    shelf: Shelf,
    stock: Stock,
    /// The trials that have yet to run. Until they have, the new versions play but do not count as
    /// good.
    postponed: VecDeque<Trial>,
}

pub struct Steward {
    hub: Arc<Hub>,
    watcher: Watcher,
    base: Setup,
    file: ConfigFile,
    disabled: BTreeSet<String>,
    good: GoodMods,
    has_seen_mods: bool,
    examiner: Examiner,
    current: Outcome,
    /// Why the mods folder as it is now is not in force.
    load_faults: Option<Diagnostics>,
    /// Why the copies of good mods could not be written, and when.
    save_fault: Option<(String, Instant)>,
    pruner: Pruner,
}

impl Steward {
    /// Loads the mods and opens the rooms. The first start needs something of the rotation to play.
    /// A server that has run starts with whatever it can play.
    pub fn start(
        hub: Arc<Hub>,
        library: Library,
        base: Setup,
        file: ConfigFile,
    ) -> Result<Self, Diagnostics> {
        // A server may have hundreds of maps, and plays few at a time.
        let library = library.with_packed_files();
        let mut steward = Self {
            watcher: Watcher::new(library),
            examiner: Examiner::new(Baker::new(base.clone())),
            base,
            file,
            disabled: hub.kept.get().disabled_mods,
            good: GoodMods::open(&hub.data),
            has_seen_mods: false,
            current: Outcome::default(),
            load_faults: None,
            save_fault: None,
            pruner: Pruner::new(),
            hub,
        };
        let outcome = steward
            .first_outcome()
            .map_err(|faults| steward.with_hint(faults))?;
        if !steward.good.has_run && outcome.stock.rooms.iter().all(|room| room.is_makeshift) {
            let mut faults = Diagnostics::default();
            for problem in problems_of(&outcome.shelf, &outcome.stock, &steward.hub.config()) {
                faults.push(Diagnostic::error(problem));
            }
            faults.push(Diagnostic::error("nothing in the rotation can be played"));
            return Err(steward.with_hint(faults));
        }
        if steward.file.faults.is_none() {
            steward.file.accept();
        }
        steward.adopt(outcome);
        Ok(steward)
    }

    fn first_outcome(&mut self) -> Result<Outcome, Diagnostics> {
        let disabled = self.disabled.clone();
        self.select(&self.hub.config(), &disabled)
            .or_else(|faults| {
                let last_good = self.file.fall_back(faults)?;
                let outcome = self.select(&last_good, &disabled)?;
                self.hub.set_config(last_good);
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

    pub fn run(mut self, switches: &Receiver<Switch>) {
        while !self.hub.is_stopping() {
            let is_idle = self.current.postponed.is_empty();
            let mods_changed = self
                .watcher
                .wait(if is_idle { POLL } else { Duration::ZERO });
            let trials_ended = !is_idle && !mods_changed && self.run_postponed_trials();
            if self.file.has_changed() || mods_changed || trials_ended {
                self.follow_files();
            }
            for Switch { name, on, reply } in switches.try_iter() {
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
            self.pruner.prune(&self.hub);
        }
    }

    /// Runs trials for a moment, and says whether that was the last of them.
    fn run_postponed_trials(&mut self) -> bool {
        let started = Instant::now();
        while started.elapsed() < POLL
            && let Some(trial) = self.current.postponed.pop_front()
        {
            self.examiner.verdict(&trial);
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
        match self.select(&self.hub.config(), &disabled) {
            Ok(outcome) => {
                self.file.faults = refusal.or(self.file.faults.take());
                self.adopt(outcome);
            }
            Err(faults) => {
                // No config loads, as when the mods folder is gone, and the password and limits of
                // a new one must apply.
                if let Some(config) = config {
                    self.hub.set_config(config);
                }
                self.load_faults = Some(faults);
                self.report();
            }
        }
    }

    fn apply(&mut self, config: Config, outcome: Outcome) {
        let in_force = self.hub.config();
        if config.bind != in_force.bind {
            tracing::warn!("a new `bind` takes effect at the next start");
        }
        if config != *in_force {
            tracing::info!("the config is applied");
        }
        self.hub.set_config(config);
        self.file.accept();
        self.adopt(outcome);
    }

    /// Enables or disables a mod, unless the others would not load or a room would lose all of its
    /// rotation.
    fn switch(&mut self, name: String, on: bool) -> Result<(), String> {
        let config = self.hub.config();
        if name == "base" && !on {
            return Err("the other mods would not load: every mod needs `base`".into());
        }
        if !self.disabled.contains(&name) {
            if !self.current.shelf.has(&name) {
                self.current.stock.packages.find(&name)?;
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
        for room in outcome.stock.rooms.iter().filter(|room| room.is_makeshift) {
            let room = &room.config.name;
            if self
                .current
                .stock
                .room(room)
                .is_some_and(|before| !before.is_makeshift)
            {
                let condition = if on { "with" } else { "without" };
                return Err(format!(
                    "{condition} `{name}`, the room `{room}` could play nothing of its rotation; change that first"
                ));
            }
        }
        self.disabled = disabled;
        self.adopt(outcome);
        self.hub
            .kept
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
        let mut shelf = Shelf::new(found.clone(), &mut self.good);
        let earlier = &self.current.stock;
        let playing = earlier
            .rooms
            .iter()
            .map(|room| room.content.clone())
            .collect();
        self.examiner.begin(config.laid_over(&self.base), playing);
        let selection = Selection {
            library: self.watcher.library(),
            config,
            disabled,
            examiner: &mut self.examiner,
            earlier,
            has_run: self.good.has_run,
        };
        let decided = catch_unwind(AssertUnwindSafe(|| selection.decide(&mut shelf)));
        self.examiner.end();
        let (stock, postponed) =
            decided.map_err(|_| Diagnostic::error("loading the mods panicked"))??;
        shelf.reject_twins(&found);
        Ok(Outcome {
            shelf,
            stock,
            postponed,
        })
    }

    /// Hands an outcome to the rooms.
    fn adopt(&mut self, outcome: Outcome) {
        for package in outcome
            .stock
            .packages
            .iter()
            .filter(|package| !package.built_in)
        {
            if self
                .current
                .stock
                .packages
                .get(package.name())
                .is_none_or(|old| old.hash != package.hash)
            {
                tracing::info!("mod" = &**package.name(), version = %package.manifest.version, "a mod is loaded");
            }
        }
        self.current = outcome;
        self.examiner.forget_the_rest();
        self.load_faults = None;
        let Outcome {
            shelf, postponed, ..
        } = &self.current;
        // A mods folder that is empty from the start may be a volume that is not mounted yet.
        self.has_seen_mods |= !shelf.is_empty();
        if self.has_seen_mods {
            self.good.retain(|name| shelf.has(name));
        }
        for package in shelf
            .chosen()
            .filter(|package| postponed.is_empty() || !shelf.is_new(package.name()))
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

    /// Opens, supplies and closes rooms, to match the stock.
    fn supply(&self) {
        let mut unwanted = self.hub.rooms();
        let mut open = Vec::new();
        for stock in &self.current.stock.rooms {
            if let Some(at) = unwanted
                .iter()
                .position(|room| room.name == stock.config.name)
            {
                open.push_mut(unwanted.remove(at)).supply(stock.clone());
                continue;
            }
            match RoomHandle::open(&self.hub, stock.clone()) {
                Ok(room) => open.push(room),
                Err(cause) => tracing::error!(%cause, "cannot open a room"),
            }
        }
        *lock(&self.hub.rooms) = open;
        for room in unwanted {
            room.close("this room has been closed");
        }
    }

    /// Logs each new problem, and tells the operator's API of the mods.
    fn report(&self) {
        let Outcome {
            shelf,
            stock,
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
        problems.extend(problems_of(shelf, stock, &self.hub.config()));
        problems.extend(self.save_fault.iter().map(|(fault, _)| fault.clone()));
        self.hub.metrics.problems.set(problems.len() as i64);

        let overview = Overview::new(stock, &self.disabled, problems, !postponed.is_empty());
        let known = lock(&self.hub.overview).problems.clone();
        for problem in overview
            .problems
            .iter()
            .filter(|problem| !known.contains(problem))
        {
            tracing::error!("{problem}");
        }
        *lock(&self.hub.overview) = overview;
    }
}
