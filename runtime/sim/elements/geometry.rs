//! The colliders of a map's objects.
//!
//! Still primitives are merged into small compounds, which makes the world cheap to clone. Meshes, and objects that
//! move or that scripts switch, have their own.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::prelude::*;
use rustc_hash::FxHashSet;

use super::changes::Changes;
use super::{ElementIndex, Elements};
use crate::physics::{self, CLIP, DROPS, Owner, Physics, SIGHT, VEHICLES, WORLD};
use modloom_content::{Descriptor, ObjectShape, Role};

/// Objects merge within squares of this many metres, and up to this many together.
const CHUNK_SIZE: f32 = 256.0;
const CHUNK_PARTS: usize = 128;

#[derive(Clone, Default)]
pub(super) struct Geometry {
    /// Each compound, and the elements of its parts in order.
    chunks: Arc<Vec<(ColliderHandle, Vec<ElementIndex>)>>,
    apart: BTreeMap<ElementIndex, (ColliderHandle, Option<RigidBodyHandle>)>,
    /// The objects that have yet to get a collider of their own. rapier looks at every pair of new colliders that
    /// overlap, so a heap of them is put in over several ticks.
    waiting: BTreeSet<ElementIndex>,
}

impl Geometry {
    /// The kinematic body of a movable object.
    pub fn body(&self, index: ElementIndex) -> Option<RigidBodyHandle> {
        self.apart.get(&index)?.1
    }

    /// Wakes what may rest on an object. Wheels are rays, so physics does not know that they touch it.
    pub fn wake_around(&self, physics: &mut Physics, index: ElementIndex) {
        if let Some(&(collider, _)) = self.apart.get(&index) {
            wake_near(physics, collider);
        }
    }

    fn remove_apart(&mut self, physics: &mut Physics, index: ElementIndex) {
        self.waiting.remove(&index);
        match self.apart.remove(&index) {
            Some((_, Some(body))) => drop(physics.remove_body(body)),
            Some((collider, None)) => drop(physics.remove_collider(collider)),
            None => {}
        }
    }
}

fn wake_near(physics: &mut Physics, collider: ColliderHandle) {
    let around = physics.colliders[collider].compute_aabb().loosened(2.0);
    let mut near: Vec<_> = physics.near(around, VEHICLES | DROPS).filter_map(|(_, other)| other.parent()).collect();
    physics.work.add(5 * near.len());
    near.sort_by_key(|body| body.into_raw_parts());
    near.into_iter().for_each(|body| physics.wake_up(body, true));
}

impl Elements {
    /// The object that one part of a compound stands for.
    pub fn part_of_chunk(&self, collider: ColliderHandle, part: u32) -> Option<ElementIndex> {
        self.geometry.chunks.iter().find(|(chunk, _)| *chunk == collider)?.1.get(part as usize).copied()
    }

    /// The objects of a collider that may reach into a box.
    pub fn objects_in(&self, physics: &Physics, handle: ColliderHandle, region: &Aabb) -> Vec<ElementIndex> {
        let collider = &physics.colliders[handle];
        if let Owner::Element(index) = Owner::of(collider) {
            return vec![ElementIndex(index)];
        }
        let chunk = self.geometry.chunks.iter().find(|(chunk, _)| *chunk == handle);
        let Some(((_, parts), compound)) = chunk.zip(collider.shape().as_compound()) else { return Vec::new() };
        compound.bvh().intersect_aabb(region).map(|part| parts[part as usize]).collect()
    }

    /// The objects that have no collider yet.
    pub fn waiting_objects(&self) -> &BTreeSet<ElementIndex> {
        &self.geometry.waiting
    }

    /// Gives colliders to the objects that wait for one, until a stage's work is used up.
    pub fn add_waiting_objects(&mut self, physics: &mut Physics, new_chunks: usize) {
        let limit = physics.work.stage_limit();
        while !physics.work.is_past(limit)
            && let Some(index) = self.geometry.waiting.pop_first()
        {
            self.add_apart(physics, index);
            self.geometry.wake_around(physics, index);
            physics.work.add(new_chunks);
        }
    }

    /// Counts the work of the pairs that an object is about to have at `pose`.
    pub(super) fn count_neighbours_at(&self, physics: &Physics, index: ElementIndex, pose: &Pose) {
        if let Some(&(collider, _)) = self.geometry.apart.get(&index) {
            let neighbours = physics.near(physics.colliders[collider].shape().compute_aabb(pose), Group::ALL).count();
            physics.work.add(neighbours);
        }
    }

    /// Follows a reload. Compounds whose parts are all as they were stay. The caller wakes the bodies.
    pub fn rebuild_geometry(&mut self, physics: &mut Physics, changes: &Changes) {
        let touched: FxHashSet<ElementIndex> = changes.changed.iter().chain(&changes.dropped).copied().collect();
        changes.changed.iter().chain(&changes.dropped).for_each(|&index| self.geometry.remove_apart(physics, index));
        let mut squares: BTreeMap<[i32; 2], Vec<ElementIndex>> = BTreeMap::new();
        let fresh: Vec<_> =
            self.indices().filter(|&index| self.is_solid(index) && !self.geometry.apart.contains_key(&index)).collect();
        for index in fresh {
            let descriptor = self.descriptor(index);
            if is_movable(descriptor) || is_clip(descriptor) || matches!(descriptor.solid(), Some(ObjectShape::Mesh(_)))
            {
                self.geometry.waiting.insert(index);
            } else {
                let square = (descriptor.position.to_vec3() / CHUNK_SIZE).round().as_ivec3();
                squares.entry([square.x, square.z]).or_default().push(index);
            }
        }

        let mut wanted: BTreeSet<&[ElementIndex]> =
            squares.values().flat_map(|square| square.chunks(CHUNK_PARTS)).collect();
        self.add_waiting_objects(physics, wanted.len());
        let mut chunks = Vec::new();
        for (collider, parts) in self.geometry.chunks.iter() {
            if parts.iter().all(|part| !touched.contains(part)) && wanted.remove(&**parts) {
                chunks.push((*collider, parts.clone()));
            } else {
                physics.remove_collider(*collider);
            }
        }
        chunks.extend(wanted.into_iter().map(|parts| self.add_chunk(physics, parts.into())));
        self.geometry.chunks = Arc::new(chunks);
    }

    /// Follows a script that added, switched or removed one object. It has a collider of its own from then on.
    pub(super) fn update_solid(&mut self, physics: &mut Physics, index: ElementIndex) {
        if self.is_solid(index) {
            self.add_apart(physics, index);
            return self.geometry.wake_around(physics, index);
        }
        if self.geometry.apart.contains_key(&index) || self.geometry.waiting.contains(&index) {
            self.geometry.wake_around(physics, index);
            return self.geometry.remove_apart(physics, index);
        }
        physics.work.add(self.geometry.chunks.len() * CHUNK_PARTS / 16);
        if let Some(at) = self.geometry.chunks.iter().position(|(_, parts)| parts.contains(&index)) {
            let (collider, mut parts) = Arc::make_mut(&mut self.geometry.chunks).remove(at);
            wake_near(physics, collider);
            physics.remove_collider(collider);
            parts.retain(|part| *part != index);
            let rest = (!parts.is_empty()).then(|| self.add_chunk(physics, parts));
            Arc::make_mut(&mut self.geometry.chunks).extend(rest);
        }
    }

    fn is_solid(&self, index: ElementIndex) -> bool {
        self.is_enabled(index) && self.descriptor(index).solid().is_some()
    }

    fn add_chunk(&self, physics: &mut Physics, parts: Vec<ElementIndex>) -> (ColliderHandle, Vec<ElementIndex>) {
        let triangles: usize = parts.iter().map(|&part| self.descriptor(part).own_triangles()).sum();
        physics.work.add(50 * parts.len() + 20 * triangles);
        let shapes = parts.iter().map(|&part| (self.pose(part), self.descriptor(part).collision_shape())).collect();
        (physics.add_collider(collider(SharedShape::compound(shapes), Owner::Chunk, SIGHT), None), parts)
    }

    fn add_apart(&mut self, physics: &mut Physics, index: ElementIndex) {
        self.geometry.waiting.remove(&index);
        let (descriptor, pose) = (self.descriptor(index), self.pose(index));
        let collider = collider(
            descriptor.collision_shape(),
            Owner::Element(index.0),
            if is_clip(descriptor) { CLIP } else { SIGHT },
        );
        let movable = is_movable(descriptor);
        let body = movable.then(|| physics.insert_body(RigidBodyBuilder::kinematic_position_based().pose(pose)));
        let collider = physics.add_collider(if movable { collider } else { collider.position(pose) }, body);
        self.geometry.apart.insert(index, (collider, body));
    }
}

fn collider(shape: SharedShape, owner: Owner, group: Group) -> ColliderBuilder {
    ColliderBuilder::new(shape)
        .collision_groups(physics::groups(group, !WORLD))
        .active_hooks(ActiveHooks::MODIFY_SOLVER_CONTACTS)
        .user_data(owner.pack())
}

fn is_movable(descriptor: &Descriptor) -> bool {
    matches!(descriptor.role, Role::Object { movable: true, .. } | Role::Door(_))
}

fn is_clip(descriptor: &Descriptor) -> bool {
    matches!(descriptor.role, Role::Object { clip: true, .. })
}

/// The height of a solid's lowest point, or of any other element's position.
pub(super) fn bottom(descriptor: &Descriptor) -> f32 {
    descriptor
        .solid()
        .map_or(descriptor.position.y as f32, |_| descriptor.bounds().transform_by(&descriptor.pose()).mins.y)
}
