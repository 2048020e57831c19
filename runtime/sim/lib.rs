//! The authoritative world.
//!
//! It has no Lua, clock, file or unordered iteration: the same level, seed, inputs and commands give the same bits in
//! every process. It changes only through [`Input`]s and [`Command`]s, and reaches scripts only through [`Hooks`].

mod census;
mod characters;
mod checkpoints;
mod combat;
mod command;
mod cooldowns;
mod damage;
mod effects;
mod elements;
mod event;
mod hash;
mod hooks;
mod ids;
mod input;
mod items;
mod level;
mod log;
mod physics;
mod pickups;
mod players;
mod query;
mod spawning;
mod triggers;
mod vehicles;
mod work;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use rand_pcg::Pcg32;
use rand_pcg::rand_core::{Rng, SeedableRng};

pub use census::Subject;
pub use characters::{Character, Prompt, Stance, Status};
pub use combat::{Blast, Dropped, Inventory, Trace};
pub use command::{Command, CommandError, Place};
pub use elements::ElementIndex;
pub use event::{Event, EventKind, EventType, Field, Granted};
pub use hooks::{Hooks, Stage, Verdict};
pub use ids::{CharacterId, Entity, Handle, PlayerId, Tick, VehicleId};
pub use input::{Button, Controls, Input};
pub use level::{Level, Rules};
pub use log::Request;
pub use log::TickLog;
pub use players::{Goal, Player};
pub use query::RayHit;
pub use triggers::trigger_volume;
pub use vehicles::{G, Vehicle};

use self::combat::{DropId, Projectile};
use self::cooldowns::Cooldowns;
use self::damage::Damage;
use self::elements::{Elements, Fixture};
use self::ids::Store;
use self::log::{Action, Cue, Tape};
use self::physics::{Physics, Seams};
use self::spawning::SpotSearches;
use self::triggers::Visits;
use rapier3d::prelude::RigidBodyHandle;

use modloom_content::{Name, SpawnRules};

/// It goes up whenever a change makes the same log give another world. Recordings say which they were made with.
pub const SIMULATION_VERSION: u32 = 2;

/// The state of one match. A clone is a snapshot: it shares the map, and steps to the same bits as the original.
#[derive(Clone)]
pub struct Sim {
    rules: Arc<Rules>,
    tick: Tick,
    round: u32,
    round_began: Tick,
    live: bool,
    vehicle_collisions: bool,
    random: Pcg32,
    physics: Physics,
    elements: Elements,
    /// The doors and containers, and the doors among them that are moving or about to.
    fixtures: BTreeMap<ElementIndex, Fixture>,
    swinging: BTreeSet<ElementIndex>,
    /// The pickups that have been taken, and the items that the spawn rules hold back.
    cooldowns: Cooldowns,
    withheld: Cooldowns,
    /// For each team of items, the one whose turn it is.
    turns: BTreeMap<Name, ElementIndex>,
    /// The layer of the spawn rules that handlers have set, and all layers merged.
    spawn_patch: Arc<SpawnRules>,
    spawn_rules: Arc<SpawnRules>,
    players: Store<PlayerId, Player>,
    /// The players who go once `player:left` has been delivered.
    leaving: Vec<PlayerId>,
    characters: Store<CharacterId, Character>,
    vehicles: Store<VehicleId, Vehicle>,
    drops: Store<DropId, Dropped>,
    projectiles: VecDeque<Projectile>,
    traces: VecDeque<Trace>,
    /// The last number of a trace or a projectile.
    last_trace: u32,
    /// The entity of each `vehicle` and `character` element.
    placed: BTreeMap<ElementIndex, Entity>,
    /// What has come out of a teleport, and the tick at which it first touches what is there.
    arrivals: Vec<(Entity, Tick)>,
    visits: Visits,
    spot_searches: SpotSearches,
    /// Until when a hurt volume spares what it has hurt.
    spared: BTreeMap<(Entity, ElementIndex), Tick>,
    /// Damage waits for its stage of the tick, so that it can be vetoed.
    damage: Vec<Damage>,
    /// What has happened and has not been delivered yet.
    events: VecDeque<Event>,
    tape: Tape,
    /// What the lists of the triggers around each body took after the last tick, in bytes.
    toucher_bytes: usize,
    is_overloaded: bool,
}

impl Sim {
    /// An empty world at tick 0.
    pub fn new(seed: u64) -> Self {
        Self {
            rules: Arc::default(),
            tick: Tick(0),
            round: 1,
            round_began: Tick(0),
            live: true,
            vehicle_collisions: true,
            random: Pcg32::seed_from_u64(seed),
            physics: Physics::default(),
            elements: Elements::default(),
            fixtures: BTreeMap::new(),
            swinging: BTreeSet::new(),
            cooldowns: Cooldowns::default(),
            withheld: Cooldowns::default(),
            turns: BTreeMap::new(),
            spawn_patch: Arc::default(),
            spawn_rules: Arc::default(),
            players: Store::default(),
            leaving: Vec::new(),
            characters: Store::default(),
            vehicles: Store::default(),
            drops: Store::default(),
            projectiles: VecDeque::new(),
            traces: VecDeque::new(),
            last_trace: 0,
            placed: BTreeMap::new(),
            arrivals: Vec::new(),
            visits: Visits::new(),
            spot_searches: SpotSearches::new(),
            spared: BTreeMap::new(),
            damage: Vec::new(),
            events: VecDeque::new(),
            tape: Tape::default(),
            toucher_bytes: 0,
            is_overloaded: false,
        }
    }

    /// Announces the first round.
    pub fn begin(&mut self) {
        self.tape.write(|| Action::Begin);
        self.announce(Event::RoundStarted { round: 1 });
    }

    /// Advances one tick.
    pub fn step(&mut self, hooks: &mut impl Hooks) {
        self.tick = self.tick.after(1);
        self.spot_searches.clear();
        self.is_overloaded = false;
        hooks.enter(Stage::Movement);
        self.announce_buttons();
        self.deliver(hooks);
        self.take_inputs();
        self.act(hooks);
        self.advance_motions();
        let seams = self.survey_bodies();
        self.hit_pedestrians();
        self.drive_vehicles();
        self.push_characters();
        self.walk_characters();
        let jammed = self.step_physics(seams);
        self.follow_physics();
        self.crush_vehicles(jammed);
        self.follow_pushes();
        self.follow_drops();

        hooks.enter(Stage::Pickups);
        self.return_due_pickups();
        self.deliver(hooks);
        self.resolve_touches(hooks);
        self.touch_drops(hooks);

        hooks.enter(Stage::Damage);
        self.follow_swap_prompts();
        self.fire_weapons();
        self.fly_projectiles();
        self.deliver(hooks);
        self.resolve_damage(hooks);
        self.recover();
        self.respawn_the_due();
        self.free_the_trapped();
        self.swing_doors();
        self.deliver(hooks);

        hooks.enter(Stage::Scripts);
        self.tape.enter(Cue::EndOfTick);
        hooks.end_tick(self);
        self.deliver(hooks);
        self.tape.enter(Cue::BeforeTick);
    }

    /// Sets aside the bodies that are too crowded for this tick. Those of players are the last to go.
    fn survey_bodies(&mut self) -> Seams {
        let mut of_players = Vec::with_capacity(self.players.values().len());
        let mut others = Vec::new();
        let mut add = |body: RigidBodyHandle, is_players: bool| {
            let state = &self.physics.bodies[body];
            if is_players {
                of_players.push(body);
            } else if !state.is_sleeping() || !state.is_enabled() {
                others.push(body);
            }
        };
        for vehicle in self.vehicles.values() {
            add(vehicle.body, vehicle.driver().is_some_and(|driver| self.characters[driver].player.is_some()));
        }
        for character in self.characters.values().filter(|character| character.seat.is_none()) {
            add(character.rigid_body, character.player.is_some());
        }
        for drop in self.drops.values() {
            add(drop.body, false);
        }
        let survey = self.physics.survey(of_players.into_iter().chain(others), self.rules.dt());
        self.is_overloaded |= survey.has_set_aside;
        survey.seams
    }

    /// Gives the vehicles that a door or a movable object has jammed against the map.
    fn step_physics(&mut self, seams: Seams) -> Vec<VehicleId> {
        let vehicles = self.vehicles.values().map(|vehicle| vehicle.body);
        let on_foot = self.characters.values().filter(|character| character.seat.is_none());
        let characters = on_foot.map(|character| character.rigid_body);
        let drops = self.drops.values().map(|drop| drop.body);
        let solids = self.elements.moving_solids().map(|(_, body)| body);
        let stepped = self.physics.step(&self.rules, vehicles.chain(characters).chain(drops).chain(solids), seams);
        self.is_overloaded |= stepped.is_overloaded;
        stepped.jammed.into_iter().filter_map(|owner| owner.entity()?.vehicle()).collect()
    }

    /// Hands an event to `hooks`. What they do is no work of the running stage, since a log may stand in for them.
    fn hand_over(&mut self, hooks: &mut impl Hooks, event: &Event) -> Verdict {
        let work = self.work().done();
        let verdict = hooks.handle(self, event);
        self.work().take_back(work);
        verdict
    }

    /// Hands the waiting events to `hooks`. Players who have left stay readable until that is done.
    pub fn deliver(&mut self, hooks: &mut impl Hooks) {
        loop {
            while let Some(event) = self.events.pop_front() {
                self.hand_over(hooks, &event);
            }
            let Some(player) = self.leaving.pop() else { return };
            self.remove_player(player);
        }
    }

    /// Takes the waiting events, for hooks that deliver what their own commands caused.
    pub fn take_events(&mut self) -> impl ExactSizeIterator<Item = Event> {
        self.events.drain(..)
    }

    fn announce(&mut self, event: Event) {
        self.events.push_back(event);
    }

    /// Delivers an event that can be cancelled, and says whether it may go ahead.
    fn ask(&mut self, hooks: &mut impl Hooks, event: &Event) -> bool {
        let verdict = self.hand_over(hooks, event);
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

    pub fn player_count(&self) -> usize {
        self.players.values().len()
    }

    /// How many vehicles and characters there are, less one of each for every player.
    pub fn bodies_without_players(&self) -> usize {
        (self.vehicles.values().len() + self.characters.values().len()).saturating_sub(2 * self.player_count())
    }

    /// Roughly the memory that a clone takes for itself, in bytes.
    pub fn bytes(&self) -> usize {
        let bodies = 2_000 * (self.vehicles.values().len() + self.characters.values().len());
        let lists = self.cooldowns.len() + self.withheld.len() + self.fixtures.len() + self.spared.len();
        let shots = self.projectiles.len() + self.drops.values().len() + self.damage.len();
        bodies + 64 * lists + 200 * shots + self.toucher_bytes + self.physics.bytes() + self.elements.bytes()
    }

    /// Roughly the memory of the map that this world does not share with a `newer` one, in bytes.
    pub fn bytes_beyond(&self, newer: &Self) -> usize {
        self.elements.bytes_beyond(&newer.elements)
    }

    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    /// A number below `bound` from the match's own random stream.
    fn draw(&mut self, bound: usize) -> usize {
        self.random.next_u32() as usize % bound
    }

    /// A number from -1 to 1 from that stream.
    fn draw_signed(&mut self) -> f32 {
        self.random.next_u32() as i32 as f32 / i32::MAX as f32
    }
}
