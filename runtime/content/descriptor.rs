//! Baked authoritative descriptors: the only data from which the simulation grants anything.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::effect::EffectParameters;
use super::element::MarkerType;
use super::{Effect, ElementKind, Mesh, Name, Respawn, Scope, Service, Shape, Take, Vector};

/// A validated element, as the simulation knows it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Descriptor {
    /// Unique in the map.
    pub id: Name,
    /// What it is.
    pub kind: ElementKind,
    pub position: Vector,
    pub rotation: Option<Vector>,
    /// Full extents; for a mesh, a factor.
    pub size: Vector,
    pub shape: Option<Shape>,
    pub tags: Vec<String>,
    pub enabled: bool,
    pub role: Role,
}

/// What an element does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Role {
    /// Nothing. It has no authoritative JSON, and is known to the simulation only so that scripts can move and hide it.
    Decoration,
    RacePickup(RacePickup),
    Checkpoint {
        next: Option<Name>,
        is_goal: bool,
        vehicle_id: Option<Name>,
    },
    Marker(MarkerType),
    SpawnPoint {
        vehicle_id: Option<Name>,
        team: Option<Name>,
    },
    Object {
        shape: ObjectShape,
        movable: bool,
        clip: bool,
    },
    Vehicle {
        vehicle_id: Name,
        locked: bool,
    },
    Item(Item),
    Character {
        body: Name,
        stays: bool,
    },
    Door(Door),
    Container {
        open: bool,
        locked: bool,
        items: Vec<Arc<Descriptor>>,
    },
    Garage {
        service: Service,
        still_speed: f64,
    },
    JumpPad {
        target: Vector,
    },
    Teleport {
        target: Vector,
        yaw: Option<f64>,
    },
    Hurt {
        damage: f64,
        interval: f64,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Item {
    /// The id of its definition, and never an alias.
    pub classname: Name,
    pub category: Option<Name>,
    /// The definition's effects with this item's `count`.
    pub effects: Vec<Effect>,
    pub take: Take,
    pub count: Option<f64>,
    pub team: Option<Name>,
    pub gametypes: Vec<Name>,
    pub not_gametypes: Vec<Name>,
}

impl Item {
    pub fn new(classname: Name, effects: Vec<Effect>, take: Take) -> Self {
        let (category, count, team, gametypes, not_gametypes) = Default::default();
        Self { classname, category, effects, take, count, team, gametypes, not_gametypes }
    }

    /// The weapon that it gives.
    pub fn weapon(&self) -> Option<&Name> {
        self.effects.iter().find_map(Effect::weapon)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Door {
    pub shape: ObjectShape,
    pub open: bool,
    pub locked: bool,
    pub seconds: f64,
    pub slide: Option<Vector>,
    pub automatic: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RacePickup {
    pub pickup_type: Name,
    pub effect: EffectParameters,
    /// The type's effects with this pickup's parameters.
    pub effects: Vec<Effect>,
    pub respawn: Respawn,
    /// Whether `respawn` is the pickup's own, and so appears in the baked JSON.
    pub own_respawn: bool,
    pub scope: Option<Scope>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ObjectShape {
    Box,
    Sphere,
    Cylinder,
    Ramp,
    Mesh(Arc<Mesh>),
}

impl Descriptor {
    /// The pickup, if this is one that can be taken.
    pub fn race_pickup(&self) -> Option<&RacePickup> {
        match &self.role {
            Role::RacePickup(pickup) => Some(pickup),
            _ => None,
        }
    }

    pub fn item(&self) -> Option<&Item> {
        if let Role::Item(item) = &self.role { Some(item) } else { None }
    }

    /// Whether it is a race pickup or an item that can be taken.
    pub fn is_pickup(&self) -> bool {
        matches!(self.role, Role::RacePickup(_) | Role::Item(_))
    }

    /// The form of its solid, if it blocks.
    pub fn solid(&self) -> Option<&ObjectShape> {
        match &self.role {
            Role::Object { shape, .. } | Role::Door(Door { shape, .. }) => Some(shape),
            Role::Container { .. } => Some(&ObjectShape::Box),
            _ => None,
        }
    }

    /// The shape that the map gives it.
    pub fn shape_mut(&mut self) -> Option<&mut ObjectShape> {
        match &mut self.role {
            Role::Object { shape, .. } | Role::Door(Door { shape, .. }) => Some(shape),
            _ => None,
        }
    }

    /// An item that is no element of the map: one in a container, or a dropped weapon.
    pub fn loose(id: Name, item: Item) -> Self {
        let (position, rotation, shape, tags) = Default::default();
        let (kind, size, role) = (ElementKind::Item, Vector::splat(1.0), Role::Item(item));
        Self { id, kind, position, rotation, size, shape, tags, enabled: true, role }
    }

    /// The entry in `authoritative.json`. Decoration has none.
    pub fn to_json(&self) -> Option<Value> {
        let mut out = Map::new();
        let mut put = |key: &str, value: Value| drop(out.insert(key.into(), value));
        put(self.kind.names().id, json!(self.id));
        if let Some(pickup) = self.race_pickup() {
            put("pickupType", json!(pickup.pickup_type));
        }
        if let Some(item) = self.item() {
            put("classname", json!(item.classname));
        }
        put("position", json!(self.position));
        if !matches!(
            self.kind,
            ElementKind::SpawnPoint | ElementKind::Vehicle | ElementKind::Item | ElementKind::Character
        ) {
            put("size", json!(self.size));
        }
        // The extra fields, of which those that are null are left out.
        let mut extras = vec![("rotation", json!(self.rotation)), ("shape", json!(self.shape))];
        match &self.role {
            Role::Decoration => return None,
            Role::RacePickup(pickup) => {
                put("effect", json!(pickup.effect));
                extras.push(("respawn", json!(pickup.own_respawn.then_some(pickup.respawn))));
                extras.push(("scope", json!(pickup.scope)));
            }
            Role::Checkpoint { next, is_goal, vehicle_id } => {
                put("nextCheckpointId", json!(next));
                put("isGoal", json!(is_goal));
                extras.push(("vehicleId", json!(vehicle_id)));
            }
            Role::Marker(marker_type) => put("markerType", json!(marker_type)),
            Role::SpawnPoint { vehicle_id, team } => {
                extras.extend([("vehicleId", json!(vehicle_id)), ("team", json!(team))])
            }
            Role::Object { movable, clip, .. } => {
                put("movable", json!(movable));
                extras.push(("clip", json!(clip.then_some(true))));
            }
            Role::Item(Item { count, team, gametypes, not_gametypes, .. }) => {
                let listed = |names: &[Name]| json!(Some(names).filter(|names| !names.is_empty()));
                extras.extend([("count", json!(count)), ("team", json!(team))]);
                extras.extend([("gametypes", listed(gametypes)), ("notGametypes", listed(not_gametypes))]);
            }
            Role::Character { body, stays } => extras.extend([("body", json!(body)), ("stays", json!(stays))]),
            Role::Door(Door { open, locked, seconds, slide, automatic, .. }) => {
                extras.extend([("open", json!(open)), ("locked", json!(locked)), ("seconds", json!(seconds))]);
                extras.extend([("slide", json!(slide)), ("automatic", json!(automatic))]);
            }
            Role::Container { open, locked, items } => {
                let items: Vec<&Name> = items.iter().filter_map(|item| Some(&item.item()?.classname)).collect();
                extras.extend([("open", json!(open)), ("locked", json!(locked)), ("items", json!(items))]);
            }
            Role::Garage { service, still_speed } => {
                extras.extend([("service", json!(service)), ("stillSpeed", json!(still_speed))]);
            }
            Role::JumpPad { target } => put("target", json!(target)),
            Role::Teleport { target, yaw } => extras.extend([("target", json!(target)), ("yaw", json!(yaw))]),
            Role::Hurt { damage, interval } => {
                extras.extend([("damage", json!(damage)), ("interval", json!(interval))]);
            }
            Role::Vehicle { vehicle_id, locked } => {
                put("vehicleId", json!(vehicle_id));
                put("locked", json!(locked));
            }
        }
        if let Some(ObjectShape::Mesh(mesh)) = self.solid() {
            put("mesh", json!(mesh.asset));
        }
        put("enabled", json!(self.enabled));
        extras.push(("tags", json!(Some(&self.tags).filter(|tags| !tags.is_empty()))));
        extras.into_iter().filter(|(_, value)| !value.is_null()).for_each(|(key, value)| put(key, value));
        Some(Value::Object(out))
    }
}
