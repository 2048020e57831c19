//! What doors do: they swing or slide, and wait for whoever is in their way.

use modloom_content::Descriptor;
use modloom_content::kinds::Door;
use rapier3d::glamx::{Pose3, Quat, Vec3};
use rapier3d::parry::shape::Cuboid;
use serde::Serialize;

use crate::bodies::RigidBody;
use crate::characters::Piece;
use crate::command::Checked;
use crate::elements::Transform;
use crate::physics::{CHARACTERS, VEHICLES};
use crate::{Behavior, ElementIndex, Entity, Fixture, Hooks, Registry, Sim, Tick, Touch};

/// How long an automatic door stays open after the last body has left, in seconds.
const LINGER: f64 = 2.0;
/// A door waits while it is this deep in a character whom it cannot push aside, in metres.
const PINCH: f32 = 0.02;
/// The same for a vehicle, as a share of the vehicle's least extent.
const VEHICLE_PINCH: f32 = 0.02;
/// At how many places along a tick's way a closing door looks for vehicles.
const PROBES: u32 = 8;
/// How deep a vehicle may lean into the face of a sliding door without holding it up, in metres.
const LEAN: f32 = 0.05;
/// The work of one moving door in a tick, with its part of the physics step.
const DOOR_WORK: usize = 1_000;

/// The component of a door.
#[derive(Clone, Copy, Debug, Serialize)]
struct Leaf {
    /// How far the door has opened, from 0 to 1.
    travel: f32,
    /// The side to which the door swings: 1 or -1.
    side: f32,
    /// When an automatic door closes again.
    closes_at: Option<Tick>,
    /// The travel toward which the door was moving when it pinched someone, for as long as it does.
    /// It may move back.
    blocked_toward: Option<f32>,
}

/// Marks a door that is moving or is about to. The others cost nothing in a tick.
#[derive(Clone, Copy, Debug, Serialize)]
struct Swinging;

impl Leaf {
    /// Returns where the door is at this travel.
    fn transform(&self, descriptor: &Descriptor, door: &Door) -> Transform {
        let Transform { position, rotation } = Transform::authored(descriptor);
        if let Some(slide) = door.slide {
            return Transform {
                position: position + slide.to_vec3() * self.travel,
                rotation,
            };
        }
        let hinge = descriptor.pose() * (Vec3::X * descriptor.bounds().mins.x);
        let angle = 90.0 * self.side * self.travel;
        Transform {
            position: hinge + Quat::from_rotation_y(angle.to_radians()) * (position - hinge),
            rotation: rotation + Vec3::Y * angle,
        }
    }
}

/// Returns the travel of a door that is fully open or fully shut.
fn full_travel(open: bool) -> f32 {
    if open { 1.0 } else { 0.0 }
}

impl Behavior for Door {
    fn register(registry: &mut Registry) {
        registry.component::<Leaf>().component::<Swinging>();
    }

    fn prepare(&self, sim: &mut Sim, element: ElementIndex) {
        let leaf = Leaf {
            travel: full_travel(self.open),
            side: 1.0,
            closes_at: None,
            blocked_toward: None,
        };
        sim.entities.insert(
            element,
            Fixture {
                open: self.open,
                locked: self.locked,
            },
        );
        sim.entities.insert(element, leaf);
        if self.open {
            sim.place_element(element, leaf.transform(sim.descriptor(element), self), 0);
        }
    }

    /// An automatic door opens for whoever is near it.
    fn touch(&self, sim: &mut Sim, touch: &Touch, _: &mut dyn Hooks) {
        if !self.automatic || sim.entities.of::<Fixture>(touch.element).locked {
            return;
        }
        sim.set_open(touch.element, true, Some(touch.entity));
        sim.entities.of_mut::<Leaf>(touch.element).closes_at = Some(sim.after(LINGER));
        sim.entities.insert(touch.element, Swinging);
    }

    fn check_movable(descriptor: &Descriptor) -> Checked {
        Err(super::fixture_cannot_be_moved(descriptor))
    }
}

/// Moves each door that is opening or closing by one tick.
pub(crate) fn swing_doors(sim: &mut Sim) {
    let limit = sim.work().stage_limit();
    for index in sim.entities.ids_with::<ElementIndex, Swinging>() {
        if sim.work().must_stop(limit) {
            return;
        }
        sim.work().add(DOOR_WORK);
        let descriptor = sim.descriptor(index).clone();
        if let Some(door) = descriptor.get::<Door>() {
            sim.swing_door(index, &descriptor, door);
        }
    }
}

impl Sim {
    /// Sets a door moving, after it has been opened or closed. It does nothing to a container.
    pub(crate) fn start_swinging(&mut self, index: ElementIndex, by: Option<Entity>) {
        let pose = self.descriptor(index).pose();
        let is_behind =
            by.is_some_and(|entity| pose.inverse_transform_point(self.position(entity)).z < 0.0);
        let Some(leaf) = self.entities.get_mut::<Leaf>(index) else {
            return;
        };
        leaf.closes_at = None;
        // A door swings away from whoever opens it.
        if leaf.travel == 0.0 {
            leaf.side = if is_behind { -1.0 } else { 1.0 };
        }
        self.entities.insert(index, Swinging);
    }

    fn swing_door(&mut self, index: ElementIndex, descriptor: &Descriptor, door: &Door) {
        if self
            .entities
            .of::<Leaf>(index)
            .closes_at
            .is_some_and(|tick| tick <= self.tick)
        {
            self.set_open(index, false, None);
        }
        let is_opening = self.entities.of::<Fixture>(index).open;
        let end = full_travel(is_opening);
        let mut leaf = *self.entities.of::<Leaf>(index);
        if leaf.travel != end {
            if self.is_pinching(index) {
                leaf.blocked_toward.get_or_insert(end);
            } else {
                leaf.blocked_toward = None;
            }
            let pace = 1.0 / self.rules.ticks(door.seconds).max(1) as f32;
            let next = leaf.travel + (end - leaf.travel).clamp(-pace, pace);
            let is_blocked = leaf.blocked_toward == Some(end);
            let must_wait = if is_opening {
                is_blocked && !door.automatic
            } else {
                is_blocked || self.has_vehicle_ahead(leaf, descriptor, door, next)
            };
            if !must_wait {
                leaf.travel = next;
                self.place_element(index, leaf.transform(descriptor, door), 1);
            }
        }
        *self.entities.of_mut(index) = leaf;
        if leaf.travel == end && leaf.closes_at.is_none() {
            self.entities.remove::<Swinging>(index);
        }
    }

    /// Whether a door would meet a vehicle on its way to the travel `next`.
    fn has_vehicle_ahead(
        &self,
        leaf: Leaf,
        descriptor: &Descriptor,
        door: &Door,
        next: f32,
    ) -> bool {
        let bounds = descriptor.bounds();
        let mut half = bounds.half_extents();
        if door.slide.is_some() {
            let thinnest = half.min_position();
            half[thinnest] = (half[thinnest] - LEAN).max(0.0);
        }
        (1..=PROBES).any(|probe| {
            let travel = leaf.travel + (next - leaf.travel) * probe as f32 / PROBES as f32;
            let pose = Leaf { travel, ..leaf }
                .transform(descriptor, door)
                .pose()
                .prepend_translation(bounds.center());
            self.physics.overlaps(pose, &Cuboid::new(half), VEHICLES)
        })
    }

    /// Whether a door presses into a vehicle or a character.
    fn is_pinching(&self, index: ElementIndex) -> bool {
        if let Some(body) = self.entities.get::<RigidBody>(index)
            && !self
                .vehicles_squeezed_by(body.handle, VEHICLE_PINCH)
                .is_empty()
        {
            return true;
        }
        let pose = self.element_pose(index);
        let bounds = self.descriptor(index).bounds();
        let slab = Piece::cuboid(
            pose * Pose3::from_translation(bounds.center()),
            bounds.half_extents(),
        );
        let mut near = self
            .entities_in(bounds.transform_by(&pose), CHARACTERS)
            .filter_map(Entity::character);
        near.any(|id| {
            let character = &self.entities[id];
            slab.contact(character.capsule(), character.motion.feet).gap < -PINCH
        })
    }
}
