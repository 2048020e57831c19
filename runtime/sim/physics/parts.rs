//! The convex parts of a collider's shape.

use rapier3d::glamx::{Pose3, Vec3};
use rapier3d::parry::bounding_volume::Aabb;
use rapier3d::parry::shape::{Cuboid, Shape, Triangle};
use rapier3d::prelude::Collider;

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

/// Calls `visit` with each convex part of `shape` that may reach into `region`, which is in the
/// shape's own space. A part of a compound comes with its pose in that space.
pub fn for_each_part<'a>(
    shape: &'a dyn Shape,
    region: &Aabb,
    mut visit: impl FnMut(Convex<'a>, Option<&Pose3>),
) {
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

/// The middle of the part of a collider that a contact names, in the world.
pub fn centre_of_part(collider: &Collider, part: u32) -> Vec3 {
    let shape = collider.shape();
    let centre = if let Some(compound) = shape.as_compound() {
        compound.aabbs()[part as usize].center()
    } else if let Some(mesh) = shape.as_trimesh() {
        mesh.triangle(part).center()
    } else {
        shape.compute_local_aabb().center()
    };
    *collider.position() * centre
}
