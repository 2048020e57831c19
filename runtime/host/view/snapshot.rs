//! Quantised snapshots. Each one is complete in itself, so that a lost one costs nothing.
//!
//! A new field needs only its declaration and its value here. The client's decoder is generated
//! from these structs, and an old recording gets zero for the field.

use modloom_sim::{ElementIndex, PlayerId, Sim, Vehicle};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::quantised::place_of;
use super::{
    ById, Centimetres, CharacterView, DropView, Hash, Mask, OwnCharacter, Position, ProjectileView,
    Rgb, Rotation, Scene, Share, Steering, TraceView,
};
use crate::Match;

/// What every client sees at one tick. On the wire it is in the postcard format, with [`Own`]
/// behind it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "SharedSnapshot")]
#[non_exhaustive]
pub struct Snapshot {
    /// The tick that has just run.
    pub tick: u64,
    /// The serial of the scene that the snapshot belongs to.
    pub scene: u32,
    /// A client applies the mask only to the pickup table that has this hash.
    pub pickup_table_hash: Hash,
    /// The indices of the elements that are disabled or removed, apart from those that the mask
    /// covers.
    pub hidden: Vec<u32>,
    /// The elements that are not where they were authored.
    pub moved: ById<MovedElement>,
    /// The containers that are open.
    pub opened: ById<OpenContainer>,
    /// The vehicles.
    pub vehicles: ById<VehicleView>,
    /// The characters that are not in a vehicle.
    pub characters: ById<CharacterView>,
    /// The projectiles in flight.
    pub projectiles: ById<ProjectileView>,
    /// The dropped weapons.
    pub drops: ById<DropView>,
    /// The shots and explosions of the last 0.15 seconds.
    pub traces: Vec<TraceView>,
}

/// The part of a snapshot that differs between players.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "OwnSnapshot")]
#[non_exhaustive]
pub struct Own {
    /// Bit `i % 8` of byte `i / 8` says whether entry `i` of the pickup table is there for this
    /// player.
    pub pickup_active_mask: Mask,
    /// The indices of the pickups made during play that are gone for this player.
    pub taken: Vec<u32>,
    /// How many checkpoints the player has passed.
    pub checkpoints: u32,
    /// The index of the checkpoint that counts next.
    pub next_checkpoint: Option<u32>,
    /// The player's character.
    pub character: Option<OwnCharacter>,
    /// The id of the vehicle that the player sits in.
    pub vehicle: Option<u32>,
    /// How far that vehicle goes in a second.
    pub speed: Centimetres,
    /// How full its nitro tank is.
    pub nitro: Share,
}

/// An element that is not where it was authored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct MovedElement {
    /// The element's index.
    pub id: u32,
    /// Where the element is now.
    pub position: Position,
    /// How the element is turned now.
    pub rotation: Rotation,
}

/// A container that is open.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct OpenContainer {
    /// The container's index.
    pub id: u32,
    /// How many items are in the container.
    pub items: u32,
}

/// A vehicle.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct VehicleView {
    /// The vehicle's id.
    pub id: u32,
    /// The place of the vehicle's definition in the scene's list.
    pub definition: u32,
    /// The id of the player at the wheel, or 0.
    pub driver: u32,
    /// The position of the vehicle's centre.
    pub position: Position,
    /// How the vehicle is turned.
    pub rotation: Rotation,
    /// The vehicle's paint.
    pub color: Rgb,
    /// The vehicle's share of its full health.
    pub health: Share,
    /// How far the wheels are turned. Positive is right.
    pub steering: Steering,
    /// Whether the vehicle burns nitro.
    pub boosting: bool,
}

impl Scene {
    /// Returns the match as everyone sees it now.
    pub fn snapshot(&self, game: &Match) -> Snapshot {
        let sim = game.world();
        let moved = sim
            .moved_elements()
            .into_iter()
            .map(|(index, pose)| MovedElement {
                id: index.number(),
                position: Position::of(pose.translation),
                rotation: Rotation::of(pose.rotation),
            });
        let opened = sim.open_containers().into_iter();
        let on_foot = sim
            .characters()
            .filter(|character| character.seat.is_none());
        Snapshot {
            tick: sim.tick().0,
            scene: self.serial,
            pickup_table_hash: Hash(self.pickup_table_hash.to_be_bytes()),
            hidden: sim.hidden_elements().map(ElementIndex::number).collect(),
            moved: moved.collect(),
            opened: opened
                .map(|(index, items)| OpenContainer {
                    id: index.number(),
                    items: items as u32,
                })
                .collect(),
            vehicles: sim
                .vehicles()
                .map(|vehicle| self.vehicle(sim, vehicle))
                .collect(),
            characters: on_foot
                .map(|character| self.character(sim, character))
                .collect(),
            projectiles: sim
                .projectiles()
                .map(|projectile| self.projectile(projectile))
                .collect(),
            drops: sim.drops().map(|dropped| self.dropped(dropped)).collect(),
            traces: sim.traces().map(|trace| self.trace(trace)).collect(),
        }
    }

    /// Returns the match as one player sees it now, or else as an onlooker does.
    pub fn own(&self, game: &Match, player: Option<PlayerId>) -> Own {
        let sim = game.world();
        let progress = player.and_then(|id| sim.player(id));
        let character = player.and_then(|id| sim.character_of(id));
        let vehicle = player.and_then(|id| sim.vehicle_of(id));
        let taken = self
            .added_pickups()
            .filter(|&index| !sim.is_present(index, player));
        Own {
            pickup_active_mask: Mask(sim.pickup_active_mask(player)),
            taken: taken.map(ElementIndex::number).collect(),
            checkpoints: progress.map_or(0, |player| player.checkpoints),
            next_checkpoint: progress
                .and_then(|player| player.next_checkpoint)
                .map(ElementIndex::number),
            character: character.map(|character| self.own_character(sim, character)),
            vehicle: vehicle.map(|vehicle| vehicle.id.0),
            speed: Centimetres(vehicle.map_or(0, |vehicle| {
                (vehicle.velocity.length() * 100.0).round() as u32
            })),
            nitro: Share::of(vehicle.map_or(0.0, |vehicle| vehicle.nitro)),
        }
    }

    fn vehicle(&self, sim: &Sim, vehicle: Vehicle<'_>) -> VehicleView {
        let driver = vehicle
            .driver()
            .and_then(|id| sim.live_character(id).ok()?.player);
        VehicleView {
            id: vehicle.id.0,
            definition: place_of(&self.vehicle_ids, &vehicle.vehicle_id),
            driver: driver.map_or(0, |player| player.0),
            position: Position::of(vehicle.pose.translation),
            rotation: Rotation::of(vehicle.pose.rotation),
            color: Rgb(vehicle.color()),
            health: Share::of(vehicle.health / vehicle.definition.health),
            steering: Steering((vehicle.steering * 127.0).round() as i8),
            boosting: vehicle.boosting,
        }
    }
}

impl Snapshot {
    /// Returns the bytes for one client.
    pub fn encode(&self, own: &Own) -> Vec<u8> {
        own.append_to(self.encode_shared())
    }

    /// Returns the start of those bytes, which is the same for every client.
    pub fn encode_shared(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("a vector takes any bytes")
    }

    /// Reads what [`Self::encode`] has written, unless the bytes are no snapshot.
    pub fn decode(bytes: &[u8]) -> Option<(Self, Own)> {
        postcard::from_bytes(bytes).ok()
    }
}

impl Own {
    /// Completes the shared bytes of a snapshot.
    pub fn append_to(&self, shared: Vec<u8>) -> Vec<u8> {
        postcard::to_extend(self, shared).expect("a vector takes any bytes")
    }
}
