//! Markers. Each `map:marker_hit` opens a visit, and whatever ends that visit announces its
//! `map:marker_left`.

use std::collections::BTreeMap;

use modloom_content::Name;
use modloom_content::kinds::Marker;
use serde::Serialize;

use super::{Touch, Toucher};
use crate::{Behavior, ElementIndex, Entity, Event, Hooks, Parties, Registry, Sim};

/// The component of a body that has been inside a marker. It has the markers that the body is
/// inside now.
#[derive(Clone, Debug, Default, Serialize)]
struct Visits(BTreeMap<ElementIndex, Visit>);

/// The fields of a visit's two events.
#[derive(Clone, Debug, Serialize)]
struct Visit {
    marker_id: Name,
    parties: Parties,
}

impl Behavior for Marker {
    fn register(registry: &mut Registry) {
        registry.component::<Visits>();
    }

    fn touch(&self, sim: &mut Sim, touch: &Touch, _: &mut dyn Hooks) {
        sim.finish_touch(touch);
        match sim.entities.get::<Visits>(touch.entity) {
            Some(Visits(visits)) if visits.contains_key(&touch.element) => return,
            Some(_) => {}
            None => sim.entities.insert(touch.entity, Visits::default()),
        }
        let marker_id = sim.descriptor(touch.element).id.clone();
        let parties = sim.parties(touch.entity);
        let Visits(visits) = sim.entities.of_mut(touch.entity);
        visits.insert(
            touch.element,
            Visit {
                marker_id: marker_id.clone(),
                parties,
            },
        );
        let Parties {
            player,
            character,
            vehicle,
        } = parties;
        sim.emit(Event::MarkerHit {
            marker_id,
            player,
            character,
            vehicle,
        });
    }
}

impl Sim {
    /// Ends a visit, if there is one. A body that is still inside the marker hits it again.
    pub(super) fn end_visit(&mut self, entity: Entity, marker: ElementIndex) {
        let Some(Visits(visits)) = self.entities.get_mut(entity) else {
            return;
        };
        let Some(Visit { marker_id, parties }) = visits.remove(&marker) else {
            return;
        };
        self.entities.of_mut::<Toucher>(entity).rearm(marker);
        let Parties {
            player,
            character,
            vehicle,
        } = parties;
        self.emit(Event::MarkerLeft {
            marker_id,
            player,
            character,
            vehicle,
        });
    }

    fn visited_markers(&self, entity: Entity) -> impl Iterator<Item = ElementIndex> {
        self.entities
            .get::<Visits>(entity)
            .into_iter()
            .flat_map(|Visits(visits)| visits.keys().copied())
    }

    /// Ends every visit of a vehicle or a character.
    pub(crate) fn end_visits_of(&mut self, entity: Entity) {
        let markers: Vec<ElementIndex> = self.visited_markers(entity).collect();
        for marker in markers {
            self.end_visit(entity, marker);
        }
    }

    /// Ends the visits to markers that are gone, or that a reload has made into something else.
    pub(crate) fn end_visits_to_lost_markers(&mut self) {
        self.work().add(self.entities.body_count());
        let mut lost = Vec::new();
        for entity in self.entities.bodies() {
            for marker in self.visited_markers(entity) {
                self.work().add(2);
                if !self.is_enabled(marker) || !self.descriptor(marker).is::<Marker>() {
                    lost.push((entity, marker));
                }
            }
        }
        for (entity, marker) in lost {
            self.end_visit(entity, marker);
        }
    }
}
