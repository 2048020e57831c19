//! The options that several commands share.

use std::path::PathBuf;

use clap::Args;
use modloom::{Library, Setup};

#[derive(Args)]
pub struct ModOptions {
    /// A folder of mods. May be repeated [default: ./mods, where that exists]
    #[arg(long = "mods", value_name = "DIR", global = true, value_parser = existing)]
    folders: Vec<PathBuf>,
}

impl ModOptions {
    pub fn library(&self) -> Library {
        let default = Some(PathBuf::from("mods")).filter(|folder| self.folders.is_empty() && folder.is_dir());
        self.folders.iter().cloned().chain(default).fold(Library::new(), Library::with_folder)
    }
}

fn existing(path: &str) -> Result<PathBuf, String> {
    std::fs::metadata(path).map(|_| path.into()).map_err(|cause| cause.to_string())
}

#[derive(Args)]
pub struct MatchOptions {
    /// Play this gametype, and not the map's own
    #[arg(long, value_name = "ID")]
    gametype: Option<String>,
    /// Set a mod's setting. May be repeated
    #[arg(long = "set", value_name = "MOD.KEY=VALUE", value_parser = setting)]
    settings: Vec<(String, String, String)>,
}

impl MatchOptions {
    pub fn setup(&self, map: &str) -> Setup {
        let setup = self.gametype.iter().fold(Setup::new(map), Setup::gametype);
        self.settings.iter().cloned().fold(setup, |setup, (package, key, value)| setup.setting(package, key, value))
    }
}

fn setting(text: &str) -> Result<(String, String, String), &'static str> {
    let parts = text.split_once('=').and_then(|(name, value)| Some((name.split_once('.')?, value)));
    let ((package, key), value) = parts.ok_or("expected MOD.KEY=VALUE, such as race.laps=3")?;
    Ok((package.into(), key.into(), value.into()))
}

/// Seconds from 0 up.
pub fn seconds(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|seconds: &f64| seconds.is_finite() && *seconds >= 0.0)
        .ok_or("expected seconds, from 0 up")
}
