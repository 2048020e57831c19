//! Following the config file, and keeping a copy of the last one that worked.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::config::{Config, Overrides};
use crate::files::write_private;
use modloom_host::{Diagnostic, Diagnostics};

const LAST_GOOD: &str = "last-good/server.json";

/// What reading the file gave: its bytes, nothing if it is not there, or why it cannot be read.
type Reading = Result<Option<Vec<u8>>, String>;

/// The config file, and what is laid over it.
pub struct ConfigFile {
    path: PathBuf,
    copy: PathBuf,
    overrides: Overrides,
    reading: Reading,
    /// Why the file as it is now is not in force.
    pub faults: Option<Diagnostics>,
}

fn read(path: &Path) -> Reading {
    match fs::read(path) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(format!("cannot read {}: {cause}", path.display())),
    }
}

impl ConfigFile {
    pub fn new(path: PathBuf, overrides: Overrides, data: &Path) -> Self {
        Self {
            reading: read(&path),
            path,
            copy: data.join(LAST_GOOD),
            overrides,
            faults: None,
        }
    }

    /// Reads the file again, and says whether it has changed.
    pub fn has_changed(&mut self) -> bool {
        let reading = read(&self.path);
        std::mem::replace(&mut self.reading, reading) != self.reading
    }

    pub fn is_missing(&self) -> bool {
        self.reading == Ok(None)
    }

    /// The config as the file had it when it was last read. Without a file that is the default,
    /// unless the last good config has a password: a file that goes missing must not open the
    /// server to everybody.
    pub fn parse(&self) -> Result<Config, Diagnostics> {
        let bytes = self.reading.as_ref().map_err(Diagnostic::error)?;
        let config = Config::read(&self.path, bytes.as_deref(), &self.overrides)?;
        if self.is_missing()
            && config.password.is_none()
            && self.last_good().is_some_and(|it| it.password.is_some())
        {
            let error = Diagnostic::error(format!(
                "{} is gone, and it had a password",
                self.path.display()
            ));
            return Err(error
                .with_help("write `{}` into it to go back to the defaults")
                .into());
        }
        Ok(config)
    }

    fn last_good(&self) -> Option<Config> {
        Config::read(
            &self.copy,
            Some(&fs::read(&self.copy).ok()?),
            &self.overrides,
        )
        .ok()
    }

    /// Gives the last good config in place of one with these faults. Without a good one, it gives
    /// the faults.
    pub fn fall_back(&mut self, faults: Diagnostics) -> Result<Config, Diagnostics> {
        let Some(config) = self.last_good() else {
            return Err(faults);
        };
        self.faults = Some(faults);
        Ok(config)
    }

    /// Notes that the file is in force. Its copy is private, since it may hold the password.
    pub fn accept(&mut self) {
        self.faults = None;
        let bytes = self
            .reading
            .clone()
            .ok()
            .flatten()
            .unwrap_or_else(|| b"{}".into());
        if read(&self.copy).ok().flatten().as_ref() != Some(&bytes)
            && let Err(cause) = write_private(&self.copy, &bytes)
        {
            tracing::warn!(%cause, "cannot keep a copy of the config");
        }
    }
}
