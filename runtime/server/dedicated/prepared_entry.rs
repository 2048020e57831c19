//! Making an entry of a rotation ready to play. A map is baked when it is needed, and lasts while a
//! room plays it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, Weak};

use super::config::Entry;
use crate::network::lock;
use modloom_host::hosting::{Content, Program, RotationEntry};
use modloom_host::{Diagnostics, Match, Name, Setup};

const MAP_VOTE: &str = "map-vote";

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
    by_map: Arc<Mutex<BTreeMap<(Name, String), Programs>>>,
}

impl EntryPreparer {
    pub fn new(base: Setup) -> Self {
        Self {
            base,
            by_map: Arc::default(),
        }
    }

    /// Prepares an entry. With the slot that is being played, it prepares a reload of that, which
    /// stays on its map.
    pub fn prepare(
        &self,
        content: &Arc<Content>,
        entry: &Entry,
        playing: Option<&PreparedEntry>,
    ) -> Result<PreparedEntry, Diagnostics> {
        let mut settings = vec![(MAP_VOTE.into(), "enabled".into(), true.into())];
        for (name, own) in &entry.settings {
            settings.extend(
                own.iter()
                    .map(|(key, value)| (name.clone(), key.clone(), value.clone())),
            );
        }
        settings.extend(self.base.settings.iter().cloned());
        // A mod that is disabled or left out must not take the match with it.
        settings.retain(|(name, ..)| content.packages.get(name).is_some());
        let mut setup = self.base.clone();
        setup.map = playing.map_or_else(|| entry.map.clone(), PreparedEntry::full_map_id);
        setup.gametype = self
            .base
            .gametype
            .clone()
            .or_else(|| entry.gametype.clone());
        setup.settings = settings;
        setup.spawn_rules = entry.item_spawn_rules.clone().under(&self.base.spawn_rules);
        let is_current = |slot: &&PreparedEntry| {
            slot.entry == *entry
                && Arc::ptr_eq(&slot.program.content, content)
                && slot.program.budget == setup.budget
        };
        let program = match playing.filter(is_current) {
            Some(slot) => slot.program.clone(),
            None => self.bake(content, &setup, playing.map(|slot| slot.program.clone()))?,
        };
        Ok(PreparedEntry {
            entry: entry.clone(),
            setup,
            program,
        })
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
        let mut known = earlier
            .into_iter()
            .chain(programs.iter().filter_map(Weak::upgrade));
        let baked = known.find(|program| program.has_baked(content, package, &path));
        let mut faults = Diagnostics::default();
        let program = setup
            .prepare_map(content, baked.as_deref(), &mut faults)
            .ok_or(faults)?;
        programs.push(Arc::downgrade(&program));
        Ok(program)
    }
}

impl PreparedEntry {
    /// The id of its map as `MOD/NAME`.
    pub fn full_map_id(&self) -> String {
        let source = self.program.map.origin.source();
        let name = self.program.map_id.rsplit('/').next().unwrap_or_default();
        format!("{}/{name}", source.package)
    }

    /// Makes a match and runs its top levels. One that fails leaves out the scripts of its mod and
    /// of those that depend on it, unless the map or the gametype needs them. It gives the faults
    /// of the mods that are left out too.
    pub fn load(
        &self,
        setup: &Setup,
        rotation: Option<Vec<RotationEntry>>,
    ) -> Result<(Match, Diagnostics), Diagnostics> {
        let packages = &self.program.content.packages;
        let needed = self.program.needed_mods();
        let mut broken: BTreeSet<Name> = BTreeSet::new();
        let mut passed_over = Diagnostics::default();
        loop {
            let playing = packages.without(|name| broken.contains(name));
            let left_out = packages
                .iter()
                .filter(|package| playing.get(package.name()).is_none());
            let mut game = Match::new(setup, self.program.clone());
            for package in left_out {
                game.leave_out_scripts(package);
            }
            game.set_rotation(rotation.clone());
            let Err(faults) = game.load() else {
                return Ok((game, passed_over));
            };
            let named = faults.errors().mods();
            let can_go_on =
                !named.is_subset(&broken) && named.iter().all(|name| !needed.contains(&**name));
            passed_over.append(faults);
            if !can_go_on {
                return Err(passed_over);
            }
            broken.extend(named);
        }
    }
}
