//! Applying an [`Effect`], for pickups and scripts alike.

use modloom_content::{CustomEffect, Data, Definitions, Effect, Name, Problem, limits};
use rapier3d::glamx::Vec3;
use schemars::JsonSchema;

use crate::command::{Checked, CommandError};
use crate::{Character, CharacterId, Entity, Equipment, Health, Sim, VehicleId};

/// The most items that a bag holds.
const BAG_SIZE: usize = 1_000;

/// A type of effect that the host program adds. Pickups and items list it, and scripts apply it
/// with `applyEffect`.
///
/// The fields of the type are the effect's keys besides `type`, and their doc comments go into the
/// schema. A field named `amount` is replaced by a pickup's own `effect.amount`, and by an item's
/// `count`.
pub trait EffectType: Data + JsonSchema {
    /// The value of `type` that means this effect.
    const NAME: &'static str;

    /// Checks the effect's numbers, and that the definitions which it names exist.
    fn check(&self, _definitions: &Definitions) -> Result<(), Problem> {
        Ok(())
    }

    /// Whether the effect would give a character anything. An item is left lying if none of its
    /// effects would.
    fn is_useful(&self, _sim: &Sim, _target: Entity) -> bool {
        true
    }

    /// Applies the effect to the vehicle or the character that takes it. It must not remove that
    /// body.
    fn apply(&self, sim: &mut Sim, target: Entity) -> Result<(), CommandError>;
}

impl Sim {
    /// Applies an effect to a vehicle or its driver, or to a character or the vehicle that it sits
    /// in, whichever it is meant for. `item` is the classname of the item that has the effect.
    pub(crate) fn apply_effect(
        &mut self,
        target: Entity,
        effect: &Effect,
        item: Option<&Name>,
    ) -> Checked {
        match effect {
            Effect::Nitro { amount } => {
                let id = self.affected_vehicle(target)?;
                let vehicle = &mut self.entities[id];
                vehicle.nitro = (vehicle.nitro + amount).min(1.0);
            }
            Effect::Repair { amount } => {
                let id = self.affected_vehicle(target)?;
                let full = self.entities[id].definition.health;
                let Health(health) = self.entities.of_mut(id);
                *health = (*health + amount * full).min(full);
            }
            Effect::VehicleChange { vehicle_id } => {
                let id = self.affected_vehicle(target)?;
                let Some(to) = vehicle_id else {
                    return Err(CommandError::new("a vehicle change needs a `vehicleId`"));
                };
                self.change_vehicle(id, &to.0)?;
            }
            Effect::Impulse { forward, up } => {
                self.apply_impulse(target, *forward as f32, *up as f32)?
            }
            Effect::Health { amount, cap } => {
                let character = self.affected_character(target)?;
                // The dead are beyond medicine.
                if character.health > 0.0 {
                    let health = healed(character, *amount, *cap);
                    self.set_health(
                        Entity::Character(character.id),
                        health,
                        None,
                        &"script".into(),
                    );
                }
            }
            Effect::Armor { amount, plates } => {
                let character = self.affected_character(target)?;
                let id = character.id;
                let armor = armored(character, *amount, *plates);
                self.entities.of_mut::<Equipment>(id).armor = armor;
            }
            Effect::Ammo { ammo, amount } => {
                self.add_ammo(self.affected_character(target)?.id, ammo, *amount)?
            }
            Effect::Weapon { weapon, amount } => {
                self.give_loaded_weapon(self.affected_character(target)?.id, weapon, *amount)?;
            }
            Effect::Powerup { powerup } => {
                self.give_powerup(self.affected_character(target)?.id, powerup)?
            }
            Effect::Carry {} => {
                let id = self.affected_character(target)?.id;
                let Some(item) = item else {
                    return Err(CommandError::new(
                        "`carry` works only as the effect of an item",
                    ));
                };
                let bag = &mut self.entities.of_mut::<Equipment>(id).bag;
                if bag.len() < BAG_SIZE {
                    bag.push(item.clone());
                }
            }
            Effect::Custom(effect) => self.apply_custom_effect(target, effect)?,
        }
        Ok(())
    }

    /// Returns the target if it is a vehicle, or else the vehicle that it sits in.
    fn affected_vehicle(&self, target: Entity) -> Checked<VehicleId> {
        match target {
            Entity::Vehicle(id) => Ok(id),
            Entity::Character(id) => match self.entities[id].seat {
                Some((vehicle, _)) => Ok(vehicle),
                None => Err(CommandError::new(
                    "this effect is for a vehicle, and the character is on foot",
                )),
            },
        }
    }

    /// Returns the target if it is a character, or else its driver.
    fn affected_character(&self, target: Entity) -> Checked<Character<'_>> {
        let character = self
            .parties(target)
            .character
            .and_then(|id| self.character(id));
        character.ok_or_else(|| {
            CommandError::new("this effect is for a character, and nobody drives the vehicle")
        })
    }

    fn apply_impulse(&mut self, target: Entity, forward: f32, up: f32) -> Checked {
        if let Ok(id) = self.affected_vehicle(target) {
            let vehicle = &self.entities[id];
            let velocity = vehicle.velocity + vehicle.forward() * forward + Vec3::Y * up;
            self.set_vehicle_velocity(id, velocity.clamp_length_max(limits::SPEED as f32));
        } else {
            let id = self.affected_character(target)?.id;
            let character = &mut self.entities[id];
            character.shove(character.heading() * Vec3::new(0.0, up, -forward));
        }
        Ok(())
    }

    /// Gives a weapon with this much ammo, or else with the weapon's `pickupAmmo`.
    fn give_loaded_weapon(
        &mut self,
        id: CharacterId,
        weapon: &str,
        amount: Option<f64>,
    ) -> Checked {
        self.give_weapon(id, weapon)?;
        let definition = self.rules.definitions.weapon(weapon)?.1.clone();
        if let Some(ammo) = &definition.ammo {
            self.add_ammo(id, ammo, amount.unwrap_or(definition.pickup_ammo))?;
        }
        Ok(())
    }

    /// Starts a powerup, or adds its duration to what is left of it.
    fn give_powerup(&mut self, id: CharacterId, powerup: &str) -> Checked {
        let (powerup, definition) = self.rules.definitions.powerup(powerup)?;
        let expiry = self
            .entities
            .of_mut::<Equipment>(id)
            .powerups
            .entry(powerup.clone())
            .or_default();
        *expiry = self
            .tick
            .max(*expiry)
            .after(self.rules.ticks(definition.duration));
        Ok(())
    }

    fn apply_custom_effect(&mut self, target: Entity, effect: &CustomEffect) -> Checked {
        match self.registry.effects.get(&*effect.name) {
            Some(functions) => (functions.apply)(effect, self, target),
            None => Err(CommandError::new(format!(
                "the effect `{}` is not registered",
                effect.name
            ))),
        }
    }

    /// Whether an effect would give a character anything.
    pub(crate) fn is_useful(&self, effect: &Effect, character: Character<'_>) -> bool {
        let definitions = &self.rules.definitions;
        let adds_ammo = |ammo: &Name, amount: f64| {
            let capacity = definitions
                .ammo
                .get(ammo)
                .map_or(0, |definition| definition.capacity as u32);
            amount >= 1.0 && character.inventory.ammo(ammo) < capacity
        };
        match effect {
            Effect::Health { amount, cap } => healed(character, *amount, *cap) > character.health,
            Effect::Armor { amount, plates } => {
                armored(character, *amount, *plates) > character.armor
            }
            Effect::Ammo { ammo, amount } => adds_ammo(ammo, *amount),
            Effect::Weapon { weapon, amount } => {
                let Some(definition) = definitions.weapons.get(weapon) else {
                    return false;
                };
                let amount = amount.unwrap_or(definition.pickup_ammo);
                character.inventory.slot_of(weapon).is_none()
                    || definition
                        .ammo
                        .as_ref()
                        .is_some_and(|ammo| adds_ammo(ammo, amount))
            }
            Effect::Carry {} => character.bag.len() < BAG_SIZE,
            Effect::Custom(effect) => {
                let functions = self.registry.effects.get(&*effect.name);
                functions.is_some_and(|functions| {
                    (functions.is_useful)(effect, self, Entity::Character(character.id))
                })
            }
            Effect::Nitro { .. }
            | Effect::Repair { .. }
            | Effect::VehicleChange { .. }
            | Effect::Impulse { .. }
            | Effect::Powerup { .. } => true,
        }
    }
}

/// Returns a character's health after a `health` effect, which never lowers it.
fn healed(character: Character<'_>, amount: f64, cap: Option<f64>) -> f64 {
    (character.health + amount)
        .min(cap.unwrap_or(character.definition.health))
        .max(character.health)
}

/// Returns a character's armor after an `armor` effect.
///
/// A partly used plate counts as the first one, so one plate of 25 raises 58 to 75.
fn armored(character: Character<'_>, amount: Option<f64>, plates: Option<f64>) -> f64 {
    let rules = &character.definition.armor;
    let raised = match plates {
        Some(plates) => ((character.armor / rules.plate).floor() + plates) * rules.plate,
        None => character.armor + amount.unwrap_or_default(),
    };
    raised.min(rules.max).max(character.armor)
}
