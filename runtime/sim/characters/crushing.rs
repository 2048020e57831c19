//! What moving objects do to people on foot: they push them along, and crush those who cannot give
//! way.

use std::f32::consts::TAU;

use rapier3d::glamx::{Quat, Vec3};
use rapier3d::parry::bounding_volume::{Aabb, BoundingVolume};
use rapier3d::prelude::{ColliderHandle, RigidBodyHandle};

use super::CharacterState;
use super::obstacles::{Capsule, Obstacles};
use super::stride::{Gait, Walker};
use crate::physics::{CHARACTERS, Physics, WORLD};
use crate::{CharacterId, Entities, Entity, Equipment, Health, Sim};

/// How deep an object may press into a character, in metres.
const SQUEEZE: f32 = 0.05;
/// How far a character is pushed aside at most, and the steps in which room is looked for, in
/// metres.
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
        let Some((share, contact)) = self.object.cast(feet, -self.shift) else {
            return Vec3::ZERO;
        };
        contact.normal * (self.shift.dot(contact.normal) * (1.0 - share) - contact.gap.min(0.0))
    }

    /// Where the object pushes a character at `feet`, unless that would squeeze it against
    /// something else.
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
                let direction =
                    Quat::from_rotation_y(TAU * turn as f32 / DIRECTIONS as f32) * Vec3::X;
                // The way aside must not lead through the object.
                if direction.dot(away) < -0.01 {
                    continue;
                }
                let (place, _) = self
                    .others
                    .glide(feet, direction * step as f32 * ASIDE_STEP);
                if self.push(place) == Vec3::ZERO && self.object.is_clear(place) {
                    return Some(place);
                }
            }
        }
        None
    }
}

/// Lets go of the crushed whom a script has kept alive, and of the dead once the object has moved
/// off them.
pub(crate) fn release_crushed_characters(entities: &mut Entities, physics: &Physics) {
    for (character, health) in entities.query_mut::<(&mut CharacterState, &Health)>() {
        if character.is_crushed {
            let capsule = character.capsule();
            let feet = character.motion.feet;
            let is_clear =
                Obstacles::within(physics, capsule, capsule.aabb(feet), WORLD, None).is_clear(feet);
            character.is_crushed = !health.is_alive() && !is_clear;
        }
    }
}

/// Sweeps each movable object through the tick before characters walk, so that none swallows a
/// character.
pub(crate) fn push_characters(sim: &mut Sim) {
    let limit = sim.work().stage_limit();
    for body in sim.moving_objects() {
        let collider = &sim.physics.colliders[sim.physics.collider_of(body)];
        let region = collider.compute_swept_aabb(&sim.physics.pose_after(body, sim.rules.dt()));
        for id in sim
            .entities_in(region, CHARACTERS)
            .filter_map(Entity::character)
        {
            if sim.work().must_stop(limit) {
                return;
            }
            sim.press(id, body);
        }
    }
}

impl Sim {
    /// Lets an object push a character along or aside, or make it crouch. If none of those helps,
    /// it crushes it.
    fn press(&mut self, id: CharacterId, body: RigidBodyHandle) {
        let character = &self.entities[id];
        if character.is_crushed {
            return;
        }
        let feet = character.motion.feet;
        let object = self.physics.collider_of(body);
        let press = self.press_on(character, character.capsule(), object, body);
        let place = match press.pushed(feet) {
            // A character that stands on the object is carried by its own stride.
            Some(_)
                if character
                    .motion
                    .footing
                    .is_some_and(|footing| footing.collider == object) =>
            {
                return;
            }
            Some(place) => Some(place),
            None => press.room_aside(feet),
        };
        drop(press);
        if let Some(place) = place {
            if place != feet {
                self.shift_character(id, place);
            }
            return;
        }
        let crouched = Capsule::of(&character.definition, true);
        if self
            .press_on(character, crouched, object, body)
            .pushed(feet)
            .is_some()
        {
            self.entities[id].crouching = true;
            self.rebuild_character_body(id);
        } else {
            let fatal = self.entities.health(id) + self.entities.of::<Equipment>(id).armor;
            self.hurt(Entity::Character(id), fatal, None, "crush");
            self.entities[id].is_crushed = true;
        }
    }

    fn press_on(
        &self,
        character: &CharacterState,
        capsule: Capsule,
        object: ColliderHandle,
        body: RigidBodyHandle,
    ) -> Press<'_> {
        let dt = self.rules.dt();
        let feet = character.motion.feet;
        let shift = self.physics.shift_of(body, capsule.centre(feet), dt);
        let region: Aabb = capsule.aabb(feet).loosened(shift.length() + ASIDE);
        let others = Obstacles::within(
            &self.physics,
            capsule,
            region,
            character.obstacle_groups(),
            Some(dt),
        );
        let map = Obstacles::within(&self.physics, capsule, region, WORLD, None);
        Press {
            object: map.without(|collider| collider != object),
            others: Walker {
                obstacles: others.without(|collider| collider == object),
                gait: Gait::of(&character.definition),
            },
            shift,
        }
    }
}
