//! The operator's config file.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::Path;

use ipnet::IpNet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::addresses::Proxies;
use modloom_host::content::{Origin, Problem, Source, json, limits, within};
use modloom_host::world::SpawnRules;
use modloom_host::{Budget, Diagnostics, Setup};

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
            bind: (Ipv4Addr::UNSPECIFIED, 4650).into(),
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
        let Budget {
            fuel_per_tick,
            memory,
            storage,
            room_memory,
            ..
        } = Budget::default();
        Self {
            fuel: fuel_per_tick,
            memory: memory / limits::MIB,
            storage: storage / limits::MIB,
            room_memory: room_memory / limits::MIB,
        }
    }
}

impl Default for RoomConfig {
    fn default() -> Self {
        let (disabled_mods, rotation) = Default::default();
        Self {
            name: "main".into(),
            max_players: 32,
            bots: 0,
            disabled_mods,
            intermission: 10.0,
            rotation,
        }
    }
}

impl Config {
    /// Reads the bytes of the file at `path`. Without a file, it is the default.
    pub fn read(
        path: &Path,
        bytes: Option<&[u8]>,
        overrides: &Overrides,
    ) -> Result<Self, Diagnostics> {
        let mut config =
            bytes.map_or_else(|| Ok(Self::default()), |bytes| Self::parse(path, bytes))?;
        let Overrides {
            bind,
            password,
            record,
            fuel,
            max_players,
            bots,
        } = overrides.clone();
        (config.bind, config.record) =
            (bind.unwrap_or(config.bind), record.unwrap_or(config.record));
        config.password = password
            .or(config.password)
            .filter(|password| !password.is_empty());
        config.budget.fuel = fuel.unwrap_or(config.budget.fuel);
        for room in &mut config.rooms {
            (room.max_players, room.bots) = (
                max_players.unwrap_or(room.max_players),
                bots.unwrap_or(room.bots),
            );
        }
        Ok(config)
    }

    fn parse(path: &Path, bytes: &[u8]) -> Result<Self, Diagnostics> {
        let source = Source::decode(&"".into(), &path.to_string_lossy(), bytes)?;
        let (origin, mut diagnostics) = (
            Origin::Json(source.clone(), Vec::new()),
            Diagnostics::default(),
        );
        let value = json::parse(&source, &mut diagnostics);
        let config = value.and_then(|value| {
            json::read::<Self>(&value)
                .map_err(|it| diagnostics.report(&origin, it))
                .ok()
        });
        config
            .iter()
            .flat_map(Self::problems)
            .for_each(|problem| diagnostics.report(&origin, problem));
        config
            .filter(|_| !diagnostics.has_errors())
            .ok_or(diagnostics)
    }

    fn problems(&self) -> Vec<Problem> {
        let range = |key: &'static str, value: f64, range| {
            within(&format!("`{key}`"), value, range)
                .err()
                .map(|it| it.at(key))
        };
        let BudgetConfig {
            fuel,
            memory,
            storage,
            room_memory,
        } = self.budget;
        let budget = [
            range("fuel", fuel.into(), 1e3..=1e8),
            range("memory", memory as f64, 1.0..=4_096.0),
            range("storage", storage as f64, 0.0..=4_096.0),
            range("roomMemory", room_memory as f64, 16.0..=65_536.0),
        ];
        let mut problems: Vec<Problem> = budget
            .into_iter()
            .flatten()
            .map(|it| it.at("budget"))
            .collect();
        problems.extend(range("connections", self.connections as f64, 8.0..=1e6));
        problems.extend(range(
            "connectionsPerAddress",
            self.connections_per_address as f64,
            8.0..=1e6,
        ));
        for (key, size) in [
            ("maxSize", self.recordings.max_size),
            ("keepFree", self.recordings.keep_free),
        ] {
            problems.extend(
                size.and_then(|size| range(key, size, 0.0..=1e9))
                    .map(|it| it.at("recordings")),
            );
        }
        for (at, proxy) in self.trusted_proxies.iter().enumerate() {
            if network(proxy).is_none() {
                let problem =
                    Problem::new(format!("`{proxy}` is neither an address nor a network"));
                problems.push(
                    problem
                        .with_help("write it as `10.0.0.5` or `172.16.0.0/12`")
                        .at(at)
                        .at("trustedProxies"),
                );
            }
        }
        if !(1..=256).contains(&self.rooms.len()) {
            problems.push(Problem::new("a server has from 1 to 256 rooms").at("rooms"));
        }
        for (at, room) in self.rooms.iter().enumerate() {
            let is_plain = |c: char| c.is_alphanumeric() || "-_".contains(c);
            let is_fit = (1..=40).contains(&room.name.len()) && room.name.chars().all(is_plain);
            let is_taken = self.rooms[..at].iter().any(|other| other.name == room.name);
            let needs_base = room.disabled_mods.iter().any(|name| name == "base");
            let own = [
                (!is_fit).then(|| {
                    Problem::new("a room's name has up to 40 letters, digits, `-` and `_`")
                        .at("name")
                }),
                is_taken.then(|| {
                    Problem::new(format!("two rooms are called `{}`", room.name)).at("name")
                }),
                needs_base.then(|| Problem::new("every mod needs `base`").at("disabledMods")),
                range("maxPlayers", room.max_players as f64, 1.0..=4_096.0),
                range("bots", room.bots as f64, 0.0..=4_096.0),
                range("intermission", room.intermission, 0.0..=3_600.0),
            ];
            let entries = room.rotation.iter().enumerate();
            let entries = entries.map(|(at, it)| {
                Some(
                    range("seconds", it.seconds?, 0.1..=1e6)?
                        .at(at)
                        .at("rotation"),
                )
            });
            problems.extend(
                own.into_iter()
                    .chain(entries)
                    .flatten()
                    .map(|it| it.at(at).at("rooms")),
            );
        }
        problems
    }

    /// A setup with the limits of this config.
    pub(super) fn laid_over(&self, base: &Setup) -> Setup {
        let mut budget = Budget::with_fuel(self.budget.fuel);
        budget.memory = self.budget.memory * limits::MIB;
        budget.storage = self.budget.storage * limits::MIB;
        // One mod must be able to use what it is allowed, with its garbage.
        budget.room_memory = (self.budget.room_memory * limits::MIB).max(2 * budget.memory);
        let disk_reserve = self
            .recordings
            .keep_free
            .map(|size| (size * limits::MIB as f64) as u64);
        let mut setup = base.clone().budget(budget);
        setup.disk_reserve = disk_reserve;
        setup
    }

    pub(super) fn proxies(&self) -> Proxies {
        Proxies(
            self.trusted_proxies
                .iter()
                .filter_map(|proxy| network(proxy))
                .collect(),
        )
    }
}

/// Reads a network, or one address as the network of it alone.
fn network(text: &str) -> Option<IpNet> {
    text.parse()
        .ok()
        .or_else(|| Some(text.parse::<IpAddr>().ok()?.to_canonical().into()))
}
