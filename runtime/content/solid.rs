//! The shapes of solid elements, and putting items down on them.

use std::sync::Arc;

use rapier3d::glamx::{Pose3, Vec3};
use rapier3d::parry::bounding_volume::Aabb;
use rapier3d::parry::partitioning::{Bvh, BvhBuildStrategy};
use rapier3d::parry::query::Ray;
use rapier3d::parry::shape::{Ball, ConvexPolyhedron, Cylinder, SharedShape};

use super::{BakedElement, Descriptor, ObjectShape, Role, Vector, limits, orientation};

/// A wedge in the box from -1 to 1 that rises toward -Z, with its faces wound outward.
const RAMP_CORNERS: [[f32; 3]; 6] =
    [[-1., -1., 1.], [1., -1., 1.], [1., -1., -1.], [-1., -1., -1.], [1., 1., -1.], [-1., 1., -1.]];
const RAMP_FACES: [[u32; 3]; 8] =
    [[0, 3, 2], [0, 2, 1], [0, 1, 4], [0, 4, 5], [2, 3, 5], [2, 5, 4], [1, 2, 4], [0, 5, 3]];

/// Roughly what a descriptor takes, and what one triangle of a collision shape takes, in bytes.
const DESCRIPTOR_BYTES: usize = 400;
pub(crate) const SHAPE_BYTES_PER_TRIANGLE: usize = 100;
/// How finely a stretched sphere and a stretched cylinder are cut into triangles.
const SPHERE_SIDES: u32 = 24;
const SPHERE_RINGS: u32 = 12;
const CYLINDER_SIDES: u32 = 32;

/// How much higher an item that starts in solid is tried, and how far above its position it is tested for that.
const SECOND_TRY: f32 = 0.5;
const CLEARANCE: f32 = 0.01;
/// How far from its middle an item's corners are. They keep it from falling through a grate.
const CORNER: f32 = 0.4;

impl Descriptor {
    /// Where it was authored.
    pub fn pose(&self) -> Pose3 {
        Pose3::from_parts(self.position.to_vec3(), orientation(self.rotation.unwrap_or_default().to_vec3()))
    }

    /// The box around it, in its own space.
    pub fn bounds(&self) -> Aabb {
        let (low, high) = match self.solid() {
            Some(ObjectShape::Mesh(mesh)) => mesh.bounds,
            _ => (Vec3::splat(-0.5), Vec3::splat(0.5)),
        };
        Aabb::new(low * self.size.to_vec3(), high * self.size.to_vec3())
    }

    /// What it blocks with, in its own space.
    pub fn collision_shape(&self) -> SharedShape {
        let (size, half) = (self.size.to_vec3(), self.size.to_vec3() / 2.0);
        // The unit hull is stretched afterwards, so that a thin or huge object is no harder to build than a plain one.
        let stretched = |(points, triangles): (Vec<Vec3>, Vec<[u32; 3]>)| {
            ConvexPolyhedron::from_convex_mesh(points, &triangles)?.scaled(half).map(SharedShape::new)
        };
        let exact = match self.solid() {
            Some(ObjectShape::Sphere) if half == Vec3::splat(half.x) => Some(SharedShape::ball(half.x)),
            Some(ObjectShape::Sphere) => stretched(Ball::new(1.0).to_trimesh(SPHERE_SIDES, SPHERE_RINGS)),
            Some(ObjectShape::Cylinder) if half.x == half.z => Some(SharedShape::cylinder(half.y, half.x)),
            Some(ObjectShape::Cylinder) => stretched(Cylinder::new(1.0, 1.0).to_trimesh(CYLINDER_SIDES)),
            Some(ObjectShape::Ramp) => stretched((RAMP_CORNERS.map(Vec3::from).into(), RAMP_FACES.into())),
            Some(ObjectShape::Mesh(mesh)) => mesh.shape(size),
            Some(ObjectShape::Box) | None => None,
        };
        // A box is also what is left of a shape that has no area.
        exact.unwrap_or_else(|| SharedShape::cuboid(half.x, half.y, half.z))
    }

    /// How many triangles its collision shape has that no other element shares. A stretched shape is a copy.
    pub fn own_triangles(&self) -> usize {
        let size = self.size.to_vec3();
        match self.solid() {
            Some(ObjectShape::Sphere) if size != Vec3::splat(size.x) => (2 * SPHERE_SIDES * SPHERE_RINGS) as usize,
            Some(ObjectShape::Cylinder) if size.x != size.z => 4 * CYLINDER_SIDES as usize,
            Some(ObjectShape::Ramp) => RAMP_FACES.len(),
            Some(ObjectShape::Mesh(mesh)) if size != Vec3::ONE => mesh.triangles.len(),
            _ => 0,
        }
    }

    /// Roughly the memory that it takes with its own collision shape, in bytes. A mesh is shared.
    pub fn bytes(&self) -> usize {
        let contents = if let Role::Container { items, .. } = &self.role { items.len() } else { 0 };
        (1 + contents) * DESCRIPTOR_BYTES + self.id.len() + self.own_triangles() * SHAPE_BYTES_PER_TRIANGLE
    }

    /// How many triangles [`Self::collision_shape`] would have to build now.
    pub fn triangles_to_build(&self) -> usize {
        match self.solid() {
            Some(ObjectShape::Mesh(mesh)) if !mesh.has_shape() => mesh.triangles.len(),
            _ => self.own_triangles(),
        }
    }

    /// Whether items come to rest on it.
    pub(crate) fn is_ground(&self) -> bool {
        self.enabled && matches!(self.role, Role::Object { clip: false, .. } | Role::Container { .. })
    }
}

/// All of a map that items can rest on.
pub(crate) struct Ground {
    solids: Vec<(Arc<Descriptor>, Pose3, SharedShape)>,
    tree: Bvh,
}

impl std::fmt::Debug for Ground {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} solids", self.solids.len())
    }
}

impl Ground {
    pub fn of<'a>(elements: impl Iterator<Item = &'a BakedElement>) -> Self {
        let solids = elements.map(|element| &element.descriptor).filter(|descriptor| descriptor.is_ground());
        let solids: Vec<_> = solids.map(|solid| (solid.clone(), solid.pose(), solid.collision_shape())).collect();
        let boxes: Vec<Aabb> = solids.iter().map(|(_, pose, shape)| shape.compute_aabb(pose)).collect();
        Self { tree: Bvh::from_leaves(BvhBuildStrategy::Binned, &boxes), solids }
    }

    fn along(&self, from: Vec3, to: Vec3) -> impl Iterator<Item = &(Arc<Descriptor>, Pose3, SharedShape)> {
        let found: Vec<u32> = self.tree.intersect_aabb(&Aabb::from_points([from, to])).collect();
        found.into_iter().map(|leaf| &self.solids[leaf as usize])
    }

    fn contains(&self, point: Vec3) -> bool {
        self.along(point, point).any(|(solid, pose, shape)| match solid.solid() {
            Some(ObjectShape::Mesh(mesh)) => mesh.contains(pose.inverse_transform_point(point) / solid.size.to_vec3()),
            _ => shape.contains_point(pose, point),
        })
    }

    /// The height of the ground under a point.
    fn under(&self, point: Vec3) -> Option<f32> {
        let (ray, reach) = (Ray::new(point, Vec3::NEG_Y), 2.0 * limits::DISTANCE as f32);
        let hits = self.along(point, ray.point_at(reach));
        let hits = hits.filter_map(|(_, pose, shape)| shape.cast_ray(pose, &ray, reach, true));
        hits.filter(|&distance| distance > 0.0).reduce(f32::min).map(|distance| point.y - distance)
    }

    /// Where an item that is authored at `position` ends up, unless it is stuck in something solid.
    pub fn landing(&self, position: Vector, suspended: bool) -> Option<Vector> {
        let above = |lift: f32| position.to_vec3() + Vec3::Y * (lift + CLEARANCE);
        let lift = [0.0, SECOND_TRY].into_iter().find(|&lift| !self.contains(above(lift)))?;
        let start = Vector { y: position.y + f64::from(lift), ..position };
        if suspended {
            return Some(start);
        }
        let corners = [(-1.0, -1.0), (-1.0, 1.0), (1.0, -1.0), (1.0, 1.0)];
        let corners = corners.map(|(x, z)| above(lift) + Vec3::new(x, 0.0, z) * CORNER).into_iter();
        let ledge = corners.filter(|&corner| !self.contains(corner)).filter_map(|corner| self.under(corner));
        let floor = match (self.under(above(lift)), ledge.reduce(f32::max)) {
            (Some(floor), Some(ledge)) if ledge <= floor + 2.0 * CORNER => Some(floor),
            (floor, ledge) => ledge.or(floor),
        };
        // Millimetres keep the noise of `f32` out of the baked JSON, and adding zero turns -0 into 0.
        Some(floor.map_or(start, |floor| Vector { y: (f64::from(floor) * 1e3).round() / 1e3 + 0.0, ..position }))
    }
}
