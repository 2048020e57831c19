//! Adding, switching, resetting and removing elements, and bringing the rest of the world in line
//! with them.

use modloom_content::kinds::{Checkpoint, Item, Marker, ParkedVehicle, Pedestrian};
use modloom_content::{Name, limits};
use rustc_hash::FxHashSet;

use super::tables::Changes;
use super::{AddedElement, ElementIndex, Switch};
use crate::command::{Checked, CommandError};
use crate::triggers::Toucher;
use crate::{Player, Sim};

impl Sim {
    pub(crate) fn add_element(&mut self, element: AddedElement) -> Checked {
        let id = element.id();
        if self.elements.get(id).is_some() {
            return Err(CommandError::new(format!(
                "the id `{id}` is in use; remove that element first, or leave `id` out to get a new one"
            )));
        }
        if self.element_or_removed(id).is_some() {
            return Err(CommandError::new(format!(
                "the id `{id}` stays with the removed map element; to take an element away and bring it back, \
                 use `Map.setEnabled` in place of `Map.remove`, or else give the new one another id"
            )));
        }
        if self.elements.tables.by_id.len() >= limits::ELEMENTS {
            return Err(CommandError::new(format!(
                "the map has reached the limit of {} elements",
                limits::ELEMENTS
            )));
        }
        let index = self.elements.add(element, &mut self.entities);
        self.apply_switch(index);
        self.prepare_element(index);
        Ok(())
    }

    pub(crate) fn remove_element(&mut self, index: ElementIndex) -> Checked {
        let descriptor = self.elements.descriptor(index).clone();
        let is_added = self.elements.slot(index).is_added;
        if !is_added && descriptor.is::<Checkpoint>() {
            return Err(CommandError::new(format!(
                "`{}` is on the route, so it can be removed only at the top level; in play, use `Map.setEnabled`",
                descriptor.id
            )));
        }
        self.elements
            .set_switch(index, Switch::Removed, &mut self.entities);
        self.apply_switch(index);
        if !is_added {
            return Ok(());
        }
        if descriptor.is::<Marker>() {
            self.end_visits_to_lost_markers();
        }
        self.forget_elements(&[index]);
        let work = self.elements.unlist(index) + 4 * self.elements.moving().len();
        self.work().add(work);
        self.elements.release(&[index], &mut self.entities);
        Ok(())
    }

    pub(crate) fn set_enabled(&mut self, index: ElementIndex, enabled: bool) {
        if self.elements.is_enabled(index) == enabled {
            return;
        }
        self.elements
            .set_switch(index, Switch::of(enabled), &mut self.entities);
        if enabled && self.elements.descriptor(index).is_pickup {
            for toucher in self.entities.query_mut::<&mut Toucher>() {
                toucher.rearm(index);
            }
        }
        self.apply_switch(index);
    }

    /// Makes an element's solid, trigger or body come or go with its switch.
    fn apply_switch(&mut self, index: ElementIndex) {
        let descriptor = self.elements.descriptor(index).clone();
        if descriptor.solid.is_some() {
            self.geometry.update_solid(
                index,
                &self.elements,
                &mut self.entities,
                &mut self.physics,
            );
        }
        if self.elements.triggers().contains(index)
            != self.elements.belongs_in_tree(index, &self.entities)
        {
            self.elements.update_trigger(index, &self.entities);
        }
        if descriptor.is::<ParkedVehicle>() || descriptor.is::<Pedestrian>() {
            self.replace_placed_body(index);
        }
        if descriptor.is::<Item>() {
            self.withhold_items();
        }
    }

    /// Makes some elements as they were authored again.
    pub(crate) fn reset_elements(&mut self, ids: &[Name]) {
        let changes = self.elements.reset(ids, &mut self.entities);
        self.apply_changes(&changes);
    }

    /// Brings the rest of the world in line with elements that have changed or gone, and with the
    /// definitions.
    pub(crate) fn apply_changes(&mut self, changes: &Changes) {
        self.end_visits_to_lost_markers();
        self.forget_elements(&changes.dropped);
        self.forget_elements(&changes.of_new_kind);
        self.geometry.rebuild(
            changes,
            &self.elements,
            &mut self.entities,
            &mut self.physics,
        );
        self.reload_vehicles();
        self.reload_characters();
        for &index in changes.dropped.iter().chain(&changes.changed) {
            self.replace_placed_body(index);
        }
        for &index in &changes.changed {
            self.prepare_element(index);
        }
        self.elements.release(&changes.dropped, &mut self.entities);
        self.merge_spawn_rules();
        self.physics.wake_up_all(true);
    }

    /// Clears every reference to elements that are gone, or have become something else.
    fn forget_elements(&mut self, dropped: &[ElementIndex]) {
        if dropped.is_empty() {
            return;
        }
        self.work()
            .add(self.pickups.cooldowns.len() + self.toucher_bytes / 128);
        let dropped: FxHashSet<ElementIndex> = dropped.iter().copied().collect();
        self.pickups
            .cooldowns
            .forget(|absence| dropped.contains(&absence.element));
        for toucher in self.entities.query_mut::<&mut Toucher>() {
            toucher.forget(|index| dropped.contains(&index));
        }
        for player in self.entities.query_mut::<&mut Player>() {
            player
                .next_checkpoint
                .take_if(|index| dropped.contains(index));
            player.passed.retain(|index| !dropped.contains(index));
        }
    }
}
