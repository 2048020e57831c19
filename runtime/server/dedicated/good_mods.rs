//! The last good version of each mod. The data folder holds a copy, so that it survives a restart.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::files::write_whole;
use modloom_host::hosting::read_zip;
use modloom_host::tools::zip;
use modloom_host::{Name, Package};

const FOLDER: &str = "last-good/mods";
const INDEX_FILE: &str = "index.json";

#[derive(Serialize, Deserialize)]
struct Version {
    /// The version's folder or zip in the mods folder, which may hold another version by now.
    location: String,
    hash: u64,
    /// The package is read from its copy only if the mods folder no longer has it.
    #[serde(skip)]
    package: Option<Arc<Package>>,
    /// Whether the copy in the data folder has yet to be written.
    #[serde(skip)]
    is_unsaved: bool,
}

pub struct GoodMods {
    folder: PathBuf,
    versions: BTreeMap<Name, Version>,
    /// Whether the index on disk is out of date.
    has_changed: bool,
    /// Whether a server has started on this data folder, now or before.
    pub has_run: bool,
}

impl GoodMods {
    /// Reads the index. The copies are only a fallback, so a damaged index counts as an empty one.
    pub fn open(data: &Path) -> Self {
        let folder = data.join(FOLDER);
        let index = fs::read(folder.join(INDEX_FILE));
        let has_run = index.is_ok();
        let versions = match index {
            Ok(bytes) => serde_json::from_slice(&bytes).unwrap_or_default(),
            Err(_) => BTreeMap::new(),
        };
        Self {
            folder,
            versions,
            has_changed: !has_run,
            has_run,
        }
    }

    /// Returns the hash of a mod's good version.
    pub fn hash_of(&self, name: &str) -> Option<u64> {
        self.versions.get(name).map(|version| version.hash)
    }

    /// Returns the mod that was last seen at a location, or else the mod that the location is named
    /// after.
    pub fn name_at(&self, location: &Path) -> Option<Name> {
        for (name, version) in &self.versions {
            if version.location == location.to_string_lossy() {
                return Some(name.clone());
            }
        }
        let stem = location.file_stem().unwrap_or_default().to_string_lossy();
        self.versions
            .keys()
            .find(|name| is_named_after(&stem, name))
            .cloned()
    }

    /// Returns a mod's good version, and reads it from its copy if that is needed.
    pub fn get(&mut self, name: &str) -> Option<Arc<Package>> {
        let copy = copy_path(&self.folder, name);
        let version = self.versions.get_mut(name)?;
        if version.package.is_none() {
            let package = Package::new(read_zip(&copy, &|_| true).ok()?).ok()?;
            version.hash = package.hash;
            version.package = Some(Arc::new(Package {
                location: Some(version.location.clone().into()),
                ..package
            }));
        }
        version.package.clone()
    }

    /// Records a version as its mod's good one.
    pub fn keep(&mut self, package: &Arc<Package>) {
        let Some(location) = package.location() else {
            return;
        };
        let location = location.to_string_lossy().into_owned();
        let old = self.versions.get(package.name());
        let is_saved = old.is_some_and(|old| old.hash == package.hash && !old.is_unsaved);
        let is_unsaved = !is_saved || !copy_path(&self.folder, package.name()).exists();
        let has_moved = old.is_some_and(|old| old.location != location);
        if is_unsaved || has_moved {
            self.has_changed = true;
        }
        let version = Version {
            location,
            hash: package.hash,
            package: Some(package.clone()),
            is_unsaved,
        };
        self.versions.insert(package.name().clone(), version);
    }

    /// Forgets the mods that the operator has removed.
    pub fn retain(&mut self, is_there: impl Fn(&str) -> bool) {
        let removed: Vec<_> = self
            .versions
            .extract_if(.., |name, _| !is_there(name))
            .collect();
        for (name, _) in removed {
            self.has_changed = true;
            // A copy that stays behind is in no index, and so is never read.
            fs::remove_file(copy_path(&self.folder, &name)).ok();
        }
    }

    /// Writes what has changed to the data folder.
    pub fn save(&mut self) -> Result<(), String> {
        self.has_run = true;
        if self.has_changed {
            let failed = |cause| format!("the last good mods will not outlast a restart: {cause}");
            self.write().map_err(failed)?;
            self.has_changed = false;
        }
        Ok(())
    }

    fn write(&mut self) -> io::Result<()> {
        for (name, version) in &mut self.versions {
            if !version.is_unsaved {
                continue;
            }
            if let Some(package) = &version.package {
                write_whole(&copy_path(&self.folder, name), &zip(&package.files)?)?;
            }
            version.is_unsaved = false;
        }
        let index = serde_json::to_vec_pretty(&self.versions)?;
        write_whole(&self.folder.join(INDEX_FILE), &index)
    }
}

/// Whether a file's stem is `NAME`, or `NAME-VERSION` as `modloom pack` writes it.
fn is_named_after(stem: &str, mod_name: &str) -> bool {
    let Some(suffix) = stem.strip_prefix(mod_name) else {
        return false;
    };
    match suffix.strip_prefix('-') {
        Some(version) => version.starts_with(|c: char| c.is_ascii_digit()),
        None => suffix.is_empty(),
    }
}

fn copy_path(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("{name}.zip"))
}
