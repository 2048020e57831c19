//! The versions of each mod that could play, from the most wanted to the last resort.

use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;
use std::sync::Arc;

use super::good_mods::GoodMods;
use modloom_host::hosting::Survey;
use modloom_host::{Diagnostic, Diagnostics, Name, Package};

/// Why what is on disk at some place does not play.
pub struct Rejection {
    /// The mod that it is a version of, if another version may play in its stead.
    pub name: Option<Name>,
    pub faults: Diagnostics,
}

#[derive(Default)]
pub struct ModVersions {
    /// The first version of each mod is the chosen one. A mod whose versions were all rejected has
    /// none left.
    versions: BTreeMap<Name, VecDeque<Arc<Package>>>,
    /// The hash of each mod's last good version.
    good_hashes: BTreeMap<Name, u64>,
    pub rejected: BTreeMap<PathBuf, Rejection>,
}

impl ModVersions {
    /// Sorts what is on disk. Of several versions of a mod the highest comes first, so that a new
    /// zip can be dropped in beside the old one.
    pub fn new(found: Survey, good: &mut GoodMods) -> Self {
        let mut mod_versions = Self::default();
        let mut on_disk: BTreeMap<Name, Vec<Arc<Package>>> = BTreeMap::new();
        for (location, package, faults) in found {
            if let Some(package) = package {
                on_disk
                    .entry(package.name().clone())
                    .or_default()
                    .push(package);
                continue;
            }
            let name = good.name_at(&location);
            if let Some(name) = &name {
                on_disk.entry(name.clone()).or_default();
            }
            mod_versions
                .rejected
                .insert(location, Rejection { name, faults });
        }
        for (name, mut versions) in on_disk {
            let good_hash = good.hash_of(&name);
            versions.sort_by_key(|it| {
                (
                    std::cmp::Reverse(it.manifest.version.clone()),
                    Some(it.hash) != good_hash,
                )
            });
            if versions
                .iter()
                .all(|package| Some(package.hash) != good_hash)
                && let Some(last_good) = good.get(&name)
            {
                mod_versions.add_last_good(&mut versions, last_good);
            }
            mod_versions
                .good_hashes
                .extend(good.hash_of(&name).map(|hash| (name.clone(), hash)));
            mod_versions.versions.insert(name, versions.into());
        }
        mod_versions
    }

    /// Puts the last good version behind what has taken its place. If its place is gone, any other
    /// version goes first.
    fn add_last_good(&self, versions: &mut Vec<Arc<Package>>, last_good: Arc<Package>) {
        let is_unreadable = last_good
            .location()
            .is_some_and(|location| self.rejected.contains_key(location));
        let at = match versions
            .iter()
            .position(|package| package.location == last_good.location)
        {
            Some(successor) => successor + 1,
            None if is_unreadable => {
                versions.partition_point(|it| it.manifest.version >= last_good.manifest.version)
            }
            None => versions.len(),
        };
        versions.insert(at, last_good);
    }

    /// Reports each mod on disk that has the name and the version number of the chosen one.
    pub fn reject_duplicates(&mut self, found: &Survey) {
        for (location, package, _) in found {
            let Some(package) = package else { continue };
            let Some(chosen) = self.get(package.name()) else {
                continue;
            };
            if chosen.location == package.location
                || chosen.manifest.version != package.manifest.version
            {
                continue;
            }
            let other = chosen.location().unwrap_or(location).display();
            let message = format!(
                "two mods are called `{}`, with one version: this and {other}",
                package.name()
            );
            let faults = Diagnostic::error(message)
                .with_help("remove or rename one of them")
                .into();
            self.rejected
                .entry(location.clone())
                .or_insert(Rejection { name: None, faults });
        }
    }

    /// Whether the mods folder has a mod of this name, good or broken.
    pub fn has(&self, name: &str) -> bool {
        self.versions.contains_key(name)
    }

    pub fn is_empty(&self) -> bool {
        self.versions.is_empty()
    }

    /// The chosen version of a mod.
    pub fn get(&self, name: &str) -> Option<&Arc<Package>> {
        self.versions.get(name)?.front()
    }

    /// The chosen version of each mod.
    pub fn chosen(&self) -> impl Iterator<Item = &Arc<Package>> + Clone {
        self.versions.values().filter_map(VecDeque::front)
    }

    /// The versions that would be chosen if that of one mod were rejected.
    pub fn chosen_without<'a>(
        &'a self,
        name: &'a str,
    ) -> impl Iterator<Item = &'a Arc<Package>> + Clone {
        self.versions
            .iter()
            .filter_map(move |(own, versions)| versions.get(usize::from(**own == *name)))
    }

    /// Whether the chosen version of a mod has yet to prove good.
    pub fn is_new(&self, name: &str) -> bool {
        self.get(name)
            .is_some_and(|package| self.good_hashes.get(name) != Some(&package.hash))
    }

    /// The names of those mods.
    pub fn new_names(&self) -> impl DoubleEndedIterator<Item = &Name> {
        self.versions.keys().filter(|name| self.is_new(name))
    }

    pub fn has_good_version(&self, name: &str) -> bool {
        self.good_hashes.contains_key(name)
    }

    /// Turns away the chosen version of a mod. The next one is chosen, or else the mod is left out.
    pub fn reject(&mut self, name: &Name, faults: Diagnostics) {
        let package = self.versions.get_mut(name).and_then(VecDeque::pop_front);
        if let Some(location) = package.and_then(|package| package.location.clone()) {
            self.rejected.entry(location).or_insert(Rejection {
                name: Some(name.clone()),
                faults,
            });
        }
    }
}
