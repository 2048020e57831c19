//! Choosing what a match plays, and preparing it off the tick.

use std::sync::Arc;

use serde_json::Value as Json;

use super::Match;
use super::loader::Loader;
use modloom_content::{Diagnostic, Diagnostics, Map, SpawnRules};
use modloom_mods::{Library, Package, Packages, Settings, Storage};
use modloom_script::{Budget, Call, Content, Extension, Program, Value};

/// What a match plays, and under which limits.
#[derive(Clone)]
#[must_use]
pub struct Setup {
    pub map: String,
    pub gametype: Option<String>,
    pub settings: Vec<(String, String, Json)>,
    pub spawn_rules: SpawnRules,
    pub seed: u64,
    pub budget: Budget,
    pub extensions: Vec<Extension>,
    pub log_events: bool,
    pub log_ticks: bool,
    pub record: bool,
    pub rewindable: bool,
    pub storage: Option<Storage>,
    pub leaves_out_broken_mods: bool,
    /// The bytes that a recording leaves free on its disk, unless that is the default.
    pub disk_reserve: Option<u64>,
}

impl Setup {
    /// A match on the map with this id: `NAME`, or `MOD/NAME`. An empty id picks one, and prefers those that are not built in.
    pub fn new(map: impl Into<String>) -> Self {
        let (settings, extensions) = Default::default();
        Self {
            map: map.into(),
            gametype: None,
            settings,
            spawn_rules: SpawnRules::default(),
            seed: 0,
            budget: Budget::default(),
            extensions,
            log_events: false,
            log_ticks: false,
            record: false,
            rewindable: false,
            storage: None,
            leaves_out_broken_mods: false,
            disk_reserve: None,
        }
    }

    /// The same on another map, with that map's own gametype.
    pub fn on_map(self, map: impl Into<String>) -> Self {
        Self { map: map.into(), gametype: None, ..self }
    }

    /// Plays this gametype, and not the map's own.
    pub fn gametype(self, id: impl Into<String>) -> Self {
        Self { gametype: Some(id.into()), ..self }
    }

    /// Sets a mod's setting, over its default and the map's value. A number or a boolean may be given as text.
    pub fn setting(mut self, package: impl Into<String>, key: impl Into<String>, value: impl Into<Json>) -> Self {
        self.settings.push((package.into(), key.into(), value.into()));
        self
    }

    /// Lays the operator's spawn rules over those of the gametype and its scripts.
    pub fn item_spawn_rules(self, rules: &SpawnRules) -> Self {
        Self { spawn_rules: self.spawn_rules.under(rules), ..self }
    }

    /// Sets the seconds after which weapons return, whatever the gametype and its scripts say.
    pub fn pickup_respawn_time(mut self, seconds: f64) -> Self {
        self.spawn_rules.respawn.insert("weapon".into(), seconds);
        self
    }

    /// Seeds everything that is random. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Changes the limits on each mod.
    pub fn budget(self, budget: Budget) -> Self {
        Self { budget, ..self }
    }

    /// Gives mods this `Storage`. Without one, each match gets an empty one that is thrown away.
    pub fn storage(self, storage: Storage) -> Self {
        Self { storage: Some(storage), ..self }
    }

    /// Plays without the mods on disk that do not load, unless the map or the gametype needs them. In a reload, such a mod
    /// keeps the version that is running, and the other mods' changes take effect. [`Notice::PassedOver`] reports it.
    ///
    /// [`Notice::PassedOver`]: crate::Notice::PassedOver
    pub fn leave_out_broken_mods(self) -> Self {
        Self { leaves_out_broken_mods: true, ..self }
    }

    /// Keeps every event until [`Match::take_events`] takes it.
    pub fn log_events(self) -> Self {
        Self { log_events: true, ..self }
    }

    /// Keeps the log of every tick until [`Match::take_logs`] takes it, for rolling back.
    pub fn log_ticks(self) -> Self {
        Self { log_ticks: true, ..self }
    }

    /// Records the match. It stays in memory until [`Match::record_to`] names a file.
    pub fn record(self) -> Self {
        Self { record: true, ..self }
    }

    /// Keeps the last two minutes for [`Match::rewind`], and a recording of the whole match in memory.
    pub fn rewindable(self) -> Self {
        Self { rewindable: true, ..self.record() }
    }

    /// The same for a match that is only started to see whether it starts. It keeps nothing, and has an empty `Storage`.
    pub fn for_trial(&self) -> Self {
        Self { log_events: false, log_ticks: false, record: false, rewindable: false, storage: None, ..self.clone() }
    }

    pub(crate) fn keeps_log(&self) -> bool {
        self.log_ticks || self.record
    }

    /// Gives every mod the Lua function `table.name`. An `Err` is raised at the line that called it.
    pub fn function(
        mut self,
        table: &str,
        name: &str,
        function: impl Fn(&mut Call<'_, '_>) -> Result<Value, String> + Send + Sync + 'static,
    ) -> Self {
        self.extensions.push(Extension { table: table.into(), name: name.into(), function: Arc::new(function) });
        self
    }

    /// Loads the mods and starts the match. Warnings wait in [`Match::take_notices`].
    pub fn start(&self, library: &mut Library) -> Result<Match, Diagnostics> {
        let survey = library.read_each()?;
        Loader::new(self, library, None).load(survey, |candidate| Match::start(self, candidate))
    }

    /// Compiles, merges and bakes. What is the same as in `earlier` is taken from there.
    pub fn prepare(
        &self,
        packages: Packages,
        earlier: Option<&Program>,
        diagnostics: &mut Diagnostics,
    ) -> Option<Arc<Program>> {
        let content = Content::build(packages, self.budget, earlier.map(|earlier| &*earlier.content), diagnostics);
        self.prepare_map(&Arc::new(content), earlier, diagnostics)
    }

    pub fn prepare_map(
        &self,
        content: &Arc<Content>,
        earlier: Option<&Program>,
        diagnostics: &mut Diagnostics,
    ) -> Option<Arc<Program>> {
        let (package, path) = diagnostics.take(self.find_map(&content.packages, earlier))?;
        let map = match earlier.filter(|earlier| earlier.has_baked(content, package, &path)) {
            Some(earlier) => earlier.map.clone(),
            None => Arc::new(Map::load(&content.context(&package.files), &path, diagnostics)?),
        };

        let mut settings = Settings::defaults(&content.packages);
        for (name, key, value) in
            map.file.settings.iter().flat_map(|(name, own)| own.iter().map(move |(key, value)| (name, key, value)))
        {
            let optional =
                content.packages.get(name).is_none() && package.manifest.optional_depends.contains_key(name.as_str());
            match settings.set(&content.packages, (name, key), value, false) {
                Err(problem) if !optional => diagnostics.report(&map.origin, problem.at("settings")),
                _ => {}
            }
        }
        for (name, key, value) in &self.settings {
            diagnostics.take(settings.set(&content.packages, (name, key), value, true).map_err(Diagnostic::from));
        }

        let gametype = content
            .definitions
            .gametype(self.gametype.as_deref().or(map.file.gametype.as_deref()).unwrap_or("freeroam"));
        // A map's own unknown gametype has been reported already, with its place.
        let reported = self.gametype.is_none() && map.file.gametype.is_some();
        let (gametype_id, gametype) =
            if reported { gametype.ok() } else { diagnostics.take(gametype.map_err(Diagnostic::from)) }?;
        let name = path.trim_start_matches("maps/").strip_suffix(".json").unwrap_or_default();
        let map_id =
            if content.packages.find_map(name).is_ok() { name.into() } else { format!("{}/{name}", package.name()) };
        let spawn_rules = self.spawn_rules.clone();
        diagnostics.take(spawn_rules.check(&content.definitions).map_err(Diagnostic::from));
        let (content, gametype_id, gametype) = (content.clone(), gametype_id.clone(), gametype.clone());
        (!diagnostics.has_errors()).then(|| {
            Arc::new(Program {
                content,
                map_id,
                map,
                gametype_id,
                gametype,
                settings,
                spawn_rules,
                budget: self.budget,
            })
        })
    }

    /// A match stays on its map, whatever other maps appear.
    fn find_map<'a>(
        &self,
        packages: &'a Packages,
        earlier: Option<&Program>,
    ) -> Result<(&'a Arc<Package>, String), Diagnostic> {
        let source = earlier.map(|earlier| earlier.map.origin.source());
        let own = source.filter(|source| self.map.is_empty() || *source.path == format!("maps/{}.json", self.map));
        let kept = own.and_then(|it| Some((packages.get(&it.package)?, it.path.to_string())));
        if let Some(kept) = kept.filter(|(package, path)| package.files.contains(path)) {
            return Ok(kept);
        }
        let default = if self.map.is_empty() { packages.default_map() } else { None };
        packages.find_map(default.as_ref().unwrap_or(&self.map))
    }
}
