//! What vehicles do to people on foot: shoving them, running them over, and ending up on top of
//! them.

use rapier3d::glamx::Vec3;
use rapier3d::parry::bounding_volume::{Aabb, BoundingVolume};

use super::obstacles::Piece;
use super::{Activity, CharacterState};
use crate::bodies::RigidBody;
use crate::physics::CHARACTERS;
use crate::work::StageLimit;
use crate::{CharacterId, Entity, Sim, VehicleId, VehicleState};

/// How deep in a vehicle's box a character counts as inside it, in metres.
const INSIDE: f32 = 0.08;
/// How fast a character is shoved to the side, as a share of the vehicle's speed.
const ASIDE: f32 = 0.6;
/// How fast a character is thrown into the air, as a share of the closing speed.
const UPWARD: f32 = 0.2;
/// The fastest that such a throw is, in metres a second.
const HIGHEST_THROW: f32 = 5.0;
/// The work of testing a vehicle against a character.
const ENCOUNTER_WORK: usize = 40;

/// Sweeps vehicles through the tick before physics does, so that none passes through anyone at any
/// speed.
pub(crate) fn hit_pedestrians(sim: &mut Sim) {
    let limit = sim.work().stage_limit();
    for (vehicle, character) in sim.encounters(sim.rules.dt(), limit) {
        if sim.work().must_stop(limit) {
            return;
        }
        sim.hit(vehicle, character);
        sim.free_from(vehicle, character);
    }
}

/// Sets down beside its vehicle each character that has been pushed into one, or has got up under
/// it.
pub(crate) fn free_trapped_characters(sim: &mut Sim) {
    let limit = sim.work().stage_limit();
    for (vehicle, character) in sim.encounters(0.0, limit) {
        if sim.work().must_stop(limit) {
            return;
        }
        sim.free_from(vehicle, character);
    }
}

impl VehicleState {
    /// Returns the vehicle's whole box, as an obstacle for characters.
    fn as_obstacle(&self) -> Piece<'static> {
        Piece::cuboid(self.pose, self.half_extents())
    }
}

impl Sim {
    /// Lists each vehicle with each character on foot that it may meet within `dt` seconds.
    fn encounters(&self, dt: f32, limit: StageLimit) -> Vec<(VehicleId, CharacterId)> {
        let mut pairs = Vec::new();
        if self.vehicles().len() == 0 {
            return pairs;
        }
        let mut on_foot = self.entities.query::<(&CharacterState, &RigidBody)>();
        let speeds = on_foot
            .iter()
            .map(|(character, _)| character.velocity.length());
        let Some(top_speed) = speeds.reduce(f32::max) else {
            return pairs;
        };
        for vehicle in self.entities.in_order::<VehicleId, VehicleState>() {
            if self.work().is_past(limit) {
                break;
            }
            if self
                .physics
                .is_set_aside(self.entities.body_handle(vehicle.id))
            {
                continue;
            }
            let now = Aabb::from_half_extents(Vec3::ZERO, vehicle.half_extents())
                .transform_by(&vehicle.pose);
            let swept = now
                .merged(&now.translated(vehicle.velocity * dt))
                .loosened(top_speed * dt);
            for character in self
                .entities_in(swept, CHARACTERS)
                .filter_map(Entity::character)
            {
                pairs.push((vehicle.id, character));
            }
        }
        pairs
    }

    /// Lets a vehicle that meets a character in this tick shove it, or run it over if it is fast.
    fn hit(&mut self, by: VehicleId, id: CharacterId) {
        let vehicle = &self.entities[by];
        let character = &self.entities[id];
        let is_spared =
            matches!(character.activity, Activity::Down { spared_by, .. } if spared_by == Some(by));
        if is_spared || !self.entities.is_alive(id) {
            return;
        }
        let feet = character.motion.feet;
        let motion = (character.velocity - vehicle.velocity) * self.rules.dt();
        let Some((_, contact)) = vehicle
            .as_obstacle()
            .cast(character.capsule(), feet, motion, 1.0)
        else {
            return;
        };
        // A character that lands or stands on the roof rides along.
        if contact.normal.y >= 0.7 {
            return;
        }

        // Walking into a vehicle is stopped by the character's own cast, so only running away
        // counts.
        let speed = vehicle.velocity.dot(contact.normal);
        let closing = speed - character.velocity.dot(contact.normal).max(0.0);
        let push = character.motion.push;
        let to_keep_ahead = contact.normal * (speed - push.dot(contact.normal)).max(0.0);
        let right = vehicle.velocity.cross(Vec3::Y).normalize_or_zero();
        let aside = right * right.dot(feet - vehicle.pose.translation).signum();
        let body = character.definition.clone();

        if f64::from(closing) >= body.impact.shove_speed {
            let throw = to_keep_ahead + (Vec3::Y + aside) * (closing * UPWARD).min(HIGHEST_THROW);
            let share = (body.mass / (body.mass + vehicle.definition.mass)) as f32;
            self.set_vehicle_velocity(by, vehicle.velocity - contact.normal * closing * share);
            self.entities[id].shove(throw);
            self.knock_down(id, body.down.ragdoll, None, Some(by));
            let amount =
                ((f64::from(closing) - body.impact.shove_speed) * body.impact.damage).round();
            self.hurt(
                Entity::Character(id),
                amount,
                Some(self.entities.blame(Entity::Vehicle(by))),
                "vehicle",
            );
        } else if character.is_up() && speed > 0.2 {
            let shove = to_keep_ahead + aside * (speed.min(4.0) * ASIDE - push.dot(aside)).max(0.0);
            self.entities[id].shove(shove.with_y(0.0));
        }
    }

    /// Sets a character that stands inside a vehicle down beside it.
    fn free_from(&mut self, vehicle: VehicleId, id: CharacterId) {
        self.work().add(ENCOUNTER_WORK);
        let vehicle = &self.entities[vehicle];
        let character = &self.entities[id];
        let contact = vehicle
            .as_obstacle()
            .contact(character.capsule(), character.motion.feet);
        if character.is_up()
            && contact.gap < -INSIDE
            && let Some(feet) = self.room_around(vehicle, character)
        {
            self.place_character(id, feet);
        }
    }
}
