//! Listing the trials of a plan, in the order in which they run.

use std::sync::Arc;

use super::Plan;
use crate::dedicated::config::Config;
use crate::dedicated::mod_versions::ModVersions;
use crate::dedicated::rotation::configured_entries;
use crate::dedicated::trials::{Subject, Trial};
use modloom_host::hosting::Content;

/// The groups of trials, in the order in which they run. The earlier groups are more likely to fail
/// or to matter.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Scripts,
    FirstEntryOfRotation,
    GametypeOfNewMod,
    MapOfNewMod,
    LaterEntryOfRotation,
    OtherMap,
    OtherGametype,
}

pub(super) fn ordered_trials(
    config: &Config,
    mod_versions: &ModVersions,
    plan: &Plan,
) -> Vec<Trial> {
    let mut trials = RankedTrials::default();
    for (room, content) in config.rooms.iter().zip(&plan.room_contents) {
        for (index, entry) in configured_entries(room, &content.packages)
            .into_iter()
            .enumerate()
        {
            let rank = if index == 0 {
                Rank::FirstEntryOfRotation
            } else {
                Rank::LaterEntryOfRotation
            };
            trials.add(rank, content, Subject::Entry(entry));
        }
    }
    for content in &plan.contents_to_check {
        trials.add(Rank::Scripts, content, Subject::Scripts);
        trials.add_maps(content, mod_versions);
        trials.add_gametypes(content, mod_versions);
    }
    trials.into_sorted()
}

#[derive(Default)]
struct RankedTrials(Vec<(Rank, Trial)>);

impl RankedTrials {
    fn add(&mut self, rank: Rank, content: &Arc<Content>, subject: Subject) {
        let trial = Trial {
            content: content.clone(),
            subject,
        };
        self.0.push((rank, trial));
    }

    fn add_maps(&mut self, content: &Arc<Content>, mod_versions: &ModVersions) {
        for package in content.packages.iter() {
            let owner = package.name();
            let rank = if mod_versions.is_new(owner) {
                Rank::MapOfNewMod
            } else {
                Rank::OtherMap
            };
            for (_, name) in package.files.in_folder("maps", ".json") {
                let subject = Subject::Map {
                    owner: owner.clone(),
                    name: name.into(),
                };
                self.add(rank, content, subject);
            }
        }
    }

    fn add_gametypes(&mut self, content: &Arc<Content>, mod_versions: &ModVersions) {
        for (id, gametype) in &content.definitions.gametypes {
            let rank = match &gametype.script_file {
                Some((owner, _)) if mod_versions.is_new(owner) => Rank::GametypeOfNewMod,
                Some(_) | None => Rank::OtherGametype,
            };
            self.add(rank, content, Subject::Gametype(id.clone()));
        }
    }

    /// Trials of the same rank keep the order in which they were added.
    fn into_sorted(mut self) -> Vec<Trial> {
        self.0.sort_by_key(|(rank, _)| *rank);
        self.0.into_iter().map(|(_, trial)| trial).collect()
    }
}
