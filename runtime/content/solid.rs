//! The shapes of solid elements, and putting items down on them.

use std::sync::Arc;

use rapier3d::glamx::{Pose3, Vec3};
use rapier3d::parry::bounding_volume::Aabb;
use rapier3d::parry::partitioning::{Bvh, BvhBuildStrategy};
use rapier3d::parry::query::Ray;
use rapier3d::parry::shape::{Ball, ConvexPolyhedron, Cylinder, SharedShape};

use crate::kinds::Container;
use crate::{BakedElement, Descriptor, ObjectShape, Vector, limits};

/// A wedge in the box from -1 to 1 that rises toward -Z, with its faces wound outward.
const RAMP_CORNERS: [[f32; 3]; 6] = [
    [-1., -1., 1.],
    [1., -1., 1.],
    [1., -1., -1.],
    [-1., -1., -1.],
    [1., 1., -1.],
    [-1., 1., -1.],
];
const RAMP_FACES: [[u32; 3]; 8] = [
    [0, 3, 2],
    [0, 2, 1],
    [0, 1, 4],
    [0, 4, 5],
    [2, 3, 5],
    [2, 5, 4],
    [1, 2, 4],
    [0, 5, 3],
];

/// Roughly what a descriptor takes, and what one triangle of a collision shape takes, in bytes.
const DESCRIPTOR_BYTES: usize = 400;
pub(crate) const SHAPE_BYTES_PER_TRIANGLE: usize = 100;
/// How finely a stretched sphere and a stretched cylinder are cut into triangles.
const SPHERE_SIDES: u32 = 24;
const SPHERE_RINGS: u32 = 12;
const CYLINDER_SIDES: u32 = 32;

/// How much higher an item that starts in solid is tried, and how far above its position it is
/// tested for that.
const SECOND_TRY: f32 = 0.5;
const CLEARANCE: f32 = 0.01;
/// How far from its middle an item's corners are. They keep it from falling through a grate.
const CORNER: f32 = 0.4;

impl Descriptor {
    fn shape(&self) -> Option<&ObjectShape> {
        self.solid.as_ref().map(|solid| &solid.shape)
    }

    /// Builds the shape that the element blocks with, in its own space.
    pub fn collision_shape(&self) -> SharedShape {
        let size = self.size.to_vec3();
        let half = size / 2.0;
        // The unit hull is stretched afterwards, so that a thin or huge object is no harder to
        // build than a plain one.
        let stretched = |(points, triangles): (Vec<Vec3>, Vec<[u32; 3]>)| {
            ConvexPolyhedron::from_convex_mesh(points, &triangles)?
                .scaled(half)
                .map(SharedShape::new)
        };
        let exact = match self.shape() {
            Some(ObjectShape::Sphere) if half == Vec3::splat(half.x) => {
                Some(SharedShape::ball(half.x))
            }
            Some(ObjectShape::Sphere) => {
                stretched(Ball::new(1.0).to_trimesh(SPHERE_SIDES, SPHERE_RINGS))
            }
            Some(ObjectShape::Cylinder) if half.x == half.z => {
                Some(SharedShape::cylinder(half.y, half.x))
            }
            Some(ObjectShape::Cylinder) => {
                stretched(Cylinder::new(1.0, 1.0).to_trimesh(CYLINDER_SIDES))
            }
            Some(ObjectShape::Ramp) => {
                stretched((RAMP_CORNERS.map(Vec3::from).into(), RAMP_FACES.into()))
            }
            Some(ObjectShape::Mesh(mesh)) => mesh.shape(size),
            Some(ObjectShape::Box) | None => None,
        };
        // A box also stands in for a shape that has no area.
        exact.unwrap_or_else(|| SharedShape::cuboid(half.x, half.y, half.z))
    }

    /// Counts the triangles of the collision shape that no other element shares. A stretched shape
    /// is a copy.
    pub fn own_triangles(&self) -> usize {
        let size = self.size.to_vec3();
        match self.shape() {
            Some(ObjectShape::Sphere) if size != Vec3::splat(size.x) => {
                (2 * SPHERE_SIDES * SPHERE_RINGS) as usize
            }
            Some(ObjectShape::Cylinder) if size.x != size.z => 4 * CYLINDER_SIDES as usize,
            Some(ObjectShape::Mesh(mesh)) if size != Vec3::ONE => mesh.triangles.len(),
            Some(ObjectShape::Ramp) => RAMP_FACES.len(),
            Some(
                ObjectShape::Box
                | ObjectShape::Sphere
                | ObjectShape::Cylinder
                | ObjectShape::Mesh(_),
            )
            | None => 0,
        }
    }

    /// Estimates the bytes that the element takes with its own collision shape. A mesh is shared,
    /// and does not count.
    pub fn bytes(&self) -> usize {
        let contents = self
            .get::<Container>()
            .map_or(0, |container| container.items.len());
        (1 + contents) * DESCRIPTOR_BYTES
            + self.id.len()
            + self.own_triangles() * SHAPE_BYTES_PER_TRIANGLE
    }

    /// Counts the triangles that [`Self::collision_shape`] would have to build now.
    pub fn triangles_to_build(&self) -> usize {
        match self.mesh() {
            Some(mesh) if !mesh.has_shape() => mesh.triangles.len(),
            _ => self.own_triangles(),
        }
    }

    /// Whether items come to rest on the element.
    pub(crate) fn is_ground(&self) -> bool {
        self.enabled && self.solid.as_ref().is_some_and(|solid| solid.holds_items)
    }
}

/// All of a map that items can rest on.
pub(crate) struct Ground {
    solids: Vec<PlacedSolid>,
    tree: Bvh,
}

struct PlacedSolid {
    descriptor: Arc<Descriptor>,
    pose: Pose3,
    shape: SharedShape,
}

impl PlacedSolid {
    fn contains(&self, point: Vec3) -> bool {
        match self.descriptor.mesh() {
            Some(mesh) => mesh.contains(
                self.pose.inverse_transform_point(point) / self.descriptor.size.to_vec3(),
            ),
            None => self.shape.contains_point(&self.pose, point),
        }
    }
}

impl std::fmt::Debug for Ground {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} solids", self.solids.len())
    }
}

impl Ground {
    pub fn of<'a>(elements: impl Iterator<Item = &'a BakedElement>) -> Self {
        let mut solids = Vec::new();
        let mut boxes = Vec::new();
        for element in elements.filter(|element| element.descriptor.is_ground()) {
            let pose = element.descriptor.pose();
            let shape = element.descriptor.collision_shape();
            boxes.push(shape.compute_aabb(&pose));
            solids.push(PlacedSolid {
                descriptor: element.descriptor.clone(),
                pose,
                shape,
            });
        }
        Self {
            tree: Bvh::from_leaves(BvhBuildStrategy::Binned, &boxes),
            solids,
        }
    }

    /// Lists the solids that may lie between two points.
    fn between(&self, from: Vec3, to: Vec3) -> Vec<&PlacedSolid> {
        self.tree
            .intersect_aabb(&Aabb::from_points([from, to]))
            .map(|leaf| &self.solids[leaf as usize])
            .collect()
    }

    fn contains(&self, point: Vec3) -> bool {
        self.between(point, point)
            .iter()
            .any(|solid| solid.contains(point))
    }

    /// Returns the height of the ground under a point.
    fn height_under(&self, point: Vec3) -> Option<f32> {
        let ray = Ray::new(point, Vec3::NEG_Y);
        let reach = 2.0 * limits::DISTANCE as f32;
        let solids = self.between(point, ray.point_at(reach));
        let distances = solids
            .iter()
            .filter_map(|solid| solid.shape.cast_ray(&solid.pose, &ray, reach, true));
        let nearest = distances
            .filter(|&distance| distance > 0.0)
            .reduce(f32::min)?;
        Some(point.y - nearest)
    }

    /// Returns the height of the highest ground under the corners of an item at `point`.
    fn height_under_corners(&self, point: Vec3) -> Option<f32> {
        let corners = [(-1.0, -1.0), (-1.0, 1.0), (1.0, -1.0), (1.0, 1.0)]
            .map(|(x, z)| point + Vec3::new(x, 0.0, z) * CORNER);
        let free_corners = corners.into_iter().filter(|&corner| !self.contains(corner));
        free_corners
            .filter_map(|corner| self.height_under(corner))
            .reduce(f32::max)
    }

    /// Returns where an item that is authored at `position` ends up, unless it is stuck in
    /// something solid.
    pub fn landing(&self, position: Vector, suspended: bool) -> Option<Vector> {
        let above = |lift: f32| position.to_vec3() + Vec3::Y * (lift + CLEARANCE);
        let lift = [0.0, SECOND_TRY]
            .into_iter()
            .find(|&lift| !self.contains(above(lift)))?;
        let start = Vector {
            y: position.y + f64::from(lift),
            ..position
        };
        if suspended {
            return Some(start);
        }
        let floor = match (
            self.height_under(above(lift)),
            self.height_under_corners(above(lift)),
        ) {
            (Some(floor), Some(ledge)) if ledge <= floor + 2.0 * CORNER => floor,
            (_, Some(ledge)) => ledge,
            (Some(floor), None) => floor,
            (None, None) => return Some(start),
        };
        // Millimetres keep the noise of `f32` out of the baked JSON, and adding zero turns -0 into
        // 0.
        Some(Vector {
            y: (f64::from(floor) * 1e3).round() / 1e3 + 0.0,
            ..position
        })
    }
}
