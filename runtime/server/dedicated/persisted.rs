//! The files in the data folder that survive a restart: the token, and what the operator has
//! banned and disabled.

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
/// This file tells the console where the running server can be reached.
pub const ADDRESS_FILE: &str = "address";
const DECISIONS_FILE: &str = "decisions.json";
const MIN_TOKEN_LENGTH: usize = 16;

/// A ban keeps out a player, an address, or both.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ban {
    pub key: Option<String>,
    pub name: Option<String>,
    /// A ban has no address if others might share the player's address.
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

/// The operator's decisions, which are saved to the data folder on every change.
pub struct PersistedDecisions {
    path: PathBuf,
    decisions: Mutex<Decisions>,
}

impl PersistedDecisions {
    pub fn open(data: &Path) -> Result<Self, Diagnostic> {
        let path = data.join(DECISIONS_FILE);
        let decisions = read_decisions(&path).map_err(|cause| {
            cannot_use(&path, cause).with_help("mend it, or delete it to forget every ban")
        })?;
        Ok(Self {
            path,
            decisions: Mutex::new(decisions),
        })
    }

    pub fn get(&self) -> Decisions {
        lock(&self.decisions).clone()
    }

    pub fn is_banned(&self, key: &str, address: IpAddr) -> bool {
        let decisions = lock(&self.decisions);
        decisions.bans.iter().any(|ban| ban.covers(key, address))
    }

    /// Changes the decisions and saves them. The change holds for this run even if saving fails.
    pub fn change(&self, change: impl FnOnce(&mut Decisions)) -> Result<(), String> {
        let mut decisions = lock(&self.decisions);
        change(&mut decisions);
        let text = json::pretty(&json::to_value(&*decisions));
        write_whole(&self.path, text.as_bytes()).map_err(|cause| {
            format!(
                "it holds until the server stops, since {} cannot be written: {cause}",
                self.path.display()
            )
        })
    }
}

fn read_decisions(path: &Path) -> io::Result<Decisions> {
    let bytes = match fs::read(path) {
        Ok(bytes) => bytes,
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Decisions::default()),
        Err(cause) => return Err(cause),
    };
    // The decoder understands a byte order mark, which an operator's editor may have added.
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    Ok(serde_json::from_str(&text)?)
}

/// Reads the token. If its file is missing or empty, it makes a new token.
pub fn read_or_create_token(data: &Path) -> Result<Token, Diagnostic> {
    let path = data.join(TOKEN_FILE);
    let text = match fs::read_to_string(&path) {
        Ok(text) => text,
        Err(cause) if cause.kind() == ErrorKind::NotFound => String::new(),
        Err(cause) => return Err(cannot_use(&path, cause)),
    };
    let token = text.trim();
    if token.is_empty() {
        return create_token(&path).map_err(|cause| cannot_use(&path, cause));
    }
    if token.len() < MIN_TOKEN_LENGTH {
        let cause = format!(
            "a token has at least {MIN_TOKEN_LENGTH} characters; delete the file to get a new one"
        );
        return Err(cannot_use(&path, cause));
    }
    Ok(Token(token.into()))
}

/// Makes a token, and writes it to a file that only this user can read.
fn create_token(path: &Path) -> io::Result<Token> {
    let token = Token::random()?;
    write_private(path, format!("{}\n", token.0).as_bytes())?;
    Ok(token)
}

fn cannot_use(path: &Path, cause: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(format!("cannot use {}: {cause}", path.display()))
}
