//! Everything that a match is loaded from. It is built off the tick, and shared between matches.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{Budget, Chunks, Report, data};
use modloom_content::{
    Catalog, Context, Definitions, Diagnostic, Diagnostics, Files, Gametype, Map, Meshes, Name, Source, SpawnRules,
};
use modloom_mods::{Package, Packages, Settings, is_asset, is_level};

/// A set of mods, with their Lua compiled and their definitions merged.
#[derive(Debug)]
pub struct Content {
    pub packages: Packages,
    pub catalog: Arc<Catalog>,
    pub definitions: Arc<Definitions>,
    pub(crate) chunks: BTreeMap<Name, Arc<Chunks>>,
    /// What `data.lua` files printed, if they ran for this load.
    pub(crate) printed: Vec<Report>,
    meshes: Meshes,
    /// A hash of all that the definitions were made from.
    data_hash: u64,
}

impl Content {
    /// Compiles and merges `packages`. What is the same as in `earlier` is taken from there.
    /// It is only fit for use if no error was added to `diagnostics`.
    pub fn build(packages: Packages, budget: Budget, earlier: Option<&Self>, diagnostics: &mut Diagnostics) -> Self {
        let mut chunks = BTreeMap::new();
        for package in packages.iter() {
            let old = earlier.and_then(|earlier| earlier.chunks.get(package.name()));
            let unchanged = earlier
                .and_then(|earlier| earlier.packages.get(package.name()))
                .is_some_and(|it| it.hash == package.hash);
            let own = old
                .filter(|_| unchanged)
                .cloned()
                .unwrap_or_else(|| Arc::new(Chunks::compile(&package.files, old.map(Arc::as_ref))));
            // A test, or the script of another map, stops only those who run it.
            let in_every_match = own.errors().filter(|(path, _)| !runs_apart(path));
            in_every_match.for_each(|(_, error)| diagnostics.push(error.clone()));
            miscased_entries(&package.files, diagnostics);
            chunks.insert(package.name().clone(), own);
        }

        let meshes = earlier.map(|earlier| earlier.meshes.clone()).unwrap_or_default();
        let hashes: Vec<u8> = packages.iter().flat_map(|package| data_hash(package).to_le_bytes()).collect();
        let data_hash = xxhash_rust::xxh3::xxh3_64(&hashes);
        let mut printed = Vec::new();
        let (catalog, definitions) = match earlier {
            Some(earlier) if earlier.data_hash == data_hash => (earlier.catalog.clone(), earlier.definitions.clone()),
            _ => {
                let catalog = data::merge(&packages, &chunks, budget, &mut printed, diagnostics);
                let files_of = |name: &Name| &packages.get(name).expect("definitions come from these mods").files;
                let definitions = catalog.resolve(files_of, &meshes, diagnostics);
                let same = earlier.map(|earlier| &earlier.definitions).filter(|earlier| ***earlier == definitions);
                (Arc::new(catalog), same.cloned().unwrap_or_else(|| Arc::new(definitions)))
            }
        };
        Self { packages, catalog, definitions, chunks, printed, meshes, data_hash }
    }

    /// What the elements in these files are baked against.
    pub fn context<'a>(&'a self, files: &'a Files) -> Context<'a> {
        Context { definitions: &self.definitions, files, meshes: &self.meshes, generated: &[] }
    }

    /// Why a file of a mod did not compile, if it did not.
    pub fn syntax_error(&self, package: &str, path: &str) -> Option<Diagnostic> {
        self.chunks.get(package)?.get(path)?.clone().err()
    }

    /// The Lua files of a mod that compiled.
    pub fn scripts_of(&self, package: &str) -> impl Iterator<Item = &Arc<Source>> {
        self.chunks[package].compiled().map(|chunk| &chunk.source)
    }

    /// Reports every Lua file that does not compile, whether or not a match would run it.
    pub fn check_all_scripts(&self, diagnostics: &mut Diagnostics) {
        self.chunks.values().flat_map(|chunks| chunks.errors()).for_each(|(_, error)| diagnostics.push(error.clone()));
    }
}

fn runs_apart(path: &str) -> bool {
    path.starts_with("tests/") || path.strip_prefix("maps/").is_some_and(|name| !name.contains('/'))
}

/// A hash of the files of a mod that definitions can come from, and of the names of its other scripts.
fn data_hash(package: &Package) -> u64 {
    let (files, computed) = (&package.files, package.files.contains("data.lua"));
    let names: String = files.paths().filter(|path| path.ends_with(".lua")).collect();
    let contents = files.hash(|path| {
        if path.ends_with(".lua") {
            computed
        } else {
            !(is_level(path) || (path.starts_with("maps/") && path.ends_with(".json")))
        }
    });
    xxhash_rust::xxh3::xxh3_64_with_seed(names.as_bytes(), contents)
}

/// Files that the runtime finds by name, and would pass over for their case alone.
fn miscased_entries(files: &Files, diagnostics: &mut Diagnostics) {
    for path in files.paths() {
        let lower = path.to_lowercase();
        let meant = match path.split_once('/') {
            None if ["main.lua", "data.lua"].contains(&&*lower) => lower,
            Some((folder, name))
                if ["data", "maps", "tests"].contains(&&*folder.to_lowercase()) && !name.contains('/') =>
            {
                let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
                let map = files
                    .other_case(&format!("maps/{stem}.json"))
                    .filter(|_| lower.starts_with("maps/") && extension == "lua");
                match (&*extension.to_lowercase(), map) {
                    (_, Some(map)) if !files.contains(&format!("maps/{stem}.json")) => map.replace(".json", ".lua"),
                    (known @ ("json" | "lua"), _) => format!("{}/{stem}.{known}", folder.to_lowercase()),
                    _ => continue,
                }
            }
            _ => continue,
        };
        if meant != path {
            let error = Diagnostic::error(format!("`{path}` would be passed over, since paths match case exactly"));
            diagnostics.push(error.in_file(&files.package, path).with_help(format!("rename it to `{meant}`")));
        }
    }
}

/// One map and gametype of some content, with the settings for them.
#[derive(Debug)]
pub struct Program {
    pub content: Arc<Content>,
    pub map_id: String,
    pub map: Arc<Map>,
    pub gametype_id: Name,
    pub gametype: Arc<Gametype>,
    pub settings: Settings,
    /// The operator's layer of the spawn rules.
    pub spawn_rules: SpawnRules,
    pub budget: Budget,
}

impl Program {
    /// A model or a texture that clients may fetch. Scripts and JSON are never among them.
    pub fn asset(&self, package: &str, path: &str) -> Option<Arc<[u8]>> {
        let file = || self.content.packages.get(package).filter(|_| is_asset(path))?.files.read(path);
        self.map.pictures.get(&format!("{package}/{path}")).or_else(file)
    }

    /// Whether its map is the one at `path`, and would bake just the same with other content.
    pub fn has_baked(&self, content: &Content, package: &Package, path: &str) -> bool {
        let inputs = |package: &Package| package.files.hash(|path| !path.ends_with(".lua"));
        let is_alike = |old: &Arc<Package>| old.hash == package.hash || inputs(old) == inputs(package);
        let source = self.map.origin.source();
        (&source.package, &*source.path) == (package.name(), path)
            && Arc::ptr_eq(&self.content.definitions, &content.definitions)
            && self.content.packages.get(package.name()).is_some_and(is_alike)
    }

    /// The names of the mods without which the match cannot be played: those of its map and of its gametype's script,
    /// and all that these depend on.
    pub fn needed_mods(&self) -> FxHashSet<&str> {
        let packages = &self.content.packages;
        let mut needed = packages.with_dependencies(&self.map.origin.source().package);
        if let Some((owner, _)) = &self.gametype.script_file {
            needed.extend(packages.with_dependencies(owner));
        }
        needed
    }

    /// The files of a mod that run in this match, in order: its main, gametype and map scripts.
    pub(crate) fn entries(&self, package: &Package) -> Vec<String> {
        let map = self.map.origin.source();
        let of_gametype =
            self.gametype.script_file.clone().filter(|(owner, _)| owner == package.name()).map(|(_, path)| path);
        let of_map =
            map.path.strip_suffix(".json").filter(|_| map.package == *package.name()).map(|stem| format!("{stem}.lua"));
        let mut entries: Vec<String> = [Some("main.lua".into()), of_gametype, of_map].into_iter().flatten().collect();
        entries.retain(|path| package.files.contains(path));
        entries.dedup();
        entries
    }
}
