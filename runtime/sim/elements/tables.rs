//! Writing to the tables of elements, and keeping the tree of triggers in step with them.

use std::sync::Arc;

use modloom_content::kinds::{Item, SpawnPoint};
use modloom_content::{BakedElement, Descriptor, Name};

use super::motion::{Placement, Transform};
use super::{AddedElement, ElementIndex, Elements, Slot, Switch, Tables};
use crate::spawning::PlacedBody;
use crate::triggers::Volume;
use crate::{Entities, Level, Registry};

/// What a reload did to the elements.
#[derive(Default)]
pub(crate) struct Changes {
    /// The elements that are new, or differ from before.
    pub changed: Vec<ElementIndex>,
    /// The elements that are gone. They are switched off, and stay readable until they are
    /// released.
    pub dropped: Vec<ElementIndex>,
    /// Those of the changed elements that are of another kind now.
    pub of_new_kind: Vec<ElementIndex>,
}

impl Changes {
    pub fn all(&self) -> impl Iterator<Item = ElementIndex> {
        self.changed.iter().chain(&self.dropped).copied()
    }
}

impl Slot {
    fn new(descriptor: &Arc<Descriptor>, added: Option<&AddedElement>) -> Self {
        Self {
            descriptor: descriptor.clone(),
            is_added: added.is_some(),
            baked: added.and_then(|added| added.baked.clone()),
            volume: Volume::of(descriptor),
        }
    }
}

impl Elements {
    fn tables_mut(&mut self) -> &mut Tables {
        Arc::make_mut(&mut self.tables)
    }

    /// Switches an element on or off, or marks it as removed.
    pub(super) fn set_switch(
        &mut self,
        index: ElementIndex,
        switch: Switch,
        entities: &mut Entities,
    ) {
        self.switches[index.slot()] = switch;
        if switch == Switch::Removed {
            entities.mark_element_removed(index);
        } else {
            entities.mark_element_present(index);
        }
    }

    /// Puts an element whose id is not in use into a free slot.
    fn insert(&mut self, slot: Slot, entities: &mut Entities) -> ElementIndex {
        let switch = Switch::of(slot.descriptor.enabled);
        let tables = self.tables_mut();
        let index = tables
            .free
            .pop()
            .unwrap_or(ElementIndex(tables.slots.len() as u32));
        if index.slot() == tables.slots.len() {
            tables.slots.push(None);
        }
        tables.by_id.insert(slot.descriptor.id.clone(), index);
        tables.slots[index.slot()] = Some(slot);
        self.switches
            .resize(self.tables.slots.len(), Switch::Removed);
        self.set_switch(index, switch, entities);
        index
    }

    /// Puts a new version of an element into its slot. What a script did stands, until the author
    /// changes that very thing.
    fn replace(
        &mut self,
        index: ElementIndex,
        slot: Slot,
        entities: &mut Entities,
        registry: &Registry,
    ) {
        let old = self.slot(index).clone();
        let new = &slot.descriptor;
        if old.descriptor.enabled != new.enabled || old.is_added != slot.is_added {
            self.set_switch(index, Switch::of(new.enabled), entities);
        }
        let was_moved_by_author = Transform::authored(&old.descriptor) != Transform::authored(new);
        let is_under_way = entities
            .get::<Placement>(index)
            .is_some_and(Placement::is_under_way);
        if registry.check_movable(new).is_err() || (was_moved_by_author && !is_under_way) {
            entities.remove::<Placement>(index);
        }
        if !is_same_kind(&old.descriptor, new) {
            remove_state_of_kind(index, entities);
        }
        self.tables_mut().slots[index.slot()] = Some(slot);
    }

    /// Makes the elements those of a level.
    pub fn replace_all(
        &mut self,
        level: &Level,
        entities: &mut Entities,
        registry: &Registry,
    ) -> Changes {
        let mut changes = Changes::default();
        let mut is_kept =
            vec![false; self.tables.slots.len() + level.elements.len() + level.added.len()];
        let mut lists = Lists::default();
        for descriptor in &level.elements {
            let index = self.put(descriptor, None, &mut changes, entities, registry);
            is_kept[index.slot()] = true;
            lists.add(index, descriptor, None);
        }
        for added in &level.added {
            let descriptor = &added.descriptor;
            let index = self.put(descriptor, Some(added), &mut changes, entities, registry);
            is_kept[index.slot()] = true;
            lists.add(index, descriptor, Some(added));
        }
        changes.dropped = self
            .indices()
            .filter(|index| !is_kept[index.slot()])
            .collect();
        for &index in &changes.dropped {
            self.set_switch(index, Switch::Removed, entities);
        }

        let tables = self.tables_mut();
        tables.route = level.route.iter().map(|id| tables.by_id[id]).collect();
        tables.pickups = lists.pickups;
        tables.items = lists.items;
        tables.spawn_points = lists.spawn_points;
        tables.added = Arc::new(lists.added);
        tables.lowest = lists.lowest.unwrap_or(0.0);
        self.update_triggers(&changes, entities);
        changes
    }

    /// Puts one element of a level into the slot that its id has, or else into a free one. `added`
    /// is there for an element that was added during play.
    fn put(
        &mut self,
        descriptor: &Arc<Descriptor>,
        added: Option<&AddedElement>,
        changes: &mut Changes,
        entities: &mut Entities,
        registry: &Registry,
    ) -> ElementIndex {
        let Some(&index) = self.tables.by_id.get(&descriptor.id) else {
            let index = self.insert(Slot::new(descriptor, added), entities);
            changes.changed.push(index);
            return index;
        };
        let old = self.slot(index);
        if old.is_added != added.is_some() || old.descriptor != *descriptor {
            if !is_same_kind(&old.descriptor, descriptor) {
                changes.of_new_kind.push(index);
            }
            self.replace(index, Slot::new(descriptor, added), entities, registry);
            changes.changed.push(index);
        } else if let Some(added) = added
            && let Some(slot) = &mut self.tables_mut().slots[index.slot()]
        {
            // The element may look different, although it plays the same.
            slot.baked = added.baked.clone();
        }
        index
    }

    /// Adds an element during play. Its id must not be in use.
    pub(super) fn add(&mut self, element: AddedElement, entities: &mut Entities) -> ElementIndex {
        let descriptor = &element.descriptor;
        let index = self.insert(Slot::new(descriptor, Some(&element)), entities);
        let tables = self.tables_mut();
        if descriptor.is::<SpawnPoint>() {
            tables.spawn_points.push(index);
        }
        if descriptor.is::<Item>() {
            tables.items.push(index);
        }
        if !descriptor.is_decoration() {
            tables.lowest = tables.lowest.min(bottom(descriptor));
        }
        if let Some(baked) = element.baked {
            Arc::make_mut(&mut tables.added).push((index, baked));
        }
        index
    }

    /// Takes an element that was added during play out of the lists, and returns the work that this
    /// took.
    pub(super) fn unlist(&mut self, index: ElementIndex) -> usize {
        let tables = self.tables_mut();
        tables.spawn_points.retain(|other| *other != index);
        tables.items.retain(|other| *other != index);
        Arc::make_mut(&mut tables.added).retain(|(other, _)| *other != index);
        (tables.spawn_points.len() + tables.items.len()) / 8 + tables.added.len() / 2
    }

    /// Puts elements back where they were authored, and switches them as they were authored.
    pub(super) fn reset(&mut self, ids: &[Name], entities: &mut Entities) -> Changes {
        let mut changes = Changes::default();
        for id in ids {
            let Some(&index) = self.tables.by_id.get(id) else {
                continue;
            };
            entities.remove::<Placement>(index);
            self.set_switch(index, Switch::of(self.descriptor(index).enabled), entities);
            changes.changed.push(index);
        }
        self.update_triggers(&changes, entities);
        changes
    }

    /// Frees the slots and the entities of elements that nothing refers to any more.
    pub(super) fn release(&mut self, dropped: &[ElementIndex], entities: &mut Entities) {
        let mut was_any_moved = false;
        for &index in dropped {
            was_any_moved |= entities.get::<Placement>(index).is_some();
            entities.despawn_element(index);
            let tables = self.tables_mut();
            if let Some(slot) = tables.slots[index.slot()].take() {
                tables.by_id.remove(&slot.descriptor.id);
                tables.free.push(index);
            }
        }
        if was_any_moved {
            self.prune_moving(entities);
        }
    }

    fn update_triggers(&mut self, changes: &Changes, entities: &Entities) {
        self.prune_moving(entities);
        let are_few = changes.changed.len() + changes.dropped.len() <= self.tables.slots.len() / 16;
        if are_few {
            for index in changes.all() {
                self.update_trigger(index, entities);
            }
            return;
        }
        for index in changes.all() {
            self.store_volume(index, entities);
        }
        let in_tree = self
            .indices()
            .filter(|&index| self.belongs_in_tree(index, entities));
        let volumes: Vec<_> = in_tree
            .filter_map(|index| Some((index, *self.resting_volume(index)?)))
            .collect();
        self.tables_mut().triggers.rebuild(&volumes);
    }

    /// Whether an element has a trigger that stands still. One that is switched off stays in the
    /// tree, so that it knows who is inside.
    pub(super) fn belongs_in_tree(&self, index: ElementIndex, entities: &Entities) -> bool {
        self.slot(index).volume.is_some()
            && !self.is_removed(index)
            && self
                .trigger_placement(entities, index)
                .is_none_or(Placement::is_at_rest)
    }

    /// Notes where an element's trigger is now.
    fn store_volume(&mut self, index: ElementIndex, entities: &Entities) {
        let volume = self.volume(entities, index);
        if let Some(slot) = &mut self.tables_mut().slots[index.slot()] {
            slot.volume = volume;
        }
    }

    /// Puts an element's trigger into the tree where it is now, or takes it out.
    pub(super) fn update_trigger(&mut self, index: ElementIndex, entities: &Entities) {
        if self.belongs_in_tree(index, entities) {
            self.store_volume(index, entities);
            let volume = self.slot(index).volume;
            self.tables_mut().triggers.set(index, volume);
        } else if self.tables.triggers.contains(index) {
            self.tables_mut().triggers.set(index, None);
        }
    }
}

/// The lists of [`Tables`], while a level is being loaded.
#[derive(Default)]
struct Lists {
    pickups: Vec<ElementIndex>,
    items: Vec<ElementIndex>,
    spawn_points: Vec<ElementIndex>,
    added: Vec<(ElementIndex, Arc<BakedElement>)>,
    lowest: Option<f32>,
}

impl Lists {
    fn add(&mut self, index: ElementIndex, descriptor: &Descriptor, added: Option<&AddedElement>) {
        if let Some(baked) = added.and_then(|added| added.baked.clone()) {
            self.added.push((index, baked));
        }
        if descriptor.is_decoration() {
            return;
        }
        if descriptor.is_pickup && added.is_none() {
            self.pickups.push(index);
        }
        if descriptor.is::<Item>() {
            self.items.push(index);
        }
        if descriptor.is::<SpawnPoint>() {
            self.spawn_points.push(index);
        }
        let bottom = bottom(descriptor);
        self.lowest = Some(self.lowest.map_or(bottom, |lowest| lowest.min(bottom)));
    }
}

fn is_same_kind(old: &Descriptor, new: &Descriptor) -> bool {
    old.kind == new.kind && old.is_decoration() == new.is_decoration()
}

/// Removes all the state of an element whose kind has changed. It still knows the body that it has
/// placed, so that this can be taken away.
fn remove_state_of_kind(index: ElementIndex, entities: &mut Entities) {
    let placed_body = entities.remove::<PlacedBody>(index);
    entities.despawn_element(index);
    if let Some(placed_body) = placed_body {
        entities.insert(index, placed_body);
    }
}

/// Returns the height of a solid's lowest point, or of any other element's position.
fn bottom(descriptor: &Descriptor) -> f32 {
    if descriptor.solid.is_some() {
        descriptor.bounds().transform_by(&descriptor.pose()).mins.y
    } else {
        descriptor.position.y as f32
    }
}
