//! The operator's config file.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::Path;

use ipnet::IpNet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::config_checks::config_problems;
use crate::addresses::Proxies;
use modloom_host::content::{Origin, Source, json, limits};
use modloom_host::world::SpawnRules;
use modloom_host::{Budget, Diagnostics, Setup};

const DEFAULT_PORT: u16 = 4650;

/// What a dedicated server plays, and under which limits.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default, rename_all = "camelCase")]
pub struct Config {
    /// The title of the lobby.
    pub name: String,
    /// The address and port to listen on. It alone takes a restart to change.
    pub bind: SocketAddr,
    /// What players must give to join.
    pub password: Option<String>,
    /// Whether every match is recorded, in `recordings` in the data folder.
    pub record: bool,
    /// How much of the disk recordings may take.
    pub recordings: RecordingsConfig,
    /// The limits on each mod in each room.
    pub budget: BudgetConfig,
    /// How many connections may be open at once.
    pub connections: usize,
    /// How many of them may come from one address.
    pub connections_per_address: usize,
    /// The addresses or networks of the proxies in front of the server, such as `10.0.0.5` or
    /// `172.16.0.0/12`. Their `X-Forwarded-For` is believed, and they are never banned or limited
    /// as one address.
    pub trusted_proxies: Vec<String>,
    /// The rooms. Each plays one match at a time.
    pub rooms: Vec<RoomConfig>,
}

/// The limits on each mod in each room.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default, rename_all = "camelCase")]
pub struct BudgetConfig {
    /// The fuel that it gets a tick, at about 10 ns a unit.
    pub fuel: u32,
    /// Its Lua memory, in MiB.
    pub memory: usize,
    /// Its `Storage`, in MiB.
    pub storage: usize,
    /// The memory of all the mods of a room together, in MiB.
    pub room_memory: usize,
}

/// How much of the disk recordings may take.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default, rename_all = "camelCase")]
pub struct RecordingsConfig {
    /// The size of all recordings, in MiB, above which the oldest are deleted. By default none ever
    /// is.
    pub max_size: Option<f64>,
    /// The free space, in MiB, at which recording stops. The default is 512, or a tenth of a
    /// smaller disk.
    pub keep_free: Option<f64>,
}

/// One room.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default, rename_all = "camelCase")]
pub struct RoomConfig {
    /// Its name: letters, digits, `-` and `_`.
    pub name: String,
    /// How many people it takes.
    pub max_players: usize,
    /// How many bots join each match.
    pub bots: usize,
    /// The mods that it does without, along with those that depend on them.
    pub disabled_mods: Vec<String>,
    /// The seconds from the end of a match to the next.
    pub intermission: f64,
    /// What it plays, in turn. By default that is every map of your own mods, or else every shipped
    /// one.
    pub rotation: Vec<Entry>,
}

/// One match of a rotation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Entry {
    /// The map's id: `NAME`, or `MOD/NAME`.
    pub map: String,
    /// The gametype, unless it is the map's own.
    pub gametype: Option<String>,
    /// Settings, by mod and key.
    #[serde(default)]
    pub settings: BTreeMap<String, BTreeMap<String, Value>>,
    /// Spawn rules, over those of the gametype and its scripts.
    #[serde(default)]
    pub item_spawn_rules: SpawnRules,
    /// The seconds after which the match ends, if it has not by itself.
    pub seconds: Option<f64>,
}

/// What flags and environment variables set, over the config file.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Overrides {
    /// The address and port.
    pub bind: Option<SocketAddr>,
    /// The password. An empty one lets everyone in.
    pub password: Option<String>,
    /// Whether every match is recorded.
    pub record: Option<bool>,
    /// The fuel that each mod gets a tick.
    pub fuel: Option<u32>,
    /// How many people each room takes.
    pub max_players: Option<usize>,
    /// How many bots join each match.
    pub bots: Option<usize>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            name: "Modloom".into(),
            bind: (Ipv4Addr::UNSPECIFIED, DEFAULT_PORT).into(),
            password: None,
            record: false,
            recordings: RecordingsConfig::default(),
            budget: BudgetConfig::default(),
            connections: 1_000,
            connections_per_address: 32,
            trusted_proxies: Vec::new(),
            rooms: vec![RoomConfig::default()],
        }
    }
}

impl Default for BudgetConfig {
    fn default() -> Self {
        let budget = Budget::default();
        Self {
            fuel: budget.fuel_per_tick,
            memory: budget.memory / limits::MIB,
            storage: budget.storage / limits::MIB,
            room_memory: budget.room_memory / limits::MIB,
        }
    }
}

impl Default for RoomConfig {
    fn default() -> Self {
        Self {
            name: "main".into(),
            max_players: 32,
            bots: 0,
            disabled_mods: Vec::new(),
            intermission: 10.0,
            rotation: Vec::new(),
        }
    }
}

impl Entry {
    /// Makes an entry that sets nothing but its map.
    pub(super) fn for_map(map: String) -> Self {
        Self {
            map,
            ..Self::default()
        }
    }
}

impl RoomConfig {
    /// Whether the room lists this mod in its `disabledMods`.
    pub(super) fn disables(&self, mod_name: &str) -> bool {
        self.disabled_mods.iter().any(|name| name == mod_name)
    }
}

impl Config {
    /// Parses the bytes of the file at `path`, and applies the overrides. Without a file, the
    /// overrides apply to the default config.
    pub fn read(
        path: &Path,
        bytes: Option<&[u8]>,
        overrides: &Overrides,
    ) -> Result<Self, Diagnostics> {
        let mut config = match bytes {
            Some(bytes) => Self::parse(path, bytes)?,
            None => Self::default(),
        };
        config.apply_overrides(overrides);
        // An empty password lets everyone in.
        if config.password.as_deref() == Some("") {
            config.password = None;
        }
        Ok(config)
    }

    fn parse(path: &Path, bytes: &[u8]) -> Result<Self, Diagnostics> {
        let source = Source::decode(&"".into(), &path.to_string_lossy(), bytes)?;
        let origin = Origin::Json(source.clone(), Vec::new());
        let mut diagnostics = Diagnostics::default();
        let Some(value) = json::parse(&source, &mut diagnostics) else {
            return Err(diagnostics);
        };
        let config = match json::read::<Self>(&value) {
            Ok(config) => config,
            Err(problem) => {
                diagnostics.report(&origin, problem);
                return Err(diagnostics);
            }
        };
        for problem in config_problems(&config) {
            diagnostics.report(&origin, problem);
        }
        if diagnostics.has_errors() {
            return Err(diagnostics);
        }
        Ok(config)
    }

    fn apply_overrides(&mut self, overrides: &Overrides) {
        let Overrides {
            bind,
            password,
            record,
            fuel,
            max_players,
            bots,
        } = overrides;
        self.bind = bind.unwrap_or(self.bind);
        self.record = record.unwrap_or(self.record);
        if let Some(password) = password {
            self.password = Some(password.clone());
        }
        self.budget.fuel = fuel.unwrap_or(self.budget.fuel);
        for room in &mut self.rooms {
            room.max_players = max_players.unwrap_or(room.max_players);
            room.bots = bots.unwrap_or(room.bots);
        }
    }

    /// Returns a copy of `base` that has the limits of this config.
    pub(super) fn apply_limits_to(&self, base: &Setup) -> Setup {
        let mut budget = Budget::with_fuel(self.budget.fuel);
        budget.memory = self.budget.memory * limits::MIB;
        budget.storage = self.budget.storage * limits::MIB;
        // A room must have space for one mod's whole allowance, and as much again for its garbage.
        budget.room_memory = (self.budget.room_memory * limits::MIB).max(2 * budget.memory);
        let mut setup = base.clone().budget(budget);
        setup.disk_reserve = self.recordings.keep_free.map(mebibytes_to_bytes);
        setup
    }

    pub(super) fn proxies(&self) -> Proxies {
        let networks = self
            .trusted_proxies
            .iter()
            .filter_map(|proxy| parse_network(proxy));
        Proxies(networks.collect())
    }
}

pub(super) fn mebibytes_to_bytes(mebibytes: f64) -> u64 {
    (mebibytes * limits::MIB as f64) as u64
}

/// Parses a network. A single address counts as a network that holds only that address.
pub(super) fn parse_network(text: &str) -> Option<IpNet> {
    if let Ok(network) = text.parse() {
        return Some(network);
    }
    let address: IpAddr = text.parse().ok()?;
    Some(address.to_canonical().into())
}
