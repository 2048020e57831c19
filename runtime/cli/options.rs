//! The options that several commands share.

use std::path::{Path, PathBuf};

use clap::Args;
use modloom::{Budget, Library, Setup};

#[derive(Args)]
pub struct ModOptions {
    /// A folder of mods. May be repeated [default: ./mods, or the mod that you are in]
    #[arg(long = "mods", value_name = "DIR", global = true, value_parser = existing)]
    folders: Vec<PathBuf>,
}

impl ModOptions {
    pub fn library(&self) -> Library {
        let library = self.folders.iter().fold(Library::new(), Library::with_folder);
        let is_among_mods = || Path::new("..").canonicalize().is_ok_and(|parent| parent.ends_with("mods"));
        match self.folders.is_empty() {
            true if Path::new("mod.json").is_file() && is_among_mods() => library.with_folder("..").with_focus("."),
            true if Path::new("mod.json").is_file() => library.with_focus("."),
            true if Path::new("mods").is_dir() => library.with_folder("mods"),
            _ => library,
        }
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
    /// The seconds after which a weapon that was taken returns, whatever the gametype says
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pickup_respawn_time: Option<f64>,
    /// The fuel that each mod gets a tick, at about 10 ns a unit. It can save up 25 ticks' worth
    #[arg(long, value_name = "N", default_value_t = Budget::default().fuel_per_tick, value_parser = clap::value_parser!(u32).range(1_000..=100_000_000))]
    fuel: u32,
}

impl MatchOptions {
    pub fn setup(&self, map: &str) -> Setup {
        let mut budget = Budget::default();
        (budget.fuel_per_tick, budget.fuel_burst) = (self.fuel, self.fuel * (budget.fuel_burst / budget.fuel_per_tick));
        let setup = self.gametype.iter().fold(Setup::new(map).budget(budget), Setup::gametype);
        let setup = self.pickup_respawn_time.into_iter().fold(setup, Setup::pickup_respawn_time);
        self.settings.iter().cloned().fold(setup, |setup, (package, key, value)| setup.setting(package, key, value))
    }
}

/// The options of a match that is played.
#[derive(Args)]
pub struct PlayOptions {
    /// How many bots play
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = clap::value_parser!(u16).range(..=4096))]
    pub bots: u16,
    /// The seed of everything that is random
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    options: MatchOptions,
}

impl PlayOptions {
    pub fn setup(&self, map: &str) -> Setup {
        self.options.setup(map).seed(self.seed)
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
