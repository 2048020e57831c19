//! Keeps a vehicle's hull from catching on the joints between flush objects.
//!
//! A hull that slides along a wall is always a little inside it, so it meets the hidden end of the
//! wall's next box. Such a contact is given the normal of the surface that the two boxes form
//! together.

use rapier3d::parry::query::RayIntersection;
use rapier3d::prelude::*;
use smallvec::SmallVec;

use super::Owner;
use super::parts::centre_of_part;
use crate::work::{StageLimit, WorkCounter};

/// Surfaces whose heights differ by less than this count as flush, in metres.
const FLUSH: f32 = 0.02;
/// The widest gap between two surfaces that counts as a joint, in metres.
pub const GAP: f32 = 0.1;
/// The deepest that a sliding hull sinks into a surface, in metres.
const DEPTH: f32 = 0.3;
/// How far inside a contact the surface is looked for, in metres. A ray at the very edge of a low
/// wall could miss it.
const INSET: f32 = 0.05;
/// A hull that is slower than this is not sliding, in metres a second.
const SLIDING: f32 = 0.2;
/// Two unit vectors whose dot product is above this point the same way.
const PARALLEL: f32 = 0.9999;
/// The work of casting a ray at one collider, and at each part of a compound.
const WORK_PER_RAY: usize = 10;
const WORK_PER_PART: usize = 3;

/// The map's colliders around each vehicle. The physics step has no queries, so they are looked up
/// before it.
pub struct Seams {
    /// The colliders near each vehicle, in the order of the vehicles' ids.
    surroundings: Vec<(u32, SmallVec<[ColliderHandle; 4]>)>,
    /// Once the rays have used up a stage's work, the remaining contacts stay as they are.
    work: WorkCounter,
    limit: StageLimit,
}

impl Default for Seams {
    fn default() -> Self {
        let work = WorkCounter::default();
        Self {
            surroundings: Vec::new(),
            limit: work.stage_limit(),
            work,
        }
    }
}

/// A plane through `point`.
struct Surface {
    point: Vector,
    normal: Vector,
}

impl Seams {
    pub(super) fn note_surroundings(&mut self, vehicle: u32, near: SmallVec<[ColliderHandle; 4]>) {
        if !near.is_empty() {
            self.surroundings.push((vehicle, near));
        }
    }

    pub(super) fn sort(&mut self) {
        self.surroundings.sort_by_key(|(vehicle, _)| *vehicle);
    }

    fn around(&self, hull: &Collider) -> Option<&[ColliderHandle]> {
        let Owner::Vehicle(id) = Owner::of(hull) else {
            return None;
        };
        let index = self
            .surroundings
            .binary_search_by_key(&id, |(vehicle, _)| *vehicle)
            .ok()?;
        Some(&self.surroundings[index].1)
    }
}

impl PhysicsHooks for Seams {
    fn modify_solver_contacts(&self, context: &mut ContactModificationContext) {
        let colliders = context.colliders;
        let hull_is_first = matches!(Owner::of(&colliders[context.collider1]), Owner::Vehicle(_));
        let mut hull = &colliders[context.collider1];
        let mut obstacle = &colliders[context.collider2];
        if !hull_is_first {
            std::mem::swap(&mut hull, &mut obstacle);
        }
        let Some(near) = self.around(hull).filter(|_| !self.work.is_past(self.limit)) else {
            return;
        };
        let velocity = |body: Option<RigidBodyHandle>| {
            body.map_or(Vector::ZERO, |body| context.bodies[body].linvel())
        };
        if velocity(context.rigid_body1).distance(velocity(context.rigid_body2)) < SLIDING {
            return;
        }
        let Some(manifold) = context.rigid_mut() else {
            return;
        };

        // A manifold's normal points from the first collider to the second.
        let toward_hull = if hull_is_first { -1.0 } else { 1.0 };
        let normal = *manifold.normal * toward_hull;
        let map = Surroundings {
            colliders,
            near,
            work: &self.work,
        };
        let part = if hull_is_first {
            manifold.manifold.subshape2
        } else {
            manifold.manifold.subshape1
        };
        let centre = centre_of_part(obstacle, part);
        let mut surfaces = SmallVec::<[Option<Surface>; 4]>::new();
        for contact in manifold.solver_contacts.iter() {
            let on_map = if hull_is_first {
                contact.anchor2
            } else {
                contact.anchor1
            };
            let inward = (centre - on_map)
                .reject_from_normalized(normal)
                .clamp_length_max(INSET);
            surfaces.push(map.surface_over(on_map + inward, normal, hull.translation()));
        }
        let Some(Some(first)) = surfaces.first() else {
            drop_hidden(manifold, &surfaces);
            return;
        };
        let is_same = |other: &Option<Surface>| {
            other
                .as_ref()
                .is_some_and(|other| other.normal.dot(first.normal) > PARALLEL)
        };
        if !surfaces.iter().all(is_same) {
            drop_hidden(manifold, &surfaces);
            return;
        }

        *manifold.normal = first.normal * toward_hull;
        for contact in manifold.solver_contacts.iter_mut() {
            let (on_hull, on_map) = if hull_is_first {
                (contact.anchor1, &mut contact.anchor2)
            } else {
                (contact.anchor2, &mut contact.anchor1)
            };
            contact.dist = (on_hull - first.point).dot(first.normal);
            *on_map = on_hull - first.normal * contact.dist;
        }
    }
}

/// Removes the contacts that lie under a surface, where the manifold's other contacts still need
/// its normal.
fn drop_hidden(manifold: &mut ModifiableManifold<'_>, surfaces: &[Option<Surface>]) {
    for (index, surface) in surfaces.iter().enumerate().rev() {
        if surface.is_some() {
            manifold.solver_contacts.remove(index);
        }
    }
}

/// The part of the map that is around one vehicle.
struct Surroundings<'a> {
    colliders: &'a ColliderSet,
    near: &'a [ColliderHandle],
    work: &'a WorkCounter,
}

impl Surroundings<'_> {
    fn cast(&self, from: Vector, direction: Vector, reach: f32) -> Option<RayIntersection> {
        let ray = Ray::new(from, direction);
        let mut first: Option<RayIntersection> = None;
        for &handle in self.near {
            let Some(collider) = self.colliders.get(handle) else {
                continue;
            };
            let parts = collider
                .shape()
                .as_compound()
                .map_or(0, |compound| compound.shapes().len());
            self.work.add(WORK_PER_RAY + WORK_PER_PART * parts);
            let hit =
                collider
                    .shape()
                    .cast_ray_and_get_normal(collider.position(), &ray, reach, true);
            if hit.is_some_and(|hit| {
                first.is_none_or(|first| hit.time_of_impact < first.time_of_impact)
            }) {
                first = hit;
            }
        }
        first
    }

    /// Returns the unbroken surface that hides a contact at `point`, if there is one. `normal` is the
    /// contact's, and `eye` is the centre of the hull.
    fn surface_over(&self, point: Vector, normal: Vector, eye: Vector) -> Option<Surface> {
        // On its way to a point behind the contact, a ray meets the surface that the hull really
        // faces.
        let (direction, distance) = (point - normal * DEPTH - eye).normalize_and_length();
        let hit = self.cast(eye, direction, distance + DEPTH)?;
        if hit.time_of_impact == 0.0 || hit.normal.dot(normal).abs() > PARALLEL {
            return None;
        }
        let surface = Surface {
            point: eye + direction * hit.time_of_impact,
            normal: hit.normal,
        };
        let depth = (surface.point - point).dot(surface.normal);
        if !(-FLUSH..DEPTH).contains(&depth) {
            return None;
        }

        // At a joint the surface goes on in front of the contact, and nothing stands on it behind
        // the contact.
        let ahead = normal
            .reject_from_normalized(surface.normal)
            .try_normalize()?;
        let above = point + surface.normal * (depth + FLUSH);
        let goes_on = self
            .cast(above + ahead * GAP, -surface.normal, 2.0 * FLUSH)
            .is_some();
        let is_level = self.cast(above + ahead * FLUSH, -ahead, GAP).is_none();
        (goes_on && is_level).then_some(surface)
    }
}
