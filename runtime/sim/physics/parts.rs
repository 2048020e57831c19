//! The convex parts of a collider's shape.

use rapier3d::glamx::Pose3;
use rapier3d::parry::bounding_volume::Aabb;
use rapier3d::parry::shape::{Cuboid, Shape, Triangle};

/// A convex shape, which is either borrowed from a collider or made on the spot.
pub enum Convex<'a> {
    Shared(&'a dyn Shape),
    Box(Cuboid),
    Triangle(Triangle),
}

impl Convex<'_> {
    pub fn shape(&self) -> &dyn Shape {
        match self {
            Self::Shared(shape) => *shape,
            Self::Box(shape) => shape,
            Self::Triangle(shape) => shape,
        }
    }
}

/// Calls `visit` with each convex part of `shape` that may reach into `region`, which is in the shape's own space.
/// A part of a compound comes with its pose in that space.
pub fn for_each_part<'a>(shape: &'a dyn Shape, region: &Aabb, mut visit: impl FnMut(Convex<'a>, Option<&Pose3>)) {
    if let Some(compound) = shape.as_compound() {
        for index in compound.bvh().intersect_aabb(region) {
            let (pose, part) = &compound.shapes()[index as usize];
            visit(Convex::Shared(&**part), Some(pose));
        }
    } else if let Some(mesh) = shape.as_trimesh() {
        for face in mesh.bvh().intersect_aabb(region) {
            visit(Convex::Triangle(mesh.triangle(face)), None);
        }
    } else {
        visit(Convex::Shared(shape), None);
    }
}
