//! The state of one match: its entities, and the few things that belong to no entity.

use std::collections::VecDeque;
use std::sync::Arc;

use modloom_content::Definitions;
use rapier3d::glamx::Vec3;
use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use crate::bodies::RigidBody;
use crate::combat::Traces;
use crate::damage::Damage;
use crate::elements::{Elements, Geometry};
use crate::log::LogWriter;
use crate::physics::Physics;
use crate::pickups::Pickups;
use crate::random::Random;
use crate::spawning::SpotSearches;
use crate::{
    CharacterState, Entities, Event, Hooks, PlayerId, Registry, Rules, Tick, VehicleId,
    VehicleState, Verdict,
};

/// Roughly what a vehicle or a character holds on the heap, and what a cooldown or a waiting damage
/// takes, in bytes.
const BODY_HEAP_BYTES: usize = 400;
const LIST_ENTRY_BYTES: usize = 64;

/// The state of one match. A clone is a snapshot: it shares the map, and steps to the same bits as
/// the original.
///
/// Serialising it gives the state that changes in play, which is what [`Self::hash`] covers. That
/// leaves out the rules, and what each element is.
#[derive(Clone, Serialize)]
pub struct Sim {
    pub(crate) tick: Tick,
    pub(crate) round: Round,
    pub(crate) entities: Entities,
    pub(crate) elements: Elements,
    pub(crate) pickups: Pickups,
    pub(crate) random: Random,
    pub(crate) vehicle_collisions: bool,
    /// The players who go once `player:left` has been delivered.
    pub(crate) leaving: Vec<PlayerId>,
    pub(crate) spot_searches: SpotSearches,
    /// Damage waits for its stage of the tick, so that it can be vetoed.
    pub(crate) damage: Vec<Damage>,
    pub(crate) traces: Traces,
    #[serde(skip)]
    pub(crate) registry: Arc<Registry>,
    #[serde(skip)]
    pub(crate) rules: Arc<Rules>,
    #[serde(skip)]
    pub(crate) physics: Physics,
    #[serde(skip)]
    pub(crate) geometry: Geometry,
    /// What has happened and has not been delivered yet.
    #[serde(skip)]
    pub(crate) events: VecDeque<Event>,
    #[serde(skip)]
    pub(crate) log: LogWriter,
    /// What the lists of the triggers around all bodies took after the last tick, in bytes.
    #[serde(skip)]
    pub(crate) toucher_bytes: usize,
}

/// The round that is being played.
#[derive(Clone, Serialize)]
pub(crate) struct Round {
    /// Rounds count from 1.
    pub number: u32,
    pub began: Tick,
    /// Whether pickups and checkpoints count.
    pub is_live: bool,
}

impl Sim {
    /// Creates an empty world at tick 0.
    #[doc(hidden)]
    pub fn new(registry: Arc<Registry>, seed: u64) -> Self {
        Self {
            tick: Tick(0),
            round: Round {
                number: 1,
                began: Tick(0),
                is_live: true,
            },
            entities: Entities::new(registry.components.clone()),
            elements: Elements::default(),
            pickups: Pickups::default(),
            random: Random::new(seed),
            vehicle_collisions: true,
            leaving: Vec::new(),
            spot_searches: SpotSearches::new(),
            damage: Vec::new(),
            traces: Traces::default(),
            registry,
            rules: Arc::default(),
            physics: Physics::default(),
            geometry: Geometry::default(),
            events: VecDeque::new(),
            log: LogWriter::default(),
            toucher_bytes: 0,
        }
    }

    /// The entities and their components.
    pub fn entities(&self) -> &Entities {
        &self.entities
    }

    /// The entities, for a system, an element's behaviour, an effect or a custom command to change.
    ///
    /// Such code runs again in a rollback. Anything else must change the world through
    /// [`Self::apply`], which is logged.
    pub fn entities_mut(&mut self) -> &mut Entities {
        &mut self.entities
    }

    /// The tick that is running, or that ran last.
    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// Ticks a second.
    pub fn tick_rate(&self) -> u32 {
        self.rules.tick_rate
    }

    /// Returns the tick that is this many seconds from now.
    pub fn after(&self, seconds: f64) -> Tick {
        self.tick.after(self.rules.ticks(seconds))
    }

    /// The round, from 1.
    pub fn round(&self) -> u32 {
        self.round.number
    }

    /// Whether pickups and checkpoints count.
    pub fn is_live(&self) -> bool {
        self.round.is_live
    }

    /// What holds for the whole match.
    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    /// The definitions of all mods.
    pub fn definitions(&self) -> &Arc<Definitions> {
        &self.rules.definitions
    }

    /// Draws a number from 0 to 1 from the match's own random stream, which is rolled back with the
    /// world.
    pub fn random(&mut self) -> f32 {
        self.random.signed_fraction().midpoint(1.0)
    }

    /// Queues an event. It is delivered at the next [`Self::ask`] or [`Self::deliver`], and at the
    /// latest before the scripts' timers run.
    pub fn emit(&mut self, event: impl Into<Event>) {
        let event = event.into();
        self.check_registered(&event);
        self.events.push_back(event);
    }

    /// Delivers an event that can be cancelled, and says whether it may go ahead.
    ///
    /// The handlers may have changed anything by the time it returns, so look at the world again.
    pub fn ask(&mut self, hooks: &mut dyn Hooks, event: impl Into<Event>) -> bool {
        let event = event.into();
        self.check_registered(&event);
        let verdict = self.hand_over(hooks, &event);
        self.deliver(hooks);
        verdict == Verdict::Allow
    }

    /// Panics for an event of the host's that is not registered, which no script could listen to.
    #[inline]
    fn check_registered(&self, event: &Event) {
        if let Event::Custom(custom) = event {
            let name = custom.event_type.name;
            let is_registered = self.registry.host_event(name).is_ok();
            assert!(is_registered, "the event `{name}` is not registered");
        }
    }

    /// Hands the waiting events to `hooks`. Players who have left stay readable until that is done.
    pub fn deliver(&mut self, hooks: &mut dyn Hooks) {
        loop {
            self.deliver_events(hooks);
            let Some(player) = self.leaving.pop() else {
                return;
            };
            self.remove_player(player);
        }
    }

    pub(crate) fn deliver_events(&mut self, hooks: &mut dyn Hooks) {
        while let Some(event) = self.events.pop_front() {
            self.hand_over(hooks, &event);
        }
    }

    /// Hands one event to `hooks`. The work of their handlers is not counted, so that a replay
    /// without Lua reaches the limits of a stage at the same point.
    fn hand_over(&mut self, hooks: &mut dyn Hooks, event: &Event) -> Verdict {
        let work = self.work().done();
        let was_paused = self.log.set_paused(false);
        let verdict = hooks.handle(self, event);
        self.log.set_paused(was_paused);
        self.work().take_back(work);
        verdict
    }

    /// Takes the waiting events, for hooks that deliver what their own commands caused.
    #[doc(hidden)]
    pub fn take_events(&mut self) -> impl ExactSizeIterator<Item = Event> {
        self.events.drain(..)
    }

    /// Returns a hash of the state that changes in play. It is the same in every process and on
    /// every machine.
    pub fn hash(&self) -> u64 {
        // A vehicle's spin and its sleep are the only state that lives in the physics engine alone.
        let mut spins = Vec::new();
        for id in self.entities.ids::<VehicleId>() {
            let body = &self.physics.bodies[self.entities.of::<RigidBody>(id).handle];
            spins.push((body.angvel(), body.is_sleeping()));
        }
        xxh3_64(
            &postcard::to_stdvec(&(self, spins)).expect("every component can be written to memory"),
        )
    }

    /// Returns a hash of where every vehicle and character is, which is cheap enough for every
    /// tick.
    #[doc(hidden)]
    pub fn motion_digest(&self) -> u32 {
        let mut digest: u64 = 0;
        let mut mix = |position: Vec3| {
            for coordinate in position.to_array() {
                digest ^= u64::from(coordinate.to_bits());
                digest = digest.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(32);
            }
        };
        for vehicle in self.entities.in_order::<VehicleId, VehicleState>() {
            mix(vehicle.pose.translation);
        }
        for character in self
            .entities
            .in_order::<crate::CharacterId, CharacterState>()
        {
            if character.seat.is_none() {
                mix(character.motion.feet);
            }
        }
        digest as u32
    }

    /// Estimates the bytes that a clone takes for itself.
    #[doc(hidden)]
    pub fn bytes(&self) -> usize {
        let bodies = BODY_HEAP_BYTES * self.entities.body_count() + self.toucher_bytes;
        let lists = LIST_ENTRY_BYTES
            * (self.pickups.cooldowns.len() + self.pickups.withheld.len() + self.damage.len());
        self.entities.bytes() + bodies + lists + self.physics.bytes() + self.elements.bytes()
    }

    /// Estimates the bytes of the map that this world does not share with a `newer` one.
    #[doc(hidden)]
    pub fn bytes_beyond(&self, newer: &Self) -> usize {
        self.elements.bytes_beyond(&newer.elements)
    }
}
