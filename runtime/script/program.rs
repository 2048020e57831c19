//! Everything that a match is loaded from. It is built off the tick, and shared between matches.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use modloom_content::{
    Catalog, Context, Definitions, Diagnostic, Diagnostics, Files, Gametype, Map, Meshes, Name,
    Problem, Source, SpawnRules,
};
use modloom_mods::{Package, Packages, Settings, is_asset, is_level};
use modloom_sim::Registry;
use xxhash_rust::xxh3::{Xxh3, xxh3_64_with_seed};

use crate::{Api, Budget, Chunks, Report, definitions};

/// A set of mods, with their Lua compiled and their definitions merged.
#[derive(Debug)]
pub struct Content {
    /// The mods, in load order.
    pub packages: Packages,
    /// What their scripts can call and listen to.
    pub api: Arc<Api>,
    /// The definitions as plain JSON, with who set each value.
    pub catalog: Arc<Catalog>,
    /// The definitions, validated.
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
    ///
    /// The result is fit for use only if no error was added to `diagnostics`.
    pub fn build(
        packages: Packages,
        registry: &Arc<Registry>,
        budget: Budget,
        earlier: Option<&Self>,
        diagnostics: &mut Diagnostics,
    ) -> Self {
        let earlier = earlier.filter(|earlier| Arc::ptr_eq(earlier.api.registry(), registry));
        let mut content = Self {
            api: earlier.map_or_else(
                || Arc::new(Api::new(registry.clone())),
                |earlier| earlier.api.clone(),
            ),
            catalog: Arc::default(),
            definitions: Arc::default(),
            chunks: BTreeMap::new(),
            printed: Vec::new(),
            meshes: earlier
                .map(|earlier| earlier.meshes.clone())
                .unwrap_or_default(),
            data_hash: data_hash(&packages),
            packages,
        };
        for package in content.packages.iter() {
            check_name(package, &content.api, diagnostics);
            content.chunks.insert(
                package.name().clone(),
                compile(package, earlier, diagnostics),
            );
            check_case_of_entries(&package.files, diagnostics);
        }
        match earlier {
            Some(earlier) if earlier.data_hash == content.data_hash => {
                content.catalog = earlier.catalog.clone();
                content.definitions = earlier.definitions.clone();
            }
            _ => content.merge_definitions(budget, earlier, diagnostics),
        }
        content
    }

    fn merge_definitions(
        &mut self,
        budget: Budget,
        earlier: Option<&Self>,
        diagnostics: &mut Diagnostics,
    ) {
        let mut printed = Vec::new();
        let catalog = definitions::merge(self, budget, &mut printed, diagnostics);
        // The runtime's own defaults belong to no mod, and so have no files.
        let no_files = Files::new(definitions::DEFAULTS_OWNER);
        let files_of = |name: &Name| {
            self.packages
                .get(name)
                .map_or(&no_files, |package| &package.files)
        };
        let resolved = catalog.resolve(
            self.api.registry().content(),
            &files_of,
            &self.meshes,
            diagnostics,
        );
        // Definitions that have not changed keep their address, by which a reload knows that.
        self.definitions = match earlier {
            Some(earlier) if *earlier.definitions == resolved => earlier.definitions.clone(),
            _ => Arc::new(resolved),
        };
        self.catalog = Arc::new(catalog);
        self.printed = printed;
    }

    /// Returns what the elements in these files are baked against.
    pub fn context<'a>(&'a self, files: &'a Files) -> Context<'a> {
        Context {
            registry: self.api.registry().content(),
            definitions: &self.definitions,
            files,
            meshes: &self.meshes,
            generated: &[],
        }
    }

    /// Says why a file of a mod did not compile, if it did not.
    pub fn syntax_error(&self, package: &str, path: &str) -> Option<Diagnostic> {
        self.chunks.get(package)?.get(path)?.clone().err()
    }

    /// Lists the Lua files of a mod that compiled.
    pub fn scripts_of(&self, package: &str) -> impl Iterator<Item = &Arc<Source>> {
        self.chunks[package].compiled().map(|chunk| &chunk.source)
    }

    /// Reports every Lua file that does not compile, whether or not a match would run it.
    pub fn check_all_scripts(&self, diagnostics: &mut Diagnostics) {
        for (_, error) in self.chunks.values().flat_map(|chunks| chunks.errors()) {
            diagnostics.push(error.clone());
        }
    }
}

/// Refuses a mod that could emit events under the names of the host's.
fn check_name(package: &Package, api: &Api, diagnostics: &mut Diagnostics) {
    let name = package.name();
    if api.reserved_prefixes().any(|prefix| prefix == &**name) {
        let problem = Problem::new(format!(
            "a mod cannot be called `{name}`, since the game's own events begin with that"
        ));
        diagnostics.report(
            &package.origin,
            problem.with_help(format!("try `my-{name}`")).at("name"),
        );
    }
}

/// Compiles the scripts of a mod that have changed since `earlier`, and reports those that every
/// match would run.
fn compile(
    package: &Package,
    earlier: Option<&Content>,
    diagnostics: &mut Diagnostics,
) -> Arc<Chunks> {
    let old_chunks = earlier.and_then(|earlier| earlier.chunks.get(package.name()));
    let old_hash = earlier
        .and_then(|earlier| earlier.packages.get(package.name()))
        .map(|old| old.hash);
    let chunks = match old_chunks {
        Some(old) if old_hash == Some(package.hash) => old.clone(),
        _ => Arc::new(Chunks::compile(&package.files, old_chunks.map(Arc::as_ref))),
    };
    for (path, error) in chunks.errors() {
        // A test, or the script of another map, stops only those who run it.
        let is_of_map = path
            .strip_prefix("maps/")
            .is_some_and(|name| !name.contains('/'));
        if !is_of_map && !path.starts_with("tests/") {
            diagnostics.push(error.clone());
        }
    }
    chunks
}

/// Returns a hash of the files that definitions can come from, and of the names of all scripts.
fn data_hash(packages: &Packages) -> u64 {
    let mut hasher = Xxh3::with_seed(packages.has_defaults().into());
    for package in packages.iter() {
        let files = &package.files;
        let has_data_script = files.contains("data.lua");
        let contents = files.hash(|path| {
            let is_map = is_level(path) || (path.starts_with("maps/") && path.ends_with(".json"));
            if path.ends_with(".lua") {
                has_data_script
            } else {
                !is_map
            }
        });
        let script_names: String = files
            .paths()
            .filter(|path| path.ends_with(".lua"))
            .collect();
        hasher.update(&xxh3_64_with_seed(script_names.as_bytes(), contents).to_le_bytes());
    }
    hasher.digest()
}

/// Reports the files that the runtime finds by name, and would pass over for their case alone.
fn check_case_of_entries(files: &Files, diagnostics: &mut Diagnostics) {
    for path in files.paths() {
        if let Some(meant) = meant_entry(files, path)
            && meant != path
        {
            let error = Diagnostic::error(format!(
                "`{path}` would be passed over, since paths match case exactly"
            ));
            diagnostics.push(
                error
                    .in_file(&files.package, path)
                    .with_help(format!("rename it to `{meant}`")),
            );
        }
    }
}

/// Returns the path that a file must have to be found, if it looks like one that the runtime finds
/// by name.
fn meant_entry(files: &Files, path: &str) -> Option<String> {
    let Some((folder, name)) = path.split_once('/') else {
        return Some(path.to_lowercase()).filter(|name| name == "main.lua" || name == "data.lua");
    };
    let folder = folder.to_lowercase();
    if !["data", "maps", "tests"].contains(&&*folder) || name.contains('/') {
        return None;
    }
    let (stem, extension) = name.rsplit_once('.')?;
    if folder == "maps" && extension == "lua" {
        // A map's script must have the case of its map.
        let map = format!("maps/{stem}.json");
        if !files.contains(&map)
            && let Some(other) = files.other_case(&map)
        {
            return Some(other.replace(".json", ".lua"));
        }
    }
    let extension = extension.to_lowercase();
    (extension == "json" || extension == "lua").then(|| format!("{folder}/{stem}.{extension}"))
}

/// One map and gametype of some content, with the settings for them.
#[derive(Debug)]
pub struct Program {
    /// The mods.
    pub content: Arc<Content>,
    /// The shortest id that names the map.
    pub map_id: String,
    /// The map, as its files bake.
    pub map: Arc<Map>,
    /// The id of the gametype.
    pub gametype_id: Name,
    /// The rules of play.
    pub gametype: Arc<Gametype>,
    /// The settings of every mod.
    pub settings: Settings,
    /// The operator's layer of the spawn rules.
    pub spawn_rules: SpawnRules,
    /// The limits on each mod.
    pub budget: Budget,
}

impl Program {
    /// Returns a model or a texture that clients may fetch. Scripts and JSON are never among them.
    pub fn asset(&self, package: &str, path: &str) -> Option<Arc<[u8]>> {
        if let Some(picture) = self.map.pictures.get(&format!("{package}/{path}")) {
            return Some(picture);
        }
        if !is_asset(path) {
            return None;
        }
        self.content.packages.get(package)?.files.read(path)
    }

    /// Whether the program's map is the one at `path`, and would bake just the same with other
    /// content.
    pub fn has_baked(&self, content: &Content, package: &Package, path: &str) -> bool {
        let source = self.map.origin.source();
        if source.package != *package.name() || *source.path != *path {
            return false;
        }
        let inputs = |package: &Package| package.files.hash(|path| !path.ends_with(".lua"));
        let is_alike =
            |old: &Arc<Package>| old.hash == package.hash || inputs(old) == inputs(package);
        Arc::ptr_eq(&self.content.definitions, &content.definitions)
            && self
                .content
                .packages
                .get(package.name())
                .is_some_and(is_alike)
    }

    /// Returns the names of the mods without which the match cannot be played: those of its map and
    /// of its gametype's script, and all that these depend on.
    pub fn needed_mods(&self) -> FxHashSet<&str> {
        let packages = &self.content.packages;
        let mut needed = packages.with_dependencies(&self.map.origin.source().package);
        if let Some((owner, _)) = &self.gametype.script_file {
            needed.extend(packages.with_dependencies(owner));
        }
        needed
    }

    /// Lists the files of a mod that run in this match, in order: its main, gametype and map
    /// scripts.
    pub(crate) fn entries(&self, package: &Package) -> Vec<String> {
        let mut entries = vec!["main.lua".to_owned()];
        if let Some((owner, path)) = &self.gametype.script_file
            && owner == package.name()
        {
            entries.push(path.clone());
        }
        let map = self.map.origin.source();
        if map.package == *package.name()
            && let Some(stem) = map.path.strip_suffix(".json")
        {
            entries.push(format!("{stem}.lua"));
        }
        entries.retain(|path| package.files.contains(path));
        entries.dedup();
        entries
    }
}
