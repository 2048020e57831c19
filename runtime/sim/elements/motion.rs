//! Elements that scripts move.

use std::hash::{Hash, Hasher};

use rapier3d::glamx::{Pose3, Vec3};
use rapier3d::prelude::RigidBodyHandle;

use super::{ElementIndex, Elements, Switch};
use crate::command::{Checked, CommandError};
use crate::triggers::Volume;
use crate::{Sim, Tick};
use modloom_content::{Descriptor, Role, limits, orientation};

/// How many ticks a trigger lies still before it goes back into the tree, which is costly to change.
const SETTLING_TICKS: u64 = 30;
/// How many elements settle in one tick. The others wait for the next.
const SETTLING_AT_ONCE: usize = 2_048;

/// A position, and pitch, yaw and roll in degrees. Angles move as numbers, so that 0 to 360 is a full turn.
type Whereabouts = (Vec3, Vec3);

#[derive(Clone, Debug)]
pub(super) struct Placement {
    pub now: Whereabouts,
    /// How far it went in this tick.
    travel: Vec3,
    from: Whereabouts,
    to: Whereabouts,
    start: Tick,
    end: Tick,
    at_rest: bool,
}

impl Placement {
    pub fn is_at_rest(&self) -> bool {
        self.at_rest
    }
}

pub(super) fn check_movable(descriptor: &Descriptor) -> Checked {
    let (id, kind) = (&descriptor.id, descriptor.kind.names().kind);
    match descriptor.role {
        Role::Object { movable: false, .. } => {
            Err(CommandError(format!("`{id}` cannot move; give it \"movable\": true")))
        }
        Role::Vehicle { .. } | Role::Character { .. } => {
            Err(CommandError(format!("`{id}` is a {kind}; use Map.entity(id):setPosition")))
        }
        Role::Door(_) | Role::Container { .. } => {
            Err(CommandError(format!("`{id}` is a {kind}, which only opens and closes")))
        }
        _ => Ok(()),
    }
}

impl Elements {
    pub(super) fn is_under_way(&self, index: ElementIndex) -> bool {
        self.placements.get(&index).is_some_and(|placement| placement.now != placement.to)
    }

    /// Drops the elements that are no longer moving from the lists of those that are.
    pub(super) fn prune_moving(&mut self) {
        let is_moving = |index: &ElementIndex| self.placements.get(index).is_some_and(|placement| !placement.at_rest);
        self.moving.retain(is_moving);
        self.moving_solids.retain(is_moving);
    }

    /// The elements that are moving or have only just stopped.
    pub fn moving(&self) -> &[ElementIndex] {
        &self.moving
    }

    fn follow_trigger(&mut self, index: ElementIndex) {
        if self.has_moved_trigger(index) {
            self.update_trigger(index);
        }
    }

    /// The triggers that are not in the tree, each with its volume and how far it went in this tick.
    pub fn moving_triggers(&self) -> impl Iterator<Item = (ElementIndex, Volume, Vec3)> {
        let present = self
            .moving
            .iter()
            .filter(|&&index| self.switches[index.at()] != Switch::Removed && self.has_moved_trigger(index));
        present.filter_map(|&index| Some((index, self.volume(index)?, self.placements[&index].travel)))
    }

    /// The doors and movable objects that are moving or have only just stopped, each with its body.
    pub fn moving_solids(&self) -> impl Iterator<Item = (ElementIndex, RigidBodyHandle)> {
        self.moving_solids.iter().filter_map(|&index| Some((index, self.geometry.body(index)?)))
    }

    pub fn hash_placements(&self, hasher: &mut impl Hasher) {
        for (index, Placement { now, from, to, start, end, .. }) in &self.placements {
            let bits = [now, from, to]
                .map(|(position, rotation)| [position, rotation].map(|v| v.to_array().map(f32::to_bits)));
            (index, bits, start, end).hash(hasher);
        }
    }
}

impl Sim {
    pub(crate) fn move_element(
        &mut self,
        index: ElementIndex,
        position: Option<Vec3>,
        rotation: Option<Vec3>,
        ticks: u64,
    ) -> Checked {
        check_movable(self.elements.descriptor(index))?;
        let is_moving = self.elements.placements.get(&index).is_some_and(|placement| !placement.at_rest);
        let is_solid = self.elements.descriptor(index).solid().is_some();
        if is_solid && !is_moving && self.elements.moving_solids.len() >= limits::MOVING_OBJECTS {
            return Err(CommandError(format!("the limit of {} objects are moving already", limits::MOVING_OBJECTS)));
        }
        let from = self.elements.whereabouts(index);
        self.put_element(index, (position.unwrap_or(from.0), rotation.unwrap_or(from.1)), ticks);
        Ok(())
    }

    /// Moves an element from where it is, within this many ticks.
    pub(super) fn put_element(&mut self, index: ElementIndex, to: Whereabouts, ticks: u64) {
        let from = self.elements.whereabouts(index);
        let now = if ticks == 0 { to } else { from };
        let (start, end) = (self.tick, self.tick.after(ticks));
        let placement = Placement { now, travel: Vec3::ZERO, from, to, start, end, at_rest: false };
        if self.elements.placements.insert(index, placement).is_none_or(|earlier| earlier.at_rest) {
            self.elements.moving.push(index);
            if self.elements.descriptor(index).solid().is_some() {
                self.elements.moving_solids.push(index);
            }
            self.elements.follow_trigger(index);
        }
        if let Some(body) = self.elements.geometry.body(index).filter(|_| ticks == 0) {
            let pose = self.elements.pose(index);
            self.wake_around(index);
            self.elements.count_neighbours_at(&self.physics, index, &pose);
            self.physics.teleport(body, pose);
        }
    }

    pub(crate) fn advance_motions(&mut self) {
        self.elements.add_waiting_objects(&mut self.physics, 0);
        self.is_overloaded |= !self.elements.waiting_objects().is_empty();
        let limit = self.work().stage_limit();
        let mut settled = Vec::new();
        for at in 0..self.elements.moving.len() {
            let index = self.elements.moving[at];
            let Placement { from, to, start, end, now: before, .. } = self.elements.placements[&index];
            let share = (self.tick.0 - start.0) as f32 / (end.0 - start.0) as f32;
            let now = if self.tick >= end { to } else { (from.0.lerp(to.0, share), from.1.lerp(to.1, share)) };
            let body = self.elements.geometry.body(index).filter(|_| self.tick <= end);
            let must_wait = body.is_some() && self.must_stop(limit);
            if let Some(body) = body.filter(|_| !must_wait) {
                let pose = Pose3::from_parts(now.0, orientation(now.1));
                self.wake_around(index);
                self.elements.count_neighbours_at(&self.physics, index, &pose);
                self.physics.bodies[body].set_next_kinematic_position(pose);
            }

            let Some(placement) = self.elements.placements.get_mut(&index) else { continue };
            if must_wait {
                // The rest of its move happens a tick later.
                placement.start = start.after(1);
                placement.end = end.after(1);
                continue;
            }
            placement.now = now;
            placement.travel = now.0 - before.0;
            if self.tick >= end.after(SETTLING_TICKS) && settled.len() < SETTLING_AT_ONCE {
                placement.at_rest = true;
                settled.push(index);
            }
        }
        if !settled.is_empty() {
            self.elements.prune_moving();
        }
        for index in settled {
            self.elements.follow_trigger(index);
        }
    }

    fn wake_around(&mut self, index: ElementIndex) {
        self.elements.geometry.wake_around(&mut self.physics, index);
    }

    /// The elements that are not where they were authored, and where they are now.
    pub fn moved_elements(&self) -> impl Iterator<Item = (ElementIndex, Pose3)> {
        let moved =
            self.elements.placements.iter().filter(|(index, it)| it.now != super::authored(self.descriptor(**index)));
        moved.map(|(&index, _)| (index, self.elements.pose(index)))
    }
}
