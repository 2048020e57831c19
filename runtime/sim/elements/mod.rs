//! The map's elements in a running match: what they are, whether they are on, and where they have been moved.

mod changes;
mod fixtures;
mod geometry;
mod motion;

use std::collections::BTreeMap;
use std::sync::Arc;

use rapier3d::glamx::{Pose3, Vec3};
use rustc_hash::FxHashMap;

pub(super) use self::changes::Changes;
pub(super) use self::fixtures::Fixture;
use self::geometry::Geometry;
use self::motion::Placement;
use super::Sim;
use super::command::{Checked, CommandError};
use super::triggers::{TriggerTree, Volume};
use modloom_content::{Descriptor, Name, ObjectShape, Role, orientation, unknown};

/// Roughly what the tables take for one element, and what one that has been moved takes, in bytes.
const SLOT_BYTES: usize = 320;
const PLACEMENT_BYTES: usize = 240;

/// An element's place in the world's tables. It stays the same for as long as the element's id does, reloads included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
pub struct ElementIndex(pub(super) u32);

impl ElementIndex {
    /// The number by which clients know the element.
    pub fn number(self) -> u32 {
        self.0
    }

    fn at(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug)]
struct Slot {
    descriptor: Arc<Descriptor>,
    /// Whether it was added during play, and so is in no baked table.
    added: bool,
    /// Where it was authored, if it is a trigger.
    volume: Option<Volume>,
}

/// What rarely changes. Clones of the world share it until one of them does change it.
#[derive(Clone, Default)]
struct Tables {
    slots: Vec<Option<Slot>>,
    by_id: FxHashMap<Name, ElementIndex>,
    free: Vec<ElementIndex>,
    pickups: Vec<ElementIndex>,
    /// The items, those that were added during play included.
    items: Vec<ElementIndex>,
    route: Vec<ElementIndex>,
    spawn_points: Vec<ElementIndex>,
    /// The lowest point of the map as it was loaded.
    lowest: f32,
    triggers: TriggerTree,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) enum Switch {
    On,
    Off,
    /// A script removed it. A baked element keeps its index, so that the pickup table is never renumbered.
    #[default]
    Removed,
}

#[derive(Clone, Default)]
pub(super) struct Elements {
    tables: Arc<Tables>,
    switches: Vec<Switch>,
    /// The elements that scripts have moved.
    placements: BTreeMap<ElementIndex, Placement>,
    /// Those of them that are moving or have only just stopped. Triggers among them are not in the tree.
    moving: Vec<ElementIndex>,
    /// The doors and objects among those.
    moving_solids: Vec<ElementIndex>,
    geometry: Geometry,
}

impl Elements {
    fn slot(&self, index: ElementIndex) -> &Slot {
        self.tables.slots[index.at()].as_ref().expect("indices are forgotten before their slots are released")
    }

    pub fn descriptor(&self, index: ElementIndex) -> &Arc<Descriptor> {
        &self.slot(index).descriptor
    }

    pub fn get(&self, id: &str) -> Option<ElementIndex> {
        self.tables.by_id.get(id).copied().filter(|index| self.switches[index.at()] != Switch::Removed)
    }

    pub fn find(&self, id: &str) -> Checked<ElementIndex> {
        if let Some(index) = self.get(id) {
            return Ok(index);
        }
        let ids = self.tables.slots.iter().flatten().map(|slot| &slot.descriptor.id);
        let mut problem = unknown("element", id, ids);
        if self.tables.by_id.contains_key(id) {
            problem = problem.with_help("a script has removed it; `Map.setEnabled` takes an element away for a while");
        }
        Err(problem.into())
    }

    pub fn checkpoint(&self, id: &str) -> Option<ElementIndex> {
        self.get(id).filter(|&index| matches!(self.descriptor(index).role, Role::Checkpoint { .. }))
    }

    pub fn find_checkpoint(&self, id: &str) -> Checked<ElementIndex> {
        self.find(id)?;
        self.checkpoint(id).ok_or_else(|| CommandError(format!("`{id}` is not a checkpoint")))
    }

    pub fn is_enabled(&self, index: ElementIndex) -> bool {
        self.switches[index.at()] == Switch::On
    }

    pub fn switches(&self) -> &[Switch] {
        &self.switches
    }

    pub fn pickup_table(&self) -> &[ElementIndex] {
        &self.tables.pickups
    }

    pub fn items(&self) -> &[ElementIndex] {
        &self.tables.items
    }

    pub fn route(&self) -> &[ElementIndex] {
        &self.tables.route
    }

    pub fn spawn_points(&self) -> &[ElementIndex] {
        &self.tables.spawn_points
    }

    pub fn lowest(&self) -> f32 {
        self.tables.lowest
    }

    pub fn triggers(&self) -> &TriggerTree {
        &self.tables.triggers
    }

    /// Where an element is now, and its pitch, yaw and roll in degrees.
    pub fn whereabouts(&self, index: ElementIndex) -> (Vec3, Vec3) {
        self.placements.get(&index).map_or_else(|| authored(self.descriptor(index)), |placement| placement.now)
    }

    pub fn pose(&self, index: ElementIndex) -> Pose3 {
        let (position, rotation) = self.whereabouts(index);
        Pose3::from_parts(position, orientation(rotation))
    }

    /// A trigger's volume where it is now.
    pub fn volume(&self, index: ElementIndex) -> Option<Volume> {
        let Slot { volume, descriptor, .. } = self.slot(index);
        let moved =
            |volume: Volume| Volume { pose: self.pose(index) * descriptor.pose().inv_mul(&volume.pose), ..volume };
        if self.has_moved_trigger(index) { volume.map(moved) } else { *volume }
    }

    /// A door's trigger stays at the doorway, wherever the door is.
    fn has_moved_trigger(&self, index: ElementIndex) -> bool {
        self.placements.contains_key(&index) && !matches!(self.descriptor(index).role, Role::Door(_))
    }

    /// Roughly the memory that these elements do not share with those of a `newer` world, in bytes.
    pub fn bytes_beyond(&self, newer: &Self) -> usize {
        if Arc::ptr_eq(&self.tables, &newer.tables) {
            return 0;
        }
        let mut bytes = self.tables.slots.len() * SLOT_BYTES;
        let mut meshes = FxHashMap::default();
        for (at, slot) in self.tables.slots.iter().enumerate() {
            let Some(Slot { descriptor, .. }) = slot else { continue };
            let now = newer.tables.slots.get(at).and_then(Option::as_ref).map(|slot| &slot.descriptor);
            if now.is_some_and(|now| Arc::ptr_eq(now, descriptor)) {
                continue;
            }
            bytes += descriptor.bytes();
            if let Some(ObjectShape::Mesh(mesh)) = descriptor.solid()
                && now.is_none_or(|now| now.solid() != descriptor.solid())
            {
                meshes.insert(Arc::as_ptr(mesh), mesh.bytes());
            }
        }
        bytes + meshes.values().sum::<usize>()
    }

    /// Roughly the memory that a clone takes for itself, in bytes.
    pub fn bytes(&self) -> usize {
        self.switches.len() + self.placements.len() * PLACEMENT_BYTES
    }

    fn indices(&self) -> impl Iterator<Item = ElementIndex> {
        let slots = self.tables.slots.iter().enumerate();
        slots.filter(|(_, slot)| slot.is_some()).map(|(index, _)| ElementIndex(index as u32))
    }
}

fn authored(descriptor: &Descriptor) -> (Vec3, Vec3) {
    (descriptor.position.to_vec3(), descriptor.rotation.unwrap_or_default().to_vec3())
}

impl Sim {
    /// The element with this id, unless a script has removed it.
    pub fn element(&self, id: &str) -> Option<ElementIndex> {
        self.elements.get(id)
    }

    /// Like [`Self::element`], and also for a baked element that a script has removed.
    pub fn slot_of(&self, id: &str) -> Option<ElementIndex> {
        self.elements.tables.by_id.get(id).copied()
    }

    /// The elements that are disabled or removed, apart from pickups.
    pub fn hidden_elements(&self) -> impl Iterator<Item = ElementIndex> {
        let off = self
            .elements
            .switches
            .iter()
            .zip(0..)
            .filter(|(switch, _)| **switch != Switch::On)
            .map(|(_, at)| ElementIndex(at));
        off.filter(|index| {
            self.elements.tables.slots[index.at()].as_ref().is_some_and(|slot| !slot.descriptor.is_pickup())
        })
    }

    pub fn find_element(&self, id: &str) -> Checked<ElementIndex> {
        self.elements.find(id)
    }

    /// The items of the map, whether or not they are present.
    pub fn item_elements(&self) -> &[ElementIndex] {
        self.elements.items()
    }

    pub fn descriptor(&self, index: ElementIndex) -> &Arc<Descriptor> {
        self.elements.descriptor(index)
    }

    /// Where an element is now.
    pub fn element_pose(&self, index: ElementIndex) -> Pose3 {
        self.elements.pose(index)
    }
}
