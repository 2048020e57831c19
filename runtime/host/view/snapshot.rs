//! Quantised snapshots. Each one is complete in itself, so that a lost one costs nothing.

use rapier3d::glamx::{Pose3, Quat, Vec3};
use serde::{Deserialize, Serialize};

use super::Scene;
use crate::host::Match;
use crate::sim::{Character, PlayerId, Sim, Vehicle};

/// Positions are whole numbers of these parts of a metre.
const POSITION_STEPS: f32 = 256.0;

/// What every client sees at one tick. On the wire it is in the postcard format, with [`Own`] behind it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    tick: u64,
    scene: u32,
    pickup_table_hash: [u8; 8],
    /// The indices of the elements that are disabled or removed, apart from those that the mask covers.
    hidden: Vec<u32>,
    moved: Vec<(u32, Pose)>,
    vehicles: Vec<VehicleView>,
    characters: Vec<CharacterView>,
}

/// The part of a snapshot that differs between players.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Own {
    pickup_active_mask: Vec<u8>,
    /// The indices of the pickups made during play that are gone for this player.
    taken: Vec<u32>,
    checkpoints: u32,
    next_checkpoint: Option<u32>,
    character: Option<u32>,
    vehicle: Option<u32>,
    /// In centimetres a second.
    speed: u32,
    nitro: u8,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Pose {
    position: [i32; 3],
    rotation: [u8; 5],
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct VehicleView {
    id: u32,
    /// Its definition's place in the scene's list.
    definition: u32,
    /// The id of the player at the wheel, or 0.
    driver: u32,
    pose: Pose,
    color: [u8; 3],
    health: u8,
    steering: i8,
    boosting: bool,
}

/// A character that is not in a vehicle.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct CharacterView {
    id: u32,
    /// Its player's id, or 0.
    player: u32,
    position: [i32; 3],
    /// Its height and radius in centimetres.
    size: [u32; 2],
    health: u8,
}

impl Scene {
    /// The match as everyone sees it now.
    pub fn snapshot(&self, game: &Match) -> Snapshot {
        let sim = &game.sim;
        Snapshot {
            tick: sim.tick().0,
            scene: self.serial,
            pickup_table_hash: self.pickup_table_hash,
            hidden: sim.hidden_elements().map(|index| index.number()).collect(),
            moved: sim.moved_elements().map(|(index, pose)| (index.number(), Pose::of(&pose))).collect(),
            vehicles: sim.vehicles().map(|vehicle| self.vehicle(sim, vehicle)).collect(),
            characters: sim.characters().filter(|it| it.seat.is_none()).map(|it| character(sim, it)).collect(),
        }
    }

    /// The match as one player sees it now, or else as an onlooker does.
    pub fn own(&self, game: &Match, player: Option<PlayerId>) -> Own {
        let sim = &game.sim;
        let (own, vehicle) = (player.and_then(|id| sim.player(id)), player.and_then(|id| sim.vehicle_of(id)));
        Own {
            pickup_active_mask: sim.pickup_active_mask(player),
            taken: self
                .added_pickups()
                .filter(|&index| !sim.is_present(index, player))
                .map(|index| index.number())
                .collect(),
            checkpoints: own.map_or(0, |player| player.checkpoints),
            next_checkpoint: own.and_then(|player| Some(player.next_checkpoint?.number())),
            character: own.and_then(|player| Some(player.character?.0)),
            vehicle: vehicle.map(|vehicle| vehicle.id.0),
            speed: vehicle.map_or(0, |vehicle| (vehicle.velocity.length() * 100.0).round() as u32),
            nitro: vehicle.map_or(0, |vehicle| share(vehicle.nitro)),
        }
    }

    fn vehicle(&self, sim: &Sim, vehicle: &Vehicle) -> VehicleView {
        let driver = vehicle.driver().and_then(|id| sim.live_character(id).ok()?.player);
        VehicleView {
            id: vehicle.id.0,
            // A reload may have taken its definition away, and then it has no place in the list.
            definition: self.vehicle_ids.binary_search(&vehicle.vehicle_id).unwrap_or(self.vehicle_ids.len()) as u32,
            driver: driver.map_or(0, |player| player.0),
            pose: Pose::of(&vehicle.pose),
            color: vehicle.color(),
            health: share(vehicle.health / vehicle.definition.health),
            steering: (vehicle.steering * 127.0).round() as i8,
            boosting: vehicle.boosting,
        }
    }
}

fn character(sim: &Sim, character: &Character) -> CharacterView {
    let body = &character.definition;
    CharacterView {
        id: character.id.0,
        player: character.player.map_or(0, |player| player.0),
        position: position(sim.character_position(character)),
        size: [body.height, body.radius].map(|metres| (metres * 100.0).round() as u32),
        health: share(character.health / body.health),
    }
}

impl Snapshot {
    /// The bytes for one client.
    pub fn encode(&self, own: &Own) -> Vec<u8> {
        postcard::to_stdvec(&(self, own)).expect("a vector takes any bytes")
    }
}

/// A fraction in 255ths. Only nothing at all becomes 0.
fn share(fraction: f64) -> u8 {
    (fraction * 255.0).ceil() as u8
}

fn position(position: Vec3) -> [i32; 3] {
    (position * POSITION_STEPS).round().as_ivec3().to_array()
}

impl Pose {
    fn of(pose: &Pose3) -> Self {
        Self { position: position(pose.translation), rotation: rotation(pose.rotation) }
    }
}

/// The place of the quaternion's largest component in 2 bits, and the other three in 12 bits each, lowest bit first.
fn rotation(rotation: Quat) -> [u8; 5] {
    let parts = rotation.to_array();
    let largest = (0..4).max_by(|&a, &b| parts[a].abs().total_cmp(&parts[b].abs())).unwrap_or(3);
    // The largest is made positive, and none of the others can then pass the square root of a half.
    let scale = std::f32::consts::SQRT_2 * 2047.0 * parts[largest].signum();
    let others = (0..4).rev().filter(|&at| at != largest).map(|at| (parts[at] * scale + 2048.0).round() as u64);
    let [a, b, c, d, e, ..] = (others.fold(0, |bits, part| bits << 12 | part) << 2 | largest as u64).to_le_bytes();
    [a, b, c, d, e]
}
