//! Finding a resource's maps and settings through its `meta.xml`.

use serde_json::Value;

use super::xml::Node;
use crate::{Diagnostic, Diagnostics, Files};

/// MTA puts one of these before the name of a setting, to say which other resources may use the
/// setting.
const SETTING_PREFIXES: [char; 3] = ['#', '*', '@'];

/// One `.map` file.
pub(super) struct MapXml {
    pub(super) root: Node,
    /// Whether `<pickup>` means a race pickup in this file, rather than an on-foot pickup.
    pub(super) pickups_are_race_pickups: bool,
}

impl MapXml {
    fn read(
        files: &Files,
        entry: &MapEntry<'_>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self, Diagnostic> {
        let root = Node::parse(files, entry.path, diagnostics)?;
        if root.name != "map" {
            return Err(root.error(format!("expected `<map>`, found `<{}>`", root.name)));
        }
        let mut map = Self {
            root,
            pickups_are_race_pickups: entry.is_race_entry,
        };
        if map.is_old_form() {
            map.pickups_are_race_pickups = true;
        }
        Ok(map)
    }

    /// Whether the file is in the old form, with child elements for properties and checkpoints in
    /// file order.
    pub(super) fn is_old_form(&self) -> bool {
        self.root.get("mod") == Some("race")
    }
}

/// A `.map` file that is to be read.
struct MapEntry<'a> {
    path: &'a str,
    /// Whether `meta.xml` names the file with `<race>` rather than `<map>`.
    is_race_entry: bool,
}

/// A resource, which is MTA's word for a mod.
pub(super) struct Resource {
    /// There is at least one map. MTA loads all the maps of a resource together.
    pub(super) maps: Vec<MapXml>,
    pub(super) title: Option<String>,
    pub(super) author: Option<String>,
    pub(super) description: Option<String>,
    /// The paths of the resource's scripts.
    pub(super) scripts: Vec<String>,
    /// The root of `meta.xml`.
    meta: Option<Node>,
}

impl Resource {
    /// Reads a resource. `only` picks one `.map` file in place of those that `meta.xml` names.
    pub(super) fn read(
        files: &Files,
        only: Option<&str>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self, Diagnostic> {
        let mut meta = None;
        let mut entries = Vec::new();
        if let Some(path) = find_file(files, "meta.xml") {
            let root = Node::parse(files, path, diagnostics)?;
            entries = map_entries(files, &root, only)?;
            // A `meta.xml` that does not name the picked file describes some other map.
            if only.is_none() || !entries.is_empty() {
                meta = Some(root);
            }
        }
        if entries.is_empty() {
            let path = match only {
                Some(path) => path,
                None => find_single_map(files)?,
            };
            entries.push(MapEntry {
                path,
                is_race_entry: false,
            });
        }

        let mut maps = Vec::new();
        for entry in &entries {
            maps.push(MapXml::read(files, entry, diagnostics)?);
        }
        Ok(Self {
            title: find_info(meta.as_ref(), &maps[0], "name"),
            author: find_info(meta.as_ref(), &maps[0], "author"),
            description: find_info(meta.as_ref(), &maps[0], "description"),
            scripts: meta.as_ref().map(script_paths).unwrap_or_default(),
            maps,
            meta,
        })
    }

    /// Returns a setting in lower case. It comes from `meta.xml`, or else from the old form's
    /// `<options>`.
    pub(super) fn setting(&self, name: &str) -> Option<String> {
        let text = match self.meta_setting(name) {
            Some(text) => text,
            None => self.maps[0].root.child("options")?.get(name)?,
        };
        // MTA's editor wraps each value in a JSON array.
        let value = match serde_json::from_str::<[Value; 1]>(text) {
            Ok([Value::String(text)]) => text,
            Ok([other]) => other.to_string(),
            Err(_) => text.into(),
        };
        Some(value.to_lowercase())
    }

    fn meta_setting(&self, name: &str) -> Option<&str> {
        let settings = self.meta.as_ref()?.child("settings")?;
        for setting in &settings.children {
            if let Some(key) = setting.get("name")
                && key.trim_start_matches(SETTING_PREFIXES) == name
            {
                return setting.get("value");
            }
        }
        None
    }
}

/// Finds a file as Windows would, where resources are made: case does not matter, and `\` separates
/// folders.
fn find_file<'a>(files: &'a Files, name: &str) -> Option<&'a str> {
    let name = name.replace('\\', "/");
    files
        .paths()
        .find(|path| *path == name)
        .or_else(|| files.other_case(&name))
}

/// Lists the maps that `meta.xml` names, each once. With `only`, all other maps are left out, and
/// need not exist.
fn map_entries<'a>(
    files: &'a Files,
    meta: &Node,
    only: Option<&str>,
) -> Result<Vec<MapEntry<'a>>, Diagnostic> {
    let mut entries: Vec<MapEntry<'a>> = Vec::new();
    for node in &meta.children {
        if node.name != "map" && node.name != "race" {
            continue;
        }
        let src = node.get("src").unwrap_or_default();
        let Some(path) = find_file(files, src) else {
            if only.is_none() {
                return Err(node.error(format!("the resource has no file `{src}`")));
            }
            continue;
        };
        let is_wanted = only.is_none_or(|only| only == path);
        if is_wanted && entries.iter().all(|entry| entry.path != path) {
            entries.push(MapEntry {
                path,
                is_race_entry: node.name == "race",
            });
        }
    }
    Ok(entries)
}

/// Returns the path of the resource's `.map` file. It fails unless there is exactly one.
fn find_single_map(files: &Files) -> Result<&str, Diagnostic> {
    let paths: Vec<&str> = files
        .paths()
        .filter(|path| path.to_lowercase().ends_with(".map"))
        .collect();
    if let [path] = paths[..] {
        return Ok(path);
    }
    let message = format!(
        "no `meta.xml` names a map, and there are {} `.map` files",
        paths.len()
    );
    let help = "import one resource's folder or zip, or the `.map` file itself";
    Err(Diagnostic::error(message)
        .in_mod(&files.package)
        .with_help(help))
}

/// Returns a property of `<info>` in `meta.xml`, or else of `<meta>` in the map.
fn find_info(meta: Option<&Node>, map: &MapXml, key: &str) -> Option<String> {
    if let Some(meta) = meta
        && let Some(info) = meta.child("info")
        && let Some(value) = info.get(key)
    {
        return Some(value.into());
    }
    map.root.child("meta")?.get(key).map(String::from)
}

fn script_paths(meta: &Node) -> Vec<String> {
    let mut paths = Vec::new();
    for node in &meta.children {
        if node.name == "script"
            && let Some(path) = node.get("src")
        {
            paths.push(path.into());
        }
    }
    paths
}
