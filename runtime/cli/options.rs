//! The options that several commands share.

use std::net::{IpAddr, SocketAddr, TcpListener};
use std::path::{Path, PathBuf};

use clap::Args;
use modloom::{Budget, Diagnostic, Library, Setup};

use crate::output::{Outcome, log, say};

/// The ports that are tried in turn unless one is given, so that playtests of two folders can run
/// side by side.
const PORTS: std::ops::Range<u16> = 4650..4670;

#[derive(Args)]
pub struct ModOptions {
    /// A folder of mods. May be repeated [default: ./mods, or the mod that you are in]
    #[arg(long = "mods", value_name = "DIR", global = true, env = "MODLOOM_MODS", value_parser = existing)]
    folders: Vec<PathBuf>,
}

impl ModOptions {
    pub fn library(&self) -> Library {
        let library = self
            .folders
            .iter()
            .fold(Library::new(), Library::with_folder);
        let is_among_mods = || {
            Path::new("..")
                .canonicalize()
                .is_ok_and(|parent| parent.ends_with("mods"))
        };
        match self.folders.is_empty() {
            true if Path::new("mod.json").is_file() && is_among_mods() => {
                library.with_folder("..").with_focus(".")
            }
            true if Path::new("mod.json").is_file() => library.with_focus("."),
            true if Path::new("mods").is_dir() => library.with_folder("mods"),
            true => library.with_optional_folder("mods"),
            false => library,
        }
    }

    /// The same, but `./mods` is made if there is no folder to drop mods into.
    pub fn library_with_a_folder(&self) -> std::io::Result<Library> {
        if self
            .library()
            .folders()
            .iter()
            .all(|folder| !folder.exists())
        {
            if Path::new("mods").is_symlink() {
                return Err(std::io::Error::other(
                    "it is a link to a folder that is not there",
                ));
            }
            std::fs::create_dir("mods")?;
        }
        Ok(self.library())
    }
}

#[derive(Args)]
pub struct DataOptions {
    /// The server's folder for its token, storage, bans and recordings
    #[arg(
        long,
        value_name = "DIR",
        env = "MODLOOM_DATA",
        default_value = "modloom-data",
        global = true
    )]
    pub data: PathBuf,
}

/// The options of a command that shows a page.
#[derive(Args)]
pub struct BrowserOptions {
    /// The port to listen on; 0 picks a free one [default: the first free one from 4650]
    #[arg(long)]
    port: Option<u16>,
    /// Do not open the browser
    #[arg(long)]
    no_open: bool,
}

impl BrowserOptions {
    pub fn listen(&self, address: IpAddr) -> Result<TcpListener, Diagnostic> {
        let ports = self.port.map_or_else(|| PORTS.collect(), |port| vec![port]);
        let addresses: Vec<SocketAddr> = ports
            .into_iter()
            .map(|port| (address, port).into())
            .collect();
        TcpListener::bind(&*addresses).map_err(|cause| {
            Diagnostic::error(format!("cannot serve on {}: {cause}", addresses[0]))
        })
    }

    pub fn show(&self, url: &str) -> Outcome {
        say(url)?;
        if !self.no_open && open::that_detached(url).is_err() {
            log("no browser could be opened; open that address in one");
        }
        Ok(())
    }
}

pub fn existing(path: &str) -> Result<PathBuf, String> {
    std::fs::metadata(path)
        .map(|_| path.into())
        .map_err(|cause| cause.to_string())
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
    /// [default: 200000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1_000..=100_000_000))]
    pub fuel: Option<u32>,
}

impl MatchOptions {
    pub fn setup(&self, map: &str) -> Setup {
        self.over(Setup::new(map))
    }

    pub fn over(&self, setup: Setup) -> Setup {
        let setup = self
            .fuel
            .map(Budget::with_fuel)
            .into_iter()
            .fold(setup, Setup::budget);
        let setup = self.gametype.iter().fold(setup, Setup::gametype);
        let setup = self
            .pickup_respawn_time
            .into_iter()
            .fold(setup, Setup::pickup_respawn_time);
        self.settings
            .iter()
            .cloned()
            .fold(setup, |setup, (package, key, value)| {
                setup.setting(package, key, value)
            })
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
    let parts = text
        .split_once('=')
        .and_then(|(name, value)| Some((name.split_once('.')?, value)));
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
