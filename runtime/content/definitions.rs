//! Definitions: the pickup types, vehicles, bodies and gametypes that mods declare.

use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::render::Visual;
use super::values::field_within;
use super::{Color, Effect, Name, Problem, Respawn, Vector, json, limits, list, unknown};

/// A table of definitions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DefinitionKind {
    RacePickupTypes,
    Vehicles,
    Bodies,
    Gametypes,
}

impl DefinitionKind {
    pub const ALL: [Self; 4] = [Self::RacePickupTypes, Self::Vehicles, Self::Bodies, Self::Gametypes];

    /// Its key in a data file.
    pub fn key(self) -> &'static str {
        ["racePickupTypes", "vehicles", "bodies", "gametypes"][self as usize]
    }

    /// What one of its definitions is called in a message.
    pub fn noun(self) -> &'static str {
        ["race pickup type", "vehicle", "body", "gametype"][self as usize]
    }

    pub fn parse(key: &str) -> Result<Self, Problem> {
        let found = Self::ALL.into_iter().find(|kind| kind.key() == key);
        found.ok_or_else(|| unknown("kind of definition", key, Self::ALL.map(Self::key)))
    }
}

/// A family of race pickups.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct RacePickupType {
    /// What it does, in order. With none it is granted all the same, and scripts give it meaning.
    #[serde(deserialize_with = "list")]
    pub effects: Vec<Effect>,
    /// When a taken one returns: seconds, "round" or "never". With 0 it stays.
    pub respawn: Respawn,
    /// How it looks, unless a pickup says otherwise.
    pub visual: Visual,
    /// `visual.mesh` as `mod/path`.
    #[serde(skip)]
    pub mesh_asset: Option<Name>,
}

impl Default for RacePickupType {
    fn default() -> Self {
        Self { effects: Vec::new(), respawn: Respawn::After(5.0), visual: Visual::default(), mesh_asset: None }
    }
}

impl RacePickupType {
    pub(super) fn check(&self) -> Result<(), Problem> {
        if self.effects.len() > 32 {
            return Err(Problem::new("a pickup type has more than the limit of 32 effects").at("effects"));
        }
        for (index, effect) in self.effects.iter().enumerate() {
            effect.check().map_err(|problem| problem.at(index).at("effects"))?;
        }
        self.visual.check().map_err(|problem| problem.at("visual"))
    }
}

/// How a vehicle moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Drive {
    /// On the ground, on sprung wheels.
    Wheels,
    /// Through the air, along the driver's aim.
    Air,
}

/// A kind of vehicle.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct VehicleDefinition {
    /// How it moves.
    pub drive: Drive,
    /// Width (x), height (y) and length (z) in metres, wheels included.
    pub size: Vector,
    /// In kilograms.
    pub mass: f64,
    /// In metres a second, without nitro.
    pub top_speed: f64,
    /// From rest, in metres a second squared.
    pub acceleration: f64,
    /// On wheels, their lock in degrees. In the air, the rate of turn in degrees a second.
    pub steering: f64,
    /// The hardest it can corner or brake, in g.
    pub grip: f64,
    /// Full health. At zero it is wrecked.
    pub health: f64,
    /// What its nitro does.
    pub nitro: Nitro,
    /// The first seat drives.
    #[serde(deserialize_with = "list")]
    pub seats: Vec<Seat>,
    /// How it looks.
    pub visual: VehicleVisual,
    /// `visual.mesh` as `mod/path`.
    #[serde(skip)]
    pub mesh_asset: Option<Name>,
}

impl Default for VehicleDefinition {
    fn default() -> Self {
        Self {
            drive: Drive::Wheels,
            size: Vector::new(1.8, 1.4, 4.4),
            mass: 1200.0,
            top_speed: 40.0,
            acceleration: 10.0,
            steering: 35.0,
            grip: 1.8,
            health: 1000.0,
            nitro: Nitro::default(),
            seats: vec![Seat { position: Vector::new(-0.4, -0.3, 0.0), door: Vector::new(-1.5, 0.0, 0.0) }],
            visual: VehicleVisual::default(),
            mesh_asset: None,
        }
    }
}

impl VehicleDefinition {
    pub(super) fn check(&self) -> Result<(), Problem> {
        self.size.within("a size", 0.01..=100.0).map_err(|problem| problem.at("size"))?;
        field_within("mass", self.mass, 0.1..=1e6)?;
        field_within("topSpeed", self.top_speed, 0.0..=limits::SPEED)?;
        field_within("acceleration", self.acceleration, 0.0..=1000.0)?;
        field_within("steering", self.steering, 0.0..=if self.drive == Drive::Air { 720.0 } else { 80.0 })?;
        field_within("grip", self.grip, 0.0..=100.0)?;
        field_within("health", self.health, 1.0..=1e9)?;
        field_within("seconds", self.nitro.seconds, 0.01..=limits::SECONDS).map_err(|problem| problem.at("nitro"))?;
        field_within("boost", self.nitro.boost, 0.0..=10.0).map_err(|problem| problem.at("nitro"))?;
        if !(1..=64).contains(&self.seats.len()) {
            return Err(Problem::new("a vehicle has from 1 to 64 seats").at("seats"));
        }
        for (index, seat) in self.seats.iter().enumerate() {
            for (key, offset) in [("position", seat.position), ("door", seat.door)] {
                offset.within("an offset", -100.0..=100.0).map_err(|problem| problem.at(key).at(index).at("seats"))?;
            }
        }
        Ok(())
    }
}

/// A vehicle's nitro.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Nitro {
    /// How long a full tank burns.
    pub seconds: f64,
    /// The factor on top speed and acceleration while it burns.
    pub boost: f64,
}

impl Default for Nitro {
    fn default() -> Self {
        Self { seconds: 4.0, boost: 1.5 }
    }
}

/// A place in a vehicle. Both offsets are from the vehicle's centre.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Seat {
    /// Where the occupant sits.
    pub position: Vector,
    /// Where the occupant stands to get in.
    pub door: Vector,
}

/// How a vehicle looks.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct VehicleVisual {
    /// The built-in model, which is stretched to the vehicle's size.
    pub model: VehicleModel,
    /// A glTF file to draw instead: beside this file, or else from the mod's root.
    pub mesh: Option<String>,
    /// The paint. Without it, each vehicle draws a colour by lot.
    pub color: Option<Color>,
}

/// The built-in vehicle models.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum VehicleModel {
    #[default]
    Car,
    Sports,
    Truck,
    Bike,
    Hovercraft,
    Helicopter,
    Plane,
}

/// A kind of character.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct Body {
    /// Standing, in metres.
    pub height: f64,
    /// In metres.
    pub radius: f64,
    /// Full health.
    pub health: f64,
}

impl Default for Body {
    fn default() -> Self {
        Self { height: 1.8, radius: 0.35, health: 100.0 }
    }
}

impl Body {
    pub(super) fn check(&self) -> Result<(), Problem> {
        field_within("radius", self.radius, 0.01..=10.0)?;
        field_within("height", self.height, 2.0 * self.radius..=50.0)?;
        field_within("health", self.health, 1.0..=1e9)
    }
}

/// Who brings a dead player back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum PlayerRespawn {
    /// The runtime, at the nearest free spawn point.
    Auto,
    /// The gametype's script, by `player:spawn`.
    Script,
}

/// The rules of a match.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct Gametype {
    /// A Lua file of the mod that sets this key.
    pub script: Option<String>,
    /// The body that players get.
    pub body: Name,
    /// In metres a second squared, unless the map sets its own.
    pub gravity: f64,
    /// Ticks a second.
    pub tick_rate: u32,
    /// Who brings a dead player back.
    pub respawn: PlayerRespawn,
    /// The mod that holds `script`, and the path in it.
    #[serde(skip)]
    pub script_file: Option<(Name, String)>,
}

impl Default for Gametype {
    fn default() -> Self {
        let (body, respawn) = ("person".into(), PlayerRespawn::Auto);
        Self { script: None, body, gravity: 9.81, tick_rate: 60, respawn, script_file: None }
    }
}

impl Gametype {
    pub(super) fn check(&self) -> Result<(), Problem> {
        field_within("gravity", self.gravity, 0.0..=200.0)?;
        field_within("tickRate", self.tick_rate.into(), 20.0..=240.0)
    }
}

/// Every mod's definitions, merged and validated.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Definitions {
    pub race_pickup_types: BTreeMap<Name, Arc<RacePickupType>>,
    pub vehicles: BTreeMap<Name, Arc<VehicleDefinition>>,
    pub bodies: BTreeMap<Name, Arc<Body>>,
    pub gametypes: BTreeMap<Name, Arc<Gametype>>,
}

impl Definitions {
    pub fn race_pickup_type(&self, id: &str) -> Result<(&Name, &Arc<RacePickupType>), Problem> {
        find(&self.race_pickup_types, DefinitionKind::RacePickupTypes, id)
    }

    pub fn vehicle(&self, id: &str) -> Result<(&Name, &Arc<VehicleDefinition>), Problem> {
        find(&self.vehicles, DefinitionKind::Vehicles, id)
    }

    pub fn body(&self, id: &str) -> Result<(&Name, &Arc<Body>), Problem> {
        find(&self.bodies, DefinitionKind::Bodies, id)
    }

    pub fn gametype(&self, id: &str) -> Result<(&Name, &Arc<Gametype>), Problem> {
        find(&self.gametypes, DefinitionKind::Gametypes, id)
    }

    /// Checks that a definition exists.
    pub fn require(&self, kind: DefinitionKind, id: &str) -> Result<(), Problem> {
        match kind {
            DefinitionKind::RacePickupTypes => self.race_pickup_type(id).map(drop),
            DefinitionKind::Vehicles => self.vehicle(id).map(drop),
            DefinitionKind::Bodies => self.body(id).map(drop),
            DefinitionKind::Gametypes => self.gametype(id).map(drop),
        }
    }

    /// The ids of a kind, in order.
    pub fn ids(&self, kind: DefinitionKind) -> Vec<&Name> {
        match kind {
            DefinitionKind::RacePickupTypes => self.race_pickup_types.keys().collect(),
            DefinitionKind::Vehicles => self.vehicles.keys().collect(),
            DefinitionKind::Bodies => self.bodies.keys().collect(),
            DefinitionKind::Gametypes => self.gametypes.keys().collect(),
        }
    }

    /// A definition as JSON, with its defaults filled in.
    pub fn to_json(&self, kind: DefinitionKind, id: &str) -> Option<Value> {
        match kind {
            DefinitionKind::RacePickupTypes => self.race_pickup_types.get(id).map(json::to_value),
            DefinitionKind::Vehicles => self.vehicles.get(id).map(json::to_value),
            DefinitionKind::Bodies => self.bodies.get(id).map(json::to_value),
            DefinitionKind::Gametypes => self.gametypes.get(id).map(json::to_value),
        }
    }
}

fn find<'a, T>(table: &'a BTreeMap<Name, T>, kind: DefinitionKind, id: &str) -> Result<(&'a Name, &'a T), Problem> {
    table.get_key_value(id).ok_or_else(|| unknown(kind.noun(), id, table.keys()))
}
