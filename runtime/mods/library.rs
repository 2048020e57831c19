//! Where mods come from: the built-in ones, and the folders and zips inside mods folders.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use include_dir::{Dir, include_dir};

use super::disk::{has_extension, is_hidden, read_folder, read_zip};
use super::{Package, Packages};
use modloom_content::{Diagnostic, Diagnostics, Files, Name, Problem, Severity, limits};

/// Whether the runtime or its client can use a file. Others, such as an editor's backups, are never
/// read.
pub(crate) fn is_mod_file(path: &str) -> bool {
    has_extension(path, "json") || has_extension(path, "lua") || is_asset(path) || is_level(path)
}

/// Whether a file can be a map's `source`.
pub fn is_level(path: &str) -> bool {
    has_extension(path, "bsp") || has_extension(path, "pk3")
}

/// Whether a file is a model or a texture, which clients may fetch.
pub fn is_asset(path: &str) -> bool {
    ["gltf", "glb", "bin", "png", "jpg", "jpeg", "webp"]
        .iter()
        .any(|extension| has_extension(path, extension))
}

/// Returns the files of a mod that is embedded in the binary.
pub fn embedded_files(name: &str, root: &Dir<'_>) -> Files {
    let mut files = Files::new(name);
    let mut folders = vec![root];
    while let Some(folder) = folders.pop() {
        folders.extend(folder.dirs());
        for file in folder.files() {
            let inside = file.path().iter().skip(root.path().iter().count());
            let parts: Vec<_> = inside.map(|part| part.to_string_lossy()).collect();
            files.insert(parts.join("/"), file.contents());
        }
    }
    files
}

static BUILT_IN: LazyLock<Vec<Arc<Package>>> = LazyLock::new(|| {
    static MODS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/../../mods");
    let load = |root: &Dir<'_>| {
        let files = embedded_files(&root.path().to_string_lossy(), root);
        Arc::new(Package {
            built_in: true,
            ..Package::new(files).expect("the built-in manifests are valid")
        })
    };
    MODS.dirs().map(load).collect()
});

/// Each folder or zip, the mod in it if it can be read, and what is wrong with it.
pub type Survey = Vec<(PathBuf, Option<Arc<Package>>, Diagnostics)>;

/// The mods that matches can use: the built-in ones, those in mods folders, and any that are made
/// in memory.
///
/// A mod in a folder or in memory replaces a built-in one of the same name.
#[derive(Clone, Debug, Default)]
pub struct Library {
    folders: Vec<PathBuf>,
    /// The folders that need not be there.
    optional: Vec<PathBuf>,
    lacks_built_in_mods: bool,
    /// Whether the large files of the mods that are read are kept compressed.
    packs_files: bool,
    /// The real path of the mod that is being worked on.
    focus: Option<PathBuf>,
    in_memory: Vec<Arc<Package>>,
    /// What was last read from each folder or zip.
    read: BTreeMap<PathBuf, Arc<Package>>,
}

impl Library {
    /// Creates a library of the built-in mods alone.
    pub fn new() -> Self {
        Self::default()
    }

    /// Creates a library without the built-in mods and their defaults, for a game that has its own.
    pub fn empty() -> Self {
        Self {
            lacks_built_in_mods: true,
            ..Self::default()
        }
    }

    /// Keeps the large files of mods compressed in memory. That suits a server, which keeps many
    /// mods and reads few.
    pub fn with_packed_files(self) -> Self {
        Self {
            packs_files: true,
            ..self
        }
    }

    /// Adds a mods folder. Each folder or zip directly inside it is a mod.
    pub fn with_folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.folders.push(folder.into());
        self
    }

    /// Adds a mods folder that need not be there. A watched match finds it once it has been made.
    pub fn with_optional_folder(mut self, folder: impl Into<PathBuf>) -> Self {
        let folder = folder.into();
        self.optional.push(folder.clone());
        self.with_folder(folder)
    }

    /// Adds the folder or zip of the mod that is being worked on. It replaces any other of the same
    /// name.
    pub fn with_focus(self, location: impl Into<PathBuf>) -> Self {
        let location = location.into();
        Self {
            focus: location.canonicalize().ok(),
            ..self.with_folder(location)
        }
    }

    /// Adds a mod that was made in memory.
    pub fn with_mod(mut self, package: impl Into<Arc<Package>>) -> Self {
        self.in_memory.push(package.into());
        self
    }

    /// Whether a mod of this name is built in.
    pub fn is_built_in(name: &str) -> bool {
        BUILT_IN.iter().any(|package| &**package.name() == name)
    }

    /// Reads every mod, and puts them in load order. Warnings are added to `diagnostics`, and so
    /// are the errors behind a `None`.
    pub fn load(&mut self, diagnostics: &mut Diagnostics) -> Option<Packages> {
        self.read.clear();
        self.refresh(diagnostics)
    }

    /// Does as [`Self::load`] does, but reads only the mods that are new or were forgotten.
    pub(crate) fn refresh(&mut self, diagnostics: &mut Diagnostics) -> Option<Packages> {
        let mut found = Diagnostics::default();
        for (.., faults) in self.survey(&mut found) {
            found.append(faults);
        }
        let is_whole = !found.has_errors();
        diagnostics.append(found);
        // With a mod unread, complaints that it is missing would only mislead.
        if is_whole {
            self.assemble(self.read.values(), diagnostics)
        } else {
            None
        }
    }

    /// Reads every mod by itself. It fails if a mods folder cannot be read.
    pub fn read_each(&mut self) -> Result<Survey, Diagnostics> {
        self.read.clear();
        let mut faults = Diagnostics::default();
        let survey = self.survey(&mut faults);
        if faults.has_errors() {
            Err(faults)
        } else {
            Ok(survey)
        }
    }

    /// Whether this is the folder or zip of the mod that is being worked on.
    pub fn is_focus(&self, location: &Path) -> bool {
        self.focus.is_some() && location.canonicalize().ok() == self.focus
    }

    /// Makes the next [`Self::survey`] read a mod again.
    pub(crate) fn forget(&mut self, location: &Path) {
        self.read.remove(location);
    }

    /// Reads each mod that is new or was forgotten by itself. `diagnostics` gets only the faults of
    /// mods folders.
    pub(crate) fn survey(&mut self, diagnostics: &mut Diagnostics) -> Survey {
        let mut earlier = std::mem::take(&mut self.read);
        let mut survey = Survey::new();
        for location in self.locations(diagnostics) {
            let mut faults = Diagnostics::default();
            let package = earlier
                .remove(&location)
                .or_else(|| self.read_mod(&location, &mut faults));
            if let Some(package) = &package {
                self.read.insert(location.clone(), package.clone());
            }
            survey.push((location, package, faults));
        }
        survey
    }

    fn read_mod(&self, location: &Path, diagnostics: &mut Diagnostics) -> Option<Arc<Package>> {
        let files = if location.is_dir() {
            if let Err(reason) = check_is_mod(location) {
                let message = format!("{} {reason}", location.display());
                diagnostics.push(Diagnostic::error(message).with_severity(Severity::Warning));
                return None;
            }
            read_folder(location, &is_mod_file, limits::NESTING)
        } else {
            read_zip(location, &is_mod_file)
        };
        let mut package = Package::new(diagnostics.take(files)?)
            .map_err(|faults| diagnostics.append(faults))
            .ok()?;
        if self.packs_files {
            package.files.pack();
        }
        Some(Arc::new(Package {
            location: Some(location.into()),
            in_focus: self.is_focus(location),
            ..package
        }))
    }

    /// Puts mods that were read in load order, with those in memory and the built-in ones.
    pub fn assemble<'a>(
        &'a self,
        read: impl Iterator<Item = &'a Arc<Package>> + Clone,
        diagnostics: &mut Diagnostics,
    ) -> Option<Packages> {
        let focus = read
            .clone()
            .find(|package| package.in_focus)
            .map(|package| package.name());
        let mut by_name = BTreeMap::<Name, Arc<Package>>::new();
        let mut has_twins = false;
        for package in read.chain(&self.in_memory) {
            let name = package.name();
            if Some(name) == focus && !package.in_focus {
                continue;
            }
            if let Some(twin) = by_name.insert(name.clone(), package.clone()) {
                let first = twin.whereabouts();
                let second = package.whereabouts();
                let problem = Problem::new(format!(
                    "two mods are called `{name}`: in {first} and in {second}"
                ));
                diagnostics.report(
                    &package.origin,
                    problem.with_help("remove or rename one of them").at("name"),
                );
                has_twins = true;
            }
        }
        if has_twins {
            return None;
        }
        if !self.lacks_built_in_mods {
            for package in BUILT_IN.iter() {
                by_name
                    .entry(package.name().clone())
                    .or_insert_with(|| package.clone());
            }
        }
        let mut packages = Packages::order(by_name.into_values())
            .map_err(|faults| diagnostics.append(faults))
            .ok()?;
        packages.lacks_defaults = self.lacks_built_in_mods;
        Some(packages)
    }

    /// The mods folders, in the order in which they were added.
    pub fn folders(&self) -> &[PathBuf] {
        &self.folders
    }

    /// Returns where a new mod goes: the first of the folders that is not itself a mod.
    pub fn mods_folder(&self) -> Option<&PathBuf> {
        self.folders
            .iter()
            .find(|folder| folder.is_dir() && !folder.join("mod.json").exists())
    }

    /// Lists every folder and zip that may be a mod.
    pub(crate) fn locations(&self, diagnostics: &mut Diagnostics) -> Vec<PathBuf> {
        let mut locations = Vec::new();
        for folder in &self.folders {
            // Naming a mod where its folder was meant is a common slip, and its meaning is plain.
            if folder.join("mod.json").is_file() || (is_zip(folder) && folder.is_file()) {
                locations.push(folder.clone());
                continue;
            }
            match folder.read_dir() {
                Ok(entries) => {
                    for entry in entries.flatten() {
                        let path = entry.path();
                        let may_be_mod = path.is_dir() || (is_zip(&path) && path.is_file());
                        if may_be_mod && !is_hidden(&entry.file_name().to_string_lossy()) {
                            locations.push(path);
                        }
                    }
                }
                Err(_) if self.optional.contains(folder) && !folder.exists() => {}
                Err(cause) => {
                    let message =
                        format!("cannot read the mods folder {}: {cause}", folder.display());
                    diagnostics.push(Diagnostic::error(message));
                }
            }
        }
        locations.sort();
        let mut seen = rustc_hash::FxHashSet::default();
        locations.retain(|location| {
            seen.insert(location.canonicalize().unwrap_or_else(|_| location.clone()))
        });
        locations
    }
}

pub(crate) fn is_zip(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("zip"))
}

/// Says why a folder is passed over, if it is.
fn check_is_mod(folder: &Path) -> Result<(), String> {
    let entries = folder
        .read_dir()
        .map_err(|cause| format!("cannot be read, so it is left out: {cause}"))?;
    if entries
        .flatten()
        .any(|entry| entry.file_name().eq_ignore_ascii_case("mod.json"))
    {
        return Ok(());
    }
    Err("has no `mod.json`, so it is not a mod".into())
}
