//! The options that several commands share.
//!
//! Here and in each command's file, the doc comment of an option is its text in `--help`.

use std::io;
use std::net::{IpAddr, SocketAddr, TcpListener};
use std::path::{Path, PathBuf};

use clap::Args;
use modloom::{Budget, Diagnostic, Library, Setup};

use crate::output::{MANIFEST, Outcome, log, say};

/// The mods folder that is used unless `--mods` is given.
pub const DEFAULT_MODS_FOLDER: &str = "mods";
pub const DEFAULT_PORT: u16 = 4650;
/// The highest number of bots or of players that an option accepts.
pub const MAX_PLAYERS: i64 = 4096;
/// The ports that are tried in turn unless one is given, so that playtests of two folders can run
/// side by side.
const PORTS: std::ops::Range<u16> = DEFAULT_PORT..4670;
const ALLOWED_FUEL: std::ops::RangeInclusive<i64> = 1_000..=100_000_000;

#[derive(Args)]
pub struct ModOptions {
    /// A folder of mods. May be repeated [default: ./mods, or the mod that you are in]
    #[arg(
        long = "mods",
        value_name = "DIR",
        global = true,
        env = "MODLOOM_MODS",
        value_parser = parse_existing_path
    )]
    folders: Vec<PathBuf>,
}

impl ModOptions {
    /// Returns the library of the folders that were given, or else the default library.
    pub fn library(&self) -> Library {
        if self.folders.is_empty() {
            return default_library();
        }
        let mut library = Library::new();
        for folder in &self.folders {
            library = library.with_folder(folder);
        }
        library
    }

    /// Returns the same as [`Self::library`], but first makes `./mods` if there is no folder to put
    /// mods in.
    pub fn library_with_a_folder(&self) -> io::Result<Library> {
        let has_folder = self
            .library()
            .folders()
            .iter()
            .any(|folder| folder.exists());
        if !has_folder {
            if Path::new(DEFAULT_MODS_FOLDER).is_symlink() {
                return Err(io::Error::other(
                    "it is a link to a folder that is not there",
                ));
            }
            std::fs::create_dir(DEFAULT_MODS_FOLDER)?;
        }
        Ok(self.library())
    }
}

/// Returns the library of `./mods`. Inside a mod's folder, the library has that mod instead, and
/// also its neighbours if they are in a folder called `mods`.
fn default_library() -> Library {
    let library = Library::new();
    if Path::new(MANIFEST).is_file() {
        let parent = Path::new("..").canonicalize();
        if parent.is_ok_and(|parent| parent.ends_with(DEFAULT_MODS_FOLDER)) {
            return library.with_folder("..").with_focus(".");
        }
        return library.with_focus(".");
    }
    if Path::new(DEFAULT_MODS_FOLDER).is_dir() {
        library.with_folder(DEFAULT_MODS_FOLDER)
    } else {
        library.with_optional_folder(DEFAULT_MODS_FOLDER)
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
    /// Listens on the port that was given, or else on the first free one of [`PORTS`].
    pub fn listen(&self, address: IpAddr) -> Result<TcpListener, Diagnostic> {
        let addresses: Vec<SocketAddr> = match self.port {
            Some(port) => vec![SocketAddr::new(address, port)],
            None => PORTS.map(|port| SocketAddr::new(address, port)).collect(),
        };
        TcpListener::bind(&*addresses).map_err(|cause| {
            Diagnostic::error(format!("cannot serve on {}: {cause}", addresses[0]))
        })
    }

    /// Prints the address, and opens it in a browser unless `--no-open` was given.
    pub fn open_page(&self, url: &str) -> Outcome {
        say(url)?;
        if !self.no_open && open::that_detached(url).is_err() {
            log("no browser could be opened; open that address in one");
        }
        Ok(())
    }
}

#[derive(Args)]
pub struct MatchOptions {
    /// Play this gametype, and not the map's own
    #[arg(long, value_name = "ID")]
    gametype: Option<String>,
    /// Set a mod's setting. May be repeated
    #[arg(long = "set", value_name = "MOD.KEY=VALUE", value_parser = parse_setting)]
    settings: Vec<Setting>,
    /// The seconds after which a weapon that was taken returns, whatever the gametype says
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    pickup_respawn_time: Option<f64>,
    /// The fuel that each mod gets a tick, at about 10 ns a unit. It can save up 25 ticks' worth
    /// [default: 200000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(ALLOWED_FUEL))]
    pub fuel: Option<u32>,
}

/// The value of one `--set MOD.KEY=VALUE`.
#[derive(Clone)]
struct Setting {
    package: String,
    key: String,
    value: String,
}

impl MatchOptions {
    /// Returns the setup for a match on `map` with these options.
    pub fn setup(&self, map: &str) -> Setup {
        self.apply_to(Setup::new(map))
    }

    /// Overrides the parts of `setup` for which an option was given.
    pub fn apply_to(&self, mut setup: Setup) -> Setup {
        if let Some(fuel) = self.fuel {
            setup = setup.budget(Budget::with_fuel(fuel));
        }
        if let Some(gametype) = &self.gametype {
            setup = setup.gametype(gametype);
        }
        if let Some(seconds) = self.pickup_respawn_time {
            setup = setup.pickup_respawn_time(seconds);
        }
        for setting in &self.settings {
            setup = setup.setting(&setting.package, &setting.key, setting.value.as_str());
        }
        setup
    }
}

/// The options of a match that is played.
#[derive(Args)]
pub struct PlayOptions {
    /// How many bots play
    #[arg(
        long,
        value_name = "N",
        default_value_t = 0,
        value_parser = clap::value_parser!(u16).range(..=MAX_PLAYERS)
    )]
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

/// Parses a path, which must exist.
pub fn parse_existing_path(path: &str) -> Result<PathBuf, String> {
    std::fs::metadata(path).map_err(|cause| cause.to_string())?;
    Ok(path.into())
}

fn parse_setting(text: &str) -> Result<Setting, &'static str> {
    const EXPECTED: &str = "expected MOD.KEY=VALUE, such as race.laps=3";
    let (name, value) = text.split_once('=').ok_or(EXPECTED)?;
    let (package, key) = name.split_once('.').ok_or(EXPECTED)?;
    Ok(Setting {
        package: package.into(),
        key: key.into(),
        value: value.into(),
    })
}

/// Parses a number of seconds, which must be finite and not negative.
pub fn parse_seconds(text: &str) -> Result<f64, &'static str> {
    match text.parse::<f64>() {
        Ok(seconds) if seconds.is_finite() && seconds >= 0.0 => Ok(seconds),
        Ok(_) | Err(_) => Err("expected seconds, from 0 up"),
    }
}
