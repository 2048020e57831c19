//! Deciding which version of each mod plays. A broken one is turned away, and the last good one
//! stays.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::config::{Config, Entry, RoomConfig};
use super::mod_versions::ModVersions;
use super::prepared_rotation::{PreparedRoom, PreparedRotation, Skipped};
use super::rotation::{Rotation, default_entries, shipped_entries};
use super::trials::{Subject, Trial, TrialRunner};
use modloom_host::hosting::Content;
use modloom_host::{Diagnostics, Library, Name, Package, Packages};

/// How long trials may keep a change waiting, and how much longer the first few may. The others run
/// afterwards.
const WAITING_TIME: Duration = Duration::from_millis(400);
const FIRST_TRIALS_TIME: Duration = Duration::from_secs(2);
const FIRST_TRIALS: usize = 12;
/// How many new versions are taken back in turn, to find one that breaks what others do.
const SUSPECTS: usize = 8;

/// The versions to turn away, each with the reason.
type Culprits = BTreeMap<Name, Diagnostics>;

/// A set of versions that compile and merge.
struct Plan {
    packages: Packages,
    /// The content of each room of the config.
    rooms: Vec<Arc<Content>>,
    /// The content in which new versions are checked.
    checked: Vec<Arc<Content>>,
}

/// One decision on what is in the mods folder.
pub struct Selection<'a> {
    pub library: &'a Library,
    pub config: &'a Config,
    pub disabled: &'a BTreeSet<String>,
    pub trial_runner: &'a mut TrialRunner,
    /// What the rooms play so far.
    pub earlier: &'a PreparedRotation,
    /// Whether the server has come up before, so that the config is known to have worked.
    pub has_run: bool,
}

impl Selection<'_> {
    /// Rejects versions until the rest work. It gives the prepared, and the trials for which there was
    /// no time. It fails only if no mod can be left out to mend a fault.
    pub fn decide(
        mut self,
        mod_versions: &mut ModVersions,
    ) -> Result<(PreparedRotation, VecDeque<Trial>), Diagnostics> {
        let deadline = Instant::now() + WAITING_TIME;
        loop {
            let culprits = match self.plan(mod_versions, mod_versions.chosen()) {
                Ok(plan) => {
                    let mut postponed = VecDeque::new();
                    let culprits = self.examine(mod_versions, &plan, deadline, &mut postponed);
                    if culprits.is_empty() {
                        return Ok((self.prepared(plan), postponed));
                    }
                    culprits
                }
                Err(faults) => {
                    let culprits = self.blame_for_plan(mod_versions, &faults.errors());
                    if culprits.is_empty() {
                        return Err(faults);
                    }
                    culprits
                }
            };
            for (name, faults) in without_victims(mod_versions, culprits) {
                mod_versions.reject(&name, faults);
            }
        }
    }

    fn is_off_in(&self, room: &RoomConfig, name: &str) -> bool {
        self.disabled.contains(name) || room.disabled_mods.iter().any(|own| own == name)
    }

    fn assemble<'b>(
        &'b self,
        versions: impl Iterator<Item = &'b Arc<Package>> + Clone,
    ) -> Result<Packages, Diagnostics> {
        let mut faults = Diagnostics::default();
        self.library.assemble(versions, &mut faults).ok_or(faults)
    }

    fn plan<'b>(
        &mut self,
        mod_versions: &ModVersions,
        versions: impl Iterator<Item = &'b Arc<Package>>,
    ) -> Result<Plan, Diagnostics> {
        let versions: Vec<Arc<Package>> = versions.cloned().collect();
        let packages = self.assemble(versions.iter())?;
        let mut rooms = Vec::new();
        for room in &self.config.rooms {
            let playing = packages.without(|name| self.is_off_in(room, name));
            rooms.push(self.trial_runner.content(playing)?);
        }
        // A mod may be disabled because it clashes with another, so it is left out of the check of
        // any that can do without it. It is checked itself like any other.
        let is_off = |name: &str| {
            self.config
                .rooms
                .iter()
                .any(|room| self.is_off_in(room, name))
        };
        let off: BTreeSet<&str> = mod_versions
            .chosen()
            .map(|package| &**package.name())
            .filter(|name| is_off(name))
            .collect();
        let mut checked: Vec<Arc<Content>> = Vec::new();
        for name in mod_versions.new_names() {
            if checked
                .iter()
                .all(|content| content.packages.get(name).is_none())
            {
                let needed = packages.with_dependencies(name);
                let is_unwanted = |other: &str| off.contains(other) && !needed.contains(other);
                let company =
                    packages.without(|other| is_unwanted(other) && !Library::is_built_in(other));
                checked.push(self.trial_runner.content(company)?);
            }
        }
        Ok(Plan {
            packages,
            rooms,
            checked,
        })
    }

    /// The new versions that the faults name; or one without which there are fewer; or the old ones
    /// that they name.
    fn blame_for_plan(&mut self, mod_versions: &ModVersions, faults: &Diagnostics) -> Culprits {
        let named_and_new = named_in(faults, |name| mod_versions.is_new(name));
        if !named_and_new.is_empty() {
            return named_and_new;
        }
        for name in suspects(mod_versions, faults).into_iter().take(SUSPECTS) {
            let remaining = self
                .plan(mod_versions, mod_versions.chosen_without(name))
                .err()
                .unwrap_or_default()
                .errors();
            if remaining.iter().count() < faults.iter().count() {
                return [(name.clone(), faults.clone())].into();
            }
        }
        named_in(faults, |name| mod_versions.get(name).is_some())
    }

    /// The trials of a plan, with those first that are the most likely to fail or to matter.
    fn trials(&self, mod_versions: &ModVersions, plan: &Plan) -> Vec<Trial> {
        let mut ranked: Vec<(u8, Trial)> = Vec::new();
        let mut add = |rank, content: &Arc<Content>, subject| {
            ranked.push((
                rank,
                Trial {
                    content: content.clone(),
                    subject,
                },
            ))
        };
        for (room, content) in self.config.rooms.iter().zip(&plan.rooms) {
            for (at, entry) in entries_of(room, content).into_iter().enumerate() {
                add(if at == 0 { 1 } else { 4 }, content, Subject::Entry(entry));
            }
        }
        for content in &plan.checked {
            add(0, content, Subject::Scripts);
            for package in content.packages.iter() {
                let owner = package.name();
                for (_, name) in package.files.in_folder("maps", ".json") {
                    let subject = Subject::Map {
                        owner: owner.clone(),
                        name: name.into(),
                    };
                    add(
                        if mod_versions.is_new(owner) { 3 } else { 5 },
                        content,
                        subject,
                    );
                }
            }
            for (id, gametype) in &content.definitions.gametypes {
                let is_new = gametype
                    .script_file
                    .as_ref()
                    .is_some_and(|(owner, _)| mod_versions.is_new(owner));
                add(
                    if is_new { 2 } else { 6 },
                    content,
                    Subject::Gametype(id.clone()),
                );
            }
        }
        ranked.sort_by_key(|(rank, _)| *rank);
        ranked.into_iter().map(|(_, trial)| trial).collect()
    }

    /// Runs the trials for which there is time, and gives the new versions that fail them.
    fn examine(
        &mut self,
        mod_versions: &ModVersions,
        plan: &Plan,
        deadline: Instant,
        postponed: &mut VecDeque<Trial>,
    ) -> Culprits {
        let mut culprits = Culprits::new();
        for (at, trial) in self.trials(mod_versions, plan).into_iter().enumerate() {
            let owner = owner_of(&trial);
            if owner
                .as_ref()
                .is_some_and(|owner| culprits.contains_key(owner))
            {
                continue;
            }
            let own_deadline = if at < FIRST_TRIALS {
                deadline + FIRST_TRIALS_TIME
            } else {
                deadline
            };
            let is_due =
                Instant::now() < own_deadline || self.trial_runner.has_failed_before(&trial);
            if !is_due && self.trial_runner.cached_verdict(&trial).is_none() {
                postponed.push_back(trial);
                continue;
            }
            let faults = self.trial_runner.verdict(&trial).faults;
            if faults.has_errors() {
                let blamed = self.blame_for_trial(mod_versions, &trial, &faults);
                // A mod that breaks the map of another would make the remaining trials fail too.
                let spoils_others = blamed.keys().any(|name| Some(name) != owner.as_ref());
                culprits.extend(blamed);
                if spoils_others {
                    break;
                }
            }
        }
        culprits
    }

    /// The new versions that the faults name, or one without which the trial passes. A good version
    /// is never blamed.
    fn blame_for_trial(
        &mut self,
        mod_versions: &ModVersions,
        trial: &Trial,
        faults: &Diagnostics,
    ) -> Culprits {
        let named = named_in(faults, |name| mod_versions.is_new(name));
        if !named.is_empty() {
            return named;
        }
        // A fault in no mod's files is the config's, unless the config worked with the mod's old
        // version, or before the mod brought a map of the same name.
        let takes_the_name = |name: &Name| match &trial.subject {
            Subject::Entry(entry) => trial
                .content
                .packages
                .find_map(&format!("{name}/{}", entry.map))
                .is_ok(),
            _ => false,
        };
        let is_in_a_mod = !faults.mods().is_empty();
        let has_run = self.has_run;
        let is_suspect = |name: &&Name| {
            is_in_a_mod || mod_versions.has_good_version(name) || (has_run && takes_the_name(name))
        };
        for name in suspects(mod_versions, faults)
            .into_iter()
            .filter(is_suspect)
            .take(SUSPECTS)
        {
            let Ok(packages) = self.assemble(mod_versions.chosen_without(name)) else {
                continue;
            };
            let packages = packages.without(|other| trial.content.packages.get(other).is_none());
            let Ok(content) = self.trial_runner.content(packages) else {
                continue;
            };
            if !self
                .trial_runner
                .verdict(&Trial {
                    content,
                    subject: trial.subject.clone(),
                })
                .faults
                .has_errors()
            {
                return [(name.clone(), faults.clone())].into();
            }
        }
        Culprits::new()
    }

    fn prepared(&mut self, plan: Plan) -> PreparedRotation {
        let mut prepared = PreparedRotation {
            packages: plan.packages,
            ..PreparedRotation::default()
        };
        for (room, content) in self.config.rooms.iter().zip(plan.rooms) {
            let mut skipped = Vec::new();
            let mut entries =
                self.playable(room, &content, entries_of(room, &content), &mut skipped);
            prepared.skipped.append(&mut skipped);
            // A slip must not leave a room with nothing to play.
            let uses_fallback = entries.is_empty();
            if uses_fallback && let Some(earlier) = self.earlier.room(&room.name) {
                entries = self.playable(
                    room,
                    &content,
                    earlier.rotation.entries().cloned().collect(),
                    &mut skipped,
                );
            }
            for last_resort in [default_entries, shipped_entries] {
                if entries.is_empty() {
                    entries =
                        self.playable(room, &content, last_resort(&content.packages), &mut skipped);
                }
            }
            prepared.rooms.push(Arc::new(PreparedRoom {
                config: room.clone(),
                record: self.config.record,
                rotation: Rotation::new(&content.packages, &entries),
                uses_fallback,
                content,
                preparer: self.trial_runner.preparer.clone(),
            }));
        }
        prepared
    }

    /// The entries that are not known to fail. They are tried until one has passed, and any without
    /// its map is tried.
    fn playable(
        &mut self,
        room: &RoomConfig,
        content: &Arc<Content>,
        entries: Vec<Entry>,
        skipped: &mut Vec<Skipped>,
    ) -> Vec<Entry> {
        let mut playable = Vec::new();
        for entry in entries {
            let trial = Trial {
                content: content.clone(),
                subject: Subject::Entry(entry.clone()),
            };
            let must_be_tried =
                playable.is_empty() || content.packages.find_map(&entry.map).is_err();
            let verdict = if must_be_tried {
                Some(self.trial_runner.verdict(&trial))
            } else {
                self.trial_runner.cached_verdict(&trial)
            };
            match verdict.filter(|verdict| verdict.is_unplayable) {
                Some(verdict) => skipped.push(Skipped {
                    room: room.name.clone(),
                    map: entry.map,
                    faults: verdict.faults,
                }),
                None => playable.push(entry),
            }
        }
        playable
    }
}

fn entries_of(room: &RoomConfig, content: &Content) -> Vec<Entry> {
    if room.rotation.is_empty() {
        default_entries(&content.packages)
    } else {
        room.rotation.clone()
    }
}

/// The mod whose map or gametype a trial tries.
fn owner_of(Trial { content, subject }: &Trial) -> Option<Name> {
    match subject {
        Subject::Scripts => None,
        Subject::Map { owner, .. } => Some(owner.clone()),
        Subject::Gametype(id) => Some(
            content
                .definitions
                .gametypes
                .get(id)?
                .script_file
                .as_ref()?
                .0
                .clone(),
        ),
        Subject::Entry(entry) => Some(content.packages.find_map(&entry.map).ok()?.0.name().clone()),
    }
}

/// The mods that some faults name and that can be blamed, each with its own faults.
fn named_in(faults: &Diagnostics, can_be_blamed: impl Fn(&str) -> bool) -> Culprits {
    let mut culprits = Culprits::new();
    for fault in faults.iter() {
        if let Some(name) = fault.package.as_ref().filter(|name| can_be_blamed(name)) {
            culprits
                .entry(name.clone())
                .or_default()
                .push(fault.clone());
        }
    }
    culprits
}

/// The new versions, with those first that are the most likely to have caused a fault in the files
/// of another mod.
fn suspects<'a>(mod_versions: &'a ModVersions, faults: &Diagnostics) -> Vec<&'a Name> {
    let reaches_others = |package: &Arc<Package>| {
        package
            .files
            .paths()
            .any(|path| path == "main.lua" || path.starts_with("data"))
            || Library::is_built_in(package.name())
    };
    let mut names: Vec<&Name> = mod_versions.new_names().rev().collect();
    names.sort_by_cached_key(|name| {
        let is_mentioned = faults.iter().any(|fault| fault.mentions(name));
        (
            !is_mentioned,
            !mod_versions.get(name).is_some_and(reaches_others),
        )
    });
    names
}

/// Spares the culprits that depend on another culprit, since they may work with its old version.
fn without_victims(mod_versions: &ModVersions, culprits: Culprits) -> Culprits {
    let is_victim = |name: &Name| {
        mod_versions.get(name).is_some_and(|package| {
            package
                .manifest
                .dependencies()
                .any(|other| culprits.contains_key(other))
        })
    };
    let mut causes = culprits.clone();
    causes.retain(|name, _| !is_victim(name));
    // Mods that depend on each other are all to blame.
    if causes.is_empty() { culprits } else { causes }
}
