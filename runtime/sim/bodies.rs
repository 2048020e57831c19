//! What vehicles and characters have in common: a rigid body, health, and somebody who answers for
//! them.

use rapier3d::glamx::Vec3;
use rapier3d::prelude::RigidBodyHandle;
use serde::Serialize;

use crate::elements::Elements;
use crate::physics::Physics;
use crate::{
    CharacterId, CharacterState, DropId, Entities, Entity, Handle, PlayerId, Registry, Rules, Sim,
    VehicleId, VehicleState,
};

pub(crate) fn register(registry: &mut Registry) {
    registry.component::<RigidBody>().component::<Health>();
}

/// The entity's body in the physics engine. Vehicles, characters on foot, drops, doors and movable
/// objects have one.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct RigidBody {
    #[serde(skip)]
    pub handle: RigidBodyHandle,
}

/// The component of everything that can be damaged.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Health(pub(crate) f64);

impl Health {
    /// How much health is left. At zero a vehicle is wrecked, and a character is dead.
    pub fn points(self) -> f64 {
        self.0
    }

    /// Whether any health is left.
    pub fn is_alive(self) -> bool {
        self.0 > 0.0
    }
}

/// The player, the character and the vehicle behind an [`Entity`], as far as each applies. Events
/// name all three.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Parties {
    /// The player of the character.
    pub player: Option<PlayerId>,
    /// The character itself, or the driver of the vehicle.
    pub character: Option<CharacterId>,
    /// The vehicle itself.
    pub vehicle: Option<VehicleId>,
}

impl Entities {
    /// Returns an entity's health. One that is gone has none.
    pub(crate) fn health(&self, key: impl crate::Key) -> f64 {
        self.get::<Health>(key).map_or(0.0, |health| health.0)
    }

    pub(crate) fn is_alive(&self, key: impl crate::Key) -> bool {
        self.health(key) > 0.0
    }

    pub(crate) fn body_handle(&self, key: impl crate::Key) -> RigidBodyHandle {
        self.of::<RigidBody>(key).handle
    }

    pub(crate) fn parties(&self, entity: Entity) -> Parties {
        let character = match entity {
            Entity::Vehicle(id) => self.get::<VehicleState>(id).and_then(VehicleState::driver),
            Entity::Character(id) => Some(id),
        };
        let player = character.and_then(|id| self.get::<CharacterState>(id)?.player);
        Parties {
            player,
            character,
            vehicle: entity.vehicle(),
        }
    }

    /// Returns who answers for what an entity does: its player, or else the entity itself.
    pub(crate) fn blame(&self, entity: Entity) -> Handle {
        self.parties(entity)
            .player
            .map_or(entity.into(), Handle::Player)
    }

    /// Returns where a character's feet are, in a seat too.
    pub(crate) fn feet_of(&self, character: &CharacterState) -> Vec3 {
        let Some((vehicle, seat)) = character.seat else {
            return character.motion.feet;
        };
        let vehicle = &self[vehicle];
        vehicle.pose * vehicle.definition.seats[seat].position.to_vec3()
    }

    /// Counts the vehicles and the characters.
    pub(crate) fn body_count(&self) -> usize {
        self.count::<VehicleId>() + self.count::<CharacterId>()
    }

    /// Lists the vehicles and then the characters, each oldest first.
    pub(crate) fn bodies(&self) -> impl Iterator<Item = Entity> {
        self.ids()
            .map(Entity::Vehicle)
            .chain(self.ids().map(Entity::Character))
    }
}

impl Sim {
    /// Lists the ids of the vehicles, oldest first.
    pub fn vehicle_ids(&self) -> impl ExactSizeIterator<Item = VehicleId> {
        self.entities.ids()
    }

    /// Lists the ids of the characters, oldest first.
    pub fn character_ids(&self) -> impl ExactSizeIterator<Item = CharacterId> {
        self.entities.ids()
    }

    /// Whether a handle still refers to something.
    pub fn exists(&self, handle: Handle) -> bool {
        self.entities.contains(handle)
    }

    /// Returns the player, the character and the vehicle behind an entity.
    pub fn parties(&self, entity: Entity) -> Parties {
        self.entities.parties(entity)
    }

    /// Returns a vehicle's centre, or a character's feet. It panics if the entity is gone.
    pub fn position(&self, entity: Entity) -> Vec3 {
        match entity {
            Entity::Vehicle(id) => self.entities[id].pose.translation,
            Entity::Character(id) => self.entities.feet_of(&self.entities[id]),
        }
    }

    /// Counts the vehicles and characters, less one of each for every player.
    pub fn bodies_without_players(&self) -> usize {
        self.entities
            .body_count()
            .saturating_sub(2 * self.player_count())
    }
}

/// Sets aside the bodies that are too crowded for this tick. Those of players are the last to go.
pub(crate) fn set_crowded_bodies_aside(
    entities: &mut Entities,
    physics: &mut Physics,
    rules: &Rules,
) {
    let access = entities.access();
    let bodies = access.view::<&RigidBody>();
    let vehicles = access.view::<&VehicleState>();
    let characters = access.view::<&CharacterState>();

    let mut of_players = Vec::with_capacity(access.in_order::<PlayerId>().len());
    let mut others = Vec::new();
    let mut add = |body: &RigidBody, character: Option<&CharacterState>| {
        let state = &physics.bodies[body.handle];
        if character.is_some_and(|character| character.player.is_some()) {
            of_players.push(body.handle);
        } else if !state.is_sleeping() || !state.is_enabled() {
            others.push(body.handle);
        }
    };
    for entity in access.in_order::<VehicleId>() {
        if let Some((body, vehicle)) = bodies.get(entity).zip(vehicles.get(entity)) {
            add(
                body,
                vehicle.driver().and_then(|driver| characters.get(driver)),
            );
        }
    }
    for entity in access
        .in_order::<CharacterId>()
        .chain(access.in_order::<DropId>())
    {
        if let Some(body) = bodies.get(entity) {
            add(body, characters.get(entity));
        }
    }
    physics.survey(of_players.into_iter().chain(others), rules.dt());
}

/// Runs the physics step. Every body that may move is listed for it, so that the fast ones are
/// swept.
pub(crate) fn step_physics(
    entities: &mut Entities,
    physics: &mut Physics,
    rules: &Rules,
    elements: &Elements,
) {
    let access = entities.access();
    let bodies = access.view::<&RigidBody>();
    let numbered = access
        .in_order::<VehicleId>()
        .chain(access.in_order::<CharacterId>())
        .chain(access.in_order::<DropId>());
    let of_entities = numbered.filter_map(|entity| bodies.get(entity));
    let of_elements = elements
        .moving_solids()
        .iter()
        .filter_map(|&element| bodies.get(element));
    physics.step(
        rules,
        of_entities.chain(of_elements).map(|body| body.handle),
    );
}
