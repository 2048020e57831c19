//! Remembering who has been on the server, so that a player who has left can still be banned.

use std::collections::{BTreeSet, VecDeque};
use std::net::IpAddr;
use std::sync::Mutex;

use serde::Serialize;

use super::state::ServerState;
use crate::addresses::is_public;
use crate::network::lock;

const MAX_VISITORS: usize = 200;
/// This limit keeps the visitors from one public address from pushing out all the others.
const MAX_VISITORS_PER_ADDRESS: usize = 20;

#[derive(Clone, Serialize)]
pub struct Visitor {
    pub name: String,
    pub key: String,
    pub address: IpAddr,
}

/// The people who have joined since the start, with the latest first.
#[derive(Default)]
pub struct Visitors(Mutex<VecDeque<Visitor>>);

impl Visitors {
    pub fn record(&self, key: String, name: String, address: IpAddr) {
        let mut visitors = lock(&self.0);
        visitors.retain(|visitor| visitor.key != key);
        if is_public(address)
            && count_with_address(&visitors, address) >= MAX_VISITORS_PER_ADDRESS
            && let Some(oldest) = visitors
                .iter()
                .rposition(|visitor| visitor.address == address)
        {
            visitors.remove(oldest);
        }
        visitors.push_front(Visitor { name, key, address });
        visitors.truncate(MAX_VISITORS);
    }

    pub fn count_from(&self, address: IpAddr) -> usize {
        count_with_address(&lock(&self.0), address)
    }
}

fn count_with_address(visitors: &VecDeque<Visitor>, address: IpAddr) -> usize {
    visitors
        .iter()
        .filter(|visitor| visitor.address == address)
        .count()
}

impl ServerState {
    /// Lists the people who are here now, once for each of their tabs.
    pub fn present_players(&self) -> Vec<Visitor> {
        let mut present = Vec::new();
        for player in self.connected_players() {
            present.push(Visitor {
                name: player.name,
                key: player.key,
                address: player.address,
            });
        }
        present
    }

    /// Lists the people who have been here and have left.
    pub fn recent_players(&self) -> Vec<Visitor> {
        let present = self.connected_players();
        let present_keys: BTreeSet<&String> = present.iter().map(|player| &player.key).collect();
        lock(&self.visitors.0)
            .iter()
            .filter(|visitor| !present_keys.contains(&visitor.key))
            .cloned()
            .collect()
    }
}
