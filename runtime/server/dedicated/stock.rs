//! What the rooms play, made ready off their threads and shared between them.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::config::{Config, Entry, RoomConfig};
use crate::content::{Diagnostics, Name};
use crate::host::{Match, Setup};
use crate::mods::{Packages, Storage};
use crate::script::{Content, Program};

/// How long a match of the default rotation lasts at most, in seconds.
const DEFAULT_SECONDS: f64 = 1_200.0;
const MAP_VOTE: &str = "map-vote";

/// An entry that is ready to play.
#[derive(Clone)]
pub struct Slot {
    pub entry: Entry,
    pub setup: Setup,
    pub program: Arc<Program>,
}

/// All that one room needs.
pub struct RoomStock {
    pub config: RoomConfig,
    pub record: bool,
    pub rotation: Vec<Slot>,
    pub content: Arc<Content>,
    base: Setup,
}

#[derive(Default)]
pub struct Stock {
    pub packages: Packages,
    pub rooms: Vec<Arc<RoomStock>>,
    /// The entries that cannot be played: the room, the map and why.
    pub skipped: Vec<(String, String, Diagnostics)>,
}

impl RoomStock {
    /// An entry from the rotation, or else one that is made ready now.
    pub fn slot(&self, entry: &Entry, earlier: Option<&Program>) -> Result<Slot, Diagnostics> {
        let is_same = |slot: &&Slot| (&slot.entry.map, &slot.entry.gametype) == (&entry.map, &entry.gametype);
        let listed =
            self.rotation.iter().find(|slot| slot.entry == *entry).or_else(|| self.rotation.iter().find(is_same));
        listed.map_or_else(|| self.prepare(entry, earlier), |slot| Ok(slot.clone()))
    }

    fn prepare(&self, entry: &Entry, earlier: Option<&Program>) -> Result<Slot, Diagnostics> {
        let listed = entry.settings.iter().flat_map(|(name, own)| own.iter().map(move |(key, it)| (name, key, it)));
        let mut settings = vec![(MAP_VOTE.into(), "enabled".into(), true.into())];
        settings.extend(listed.map(|(name, key, value)| (name.clone(), key.clone(), value.clone())));
        settings.extend(self.base.settings.iter().cloned());
        // A mod that is disabled or left out must not take the match with it.
        settings.retain(|(name, ..)| self.content.packages.get(name).is_some());
        let setup = Setup {
            map: entry.map.clone(),
            gametype: self.base.gametype.clone().or_else(|| entry.gametype.clone()),
            settings,
            spawn_rules: entry.item_spawn_rules.clone().under(&self.base.spawn_rules),
            ..self.base.clone()
        };
        let mut diagnostics = Diagnostics::default();
        let program = setup.prepare_map(&self.content, earlier, &mut diagnostics).ok_or(diagnostics)?;
        Ok(Slot { entry: entry.clone(), setup, program })
    }
}

/// Every map of the operator's mods, or else every shipped one.
fn default_rotation(packages: &Packages) -> Vec<Entry> {
    let is_own = |id: &String| packages.find_map(id).is_ok_and(|(package, _)| !package.built_in);
    let (own, shipped): (Vec<_>, Vec<_>) = packages.map_ids().into_iter().partition(is_own);
    let (mut maps, first) = (if own.is_empty() { shipped } else { own }, packages.default_map());
    maps.sort_by_key(|map| Some(map) != first.as_ref());
    let seconds = (maps.len() > 1).then_some(DEFAULT_SECONDS);
    maps.into_iter().map(|map| Entry { map, seconds, ..Entry::default() }).collect()
}

fn names(packages: &Packages) -> impl Iterator<Item = &Name> {
    packages.iter().map(|package| package.name())
}

impl Stock {
    /// Bakes every room's rotation, and tries the scripts out. What is the same as in `self` is taken from there.
    pub fn renew(
        &self,
        packages: Packages,
        config: &Config,
        disabled: &BTreeSet<String>,
        base: &Setup,
    ) -> Result<Self, Diagnostics> {
        let (base, mut stock) = (base.clone().budget(config.budget()), Self { packages, ..Self::default() });
        for room in &config.rooms {
            let is_off = |name: &str| disabled.contains(name) || room.disabled_mods.iter().any(|own| own == name);
            let content = self.content(&stock, stock.packages.without(is_off), &base)?;
            let mut made = RoomStock {
                config: room.clone(),
                record: config.record,
                rotation: Vec::new(),
                content,
                base: base.clone(),
            };
            let entries =
                if room.rotation.is_empty() { default_rotation(&made.content.packages) } else { room.rotation.clone() };
            for entry in entries {
                match self.slot(&stock, &made, &entry) {
                    Ok(slot) => made.rotation.push(slot),
                    Err(faults) => stock.skipped.push((room.name.clone(), entry.map, faults)),
                }
            }
            // A slip in the config must not leave a room with nothing to play.
            let earlier = self.rooms.iter().filter(|it| it.config.name == room.name && made.rotation.is_empty());
            let kept = earlier.flat_map(|it| &it.rotation).filter_map(|it| self.slot(&stock, &made, &it.entry).ok());
            let kept: Vec<Slot> = kept.collect();
            made.rotation.extend(kept);
            stock.rooms.push(Arc::new(made));
        }
        Ok(stock)
    }

    fn content(&self, new: &Self, packages: Packages, base: &Setup) -> Result<Arc<Content>, Diagnostics> {
        let known = || new.rooms.iter().chain(&self.rooms).map(|room| &room.content);
        if let Some(same) = known().find(|content| content.packages.same_as(&packages)) {
            return Ok(same.clone());
        }
        let earlier = known().find(|content| names(&content.packages).eq(names(&packages))).or(known().next());
        let mut diagnostics = Diagnostics::default();
        let content = Content::build(packages, base.budget, earlier.map(Arc::as_ref), &mut diagnostics);
        if diagnostics.has_errors() { Err(diagnostics) } else { Ok(Arc::new(content)) }
    }

    fn slot(&self, new: &Self, room: &RoomStock, entry: &Entry) -> Result<Slot, Diagnostics> {
        let others = new.rooms.iter().chain(&self.rooms).flat_map(|room| &room.rotation);
        let known = || room.rotation.iter().chain(others.clone()).filter(|slot| slot.entry.map == entry.map);
        let is_current =
            |it: &Slot| Arc::ptr_eq(&it.program.content, &room.content) && it.program.budget == room.base.budget;
        if let Some(same) = known().find(|slot| slot.entry == *entry && is_current(slot)) {
            return Ok(same.clone());
        }
        let shares = |it: &&Slot| Arc::ptr_eq(&it.program.content.definitions, &room.content.definitions);
        let slot = room.prepare(entry, known().find(shares).map(|slot| &*slot.program))?;

        // The first entry tries the main scripts. The others are tried when their own map or gametype has changed.
        let owners = |it: &Program| {
            let gametype = it.gametype.script_file.as_ref().map(|(owner, _)| owner);
            [Some(&it.map.origin.source().package), gametype].map(|name| Some(it.content.packages.get(name?)?.hash))
        };
        if room.rotation.is_empty()
            || !known().any(|it| it.entry == *entry && owners(&it.program) == owners(&slot.program))
        {
            Match::new(&slot.setup.clone().storage(Storage::default()), slot.program.clone()).load()?;
        }
        Ok(slot)
    }
}
