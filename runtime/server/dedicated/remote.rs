//! The operator's end of the API.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;
use ureq::http::Response;
use ureq::{Agent, Body};

use super::admin::Order;
use super::persisted::{ADDRESS_FILE, STORAGE_FILE, TOKEN_FILE};
use crate::files::write_private;

/// How every storage file begins.
const SQLITE_HEADER: &[u8] = b"SQLite format 3\0";

/// An agent for this machine's own ports. It takes no proxy from the environment, which would see
/// the token.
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
    data: PathBuf,
}

impl Remote {
    /// Finds it by the address and the token in its data folder.
    pub fn find(data: &Path) -> Result<Self, String> {
        let read = |name| {
            let text = std::fs::read_to_string(data.join(name)).map(|text| text.trim().to_owned());
            text.map_err(|cause| {
                format!(
                    "no server runs on the data folder {}: cannot read its `{name}`: {cause}",
                    data.display()
                )
            })
        };
        let (url, authorization) = (
            format!("http://{}/api", read(ADDRESS_FILE)?),
            format!("Bearer {}", read(TOKEN_FILE)?),
        );
        Ok(Self {
            agent: local_agent(Duration::from_secs(40)),
            url,
            authorization,
            data: data.into(),
        })
    }

    /// Its rooms, players, mods, bans and problems.
    pub fn status(&self) -> Result<Value, String> {
        self.answer(
            self.agent
                .get(format!("{}/status", self.url))
                .header("authorization", &self.authorization)
                .call(),
        )
    }

    /// Gives it an order.
    pub fn order(&self, order: &Order) -> Result<(), String> {
        let request = self
            .agent
            .post(format!("{}/order", self.url))
            .header("authorization", &self.authorization);
        self.answer(request.send_json(order)).map(drop)
    }

    /// Writes a copy of its storage to a file, while it goes on running. An earlier backup is
    /// replaced, and any other file is not.
    pub fn backup(&self, path: &Path) -> Result<(), String> {
        let failed = |cause| format!("cannot write the backup to {}: {cause}", path.display());
        if let Ok(real_path) = path.canonicalize() {
            if self
                .data
                .join(STORAGE_FILE)
                .canonicalize()
                .is_ok_and(|own| own == real_path)
            {
                return Err(failed("that is the storage file itself".into()));
            }
            let mut start = Vec::new();
            let read = File::open(path).and_then(|file| {
                file.take(SQLITE_HEADER.len() as u64)
                    .read_to_end(&mut start)
            });
            read.map_err(|cause| failed(cause.to_string()))?;
            if !start.is_empty() && start != SQLITE_HEADER {
                return Err(failed(
                    "a file is there already, and it is no backup".into(),
                ));
            }
        }
        let response = self
            .agent
            .get(format!("{}/backup", self.url))
            .header("authorization", &self.authorization)
            .call();
        let mut response = match response {
            Ok(response) if response.status().is_success() => response,
            refusal => {
                return self
                    .answer(refusal)
                    .and(Err(failed("the server has refused".into())));
            }
        };
        let bytes = response
            .body_mut()
            .with_config()
            .limit(u64::MAX)
            .read_to_vec();
        let bytes = bytes.map_err(|cause| failed(cause.to_string()))?;
        write_private(path, &bytes).map_err(|cause| failed(cause.to_string()))
    }

    fn answer(&self, response: Result<Response<Body>, ureq::Error>) -> Result<Value, String> {
        let read = response.and_then(|mut response| response.body_mut().read_json());
        let answer: Value =
            read.map_err(|cause| format!("the server at {} does not answer: {cause}", self.url))?;
        answer["error"]
            .as_str()
            .map(String::from)
            .map_or(Ok(answer), Err)
    }
}
