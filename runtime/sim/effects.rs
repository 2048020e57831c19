//! Applying an [`Effect`], for pickups and scripts alike.

use rapier3d::glamx::Vec3;

use super::command::{Checked, CommandError};
use super::{Character, CharacterId, Entity, Sim, VehicleId};
use modloom_content::{Effect, Name, Powerup, limits};

/// The most items that a bag holds.
const BAG: usize = 1_000;

impl Sim {
    /// Applies an effect to a vehicle or its driver, or to a character or the vehicle that it sits in, whichever it is
    /// meant for. `item` is the classname of the item that has it.
    pub(crate) fn apply_effect(&mut self, target: Entity, effect: &Effect, item: Option<&Name>) -> Checked {
        let (_, character, vehicle) = self.parties(target);
        let vehicle = vehicle.or_else(|| Some(self.characters[character?].seat?.0));
        match (vehicle, character) {
            (Some(id), _) if effect.needs_vehicle() || matches!(effect, Effect::Impulse { .. }) => {
                self.affect_vehicle(id, effect)
            }
            _ if effect.needs_vehicle() => {
                Err(CommandError("this effect is for a vehicle, and the character is on foot".into()))
            }
            (_, Some(id)) => self.affect_character(id, effect, item),
            (_, None) => Err(CommandError("this effect is for a character, and nobody drives the vehicle".into())),
        }
    }

    fn affect_vehicle(&mut self, id: VehicleId, effect: &Effect) -> Checked {
        let vehicle = &mut self.vehicles[id];
        match effect {
            Effect::Nitro { amount } => vehicle.nitro = (vehicle.nitro + amount).min(1.0),
            Effect::Repair { amount } => {
                vehicle.health = (vehicle.health + amount * vehicle.definition.health).min(vehicle.definition.health);
            }
            Effect::VehicleChange { vehicle_id: Some(to) } => self.change_vehicle(id, &to.0)?,
            Effect::Impulse { forward, up } => {
                let velocity = vehicle.velocity + vehicle.forward() * *forward as f32 + Vec3::Y * *up as f32;
                self.set_vehicle_velocity(id, velocity.clamp_length_max(limits::SPEED as f32));
            }
            _ => return Err(CommandError("a vehicle change needs a `vehicleId`".into())),
        }
        Ok(())
    }

    fn affect_character(&mut self, id: CharacterId, effect: &Effect, item: Option<&Name>) -> Checked {
        let (definitions, character) = (self.rules.definitions.clone(), &mut self.characters[id]);
        match effect {
            Effect::Impulse { forward, up } => {
                character.shove(character.heading() * Vec3::new(0.0, *up as f32, -*forward as f32))
            }
            // The dead are beyond medicine.
            Effect::Health { .. } if character.health == 0.0 => {}
            Effect::Health { amount, cap } => {
                let health = healed(character, *amount, *cap);
                self.set_health(Entity::Character(id), health, None, &"script".into());
            }
            Effect::Armor { amount, plates } => character.armor = armored(character, *amount, *plates),
            Effect::Ammo { ammo, amount } => self.change_ammo(id, ammo, |pool| pool + amount)?,
            Effect::Weapon { weapon, amount } => {
                self.give_weapon(id, weapon)?;
                let (_, weapon) = definitions.weapon(weapon)?;
                let more = |pool| pool + amount.unwrap_or(weapon.pickup_ammo);
                weapon.ammo.iter().try_for_each(|ammo| self.change_ammo(id, ammo, more))?;
            }
            Effect::Powerup { powerup } => {
                let (powerup, definition) = definitions.powerup(powerup)?;
                let expiry = character.powerups.entry(powerup.clone()).or_default();
                *expiry = self.tick.max(*expiry).after(self.rules.ticks(definition.duration));
            }
            _ => {
                let item = item.ok_or_else(|| CommandError("`carry` works only as the effect of an item".into()))?;
                character.bag.extend((character.bag.len() < BAG).then(|| item.clone()));
            }
        }
        Ok(())
    }

    /// Whether an effect would give a character anything.
    pub(crate) fn gives(&self, character: &Character, effect: &Effect) -> bool {
        let definitions = &self.rules.definitions;
        let adds = |ammo: &Name, amount: f64| {
            amount >= 1.0
                && definitions.ammo.get(ammo).is_some_and(|it| character.inventory.ammo(ammo) < it.capacity as u32)
        };
        match effect {
            Effect::Health { amount, cap } => healed(character, *amount, *cap) > character.health,
            Effect::Armor { amount, plates } => armored(character, *amount, *plates) > character.armor,
            Effect::Ammo { ammo, amount } => adds(ammo, *amount),
            Effect::Weapon { weapon, amount } => definitions.weapons.get(weapon).is_some_and(|it| {
                character.inventory.slot_of(weapon).is_none()
                    || it.ammo.iter().any(|ammo| adds(ammo, amount.unwrap_or(it.pickup_ammo)))
            }),
            Effect::Carry {} => character.bag.len() < BAG,
            _ => true,
        }
    }

    /// The product of one factor of all the powerups that a character holds.
    pub(crate) fn factor(&self, character: &Character, factor: impl Fn(&Powerup) -> f64) -> f64 {
        let active = character.powerups.iter().filter(|(_, expiry)| self.tick < **expiry);
        active
            .filter_map(|(id, _)| self.rules.definitions.powerups.get(id))
            .map(|it| factor(it))
            .product::<f64>()
            .min(1e6)
    }
}

fn healed(character: &Character, amount: f64, cap: Option<f64>) -> f64 {
    (character.health + amount).min(cap.unwrap_or(character.definition.health)).max(character.health)
}

/// A plate that is partly used is the first to be replaced.
fn armored(character: &Character, amount: Option<f64>, plates: Option<f64>) -> f64 {
    let (armor, rules) = (character.armor, &character.definition.armor);
    let plated = plates.map(|plates| ((armor / rules.plate).floor() + plates) * rules.plate);
    plated.unwrap_or(armor + amount.unwrap_or_default()).min(rules.max).max(armor)
}
