//! Health, for vehicles and characters: damage that can be vetoed, falls, wrecks and deaths.

use modloom_content::{Name, limits};
use rapier3d::glamx::Vec3;
use serde::Serialize;

use crate::characters::{Death, Overheal};
use crate::{
    CharacterId, CharacterState, Entity, Equipment, Event, Handle, Health, Hooks, Sim, VehicleId,
    VehicleState,
};

/// The mass, in kilograms, for which a push is meant. A vehicle is pushed as much less as it is
/// heavier.
const PUSHED_MASS: f64 = 80.0;

/// Damage that has been dealt and waits for its stage of the tick.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Damage {
    pub target: Entity,
    /// The health that it takes, before the attacker's powerups.
    pub amount: f64,
    /// The velocity that it adds, before the attacker's powerups.
    pub push: Vec3,
    pub attacker: Option<Handle>,
    pub cause: Name,
}

impl Damage {
    pub fn without_push(
        target: Entity,
        amount: f64,
        attacker: Option<Handle>,
        cause: impl Into<Name>,
    ) -> Self {
        Self {
            target,
            amount,
            push: Vec3::ZERO,
            attacker,
            cause: cause.into(),
        }
    }
}

/// Applies the waiting damage, unless scripts cancel it.
pub(crate) fn resolve_damage(sim: &mut Sim, hooks: &mut dyn Hooks) {
    // Damage that handlers deal meanwhile waits for the next tick, so that two of them cannot trade
    // blows for ever.
    for damage in std::mem::take(&mut sim.damage) {
        if sim.entities.is_alive(damage.target) && damage.amount != 0.0 {
            sim.resolve(damage, hooks);
        }
    }
}

/// Wrecks and kills what has fallen out of the map. Nothing can veto that.
pub(crate) fn lose_fallen_bodies(sim: &mut Sim) {
    let kill_height = sim.rules.kill_height(&sim.elements);
    let mut lost = Vec::new();
    let has_vehicle_fallen = |vehicle: &VehicleState| vehicle.pose.translation.y < kill_height;
    for id in sim.entities.ids_where::<VehicleId, _>(has_vehicle_fallen) {
        lost.push(Entity::Vehicle(id));
        lost.extend(sim.entities[id].occupants().map(Entity::Character));
    }
    let has_fallen = |character: &CharacterState| {
        character.seat.is_none() && character.motion.feet.y < kill_height
    };
    lost.extend(
        sim.entities
            .ids_where(has_fallen)
            .into_iter()
            .map(Entity::Character),
    );
    for entity in lost {
        if sim.entities.is_alive(entity) {
            sim.set_health(entity, 0.0, None, &"fall".into());
        }
    }
}

impl Sim {
    /// Deals damage without a push. It is applied in the stage for damage.
    pub(crate) fn hurt(
        &mut self,
        target: Entity,
        amount: f64,
        attacker: Option<Handle>,
        cause: impl Into<Name>,
    ) {
        self.damage
            .push(Damage::without_push(target, amount, attacker, cause));
    }

    fn resolve(&mut self, damage: Damage, hooks: &mut dyn Hooks) {
        let Damage {
            target,
            mut amount,
            mut push,
            attacker,
            cause,
        } = damage;
        let attacker = attacker.filter(|&attacker| self.exists(attacker));
        if let Some(equipment) = attacker.and_then(|attacker| self.equipment_of(attacker)) {
            amount *= equipment.factor(&self.rules, self.tick, |powerup| powerup.damage_factor);
            push *= equipment.factor(&self.rules, self.tick, |powerup| powerup.push_factor) as f32;
        }

        let player = self.parties(target).player;
        let (before, after) = match target {
            Entity::Vehicle(vehicle) => (
                Event::VehicleDamage {
                    vehicle,
                    player,
                    amount,
                    attacker,
                    cause: cause.clone(),
                },
                Event::VehicleDamaged {
                    vehicle,
                    player,
                    amount,
                    attacker,
                    cause: cause.clone(),
                },
            ),
            Entity::Character(character) => (
                Event::CharacterDamage {
                    character,
                    player,
                    amount,
                    attacker,
                    cause: cause.clone(),
                },
                Event::CharacterDamaged {
                    character,
                    player,
                    amount,
                    attacker,
                    cause: cause.clone(),
                },
            ),
        };
        if !self.ask(hooks, before) || !self.entities.is_alive(target) {
            return;
        }
        self.emit(after);
        match target {
            Entity::Vehicle(id) => self.push_vehicle(id, push),
            Entity::Character(id) => {
                amount -= self.absorb_with_armor(id, amount);
                self.entities[id].shove(push);
                self.entities[id].stop_picking_lock();
            }
        }
        self.set_health(
            target,
            self.entities.health(target) - amount,
            attacker,
            &cause,
        );
        self.deliver(hooks);
    }

    /// Returns the equipment whose powerups count for an attacker. A vehicle has none.
    fn equipment_of(&self, attacker: Handle) -> Option<&Equipment> {
        match attacker {
            Handle::Player(id) => self.entities.get(self.player(id)?.character?),
            Handle::Character(id) => self.entities.get(id),
            Handle::Vehicle(_) => None,
        }
    }

    fn push_vehicle(&mut self, id: VehicleId, push: Vec3) {
        if push == Vec3::ZERO {
            return;
        }
        let vehicle = &self.entities[id];
        let velocity =
            vehicle.velocity + push * (PUSHED_MASS / vehicle.definition.mass).min(1.0) as f32;
        self.set_vehicle_velocity(id, velocity.clamp_length_max(limits::SPEED as f32));
    }

    /// Wears down a character's armor, and returns how much of the damage that took.
    fn absorb_with_armor(&mut self, id: CharacterId, amount: f64) -> f64 {
        let share = self.entities[id].definition.armor.absorption;
        let equipment = self.entities.of_mut::<Equipment>(id);
        let absorbed = (amount * share).round().min(equipment.armor).min(amount);
        equipment.armor -= absorbed;
        absorbed
    }

    /// Sets an entity's health. At zero it is wrecked, or dies. Only a character can have more than
    /// its definition's.
    pub(crate) fn set_health(
        &mut self,
        target: Entity,
        health: f64,
        attacker: Option<Handle>,
        cause: &Name,
    ) {
        let is_fatal = health <= 0.0 && self.entities.is_alive(target);
        let player = self.parties(target).player;
        match target {
            Entity::Vehicle(vehicle) => {
                let full = self.entities[vehicle].definition.health;
                *self.entities.of_mut(vehicle) = Health(health.clamp(0.0, full));
                if is_fatal {
                    self.emit(Event::VehicleWrecked {
                        vehicle,
                        player,
                        attacker,
                        cause: cause.clone(),
                    });
                }
            }
            Entity::Character(character) => {
                *self.entities.of_mut(character) = Health(health.max(0.0));
                self.update_health_timers(character, health);
                if is_fatal {
                    self.emit(Event::CharacterDied {
                        character,
                        player,
                        attacker,
                        cause: cause.clone(),
                    });
                    self.die(character);
                }
            }
        }
    }

    /// Starts or ends a character's wait for its respawn, and the wearing off of health that is
    /// over full.
    fn update_health_timers(&mut self, id: CharacterId, health: f64) {
        let body = &self.entities[id].definition;
        let seconds_dead = body.down.dead;
        let full_health = body.health;
        if health > 0.0 {
            self.entities.remove::<Death>(id);
        } else if self.entities.get::<Death>(id).is_none() {
            let respawns_at = self.after(seconds_dead);
            self.entities.insert(id, Death { respawns_at });
        }
        if health <= full_health {
            self.entities.remove::<Overheal>(id);
        } else if self.entities.get::<Overheal>(id).is_none() {
            let wears_at = self.after(1.0);
            self.entities.insert(id, Overheal { wears_at });
        }
    }
}
