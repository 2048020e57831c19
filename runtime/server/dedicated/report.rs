//! What a room tells the lobby and the operator about itself.

use std::collections::{BTreeMap, VecDeque};
use std::net::IpAddr;

use serde::Serialize;

use crate::clients::Client;
use crate::socket::Link;
use modloom_host::world::{PlayerId, Tick};
use modloom_host::{Match, Name};

#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RoomReport {
    pub name: String,
    pub map: Option<String>,
    pub gametype: Option<Name>,
    pub max_players: usize,
    /// Whether it would turn away somebody new.
    pub is_full: bool,
    pub players: Vec<ConnectedPlayer>,
    pub mods: Vec<ModUsage>,
    /// The mean and the longest tick of each of the last seconds, in milliseconds.
    pub tick_milliseconds: VecDeque<[f64; 2]>,
    /// What is wrong in it at present.
    pub errors: Vec<String>,
    pub recording: Option<String>,
}

#[derive(Clone, Serialize)]
pub struct ConnectedPlayer {
    pub id: Option<PlayerId>,
    pub name: String,
    pub key: String,
    pub address: IpAddr,
    /// What tells this tab from the others of the same key.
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
    /// Each place at which it has failed, and how often.
    errors: Vec<(String, u64)>,
}

/// The fuel that each mod had used at some tick, and its rate before that.
#[derive(Default)]
pub struct FuelGauge(BTreeMap<Name, (Tick, u64, u64)>);

impl FuelGauge {
    pub fn read(&mut self, game: &Match) -> Vec<ModUsage> {
        let (now, before) = (game.world().tick(), std::mem::take(&mut self.0));
        let usage = game.usage().into_iter().map(|usage| {
            let (name, fuel) = (
                usage.package,
                usage.handlers.iter().map(|handler| handler.fuel).sum(),
            );
            let (then, used, rate) = before.get(&name).copied().unwrap_or_default();
            let rate = u64::checked_sub(fuel, used)
                .and_then(|more| more.checked_div(now.0.checked_sub(then.0)?))
                .unwrap_or(rate);
            self.0.insert(name.clone(), (now, fuel, rate));
            let own = game
                .failing_places()
                .filter(|(error, _)| error.package.as_ref() == Some(&name));
            let errors = own
                .take(10)
                .map(|(error, count)| (error.summary(), count))
                .collect();
            ModUsage {
                name,
                memory: usage.memory,
                fuel_per_tick: rate,
                suspended: usage.suspended,
                errors,
            }
        });
        usage.collect()
    }
}
