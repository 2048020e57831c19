//! The project's own rules: its layers, and the files that must follow the code.

use std::fs;
use std::path::PathBuf;

use modloom::tools;

use crate::support::root;

pub fn files_under(folder: &str, extension: &str) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(root().join(folder)).sort_by_file_name().into_iter();
    let entries =
        entries.filter_entry(|entry| entry.file_name() != "node_modules").map(|entry| entry.unwrap().into_path());
    let files: Vec<PathBuf> = entries.filter(|path| path.extension().is_some_and(|own| own == extension)).collect();
    assert!(!files.is_empty(), "there is no .{extension} file under {folder}");
    files
}

#[test]
fn each_layer_uses_only_those_below_it() {
    let layers = ["content", "mods", "sim", "script", "host"];
    for (at, layer) in layers.into_iter().enumerate() {
        let mut banned: Vec<String> = layers[at + 1..].iter().map(|above| format!("crate::{above}")).collect();
        // A nested import would hide a layer's name from this test.
        banned.push("crate::{".into());
        if layer == "sim" {
            banned.push("crate::mods".into());
        }
        if ["content", "sim"].contains(&layer) {
            banned.extend(
                ["mlua", "std::fs", "std::net", "std::time", "std::env", "collections::HashMap"].map(String::from),
            );
        }
        for path in files_under(&format!("runtime/{layer}"), "rs") {
            let text = fs::read_to_string(&path).unwrap();
            let used: Vec<_> = banned.iter().filter(|name| text.contains(*name)).collect();
            assert!(used.is_empty(), "{} uses {used:?}", path.display());
        }
    }
}

#[test]
fn the_schemas_are_current() {
    for (name, schema) in tools::schemas() {
        let path = root().join("schemas").join(name);
        if std::env::var_os("UPDATE_SCHEMAS").is_some() {
            fs::write(&path, &schema).unwrap();
        }
        assert!(
            fs::read_to_string(&path).is_ok_and(|old| old == schema),
            "{name} is stale: run the tests with UPDATE_SCHEMAS=1"
        );
    }
}
