//! Vehicles.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Color, Locate, Name, Problem, Vector, field_within, limits, list};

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
            seats: vec![Seat {
                position: Vector::new(-0.4, -0.3, 0.0),
                door: Vector::new(-1.5, 0.0, 0.0),
            }],
            visual: VehicleVisual::default(),
            mesh_asset: None,
        }
    }
}

impl VehicleDefinition {
    pub(crate) fn check(&self) -> Result<(), Problem> {
        self.size.within("a size", 0.01..=100.0).at("size")?;
        field_within("mass", self.mass, 0.1..=1e6)?;
        field_within("topSpeed", self.top_speed, 0.0..=limits::SPEED)?;
        field_within("acceleration", self.acceleration, 0.0..=1000.0)?;
        field_within(
            "steering",
            self.steering,
            0.0..=if self.drive == Drive::Air {
                720.0
            } else {
                80.0
            },
        )?;
        field_within("grip", self.grip, 0.0..=100.0)?;
        field_within("health", self.health, 1.0..=1e9)?;
        field_within("seconds", self.nitro.seconds, 0.01..=limits::SECONDS).at("nitro")?;
        field_within("boost", self.nitro.boost, 0.0..=10.0).at("nitro")?;
        if !(1..=64).contains(&self.seats.len()) {
            return Err(Problem::new("a vehicle has from 1 to 64 seats").at("seats"));
        }
        for (index, seat) in self.seats.iter().enumerate() {
            for (key, offset) in [("position", seat.position), ("door", seat.door)] {
                offset
                    .within("an offset", -100.0..=100.0)
                    .at(key)
                    .at(index)
                    .at("seats")?;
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
        Self {
            seconds: 4.0,
            boost: 1.5,
        }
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
    /// An ordinary car.
    #[default]
    Car,
    /// A low, fast car.
    Sports,
    /// A truck.
    Truck,
    /// A motorbike.
    Bike,
    /// A hovercraft.
    Hovercraft,
    /// A helicopter.
    Helicopter,
    /// An aeroplane.
    Plane,
}
