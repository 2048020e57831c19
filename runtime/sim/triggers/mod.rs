//! Finding what touches which trigger in a tick, and resolving those touches in order.
//!
//! Triggers live outside rapier, whose sensors are slower and are not swept.

mod grid;
mod markers;
mod toucher;
mod tree;
mod volume;

use modloom_content::{Shape, limits};
use rapier3d::glamx::{Pose3, Quat, Vec3};
use rapier3d::parry::bounding_volume::Aabb;

use self::toucher::{Contact, Surroundings};
pub(crate) use self::toucher::{Latch, Toucher};
pub(crate) use self::tree::TriggerTree;
use self::volume::Sweep;
pub(crate) use self::volume::Volume;
use crate::bodies::RigidBody;
use crate::cooldowns::Cooldowns;
use crate::elements::Elements;
use crate::pickups::Source;
use crate::work::WorkCounter;
use crate::{
    CharacterId, CharacterState, ElementIndex, Entities, Entity, Hooks, Registry, Sim, VehicleId,
    VehicleState,
};

/// The most triggers that a body heeds at once.
const MOST_TRIGGERS: usize = 16_384;
/// A body heeds only this many while the lists of all bodies take more than `TOUCHER_BYTES`.
const FEW_TRIGGERS: usize = 64;
const TOUCHER_BYTES: usize = 32 * limits::MIB;

pub(crate) fn register(registry: &mut Registry) {
    registry.component::<Toucher>();
}

/// A body in a trigger.
#[derive(Clone, Copy, Debug)]
pub struct Touch {
    /// The vehicle, or the character on foot.
    pub entity: Entity,
    /// The element whose trigger it is.
    pub element: ElementIndex,
    /// Whether the body was outside at the end of the tick before.
    pub is_new: bool,
    /// When in the tick the body got there, from 0 to 1.
    time: f32,
    /// How far the body then was from the trigger's centre.
    distance: f32,
    /// Whether the body is leaving a marker. Such touches come last.
    is_leaving: bool,
    /// How often the body had been teleported. The touch is dropped if it has been teleported
    /// since.
    teleports: u32,
}

/// Finds this tick's touches, and acts on them by time, then distance, then id.
pub(crate) fn resolve_touches(sim: &mut Sim, hooks: &mut dyn Hooks) {
    let Sim {
        entities,
        elements,
        pickups,
        physics,
        toucher_bytes,
        ..
    } = sim;
    let mut touches = find_touches(
        entities,
        elements,
        &pickups.cooldowns,
        &physics.work,
        toucher_bytes,
    );
    let id = |touch: &Touch| &elements.descriptor(touch.element).id;
    touches.sort_unstable_by(|a, b| {
        a.is_leaving
            .cmp(&b.is_leaving)
            .then(a.time.total_cmp(&b.time))
            .then(a.distance.total_cmp(&b.distance))
            .then_with(|| id(a).cmp(id(b)))
            .then(a.entity.cmp(&b.entity))
    });
    for touch in &touches {
        sim.resolve_touch(touch, hooks);
        sim.deliver(hooks);
    }
}

/// Sweeps every body through the triggers. `toucher_bytes` is what their lists took, and gets what
/// they take now.
fn find_touches(
    entities: &mut Entities,
    elements: &Elements,
    cooldowns: &Cooldowns,
    work: &WorkCounter,
    toucher_bytes: &mut usize,
) -> Vec<Touch> {
    let moving: Vec<_> = elements
        .moving_triggers(entities)
        .map(toucher::MovingCandidate::from)
        .collect();
    let most_triggers = if *toucher_bytes > TOUCHER_BYTES {
        FEW_TRIGGERS
    } else {
        MOST_TRIGGERS
    };
    let surroundings = Surroundings {
        elements,
        cooldowns,
        moving: &moving,
        most_triggers,
        work,
    };
    let limit = work.stage_limit();
    let mut touches = Vec::with_capacity(32);
    let mut bytes = 0;
    let mut sweep = |toucher: &mut Toucher, entity: Entity, pose: &Pose3| {
        // A body for which no work is left is swept over its whole way in a later tick.
        if !work.must_stop(limit) {
            toucher.sweep(entity, pose, &surroundings, &mut touches);
        }
        if toucher.is_swamped {
            work.note_overload();
        }
        bytes += toucher.bytes();
    };

    let access = entities.access();
    let mut vehicles = access.view::<(&mut Toucher, &VehicleState)>();
    for entity in access.in_order::<VehicleId>() {
        if let Some((toucher, vehicle)) = vehicles.get_mut(entity) {
            sweep(toucher, Entity::Vehicle(vehicle.id), &vehicle.pose);
        }
    }
    let mut on_foot = access.view::<(&mut Toucher, &CharacterState, &RigidBody)>();
    for entity in access.in_order::<CharacterId>() {
        if let Some((toucher, character, _)) = on_foot.get_mut(entity) {
            sweep(
                toucher,
                Entity::Character(character.id),
                &Pose3::from_translation(character.centre()),
            );
        }
    }
    *toucher_bytes = bytes;
    touches
}

impl Sim {
    fn resolve_touch(&mut self, touch: &Touch, hooks: &mut dyn Hooks) {
        if touch.is_leaving {
            self.end_visit(touch.entity, touch.element);
            return;
        }
        if self
            .contact(touch)
            .is_none_or(|contact| contact.latch != Latch::Armed)
        {
            return;
        }
        if self.descriptor(touch.element).is_pickup {
            let latch = self.take(Source::Element(touch.element), touch.entity, false, hooks);
            if latch != Latch::Armed {
                self.set_latch(touch, latch);
            }
        } else if self.elements.is_enabled(touch.element) && self.entities.is_alive(touch.entity) {
            self.touch_element(touch, hooks);
        }
    }

    /// Returns the contact behind a touch, unless a handler has since removed or teleported either
    /// side.
    pub(crate) fn contact(&self, touch: &Touch) -> Option<&Contact> {
        let toucher = self.entities.get::<Toucher>(touch.entity)?;
        toucher
            .contact(touch.element)
            .filter(|_| toucher.teleports == touch.teleports)
    }

    fn set_latch(&mut self, touch: &Touch, latch: Latch) {
        if let Some(toucher) = self.entities.get_mut::<Toucher>(touch.entity)
            && let Some(contact) = toucher.contact_mut(touch.element)
        {
            contact.latch = latch;
        }
    }

    /// Keeps a body from touching this trigger again until it has left it.
    pub fn finish_touch(&mut self, touch: &Touch) {
        self.set_latch(touch, Latch::Fired);
    }

    /// Lists the enabled triggers whose boxes may meet an upright box, in the order of their
    /// indices.
    pub(crate) fn triggers_near(&self, centre: Vec3, half: Vec3) -> Vec<ElementIndex> {
        let region = Aabb::from_half_extents(centre, half);
        let resting = self
            .elements
            .triggers()
            .within(&region)
            .map(|candidate| candidate.element);
        let moving = self
            .elements
            .moving_triggers(&self.entities)
            .map(|trigger| trigger.element);
        let mut found: Vec<ElementIndex> = resting
            .chain(moving)
            .filter(|&index| self.is_enabled(index))
            .collect();
        self.work().add(10 * found.len());
        found.sort_unstable();
        found
    }

    /// Lists the enabled triggers that overlap the capsule which fills an upright box, in the order
    /// of their indices.
    pub(crate) fn triggers_around(
        &self,
        centre: Vec3,
        half: Vec3,
    ) -> impl Iterator<Item = ElementIndex> {
        let capsule = Sweep {
            to: centre,
            travel: Vec3::ZERO,
            rotation: Quat::IDENTITY,
            half: half - half.x,
            rounding: half.x,
        };
        self.triggers_near(centre, half)
            .into_iter()
            .filter(move |&index| {
                self.elements
                    .volume(&self.entities, index)
                    .is_some_and(|volume| volume.holds(&capsule))
            })
    }

    /// Lists the enabled elements whose triggers hold a point, in the order of their indices.
    pub fn triggers_at(&self, point: Vec3) -> impl Iterator<Item = ElementIndex> {
        self.triggers_around(point, Vec3::splat(0.01))
    }

    /// Returns the centre, the full extents and the shape of an element's trigger, where it was
    /// authored.
    pub fn authored_trigger(&self, index: ElementIndex) -> Option<(Vec3, Vec3, Shape)> {
        let volume = Volume::of(self.descriptor(index))?;
        Some((volume.pose.translation, volume.half * 2.0, volume.shape))
    }
}
