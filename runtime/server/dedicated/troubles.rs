//! What is wrong in a room at present. Each trouble is listed until its cause is gone.

use std::collections::BTreeMap;

use super::report::ModUsage;
use modloom_host::Match;

/// How many of the places at which scripts fail are listed.
const MOST_PLACES: usize = 10;

/// What a trouble is about. A newer one of the same topic takes its place.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    /// It lasts for the match that has begun after a panic.
    Panic,
    /// A map does not start. It lasts until the map does, or the mods or the config change.
    Start(String),
    /// Some mods' scripts do not run in this match.
    LeftOut,
    /// The match runs older mods than the next one will.
    Reload,
    Recording,
}

#[derive(Default)]
pub struct Troubles(BTreeMap<Topic, String>);

impl Troubles {
    pub fn add(&mut self, topic: Topic, text: String) {
        self.0.insert(topic, text);
    }

    pub fn mend(&mut self, topic: &Topic) {
        self.0.remove(topic);
    }

    /// Forgets those of the match that has ended.
    pub fn end_match(&mut self) {
        self.0.retain(|topic, _| matches!(topic, Topic::Start(_)));
    }

    /// Gives the maps that did not start another chance, and says whether there were any.
    pub fn restock(&mut self) -> bool {
        self.0
            .extract_if(.., |topic, _| matches!(topic, Topic::Start(_)))
            .count()
            > 0
    }

    /// All of them, with those of the storage and of the running scripts.
    pub fn list(&self, game: Option<&Match>, mods: &[ModUsage]) -> Vec<String> {
        let mut list: Vec<String> = self.0.values().cloned().collect();
        if let Some(game) = game {
            list.extend(
                game.setup()
                    .storage
                    .iter()
                    .filter_map(|storage| Some(storage.failure()?.summary())),
            );
            list.extend(
                game.failing_places()
                    .take(MOST_PLACES)
                    .map(|(error, _)| error.summary()),
            );
        }
        for ModUsage { name, .. } in mods.iter().filter(|usage| usage.suspended) {
            list.push(format!(
                "`{name}` is suspended until it is reloaded or the next match begins"
            ));
        }
        list
    }
}
