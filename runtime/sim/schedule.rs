//! The tick, as a list of systems for each stage.
//!
//! A system that causes no event takes only the parts of the world that it uses. One that delivers
//! events takes the whole world, since a handler may change any of it.

use crate::characters::{actions, crushing as character_crushing, knockdowns, traffic, walking};
use crate::combat::{drops, firing, projectiles};
use crate::elements::motion;
use crate::kinds::door;
use crate::log::Moment;
use crate::vehicles::{crushing as vehicle_crushing, driving};
use crate::{Hooks, Sim, Stage, bodies, checkpoints, damage, pickups, players, spawning, triggers};

/// One step of the tick. It must depend on nothing but the world, since a rollback runs it again.
pub type System = fn(&mut Sim, &mut dyn Hooks);

const MOVEMENT: &[System] = &[
    // Handlers of the buttons run first, so that they can change what the inputs then do.
    |sim, _| players::announce_buttons(&mut sim.entities, &mut sim.events),
    Sim::deliver,
    |sim, _| walking::take_inputs(&mut sim.entities),
    actions::act,
    // Doors and objects are given their next places before any body moves, so that bodies can ride
    // on them or be pushed by them.
    |sim, _| {
        sim.geometry
            .add_waiting_objects(&sim.elements, &mut sim.entities, &mut sim.physics)
    },
    |sim, _| {
        motion::move_elements(
            &mut sim.elements,
            &mut sim.entities,
            &sim.geometry,
            &mut sim.physics,
            sim.tick,
        )
    },
    // Vehicles get their forces, and characters walk, all from the places of the last tick.
    |sim, _| bodies::set_crowded_bodies_aside(&mut sim.entities, &mut sim.physics, &sim.rules),
    |sim, _| traffic::hit_pedestrians(sim),
    |sim, _| {
        driving::drive_vehicles(
            &mut sim.entities,
            &mut sim.physics,
            &sim.rules,
            &sim.elements,
        )
    },
    |sim, _| character_crushing::release_crushed_characters(&mut sim.entities, &sim.physics),
    |sim, _| character_crushing::push_characters(sim),
    |sim, _| {
        walking::walk_characters(
            &mut sim.entities,
            &mut sim.physics,
            &sim.rules,
            &sim.elements,
            sim.tick,
        )
    },
    |sim, _| {
        bodies::step_physics(
            &mut sim.entities,
            &mut sim.physics,
            &sim.rules,
            &sim.elements,
        )
    },
    // The rest reads what the physics step has done.
    |sim, _| driving::read_vehicles_back(&mut sim.entities, &sim.physics, &mut sim.damage),
    |sim, _| vehicle_crushing::crush_vehicles(sim),
    |sim, _| walking::apply_pushes(&mut sim.entities, &mut sim.physics),
    |sim, _| {
        drops::update_drops(
            &mut sim.entities,
            &mut sim.physics,
            &sim.rules,
            &sim.elements,
            sim.tick,
        )
    },
];

const PICKUPS: &[System] = &[
    // A pickup that returns can be taken in the same tick.
    |sim, _| pickups::return_due_pickups(sim),
    Sim::deliver,
    |sim, _| checkpoints::end_rescues(&mut sim.entities),
    triggers::resolve_touches,
    drops::touch_drops,
];

const DAMAGE: &[System] = &[
    |sim, _| actions::update_swap_prompts(sim),
    |sim, _| firing::fire_weapons(sim),
    |sim, _| projectiles::fly_projectiles(sim),
    Sim::deliver,
    // All the damage of the tick has been queued by now, that of crashes and triggers too.
    damage::resolve_damage,
    |sim, _| damage::lose_fallen_bodies(sim),
    |sim, _| knockdowns::wear_off(&mut sim.entities, &sim.rules, sim.tick),
    |sim, _| knockdowns::end_knockdowns(sim),
    |sim, _| spawning::respawn_characters(sim),
    |sim, _| traffic::free_trapped_characters(sim),
    |sim, _| door::swing_doors(sim),
    Sim::deliver,
];

const STAGES: [(Stage, &[System]); 4] = [
    (Stage::Movement, MOVEMENT),
    (Stage::Pickups, PICKUPS),
    (Stage::Damage, DAMAGE),
    (Stage::Scripts, &[]),
];

impl Sim {
    /// Advances one tick.
    pub fn step(&mut self, hooks: &mut impl Hooks) {
        self.run_tick(hooks);
    }

    fn run_tick(&mut self, hooks: &mut dyn Hooks) {
        self.tick = self.tick.after(1);
        self.log.begin_tick();
        self.spot_searches.clear();
        self.work().begin_tick();

        let registry = self.registry.clone();
        self.log.set_paused(true);
        for (stage, built_in) in STAGES {
            hooks.enter(stage);
            for system in built_in.iter().chain(registry.systems_of(stage)) {
                system(self, hooks);
            }
        }
        self.deliver(hooks);
        self.log.set_paused(false);

        self.log.enter(Moment::EndOfTick);
        hooks.end_tick(self);
        self.deliver(hooks);
        self.log.enter(Moment::BeforeTick);
    }
}
