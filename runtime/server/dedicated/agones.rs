//! Keeping Agones informed, through the REST port of its sidecar.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use ureq::Agent;

use super::hub::Hub;
use super::remote::local_agent;

/// The time between two rounds. Agones asks for a ping every 5 s by default.
const ROUND: Duration = Duration::from_millis(500);

struct Sidecar {
    agent: Agent,
    port: u16,
    is_silent: bool,
}

/// Runs until the sidecar has been told of the shutdown.
pub fn run(hub: &Arc<Hub>, port: u16) {
    let mut sidecar = Sidecar { agent: local_agent(Duration::from_secs(2)), port, is_silent: false };
    let (mut is_ready, mut listed) = (false, BTreeSet::new());
    // The sidecar may start after us, so whatever it has not taken is tried again in the next round.
    while !(hub.is_stopping() && hub.rooms().is_empty() && sidecar.post("shutdown", &json!({})) == Some(200)) {
        if hub.is_healthy() {
            sidecar.post("health", &json!({}));
        }
        is_ready = is_ready || (hub.is_ready() && sidecar.post("ready", &json!({})) == Some(200));
        let here: BTreeSet<String> =
            hub.rooms().iter().flat_map(|room| room.report().players).map(|it| it.key).collect();
        for key in here.symmetric_difference(&listed.clone()) {
            let verb = if here.contains(key) { "addValue" } else { "removeValue" };
            // A refusal is final: the value is as we want it already, or the list is full or was never declared.
            match sidecar.post(&format!("v1beta1/lists/players:{verb}"), &json!({ "value": key })) {
                Some(..500) => _ = listed.remove(key) || listed.insert(key.clone()),
                _ => break,
            }
        }
        std::thread::sleep(ROUND);
    }
}

impl Sidecar {
    /// Gives the status, if there is an answer.
    fn post(&mut self, path: &str, body: &Value) -> Option<u16> {
        let answer = self.agent.post(format!("http://localhost:{}/{path}", self.port)).send_json(body);
        match &answer {
            Err(cause) if !self.is_silent => tracing::warn!(%cause, "the Agones sidecar does not answer; trying again"),
            Ok(answer) if !answer.status().is_success() => {
                tracing::warn!(path, status = answer.status().as_u16(), "Agones refuses a call")
            }
            _ => {}
        }
        self.is_silent = answer.is_err();
        answer.ok().map(|answer| answer.status().as_u16())
    }
}
