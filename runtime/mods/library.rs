//! Where mods come from: the built-in ones, and the folders and zips inside mods folders.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use include_dir::{Dir, include_dir};

use super::disk::{has_extension, is_hidden, read_folder, read_zip};
use super::{Package, Packages};
use modloom_content::{Diagnostic, Diagnostics, Files, Name, Problem, Severity, limits};

/// Whether the runtime or its client can use a file. Others, such as an editor's backups, are never read.
pub(crate) fn is_mod_file(path: &str) -> bool {
    has_extension(path, "json") || has_extension(path, "lua") || is_asset(path) || is_level(path)
}

/// Whether a file can be a map's `source`.
pub fn is_level(path: &str) -> bool {
    has_extension(path, "bsp") || has_extension(path, "pk3")
}

/// Whether a file is a model or a texture, which clients may fetch.
pub fn is_asset(path: &str) -> bool {
    ["gltf", "glb", "bin", "png", "jpg", "jpeg", "webp"].iter().any(|extension| has_extension(path, extension))
}

/// The files of a mod that is embedded in the binary.
pub fn embedded_files(name: &str, root: &Dir<'_>) -> Files {
    let (mut files, mut folders) = (Files::new(name), vec![root]);
    while let Some(folder) = folders.pop() {
        folders.extend(folder.dirs());
        for file in folder.files() {
            let inside = file.path().iter().skip(root.path().iter().count());
            files.insert(inside.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/"), file.contents());
        }
    }
    files
}

static BUILT_IN: LazyLock<Vec<Arc<Package>>> = LazyLock::new(|| {
    static MODS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/../../mods");
    let load = |root: &Dir<'_>| {
        let files = embedded_files(&root.path().to_string_lossy(), root);
        Arc::new(Package { built_in: true, ..Package::new(files).expect("the built-in manifests are valid") })
    };
    MODS.dirs().map(load).collect()
});

/// Each folder or zip, the mod in it if it can be read, and what is wrong with it.
pub type Survey = Vec<(PathBuf, Option<Arc<Package>>, Diagnostics)>;

/// The mods that matches can use: the built-in ones, those in mods folders, and any that are made in memory.
///
/// A mod in a folder or in memory replaces a built-in one of the same name.
#[derive(Clone, Debug, Default)]
pub struct Library {
    folders: Vec<PathBuf>,
    /// Those of them that need not be there.
    optional: Vec<PathBuf>,
    /// Whether the large files of the mods that it reads are kept compressed.
    pub packs_files: bool,
    /// The real path of the mod that is being worked on.
    focus: Option<PathBuf>,
    in_memory: Vec<Arc<Package>>,
    /// What was last read from each folder or zip.
    read: BTreeMap<PathBuf, Arc<Package>>,
}

impl Library {
    /// The built-in mods alone.
    pub fn new() -> Self {
        Self::default()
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

    /// Adds the folder or zip of the mod that is being worked on. It replaces any other of the same name.
    pub fn with_focus(self, location: impl Into<PathBuf>) -> Self {
        let location = location.into();
        Self { focus: location.canonicalize().ok(), ..self.with_folder(location) }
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

    /// Reads every mod, and puts them in load order. Warnings are added to `diagnostics`, and so are the errors
    /// behind a `None`.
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
        is_whole.then(|| self.assemble(self.read.values(), diagnostics)).flatten()
    }

    /// Reads every mod by itself. It fails if a mods folder cannot be read.
    pub fn read_each(&mut self) -> Result<Survey, Diagnostics> {
        self.read.clear();
        let mut faults = Diagnostics::default();
        let survey = self.survey(&mut faults);
        if faults.has_errors() { Err(faults) } else { Ok(survey) }
    }

    /// Whether this is the folder or zip of the mod that is being worked on.
    pub fn is_focus(&self, location: &Path) -> bool {
        self.focus.is_some() && location.canonicalize().ok() == self.focus
    }

    /// Makes the next [`Self::survey`] read a mod again.
    pub(crate) fn forget(&mut self, location: &Path) {
        self.read.remove(location);
    }

    /// Reads each mod that is new or was forgotten by itself. `diagnostics` gets only the faults of mods folders.
    pub(crate) fn survey(&mut self, diagnostics: &mut Diagnostics) -> Survey {
        let (mut earlier, mut survey) = (std::mem::take(&mut self.read), Survey::new());
        for location in self.locations(diagnostics) {
            let mut faults = Diagnostics::default();
            let package = earlier
                .remove(&location)
                .or_else(|| read(&location, self.is_focus(&location), self.packs_files, &mut faults));
            self.read.extend(package.clone().map(|package| (location.clone(), package)));
            survey.push((location, package, faults));
        }
        survey
    }

    /// Puts mods that were read in load order, with those in memory and the built-in ones.
    pub fn assemble<'a>(
        &'a self,
        read: impl Iterator<Item = &'a Arc<Package>> + Clone,
        diagnostics: &mut Diagnostics,
    ) -> Option<Packages> {
        let (mut found, mut own) = (Diagnostics::default(), BTreeMap::<Name, Arc<Package>>::new());
        let focus = read.clone().find(|package| package.in_focus).map(|package| package.name());
        for package in read.chain(&self.in_memory).filter(|it| it.in_focus || Some(it.name()) != focus) {
            if let Some(twin) = own.insert(package.name().clone(), package.clone()) {
                let (name, first, second) = (package.name(), twin.whereabouts(), package.whereabouts());
                let problem = Problem::new(format!("two mods are called `{name}`: in {first} and in {second}"));
                found.report(&package.origin, problem.with_help("remove or rename one of them").at("name"));
            }
        }
        let shipped: Vec<_> = BUILT_IN.iter().filter(|package| !own.contains_key(package.name())).cloned().collect();
        let ordered = (!found.has_errors()).then(|| Packages::order(own.into_values().chain(shipped)));
        diagnostics.append(found);
        ordered?.map_err(|faults| diagnostics.append(faults)).ok()
    }

    /// The mods folders, in the order in which they were added.
    pub fn folders(&self) -> &[PathBuf] {
        &self.folders
    }

    /// Where a new mod goes: the first of the folders that is not itself a mod.
    pub fn mods_folder(&self) -> Option<&PathBuf> {
        self.folders.iter().find(|folder| folder.is_dir() && !folder.join("mod.json").exists())
    }

    /// Every folder and zip that may be a mod.
    pub(crate) fn locations(&self, diagnostics: &mut Diagnostics) -> Vec<PathBuf> {
        let mut locations = Vec::new();
        for folder in &self.folders {
            // Naming a mod where its folder was meant is a common slip, and its meaning is plain.
            if folder.join("mod.json").is_file() || (is_zip(folder) && folder.is_file()) {
                locations.push(folder.clone());
                continue;
            }
            match folder.read_dir() {
                Ok(entries) => locations.extend(
                    entries
                        .flatten()
                        .filter(|entry| !is_hidden(&entry.file_name().to_string_lossy()))
                        .map(|entry| entry.path())
                        .filter(|path| path.is_dir() || (is_zip(path) && path.is_file())),
                ),
                Err(_) if self.optional.contains(folder) && !folder.exists() => {}
                Err(cause) => diagnostics
                    .push(Diagnostic::error(format!("cannot read the mods folder {}: {cause}", folder.display()))),
            }
        }
        locations.sort();
        let mut seen = rustc_hash::FxHashSet::default();
        locations.retain(|location| seen.insert(location.canonicalize().unwrap_or_else(|_| location.clone())));
        locations
    }
}

pub(crate) fn is_zip(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zip"))
}

/// Says why a folder is passed over, if it is.
fn check_is_mod(folder: &Path) -> Result<(), String> {
    let entries = folder.read_dir().map_err(|cause| format!("cannot be read, so it is left out: {cause}"))?;
    if entries.flatten().any(|entry| entry.file_name().eq_ignore_ascii_case("mod.json")) {
        return Ok(());
    }
    Err("has no `mod.json`, so it is not a mod".into())
}

fn read(location: &Path, in_focus: bool, packs_files: bool, diagnostics: &mut Diagnostics) -> Option<Arc<Package>> {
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
    let mut package = Package::new(diagnostics.take(files)?).map_err(|faults| diagnostics.append(faults)).ok()?;
    if packs_files {
        package.files.pack();
    }
    Some(Arc::new(Package { location: Some(location.into()), in_focus, ..package }))
}
