//! A hash of the world's state, to tell whether two runs agree.
//!
//! A struct is either serialised whole or taken apart without `..`, so that a new field cannot be left out unnoticed.

use std::hash::{Hash, Hasher};

use rand_pcg::rand_core::Rng;
use rapier3d::glamx::Vec3;
use serde::Serialize;
use xxhash_rust::xxh3::Xxh3;

use super::{Sim, Vehicle};

fn bits(vector: Vec3) -> [u32; 3] {
    vector.to_array().map(f32::to_bits)
}

fn feed(value: impl Serialize, hasher: &mut Xxh3) {
    hasher.update(&postcard::to_stdvec(&value).expect("a vector takes any bytes"));
}

impl Sim {
    /// A hash of everything that changes in play. It is the same in every process.
    pub fn hash(&self) -> u64 {
        let Self {
            rules: _,
            tick,
            round,
            round_began,
            live,
            vehicle_collisions,
            random,
            physics,
            elements,
            fixtures,
            swinging,
            cooldowns,
            withheld,
            turns,
            spawn_patch,
            spawn_rules: _,
            players,
            leaving,
            characters,
            vehicles,
            drops,
            projectiles,
            traces: _,
            last_trace,
            placed,
            arrivals,
            visits,
            spot_searches,
            spared,
            damage,
            events: _,
            tape: _,
            toucher_bytes: _,
            is_overloaded: _,
        } = self;
        let hasher = &mut Xxh3::new();
        (tick, round, round_began, live, vehicle_collisions, random.clone().next_u64(), elements.switches())
            .hash(hasher);
        (swinging, cooldowns, withheld, turns, placed, arrivals, visits, spot_searches, spared).hash(hasher);
        (players.last_id(), characters.last_id(), vehicles.last_id(), drops.last_id(), last_trace, leaving)
            .hash(hasher);
        elements.hash_placements(hasher);
        feed((fixtures, spawn_patch, projectiles, damage), hasher);
        feed((players.values().collect::<Vec<_>>(), characters.values().collect::<Vec<_>>()), hasher);
        feed(drops.values().collect::<Vec<_>>(), hasher);
        characters.values().for_each(|character| character.toucher.hash(hasher));
        for vehicle in vehicles.values() {
            let body = &physics.bodies[vehicle.body];
            (bits(body.angvel()), body.is_sleeping()).hash(hasher);
            hash_vehicle(vehicle, hasher);
        }
        hasher.digest()
    }

    /// A hash of where every vehicle and character is, which is cheap enough for every tick.
    pub fn motion_digest(&self) -> u32 {
        let vehicles = self.vehicles.values().map(|vehicle| vehicle.pose.translation);
        let walkers = self.characters.values().filter(|it| it.seat.is_none()).map(|it| self.character_position(it));
        let mix =
            |digest: u64, word: u32| (digest ^ u64::from(word)).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(32);
        vehicles.chain(walkers).flat_map(bits).fold(0, mix) as u32
    }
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
        is_pinned,
        definition: _,
        paint,
        is_resprayed,
        seats,
        rescued_at,
        body: _,
        wheels,
        toucher,
    } = vehicle;
    (id, vehicle_id, element_id, boosting, locked, frozen, is_pinned, paint, is_resprayed, seats).hash(hasher);
    (bits(pose.translation), pose.rotation.to_array().map(f32::to_bits), bits(*velocity)).hash(hasher);
    (health.to_bits(), nitro.to_bits(), steering.to_bits()).hash(hasher);
    rescued_at.map(bits).hash(hasher);
    wheels.iter().for_each(|wheels| wheels.hash(hasher));
    toucher.hash(hasher);
}
