//! What the operator is told about the mods and their problems.

use std::collections::BTreeSet;
use std::path::Path;

use serde::Serialize;

use super::config::Config;
use super::mod_versions::{ModVersions, Rejection};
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
    /// Whether the operator has disabled the mod by an order.
    disabled: bool,
    /// Whether any room has the mod.
    playing: bool,
    /// Where the mod plays or why it does not, in words for the admin page and the console.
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
        let mut mods = Vec::new();
        for package in prepared.packages.iter() {
            mods.push(ModStatus::new(package, prepared, disabled));
        }
        let enabled = prepared.packages.without(|name| disabled.contains(name));
        Self {
            mods,
            maps: enabled.map_ids(),
            gametypes,
            problems,
            is_checking,
        }
    }
}

impl ModStatus {
    fn new(package: &Package, prepared: &PreparedRotation, disabled: &BTreeSet<String>) -> Self {
        let name = package.name();
        let mut rooms_without_mod: Vec<&str> = Vec::new();
        for room in &prepared.rooms {
            if room.content.packages.get(name).is_none() {
                rooms_without_mod.push(&room.config.name);
            }
        }
        let playing = rooms_without_mod.len() < prepared.rooms.len();
        let is_disabled_by_order = disabled.contains(&**name);
        let is_disabled_in_config = prepared.rooms.iter().any(|room| room.config.disables(name));
        let state = if is_disabled_by_order {
            "disabled".into()
        } else if rooms_without_mod.is_empty() {
            "enabled".into()
        } else if playing {
            format!("enabled, but not in {}", quoted(&rooms_without_mod))
        } else if is_disabled_in_config {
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
            disabled: is_disabled_by_order,
            playing,
            state,
        }
    }
}

/// Describes the errors among some faults, or the warnings if there are no errors.
pub fn describe(faults: &Diagnostics) -> String {
    if faults.has_errors() {
        return faults.summary();
    }
    let warnings: Vec<String> = faults.iter().map(Diagnostic::summary).collect();
    warnings.join("\n")
}

/// Lists what is wrong with the mods and the rotations.
pub fn problems_of(
    mod_versions: &ModVersions,
    prepared: &PreparedRotation,
    config: &Config,
) -> Vec<String> {
    let mut problems = Vec::new();
    for (location, rejection) in &mod_versions.rejected {
        problems.push(describe_rejection(location, rejection, mod_versions));
    }
    for Skipped { room, map, faults } in &prepared.skipped {
        let problem = format!("the room `{room}` skips `{map}`: {}", describe(faults));
        if !problems.contains(&problem) {
            problems.push(problem);
        }
    }
    for name in mods_named_in(config) {
        if prepared.packages.get(name).is_none() {
            problems.push(format!(
                "the config names the mod `{name}`, which is not loaded"
            ));
        }
    }
    for room in &prepared.rooms {
        if room.rotation.is_empty() {
            problems.push(format!(
                "the room `{}` has no map to play",
                room.config.name
            ));
        }
    }
    problems
}

fn describe_rejection(
    location: &Path,
    rejection: &Rejection,
    mod_versions: &ModVersions,
) -> String {
    let has_other_version = rejection
        .name
        .as_ref()
        .is_some_and(|name| mod_versions.get(name).is_some());
    let consequence = if has_other_version {
        "is rejected, and its old version plays on"
    } else {
        "is left out"
    };
    format!(
        "{} {consequence}: {}",
        location.display(),
        describe(&rejection.faults)
    )
}

/// Returns the mods that the config disables or has settings for.
fn mods_named_in(config: &Config) -> BTreeSet<&String> {
    let mut names = BTreeSet::new();
    for room in &config.rooms {
        names.extend(&room.disabled_mods);
        for entry in &room.rotation {
            names.extend(entry.settings.keys());
        }
    }
    names
}
