//! The part of a snapshot that is about characters and their weapons.

use rapier3d::glamx::Vec3;
use rapier3d::na::RealField;
use serde::{Deserialize, Serialize};

use super::Scene;
use super::quantised::{Pose, angle, place_of, position, share};
use modloom_sim::{Character, Controls, Sim, Stance};

/// A character that is not in a vehicle.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct CharacterView {
    id: u32,
    /// Its player's id, or 0.
    player: u32,
    /// The places of its body and of the weapon in its hand in the scene's lists.
    body: u32,
    weapon: u32,
    position: [i32; 3],
    /// The way that it faces, and the pitch of its aim.
    yaw: i16,
    pitch: i16,
    posture: Posture,
    /// One more than the number of its status, or 0. The same goes for the place of a powerup that it holds.
    status: u8,
    powerup: u32,
    health: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Posture {
    Standing,
    Crouching,
    Down,
    HiddenLow,
    HiddenTall,
    Exposed,
    Picking,
}

/// A shot or an explosion. It stays in the snapshots for a moment, and is drawn once.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct TraceView {
    serial: u32,
    weapon: u32,
    shooter: u32,
    from: Option<[i32; 3]>,
    to: [i32; 3],
}

/// What everyone sees of them. Projectiles and drops are an id, a weapon and a place.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct People {
    characters: Vec<CharacterView>,
    projectiles: Vec<(u32, u32, [i32; 3])>,
    drops: Vec<(u32, u32, Pose)>,
    traces: Vec<TraceView>,
}

/// What a player alone sees of its character.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct OwnCharacter {
    id: u32,
    /// How often the world has turned it, and to which yaw.
    turned: (u8, i16),
    health: u32,
    armor: u32,
    /// Each slot's weapon and its ammo, unless it needs none.
    slots: Vec<(u32, Option<u32>)>,
    current: u8,
    /// Each powerup, and the tick at which it runs out.
    powerups: Vec<(u32, u64)>,
    /// The verb and the subject of what the action key and the service key would do.
    prompts: Vec<(String, String)>,
    lockpick: Option<u8>,
    /// How far behind it a camera can be, in tenths of a metre.
    room: u8,
}

impl Scene {
    pub(super) fn people(&self, sim: &Sim) -> People {
        let weapon = |id: &str| place_of(&self.weapon_ids, id);
        let trace = |it: &modloom_sim::Trace| TraceView {
            serial: it.serial,
            weapon: weapon(&it.weapon),
            shooter: it.shooter.map_or(0, |shooter| shooter.0),
            from: it.from.map(position),
            to: position(it.to),
        };
        People {
            characters: sim.characters().filter(|it| it.seat.is_none()).map(|it| self.character(sim, it)).collect(),
            projectiles: sim.projectiles().map(|it| (it.id, weapon(&it.shot.weapon), position(it.position))).collect(),
            drops: sim.drops().map(|it| (it.number, weapon(&it.weapon), Pose::of(&it.pose))).collect(),
            traces: sim.traces().map(trace).collect(),
        }
    }

    fn character(&self, sim: &Sim, character: &Character) -> CharacterView {
        let controls = Controls::from(sim.character_input(character));
        let posture = match (character.stance(), character.is_exposed()) {
            (Stance::Down, _) => Posture::Down,
            (_, Some(true)) => Posture::Exposed,
            (Stance::Crouching, Some(false)) => Posture::HiddenLow,
            (_, Some(false)) => Posture::HiddenTall,
            _ if sim.lockpick_progress(character).is_some() => Posture::Picking,
            (Stance::Crouching, _) => Posture::Crouching,
            _ => Posture::Standing,
        };
        let aims = character.definition.visual.first_person || character.inventory.current_slot() > 0 || controls.fire;
        let velocity = sim.character_velocity(character).with_y(0.0);
        let facing = match posture {
            Posture::HiddenLow | Posture::HiddenTall => character.cover_normal(),
            Posture::Standing | Posture::Crouching if !aims && velocity.length() > 0.5 => Some(velocity),
            _ => None,
        };
        let yaw_of = |way: Vec3| RealField::atan2(-way.x, -way.z).to_degrees();
        CharacterView {
            id: character.id.0,
            player: character.player.map_or(0, |player| player.0),
            body: place_of(&self.body_ids, &character.body),
            weapon: place_of(&self.weapon_ids, character.inventory.current_weapon()),
            position: position(sim.character_position(character)),
            yaw: angle(facing.map_or(controls.yaw, yaw_of)),
            pitch: angle(controls.pitch),
            posture,
            status: character.status().map_or(0, |status| status as u8 + 1),
            powerup: character.powerups.keys().next().map_or(0, |id| place_of(&self.powerup_ids, id) + 1),
            health: share(character.health / character.definition.health),
        }
    }

    pub(super) fn own_character(&self, sim: &Sim, character: &Character) -> OwnCharacter {
        let inventory = &character.inventory;
        let slot = |id: &modloom_content::Name| {
            let ammo = sim.rules().definitions.weapons.get(id).and_then(|weapon| weapon.ammo.as_ref());
            (place_of(&self.weapon_ids, id), ammo.map(|ammo| inventory.ammo(ammo)))
        };
        let prompts = [sim.prompt(character), sim.service_prompt(character)].into_iter().flatten();
        OwnCharacter {
            id: character.id.0,
            turned: (character.turned.0, angle(character.turned.1)),
            health: character.health.ceil() as u32,
            armor: character.armor.ceil() as u32,
            slots: inventory.weapons().map(slot).collect(),
            current: inventory.current_slot() as u8,
            powerups: character
                .powerups
                .iter()
                .map(|(id, expiry)| (place_of(&self.powerup_ids, id), expiry.0))
                .collect(),
            prompts: prompts.map(|prompt| (prompt.verb.into(), prompt.subject)).collect(),
            lockpick: sim.lockpick_progress(character).map(share),
            room: if character.seat.is_some() { 0 } else { (room_behind(sim, character) * 10.0) as u8 },
        }
    }
}

/// How far it is from a character's eyes, back along its aim, to the map.
fn room_behind(sim: &Sim, character: &Character) -> f32 {
    const FURTHEST: f32 = 25.0;
    let (eyes, back) = (character.eyes(), character.aim() * Vec3::Z * FURTHEST);
    sim.raycast(eyes, eyes + back, |_| true).ok().flatten().map_or(FURTHEST, |hit| hit.distance)
}
