//! The colliders of a map's solids.
//!
//! Still primitives are merged into small compounds, which makes the world cheap to clone. Meshes,
//! and solids that move or that scripts switch, have their own.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use modloom_content::Descriptor;
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::prelude::{
    Aabb, ActiveHooks, ColliderBuilder, ColliderHandle, Group, Pose, RigidBodyBuilder, SharedShape,
};
use rustc_hash::FxHashSet;

use super::tables::Changes;
use super::{ElementIndex, Elements};
use crate::Entities;
use crate::bodies::RigidBody;
use crate::physics::{self, CLIP, DROPS, Owner, Physics, SIGHT, VEHICLES, WORLD};

/// Solids merge within squares of this many metres.
const CHUNK_SIZE: f32 = 256.0;
/// The most solids that merge into one compound.
const CHUNK_PARTS: usize = 128;

#[derive(Clone, Default)]
pub(crate) struct Geometry {
    chunks: Arc<Vec<Chunk>>,
    /// The solids that have a collider of their own.
    separate: BTreeMap<ElementIndex, ColliderHandle>,
    /// The solids that have yet to get a collider of their own. rapier looks at every pair of new
    /// colliders that overlap, so a heap of them is put in over several ticks.
    waiting: BTreeSet<ElementIndex>,
}

/// Several still solids in one compound collider.
#[derive(Clone)]
struct Chunk {
    collider: ColliderHandle,
    /// The element behind each part of the compound.
    parts: Vec<ElementIndex>,
}

impl Chunk {
    fn new(
        parts: Vec<ElementIndex>,
        elements: &Elements,
        entities: &Entities,
        physics: &mut Physics,
    ) -> Self {
        let mut shapes = Vec::with_capacity(parts.len());
        for &part in &parts {
            let descriptor = elements.descriptor(part);
            physics.work.add(50 + 20 * descriptor.own_triangles());
            shapes.push((
                elements.transform(entities, part).pose(),
                descriptor.collision_shape(),
            ));
        }
        let collider = physics.add_collider(
            map_collider(SharedShape::compound(shapes), Owner::Chunk, SIGHT),
            None,
        );
        Self { collider, parts }
    }
}

impl Geometry {
    /// Returns the element that one part of a compound stands for.
    pub fn part_of_chunk(&self, collider: ColliderHandle, part: u32) -> Option<ElementIndex> {
        self.chunk_of(collider)?.parts.get(part as usize).copied()
    }

    fn chunk_of(&self, collider: ColliderHandle) -> Option<&Chunk> {
        self.chunks.iter().find(|chunk| chunk.collider == collider)
    }

    /// Lists the elements of a collider that may reach into a box.
    pub fn elements_in(
        &self,
        physics: &Physics,
        handle: ColliderHandle,
        region: &Aabb,
    ) -> Vec<ElementIndex> {
        let collider = &physics.colliders[handle];
        if let Owner::Element(index) = Owner::of(collider) {
            return vec![ElementIndex(index)];
        }
        let Some((chunk, compound)) = self.chunk_of(handle).zip(collider.shape().as_compound())
        else {
            return Vec::new();
        };
        compound
            .bvh()
            .intersect_aabb(region)
            .map(|part| chunk.parts[part as usize])
            .collect()
    }

    /// The solids that have no collider yet.
    pub fn waiting(&self) -> &BTreeSet<ElementIndex> {
        &self.waiting
    }

    /// Wakes what may rest on a solid. Wheels are rays, so physics does not know that they touch
    /// it.
    pub fn wake_around(&self, physics: &mut Physics, index: ElementIndex) {
        if let Some(&collider) = self.separate.get(&index) {
            wake_near(physics, collider);
        }
    }

    /// Counts the work of the pairs that a solid is about to have at `pose`.
    pub(super) fn count_neighbours_at(&self, physics: &Physics, index: ElementIndex, pose: &Pose) {
        if let Some(&collider) = self.separate.get(&index) {
            let region = physics.colliders[collider].shape().compute_aabb(pose);
            physics.work.add(physics.near(region, Group::ALL).count());
        }
    }

    /// Gives colliders to the solids that an earlier tick had no work left for.
    pub fn add_waiting_objects(
        &mut self,
        elements: &Elements,
        entities: &mut Entities,
        physics: &mut Physics,
    ) {
        self.add_waiting(elements, entities, physics, 0);
        if !self.waiting.is_empty() {
            physics.work.note_overload();
        }
    }

    /// Gives colliders to the solids that wait for one, until a stage's work is used up.
    fn add_waiting(
        &mut self,
        elements: &Elements,
        entities: &mut Entities,
        physics: &mut Physics,
        new_chunks: usize,
    ) {
        let limit = physics.work.stage_limit();
        while !physics.work.is_past(limit)
            && let Some(index) = self.waiting.pop_first()
        {
            self.add_separate(index, elements, entities, physics);
            physics.work.add(new_chunks);
        }
    }

    /// Follows a reload. Compounds whose parts are all as they were stay. The caller wakes the
    /// bodies.
    pub(super) fn rebuild(
        &mut self,
        changes: &Changes,
        elements: &Elements,
        entities: &mut Entities,
        physics: &mut Physics,
    ) {
        for index in changes.all() {
            self.remove_separate(index, entities, physics);
        }
        let mut squares: BTreeMap<[i32; 2], Vec<ElementIndex>> = BTreeMap::new();
        for index in elements.indices() {
            if !blocks(elements, index) || self.separate.contains_key(&index) {
                continue;
            }
            let descriptor = elements.descriptor(index);
            if can_merge(descriptor) {
                let square = (descriptor.position.to_vec3() / CHUNK_SIZE)
                    .round()
                    .as_ivec3();
                squares.entry([square.x, square.z]).or_default().push(index);
            } else {
                self.waiting.insert(index);
            }
        }
        let mut wanted: BTreeSet<&[ElementIndex]> = squares
            .values()
            .flat_map(|square| square.chunks(CHUNK_PARTS))
            .collect();
        self.add_waiting(elements, entities, physics, wanted.len());

        let touched: FxHashSet<ElementIndex> = changes.all().collect();
        let mut chunks = Vec::new();
        for chunk in self.chunks.iter() {
            if chunk.parts.iter().all(|part| !touched.contains(part))
                && wanted.remove(chunk.parts.as_slice())
            {
                chunks.push(chunk.clone());
            } else {
                physics.remove_collider(chunk.collider);
            }
        }
        for parts in wanted {
            chunks.push(Chunk::new(parts.to_vec(), elements, entities, physics));
        }
        self.chunks = Arc::new(chunks);
    }

    /// Follows a script that added, switched or removed one solid. It has a collider of its own
    /// from then on.
    pub(super) fn update_solid(
        &mut self,
        index: ElementIndex,
        elements: &Elements,
        entities: &mut Entities,
        physics: &mut Physics,
    ) {
        if blocks(elements, index) {
            self.add_separate(index, elements, entities, physics);
        } else if self.separate.contains_key(&index) || self.waiting.contains(&index) {
            self.wake_around(physics, index);
            self.remove_separate(index, entities, physics);
        } else {
            self.remove_from_chunk(index, elements, entities, physics);
        }
    }

    fn remove_from_chunk(
        &mut self,
        index: ElementIndex,
        elements: &Elements,
        entities: &Entities,
        physics: &mut Physics,
    ) {
        physics.work.add(self.chunks.len() * CHUNK_PARTS / 16);
        let Some(position) = self
            .chunks
            .iter()
            .position(|chunk| chunk.parts.contains(&index))
        else {
            return;
        };
        let chunks = Arc::make_mut(&mut self.chunks);
        let Chunk {
            collider,
            mut parts,
        } = chunks.remove(position);
        wake_near(physics, collider);
        physics.remove_collider(collider);
        parts.retain(|part| *part != index);
        if !parts.is_empty() {
            chunks.push(Chunk::new(parts, elements, entities, physics));
        }
    }

    /// Gives a solid a collider of its own. A movable one also gets a body, and so becomes an
    /// entity.
    fn add_separate(
        &mut self,
        index: ElementIndex,
        elements: &Elements,
        entities: &mut Entities,
        physics: &mut Physics,
    ) {
        self.waiting.remove(&index);
        let descriptor = elements.descriptor(index);
        let Some(solid) = &descriptor.solid else {
            return;
        };
        let pose = elements.transform(entities, index).pose();
        let group = if solid.is_clip { CLIP } else { SIGHT };
        let builder = map_collider(descriptor.collision_shape(), Owner::Element(index.0), group);
        let collider = if solid.is_movable {
            let handle =
                physics.insert_body(RigidBodyBuilder::kinematic_position_based().pose(pose));
            entities.insert(index, RigidBody { handle });
            physics.add_collider(builder, Some(handle))
        } else {
            physics.add_collider(builder.position(pose), None)
        };
        self.separate.insert(index, collider);
        wake_near(physics, collider);
    }

    fn remove_separate(
        &mut self,
        index: ElementIndex,
        entities: &mut Entities,
        physics: &mut Physics,
    ) {
        self.waiting.remove(&index);
        let Some(collider) = self.separate.remove(&index) else {
            return;
        };
        if let Some(body) = physics.colliders[collider].parent() {
            entities.remove::<RigidBody>(index);
            physics.remove_body(body);
        } else {
            physics.remove_collider(collider);
        }
    }
}

fn blocks(elements: &Elements, index: ElementIndex) -> bool {
    elements.is_enabled(index) && elements.descriptor(index).solid.is_some()
}

/// Whether a solid can be a part of a compound.
fn can_merge(descriptor: &Descriptor) -> bool {
    descriptor.mesh().is_none()
        && descriptor
            .solid
            .as_ref()
            .is_some_and(|solid| !solid.is_movable && !solid.is_clip)
}

fn map_collider(shape: SharedShape, owner: Owner, group: Group) -> ColliderBuilder {
    ColliderBuilder::new(shape)
        .collision_groups(physics::groups(group, !WORLD))
        .active_hooks(ActiveHooks::MODIFY_SOLVER_CONTACTS)
        .user_data(owner.pack())
}

fn wake_near(physics: &mut Physics, collider: ColliderHandle) {
    let around = physics.colliders[collider].compute_aabb().loosened(2.0);
    let mut near: Vec<_> = physics
        .near(around, VEHICLES | DROPS)
        .filter_map(|(_, other)| other.parent())
        .collect();
    physics.work.add(5 * near.len());
    near.sort_by_key(|body| body.into_raw_parts());
    for body in near {
        physics.wake_up(body, true);
    }
}
