//! Putting characters into seats, and setting them down beside vehicles.

use rapier3d::glamx::Vec3;

use super::obstacles::Capsule;
use super::{Activity, CharacterState};
use crate::command::{Checked, CommandError};
use crate::physics::{CHARACTERS, VEHICLES, WORLD};
use crate::triggers::Toucher;
use crate::{CharacterId, Entity, Event, Sim, VehicleId, VehicleState};

/// The gap between a vehicle and a character that stands beside it, in metres.
pub const BESIDE: f32 = 0.1;
/// How much higher than a vehicle's wheels the ground beside it may be, in metres.
const KERB: f32 = 0.7;

impl VehicleState {
    /// Returns the half extents of the box on whose rim this character stands beside the vehicle.
    pub(super) fn rim(&self, character: &CharacterState) -> Vec3 {
        self.half_extents() + character.definition.radius as f32 + BESIDE
    }

    /// Returns where this character stands at a seat's door, as an offset from the vehicle's
    /// centre.
    pub(super) fn door(&self, seat: usize, character: &CharacterState) -> Vec3 {
        let door = self.definition.seats[seat].door.to_vec3();
        let rim = self.rim(character);
        if door.z.abs() >= rim.z {
            door
        } else {
            door.with_x(door.x.abs().max(rim.x).copysign(door.x))
        }
    }

    /// Turns an offset from the vehicle's centre into a place at the height of its wheels, however
    /// it is tilted.
    pub(super) fn on_ground(&self, offset: Vec3) -> Vec3 {
        self.pose.translation + self.level_rotation() * offset.with_y(-self.half_extents().y)
    }
}

impl Sim {
    /// Puts a character into a seat, which counts from 1.
    pub(crate) fn enter(&mut self, id: CharacterId, vehicle: VehicleId, seat: u32) -> Checked {
        let player = self.live_character(id)?.player;
        let seats = &self.live_vehicle(vehicle)?.seats;
        let seat_index = (seat as usize).wrapping_sub(1);
        match seats.get(seat_index) {
            None => {
                return Err(CommandError::new(format!(
                    "expected a seat from 1 to {}, found {seat}",
                    seats.len()
                )));
            }
            Some(Some(occupant)) if *occupant == id => return Ok(()),
            Some(Some(_)) => return Err(CommandError::new(format!("seat {seat} is taken"))),
            Some(None) => {}
        }
        self.leave_seat(id);
        self.end_visits_of(Entity::Character(id));
        self.stand_up(id);

        let is_alive = self.entities.is_alive(id);
        let character = &mut self.entities[id];
        character.seat = Some((vehicle, seat_index));
        character.set_velocity(Vec3::ZERO);
        character.owes_exit = true;
        if is_alive {
            character.activity = Activity::Free;
            character.crouching = false;
        }
        self.entities.of_mut::<Toucher>(id).forget(|_| true);
        self.rebuild_character_body(id);
        self.emit(Event::CharacterEntered {
            character: id,
            player,
            vehicle,
            seat,
        });
        self.set_occupant(vehicle, seat_index, Some(id));
        Ok(())
    }

    /// Frees a character's seat, if it has one. The caller gives the character a new place.
    pub(super) fn leave_seat(&mut self, id: CharacterId) {
        self.announce_exit(id);
        if let Some((vehicle, seat)) = self.entities[id].seat.take() {
            self.set_occupant(vehicle, seat, None);
        }
    }

    /// Announces that a character leaves its seat, unless that has been announced already.
    pub(crate) fn announce_exit(&mut self, id: CharacterId) {
        let character = &mut self.entities[id];
        let Some((vehicle, seat)) = character.seat else {
            return;
        };
        if !character.owes_exit {
            return;
        }
        character.owes_exit = false;
        let player = character.player;
        if seat == 0 {
            self.end_visits_of(Entity::Vehicle(vehicle));
        }
        self.emit(Event::CharacterExited {
            character: id,
            player,
            vehicle,
            seat: seat as u32 + 1,
        });
    }

    fn set_occupant(&mut self, vehicle: VehicleId, seat: usize, to: Option<CharacterId>) {
        let from = std::mem::replace(&mut self.entities[vehicle].seats[seat], to);
        if seat == 0 {
            // A marker's events name the driver, so the vehicle hits its markers anew with each
            // one.
            self.end_visits_of(Entity::Vehicle(vehicle));
            let player = to.and_then(|character| self.entities[character].player);
            self.physics
                .wake_up(self.entities.body_handle(vehicle), true);
            self.emit(Event::VehicleDriverChanged {
                vehicle,
                player,
                character: to,
                from,
                to,
            });
        }
    }

    /// Returns where a character can stand at an offset from a vehicle: inside nothing, and with no
    /// wall between the two.
    pub(super) fn room_beside(
        &self,
        vehicle: &VehicleState,
        offset: Vec3,
        character: &CharacterState,
    ) -> Option<Vec3> {
        let capsule = Capsule::of(&character.definition, false);
        let feet = self.room_at(vehicle.on_ground(offset), capsule, KERB, WORLD | VEHICLES)?;
        self.physics
            .is_open(vehicle.pose.translation, capsule.centre(feet), WORLD)
            .then_some(feet)
    }

    /// Finds the first of these offsets at which there is room, and by preference nobody else.
    fn first_room(
        &self,
        vehicle: &VehicleState,
        offsets: impl IntoIterator<Item = Vec3>,
        character: &CharacterState,
    ) -> Option<Vec3> {
        let mut first_occupied = None;
        for offset in offsets {
            let Some(feet) = self.room_beside(vehicle, offset, character) else {
                continue;
            };
            if self
                .room_at(feet, character.capsule(), 0.0, CHARACTERS)
                .is_some()
            {
                return Some(feet);
            }
            first_occupied.get_or_insert(feet);
        }
        first_occupied
    }

    /// Finds where a seated character gets out: at its own door, or else at another that is not
    /// blocked.
    pub(super) fn way_out(&self, character: &CharacterState) -> Option<Vec3> {
        let (vehicle, own_seat) = character.seat?;
        let vehicle = &self.entities[vehicle];
        let seats = vehicle.seats.len();
        let doors = (own_seat..own_seat + seats).map(|seat| vehicle.door(seat % seats, character));
        self.first_room(vehicle, doors, character)
    }

    /// Finds the nearest room for a character around a vehicle, or else on top of it.
    pub(super) fn room_around(
        &self,
        vehicle: &VehicleState,
        character: &CharacterState,
    ) -> Option<Vec3> {
        let own = vehicle.level_rotation().inverse()
            * (self.entities.feet_of(character) - vehicle.pose.translation);
        // The wider ring is for a vehicle that lies on its side or its nose.
        let rim = vehicle.rim(character);
        for ring in [rim, Vec3::splat(rim.length())] {
            if let Some(feet) = self.first_room(vehicle, offsets_on_ring(ring, own), character) {
                return Some(feet);
            }
        }
        let on_top = self.room_at(
            vehicle.pose.translation,
            character.capsule(),
            rim.length(),
            WORLD | VEHICLES,
        )?;
        self.physics
            .is_open(vehicle.pose.translation, on_top, WORLD)
            .then_some(on_top)
    }

    /// Takes a character out of its seat, even if every door is blocked.
    pub(crate) fn set_down(&mut self, id: CharacterId) {
        let character = &self.entities[id];
        let Some((vehicle, _)) = character.seat else {
            return;
        };
        let vehicle = &self.entities[vehicle];
        let room = self
            .way_out(character)
            .or_else(|| self.room_around(vehicle, character));
        self.place_character(id, room.unwrap_or_else(|| vehicle.on_ground(Vec3::ZERO)));
    }
}

/// Lists points on the four sides of a box with these half extents, those nearest to `own` first.
fn offsets_on_ring(half: Vec3, own: Vec3) -> Vec<Vec3> {
    let along_side = |half: f32, own: f32| [own.clamp(-half, half), 0.0, -half, half];
    let mut offsets = Vec::new();
    for side in [-1.0, 1.0] {
        offsets.extend(along_side(half.z, own.z).map(|z| Vec3::new(side * half.x, own.y, z)));
        offsets.extend(along_side(half.x, own.x).map(|x| Vec3::new(x, own.y, side * half.z)));
    }
    offsets.sort_by(|a, b| a.distance(own).total_cmp(&b.distance(own)));
    offsets
}
