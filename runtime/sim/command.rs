//! The one way, besides inputs, in which the world is changed. Everything is validated here.

use std::sync::Arc;

use rapier3d::glamx::Vec3;
use serde::{Deserialize, Serialize};

use super::{
    Blast, Character, CharacterId, Entity, Goal, Handle, Input, Player, PlayerId, Sim, Status, Vehicle, VehicleId,
};
use modloom_content::{Descriptor, Effect, Name, Problem, SpawnRules, Vector, limits, within};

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

/// A change to the world. It takes effect at once, and the events that it causes are delivered afterwards.
///
/// Rotations are pitch, yaw and roll in degrees. The Lua reference describes each command under its method.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's fields are those of the Lua call that it names")]
pub enum Command {
    /// Adds a player, without a character.
    Join { name: Name, key: Name, is_bot: bool },
    /// Removes a player, with its character and the vehicle that it was given.
    Leave(PlayerId),
    /// `player:spawn`
    Spawn { player: PlayerId, place: Place, rotation: Option<Vec3>, vehicle_id: Option<Name> },
    /// `player:spectate`
    Spectate(PlayerId),
    /// `player:setTeam`
    SetTeam(PlayerId, Option<Name>),
    /// `player:setFrozen`
    FreezePlayer(PlayerId, bool),
    /// `player:setNextCheckpoint`
    SetNextCheckpoint { player: PlayerId, checkpoint_id: Option<Name>, count: Option<u32> },
    /// `player:setGoal`
    SetGoal(PlayerId, Option<Goal>),
    /// `Vehicles.spawn`
    SpawnVehicle { vehicle_id: Name, position: Vec3, rotation: Vec3, locked: bool },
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
    Damage { target: Entity, amount: f64, attacker: Option<Handle>, cause: Name },
    /// `destroy`
    Destroy(Entity),
    /// `character:enter`. Seats count from 1.
    Enter { character: CharacterId, vehicle: VehicleId, seat: u32 },
    /// `Characters.spawn`
    SpawnCharacter { body: Name, position: Vec3, yaw: f32, stays: bool },
    /// `character:setInput`
    SetInput(CharacterId, Input),
    /// `character:setArmor`
    SetArmor(CharacterId, f64),
    /// `character:knockDown`
    KnockDown { character: CharacterId, seconds: f64, status: Option<Status> },
    /// `character:removeFromBag`
    RemoveFromBag(CharacterId, Name),
    /// `inventory:giveWeapon`
    GiveWeapon(CharacterId, Name),
    /// `inventory:removeWeapon`
    RemoveWeapon(CharacterId, Name),
    /// `inventory:setCurrentWeapon`
    SetCurrentWeapon(CharacterId, Name),
    /// `inventory:giveAmmo`
    GiveAmmo { character: CharacterId, ammo: Name, amount: u32 },
    /// `inventory:setAmmo`
    SetAmmo { character: CharacterId, ammo: Name, amount: u32 },
    /// `Map.setOpen`
    SetOpen(Name, bool),
    /// `Map.setLocked`
    LockElement(Name, bool),
    /// `Gametype.setItemSpawnRules` during play
    PatchSpawnRules(SpawnRules),
    /// `Map.add` during play
    AddElement(Arc<Descriptor>),
    /// `Map.remove` during play
    RemoveElement(Name),
    /// `Map.setEnabled`
    SetEnabled(Name, bool),
    /// `Map.move`
    Move { element_id: Name, position: Option<Vec3>, rotation: Option<Vec3>, seconds: f64 },
    /// `Game.setLive`
    SetLive(bool),
    /// `Game.setVehicleCollisions`
    SetVehicleCollisions(bool),
    /// `Game.nextRound`
    NextRound,
    /// `World.explode`
    Explode(Blast),
    /// Makes these elements as they were authored again. It undoes what a mod that is stopped has done to them.
    ResetElements(Vec<Name>),
}

/// Why a [`Command`] was refused. Nothing was changed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct CommandError(pub(crate) String);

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

impl Sim {
    /// Carries out a command, and gives the handle of what it made, if anything.
    pub fn apply(&mut self, command: Command) -> Result<Option<Handle>, CommandError> {
        self.tape.write(|| super::Action::Command(command.clone()));
        self.carry_out(command)
    }

    /// The same for a command of the host's, which a rerun asks for again.
    pub fn apply_for_host(&mut self, command: Command) -> Checked<Option<Handle>> {
        self.log_request(|| super::Request::Apply(command.clone()));
        self.carry_out(command)
    }

    fn carry_out(&mut self, command: Command) -> Checked<Option<Handle>> {
        match command {
            Command::Join { name, key, is_bot } => return Ok(Some(Handle::Player(self.join(name, key, is_bot)))),
            Command::Leave(player) => self.leave(self.staying(player)?),
            Command::Spawn { player, place, rotation, vehicle_id } => {
                if let Place::Ground(ground) = place {
                    position(ground)?;
                }
                self.spawn_player(self.staying(player)?, &place, rotation.map(angles).transpose()?, vehicle_id, None)?;
            }
            Command::Spectate(player) => self.remove_body_of(self.live_player(player)?.id),
            Command::SetTeam(player, team) => self.player_mut(player)?.team = team,
            Command::FreezePlayer(player, frozen) => self.player_mut(player)?.frozen = frozen,
            Command::SetNextCheckpoint { player, checkpoint_id, count } => {
                let next = checkpoint_id.map(|id| self.elements.find_checkpoint(&id)).transpose()?;
                let player = self.player_mut(player)?;
                (player.next_checkpoint, player.checkpoints) = (next, count.unwrap_or(player.checkpoints));
            }
            Command::SetGoal(player, goal) => {
                goal.map(|goal| position(goal.position)).transpose()?;
                self.player_mut(player)?.goal = goal;
            }
            Command::SpawnVehicle { vehicle_id, position: ground, rotation, locked } => {
                let id = self.park_vehicle(&vehicle_id, position(ground)?, angles(rotation)?, None)?;
                self.vehicles[id].locked = locked;
                return Ok(Some(Handle::Vehicle(id)));
            }
            Command::Teleport(Entity::Vehicle(id), to) => {
                self.place_vehicle(id, position(to)?, self.live_vehicle(id)?.pose.rotation);
            }
            Command::Teleport(Entity::Character(id), to) => {
                self.place_character(self.live_character(id)?.id, position(to)?)
            }
            Command::SetRotation(id, rotation) => {
                let rotation = modloom_content::orientation(angles(rotation)?);
                self.place_vehicle(id, self.live_vehicle(id)?.pose.translation, rotation);
            }
            Command::SetVelocity(target, velocity) => {
                within("a speed", velocity.length().into(), 0.0..=limits::SPEED + 0.001)?;
                match self.live_entity(target)? {
                    Entity::Vehicle(id) => self.set_vehicle_velocity(id, velocity),
                    Entity::Character(id) => self.set_character_velocity(id, velocity),
                }
            }
            Command::SetHealth(target, health) => {
                within("health", health, -1e9..=1e9)?;
                self.set_health(self.live_entity(target)?, health, None, &"script".into());
            }
            Command::SetNitro(id, nitro) => {
                within("nitro", nitro, -1e9..=1e9)?;
                self.vehicle_mut(id)?.nitro = nitro.clamp(0.0, 1.0);
            }
            Command::SetLocked(id, locked) => self.vehicle_mut(id)?.locked = locked,
            Command::FreezeVehicle(id, frozen) => self.freeze_vehicle(self.live_vehicle(id)?.id, frozen),
            Command::ApplyEffect(target, effect) => {
                effect.check(&self.rules.definitions)?;
                self.apply_effect(self.live_entity(target)?, &effect, None)?;
            }
            Command::Damage { target, amount, attacker, cause } => {
                within("damage", amount, 0.0..=1e9)?;
                self.hurt(self.live_entity(target)?, amount, attacker, cause);
            }
            Command::Destroy(Entity::Vehicle(id)) => self.destroy_vehicle(self.live_vehicle(id)?.id),
            Command::Destroy(Entity::Character(id)) => self.destroy_character(self.live_character(id)?.id),
            Command::Enter { character, vehicle, seat } => self.enter(character, vehicle, seat)?,
            Command::SpawnCharacter { body, position: feet, yaw, stays } => {
                let id = self.post_pedestrian(&body, position(feet)?, angles(Vec3::Y * yaw)?.y, stays)?;
                return Ok(Some(Handle::Character(id)));
            }
            Command::SetInput(id, input) => self.steer(self.live_character(id)?.id, input),
            Command::SetArmor(id, armor) => {
                within("armor", armor, -1e9..=1e9)?;
                self.characters[id].armor = armor.clamp(0.0, self.live_character(id)?.definition.armor.max);
            }
            Command::KnockDown { character, seconds, status } => {
                within("the time", seconds, 0.0..=limits::SECONDS)?;
                self.knock_down(self.live_character(character)?.id, seconds, status, None);
            }
            Command::RemoveFromBag(id, classname) => {
                let at = self.live_character(id)?.bag.iter().position(|own| *own == classname);
                at.into_iter().for_each(|at| drop(self.characters[id].bag.remove(at)));
            }
            Command::GiveWeapon(id, weapon) => self.give_weapon(self.live_character(id)?.id, &weapon)?,
            Command::RemoveWeapon(id, weapon) => {
                self.live_character(id)?;
                self.rules.definitions.weapon(&weapon)?;
                self.characters[id].inventory.remove(&weapon);
            }
            Command::SetCurrentWeapon(id, weapon) => self.equip(self.live_character(id)?.id, &weapon)?,
            Command::GiveAmmo { character, ammo, amount } => {
                self.change_ammo(self.live_character(character)?.id, &ammo, |pool| pool + f64::from(amount))?
            }
            Command::SetAmmo { character, ammo, amount } => {
                self.change_ammo(self.live_character(character)?.id, &ammo, |_| amount.into())?
            }
            Command::SetOpen(id, open) => self.set_open(self.find_fixture(&id)?.0, open, None),
            Command::LockElement(id, locked) => {
                _ = self.fixtures.entry(self.find_fixture(&id)?.0).and_modify(|it| it.locked = locked)
            }
            Command::PatchSpawnRules(patch) => {
                patch.check(&self.rules.definitions)?;
                self.spawn_patch = Arc::new(SpawnRules::clone(&self.spawn_patch).under(&patch));
                self.follow_spawn_rules();
            }
            Command::AddElement(descriptor) => self.add_element(descriptor)?,
            Command::RemoveElement(id) => self.remove_element(self.elements.find(&id)?)?,
            Command::SetEnabled(id, enabled) => self.set_enabled(self.elements.find(&id)?, enabled),
            Command::Move { element_id, position: to, rotation, seconds } => {
                within("the time", seconds, 0.0..=limits::SECONDS)?;
                let (to, rotation) = (to.map(position).transpose()?, rotation.map(angles).transpose()?);
                self.move_element(self.elements.find(&element_id)?, to, rotation, self.rules.ticks(seconds))?;
            }
            Command::ResetElements(ids) => self.reset_elements(&ids),
            Command::SetLive(live) => self.live = live,
            Command::SetVehicleCollisions(on) => self.set_vehicle_collisions(on),
            Command::NextRound => self.next_round(),
            Command::Explode(blast) => {
                position(blast.position)?;
                within("the radius", blast.radius, 0.01..=1000.0)?;
                within("damage", blast.damage, 0.0..=1e9)?;
                within("the push", blast.push, 0.0..=1000.0)?;
                self.set_off(blast);
            }
        }
        Ok(None)
    }

    /// Whether a handle still refers to something.
    pub fn exists(&self, handle: Handle) -> bool {
        match handle {
            Handle::Player(id) => self.players.get(id).is_some(),
            Handle::Character(id) => self.characters.get(id).is_some(),
            Handle::Vehicle(id) => self.vehicles.get(id).is_some(),
        }
    }

    pub fn live_player(&self, id: PlayerId) -> Checked<&Player> {
        self.players.get(id).ok_or_else(|| gone("player", id.0))
    }

    pub fn live_character(&self, id: CharacterId) -> Checked<&Character> {
        self.characters.get(id).ok_or_else(|| gone("character", id.0))
    }

    pub fn live_vehicle(&self, id: VehicleId) -> Checked<&Vehicle> {
        self.vehicles.get(id).ok_or_else(|| gone("vehicle", id.0))
    }

    fn live_entity(&self, entity: Entity) -> Checked<Entity> {
        match entity {
            Entity::Vehicle(id) => self.live_vehicle(id).map(|_| entity),
            Entity::Character(id) => self.live_character(id).map(|_| entity),
        }
    }

    fn staying(&self, id: PlayerId) -> Checked<PlayerId> {
        self.live_player(id)?;
        if self.leaving.contains(&id) { Err(CommandError(format!("player {} is leaving", id.0))) } else { Ok(id) }
    }

    pub(crate) fn player_mut(&mut self, id: PlayerId) -> Checked<&mut Player> {
        self.players.get_mut(id).ok_or_else(|| gone("player", id.0))
    }

    fn vehicle_mut(&mut self, id: VehicleId) -> Checked<&mut Vehicle> {
        self.vehicles.get_mut(id).ok_or_else(|| gone("vehicle", id.0))
    }
}

fn gone(what: &str, id: u32) -> CommandError {
    CommandError(format!("{what} {id} no longer exists; check `:exists()` before using a handle that was kept"))
}

pub(crate) fn position(position: Vec3) -> Checked<Vec3> {
    if !position.is_finite() {
        return Err(CommandError("expected a position of finite numbers, found NaN or infinity".into()));
    }
    Vector::from(position).in_world()?;
    Ok(position)
}

fn angles(degrees: Vec3) -> Checked<Vec3> {
    Vector::from(degrees).within("an angle", -1e6..=1e6)?;
    Ok(degrees)
}
