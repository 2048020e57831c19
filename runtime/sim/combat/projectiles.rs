//! Rockets, bolts and grenades in flight. Each tick of theirs is a ray, so none passes through
//! anything.

use modloom_content::Name;
use rapier3d::glamx::Vec3;
use serde::Serialize;

use super::firing::Shot;
use crate::{CharacterId, Handle, PlayerId, ProjectileId, RayHit, Sim, Tick};

/// The share of its speed that a grenade keeps as it bounces.
const BOUNCE: f32 = 0.5;
/// How far a grenade stays off what it meets, in metres.
const SKIN: f32 = 0.03;
/// How many projectiles can be in flight. The oldest goes early.
const MOST_PROJECTILES: usize = 4_096;

/// The component of a rocket, a bolt or a grenade in flight.
#[derive(Clone, Debug, Serialize)]
pub struct Projectile {
    /// The projectile's id in this match.
    pub id: ProjectileId,
    /// Where the projectile is.
    pub position: Vec3,
    /// The velocity in metres a second.
    pub velocity: Vec3,
    shot: Shot,
    /// When the fuse or the range ends.
    until: Tick,
}

impl Projectile {
    /// The id of the weapon that fired it.
    pub fn weapon(&self) -> &Name {
        &self.shot.weapon
    }

    /// The character that fired it, which may be gone by now.
    pub fn shooter(&self) -> CharacterId {
        self.shot.shooter
    }
}

/// Moves each projectile by one tick. Those for which no work is left wait where they are.
pub(crate) fn fly_projectiles(sim: &mut Sim) {
    let limit = sim.work().stage_limit();
    let mut spent = Vec::new();
    let ids: Vec<ProjectileId> = sim.entities.ids().collect();
    for id in ids {
        if sim.work().must_stop(limit) {
            break;
        }
        let mut projectile = sim.entities.of::<Projectile>(id).clone();
        if sim.fly(&mut projectile) {
            *sim.entities.of_mut(id) = projectile;
        } else {
            spent.push(id);
        }
    }
    for id in spent.into_iter().rev() {
        sim.entities.despawn_numbered(id);
    }
}

impl Sim {
    /// The projectiles in flight, oldest first.
    pub fn projectiles(&self) -> impl ExactSizeIterator<Item = &Projectile> {
        self.entities.in_order::<ProjectileId, Projectile>()
    }

    pub(super) fn launch(&mut self, shot: Shot, position: Vec3, direction: Vec3) {
        if let Some(oldest) = self
            .entities
            .oldest_if_full::<ProjectileId>(MOST_PROJECTILES)
        {
            self.entities.despawn_numbered(oldest);
        }
        let weapon = &shot.definition;
        let seconds = if weapon.fuse > 0.0 {
            weapon.fuse
        } else {
            (weapon.range / weapon.speed).min(60.0)
        };
        let velocity = direction * weapon.speed as f32;
        let until = self.after(seconds);
        let id = self.entities.next_id();
        self.entities.spawn_as(
            id,
            (
                id,
                Projectile {
                    id,
                    position,
                    velocity,
                    shot,
                    until,
                },
            ),
        );
    }

    /// Removes the projectiles of a player who leaves, since nobody could answer for what they hit.
    pub(crate) fn remove_projectiles_of(&mut self, player: PlayerId) {
        let is_theirs =
            |projectile: &Projectile| projectile.shot.attacker == Handle::Player(player);
        for id in self.entities.ids_where::<ProjectileId, _>(is_theirs) {
            self.entities.despawn_numbered(id);
        }
    }

    /// Moves a projectile by one tick, and says whether it flies on.
    fn fly(&mut self, projectile: &mut Projectile) -> bool {
        let Projectile {
            shot,
            position,
            velocity,
            until,
            ..
        } = projectile;
        let dt = self.rules.dt();
        let has_fuse = shot.definition.fuse > 0.0;
        if has_fuse {
            velocity.y -= self.rules.gravity * dt;
        }
        let (direction, reach) = (*velocity * dt).normalize_and_length();
        match self.trace_shot(shot, *position, direction, reach) {
            None => *position += direction * reach,
            Some(hit @ RayHit { entity: None, .. }) if has_fuse => {
                *position = hit.position + hit.normal * SKIN;
                *velocity = velocity.reflect(hit.normal) * BOUNCE;
            }
            Some(hit) => {
                if let Some(target) = hit.entity {
                    self.wound(shot, target, shot.definition.damage, direction);
                }
                self.explode_at_hit(shot, &hit);
                return false;
            }
        }
        if self.tick < *until {
            return true;
        }
        if has_fuse {
            self.explode(shot, *position, None);
        }
        false
    }
}
