//! The operator's end of the API.

use std::path::Path;
use std::time::Duration;

use serde_json::Value;
use ureq::http::Response;
use ureq::{Agent, Body};

use super::admin::Order;
use super::kept::{ADDRESS_FILE, TOKEN_FILE};

/// An agent for this machine's own ports. It takes no proxy from the environment, which would see the token.
pub(super) fn local_agent(patience: Duration) -> Agent {
    Agent::config_builder()
        .proxy(None)
        .max_redirects(0)
        .http_status_as_error(false)
        .timeout_global(Some(patience))
        .build()
        .into()
}

/// A dedicated server that runs on this machine.
pub struct Remote {
    agent: Agent,
    url: String,
    authorization: String,
}

impl Remote {
    /// Finds it by the address and the token in its data folder.
    pub fn find(data: &Path) -> Result<Self, String> {
        let read = |name| {
            let text = std::fs::read_to_string(data.join(name)).map(|text| text.trim().to_owned());
            text.map_err(|cause| {
                format!("no server runs on the data folder {}: cannot read its `{name}`: {cause}", data.display())
            })
        };
        let (url, authorization) =
            (format!("http://{}/api", read(ADDRESS_FILE)?), format!("Bearer {}", read(TOKEN_FILE)?));
        Ok(Self { agent: local_agent(Duration::from_secs(40)), url, authorization })
    }

    /// Its rooms, players, mods, bans and problems.
    pub fn status(&self) -> Result<Value, String> {
        self.answer(self.agent.get(format!("{}/status", self.url)).header("authorization", &self.authorization).call())
    }

    /// Gives it an order.
    pub fn order(&self, order: &Order) -> Result<(), String> {
        let request = self.agent.post(format!("{}/order", self.url)).header("authorization", &self.authorization);
        self.answer(request.send_json(order)).map(drop)
    }

    fn answer(&self, response: Result<Response<Body>, ureq::Error>) -> Result<Value, String> {
        let read = response.and_then(|mut response| response.body_mut().read_json());
        let answer: Value = read.map_err(|cause| format!("the server at {} does not answer: {cause}", self.url))?;
        answer["error"].as_str().map(String::from).map_or(Ok(answer), Err)
    }
}
