//! Following the route. Only a player's next checkpoint counts.

use super::triggers::{Latch, Touch};
use super::{ElementIndex, Entity, Event, Hooks, PlayerId, Sim, VehicleId};
use modloom_content::Role;

/// How far a vehicle goes from where it was spawned before that counts as driving, in metres.
const DRIVING_OFF: f32 = 1.0;

impl Sim {
    pub(crate) fn touch_checkpoint(&mut self, mut touch: Touch, hooks: &mut impl Hooks) {
        let Entity::Vehicle(vehicle) = touch.entity else { return };
        if self.vehicles[vehicle].rescued_at.is_some() {
            return;
        }
        while let Some(player) = self.racer(vehicle)
            && self.players[player].next_checkpoint == Some(touch.element)
            && self.elements.is_enabled(touch.element)
        {
            let descriptor = self.elements.descriptor(touch.element).clone();
            let Role::Checkpoint { is_goal, vehicle_id, .. } = &descriptor.role else { return };
            self.set_latch(&touch, Latch::Fired);
            let next = self.checkpoint_after(touch.element);
            let fired = self.vehicles[vehicle].toucher.fired();
            let passed =
                fired.filter(|&index| matches!(self.descriptor(index).role, Role::Checkpoint { .. })).collect();
            let racer = &mut self.players[player];
            racer.next_checkpoint = next;
            racer.checkpoints = racer.checkpoints.saturating_add(1);
            racer.passed = passed;
            if let Some(to) = vehicle_id {
                // Baking has checked that the vehicle exists.
                drop(self.change_vehicle(vehicle, to));
            }
            self.announce(Event::CheckpointHit {
                checkpoint_id: descriptor.id.clone(),
                is_goal: *is_goal,
                player,
                vehicle,
            });
            self.deliver(hooks);

            // A next checkpoint that the vehicle is already inside counts in the same tick.
            let Some(next) = self.players.get(player).and_then(|racer| racer.next_checkpoint) else { return };
            touch.element = next;
            if !self.contact_mut(&touch).is_some_and(|contact| contact.inside && contact.latch == Latch::Armed) {
                return;
            }
        }
    }

    /// Keeps a racer's new vehicle from passing the checkpoints that it is spawned in. It must leave those that the
    /// racer passed last and come back, and it must drive off before any other counts.
    pub(crate) fn note_rescue(&mut self, player: PlayerId, vehicle: VehicleId) {
        let racer = &self.players[player];
        if racer.checkpoints == 0 {
            return;
        }
        let vehicle = &mut self.vehicles[vehicle];
        vehicle.rescued_at = Some(vehicle.pose.translation);
        for &checkpoint in &racer.passed {
            vehicle.toucher.start_inside(checkpoint);
        }
    }

    /// Notes which rescued vehicles have driven off.
    pub(crate) fn end_rescues(&mut self) {
        for vehicle in self.vehicles.values_mut() {
            let position = vehicle.pose.translation;
            vehicle.rescued_at.take_if(|start| (position - *start).with_y(0.0).length() >= DRIVING_OFF);
        }
    }

    /// The checkpoint that follows. The route's last has none, even in a ring: a script decides on another lap.
    fn checkpoint_after(&self, index: ElementIndex) -> Option<ElementIndex> {
        let Role::Checkpoint { next: Some(next), .. } = &self.elements.descriptor(index).role else { return None };
        self.elements.checkpoint(next).filter(|_| self.elements.route().last() != Some(&index))
    }

    /// After a reload, sends a player whose next checkpoint is gone to the first later one that remains.
    pub(crate) fn reroute(&mut self, old_route: &[ElementIndex]) {
        let (elements, route) = (&self.elements, self.elements.route());
        let remains = |index: &ElementIndex| elements.checkpoint(&elements.descriptor(*index).id).is_some();
        for player in self.players.values_mut() {
            player.next_checkpoint = match player.next_checkpoint {
                None if old_route.is_empty() => route.first().copied(),
                Some(lost) if !remains(&lost) => {
                    let mut later = old_route.iter().copied().skip_while(|index| *index != lost);
                    let fallback = if player.checkpoints == 0 { route.first() } else { route.last() };
                    later.find(remains).or(fallback.copied())
                }
                next => next,
            };
        }
    }

    pub fn route(&self) -> &[ElementIndex] {
        self.elements.route()
    }
}
