//! The thread that follows the mods and the config file, and keeps the rooms supplied.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::time::Duration;

use serde_json::{Value, json};

use super::config::{Config, Overrides};
use super::hub::Hub;
use super::room::{Reply, RoomHandle, RoomOrder};
use super::shelf::{Mods, Shelf};
use super::stock::Stock;
use crate::content::{Diagnostic, Diagnostics};
use crate::host::Setup;
use crate::mods::{Library, Watcher};
use crate::server::network::lock;

/// How often it looks at the config file, which may be replaced or made at any time.
const POLL: Duration = Duration::from_millis(100);

/// The config file, and what is laid over it.
pub struct ConfigFile {
    pub path: PathBuf,
    pub overrides: Overrides,
    /// What it held when it was last read, if it was there.
    pub bytes: Option<Vec<u8>>,
}

impl ConfigFile {
    pub fn load(&self) -> Result<Option<Vec<u8>>, Diagnostic> {
        match std::fs::read(&self.path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
            read => read
                .map(Some)
                .map_err(|cause| Diagnostic::error(format!("cannot read {}: {cause}", self.path.display()))),
        }
    }

    pub fn parse(&self) -> Result<Config, Diagnostics> {
        Config::read(&self.path, self.bytes.as_deref(), &self.overrides)
    }
}

/// The operator's wish to enable or disable a mod.
pub struct Switch {
    pub name: String,
    pub on: bool,
    pub reply: Reply,
}

pub struct Steward {
    hub: Arc<Hub>,
    library: Library,
    watcher: Watcher,
    base: Setup,
    file: ConfigFile,
    /// Why the file as it is now is not in force.
    config_faults: Option<Diagnostics>,
    disabled: BTreeSet<String>,
    shelf: Shelf,
    stock: Stock,
    /// What has been logged, and still holds.
    problems: Vec<String>,
}

impl Steward {
    /// Loads the mods and opens the rooms.
    pub fn start(hub: Arc<Hub>, library: Library, base: Setup, file: ConfigFile) -> Result<Self, Diagnostics> {
        let (watcher, (shelf, stock, problems)) = (Watcher::new(library.clone())?, Default::default());
        let disabled = hub.kept.get().disabled_mods;
        let mut steward =
            Self { hub, library, watcher, base, file, config_faults: None, disabled, shelf, stock, problems };
        let restocked = steward.restock();
        steward.report(restocked.as_ref().err());
        restocked.map_err(|mut faults| {
            let names = Vec::from_iter(steward.disabled.iter().map(String::as_str)).join(", ");
            let hint = Diagnostic::error(format!("these mods are disabled: {names}"))
                .with_help("see decisions.json in the data folder");
            (!names.is_empty()).then_some(hint).into_iter().for_each(|hint| faults.push(hint));
            faults
        })?;
        if steward.stock.rooms.iter().all(|room| room.rotation.is_empty()) {
            let mut faults = Diagnostics::default();
            steward.stock.skipped.into_iter().for_each(|(.., own)| faults.append(own));
            faults.push(Diagnostic::error("nothing in the rotation can be played"));
            return Err(faults);
        }
        steward.supply();
        Ok(steward)
    }

    pub fn run(mut self, switches: &Receiver<Switch>) {
        while !self.hub.is_stopping() {
            let mods_changed = self.watcher.wait(POLL);
            if self.follow_config() || mods_changed {
                let restocked = self.restock();
                self.supply();
                self.report(restocked.as_ref().err());
            }
            switches.try_iter().for_each(|Switch { name, on, reply }| drop(reply.send(self.switch(name, on))));
        }
    }

    /// Enables or disables a mod, unless the others do not load then.
    fn switch(&mut self, name: String, on: bool) -> Result<(), String> {
        let (before, config) = (self.disabled.clone(), self.hub.config());
        if !before.contains(&name) {
            self.stock.packages.find(&name)?;
            if let Some(room) = config.rooms.iter().find(|room| on && room.disabled_mods.contains(&name)) {
                return Err(format!("the config has `{name}` among the `disabledMods` of the room `{}`", room.name));
            }
        }
        _ = if on { self.disabled.remove(&name) } else { self.disabled.insert(name) };
        if let Err(faults) = self.restock() {
            self.disabled = before;
            return Err(format!("the other mods would not load: {}", faults.summary()));
        }
        self.supply();
        self.report(None);
        self.hub.kept.change(|it| it.disabled_mods = self.disabled.clone())
    }

    /// Says whether the file has changed. One that is gone leaves the last config in force, and its password too.
    fn follow_config(&mut self) -> bool {
        let Some(bytes) = self.file.load().ok().filter(|bytes| *bytes != self.file.bytes) else { return false };
        self.file.bytes = bytes;
        if self.file.bytes.is_none() {
            return self.config_faults.take().is_some();
        }
        let applied = self.file.parse().map(|config| {
            if config.bind != self.hub.config().bind {
                tracing::warn!("a new `bind` takes effect at the next start");
            }
            self.hub.set_config(config);
            tracing::info!("the config is applied");
        });
        self.config_faults = applied.err();
        true
    }

    fn restock(&mut self) -> Result<(), Diagnostics> {
        let (config, mut faults) = (self.hub.config(), Diagnostics::default());
        let found = self.watcher.survey(&mut faults);
        // With a mods folder unread, its mods would all seem to be gone.
        if faults.has_errors() {
            return Err(faults);
        }
        let build = |mods: &Mods| {
            let mut faults = Diagnostics::default();
            let packages = self.library.assemble(mods.values(), &mut faults).ok_or(faults)?;
            self.stock.renew(packages, &config, &self.disabled, &self.base)
        };
        let stock = catch_unwind(AssertUnwindSafe(|| self.shelf.restock(found, build)));
        let stock = stock.map_err(|_| Diagnostic::error("loading the mods panicked"))??;
        for package in stock.packages.iter().filter(|package| !package.built_in) {
            if self.stock.packages.get(package.name()).is_none_or(|old| old.hash != package.hash) {
                tracing::info!("mod" = &**package.name(), version = %package.manifest.version, "a mod is loaded");
            }
        }
        self.stock = stock;
        Ok(())
    }

    /// Opens, supplies and closes rooms, to match the stock.
    fn supply(&self) {
        let mut old = self.hub.rooms();
        let mut open = Vec::new();
        for stock in &self.stock.rooms {
            match old.extract_if(.., |room| room.name == stock.config.name).next() {
                Some(room) => open.push_mut(room).order(RoomOrder::Stock(stock.clone())),
                None => open.extend(
                    RoomHandle::open(&self.hub, stock.clone())
                        .inspect_err(|cause| tracing::error!(%cause, "cannot open a room")),
                ),
            }
        }
        *lock(&self.hub.rooms) = open;
        old.iter().for_each(|room| room.close("this room has been closed"));
    }

    /// Logs each new problem, and tells the admin page of the mods.
    fn report(&mut self, failure: Option<&Diagnostics>) {
        let mut problems = Vec::new();
        let mut add = |what: String, faults: &Diagnostics| {
            let warnings = || Vec::from_iter(faults.iter().map(Diagnostic::summary)).join("\n");
            problems.push(format!("{what}: {}", if faults.has_errors() { faults.summary() } else { warnings() }));
        };
        self.config_faults
            .iter()
            .for_each(|faults| add("the config is rejected, and the last good one holds".into(), faults));
        failure.into_iter().for_each(|faults| add("the mods do not load".into(), faults));
        for (location, faults) in &self.shelf.rejected {
            let fate = if self.shelf.accepted.contains_key(location) {
                "is rejected, and its old version plays on"
            } else {
                "is left out"
            };
            add(format!("{} {fate}", location.display()), faults);
        }
        self.stock
            .skipped
            .iter()
            .for_each(|(room, map, faults)| add(format!("the room `{room}` skips `{map}`"), faults));
        let config = self.hub.config();
        let named = config
            .rooms
            .iter()
            .flat_map(|room| room.rotation.iter().flat_map(|it| it.settings.keys()).chain(&room.disabled_mods));
        let unknown: BTreeSet<_> =
            named.filter(|name| failure.is_none() && self.stock.packages.get(name).is_none()).collect();
        problems
            .extend(unknown.into_iter().map(|name| format!("the config names the mod `{name}`, which is not loaded")));

        problems
            .iter()
            .filter(|problem| !self.problems.contains(problem))
            .for_each(|problem| tracing::error!("{problem}"));
        self.hub.metrics.problems.set(problems.len() as i64);
        let playing = self.stock.packages.without(|name| self.disabled.contains(name));
        let mods = self.stock.packages.iter().map(|it| {
            json!({
                "name": it.name(), "version": it.manifest.version, "location": it.location().map(|it| it.display().to_string()),
                "disabled": self.disabled.contains(&**it.name()), "playing": playing.get(it.name()).is_some(),
            })
        });
        let maps = playing.map_ids();
        *lock(&self.hub.shelf) = json!({ "mods": mods.collect::<Value>(), "maps": maps, "problems": problems });
        self.problems = problems;
    }
}
