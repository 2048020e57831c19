//! Getting into and out of vehicles by the action key, and picking their locks.

use rapier3d::glamx::Vec3;
use serde::Serialize;

use super::actions::Action;
use super::seats::BESIDE;
use super::{Activity, Character};
use crate::physics::WORLD;
use crate::{CharacterId, Entity, Event, Hooks, Sim, Tick, Vehicle, VehicleId};

/// How near to a door counts as being at it, and how far above or below it one can be to go for it, in metres.
const AT_DOOR: f32 = 0.15;
const STOREY: f32 = 1.5;
/// How long a character tries to reach a door, in seconds, besides the time that twice its reach takes.
const PATIENCE: f64 = 1.5;
/// How fast one who is pulled out or bails out is thrown clear, in metres a second.
const THROW: f32 = 3.0;

/// A character on its way into a seat. The seat is reserved by this alone, so no reservation can outlast it.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Boarding {
    vehicle: VehicleId,
    seat: usize,
    is_at_door: bool,
    /// At the door, when it sits down. On the way there, when it gives up.
    until: Tick,
}

impl Vehicle {
    fn can_be_boarded_by(&self, character: &Character) -> bool {
        self.health > 0.0 && f64::from(self.velocity.length()) < character.definition.boarding.speed
    }
}

impl Sim {
    /// What a character could do at each door within its reach, and how far away that is.
    pub(super) fn door_actions(&self, character: &Character) -> Vec<(f32, Action)> {
        let (feet, reach) = (character.motion.feet, character.definition.reach.vehicle as f32);
        let mut found = Vec::new();
        for vehicle in self.vehicles.values().filter(|vehicle| vehicle.can_be_boarded_by(character)) {
            for (seat, occupant) in vehicle.seats.iter().enumerate() {
                let door = vehicle.door(seat, character);
                let way = vehicle.on_ground(door) - feet;
                let distance = way.with_y(0.0).length();
                if distance > reach || way.y.abs() > STOREY {
                    continue;
                }
                let action = match occupant {
                    _ if vehicle.locked => Action::Lockpick(vehicle.id),
                    _ if self.is_reserved(vehicle.id, seat) => continue,
                    None => Action::Enter(vehicle.id, seat),
                    Some(_) if seat == 0 => Action::Carjack(vehicle.id),
                    Some(_) => continue,
                };
                let is_open = |room| self.physics.is_open(character.centre(), character.capsule().centre(room), WORLD);
                found.extend(
                    self.room_beside(vehicle, door, character).is_some_and(is_open).then_some((distance, action)),
                );
            }
        }
        found
    }

    fn is_reserved(&self, vehicle: VehicleId, seat: usize) -> bool {
        self.characters
            .values()
            .any(|it| matches!(it.activity, Activity::Boarding(own) if (own.vehicle, own.seat) == (vehicle, seat)))
    }

    pub(super) fn begin_boarding(&mut self, id: CharacterId, vehicle: VehicleId, seat: usize, hooks: &mut impl Hooks) {
        let (player, action) = (self.characters[id].player, self.action(&self.characters[id]));
        let asked = Event::CharacterEnter { character: id, player, vehicle, seat: seat as u32 + 1 };
        if self.ask(hooks, &asked) && self.characters.get(id).is_some_and(|character| self.action(character) == action)
        {
            let body = &self.characters[id].definition;
            let until = self.after(PATIENCE + 2.0 * body.reach.vehicle / body.walk.max(0.5));
            self.characters[id].activity = Activity::Boarding(Boarding { vehicle, seat, is_at_door: false, until });
        }
    }

    /// The next point on the way to the door, which leads around the vehicle.
    pub(super) fn way_to_door(&self, character: &Character, boarding: &Boarding) -> Option<Vec3> {
        let vehicle =
            self.vehicles.get(boarding.vehicle).filter(|it| !boarding.is_at_door && boarding.seat < it.seats.len())?;
        let own = vehicle.level_rotation().inverse() * (character.motion.feet - vehicle.pose.translation);
        let (door, rim) = (vehicle.door(boarding.seat, character), vehicle.rim(character));
        // A door in the nose or the tail is the same case with the axes swapped.
        let flip = |it: Vec3| if door.z.abs() >= rim.z { Vec3::new(it.z, it.y, it.x) } else { it };
        let (own, door, rim) = (flip(own), flip(door), flip(rim));
        let next = match (own.x * door.x.signum() > rim.x - 1.5 * BESIDE, own.z.abs() > rim.z - BESIDE / 2.0) {
            (true, _) => door,
            (false, true) => own.with_x(rim.x.copysign(door.x)),
            (false, false) => own.with_z(rim.z.copysign(own.z)),
        };
        Some(vehicle.on_ground(flip(next)))
    }

    pub(super) fn go_on_boarding(&mut self, id: CharacterId, boarding @ Boarding { seat, until, .. }: Boarding) {
        let character = &self.characters[id];
        let is_fit = |it: &&Vehicle| it.can_be_boarded_by(character) && !it.locked && seat < it.seats.len();
        let Some(vehicle) = self.vehicles.get(boarding.vehicle).filter(is_fit) else {
            return self.characters[id].activity = Activity::Free;
        };
        let distance = (vehicle.on_ground(vehicle.door(seat, character)) - character.motion.feet).with_y(0.0).length();
        let (times, reach) = (character.definition.boarding.clone(), character.definition.reach.vehicle as f32);
        if self.tick >= until {
            self.characters[id].activity = Activity::Free;
            if boarding.is_at_door && distance <= reach {
                // It fails if a script has seated someone else meanwhile.
                drop(self.enter(id, boarding.vehicle, seat as u32 + 1));
            }
        } else if !boarding.is_at_door && distance < AT_DOOR {
            let driver = vehicle.driver().filter(|_| seat == 0);
            let until = self.after(if driver.is_some() { times.carjack } else { times.seconds });
            self.characters[id].activity = Activity::Boarding(Boarding { is_at_door: true, until, ..boarding });
            driver.into_iter().for_each(|driver| self.pull_out(driver, id, boarding.vehicle, times.carjack_down));
        }
    }

    fn pull_out(&mut self, victim: CharacterId, by: CharacterId, vehicle: VehicleId, seconds: f64) {
        let (player, attacker) = (self.characters[victim].player, self.blame(Entity::Character(by)));
        self.announce(Event::CharacterCarjacked { character: victim, player, attacker, vehicle });
        self.place_character(victim, self.characters[by].motion.feet);
        self.throw_clear(victim, vehicle, THROW * 2.0, seconds);
    }

    fn throw_clear(&mut self, id: CharacterId, from: VehicleId, speed: f32, seconds: f64) {
        let vehicle = &self.vehicles[from];
        let right = vehicle.level_rotation() * Vec3::X;
        let side = right * right.dot(self.characters[id].motion.feet - vehicle.pose.translation).signum();
        self.set_character_velocity(id, vehicle.velocity + side * speed);
        self.knock_down(id, seconds, None, Some(from));
    }

    /// What the action key does in a seat.
    pub(super) fn exit_action(&self, character: &Character, vehicle: VehicleId) -> Option<Action> {
        let (speed, exit) = (f64::from(self.vehicles[vehicle].velocity.length()), &character.definition.exit);
        let action = if speed < exit.step_speed { Action::StepOut } else { Action::BailOut };
        (self.rules.leave_vehicles
            && speed <= exit.bail_speed.max(exit.step_speed)
            && self.way_out(character).is_some())
        .then_some(action)
    }

    pub(super) fn get_out(&mut self, id: CharacterId, hooks: &mut impl Hooks) {
        let (player, Some(own @ (vehicle, seat))) = (self.characters[id].player, self.characters[id].seat) else {
            return;
        };
        if !self.ask(hooks, &Event::CharacterExit { character: id, player, vehicle, seat: seat as u32 + 1 }) {
            return;
        }
        let Some(character) = self.characters.get(id).filter(|character| character.seat == Some(own)) else { return };
        let (Some(action), exit) = (self.action(character), character.definition.exit.clone()) else { return };
        self.set_down(id);
        if action == Action::BailOut {
            let excess = f64::from(self.vehicles[vehicle].velocity.length()) - exit.harmless_speed;
            self.throw_clear(id, vehicle, THROW, exit.down);
            self.hurt(Entity::Character(id), (excess.max(0.0) * exit.damage).round(), None, "bail");
        }
    }

    pub(super) fn pick_lock(&mut self, id: CharacterId, vehicle: VehicleId) {
        let character = &mut self.characters[id];
        if !matches!(character.activity, Activity::Picking { vehicle: own, .. } if own == vehicle) {
            character.activity = Activity::Picking { vehicle, since: self.tick };
        }
        if self.lockpick_progress(&self.characters[id]) >= Some(1.0) {
            (self.characters[id].activity, self.vehicles[vehicle].locked) = (Activity::Free, false);
            self.announce(Event::VehicleUnlocked { vehicle, player: self.characters[id].player, character: id });
        }
    }

    /// How far a character has come with the lock that it is picking, from 0 to 1.
    pub fn lockpick_progress(&self, character: &Character) -> Option<f64> {
        let Activity::Picking { since, .. } = character.activity else { return None };
        Some(
            (self.tick.0 + 1 - since.0) as f64 / self.rules.ticks(character.definition.boarding.lockpick).max(1) as f64,
        )
    }
}

impl Character {
    /// Makes it start over with the lock that it is picking.
    pub(crate) fn fumble(&mut self) {
        if matches!(self.activity, Activity::Picking { .. }) {
            self.activity = Activity::Free;
        }
    }
}
