//! Bots. They read the world as a client could, and send ordinary inputs and commands.

mod course;
mod driver;
mod fighter;
mod navigation;
mod pilot;
mod speed_limit;

use std::sync::Arc;

use rand_pcg::Pcg32;
use rand_pcg::rand_core::Rng;

use self::driver::Driver;
use self::fighter::Fighter;
use self::navigation::NavGraph;
use modloom_sim::{Controls, PlayerId, Sim, Tick, Vehicle};

/// An estimate of the heap memory that one bot takes for its path and its course, in bytes.
const HEAP_BYTES_PER_BOT: usize = 1_000;

/// What a bot does in one tick.
pub(super) struct Decision {
    pub player: PlayerId,
    pub controls: Controls,
    /// Whether the bot has made no progress for so long that it asks for a respawn.
    pub is_lost: bool,
}

#[derive(Clone)]
struct Bot {
    number: u32,
    player: PlayerId,
    driver: Driver,
    fighter: Fighter,
}

impl Bot {
    /// Decides what the bot does in this tick. Returns `None` if its player has left.
    fn play(&mut self, sim: &Sim, graph: &NavGraph, traffic: &[Vehicle<'_>]) -> Option<Decision> {
        let player = sim.player(self.player)?;
        if let Some(vehicle) = sim.vehicle_of(player.id) {
            return Some(self.driver.drive(sim, player, vehicle, traffic));
        }
        if let Some(character) = sim.character_of(player.id) {
            return Some(self.fighter.play(sim, graph, player, character));
        }
        Some(Decision {
            player: player.id,
            controls: Controls::default(),
            is_lost: false,
        })
    }
}

/// The bots of a match.
#[derive(Clone, Default)]
pub(super) struct Bots {
    bots: Vec<Bot>,
    /// Clones share the graph until one of them adds to it.
    graph: Arc<NavGraph>,
    /// The version of the map that `graph` belongs to.
    map_version: u64,
}

impl Bots {
    /// Returns the number that the next bot will get. The first bot gets 1.
    pub fn next_number(&self) -> u32 {
        self.bots.last().map_or(1, |last| last.number + 1)
    }

    /// Estimates the memory that a clone takes without the navigation graph, in bytes.
    pub fn bytes(&self) -> usize {
        self.bots.len() * (size_of::<Bot>() + HEAP_BYTES_PER_BOT)
    }

    /// Estimates the memory of the navigation graph in bytes, or returns 0 if `newer` shares it.
    pub fn bytes_beyond(&self, newer: &Self) -> usize {
        if Arc::ptr_eq(&self.graph, &newer.graph) {
            0
        } else {
            self.graph.bytes()
        }
    }

    /// Lets a new bot control `player`. Its random stream depends only on its number and `seed`.
    pub fn add(&mut self, player: PlayerId, seed: u64) {
        let number = self.next_number();
        let bot_seed = xxhash_rust::xxh3::xxh3_64_with_seed(&number.to_le_bytes(), seed);
        let mut random = Pcg32::new(bot_seed, 1);
        self.bots.push(Bot {
            number,
            player,
            driver: Driver::new(&mut random),
            fighter: Fighter::new(random),
        });
    }

    /// Decides what each bot does in this tick.
    pub fn play(&mut self, sim: &Sim, map_version: u64) -> Vec<Decision> {
        self.bots.retain(|bot| sim.player(bot.player).is_some());
        if self.map_version != map_version {
            self.map_version = map_version;
            self.graph = Arc::default();
        }
        if self.bots.is_empty() {
            return Vec::new();
        }
        self.explore(sim);

        // Every driver looks at every vehicle, so the vehicles are looked up only once.
        let traffic: Vec<Vehicle<'_>> = sim.vehicles().collect();
        let mut decisions = Vec::with_capacity(self.bots.len());
        for bot in &mut self.bots {
            if let Some(decision) = bot.play(sim, &self.graph, &traffic) {
                decisions.push(decision);
            }
        }
        decisions
    }

    /// Grows the navigation graph outward from wherever bots stand. The body of the first bot that
    /// stands on the ground is used to try the steps.
    fn explore(&mut self, sim: &Sim) {
        let mut first_body = None;
        for bot in &self.bots {
            let Some(character) = sim.character_of(bot.player) else {
                continue;
            };
            if !character.is_up() || !character.is_grounded() {
                continue;
            }
            if first_body.is_none() {
                first_body = Some(&character.state.definition);
            }
            let feet = sim.character_position(character);
            if self.graph.needs_node_at(feet) {
                Arc::make_mut(&mut self.graph).find_or_add_node(feet);
            }
        }
        if let Some(body) = first_body
            && !self.graph.is_explored()
        {
            Arc::make_mut(&mut self.graph).explore(sim, body);
        }
    }
}

/// Draws a number from 0 to 1, both included.
fn random_fraction(random: &mut Pcg32) -> f32 {
    random.next_u32() as f32 / u32::MAX as f32
}

/// Draws a number from -1 to 1, both included.
fn random_signed_fraction(random: &mut Pcg32) -> f32 {
    2.0 * random_fraction(random) - 1.0
}

/// Returns whether more than `seconds` have passed since the tick `start`.
fn has_elapsed(sim: &Sim, start: Tick, seconds: f64) -> bool {
    sim.tick() > start.after(sim.rules().ticks(seconds))
}
