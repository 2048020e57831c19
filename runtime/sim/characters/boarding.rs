//! Getting into and out of vehicles by the action key, and picking their locks.

use std::borrow::Borrow;

use rapier3d::glamx::Vec3;
use serde::Serialize;

use super::prompts::{Action, Target};
use super::seats::BESIDE;
use super::{Activity, CharacterState};
use crate::physics::WORLD;
use crate::{CharacterId, Entity, Event, Hooks, Sim, Tick, VehicleId, VehicleState};

/// How near to a door counts as being at it, in metres.
const AT_DOOR: f32 = 0.15;
/// How far above or below a door a character can be to go for it, in metres.
const STOREY: f32 = 1.5;
/// How long a character tries to reach a door, in seconds, besides the time that twice its reach
/// takes.
const PATIENCE: f64 = 1.5;
/// How fast a character that bails out is thrown clear, in metres a second. One that is pulled out
/// goes twice as fast.
const THROW: f32 = 3.0;

/// A character on its way into a seat. The seat is reserved by this alone, so no reservation can
/// outlast it.
#[derive(Clone, Copy, Debug, Serialize)]
pub(super) struct Boarding {
    pub vehicle: VehicleId,
    seat: usize,
    is_at_door: bool,
    /// At the door, this is when the character sits down. On the way there, it is when the
    /// character gives up.
    until: Tick,
}

impl Boarding {
    /// Returns the next point on the way to the door, which leads around the vehicle.
    pub fn next_waypoint(
        &self,
        character: &CharacterState,
        vehicle: &VehicleState,
    ) -> Option<Vec3> {
        if self.is_at_door || self.seat >= vehicle.seats.len() {
            return None;
        }
        let door = vehicle.door(self.seat, character);
        let rim = vehicle.rim(character);
        // A door in the nose or the tail is the same case as one in the side, with the axes
        // swapped.
        let is_in_end = door.z.abs() >= rim.z;
        let flip = |point: Vec3| {
            if is_in_end {
                Vec3::new(point.z, point.y, point.x)
            } else {
                point
            }
        };
        let own = flip(
            vehicle.level_rotation().inverse() * (character.motion.feet - vehicle.pose.translation),
        );
        let door = flip(door);
        let rim = flip(rim);

        let is_on_door_side = own.x * door.x.signum() > rim.x - 1.5 * BESIDE;
        let is_past_the_end = own.z.abs() > rim.z - BESIDE / 2.0;
        let next = if is_on_door_side {
            door
        } else if is_past_the_end {
            own.with_x(rim.x.copysign(door.x))
        } else {
            own.with_z(rim.z.copysign(own.z))
        };
        Some(vehicle.on_ground(flip(next)))
    }
}

impl Sim {
    fn can_be_boarded(&self, vehicle: &VehicleState, by: &CharacterState) -> bool {
        f64::from(vehicle.velocity.length()) < by.definition.boarding.speed
            && self.entities.is_alive(vehicle.id)
    }

    /// Lists what a character could do at each vehicle door within its reach.
    pub(super) fn vehicle_doors_in_reach(&self, character: &CharacterState) -> Vec<Target> {
        let reach = character.definition.reach.vehicle as f32;
        let mut targets = Vec::new();
        for vehicle in self.entities.in_order::<VehicleId, VehicleState>() {
            if !self.can_be_boarded(vehicle, character) {
                continue;
            }
            for seat in 0..vehicle.seats.len() {
                let door = vehicle.door(seat, character);
                let way = vehicle.on_ground(door) - character.motion.feet;
                let distance = way.with_y(0.0).length();
                if distance > reach || way.y.abs() > STOREY {
                    continue;
                }
                let Some(action) = self.action_at_door(vehicle, seat) else {
                    continue;
                };
                let Some(room) = self.room_beside(vehicle, door, character) else {
                    continue;
                };
                if self
                    .physics
                    .is_open(character.centre(), character.capsule().centre(room), WORLD)
                {
                    targets.push(Target { distance, action });
                }
            }
        }
        targets
    }

    fn action_at_door(&self, vehicle: &VehicleState, seat: usize) -> Option<Action> {
        if vehicle.locked {
            Some(Action::Lockpick(vehicle.id))
        } else if self.is_reserved(vehicle.id, seat) {
            None
        } else if vehicle.seats[seat].is_none() {
            Some(Action::Enter(vehicle.id, seat))
        } else if seat == 0 {
            Some(Action::Carjack(vehicle.id))
        } else {
            None
        }
    }

    /// Whether some character is on its way into this seat.
    fn is_reserved(&self, vehicle: VehicleId, seat: usize) -> bool {
        for character in &mut self.entities.query::<&CharacterState>() {
            if let Activity::Boarding(boarding) = character.activity
                && boarding.vehicle == vehicle
                && boarding.seat == seat
            {
                return true;
            }
        }
        false
    }

    pub(super) fn begin_boarding(
        &mut self,
        id: CharacterId,
        vehicle: VehicleId,
        seat: usize,
        hooks: &mut dyn Hooks,
    ) {
        let character = &self.entities[id];
        let action = self.action(character);
        let event = Event::CharacterEnter {
            character: id,
            player: character.player,
            vehicle,
            seat: seat as u32 + 1,
        };
        if !self.ask(hooks, event) {
            return;
        }
        // A handler may have removed the character, or changed what the key does for it.
        let Some(character) = self.entities.get::<CharacterState>(id) else {
            return;
        };
        if self.action(character) == action {
            let body = &character.definition;
            let until = self.after(PATIENCE + 2.0 * body.reach.vehicle / body.walk.max(0.5));
            self.entities[id].activity = Activity::Boarding(Boarding {
                vehicle,
                seat,
                is_at_door: false,
                until,
            });
        }
    }

    /// Takes a character that is on its way into a seat one tick further.
    pub(super) fn continue_boarding(&mut self, id: CharacterId, boarding: Boarding) {
        let character = &self.entities[id];
        let is_fit = |vehicle: &&VehicleState| {
            self.can_be_boarded(vehicle, character)
                && !vehicle.locked
                && boarding.seat < vehicle.seats.len()
        };
        let Some(vehicle) = self
            .entities
            .get::<VehicleState>(boarding.vehicle)
            .filter(is_fit)
        else {
            self.entities[id].activity = Activity::Free;
            return;
        };
        let door = vehicle.on_ground(vehicle.door(boarding.seat, character));
        let distance = (door - character.motion.feet).with_y(0.0).length();
        let body = character.definition.clone();
        if self.tick >= boarding.until {
            self.entities[id].activity = Activity::Free;
            if boarding.is_at_door && distance <= body.reach.vehicle as f32 {
                // It fails if a script has seated someone else meanwhile, and the character then
                // stays outside.
                self.enter(id, boarding.vehicle, boarding.seat as u32 + 1)
                    .ok();
            }
        } else if !boarding.is_at_door && distance < AT_DOOR {
            let driver = vehicle.driver().filter(|_| boarding.seat == 0);
            let until = self.after(if driver.is_some() {
                body.boarding.carjack
            } else {
                body.boarding.seconds
            });
            self.entities[id].activity = Activity::Boarding(Boarding {
                is_at_door: true,
                until,
                ..boarding
            });
            if let Some(driver) = driver {
                self.pull_out(driver, id, boarding.vehicle, body.boarding.carjack_down);
            }
        }
    }

    fn pull_out(
        &mut self,
        victim: CharacterId,
        by: CharacterId,
        vehicle: VehicleId,
        seconds_down: f64,
    ) {
        let player = self.entities[victim].player;
        let attacker = self.entities.blame(Entity::Character(by));
        self.emit(Event::CharacterCarjacked {
            character: victim,
            player,
            attacker,
            vehicle,
        });
        self.place_character(victim, self.entities[by].motion.feet);
        self.throw_clear(victim, vehicle, THROW * 2.0, seconds_down);
    }

    /// Throws a character away from the side of a vehicle, and knocks it down.
    fn throw_clear(&mut self, id: CharacterId, from: VehicleId, speed: f32, seconds_down: f64) {
        let vehicle = &self.entities[from];
        let right = vehicle.level_rotation() * Vec3::X;
        let side = right
            * right
                .dot(self.entities[id].motion.feet - vehicle.pose.translation)
                .signum();
        let velocity = vehicle.velocity + side * speed;
        self.entities[id].set_velocity(velocity);
        self.knock_down(id, seconds_down, None, Some(from));
    }

    /// Returns what the action key does in a seat.
    pub(super) fn exit_action(
        &self,
        character: &CharacterState,
        vehicle: VehicleId,
    ) -> Option<Action> {
        let speed = f64::from(self.entities[vehicle].velocity.length());
        let exit = &character.definition.exit;
        if !self.rules.leave_vehicles || speed > exit.bail_speed.max(exit.step_speed) {
            return None;
        }
        self.way_out(character)?;
        Some(if speed < exit.step_speed {
            Action::StepOut
        } else {
            Action::BailOut
        })
    }

    /// Takes a character out of its seat by the action key, unless scripts cancel that.
    pub(super) fn get_out(&mut self, id: CharacterId, hooks: &mut dyn Hooks) {
        let character = &self.entities[id];
        let Some((vehicle, seat)) = character.seat else {
            return;
        };
        let event = Event::CharacterExit {
            character: id,
            player: character.player,
            vehicle,
            seat: seat as u32 + 1,
        };
        if !self.ask(hooks, event) {
            return;
        }
        let Some(character) = self.entities.get::<CharacterState>(id) else {
            return;
        };
        if character.seat != Some((vehicle, seat)) {
            return;
        }
        let Some(action) = self.action(character) else {
            return;
        };
        let exit = character.definition.exit.clone();
        self.set_down(id);
        if action == Action::BailOut {
            let excess = f64::from(self.entities[vehicle].velocity.length()) - exit.harmless_speed;
            self.throw_clear(id, vehicle, THROW, exit.down);
            self.hurt(
                Entity::Character(id),
                (excess.max(0.0) * exit.damage).round(),
                None,
                "bail",
            );
        }
    }

    /// Starts or continues picking a vehicle's lock, and opens it once that has taken long enough.
    pub(super) fn pick_lock(&mut self, id: CharacterId, vehicle: VehicleId) {
        let character = &mut self.entities[id];
        if !matches!(character.activity, Activity::PickingLock { vehicle: current, .. } if current == vehicle)
        {
            character.activity = Activity::PickingLock {
                vehicle,
                since: self.tick,
            };
        }
        if self
            .lockpick_progress(&self.entities[id])
            .is_some_and(|progress| progress >= 1.0)
        {
            self.entities[id].activity = Activity::Free;
            self.entities[vehicle].locked = false;
            self.emit(Event::VehicleUnlocked {
                vehicle,
                player: self.entities[id].player,
                character: id,
            });
        }
    }

    /// How far a character has come with the lock that it is picking, from 0 to 1.
    pub fn lockpick_progress(&self, character: impl Borrow<CharacterState>) -> Option<f64> {
        let character = character.borrow();
        let Activity::PickingLock { since, .. } = character.activity else {
            return None;
        };
        let ticks_needed = self
            .rules
            .ticks(character.definition.boarding.lockpick)
            .max(1);
        Some((self.tick.0 + 1 - since.0) as f64 / ticks_needed as f64)
    }
}

impl CharacterState {
    /// Interrupts the picking of a lock, which then has to start over.
    pub(crate) fn stop_picking_lock(&mut self) {
        if matches!(self.activity, Activity::PickingLock { .. }) {
            self.activity = Activity::Free;
        }
    }
}
