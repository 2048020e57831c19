//! Kicking, banning and unbanning players.

use std::net::IpAddr;
use std::sync::Arc;

use super::handle::{ClientFilter, RoomOrder};
use super::persisted::Ban;
use super::report::tab_of;
use super::state::ServerState;
use super::visitors::Visitor;
use crate::addresses::{is_public, network_of};
use crate::socket::Link;
use modloom_host::content::unknown;

/// Finds the one person who has this key or name. Keys are searched first, since anyone can take
/// any name.
fn find_person<'a>(people: &'a [Visitor], wanted: &str) -> Result<Option<&'a Visitor>, String> {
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
    /// Disconnects the clients that pass `filter`, in every room.
    fn disconnect(
        &self,
        reason: &'static str,
        filter: impl Fn(&Link) -> bool + Send + Sync + 'static,
    ) {
        let filter: ClientFilter = Arc::new(filter);
        for room in self.rooms() {
            room.order(RoomOrder::Kick(filter.clone(), reason));
        }
    }

    /// Sends away one tab, the tabs of a key, or the tabs that one person has under a name.
    pub fn kick(&self, wanted: String) -> Result<(), String> {
        const REASON: &str = "the operator has kicked you";
        if self
            .connected_players()
            .iter()
            .any(|player| player.tab == wanted)
        {
            self.disconnect(REASON, move |link| tab_of(link) == wanted);
            return Ok(());
        }
        let present = self.present_players();
        let Some(person) = find_person(&present, &wanted)? else {
            let names = present.iter().map(|person| &person.name);
            return Err(unknown("player", &wanted, names).into());
        };
        let key = person.key.clone();
        self.disconnect(REASON, move |link| {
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
            let is_known = decisions
                .bans
                .iter()
                .any(|old| old.key == ban.key && old.address == ban.address);
            if !is_known {
                decisions.bans.push(ban.clone());
            }
        });
        self.disconnect("you are banned from this server", move |link| {
            match &ban.key {
                Some(key) => link.key == *key,
                None => ban.covers(&link.key, link.address),
            }
        });
        saved
    }

    /// Finds a player who is here or has been. It searches all keys first, then the names of those
    /// who are here, and then the names of those who have left.
    fn find_present_or_recent(&self, wanted: &str) -> Result<Visitor, String> {
        let present = self.present_players();
        let recent = self.recent_players();
        let everybody = || present.iter().chain(&recent);
        if let Some(person) = everybody().find(|person| person.key == wanted) {
            return Ok(person.clone());
        }
        if let Some(person) = find_person(&present, wanted)? {
            return Ok(person.clone());
        }
        if let Some(person) = find_person(&recent, wanted)? {
            return Ok(person.clone());
        }
        let names = everybody().map(|person| &person.name);
        Err(unknown("player", wanted, names).into())
    }

    fn ban_of_player(&self, wanted: &str) -> Result<Ban, String> {
        let Visitor { name, key, address } = self.find_present_or_recent(wanted)?;
        // Without `trustedProxies`, a private address may be that of a proxy through which
        // everybody comes.
        let config = self.config();
        let may_be_proxy = config.proxies().is_trusted(address)
            || (!is_public(address) && config.trusted_proxies.is_empty());
        Ok(Ban {
            key: Some(key),
            name: Some(name),
            address: if may_be_proxy { None } else { Some(address) },
        })
    }

    fn ban_of_address(&self, address: IpAddr) -> Result<Ban, String> {
        let config = self.config();
        if config.proxies().is_trusted(address.to_canonical()) {
            return Err(format!(
                "{address} is this machine or a trusted proxy, so a ban would shut out everybody"
            ));
        }
        let address = network_of(address);
        let sharers = self.visitors.count_from(address);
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
        let is_wanted = |ban: &Ban| match address {
            Some(_) => ban.address == address,
            None => ban.key.as_deref() == Some(wanted) || ban.name.as_deref() == Some(wanted),
        };
        if !self.persisted.get().bans.iter().any(is_wanted) {
            return Err(format!("`{wanted}` is not banned"));
        }
        self.persisted
            .change(|decisions| decisions.bans.retain(|ban| !is_wanted(ban)))
    }
}
