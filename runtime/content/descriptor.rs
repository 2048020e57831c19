//! Baked authoritative descriptors: the only data from which the simulation grants anything.

use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::effect::EffectParameters;
use super::element::MarkerType;
use super::{Effect, ElementKind, Mesh, Name, Respawn, Scope, Shape, Vector};

/// A validated element, as the simulation knows it.
#[derive(Clone, Debug, PartialEq)]
pub struct Descriptor {
    /// Unique in the map.
    pub id: Name,
    /// What it is.
    pub kind: ElementKind,
    pub(crate) position: Vector,
    pub(crate) rotation: Option<Vector>,
    /// Full extents; for a mesh, a factor.
    pub(crate) size: Vector,
    pub(crate) shape: Option<Shape>,
    pub(crate) tags: Vec<String>,
    pub(crate) enabled: bool,
    pub(crate) role: Role,
}

/// What an element does.
#[derive(Clone, Debug, PartialEq)]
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
    },
    Vehicle {
        vehicle_id: Name,
        locked: bool,
    },
}

#[derive(Clone, Debug, PartialEq)]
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

#[derive(Clone, Debug, PartialEq)]
pub enum ObjectShape {
    Box,
    Sphere,
    Cylinder,
    Ramp,
    Mesh(Arc<Mesh>),
}

impl Descriptor {
    /// The pickup, if this is one that can be taken.
    pub(crate) fn race_pickup(&self) -> Option<&RacePickup> {
        match &self.role {
            Role::RacePickup(pickup) => Some(pickup),
            _ => None,
        }
    }

    /// The entry in `authoritative.json`. Decoration has none.
    pub fn to_json(&self) -> Option<Value> {
        let mut out = Map::new();
        let mut put = |key: &str, value: Value| drop(out.insert(key.into(), value));
        put(self.kind.names().id, json!(self.id));
        if let Some(pickup) = self.race_pickup() {
            put("pickupType", json!(pickup.pickup_type));
        }
        put("position", json!(self.position));
        if !matches!(self.kind, ElementKind::SpawnPoint | ElementKind::Vehicle) {
            put("size", json!(self.size));
        }
        // The extra fields, which are null unless they were authored.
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
            Role::Object { shape, movable } => {
                put("movable", json!(movable));
                if let ObjectShape::Mesh(mesh) = shape {
                    put("mesh", json!(mesh.asset));
                }
            }
            Role::Vehicle { vehicle_id, locked } => {
                put("vehicleId", json!(vehicle_id));
                put("locked", json!(locked));
            }
        }
        put("enabled", json!(self.enabled));
        extras.push(("tags", json!(Some(&self.tags).filter(|tags| !tags.is_empty()))));
        extras.into_iter().filter(|(_, value)| !value.is_null()).for_each(|(key, value)| put(key, value));
        Some(Value::Object(out))
    }
}
