//! The tables that lead from the ids of a match to hecs's entities.
//!
//! hecs reuses its entities, and promises no order. So ids are ours, and whatever depends on order
//! goes by them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::{
    CharacterId, DropId, ElementIndex, Entity, Global, Handle, PlayerId, ProjectileId, ThingId,
    VehicleId,
};

/// The entities of one sort, in the order of their ids.
#[derive(Clone, Debug, Default)]
pub struct IdTable {
    pub(super) rows: Vec<(u32, hecs::Entity)>,
    pub(super) last_id: u32,
}

impl IdTable {
    #[inline]
    fn position(&self, id: u32) -> Option<usize> {
        // Unless a later entity has been removed, an entity is as far from the end as its id is
        // from the last id.
        let guess = self
            .rows
            .len()
            .wrapping_sub(self.last_id.wrapping_sub(id) as usize)
            .wrapping_sub(1);
        if self.rows.get(guess).is_some_and(|(own, _)| *own == id) {
            return Some(guess);
        }
        self.rows.binary_search_by_key(&id, |(own, _)| *own).ok()
    }

    #[inline]
    fn get(&self, id: u32) -> Option<hecs::Entity> {
        self.position(id).map(|position| self.rows[position].1)
    }

    pub(super) fn next_id(&mut self) -> u32 {
        self.last_id = self.last_id.wrapping_add(1);
        self.last_id
    }

    pub(super) fn insert(&mut self, id: u32, entity: hecs::Entity) {
        let position = self.rows.partition_point(|(own, _)| *own < id);
        self.rows.insert(position, (id, entity));
    }

    /// Removes an entity. It also returns how many later ones had to move up.
    pub(super) fn remove(&mut self, id: u32) -> Option<(hecs::Entity, usize)> {
        let position = self.position(id)?;
        let (_, entity) = self.rows.remove(position);
        Some((entity, self.rows.len() - position))
    }
}

/// Every entity of a world, by its id.
#[derive(Clone, Debug)]
pub struct Ids {
    pub(super) global: hecs::Entity,
    /// One table for each [`Numbered`] type.
    pub(super) tables: [IdTable; 6],
    /// An element has an entity only once it has a component.
    pub(super) elements: BTreeMap<ElementIndex, hecs::Entity>,
    /// The indices of the elements that have been removed, until they are used again.
    pub(super) removed_elements: Arc<BTreeSet<ElementIndex>>,
}

/// Something that names an entity: the id of a player, a character, a vehicle, a drop, a projectile
/// or a thing, a [`Handle`], an [`Entity`], an [`ElementIndex`], or [`Global`].
pub trait Key: Copy {
    #[doc(hidden)]
    fn find(self, ids: &Ids) -> Option<hecs::Entity>;

    /// Returns the element that this key names, if it names one.
    #[doc(hidden)]
    fn element(self) -> Option<ElementIndex> {
        None
    }
}

/// A key that is given out in sequence, and is never used twice in one match.
pub trait Numbered: Key + From<u32> + Into<u32> + hecs::Component {
    /// The place of its table in [`Ids::tables`].
    const TABLE: usize;
}

macro_rules! numbered {
    ($($id:ty = $table:literal),*) => {$(
        impl Numbered for $id {
            const TABLE: usize = $table;
        }

        impl Key for $id {
            #[inline]
            fn find(self, ids: &Ids) -> Option<hecs::Entity> {
                ids.tables[$table].get(self.0)
            }
        }
    )*};
}

numbered!(
    PlayerId = 0,
    CharacterId = 1,
    VehicleId = 2,
    DropId = 3,
    ProjectileId = 4,
    ThingId = 5
);

impl Key for Entity {
    #[inline]
    fn find(self, ids: &Ids) -> Option<hecs::Entity> {
        match self {
            Self::Vehicle(id) => id.find(ids),
            Self::Character(id) => id.find(ids),
        }
    }
}

impl Key for Handle {
    #[inline]
    fn find(self, ids: &Ids) -> Option<hecs::Entity> {
        match self {
            Self::Player(id) => id.find(ids),
            Self::Character(id) => id.find(ids),
            Self::Vehicle(id) => id.find(ids),
        }
    }
}

impl Key for ElementIndex {
    fn find(self, ids: &Ids) -> Option<hecs::Entity> {
        ids.elements.get(&self).copied()
    }

    fn element(self) -> Option<ElementIndex> {
        Some(self)
    }
}

impl Key for Global {
    fn find(self, ids: &Ids) -> Option<hecs::Entity> {
        Some(ids.global)
    }
}

/// An entity that has already been looked up, as systems meet them in [`super::Access::in_order`].
#[derive(Clone, Copy)]
pub(crate) struct Found(pub(super) hecs::Entity);

impl Key for Found {
    #[inline]
    fn find(self, _: &Ids) -> Option<hecs::Entity> {
        Some(self.0)
    }
}
