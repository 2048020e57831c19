//! The files in the data folder that outlast a run: the token, and what the operator has banned and
//! disabled.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, ErrorKind};
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use crate::files::{write_private, write_whole};
use crate::guard::Token;
use crate::network::lock;
use modloom_host::Diagnostic;
use modloom_host::content::json;

pub const STORAGE_FILE: &str = "storage.sqlite";
pub const TOKEN_FILE: &str = "admin-token";
/// Where the running server can be reached, for the console.
pub const ADDRESS_FILE: &str = "address";

/// It keeps out a player, an address, or both.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ban {
    pub key: Option<String>,
    pub name: Option<String>,
    /// There is none if others might share the player's address.
    pub address: Option<IpAddr>,
}

impl Ban {
    pub fn covers(&self, key: &str, address: IpAddr) -> bool {
        self.key.as_deref() == Some(key) || self.address == Some(address)
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Decisions {
    pub bans: Vec<Ban>,
    pub disabled_mods: BTreeSet<String>,
}

pub struct PersistedDecisions(PathBuf, Mutex<Decisions>);

fn failed(path: &Path, cause: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(format!("cannot use {}: {cause}", path.display()))
}

impl PersistedDecisions {
    pub fn open(data: &Path) -> Result<Self, Diagnostic> {
        let path = data.join("decisions.json");
        let decisions = match fs::read(&path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Decisions::default(),
            read => read
                .and_then(|bytes| Ok(serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0)?))
                .map_err(|cause| {
                    failed(&path, cause).with_help("mend it, or delete it to forget every ban")
                })?,
        };
        Ok(Self(path, Mutex::new(decisions)))
    }

    pub fn get(&self) -> Decisions {
        lock(&self.1).clone()
    }

    pub fn is_banned(&self, key: &str, address: IpAddr) -> bool {
        lock(&self.1)
            .bans
            .iter()
            .any(|ban| ban.covers(key, address))
    }

    /// The change holds for this run even if it cannot be saved.
    pub fn change(&self, change: impl FnOnce(&mut Decisions)) -> Result<(), String> {
        let mut decisions = lock(&self.1);
        change(&mut decisions);
        let saved = write_whole(
            &self.0,
            json::pretty(&json::to_value(&*decisions)).as_bytes(),
        );
        saved.map_err(|cause| {
            format!(
                "it holds until the server stops, since {} cannot be written: {cause}",
                self.0.display()
            )
        })
    }
}

/// Reads the token, or makes it in a file that only this user can read.
pub fn token(data: &Path) -> Result<Token, Diagnostic> {
    let path = data.join(TOKEN_FILE);
    let make = || -> io::Result<Token> {
        let token = Token::random()?;
        write_private(&path, format!("{}\n", token.0).as_bytes())?;
        Ok(token)
    };
    match fs::read_to_string(&path).as_deref().map(str::trim) {
        Ok("") => make().map_err(|cause| failed(&path, cause)),
        Ok(token) if token.len() < 16 => Err(failed(
            &path,
            "a token has at least 16 characters; delete the file to get a new one",
        )),
        Ok(token) => Ok(Token(token.into())),
        Err(cause) if cause.kind() == ErrorKind::NotFound => {
            make().map_err(|cause| failed(&path, cause))
        }
        Err(cause) => Err(failed(&path, cause)),
    }
}
