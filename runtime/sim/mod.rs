//! The authoritative world.
//!
//! It has no Lua, clock, file or unordered iteration: the same level, seed, inputs and commands give the same bits in
//! every process. It changes only through [`Input`]s and [`Command`]s, and reaches scripts only through [`Hooks`].

mod characters;
mod checkpoints;
mod command;
mod damage;
mod effects;
mod elements;
mod event;
mod hash;
mod hooks;
mod ids;
mod input;
mod level;
mod physics;
mod pickups;
mod players;
mod query;
mod spawning;
mod triggers;
mod vehicles;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use rand_pcg::Pcg32;
use rand_pcg::rand_core::{Rng, SeedableRng};

pub use characters::Character;
pub use command::{Command, CommandError, Place};
pub use elements::ElementIndex;
pub use event::{Event, EventKind, EventType, Field, Granted};
pub use hooks::{Hooks, Stage, Verdict};
pub use ids::{CharacterId, Entity, Handle, PlayerId, Tick, VehicleId};
pub use input::{Button, Controls, Input};
pub use level::{Level, Rules};
pub use players::Player;
pub use query::RayHit;
pub use vehicles::{G, Vehicle};

use self::damage::Damage;
use self::elements::Elements;
use self::ids::Store;
use self::physics::Physics;
use self::pickups::Cooldowns;

/// The state of one match. A clone steps to the same bits as the original.
#[derive(Clone)]
pub struct Sim {
    rules: Arc<Rules>,
    tick: Tick,
    round: u32,
    live: bool,
    vehicle_collisions: bool,
    random: Pcg32,
    physics: Physics,
    elements: Elements,
    cooldowns: Cooldowns,
    players: Store<PlayerId, Player>,
    /// The players who go once `player:left` has been delivered.
    leaving: Vec<PlayerId>,
    characters: Store<CharacterId, Character>,
    vehicles: Store<VehicleId, Vehicle>,
    /// The vehicle of each `vehicle` element.
    parked: BTreeMap<ElementIndex, VehicleId>,
    /// Damage waits for its stage of the tick, so that it can be vetoed.
    damage: Vec<Damage>,
    /// What has happened and has not been delivered yet.
    events: VecDeque<Event>,
}

impl Sim {
    /// An empty world at tick 0.
    pub(crate) fn new(seed: u64) -> Self {
        Self {
            rules: Arc::default(),
            tick: Tick(0),
            round: 1,
            live: true,
            vehicle_collisions: true,
            random: Pcg32::seed_from_u64(seed),
            physics: Physics::default(),
            elements: Elements::default(),
            cooldowns: Cooldowns::default(),
            players: Store::default(),
            leaving: Vec::new(),
            characters: Store::default(),
            vehicles: Store::default(),
            parked: BTreeMap::new(),
            damage: Vec::new(),
            events: VecDeque::new(),
        }
    }

    /// Advances one tick.
    pub fn step(&mut self, hooks: &mut impl Hooks) {
        self.tick = self.tick.after(1);
        hooks.enter(Stage::Movement);
        self.announce_buttons();
        self.deliver(hooks);
        self.advance_motions();
        self.drive_vehicles();
        self.physics.step(&self.rules);
        self.follow_physics();

        hooks.enter(Stage::Pickups);
        self.return_due_pickups();
        self.deliver(hooks);
        self.resolve_touches(hooks);

        hooks.enter(Stage::Damage);
        self.resolve_damage(hooks);
        self.respawn_due_players();
        self.deliver(hooks);

        hooks.enter(Stage::Scripts);
        hooks.end_tick(self);
        self.deliver(hooks);
    }

    /// Hands the waiting events to `hooks`. Players who have left stay readable until that is done.
    pub fn deliver(&mut self, hooks: &mut impl Hooks) {
        loop {
            while let Some(event) = self.events.pop_front() {
                hooks.handle(self, &event);
            }
            let Some(player) = self.leaving.pop() else { return };
            self.remove_player(player);
        }
    }

    /// Takes the waiting events, for hooks that deliver what their own commands caused.
    pub(crate) fn take_events(&mut self) -> impl ExactSizeIterator<Item = Event> {
        self.events.drain(..)
    }

    fn announce(&mut self, event: Event) {
        self.events.push_back(event);
    }

    /// Delivers an event that can be cancelled, and says whether it may go ahead.
    fn ask(&mut self, hooks: &mut impl Hooks, event: &Event) -> bool {
        let verdict = hooks.handle(self, event);
        self.deliver(hooks);
        verdict == Verdict::Allow
    }

    /// The tick that is running, or that ran last.
    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// Ticks a second.
    pub fn tick_rate(&self) -> u32 {
        self.rules.tick_rate
    }

    /// The round, from 1.
    pub fn round(&self) -> u32 {
        self.round
    }

    /// Whether pickups and checkpoints count.
    pub fn is_live(&self) -> bool {
        self.live
    }

    pub(crate) fn rules(&self) -> &Rules {
        &self.rules
    }

    /// A number below `bound` from the match's own random stream.
    fn draw(&mut self, bound: usize) -> usize {
        self.random.next_u32() as usize % bound
    }
}
