//! Finding the version of a mod that has caused a fault.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Selection;
use crate::dedicated::mod_versions::ModVersions;
use crate::dedicated::trials::{Subject, Trial};
use modloom_host::{Diagnostics, Library, Name, Package};

/// How many new versions are taken out, one at a time, to find the one that breaks another mod.
const MAX_SUSPECTS: usize = 8;

/// The mods whose chosen version is to be rejected, each with the reason.
pub(super) type Culprits = BTreeMap<Name, Diagnostics>;

impl Selection<'_> {
    /// Finds the versions that keep the mods from compiling and merging.
    ///
    /// It blames the new versions that the faults name. If there are none, it blames a new version
    /// without which there are fewer faults. As a last resort it blames the old versions that the
    /// faults name.
    pub(super) fn blame_for_plan(
        &mut self,
        mod_versions: &ModVersions,
        faults: &Diagnostics,
    ) -> Culprits {
        let named_and_new = mods_named_in(faults, |name| mod_versions.is_new(name));
        if !named_and_new.is_empty() {
            return named_and_new;
        }
        for name in suspects(mod_versions, faults)
            .into_iter()
            .take(MAX_SUSPECTS)
        {
            let remaining = match self.plan(mod_versions, mod_versions.chosen_without(name)) {
                Ok(_) => 0,
                Err(remaining_faults) => remaining_faults.errors().iter().count(),
            };
            if remaining < faults.iter().count() {
                return Culprits::from([(name.clone(), faults.clone())]);
            }
        }
        mods_named_in(faults, |name| mod_versions.get(name).is_some())
    }

    /// Finds the versions that make a trial fail.
    ///
    /// It blames the new versions that the faults name, or else a new version without which the
    /// trial passes. A good version is never blamed.
    pub(super) fn blame_for_trial(
        &mut self,
        mod_versions: &ModVersions,
        trial: &Trial,
        faults: &Diagnostics,
    ) -> Culprits {
        let named_and_new = mods_named_in(faults, |name| mod_versions.is_new(name));
        if !named_and_new.is_empty() {
            return named_and_new;
        }
        let mut suspects = suspects(mod_versions, faults);
        // A fault that is in no mod's files is the config's fault, with two exceptions. The config
        // may have worked with a mod's old version, or before a mod brought a map of the same name.
        if faults.mods().is_empty() {
            suspects.retain(|name| {
                mod_versions.has_good_version(name)
                    || (self.has_run && has_map_of_entry(name, trial))
            });
        }
        for name in suspects.into_iter().take(MAX_SUSPECTS) {
            if self.passes_without(name, mod_versions, trial) {
                return Culprits::from([(name.clone(), faults.clone())]);
            }
        }
        Culprits::new()
    }

    /// Whether a trial would pass if the chosen version of the mod `name` were rejected.
    fn passes_without(&mut self, name: &str, mod_versions: &ModVersions, trial: &Trial) -> bool {
        let Ok(packages) = self.assemble(mod_versions.chosen_without(name)) else {
            return false;
        };
        let packages = packages.without(|other| trial.content.packages.get(other).is_none());
        let Ok(content) = self.trial_runner.content(packages) else {
            return false;
        };
        let retrial = Trial {
            content,
            subject: trial.subject.clone(),
        };
        !self.trial_runner.verdict(&retrial).faults.has_errors()
    }
}

/// Whether the trial is of a rotation's entry, and the mod has a map of the name that it asks for.
fn has_map_of_entry(mod_name: &str, trial: &Trial) -> bool {
    match &trial.subject {
        Subject::Entry(entry) => {
            let map_id = format!("{mod_name}/{}", entry.map);
            trial.content.packages.find_map(&map_id).is_ok()
        }
        Subject::Scripts | Subject::Map { .. } | Subject::Gametype(_) => false,
    }
}

/// Groups the faults by the mod that they name, and keeps the mods that can be blamed.
fn mods_named_in(faults: &Diagnostics, can_be_blamed: impl Fn(&str) -> bool) -> Culprits {
    let mut culprits = Culprits::new();
    for fault in faults.iter() {
        if let Some(name) = &fault.package
            && can_be_blamed(name)
        {
            let faults_of_mod = culprits.entry(name.clone()).or_default();
            faults_of_mod.push(fault.clone());
        }
    }
    culprits
}

/// Lists the new versions. Those that are the most likely to have caused a fault in the files of
/// another mod come first.
fn suspects<'a>(mod_versions: &'a ModVersions, faults: &Diagnostics) -> Vec<&'a Name> {
    let mut names: Vec<&Name> = mod_versions.new_names().rev().collect();
    names.sort_by_cached_key(|name| {
        let is_mentioned = faults.iter().any(|fault| fault.mentions(name));
        let affects_others = mod_versions.get(name).is_some_and(can_affect_other_mods);
        // The keys are negated because `false` sorts first.
        (!is_mentioned, !affects_others)
    });
    names
}

fn can_affect_other_mods(package: &Arc<Package>) -> bool {
    let has_script_or_data = package
        .files
        .paths()
        .any(|path| path == "main.lua" || path.starts_with("data"));
    has_script_or_data || Library::is_built_in(package.name())
}

/// Leaves out the culprits that depend on another culprit, since they may work with its old
/// version.
pub(super) fn root_causes(mod_versions: &ModVersions, culprits: Culprits) -> Culprits {
    let mut causes = culprits.clone();
    causes.retain(|name, _| !depends_on_culprit(name, mod_versions, &culprits));
    // Mods that depend on each other are all to blame.
    if causes.is_empty() { culprits } else { causes }
}

fn depends_on_culprit(name: &str, mod_versions: &ModVersions, culprits: &Culprits) -> bool {
    let Some(package) = mod_versions.get(name) else {
        return false;
    };
    package
        .manifest
        .dependencies()
        .any(|dependency| culprits.contains_key(dependency))
}
