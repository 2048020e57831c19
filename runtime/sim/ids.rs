//! Ticks, and the ids of the things in a match. An id is never used twice in one match.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A moment of a match, counted in ticks from its start.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[schemars(inline)]
pub struct Tick(pub u64);

impl Tick {
    /// The moment this many ticks later.
    pub fn after(self, ticks: u64) -> Self {
        Self(self.0.saturating_add(ticks))
    }
}

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        #[schemars(inline)]
        pub struct $name(pub u32);

        impl From<u32> for $name {
            fn from(number: u32) -> Self {
                Self(number)
            }
        }

        impl From<$name> for u32 {
            fn from(id: $name) -> Self {
                id.0
            }
        }
    )*};
}

ids! {
    /// A person or a bot in a match.
    PlayerId;
    /// A body that walks or sits in a vehicle.
    CharacterId;
    /// One vehicle in the world. Its kind, such as `sedan`, is a name instead.
    VehicleId;
    /// A weapon that has been dropped.
    DropId;
    /// A rocket, a bolt or a grenade in flight.
    ProjectileId;
    /// An entity that the host program has spawned.
    ThingId;
}

/// The id of the one entity that every world has. It holds the components that belong to the match
/// as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Global;

/// Something with a position and health.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Entity {
    /// A vehicle.
    Vehicle(VehicleId),
    /// A character.
    Character(CharacterId),
}

/// Anything in the world that a script can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Handle {
    /// A player.
    Player(PlayerId),
    /// A character.
    Character(CharacterId),
    /// A vehicle.
    Vehicle(VehicleId),
}

impl Entity {
    /// Returns the id, if this is a vehicle.
    pub fn vehicle(self) -> Option<VehicleId> {
        if let Self::Vehicle(id) = self {
            Some(id)
        } else {
            None
        }
    }

    /// Returns the id, if this is a character.
    pub fn character(self) -> Option<CharacterId> {
        if let Self::Character(id) = self {
            Some(id)
        } else {
            None
        }
    }
}

impl Handle {
    /// Returns the player that this is, if it is one.
    #[inline]
    pub fn player(self) -> Option<PlayerId> {
        if let Self::Player(id) = self {
            Some(id)
        } else {
            None
        }
    }

    /// Returns the character that this is, if it is one.
    #[inline]
    pub fn character(self) -> Option<CharacterId> {
        if let Self::Character(id) = self {
            Some(id)
        } else {
            None
        }
    }

    /// Returns the vehicle that this is, if it is one.
    #[inline]
    pub fn vehicle(self) -> Option<VehicleId> {
        if let Self::Vehicle(id) = self {
            Some(id)
        } else {
            None
        }
    }

    /// Returns the body that this is. A player is none.
    pub fn entity(self) -> Option<Entity> {
        match self {
            Self::Player(_) => None,
            Self::Character(id) => Some(Entity::Character(id)),
            Self::Vehicle(id) => Some(Entity::Vehicle(id)),
        }
    }
}

impl From<PlayerId> for Handle {
    fn from(id: PlayerId) -> Self {
        Self::Player(id)
    }
}

impl From<CharacterId> for Handle {
    fn from(id: CharacterId) -> Self {
        Self::Character(id)
    }
}

impl From<VehicleId> for Handle {
    fn from(id: VehicleId) -> Self {
        Self::Vehicle(id)
    }
}

impl From<Entity> for Handle {
    fn from(entity: Entity) -> Self {
        match entity {
            Entity::Vehicle(id) => Self::Vehicle(id),
            Entity::Character(id) => Self::Character(id),
        }
    }
}
