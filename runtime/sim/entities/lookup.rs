//! Finding one component of one entity quickly.
//!
//! hecs finds a component's column by a binary search, in which each step waits for the one before.
//! That takes about 15 ns, or a quarter of reading a field in Lua. An entity has about ten
//! components, and a linear search of those is faster because the processor predicts its branches.
//!
//! This module uses traits that hecs leaves out of its docs, so the version of hecs is pinned.

#![expect(unsafe_code)]

use std::any::TypeId;
use std::marker::PhantomData;

use hecs::{Access, Archetype, Component, Entity, EntityMeta, Fetch, Query, World};

/// Returns a component of an entity, without the guard and the two atomic operations of hecs's own
/// lookup.
///
/// # Safety
///
/// Nothing may have a unique borrow of the component while the result is alive.
#[inline]
pub(super) unsafe fn get<T: Component>(world: &World, entity: Entity) -> Option<&T> {
    let mut query = world.query_one::<Lookup<T, &T>>(entity);
    let component: *const T = query.get().ok()??;
    // SAFETY: The component stays in place while the world is borrowed, and the caller rules out a
    // unique borrow of it.
    Some(unsafe { &*component })
}

/// Returns a component of an entity, to change it.
#[inline]
pub(super) fn get_mut<T: Component>(world: &mut World, entity: Entity) -> Option<&mut T> {
    world.query_one_mut::<Lookup<T, &mut T>>(entity).ok()?
}

/// A query like `Option<Q>`, where `Q` is `&T` or `&mut T`. It leaves out hecs's checks of borrows.
struct Lookup<T, Q>(PhantomData<(T, Q)>);

/// The column of `T` in one archetype, if that has one. `F` is how hecs itself reads the column.
struct Column<T, F>(Option<F>, PhantomData<T>);

impl<T, F: Clone> Clone for Column<T, F> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

impl<T: Component, Q: Query<Fetch: Fetch<State = usize>>> Query for Lookup<T, Q> {
    type Item<'a> = Option<Q::Item<'a>>;
    type Fetch = Column<T, Q::Fetch>;

    #[inline]
    unsafe fn get<'a>(meta: &[EntityMeta], column: &Self::Fetch, row: usize) -> Self::Item<'a> {
        let fetch = column.0.as_ref()?;
        // SAFETY: hecs gives a row of the archetype that the column was found in.
        Some(unsafe { Q::get(meta, fetch, row) })
    }
}

// SAFETY: `F` gets the same column number that it would find itself. The two functions above, which
// are the only users, rule out conflicting borrows.
unsafe impl<T: Component, F: Fetch<State = usize>> Fetch for Column<T, F> {
    type State = ();

    #[inline]
    fn execute(archetype: &Archetype, (): ()) -> Self {
        let wanted = TypeId::of::<T>();
        let number = archetype.component_types().position(|id| id == wanted);
        debug_assert_eq!(number, F::prepare(archetype));
        let fetch = number.map(|number| F::execute(archetype, number));
        Self(fetch, PhantomData)
    }

    fn dangling() -> Self {
        Self(None, PhantomData)
    }

    fn access(archetype: &Archetype) -> Option<Access> {
        Some(F::access(archetype).unwrap_or(Access::Iterate))
    }

    fn prepare(_: &Archetype) -> Option<()> {
        Some(())
    }

    fn borrow(_: &Archetype, (): ()) {}

    fn release(_: &Archetype, (): ()) {}

    fn for_each_borrow(_: impl FnMut(TypeId, bool)) {}
}
