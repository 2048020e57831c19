//! Who has been on the server, and sending people away.

use std::collections::{BTreeSet, VecDeque};
use std::net::IpAddr;
use std::sync::{Arc, Mutex};

use serde::Serialize;

use super::handle::{ClientFilter, RoomOrder};
use super::persisted::Ban;
use super::report::{ConnectedPlayer, tab_of};
use super::state::ServerState;
use crate::addresses::{is_public, network_of};
use crate::network::lock;
use crate::socket::Link;
use modloom_host::content::unknown;

/// How many visitors are remembered, and how many of them from one public address, which so cannot
/// push out the others.
const MOST_VISITORS: usize = 200;
const MOST_PER_ADDRESS: usize = 20;

#[derive(Clone, Serialize)]
pub struct Visitor {
    name: String,
    key: String,
    address: IpAddr,
}

/// Those who have joined since the start, with the latest first.
#[derive(Default)]
pub struct Visitors(Mutex<VecDeque<Visitor>>);

impl Visitors {
    pub fn note(&self, key: String, name: String, address: IpAddr) {
        let mut visitors = lock(&self.0);
        visitors.retain(|visitor| visitor.key != key);
        let neighbours = visitors
            .iter()
            .filter(|visitor| visitor.address == address)
            .count();
        if is_public(address)
            && neighbours >= MOST_PER_ADDRESS
            && let Some(oldest) = visitors
                .iter()
                .rposition(|visitor| visitor.address == address)
        {
            visitors.remove(oldest);
        }
        visitors.push_front(Visitor { name, key, address });
        visitors.truncate(MOST_VISITORS);
    }
}

/// Finds the one person that has a key or a name. A key goes before a name, since anyone can take
/// any name.
fn find<'a>(people: &'a [Visitor], wanted: &str) -> Result<Option<&'a Visitor>, String> {
    if let Some(person) = people.iter().find(|person| person.key == wanted) {
        return Ok(Some(person));
    }
    let mut named = people.iter().filter(|person| person.name == wanted);
    let Some(first) = named.next() else {
        return Ok(None);
    };
    if named.any(|other| other.key != first.key) {
        return Err(format!(
            "several players are called `{wanted}`; give the key of one"
        ));
    }
    Ok(Some(first))
}

impl ServerState {
    fn tabs(&self) -> Vec<ConnectedPlayer> {
        self.rooms()
            .iter()
            .flat_map(|room| room.report().players)
            .collect()
    }

    fn present(&self) -> Vec<Visitor> {
        self.tabs()
            .into_iter()
            .map(
                |ConnectedPlayer {
                     name, key, address, ..
                 }| Visitor { name, key, address },
            )
            .collect()
    }

    /// Those who have been here and have left.
    pub fn recent_players(&self) -> Vec<Visitor> {
        let present: BTreeSet<String> = self.tabs().into_iter().map(|person| person.key).collect();
        lock(&self.visitors.0)
            .iter()
            .filter(|visitor| !present.contains(&visitor.key))
            .cloned()
            .collect()
    }

    fn send_away(
        &self,
        reason: &'static str,
        is_meant: impl Fn(&Link) -> bool + Send + Sync + 'static,
    ) {
        let is_meant: ClientFilter = Arc::new(is_meant);
        for room in self.rooms() {
            room.order(RoomOrder::Kick(is_meant.clone(), reason));
        }
    }

    /// Sends away one tab, the tabs of a key, or the tabs that one person has under a name.
    pub fn kick(&self, wanted: String) -> Result<(), String> {
        const REASON: &str = "the operator has kicked you";
        if self.tabs().iter().any(|person| person.tab == wanted) {
            self.send_away(REASON, move |link| tab_of(link) == wanted);
            return Ok(());
        }
        let present = self.present();
        let Some(person) = find(&present, &wanted)? else {
            return Err(
                unknown("player", &wanted, present.iter().map(|person| &person.name)).into(),
            );
        };
        let key = person.key.clone();
        self.send_away(REASON, move |link| {
            link.key == key && (key == wanted || link.name == wanted)
        });
        Ok(())
    }

    /// Bans an address, or a player who is here or has been.
    pub fn ban(&self, wanted: &str) -> Result<(), String> {
        // A player can take an address as its name, so the address goes first.
        let ban = match wanted.parse() {
            Ok(address) => self.ban_of_address(address)?,
            Err(_) if wanted.parse::<ipnet::IpNet>().is_ok() => {
                return Err(
                    "a ban holds for one address; keep a whole network out with a firewall".into(),
                );
            }
            Err(_) => self.ban_of_player(wanted)?,
        };
        let saved = self.persisted.change(|decisions| {
            if !decisions
                .bans
                .iter()
                .any(|old| old.key == ban.key && old.address == ban.address)
            {
                decisions.bans.push(ban.clone());
            }
        });
        self.send_away("you are banned from this server", move |link| {
            match &ban.key {
                Some(key) => link.key == *key,
                None => ban.covers(&link.key, link.address),
            }
        });
        saved
    }

    fn ban_of_player(&self, wanted: &str) -> Result<Ban, String> {
        let present = self.present();
        let recent = self.recent_players();
        let by_key = present
            .iter()
            .chain(&recent)
            .find(|person| person.key == wanted);
        let person = match by_key {
            Some(person) => Some(person),
            None => find(&present, wanted)?
                .map_or_else(|| find(&recent, wanted), |person| Ok(Some(person)))?,
        };
        let Some(Visitor { name, key, address }) = person.cloned() else {
            return Err(unknown(
                "player",
                wanted,
                present.iter().chain(&recent).map(|person| &person.name),
            )
            .into());
        };
        // Without `trustedProxies`, a private address may be that of a proxy through which
        // everybody comes.
        let config = self.config();
        let is_own = !config.proxies().include(address)
            && (is_public(address) || !config.trusted_proxies.is_empty());
        Ok(Ban {
            key: Some(key),
            name: Some(name),
            address: is_own.then_some(address),
        })
    }

    fn ban_of_address(&self, address: IpAddr) -> Result<Ban, String> {
        let config = self.config();
        if config.proxies().include(address.to_canonical()) {
            return Err(format!(
                "{address} is this machine or a trusted proxy, so a ban would shut out everybody"
            ));
        }
        let address = network_of(address);
        let sharers = lock(&self.visitors.0)
            .iter()
            .filter(|visitor| visitor.address == address)
            .count();
        if !is_public(address) && config.trusted_proxies.is_empty() && sharers > 1 {
            return Err(format!(
                "{sharers} players share the private address {address}, so it may be a proxy; \
                 ban one by its key, or set `trustedProxies` in the config"
            ));
        }
        Ok(Ban {
            key: None,
            name: None,
            address: Some(address),
        })
    }

    /// Ends the bans on a key, a name or an address.
    pub fn unban(&self, wanted: &str) -> Result<(), String> {
        let address = wanted.parse().ok().map(network_of);
        let is_meant = |ban: &Ban| match address {
            Some(_) => ban.address == address,
            None => ban.key.as_deref() == Some(wanted) || ban.name.as_deref() == Some(wanted),
        };
        if !self.persisted.get().bans.iter().any(is_meant) {
            return Err(format!("`{wanted}` is not banned"));
        }
        self.persisted
            .change(|decisions| decisions.bans.retain(|ban| !is_meant(ban)))
    }
}
