//! Turning a BSP file's entities into map elements.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rapier3d::glamx::{Quat, Vec3};
use serde_json::{Value, json};

use super::Level;
use super::entities::Entity;
use super::geometry::{Builder, Collision, LAVA};
use super::lumps::{Bsp, Model, Read, UNITS};
use super::picture::Pictures;
use crate::{Definitions, Mesh, Name, limits};

/// How far a player's feet are below its origin, in metres.
const FEET: f32 = 24.0 / UNITS;
/// What the classnames of the games' items begin with.
const ITEM_PREFIXES: [&str; 4] = ["item_", "weapon_", "ammo_", "holdable_"];

pub struct Converter<'a> {
    builder: Builder<'a>,
    entities: &'a [Entity],
    by_name: BTreeMap<String, Vec<&'a Entity>>,
    definitions: &'a Definitions,
    /// The file as `mod/path`, and what tells this version of it from others.
    asset: &'a str,
    input: (String, u64),
    unknown: BTreeSet<String>,
    level: Level,
}

impl<'a> Converter<'a> {
    pub fn convert(bsp: &Bsp<'_>, definitions: &Definitions, asset: &str, input: (String, u64)) -> Read<Level> {
        let entities = &Entity::read_all(bsp.entities)?;
        let mut by_name = BTreeMap::<_, Vec<_>>::new();
        for (entity, name) in entities.iter().filter_map(|entity| Some((entity, entity.text("targetname")?))) {
            by_name.entry(name.to_lowercase()).or_default().push(entity);
        }
        let level = Level {
            name: entities[0].text("message").map(String::from),
            gravity: entities[0].number("gravity").map_or(25.0, |gravity| (gravity / UNITS).clamp(0.0, 200.0).into()),
            pictures: Pictures::new(bsp),
            ..Level::default()
        };
        let (builder, unknown) = (Builder::new(bsp), BTreeSet::new());
        Converter { builder, entities, by_name, definitions, asset, input, unknown, level }.run()
    }

    fn run(mut self) -> Read<Level> {
        self.add_model(0, Vec3::ZERO, &self.builder.bsp.model(0)?, json!({ "id": "world", "kind": "object" }))?;
        for (number, entity) in self.entities.iter().enumerate().skip(1) {
            self.add(number, entity).map_err(|cause| format!("entity {number}: {cause}"))?;
        }
        if !self.unknown.is_empty() {
            let names: Vec<String> = self.unknown.iter().map(|name| format!("`{name}`")).collect();
            self.level.notes.push(format!("no item is defined for {}, so the map goes without", names.join(", ")));
        }
        Ok(self.level)
    }

    fn add(&mut self, number: usize, entity: &'a Entity) -> Read<()> {
        let classname = entity.classname();
        let model = entity.text("model").and_then(|model| model.strip_prefix('*')?.parse().ok());
        match model.map(|index| self.builder.bsp.model(index)).transpose()? {
            _ if self.definitions.classname(&classname).is_some() => self.add_item(number, entity, &classname),
            Some(model) if classname.starts_with("trigger_") => self.add_trigger(number, entity, &model),
            Some(model) if classname == "func_door" => self.add_door(number, entity, &model)?,
            Some(model) => {
                self.add_model(
                    number,
                    entity.origin(),
                    &model,
                    json!({ "id": format!("brush_{number}"), "kind": "object" }),
                )?;
            }
            None if is_spawn_point(&classname) => {
                let has = |words: [&str; 2]| words.iter().any(|word| classname.contains(word));
                let team = has(["red", "alpha"]).then_some("red").or(has(["blue", "beta"]).then_some("blue"));
                self.level.elements.push(json!({
                    "id": format!("spawn_{number}"), "kind": "spawn_point", "position": feet(entity).to_array(),
                    "rotation": [0.0, entity.yaw(), 0.0], "team": team,
                }));
            }
            None if ITEM_PREFIXES.iter().any(|prefix| classname.starts_with(prefix)) && classname != "item_botroam" => {
                self.unknown.insert(classname);
            }
            None => {}
        }
        Ok(())
    }

    fn add_item(&mut self, number: usize, entity: &Entity, classname: &str) {
        let flags = [("notfree", "free"), ("notteam", "team"), ("notduel", "duel")].into_iter();
        let by_flag = flags.filter(|(key, _)| entity.number(key).is_some()).map(|(_, tag)| tag.to_owned());
        let excluded: Vec<String> =
            entity.words("not_gametype").chain(entity.words("!gametype")).chain(by_flag).collect();
        self.level.elements.push(json!({
            "id": format!("item_{number}"), "kind": "item", "classname": classname,
            "position": entity.origin().to_array(), "suspended": entity.has_flag(1).then_some(true),
            "count": entity.number("count").map(|count| f64::from(count).clamp(0.0, limits::COUNT)),
            "team": entity.text("team"), "gametypes": entity.words("gametype").collect::<Vec<_>>(),
            "notGametypes": excluded,
        }));
    }

    fn targets(&self, entity: &Entity) -> impl Iterator<Item = &'a Entity> {
        // Real maps have a few. The bound keeps a damaged one from taking the square of its entities.
        entity
            .text("target")
            .and_then(|name| self.by_name.get(&name.to_lowercase()))
            .into_iter()
            .flatten()
            .copied()
            .take(64)
    }

    fn add_trigger(&mut self, number: usize, trigger: &'a Entity, model: &Model) {
        // A plain trigger may leave the work to an entity that it targets.
        let is_agent =
            |target: &&Entity| ["target_push", "target_teleporter", "target_kill"].contains(&&*target.classname());
        let agent = self.targets(trigger).find(is_agent).filter(|_| trigger.classname() == "trigger_multiple");
        let (entity, classname) = (agent.unwrap_or(trigger), agent.unwrap_or(trigger).classname());
        let target = self.targets(entity).next();
        let own = match (&*classname, target) {
            ("trigger_push" | "target_push", Some(apex)) => {
                json!({ "kind": "jump_pad", "target": apex.origin().to_array() })
            }
            // The flag is for spectators' doors.
            ("trigger_teleport", _) if entity.has_flag(1) => return,
            ("trigger_teleport" | "target_teleporter", Some(exit)) => {
                json!({ "kind": "teleport", "target": feet(exit).to_array(), "yaw": exit.yaw() })
            }
            ("trigger_hurt", _) => json!({
                "kind": "hurt", "damage": entity.number("dmg").unwrap_or(5.0).clamp(0.0, 1e6), "render": false,
                "interval": if entity.has_flag(16) { 1.0 } else { 0.1 }, "enabled": !entity.has_flag(1),
            }),
            ("target_kill", _) => json!({ "kind": "hurt", "damage": 1e6, "render": false }),
            ("trigger_push" | "trigger_teleport", None) => {
                return self
                    .level
                    .notes
                    .push(format!("entity {number}, a `{classname}`, has no target and is left out"));
            }
            _ => return,
        };
        let id = format!("{}_{number}", own["kind"].as_str().unwrap_or_default());
        self.add_volume(id, trigger.origin(), model.bounds, own);
    }

    fn add_volume(&mut self, id: String, origin: Vec3, (low, high): (Vec3, Vec3), mut element: Value) {
        let (position, scale) = (origin + low.midpoint(high), (high - low).max(Vec3::splat(0.01)));
        json_patch::merge(
            &mut element,
            &json!({ "id": id, "position": position.to_array(), "scale": scale.to_array() }),
        );
        self.level.elements.push(element);
    }

    /// Buttons do nothing here, so every door opens for whoever comes near.
    fn add_door(&mut self, number: usize, entity: &Entity, model: &Model) -> Read<()> {
        let direction = match entity.angle() {
            -1.0 => Vec3::Y,
            -2.0 => Vec3::NEG_Y,
            angle => Quat::from_rotation_y(angle.to_radians()) * Vec3::X,
        };
        let lip = entity.text("lip").map_or(8.0, |_| entity.number("lip").unwrap_or_default()) / UNITS;
        let distance = direction.abs().dot(model.bounds.1 - model.bounds.0) - lip;
        let (id, slide) = (format!("door_{number}"), direction * distance);
        // One that starts open waits for a button to shut it.
        if entity.has_flag(1) {
            return self.add_model(number, entity.origin() + slide, model, json!({ "id": id, "kind": "object" }));
        }
        let seconds = (distance.abs() * UNITS / entity.number("speed").unwrap_or(400.0).abs()).min(60.0);
        let door =
            json!({ "id": id, "kind": "door", "slide": slide.to_array(), "seconds": seconds, "automatic": true });
        self.add_model(number, entity.origin(), model, door)
    }

    /// Adds `element` with a model's solid and picture, and the model's clip brushes and pools beside it.
    fn add_model(&mut self, number: usize, position: Vec3, model: &Model, mut element: Value) -> Read<()> {
        let geometry = self.builder.build(model)?;
        let id = element["id"].as_str().unwrap_or_default().to_owned();
        let (blocks, is_drawn) = (!geometry.solid.triangles.is_empty(), !geometry.picture.is_empty());
        if blocks || is_drawn {
            let mesh = self.add_mesh(format!("{number}.glb"), geometry.solid);
            let own = json!({
                "position": position.to_array(), "mesh": mesh, "collision": blocks, "render": is_drawn,
                "visual": { "emission": 0.35 },
            });
            json_patch::merge(&mut element, &own);
            self.level.elements.push(element.clone());
            self.level.pictures.insert(mesh, geometry.picture);
        }
        if !geometry.clip.triangles.is_empty() && element["kind"] == "object" {
            let mesh = self.add_mesh(format!("{number}-clip"), geometry.clip);
            self.level.elements.push(json!({
                "id": format!("{id}_clip"), "kind": "object", "position": position.to_array(), "mesh": mesh,
                "clip": true, "render": false,
            }));
        }
        for (at, (contents, (low, high))) in geometry.pools.into_iter().enumerate() {
            let pool = json!({ "kind": "hurt", "damage": if contents & LAVA == 0 { 10 } else { 30 }, "interval": 0.7, "render": false });
            // Its top is lowered, so that it spares those who stand on a floor that is level with it.
            self.add_volume(format!("{id}_pool_{at}"), position, (low, high - Vec3::Y * 0.05), pool);
        }
        Ok(())
    }

    fn add_mesh(&mut self, name: String, Collision { vertices, triangles, hulls }: Collision) -> Name {
        let mut mesh =
            Mesh::new(format!("{}/{name}", self.asset).into(), vertices, triangles, vec![self.input.clone()]);
        mesh.hulls = hulls;
        // It is built here, so that the tick which takes in a reload does not have to.
        drop(mesh.shape(Vec3::ONE));
        self.level.meshes.push_mut(Arc::new(mesh)).asset.clone()
    }
}

fn is_spawn_point(classname: &str) -> bool {
    (classname.starts_with("info_player_") && classname != "info_player_intermission")
        || (classname.starts_with("team_ctf_") && !classname.ends_with("flag"))
}

fn feet(entity: &Entity) -> Vec3 {
    entity.origin() - Vec3::Y * FEET
}
