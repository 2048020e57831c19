//! The project's own rules: its layers, and the files that must follow the code.

use std::fs;
use std::path::PathBuf;

use modloom::{Setup, tools};

use crate::support::{library, root};

pub fn files_under(folder: &str, extension: &str) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(root().join(folder))
        .sort_by_file_name()
        .into_iter();
    let entries = entries
        .filter_entry(|entry| entry.file_name() != "node_modules")
        .map(|entry| entry.unwrap().into_path());
    let files: Vec<PathBuf> = entries
        .filter(|path| path.extension().is_some_and(|own| own == extension))
        .collect();
    assert!(
        !files.is_empty(),
        "there is no .{extension} file under {folder}"
    );
    files
}

/// Cargo keeps each layer from using those above it. This covers what the standard library would
/// let through.
#[test]
fn the_deterministic_layers_use_no_disk_clock_or_random_order() {
    let banned = [
        "std::fs",
        "std::net",
        "std::time",
        "std::env",
        "collections::HashMap",
        "collections::HashSet",
    ];
    for layer in ["runtime/content", "runtime/sim"] {
        for path in files_under(layer, "rs") {
            let text = fs::read_to_string(&path).unwrap();
            let used: Vec<_> = banned.iter().filter(|name| text.contains(*name)).collect();
            assert!(used.is_empty(), "{} uses {used:?}", path.display());
        }
    }
}

/// The server is one user of the library among others.
#[test]
fn the_server_and_the_garden_depend_on_no_layer_below_the_host() {
    for folder in ["runtime/server", "examples/garden"] {
        let manifest = fs::read_to_string(root().join(folder).join("Cargo.toml")).unwrap();
        let ours: Vec<&str> = manifest
            .lines()
            .filter(|line| line.starts_with("modloom"))
            .collect();
        assert!(
            matches!(ours[..], [only] if only.starts_with("modloom-host")),
            "{folder} depends on {ours:?}"
        );
    }
}

#[test]
fn the_generated_files_are_current() {
    let mut files = vec![
        (
            "schemas/server.schema.json".to_owned(),
            modloom::server::config_schema(),
        ),
        (
            "docs/lua-reference.md".to_owned(),
            Setup::new("").lua_reference(),
        ),
        (
            "runtime/web/src/net/generated.ts".to_owned(),
            crate::typescript::generated(),
        ),
    ];
    for (name, text) in tools::schemas() {
        files.push((format!("schemas/{name}"), text));
    }
    for (name, text) in tools::lua_definitions() {
        files.push((format!("scripts/types/{name}"), text));
    }
    for (path, text) in files {
        if !fs::read_to_string(root().join(&path)).is_ok_and(|old| old == text) {
            assert!(
                std::env::var_os("UPDATE_GENERATED").is_some(),
                "{path} is stale: run the tests with UPDATE_GENERATED=1"
            );
            fs::write(root().join(path), text).unwrap();
        }
    }
}

/// The prelude and the test library add functions in Lua, so a test case lists what it can really
/// call.
#[test]
fn the_editor_definitions_and_the_manual_have_every_function_that_a_script_can_reach() {
    let listing = "Test.case('list', function() for name, api in pairs(_G) do
        for member in pairs(name:match('^%u') and type(api) == 'table' and api or {}) do print(name .. '.' .. member) end end end)";
    let packages = library(&[("m", &[("tests/a.lua", listing)])])
        .load(&mut Default::default())
        .unwrap();
    let mut names = Vec::new();
    tools::test(&packages, &[], "", |result| {
        names.extend(result.output.iter().map(|line| line.replace("[m] ", "")))
    })
    .unwrap();
    assert!(
        ["Timer.wait", "Test.equal", "Map.add"]
            .iter()
            .all(|name| names.contains(&name.to_string()))
    );

    let definitions: String = tools::lua_definitions()
        .into_iter()
        .map(|(_, text)| text)
        .collect();
    let manual = fs::read_to_string(root().join("docs/lua-api.md")).unwrap()
        + &Setup::new("").lua_reference();
    for name in names {
        let is_overloaded = name
            .strip_prefix("Events.")
            .is_some_and(|name| definitions.contains(&format!("---@field {name} fun(")));
        assert!(
            is_overloaded || definitions.contains(&format!("function {name}(")),
            "scripts/types lacks {name}"
        );
        assert!(
            manual.contains(&format!("`{name}")),
            "the manual lacks {name}"
        );
    }
}
