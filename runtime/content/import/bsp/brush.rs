//! Finding the polygons of a brush, which a BSP file stores only as planes.

use rapier3d::glamx::{DVec3, Vec3};

use super::lumps::Plane;
use crate::limits;

/// How far from a plane a corner still counts as on it, in metres.
const ON_PLANE: f64 = 1e-4;
/// How far the square that a side starts as reaches from its centre, as a multiple of the limit on
/// distance.
const SQUARE_REACH: f64 = 4.0;

/// Returns the corners of one side of a brush.
///
/// The side starts as a square that is larger than the world, and every other side cuts a part of
/// it off.
pub(super) fn side_polygon(planes: &[Plane], side: usize) -> Vec<Vec3> {
    let mut corners = huge_square(planes[side]);
    for (other, &plane) in planes.iter().enumerate() {
        if other == side {
            continue;
        }
        let is_all_behind = corners
            .iter()
            .all(|&corner| height_above(plane, corner) <= ON_PLANE);
        if !is_all_behind {
            corners = clip(&corners, plane);
        }
    }
    corners.into_iter().map(|corner| corner.as_vec3()).collect()
}

fn huge_square(plane: Plane) -> Vec<DVec3> {
    let (across, up) = plane.normal.normalize().any_orthonormal_pair();
    let centre = plane.normal * plane.distance / plane.normal.length_squared();
    let corner = |x: f64, y: f64| centre + (across * x + up * y) * SQUARE_REACH * limits::DISTANCE;
    vec![
        corner(-1.0, -1.0),
        corner(1.0, -1.0),
        corner(1.0, 1.0),
        corner(-1.0, 1.0),
    ]
}

/// Returns the part of a convex polygon that lies on or behind a plane.
fn clip(corners: &[DVec3], plane: Plane) -> Vec<DVec3> {
    let mut clipped = Vec::with_capacity(corners.len() + 1);
    for (index, &from) in corners.iter().enumerate() {
        // The last edge leads back to the first corner.
        let to = *corners.get(index + 1).unwrap_or(&corners[0]);
        let from_height = height_above(plane, from);
        let to_height = height_above(plane, to);
        if from_height <= ON_PLANE {
            clipped.push(from);
        }
        let crosses_plane =
            from_height.min(to_height) < -ON_PLANE && from_height.max(to_height) > ON_PLANE;
        if crosses_plane {
            clipped.push(from.lerp(to, from_height / (from_height - to_height)));
        }
    }
    clipped
}

fn height_above(plane: Plane, point: DVec3) -> f64 {
    plane.normal.dot(point) - plane.distance
}
