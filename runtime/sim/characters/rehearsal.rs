//! Trying out where a body could go, without moving anyone. Bots plan their ways by it.

use modloom_content::Body;
use modloom_content::kinds::Door;
use rapier3d::glamx::Vec3;

use super::obstacles::{Capsule, Obstacles};
use super::stride::{Gait, Motion, Walker};
use crate::kinds::hurt::Hurt;
use crate::kinds::jump_pad::JumpPad;
use crate::kinds::teleport::Teleport;
use crate::physics::{Owner, WORLD};
use crate::{ElementIndex, Fixture, Sim};

/// The length of one stride on the ground, in metres.
const STRIDE: f32 = 0.35;
/// The seconds of one stride through the air.
const AIR_STEP: f32 = 0.05;
/// The longest that a flight is followed, in seconds.
const FLIGHT: f32 = 4.0;

/// A body that is not in the world, on its way through the map.
struct Rehearsal<'a> {
    sim: &'a Sim,
    capsule: Capsule,
    gait: Gait,
    /// The walking speed, in metres a second.
    pace: f32,
    motion: Motion,
    /// Where the body heads. A jump pad or a teleport takes over from it.
    goal: Option<Vec3>,
    seconds_in_air: f32,
}

impl Sim {
    /// Returns where a body comes to stand if it heads from `from` for `to` by the straight way,
    /// with a jump at the start or without. It rides jump pads and teleports. There is no such
    /// place if it is hurt on the way, or falls for good.
    pub fn rehearse(&self, body: &Body, from: Vec3, to: Vec3, jumps: bool) -> Option<Vec3> {
        let mut rehearsal = Rehearsal {
            sim: self,
            capsule: Capsule::of(body, false),
            gait: Gait::of(body),
            pace: (body.walk as f32).max(0.1),
            motion: Motion::at_rest(from),
            goal: Some(to),
            seconds_in_air: 0.0,
        };
        // A stride without any motion finds the ground.
        rehearsal.stride(Vec3::ZERO, 0.0);
        rehearsal.motion.push.y = if jumps { body.jump as f32 } else { 0.0 };
        rehearsal.run()
    }

    /// Whether a collider is a door that will not stay in the way.
    fn is_unlocked_door(&self, owner: Owner) -> bool {
        let Owner::Element(index) = owner else {
            return false;
        };
        let index = ElementIndex(index);
        self.descriptor(index).is::<Door>()
            && self
                .entities
                .get::<Fixture>(index)
                .is_some_and(|door| !door.locked)
    }
}

impl Rehearsal<'_> {
    fn run(&mut self) -> Option<Vec3> {
        let kill_height = self.sim.rules.kill_height(&self.sim.elements);
        while self.seconds_in_air < FLIGHT && self.motion.feet.y > kill_height {
            let before = self.motion.feet;
            self.step();
            self.touch_triggers()?;

            let remaining = self.distance_to_goal(self.motion.feet);
            let is_stuck = self.distance_to_goal(before) - remaining < STRIDE / 4.0;
            if !self.is_in_air() && (remaining < 0.01 || is_stuck) {
                return Some(self.motion.feet);
            }
        }
        None
    }

    fn is_in_air(&self) -> bool {
        self.motion.footing.is_none() || self.motion.push.y > 0.0
    }

    fn distance_to_goal(&self, from: Vec3) -> f32 {
        self.goal
            .map_or(0.0, |goal| (goal - from).with_y(0.0).length())
    }

    /// Moves the body by one stride toward its goal, under gravity.
    fn step(&mut self) {
        let mut dt = STRIDE / self.pace;
        let mut half_fall = 0.0;
        if self.is_in_air() {
            dt = AIR_STEP;
            half_fall = self.sim.rules.gravity * dt / 2.0;
            self.seconds_in_air += dt;
        }
        let own_velocity = match self.goal {
            Some(goal) => ((goal - self.motion.feet).with_y(0.0) / dt).clamp_length_max(self.pace),
            None => Vec3::ZERO,
        };
        self.motion.push.y -= half_fall;
        self.stride(own_velocity, dt);
        if self.motion.footing.is_some() {
            self.motion.push = Vec3::ZERO;
        } else {
            self.motion.push -= Vec3::Y * half_fall;
        }
    }

    fn stride(&mut self, own_velocity: Vec3, dt: f32) {
        let physics = &self.sim.physics;
        let region = self.gait.reach(
            self.capsule,
            self.motion.feet,
            (own_velocity + self.motion.push) * dt,
        );
        let obstacles =
            Obstacles::within(physics, self.capsule, region, WORLD, None).without(|collider| {
                self.sim
                    .is_unlocked_door(Owner::of(&physics.colliders[collider]))
            });
        self.motion = Walker {
            obstacles,
            gait: self.gait,
        }
        .stride(self.motion, own_velocity, dt);
    }

    /// Lets the triggers around the body act on it. It returns `None` if the way ends badly here.
    fn touch_triggers(&mut self) -> Option<()> {
        let sim = self.sim;
        for trigger in sim.triggers_around(
            self.capsule.centre(self.motion.feet),
            self.capsule.half_extents(),
        ) {
            let descriptor = sim.descriptor(trigger);
            if descriptor.is::<Hurt>() {
                return None;
            }
            if let Some(pad) = descriptor.get::<JumpPad>() {
                let is_first_pad = self.goal.take().is_some();
                if is_first_pad || self.motion.footing.is_some() {
                    self.motion.push = pad.launch_velocity(self.motion.feet, sim.rules.gravity);
                    // Each throw counts as some flight, so that a pad which throws a body onto
                    // itself comes to an end.
                    self.seconds_in_air += 0.5;
                }
            } else if let Some(teleport) = descriptor.get::<Teleport>() {
                let feet = sim.room_at(
                    teleport.target.to_vec3(),
                    self.capsule,
                    self.capsule.height,
                    WORLD,
                )?;
                self.motion = Motion::at_rest(feet);
                self.goal = None;
                break;
            }
        }
        Some(())
    }
}
