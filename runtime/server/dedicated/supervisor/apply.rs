//! Putting a config and a selection of mods to use, and telling the operator about them.

use std::time::Instant;

use super::{Outcome, SaveFailure, Supervisor};
use crate::dedicated::config::Config;
use crate::dedicated::handle::RoomHandle;
use crate::dedicated::overview::{Overview, describe, problems_of};
use crate::network::lock;
use modloom_host::Packages;

impl Supervisor {
    pub(super) fn apply_config(&mut self, config: Config) {
        let old_config = self.state.config();
        if config.bind != old_config.bind {
            tracing::warn!("a new `bind` takes effect at the next start");
        }
        if config != *old_config {
            tracing::info!("the config is applied");
        }
        // The copy is saved first, so that a config that was seen in use survives a crash.
        self.config_file.accept();
        self.state.set_config(config);
    }

    /// Makes an outcome the current one, and hands it to the rooms.
    pub(super) fn apply_outcome(&mut self, outcome: Outcome) {
        log_changed_mods(&self.current.prepared.packages, &outcome.prepared.packages);
        self.current = outcome;
        self.trial_runner.forget_unused_verdicts();
        self.load_faults = None;
        self.update_good_mods();
        self.sync_rooms();
        self.save_good_mods();
        self.publish_overview();
    }

    /// Forgets the mods that were removed, and records the versions that have proved good.
    fn update_good_mods(&mut self) {
        let mod_versions = &self.current.mod_versions;
        if !mod_versions.is_empty() {
            self.has_seen_mods = true;
        }
        // A mods folder that is empty from the start may be a volume that is not mounted yet.
        if self.has_seen_mods {
            self.good_mods.retain(|name| mod_versions.has(name));
        }
        let have_all_trials_run = self.current.postponed.is_empty();
        for package in mod_versions.chosen() {
            if have_all_trials_run || !mod_versions.is_new(package.name()) {
                self.good_mods.keep(package);
            }
        }
    }

    pub(super) fn save_good_mods(&mut self) {
        self.save_failure = match self.good_mods.save() {
            Ok(()) => None,
            Err(message) => Some(SaveFailure {
                message,
                time: Instant::now(),
            }),
        };
    }

    /// Opens, updates and closes rooms until they match the current outcome.
    fn sync_rooms(&self) {
        let mut old_rooms = self.state.rooms();
        let mut rooms = Vec::new();
        for prepared in &self.current.prepared.rooms {
            let name = &prepared.config.name;
            if let Some(index) = old_rooms.iter().position(|room| room.name == *name) {
                let room = old_rooms.remove(index);
                room.update(prepared.clone());
                rooms.push(room);
                continue;
            }
            match RoomHandle::open(&self.state, prepared.clone()) {
                Ok(room) => rooms.push(room),
                Err(cause) => tracing::error!(%cause, "cannot open a room"),
            }
        }
        // The list is replaced first, so that new players no longer find a room that is closing.
        *lock(&self.state.rooms) = rooms;
        for room in old_rooms {
            room.close("this room has been closed");
            self.state.metrics.remove_room(&room.name);
        }
    }

    /// Logs each new problem, and updates what the operator's API says about the mods.
    pub(super) fn publish_overview(&self) {
        let problems = self.problems();
        self.state.metrics.problems.set(problems.len() as i64);

        let is_checking = !self.current.postponed.is_empty();
        let overview = Overview::new(
            &self.current.prepared,
            &self.disabled,
            problems,
            is_checking,
        );
        let already_logged = lock(&self.state.overview).problems.clone();
        for problem in &overview.problems {
            if !already_logged.contains(problem) {
                tracing::error!("{problem}");
            }
        }
        *lock(&self.state.overview) = overview;
    }

    /// Lists what is wrong with the config, the mods and the rotations.
    fn problems(&self) -> Vec<String> {
        let mut problems = Vec::new();
        if let Some(faults) = &self.config_file.faults {
            problems.push(format!(
                "the config is rejected, and the last good one holds: {}",
                describe(faults)
            ));
        }
        if let Some(faults) = &self.load_faults {
            problems.push(format!("the mods do not load: {}", describe(faults)));
        }
        problems.extend(problems_of(
            &self.current.mod_versions,
            &self.current.prepared,
            &self.state.config(),
        ));
        if let Some(failure) = &self.save_failure {
            problems.push(failure.message.clone());
        }
        problems
    }
}

fn log_changed_mods(old: &Packages, new: &Packages) {
    for package in new.iter() {
        let is_unchanged = old
            .get(package.name())
            .is_some_and(|old| old.hash == package.hash);
        if !package.built_in && !is_unchanged {
            tracing::info!("mod" = &**package.name(), version = %package.manifest.version, "a mod is loaded");
        }
    }
}
