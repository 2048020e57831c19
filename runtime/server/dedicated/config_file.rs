//! Watching the config file, and keeping a copy of the last version that worked.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::config::{Config, Overrides};
use crate::files::write_private;
use modloom_host::{Diagnostic, Diagnostics};

const LAST_GOOD_FILE: &str = "last-good/server.json";

/// The result of reading a config file.
#[derive(PartialEq)]
enum FileState {
    Present(Vec<u8>),
    Missing,
    /// The text is the error message.
    Unreadable(String),
}

impl FileState {
    fn read(path: &Path) -> Self {
        match fs::read(path) {
            Ok(bytes) => Self::Present(bytes),
            Err(cause) if cause.kind() == ErrorKind::NotFound => Self::Missing,
            Err(cause) => Self::Unreadable(format!("cannot read {}: {cause}", path.display())),
        }
    }
}

/// The config file, and the overrides that apply to it.
pub struct ConfigFile {
    path: PathBuf,
    last_good_path: PathBuf,
    overrides: Overrides,
    last_read: FileState,
    /// Why the present version of the file is not in use.
    pub faults: Option<Diagnostics>,
}

impl ConfigFile {
    pub fn new(path: PathBuf, overrides: Overrides, data: &Path) -> Self {
        Self {
            last_read: FileState::read(&path),
            path,
            last_good_path: data.join(LAST_GOOD_FILE),
            overrides,
            faults: None,
        }
    }

    /// Reads the file again, and returns whether it has changed.
    pub fn reread(&mut self) -> bool {
        let latest = FileState::read(&self.path);
        let has_changed = latest != self.last_read;
        self.last_read = latest;
        has_changed
    }

    pub fn is_missing(&self) -> bool {
        self.last_read == FileState::Missing
    }

    /// Parses the file as it was last read. A missing file gives the default config.
    ///
    /// A missing file is an error if the last good config has a password, because losing the file
    /// must not open the server to everybody.
    pub fn parse(&self) -> Result<Config, Diagnostics> {
        let bytes = match &self.last_read {
            FileState::Present(bytes) => Some(bytes.as_slice()),
            FileState::Missing => None,
            FileState::Unreadable(message) => return Err(Diagnostic::error(message).into()),
        };
        let config = Config::read(&self.path, bytes, &self.overrides)?;
        if self.is_missing()
            && config.password.is_none()
            && let Some(last_good) = self.last_good()
            && last_good.password.is_some()
        {
            let message = format!("{} is gone, and it had a password", self.path.display());
            let error = Diagnostic::error(message)
                .with_help("write `{}` into it to go back to the defaults");
            return Err(error.into());
        }
        Ok(config)
    }

    fn last_good(&self) -> Option<Config> {
        let bytes = fs::read(&self.last_good_path).ok()?;
        Config::read(&self.last_good_path, Some(&bytes), &self.overrides).ok()
    }

    /// Returns the last good config, in place of a config that has these faults. If there is no
    /// good config, the faults are returned as the error.
    pub fn fall_back(&mut self, faults: Diagnostics) -> Result<Config, Diagnostics> {
        let Some(config) = self.last_good() else {
            return Err(faults);
        };
        self.faults = Some(faults);
        Ok(config)
    }

    /// Notes that the file is in use, and saves it as the last good config. Only this user can read
    /// the copy, since it may hold the password.
    pub fn accept(&mut self) {
        self.faults = None;
        let bytes: &[u8] = match &self.last_read {
            FileState::Present(bytes) => bytes,
            FileState::Missing | FileState::Unreadable(_) => b"{}",
        };
        let is_saved = fs::read(&self.last_good_path).is_ok_and(|saved| saved == bytes);
        if is_saved {
            return;
        }
        if let Err(cause) = write_private(&self.last_good_path, bytes) {
            tracing::warn!(%cause, "cannot keep a copy of the config");
        }
    }
}
