//! How fast a vehicle may go and still slow down in time for what lies ahead on its course.
//!
//! Distances are in metres, and speeds in metres a second.

use rapier3d::glamx::{Vec3, Vec3Swizzles};

use super::course::Course;

/// A bot lets its vehicle run this wide in a corner.
const RUN_WIDE: f32 = 7.0;
/// A bot wants to have slowed down this far before a corner.
const BRAKING_MARGIN: f32 = 6.0;
/// A bot that must stop at its target aims to stand this far before it.
const STOPPING_MARGIN: f32 = 2.0;
/// It brakes as if at least this distance were left, so that it keeps rolling until it arrives.
const MIN_STOPPING_DISTANCE: f32 = 0.1;
/// A dip may hit the springs with at most this vertical speed.
const MAX_DIP_SPEED: f32 = 12.0;
/// A jump over a crest may cover this share of the next segment, within these two lengths.
const JUMP_SHARE: f32 = 0.4;
const MIN_JUMP_LENGTH: f32 = 15.0;
const MAX_JUMP_LENGTH: f32 = 50.0;

/// The accelerations that a bot plans with, in metres a second squared.
pub(super) struct Handling {
    /// The sideways acceleration in a corner.
    pub traction: f32,
    pub braking: f32,
    /// This is `None` for an aircraft, which need not slow down for crests and dips.
    pub gravity: Option<f32>,
}

/// Returns the highest speed from which the vehicle can still slow down for every corner, crest and
/// dip ahead, and for a stop at the target.
pub(super) fn speed_limit(course: &Course, position: Vec3, handling: &Handling) -> f32 {
    let mut limit = f32::MAX;
    if course.stops_at_target {
        let distance = course.remaining_distance(position) - STOPPING_MARGIN;
        limit = (2.0 * handling.braking * distance.max(MIN_STOPPING_DISTANCE)).sqrt();
    }

    let mut before = course.segment_start();
    let mut measured_up_to = course.nearest_point(position);
    let mut distance = 0.0;
    for &[corner, after] in course.waypoints_ahead().array_windows() {
        distance += measured_up_to.distance(corner);
        let braking_distance = (distance - BRAKING_MARGIN).max(0.0);
        let speed_squared = corner_speed_squared(before, corner, after, handling)
            + 2.0 * handling.braking * braking_distance;
        limit = limit.min(speed_squared.sqrt());
        before = corner;
        measured_up_to = corner;
    }
    limit
}

/// Returns the square of the highest speed at which the vehicle can pass the waypoint `corner`.
fn corner_speed_squared(before: Vec3, corner: Vec3, after: Vec3, handling: &Handling) -> f32 {
    let incoming = (corner - before).normalize_or_zero();
    let outgoing = (after - corner).normalize_or_zero();
    let flat_incoming = incoming.xz().normalize_or_zero();
    let flat_outgoing = outgoing.xz().normalize_or_zero();
    let sine = flat_incoming.perp_dot(flat_outgoing).abs();
    let cosine = flat_incoming.dot(flat_outgoing);
    // An arc of radius r through this angle moves sideways by r * (1 - cosine), and the square of
    // the highest speed on it is traction * r.
    let width = RUN_WIDE + BRAKING_MARGIN * sine;
    let turn_limit = handling.traction * width / (1.0 - cosine).max(1e-4);

    let Some(gravity) = handling.gravity else {
        return turn_limit;
    };
    // The loss of slope is positive at a crest, and negative in a dip.
    let slope_loss = incoming.y - outgoing.y;
    let slope_limit = if slope_loss > 0.0 {
        // The vehicle must land well before the next corner.
        let jump_length =
            (JUMP_SHARE * corner.distance(after)).clamp(MIN_JUMP_LENGTH, MAX_JUMP_LENGTH);
        jump_length * gravity.max(1.0) / (2.0 * slope_loss)
    } else {
        (MAX_DIP_SPEED / slope_loss).powi(2)
    };
    turn_limit.min(slope_limit)
}
