//! Finding what touches which trigger in a tick, and resolving those touches in order.
//!
//! Triggers live outside rapier, whose sensors are slower and are not swept.

mod toucher;
mod tree;
mod volume;

use self::toucher::{Contact, Surroundings};
pub(super) use self::toucher::{Latch, Toucher};
pub(super) use self::tree::TriggerTree;
pub(super) use self::volume::Volume;
use super::{ElementIndex, Entity, Event, Hooks, Sim};
use crate::content::Role;

/// An entity meeting a trigger, or leaving one.
#[derive(Clone, Copy, Debug)]
pub(super) struct Touch {
    pub entity: Entity,
    pub element: ElementIndex,
    /// When in the tick, from 0 to 1. Leaving comes last.
    time: f32,
    distance: f32,
    leaving: bool,
    /// How often the entity had been teleported. After another teleport, it never got this far.
    teleports: u32,
}

impl Sim {
    pub(super) fn touchers_mut(&mut self) -> impl Iterator<Item = &mut Toucher> {
        let on_foot = self.characters.values_mut().map(|character| &mut character.toucher);
        self.vehicles.values_mut().map(|vehicle| &mut vehicle.toucher).chain(on_foot)
    }

    fn toucher_mut(&mut self, entity: Entity) -> Option<&mut Toucher> {
        match entity {
            Entity::Vehicle(id) => self.vehicles.get_mut(id).map(|vehicle| &mut vehicle.toucher),
            Entity::Character(id) => self.characters.get_mut(id).map(|character| &mut character.toucher),
        }
    }

    /// The contact behind a touch, unless a handler has since removed or teleported either side.
    pub(super) fn contact_mut(&mut self, touch: &Touch) -> Option<&mut Contact> {
        let toucher = self.toucher_mut(touch.entity).filter(|toucher| toucher.teleports == touch.teleports)?;
        toucher.contacts.iter_mut().find(|contact| contact.element == touch.element)
    }

    pub(super) fn set_latch(&mut self, touch: &Touch, latch: Latch) {
        let contacts = self.toucher_mut(touch.entity).into_iter().flat_map(|toucher| &mut toucher.contacts);
        contacts.filter(|contact| contact.element == touch.element).for_each(|contact| contact.latch = latch);
    }

    pub(super) fn resolve_touches(&mut self, hooks: &mut impl Hooks) {
        let mut touches = self.find_touches();
        let id = |touch: &Touch| &self.elements.descriptor(touch.element).id;
        touches.sort_unstable_by(|a, b| {
            (a.leaving.cmp(&b.leaving).then(a.time.total_cmp(&b.time)).then(a.distance.total_cmp(&b.distance)))
                .then_with(|| (id(a), a.entity).cmp(&(id(b), b.entity)))
        });
        for touch in &touches {
            if touch.leaving {
                self.leave_marker(touch);
            } else if self.contact_mut(touch).is_some_and(|contact| contact.latch == Latch::Armed) {
                match self.elements.descriptor(touch.element).role {
                    Role::RacePickup(_) => self.touch_pickup(touch, hooks),
                    Role::Checkpoint { .. } => self.touch_checkpoint(*touch, hooks),
                    _ => self.touch_marker(touch),
                }
            }
            self.deliver(hooks);
        }
    }

    fn find_touches(&mut self) -> Vec<Touch> {
        let mut touches = Vec::with_capacity(32);
        let moving: Vec<_> =
            self.elements.moving_triggers().map(|(index, volume, travel)| volume.candidate(index, travel)).collect();
        let surroundings = Surroundings { elements: &self.elements, cooldowns: &self.cooldowns, moving: &moving };
        for vehicle in self.vehicles.values_mut() {
            vehicle.toucher.sweep(Entity::Vehicle(vehicle.id), &vehicle.pose, &surroundings, &mut touches);
        }
        for character in self.characters.values_mut().filter(|character| character.seat.is_none()) {
            character.toucher.sweep(Entity::Character(character.id), &character.pose(), &surroundings, &mut touches);
        }
        touches
    }

    fn touch_marker(&mut self, touch: &Touch) {
        if self.elements.is_enabled(touch.element) && self.health(touch.entity) > 0.0 {
            self.set_latch(touch, Latch::Fired);
            let (marker_id, (player, character, vehicle)) = (self.marker_id(touch), self.parties(touch.entity));
            self.announce(Event::MarkerHit { marker_id, player, character, vehicle });
        }
    }

    fn leave_marker(&mut self, touch: &Touch) {
        let mut contacts = self.toucher_mut(touch.entity).into_iter().flat_map(|toucher| &toucher.contacts);
        if contacts.any(|contact| contact.element == touch.element && contact.latch == Latch::Fired) {
            self.set_latch(touch, Latch::Armed);
            let (marker_id, (player, character, vehicle)) = (self.marker_id(touch), self.parties(touch.entity));
            self.announce(Event::MarkerLeft { marker_id, player, character, vehicle });
        }
    }

    fn marker_id(&self, touch: &Touch) -> crate::content::Name {
        self.elements.descriptor(touch.element).id.clone()
    }
}
