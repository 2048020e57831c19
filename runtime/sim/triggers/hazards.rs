//! Jump pads, teleports and hurt volumes. They act on vehicles and characters alike.

use rapier3d::glamx::{Quat, Vec3};

use super::{Latch, Touch};
use crate::{Entity, Event, Sim};
use modloom_content::limits;

/// The least that a jump pad throws upward, in metres. Its target may be no higher than the pad.
const LEAST_RISE: f32 = 0.5;

/// The velocity that carries something from `from` to an apex at `target`.
pub fn launch(from: Vec3, target: Vec3, gravity: f32) -> Vec3 {
    let (way, gravity) = (target - from, gravity.max(0.1));
    let rise = way.y.max(LEAST_RISE);
    let seconds = |height: f32| (2.0 * height / gravity).sqrt();
    let flight = seconds(rise) + seconds(rise - way.y);
    (way / flight).with_y(gravity * seconds(rise)).clamp_length_max(limits::SPEED as f32)
}

impl Sim {
    /// Throws what enters a pad, and again whenever that is back on the ground inside it.
    pub(super) fn touch_jump_pad(&mut self, touch: &Touch, target: Vec3) {
        let velocity = launch(self.position(touch.entity), target, self.rules.gravity);
        match touch.entity {
            Entity::Vehicle(id) if touch.is_new || self.vehicles[id].is_grounded() => {
                self.set_vehicle_velocity(id, velocity)
            }
            Entity::Character(id) if touch.is_new || self.characters[id].is_grounded() => {
                self.set_character_velocity(id, velocity)
            }
            _ => {}
        }
    }

    pub(super) fn touch_teleport(&mut self, touch: &Touch, target: Vec3, yaw: Option<f32>) {
        self.set_latch(touch, Latch::Fired);
        // One who arrives inside another teleport has to leave it first, so that two can lead into each other.
        if self.arrivals.contains(&(touch.entity, self.tick)) {
            return;
        }
        self.arrivals.push((touch.entity, self.tick.after(1)));
        let heading = yaw.map(|yaw| Quat::from_rotation_y(yaw.to_radians()));
        let turned = |velocity: Vec3| {
            heading.map_or(velocity, |it| (it * Vec3::NEG_Z * velocity.with_y(0.0).length()).with_y(velocity.y))
        };
        match touch.entity {
            Entity::Vehicle(id) => {
                let vehicle = &self.vehicles[id];
                let (velocity, centre) = (turned(vehicle.velocity), target + Vec3::Y * vehicle.half_extents().y);
                self.place_vehicle(id, centre, heading.unwrap_or(vehicle.pose.rotation));
                self.set_vehicle_velocity(id, velocity);
            }
            Entity::Character(id) => {
                self.place_character(id, target);
                let character = &mut self.characters[id];
                (character.motion.push, character.velocity) =
                    (turned(character.motion.push), turned(character.velocity));
                yaw.into_iter().for_each(|yaw| self.turn_character(id, yaw));
            }
        }
        let element_id = self.descriptor(touch.element).id.clone();
        let (player, character, vehicle) = self.parties(touch.entity);
        self.announce(Event::Teleported { element_id, player, character, vehicle });
    }

    pub(super) fn touch_hurt(&mut self, touch: &Touch, damage: f64, interval: f64) {
        let next = self.after(interval);
        if let std::collections::btree_map::Entry::Vacant(spared) = self.spared.entry((touch.entity, touch.element)) {
            spared.insert(next);
            self.hurt(touch.entity, damage, None, "hurt");
        }
    }

    pub(super) fn forget_old_hazards(&mut self) {
        self.arrivals.retain(|(_, tick)| *tick >= self.tick);
        self.spared.retain(|_, until| *until > self.tick);
    }
}
