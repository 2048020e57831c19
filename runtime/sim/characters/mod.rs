//! Characters: making, placing and removing them.

mod actions;
mod boarding;
mod cover;
mod crushing;
mod knockdowns;
mod obstacles;
mod rehearsal;
mod seats;
mod stride;
mod traffic;
mod walking;

use std::collections::BTreeMap;
use std::sync::Arc;

use rapier3d::glamx::{Pose3, Quat, Vec3};
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::prelude::{ColliderBuilder, Group, RigidBodyBuilder, RigidBodyHandle};
use serde::Serialize;

pub use self::actions::Prompt;
use self::boarding::Boarding;
use self::cover::Cover;
pub use self::knockdowns::Status;
use self::obstacles::Obstacles;
pub(super) use self::obstacles::{Capsule, Piece};
use self::stride::Motion;
use super::command::Checked;
use super::physics::{self, CHARACTERS, Owner, Physics, QUERIES, VEHICLES, WORLD};
use super::triggers::Toucher;
use super::{Button, CharacterId, Controls, Entity, Input, Inventory, PlayerId, Sim, Tick, VehicleId};
use modloom_content::{Body, Name, limits, orientation};

/// How high its eyes are, as a share of its height.
const EYES: f32 = 0.9;
/// The steps, in metres, in which a character is lifted out of the ground.
const LIFT_STEP: f32 = 0.05;

/// A body in the world: a player's, or a pedestrian.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Character {
    /// Its id in this match.
    pub id: CharacterId,
    /// Whose it is.
    pub player: Option<PlayerId>,
    /// The id of its body definition.
    pub body: Name,
    /// The map element that posted it.
    pub element_id: Option<Name>,
    /// At zero it is dead.
    pub health: f64,
    /// It takes a share of all damage.
    pub armor: f64,
    /// The vehicle that it sits in, and the seat, from 0.
    pub seat: Option<(VehicleId, usize)>,
    /// Its weapons and ammo.
    pub inventory: Inventory,
    /// The classnames of the items that it carries.
    pub bag: Vec<Name>,
    /// The tick at which each of its powerups runs out.
    pub powerups: BTreeMap<Name, Tick>,
    #[serde(skip)]
    pub definition: Arc<Body>,
    /// How often the world has turned it, and to which yaw the last time. Clients follow that with their aim.
    pub turned: (u8, f32),
    pub(super) motion: Motion,
    /// How fast it went in the last tick.
    pub(super) velocity: Vec3,
    crouching: bool,
    /// Whether an object has closed over it. It then stays where it is, and is not pushed out on the far side.
    is_crushed: bool,
    /// Whether its last `character:entered` still lacks its `character:exited`.
    owes_exit: bool,
    activity: Activity,
    /// What a script has asked of a pedestrian.
    steering: Input,
    /// The input that it heeds in this tick, and that of the tick before.
    pub(super) input: Input,
    pub(super) previous_input: Input,
    /// Where a pedestrian comes back to life, and its yaw there. One that stays has none.
    pub(super) post: Option<(Vec3, f32)>,
    pub(super) respawn_at: Option<Tick>,
    /// When it next loses some of the health that is over full.
    pub(super) wears_at: Option<Tick>,
    /// The weapon that the action key would swap to.
    pub swap_prompt: Option<Name>,
    #[serde(skip)]
    pub(super) rigid_body: RigidBodyHandle,
    #[serde(skip)]
    pub(super) toucher: Toucher,
}

/// What a character on foot is busy with.
#[derive(Clone, Debug, Serialize)]
enum Activity {
    Free,
    Boarding(Boarding),
    Picking {
        vehicle: VehicleId,
        since: Tick,
    },
    Cover(Cover),
    /// The vehicle that threw it down cannot hit it again until it is up.
    Down {
        until: Tick,
        status: Option<Status>,
        spared_by: Option<VehicleId>,
    },
}

/// How a character holds itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stance {
    /// Upright.
    Standing,
    /// Crouching, by choice, in low cover or for lack of room.
    Crouching,
    /// Knocked down or dead.
    Down,
    /// In a vehicle.
    Seated,
}

impl Character {
    /// How it holds itself.
    pub fn stance(&self) -> Stance {
        match self {
            Self { seat: Some(_), .. } => Stance::Seated,
            Self { activity: Activity::Down { .. }, .. } => Stance::Down,
            Self { crouching: true, .. } => Stance::Crouching,
            _ => Stance::Standing,
        }
    }

    /// Whether it stands on something.
    pub fn is_grounded(&self) -> bool {
        self.motion.footing.is_some()
    }

    /// Whether it is on foot, alive and not knocked down.
    pub fn is_up(&self) -> bool {
        matches!(self.stance(), Stance::Standing | Stance::Crouching)
    }

    /// Whether it is neither hidden in cover nor busy with a vehicle.
    pub(super) fn has_hands_free(&self) -> bool {
        matches!(self.activity, Activity::Free) || self.is_exposed() == Some(true)
    }

    pub(super) fn capsule(&self) -> Capsule {
        Capsule::of(&self.definition, self.crouching)
    }

    /// Its middle, while it has no seat.
    pub fn centre(&self) -> Vec3 {
        self.capsule().centre(self.motion.feet)
    }

    /// Where it sees and shoots from, while it has no seat.
    pub fn eyes(&self) -> Vec3 {
        self.motion.feet + Vec3::Y * self.capsule().height * EYES
    }

    /// The rotation of its aim.
    pub fn aim(&self) -> Quat {
        let Controls { yaw, pitch, .. } = self.input.into();
        orientation(Vec3::new(pitch, yaw, 0.0))
    }

    /// The rotation of its aim, on the level.
    pub(super) fn heading(&self) -> Quat {
        Quat::from_rotation_y(Controls::from(self.input).yaw.to_radians())
    }

    fn presses(&self, button: Button) -> bool {
        self.input.holds(button) && !self.previous_input.holds(button)
    }

    /// Adds to the velocity that input has no say in.
    pub(super) fn shove(&mut self, by: Vec3) {
        self.motion.push = (self.motion.push + by).clamp_length_max(limits::SPEED as f32);
    }

    /// Gives it a new rigid body that fits its stance, or none in a seat.
    ///
    /// Physics lets vehicles and other characters push it. The map stops it by its own casts, which no push gets past.
    fn embody(&mut self, physics: &mut Physics) {
        physics.remove_body(std::mem::replace(&mut self.rigid_body, RigidBodyHandle::invalid()));
        if self.seat.is_some() {
            return;
        }
        let Capsule { radius, height } = self.capsule();
        let body = RigidBodyBuilder::dynamic().translation(self.motion.feet).lock_rotations().gravity_scale(0.0);
        // Vehicles push it, and not the other way round.
        self.rigid_body = physics.insert_body(body.dominance_group(-1));
        let meets = if self.is_up() { VEHICLES | CHARACTERS } else { QUERIES };
        let collider = ColliderBuilder::capsule_y((height / 2.0 - radius).max(0.0), radius)
            .translation(Vec3::Y * height / 2.0)
            .mass(self.definition.mass as f32)
            .friction(0.0)
            .friction_combine_rule(rapier3d::prelude::CoefficientCombineRule::Min)
            .collision_groups(physics::groups(CHARACTERS, meets))
            .user_data(Owner::Character(self.id.0).pack());
        physics.add_collider(collider, Some(self.rigid_body));
        self.toucher.resize(self.capsule().half_extents());
    }
}

impl Sim {
    /// The characters, oldest first.
    pub fn characters(&self) -> impl ExactSizeIterator<Item = &Character> {
        self.characters.values()
    }

    /// One character, if it is still there.
    pub fn character(&self, id: CharacterId) -> Option<&Character> {
        self.characters.get(id)
    }

    /// A player's character. A spectator has none.
    pub fn character_of(&self, player: PlayerId) -> Option<&Character> {
        self.characters.get(self.players.get(player)?.character?)
    }

    /// Where a character's feet are, in a seat too.
    pub fn character_position(&self, character: &Character) -> Vec3 {
        character.seat.map_or(character.motion.feet, |(vehicle, seat)| {
            let vehicle = &self.vehicles[vehicle];
            vehicle.pose * vehicle.definition.seats[seat].position.to_vec3()
        })
    }

    /// How fast a character goes, in a seat too.
    pub fn character_velocity(&self, character: &Character) -> Vec3 {
        character.seat.map_or(character.velocity, |(vehicle, _)| self.vehicles[vehicle].velocity)
    }

    /// The input that a character heeds: its player's, or what a script has set.
    pub fn character_input(&self, character: &Character) -> Input {
        character.player.map_or(character.steering, |player| self.players[player].input())
    }

    /// Makes a character. One that comes back to life has its old `id` again.
    pub(super) fn add_character(
        &mut self,
        id: Option<CharacterId>,
        player: Option<PlayerId>,
        body: &str,
        feet: Vec3,
        yaw: f32,
    ) -> Checked<CharacterId> {
        let (body, definition) = self.rules.definitions.body(body).map(|(id, found)| (id.clone(), found.clone()))?;
        let capsule = Capsule::of(&definition, false);
        let feet = self.room_at(feet, capsule, capsule.height, WORLD).unwrap_or(feet);
        // A button that is already down is no press.
        let input = player.map(|player| self.players[player].input()).unwrap_or_default();
        let id = self.characters.put(id, |id| Character {
            id,
            player,
            body,
            element_id: None,
            health: definition.health,
            armor: 0.0,
            seat: None,
            inventory: Inventory::new(&definition.weapon),
            bag: Vec::new(),
            powerups: BTreeMap::new(),
            definition,
            turned: (0, 0.0),
            motion: Motion { feet, push: Vec3::ZERO, footing: None },
            velocity: Vec3::ZERO,
            crouching: false,
            is_crushed: false,
            owes_exit: false,
            activity: Activity::Free,
            steering: Input::default(),
            input,
            previous_input: input,
            post: None,
            respawn_at: None,
            wears_at: None,
            swap_prompt: None,
            rigid_body: RigidBodyHandle::invalid(),
            toucher: Toucher::new(capsule.centre(feet), capsule.half_extents()),
        });
        self.characters[id].embody(&mut self.physics);
        self.turn_character(id, yaw);
        Ok(id)
    }

    /// Makes a pedestrian at its post.
    pub(super) fn post_pedestrian(&mut self, body: &str, feet: Vec3, yaw: f32, stays: bool) -> Checked<CharacterId> {
        let id = self.add_character(None, None, body, feet, yaw)?;
        self.characters[id].post = (!stays).then_some((feet, yaw));
        Ok(id)
    }

    pub(super) fn destroy_character(&mut self, id: CharacterId) {
        self.end_visits_of(Entity::Character(id));
        self.leave_seat(id);
        self.work().add(self.characters.work_to_remove(id));
        if let Some(character) = self.characters.remove(id) {
            self.physics.remove_body(character.rigid_body);
            character.player.into_iter().for_each(|player| self.players[player].character = None);
        }
    }

    /// Sets a character's input, which for a player's character is the player's.
    pub(super) fn steer(&mut self, id: CharacterId, input: Input) {
        match self.characters[id].player {
            Some(player) => self.players[player].input = input,
            None => self.characters[id].steering = input,
        }
    }

    /// Turns a character's aim, until its next input says otherwise.
    pub(super) fn turn_character(&mut self, id: CharacterId, yaw: f32) {
        let character = &mut self.characters[id];
        let turned = |input: Input| Controls { yaw, pitch: 0.0, ..input.into() }.into();
        (character.turned, character.input) = ((character.turned.0.wrapping_add(1), yaw), turned(character.input));
        let input = character.player.map_or(character.steering, |player| self.players[player].input);
        self.steer(id, turned(input));
    }

    /// Teleports a character, out of its seat if it has one. One that is put into the ground is lifted onto it.
    pub(super) fn place_character(&mut self, id: CharacterId, feet: Vec3) {
        self.leave_seat(id);
        let capsule = self.characters[id].capsule();
        let feet = self.room_at(feet, capsule, capsule.height, WORLD).unwrap_or(feet);
        let character = &mut self.characters[id];
        (character.motion.feet, character.motion.footing) = (feet, None);
        if character.is_up() {
            character.activity = Activity::Free;
        }
        character.toucher.teleport(character.centre());
        character.embody(&mut self.physics);
    }

    pub(super) fn set_character_velocity(&mut self, id: CharacterId, velocity: Vec3) {
        let character = &mut self.characters[id];
        (character.motion.push, character.velocity) = (velocity, velocity);
    }

    /// The lowest place, up to `lift` above `feet`, at which a capsule overlaps nothing in these groups.
    fn room_at(&self, feet: Vec3, capsule: Capsule, lift: f32, meets: Group) -> Option<Vec3> {
        let region = capsule.aabb(feet).merged(&capsule.aabb(feet + Vec3::Y * lift));
        let obstacles = Obstacles::within(&self.physics, capsule, region, meets, None);
        let step = LIFT_STEP.max(lift / 64.0);
        let mut lifted = (0..=(lift / step) as usize).map(|steps| feet + Vec3::Y * step * steps as f32);
        let clear = lifted.find(|&feet| obstacles.is_clear(feet))?;
        Some(obstacles.cast(clear, feet - clear).map_or(clear, |(share, _)| clear.lerp(feet, share)))
    }

    /// After a reload, makes each character follow its body's new definition. One that has lost its own keeps the old one.
    pub(super) fn follow_bodies(&mut self) {
        for character in self.characters.values_mut() {
            if let Some(new) =
                self.rules.definitions.bodies.get(&character.body).filter(|new| **new != character.definition)
            {
                character.health *= new.health / character.definition.health;
                (character.armor, character.definition) = (character.armor.min(new.armor.max), new.clone());
                character.embody(&mut self.physics);
            }
            character.inventory.follow(&character.definition.weapon, &self.rules.definitions);
        }
    }

    /// Moves a character's rigid body to where the character is.
    fn sync_body(&mut self, id: CharacterId) {
        let character = &self.characters[id];
        self.physics.teleport(character.rigid_body, Pose3::from_translation(character.motion.feet));
    }
}
