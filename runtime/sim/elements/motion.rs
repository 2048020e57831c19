//! Elements that move: doors, and whatever scripts move.

use modloom_content::{Descriptor, limits, orientation};
use rapier3d::glamx::{Pose3, Vec3};
use rapier3d::prelude::RigidBodyHandle;
use serde::Serialize;

use super::{ElementIndex, Elements, Geometry};
use crate::bodies::RigidBody;
use crate::command::{Checked, CommandError};
use crate::physics::Physics;
use crate::triggers::Volume;
use crate::{Entities, Fixture, Sim, Tick};

/// How many ticks a trigger lies still before it goes back into the tree, which is costly to
/// change.
const SETTLING_TICKS: u64 = 30;
/// How many elements settle in one tick. The others wait for the next.
const SETTLING_AT_ONCE: usize = 2_048;

/// Where an element is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) struct Transform {
    pub position: Vec3,
    /// Pitch, yaw and roll in degrees. They move as numbers, so that 0 to 360 is a full turn.
    pub rotation: Vec3,
}

impl Transform {
    pub fn authored(descriptor: &Descriptor) -> Self {
        Self {
            position: descriptor.position.to_vec3(),
            rotation: descriptor.rotation.unwrap_or_default().to_vec3(),
        }
    }

    pub fn pose(self) -> Pose3 {
        Pose3::from_parts(self.position, orientation(self.rotation))
    }

    fn lerp(self, to: Self, share: f32) -> Self {
        Self {
            position: self.position.lerp(to.position, share),
            rotation: self.rotation.lerp(to.rotation, share),
        }
    }
}

/// The component of an element that has been moved.
#[derive(Clone, Debug, Serialize)]
pub(super) struct Placement {
    now: Transform,
    /// How far the element went in this tick.
    travel: Vec3,
    from: Transform,
    to: Transform,
    start: Tick,
    end: Tick,
    is_at_rest: bool,
}

impl Placement {
    pub fn is_at_rest(&self) -> bool {
        self.is_at_rest
    }

    pub fn is_under_way(&self) -> bool {
        self.now != self.to
    }

    fn transform_at(&self, tick: Tick) -> Transform {
        if tick >= self.end {
            return self.to;
        }
        let share = (tick.0 - self.start.0) as f32 / (self.end.0 - self.start.0) as f32;
        self.from.lerp(self.to, share)
    }
}

/// A trigger that is not in the tree, since it moves.
pub(crate) struct MovingTrigger {
    pub element: ElementIndex,
    pub volume: Volume,
    /// How far it went in this tick.
    pub travel: Vec3,
}

impl Elements {
    /// Returns where an element is now.
    pub fn transform(&self, entities: &Entities, index: ElementIndex) -> Transform {
        match entities.get::<Placement>(index) {
            Some(placement) => placement.now,
            None => Transform::authored(self.descriptor(index)),
        }
    }

    /// Returns the placement of an element that has a trigger and takes that along.
    pub(super) fn trigger_placement<'a>(
        &self,
        entities: &'a Entities,
        index: ElementIndex,
    ) -> Option<&'a Placement> {
        let placement = entities.get(index)?;
        let trigger = self.descriptor(index).trigger?;
        (!trigger.is_fixed).then_some(placement)
    }

    /// Returns the volume of an element's trigger where it is now.
    pub fn volume(&self, entities: &Entities, index: ElementIndex) -> Option<Volume> {
        let descriptor = self.descriptor(index);
        let mut volume = Volume::of(descriptor)?;
        if let Some(placement) = self.trigger_placement(entities, index) {
            volume.pose = placement.now.pose() * descriptor.pose().inv_mul(&volume.pose);
        }
        Some(volume)
    }

    /// The elements that are moving or have only just stopped.
    pub fn moving(&self) -> &[ElementIndex] {
        &self.moving
    }

    /// The doors and objects that are moving or have only just stopped.
    pub fn moving_solids(&self) -> &[ElementIndex] {
        &self.moving_solids
    }

    pub fn moving_triggers(&self, entities: &Entities) -> impl Iterator<Item = MovingTrigger> {
        let present = self
            .moving
            .iter()
            .filter(|&&element| !self.is_removed(element));
        present.filter_map(|&element| {
            let travel = self.trigger_placement(entities, element)?.travel;
            Some(MovingTrigger {
                element,
                volume: self.volume(entities, element)?,
                travel,
            })
        })
    }

    /// Drops the elements that are no longer moving from the lists of those that are.
    pub(super) fn prune_moving(&mut self, entities: &Entities) {
        let is_moving = |index: &ElementIndex| is_moving(entities, *index);
        self.moving.retain(is_moving);
        self.moving_solids.retain(is_moving);
    }

    /// Takes a trigger out of the tree as its element starts to move, and puts it back once that
    /// has come to rest.
    fn update_moved_trigger(&mut self, index: ElementIndex, entities: &Entities) {
        if self.trigger_placement(entities, index).is_some() {
            self.update_trigger(index, entities);
        }
    }
}

fn is_moving(entities: &Entities, index: ElementIndex) -> bool {
    entities
        .get::<Placement>(index)
        .is_some_and(|placement| !placement.is_at_rest)
}

/// Advances every element that is moving by one tick.
pub(crate) fn move_elements(
    elements: &mut Elements,
    entities: &mut Entities,
    geometry: &Geometry,
    physics: &mut Physics,
    tick: Tick,
) {
    if elements.moving.is_empty() {
        return;
    }
    let limit = physics.work.stage_limit();
    let mut settled = Vec::new();
    let mut moved = entities
        .access()
        .view::<(&mut Placement, Option<&RigidBody>)>();
    for &index in &elements.moving {
        let Some((placement, body)) = moved.get_mut(index) else {
            continue;
        };
        let now = placement.transform_at(tick);
        if let Some(body) = body.filter(|_| tick <= placement.end) {
            if physics.work.must_stop(limit) {
                // The rest of its move happens a tick later.
                placement.start = placement.start.after(1);
                placement.end = placement.end.after(1);
                continue;
            }
            let pose = now.pose();
            geometry.wake_around(physics, index);
            geometry.count_neighbours_at(physics, index, &pose);
            physics.bodies[body.handle].set_next_kinematic_position(pose);
        }
        placement.travel = now.position - placement.now.position;
        placement.now = now;
        if tick >= placement.end.after(SETTLING_TICKS) && settled.len() < SETTLING_AT_ONCE {
            placement.is_at_rest = true;
            settled.push(index);
        }
    }
    drop(moved);

    if !settled.is_empty() {
        elements.prune_moving(entities);
    }
    for index in settled {
        elements.update_moved_trigger(index, entities);
    }
}

impl Sim {
    /// Starts a script's move. What is left out stays as it is now.
    pub(crate) fn move_element(
        &mut self,
        index: ElementIndex,
        position: Option<Vec3>,
        rotation: Option<Vec3>,
        ticks: u64,
    ) -> Checked {
        let descriptor = self.elements.descriptor(index);
        self.registry.check_movable(descriptor)?;
        let is_one_more = descriptor.solid.is_some() && !is_moving(&self.entities, index);
        if is_one_more && self.elements.moving_solids.len() >= limits::MOVING_OBJECTS {
            return Err(CommandError::new(format!(
                "the limit of {} objects are moving already",
                limits::MOVING_OBJECTS
            )));
        }
        let from = self.elements.transform(&self.entities, index);
        let to = Transform {
            position: position.unwrap_or(from.position),
            rotation: rotation.unwrap_or(from.rotation),
        };
        self.place_element(index, to, ticks);
        Ok(())
    }

    /// Moves an element from where it is, within this many ticks.
    pub(crate) fn place_element(&mut self, index: ElementIndex, to: Transform, ticks: u64) {
        let from = self.elements.transform(&self.entities, index);
        let was_moving = is_moving(&self.entities, index);
        let placement = Placement {
            now: if ticks == 0 { to } else { from },
            travel: Vec3::ZERO,
            from,
            to,
            start: self.tick,
            end: self.tick.after(ticks),
            is_at_rest: false,
        };
        self.entities.insert(index, placement);
        if !was_moving {
            self.elements.moving.push(index);
            if self.elements.descriptor(index).solid.is_some() {
                self.elements.moving_solids.push(index);
            }
            self.elements.update_moved_trigger(index, &self.entities);
        }
        if ticks == 0
            && let Some(body) = self.entities.get::<RigidBody>(index)
        {
            let pose = to.pose();
            self.geometry.wake_around(&mut self.physics, index);
            self.geometry
                .count_neighbours_at(&self.physics, index, &pose);
            self.physics.teleport(body.handle, pose);
        }
    }

    /// Lists the bodies of the objects that are moving. Doors are not among them, since a door
    /// waits and crushes nobody.
    pub(crate) fn moving_objects(&self) -> Vec<RigidBodyHandle> {
        let objects = self
            .elements
            .moving_solids
            .iter()
            .filter(|&&index| self.entities.get::<Fixture>(index).is_none());
        objects
            .filter_map(|&index| self.entities.get::<RigidBody>(index))
            .map(|body| body.handle)
            .collect()
    }

    /// Lists the elements that are not where they were authored, each with where it is now.
    pub fn moved_elements(&self) -> Vec<(ElementIndex, Pose3)> {
        let mut moved = Vec::new();
        for (&index, placement) in &mut self.entities.query::<(&ElementIndex, &Placement)>() {
            if placement.now != Transform::authored(self.descriptor(index)) {
                moved.push((index, placement.now.pose()));
            }
        }
        moved.sort_unstable_by_key(|(index, _)| *index);
        moved
    }
}
