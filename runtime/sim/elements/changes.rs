//! Adding, replacing, switching and removing elements, by a reload or by a command.

use std::sync::Arc;

use super::{ElementIndex, Elements, Slot, Switch, Tables, authored, geometry};
use crate::Sim;
use crate::command::{Checked, CommandError};
use crate::triggers::Volume;
use modloom_content::{Descriptor, Name, Role, limits};

/// What a reload did to the elements.
#[derive(Default)]
pub struct Changes {
    /// Those that are new, or differ from before.
    pub changed: Vec<ElementIndex>,
    /// Those that are gone. They are switched off, and stay readable until they are released.
    pub dropped: Vec<ElementIndex>,
}

impl Elements {
    fn tables_mut(&mut self) -> &mut Tables {
        Arc::make_mut(&mut self.tables)
    }

    /// Puts a descriptor in the slot of its id, or in a new one. Says whether that changed anything.
    fn put(&mut self, descriptor: &Arc<Descriptor>, added: bool) -> (ElementIndex, bool) {
        let switch = if descriptor.enabled { Switch::On } else { Switch::Off };
        let slot = || Some(Slot { descriptor: descriptor.clone(), added, volume: Volume::of(descriptor) });
        let Some(&index) = self.tables.by_id.get(&descriptor.id) else {
            let tables = self.tables_mut();
            let index = tables.free.pop().unwrap_or(ElementIndex(tables.slots.len() as u32));
            tables.slots.resize(tables.slots.len().max(index.at() + 1), None);
            tables.slots[index.at()] = slot();
            tables.by_id.insert(descriptor.id.clone(), index);
            self.switches.resize(self.tables.slots.len(), Switch::Removed);
            self.switches[index.at()] = switch;
            return (index, true);
        };
        let old = self.slot(index);
        if old.added == added && old.descriptor == *descriptor {
            return (index, false);
        }
        // What a script did stands, until the author changes that very thing.
        let (old, was_added) = (old.descriptor.clone(), old.added);
        if old.enabled != descriptor.enabled || was_added != added {
            self.switches[index.at()] = switch;
        }
        let still_movable = super::motion::check_movable(descriptor).is_ok();
        if !still_movable || (authored(&old) != authored(descriptor) && !self.is_under_way(index)) {
            self.placements.remove(&index);
        }
        self.tables_mut().slots[index.at()] = slot();
        (index, true)
    }

    /// Makes the elements those of a level.
    pub fn replace_all(&mut self, baked: &[Arc<Descriptor>], added: &[Arc<Descriptor>], route: &[Name]) -> Changes {
        let (mut changes, mut items) = (Changes::default(), Vec::new());
        let mut kept = vec![false; self.tables.slots.len() + baked.len() + added.len()];
        let (mut pickups, mut spawn_points, mut lowest) = (Vec::new(), Vec::new(), None::<f32>);
        for (descriptor, added) in
            baked.iter().map(|baked| (baked, false)).chain(added.iter().map(|added| (added, true)))
        {
            let (index, changed) = self.put(descriptor, added);
            kept[index.at()] = true;
            items.extend(descriptor.item().map(|_| index));
            changes.changed.extend(changed.then_some(index));
            match descriptor.role {
                Role::RacePickup(_) | Role::Item(_) if !added => pickups.push(index),
                Role::SpawnPoint { .. } => spawn_points.push(index),
                Role::Decoration => continue,
                _ => {}
            }
            let bottom = geometry::bottom(descriptor);
            lowest = Some(lowest.map_or(bottom, |lowest| lowest.min(bottom)));
        }
        changes.dropped = self.indices().filter(|index| !kept[index.at()]).collect();
        changes.dropped.iter().for_each(|index| self.switches[index.at()] = Switch::Removed);

        let route = route.iter().map(|id| self.tables.by_id[id]).collect();
        let tables = self.tables_mut();
        (tables.pickups, tables.spawn_points, tables.route) = (pickups, spawn_points, route);
        (tables.items, tables.lowest) = (items, lowest.unwrap_or(0.0));
        self.update_triggers(&changes);
        changes
    }

    /// Puts elements back where they were authored, and switches them as they were authored.
    pub fn reset(&mut self, ids: &[Name]) -> Changes {
        let mut changes = Changes::default();
        for id in ids {
            let Some(&index) = self.tables.by_id.get(id) else { continue };
            self.placements.remove(&index);
            self.switches[index.at()] = if self.descriptor(index).enabled { Switch::On } else { Switch::Off };
            changes.changed.push(index);
        }
        self.update_triggers(&changes);
        changes
    }

    fn update_triggers(&mut self, changes: &Changes) {
        self.prune_moving();
        if changes.changed.len() + changes.dropped.len() > self.tables.slots.len() / 16 {
            let volumes: Vec<_> =
                self.indices().filter_map(|index| Some((index, self.resting_volume(index)?))).collect();
            self.tables_mut().triggers.rebuild(&volumes);
        } else {
            changes.changed.iter().chain(&changes.dropped).for_each(|&index| self.update_trigger(index));
        }
    }

    /// The volume by which a trigger belongs in the tree. One that is switched off stays, so that it knows who is inside.
    fn resting_volume(&self, index: ElementIndex) -> Option<Volume> {
        let rests = !self.has_moved_trigger(index) || self.placements[&index].is_at_rest();
        self.volume(index).filter(|_| rests && self.switches[index.at()] != Switch::Removed)
    }

    pub(super) fn update_trigger(&mut self, index: ElementIndex) {
        let volume = self.resting_volume(index);
        if volume.is_some() || self.tables.triggers.contains(index) {
            self.tables_mut().triggers.set(index, volume);
        }
    }

    /// Frees the slots of elements that nothing refers to any more.
    pub fn release(&mut self, dropped: &[ElementIndex]) {
        let placed = self.placements.len();
        for &index in dropped {
            self.placements.remove(&index);
            let tables = self.tables_mut();
            if let Some(slot) = tables.slots[index.at()].take() {
                tables.by_id.remove(&slot.descriptor.id);
                tables.free.push(index);
            }
        }
        if self.placements.len() < placed {
            self.prune_moving();
        }
    }
}

impl Sim {
    pub(crate) fn add_element(&mut self, descriptor: Arc<Descriptor>) -> Checked {
        if self.elements.tables.by_id.contains_key(&descriptor.id) {
            let id = &descriptor.id;
            return Err(CommandError(match self.elements.get(id) {
                Some(_) => {
                    format!("the id `{id}` is in use; remove that element first, or leave `id` out to get a new one")
                }
                None => format!(
                    "the id `{id}` stays with the removed map element; to take an element away and bring it back, \
                     use `Map.setEnabled` in place of `Map.remove`, or else give the new one another id"
                ),
            }));
        }
        if self.elements.tables.by_id.len() >= limits::ELEMENTS {
            return Err(CommandError(format!("the map has reached the limit of {} elements", limits::ELEMENTS)));
        }
        let (index, _) = self.elements.put(&descriptor, true);
        if matches!(descriptor.role, Role::SpawnPoint { .. }) {
            self.elements.tables_mut().spawn_points.push(index);
        }
        if descriptor.item().is_some() {
            self.elements.tables_mut().items.push(index);
        }
        if descriptor.role != Role::Decoration && geometry::bottom(&descriptor) < self.elements.lowest() {
            self.elements.tables_mut().lowest = geometry::bottom(&descriptor);
        }
        self.follow_switch(index);
        self.reset_fixture(index);
        Ok(())
    }

    pub(crate) fn remove_element(&mut self, index: ElementIndex) -> Checked {
        let Slot { descriptor, added, .. } = self.elements.slot(index).clone();
        if !added && matches!(descriptor.role, Role::Checkpoint { .. }) {
            return Err(CommandError(format!(
                "`{}` is on the route, so it can be removed only at the top level; in play, use `Map.setEnabled`",
                descriptor.id
            )));
        }
        self.elements.switches[index.at()] = Switch::Removed;
        self.follow_switch(index);
        if added {
            if matches!(descriptor.role, Role::Marker(_)) {
                self.end_visits_to_lost_markers();
            }
            self.forget_elements(&[index]);
            let lists = self.elements.spawn_points().len() + self.elements.items().len();
            self.work().add(lists / 8 + 4 * self.elements.moving().len());
            let Tables { spawn_points, items, .. } = self.elements.tables_mut();
            [spawn_points, items].into_iter().for_each(|list| list.retain(|other| *other != index));
            self.elements.release(&[index]);
        }
        Ok(())
    }

    pub(crate) fn set_enabled(&mut self, index: ElementIndex, enabled: bool) {
        if self.elements.is_enabled(index) == enabled {
            return;
        }
        self.elements.switches[index.at()] = if enabled { Switch::On } else { Switch::Off };
        if enabled && self.elements.descriptor(index).is_pickup() {
            self.touchers_mut().for_each(|toucher| toucher.rearm(index));
        }
        self.follow_switch(index);
    }

    /// Makes an element's trigger, solid or entity come or go with it.
    fn follow_switch(&mut self, index: ElementIndex) {
        let descriptor = self.elements.descriptor(index).clone();
        if descriptor.solid().is_some() {
            self.elements.update_solid(&mut self.physics, index);
        }
        if self.elements.tables.triggers.contains(index) != self.elements.resting_volume(index).is_some() {
            self.elements.update_trigger(index);
        }
        match descriptor.role {
            Role::Vehicle { .. } | Role::Character { .. } => self.replace_entity(index),
            Role::Item(_) => self.withhold_items(),
            _ => {}
        }
    }
}
