//! Vehicles: their components, and the view that programs read them through.

mod air;
pub(crate) mod crushing;
pub(crate) mod driving;
mod lifecycle;
mod wheels;

use std::ops::Deref;
use std::sync::Arc;

use modloom_content::{Name, VehicleDefinition};
use rapier3d::glamx::{EulerRot, Pose3, Quat, Vec3};
use serde::Serialize;
use smallvec::SmallVec;

pub use self::driving::G;
use self::wheels::Wheels;
use crate::{CharacterId, Entities, Registry, Sim, VehicleId};

pub(crate) fn register(registry: &mut Registry) {
    registry.component::<VehicleState>().component::<Wheels>();
}

/// The main component of a vehicle. Every vehicle also has [`Health`](crate::Health).
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct VehicleState {
    /// The vehicle's id in this match.
    pub id: VehicleId,
    /// The id of the vehicle's definition, such as `sedan`.
    pub vehicle_id: Name,
    /// The map element that parked the vehicle.
    pub element_id: Option<Name>,
    /// The vehicle's centre and its rotation.
    pub pose: Pose3,
    /// The velocity in metres a second.
    pub velocity: Vec3,
    /// How full the nitro tank is, from 0 to 1.
    pub nitro: f64,
    /// Whether the vehicle burnt nitro in the last tick.
    pub boosting: bool,
    /// How far the steering wheel is turned, from -1 (left) to 1.
    pub steering: f32,
    /// Whether the vehicle is locked.
    pub locked: bool,
    /// Whether a script holds the vehicle in place.
    pub frozen: bool,
    /// The vehicle's definition.
    #[serde(skip)]
    pub definition: Arc<VehicleDefinition>,
    /// Whether the vehicle was crushed, and stays where it is until the object has moved off it.
    is_pinned: bool,
    paint: [u8; 3],
    /// Whether a garage has painted over the colour of the definition.
    is_resprayed: bool,
    pub(crate) seats: SmallVec<[Option<CharacterId>; 4]>,
}

impl VehicleState {
    /// The character at the wheel.
    pub fn driver(&self) -> Option<CharacterId> {
        self.seats[0]
    }

    /// Lists the characters in the vehicle, by seat.
    pub fn occupants(&self) -> impl Iterator<Item = CharacterId> {
        self.seats.iter().flatten().copied()
    }

    /// The way that the vehicle points, as a unit vector.
    pub fn forward(&self) -> Vec3 {
        self.pose.rotation * Vec3::NEG_Z
    }

    /// Pitch, yaw and roll in degrees.
    pub fn rotation(&self) -> Vec3 {
        let (yaw, pitch, roll) = self.pose.rotation.to_euler(EulerRot::YXZ);
        // Adding zero turns -0 into 0.
        Vec3::new(pitch.to_degrees(), yaw.to_degrees(), roll.to_degrees()) + 0.0
    }

    /// The red, green and blue of the vehicle's paint.
    pub fn color(&self) -> [u8; 3] {
        match self.definition.visual.color {
            Some(color) if !self.is_resprayed => color.to_bytes(),
            _ => self.paint,
        }
    }

    /// Returns how fast the vehicle turns on its wheels at this speed and full lock, in radians a
    /// second.
    pub fn turn_rate(&self, speed: f32) -> f32 {
        wheels::turn_rate(&self.definition, speed, false)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.occupants().next().is_none()
    }

    /// Whether nothing moves the vehicle.
    fn is_held(&self) -> bool {
        self.frozen || self.is_pinned
    }

    /// Returns the vehicle's heading alone, without pitch and roll.
    pub(crate) fn level_rotation(&self) -> Quat {
        let (yaw, _, _) = self.pose.rotation.to_euler(EulerRot::YXZ);
        Quat::from_rotation_y(yaw)
    }

    pub(crate) fn half_extents(&self) -> Vec3 {
        self.definition.size.to_vec3() / 2.0
    }
}

/// A view of one vehicle in the world. It also has every field and method of [`VehicleState`].
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Vehicle<'a> {
    /// The vehicle's health. At zero it is wrecked.
    pub health: f64,
    /// The vehicle's main component.
    pub state: &'a VehicleState,
    entities: &'a Entities,
}

impl<'a> Vehicle<'a> {
    fn new(state: &'a VehicleState, entities: &'a Entities) -> Self {
        Self {
            health: entities.health(state.id),
            state,
            entities,
        }
    }

    /// Whether any wheel is on the ground.
    pub fn is_grounded(&self) -> bool {
        self.entities
            .get::<Wheels>(self.id)
            .is_some_and(|wheels| wheels.is_grounded)
    }
}

impl Deref for Vehicle<'_> {
    type Target = VehicleState;

    fn deref(&self) -> &VehicleState {
        self.state
    }
}

impl std::fmt::Debug for Vehicle<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("Vehicle")
            .field("health", &self.health)
            .field("state", self.state)
            .finish()
    }
}

impl Sim {
    /// The vehicles, oldest first.
    pub fn vehicles(&self) -> impl ExactSizeIterator<Item = Vehicle<'_>> {
        self.entities
            .in_order::<VehicleId, VehicleState>()
            .map(|state| Vehicle::new(state, &self.entities))
    }

    /// One vehicle, if it is still there.
    pub fn vehicle(&self, id: VehicleId) -> Option<Vehicle<'_>> {
        Some(Vehicle::new(self.entities.get(id)?, &self.entities))
    }
}
