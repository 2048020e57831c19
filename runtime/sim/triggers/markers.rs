//! Markers. Each `map:marker_hit` opens a visit, and whatever ends that visit announces its `map:marker_left`.

use std::collections::BTreeMap;

use super::{Latch, Touch};
use crate::{CharacterId, ElementIndex, Entity, Event, PlayerId, Sim, VehicleId};
use modloom_content::{Name, Role};

/// The fields of a visit's two events.
#[derive(Clone, Debug, Hash)]
pub struct Visit {
    marker_id: Name,
    player: Option<PlayerId>,
    character: Option<CharacterId>,
    vehicle: Option<VehicleId>,
}

/// What is inside which marker.
pub type Visits = BTreeMap<(Entity, ElementIndex), Visit>;

impl Sim {
    pub(super) fn touch_marker(&mut self, touch: &Touch) {
        self.set_latch(touch, Latch::Fired);
        if self.visits.contains_key(&(touch.entity, touch.element)) {
            return;
        }
        let marker_id = self.descriptor(touch.element).id.clone();
        let (player, character, vehicle) = self.parties(touch.entity);
        let visit = Visit { marker_id: marker_id.clone(), player, character, vehicle };
        self.visits.insert((touch.entity, touch.element), visit);
        self.announce(Event::MarkerHit { marker_id, player, character, vehicle });
    }

    /// Ends a visit, if there is one. What is still inside the marker hits it again.
    pub(super) fn end_visit(&mut self, entity: Entity, marker: ElementIndex) {
        let Some(Visit { marker_id, player, character, vehicle }) = self.visits.remove(&(entity, marker)) else {
            return;
        };
        if let Some(toucher) = self.toucher_mut(entity) {
            toucher.rearm(marker);
        }
        self.announce(Event::MarkerLeft { marker_id, player, character, vehicle });
    }

    /// Ends every visit of a vehicle or a character.
    pub(crate) fn end_visits_of(&mut self, entity: Entity) {
        let all = (entity, ElementIndex(0))..=(entity, ElementIndex(u32::MAX));
        while let Some((&(_, marker), _)) = self.visits.range(all.clone()).next() {
            self.end_visit(entity, marker);
        }
    }

    /// Ends the visits to markers that are gone, or that a reload has made into something else.
    pub(crate) fn end_visits_to_lost_markers(&mut self) {
        self.work().add(2 * self.visits.len());
        let mut lost = Vec::new();
        for &(entity, marker) in self.visits.keys() {
            if !self.elements.is_enabled(marker) || !matches!(self.descriptor(marker).role, Role::Marker(_)) {
                lost.push((entity, marker));
            }
        }
        for (entity, marker) in lost {
            self.end_visit(entity, marker);
        }
    }
}
