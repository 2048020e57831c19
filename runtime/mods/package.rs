//! A mod's manifest and files, and a set of mods in load order.

use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::Manifest;
use modloom_content::{Diagnostic, Diagnostics, Files, Name, Origin, Problem, json, unknown};

/// The first among the built-in maps.
const SHOWCASE: &str = "showcase";

/// One version of one mod, whole and in memory.
#[derive(Debug)]
pub struct Package {
    pub manifest: Manifest,
    pub files: Files,
    /// Its `mod.json`.
    pub origin: Origin,
    /// Its folder or zip, unless it is built in or was made in memory.
    pub location: Option<PathBuf>,
    /// Whether it comes with the runtime.
    pub built_in: bool,
    /// Whether it is the one that is being worked on.
    pub in_focus: bool,
    /// A hash of all its files.
    pub hash: u64,
}

impl Package {
    /// Makes a mod of files, among them `mod.json`.
    pub fn new(mut files: Files) -> Result<Self, Diagnostics> {
        let source = files.source("mod.json")?;
        let mut diagnostics = Diagnostics::default();
        let origin = Origin::Json(source.clone(), Vec::new());
        let value = json::parse(&source, &mut diagnostics);
        let manifest =
            value.and_then(|value| json::read::<Manifest>(&value).map_err(|p| diagnostics.report(&origin, p)).ok());
        manifest.iter().flat_map(Manifest::problems).for_each(|problem| diagnostics.report(&origin, problem));
        let manifest = manifest.filter(|_| !diagnostics.has_errors()).ok_or(diagnostics)?;
        files.package = manifest.name.clone();
        let origin = Origin::Json(files.source("mod.json")?, Vec::new());
        Ok(Self {
            manifest,
            hash: files.hash(|_| true),
            files,
            origin,
            location: None,
            built_in: false,
            in_focus: false,
        })
    }

    /// The name in its manifest.
    pub fn name(&self) -> &Name {
        &self.manifest.name
    }

    /// Its folder or zip, unless it is built in or was made in memory.
    pub fn location(&self) -> Option<&std::path::Path> {
        self.location.as_deref()
    }

    /// This mod with some files added or replaced.
    pub fn with_files<'a>(&self, changes: impl IntoIterator<Item = (&'a str, &'a [u8])>) -> Result<Self, Diagnostics> {
        let mut files = self.files.clone();
        changes.into_iter().for_each(|(path, bytes)| files.insert(path, bytes));
        Ok(Self { location: self.location.clone(), ..Self::new(files)? })
    }

    /// Where it is, for a message.
    pub(crate) fn whereabouts(&self) -> String {
        self.location.as_ref().map_or_else(|| "memory".into(), |path| path.display().to_string())
    }
}

/// Mods whose dependencies are met, in load order.
#[derive(Clone, Debug, Default)]
pub struct Packages(IndexMap<Name, Arc<Package>, FxBuildHasher>);

impl Packages {
    /// Checks the dependencies of `packages`, whose names differ, and puts them in load order.
    pub fn order(packages: impl IntoIterator<Item = Arc<Package>>) -> Result<Self, Diagnostics> {
        Ok(Self(super::order::sort(packages)?.into_iter().map(|package| (package.name().clone(), package)).collect()))
    }

    /// The mods, in load order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Arc<Package>> {
        self.0.values()
    }

    /// The mod of this name.
    pub fn get(&self, name: &str) -> Option<&Arc<Package>> {
        self.0.get(name)
    }

    pub fn find(&self, name: &str) -> Result<&Arc<Package>, Problem> {
        self.get(name).ok_or_else(|| unknown("mod", name, self.0.keys()))
    }

    /// A mod's place in the load order.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.0.get_index_of(name)
    }

    /// The names of a mod and of all that it depends on, however indirectly.
    pub fn with_dependencies<'a>(&'a self, name: &'a str) -> FxHashSet<&'a str> {
        let mut found = FxHashSet::default();
        let mut pending = vec![name];
        while let Some(name) = pending.pop() {
            if let Some(package) = self.get(name).filter(|_| found.insert(name)) {
                pending.extend(package.manifest.dependencies());
            }
        }
        found
    }

    /// The mods with which one is tested or checked by itself: it, the shipped ones, and all that these depend on.
    pub fn company_of<'a>(&'a self, name: &str) -> impl Iterator<Item = Arc<Package>> + use<'a> {
        let roots = self.0.keys().filter(|other| ***other == *name || super::Library::is_built_in(other));
        let needed: FxHashSet<&str> = roots.flat_map(|root| self.with_dependencies(root)).collect();
        self.iter().filter(move |other| needed.contains(&**other.name())).cloned()
    }

    /// These mods without some, and without all that depend on those.
    pub fn without(&self, is_off: impl Fn(&str) -> bool) -> Self {
        let mut kept = Self::default();
        for package in self.iter().filter(|package| !is_off(package.name())) {
            if package.manifest.depends.keys().all(|need| kept.get(need).is_some()) {
                kept.0.insert(package.name().clone(), package.clone());
            }
        }
        kept
    }

    /// Whether both hold the same files, in the same places.
    pub fn same_as(&self, other: &Self) -> bool {
        self.iter().map(|it| (it.hash, &it.location)).eq(other.iter().map(|it| (it.hash, &it.location)))
    }

    /// The mod and path of a map, by `NAME` or `MOD/NAME`.
    pub fn find_map(&self, id: &str) -> Result<(&Arc<Package>, String), Diagnostic> {
        let (owner, name) = id.split_once('/').map_or((None, id), |(owner, name)| (Some(owner), name));
        let path = format!("maps/{name}.json");
        let holds = |package: &&Arc<Package>| {
            owner.is_none_or(|owner| owner == &**package.name()) && package.files.contains(&path)
        };
        match *self.iter().filter(holds).filter(|_| !name.contains('/')).collect::<Vec<_>>() {
            [package] => Ok((package, package.files.own_path(&path).unwrap_or(&path).into())),
            [] => Err(unknown("map", id, self.map_ids()).into()),
            ref several => {
                let ids: Vec<String> = several.iter().map(|package| format!("`{}/{name}`", package.name())).collect();
                Err(Diagnostic::error(format!("several mods have a map `{name}`"))
                    .with_help(format!("say {}", ids.join(" or "))))
            }
        }
    }

    /// The map to play when none is named: the first of the mod in focus, or else of the user's own, or else of all.
    pub fn default_map(&self) -> Option<String> {
        let rank = |id: &String| {
            self.find_map(id).map(|(it, _)| (!it.in_focus, super::Library::is_built_in(it.name()), id != SHOWCASE)).ok()
        };
        self.map_ids().into_iter().min_by_key(rank)
    }

    /// The id of every map: `NAME`, or `MOD/NAME` where two mods share the name.
    pub fn map_ids(&self) -> Vec<String> {
        let maps = self
            .iter()
            .flat_map(|package| package.files.in_folder("maps", ".json").map(|(_, name)| (package.name(), name)));
        let maps: Vec<(&Name, &str)> = maps.collect();
        let mut uses = rustc_hash::FxHashMap::<&str, usize>::default();
        maps.iter().for_each(|(_, name)| *uses.entry(name).or_default() += 1);
        maps.iter()
            .map(|(owner, name)| if uses[name] > 1 { format!("{owner}/{name}") } else { (*name).into() })
            .collect()
    }
}
