//! Ticks, and the ids of the things in a match. An id is never used twice in one match.

use std::hash::Hash;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

/// A moment of a match, counted in ticks from its start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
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
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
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
}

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
    pub fn vehicle(self) -> Option<VehicleId> {
        if let Self::Vehicle(id) = self { Some(id) } else { None }
    }

    pub fn character(self) -> Option<CharacterId> {
        if let Self::Character(id) = self { Some(id) } else { None }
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

/// Things by id, which always iterate in the order of their ids, in a clone too.
#[derive(Clone, Debug)]
pub(crate) struct Store<I, T> {
    items: IndexMap<I, T, FxBuildHasher>,
    last_id: u32,
}

impl<I, T> Default for Store<I, T> {
    fn default() -> Self {
        Self { items: IndexMap::default(), last_id: 0 }
    }
}

impl<I: Copy + Ord + Hash + From<u32> + Into<u32>, T> Store<I, T> {
    /// Unless a later one has been removed, a thing is as far from the end as its id is from the last.
    #[inline]
    fn place_of(&self, id: I) -> Option<usize> {
        let guess = (self.items.len() + id.into() as usize).wrapping_sub(self.last_id as usize + 1);
        if self.items.get_index(guess).is_some_and(|(own, _)| *own == id) {
            Some(guess)
        } else {
            self.items.get_index_of(&id)
        }
    }

    pub fn add(&mut self, make: impl FnOnce(I) -> T) -> I {
        self.last_id += 1;
        let id = I::from(self.last_id);
        self.items.insert(id, make(id));
        id
    }

    /// Adds a thing under an id that was in use before, or else under a new one.
    pub fn put(&mut self, id: Option<I>, make: impl FnOnce(I) -> T) -> I {
        let Some(id) = id else { return self.add(make) };
        self.items.insert_sorted(id, make(id));
        id
    }

    /// Removing a thing moves all the later ones.
    pub fn work_to_remove(&self, id: I) -> usize {
        self.place_of(id).map_or(0, |at| 2 * (self.items.len() - at))
    }

    pub fn remove(&mut self, id: I) -> Option<T> {
        self.items.shift_remove(&id)
    }

    pub fn get(&self, id: I) -> Option<&T> {
        self.place_of(id).map(|at| &self.items[at])
    }

    pub fn get_mut(&mut self, id: I) -> Option<&mut T> {
        self.place_of(id).map(|at| &mut self.items[at])
    }

    pub fn ids(&self) -> Vec<I> {
        self.items.keys().copied().collect()
    }

    pub fn values(&self) -> impl ExactSizeIterator<Item = &T> {
        self.items.values()
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.items.values_mut()
    }

    pub fn last_id(&self) -> u32 {
        self.last_id
    }
}

/// For ids that the caller has just checked.
impl<I: Copy + Ord + Hash + From<u32> + Into<u32>, T> std::ops::Index<I> for Store<I, T> {
    type Output = T;

    fn index(&self, id: I) -> &T {
        self.get(id).expect("the id has been checked")
    }
}

impl<I: Copy + Ord + Hash + From<u32> + Into<u32>, T> std::ops::IndexMut<I> for Store<I, T> {
    fn index_mut(&mut self, id: I) -> &mut T {
        self.get_mut(id).expect("the id has been checked")
    }
}
