//! Finding a resource's maps and settings through its `meta.xml`.

use serde_json::Value;

use super::xml::Node;
use crate::{Diagnostic, Diagnostics, Files};

/// One `.map` file.
pub(super) struct MapXml {
    pub root: Node,
    /// Whether `<pickup>` means a race pickup here.
    pub pickups_are_race_pickups: bool,
}

impl MapXml {
    /// Whether this is the old form, with child elements for properties and checkpoints in file order.
    pub fn is_old_form(&self) -> bool {
        self.root.get("mod") == Some("race")
    }
}

pub(super) struct Resource {
    /// At least one. MTA loads all the maps of a resource together.
    pub maps: Vec<MapXml>,
    pub title: Option<String>,
    pub author: Option<String>,
    pub description: Option<String>,
    pub scripts: Vec<String>,
    meta: Option<Node>,
}

impl Resource {
    pub fn read(files: &Files, only: Option<&str>, diagnostics: &mut Diagnostics) -> Result<Self, Diagnostic> {
        // Resources are made on Windows, where case does not matter.
        let find = |name: &str| {
            let name = name.replace('\\', "/");
            files.paths().find(|path| *path == name).or_else(|| files.other_case(&name))
        };
        let mut meta = find("meta.xml").map(|path| Node::parse(files, path, diagnostics)).transpose()?;
        let mut named: Vec<(&str, bool)> = Vec::new();
        for entry in meta.iter().flat_map(|meta| &meta.children).filter(|entry| matches!(&*entry.name, "map" | "race"))
        {
            let src = entry.get("src").unwrap_or_default();
            match find(src) {
                Some(path) if named.iter().all(|(seen, _)| *seen != path) => named.push((path, entry.name == "race")),
                None if only.is_none() => return Err(entry.error(format!("the resource has no file `{src}`"))),
                _ => {}
            }
        }
        if let Some(only) = only {
            named.retain(|(path, _)| *path == only);
            meta = meta.filter(|_| !named.is_empty());
        }
        if named.is_empty() {
            let all: Vec<&str> = files.paths().filter(|path| path.to_lowercase().ends_with(".map")).collect();
            let path = only.or((all.len() == 1).then(|| all[0])).ok_or_else(|| {
                Diagnostic::error(format!("no `meta.xml` names a map, and there are {} `.map` files", all.len()))
                    .in_mod(&files.package)
                    .with_help("import one resource's folder or zip, or the `.map` file itself")
            })?;
            named.push((path, false));
        }

        let mut maps = Vec::new();
        for (path, under_race) in named {
            let mut map = MapXml { root: Node::parse(files, path, diagnostics)?, pickups_are_race_pickups: under_race };
            if map.root.name != "map" {
                return Err(map.root.error(format!("expected `<map>`, found `<{}>`", map.root.name)));
            }
            map.pickups_are_race_pickups |= map.is_old_form();
            maps.push(map);
        }
        let credits = [meta.as_ref().and_then(|meta| meta.child("info")), maps[0].root.child("meta")];
        let credit = |key| credits.iter().flatten().find_map(|node| node.get(key)).map(String::from);
        let scripts = meta.iter().flat_map(|meta| &meta.children).filter(|entry| entry.name == "script");
        let scripts = scripts.filter_map(|script| script.get("src")).map(String::from).collect();
        Ok(Self {
            title: credit("name"),
            author: credit("author"),
            description: credit("description"),
            scripts,
            maps,
            meta,
        })
    }

    /// A setting from `meta.xml`, or from the old form's `<options>`.
    pub fn setting(&self, name: &str) -> Option<String> {
        let mut settings = self.meta.iter().filter_map(|meta| meta.child("settings")).flat_map(|list| &list.children);
        let setting =
            settings.find(|node| node.get("name").is_some_and(|key| key.trim_start_matches(['#', '*', '@']) == name));
        let text =
            setting.and_then(|node| node.get("value")).or_else(|| self.maps[0].root.child("options")?.get(name))?;
        // The editor wraps each value in a JSON array.
        let unwrapped = match serde_json::from_str::<[Value; 1]>(text) {
            Ok([Value::String(text)]) => text,
            Ok([other]) => other.to_string(),
            Err(_) => text.into(),
        };
        Some(unwrapped.to_lowercase())
    }
}
