//! `mod.json`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use semver::{Version, VersionReq};
use serde::Deserialize;

use super::settings::Setting;
use modloom_content::{Name, Problem};

/// The prefixes of the runtime's events. No mod may have one as its name, so no mod can emit them.
pub const RESERVED_NAMES: [&str; 6] = ["map", "player", "vehicle", "character", "game", "mod"];
const NAME_BYTES: usize = 64;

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
    /// The mods that must be there and load first, each with a range of versions such as "*" or "^1.2".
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
    /// Every event that the mod emits, by its whole name, such as "race:finished". Once a mod has this key, a script that
    /// emits or listens to another of its events gets a warning.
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
    pub(crate) fn problems(&self) -> Vec<Problem> {
        let mut problems = Vec::new();
        if RESERVED_NAMES.contains(&&*self.name) {
            problems.push(Problem::new(format!("the name `{}` belongs to the runtime's events", self.name)).at("name"));
        } else if self.name.is_empty() || self.name.len() > NAME_BYTES || !self.name.chars().all(is_name_character) {
            let problem =
                Problem::new(format!("a mod's name is 1 to {NAME_BYTES} lower-case letters, digits, `-` and `_`"));
            problems.push(problem.with_help(format!("for example \"{}\"", name_from(&self.name))).at("name"));
        }
        for (key, setting) in &self.settings {
            problems.extend(setting.check().err().map(|problem| problem.at(key.clone()).at("settings")));
        }
        let prefix = format!("{}:", self.name);
        for name in self.events.iter().flat_map(BTreeMap::keys) {
            if name.strip_prefix(&prefix).is_none_or(|rest| rest.is_empty() || rest.contains('*')) {
                let problem = Problem::new(format!("a mod's events are under its own name, as in `{prefix}finished`"));
                problems.push(problem.at_key(name).at("events"));
            }
        }
        problems
    }

    /// The names of the mods that load before this one if they are there. Every mod depends on `base`.
    pub fn dependencies(&self) -> impl Iterator<Item = &str> {
        let base = (&*self.name != "base").then_some("base");
        base.into_iter().chain(self.depends.keys().chain(self.optional_depends.keys()).map(|name| &**name))
    }
}

fn is_name_character(character: char) -> bool {
    matches!(character, 'a'..='z' | '0'..='9' | '-' | '_')
}

/// The valid mod name that is nearest to `text`.
pub fn name_from(text: &str) -> String {
    let lower = text.to_lowercase();
    let words: Vec<&str> =
        lower.split(|character| !is_name_character(character)).filter(|word| !word.is_empty()).collect();
    let mut name = words.join("-");
    name.truncate(NAME_BYTES);
    match &*name {
        "" => "my-mod".into(),
        reserved if RESERVED_NAMES.contains(&reserved) => format!("my-{name}"),
        _ => name,
    }
}
