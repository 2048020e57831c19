//! Copying and serialising entities. Both follow from the registered component types.

use std::any::{TypeId, type_name};

use hecs::{Archetype, ColumnBatchBuilder, ColumnBatchType, World};
use serde::ser::SerializeSeq;
use serde::{Serialize, Serializer};

use super::Entities;
use super::ids::Found;

/// Roughly what hecs and the tables of ids take for each entity, in bytes.
const ENTITY_BYTES: usize = 56;

/// Data that an entity can have. Every type that derives `Clone` and `Serialize` has this trait.
///
/// What it serialises goes into the world's hash. So it must not hold a `HashMap`, whose order
/// differs in each process.
pub trait Component: Clone + Serialize + Send + Sync + 'static {}

impl<T: Clone + Serialize + Send + Sync + 'static> Component for T {}

/// A registered [`Component`], whose Rust type is no longer known.
#[derive(Clone)]
pub(crate) struct ComponentType {
    pub id: TypeId,
    pub name: &'static str,
    size: usize,
    add_column: fn(&mut ColumnBatchType),
    copy_column: fn(&Archetype, &ColumnBatchBuilder),
    /// Appends an entity's component to some bytes, or the mark for its absence.
    write: fn(&Entities, Found, &mut Vec<u8>),
}

impl ComponentType {
    pub fn of<T: Component>() -> Self {
        Self {
            id: TypeId::of::<T>(),
            name: type_name::<T>(),
            size: size_of::<T>(),
            add_column: |batch| {
                batch.add::<T>();
            },
            copy_column: copy_column::<T>,
            write: |entities, entity, bytes| {
                if let Err(cause) = postcard::to_io(&entities.get::<T>(entity), bytes) {
                    panic!(
                        "the component `{}` cannot be serialised: {cause}",
                        type_name::<T>()
                    );
                }
            },
        }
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
    fn types_in<'a>(&'a self, archetype: &'a Archetype) -> impl Iterator<Item = &'a ComponentType> {
        self.types
            .iter()
            .filter(|component| archetype.has_dynamic(component.id))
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
                .map(|component| component.size)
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
        for archetype in self.world.archetypes() {
            let mut columns = ColumnBatchType::new();
            for component in self.types_in(archetype) {
                (component.add_column)(&mut columns);
            }
            let batch = columns.into_batch(archetype.len());
            for component in self.types_in(archetype) {
                (component.copy_column)(archetype, &batch);
            }
            let entities: Vec<hecs::Entity> = archetype
                .ids()
                .iter()
                .map(|&slot| by_slot[slot as usize])
                .collect();
            world.spawn_column_batch_at(
                &entities,
                batch.build().expect("every column has been filled"),
            );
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
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut sequence = serializer.serialize_seq(Some(1 + self.world.len() as usize))?;
        sequence.serialize_element(&self.ids.tables.each_ref().map(|table| table.last_id))?;
        let mut bytes = Vec::new();
        for entity in self.all_in_order() {
            bytes.clear();
            for component in self.types.iter() {
                (component.write)(self, Found(entity), &mut bytes);
            }
            sequence.serialize_element(serde_bytes::Bytes::new(&bytes))?;
        }
        sequence.end()
    }
}
