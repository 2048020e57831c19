//! Following the route. Only a player's next checkpoint counts.

use modloom_content::kinds::Checkpoint;
use rapier3d::glamx::Vec3;
use serde::Serialize;

use crate::triggers::{Latch, Toucher};
use crate::{
    Behavior, ElementIndex, Entities, Entity, Event, Hooks, Player, PlayerId, Registry, Sim, Touch,
    VehicleId, VehicleState,
};

/// How far a vehicle goes from where it was spawned before that counts as driving, in metres.
const DRIVING_OFF: f32 = 1.0;

pub(crate) fn register(registry: &mut Registry) {
    registry.component::<Rescue>();
}

/// The component of a vehicle in which a racer was spawned in mid-race, until it has driven off. It
/// passes no checkpoint.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Rescue {
    start: Vec3,
}

impl Behavior for Checkpoint {
    fn touch(&self, sim: &mut Sim, touch: &Touch, hooks: &mut dyn Hooks) {
        let Entity::Vehicle(vehicle) = touch.entity else {
            return;
        };
        if sim.entities.get::<Rescue>(vehicle).is_some() {
            return;
        }
        let mut touch = *touch;
        while let Some(player) = sim.racer(vehicle)
            && sim.entities[player].next_checkpoint == Some(touch.element)
            && sim.is_enabled(touch.element)
        {
            sim.finish_touch(&touch);
            sim.pass_checkpoint(touch.element, player, vehicle);
            sim.deliver(hooks);

            // A next checkpoint that the vehicle is already inside counts in the same tick.
            let Some(next) = sim.player(player).and_then(|player| player.next_checkpoint) else {
                return;
            };
            touch.element = next;
            if !sim
                .contact(&touch)
                .is_some_and(|contact| contact.inside && contact.latch == Latch::Armed)
            {
                return;
            }
        }
    }
}

/// Lets the rescued vehicles that have driven off pass checkpoints again.
pub(crate) fn end_rescues(entities: &mut Entities) {
    let mut driven_off = Vec::new();
    for (vehicle, rescue) in entities.query_mut::<(&VehicleState, &Rescue)>() {
        if (vehicle.pose.translation - rescue.start)
            .with_y(0.0)
            .length()
            >= DRIVING_OFF
        {
            driven_off.push(vehicle.id);
        }
    }
    for id in driven_off {
        entities.remove::<Rescue>(id);
    }
}

impl Sim {
    fn pass_checkpoint(&mut self, index: ElementIndex, player: PlayerId, vehicle: VehicleId) {
        let descriptor = self.descriptor(index).clone();
        let is_last = self.route().last() == Some(&index);
        let Some(checkpoint) = descriptor.get::<Checkpoint>() else {
            self.entities[player].next_checkpoint = None;
            return;
        };
        // The route's last checkpoint has no next one, even in a ring: a script decides on another
        // lap.
        let next_id = checkpoint.next_checkpoint_id.as_ref().filter(|_| !is_last);
        let next = next_id.and_then(|id| self.elements.checkpoint(id));
        let fired = self.entities.of::<Toucher>(vehicle).fired();
        let passed = fired
            .filter(|&index| self.descriptor(index).is::<Checkpoint>())
            .collect();

        let racer = &mut self.entities[player];
        racer.next_checkpoint = next;
        racer.checkpoints = racer.checkpoints.saturating_add(1);
        racer.passed = passed;
        if let Some(to) = &checkpoint.vehicle_id {
            // Baking has checked that the vehicle exists.
            self.change_vehicle(vehicle, to).ok();
        }
        self.emit(Event::CheckpointHit {
            checkpoint_id: descriptor.id.clone(),
            is_goal: checkpoint.is_goal,
            player,
            vehicle,
        });
    }

    /// Keeps a racer's new vehicle from passing the checkpoints that it is spawned in. It must
    /// leave those that the racer passed last and come back, and it must drive off before any other
    /// counts.
    pub(crate) fn begin_rescue(&mut self, player: PlayerId, vehicle: VehicleId) {
        let racer = &self.entities[player];
        if racer.checkpoints == 0 {
            return;
        }
        for checkpoint in racer.passed.clone() {
            self.entities
                .of_mut::<Toucher>(vehicle)
                .start_inside(checkpoint);
        }
        let start = self.entities[vehicle].pose.translation;
        self.entities.insert(vehicle, Rescue { start });
    }

    /// After a reload, sends a player whose next checkpoint is gone to the first later one that
    /// remains.
    pub(crate) fn reroute(&mut self, old_route: &[ElementIndex]) {
        let elements = &self.elements;
        let route = elements.route();
        let remains = |index: &ElementIndex| {
            elements
                .checkpoint(&elements.descriptor(*index).id)
                .is_some()
        };
        for player in self.entities.query_mut::<&mut Player>() {
            match player.next_checkpoint {
                None if old_route.is_empty() => player.next_checkpoint = route.first().copied(),
                Some(lost) if !remains(&lost) => {
                    let mut later = old_route.iter().copied().skip_while(|index| *index != lost);
                    let fallback = if player.checkpoints == 0 {
                        route.first()
                    } else {
                        route.last()
                    };
                    player.next_checkpoint = later.find(remains).or(fallback.copied());
                }
                _ => {}
            }
        }
    }
}
