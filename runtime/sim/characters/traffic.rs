//! What vehicles do to people on foot: shoving them, running them over, and ending up on top of them.

use rapier3d::glamx::Vec3;
use rapier3d::parry::bounding_volume::{Aabb, BoundingVolume};

use super::Activity;
use super::obstacles::Piece;
use crate::physics::CHARACTERS;
use crate::work::StageLimit;
use crate::{CharacterId, Entity, Sim, VehicleId};

/// How deep in a vehicle's box a character counts as inside it, in metres.
const INSIDE: f32 = 0.08;
/// A shove to the side and a throw into the air, as shares of the closing speed, and the most that the throw comes to.
const ASIDE: f32 = 0.6;
const UPWARD: f32 = 0.2;
const HIGHEST_THROW: f32 = 5.0;
/// The work of testing a vehicle against a character.
const ENCOUNTER_WORK: usize = 40;

impl Sim {
    /// Each vehicle, with each character on foot that it may meet within `dt` seconds.
    fn encounters(&self, dt: f32, limit: StageLimit) -> Vec<(VehicleId, CharacterId)> {
        let mut pairs = Vec::new();
        let on_foot = self.characters.values().filter(|character| character.seat.is_none());
        let Some(top_speed) = on_foot.map(|character| character.velocity.length()).reduce(f32::max) else {
            return pairs;
        };
        for vehicle in self.vehicles.values().filter(|vehicle| !self.physics.is_set_aside(vehicle.body)) {
            if self.work().is_past(limit) {
                break;
            }
            let now = Aabb::from_half_extents(Vec3::ZERO, vehicle.half_extents()).transform_by(&vehicle.pose);
            let swept = now.merged(&now.translated(vehicle.velocity * dt)).loosened(top_speed * dt);
            pairs.extend(self.entities_in(swept, CHARACTERS).filter_map(Entity::character).map(|id| (vehicle.id, id)));
        }
        pairs
    }

    /// Sweeps vehicles through the tick before physics does, so that none passes through anyone at any speed.
    pub(crate) fn hit_pedestrians(&mut self) {
        let limit = self.work().stage_limit();
        for (vehicle, character) in self.encounters(self.rules.dt(), limit) {
            if self.must_stop(limit) {
                return;
            }
            self.hit(vehicle, character);
            self.free_from(vehicle, character);
        }
    }

    fn hit(&mut self, by: VehicleId, id: CharacterId) {
        let (vehicle, character) = (&self.vehicles[by], &self.characters[id]);
        let is_spared = matches!(character.activity, Activity::Down { spared_by, .. } if spared_by == Some(by));
        let motion = (character.velocity - vehicle.velocity) * self.rules.dt();
        let met = Piece::cuboid(vehicle.pose, vehicle.half_extents()).cast(
            character.capsule(),
            character.motion.feet,
            motion,
            1.0,
        );
        // One who lands or stands on the roof rides along.
        let Some((_, contact)) = met.filter(|(_, it)| it.normal.y < 0.7 && character.health > 0.0 && !is_spared) else {
            return;
        };
        // Walking into a vehicle is stopped by the character's own cast, so only running away counts.
        let speed = vehicle.velocity.dot(contact.normal);
        let (closing, body) = (speed - character.velocity.dot(contact.normal).max(0.0), character.definition.clone());
        let lacking = |push: Vec3| contact.normal * (speed - push.dot(contact.normal)).max(0.0);
        let right = vehicle.velocity.cross(Vec3::Y).normalize_or_zero();
        let aside = right * right.dot(character.motion.feet - vehicle.pose.translation).signum();

        if f64::from(closing) >= body.impact.shove_speed {
            let throw = lacking(character.motion.push) + (Vec3::Y + aside) * (closing * UPWARD).min(HIGHEST_THROW);
            let share = (body.mass / (body.mass + vehicle.definition.mass)) as f32;
            self.set_vehicle_velocity(by, vehicle.velocity - contact.normal * closing * share);
            self.characters[id].shove(throw);
            self.knock_down(id, body.down.ragdoll, None, Some(by));
            let amount = ((f64::from(closing) - body.impact.shove_speed) * body.impact.damage).round();
            self.hurt(Entity::Character(id), amount, Some(self.blame(Entity::Vehicle(by))), "vehicle");
        } else if character.is_up() && speed > 0.2 {
            let push = character.motion.push;
            let shove = lacking(push) + aside * (speed.min(4.0) * ASIDE - push.dot(aside)).max(0.0);
            self.characters[id].shove(shove.with_y(0.0));
        }
    }

    /// Sets down beside its vehicle each character that has been pushed into one, or has got up under it.
    pub(crate) fn free_the_trapped(&mut self) {
        let limit = self.work().stage_limit();
        for (vehicle, character) in self.encounters(0.0, limit) {
            if self.must_stop(limit) {
                return;
            }
            self.free_from(vehicle, character);
        }
    }

    fn free_from(&mut self, vehicle: VehicleId, id: CharacterId) {
        self.work().add(ENCOUNTER_WORK);
        let (vehicle, character) = (&self.vehicles[vehicle], &self.characters[id]);
        let contact =
            Piece::cuboid(vehicle.pose, vehicle.half_extents()).contact(character.capsule(), character.motion.feet);
        if character.is_up()
            && contact.gap < -INSIDE
            && let Some(feet) = self.room_around(vehicle, character)
        {
            self.place_character(id, feet);
        }
    }
}
