//! Health, for vehicles and characters: damage that can be vetoed, falls, wrecks and deaths.

use rapier3d::glamx::Vec3;
use serde::Serialize;

use super::{CharacterId, Entity, Event, Handle, Hooks, PlayerId, Sim, VehicleId};
use modloom_content::{Name, limits};

/// The mass, in kilograms, for which a push is meant. A vehicle is pushed as much less as it is heavier.
const PUSHED_MASS: f64 = 80.0;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Damage {
    pub target: Entity,
    /// Both are before the attacker's powerups.
    pub amount: f64,
    pub push: Vec3,
    pub attacker: Option<Handle>,
    pub cause: Name,
}

impl Sim {
    /// An entity's health. One that is gone has none.
    pub(crate) fn health(&self, entity: Entity) -> f64 {
        match entity {
            Entity::Vehicle(id) => self.vehicles.get(id).map_or(0.0, |vehicle| vehicle.health),
            Entity::Character(id) => self.characters.get(id).map_or(0.0, |character| character.health),
        }
    }

    /// The player, character and vehicle behind an entity, as far as they apply.
    pub(crate) fn parties(&self, entity: Entity) -> (Option<PlayerId>, Option<CharacterId>, Option<VehicleId>) {
        let (character, vehicle) = match entity {
            Entity::Vehicle(id) => (self.vehicles[id].driver(), Some(id)),
            Entity::Character(id) => (Some(id), None),
        };
        (character.and_then(|id| self.characters[id].player), character, vehicle)
    }

    /// Who answers for what an entity does: its player, or else it.
    pub(crate) fn blame(&self, entity: Entity) -> Handle {
        self.parties(entity).0.map_or(entity.into(), Handle::Player)
    }

    /// A vehicle's centre, or a character's feet.
    pub fn position(&self, entity: Entity) -> Vec3 {
        match entity {
            Entity::Vehicle(id) => self.vehicles[id].pose.translation,
            Entity::Character(id) => self.character_position(&self.characters[id]),
        }
    }

    pub(crate) fn hurt(&mut self, target: Entity, amount: f64, attacker: Option<Handle>, cause: impl Into<Name>) {
        self.damage.push(Damage { target, amount, push: Vec3::ZERO, attacker, cause: cause.into() });
    }

    pub(crate) fn resolve_damage(&mut self, hooks: &mut impl Hooks) {
        // Damage that handlers deal meanwhile waits for the next tick, so that two of them cannot trade blows for ever.
        for Damage { target, amount, push, attacker, cause } in std::mem::take(&mut self.damage) {
            if self.health(target) <= 0.0 || amount == 0.0 {
                continue;
            }
            let (player, attacker) = (self.parties(target).0, attacker.filter(|&attacker| self.exists(attacker)));
            let dealer = match attacker {
                Some(Handle::Player(id)) => self.character_of(id),
                Some(Handle::Character(id)) => self.characters.get(id),
                _ => None,
            };
            let amount = amount * dealer.map_or(1.0, |it| self.factor(it, |powerup| powerup.damage_factor));
            let push = push * dealer.map_or(1.0, |it| self.factor(it, |powerup| powerup.push_factor)) as f32;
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
                let loss = self.take_blow(target, amount, push);
                self.set_health(target, self.health(target) - loss, attacker, &cause);
                self.deliver(hooks);
            }
        }
        self.lose_the_fallen();
    }

    /// Pushes an entity and wears down its armor. Gives what is left for its health.
    fn take_blow(&mut self, target: Entity, amount: f64, push: Vec3) -> f64 {
        match target {
            Entity::Vehicle(_) if push == Vec3::ZERO => amount,
            Entity::Vehicle(id) => {
                let vehicle = &self.vehicles[id];
                let velocity = vehicle.velocity + push * (PUSHED_MASS / vehicle.definition.mass).min(1.0) as f32;
                self.set_vehicle_velocity(id, velocity.clamp_length_max(limits::SPEED as f32));
                amount
            }
            Entity::Character(id) => {
                let character = &mut self.characters[id];
                let absorbed =
                    (amount * character.definition.armor.absorption).round().min(character.armor).min(amount);
                character.armor -= absorbed;
                character.shove(push);
                character.fumble();
                amount - absorbed
            }
        }
    }

    /// Sets an entity's health. At zero it is wrecked, or dies. Only a character can have more than its definition's.
    pub(crate) fn set_health(&mut self, target: Entity, health: f64, attacker: Option<Handle>, cause: &Name) {
        let (ends, player, cause) = (health <= 0.0 && self.health(target) > 0.0, self.parties(target).0, cause.clone());
        match target {
            Entity::Vehicle(vehicle) => {
                self.vehicles[vehicle].health = health.clamp(0.0, self.vehicles[vehicle].definition.health);
                self.events.extend(ends.then_some(Event::VehicleWrecked { vehicle, player, attacker, cause }));
            }
            Entity::Character(character) => {
                let (respawn_at, wears_at) =
                    (self.after(self.characters[character].definition.down.dead), self.after(1.0));
                let hurt = &mut self.characters[character];
                hurt.health = health.max(0.0);
                hurt.respawn_at = hurt.respawn_at.or(Some(respawn_at)).filter(|_| health <= 0.0);
                hurt.wears_at = hurt.wears_at.or(Some(wears_at)).filter(|_| health > hurt.definition.health);
                if ends {
                    self.announce(Event::CharacterDied { character, player, attacker, cause });
                    self.die(character);
                }
            }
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
            self.characters.values().filter(|character| character.seat.is_none() && character.motion.feet.y < kill_y);
        lost.extend(on_foot.map(|character| Entity::Character(character.id)));
        for entity in lost {
            if self.health(entity) > 0.0 {
                self.set_health(entity, 0.0, None, &"fall".into());
            }
        }
    }
}
