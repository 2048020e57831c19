//! What a room tells the lobby and the operator about itself.

use std::collections::{BTreeMap, VecDeque};
use std::net::IpAddr;

use serde::Serialize;

use crate::clients::Client;
use crate::socket::Link;
use modloom_host::world::{PlayerId, Tick};
use modloom_host::{Match, Name};

/// How many of the places at which scripts fail are listed, for a room and for each mod.
pub const MAX_FAILING_PLACES: usize = 10;

#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RoomReport {
    pub name: String,
    pub map: Option<String>,
    pub gametype: Option<Name>,
    pub max_players: usize,
    /// Whether the room would turn away somebody new.
    pub is_full: bool,
    pub players: Vec<ConnectedPlayer>,
    pub mods: Vec<ModUsage>,
    /// The mean and the longest tick of each of the last seconds, in milliseconds.
    pub tick_milliseconds: VecDeque<[f64; 2]>,
    /// What is wrong in the room at present.
    pub errors: Vec<String>,
    /// The path of the file that the match is being recorded to.
    pub recording: Option<String>,
}

/// One browser tab in a room. A person may have several, which share a key.
#[derive(Clone, Serialize)]
pub struct ConnectedPlayer {
    pub id: Option<PlayerId>,
    pub name: String,
    pub key: String,
    pub address: IpAddr,
    /// The id that tells this tab from the others of the same key.
    pub tab: String,
}

impl ConnectedPlayer {
    pub fn of(client: &Client) -> Self {
        let Link {
            name, key, address, ..
        } = &client.link;
        Self {
            id: client.player,
            name: name.clone(),
            key: key.clone(),
            address: *address,
            tab: tab_of(&client.link),
        }
    }
}

pub fn tab_of(link: &Link) -> String {
    format!("{}:{}", link.key, link.number)
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ModUsage {
    pub name: Name,
    memory: usize,
    fuel_per_tick: u64,
    pub suspended: bool,
    /// Each place at which the mod has failed, and how often.
    errors: Vec<(String, u64)>,
}

/// Measures how much fuel each mod uses per tick, from one report to the next.
#[derive(Default)]
pub struct FuelGauge(BTreeMap<Name, FuelReading>);

#[derive(Clone, Copy, Default)]
struct FuelReading {
    tick: Tick,
    /// The fuel that the mod had used by that tick.
    total: u64,
    /// The mean since the reading before.
    per_tick: u64,
}

impl FuelReading {
    /// Returns the reading after this one. It keeps the old rate if no tick has passed, or if the
    /// total has gone down.
    fn next(self, tick: Tick, total: u64) -> Self {
        let per_tick = if tick.0 > self.tick.0 && total >= self.total {
            (total - self.total) / (tick.0 - self.tick.0)
        } else {
            self.per_tick
        };
        Self {
            tick,
            total,
            per_tick,
        }
    }
}

impl FuelGauge {
    /// Takes a new reading, and returns what each mod of the match uses.
    pub fn read(&mut self, game: &Match) -> Vec<ModUsage> {
        let tick = game.world().tick();
        let earlier_readings = std::mem::take(&mut self.0);
        let mut mods = Vec::new();
        for usage in game.usage() {
            let name = usage.package;
            let total = usage.handlers.iter().map(|handler| handler.fuel).sum();
            let earlier = earlier_readings.get(&name).copied().unwrap_or_default();
            let reading = earlier.next(tick, total);
            self.0.insert(name.clone(), reading);
            mods.push(ModUsage {
                errors: failing_places_of(&name, game),
                name,
                memory: usage.memory,
                fuel_per_tick: reading.per_tick,
                suspended: usage.suspended,
            });
        }
        mods
    }
}

fn failing_places_of(mod_name: &Name, game: &Match) -> Vec<(String, u64)> {
    game.failing_places()
        .filter(|(error, _)| error.package.as_ref() == Some(mod_name))
        .take(MAX_FAILING_PLACES)
        .map(|(error, count)| (error.summary(), count))
        .collect()
}
