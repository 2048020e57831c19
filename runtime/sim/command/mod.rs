//! The one way, besides inputs, in which the world is changed from outside.

mod apply;
mod checks;

use modloom_content::{AnyValue, Data, Effect, Name, Problem, SpawnRules};
use rapier3d::glamx::Vec3;
use serde::{Deserialize, Serialize};

pub(crate) use self::checks::check_position;
use crate::{
    AddedElement, Blast, CharacterId, Entity, FieldValue, Goal, Handle, HostEvent, Input, PlayerId,
    Sim, Status, VehicleId,
};

/// Where a player spawns.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Place {
    /// The first free spawn point, or else some free ground near one.
    Anywhere,
    /// The spawn point with this id.
    SpawnPoint(Name),
    /// This position on the ground.
    Ground(Vec3),
}

/// A change to the world. It takes effect at once, and the events that it causes are delivered
/// afterwards.
///
/// Rotations are pitch, yaw and roll in degrees. The Lua reference describes each command under its
/// method.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[expect(
    missing_docs,
    reason = "each variant's fields are those of the Lua call that it names"
)]
pub enum Command {
    /// Adds a player, without a character.
    Join { name: Name, key: Name, is_bot: bool },
    /// Removes a player, with its character and the vehicle that it was given.
    Leave(PlayerId),
    /// `player:spawn`
    Spawn {
        player: PlayerId,
        place: Place,
        rotation: Option<Vec3>,
        vehicle_id: Option<Name>,
    },
    /// `player:spectate`
    Spectate(PlayerId),
    /// `player:setTeam`
    SetTeam(PlayerId, Option<Name>),
    /// `player:setFrozen`
    FreezePlayer(PlayerId, bool),
    /// `player:setNextCheckpoint`
    SetNextCheckpoint {
        player: PlayerId,
        checkpoint_id: Option<Name>,
        count: Option<u32>,
    },
    /// `player:setGoal`
    SetGoal(PlayerId, Option<Goal>),
    /// `Vehicles.spawn`
    SpawnVehicle {
        vehicle_id: Name,
        position: Vec3,
        rotation: Vec3,
        locked: bool,
    },
    /// `setPosition`
    Teleport(Entity, Vec3),
    /// `vehicle:setRotation`
    SetRotation(VehicleId, Vec3),
    /// `setVelocity`
    SetVelocity(Entity, Vec3),
    /// `setHealth`
    SetHealth(Entity, f64),
    /// `vehicle:setNitro`
    SetNitro(VehicleId, f64),
    /// `vehicle:setLocked`
    SetLocked(VehicleId, bool),
    /// `vehicle:setFrozen`
    FreezeVehicle(VehicleId, bool),
    /// `applyEffect` and `vehicle:change`
    ApplyEffect(Entity, Effect),
    /// `damage`
    Damage {
        target: Entity,
        amount: f64,
        attacker: Option<Handle>,
        cause: Name,
    },
    /// `destroy`
    Destroy(Entity),
    /// `character:enter`. Seats count from 1.
    Enter {
        character: CharacterId,
        vehicle: VehicleId,
        seat: u32,
    },
    /// `Characters.spawn`
    SpawnCharacter {
        body: Name,
        position: Vec3,
        yaw: f32,
        stays: bool,
    },
    /// `character:setInput`
    SetInput(CharacterId, Input),
    /// `character:setArmor`
    SetArmor(CharacterId, f64),
    /// `character:knockDown`
    KnockDown {
        character: CharacterId,
        seconds: f64,
        status: Option<Status>,
    },
    /// `character:removeFromBag`
    RemoveFromBag(CharacterId, Name),
    /// `inventory:giveWeapon`
    GiveWeapon(CharacterId, Name),
    /// `inventory:removeWeapon`
    RemoveWeapon(CharacterId, Name),
    /// `inventory:setCurrentWeapon`
    SetCurrentWeapon(CharacterId, Name),
    /// `inventory:giveAmmo`
    GiveAmmo {
        character: CharacterId,
        ammo: Name,
        amount: u32,
    },
    /// `inventory:setAmmo`
    SetAmmo {
        character: CharacterId,
        ammo: Name,
        amount: u32,
    },
    /// `Map.setOpen`
    SetOpen(Name, bool),
    /// `Map.setLocked`
    LockElement(Name, bool),
    /// `Gametype.setItemSpawnRules` during play
    PatchSpawnRules(SpawnRules),
    /// `Map.add` during play
    AddElement(AddedElement),
    /// `Map.remove` during play
    RemoveElement(Name),
    /// `Map.setEnabled`
    SetEnabled(Name, bool),
    /// `Map.move`
    Move {
        element_id: Name,
        position: Option<Vec3>,
        rotation: Option<Vec3>,
        seconds: f64,
    },
    /// `Game.setLive`
    SetLive(bool),
    /// `Game.setVehicleCollisions`
    SetVehicleCollisions(bool),
    /// `Game.nextRound`
    NextRound,
    /// `World.explode`
    Explode(Blast),
    /// Makes these elements as they were authored again. It undoes what a mod that is stopped has
    /// done to them.
    ResetElements(Vec<Name>),
    /// Repairs a vehicle, and gives it another colour.
    Respray(VehicleId),
    /// Emits an event of the host program. [`Command::emit`] makes one.
    Emit { name: Name, values: Vec<FieldValue> },
    /// A command of the host program. [`Command::custom`] makes one.
    Custom(AnyValue),
}

impl Command {
    /// Wraps a command of the host program, whose type must be registered.
    pub fn custom<C: CustomCommand>(command: C) -> Self {
        Self::Custom(AnyValue::new(C::NAME, command))
    }

    /// Makes the command that emits an event of the host program, whose type must be registered.
    pub fn emit<E: HostEvent>(event: &E) -> Self {
        Self::Emit {
            name: E::TYPE.name.into(),
            values: event.to_values(),
        }
    }
}

/// A change to the world that the host program defines.
///
/// Lua functions and the host itself change the host's components through such commands. They are
/// logged, so a rollback and a recording repeat them without Lua.
pub trait CustomCommand: Data {
    /// The name under which logs and recordings know the command.
    const NAME: &'static str;

    /// Carries out the command. It must check its fields first, and change nothing if it fails.
    fn apply(&self, sim: &mut Sim) -> Result<(), CommandError>;
}

/// Why a [`Command`] was refused. Nothing was changed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct CommandError(String);

impl CommandError {
    /// Creates an error. A script that gave the command gets the message as an error at its own
    /// line.
    pub fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}

impl From<Problem> for CommandError {
    fn from(problem: Problem) -> Self {
        Self(problem.to_string())
    }
}

impl From<CommandError> for String {
    fn from(error: CommandError) -> Self {
        error.0
    }
}

pub(crate) type Checked<T = ()> = Result<T, CommandError>;
