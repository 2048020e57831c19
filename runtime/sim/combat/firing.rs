//! Pulling the trigger, and what a hit and an explosion do.

use std::sync::Arc;

use rapier3d::glamx::{Quat, Vec3};
use rapier3d::na::ComplexField;
use rapier3d::parry::bounding_volume::Aabb;
use serde::{Deserialize, Serialize};

use modloom_content::{Name, Weapon};

use crate::damage::Damage;
use crate::physics::{CHARACTERS, SIGHT, VEHICLES};
use crate::{
    Button, CharacterId, CharacterState, Entities, Entity, Equipment, Event, Handle, RayHit, Sim,
    Tick,
};

/// A hit adds `damage * push` divided by this, in metres a second.
const PUSH_UNIT: f64 = 32.0;
/// The share of the push that a shooter gets from its own shot.
const OWN_PUSH: f32 = 0.5;
/// The share of the damage that is left at the edge of an explosion.
const EDGE_DAMAGE: f64 = 0.2;
/// How far an explosion is from the surface on which it is set off, in metres.
const OFF_SURFACE: f32 = 0.02;
/// The work of firing one pellet.
const PELLET_WORK: usize = 60;
/// The work of resolving one damage with its two events.
const DAMAGE_WORK: usize = 300;

/// An explosion that a script sets off. Its numbers mean what a weapon's `splash`, `damage` and
/// `push` do.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Blast {
    /// Its centre.
    pub position: Vec3,
    /// How far it reaches, in metres.
    pub radius: f64,
    /// The damage at its centre.
    pub damage: f64,
    /// How hard it pushes.
    pub push: f64,
    /// Who answers for it.
    pub attacker: Option<Handle>,
}

/// A weapon, and who fired it.
#[derive(Clone, Debug, Serialize)]
pub(super) struct Shot {
    pub weapon: Name,
    #[serde(skip)]
    pub definition: Arc<Weapon>,
    pub shooter: CharacterId,
    /// Who answers for the shot: the shooter's player, or else the shooter.
    pub attacker: Handle,
}

/// A body that an explosion reaches.
struct Splashed {
    target: Entity,
    damage: f64,
    /// The way in which it is pushed, as a unit vector.
    direction: Vec3,
}

/// Switches weapons, and fires those whose triggers are held.
pub(crate) fn fire_weapons(sim: &mut Sim) {
    sim.traces.remove_old(sim.tick);
    let limit = sim.work().stage_limit();
    for id in ready_weapons(&mut sim.entities, sim.tick) {
        if sim.work().must_stop(limit) {
            return;
        }
        sim.fire(id);
    }
}

/// Puts the weapons that characters ask for in their hands, and lists the characters that fire in
/// this tick.
fn ready_weapons(entities: &mut Entities, tick: Tick) -> Vec<CharacterId> {
    let mut shooters = Vec::new();
    // A character without a rigid body sits in a vehicle.
    let on_foot =
        entities.query_mut::<(&CharacterState, &mut Equipment, &crate::bodies::RigidBody)>();
    for (character, Equipment { inventory, .. }, _) in on_foot {
        if !character.is_up() {
            continue;
        }
        let slot = character.input.slot();
        if slot > 0 && slot != character.previous_input.slot() {
            inventory.equip(usize::from(slot) - 1);
        }
        if character.input.holds(Button::Fire)
            && inventory.ready_at <= tick
            && character.has_hands_free()
        {
            shooters.push(character.id);
        }
    }
    shooters.sort_unstable();
    shooters
}

impl Sim {
    fn fire(&mut self, id: CharacterId) {
        let Some(shot) = self.spend_shot(id) else {
            return;
        };
        let character = &self.entities[id];
        let eyes = character.eyes();
        let aim = character.aim();
        self.emit(Event::CharacterFired {
            character: id,
            player: character.player,
            weapon: shot.weapon.clone(),
        });

        // Pellets that hit the same target are one damage.
        let mut pellets_in: Vec<(Entity, f64)> = Vec::new();
        let limit = self.work().stage_limit();
        for _ in 0..shot.definition.pellets as u32 {
            if self.work().must_stop(limit) {
                break;
            }
            self.work().add(PELLET_WORK);
            let direction = aim * self.stray(shot.definition.spread as f32);
            if shot.definition.speed > 0.0 {
                self.launch(shot.clone(), eyes, direction);
            } else if let Some(target) = self.fire_instant_pellet(&shot, eyes, direction) {
                match pellets_in.iter_mut().find(|(other, _)| *other == target) {
                    Some((_, pellets)) => *pellets += 1.0,
                    None => pellets_in.push((target, 1.0)),
                }
            }
        }
        for (target, pellets) in pellets_in {
            self.wound(
                &shot,
                target,
                shot.definition.damage * pellets,
                aim * Vec3::NEG_Z,
            );
        }
    }

    /// Uses one round of the weapon in a character's hand, and starts the wait for the next shot.
    fn spend_shot(&mut self, id: CharacterId) -> Option<Shot> {
        let inventory = self.entities.inventory_mut(id);
        let weapon = inventory.current_weapon().clone();
        let definition = self.rules.definitions.weapons.get(&weapon)?.clone();
        if let Some(ammo) = &definition.ammo {
            inventory.set_ammo(ammo, inventory.ammo(ammo).checked_sub(1)?);
        }
        inventory.ready_at = self.tick.after(self.rules.ticks(definition.interval));
        Some(Shot {
            weapon,
            definition,
            shooter: id,
            attacker: self.entities.blame(Entity::Character(id)),
        })
    }

    /// Traces one pellet of a weapon that hits at once, and returns the body that it hit.
    fn fire_instant_pellet(&mut self, shot: &Shot, from: Vec3, direction: Vec3) -> Option<Entity> {
        let range = shot.definition.range as f32;
        let hit = self.trace_shot(shot, from, direction, range);
        let end = from + direction * hit.as_ref().map_or(range, |hit| hit.distance);
        self.add_trace(&shot.weapon, Some(shot.shooter), Some(from), end);
        let hit = hit?;
        self.explode_at_hit(shot, &hit);
        hit.entity
    }

    /// Draws a direction within `degrees` of straight ahead.
    fn stray(&mut self, degrees: f32) -> Vec3 {
        if degrees == 0.0 {
            return Vec3::NEG_Z;
        }
        let around = self.random.signed_fraction() * std::f32::consts::PI;
        let outward = ComplexField::sqrt(self.random.signed_fraction().abs());
        Quat::from_rotation_z(around)
            * Quat::from_rotation_x(outward * degrees.to_radians())
            * Vec3::NEG_Z
    }

    /// Finds what a shot meets. It passes its shooter, the dead, and those who are hidden in cover.
    pub(super) fn trace_shot(
        &self,
        shot: &Shot,
        from: Vec3,
        direction: Vec3,
        reach: f32,
    ) -> Option<RayHit> {
        let is_passed = |id: CharacterId| {
            id == shot.shooter
                || !self.entities.is_alive(id)
                || self.entities[id].is_exposed() == Some(false)
        };
        self.cast(from, direction, reach, |entity| {
            entity.character().is_some_and(is_passed)
        })
    }

    pub(super) fn wound(&mut self, shot: &Shot, target: Entity, amount: f64, direction: Vec3) {
        let share = if target == Entity::Character(shot.shooter) {
            OWN_PUSH
        } else {
            1.0
        };
        let push = direction * (amount * shot.definition.push / PUSH_UNIT) as f32 * share;
        self.damage.push(Damage {
            target,
            amount,
            push,
            attacker: Some(shot.attacker),
            cause: shot.weapon.clone(),
        });
    }

    pub(super) fn explode_at_hit(&mut self, shot: &Shot, hit: &RayHit) {
        self.explode(shot, hit.position + hit.normal * OFF_SURFACE, hit.entity);
    }

    /// Hurts all who are in sight of `centre` and within the weapon's splash, apart from one who
    /// was hit directly.
    pub(super) fn explode(&mut self, shot: &Shot, centre: Vec3, hit_directly: Option<Entity>) {
        let radius = shot.definition.splash as f32;
        if radius == 0.0 {
            return;
        }
        self.add_trace(&shot.weapon, Some(shot.shooter), None, centre);
        for Splashed {
            target,
            damage,
            direction,
        } in self.splash(centre, radius, shot.definition.damage)
        {
            if Some(target) != hit_directly {
                self.wound(shot, target, damage, direction);
            }
        }
    }

    /// Sets off a script's explosion.
    pub(crate) fn set_off(&mut self, blast: Blast) {
        let cause = Name::from("explosion");
        let radius = blast.radius as f32;
        // A blast on the ground must not be hidden by that ground.
        let centre = blast.position + Vec3::Y * OFF_SURFACE;
        self.add_trace(&cause, None, Some(centre + Vec3::Y * radius), centre);
        for Splashed {
            target,
            damage,
            direction,
        } in self.splash(centre, radius, blast.damage)
        {
            let push = direction * (damage * blast.push / PUSH_UNIT) as f32;
            self.damage.push(Damage {
                target,
                amount: damage,
                push,
                attacker: blast.attacker,
                cause: cause.clone(),
            });
        }
    }

    /// Lists all who are in sight of an explosion and within its radius.
    fn splash(&self, centre: Vec3, radius: f32, full_damage: f64) -> Vec<Splashed> {
        let mut reached = Vec::new();
        for target in self.entities_in(
            Aabb::from_half_extents(centre, Vec3::splat(radius)),
            CHARACTERS | VEHICLES,
        ) {
            let (middle, nearest) = self.middle_and_nearest(target, centre);
            let share = f64::from(nearest.distance(centre) / radius);
            let is_in_sight = |point: Vec3| self.physics.is_open(centre, point, SIGHT);
            if share <= 1.0 && (is_in_sight(nearest) || is_in_sight(middle)) {
                self.work().add(DAMAGE_WORK);
                let damage = (full_damage * (1.0 - (1.0 - EDGE_DAMAGE) * share)).round();
                reached.push(Splashed {
                    target,
                    damage,
                    direction: (middle - centre).normalize_or(Vec3::Y),
                });
            }
        }
        reached
    }
}
