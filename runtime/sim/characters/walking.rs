//! Each character's part in a tick: its input before the physics step, and what pushed it after.

use modloom_content::limits;
use rapier3d::glamx::{Pose3, Vec3};
use rapier3d::prelude::Group;

use super::lifecycle::create_body;
use super::obstacles::{Capsule, Obstacles};
use super::stride::{Gait, Motion, Walker};
use super::{Activity, CharacterState, Controller, Equipment};
use crate::bodies::RigidBody;
use crate::elements::Elements;
use crate::entities::View;
use crate::physics::{Physics, VEHICLES, WORLD};
use crate::triggers::Toucher;
use crate::{Button, CharacterId, Controls, Entities, Health, Player, Rules, Tick, VehicleState};

/// A shove slower than this wears off as if it were this fast, and so comes to an end. It is in
/// metres a second.
const STOPPING_SPEED: f32 = 1.5;

/// Fixes the input that each character heeds in this tick.
pub(crate) fn take_inputs(entities: &mut Entities) {
    let access = entities.access();
    let mut characters = access.view::<(&mut CharacterState, &Controller)>();
    let players = access.view::<&Player>();
    for entity in access.in_order::<CharacterId>() {
        let Some((character, controller)) = characters.get_mut(entity) else {
            continue;
        };
        character.previous_input = character.input;
        character.input = match character.player.and_then(|id| players.get(id)) {
            Some(player) => player.input(),
            None => controller.scripted_input,
        };
    }
}

/// Moves each character on foot by its input and its push. Its rigid body gets the velocity that
/// takes it there.
pub(crate) fn walk_characters(
    entities: &mut Entities,
    physics: &mut Physics,
    rules: &Rules,
    elements: &Elements,
    tick: Tick,
) {
    let access = entities.access();
    let mut on_foot = access.view::<(
        &mut CharacterState,
        &mut RigidBody,
        &mut Toucher,
        &Health,
        &Equipment,
    )>();
    let vehicles = access.view::<&VehicleState>();
    let dt = rules.dt();
    let kill_height = rules.kill_height(elements);
    let limit = physics.work.stage_limit();
    for entity in access.in_order::<CharacterId>() {
        let Some((character, body, toucher, health, equipment)) = on_foot.get_mut(entity) else {
            continue;
        };
        if physics.is_set_aside(body.handle) {
            continue;
        }
        if physics.work.must_stop(limit) {
            physics.bodies[body.handle].set_linvel(Vec3::ZERO, false);
            continue;
        }
        if character.update_crouch(physics, dt) {
            physics.remove_body(body.handle);
            *body = create_body(character, toucher, physics);
        }

        // A character that is lost stays where it was lost, so that its position stays within
        // bounds.
        let is_lost = character.motion.feet.y < kill_height && !health.is_alive();
        let carried = character.shift_by_platform(physics, dt);
        let mut motion = character.motion;
        if !is_lost && !character.is_crushed {
            let speed_factor = equipment.factor(rules, tick, |powerup| powerup.speed_factor);
            let own_velocity = character.own_velocity(speed_factor, &vehicles, dt);
            motion = character.stride(own_velocity, carried, physics, rules);
        }
        if let Activity::Cover(cover) = &mut character.activity {
            cover.carry(carried);
        }
        character.velocity = (motion.feet - character.motion.feet) / dt;
        character.motion = motion;

        let body = &mut physics.bodies[body.handle];
        let velocity = (motion.feet - body.translation()) / dt;
        body.set_linvel(velocity, velocity != Vec3::ZERO);
    }
}

/// Moves each character on foot as far as the physics step has pushed its body, where the map lets
/// it go.
pub(crate) fn apply_pushes(entities: &mut Entities, physics: &mut Physics) {
    let access = entities.access();
    let mut on_foot = access.view::<(&mut CharacterState, &RigidBody)>();
    let limit = physics.work.stage_limit();
    for entity in access.in_order::<CharacterId>() {
        let Some((character, body)) = on_foot.get_mut(entity) else {
            continue;
        };
        if physics.is_set_aside(body.handle) {
            continue;
        }
        if physics.work.must_stop(limit) {
            return;
        }
        let pushed = physics.bodies[body.handle].translation() - character.motion.feet;
        if pushed.length() < 1e-3 {
            continue;
        }
        let mut sideways = pushed.with_y(0.0);
        if sideways.length() <= 1e-4 {
            // Physics pushes characters in exactly the same place along their axes. They part
            // sideways instead, and at different speeds, so that a heap of them comes apart too.
            let share = if character.id.0 % 3 == 0 { 0.5 } else { 1.0 };
            sideways = Vec3::X * pushed.y * share;
        }
        let (feet, _) = character
            .walker(physics, sideways, None)
            .glide(character.motion.feet, sideways);
        character.motion.feet = feet;
        physics.teleport(body.handle, Pose3::from_translation(feet));
    }
}

impl CharacterState {
    /// Returns the way that the character's input leads, up to 1 long.
    pub(super) fn wish(&self) -> Vec3 {
        let Controls { forward, right, .. } = self.input.into();
        self.heading() * Vec3::new(right, 0.0, -forward).clamp_length_max(1.0)
    }

    /// Returns the groups that stop the character. Vehicles drive over one that is down.
    pub(super) fn obstacle_groups(&self) -> Group {
        if self.is_up() {
            WORLD | VEHICLES
        } else {
            WORLD
        }
    }

    /// Crouches the character, or stands it up if there is room. Says whether it changed, and so
    /// needs a new body.
    pub(super) fn update_crouch(&mut self, physics: &Physics, dt: f32) -> bool {
        let wants_to_crouch = match &self.activity {
            Activity::Down { .. } => true,
            Activity::Cover(cover) => cover.crouches(),
            Activity::Free | Activity::Boarding(_) | Activity::PickingLock { .. } => {
                self.input.holds(Button::Crouch)
            }
        };
        if wants_to_crouch == self.crouching {
            return false;
        }
        if !wants_to_crouch {
            let standing = Capsule::of(&self.definition, false);
            let feet = self.motion.feet;
            if !Obstacles::within(physics, standing, standing.aabb(feet), WORLD, Some(dt))
                .is_clear(feet)
            {
                return false;
            }
        }
        self.crouching = wants_to_crouch;
        true
    }

    /// Returns the velocity that the character gives itself. `speed_factor` is that of its
    /// powerups.
    fn own_velocity(&self, speed_factor: f64, vehicles: &View<'_, &VehicleState>, dt: f32) -> Vec3 {
        let body = &self.definition;
        let toward = |goal: Vec3, speed: f64| {
            ((goal - self.motion.feet).with_y(0.0) / dt).clamp_length_max(speed as f32)
        };
        match &self.activity {
            Activity::Free => {
                let pace = if self.crouching {
                    body.crouch
                } else if self.input.holds(Button::Sprint) {
                    body.sprint
                } else {
                    body.walk
                };
                self.wish() * (pace * speed_factor).min(limits::SPEED) as f32
            }
            Activity::Boarding(boarding) => {
                let waypoint = vehicles
                    .get(boarding.vehicle)
                    .and_then(|vehicle| boarding.next_waypoint(self, vehicle));
                waypoint.map_or(Vec3::ZERO, |waypoint| toward(waypoint, body.walk))
            }
            Activity::Cover(cover) => toward(cover.place(), body.sprint.max(body.cover.pace)),
            Activity::PickingLock { .. } | Activity::Down { .. } => Vec3::ZERO,
        }
    }

    /// Returns how far what the character stands on takes it in this tick.
    fn shift_by_platform(&self, physics: &Physics, dt: f32) -> Vec3 {
        let platform = self
            .motion
            .footing
            .and_then(|footing| physics.colliders.get(footing.collider)?.parent());
        platform.map_or(Vec3::ZERO, |platform| {
            physics.shift_of(platform, self.motion.feet, dt)
        })
    }

    /// Returns the character's motion after this tick.
    fn stride(
        &self,
        own_velocity: Vec3,
        carried: Vec3,
        physics: &Physics,
        rules: &Rules,
    ) -> Motion {
        let dt = rules.dt();
        let mut motion = self.motion;
        let is_standing = motion.footing.is_some() && motion.push.y <= 0.0;
        if is_standing && self.input.holds(Button::Jump) && self.is_free() {
            motion.push.y = self.definition.jump as f32;
        } else if is_standing {
            let loss =
                motion.push.length().max(STOPPING_SPEED) * self.definition.friction as f32 * dt;
            motion.push = motion.push.move_towards(Vec3::ZERO, loss);
        }
        // Half of gravity comes before the move and half after, which makes an arc the same at any
        // tick rate.
        let fall = |motion: &mut Motion| {
            motion.push.y = (motion.push.y - rules.gravity * dt / 2.0).max(-limits::SPEED as f32);
        };
        fall(&mut motion);

        let walker = self.walker(
            physics,
            carried.abs() + ((own_velocity + motion.push) * dt).abs(),
            Some(dt),
        );
        if carried != Vec3::ZERO {
            let (feet, _) = walker.glide(motion.feet, carried);
            motion.feet = feet;
        }
        motion = walker.stride(motion, own_velocity, dt);
        if motion.footing.is_none() {
            // A character that leaves a moving platform keeps its speed.
            motion.push += carried.with_y(0.0) / dt;
            fall(&mut motion);
        }
        motion
    }

    /// Gathers what the character can meet if it goes as far as `motion`.
    fn walker<'a>(&self, physics: &'a Physics, motion: Vec3, ahead: Option<f32>) -> Walker<'a> {
        let capsule = self.capsule();
        let gait = Gait::of(&self.definition);
        let region = gait.reach(capsule, self.motion.feet, motion);
        Walker {
            obstacles: Obstacles::within(physics, capsule, region, self.obstacle_groups(), ahead),
            gait,
        }
    }
}
