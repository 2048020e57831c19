//! Trying out where a body could go, without moving anyone. Bots plan their ways by it.

use rapier3d::glamx::Vec3;

use super::obstacles::{Capsule, Obstacles};
use super::stride::{Gait, Motion, Walker};
use crate::physics::{Owner, WORLD};
use crate::triggers::launch;
use crate::{ElementIndex, Sim};
use modloom_content::{Body, Role};

/// The length of one stride, in metres, and the longest that a flight is followed, in seconds.
const STRIDE: f32 = 0.35;
const FLIGHT: f32 = 4.0;
/// The seconds of one stride through the air.
const AIR_STEP: f32 = 0.05;

impl Sim {
    /// Where a body comes to stand if it heads from `from` for `to` by the straight way, with a jump at the start or
    /// without. It rides jump pads and teleports. There is no such place if it is hurt on the way, or falls for good.
    pub fn rehearse(&self, body: &Body, from: Vec3, to: Vec3, jumps: bool) -> Option<Vec3> {
        let (capsule, gait, gravity) = (Capsule::of(body, false), Gait::of(body), self.rules.gravity);
        let pace = (body.walk as f32).max(0.1);
        let walker = |feet, motion| {
            let obstacles = Obstacles::within(&self.physics, capsule, gait.reach(capsule, feet, motion), WORLD, None);
            Walker {
                obstacles: obstacles.without(|collider| self.opens(Owner::of(&self.physics.colliders[collider]))),
                gait,
            }
        };
        let mut motion =
            walker(from, Vec3::ZERO).stride(Motion { feet: from, push: Vec3::ZERO, footing: None }, Vec3::ZERO, 0.0);
        motion.push.y = if jumps { body.jump as f32 } else { 0.0 };
        let (mut goal, mut airborne) = (Some(to), 0.0);
        while airborne < FLIGHT && motion.feet.y > self.kill_y() {
            let (before, flies) = (motion.feet, motion.footing.is_none() || motion.push.y > 0.0);
            let dt = if flies { AIR_STEP } else { STRIDE / pace };
            let own = goal.map_or(Vec3::ZERO, |goal| ((goal - before).with_y(0.0) / dt).clamp_length_max(pace));
            let fall = if flies { gravity * dt / 2.0 } else { 0.0 };
            motion.push.y -= fall;
            motion = walker(before, (own + motion.push) * dt).stride(motion, own, dt);
            motion.push = if motion.footing.is_some() { Vec3::ZERO } else { motion.push - Vec3::Y * fall };
            airborne += if flies { dt } else { 0.0 };

            for trigger in self.triggers_around(capsule.centre(motion.feet), capsule.half_extents()) {
                match self.descriptor(trigger).role {
                    Role::Hurt { .. } => return None,
                    Role::JumpPad { target } if goal.take().is_some() || motion.footing.is_some() => {
                        (motion.push, airborne) = (launch(motion.feet, target.to_vec3(), gravity), airborne + 0.5);
                    }
                    Role::Teleport { target, .. } => {
                        let feet = self.room_at(target.to_vec3(), capsule, capsule.height, WORLD)?;
                        (motion, goal) = (Motion { feet, push: Vec3::ZERO, footing: None }, None);
                        break;
                    }
                    _ => {}
                }
            }
            let gain = goal
                .map_or(0.0, |goal| (goal - before).with_y(0.0).length() - (goal - motion.feet).with_y(0.0).length());
            let has_arrived = goal.is_none_or(|goal| (goal - motion.feet).with_y(0.0).length() < 0.01);
            if motion.footing.is_some() && motion.push.y <= 0.0 && (has_arrived || gain < STRIDE / 4.0) {
                return Some(motion.feet);
            }
        }
        None
    }

    /// Whether a collider is a door that will not stay in the way.
    fn opens(&self, owner: Owner) -> bool {
        matches!(owner, Owner::Element(index) if matches!(self.descriptor(ElementIndex(index)).role, Role::Door(_))
            && self.fixture(ElementIndex(index)).is_some_and(|door| !door.locked))
    }
}
