//! What containers do: they hold items that can be taken while they are open.

use std::sync::Arc;

use modloom_content::Descriptor;
use modloom_content::kinds::Container;
use serde::Serialize;

use crate::command::Checked;
use crate::{Behavior, ElementIndex, Entities, Fixture, Registry, Sim};

/// The component of a container.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Contents {
    /// One bit for each of the container's items that is gone.
    taken: u64,
}

impl Contents {
    pub fn take(&mut self, slot: usize) {
        self.taken |= 1 << slot;
    }

    fn is_taken(&self, slot: usize) -> bool {
        self.taken & (1 << slot) != 0
    }
}

impl Behavior for Container {
    fn register(registry: &mut Registry) {
        registry.component::<Contents>();
    }

    fn prepare(&self, sim: &mut Sim, element: ElementIndex) {
        sim.entities.insert(
            element,
            Fixture {
                open: self.open,
                locked: self.locked,
            },
        );
        sim.entities.insert(element, Contents::default());
    }

    fn check_movable(descriptor: &Descriptor) -> Checked {
        Err(super::fixture_cannot_be_moved(descriptor))
    }
}

/// Puts every container's items back, and returns how many containers there are.
pub(crate) fn refill_containers(entities: &mut Entities) -> usize {
    let mut count = 0;
    for contents in entities.query_mut::<&mut Contents>() {
        contents.taken = 0;
        count += 1;
    }
    count
}

impl Sim {
    /// Returns the item in one slot of a container, if it can be taken now.
    pub(crate) fn item_in(&self, index: ElementIndex, slot: usize) -> Option<&Arc<Descriptor>> {
        let is_open = self.entities.get::<Fixture>(index)?.open;
        let is_taken = self.entities.get::<Contents>(index)?.is_taken(slot);
        if !is_open || is_taken || !self.elements.is_enabled(index) {
            return None;
        }
        self.descriptor(index).get::<Container>()?.items.get(slot)
    }

    /// Lists the slots of a container whose items can be taken now.
    pub(crate) fn filled_slots(&self, index: ElementIndex) -> impl Iterator<Item = usize> {
        let count = self
            .descriptor(index)
            .get::<Container>()
            .map_or(0, |container| container.items.len());
        (0..count).filter(move |&slot| self.item_in(index, slot).is_some())
    }

    /// Lists the open containers, each with the number of items in it.
    pub fn open_containers(&self) -> Vec<(ElementIndex, usize)> {
        let mut open = Vec::new();
        for (&index, fixture, _) in &mut self
            .entities
            .query::<(&ElementIndex, &Fixture, &Contents)>()
        {
            if fixture.open {
                open.push((index, self.filled_slots(index).count()));
            }
        }
        open.sort_unstable();
        open
    }
}
