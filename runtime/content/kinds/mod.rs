//! The element kinds that the rest of the runtime builds on. Each file holds one kind's keys,
//! defaults and rules.

mod character;
mod checkpoint;
mod container;
mod door;
mod item;
mod marker;
mod object;
mod race_pickup;
mod spawn_point;
mod vehicle;

pub use self::character::Pedestrian;
pub use self::checkpoint::Checkpoint;
pub use self::container::Container;
pub use self::door::Door;
pub use self::item::{Item, NEAR_HEIGHTS, NEAR_RADIUS};
pub use self::marker::Marker;
pub use self::object::Object;
pub use self::race_pickup::RacePickup;
pub use self::spawn_point::SpawnPoint;
pub use self::vehicle::ParkedVehicle;
