//! How a built-in system borrows several components at once, and visits entities in the order of
//! their ids.

use hecs::{Query, QueryShared, ViewBorrow, World};

use super::ids::{Found, Ids, Numbered};
use super::{Entities, Key};

/// Lends out components for the length of one system. Two views that overlap, where either of them
/// writes, panic.
pub(crate) struct Access<'a> {
    world: &'a World,
    ids: &'a Ids,
}

/// The components `Q` of every entity that has them.
pub(crate) struct View<'a, Q: Query> {
    components: ViewBorrow<'a, Q>,
    ids: &'a Ids,
}

impl Entities {
    /// Begins to lend out components. It takes `&mut self`, so that nothing from [`Self::get`] is
    /// alive meanwhile.
    pub(crate) fn access(&mut self) -> Access<'_> {
        Access {
            world: &self.world,
            ids: &self.ids,
        }
    }
}

impl<'a> Access<'a> {
    pub fn view<Q: Query>(&self) -> View<'a, Q> {
        View {
            components: self.world.view(),
            ids: self.ids,
        }
    }

    /// Lists the entities of one sort, oldest first.
    pub fn in_order<I: Numbered>(&self) -> impl ExactSizeIterator<Item = Found> + use<'a, I> {
        self.ids.tables[I::TABLE]
            .rows
            .iter()
            .map(|(_, entity)| Found(*entity))
    }
}

impl<Q: Query> View<'_, Q> {
    #[inline]
    pub fn get(&self, key: impl Key) -> Option<Q::Item<'_>>
    where
        Q: QueryShared,
    {
        self.components.get(key.find(self.ids)?)
    }

    #[inline]
    pub fn get_mut(&mut self, key: impl Key) -> Option<Q::Item<'_>> {
        self.components.get_mut(key.find(self.ids)?)
    }
}
