//! Copying and serialising entities. Both follow from the registered component types.

use std::any::{TypeId, type_name};

use hecs::{
    Archetype, ColumnBatch, ColumnBatchBuilder, ColumnBatchType, EntityBuilder, TypeInfo, World,
};
use serde::ser::SerializeSeq;
use serde::{Serialize, Serializer};
use smallvec::SmallVec;

use super::ids::Found;
use super::{Entities, Key};

/// Roughly what hecs and the tables of ids take for each entity, in bytes.
const ENTITY_BYTES: usize = 56;

/// Data that an entity can have. Every type that derives `Clone` and `Serialize` has this trait.
///
/// What it serialises goes into the world's hash. So it must not hold a `HashMap`, whose order
/// differs in each process. The hash's format does not support `#[serde(flatten)]` either.
pub trait Component: Clone + Serialize + Send + Sync + 'static {}

impl<T: Clone + Serialize + Send + Sync + 'static> Component for T {}

/// A registered [`Component`], whose Rust type is no longer known.
#[derive(Clone)]
pub(crate) struct ErasedComponent {
    pub id: TypeId,
    pub name: &'static str,
    /// Whether the runtime registered it, and not the host.
    pub is_built_in: bool,
    info: TypeInfo,
    copy_column: fn(&Archetype, &ColumnBatchBuilder),
    /// Appends the component of an entity that has one to some bytes.
    write: fn(&Entities, Found, &mut Vec<u8>),
    /// Moves an entity's component, if it has one, into a builder.
    take: fn(&mut Entities, Found, &mut EntityBuilder),
}

impl ErasedComponent {
    pub fn of<T: Component>() -> Self {
        Self {
            id: TypeId::of::<T>(),
            name: type_name::<T>(),
            is_built_in: false,
            info: TypeInfo::of::<T>(),
            copy_column: copy_column::<T>,
            write: write_component::<T>,
            take: |entities, entity, builder| {
                if let Some(component) = entities.remove::<T>(entity) {
                    builder.add(component);
                }
            },
        }
    }
}

fn write_component<T: Component>(entities: &Entities, entity: Found, bytes: &mut Vec<u8>) {
    if let Err(cause) = postcard::to_io(entities.of::<T>(entity), bytes) {
        let name = type_name::<T>();
        panic!("the component `{name}` cannot be serialised: {cause}");
    }
}

fn copy_column<T: Component>(from: &Archetype, to: &ColumnBatchBuilder) {
    let column = from.get::<&T>().expect("the archetype has this column");
    let mut writer = to
        .writer::<T>()
        .expect("the batch has the archetype's columns");
    for component in column.iter() {
        assert!(
            writer.push(component.clone()).is_ok(),
            "the batch is as long as the archetype"
        );
    }
}

impl Entities {
    fn types_in<'a>(
        &'a self,
        archetype: &'a Archetype,
    ) -> impl Iterator<Item = &'a ErasedComponent> {
        archetype.component_types().map(|id| {
            self.registered(id)
                .expect("entities have only registered components")
        })
    }

    /// Copies the components of all the entities of an archetype.
    fn copy_archetype(&self, archetype: &Archetype) -> ColumnBatch {
        let types: SmallVec<[&ErasedComponent; 16]> = self.types_in(archetype).collect();
        let mut columns = ColumnBatchType::new();
        for component in &types {
            columns.add_dynamic(component.info);
        }
        let batch = columns.into_batch(archetype.len());
        if !archetype.is_empty() {
            for component in &types {
                (component.copy_column)(archetype, &batch);
            }
        }
        batch.build().expect("every column has been filled")
    }

    /// Takes from an entity all the components that the host has registered.
    pub(crate) fn take_host_components(&mut self, key: impl Key) -> EntityBuilder {
        let mut components = EntityBuilder::new();
        let Some(entity) = key.find(&self.ids) else {
            return components;
        };
        for component in self.types.clone().iter() {
            if !component.is_built_in {
                (component.take)(self, Found(entity), &mut components);
            }
        }
        components
    }

    /// Gives an entity what [`Self::take_host_components`] has returned, unless it is gone.
    pub(crate) fn restore_components(&mut self, key: impl Key, mut components: EntityBuilder) {
        if let Some(entity) = key.find(&self.ids) {
            self.world
                .insert(entity, components.build())
                .expect("the tables of ids hold only living entities");
        }
    }

    /// Lists every entity in the order of the ids, so that the result does not depend on how hecs
    /// has arranged them.
    fn all_in_order(&self) -> impl Iterator<Item = hecs::Entity> {
        let numbered = self
            .ids
            .tables
            .iter()
            .flat_map(|table| &table.rows)
            .map(|(_, entity)| *entity);
        [self.ids.global]
            .into_iter()
            .chain(numbered)
            .chain(self.ids.elements.values().copied())
    }

    /// Estimates the bytes that a clone takes, without what the components hold on the heap.
    pub(crate) fn bytes(&self) -> usize {
        let mut bytes = 0;
        for archetype in self.world.archetypes() {
            let row: usize = self
                .types_in(archetype)
                .map(|component| component.info.layout().size())
                .sum();
            bytes += (ENTITY_BYTES + row) * archetype.len() as usize;
        }
        bytes
    }
}

impl Clone for Entities {
    /// The copy has the same entities in the same order, and gives out the same ones next.
    fn clone(&self) -> Self {
        let free: Vec<hecs::Entity> = self.world.freelist().collect();
        let slots = self.world.len() as usize + free.len();
        let mut by_slot = vec![hecs::Entity::DANGLING; slots];
        for entity in self.all_in_order() {
            by_slot[entity.id() as usize] = entity;
        }

        // hecs searches its free slots whenever an entity is put into a given one. So every slot is
        // filled first.
        let mut world = World::new();
        let placeholders: Vec<hecs::Entity> = world.spawn_batch((0..slots).map(|_| ())).collect();
        // Empty archetypes are copied too, since queries go through archetypes in the order of
        // their creation.
        let mut entities = Vec::with_capacity(slots);
        for archetype in self.world.archetypes() {
            entities.clear();
            entities.extend(archetype.ids().iter().map(|&slot| by_slot[slot as usize]));
            world.spawn_column_batch_at(&entities, self.copy_archetype(archetype));
        }
        for entity in &free {
            world
                .despawn(placeholders[entity.id() as usize])
                .expect("a free slot still has its placeholder");
        }
        world.set_freelist(&free);
        Self {
            world,
            ids: self.ids.clone(),
            types: self.types.clone(),
        }
    }
}

impl Serialize for Entities {
    /// Writes the last id of each sort, and then each entity as bytes in the postcard format.
    ///
    /// A component that an entity lacks adds nothing, so a new type that is never used leaves the
    /// hash as it was.
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut sequence = serializer.serialize_seq(Some(1 + self.world.len() as usize))?;
        sequence.serialize_element(&self.ids.tables.each_ref().map(|table| table.last_id))?;
        let mut bytes = Vec::new();
        for entity in self.all_in_order() {
            bytes.clear();
            let present = self
                .world
                .entity(entity)
                .expect("the tables of ids hold only living entities");
            for (number, component) in self.types.iter().enumerate() {
                if present.component_types().any(|id| id == component.id) {
                    bytes.extend((number as u16).to_le_bytes());
                    (component.write)(self, Found(entity), &mut bytes);
                }
            }
            sequence.serialize_element(serde_bytes::Bytes::new(&bytes))?;
        }
        sequence.end()
    }
}
