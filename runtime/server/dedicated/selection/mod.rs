//! Deciding which version of each mod plays. A broken version is rejected, and the last good one
//! stays.

mod blame;
mod rotations;
mod trial_order;

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use self::blame::{Culprits, root_causes};
use self::trial_order::ordered_trials;
use super::config::{Config, RoomConfig};
use super::mod_versions::ModVersions;
use super::prepared_rotation::PreparedRotation;
use super::trials::{Trial, TrialRunner};
use modloom_host::hosting::Content;
use modloom_host::{Diagnostics, Library, Package, Packages};

/// How long trials may delay a change. The remaining trials run after the change has taken effect.
const TRIAL_TIME: Duration = Duration::from_millis(400);
/// How many trials, counted from the first, get [`PRIORITY_EXTRA_TIME`].
const PRIORITY_TRIALS: usize = 12;
/// How much longer than [`TRIAL_TIME`] the first trials may delay a change.
const PRIORITY_EXTRA_TIME: Duration = Duration::from_secs(2);

/// A set of versions that compile and merge.
struct Plan {
    packages: Packages,
    /// The content of each room, in the order of the config.
    room_contents: Vec<Arc<Content>>,
    /// The contents in which the new versions are checked.
    contents_to_check: Vec<Arc<Content>>,
}

/// What the trials of a plan have shown so far.
#[derive(Default)]
struct TrialResults {
    /// The new versions that made a trial fail.
    culprits: Culprits,
    /// The trials for which there was no time.
    postponed: VecDeque<Trial>,
}

/// The inputs of one decision on what is in the mods folder.
pub struct Selection<'a> {
    pub library: &'a Library,
    pub config: &'a Config,
    /// The mods that the operator has disabled in every room.
    pub disabled: &'a BTreeSet<String>,
    pub trial_runner: &'a mut TrialRunner,
    /// What the rooms have played until now.
    pub earlier: &'a PreparedRotation,
    /// Whether the server has started before, so that the config is known to have worked.
    pub has_run: bool,
}

impl Selection<'_> {
    /// Rejects versions until the rest work. Returns what the rooms will play, and the trials for
    /// which there was no time. It fails only if there is a fault that no rejection can remove.
    pub fn decide(
        mut self,
        mod_versions: &mut ModVersions,
    ) -> Result<(PreparedRotation, VecDeque<Trial>), Diagnostics> {
        let deadline = Instant::now() + TRIAL_TIME;
        loop {
            let culprits = match self.plan(mod_versions, mod_versions.chosen()) {
                Ok(plan) => {
                    let results = self.run_trials(mod_versions, &plan, deadline);
                    if results.culprits.is_empty() {
                        return Ok((self.prepare_rotations(plan), results.postponed));
                    }
                    results.culprits
                }
                Err(faults) => {
                    let culprits = self.blame_for_plan(mod_versions, &faults.errors());
                    if culprits.is_empty() {
                        return Err(faults);
                    }
                    culprits
                }
            };
            for (name, faults) in root_causes(mod_versions, culprits) {
                mod_versions.reject(&name, faults);
            }
        }
    }

    fn is_disabled_in(&self, room: &RoomConfig, name: &str) -> bool {
        self.disabled.contains(name) || room.disables(name)
    }

    fn is_disabled_in_any_room(&self, name: &str) -> bool {
        let rooms = &self.config.rooms;
        rooms.iter().any(|room| self.is_disabled_in(room, name))
    }

    fn assemble<'b>(
        &'b self,
        versions: impl Iterator<Item = &'b Arc<Package>> + Clone,
    ) -> Result<Packages, Diagnostics> {
        let mut faults = Diagnostics::default();
        self.library.assemble(versions, &mut faults).ok_or(faults)
    }

    /// Compiles and merges the `candidates`, for each room and for the checks of the new versions.
    fn plan<'b>(
        &mut self,
        mod_versions: &ModVersions,
        candidates: impl Iterator<Item = &'b Arc<Package>>,
    ) -> Result<Plan, Diagnostics> {
        let candidates: Vec<Arc<Package>> = candidates.cloned().collect();
        let packages = self.assemble(candidates.iter())?;
        let mut room_contents = Vec::new();
        for room in &self.config.rooms {
            let enabled = packages.without(|name| self.is_disabled_in(room, name));
            room_contents.push(self.trial_runner.content(enabled)?);
        }
        let contents_to_check = self.contents_to_check(mod_versions, &packages)?;
        Ok(Plan {
            packages,
            room_contents,
            contents_to_check,
        })
    }

    /// Builds contents until each new version is in one of them.
    ///
    /// A mod may have been disabled because it clashes with another. So it is left out of the check
    /// of every mod that does not need it. The disabled mod itself is checked like any other.
    fn contents_to_check(
        &mut self,
        mod_versions: &ModVersions,
        packages: &Packages,
    ) -> Result<Vec<Arc<Content>>, Diagnostics> {
        let mut disabled: BTreeSet<&str> = BTreeSet::new();
        for package in mod_versions.chosen() {
            if self.is_disabled_in_any_room(package.name()) {
                disabled.insert(package.name());
            }
        }
        let mut contents: Vec<Arc<Content>> = Vec::new();
        for name in mod_versions.new_names() {
            let is_covered = contents
                .iter()
                .any(|content| content.packages.get(name).is_some());
            if is_covered {
                continue;
            }
            let needed = packages.with_dependencies(name);
            let checked_together = packages.without(|other| {
                disabled.contains(other) && !needed.contains(other) && !Library::is_built_in(other)
            });
            contents.push(self.trial_runner.content(checked_together)?);
        }
        Ok(contents)
    }

    /// Runs the trials for which there is time, and postpones the others.
    fn run_trials(
        &mut self,
        mod_versions: &ModVersions,
        plan: &Plan,
        deadline: Instant,
    ) -> TrialResults {
        let mut results = TrialResults::default();
        let trials = ordered_trials(self.config, mod_versions, plan);
        for (index, trial) in trials.into_iter().enumerate() {
            let owner = trial.owner();
            if let Some(owner) = &owner
                && results.culprits.contains_key(owner)
            {
                continue;
            }
            if self.should_postpone(&trial, index, deadline) {
                results.postponed.push_back(trial);
                continue;
            }
            let faults = self.trial_runner.verdict(&trial).faults;
            if !faults.has_errors() {
                continue;
            }
            let blamed = self.blame_for_trial(mod_versions, &trial, &faults);
            let blames_another_mod = blamed.keys().any(|name| Some(name) != owner.as_ref());
            results.culprits.extend(blamed);
            // A mod that breaks the map of another would make the remaining trials fail too.
            if blames_another_mod {
                break;
            }
        }
        results
    }

    /// Whether the trial with this index must wait until the change has taken effect. A trial does
    /// not wait if it is likely to fail, or if its verdict is already known.
    fn should_postpone(&mut self, trial: &Trial, index: usize, deadline: Instant) -> bool {
        let trial_deadline = if index < PRIORITY_TRIALS {
            deadline + PRIORITY_EXTRA_TIME
        } else {
            deadline
        };
        if Instant::now() < trial_deadline || self.trial_runner.has_failed_before(trial) {
            return false;
        }
        self.trial_runner.cached_verdict(trial).is_none()
    }
}
