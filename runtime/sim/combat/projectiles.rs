//! Rockets, bolts and grenades in flight. Each tick of theirs is a ray, so none passes through anything.

use rapier3d::glamx::Vec3;
use serde::Serialize;

use super::firing::Shot;
use crate::{Handle, PlayerId, RayHit, Sim, Tick};

/// The share of its speed that a grenade keeps as it bounces, and how far it stays off what it meets, in metres.
const BOUNCE: f32 = 0.5;
const SKIN: f32 = 0.03;
/// How many can be in flight. The oldest goes early.
const MOST: usize = 4_096;

#[derive(Clone, Debug, Serialize)]
pub struct Projectile {
    pub id: u32,
    pub shot: Shot,
    pub position: Vec3,
    velocity: Vec3,
    /// When its fuse or its range ends.
    until: Tick,
}

impl Sim {
    pub fn projectiles(&self) -> impl Iterator<Item = &Projectile> {
        self.projectiles.iter()
    }

    pub(super) fn launch(&mut self, shot: Shot, position: Vec3, direction: Vec3) {
        if self.projectiles.len() == MOST {
            self.projectiles.pop_front();
        }
        let weapon = &shot.definition;
        let seconds = if weapon.fuse > 0.0 { weapon.fuse } else { (weapon.range / weapon.speed).min(60.0) };
        let (velocity, until) = (direction * weapon.speed as f32, self.after(seconds));
        self.last_trace = self.last_trace.wrapping_add(1);
        self.projectiles.push_back(Projectile { id: self.last_trace, shot, position, velocity, until });
    }

    /// Removes the projectiles of a player who leaves, since nobody could answer for what they hit.
    pub(crate) fn remove_projectiles_of(&mut self, player: PlayerId) {
        self.projectiles.retain(|projectile| projectile.shot.attacker != Handle::Player(player));
    }

    pub(crate) fn fly_projectiles(&mut self) {
        let mut projectiles = std::mem::take(&mut self.projectiles);
        let limit = self.work().stage_limit();
        // Those for which no work is left wait where they are.
        projectiles.retain_mut(|projectile| self.must_stop(limit) || self.fly(projectile));
        self.projectiles = projectiles;
    }

    /// Says whether it flies on.
    fn fly(&mut self, projectile: &mut Projectile) -> bool {
        let Projectile { shot, position, velocity, until, .. } = projectile;
        let (dt, has_fuse) = (self.rules.dt(), shot.definition.fuse > 0.0);
        if has_fuse {
            velocity.y -= self.rules.gravity * dt;
        }
        let (direction, reach) = (*velocity * dt).normalize_and_length();
        match self.trace_shot(shot, *position, direction, reach) {
            None => *position += direction * reach,
            Some(hit @ RayHit { entity: None, .. }) if has_fuse => {
                (*position, *velocity) = (hit.position + hit.normal * SKIN, velocity.reflect(hit.normal) * BOUNCE);
            }
            Some(hit) => {
                hit.entity.into_iter().for_each(|target| self.wound(shot, target, shot.definition.damage, direction));
                self.explode(shot, &hit);
                return false;
            }
        }
        if self.tick >= *until && has_fuse {
            self.explode(
                shot,
                &RayHit { position: *position, normal: Vec3::ZERO, distance: 0.0, element_id: None, entity: None },
            );
        }
        self.tick < *until
    }
}
