//! A mod's manifest, which is its `mod.json`, and the rules for a mod's name.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use semver::{Version, VersionReq};
use serde::Deserialize;

use super::settings::Setting;
use modloom_content::{Name, Problem};

/// The prefixes of the runtime's events. No mod may have one as its name, so no mod can emit them.
pub const RESERVED_NAMES: [&str; 6] = ["map", "player", "vehicle", "character", "game", "mod"];
const MAX_NAME_BYTES: usize = 64;

/// A mod's `mod.json`.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Manifest {
    /// Lower-case letters, digits, `-` and `_`.
    #[schemars(pattern("^[a-z0-9_-]{1,64}$"))]
    pub name: Name,
    /// A semantic version, such as "1.0.0".
    #[serde(default = "unversioned")]
    pub version: Version,
    /// What the mod is for.
    #[serde(default)]
    pub description: String,
    /// The mods that must be there and load first, each with a range of versions such as "*" or
    /// "^1.2".
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, String>")]
    pub depends: BTreeMap<Name, VersionReq>,
    /// The mods that load first if they are there.
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, String>")]
    pub optional_depends: BTreeMap<Name, VersionReq>,
    /// The mods that must not be there.
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, String>")]
    pub conflicts: BTreeMap<Name, VersionReq>,
    /// What maps and operators can set, and scripts read from `Settings`.
    #[serde(default)]
    pub settings: BTreeMap<String, Setting>,
    /// Every event that the mod emits, by its whole name, such as "race:finished". Once a mod has
    /// this key, a script that emits or listens to another of its events gets a warning.
    pub events: Option<BTreeMap<String, DeclaredEvent>>,
}

/// An event that a mod emits.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct DeclaredEvent {
    /// When it is emitted.
    pub description: String,
    /// The names of the fields of its payload.
    pub fields: Vec<String>,
}

fn unversioned() -> Version {
    Version::new(0, 0, 0)
}

impl Manifest {
    /// Lists what is wrong with the manifest, beyond what deserializing it has checked.
    pub(crate) fn problems(&self) -> Vec<Problem> {
        let mut problems = Vec::new();
        if let Err(problem) = check_name(&self.name) {
            problems.push(problem.at("name"));
        }
        for (key, setting) in &self.settings {
            if let Err(problem) = setting.check() {
                problems.push(problem.at(key.clone()).at("settings"));
            }
        }
        if let Some(events) = &self.events {
            for event in events.keys() {
                if let Err(problem) = check_event_name(event, &self.name) {
                    problems.push(problem.at_key(event).at("events"));
                }
            }
        }
        problems
    }

    /// Lists the mods that load before this one if they are installed. Every other mod depends on
    /// `base`.
    pub fn dependencies(&self) -> impl Iterator<Item = &str> {
        let implicit: &[&str] = if &*self.name == "base" {
            &[]
        } else {
            &["base"]
        };
        let declared = self.depends.keys().chain(self.optional_depends.keys());
        implicit.iter().copied().chain(declared.map(|name| &**name))
    }
}

fn check_name(name: &str) -> Result<(), Problem> {
    if RESERVED_NAMES.contains(&name) {
        return Err(Problem::new(format!(
            "the name `{name}` belongs to the runtime's events"
        )));
    }
    if name.is_empty() || name.len() > MAX_NAME_BYTES || !name.chars().all(is_name_character) {
        let message = format!(
            "a mod's name is 1 to {MAX_NAME_BYTES} lower-case letters, digits, `-` and `_`"
        );
        return Err(Problem::new(message).with_help(format!("for example \"{}\"", name_from(name))));
    }
    Ok(())
}

/// Checks that an event's name has the form `MOD:NAME`, without a wildcard.
fn check_event_name(event: &str, mod_name: &str) -> Result<(), Problem> {
    if let Some(rest) = event.strip_prefix(mod_name)
        && let Some(name) = rest.strip_prefix(':')
        && !name.is_empty()
        && !name.contains('*')
    {
        return Ok(());
    }
    Err(Problem::new(format!(
        "a mod's events are under its own name, as in `{mod_name}:finished`"
    )))
}

fn is_name_character(character: char) -> bool {
    matches!(character, 'a'..='z' | '0'..='9' | '-' | '_')
}

/// Returns the valid mod name that is nearest to `text`. For example, "Night Race!" becomes
/// `night-race`.
pub fn name_from(text: &str) -> String {
    let lowercase = text.to_lowercase();
    let words: Vec<&str> = lowercase
        .split(|character| !is_name_character(character))
        .filter(|word| !word.is_empty())
        .collect();
    let mut name = words.join("-");
    name.truncate(MAX_NAME_BYTES);
    if name.is_empty() {
        return "my-mod".into();
    }
    if RESERVED_NAMES.contains(&name.as_str()) {
        return format!("my-{name}");
    }
    name
}
