//! A mod's manifest and files, and a set of mods in load order.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::{Library, Manifest, order};
use modloom_content::{Diagnostic, Diagnostics, Files, Name, Origin, Problem, json, unknown};

/// This map is preferred to the other built-in maps when no map is named.
const SHOWCASE_MAP: &str = "showcase";

/// One version of one mod, with all its files in memory.
#[derive(Debug)]
pub struct Package {
    /// The contents of the mod's `mod.json`.
    pub manifest: Manifest,
    /// The mod's files.
    pub files: Files,
    /// The mod's `mod.json`, as the place at which problems with the manifest are reported.
    pub origin: Origin,
    /// The mod's folder or zip, unless the mod is built in or was made in memory.
    pub location: Option<PathBuf>,
    /// Whether the mod comes with the runtime.
    pub built_in: bool,
    /// Whether this is the mod that is being worked on.
    pub in_focus: bool,
    /// A hash of the paths and contents of all the mod's files.
    pub hash: u64,
}

impl Package {
    /// Creates a mod from its files. It fails unless they include a valid `mod.json`.
    pub fn new(mut files: Files) -> Result<Self, Diagnostics> {
        let manifest = read_manifest(&files)?;
        // Until now the files were named after their folder or zip. Later diagnostics use the mod's
        // real name.
        files.package = manifest.name.clone();
        let origin = Origin::Json(files.source("mod.json")?, Vec::new());
        let hash = files.hash(|_| true);
        Ok(Self {
            manifest,
            files,
            origin,
            location: None,
            built_in: false,
            in_focus: false,
            hash,
        })
    }

    /// The name in the mod's manifest.
    pub fn name(&self) -> &Name {
        &self.manifest.name
    }

    /// The mod's folder or zip, unless the mod is built in or was made in memory.
    pub fn location(&self) -> Option<&Path> {
        self.location.as_deref()
    }

    /// Returns a copy of the mod with some files added or replaced. The copy is neither built in
    /// nor in focus.
    pub fn with_files<'a>(
        &self,
        changes: impl IntoIterator<Item = (&'a str, &'a [u8])>,
    ) -> Result<Self, Diagnostics> {
        let mut files = self.files.clone();
        for (path, bytes) in changes {
            files.insert(path, bytes);
        }
        Ok(Self {
            location: self.location.clone(),
            ..Self::new(files)?
        })
    }

    /// Describes where the mod is, for a message.
    pub(crate) fn whereabouts(&self) -> String {
        match &self.location {
            Some(path) => path.display().to_string(),
            None => "memory".into(),
        }
    }
}

/// Reads and checks `mod.json`.
fn read_manifest(files: &Files) -> Result<Manifest, Diagnostics> {
    let source = files.source("mod.json")?;
    let mut diagnostics = Diagnostics::default();
    let Some(value) = json::parse(&source, &mut diagnostics) else {
        return Err(diagnostics);
    };
    let origin = Origin::Json(source, Vec::new());
    let manifest: Manifest = match json::read(&value) {
        Ok(manifest) => manifest,
        Err(problem) => {
            diagnostics.report(&origin, problem);
            return Err(diagnostics);
        }
    };
    for problem in manifest.problems() {
        diagnostics.report(&origin, problem);
    }
    if diagnostics.has_errors() {
        Err(diagnostics)
    } else {
        Ok(manifest)
    }
}

/// Mods whose dependencies are met, in load order.
#[derive(Clone, Debug, Default)]
pub struct Packages {
    by_name: IndexMap<Name, Arc<Package>, FxBuildHasher>,
    /// Whether the mods come from a library without the built-in ones, and so do without the
    /// built-in defaults too.
    pub(crate) lacks_defaults: bool,
}

impl Packages {
    /// Checks the dependencies of `packages`, and puts them in load order. Their names must all
    /// differ.
    pub fn order(packages: impl IntoIterator<Item = Arc<Package>>) -> Result<Self, Diagnostics> {
        let sorted = order::sort(packages)?;
        let by_name = sorted
            .into_iter()
            .map(|package| (package.name().clone(), package))
            .collect();
        Ok(Self {
            by_name,
            lacks_defaults: false,
        })
    }

    /// Does as [`Self::order`] does for other mods of the same game.
    pub fn with_only(
        &self,
        packages: impl IntoIterator<Item = Arc<Package>>,
    ) -> Result<Self, Diagnostics> {
        Ok(Self {
            lacks_defaults: self.lacks_defaults,
            ..Self::order(packages)?
        })
    }

    /// Whether the built-in `defaults` and `icons` are defined before these mods are read.
    pub fn has_defaults(&self) -> bool {
        !self.lacks_defaults
    }

    /// Lists the mods in load order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Arc<Package>> {
        self.by_name.values()
    }

    /// Returns the mod of this name.
    pub fn get(&self, name: &str) -> Option<&Arc<Package>> {
        self.by_name.get(name)
    }

    /// Returns the mod of this name, or else a problem that suggests a similar name.
    pub fn find(&self, name: &str) -> Result<&Arc<Package>, Problem> {
        self.get(name)
            .ok_or_else(|| unknown("mod", name, self.by_name.keys()))
    }

    /// Returns a mod's place in the load order, counted from 0.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.by_name.get_index_of(name)
    }

    /// Returns the names of a mod and of all the mods that it depends on, directly or not.
    pub fn with_dependencies<'a>(&'a self, name: &'a str) -> FxHashSet<&'a str> {
        let mut found = FxHashSet::default();
        let mut pending = vec![name];
        while let Some(name) = pending.pop() {
            let Some(package) = self.get(name) else {
                continue;
            };
            let is_new = found.insert(name);
            if is_new {
                pending.extend(package.manifest.dependencies());
            }
        }
        found
    }

    /// Lists the mods that are loaded to test or check one mod by itself.
    ///
    /// They are that mod, the built-in mods, and all that these depend on.
    pub fn company_of<'a>(&'a self, name: &str) -> impl Iterator<Item = Arc<Package>> + use<'a> {
        let mut needed: FxHashSet<&str> = FxHashSet::default();
        for candidate in self.by_name.keys() {
            if &**candidate == name || Library::is_built_in(candidate) {
                needed.extend(self.with_dependencies(candidate));
            }
        }
        self.iter()
            .filter(move |package| needed.contains(&**package.name()))
            .cloned()
    }

    /// Returns these mods without those for which `is_off` holds, and without all that require one
    /// of those.
    pub fn without(&self, is_off: impl Fn(&str) -> bool) -> Self {
        let mut remaining = Self {
            lacks_defaults: self.lacks_defaults,
            ..Self::default()
        };
        // A mod's dependencies come before it in load order, so one pass is enough.
        for package in self.iter() {
            if is_off(package.name()) {
                continue;
            }
            if package
                .manifest
                .depends
                .keys()
                .all(|dependency| remaining.get(dependency).is_some())
            {
                remaining
                    .by_name
                    .insert(package.name().clone(), package.clone());
            }
        }
        remaining
    }

    /// Whether both sets hold the same files, read from the same places.
    pub fn same_as(&self, other: &Self) -> bool {
        self.by_name.len() == other.by_name.len()
            && self
                .iter()
                .zip(other.iter())
                .all(|(a, b)| a.hash == b.hash && a.location == b.location)
    }

    /// Finds a map by its id, which is `NAME` or `MOD/NAME`. It returns the map's mod, and its path
    /// in that mod.
    pub fn find_map(&self, id: &str) -> Result<(&Arc<Package>, String), Diagnostic> {
        let (mod_name, name) = match id.split_once('/') {
            Some((mod_name, name)) => (Some(mod_name), name),
            None => (None, id),
        };
        let unknown_map = || Diagnostic::from(unknown("map", id, self.map_ids()));
        // A file in a folder inside `maps` is for other maps to include, and is not a map.
        if name.contains('/') {
            return Err(unknown_map());
        }

        let path = format!("maps/{name}.json");
        let mut owners = Vec::new();
        for package in self.iter() {
            let is_candidate = mod_name.is_none_or(|mod_name| mod_name == &**package.name());
            if is_candidate && package.files.contains(&path) {
                owners.push(package);
            }
        }
        match owners[..] {
            [] => Err(unknown_map()),
            [package] => Ok((
                package,
                package.files.stored_path(&path).unwrap_or(&path).into(),
            )),
            _ => {
                let ids: Vec<String> = owners
                    .iter()
                    .map(|package| format!("`{}/{name}`", package.name()))
                    .collect();
                let error = Diagnostic::error(format!("several mods have a map `{name}`"));
                Err(error.with_help(format!("say {}", ids.join(" or "))))
            }
        }
    }

    /// Returns the id of the map to play when none is named.
    ///
    /// It is a map of the mod in focus, or else of one of the user's mods, or else a built-in map.
    pub fn default_map(&self) -> Option<String> {
        self.map_ids()
            .into_iter()
            .min_by_key(|id| self.map_rank(id))
    }

    fn map_rank(&self, id: &str) -> Option<MapRank> {
        let (package, _) = self.find_map(id).ok()?;
        Some(MapRank {
            is_out_of_focus: !package.in_focus,
            is_built_in: Library::is_built_in(package.name()),
            is_not_showcase: id != SHOWCASE_MAP,
        })
    }

    /// Returns the id of every map. An id is `NAME`, or `MOD/NAME` where two mods share the name.
    pub fn map_ids(&self) -> Vec<String> {
        let mut maps = Vec::new();
        let mut name_counts: FxHashMap<&str, usize> = FxHashMap::default();
        for package in self.iter() {
            for (_, name) in package.files.in_folder("maps", ".json") {
                maps.push((package.name(), name));
                *name_counts.entry(name).or_default() += 1;
            }
        }
        let mut ids = Vec::with_capacity(maps.len());
        for (mod_name, name) in maps {
            if name_counts[name] > 1 {
                ids.push(format!("{mod_name}/{name}"));
            } else {
                ids.push(name.into());
            }
        }
        ids
    }
}

/// The map with the lowest rank is the default. Fields are compared from the top, and `false` is
/// lower than `true`.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct MapRank {
    is_out_of_focus: bool,
    is_built_in: bool,
    is_not_showcase: bool,
}
