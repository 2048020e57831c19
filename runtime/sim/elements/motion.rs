//! Elements that scripts move.

use std::hash::{Hash, Hasher};

use rapier3d::glamx::{Pose3, Vec3};
use rapier3d::prelude::RigidBodyHandle;

use super::{ElementIndex, Elements, Switch};
use crate::content::{Descriptor, Role};
use crate::sim::command::{Checked, CommandError};
use crate::sim::triggers::Volume;
use crate::sim::{Sim, Tick};

/// How many ticks a trigger lies still before it goes back into the tree, which is costly to change.
const SETTLING_TICKS: u64 = 30;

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

    /// Puts an element back where it was authored.
    pub(super) fn unplace(&mut self, index: ElementIndex) {
        if self.placements.remove(&index).is_some() {
            self.moving.retain(|other| *other != index);
        }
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
        self.moving.iter().filter_map(|&index| Some((index, self.geometry.body(index)?)))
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
    pub(in crate::sim) fn move_element(
        &mut self,
        index: ElementIndex,
        position: Option<Vec3>,
        rotation: Option<Vec3>,
        ticks: u64,
    ) -> Checked {
        check_movable(self.elements.descriptor(index))?;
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
            self.elements.follow_trigger(index);
        }
        if let Some(body) = self.elements.geometry.body(index).filter(|_| ticks == 0) {
            self.wake_around(index);
            self.physics.teleport(body, self.elements.pose(index));
        }
    }

    pub(in crate::sim) fn advance_motions(&mut self) {
        let mut settled = Vec::new();
        for at in 0..self.elements.moving.len() {
            let index = self.elements.moving[at];
            let Some(placement) = self.elements.placements.get_mut(&index) else { continue };
            let Placement { from, to, start, end, now: before, .. } = *placement;
            let share = (self.tick.0 - start.0) as f32 / (end.0 - start.0) as f32;
            placement.now = if self.tick >= end { to } else { (from.0.lerp(to.0, share), from.1.lerp(to.1, share)) };
            placement.travel = placement.now.0 - before.0;
            placement.at_rest = self.tick >= end.after(SETTLING_TICKS);
            settled.extend(placement.at_rest.then_some(index));
            if let Some(body) = self.elements.geometry.body(index).filter(|_| self.tick <= end) {
                self.wake_around(index);
                self.physics.bodies[body].set_next_kinematic_position(self.elements.pose(index));
            }
        }
        if !settled.is_empty() {
            self.elements.moving.retain(|index| !self.elements.placements[index].at_rest);
            settled.into_iter().for_each(|index| self.elements.follow_trigger(index));
        }
    }

    fn wake_around(&mut self, index: ElementIndex) {
        self.elements.geometry.wake_around(&mut self.physics, index);
    }

    /// The elements that are not where they were authored, and where they are now.
    pub(crate) fn moved_elements(&self) -> impl Iterator<Item = (ElementIndex, Pose3)> {
        let moved =
            self.elements.placements.iter().filter(|(index, it)| it.now != super::authored(self.descriptor(**index)));
        moved.map(|(&index, _)| (index, self.elements.pose(index)))
    }
}
