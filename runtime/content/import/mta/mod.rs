//! Making a mod of a Multi Theft Auto race resource.

mod elements;
mod levels;
mod resource;
mod road;
mod route;
mod xml;

use serde_json::{Value, json};

use self::elements::Converter;
use self::resource::Resource;
use crate::{Diagnostic, Diagnostics, Files, Severity, json, limits};

/// Converts a resource into the files of a mod called `name`. `only` picks one `.map` file in place of those that
/// `meta.xml` names. What is skipped or replaced on the way is added to `diagnostics`.
pub fn import(
    resource: &Files,
    only: Option<&str>,
    name: &str,
    diagnostics: &mut Diagnostics,
) -> Result<Files, Diagnostic> {
    let resource = Resource::read(resource, only, diagnostics)?;
    let mut converter = Converter::new(name, diagnostics);
    converter.convert(&resource.maps);
    let Converter { gameplay, placeholders, pickup_types, ground, .. } = converter;
    if gameplay.len() + placeholders.len() >= limits::ELEMENTS {
        return Err(resource.maps[0]
            .root
            .error(format!("the map has more than the limit of {} elements", limits::ELEMENTS)));
    }

    let gametype = match resource.setting("respawn").as_deref() {
        _ if !ground.route.is_empty() => "race",
        None | Some("none") => "derby",
        Some(_) => "freeroam",
    };
    let mut settings = serde_json::Map::new();
    let duration = resource.setting("duration").as_deref().and_then(xml::number);
    settings.extend(duration.map(|seconds| ("timeLimit".into(), json!(seconds.clamp(0.0, 86_400.0)))));
    settings.extend(resource.setting("ghostmode").map(|ghost| ("ghost".into(), json!(ghost == "true"))));

    let mut files = Files::new(name);
    let description = match (&resource.description, &resource.author) {
        (description, Some(author)) => format!("{} By {author}.", description.as_deref().unwrap_or_default()),
        (description, None) => description.clone().unwrap_or_default(),
    };
    let manifest = json!({ "name": name, "version": "1.0.0", "description": description.trim(), "depends": { "race": "*", "mta": "*" } });
    files.insert("mod.json", json::pretty(&manifest));
    if !pickup_types.is_empty() {
        let types: Value = pickup_types.into_iter().map(|id| (id, json!({ "effects": [] }))).collect();
        files.insert("data/pickup-types.json", json::pretty(&json!({ "racePickupTypes": types })));
    }

    let what = if ground.route.is_empty() { "floor" } else { "road" };
    let road = json!({ "id": elements::ROAD_ID, "kind": "object", "shape": "mesh", "mesh": "road.glb", "position": [0, 0, 0] });
    files.insert(format!("maps/{name}/road.glb"), road::build(&ground));
    files.insert(
        format!("maps/{name}/road.json"),
        format!("// A generated {what}. Replace it with real geometry.\n{}\n", lines(&[road], "")),
    );
    let mut include = vec![format!("{name}/road.json")];
    if !placeholders.is_empty() {
        let comment = "// Placeholders for MTA's objects, without collision. Each is tagged with its GTA model.";
        files.insert(format!("maps/{name}/objects.json"), format!("{comment}\n{}\n", lines(&placeholders, "")));
        include.push(format!("{name}/objects.json"));
    }
    let head = json!({ "name": resource.title.as_deref().unwrap_or(name), "gametype": gametype, "settings": { "race": settings }, "include": include });
    let head = format!("{head:#}");
    files.insert(
        format!("maps/{name}.json"),
        format!("{},\n  \"elements\": {}\n}}\n", head.trim_end_matches(['\n', '}']), lines(&gameplay, "  ")),
    );
    if let Some((path, _)) =
        files.iter().find(|(path, bytes)| path.ends_with(".json") && bytes.len() > limits::TEXT_BYTES)
    {
        return Err(Diagnostic::error(format!(
            "{path} would pass the limit of {} MiB",
            limits::TEXT_BYTES / limits::MIB
        )));
    }

    let note = |message: String| Diagnostic::error(message).with_severity(Severity::Note);
    diagnostics.push(note(format!(
        "MTA maps hold no geometry: a {what} was generated in maps/{name}/road.json, and {} objects became placeholders without collision",
        placeholders.len()
    )));
    if !resource.scripts.is_empty() {
        diagnostics.push(note(format!("these scripts were not converted: {}", resource.scripts.join(", "))));
    }
    Ok(files)
}

/// A JSON array with one element a line.
fn lines(elements: &[Value], indent: &str) -> String {
    let lines: Vec<String> = elements.iter().map(|element| format!("\n{indent}  {element}")).collect();
    format!("[{}\n{indent}]", lines.join(","))
}
