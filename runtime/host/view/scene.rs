//! The part of a match that a client needs once: what there is to draw.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use modloom_content::kinds::{Checkpoint, RacePickup};
use modloom_content::{
    Armor, BakedElement, Body, BodyModel, Color, Drive, Name, Powerup, RenderDescriptor, Vector,
    VehicleDefinition, VehicleModel, Weapon, json,
};
use modloom_mods::{Packages, is_asset, is_level};
use modloom_sim::{AddedElements, ElementIndex};
use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::Match;

/// One version of a match's map and definitions, as clients know it.
pub struct Scene {
    /// Tells this scene from those before it. Snapshots name the one that they belong to.
    pub(super) serial: u32,
    pub(super) pickup_table_hash: u64,
    /// The ids of the definitions, in order. Snapshots name them by their place here.
    pub(super) vehicle_ids: Vec<Name>,
    pub(super) body_ids: Vec<Name>,
    pub(super) weapon_ids: Vec<Name>,
    pub(super) powerup_ids: Vec<Name>,
    map_version: u64,
    /// The elements that were added during play, as clients last heard of them.
    added: AddedElements,
}

/// A whole scene. Its parts are borrowed, since there may be very many.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Scene")]
#[non_exhaustive]
pub struct Description<'a> {
    /// The version of the models and textures of each mod that the scene draws from.
    pub assets: BTreeMap<&'a str, String>,
    /// The elements that have a render descriptor.
    pub elements: Vec<SceneElement<'a>>,
    /// Tells this scene from those before it.
    pub serial: u32,
    /// The id of the map.
    pub map_id: &'a str,
    /// What players call the map.
    pub name: &'a str,
    /// The id of the gametype.
    pub gametype: &'a str,
    /// Ticks a second.
    pub tick_rate: u32,
    /// The command that a gamepad's Y button sends.
    pub rescue_command: Option<&'a str>,
    /// The vehicles' definitions, in the order of their ids.
    pub vehicles: Vec<VehicleInfo<'a>>,
    /// The bodies' definitions, in the order of their ids.
    pub bodies: Vec<BodyInfo<'a>>,
    /// The weapons' definitions, in the order of their ids.
    pub weapons: Vec<WeaponInfo<'a>>,
    /// The powerups' definitions, in the order of their ids.
    pub powerups: Vec<PowerupInfo<'a>>,
    /// The symbols of pickups.
    pub icons: Vec<IconInfo<'a>>,
    /// The ids of the checkpoints, in the order in which they are driven.
    pub route: &'a [Name],
    /// The ids of the pickups, in the order of their bits in the mask.
    pub pickup_table: Vec<&'a Name>,
    /// The hash of that table, in hexadecimal.
    pub pickup_table_hash: String,
}

/// An element's render descriptor, with what a client needs to tell it from the others.
#[serde_with::skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct SceneElement<'a> {
    /// How the element looks.
    #[serde(flatten)]
    pub render: &'a RenderDescriptor,
    /// The number by which snapshots name the element.
    pub index: u32,
    /// The element's id.
    pub id: &'a str,
    /// The element's kind.
    pub kind: &'a str,
    /// The type of a race pickup.
    pub pickup_type: Option<&'a str>,
    /// It is true for a checkpoint that is a goal, and absent for any other element.
    pub is_goal: Option<bool>,
}

/// The elements that have been added and removed during play.
#[derive(Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ElementChanges<'a> {
    /// The indices of the elements that have gone.
    pub removed: Vec<u32>,
    /// The elements that have come. One may have the index of an element that has just gone.
    pub added: Vec<SceneElement<'a>>,
}

/// What a client knows of a kind of vehicle.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct VehicleInfo<'a> {
    /// The definition's id.
    pub id: &'a str,
    /// Whether the vehicle drives or flies.
    pub drive: Drive,
    /// The vehicle's extents, in metres.
    pub size: Vector,
    /// The top speed, in metres a second.
    pub top_speed: f64,
    /// The built-in model, which is drawn unless there is a mesh.
    pub model: VehicleModel,
    /// The glTF file, as `mod/path`.
    pub mesh: Option<&'a str>,
}

/// What a client knows of a kind of character.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct BodyInfo<'a> {
    /// The definition's id.
    pub id: &'a str,
    /// The height when standing, in metres.
    pub height: f64,
    /// The height when crouching, in metres.
    pub crouch_height: f32,
    /// The radius, in metres.
    pub radius: f64,
    /// The full health.
    pub health: f64,
    /// How armor works for the body.
    pub armor: &'a Armor,
    /// The id of the weapon in the first slot.
    pub weapon: Option<&'a str>,
    /// The built-in model, which is drawn unless there is a mesh.
    pub model: BodyModel,
    /// The glTF file, as `mod/path`.
    pub mesh: Option<&'a str>,
    /// The colour of the model, unless each character has its own.
    pub color: Option<Color>,
    /// Whether a player sees through the body's eyes.
    pub first_person: bool,
}

/// What a client knows of a weapon.
#[derive(Serialize, JsonSchema)]
#[non_exhaustive]
pub struct WeaponInfo<'a> {
    /// The definition's id.
    pub id: &'a str,
    /// What players call the weapon.
    pub name: &'a str,
    /// The colour of the weapon's shots.
    pub color: Color,
    /// The radius of the weapon's explosion, in metres.
    pub splash: f64,
    /// How far the weapon reaches, in metres.
    pub range: f64,
}

/// What a client knows of a powerup.
#[derive(Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PowerupInfo<'a> {
    /// The definition's id.
    pub id: &'a str,
    /// What players call the powerup.
    pub name: &'a str,
    /// The colour of its glow.
    pub color: Color,
}

/// The symbol on a pickup.
#[derive(Serialize, JsonSchema)]
#[non_exhaustive]
pub struct IconInfo<'a> {
    /// The definition's id.
    pub id: &'a str,
    /// The outline, as the data of an SVG path in a square of 100 by 100.
    pub path: &'a str,
}

impl Scene {
    /// Returns the match's scene as it is now.
    pub fn new(game: &Match, serial: u32) -> Self {
        let definitions = &game.program().content.definitions;
        Self {
            serial,
            pickup_table_hash: game.bake().pickup_table_hash(),
            vehicle_ids: definitions.vehicles.keys().cloned().collect(),
            body_ids: definitions.bodies.keys().cloned().collect(),
            weapon_ids: definitions.weapons.keys().cloned().collect(),
            powerup_ids: definitions.powerups.keys().cloned().collect(),
            map_version: game.scripts.map_version,
            added: game.world().added_elements().clone(),
        }
    }

    /// Whether a reload has changed the map or the definitions since.
    pub fn is_stale(&self, game: &Match) -> bool {
        self.map_version != game.scripts.map_version
    }

    /// Returns [`Self::describe`] as JSON.
    pub fn to_json(&self, game: &Match) -> Value {
        json::to_value(self.describe(game))
    }

    /// Returns all of the scene, for a client that has none.
    pub fn describe<'a>(&'a self, game: &'a Match) -> Description<'a> {
        let program = game.program();
        let bake = game.bake();
        let definitions = &program.content.definitions;
        let baked = bake
            .elements()
            .filter_map(|element| Some((game.world().element_or_removed(element.id())?, element)));
        let added = self
            .added
            .iter()
            .map(|(index, element)| (*index, &**element));
        let mut description = Description {
            assets: BTreeMap::new(),
            elements: baked
                .chain(added)
                .filter_map(|(index, element)| SceneElement::of(index, element))
                .collect(),
            serial: self.serial,
            map_id: &program.map_id,
            name: program.map.file.name.as_ref().unwrap_or(&program.map_id),
            gametype: &program.gametype_id,
            tick_rate: program.gametype.tick_rate,
            rescue_command: definitions.game_defaults().rescue_command.as_deref(),
            vehicles: definitions
                .vehicles
                .iter()
                .map(|(id, vehicle)| VehicleInfo::of(id, vehicle))
                .collect(),
            bodies: definitions
                .bodies
                .iter()
                .map(|(id, body)| BodyInfo::of(id, body))
                .collect(),
            weapons: definitions
                .weapons
                .iter()
                .map(|(id, weapon)| WeaponInfo::of(id, weapon))
                .collect(),
            powerups: definitions
                .powerups
                .iter()
                .map(|(id, powerup)| PowerupInfo::of(id, powerup))
                .collect(),
            icons: definitions
                .icons
                .iter()
                .map(|(id, icon)| IconInfo {
                    id,
                    path: &icon.path,
                })
                .collect(),
            route: bake.route(),
            pickup_table: bake.pickup_table().collect(),
            pickup_table_hash: format!("{:016x}", self.pickup_table_hash),
        };
        description.assets = description.asset_versions(&program.content.packages);
        description
    }

    /// Returns the elements that have been added and removed during play since the last call, if
    /// there are any.
    pub fn changes(&mut self, game: &Match) -> Option<ElementChanges<'_>> {
        let now = game.world().added_elements();
        if Arc::ptr_eq(now, &self.added) {
            return None;
        }
        let before = std::mem::replace(&mut self.added, now.clone());
        let removed = not_in(&before, now).map(|(index, _)| index.number());
        let added = not_in(&self.added, &before)
            .filter_map(|(index, element)| SceneElement::of(*index, element));
        Some(ElementChanges {
            removed: removed.collect(),
            added: added.collect(),
        })
    }

    /// Returns [`Self::changes`] as JSON.
    pub fn catch_up(&mut self, game: &Match) -> Option<Value> {
        self.changes(game).map(json::to_value)
    }

    /// Lists the pickups that were added during play, which have no bit in the mask.
    pub(super) fn added_pickups(&self) -> impl Iterator<Item = ElementIndex> {
        self.added
            .iter()
            .filter(|(_, element)| element.descriptor.is_pickup)
            .map(|(index, _)| *index)
    }
}

/// Lists the elements that `others` does not have in the same version and under the same index.
fn not_in<'a>(
    elements: &'a AddedElements,
    others: &AddedElements,
) -> impl Iterator<Item = &'a (ElementIndex, Arc<BakedElement>)> + use<'a> {
    let known: FxHashSet<_> = others
        .iter()
        .map(|(index, element)| (*index, Arc::as_ptr(element)))
        .collect();
    elements
        .iter()
        .filter(move |(index, element)| !known.contains(&(*index, Arc::as_ptr(element))))
}

impl<'a> Description<'a> {
    /// Lists the meshes of the scene's elements, as `mod/path`.
    pub fn meshes(&self) -> BTreeSet<&str> {
        self.elements
            .iter()
            .filter_map(|element| element.render.mesh.as_deref())
            .collect()
    }

    /// Returns a hash of the models and textures of each mod that has a mesh here. It goes into
    /// their addresses, so that clients fetch only what has changed.
    fn asset_versions(&self, packages: &'a Packages) -> BTreeMap<&'a str, String> {
        let mut meshes = self.meshes();
        meshes.extend(self.vehicles.iter().filter_map(|vehicle| vehicle.mesh));
        meshes.extend(self.bodies.iter().filter_map(|body| body.mesh));
        let mut versions = BTreeMap::new();
        for (owner, _) in meshes.into_iter().filter_map(|mesh| mesh.split_once('/')) {
            if let Some(package) = packages.get(owner) {
                let version = || {
                    format!(
                        "{:016x}",
                        package.files.hash(|path| is_asset(path) || is_level(path))
                    )
                };
                versions.entry(&**package.name()).or_insert_with(version);
            }
        }
        versions
    }
}

impl<'a> SceneElement<'a> {
    fn of(index: ElementIndex, element: &'a BakedElement) -> Option<Self> {
        let is_goal = element
            .descriptor
            .get::<Checkpoint>()
            .is_some_and(|checkpoint| checkpoint.is_goal);
        Some(Self {
            render: element.render.as_ref()?,
            index: index.number(),
            id: element.id(),
            kind: &element.descriptor.kind,
            pickup_type: element
                .authored
                .keys::<RacePickup>()
                .and_then(|keys| keys.pickup_type.as_deref()),
            is_goal: is_goal.then_some(true),
        })
    }
}

impl<'a> VehicleInfo<'a> {
    fn of(id: &'a str, vehicle: &'a VehicleDefinition) -> Self {
        Self {
            id,
            drive: vehicle.drive,
            size: vehicle.size,
            top_speed: vehicle.top_speed,
            model: vehicle.visual.model,
            mesh: vehicle.mesh_asset.as_deref(),
        }
    }
}

impl<'a> BodyInfo<'a> {
    fn of(id: &'a str, body: &'a Body) -> Self {
        Self {
            id,
            height: body.height,
            crouch_height: body.height_when(true),
            radius: body.radius,
            health: body.health,
            armor: &body.armor,
            weapon: body.weapon.as_deref(),
            model: body.visual.model,
            mesh: body.mesh_asset.as_deref(),
            color: body.visual.color,
            first_person: body.visual.first_person,
        }
    }
}

impl<'a> WeaponInfo<'a> {
    fn of(id: &'a str, weapon: &'a Weapon) -> Self {
        let name = weapon.name.as_deref().unwrap_or(id);
        Self {
            id,
            name,
            color: weapon.color,
            splash: weapon.splash,
            range: weapon.range,
        }
    }
}

impl<'a> PowerupInfo<'a> {
    fn of(id: &'a str, powerup: &'a Powerup) -> Self {
        Self {
            id,
            name: powerup.name.as_deref().unwrap_or(id),
            color: powerup.color,
        }
    }
}
