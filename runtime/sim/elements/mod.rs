//! The map's elements in a running match: what they are, and whether they are on.
//!
//! An element that stands still is only a row of these tables, so idle pickups cost nothing. One
//! that moves or has other state also has an entity, which its [`ElementIndex`] names.

mod changes;
mod fixtures;
mod geometry;
pub(crate) mod motion;
mod tables;

use std::sync::Arc;

use modloom_content::kinds::Checkpoint;
use modloom_content::{BakedElement, Descriptor, Name, unknown};
use rapier3d::glamx::{Pose3, Vec3};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

pub use self::fixtures::Fixture;
pub(crate) use self::geometry::Geometry;
pub(crate) use self::motion::Transform;
use crate::command::{Checked, CommandError};
use crate::triggers::{TriggerTree, Volume};
use crate::{Registry, Sim};

/// Roughly what the tables take for one element, and what the [`BakedElement`] of an added one
/// takes besides, in bytes.
const SLOT_BYTES: usize = 320;
const ADDED_BYTES: usize = 1_200;

pub(crate) fn register(registry: &mut Registry) {
    registry
        .component::<motion::Placement>()
        .component::<Fixture>()
        .component::<crate::spawning::PlacedBody>();
}

/// An element's place in the world's tables. It stays the same for as long as the element's id
/// does, reloads included.
///
/// Once the element is removed, its index may name another one. So what has to outlast a handler or
/// a tick keeps the id, and finds the index again with [`Sim::element`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct ElementIndex(pub(crate) u32);

impl ElementIndex {
    /// The number by which clients know the element.
    pub fn number(self) -> u32 {
        self.0
    }

    fn slot(self) -> usize {
        self.0 as usize
    }
}

/// An element that is added during play. The world is its only owner, so it is rolled back with the
/// world.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AddedElement {
    pub(crate) descriptor: Arc<Descriptor>,
    /// What scripts and renderers know of the element. The world only keeps it for them, and a
    /// serialised log leaves it out.
    #[serde(skip)]
    baked: Option<Arc<BakedElement>>,
}

impl AddedElement {
    /// The element's id.
    pub fn id(&self) -> &Name {
        &self.descriptor.id
    }
}

impl From<Arc<BakedElement>> for AddedElement {
    fn from(baked: Arc<BakedElement>) -> Self {
        Self {
            descriptor: baked.descriptor.clone(),
            baked: Some(baked),
        }
    }
}

impl PartialEq for AddedElement {
    fn eq(&self, other: &Self) -> bool {
        self.descriptor == other.descriptor
    }
}

/// The elements that were added during play, oldest first. While a copy is kept, any change makes a
/// new list.
pub type AddedElements = Arc<Vec<(ElementIndex, Arc<BakedElement>)>>;

#[derive(Clone, Debug)]
struct Slot {
    descriptor: Arc<Descriptor>,
    /// Whether the element was added during play, and so is not in the map's own tables.
    is_added: bool,
    /// What scripts and renderers know of an element that was added during play.
    baked: Option<Arc<BakedElement>>,
    /// Where the element's trigger last stood still.
    volume: Option<Volume>,
}

/// What rarely changes. Clones of the world share it until one of them does change it.
#[derive(Clone, Default)]
struct Tables {
    slots: Vec<Option<Slot>>,
    by_id: FxHashMap<Name, ElementIndex>,
    free: Vec<ElementIndex>,
    /// The map's own pickups, in the order of their bits in the active mask.
    pickups: Vec<ElementIndex>,
    /// The items, those that were added during play included.
    items: Vec<ElementIndex>,
    route: Vec<ElementIndex>,
    spawn_points: Vec<ElementIndex>,
    added: AddedElements,
    /// The height of the map's lowest point.
    lowest: f32,
    triggers: TriggerTree,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
enum Switch {
    On,
    Off,
    /// A script removed the element. One of the map's own keeps its index, so that the pickup table
    /// is never renumbered.
    #[default]
    Removed,
}

impl Switch {
    fn of(enabled: bool) -> Self {
        if enabled { Self::On } else { Self::Off }
    }
}

/// The elements of the map.
#[derive(Clone, Default, Serialize)]
pub(crate) struct Elements {
    #[serde(skip)]
    tables: Arc<Tables>,
    switches: Vec<Switch>,
    /// The elements that are moving or have only just stopped, in the order in which they started.
    /// Their triggers are not in the tree.
    moving: Vec<ElementIndex>,
    /// The doors and objects among those.
    moving_solids: Vec<ElementIndex>,
}

impl Elements {
    #[inline]
    fn slot(&self, index: ElementIndex) -> &Slot {
        self.tables.slots[index.slot()]
            .as_ref()
            .expect("indices are forgotten before their slots are released")
    }

    #[inline]
    pub fn descriptor(&self, index: ElementIndex) -> &Arc<Descriptor> {
        &self.slot(index).descriptor
    }

    /// Finds the element with this id, unless a script has removed it.
    pub fn get(&self, id: &str) -> Option<ElementIndex> {
        self.tables
            .by_id
            .get(id)
            .copied()
            .filter(|&index| !self.is_removed(index))
    }

    /// The same, with an error that suggests another id.
    pub fn find(&self, id: &str) -> Checked<ElementIndex> {
        if let Some(index) = self.get(id) {
            return Ok(index);
        }
        let ids = self
            .tables
            .slots
            .iter()
            .flatten()
            .map(|slot| &slot.descriptor.id);
        let mut problem = unknown("element", id, ids);
        if self.tables.by_id.contains_key(id) {
            problem = problem.with_help(
                "a script has removed it; `Map.setEnabled` takes an element away for a while",
            );
        }
        Err(problem.into())
    }

    pub fn checkpoint(&self, id: &str) -> Option<ElementIndex> {
        self.get(id)
            .filter(|&index| self.descriptor(index).is::<Checkpoint>())
    }

    pub fn find_checkpoint(&self, id: &str) -> Checked<ElementIndex> {
        self.find(id)?;
        self.checkpoint(id)
            .ok_or_else(|| CommandError::new(format!("`{id}` is not a checkpoint")))
    }

    #[inline]
    pub fn is_enabled(&self, index: ElementIndex) -> bool {
        self.switches[index.slot()] == Switch::On
    }

    /// Whether an index still names the element that had this descriptor.
    #[inline]
    pub fn is_still(&self, index: ElementIndex, descriptor: &Arc<Descriptor>) -> bool {
        !self.is_removed(index) && Arc::ptr_eq(self.descriptor(index), descriptor)
    }

    fn is_removed(&self, index: ElementIndex) -> bool {
        self.switches[index.slot()] == Switch::Removed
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

    #[inline]
    pub fn triggers(&self) -> &TriggerTree {
        &self.tables.triggers
    }

    /// Returns the volume of a trigger that is in the tree.
    #[inline]
    pub fn resting_volume(&self, index: ElementIndex) -> Option<&Volume> {
        self.slot(index).volume.as_ref()
    }

    /// Estimates the bytes that a clone takes for itself.
    pub fn bytes(&self) -> usize {
        self.switches.len() + size_of_val(self.moving.as_slice())
    }

    /// Estimates the bytes that these elements do not share with those of a `newer` world.
    pub fn bytes_beyond(&self, newer: &Self) -> usize {
        if Arc::ptr_eq(&self.tables, &newer.tables) {
            return 0;
        }
        let mut bytes = self.tables.slots.len() * SLOT_BYTES;
        let mut meshes = FxHashMap::default();
        for index in self.indices() {
            let Slot {
                descriptor,
                is_added,
                ..
            } = self.slot(index);
            let now = newer
                .tables
                .slots
                .get(index.slot())
                .and_then(Option::as_ref)
                .map(|slot| &slot.descriptor);
            if now.is_some_and(|now| Arc::ptr_eq(now, descriptor)) {
                continue;
            }
            bytes += descriptor.bytes();
            if *is_added {
                bytes += ADDED_BYTES;
            }
            if let Some(mesh) = descriptor.mesh()
                && now.is_none_or(|now| now.mesh() != Some(mesh))
            {
                meshes.insert(Arc::as_ptr(mesh), mesh.bytes());
            }
        }
        bytes + meshes.values().sum::<usize>()
    }

    /// Lists the indices that are in use, those of removed map elements included.
    fn indices(&self) -> impl Iterator<Item = ElementIndex> {
        let slots = self.tables.slots.iter().enumerate();
        slots
            .filter(|(_, slot)| slot.is_some())
            .map(|(index, _)| ElementIndex(index as u32))
    }
}

impl Sim {
    /// Finds the element with this id, unless a script has removed it.
    pub fn element(&self, id: &str) -> Option<ElementIndex> {
        self.elements.get(id)
    }

    /// The same, with an error that suggests another id.
    pub fn find_element(&self, id: &str) -> Result<ElementIndex, CommandError> {
        self.elements.find(id)
    }

    /// Like [`Self::element`], and also for an element of the map's own that a script has removed.
    pub fn element_or_removed(&self, id: &str) -> Option<ElementIndex> {
        self.elements.tables.by_id.get(id).copied()
    }

    /// Lists the elements, apart from those that scripts have removed.
    pub fn elements(&self) -> impl Iterator<Item = ElementIndex> {
        self.elements
            .indices()
            .filter(|&index| !self.elements.is_removed(index))
    }

    /// Returns what an element is. It panics for the index of an element that is no longer in the
    /// map.
    pub fn descriptor(&self, index: ElementIndex) -> &Arc<Descriptor> {
        self.elements.descriptor(index)
    }

    /// Whether an element is switched on.
    pub fn is_enabled(&self, index: ElementIndex) -> bool {
        self.elements.is_enabled(index)
    }

    /// Returns where an element is now.
    pub fn element_pose(&self, index: ElementIndex) -> Pose3 {
        self.elements.transform(&self.entities, index).pose()
    }

    /// The position of an element now. It is cheaper than the whole pose.
    pub fn element_position(&self, index: ElementIndex) -> Vec3 {
        self.elements.transform(&self.entities, index).position
    }

    /// The elements that were added during play.
    pub fn added_elements(&self) -> &AddedElements {
        &self.elements.tables.added
    }

    /// Finds an element that was added during play by its id.
    pub fn added_element(&self, id: &str) -> Option<&Arc<BakedElement>> {
        self.elements.slot(self.elements.get(id)?).baked.as_ref()
    }

    /// Lists the elements that are disabled or removed, apart from pickups.
    pub fn hidden_elements(&self) -> impl Iterator<Item = ElementIndex> {
        let switches = self.elements.switches.iter().zip(0..);
        let not_on = switches
            .filter(|(switch, _)| **switch != Switch::On)
            .map(|(_, index)| ElementIndex(index));
        not_on.filter(|index| {
            self.elements.tables.slots[index.slot()]
                .as_ref()
                .is_some_and(|slot| !slot.descriptor.is_pickup)
        })
    }

    /// The items of the map, whether or not they are present.
    pub fn item_elements(&self) -> &[ElementIndex] {
        self.elements.items()
    }

    /// The checkpoints, in the order in which they are driven.
    pub fn route(&self) -> &[ElementIndex] {
        self.elements.route()
    }
}
