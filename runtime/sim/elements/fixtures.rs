//! Doors and containers.

use rapier3d::glamx::{Pose3, Quat, Vec3};
use rapier3d::parry::shape::Cuboid;
use rapier3d::prelude::RigidBodyHandle;
use serde::Serialize;

use super::ElementIndex;
use crate::characters::Piece;
use crate::command::{Checked, CommandError};
use crate::physics::{CHARACTERS, VEHICLES};
use crate::pickups::Source;
use crate::{Entity, Event, Sim, Tick};
use modloom_content::{Descriptor, Door, Role, orientation};

/// How long an automatic door stays open after the last one has left, in seconds.
const LINGER: f64 = 2.0;
/// A door waits while it is this deep in someone whom it cannot push aside, in metres.
const PINCH: f32 = 0.02;
/// The same for a vehicle, as a share of its least extent.
const VEHICLE_PINCH: f32 = 0.02;
/// At how many places along a tick's way a closing door looks for vehicles.
const PROBES: u32 = 8;
/// How deep a vehicle may lean into the face of a sliding door without holding it up, in metres.
const LEAN: f32 = 0.05;
/// The work of one moving door in a tick, with its part of the physics step.
const DOOR_WORK: usize = 1_000;

/// The state of a door or a container.
#[derive(Clone, Debug, Serialize)]
pub struct Fixture {
    pub open: bool,
    pub locked: bool,
    /// How far a door has opened, from 0 to 1, and to which side it swings.
    travel: f32,
    side: f32,
    closes_at: Option<Tick>,
    /// The end toward which a door was moving when it pinched someone, for as long as it does. It may still move back.
    blocked_toward: Option<f32>,
    /// One bit for each of a container's items that is gone.
    pub(crate) taken: u64,
}

impl Fixture {
    /// Where its door is, and that door's pitch, yaw and roll.
    fn whereabouts(&self, descriptor: &Descriptor, door: &Door) -> (Vec3, Vec3) {
        let (position, rotation) = super::authored(descriptor);
        if let Some(slide) = door.slide {
            return (position + slide.to_vec3() * self.travel, rotation);
        }
        let (hinge, angle) =
            (descriptor.pose() * (Vec3::X * descriptor.bounds().mins.x), 90.0 * self.side * self.travel);
        (hinge + Quat::from_rotation_y(angle.to_radians()) * (position - hinge), rotation + Vec3::Y * angle)
    }
}

impl Sim {
    pub fn fixture(&self, index: ElementIndex) -> Option<&Fixture> {
        self.fixtures.get(&index)
    }

    /// The bodies of the movable objects that are moving. Doors are not among them, since a door waits and crushes nobody.
    pub(crate) fn moving_objects(&self) -> Vec<RigidBodyHandle> {
        let objects = self.elements.moving_solids().filter(|&(index, _)| self.fixture(index).is_none());
        objects.map(|(_, body)| body).collect()
    }

    pub fn find_fixture(&self, id: &str) -> Checked<(ElementIndex, &Fixture)> {
        let index = self.elements.find(id)?;
        Ok((index, self.fixture(index).ok_or_else(|| CommandError(format!("`{id}` is not a door or a container")))?))
    }

    /// Gives a door or a container the state that it was authored with.
    pub(crate) fn reset_fixture(&mut self, index: ElementIndex) {
        let descriptor = self.descriptor(index).clone();
        self.fixtures.remove(&index);
        let (Role::Door(Door { open, locked, .. }) | Role::Container { open, locked, .. }) = descriptor.role else {
            return;
        };
        let fixture = Fixture {
            open,
            locked,
            travel: f32::from(u8::from(open)),
            side: 1.0,
            closes_at: None,
            blocked_toward: None,
            taken: 0,
        };
        if let (Role::Door(door), true) = (&descriptor.role, open) {
            self.put_element(index, fixture.whereabouts(&descriptor, door), 0);
        }
        self.fixtures.insert(index, fixture);
    }

    /// The items that can be taken from a container now.
    pub fn contents(&self, index: ElementIndex) -> impl Iterator<Item = Source> {
        let count = if let Role::Container { items, .. } = &self.descriptor(index).role { items.len() } else { 0 };
        (0..count).map(move |at| Source::Contents(index, at)).filter(|&source| self.lying_at(source, None).is_some())
    }

    /// The open containers, each with the number of items in it.
    pub fn open_containers(&self) -> impl Iterator<Item = (ElementIndex, usize)> {
        let open = self.fixtures.iter().filter(|(_, fixture)| fixture.open).map(|(index, _)| *index);
        let containers = open.filter(|&index| matches!(self.descriptor(index).role, Role::Container { .. }));
        containers.map(|index| (index, self.contents(index).count()))
    }

    /// The points at which one can get hold of a fixture: the nearest where it is, and the nearest where it is when shut.
    pub(crate) fn handles_of(&self, index: ElementIndex, from: Vec3) -> [Vec3; 2] {
        let (descriptor, bounds) = (self.descriptor(index), self.descriptor(index).bounds());
        let nearest = |pose: Pose3| pose * pose.inverse_transform_point(from).clamp(bounds.mins, bounds.maxs);
        [self.elements.pose(index), descriptor.pose()].map(nearest)
    }

    pub(crate) fn set_open(&mut self, index: ElementIndex, open: bool, by: Option<Entity>) {
        let (player, character, _) = by.map(|entity| self.parties(entity)).unwrap_or_default();
        let descriptor = self.descriptor(index).clone();
        let is_behind =
            by.is_some_and(|entity| descriptor.pose().inverse_transform_point(self.position(entity)).z < 0.0);
        let Some(fixture) = self.fixtures.get_mut(&index).filter(|fixture| fixture.open != open) else { return };
        (fixture.open, fixture.closes_at) = (open, None);
        // A door swings away from whoever opens it.
        if fixture.travel == 0.0 {
            fixture.side = if is_behind { -1.0 } else { 1.0 };
        }
        self.swinging.insert(index);
        let element_id = descriptor.id.clone();
        self.announce(if open {
            Event::Opened { element_id, character, player }
        } else {
            Event::Closed { element_id, character, player }
        });
    }

    /// Opens an automatic door for someone who is near it.
    pub(crate) fn approach_door(&mut self, index: ElementIndex, entity: Entity) {
        if self.fixture(index).is_some_and(|door| !door.locked) {
            self.set_open(index, true, Some(entity));
            let closes_at = Some(self.after(LINGER));
            self.fixtures.entry(index).and_modify(|door| door.closes_at = closes_at);
            self.swinging.insert(index);
        }
    }

    pub(crate) fn swing_doors(&mut self) {
        let limit = self.work().stage_limit();
        for index in std::mem::take(&mut self.swinging) {
            if self.must_stop(limit) {
                self.swinging.insert(index);
                continue;
            }
            self.work().add(DOOR_WORK);
            let Some(closes_at) = self.fixture(index).map(|fixture| fixture.closes_at) else { continue };
            let descriptor = self.descriptor(index).clone();
            let Role::Door(door) = &descriptor.role else { continue };
            if closes_at.is_some_and(|tick| tick <= self.tick) {
                self.set_open(index, false, None);
            }
            let mut fixture = self.fixtures[&index].clone();
            let (end, pace) = (f32::from(u8::from(fixture.open)), 1.0 / self.rules.ticks(door.seconds).max(1) as f32);
            if fixture.travel != end {
                fixture.blocked_toward = self.is_pinching(index).then(|| fixture.blocked_toward.unwrap_or(end));
                let next = fixture.travel + (end - fixture.travel).clamp(-pace, pace);
                let is_blocked = fixture.blocked_toward == Some(end);
                let waits = match fixture.open {
                    true => is_blocked && !door.automatic,
                    false => is_blocked || self.has_vehicle_ahead(&fixture, &descriptor, door, next),
                };
                if !waits {
                    fixture.travel = next;
                    self.put_element(index, fixture.whereabouts(&descriptor, door), 1);
                }
            }
            if fixture.travel != end || fixture.closes_at.is_some() {
                self.swinging.insert(index);
            }
            self.fixtures.insert(index, fixture);
        }
    }

    /// Whether a door would meet a vehicle on its way to the travel `next`.
    fn has_vehicle_ahead(&self, fixture: &Fixture, descriptor: &Descriptor, door: &Door, next: f32) -> bool {
        let bounds = descriptor.bounds();
        let mut half = bounds.half_extents();
        if door.slide.is_some() {
            let thinnest = half.min_position();
            half[thinnest] = (half[thinnest] - LEAN).max(0.0);
        }
        (1..=PROBES).any(|probe| {
            let travel = fixture.travel + (next - fixture.travel) * probe as f32 / PROBES as f32;
            let (position, rotation) = Fixture { travel, ..fixture.clone() }.whereabouts(descriptor, door);
            let pose = Pose3::from_parts(position, orientation(rotation)).prepend_translation(bounds.center());
            self.physics.overlaps(pose, &Cuboid::new(half), VEHICLES)
        })
    }

    fn is_pinching(&self, index: ElementIndex) -> bool {
        let body = self.elements.geometry.body(index);
        if body.is_some_and(|body| !self.vehicles_squeezed_by(body, VEHICLE_PINCH).is_empty()) {
            return true;
        }
        let (pose, bounds) = (self.elements.pose(index), self.descriptor(index).bounds());
        let leaf = Piece::cuboid(pose * Pose3::from_translation(bounds.center()), bounds.half_extents());
        let near = self.entities_in(bounds.transform_by(&pose), CHARACTERS).filter_map(Entity::character);
        near.map(|id| &self.characters[id]).any(|it| leaf.contact(it.capsule(), it.motion.feet).gap < -PINCH)
    }
}
