//! Pulling the trigger, and what a hit and an explosion do.

use std::sync::Arc;

use rapier3d::glamx::{Quat, Vec3};
use rapier3d::na::ComplexField;
use rapier3d::parry::bounding_volume::Aabb;
use serde::{Deserialize, Serialize};

use crate::damage::Damage;
use crate::physics::{CHARACTERS, SIGHT, VEHICLES};
use crate::{Button, Character, CharacterId, Entity, Event, Handle, RayHit, Sim, Tick};
use modloom_content::{Name, Weapon};

/// A hit adds `damage * push` divided by this, in metres a second.
const PUSH_UNIT: f64 = 32.0;
/// The share of the push that one gets from one's own shot, and the share of the damage at the edge of an explosion.
const OWN_PUSH: f32 = 0.5;
const EDGE_DAMAGE: f64 = 0.2;
/// How far an explosion is from the surface on which it is set off, in metres.
const OFF_SURFACE: f32 = 0.02;
/// How long traces are kept, in seconds, and how many.
const TRACE_SECONDS: f64 = 0.15;
const TRACES: usize = 256;
/// The work of firing one pellet, and of resolving one damage with its two events.
const PELLET_WORK: usize = 60;
const DAMAGE_WORK: usize = 300;

/// A shot or an explosion of the last moments, for clients to draw.
#[derive(Clone, Debug)]
pub struct Trace {
    pub serial: u32,
    pub weapon: Name,
    /// A script's explosion has no shooter.
    pub shooter: Option<CharacterId>,
    /// A weapon's explosion has no start. That of a script starts at its edge.
    pub from: Option<Vec3>,
    pub to: Vec3,
    until: Tick,
}

/// An explosion that a script sets off. Its numbers mean what a weapon's `splash`, `damage` and `push` do.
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
pub struct Shot {
    pub weapon: Name,
    #[serde(skip)]
    pub(super) definition: Arc<Weapon>,
    pub(crate) shooter: CharacterId,
    pub(super) attacker: Handle,
}

impl Sim {
    pub fn traces(&self) -> impl Iterator<Item = &Trace> {
        self.traces.iter()
    }

    pub(crate) fn fire_weapons(&mut self) {
        self.traces.retain(|trace| self.tick < trace.until);
        let mut shooters = Vec::new();
        for character in self.characters.values_mut().filter(|character| character.is_up()) {
            if let slot @ 1.. = character.input.slot()
                && slot != character.previous_input.slot()
            {
                character.inventory.equip(usize::from(slot) - 1);
            }
            let is_ready = character.inventory.ready_at <= self.tick && character.has_hands_free();
            shooters.extend((character.input.holds(Button::Fire) && is_ready).then_some(character.id));
        }
        let limit = self.work().stage_limit();
        for id in shooters {
            if self.must_stop(limit) {
                return;
            }
            self.fire(id);
        }
    }

    fn fire(&mut self, id: CharacterId) {
        let weapon = self.characters[id].inventory.current_weapon().clone();
        let Some(definition) = self.rules.definitions.weapons.get(&weapon).cloned() else { return };
        let (ready_at, character) = (self.after(definition.interval), &mut self.characters[id]);
        if let Some(ammo) = &definition.ammo {
            let Some(left) = character.inventory.ammo(ammo).checked_sub(1) else { return };
            character.inventory.set_ammo(ammo, left);
        }
        character.inventory.ready_at = ready_at;
        let (eyes, aim, player) = (character.eyes(), character.aim(), character.player);
        self.announce(Event::CharacterFired { character: id, player, weapon: weapon.clone() });

        let shot = Shot { weapon, definition, shooter: id, attacker: self.blame(Entity::Character(id)) };
        // Pellets that hit the same target are one damage.
        let mut hits: Vec<(Entity, f64)> = Vec::new();
        let limit = self.work().stage_limit();
        for _ in 0..shot.definition.pellets as u32 {
            if self.must_stop(limit) {
                break;
            }
            self.work().add(PELLET_WORK);
            let direction = aim * self.stray(shot.definition.spread as f32);
            if shot.definition.speed > 0.0 {
                self.launch(shot.clone(), eyes, direction);
                continue;
            }
            let range = shot.definition.range as f32;
            let hit = self.trace_shot(&shot, eyes, direction, range);
            let end = eyes + direction * hit.as_ref().map_or(range, |hit| hit.distance);
            self.add_trace(&shot.weapon, Some(id), Some(eyes), end);
            let Some(hit) = hit else { continue };
            self.explode(&shot, &hit);
            match hits.iter_mut().find(|(target, _)| Some(*target) == hit.entity) {
                Some((_, pellets)) => *pellets += 1.0,
                None => hits.extend(hit.entity.map(|target| (target, 1.0))),
            }
        }
        for (target, pellets) in hits {
            self.wound(&shot, target, shot.definition.damage * pellets, aim * Vec3::NEG_Z);
        }
    }

    /// A direction within `degrees` of straight ahead.
    fn stray(&mut self, degrees: f32) -> Vec3 {
        if degrees == 0.0 {
            return Vec3::NEG_Z;
        }
        let (around, off) = (self.draw_signed() * std::f32::consts::PI, ComplexField::sqrt(self.draw_signed().abs()));
        Quat::from_rotation_z(around) * Quat::from_rotation_x(off * degrees.to_radians()) * Vec3::NEG_Z
    }

    /// What a shot meets. It passes its shooter, the dead and the hidden.
    pub(super) fn trace_shot(&self, shot: &Shot, from: Vec3, direction: Vec3, reach: f32) -> Option<RayHit> {
        let is_passed = |it: &Character| it.id == shot.shooter || it.health == 0.0 || it.is_exposed() == Some(false);
        self.cast(from, direction, reach, |entity| entity.character().is_some_and(|id| is_passed(&self.characters[id])))
    }

    pub(super) fn wound(&mut self, shot: &Shot, target: Entity, amount: f64, direction: Vec3) {
        let share = if target == Entity::Character(shot.shooter) { OWN_PUSH } else { 1.0 };
        let push = direction * (amount * shot.definition.push / PUSH_UNIT) as f32 * share;
        self.damage.push(Damage { target, amount, push, attacker: Some(shot.attacker), cause: shot.weapon.clone() });
    }

    /// Hurts all who are in sight of a hit and within the splash, apart from the one who was hit.
    pub(super) fn explode(&mut self, shot: &Shot, hit: &RayHit) {
        let (centre, radius) = (hit.position + hit.normal * OFF_SURFACE, shot.definition.splash as f32);
        if radius == 0.0 {
            return;
        }
        self.add_trace(&shot.weapon, Some(shot.shooter), None, centre);
        for (target, amount, direction) in self.splash(centre, radius, shot.definition.damage) {
            if Some(target) != hit.entity {
                self.wound(shot, target, amount, direction);
            }
        }
    }

    pub(crate) fn set_off(&mut self, blast: Blast) {
        let cause = Name::from("explosion");
        let radius = blast.radius as f32;
        // A blast on the ground must not be hidden by that ground.
        let centre = blast.position + Vec3::Y * OFF_SURFACE;
        self.add_trace(&cause, None, Some(centre + Vec3::Y * radius), centre);
        for (target, amount, direction) in self.splash(centre, radius, blast.damage) {
            let push = direction * (amount * blast.push / PUSH_UNIT) as f32;
            self.damage.push(Damage { target, amount, push, attacker: blast.attacker, cause: cause.clone() });
        }
    }

    /// All who are in sight of an explosion and within its radius, each with its damage and the way that it is pushed.
    fn splash(&self, centre: Vec3, radius: f32, damage: f64) -> Vec<(Entity, f64, Vec3)> {
        let mut reached = Vec::new();
        for target in self.entities_in(Aabb::from_half_extents(centre, Vec3::splat(radius)), CHARACTERS | VEHICLES) {
            let (middle, nearest) = self.middle_and_nearest(target, centre);
            let share = f64::from(nearest.distance(centre) / radius);
            if share <= 1.0 && [nearest, middle].into_iter().any(|point| self.physics.is_open(centre, point, SIGHT)) {
                let amount = (damage * (1.0 - (1.0 - EDGE_DAMAGE) * share)).round();
                self.work().add(DAMAGE_WORK);
                reached.push((target, amount, (middle - centre).normalize_or(Vec3::Y)));
            }
        }
        reached
    }

    fn add_trace(&mut self, weapon: &Name, shooter: Option<CharacterId>, from: Option<Vec3>, to: Vec3) {
        if self.traces.len() == TRACES {
            self.traces.pop_front();
        }
        self.last_trace = self.last_trace.wrapping_add(1);
        let until = self.after(TRACE_SECONDS);
        self.traces.push_back(Trace { serial: self.last_trace, weapon: weapon.clone(), shooter, from, to, until });
    }
}
