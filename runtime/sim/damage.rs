//! Health, for vehicles and characters: damage that can be vetoed, falls, wrecks and deaths.

use super::{CharacterId, Entity, Event, Handle, Hooks, PlayerId, Sim, VehicleId};
use crate::content::Name;

/// How long the dead lie before the runtime brings them back.
const DEAD_SECONDS: f64 = 5.0;

#[derive(Clone, Debug)]
pub(super) struct Damage {
    pub target: Entity,
    pub amount: f64,
    pub attacker: Option<Handle>,
    pub cause: Name,
}

impl Sim {
    /// An entity's health. One that is gone has none.
    pub(super) fn health(&self, entity: Entity) -> f64 {
        match entity {
            Entity::Vehicle(id) => self.vehicles.get(id).map_or(0.0, |vehicle| vehicle.health),
            Entity::Character(id) => self.characters.get(id).map_or(0.0, |character| character.health),
        }
    }

    /// The player, character and vehicle behind an entity, as far as they apply.
    pub(super) fn parties(&self, entity: Entity) -> (Option<PlayerId>, Option<CharacterId>, Option<VehicleId>) {
        let (character, vehicle) = match entity {
            Entity::Vehicle(id) => (self.vehicles[id].driver(), Some(id)),
            Entity::Character(id) => (Some(id), None),
        };
        (character.and_then(|id| self.characters[id].player), character, vehicle)
    }

    pub(super) fn resolve_damage(&mut self, hooks: &mut impl Hooks) {
        // Damage that handlers deal meanwhile waits for the next tick, so that two of them cannot trade blows for ever.
        for Damage { target, amount, attacker, cause } in std::mem::take(&mut self.damage) {
            if self.health(target) <= 0.0 || amount == 0.0 {
                continue;
            }
            let (player, attacker) = (self.parties(target).0, attacker.filter(|&attacker| self.exists(attacker)));
            let (before, after) = match target {
                Entity::Vehicle(vehicle) => (
                    Event::VehicleDamage { vehicle, player, amount, attacker, cause: cause.clone() },
                    Event::VehicleDamaged { vehicle, player, amount, attacker, cause: cause.clone() },
                ),
                Entity::Character(character) => (
                    Event::CharacterDamage { character, player, amount, attacker, cause: cause.clone() },
                    Event::CharacterDamaged { character, player, amount, attacker, cause: cause.clone() },
                ),
            };
            if self.ask(hooks, &before) && self.health(target) > 0.0 {
                self.announce(after);
                self.set_health(target, self.health(target) - amount, attacker, &cause);
                self.deliver(hooks);
            }
        }
        self.lose_the_fallen();
    }

    /// Sets an entity's health, up to what its definition allows. At zero it is wrecked, or dies.
    pub(super) fn set_health(&mut self, target: Entity, health: f64, attacker: Option<Handle>, cause: &Name) {
        let (ends, player, cause) = (health <= 0.0 && self.health(target) > 0.0, self.parties(target).0, cause.clone());
        let event = match target {
            Entity::Vehicle(vehicle) => {
                self.vehicles[vehicle].health = health.clamp(0.0, self.vehicles[vehicle].definition.health);
                Event::VehicleWrecked { vehicle, player, attacker, cause }
            }
            Entity::Character(character) => {
                let respawn_at = self.tick.after(self.rules.ticks(DEAD_SECONDS));
                let hurt = &mut self.characters[character];
                hurt.health = health.clamp(0.0, hurt.definition.health);
                hurt.respawn_at = if health > 0.0 { None } else { hurt.respawn_at.or(Some(respawn_at)) };
                Event::CharacterDied { character, player, attacker, cause }
            }
        };
        if ends {
            self.announce(event);
        }
    }

    /// Wrecks and kills what has fallen out of the map. Nothing can veto that.
    fn lose_the_fallen(&mut self) {
        let kill_y = self.kill_y();
        let mut lost = Vec::new();
        for vehicle in self.vehicles.values().filter(|vehicle| vehicle.pose.translation.y < kill_y) {
            lost.push(Entity::Vehicle(vehicle.id));
            lost.extend(vehicle.seats.iter().flatten().map(|&occupant| Entity::Character(occupant)));
        }
        let on_foot =
            self.characters.values().filter(|character| character.seat.is_none() && character.feet.y < kill_y);
        lost.extend(on_foot.map(|character| Entity::Character(character.id)));
        for entity in lost {
            if self.health(entity) > 0.0 {
                self.set_health(entity, 0.0, None, &"fall".into());
            }
        }
    }
}
