//! Keeping Agones informed, through the REST port of its sidecar.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::Ordering;
use std::time::Duration;

use serde_json::{Value, json};
use ureq::Agent;

use super::remote::local_agent;
use super::state::ServerState;

/// The time between two rounds of calls. Agones asks for a ping every 5 s by default.
const ROUND_INTERVAL: Duration = Duration::from_millis(500);
const CALL_TIMEOUT: Duration = Duration::from_secs(2);
/// How often a change to the list of players is tried. Agones answers a full list, a missing list
/// and a duplicate with the same status as a temporary fault.
const MAX_TRIES: u8 = 3;

struct Sidecar {
    agent: Agent,
    port: u16,
    /// Whether the last call got no answer. Only the first of several such calls is logged.
    is_silent: bool,
    /// Each key that the list may hold, and how far the last change to it has come.
    players: BTreeMap<String, Listing>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Listing {
    Adding { refusals: u8 },
    Listed,
    Removing { refusals: u8 },
}

/// How the sidecar has answered a call.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Answer {
    Accepted,
    Refused,
    Unreachable,
}

/// Runs until the sidecar has been told of the shutdown.
pub fn run(state: &ServerState, port: u16, watches_allocation: bool) {
    let mut sidecar = Sidecar {
        agent: local_agent(CALL_TIMEOUT),
        port,
        is_silent: false,
        players: BTreeMap::new(),
    };
    let mut has_reported_ready = false;
    // The sidecar may start after the server, so a call that it has not accepted is made again in
    // the next round.
    loop {
        let has_stopped = state.is_stopping() && state.rooms().is_empty();
        if has_stopped && sidecar.notify("shutdown") == Answer::Accepted {
            return;
        }
        if state.is_healthy() {
            sidecar.notify("health");
        }
        if !has_reported_ready && state.is_ready() {
            has_reported_ready = sidecar.notify("ready") == Answer::Accepted;
        }
        if has_reported_ready && watches_allocation && !state.is_allocated.load(Ordering::Relaxed) {
            state
                .is_allocated
                .store(sidecar.is_allocated(), Ordering::Relaxed);
        }
        let players = state.connected_players();
        let keys = players.into_iter().map(|player| player.key).collect();
        sidecar.sync_players(&keys);
        std::thread::sleep(ROUND_INTERVAL);
    }
}

impl Sidecar {
    /// Brings the list `players` up to date. Those who have left go first, which makes room in a
    /// full list. If the sidecar does not answer, the rest waits for the next round.
    fn sync_players(&mut self, present: &BTreeSet<String>) {
        let gone: Vec<String> = self
            .players
            .keys()
            .filter(|key| !present.contains(*key))
            .cloned()
            .collect();
        for key in gone {
            match self.change_list("removeValue", &key) {
                Answer::Accepted => self.note_removal(&key),
                Answer::Refused => self.note_refused_removal(key),
                Answer::Unreachable => return,
            }
        }
        for key in present {
            let refusals = match self.players.get(key) {
                Some(
                    Listing::Listed
                    | Listing::Adding {
                        refusals: MAX_TRIES,
                    },
                ) => continue,
                Some(Listing::Adding { refusals }) => *refusals,
                Some(Listing::Removing { .. }) | None => 0,
            };
            let listing = match self.change_list("addValue", key) {
                Answer::Accepted => Listing::Listed,
                Answer::Refused => Listing::Adding {
                    refusals: refusals + 1,
                },
                Answer::Unreachable => return,
            };
            self.players.insert(key.clone(), listing);
        }
    }

    fn note_removal(&mut self, key: &str) {
        self.players.remove(key);
        // The list has a free place now, so the players whom it refused are tried again.
        for listing in self.players.values_mut() {
            if let Listing::Adding { refusals } = listing {
                *refusals = 0;
            }
        }
    }

    fn note_refused_removal(&mut self, key: String) {
        let refusals = match self.players[&key] {
            Listing::Removing { refusals } => refusals + 1,
            Listing::Adding { .. } | Listing::Listed => 1,
        };
        if refusals >= MAX_TRIES {
            self.players.remove(&key);
        } else {
            self.players.insert(key, Listing::Removing { refusals });
        }
    }

    fn change_list(&mut self, verb: &str, key: &str) -> Answer {
        let path = format!("v1beta1/lists/players:{verb}");
        self.post(&path, &json!({ "value": key }))
    }

    /// Asks whether the server is allocated. A call that fails counts as a no.
    fn is_allocated(&self) -> bool {
        let Ok(mut response) = self.agent.get(self.url("gameserver")).call() else {
            return false;
        };
        let Ok(server) = response.body_mut().read_json::<Value>() else {
            return false;
        };
        server["status"]["state"] == "Allocated"
    }

    /// Makes a call that has no arguments.
    fn notify(&mut self, path: &str) -> Answer {
        self.post(path, &json!({}))
    }

    fn post(&mut self, path: &str, body: &Value) -> Answer {
        let response = match self.agent.post(self.url(path)).send_json(body) {
            Ok(response) => response,
            Err(cause) => {
                if !self.is_silent {
                    tracing::warn!(%cause, "the Agones sidecar does not answer; trying again");
                }
                self.is_silent = true;
                return Answer::Unreachable;
            }
        };
        self.is_silent = false;
        if response.status().is_success() {
            return Answer::Accepted;
        }
        let status = response.status().as_u16();
        tracing::warn!(path, status, "Agones refuses a call");
        Answer::Refused
    }

    fn url(&self, path: &str) -> String {
        format!("http://localhost:{}/{path}", self.port)
    }
}
