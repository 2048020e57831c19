//! Putting characters into seats, and setting them down beside vehicles.

use rapier3d::glamx::Vec3;

use super::obstacles::Capsule;
use super::{Activity, Character};
use crate::command::{Checked, CommandError};
use crate::physics::{CHARACTERS, VEHICLES, WORLD};
use crate::{CharacterId, Entity, Event, Sim, Vehicle, VehicleId};

/// The gap between a vehicle and someone who stands beside it, and how much higher than its wheels the ground may be
/// there, in metres.
pub const BESIDE: f32 = 0.1;
const KERB: f32 = 0.7;

impl Vehicle {
    /// The half extents, seen from above, of the box on whose rim this character stands beside it.
    pub(super) fn rim(&self, character: &Character) -> Vec3 {
        self.half_extents() + character.definition.radius as f32 + BESIDE
    }

    /// Where this character stands at a seat's door, as an offset from its centre.
    pub(super) fn door(&self, seat: usize, character: &Character) -> Vec3 {
        let (door, rim) = (self.definition.seats[seat].door.to_vec3(), self.rim(character));
        if door.z.abs() >= rim.z { door } else { door.with_x(door.x.abs().max(rim.x).copysign(door.x)) }
    }

    /// An offset from its centre as a place at the height of its wheels, however it is tilted.
    pub(super) fn on_ground(&self, offset: Vec3) -> Vec3 {
        self.pose.translation + self.level_rotation() * offset.with_y(-self.half_extents().y)
    }
}

impl Sim {
    pub(crate) fn enter(&mut self, id: CharacterId, vehicle: VehicleId, seat: u32) -> Checked {
        let (player, seats) = (self.live_character(id)?.player, &self.live_vehicle(vehicle)?.seats);
        let at = (seat as usize).wrapping_sub(1);
        match seats.get(at) {
            None => return Err(CommandError(format!("expected a seat from 1 to {}, found {seat}", seats.len()))),
            Some(Some(occupant)) if *occupant == id => return Ok(()),
            Some(Some(_)) => return Err(CommandError(format!("seat {seat} is taken"))),
            Some(None) => {}
        }
        self.leave_seat(id);
        self.end_visits_of(Entity::Character(id));
        self.stand_up(id);
        let character = &mut self.characters[id];
        (character.seat, character.motion.push, character.velocity) = (Some((vehicle, at)), Vec3::ZERO, Vec3::ZERO);
        if character.health > 0.0 {
            (character.activity, character.crouching) = (Activity::Free, false);
        }
        character.owes_exit = true;
        character.toucher.forget(|_| true);
        character.embody(&mut self.physics);
        self.announce(Event::CharacterEntered { character: id, player, vehicle, seat });
        self.set_occupant(vehicle, at, Some(id));
        Ok(())
    }

    pub(super) fn leave_seat(&mut self, id: CharacterId) {
        self.announce_exit(id);
        if let Some((vehicle, seat)) = self.characters[id].seat.take() {
            self.set_occupant(vehicle, seat, None);
        }
    }

    /// Announces that a character leaves its seat, unless that has been announced already.
    pub(crate) fn announce_exit(&mut self, id: CharacterId) {
        let character = &mut self.characters[id];
        let Some((vehicle, seat)) = character.seat.filter(|_| character.owes_exit) else { return };
        character.owes_exit = false;
        let player = character.player;
        if seat == 0 {
            self.end_visits_of(Entity::Vehicle(vehicle));
        }
        self.announce(Event::CharacterExited { character: id, player, vehicle, seat: seat as u32 + 1 });
    }

    pub(super) fn set_occupant(&mut self, vehicle: VehicleId, seat: usize, to: Option<CharacterId>) {
        let from = std::mem::replace(&mut self.vehicles[vehicle].seats[seat], to);
        if seat == 0 {
            // A marker's events name the driver, so the vehicle hits its markers anew with each one.
            self.end_visits_of(Entity::Vehicle(vehicle));
            let player = to.and_then(|character| self.characters[character].player);
            self.physics.wake_up(self.vehicles[vehicle].body, true);
            self.announce(Event::VehicleDriverChanged { vehicle, player, character: to, from, to });
        }
    }

    /// Where a character can stand at an offset from a vehicle: inside nothing, and with no wall between the two.
    pub(super) fn room_beside(&self, vehicle: &Vehicle, offset: Vec3, character: &Character) -> Option<Vec3> {
        let capsule = Capsule::of(&character.definition, false);
        let feet = self.room_at(vehicle.on_ground(offset), capsule, KERB, WORLD | VEHICLES)?;
        self.physics.is_open(vehicle.pose.translation, capsule.centre(feet), WORLD).then_some(feet)
    }

    /// The first of these offsets at which there is room, and by preference nobody else.
    fn first_room(
        &self,
        vehicle: &Vehicle,
        offsets: impl Iterator<Item = Vec3>,
        character: &Character,
    ) -> Option<Vec3> {
        let mut rooms = offsets.filter_map(|offset| self.room_beside(vehicle, offset, character)).peekable();
        let first = rooms.peek().copied();
        rooms.find(|&feet| self.room_at(feet, character.capsule(), 0.0, CHARACTERS).is_some()).or(first)
    }

    /// Where a seated character gets out: at its own door, or else at another that is not blocked.
    pub(super) fn way_out(&self, character: &Character) -> Option<Vec3> {
        let (vehicle, own) = character.seat.map(|(vehicle, seat)| (&self.vehicles[vehicle], seat))?;
        let seats = vehicle.seats.len();
        self.first_room(vehicle, (own..own + seats).map(|seat| vehicle.door(seat % seats, character)), character)
    }

    /// The nearest room for a character around a vehicle, or else on top of it.
    pub(super) fn room_around(&self, vehicle: &Vehicle, character: &Character) -> Option<Vec3> {
        let own = vehicle.level_rotation().inverse() * (self.character_position(character) - vehicle.pose.translation);
        let ring = |rim: Vec3| {
            let sides = [-1.0, 1.0].into_iter().flat_map(move |side| {
                let along = move |half: f32, own: f32| [own.clamp(-half, half), 0.0, -half, half];
                let flanks = along(rim.z, own.z).map(|z| Vec3::new(side * rim.x, own.y, z));
                flanks.into_iter().chain(along(rim.x, own.x).map(|x| Vec3::new(x, own.y, side * rim.z)))
            });
            let mut offsets: Vec<Vec3> = sides.collect();
            offsets.sort_by(|a, b| a.distance(own).total_cmp(&b.distance(own)));
            offsets
        };
        // The wider ring is for a vehicle that lies on its side or its nose.
        let rims = [vehicle.rim(character), Vec3::splat(vehicle.rim(character).length())];
        let on_top = || self.room_at(vehicle.pose.translation, character.capsule(), rims[1].x, WORLD | VEHICLES);
        (rims.into_iter().find_map(|rim| self.first_room(vehicle, ring(rim).into_iter(), character)))
            .or_else(|| on_top().filter(|&feet| self.physics.is_open(vehicle.pose.translation, feet, WORLD)))
    }

    /// Takes a character out of its seat, even if every door is blocked.
    pub(crate) fn set_down(&mut self, id: CharacterId) {
        let character = &self.characters[id];
        let Some(vehicle) = character.seat.map(|(vehicle, _)| &self.vehicles[vehicle]) else { return };
        let room = self.way_out(character).or_else(|| self.room_around(vehicle, character));
        self.place_character(id, room.unwrap_or_else(|| vehicle.on_ground(Vec3::ZERO)));
    }
}
