//! Finding what touches which trigger in a tick, and resolving those touches in order.
//!
//! Triggers live outside rapier, whose sensors are slower and are not swept.

mod grid;
mod hazards;
mod markers;
mod toucher;
mod tree;
mod volume;

use rapier3d::glamx::{Pose3, Quat, Vec3};
use rapier3d::parry::bounding_volume::Aabb;

pub(super) use self::hazards::launch;
pub(super) use self::markers::Visits;
use self::toucher::{Contact, Surroundings};
pub(super) use self::toucher::{Latch, Toucher};
pub(super) use self::tree::TriggerTree;
use self::volume::Sweep;
pub(super) use self::volume::Volume;
use super::pickups::Source;
use super::{ElementIndex, Entity, Hooks, Sim};
use modloom_content::{Door, Role, limits};

/// The most triggers that a body heeds at once. It heeds only a few while the lists of all bodies take too many bytes.
const MOST_TRIGGERS: usize = 16_384;
const FEW_TRIGGERS: usize = 64;
const TOUCHER_BYTES: usize = 32 * limits::MIB;

/// An entity meeting a trigger, or leaving one.
#[derive(Clone, Copy, Debug)]
pub(super) struct Touch {
    pub entity: Entity,
    pub element: ElementIndex,
    /// When in the tick, from 0 to 1. Leaving comes last.
    time: f32,
    distance: f32,
    leaving: bool,
    /// Whether the entity was outside at the end of the tick before.
    is_new: bool,
    /// How often the entity had been teleported. After another teleport, it never got this far.
    teleports: u32,
}

/// The centre, the extents and the shape of an element's trigger, where it was authored.
pub fn trigger_volume(descriptor: &modloom_content::Descriptor) -> Option<(Vec3, Vec3, modloom_content::Shape)> {
    Volume::of(descriptor).map(|volume| (volume.pose.translation, volume.half * 2.0, volume.shape))
}

impl Sim {
    pub(super) fn touchers_mut(&mut self) -> impl Iterator<Item = &mut Toucher> {
        let on_foot = self.characters.values_mut().map(|character| &mut character.toucher);
        self.vehicles.values_mut().map(|vehicle| &mut vehicle.toucher).chain(on_foot)
    }

    fn toucher_mut(&mut self, entity: Entity) -> Option<&mut Toucher> {
        match entity {
            Entity::Vehicle(id) => self.vehicles.get_mut(id).map(|vehicle| &mut vehicle.toucher),
            Entity::Character(id) => self.characters.get_mut(id).map(|character| &mut character.toucher),
        }
    }

    /// The contact behind a touch, unless a handler has since removed or teleported either side.
    pub(super) fn contact_mut(&mut self, touch: &Touch) -> Option<&mut Contact> {
        let toucher = self.toucher_mut(touch.entity).filter(|toucher| toucher.teleports == touch.teleports)?;
        toucher.contact_mut(touch.element)
    }

    pub(super) fn set_latch(&mut self, touch: &Touch, latch: Latch) {
        if let Some(contact) = self.toucher_mut(touch.entity).and_then(|toucher| toucher.contact_mut(touch.element)) {
            contact.latch = latch;
        }
    }

    pub(super) fn resolve_touches(&mut self, hooks: &mut impl Hooks) {
        self.forget_old_hazards();
        self.end_rescues();
        let mut touches = self.find_touches();
        let id = |touch: &Touch| &self.elements.descriptor(touch.element).id;
        touches.sort_unstable_by(|a, b| {
            (a.leaving.cmp(&b.leaving).then(a.time.total_cmp(&b.time)).then(a.distance.total_cmp(&b.distance)))
                .then_with(|| (id(a), a.entity).cmp(&(id(b), b.entity)))
        });
        for touch in &touches {
            if touch.leaving {
                self.end_visit(touch.entity, touch.element);
            } else if self.contact_mut(touch).is_some_and(|contact| contact.latch == Latch::Armed) {
                match self.elements.descriptor(touch.element).role {
                    Role::RacePickup(_) | Role::Item(_) => {
                        let latch = self.take(Source::Element(touch.element), touch.entity, false, hooks);
                        self.set_latch(touch, latch);
                    }
                    Role::Checkpoint { .. } => self.touch_checkpoint(*touch, hooks),
                    _ if !self.elements.is_enabled(touch.element) || self.health(touch.entity) == 0.0 => {}
                    Role::Marker(_) => self.touch_marker(touch),
                    Role::JumpPad { target } => self.touch_jump_pad(touch, target.to_vec3()),
                    Role::Teleport { target, yaw } => {
                        self.touch_teleport(touch, target.to_vec3(), yaw.map(|yaw| yaw as f32))
                    }
                    Role::Hurt { damage, interval } => self.touch_hurt(touch, damage, interval),
                    Role::Door(Door { automatic: true, .. }) => self.approach_door(touch.element, touch.entity),
                    _ => {}
                }
            }
            self.deliver(hooks);
        }
    }

    fn find_touches(&mut self) -> Vec<Touch> {
        let mut touches = Vec::with_capacity(32);
        let moving: Vec<_> =
            self.elements.moving_triggers().map(|(index, volume, travel)| volume.candidate(index, travel)).collect();
        let surroundings = Surroundings {
            elements: &self.elements,
            cooldowns: &self.cooldowns,
            moving: &moving,
            most_triggers: if self.toucher_bytes > TOUCHER_BYTES { FEW_TRIGGERS } else { MOST_TRIGGERS },
            work: &self.physics.work,
        };
        let limit = self.physics.work.stage_limit();
        let mut bytes = 0;
        let mut sweep = |toucher: &mut Toucher, entity, pose: &Pose3| {
            // A body for which no work is left is swept over its whole way in a later tick.
            let is_skipped = surroundings.work.is_past(limit);
            if !is_skipped {
                toucher.sweep(entity, pose, &surroundings, &mut touches);
            }
            self.is_overloaded |= is_skipped || toucher.is_swamped;
            bytes += toucher.bytes();
        };
        for vehicle in self.vehicles.values_mut() {
            sweep(&mut vehicle.toucher, Entity::Vehicle(vehicle.id), &vehicle.pose);
        }
        for character in self.characters.values_mut().filter(|character| character.seat.is_none()) {
            let pose = Pose3::from_translation(character.centre());
            sweep(&mut character.toucher, Entity::Character(character.id), &pose);
        }
        self.toucher_bytes = bytes;
        touches
    }

    /// The enabled triggers whose boxes meet an upright box, in the order of their indices.
    pub(super) fn triggers_near(&self, centre: Vec3, half: Vec3) -> Vec<ElementIndex> {
        let region = Aabb::from_half_extents(centre, half);
        let moving = self.elements.moving_triggers().map(|(index, ..)| index);
        let all = self.elements.triggers().within(&region).map(|candidate| candidate.element).chain(moving);
        let mut found: Vec<ElementIndex> = all.filter(|&index| self.elements.is_enabled(index)).collect();
        self.work().add(10 * found.len());
        found.sort_unstable();
        found
    }

    /// Those of them that really overlap the capsule that fills that box.
    pub(super) fn triggers_around(&self, centre: Vec3, half: Vec3) -> impl Iterator<Item = ElementIndex> {
        let body =
            Sweep { to: centre, travel: Vec3::ZERO, rotation: Quat::IDENTITY, half: half - half.x, rounding: half.x };
        let holds = move |index: &ElementIndex| self.elements.volume(*index).is_some_and(|volume| volume.holds(&body));
        self.triggers_near(centre, half).into_iter().filter(holds)
    }
}
