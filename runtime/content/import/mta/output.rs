//! Writing the files of the mod that a converted resource becomes.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::elements::{ConvertedMap, ROAD_ID};
use super::resource::Resource;
use super::road::{self, Ground};
use super::xml;
use crate::{Diagnostic, Files, json, limits};

/// The longest time limit that a race gets, in seconds. It is one day.
const MAX_TIME_LIMIT: f64 = 86_400.0;

/// Returns the files of a mod called `name`, whose one map has the same name. It fails if a file is
/// too large to load.
pub(super) fn write_mod(
    name: &str,
    resource: &Resource,
    map: &ConvertedMap,
) -> Result<Files, Diagnostic> {
    let mut files = Files::new(name);
    files.insert("mod.json", manifest_file(name, resource));
    if !map.pickup_types.is_empty() {
        files.insert(
            "data/pickup-types.json",
            pickup_types_file(&map.pickup_types),
        );
    }

    files.insert(format!("maps/{name}/road.glb"), road::build(&map.ground));
    files.insert(format!("maps/{name}/road.json"), road_file(&map.ground));
    let mut includes = vec![format!("{name}/road.json")];
    if !map.placeholders.is_empty() {
        files.insert(
            format!("maps/{name}/objects.json"),
            objects_file(&map.placeholders),
        );
        includes.push(format!("{name}/objects.json"));
    }
    files.insert(
        format!("maps/{name}.json"),
        map_file(name, resource, map, &includes),
    );

    for (path, bytes) in files.iter() {
        if path.ends_with(".json") && bytes.len() > limits::TEXT_BYTES {
            let message = format!(
                "{path} would pass the limit of {} MiB",
                limits::TEXT_BYTES / limits::MIB
            );
            return Err(Diagnostic::error(message));
        }
    }
    Ok(files)
}

fn manifest_file(name: &str, resource: &Resource) -> String {
    let mut description = resource.description.clone().unwrap_or_default();
    if let Some(author) = &resource.author {
        description = format!("{description} By {author}.");
    }
    json::pretty(&json!({
        "name": name,
        "version": "1.0.0",
        "description": description.trim(),
        "depends": { "race": "*", "mta": "*" },
    }))
}

/// Returns a data file that defines each of these pickup types without effects.
fn pickup_types_file(ids: &BTreeSet<String>) -> String {
    let mut types = Map::new();
    for id in ids {
        types.insert(id.clone(), json!({ "effects": [] }));
    }
    json::pretty(&json!({ "racePickupTypes": types }))
}

fn road_file(ground: &Ground) -> String {
    let road = json!({ "id": ROAD_ID, "kind": "object", "shape": "mesh", "mesh": "road.glb", "position": [0, 0, 0] });
    let comment = format!(
        "// A generated {}. Replace it with real geometry.",
        ground.noun()
    );
    format!("{comment}\n{}\n", one_per_line(&[road], ""))
}

fn objects_file(placeholders: &[Value]) -> String {
    let comment =
        "// Placeholders for MTA's objects, without collision. Each is tagged with its GTA model.";
    format!("{comment}\n{}\n", one_per_line(placeholders, ""))
}

fn map_file(name: &str, resource: &Resource, map: &ConvertedMap, includes: &[String]) -> String {
    let head = json!({
        "name": resource.title.as_deref().unwrap_or(name),
        "gametype": choose_gametype(resource, &map.ground),
        "settings": { "race": race_settings(resource) },
        "include": includes,
    });
    // The pretty printer would spread each element over many lines, so `elements` is appended to
    // its output as text.
    let head = format!("{head:#}");
    let unclosed_head = head.trim_end_matches(['\n', '}']);
    let elements = one_per_line(&map.gameplay, "  ");
    format!("{unclosed_head},\n  \"elements\": {elements}\n}}\n")
}

fn choose_gametype(resource: &Resource, ground: &Ground) -> &'static str {
    if !ground.route.is_empty() {
        return "race";
    }
    match resource.setting("respawn").as_deref() {
        None | Some("none") => "derby",
        Some(_) => "freeroam",
    }
}

fn race_settings(resource: &Resource) -> Map<String, Value> {
    let mut settings = Map::new();
    if let Some(duration) = resource.setting("duration")
        && let Some(seconds) = xml::parse_number(&duration)
    {
        settings.insert(
            "timeLimit".into(),
            json!(seconds.clamp(0.0, MAX_TIME_LIMIT)),
        );
    }
    if let Some(ghost_mode) = resource.setting("ghostmode") {
        settings.insert("ghost".into(), json!(ghost_mode == "true"));
    }
    settings
}

/// Writes a JSON array with one element on each line. `indent` is the indentation of the closing
/// bracket.
fn one_per_line(elements: &[Value], indent: &str) -> String {
    let lines: Vec<String> = elements
        .iter()
        .map(|element| format!("\n{indent}  {element}"))
        .collect();
    format!("[{}\n{indent}]", lines.join(","))
}
