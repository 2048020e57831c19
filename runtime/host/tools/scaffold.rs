//! New mods, and the files that teach an editor the API and the formats.

use include_dir::{Dir, include_dir};
use serde_json::json;

use super::{check, lua_definitions, schemas};
use modloom_content::{Diagnostic, Diagnostics, Files, json, unknown};
use modloom_mods::{Library, Package, Packages, embedded_files, name_from};

/// Each template is one of the teaching mods, whose name stands for the new one.
static TEMPLATES: [(&str, &str, Dir<'_>); 4] = [
    (
        "arena",
        "pit-fight",
        include_dir!("$CARGO_MANIFEST_DIR/../../examples/mods/pit-fight"),
    ),
    (
        "street",
        "back-yard",
        include_dir!("$CARGO_MANIFEST_DIR/../../examples/mods/back-yard"),
    ),
    (
        "race",
        "starter",
        include_dir!("$CARGO_MANIFEST_DIR/../../examples/mods/starter"),
    ),
    (
        "gametype",
        "coin-hunt",
        include_dir!("$CARGO_MANIFEST_DIR/../../examples/mods/coin-hunt"),
    ),
];

/// Returns the files of a working mod with a map, a script and a test. `template` is `race`,
/// `arena`, `street` or `gametype`. The name must be free among `others`.
pub fn new_mod(others: &Packages, name: &str, template: &str) -> Result<Files, Diagnostics> {
    let Some((_, placeholder, folder)) = TEMPLATES.iter().find(|(id, ..)| *id == template) else {
        return Err(Diagnostic::from(unknown(
            "template",
            template,
            TEMPLATES.iter().map(|(id, ..)| id),
        ))
        .into());
    };
    let refuse = |why: &str, better: String| {
        Err(
            Diagnostic::error(format!("a new mod cannot be called `{name}`: {why}"))
                .with_help(format!("try `{better}`"))
                .into(),
        )
    };
    if name_from(name) != name {
        return refuse(
            "a name is short, has only a-z, 0-9, `-` and `_`, and is not the runtime's",
            name_from(name),
        );
    }
    let mut files = Files::new(name);
    for (path, bytes) in embedded_files(placeholder, folder).iter() {
        files.insert(
            path.replace(placeholder, name),
            String::from_utf8_lossy(bytes).replace(placeholder, name),
        );
    }
    let is_taken = others
        .iter()
        .any(|other| &**other.name() == name || other.files.contains(&format!("maps/{name}.json")));
    if is_taken || check(&mut Library::new().with_mod(Package::new(files.clone())?)).has_errors() {
        return refuse(
            "a mod, map or gametype of that name is there already",
            format!("my-{name}"),
        );
    }
    Ok(files)
}

/// Returns the definitions and schemas of this version, under `.modloom/` in a mod.
pub fn editor_references() -> Vec<(String, String)> {
    let types = lua_definitions()
        .into_iter()
        .map(|(name, text)| (format!(".modloom/types/{name}"), text));
    types
        .chain(
            schemas()
                .into_iter()
                .map(|(name, text)| (format!(".modloom/schemas/{name}"), text)),
        )
        .collect()
}

/// Returns the settings that lead VS Code, and any editor with the Lua language server, to
/// [`editor_references`].
pub fn editor_settings() -> Vec<(String, String)> {
    let schema = |name: &str, files: &[&str]| {
        let url = format!("./.modloom/schemas/{name}.schema.json");
        json!({ "fileMatch": files, "url": url })
    };
    let settings = [
        (
            ".luarc.json",
            json!({
                "runtime.version": "Lua 5.3",
                "runtime.builtin": { "io": "disable", "os": "disable", "package": "disable" },
                "runtime.nonstandardSymbol": ["+=", "-=", "*=", "/=", "%=", "^=", "//=", "continue"],
                "workspace.library": [".modloom/types"],
                "diagnostics.disable": ["deprecated"],
            }),
        ),
        (
            ".vscode/settings.json",
            json!({
                "files.associations": { "*.json": "jsonc" },
                "json.schemas": [
                    schema("mod", &["/mod.json"]),
                    schema("map", &["/maps/*.json"]),
                    schema("elements", &["/maps/*/*.json"]),
                    schema("data", &["/data/*.json"]),
                ],
            }),
        ),
        (
            ".vscode/extensions.json",
            json!({ "recommendations": ["sumneko.lua"] }),
        ),
    ];
    settings
        .into_iter()
        .map(|(path, value)| (path.into(), json::pretty(&value)))
        .collect()
}
