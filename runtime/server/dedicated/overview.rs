//! What the operator is told of the mods, and of all that is wrong with them.

use std::collections::BTreeSet;

use serde::Serialize;

use super::config::Config;
use super::mod_versions::ModVersions;
use super::prepared_rotation::{PreparedRotation, Skipped};
use modloom_host::content::quoted;
use modloom_host::{Diagnostic, Diagnostics, Name, Package};

#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Overview {
    mods: Vec<ModStatus>,
    maps: Vec<String>,
    gametypes: BTreeSet<Name>,
    pub problems: Vec<String>,
    /// Whether some maps have yet to be tried, so that more problems may turn up.
    is_checking: bool,
}

#[derive(Clone, Serialize)]
struct ModStatus {
    name: Name,
    version: String,
    location: Option<String>,
    /// Whether the operator has disabled it by an order.
    disabled: bool,
    /// Whether any room has it.
    playing: bool,
    /// The same in words, for the admin page and the console.
    state: String,
}

impl Overview {
    pub fn new(
        prepared: &PreparedRotation,
        disabled: &BTreeSet<String>,
        problems: Vec<String>,
        is_checking: bool,
    ) -> Self {
        let mut gametypes = BTreeSet::new();
        for room in &prepared.rooms {
            gametypes.extend(room.content.definitions.gametypes.keys().cloned());
        }
        Self {
            mods: prepared
                .packages
                .iter()
                .map(|package| ModStatus::new(package, prepared, disabled))
                .collect(),
            maps: prepared
                .packages
                .without(|name| disabled.contains(name))
                .map_ids(),
            gametypes,
            problems,
            is_checking,
        }
    }
}

impl ModStatus {
    fn new(package: &Package, prepared: &PreparedRotation, disabled: &BTreeSet<String>) -> Self {
        let name = package.name();
        let lacking = prepared
            .rooms
            .iter()
            .filter(|room| room.content.packages.get(name).is_none());
        let lacking: Vec<&str> = lacking.map(|room| &*room.config.name).collect();
        let playing = lacking.len() < prepared.rooms.len();
        let is_in_config = prepared
            .rooms
            .iter()
            .any(|room| room.config.disabled_mods.iter().any(|own| **own == **name));
        let state = if disabled.contains(&**name) {
            "disabled".into()
        } else if lacking.is_empty() {
            "enabled".into()
        } else if playing {
            format!("enabled, but not in {}", quoted(&lacking))
        } else if is_in_config {
            "disabled in the config".into()
        } else {
            "needs a disabled mod".into()
        };
        Self {
            name: name.clone(),
            version: package.manifest.version.to_string(),
            location: package
                .location()
                .map(|location| location.display().to_string()),
            disabled: disabled.contains(&**name),
            playing,
            state,
        }
    }
}

/// The errors among some faults, or else the warnings.
pub fn describe(faults: &Diagnostics) -> String {
    if faults.has_errors() {
        return faults.summary();
    }
    Vec::from_iter(faults.iter().map(Diagnostic::summary)).join("\n")
}

/// What is wrong with the mods and the rotations.
pub fn problems_of(
    mod_versions: &ModVersions,
    prepared: &PreparedRotation,
    config: &Config,
) -> Vec<String> {
    let mut problems = Vec::new();
    for (location, rejection) in &mod_versions.rejected {
        let has_stand_in = rejection
            .name
            .as_ref()
            .is_some_and(|name| mod_versions.get(name).is_some());
        let fate = if has_stand_in {
            "is rejected, and its old version plays on"
        } else {
            "is left out"
        };
        problems.push(format!(
            "{} {fate}: {}",
            location.display(),
            describe(&rejection.faults)
        ));
    }
    for Skipped { room, map, faults } in &prepared.skipped {
        let problem = format!("the room `{room}` skips `{map}`: {}", describe(faults));
        if !problems.contains(&problem) {
            problems.push(problem);
        }
    }
    let mut named: BTreeSet<&String> = BTreeSet::new();
    for room in &config.rooms {
        named.extend(&room.disabled_mods);
        named.extend(room.rotation.iter().flat_map(|entry| entry.settings.keys()));
    }
    for name in named
        .into_iter()
        .filter(|name| prepared.packages.get(name).is_none())
    {
        problems.push(format!(
            "the config names the mod `{name}`, which is not loaded"
        ));
    }
    for room in prepared
        .rooms
        .iter()
        .filter(|room| room.rotation.is_empty())
    {
        problems.push(format!(
            "the room `{}` has no map to play",
            room.config.name
        ));
    }
    problems
}
