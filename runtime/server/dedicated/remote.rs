//! The client of the operator's API, which the console uses.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;
use ureq::http::Response;
use ureq::{Agent, Body};

use super::order::Order;
use super::persisted::{ADDRESS_FILE, STORAGE_FILE, TOKEN_FILE};
use crate::files::write_private;

/// Every storage file begins with these bytes.
const SQLITE_HEADER: &[u8] = b"SQLite format 3\0";
/// This is longer than the server waits for an order's result, so that its own error can arrive.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(40);

/// Makes an HTTP client for this machine's own ports. It takes no proxy from the environment,
/// because a proxy would see the token.
pub(super) fn local_agent(timeout: Duration) -> Agent {
    Agent::config_builder()
        .proxy(None)
        .max_redirects(0)
        .http_status_as_error(false)
        .timeout_global(Some(timeout))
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
    /// Finds the server by the address and the token in its data folder.
    pub fn find(data: &Path) -> Result<Self, String> {
        let address = read_data_file(data, ADDRESS_FILE)?;
        let token = read_data_file(data, TOKEN_FILE)?;
        Ok(Self {
            agent: local_agent(REQUEST_TIMEOUT),
            url: format!("http://{address}/api"),
            authorization: format!("Bearer {token}"),
            data: data.into(),
        })
    }

    /// Returns the server's rooms, players, mods, bans and problems.
    pub fn status(&self) -> Result<Value, String> {
        self.read_reply(self.get("status"))
    }

    /// Gives the server an order.
    pub fn order(&self, order: &Order) -> Result<(), String> {
        let request = self
            .agent
            .post(format!("{}/order", self.url))
            .header("authorization", &self.authorization);
        self.read_reply(request.send_json(order))?;
        Ok(())
    }

    /// Writes a copy of the storage to a file, while the server goes on running. An earlier backup
    /// is replaced, and any other file is not.
    pub fn backup(&self, path: &Path) -> Result<(), String> {
        self.check_backup_path(path)?;
        let mut response = match self.get("backup") {
            Ok(response) if response.status().is_success() => response,
            refusal => {
                // The server's own error is returned if there is one.
                self.read_reply(refusal)?;
                return Err(backup_error(path, "the server has refused"));
            }
        };
        let unlimited_body = response.body_mut().with_config().limit(u64::MAX);
        let bytes = unlimited_body
            .read_to_vec()
            .map_err(|cause| backup_error(path, cause))?;
        write_private(path, &bytes).map_err(|cause| backup_error(path, cause))
    }

    /// Fails if there is a file at `path` that a backup must not replace.
    fn check_backup_path(&self, path: &Path) -> Result<(), String> {
        let Ok(real_path) = path.canonicalize() else {
            return Ok(());
        };
        if let Ok(storage_path) = self.data.join(STORAGE_FILE).canonicalize()
            && storage_path == real_path
        {
            return Err(backup_error(path, "that is the storage file itself"));
        }
        let header = read_header(path).map_err(|cause| backup_error(path, cause))?;
        if !header.is_empty() && header != SQLITE_HEADER {
            return Err(backup_error(
                path,
                "a file is there already, and it is no backup",
            ));
        }
        Ok(())
    }

    fn get(&self, route: &str) -> Result<Response<Body>, ureq::Error> {
        self.agent
            .get(format!("{}/{route}", self.url))
            .header("authorization", &self.authorization)
            .call()
    }

    /// Reads the JSON of a reply. If it has an `error`, that is returned as the error.
    fn read_reply(&self, response: Result<Response<Body>, ureq::Error>) -> Result<Value, String> {
        let reply: Value = response
            .and_then(|mut response| response.body_mut().read_json())
            .map_err(|cause| format!("the server at {} does not answer: {cause}", self.url))?;
        if let Some(error) = reply["error"].as_str() {
            return Err(error.into());
        }
        Ok(reply)
    }
}

fn read_data_file(data: &Path, name: &str) -> Result<String, String> {
    match std::fs::read_to_string(data.join(name)) {
        Ok(text) => Ok(text.trim().to_owned()),
        Err(cause) => Err(format!(
            "no server runs on the data folder {}: cannot read its `{name}`: {cause}",
            data.display()
        )),
    }
}

/// Reads as many bytes from the start of a file as [`SQLITE_HEADER`] has.
fn read_header(path: &Path) -> io::Result<Vec<u8>> {
    let mut header = Vec::new();
    let file = File::open(path)?;
    file.take(SQLITE_HEADER.len() as u64)
        .read_to_end(&mut header)?;
    Ok(header)
}

fn backup_error(path: &Path, cause: impl Display) -> String {
    format!("cannot write the backup to {}: {cause}", path.display())
}
