//! Making, steering, placing and removing characters.

use std::collections::BTreeMap;

use rapier3d::glamx::{Pose3, Vec3};
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::prelude::{CoefficientCombineRule, ColliderBuilder, Group, RigidBodyBuilder};

use super::obstacles::Obstacles;
use super::stride::Motion;
use super::{Activity, Capsule, CharacterState, Controller, Equipment, Post};
use crate::bodies::RigidBody;
use crate::command::Checked;
use crate::physics::{self, CHARACTERS, Owner, Physics, QUERIES, VEHICLES, WORLD};
use crate::triggers::Toucher;
use crate::{CharacterId, Controls, Entity, Health, Input, Inventory, PlayerId, Sim};

/// The steps, in metres, in which a character is lifted out of the ground.
const LIFT_STEP: f32 = 0.05;

/// Makes a rigid body that fits the stance of a character on foot, and fits the character's toucher
/// to it.
///
/// Physics lets vehicles and other characters push the body. The map stops a character by its own
/// casts, which no push gets past.
pub(super) fn create_body(
    character: &CharacterState,
    toucher: &mut Toucher,
    physics: &mut Physics,
) -> RigidBody {
    let capsule = character.capsule();
    // The low dominance lets vehicles push a character, and not the other way round.
    let body = RigidBodyBuilder::dynamic()
        .translation(character.motion.feet)
        .lock_rotations()
        .gravity_scale(0.0)
        .dominance_group(-1);
    let handle = physics.insert_body(body);
    let meets = if character.is_up() {
        VEHICLES | CHARACTERS
    } else {
        QUERIES
    };
    let collider = ColliderBuilder::capsule_y(
        (capsule.height / 2.0 - capsule.radius).max(0.0),
        capsule.radius,
    )
    .translation(Vec3::Y * capsule.height / 2.0)
    .mass(character.definition.mass as f32)
    .friction(0.0)
    .friction_combine_rule(CoefficientCombineRule::Min)
    .collision_groups(physics::groups(CHARACTERS, meets))
    .user_data(Owner::Character(character.id.0).pack());
    physics.add_collider(collider, Some(handle));
    toucher.resize(capsule.half_extents());
    RigidBody { handle }
}

impl Sim {
    /// Makes a character. One that comes back to life has its old `id` again.
    pub(crate) fn add_character(
        &mut self,
        id: Option<CharacterId>,
        player: Option<PlayerId>,
        body: &str,
        feet: Vec3,
        yaw: f32,
    ) -> Checked<CharacterId> {
        let (body, definition) = self.rules.definitions.body(body)?;
        let capsule = Capsule::of(definition, false);
        let feet = self
            .room_at(feet, capsule, capsule.height, WORLD)
            .unwrap_or(feet);
        // A button that is already down is no press.
        let input = player
            .map(|player| self.entities[player].input())
            .unwrap_or_default();
        let id = id.unwrap_or_else(|| self.entities.next_id());
        let state = CharacterState {
            id,
            player,
            body: body.clone(),
            element_id: None,
            seat: None,
            definition: definition.clone(),
            motion: Motion::at_rest(feet),
            velocity: Vec3::ZERO,
            input,
            previous_input: input,
            activity: Activity::Free,
            crouching: false,
            is_crushed: false,
            owes_exit: false,
        };
        let equipment = Equipment {
            armor: 0.0,
            inventory: Inventory::new(definition.weapon.as_ref()),
            bag: Vec::new(),
            powerups: BTreeMap::new(),
            swap_prompt: None,
        };
        let mut toucher = Toucher::new(capsule.centre(feet), capsule.half_extents());
        let rigid_body = create_body(&state, &mut toucher, &mut self.physics);
        let health = Health(definition.health);
        self.entities.spawn_as(
            id,
            (
                id,
                state,
                equipment,
                health,
                Controller::default(),
                toucher,
                rigid_body,
            ),
        );
        self.turn_character(id, yaw);
        Ok(id)
    }

    /// Creates a pedestrian. It respawns at this position, unless it `stays` where it dies.
    pub(crate) fn add_pedestrian(
        &mut self,
        body: &str,
        feet: Vec3,
        yaw: f32,
        stays: bool,
    ) -> Checked<CharacterId> {
        let id = self.add_character(None, None, body, feet, yaw)?;
        if !stays {
            self.entities.insert(id, Post { feet, yaw });
        }
        Ok(id)
    }

    pub(crate) fn destroy_character(&mut self, id: CharacterId) {
        self.end_visits_of(Entity::Character(id));
        self.leave_seat(id);
        if let Some(body) = self.entities.get::<RigidBody>(id) {
            self.physics.remove_body(body.handle);
        }
        if let Some(player) = self.entities[id].player {
            self.entities[player].character = None;
        }
        let work = self.entities.despawn_numbered(id);
        self.work().add(work);
    }

    /// Gives a character a new rigid body that fits its stance. A character in a seat has none.
    pub(super) fn rebuild_character_body(&mut self, id: CharacterId) {
        if let Some(old) = self.entities.get::<RigidBody>(id) {
            self.physics.remove_body(old.handle);
        }
        let character = self.entities[id].clone();
        if character.seat.is_some() {
            self.entities.remove::<RigidBody>(id);
        } else {
            let body = create_body(&character, self.entities.of_mut(id), &mut self.physics);
            self.entities.insert(id, body);
        }
    }

    /// Returns the input that steers a character: its player's, or else the one that scripts set.
    fn steering_input_mut(&mut self, id: CharacterId) -> &mut Input {
        match self.entities[id].player {
            Some(player) => &mut self.entities[player].input,
            None => &mut self.entities.of_mut::<Controller>(id).scripted_input,
        }
    }

    /// Sets a character's input, which for a player's character is the player's.
    pub(crate) fn set_character_input(&mut self, id: CharacterId, input: Input) {
        *self.steering_input_mut(id) = input;
    }

    /// Turns a character's aim, until its next input says otherwise.
    pub(crate) fn turn_character(&mut self, id: CharacterId, yaw: f32) {
        let turn = |input: &mut Input| {
            *input = Controls {
                yaw,
                pitch: 0.0,
                ..Controls::from(*input)
            }
            .into()
        };
        turn(&mut self.entities[id].input);
        turn(self.steering_input_mut(id));
        let controller = self.entities.of_mut::<Controller>(id);
        controller.turns = controller.turns.wrapping_add(1);
        controller.turned_to = yaw;
    }

    /// Teleports a character, out of its seat if it has one. One that is put into the ground is
    /// lifted onto it.
    pub(crate) fn place_character(&mut self, id: CharacterId, feet: Vec3) {
        self.leave_seat(id);
        let capsule = self.entities[id].capsule();
        let feet = self
            .room_at(feet, capsule, capsule.height, WORLD)
            .unwrap_or(feet);
        let character = &mut self.entities[id];
        character.motion.feet = feet;
        character.motion.footing = None;
        if character.is_up() {
            character.activity = Activity::Free;
        }
        self.entities
            .of_mut::<Toucher>(id)
            .teleport(capsule.centre(feet));
        self.rebuild_character_body(id);
    }

    /// Moves a character on foot a short way. Unlike a teleport, this touches the triggers in
    /// between.
    pub(super) fn shift_character(&mut self, id: CharacterId, feet: Vec3) {
        self.entities[id].motion.feet = feet;
        self.physics
            .teleport(self.entities.body_handle(id), Pose3::from_translation(feet));
    }

    /// Finds the lowest place, up to `lift` above `feet`, at which a capsule overlaps nothing in
    /// these groups.
    pub(super) fn room_at(
        &self,
        feet: Vec3,
        capsule: Capsule,
        lift: f32,
        meets: Group,
    ) -> Option<Vec3> {
        let region = capsule
            .aabb(feet)
            .merged(&capsule.aabb(feet + Vec3::Y * lift));
        let obstacles = Obstacles::within(&self.physics, capsule, region, meets, None);
        let step = LIFT_STEP.max(lift / 64.0);
        let mut lifted =
            (0..=(lift / step) as usize).map(|steps| feet + Vec3::Y * step * steps as f32);
        let clear = lifted.find(|&feet| obstacles.is_clear(feet))?;
        match obstacles.cast(clear, feet - clear) {
            Some((share, _)) => Some(clear.lerp(feet, share)),
            None => Some(clear),
        }
    }

    /// After a reload, gives each character its body's new definition. One that has lost its own
    /// keeps the old one.
    pub(crate) fn reload_characters(&mut self) {
        let definitions = self.rules.definitions.clone();
        let ids: Vec<CharacterId> = self.entities.ids().collect();
        for id in ids {
            let character = &mut self.entities[id];
            if let Some(new) = definitions.bodies.get(&character.body)
                && *new != character.definition
            {
                let old = std::mem::replace(&mut character.definition, new.clone());
                self.entities.of_mut::<Health>(id).0 *= new.health / old.health;
                let equipment = self.entities.of_mut::<Equipment>(id);
                equipment.armor = equipment.armor.min(new.armor.max);
                self.rebuild_character_body(id);
            }
            let own_weapon = self.entities[id].definition.weapon.clone();
            self.entities
                .inventory_mut(id)
                .reload(own_weapon.as_ref(), &definitions);
        }
    }
}
