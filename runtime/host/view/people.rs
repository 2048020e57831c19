//! The part of a snapshot that is about characters and their weapons.

use modloom_sim::{Character, Controls, Dropped, Projectile, Sim, Stance, Status, Trace};
use rapier3d::glamx::Vec3;
use rapier3d::na::RealField;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::quantised::place_of;
use super::{Angle, Decimetres, OptionalPlace, Position, Rotation, Scene, Share};

/// The furthest that a camera is looked for room behind a character, in metres.
const FURTHEST_CAMERA: f32 = 25.0;
/// The speed from which a character that does not aim faces the way that it walks, in metres a
/// second.
const WALKING_SPEED: f32 = 0.5;

/// A character that is not in a vehicle.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CharacterView {
    /// The character's id.
    pub id: u32,
    /// The id of the character's player, or 0.
    pub player: u32,
    /// The place of the character's body in the scene's list.
    pub body: u32,
    /// The place of the weapon in hand in the scene's list.
    pub weapon: u32,
    /// The position of the character's feet.
    pub position: Position,
    /// The way that the character faces.
    pub yaw: Angle,
    /// The pitch of the character's aim.
    pub pitch: Angle,
    /// How the character holds itself.
    pub posture: Posture,
    /// Why the character is down.
    pub status: Condition,
    /// A powerup that the character has.
    pub powerup: OptionalPlace,
    /// The character's share of its full health.
    pub health: Share,
}

/// How a character holds itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Posture {
    /// The character stands or walks.
    Standing,
    /// The character crouches.
    Crouching,
    /// The character is dead or knocked down.
    Down,
    /// The character hides behind low cover.
    HiddenLow,
    /// The character hides behind tall cover.
    HiddenTall,
    /// The character leans out of cover.
    Exposed,
    /// The character picks a lock.
    Picking,
}

/// Why a character is down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Condition {
    /// The character is up, or is down without a status.
    None,
    /// The character is stunned.
    Stunned,
    /// The character is knocked out.
    KnockedOut,
    /// The character is asleep.
    Asleep,
}

/// A projectile in flight.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ProjectileView {
    /// The projectile's id.
    pub id: u32,
    /// The place of its weapon in the scene's list.
    pub weapon: u32,
    /// Where the projectile is.
    pub position: Position,
}

/// A dropped weapon.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct DropView {
    /// The drop's id.
    pub id: u32,
    /// The place of the weapon in the scene's list.
    pub weapon: u32,
    /// Where the weapon lies.
    pub position: Position,
    /// How the weapon is turned.
    pub rotation: Rotation,
}

/// A shot or an explosion. It stays in the snapshots for a moment, and is drawn once.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct TraceView {
    /// A number that tells this trace from the others.
    pub id: u32,
    /// The place of the weapon in the scene's list.
    pub weapon: u32,
    /// The id of the character that fired. A script's explosion has 0.
    pub shooter: u32,
    /// Where the shot began. A weapon's explosion has no start, and that of a script starts at its
    /// edge.
    pub from: Option<Position>,
    /// Where the shot ended, or the centre of the explosion.
    pub to: Position,
}

/// What a player alone sees of its character.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct OwnCharacter {
    /// The character's id.
    pub id: u32,
    /// How often the world has turned the character. The count wraps around.
    pub turns: u8,
    /// The yaw of the last of those turns.
    pub turned_to: Angle,
    /// The character's health, rounded up.
    pub health: u32,
    /// The character's armor, rounded up.
    pub armor: u32,
    /// The weapon slots that are filled.
    pub slots: Vec<SlotView>,
    /// The slot in hand, from 0.
    pub current: u8,
    /// The character's powerups.
    pub powerups: Vec<PowerupView>,
    /// What the action key and the service key would do.
    pub prompts: Vec<PromptView>,
    /// How far the character is with picking a lock.
    pub lockpick: Option<Share>,
    /// How far behind the character a camera can be.
    pub room: Decimetres,
}

/// A weapon slot.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SlotView {
    /// The place of the weapon in the scene's list.
    pub weapon: u32,
    /// The ammo for the weapon, unless it needs none.
    pub ammo: Option<u32>,
}

/// A powerup that a character has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PowerupView {
    /// The place of the powerup in the scene's list.
    pub powerup: u32,
    /// The tick at which the powerup runs out.
    pub expiry: u64,
}

/// What a key would do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PromptView {
    /// The action, such as `take` or `drive`.
    pub verb: String,
    /// What players call the thing that the action is done to.
    pub subject: String,
}

impl Scene {
    pub(super) fn projectile(&self, projectile: &Projectile) -> ProjectileView {
        ProjectileView {
            id: projectile.id.0,
            weapon: place_of(&self.weapon_ids, projectile.weapon()),
            position: Position::of(projectile.position),
        }
    }

    pub(super) fn dropped(&self, dropped: &Dropped) -> DropView {
        DropView {
            id: dropped.number.0,
            weapon: place_of(&self.weapon_ids, &dropped.weapon),
            position: Position::of(dropped.pose.translation),
            rotation: Rotation::of(dropped.pose.rotation),
        }
    }

    pub(super) fn trace(&self, trace: &Trace) -> TraceView {
        TraceView {
            id: trace.serial,
            weapon: place_of(&self.weapon_ids, &trace.weapon),
            shooter: trace.shooter.map_or(0, |shooter| shooter.0),
            from: trace.from.map(Position::of),
            to: Position::of(trace.to),
        }
    }

    pub(super) fn character(&self, sim: &Sim, character: Character<'_>) -> CharacterView {
        let controls = Controls::from(sim.character_input(character));
        let posture = posture_of(sim, character);
        let powerup = character.powerups.keys().next();
        CharacterView {
            id: character.id.0,
            player: character.player.map_or(0, |player| player.0),
            body: place_of(&self.body_ids, &character.body),
            weapon: place_of(&self.weapon_ids, character.inventory.current_weapon()),
            position: Position::of(sim.character_position(character)),
            yaw: Angle::of(facing(sim, character, posture, &controls)),
            pitch: Angle::of(controls.pitch),
            posture,
            status: match character.status() {
                None => Condition::None,
                Some(Status::Stunned) => Condition::Stunned,
                Some(Status::KnockedOut) => Condition::KnockedOut,
                Some(Status::Asleep) => Condition::Asleep,
            },
            powerup: OptionalPlace(powerup.map_or(0, |id| place_of(&self.powerup_ids, id) + 1)),
            health: Share::of(character.health / character.definition.health),
        }
    }

    pub(super) fn own_character(&self, sim: &Sim, character: Character<'_>) -> OwnCharacter {
        let inventory = character.inventory;
        let slots = inventory.weapons().map(|id| {
            let ammo = sim
                .definitions()
                .weapons
                .get(id)
                .and_then(|weapon| weapon.ammo.as_ref());
            SlotView {
                weapon: place_of(&self.weapon_ids, id),
                ammo: ammo.map(|ammo| inventory.ammo(ammo)),
            }
        });
        let powerups = character.powerups.iter().map(|(id, expiry)| PowerupView {
            powerup: place_of(&self.powerup_ids, id),
            expiry: expiry.0,
        });
        let prompts = [sim.prompt(character), sim.service_prompt(character)]
            .into_iter()
            .flatten();
        let (turns, turned_to) = sim.last_turn(character);
        let room = if character.seat.is_some() {
            0.0
        } else {
            room_behind(sim, character)
        };
        OwnCharacter {
            id: character.id.0,
            turns,
            turned_to: Angle::of(turned_to),
            health: character.health.ceil() as u32,
            armor: character.armor.ceil() as u32,
            slots: slots.collect(),
            current: inventory.current_slot() as u8,
            powerups: powerups.collect(),
            prompts: prompts
                .map(|prompt| PromptView {
                    verb: prompt.verb.into(),
                    subject: prompt.subject,
                })
                .collect(),
            lockpick: sim.lockpick_progress(character).map(Share::of),
            room: Decimetres((room * 10.0) as u8),
        }
    }
}

fn posture_of(sim: &Sim, character: Character<'_>) -> Posture {
    let stance = character.stance();
    if stance == Stance::Down {
        return Posture::Down;
    }
    let is_crouching = stance == Stance::Crouching;
    match character.is_exposed() {
        Some(true) => Posture::Exposed,
        Some(false) if is_crouching => Posture::HiddenLow,
        Some(false) => Posture::HiddenTall,
        None if sim.lockpick_progress(character).is_some() => Posture::Picking,
        None if is_crouching => Posture::Crouching,
        None => Posture::Standing,
    }
}

/// Returns the yaw that a character is drawn with, in degrees: away from its cover, along its walk,
/// or else along its aim.
fn facing(sim: &Sim, character: Character<'_>, posture: Posture, controls: &Controls) -> f32 {
    let aims = character.definition.visual.first_person
        || character.inventory.current_slot() > 0
        || controls.fire;
    let velocity = sim.character_velocity(character).with_y(0.0);
    let direction = match posture {
        Posture::HiddenLow | Posture::HiddenTall => character.cover_normal(),
        Posture::Standing | Posture::Crouching if !aims && velocity.length() > WALKING_SPEED => {
            Some(velocity)
        }
        Posture::Standing
        | Posture::Crouching
        | Posture::Down
        | Posture::Exposed
        | Posture::Picking => None,
    };
    direction.map_or(controls.yaw, |direction| {
        RealField::atan2(-direction.x, -direction.z).to_degrees()
    })
}

/// Returns how far it is from a character's eyes, back along its aim, to the map.
fn room_behind(sim: &Sim, character: Character<'_>) -> f32 {
    let eyes = character.eyes();
    let behind = eyes + character.aim() * Vec3::Z * FURTHEST_CAMERA;
    match sim.raycast(eyes, behind, |_| true) {
        Ok(Some(hit)) => hit.distance,
        Ok(None) | Err(_) => FURTHEST_CAMERA,
    }
}
