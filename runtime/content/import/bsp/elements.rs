//! Turning a BSP file's entities into map elements.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rapier3d::glamx::{Quat, Vec3};
use serde_json::{Value, json};

use super::Level;
use super::entities::Entity;
use super::geometry::{Collision, GeometryBuilder, Liquid, Pool};
use super::lumps::{Bounds, Bsp, Model, UNITS_PER_METRE};
use super::picture::Pictures;
use crate::{Definitions, Mesh, Name, limits};

/// The first entity and the first model are the world itself.
const WORLD: usize = 0;
// Gravity is in metres a second squared.
const DEFAULT_GRAVITY: f64 = 25.0;
const MAX_GRAVITY: f32 = 200.0;
/// How far a player's origin is above its feet, in metres.
const ORIGIN_HEIGHT: f32 = 24.0 / UNITS_PER_METRE;
/// How much a model glows by itself. Its picture already holds the level's light.
const MODEL_EMISSION: f64 = 0.35;

/// The classnames of the games' items begin with one of these.
const ITEM_PREFIXES: [&str; 4] = ["item_", "weapon_", "ammo_", "holdable_"];
/// Each of these keys keeps an item out of the gametypes that have the tag beside it.
const EXCLUDING_KEYS: [(&str, &str); 3] = [
    ("notfree", "free"),
    ("notteam", "team"),
    ("notduel", "duel"),
];

// These are bits of `spawnflags`, whose meaning depends on the entity's classname.
const ITEM_SUSPENDED: u32 = 1;
const TELEPORT_FOR_SPECTATORS: u32 = 1;
const HURT_STARTS_OFF: u32 = 1;
const HURT_SLOW: u32 = 16;
const DOOR_STARTS_OPEN: u32 = 1;

/// The most targets of one entity that count. Real maps have a few, but a damaged one could take
/// quadratic time.
const MAX_TARGETS: usize = 64;
/// The least size of a trigger along each axis, in metres.
const MIN_VOLUME_SIZE: f32 = 0.01;

const DEFAULT_HURT_DAMAGE: f32 = 5.0;
const LETHAL_DAMAGE: f32 = 1e6;
const LAVA_DAMAGE: u32 = 30;
const SLIME_DAMAGE: u32 = 10;
// An interval is the time between two hits, in seconds.
const HURT_INTERVAL: f64 = 0.1;
const SLOW_HURT_INTERVAL: f64 = 1.0;
const POOL_INTERVAL: f64 = 0.7;
/// How far the top of a pool is lowered, in metres. This spares a player on a floor that is level
/// with the pool.
const POOL_TOP_MARGIN: f32 = 0.05;

// These two values of a door's `angle` are not headings.
const ANGLE_UP: f32 = -1.0;
const ANGLE_DOWN: f32 = -2.0;
/// How much of an open door still sticks out, in Quake's units.
const DEFAULT_DOOR_LIP: f32 = 8.0;
/// How fast a door moves, in Quake's units a second.
const DEFAULT_DOOR_SPEED: f32 = 400.0;
const MAX_DOOR_SECONDS: f32 = 60.0;

/// The file from which a level is read.
pub(super) struct SourceFile<'a> {
    /// The BSP file as `mod/path`. The names of the level's meshes begin with this.
    pub(super) asset: &'a str,
    /// The path of the `.bsp` or `.pk3` file inside its mod.
    pub(super) path: &'a str,
    /// The hash of that file, which tells this version of it from others.
    pub(super) hash: u64,
}

/// Converts the world and all the entities of a BSP file.
pub(super) fn convert(
    bsp: &Bsp<'_>,
    definitions: &Definitions,
    file: SourceFile<'_>,
) -> Result<Level, String> {
    let entities = Entity::read_all(bsp.entities)?;
    let world = &entities[WORLD];
    let level = Level {
        name: world.text("message").map(String::from),
        gravity: gravity_of(world),
        pictures: Pictures::new(bsp),
        ..Level::default()
    };
    let mut converter = Converter {
        bsp,
        definitions,
        file,
        geometry_builder: GeometryBuilder::new(bsp),
        by_target_name: index_by_target_name(&entities),
        undefined_items: BTreeSet::new(),
        level,
    };

    converter.add_model(
        WORLD,
        Vec3::ZERO,
        &bsp.model(WORLD)?,
        json!({ "id": "world", "kind": "object" }),
    )?;
    for (number, entity) in entities.iter().enumerate().skip(1) {
        converter
            .add_entity(number, entity)
            .map_err(|cause| format!("entity {number}: {cause}"))?;
    }
    Ok(converter.finish())
}

fn gravity_of(world: &Entity) -> f64 {
    match world.number("gravity") {
        Some(gravity) => (gravity / UNITS_PER_METRE).clamp(0.0, MAX_GRAVITY).into(),
        None => DEFAULT_GRAVITY,
    }
}

fn index_by_target_name(entities: &[Entity]) -> BTreeMap<String, Vec<&Entity>> {
    let mut index: BTreeMap<String, Vec<&Entity>> = BTreeMap::new();
    for entity in entities {
        if let Some(name) = entity.text("targetname") {
            index.entry(name.to_lowercase()).or_default().push(entity);
        }
    }
    index
}

/// Builds a [`Level`]. In its methods, `number` is an entity's place in the entity table, which
/// becomes part of its id.
struct Converter<'a> {
    bsp: &'a Bsp<'a>,
    definitions: &'a Definitions,
    file: SourceFile<'a>,
    geometry_builder: GeometryBuilder<'a>,
    /// The entities that have a `targetname`, by that name in lower case.
    by_target_name: BTreeMap<String, Vec<&'a Entity>>,
    /// The classnames that look like items, but that no mod defines.
    undefined_items: BTreeSet<String>,
    level: Level,
}

impl<'a> Converter<'a> {
    fn finish(mut self) -> Level {
        if !self.undefined_items.is_empty() {
            let names: Vec<String> = self
                .undefined_items
                .iter()
                .map(|name| format!("`{name}`"))
                .collect();
            self.level.notes.push(format!(
                "no item is defined for {}, so the map goes without",
                names.join(", ")
            ));
        }
        self.level
    }

    fn add_entity(&mut self, number: usize, entity: &'a Entity) -> Result<(), String> {
        let classname = entity.classname();
        let model = match model_index(entity) {
            Some(index) => Some(self.bsp.model(index)?),
            None => None,
        };
        if self.definitions.classname(&classname).is_some() {
            self.add_item(number, entity, &classname);
        } else if let Some(model) = model {
            if classname.starts_with("trigger_") {
                self.add_trigger(number, entity, &model);
            } else if classname == "func_door" {
                self.add_door(number, entity, &model)?;
            } else {
                let object = json!({ "id": format!("brush_{number}"), "kind": "object" });
                self.add_model(number, entity.origin(), &model, object)?;
            }
        } else if is_spawn_point(&classname) {
            self.add_spawn_point(number, entity, &classname);
        } else if looks_like_item(&classname) {
            self.undefined_items.insert(classname);
        }
        Ok(())
    }

    fn add_spawn_point(&mut self, number: usize, entity: &Entity, classname: &str) {
        self.level.elements.push(json!({
            "id": format!("spawn_{number}"),
            "kind": "spawn_point",
            "position": feet_position(entity).to_array(),
            "rotation": [0.0, entity.yaw(), 0.0],
            "team": team_of(classname),
        }));
    }

    fn add_item(&mut self, number: usize, entity: &Entity, classname: &str) {
        let gametypes: Vec<String> = entity.words("gametype").collect();
        let mut not_gametypes: Vec<String> = entity.words("not_gametype").collect();
        not_gametypes.extend(entity.words("!gametype"));
        for (key, tag) in EXCLUDING_KEYS {
            if entity.number(key).is_some() {
                not_gametypes.push(tag.to_owned());
            }
        }
        let suspended = if entity.has_flag(ITEM_SUSPENDED) {
            Some(true)
        } else {
            None
        };
        let count = entity
            .number("count")
            .map(|count| f64::from(count).clamp(0.0, limits::COUNT));
        self.level.elements.push(json!({
            "id": format!("item_{number}"),
            "kind": "item",
            "classname": classname,
            "position": entity.origin().to_array(),
            "suspended": suspended,
            "count": count,
            "team": entity.text("team"),
            "gametypes": gametypes,
            "notGametypes": not_gametypes,
        }));
    }

    /// Returns the entities that an entity's `target` names, in file order.
    fn targets(&self, entity: &Entity) -> &[&'a Entity] {
        let Some(name) = entity.text("target") else {
            return &[];
        };
        let Some(targets) = self.by_target_name.get(&name.to_lowercase()) else {
            return &[];
        };
        &targets[..targets.len().min(MAX_TARGETS)]
    }

    /// Returns the entity that says what a trigger does. A `trigger_multiple` leaves that to one of
    /// its targets.
    fn action_of(&self, trigger: &'a Entity) -> &'a Entity {
        if trigger.classname() == "trigger_multiple" {
            for &target in self.targets(trigger) {
                if matches!(
                    &*target.classname(),
                    "target_push" | "target_teleporter" | "target_kill"
                ) {
                    return target;
                }
            }
        }
        trigger
    }

    fn add_trigger(&mut self, number: usize, trigger: &'a Entity, model: &Model) {
        let action = self.action_of(trigger);
        let classname = action.classname();
        if classname == "trigger_teleport" && action.has_flag(TELEPORT_FOR_SPECTATORS) {
            return;
        }
        let target = self.targets(action).first().copied();
        let element = match (&*classname, target) {
            ("trigger_push" | "target_push", Some(apex)) => {
                json!({ "kind": "jump_pad", "target": apex.origin().to_array() })
            }
            ("trigger_teleport" | "target_teleporter", Some(exit)) => {
                json!({ "kind": "teleport", "target": feet_position(exit).to_array(), "yaw": exit.yaw() })
            }
            ("trigger_hurt", _) => hurt_element(action),
            ("target_kill", _) => {
                json!({ "kind": "hurt", "damage": LETHAL_DAMAGE, "render": false })
            }
            ("trigger_push" | "trigger_teleport", None) => {
                self.level.notes.push(format!(
                    "entity {number}, a `{classname}`, has no target and is left out"
                ));
                return;
            }
            _ => return,
        };
        let id = format!("{}_{number}", element["kind"].as_str().unwrap_or_default());
        self.add_volume(id, trigger.origin(), model.bounds, element);
    }

    /// Adds `element` so that it fills `bounds`, which are relative to `origin`.
    fn add_volume(&mut self, id: String, origin: Vec3, bounds: Bounds, mut element: Value) {
        let position = origin + bounds.min.midpoint(bounds.max);
        let scale = (bounds.max - bounds.min).max(Vec3::splat(MIN_VOLUME_SIZE));
        let placement =
            json!({ "id": id, "position": position.to_array(), "scale": scale.to_array() });
        json_patch::merge(&mut element, &placement);
        self.level.elements.push(element);
    }

    /// Adds a sliding door. Buttons are not converted, so every door opens for whoever comes near.
    fn add_door(&mut self, number: usize, entity: &Entity, model: &Model) -> Result<(), String> {
        let id = format!("door_{number}");
        let direction = door_direction(entity);
        let distance = direction.abs().dot(model.bounds.max - model.bounds.min) - door_lip(entity);
        let slide = direction * distance;
        // Only a button could close a door that starts open, so it becomes an object in its open
        // position.
        if entity.has_flag(DOOR_STARTS_OPEN) {
            return self.add_model(
                number,
                entity.origin() + slide,
                model,
                json!({ "id": id, "kind": "object" }),
            );
        }
        let speed = entity.number("speed").unwrap_or(DEFAULT_DOOR_SPEED).abs();
        let seconds = (distance.abs() * UNITS_PER_METRE / speed).min(MAX_DOOR_SECONDS);
        let door = json!({
            "id": id,
            "kind": "door",
            "slide": slide.to_array(),
            "seconds": seconds,
            "automatic": true,
        });
        self.add_model(number, entity.origin(), model, door)
    }

    /// Adds `element` with a model's solid and picture. The model's player clip and pools become
    /// further elements.
    fn add_model(
        &mut self,
        number: usize,
        position: Vec3,
        model: &Model,
        mut element: Value,
    ) -> Result<(), String> {
        let geometry = self.geometry_builder.build(model)?;
        let id = element["id"].as_str().unwrap_or_default().to_owned();
        let is_object = element["kind"] == "object";
        let is_solid = !geometry.solid.triangles.is_empty();
        let is_drawn = !geometry.picture.is_empty();
        if is_solid || is_drawn {
            let mesh = self.add_mesh(&format!("{number}.glb"), geometry.solid);
            let model_keys = json!({
                "position": position.to_array(),
                "mesh": mesh,
                "collision": is_solid,
                "render": is_drawn,
                "visual": { "emission": MODEL_EMISSION },
            });
            json_patch::merge(&mut element, &model_keys);
            self.level.elements.push(element);
            self.level.pictures.insert(mesh, geometry.picture);
        }
        // A door gets no player clip, because that would stay behind when the door moves.
        if is_object && !geometry.clip.triangles.is_empty() {
            let mesh = self.add_mesh(&format!("{number}-clip"), geometry.clip);
            self.level.elements.push(json!({
                "id": format!("{id}_clip"),
                "kind": "object",
                "position": position.to_array(),
                "mesh": mesh,
                "clip": true,
                "render": false,
            }));
        }
        for (index, pool) in geometry.pools.iter().enumerate() {
            self.add_pool(format!("{id}_pool_{index}"), position, pool);
        }
        Ok(())
    }

    fn add_pool(&mut self, id: String, origin: Vec3, pool: &Pool) {
        let damage = match pool.liquid {
            Liquid::Lava => LAVA_DAMAGE,
            Liquid::Slime => SLIME_DAMAGE,
        };
        let element =
            json!({ "kind": "hurt", "damage": damage, "interval": POOL_INTERVAL, "render": false });
        let bounds = Bounds {
            min: pool.bounds.min,
            max: pool.bounds.max - Vec3::Y * POOL_TOP_MARGIN,
        };
        self.add_volume(id, origin, bounds, element);
    }

    /// Adds a mesh to the level, and returns the name by which elements refer to it.
    fn add_mesh(&mut self, name: &str, collision: Collision) -> Name {
        let asset: Name = format!("{}/{name}", self.file.asset).into();
        let inputs = vec![(self.file.path.to_owned(), self.file.hash)];
        let mut mesh = Mesh::new(
            asset.clone(),
            collision.vertices,
            collision.triangles,
            inputs,
        );
        mesh.hulls = collision.hulls;
        // The mesh caches its collision shape. Building that now saves time in the tick that
        // applies a reload.
        mesh.shape(Vec3::ONE);
        self.level.meshes.push(Arc::new(mesh));
        asset
    }
}

/// Returns the index of an entity's model, which is written as in `*3`. Any other `model` is the
/// name of a file.
fn model_index(entity: &Entity) -> Option<usize> {
    entity.text("model")?.strip_prefix('*')?.parse().ok()
}

fn is_spawn_point(classname: &str) -> bool {
    (classname.starts_with("info_player_") && classname != "info_player_intermission")
        || (classname.starts_with("team_ctf_") && !classname.ends_with("flag"))
}

fn looks_like_item(classname: &str) -> bool {
    // An `item_botroam` is only a hint for the games' bots.
    ITEM_PREFIXES
        .iter()
        .any(|prefix| classname.starts_with(prefix))
        && classname != "item_botroam"
}

/// Returns the team of a spawn point. Warsow calls its teams alpha and beta.
fn team_of(classname: &str) -> Option<&'static str> {
    if classname.contains("red") || classname.contains("alpha") {
        Some("red")
    } else if classname.contains("blue") || classname.contains("beta") {
        Some("blue")
    } else {
        None
    }
}

/// Returns where the feet are of a player who is placed at this entity.
fn feet_position(entity: &Entity) -> Vec3 {
    entity.origin() - Vec3::Y * ORIGIN_HEIGHT
}

fn hurt_element(trigger: &Entity) -> Value {
    let damage = trigger
        .number("dmg")
        .unwrap_or(DEFAULT_HURT_DAMAGE)
        .clamp(0.0, LETHAL_DAMAGE);
    let interval = if trigger.has_flag(HURT_SLOW) {
        SLOW_HURT_INTERVAL
    } else {
        HURT_INTERVAL
    };
    json!({
        "kind": "hurt",
        "damage": damage,
        "render": false,
        "interval": interval,
        "enabled": !trigger.has_flag(HURT_STARTS_OFF),
    })
}

fn door_direction(door: &Entity) -> Vec3 {
    match door.angle() {
        ANGLE_UP => Vec3::Y,
        ANGLE_DOWN => Vec3::NEG_Y,
        heading => Quat::from_rotation_y(heading.to_radians()) * Vec3::X,
    }
}

/// Returns how much of an open door still sticks out, in metres.
fn door_lip(door: &Entity) -> f32 {
    // `Entity::number` treats zero as missing, but a lip of zero is not the default.
    let lip = if door.text("lip").is_some() {
        door.number("lip").unwrap_or(0.0)
    } else {
        DEFAULT_DOOR_LIP
    };
    lip / UNITS_PER_METRE
}
