//! Each character's part in a tick: its input before the physics step, and what pushed it after.

use rapier3d::glamx::Vec3;

use super::obstacles::{Capsule, Obstacles};
use super::stride::{Gait, Motion, Walker};
use super::{Activity, Character};
use crate::physics::{VEHICLES, WORLD};
use crate::{Button, CharacterId, Controls, Sim};
use modloom_content::limits;

/// A shove slower than this wears off as if it were this fast, and so comes to an end. In metres a second.
const STOPPING_SPEED: f32 = 1.5;

impl Character {
    /// The way that its input leads, up to 1 long.
    pub(super) fn wish(&self) -> Vec3 {
        let Controls { forward, right, .. } = self.input.into();
        self.heading() * Vec3::new(right, 0.0, -forward).clamp_length_max(1.0)
    }
}

impl Sim {
    /// Fixes the input that each character heeds in this tick.
    pub(crate) fn take_inputs(&mut self) {
        for character in self.characters.values_mut() {
            let input = character.player.map_or(character.steering, |player| self.players[player].input());
            character.previous_input = std::mem::replace(&mut character.input, input);
        }
    }

    pub(crate) fn walk_characters(&mut self) {
        let (dt, kill_y) = (self.rules.dt(), self.kill_y());
        let limit = self.work().stage_limit();
        for id in self.on_foot() {
            if self.must_stop(limit) {
                self.physics.bodies[self.characters[id].rigid_body].set_linvel(Vec3::ZERO, false);
                continue;
            }
            self.follow_crouch(id);
            let character = &self.characters[id];
            // One who is lost stays where it was lost, so that its position stays within bounds.
            let is_lost = character.motion.feet.y < kill_y && character.health == 0.0;
            let carried = self.carried(character, dt);
            let stays = is_lost || character.is_crushed;
            let motion = if stays { character.motion } else { self.stride(character, carried, dt) };
            let character = &mut self.characters[id];
            if let Activity::Cover(cover) = &mut character.activity {
                cover.carry(carried);
            }
            (character.velocity, character.motion) = ((motion.feet - character.motion.feet) / dt, motion);
            let body = &mut self.physics.bodies[character.rigid_body];
            let velocity = (motion.feet - body.translation()) / dt;
            body.set_linvel(velocity, velocity != Vec3::ZERO);
        }
    }

    /// The characters on foot that take part in this tick.
    fn on_foot(&self) -> Vec<CharacterId> {
        let takes_part = |it: &&Character| it.seat.is_none() && !self.physics.is_set_aside(it.rigid_body);
        self.characters.values().filter(takes_part).map(|character| character.id).collect()
    }

    /// Crouches a character, or stands it up if there is room.
    pub(super) fn follow_crouch(&mut self, id: CharacterId) {
        let character = &self.characters[id];
        let wanted = match &character.activity {
            Activity::Down { .. } => true,
            Activity::Cover(cover) => cover.crouches(),
            _ => character.input.holds(Button::Crouch),
        };
        let has_room = || {
            let standing = Capsule::of(&character.definition, false);
            let feet = character.motion.feet;
            Obstacles::within(&self.physics, standing, standing.aabb(feet), WORLD, Some(self.rules.dt())).is_clear(feet)
        };
        if wanted != character.crouching && (wanted || has_room()) {
            self.characters[id].crouching = wanted;
            self.characters[id].embody(&mut self.physics);
        }
    }

    /// The velocity that a character gives itself.
    fn own_velocity(&self, character: &Character, dt: f32) -> Vec3 {
        let body = &character.definition;
        let toward = |goal: Vec3, speed: f32| ((goal - character.motion.feet).with_y(0.0) / dt).clamp_length_max(speed);
        match &character.activity {
            Activity::Free => {
                let upright = if character.input.holds(Button::Sprint) { body.sprint } else { body.walk };
                let pace = if character.crouching { body.crouch } else { upright };
                character.wish() * (pace * self.factor(character, |it| it.speed_factor)).min(limits::SPEED) as f32
            }
            Activity::Boarding(boarding) => {
                self.way_to_door(character, boarding).map_or(Vec3::ZERO, |goal| toward(goal, body.walk as f32))
            }
            Activity::Cover(cover) => toward(cover.place(), body.sprint.max(body.cover.pace) as f32),
            Activity::Picking { .. } | Activity::Down { .. } => Vec3::ZERO,
        }
    }

    /// How far what a character stands on takes it in this tick.
    fn carried(&self, character: &Character, dt: f32) -> Vec3 {
        let footing = character.motion.footing;
        let platform = footing.and_then(|footing| self.physics.colliders.get(footing.collider)?.parent());
        platform.map_or(Vec3::ZERO, |platform| self.physics.shift_of(platform, character.motion.feet, dt))
    }

    fn stride(&self, character: &Character, carried: Vec3, dt: f32) -> Motion {
        let (body, own, mut motion) = (&character.definition, self.own_velocity(character, dt), character.motion);
        let stands = motion.footing.is_some() && motion.push.y <= 0.0;
        if stands && character.input.holds(Button::Jump) && matches!(character.activity, Activity::Free) {
            motion.push.y = body.jump as f32;
        } else if stands {
            let loss = motion.push.length().max(STOPPING_SPEED) * body.friction as f32 * dt;
            motion.push = motion.push.move_towards(Vec3::ZERO, loss);
        }
        // Half of gravity comes before the move and half after, which makes an arc the same at any tick rate.
        let fall = |motion: &mut Motion| {
            motion.push.y = (motion.push.y - self.rules.gravity * dt / 2.0).max(-limits::SPEED as f32)
        };
        fall(&mut motion);

        let walker = self.walker(character, carried.abs() + ((own + motion.push) * dt).abs(), Some(dt));
        if carried != Vec3::ZERO {
            motion.feet = walker.glide(motion.feet, carried).0;
        }
        let mut motion = walker.stride(motion, own, dt);
        if motion.footing.is_none() {
            // One who leaves a moving platform keeps its speed.
            motion.push += carried.with_y(0.0) / dt;
            fall(&mut motion);
        }
        motion
    }

    fn walker(&self, character: &Character, motion: Vec3, ahead: Option<f32>) -> Walker<'_> {
        let (capsule, gait) = (character.capsule(), Gait::of(&character.definition));
        // Vehicles drive over those who are down.
        let meets = if character.is_up() { WORLD | VEHICLES } else { WORLD };
        let region = gait.reach(capsule, character.motion.feet, motion);
        Walker { obstacles: Obstacles::within(&self.physics, capsule, region, meets, ahead), gait }
    }

    /// Takes over how far physics has pushed each character, as far as the map lets it go.
    pub(crate) fn follow_pushes(&mut self) {
        let limit = self.work().stage_limit();
        for id in self.on_foot() {
            if self.must_stop(limit) {
                return;
            }
            let character = &self.characters[id];
            let pushed = self.physics.bodies[character.rigid_body].translation() - character.motion.feet;
            if pushed.length() < 1e-3 {
                continue;
            }
            // Two who are in exactly the same place are pushed along their axes, and part sideways instead.
            let sideways = Some(pushed.with_y(0.0)).filter(|sideways| sideways.length() > 1e-4);
            let pushed = sideways.unwrap_or(Vec3::X * pushed.y * if id.0 % 3 == 0 { 0.5 } else { 1.0 });
            let (feet, _) = self.walker(character, pushed, None).glide(character.motion.feet, pushed);
            self.characters[id].motion.feet = feet;
            self.sync_body(id);
        }
    }
}
