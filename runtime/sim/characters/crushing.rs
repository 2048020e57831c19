//! What moving objects do to people on foot: they push them along, and crush those who cannot give way.

use std::f32::consts::TAU;

use rapier3d::glamx::{Quat, Vec3};
use rapier3d::parry::bounding_volume::{Aabb, BoundingVolume};
use rapier3d::prelude::{ColliderHandle, RigidBodyHandle};

use super::Character;
use super::obstacles::{Capsule, Obstacles};
use super::stride::{Gait, Walker};
use crate::physics::{CHARACTERS, VEHICLES, WORLD};
use crate::{CharacterId, Entity, Sim};

/// How deep an object may press into a character, in metres.
const SQUEEZE: f32 = 0.05;
/// How far a character is pushed aside at most, and the steps in which room is looked for, in metres.
const ASIDE: f32 = 2.5;
const ASIDE_STEP: f32 = 0.125;
const DIRECTIONS: u32 = 16;

/// One object's move in this tick, as it concerns one character.
struct Press<'a> {
    /// The object where it is now, and the rest of the map where it will be.
    object: Obstacles<'a>,
    others: Walker<'a>,
    /// How far the object moves at the place where the character is.
    shift: Vec3,
}

impl Press<'_> {
    /// How far a character at `feet` must move to stay clear of the object.
    fn push(&self, feet: Vec3) -> Vec3 {
        let Some((share, contact)) = self.object.cast(feet, -self.shift) else { return Vec3::ZERO };
        contact.normal * (self.shift.dot(contact.normal) * (1.0 - share) - contact.gap.min(0.0))
    }

    /// Where the object pushes a character at `feet`, unless that would squeeze it against something else.
    fn pushed(&self, feet: Vec3) -> Option<Vec3> {
        let (direction, distance) = self.push(feet).normalize_and_length();
        let (pushed, _) = self.others.glide(feet, direction * distance);
        let gained = (pushed - feet).dot(direction);
        (distance - gained <= SQUEEZE).then_some(pushed)
    }

    /// The nearest place beside the object's way that a character at `feet` can reach.
    fn room_aside(&self, feet: Vec3) -> Option<Vec3> {
        let away = self.push(feet).normalize_or_zero();
        for step in 1..=(ASIDE / ASIDE_STEP) as u32 {
            for turn in 0..DIRECTIONS {
                let direction = Quat::from_rotation_y(TAU * turn as f32 / DIRECTIONS as f32) * Vec3::X;
                // The way aside must not lead through the object.
                if direction.dot(away) < -0.01 {
                    continue;
                }
                let (place, _) = self.others.glide(feet, direction * step as f32 * ASIDE_STEP);
                if self.push(place) == Vec3::ZERO && self.object.is_clear(place) {
                    return Some(place);
                }
            }
        }
        None
    }
}

impl Sim {
    /// Sweeps each movable object through the tick before characters walk, so that none swallows a character.
    pub(crate) fn push_characters(&mut self) {
        let dt = self.rules.dt();
        self.release_the_crushed();
        let limit = self.work().stage_limit();
        for body in self.moving_objects() {
            let collider = &self.physics.colliders[self.physics.bodies[body].colliders()[0]];
            let region = collider.compute_swept_aabb(&self.physics.pose_after(body, dt));
            for id in self.entities_in(region, CHARACTERS).filter_map(Entity::character) {
                if self.must_stop(limit) {
                    return;
                }
                self.press(id, body);
            }
        }
    }

    /// Lets go of those whom a script has kept alive, and of the dead once the object has moved off them.
    fn release_the_crushed(&mut self) {
        for character in self.characters.values_mut().filter(|character| character.is_crushed) {
            let capsule = character.capsule();
            let feet = character.motion.feet;
            let is_clear = Obstacles::within(&self.physics, capsule, capsule.aabb(feet), WORLD, None).is_clear(feet);
            character.is_crushed = character.health == 0.0 && !is_clear;
        }
    }

    fn press(&mut self, id: CharacterId, body: RigidBodyHandle) {
        let character = &self.characters[id];
        if character.is_crushed {
            return;
        }
        let feet = character.motion.feet;
        let object = self.physics.bodies[body].colliders()[0];
        let press = self.press_on(character, character.capsule(), object, body);
        let place = match press.pushed(feet) {
            // One who stands on the object is carried by its own stride.
            Some(_) if character.motion.footing.is_some_and(|footing| footing.collider == object) => return,
            Some(place) => Some(place),
            None => press.room_aside(feet),
        };
        drop(press);
        if let Some(place) = place {
            if place != feet {
                self.characters[id].motion.feet = place;
                self.sync_body(id);
            }
            return;
        }
        let crouched = Capsule::of(&character.definition, true);
        if self.press_on(character, crouched, object, body).pushed(feet).is_some() {
            let character = &mut self.characters[id];
            character.crouching = true;
            character.embody(&mut self.physics);
        } else {
            self.hurt(Entity::Character(id), character.health + character.armor, None, "crush");
            self.characters[id].is_crushed = true;
        }
    }

    fn press_on(
        &self,
        character: &Character,
        capsule: Capsule,
        object: ColliderHandle,
        body: RigidBodyHandle,
    ) -> Press<'_> {
        let dt = self.rules.dt();
        let feet = character.motion.feet;
        let shift = self.physics.shift_of(body, capsule.centre(feet), dt);
        let region: Aabb = capsule.aabb(feet).loosened(shift.length() + ASIDE);
        let meets = if character.is_up() { WORLD | VEHICLES } else { WORLD };
        let others = Obstacles::within(&self.physics, capsule, region, meets, Some(dt)).without(|it| it == object);
        Press {
            object: Obstacles::within(&self.physics, capsule, region, WORLD, None).without(|it| it != object),
            others: Walker { obstacles: others, gait: Gait::of(&character.definition) },
            shift,
        }
    }
}
