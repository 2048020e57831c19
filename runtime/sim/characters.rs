//! Characters, and the seats that they take.

use std::sync::Arc;

use rapier3d::glamx::{Pose3, Vec3};

use super::command::{Checked, CommandError};
use super::triggers::Toucher;
use super::{CharacterId, Event, PlayerId, Sim, Tick, VehicleId};
use crate::content::{Body, Name};

/// A body in the world. Outside a vehicle it stands where it was put.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Character {
    /// Its id in this match.
    pub id: CharacterId,
    /// Whose it is.
    pub player: Option<PlayerId>,
    /// The id of its body definition.
    pub body: Name,
    /// At zero it is dead.
    pub health: f64,
    /// The vehicle that it sits in, and the seat, from 0.
    pub seat: Option<(VehicleId, usize)>,
    pub(crate) definition: Arc<Body>,
    /// Where it stands, while it has no seat.
    pub(super) feet: Vec3,
    pub(super) respawn_at: Option<Tick>,
    pub(super) toucher: Toucher,
}

impl Character {
    pub(super) fn half_extents(body: &Body) -> Vec3 {
        Vec3::new(body.radius as f32, body.height as f32 / 2.0, body.radius as f32)
    }

    /// The pose of its centre, while it has no seat.
    pub(super) fn pose(&self) -> Pose3 {
        Pose3::from_translation(self.feet + Vec3::Y * Self::half_extents(&self.definition).y)
    }
}

impl Sim {
    /// The characters, oldest first.
    pub fn characters(&self) -> impl Iterator<Item = &Character> {
        self.characters.values()
    }

    /// Where a character's feet are, in a seat too.
    pub fn character_position(&self, character: &Character) -> Vec3 {
        character.seat.map_or(character.feet, |(vehicle, seat)| {
            let vehicle = &self.vehicles[vehicle];
            vehicle.pose * vehicle.definition.seats[seat].position.to_vec3()
        })
    }

    pub(super) fn add_character(
        &mut self,
        player: PlayerId,
        (body, definition): (Name, Arc<Body>),
        feet: Vec3,
    ) -> CharacterId {
        let half = Character::half_extents(&definition);
        let (health, toucher) = (definition.health, Toucher::new(feet + Vec3::Y * half.y, half));
        let player = Some(player);
        self.characters.add(|id| Character {
            id,
            player,
            body,
            health,
            seat: None,
            definition,
            feet,
            respawn_at: None,
            toucher,
        })
    }

    pub(super) fn destroy_character(&mut self, id: CharacterId) {
        if let Some((vehicle, seat)) = self.characters[id].seat {
            self.set_occupant(vehicle, seat, None);
        }
        if let Some(player) = self.characters.remove(id).and_then(|character| character.player) {
            self.players[player].character = None;
        }
    }

    /// Teleports a character, out of its seat if it has one.
    pub(super) fn place_character(&mut self, id: CharacterId, feet: Vec3) {
        self.leave_seat(id);
        let character = &mut self.characters[id];
        character.feet = feet;
        character.toucher.teleport(character.pose().translation);
    }

    fn leave_seat(&mut self, id: CharacterId) {
        if let Some((vehicle, seat)) = self.characters[id].seat.take() {
            let player = self.characters[id].player;
            self.announce(Event::CharacterExited { character: id, player, vehicle, seat: seat as u32 + 1 });
            self.set_occupant(vehicle, seat, None);
        }
    }

    /// Takes a character out of its seat, and sets it down at a door that no wall blocks, or else on the roof.
    pub(super) fn set_down(&mut self, id: CharacterId) {
        let Some((vehicle, seat)) = self.characters[id].seat else { return };
        let (vehicle, radius) = (&self.vehicles[vehicle], self.characters[id].definition.radius as f32);
        let (centre, half, seats) = (vehicle.pose.translation, vehicle.half_extents(), &vehicle.definition.seats);
        let doors = seats.iter().cycle().skip(seat).take(seats.len()).map(|seat| seat.door.to_vec3());
        let beside = |door: Vec3| door.with_x(door.x.abs().max(half.x + radius + 0.1).copysign(door.x)).with_y(0.0);
        let offsets = doors.map(beside).flat_map(|door| [door, door.with_x(-door.x)]);
        let open = offsets.map(|door| vehicle.level_rotation() * door).find(|offset| {
            self.physics.distance_to_map(centre, offset.normalize(), offset.length() + radius).is_none()
        });
        self.place_character(id, open.map_or(centre + Vec3::Y * half.y, |offset| centre + offset - Vec3::Y * half.y));
    }

    pub(super) fn enter(&mut self, id: CharacterId, vehicle: VehicleId, seat: u32) -> Checked {
        let (player, seats) = (self.live_character(id)?.player, &self.live_vehicle(vehicle)?.seats);
        let at = (seat as usize).wrapping_sub(1);
        match seats.get(at) {
            None => return Err(CommandError(format!("expected a seat from 1 to {}, found {seat}", seats.len()))),
            Some(Some(occupant)) if *occupant == id => return Ok(()),
            Some(Some(_)) => return Err(CommandError(format!("seat {seat} is taken"))),
            Some(None) => {}
        }
        self.leave_seat(id);
        self.characters[id].seat = Some((vehicle, at));
        self.characters[id].toucher.forget(|_| true);
        self.announce(Event::CharacterEntered { character: id, player, vehicle, seat });
        self.set_occupant(vehicle, at, Some(id));
        Ok(())
    }

    fn set_occupant(&mut self, vehicle: VehicleId, seat: usize, to: Option<CharacterId>) {
        let from = std::mem::replace(&mut self.vehicles[vehicle].seats[seat], to);
        if seat == 0 {
            let player = to.and_then(|character| self.characters[character].player);
            self.physics.wake_up(self.vehicles[vehicle].body, true);
            self.announce(Event::VehicleDriverChanged { vehicle, player, character: to, from, to });
        }
    }
}
