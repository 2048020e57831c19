//! The part of a match that a client needs once: what there is to draw.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value, json};

use crate::content::{BakedElement, Name, Role, json};
use crate::host::Match;
use crate::mods::{is_asset, is_level};
use crate::sim::ElementIndex;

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
        let (program, bake) = (&game.scripts.program, &game.scripts.bake);
        let baked = bake.elements().filter_map(|element| Some((game.sim.slot_of(&element.authored.id)?, element)));
        let added = self.added.iter().map(|(index, element)| (*index, &**element));
        let elements: Vec<Value> = baked.chain(added).filter_map(|(index, element)| describe(index, element)).collect();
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
        let meshes =
            elements.iter().chain(&vehicles).chain(&bodies).filter_map(|it| it["mesh"].as_str()?.split_once('/'));
        let owners: std::collections::BTreeSet<&str> = meshes.map(|(owner, _)| owner).collect();
        let assets = owners.into_iter().filter_map(|owner| {
            Some((
                owner,
                format!(
                    "{:016x}",
                    program.content.packages.get(owner)?.files.hash(|path| is_asset(path) || is_level(path))
                ),
            ))
        });
        json!({
            "serial": self.serial,
            "mapId": program.map_id,
            "name": program.map.file.name.as_ref().unwrap_or(&program.map_id),
            "gametype": program.gametype_id,
            "tickRate": program.gametype.tick_rate,
            "assets": assets.collect::<Value>(),
            "elements": elements,
            "vehicles": vehicles,
            "bodies": bodies,
            "weapons": weapons.collect::<Value>(),
            "powerups": powerups.collect::<Value>(),
            "route": bake.route(),
            "pickupTable": bake.pickup_table().collect::<Vec<_>>(),
            "pickupTableHash": format!("{:016x}", bake.pickup_table_hash()),
        })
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
        let added = added.filter_map(|(index, element)| describe(*index, element));
        Some(json!({ "removed": removed.collect::<Value>(), "added": added.collect::<Value>() }))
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

/// An element's render descriptor, with what a client needs to tell it from the others.
fn describe(index: ElementIndex, element: &BakedElement) -> Option<Value> {
    let mut entry = json::to_value(element.render.as_ref()?);
    entry["index"] = index.number().into();
    entry["id"] = json!(element.authored.id);
    entry["kind"] = json!(element.authored.kind);
    if let Some(pickup_type) = &element.authored.pickup_type {
        entry["pickupType"] = json!(pickup_type);
    }
    if let Role::Checkpoint { is_goal: true, .. } = element.descriptor.role {
        entry["isGoal"] = true.into();
    }
    Some(entry)
}
