//! The part of a match that a client needs once: what there is to draw.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::Serialize;
use serde_json::{Value, json};

use crate::Match;
use modloom_content::{BakedElement, ElementKind, Name, RenderDescriptor, Role, json};
use modloom_mods::{is_asset, is_level};
use modloom_sim::ElementIndex;

/// One version of a match's map and definitions, as clients know it.
pub struct Scene {
    /// Tells this scene from those before it. Snapshots name the one that they belong to.
    pub(super) serial: u32,
    pub(super) pickup_table_hash: [u8; 8],
    /// The ids of the definitions, in order. Snapshots name them by their place here.
    pub(super) vehicle_ids: Vec<Name>,
    pub(super) body_ids: Vec<Name>,
    pub(super) weapon_ids: Vec<Name>,
    pub(super) powerup_ids: Vec<Name>,
    map_version: u64,
    added_version: u64,
    /// The elements that were added during play, as clients last heard of them.
    added: BTreeMap<ElementIndex, Arc<BakedElement>>,
}

/// A whole scene, ready to be written. Its elements are borrowed, since there may be very many.
#[derive(Serialize)]
pub struct Description<'a> {
    /// The version of the models and textures of each mod that the scene draws from.
    pub assets: BTreeMap<&'a str, String>,
    elements: Vec<Drawn<'a>>,
    #[serde(flatten)]
    rest: Value,
}

/// An element's render descriptor, with what a client needs to tell it from the others.
#[serde_with::skip_serializing_none]
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Drawn<'a> {
    #[serde(flatten)]
    render: &'a RenderDescriptor,
    index: u32,
    id: &'a str,
    kind: ElementKind,
    pickup_type: Option<&'a str>,
    is_goal: Option<bool>,
}

impl Description<'_> {
    /// The meshes of its elements, as `mod/path`.
    pub fn meshes(&self) -> BTreeSet<&str> {
        self.elements.iter().filter_map(|element| element.render.mesh.as_deref()).collect()
    }
}

impl Scene {
    /// The match's scene as it is now.
    pub fn new(game: &Match, serial: u32) -> Self {
        let (scripts, definitions) = (&game.scripts, &game.scripts.program.content.definitions);
        Self {
            serial,
            pickup_table_hash: scripts.bake.pickup_table_hash().to_be_bytes(),
            vehicle_ids: definitions.vehicles.keys().cloned().collect(),
            body_ids: definitions.bodies.keys().cloned().collect(),
            weapon_ids: definitions.weapons.keys().cloned().collect(),
            powerup_ids: definitions.powerups.keys().cloned().collect(),
            map_version: scripts.map_version,
            added_version: scripts.added_version,
            added: added(game),
        }
    }

    /// Whether a reload has changed the map or the definitions since.
    pub fn is_stale(&self, game: &Match) -> bool {
        self.map_version != game.scripts.map_version
    }

    /// All of it, for a client that has none.
    pub fn to_json(&self, game: &Match) -> Value {
        json::to_value(self.describe(game))
    }

    pub fn describe<'a>(&'a self, game: &'a Match) -> Description<'a> {
        let (program, bake) = (&game.scripts.program, &game.scripts.bake);
        let baked = bake.elements().filter_map(|element| Some((game.sim.slot_of(&element.authored.id)?, element)));
        let added = self.added.iter().map(|(index, element)| (*index, &**element));
        let elements: Vec<Drawn<'_>> =
            baked.chain(added).filter_map(|(index, element)| drawn(index, element)).collect();
        let vehicles = program.content.definitions.vehicles.iter().map(|(id, it)| {
            json!({ "id": id, "drive": it.drive, "size": it.size, "topSpeed": it.top_speed, "model": it.visual.model, "mesh": it.mesh_asset })
        });
        let vehicles: Vec<Value> = vehicles.collect();
        let definitions = &program.content.definitions;
        let bodies = definitions.bodies.iter().map(|(id, it)| {
            json!({
                "id": id, "height": it.height, "crouchHeight": it.height_when(true), "radius": it.radius, "health": it.health,
                "armor": it.armor, "weapon": it.weapon, "model": it.visual.model, "mesh": it.mesh_asset,
                "color": it.visual.color, "firstPerson": it.visual.first_person,
            })
        });
        let bodies: Vec<Value> = bodies.collect();
        let weapons = definitions.weapons.iter().map(|(id, it)| {
            json!({ "id": id, "name": it.name.as_deref().unwrap_or(id), "color": it.color, "splash": it.splash, "range": it.range })
        });
        let powerups = definitions
            .powerups
            .iter()
            .map(|(id, it)| json!({ "id": id, "name": it.name.as_deref().unwrap_or(id), "color": it.color }));

        // A mod's hash of its models and textures goes into their addresses, so that clients fetch only what changed.
        let of_elements = elements.iter().filter_map(|element| element.render.mesh.as_deref());
        let of_definitions = vehicles.iter().chain(&bodies).filter_map(|it| it["mesh"].as_str());
        let mut assets = BTreeMap::new();
        for (owner, _) in of_elements.chain(of_definitions).filter_map(|mesh| mesh.split_once('/')) {
            if let Some(package) = program.content.packages.get(owner) {
                let version = || format!("{:016x}", package.files.hash(|path| is_asset(path) || is_level(path)));
                assets.entry(&**package.name()).or_insert_with(version);
            }
        }
        let rest = json!({
            "serial": self.serial,
            "mapId": program.map_id,
            "name": program.map.file.name.as_ref().unwrap_or(&program.map_id),
            "gametype": program.gametype_id,
            "tickRate": program.gametype.tick_rate,
            "vehicles": vehicles,
            "bodies": bodies,
            "weapons": weapons.collect::<Value>(),
            "powerups": powerups.collect::<Value>(),
            "route": bake.route(),
            "pickupTable": bake.pickup_table().collect::<Vec<_>>(),
            "pickupTableHash": format!("{:016x}", bake.pickup_table_hash()),
        });
        Description { assets, elements, rest }
    }

    /// The elements that scripts have added and removed during play since the last call, if there are any.
    pub fn catch_up(&mut self, game: &Match) -> Option<Value> {
        if std::mem::replace(&mut self.added_version, game.scripts.added_version) == self.added_version {
            return None;
        }
        let (before, now) = (std::mem::replace(&mut self.added, added(game)), &self.added);
        let lacks = |side: &BTreeMap<_, Arc<BakedElement>>, index, element| {
            side.get(index).is_none_or(|own| !Arc::ptr_eq(own, element))
        };
        let removed =
            before.iter().filter(|(index, element)| lacks(now, *index, *element)).map(|(index, _)| index.number());
        let added = now.iter().filter(|(index, element)| lacks(&before, *index, *element));
        let added = added.filter_map(|(index, element)| drawn(*index, element));
        Some(json!({ "removed": removed.collect::<Value>(), "added": added.collect::<Vec<_>>() }))
    }

    /// The pickups that were added during play, which have no bit in the mask.
    pub(super) fn added_pickups(&self) -> impl Iterator<Item = ElementIndex> {
        self.added.iter().filter(|(_, element)| element.descriptor.is_pickup()).map(|(index, _)| *index)
    }
}

fn added(game: &Match) -> BTreeMap<ElementIndex, Arc<BakedElement>> {
    game.scripts
        .added_elements()
        .filter_map(|element| Some((game.sim.slot_of(&element.authored.id)?, element.clone())))
        .collect()
}

fn drawn(index: ElementIndex, element: &BakedElement) -> Option<Drawn<'_>> {
    Some(Drawn {
        render: element.render.as_ref()?,
        index: index.number(),
        id: &element.authored.id,
        kind: element.authored.kind,
        pickup_type: element.authored.pickup_type.as_deref(),
        is_goal: matches!(element.descriptor.role, Role::Checkpoint { is_goal: true, .. }).then_some(true),
    })
}
