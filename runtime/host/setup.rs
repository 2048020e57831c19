//! Choosing what a match plays, and preparing it off the tick.

use std::sync::{Arc, LazyLock};

use modloom_content::{Diagnostic, Diagnostics, Gametype, Map, Name, SpawnRules};
use modloom_mods::{Library, Package, Packages, Settings, Storage};
use modloom_script::{Budget, Call, Content, HostFunction, Program, Value};
use modloom_sim::{Registry, Sim};
use serde_json::Value as Json;

use crate::Match;
use crate::garage::Garage;
use crate::loader::Loader;

/// The gametype that is played where neither the map nor the game's defaults name one. Unless a mod
/// defines it, it has the default of every key.
const PLAIN_GAMETYPE: &str = "default";

static BUILT_IN: LazyLock<Arc<Registry>> = LazyLock::new(|| {
    let mut registry = Registry::default();
    registry.element_kind::<Garage>();
    Arc::new(registry)
});

/// What a match plays, and under which limits.
#[derive(Clone)]
#[must_use]
pub struct Setup {
    /// The id of the map.
    pub map: String,
    /// The id of the gametype, unless that is the map's own.
    pub gametype: Option<String>,
    /// The operator's settings: each a mod, a key and a value.
    pub settings: Vec<(String, String, Json)>,
    /// The operator's layer of the spawn rules.
    pub spawn_rules: SpawnRules,
    /// The seed of everything that is random.
    pub seed: u64,
    /// The limits on each mod.
    pub budget: Budget,
    /// Whether the match is recorded.
    pub record: bool,
    /// What mods keep between matches.
    pub storage: Option<Storage>,
    /// The bytes that a recording leaves free on its disk, unless that is the default.
    pub disk_reserve: Option<u64>,
    pub(crate) registry: Arc<Registry>,
    pub(crate) log_events: bool,
    pub(crate) log_ticks: bool,
    pub(crate) rewindable: bool,
    pub(crate) leaves_out_broken_mods: bool,
}

impl Setup {
    /// A match on the map with this id: `NAME`, or `MOD/NAME`. An empty id picks one, and prefers
    /// those that are not built in.
    pub fn new(map: impl Into<String>) -> Self {
        Self {
            map: map.into(),
            gametype: None,
            settings: Vec::new(),
            spawn_rules: SpawnRules::default(),
            seed: 0,
            budget: Budget::default(),
            record: false,
            storage: None,
            disk_reserve: None,
            registry: BUILT_IN.clone(),
            log_events: false,
            log_ticks: false,
            rewindable: false,
            leaves_out_broken_mods: false,
        }
    }

    /// Lets `register` add a game's own components, systems, element kinds, effects, definitions,
    /// events, commands and Lua functions.
    pub fn plugin(mut self, register: impl FnOnce(&mut Registry)) -> Self {
        register(Arc::make_mut(&mut self.registry));
        self
    }

    /// The same on another map, with that map's own gametype.
    pub fn on_map(self, map: impl Into<String>) -> Self {
        Self {
            map: map.into(),
            gametype: None,
            ..self
        }
    }

    /// Plays this gametype, and not the map's own.
    pub fn gametype(self, id: impl Into<String>) -> Self {
        Self {
            gametype: Some(id.into()),
            ..self
        }
    }

    /// Sets a mod's setting, over its default and the map's value. A number or a boolean may be
    /// given as text.
    pub fn setting(
        mut self,
        package: impl Into<String>,
        key: impl Into<String>,
        value: impl Into<Json>,
    ) -> Self {
        self.settings
            .push((package.into(), key.into(), value.into()));
        self
    }

    /// Lays the operator's spawn rules over those of the gametype and its scripts.
    pub fn item_spawn_rules(self, rules: &SpawnRules) -> Self {
        Self {
            spawn_rules: self.spawn_rules.under(rules),
            ..self
        }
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
        Self {
            storage: Some(storage),
            ..self
        }
    }

    /// Plays without the mods on disk that do not load, unless the map or the gametype needs them.
    /// In a reload, such a mod keeps the version that is running, and the other mods' changes take
    /// effect. [`Notice::PassedOver`] reports it.
    ///
    /// [`Notice::PassedOver`]: crate::Notice::PassedOver
    pub fn leave_out_broken_mods(self) -> Self {
        Self {
            leaves_out_broken_mods: true,
            ..self
        }
    }

    /// Keeps every event until [`Match::take_events`] takes it.
    pub fn log_events(self) -> Self {
        Self {
            log_events: true,
            ..self
        }
    }

    /// Keeps the log of every tick until [`Match::take_logs`] takes it, for rolling back.
    pub fn log_ticks(self) -> Self {
        Self {
            log_ticks: true,
            ..self
        }
    }

    /// Records the match. It stays in memory until [`Match::record_to`] names a file.
    pub fn record(self) -> Self {
        Self {
            record: true,
            ..self
        }
    }

    /// Keeps the last two minutes for [`Match::rewind`], and a recording of the whole match in
    /// memory.
    pub fn rewindable(self) -> Self {
        Self {
            rewindable: true,
            ..self.record()
        }
    }

    /// The same for a match that is only started to see whether it starts. It keeps nothing, and
    /// has an empty `Storage`.
    pub fn for_trial(&self) -> Self {
        Self {
            log_events: false,
            log_ticks: false,
            record: false,
            rewindable: false,
            storage: None,
            ..self.clone()
        }
    }

    pub(crate) fn keeps_log(&self) -> bool {
        self.log_ticks || self.record
    }

    /// Starts a new log in a world, if the match needs one.
    pub(crate) fn with_new_log(&self, mut world: Sim) -> Sim {
        if self.keeps_log() {
            world.keep_log();
        }
        world
    }

    /// Gives every mod the Lua function `table.name`. An `Err` is raised at the line that called
    /// it.
    ///
    /// A function that [`lua_api!`](crate::lua::lua_api) declares also gets checked arguments and
    /// editor types.
    pub fn function(
        self,
        table: &str,
        name: &str,
        function: impl Fn(&mut Call<'_, '_>) -> Result<Value, String> + Send + Sync + 'static,
    ) -> Self {
        self.plugin(|registry| {
            registry.lua(HostFunction::new(table, name, function));
        })
    }

    /// Loads the mods and starts the match. Warnings wait in [`Match::take_notices`].
    pub fn start(&self, library: &mut Library) -> Result<Match, Diagnostics> {
        let survey = library.read_each()?;
        Loader::new(self, library, None).load(survey, |candidate| Match::start(self, candidate))
    }
}

/// Preparing matches ahead of time. Each of these takes from `earlier` what has not changed.
/// Warnings are added to `diagnostics`, and so are the errors behind a `None`.
impl Setup {
    /// Does as [`Self::build_content`] and then [`Self::prepare_map`] do.
    pub fn prepare(
        &self,
        packages: Packages,
        earlier: Option<&Program>,
        diagnostics: &mut Diagnostics,
    ) -> Option<Arc<Program>> {
        let content = self.build_content(
            packages,
            earlier.map(|earlier| &*earlier.content),
            diagnostics,
        );
        self.prepare_map(&Arc::new(content), earlier, diagnostics)
    }

    /// Compiles the scripts of some mods, and merges their definitions. The result is fit for use
    /// only without an error.
    pub fn build_content(
        &self,
        packages: Packages,
        earlier: Option<&Content>,
        diagnostics: &mut Diagnostics,
    ) -> Content {
        Content::build(packages, &self.registry, self.budget, earlier, diagnostics)
    }

    /// Bakes the map, and checks the gametype and the settings.
    pub fn prepare_map(
        &self,
        content: &Arc<Content>,
        earlier: Option<&Program>,
        diagnostics: &mut Diagnostics,
    ) -> Option<Arc<Program>> {
        let (package, path) = diagnostics.take(self.find_map(&content.packages, earlier))?;
        let map = match earlier {
            Some(earlier) if earlier.has_baked(content, package, &path) => earlier.map.clone(),
            _ => Arc::new(Map::load(
                &content.context(&package.files),
                &path,
                diagnostics,
            )?),
        };
        let settings = self.merge_settings(&content.packages, package, &map, diagnostics);
        let (gametype_id, gametype) = self.find_gametype(content, &map, diagnostics)?;
        if let Err(problem) = self.spawn_rules.check(&content.definitions) {
            diagnostics.push(problem.into());
        }
        if diagnostics.has_errors() {
            return None;
        }
        let name = path
            .trim_start_matches("maps/")
            .strip_suffix(".json")
            .unwrap_or_default();
        let is_name_unique = content.packages.find_map(name).is_ok();
        Some(Arc::new(Program {
            content: content.clone(),
            map_id: if is_name_unique {
                name.into()
            } else {
                format!("{}/{name}", package.name())
            },
            map,
            gametype_id,
            gametype,
            settings,
            spawn_rules: self.spawn_rules.clone(),
            budget: self.budget,
        }))
    }

    /// Returns the map's mod and its path there. A match stays on its map, whatever other maps
    /// appear.
    fn find_map<'a>(
        &self,
        packages: &'a Packages,
        earlier: Option<&Program>,
    ) -> Result<(&'a Arc<Package>, String), Diagnostic> {
        if let Some(source) = earlier.map(|earlier| earlier.map.origin.source())
            && (self.map.is_empty() || *source.path == format!("maps/{}.json", self.map))
            && let Some(package) = packages.get(&source.package)
            && package.files.contains(&source.path)
        {
            return Ok((package, source.path.to_string()));
        }
        let default = if self.map.is_empty() {
            packages.default_map()
        } else {
            None
        };
        packages.find_map(default.as_ref().unwrap_or(&self.map))
    }

    /// Lays the map's settings over the mods' defaults, and the operator's over those.
    fn merge_settings(
        &self,
        packages: &Packages,
        owner: &Package,
        map: &Map,
        diagnostics: &mut Diagnostics,
    ) -> Settings {
        let mut settings = Settings::defaults(packages);
        for (name, values) in &map.file.settings {
            if packages.get(name).is_none()
                && owner.manifest.optional_depends.contains_key(name.as_str())
            {
                continue;
            }
            for (key, value) in values {
                if let Err(problem) = settings.set(packages, (name, key), value, false) {
                    diagnostics.report(&map.origin, problem.at("settings"));
                }
            }
        }
        for (name, key, value) in &self.settings {
            if let Err(problem) = settings.set(packages, (name, key), value, true) {
                diagnostics.push(problem.into());
            }
        }
        settings
    }

    fn find_gametype(
        &self,
        content: &Content,
        map: &Map,
        diagnostics: &mut Diagnostics,
    ) -> Option<(Name, Arc<Gametype>)> {
        let definitions = &content.definitions;
        let default = definitions.game_defaults().gametype.as_deref();
        let id = self
            .gametype
            .as_deref()
            .or(map.file.gametype.as_deref())
            .or(default)
            .unwrap_or(PLAIN_GAMETYPE);
        match definitions.gametype(id) {
            Ok((id, gametype)) => Some((id.clone(), gametype.clone())),
            Err(_) if id == PLAIN_GAMETYPE => Some((id.into(), Arc::default())),
            // A map's own unknown gametype has been reported already, with its place.
            Err(_) if self.gametype.is_none() && map.file.gametype.is_some() => None,
            Err(problem) => {
                diagnostics.push(problem.into());
                None
            }
        }
    }
}
