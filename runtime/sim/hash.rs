//! A hash of the world's state, to tell whether two runs agree.
//!
//! Each struct is taken apart without `..`, so that a new field does not compile until it is hashed or passed over.

use std::hash::{Hash, Hasher};

use rand_pcg::rand_core::Rng;
use rapier3d::glamx::Vec3;
use xxhash_rust::xxh3::Xxh3;

use super::damage::Damage;
use super::{Character, Player, Sim, Vehicle};

fn bits(vector: Vec3) -> [u32; 3] {
    vector.to_array().map(f32::to_bits)
}

impl Sim {
    /// A hash of everything that changes in play. It is the same in every process.
    pub fn hash(&self) -> u64 {
        let Self {
            rules: _,
            tick,
            round,
            live,
            vehicle_collisions,
            random,
            physics,
            elements,
            cooldowns,
            players,
            leaving,
            characters,
            vehicles,
            parked,
            damage,
            events: _,
        } = self;
        let hasher = &mut Xxh3::new();
        (tick, round, live, vehicle_collisions, random.clone().next_u64(), elements.switches(), cooldowns, parked)
            .hash(hasher);
        (players.last_id(), characters.last_id(), vehicles.last_id(), leaving).hash(hasher);
        elements.hash_placements(hasher);
        players.values().for_each(|player| hash_player(player, hasher));
        characters.values().for_each(|character| hash_character(character, hasher));
        for vehicle in vehicles.values() {
            let body = &physics.bodies[vehicle.body];
            (bits(body.angvel()), body.is_sleeping()).hash(hasher);
            hash_vehicle(vehicle, hasher);
        }
        for Damage { target, amount, attacker, cause } in damage {
            (target, amount.to_bits(), attacker, cause).hash(hasher);
        }
        hasher.digest()
    }
}

fn hash_player(player: &Player, hasher: &mut impl Hasher) {
    let Player {
        id,
        name,
        key,
        is_bot,
        team,
        character,
        checkpoints,
        frozen,
        goal,
        next_checkpoint,
        input,
        previous_input,
        given_vehicle,
    } = player;
    (id, name, key, is_bot, team, character, checkpoints, frozen).hash(hasher);
    (goal.map(bits), next_checkpoint, input, previous_input, given_vehicle).hash(hasher);
}

fn hash_character(character: &Character, hasher: &mut impl Hasher) {
    let Character { id, player, body, health, seat, definition: _, feet, respawn_at, toucher } = character;
    (id, player, body, health.to_bits(), seat, bits(*feet), respawn_at).hash(hasher);
    toucher.hash(hasher);
}

fn hash_vehicle(vehicle: &Vehicle, hasher: &mut impl Hasher) {
    let Vehicle {
        id,
        vehicle_id,
        element_id,
        pose,
        velocity,
        health,
        nitro,
        boosting,
        steering,
        locked,
        frozen,
        definition: _,
        paint,
        seats,
        body: _,
        wheels,
        toucher,
    } = vehicle;
    (id, vehicle_id, element_id, boosting, locked, frozen, paint, seats).hash(hasher);
    (bits(pose.translation), pose.rotation.to_array().map(f32::to_bits), bits(*velocity)).hash(hasher);
    (health.to_bits(), nitro.to_bits(), steering.to_bits()).hash(hasher);
    wheels.iter().for_each(|wheels| wheels.hash(hasher));
    toucher.hash(hasher);
}
