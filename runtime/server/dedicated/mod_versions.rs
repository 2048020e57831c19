//! The versions of each mod that could play, from the most wanted to the last resort.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;
use std::sync::Arc;

use super::good_mods::GoodMods;
use modloom_host::hosting::Survey;
use modloom_host::{Diagnostic, Diagnostics, Name, Package};

/// Why a folder or a zip in the mods folder does not play.
pub struct Rejection {
    /// The name of the mod, if another version of it may play instead.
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
    /// The rejected versions, by their location in the mods folder.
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
            // A mod that cannot be read is still listed, so that its last good version can play.
            let name = good.name_at(&location);
            if let Some(name) = &name {
                on_disk.entry(name.clone()).or_default();
            }
            mod_versions
                .rejected
                .insert(location, Rejection { name, faults });
        }
        for (name, versions) in on_disk {
            mod_versions.add_mod(name, versions, good);
        }
        mod_versions
    }

    /// Lists the versions of one mod that are on disk, together with its last good version.
    fn add_mod(&mut self, name: Name, mut versions: Vec<Arc<Package>>, good: &mut GoodMods) {
        let good_hash = good.hash_of(&name);
        let is_good = |package: &Arc<Package>| Some(package.hash) == good_hash;
        // Among versions with the same number, the good one comes first.
        versions
            .sort_by_key(|package| (Reverse(package.manifest.version.clone()), !is_good(package)));
        if !versions.iter().any(is_good)
            && let Some(last_good) = good.get(&name)
        {
            let index = self.index_for_last_good(&versions, &last_good);
            versions.insert(index, last_good);
        }
        // The hash is looked up again, since reading the saved copy may have updated it.
        if let Some(hash) = good.hash_of(&name) {
            self.good_hashes.insert(name.clone(), hash);
        }
        self.versions.insert(name, versions.into());
    }

    /// Returns where the last good version belongs among the versions on disk.
    ///
    /// It goes behind the version that has replaced it. If the replacement cannot be read, its
    /// version number decides. If its location is gone, it goes last.
    fn index_for_last_good(&self, versions: &[Arc<Package>], last_good: &Package) -> usize {
        let replacement = versions
            .iter()
            .position(|package| package.location == last_good.location);
        if let Some(index) = replacement {
            return index + 1;
        }
        let is_unreadable = last_good
            .location()
            .is_some_and(|location| self.rejected.contains_key(location));
        if is_unreadable {
            versions
                .partition_point(|package| package.manifest.version >= last_good.manifest.version)
        } else {
            versions.len()
        }
    }

    /// Rejects each mod on disk that has the name and the version number of the chosen one.
    pub fn reject_duplicates(&mut self, found: &Survey) {
        for (location, package, _) in found {
            let Some(package) = package else { continue };
            let Some(chosen) = self.get(package.name()) else {
                continue;
            };
            let is_duplicate = chosen.location != package.location
                && chosen.manifest.version == package.manifest.version;
            if !is_duplicate {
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

    /// Returns the chosen version of a mod.
    pub fn get(&self, name: &str) -> Option<&Arc<Package>> {
        self.versions.get(name)?.front()
    }

    /// Returns the chosen version of each mod.
    pub fn chosen(&self) -> impl Iterator<Item = &Arc<Package>> + Clone {
        self.versions.values().filter_map(VecDeque::front)
    }

    /// Returns the versions that would be chosen if the chosen version of one mod were rejected.
    pub fn chosen_without<'a>(
        &'a self,
        name: &'a str,
    ) -> impl Iterator<Item = &'a Arc<Package>> + Clone {
        self.versions
            .iter()
            .filter_map(move |(mod_name, versions)| {
                let index = if **mod_name == *name { 1 } else { 0 };
                versions.get(index)
            })
    }

    /// Whether the chosen version of a mod has yet to prove good.
    pub fn is_new(&self, name: &str) -> bool {
        self.get(name)
            .is_some_and(|package| self.good_hashes.get(name) != Some(&package.hash))
    }

    /// Returns the names of the mods whose chosen version has yet to prove good.
    pub fn new_names(&self) -> impl DoubleEndedIterator<Item = &Name> {
        self.versions.keys().filter(|name| self.is_new(name))
    }

    pub fn has_good_version(&self, name: &str) -> bool {
        self.good_hashes.contains_key(name)
    }

    /// Rejects the chosen version of a mod. The next one is chosen, or else the mod is left out.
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
