//! Making an entry of a rotation ready to play. A map is baked when it is needed, and lasts while a
//! room plays it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, Weak};

use serde_json::Value;

use super::config::Entry;
use crate::network::lock;
use modloom_host::hosting::{Content, Program, RotationEntry};
use modloom_host::{Diagnostics, Match, Name, Setup};

const MAP_VOTE_MOD: &str = "map-vote";

/// An entry that is ready to play.
#[derive(Clone)]
pub struct PreparedEntry {
    pub entry: Entry,
    pub setup: Setup,
    pub program: Arc<Program>,
}

/// The programs that have been made of one map. Its lock is held during a bake, so that rooms wait
/// for one bake.
type Programs = Arc<Mutex<Vec<Weak<Program>>>>;

/// Prepares entries. Its clones share the maps that they have baked.
#[derive(Clone)]
pub struct EntryPreparer {
    /// What every match starts from.
    pub base: Setup,
    /// The key is a map's mod and its path in that mod.
    by_map: Arc<Mutex<BTreeMap<(Name, String), Programs>>>,
}

impl EntryPreparer {
    pub fn new(base: Setup) -> Self {
        Self {
            base,
            by_map: Arc::default(),
        }
    }

    /// Prepares an entry. If `playing` is given, the result is a reload of that match, and stays on
    /// its map.
    pub fn prepare(
        &self,
        content: &Arc<Content>,
        entry: &Entry,
        playing: Option<&PreparedEntry>,
    ) -> Result<PreparedEntry, Diagnostics> {
        let mut setup = self.setup_for(content, entry);
        let program = match playing {
            Some(playing) => {
                setup.map = playing.full_map_id();
                let is_unchanged = playing.entry == *entry
                    && Arc::ptr_eq(&playing.program.content, content)
                    && playing.program.budget == setup.budget;
                if is_unchanged {
                    playing.program.clone()
                } else {
                    self.bake(content, &setup, Some(playing.program.clone()))?
                }
            }
            None => self.bake(content, &setup, None)?,
        };
        Ok(PreparedEntry {
            entry: entry.clone(),
            setup,
            program,
        })
    }

    /// Combines an entry with the base setup. Where both set a value, the base setup wins.
    fn setup_for(&self, content: &Content, entry: &Entry) -> Setup {
        let mut setup = self.base.clone();
        setup.map = entry.map.clone();
        if setup.gametype.is_none() {
            setup.gametype = entry.gametype.clone();
        }
        setup.spawn_rules = entry.item_spawn_rules.clone().under(&self.base.spawn_rules);

        // A later setting replaces an earlier one with the same mod and key.
        setup.settings = vec![(MAP_VOTE_MOD.into(), "enabled".into(), Value::Bool(true))];
        for (mod_name, values) in &entry.settings {
            for (key, value) in values {
                setup
                    .settings
                    .push((mod_name.clone(), key.clone(), value.clone()));
            }
        }
        setup.settings.extend(self.base.settings.iter().cloned());
        // The settings of a mod that is disabled or left out must not make the match fail.
        setup
            .settings
            .retain(|(mod_name, ..)| content.packages.get(mod_name).is_some());
        setup
    }

    /// Makes the program of a setup. It takes the map from `earlier` or from any other program that
    /// has it baked.
    pub fn bake(
        &self,
        content: &Arc<Content>,
        setup: &Setup,
        earlier: Option<Arc<Program>>,
    ) -> Result<Arc<Program>, Diagnostics> {
        let (package, path) = content.packages.find_map(&setup.map)?;
        let programs = lock(&self.by_map)
            .entry((package.name().clone(), path.clone()))
            .or_default()
            .clone();
        let mut programs = lock(&programs);
        programs.retain(|program| program.strong_count() > 0);
        let has_map = |program: &Arc<Program>| program.has_baked(content, package, &path);
        let baked = match earlier {
            Some(earlier) if has_map(&earlier) => Some(earlier),
            Some(_) | None => programs.iter().filter_map(Weak::upgrade).find(has_map),
        };
        let mut faults = Diagnostics::default();
        let program = setup
            .prepare_map(content, baked.as_deref(), &mut faults)
            .ok_or(faults)?;
        programs.push(Arc::downgrade(&program));
        Ok(program)
    }
}

impl PreparedEntry {
    /// Returns the id of the map as `MOD/NAME`.
    pub fn full_map_id(&self) -> String {
        let source = self.program.map.origin.source();
        let name = self.program.map_id.rsplit('/').next().unwrap_or_default();
        format!("{}/{name}", source.package)
    }

    /// Makes a match and runs its top levels. Returns the match, and the faults of the mods that it
    /// leaves out.
    ///
    /// If a top level fails, the match leaves out the scripts of that mod and of the mods that
    /// depend on it. It is an error if the map or the gametype needs them.
    pub fn load(
        &self,
        setup: &Setup,
        rotation: Option<Vec<RotationEntry>>,
    ) -> Result<(Match, Diagnostics), Diagnostics> {
        let packages = &self.program.content.packages;
        let needed = self.program.needed_mods();
        let mut broken: BTreeSet<Name> = BTreeSet::new();
        let mut all_faults = Diagnostics::default();
        loop {
            let playing = packages.without(|name| broken.contains(name));
            let mut game = Match::new(setup, self.program.clone());
            for package in packages.iter() {
                if playing.get(package.name()).is_none() {
                    game.leave_out_scripts(package);
                }
            }
            game.set_rotation(rotation.clone());
            let Err(faults) = game.load() else {
                return Ok((game, all_faults));
            };
            let failed = faults.errors().mods();
            let has_new_failure = !failed.is_subset(&broken);
            let is_any_needed = failed.iter().any(|name| needed.contains(&**name));
            all_faults.append(faults);
            if !has_new_failure || is_any_needed {
                return Err(all_faults);
            }
            broken.extend(failed);
        }
    }
}
