//! Keeping Agones informed, through the REST port of its sidecar.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::Ordering;
use std::time::Duration;

use serde_json::{Value, json};
use ureq::Agent;

use super::remote::local_agent;
use super::state::ServerState;

/// The time between two rounds. Agones asks for a ping every 5 s by default.
const ROUND: Duration = Duration::from_millis(500);
/// How often a change to the list of players is tried. Agones answers a full list, a missing list
/// and a duplicate with the same status as a passing fault.
const TRIES: u8 = 3;

struct Sidecar {
    agent: Agent,
    port: u16,
    is_silent: bool,
    /// Each key that the list may hold, and how far the last change to it has come.
    players: BTreeMap<String, Listing>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Listing {
    /// The number is that of the refusals so far.
    Adding(u8),
    Listed,
    Removing(u8),
}

/// Runs until the sidecar has been told of the shutdown.
pub fn run(state: &ServerState, port: u16, follows_allocation: bool) {
    let agent = local_agent(Duration::from_secs(2));
    let mut sidecar = Sidecar {
        agent,
        port,
        is_silent: false,
        players: BTreeMap::new(),
    };
    let mut is_ready = false;
    // The sidecar may start after us, so whatever it has not taken is tried again in the next
    // round.
    loop {
        if state.is_stopping()
            && state.rooms().is_empty()
            && sidecar.post("shutdown", &json!({})) == Some(true)
        {
            return;
        }
        if state.is_healthy() {
            sidecar.post("health", &json!({}));
        }
        if !is_ready && state.is_ready() {
            is_ready = sidecar.post("ready", &json!({})) == Some(true);
        }
        if is_ready && follows_allocation && !state.is_allocated.load(Ordering::Relaxed) {
            state
                .is_allocated
                .store(sidecar.is_allocated(), Ordering::Relaxed);
        }
        let players = state
            .rooms()
            .into_iter()
            .flat_map(|room| room.report().players);
        sidecar.list(&players.map(|person| person.key).collect());
        std::thread::sleep(ROUND);
    }
}

impl Sidecar {
    /// Brings the list `players` up to date. Those who have left go first, which makes room in a
    /// full list.
    fn list(&mut self, present: &BTreeSet<String>) {
        let gone: Vec<String> = self
            .players
            .keys()
            .filter(|key| !present.contains(*key))
            .cloned()
            .collect();
        for key in gone {
            let Some(is_removed) = self.change_list("removeValue", &key) else {
                return;
            };
            let refusals = if let Listing::Removing(refusals) = self.players[&key] {
                refusals + 1
            } else {
                1
            };
            if is_removed || refusals >= TRIES {
                self.players.remove(&key);
            } else {
                self.players.insert(key, Listing::Removing(refusals));
            }
            if is_removed {
                for listing in self
                    .players
                    .values_mut()
                    .filter(|listing| matches!(listing, Listing::Adding(_)))
                {
                    *listing = Listing::Adding(0);
                }
            }
        }
        for key in present {
            let refusals = match self.players.get(key) {
                Some(Listing::Listed | Listing::Adding(TRIES)) => continue,
                Some(Listing::Adding(refusals)) => *refusals,
                Some(Listing::Removing(_)) | None => 0,
            };
            let Some(is_added) = self.change_list("addValue", key) else {
                return;
            };
            self.players.insert(
                key.clone(),
                if is_added {
                    Listing::Listed
                } else {
                    Listing::Adding(refusals + 1)
                },
            );
        }
    }

    fn change_list(&mut self, verb: &str, key: &str) -> Option<bool> {
        self.post(
            &format!("v1beta1/lists/players:{verb}"),
            &json!({ "value": key }),
        )
    }

    fn is_allocated(&self) -> bool {
        let answer = self.agent.get(self.url("gameserver")).call();
        let server: Result<Value, _> = answer.and_then(|mut answer| answer.body_mut().read_json());
        server.is_ok_and(|server| server["status"]["state"] == "Allocated")
    }

    /// Says whether the call was accepted, if there is an answer.
    fn post(&mut self, path: &str, body: &Value) -> Option<bool> {
        let answer = self.agent.post(self.url(path)).send_json(body);
        match &answer {
            Err(cause) if !self.is_silent => {
                tracing::warn!(%cause, "the Agones sidecar does not answer; trying again")
            }
            Ok(answer) if !answer.status().is_success() => {
                tracing::warn!(
                    path,
                    status = answer.status().as_u16(),
                    "Agones refuses a call"
                )
            }
            _ => {}
        }
        self.is_silent = answer.is_err();
        answer.ok().map(|answer| answer.status().is_success())
    }

    fn url(&self, path: &str) -> String {
        format!("http://localhost:{}/{path}", self.port)
    }
}
