//! The project's own rules: its layers, and the files that must follow the code.

use std::fs;
use std::path::PathBuf;

use modloom::tools;

use crate::support::{library, root};

pub fn files_under(folder: &str, extension: &str) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(root().join(folder)).sort_by_file_name().into_iter();
    let entries =
        entries.filter_entry(|entry| entry.file_name() != "node_modules").map(|entry| entry.unwrap().into_path());
    let files: Vec<PathBuf> = entries.filter(|path| path.extension().is_some_and(|own| own == extension)).collect();
    assert!(!files.is_empty(), "there is no .{extension} file under {folder}");
    files
}

/// Cargo keeps each layer from using those above it. This covers what the standard library would let through.
#[test]
fn the_deterministic_layers_use_no_disk_clock_or_random_order() {
    let banned = ["std::fs", "std::net", "std::time", "std::env", "collections::HashMap", "collections::HashSet"];
    for layer in ["runtime/content", "runtime/sim"] {
        for path in files_under(layer, "rs") {
            let text = fs::read_to_string(&path).unwrap();
            let used: Vec<_> = banned.iter().filter(|name| text.contains(*name)).collect();
            assert!(used.is_empty(), "{} uses {used:?}", path.display());
        }
    }
}

#[test]
fn the_generated_files_are_current() {
    let schemas = tools::schemas()
        .into_iter()
        .chain([("server.schema.json", modloom::server::config_schema())])
        .map(|(name, text)| (format!("schemas/{name}"), text));
    let definitions = tools::lua_definitions().into_iter().map(|(name, text)| (format!("scripts/types/{name}"), text));
    for (path, text) in schemas.chain(definitions) {
        if !fs::read_to_string(root().join(&path)).is_ok_and(|old| old == text) {
            assert!(
                std::env::var_os("UPDATE_GENERATED").is_some(),
                "{path} is stale: run the tests with UPDATE_GENERATED=1"
            );
            fs::write(root().join(path), text).unwrap();
        }
    }
}

#[test]
fn the_editor_definitions_and_the_reference_have_every_name_that_the_runtime_has() {
    let definitions: String = tools::lua_definitions().into_iter().map(|(_, text)| text).collect();
    let reference = fs::read_to_string(root().join("docs/lua-api.md")).unwrap();
    let (natives, events) = tools::api_names();
    // The prelude and the test library add functions of their own, so a test case lists what it can really call.
    let listing = "Test.case('list', function() for name, api in pairs(_G) do
        for member in pairs(name:match('^%u') and type(api) == 'table' and api or {}) do print(name .. '.' .. member) end end end)";
    let mut names = natives;
    let packages = library(&[("m", &[("tests/a.lua", listing)])]).load(&mut Default::default()).unwrap();
    tools::test(&packages, &[], "", |result| {
        names.extend(result.output.iter().map(|line| line.replace("[m] ", "")));
    })
    .unwrap();
    assert!(["Timer.wait", "Test.equal", "vehicle.position"].iter().all(|name| names.contains(&name.to_string())));

    let mut missing = Vec::new();
    for name in &names {
        let (owner, member) = name.split_once(['.', ':']).unwrap();
        let class = owner[..1].to_uppercase() + &owner[1..];
        let block = |class: &str| {
            definitions.split("\n\n").find(|block| block.contains(&format!("---@class {class}"))).unwrap_or_default()
        };
        let has_field = |class: &str| block(class).contains(&format!("---@field {member} "));
        let defined = [format!("function {class}{}(", &name[owner.len()..]), format!("function Handle:{member}(")];
        let is_defined = defined.iter().any(|line| definitions.contains(line))
            || has_field(&format!("{class}:"))
            || has_field(&format!("{class}Api"))
            || has_field("Handle\n");
        let is_documented =
            reference.contains(&format!("`{name}")) || reference.contains(&format!("`handle{}", &name[owner.len()..]));
        missing.extend((!is_defined).then(|| format!("{name} in scripts/types")));
        missing.extend((!is_documented).then(|| format!("{name} in the reference")));
    }
    for (event, keys) in events {
        let row = reference
            .lines()
            .find(|line| line.starts_with('|') && line.split('|').nth(1).unwrap().contains(&format!("`{event}`")));
        let absent = keys.iter().any(|key| !row.unwrap_or_default().contains(&format!("`{key}`")));
        missing.extend((row.is_none() || absent).then(|| format!("{event} in the reference")));
    }
    assert_eq!(missing, [""; 0]);
}
