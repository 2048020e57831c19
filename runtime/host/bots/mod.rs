//! Bots. They read the world as a client could, and send ordinary inputs and commands.

mod course;
mod driver;
mod fighter;
mod paths;
mod pilot;

use std::sync::Arc;

use rand_pcg::Pcg32;

use self::driver::Driver;
use self::fighter::Fighter;
use self::paths::Paths;
use modloom_sim::{Controls, PlayerId, Sim};

#[derive(Clone)]
struct Bot {
    number: u32,
    player: PlayerId,
    driver: Driver,
    fighter: Fighter,
}

/// The bots of a match.
#[derive(Clone, Default)]
pub(super) struct Bots {
    bots: Vec<Bot>,
    paths: Arc<Paths>,
    /// The version of the map that `paths` belongs to.
    map_version: u64,
}

impl Bots {
    pub fn next_number(&self) -> u32 {
        self.bots.last().map_or(1, |last| last.number + 1)
    }

    /// Roughly the memory that a clone takes for itself, in bytes.
    pub fn bytes(&self) -> usize {
        self.bots.len() * (size_of::<Bot>() + 1_000)
    }

    /// Roughly the memory of the ways that these bots do not share with `newer` ones, in bytes.
    pub fn bytes_beyond(&self, newer: &Self) -> usize {
        if Arc::ptr_eq(&self.paths, &newer.paths) {
            0
        } else {
            self.paths.bytes()
        }
    }

    pub fn add(&mut self, player: PlayerId, seed: u64) {
        let number = self.next_number();
        let mut random = Pcg32::new(
            xxhash_rust::xxh3::xxh3_64_with_seed(&number.to_le_bytes(), seed),
            1,
        );
        self.bots.push(Bot {
            number,
            player,
            driver: Driver::new(&mut random),
            fighter: Fighter::new(random),
        });
    }

    /// Each bot's controls for this tick, and whether it is lost and asks for a respawn.
    pub fn play(&mut self, sim: &Sim, map_version: u64) -> Vec<(PlayerId, Controls, bool)> {
        self.bots.retain(|bot| sim.player(bot.player).is_some());
        if std::mem::replace(&mut self.map_version, map_version) != map_version {
            self.paths = Arc::default();
        }
        self.explore(sim);
        let play = |bot: &mut Bot| {
            let player = sim.player(bot.player)?;
            let (controls, is_lost) = match (sim.vehicle_of(player.id), sim.character_of(player.id))
            {
                (Some(vehicle), _) => bot.driver.drive(sim, player, vehicle),
                (None, Some(character)) => bot.fighter.play(sim, &self.paths, player, character),
                (None, None) => Default::default(),
            };
            Some((player.id, controls, is_lost))
        };
        self.bots.iter_mut().filter_map(play).collect()
    }

    /// Finds more ways, outward from wherever bots stand.
    fn explore(&mut self, sim: &Sim) {
        let walkers = self
            .bots
            .iter()
            .filter_map(|bot| sim.character_of(bot.player))
            .filter(|it| it.is_up() && it.is_grounded());
        let mut body = None;
        for (walker, feet) in walkers.map(|walker| (walker, sim.character_position(walker))) {
            body = body.or(Some(&walker.state.definition));
            if !self.paths.knows(feet) {
                Arc::make_mut(&mut self.paths).add(feet);
            }
        }
        if let Some(body) = body.filter(|_| !self.paths.is_explored()) {
            Arc::make_mut(&mut self.paths).explore(sim, body);
        }
    }
}
