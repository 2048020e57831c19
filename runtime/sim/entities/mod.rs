//! The entities of a world, on hecs.

mod access;
mod components;
mod ids;
mod lookup;

use std::any::{TypeId, type_name};
use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use hecs::{DynamicBundle, Query, QueryBorrow, QueryMut, QueryShared, World};

pub(crate) use self::access::View;
pub use self::components::Component;
pub(crate) use self::components::ErasedComponent;
pub use self::ids::Key;
pub(crate) use self::ids::Numbered;
use self::ids::{Found, Ids};
use crate::{
    CharacterId, CharacterState, DropId, ElementIndex, Player, PlayerId, ProjectileId, Registry,
    ThingId, VehicleId, VehicleState,
};

pub(crate) fn register(registry: &mut Registry) {
    registry
        .component::<PlayerId>()
        .component::<CharacterId>()
        .component::<VehicleId>();
    registry
        .component::<DropId>()
        .component::<ProjectileId>()
        .component::<ThingId>()
        .component::<ElementIndex>();
    registry.component::<Player>();
}

/// Everything that moves or has state in play: players, characters, vehicles, drops, projectiles,
/// the elements that have state, and the host's own things.
///
/// Each entity has its id as a component, so a query such as `(&ElementIndex, &Plant)` tells whose
/// a component is. To refer to another entity, keep its id in a field of a component. Giving an
/// entity a component whose type is not registered panics.
pub struct Entities {
    world: World,
    ids: Ids,
    types: Arc<Vec<ErasedComponent>>,
}

impl Entities {
    pub(crate) fn new(types: Arc<Vec<ErasedComponent>>) -> Self {
        let mut world = World::new();
        let ids = Ids {
            global: world.spawn(()),
            tables: Default::default(),
            elements: BTreeMap::new(),
            removed_elements: Arc::default(),
        };
        Self { world, ids, types }
    }

    /// Whether a key still names an entity. An element has one only while it has components.
    #[inline]
    pub fn contains(&self, key: impl Key) -> bool {
        key.find(&self.ids).is_some()
    }

    /// Returns a component of an entity, if the entity is there and has one.
    #[inline]
    pub fn get<T: Component>(&self, key: impl Key) -> Option<&T> {
        let entity = key.find(&self.ids)?;
        // SAFETY: Nothing holds a unique borrow of the component, since every way to get one takes
        // `&mut self`: `query` admits only shared queries, and the world itself is never handed out.
        #[expect(unsafe_code)]
        unsafe {
            lookup::get(&self.world, entity)
        }
    }

    /// Returns a component of an entity, to change it.
    #[inline]
    pub fn get_mut<T: Component>(&mut self, key: impl Key) -> Option<&mut T> {
        lookup::get_mut(&mut self.world, key.find(&self.ids)?)
    }

    /// Gives an entity a component, in place of any of the same type. It does nothing if the entity
    /// is gone.
    ///
    /// The component goes when the entity does: when a player leaves, a body is destroyed or an
    /// element is removed. A character that respawns keeps its id, and so its components.
    pub fn insert<T: Component>(&mut self, key: impl Key, component: T) {
        if let Some(present) = self.get_mut::<T>(key) {
            *present = component;
            return;
        }
        let Some(registered) = self.registered(TypeId::of::<T>()) else {
            panic!("the component `{}` is not registered", type_name::<T>());
        };
        let is_built_in = registered.is_built_in;
        if let Some(element) = key.element() {
            // The runtime still keeps the state of a map's element that a script has removed, since
            // a reload may bring it back.
            if !is_built_in && self.ids.removed_elements.contains(&element) {
                return;
            }
            let entry = self.ids.elements.entry(element);
            entry.or_insert_with(|| self.world.spawn((element,)));
        }
        if let Some(entity) = key.find(&self.ids) {
            self.world
                .insert_one(entity, component)
                .expect("the tables of ids hold only living entities");
        }
    }

    /// Takes a component from an entity.
    pub fn remove<T: Component>(&mut self, key: impl Key) -> Option<T> {
        let entity = key.find(&self.ids)?;
        // hecs takes several times as long as this to find that a component is missing.
        self.get::<T>(Found(entity))?;
        self.world.remove_one(entity).ok()
    }

    /// Reads the components `Q`, such as `(&ElementIndex, &Plant)`, of every entity that has them.
    ///
    /// Where the order decides an outcome, sort the results by their ids.
    pub fn query<Q: Query + QueryShared>(&self) -> QueryBorrow<'_, Q> {
        self.world.query()
    }

    /// The same, for components that are to be changed.
    pub fn query_mut<Q: Query>(&mut self) -> QueryMut<'_, Q> {
        self.world.query_mut()
    }

    /// Creates an entity of the host's own, from a tuple of components.
    pub fn spawn<B: DynamicBundle>(&mut self, components: B) -> ThingId {
        let id: ThingId = self.next_id();
        let mut builder = hecs::EntityBuilder::new();
        builder.add_bundle(components).add(id);
        for component in builder.component_types() {
            assert!(
                self.registered(component).is_some(),
                "one of the components `{}` is not registered",
                type_name::<B>()
            );
        }
        self.spawn_as(id, builder.build());
        id
    }

    /// Removes an entity of the host's own.
    pub fn despawn(&mut self, id: ThingId) {
        self.despawn_numbered(id);
    }

    fn registered(&self, id: TypeId) -> Option<&ErasedComponent> {
        self.types.iter().find(|component| component.id == id)
    }

    pub(crate) fn next_id<I: Numbered>(&mut self) -> I {
        self.ids.tables[I::TABLE].next_id().into()
    }

    /// Creates an entity under an id that is not in use. The id must be one of its components, and
    /// all of those must be registered.
    pub(crate) fn spawn_as<I: Numbered>(&mut self, id: I, components: impl DynamicBundle) {
        let entity = self.world.spawn(components);
        debug_assert!(self.world.satisfies::<&I>(entity));
        self.ids.tables[I::TABLE].insert(id.into(), entity);
    }

    /// Removes an entity with all its components, and returns the work that this took.
    pub(crate) fn despawn_numbered<I: Numbered>(&mut self, id: I) -> usize {
        let Some((entity, moved)) = self.ids.tables[I::TABLE].remove(id.into()) else {
            return 0;
        };
        self.world
            .despawn(entity)
            .expect("the tables of ids hold only living entities");
        2 * (moved + 1)
    }

    /// Notes that an element has left the map, which takes the host's components from it.
    pub(crate) fn mark_element_removed(&mut self, element: ElementIndex) {
        self.take_host_components(element);
        Arc::make_mut(&mut self.ids.removed_elements).insert(element);
    }

    /// Notes that an index names an element of the map.
    pub(crate) fn mark_element_present(&mut self, element: ElementIndex) {
        if self.ids.removed_elements.contains(&element) {
            Arc::make_mut(&mut self.ids.removed_elements).remove(&element);
        }
    }

    /// Removes all the state of an element.
    pub(crate) fn despawn_element(&mut self, element: ElementIndex) {
        if let Some(entity) = self.ids.elements.remove(&element) {
            self.world
                .despawn(entity)
                .expect("the tables of ids hold only living entities");
        }
    }

    /// Returns a component that the entity is known to have.
    #[inline]
    #[track_caller]
    pub(crate) fn of<T: Component>(&self, key: impl Key) -> &T {
        self.get(key)
            .expect("the entity is there and has the component")
    }

    /// Returns a component that the entity is known to have, to change it.
    #[inline]
    #[track_caller]
    pub(crate) fn of_mut<T: Component>(&mut self, key: impl Key) -> &mut T {
        self.get_mut(key)
            .expect("the entity is there and has the component")
    }

    /// Lists the ids of one sort, oldest first.
    pub(crate) fn ids<I: Numbered>(
        &self,
    ) -> impl DoubleEndedIterator<Item = I> + ExactSizeIterator {
        self.ids.tables[I::TABLE]
            .rows
            .iter()
            .map(|(id, _)| I::from(*id))
    }

    /// Counts the entities of one sort.
    pub(crate) fn count<I: Numbered>(&self) -> usize {
        self.ids.tables[I::TABLE].rows.len()
    }

    /// Returns the oldest entity of a sort, if there are `most` of that sort already.
    pub(crate) fn oldest_if_full<I: Numbered>(&self, most: usize) -> Option<I> {
        self.ids().next().filter(|_| self.count::<I>() >= most)
    }

    /// Lists the component `T`, which every entity of the sort `I` has, oldest first.
    pub(crate) fn in_order<I: Numbered, T: Component>(&self) -> impl ExactSizeIterator<Item = &T> {
        self.ids.tables[I::TABLE]
            .rows
            .iter()
            .map(|(_, entity)| self.of(Found(*entity)))
    }

    /// Lists the ids of the entities whose component `T` passes a test, in order.
    pub(crate) fn ids_where<I: Component + Copy + Ord, T: Component>(
        &self,
        test: impl Fn(&T) -> bool,
    ) -> Vec<I> {
        let mut ids = Vec::new();
        for (id, component) in &mut self.query::<(&I, &T)>() {
            if test(component) {
                ids.push(*id);
            }
        }
        ids.sort_unstable();
        ids
    }

    /// Lists the ids of the entities that have a component `T`, in order.
    pub(crate) fn ids_with<I: Component + Copy + Ord, T: Component>(&self) -> Vec<I> {
        self.ids_where(|_: &T| true)
    }
}

/// Lets `entities[id]` stand for the main component of an entity that is known to be there.
macro_rules! index_by {
    ($($id:ty => $component:ty),*) => {$(
        impl Index<$id> for Entities {
            type Output = $component;

            #[inline]
            fn index(&self, id: $id) -> &$component {
                self.of(id)
            }
        }

        impl IndexMut<$id> for Entities {
            #[inline]
            fn index_mut(&mut self, id: $id) -> &mut $component {
                self.of_mut(id)
            }
        }
    )*};
}

index_by!(PlayerId => Player, CharacterId => CharacterState, VehicleId => VehicleState);
