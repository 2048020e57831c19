//! Quantised snapshots. Each one is complete in itself, so that a lost one costs nothing.

use serde::{Deserialize, Serialize};

use super::Scene;
use super::people::{OwnCharacter, People};
use super::quantised::{Pose, place_of, share};
use crate::Match;
use modloom_sim::{PlayerId, Sim, Vehicle};

/// What every client sees at one tick. On the wire it is in the postcard format, with [`Own`] behind it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    tick: u64,
    scene: u32,
    pickup_table_hash: [u8; 8],
    /// The indices of the elements that are disabled or removed, apart from those that the mask covers.
    hidden: Vec<u32>,
    moved: Vec<(u32, Pose)>,
    /// The index of each open container, and how many items are in it.
    opened: Vec<(u32, u32)>,
    vehicles: Vec<VehicleView>,
    people: People,
}

/// The part of a snapshot that differs between players.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Own {
    pickup_active_mask: Vec<u8>,
    /// The indices of the pickups made during play that are gone for this player.
    taken: Vec<u32>,
    checkpoints: u32,
    next_checkpoint: Option<u32>,
    character: Option<OwnCharacter>,
    vehicle: Option<u32>,
    /// In centimetres a second.
    speed: u32,
    nitro: u8,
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
            opened: sim.open_containers().map(|(index, items)| (index.number(), items as u32)).collect(),
            vehicles: sim.vehicles().map(|vehicle| self.vehicle(sim, vehicle)).collect(),
            people: self.people(sim),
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
            character: player.and_then(|id| sim.character_of(id)).map(|it| self.own_character(sim, it)),
            vehicle: vehicle.map(|vehicle| vehicle.id.0),
            speed: vehicle.map_or(0, |vehicle| (vehicle.velocity.length() * 100.0).round() as u32),
            nitro: vehicle.map_or(0, |vehicle| share(vehicle.nitro)),
        }
    }

    fn vehicle(&self, sim: &Sim, vehicle: &Vehicle) -> VehicleView {
        let driver = vehicle.driver().and_then(|id| sim.live_character(id).ok()?.player);
        VehicleView {
            id: vehicle.id.0,
            definition: place_of(&self.vehicle_ids, &vehicle.vehicle_id),
            driver: driver.map_or(0, |player| player.0),
            pose: Pose::of(&vehicle.pose),
            color: vehicle.color(),
            health: share(vehicle.health / vehicle.definition.health),
            steering: (vehicle.steering * 127.0).round() as i8,
            boosting: vehicle.boosting,
        }
    }
}

impl Snapshot {
    /// The bytes for one client.
    pub fn encode(&self, own: &Own) -> Vec<u8> {
        own.append_to(self.encode_shared())
    }

    /// The start of those bytes, which is the same for every client.
    pub fn encode_shared(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("a vector takes any bytes")
    }
}

impl Own {
    /// Completes the shared bytes of a snapshot.
    pub fn append_to(&self, shared: Vec<u8>) -> Vec<u8> {
        postcard::to_extend(self, shared).expect("a vector takes any bytes")
    }
}
