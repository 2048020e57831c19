//! Carrying out commands. Everything is validated here, before anything is changed.

use modloom_content::{AnyValue, Name, limits, orientation, within};
use rapier3d::glamx::Vec3;

use super::checks::{check_angles, check_position, check_seconds};
use super::{Checked, Command, CommandError, Place};
use crate::log::Action;
use crate::{CustomEvent, Entity, Equipment, Event, FieldValue, Fixture, Handle, Request, Sim};

impl Sim {
    /// Carries out a command, and gives the handle of what it made, if anything.
    pub fn apply(&mut self, command: Command) -> Result<Option<Handle>, CommandError> {
        self.log.write(|| Action::Command(command.clone()));
        self.apply_unlogged(command)
    }

    /// The same for a command of the host's, which a rerun asks for again.
    #[doc(hidden)]
    pub fn apply_for_host(&mut self, command: Command) -> Result<Option<Handle>, CommandError> {
        self.log_request(|| Request::Apply(command.clone()));
        self.apply_unlogged(command)
    }

    /// A command may apply others, which are then not logged: a replay gets them from the first.
    fn apply_unlogged(&mut self, command: Command) -> Checked<Option<Handle>> {
        let was_paused = self.log.set_paused(true);
        let made = self.carry_out(command);
        self.log.set_paused(was_paused);
        made
    }

    fn carry_out(&mut self, command: Command) -> Checked<Option<Handle>> {
        match command {
            // Players
            Command::Join { name, key, is_bot } => {
                return Ok(Some(Handle::Player(self.join(name, key, is_bot))));
            }
            Command::Leave(player) => {
                self.check_staying(player)?;
                self.leave(player);
            }
            Command::Spawn {
                player,
                place,
                rotation,
                vehicle_id,
            } => {
                if let Place::Ground(ground) = place {
                    check_position(ground)?;
                }
                self.check_staying(player)?;
                check_angles(rotation.unwrap_or_default())?;
                self.spawn_player(player, &place, rotation, vehicle_id, None)?;
            }
            Command::Spectate(player) => {
                self.live_player(player)?;
                self.remove_body_of(player);
            }
            Command::SetTeam(player, team) => self.player_mut(player)?.team = team,
            Command::FreezePlayer(player, frozen) => self.player_mut(player)?.frozen = frozen,
            Command::SetNextCheckpoint {
                player,
                checkpoint_id,
                count,
            } => {
                let next = checkpoint_id
                    .map(|id| self.elements.find_checkpoint(&id))
                    .transpose()?;
                let player = self.player_mut(player)?;
                player.next_checkpoint = next;
                player.checkpoints = count.unwrap_or(player.checkpoints);
            }
            Command::SetGoal(player, goal) => {
                if let Some(goal) = goal {
                    check_position(goal.position)?;
                }
                self.player_mut(player)?.goal = goal;
            }

            // Vehicles and characters alike
            Command::Teleport(target, position) => {
                check_position(position)?;
                self.check_entity(target)?;
                match target {
                    Entity::Vehicle(id) => {
                        self.place_vehicle(id, position, self.entities[id].pose.rotation)
                    }
                    Entity::Character(id) => self.place_character(id, position),
                }
            }
            Command::SetVelocity(target, velocity) => {
                within(
                    "a speed",
                    velocity.length().into(),
                    0.0..=limits::SPEED + 0.001,
                )?;
                self.check_entity(target)?;
                self.set_velocity(target, velocity);
            }
            Command::SetHealth(target, health) => {
                within("health", health, -1e9..=1e9)?;
                self.check_entity(target)?;
                self.set_health(target, health, None, &"script".into());
            }
            Command::ApplyEffect(target, mut effect) => {
                effect.resolve(&self.rules.definitions, self.registry.content())?;
                self.check_entity(target)?;
                self.apply_effect(target, &effect, None)?;
            }
            Command::Damage {
                target,
                amount,
                attacker,
                cause,
            } => {
                within("damage", amount, 0.0..=1e9)?;
                self.check_entity(target)?;
                self.hurt(target, amount, attacker, cause);
            }
            Command::Destroy(target) => {
                self.check_entity(target)?;
                match target {
                    Entity::Vehicle(id) => self.destroy_vehicle(id),
                    Entity::Character(id) => self.destroy_character(id),
                }
            }

            // Vehicles
            Command::SpawnVehicle {
                vehicle_id,
                position,
                rotation,
                locked,
            } => {
                check_position(position)?;
                check_angles(rotation)?;
                let id = self.park_vehicle(&vehicle_id, position, rotation, None)?;
                self.entities[id].locked = locked;
                return Ok(Some(Handle::Vehicle(id)));
            }
            Command::SetRotation(id, rotation) => {
                check_angles(rotation)?;
                let position = self.live_vehicle(id)?.pose.translation;
                self.place_vehicle(id, position, orientation(rotation));
            }
            Command::SetNitro(id, nitro) => {
                within("nitro", nitro, -1e9..=1e9)?;
                self.vehicle_mut(id)?.nitro = nitro.clamp(0.0, 1.0);
            }
            Command::SetLocked(id, locked) => self.vehicle_mut(id)?.locked = locked,
            Command::FreezeVehicle(id, frozen) => {
                self.live_vehicle(id)?;
                self.freeze_vehicle(id, frozen);
            }
            Command::Respray(id) => {
                self.live_vehicle(id)?;
                self.respray(id);
            }

            // Characters
            Command::SpawnCharacter {
                body,
                position,
                yaw,
                stays,
            } => {
                check_position(position)?;
                check_angles(Vec3::Y * yaw)?;
                return Ok(Some(Handle::Character(
                    self.add_pedestrian(&body, position, yaw, stays)?,
                )));
            }
            Command::Enter {
                character,
                vehicle,
                seat,
            } => self.enter(character, vehicle, seat)?,
            Command::SetInput(id, input) => {
                self.live_character(id)?;
                self.set_character_input(id, input);
            }
            Command::SetArmor(id, armor) => {
                within("armor", armor, -1e9..=1e9)?;
                let most = self.live_character(id)?.definition.armor.max;
                self.entities.of_mut::<Equipment>(id).armor = armor.clamp(0.0, most);
            }
            Command::KnockDown {
                character,
                seconds,
                status,
            } => {
                check_seconds(seconds)?;
                self.live_character(character)?;
                self.knock_down(character, seconds, status, None);
            }
            Command::RemoveFromBag(id, classname) => {
                self.live_character(id)?;
                let bag = &mut self.entities.of_mut::<Equipment>(id).bag;
                if let Some(position) = bag.iter().position(|own| *own == classname) {
                    bag.remove(position);
                }
            }

            // Inventories
            Command::GiveWeapon(id, weapon) => {
                self.live_character(id)?;
                self.give_weapon(id, &weapon)?;
            }
            Command::RemoveWeapon(id, weapon) => {
                self.live_character(id)?;
                self.rules.definitions.weapon(&weapon)?;
                self.entities.inventory_mut(id).remove(&weapon);
            }
            Command::SetCurrentWeapon(id, weapon) => {
                self.live_character(id)?;
                self.equip(id, &weapon)?;
            }
            Command::GiveAmmo {
                character,
                ammo,
                amount,
            } => {
                self.live_character(character)?;
                self.add_ammo(character, &ammo, amount.into())?;
            }
            Command::SetAmmo {
                character,
                ammo,
                amount,
            } => {
                self.live_character(character)?;
                self.set_ammo(character, &ammo, amount.into())?;
            }

            // Elements
            Command::SetOpen(id, open) => {
                let (element, _) = self.find_fixture(&id)?;
                self.set_open(element, open, None);
            }
            Command::LockElement(id, locked) => {
                let (element, _) = self.find_fixture(&id)?;
                self.entities.of_mut::<Fixture>(element).locked = locked;
            }
            Command::AddElement(element) => self.add_element(element)?,
            Command::RemoveElement(id) => self.remove_element(self.elements.find(&id)?)?,
            Command::SetEnabled(id, enabled) => self.set_enabled(self.elements.find(&id)?, enabled),
            Command::Move {
                element_id,
                position,
                rotation,
                seconds,
            } => {
                check_seconds(seconds)?;
                check_position(position.unwrap_or_default())?;
                check_angles(rotation.unwrap_or_default())?;
                self.move_element(
                    self.elements.find(&element_id)?,
                    position,
                    rotation,
                    self.rules.ticks(seconds),
                )?;
            }
            Command::ResetElements(ids) => self.reset_elements(&ids),

            // The match
            Command::PatchSpawnRules(patch) => {
                patch.check(&self.rules.definitions)?;
                self.patch_spawn_rules(&patch);
            }
            Command::SetLive(is_live) => self.round.is_live = is_live,
            Command::SetVehicleCollisions(on) => self.set_vehicle_collisions(on),
            Command::NextRound => self.next_round(),
            Command::Explode(blast) => {
                check_position(blast.position)?;
                within("the radius", blast.radius, 0.01..=1000.0)?;
                within("damage", blast.damage, 0.0..=1e9)?;
                within("the push", blast.push, 0.0..=1000.0)?;
                self.set_off(blast);
            }

            // The host program's own
            Command::Emit { name, values } => self.emit(self.host_event(&name, values)?),
            Command::Custom(command) => self.apply_custom(&command)?,
        }
        Ok(None)
    }

    /// Makes an event of a registered type from its name and the values of its fields.
    #[doc(hidden)]
    pub fn host_event(&self, name: &Name, values: Vec<FieldValue>) -> Result<Event, CommandError> {
        let event_type = self.registry.host_event(name)?;
        if values.len() != event_type.keys.len() {
            return Err(CommandError::new(format!(
                "the event `{name}` has {} fields",
                event_type.keys.len()
            )));
        }
        Ok(Event::Custom(CustomEvent { event_type, values }))
    }

    fn apply_custom(&mut self, command: &AnyValue) -> Checked {
        let Some(&apply) = self.registry.commands.get(command.name()) else {
            let message = format!(
                "unknown command `{}`; register it with `Registry::command`",
                command.name()
            );
            return Err(CommandError::new(message));
        };
        apply(command, self)
    }

    pub(crate) fn set_velocity(&mut self, entity: Entity, velocity: Vec3) {
        match entity {
            Entity::Vehicle(id) => self.set_vehicle_velocity(id, velocity),
            Entity::Character(id) => self.entities[id].set_velocity(velocity),
        }
    }
}
