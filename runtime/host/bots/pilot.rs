//! Turns a course into the controls of a car or an aircraft.
//!
//! Distances are in metres, and speeds in metres a second.

use rapier3d::glamx::{Vec3, Vec3Swizzles};
use rapier3d::na::RealField;

use super::course::Course;
use super::speed_limit::{Handling, speed_limit};
use modloom_sim::{Controls, G, Sim, Vehicle};

/// A car steers toward a point this far ahead on the line.
const CAR_LOOK_AHEAD: LookAhead = LookAhead {
    seconds: 0.5,
    min_distance: 8.0,
    max_distance: 28.0,
};
/// A car checks for walls as far ahead as it gets in this time, and at least this far.
const WALL_PROBE_SECONDS: f32 = 1.1;
const MIN_WALL_PROBE_DISTANCE: f32 = 12.0;
/// An aircraft steers toward a point this far ahead on the line.
const AIRCRAFT_LOOK_AHEAD: LookAhead = LookAhead {
    seconds: 0.9,
    min_distance: 12.0,
    max_distance: 60.0,
};

/// A bot's lane or altitude takes up at most this share of the target's leeway.
const LEEWAY_SHARE: f32 = 0.4;
/// A car's lane is at most this far beside the line, and an aircraft at most this far above it.
const MAX_LANE_OFFSET: f32 = 2.5;
const MAX_ALTITUDE: f32 = 3.5;
/// A car that overtakes goes up to this many times as far out as the outermost lane.
const OVERTAKING_LANES: f32 = 1.5;
/// A car overtakes vehicles within this distance, plus what it covers in this time.
const OVERTAKING_DISTANCE: f32 = 8.0;
const OVERTAKING_SECONDS: f32 = 0.4;
/// A vehicle that pulls away at this speed or more need not be overtaken.
const PULLING_AWAY_SPEED: f32 = 1.0;
/// A vehicle ahead is in the way if its centre is less than this far to either side.
const BLOCKING_OFFSET: f32 = 2.6;
/// A car whose lane is blocked by a wall tries these offsets to either side of the line.
const NEAR_DETOUR: f32 = 3.0;
const FAR_DETOUR: f32 = 6.5;
/// A car keeps this gap between its sides and a wall.
const WALL_GAP: f32 = 0.6;
/// A surface is no wall if the vertical part of its normal is more than this.
const MAX_WALL_NORMAL_Y: f32 = 0.5;

/// A car turns with this radius toward a point that is behind it.
const U_TURN_RADIUS: f32 = 4.0;
/// A car steers as if its aim were at least this far away, and it had at least this speed.
const MIN_AIM_DISTANCE: f32 = 4.0;
const MIN_STEERING_SPEED: f32 = 1.0;
/// A car plans to brake with this share of its traction.
const CAR_BRAKING_SHARE: f32 = 0.6;
/// In the turn that it is making now, a car may use this many times its traction.
const CURRENT_TURN_TRACTION: f32 = 1.1;
/// The throttle opens by this much for each metre a second that a car is below its limit.
const THROTTLE_GAIN: f32 = 0.6;
/// A car uses nitro when it is this far below its limit, and steers by less than this share.
const NITRO_SPEED_MARGIN: f32 = 15.0;
const NITRO_MAX_STEERING: f32 = 0.4;

/// An aircraft plans the corners ahead with this many times its traction.
const AIRCRAFT_CORNER_TRACTION: f32 = 2.0;
/// An aircraft plans with these shares of its acceleration for braking, and of its turn rate.
const AIRCRAFT_BRAKING_SHARE: f32 = 0.8;
const AIRCRAFT_TURN_RATE_SHARE: f32 = 0.7;
/// An aircraft uses nitro when its limit is more than this many times its top speed.
const AIRCRAFT_NITRO_RATIO: f32 = 1.5;

/// What makes one bot drive differently from another.
#[derive(Clone)]
pub(super) struct Style {
    /// The share of its vehicle's grip that the bot uses.
    pub grip_share: f32,
    /// The lane that the bot prefers, from -1 (left) to 1 (right).
    pub lane: f32,
    /// The bot drives a car no faster than this.
    pub max_speed: f32,
}

impl Style {
    /// Returns the sideways acceleration that the bot counts on, in metres a second squared.
    fn traction(&self, vehicle: Vehicle<'_>) -> f32 {
        vehicle.definition.grip as f32 * G * self.grip_share
    }
}

/// A distance that grows with speed: what the vehicle covers in `seconds`, within two bounds.
struct LookAhead {
    seconds: f32,
    min_distance: f32,
    max_distance: f32,
}

impl LookAhead {
    fn distance(&self, speed: f32) -> f32 {
        (self.seconds * speed).clamp(self.min_distance, self.max_distance)
    }
}

/// Returns the controls that keep a car on its course.
pub(super) fn drive(
    sim: &Sim,
    vehicle: Vehicle<'_>,
    traffic: &[Vehicle<'_>],
    course: &Course,
    style: &Style,
) -> Controls {
    let speed = vehicle.velocity.dot(vehicle.forward());
    let preferred = preferred_offset(vehicle, traffic, course, style);
    let aim = choose_aim(sim, vehicle, course, preferred, speed);
    let curvature = curvature_toward(vehicle, aim);
    let steering_speed = speed.abs().max(MIN_STEERING_SPEED);
    let steering = curvature * steering_speed / vehicle.turn_rate(steering_speed).max(1e-3);

    let traction = style.traction(vehicle);
    let handling = Handling {
        traction,
        braking: traction * CAR_BRAKING_SHARE,
        gravity: Some(sim.rules().gravity),
    };
    let course_limit = speed_limit(course, vehicle.pose.translation, &handling);
    let turn_limit = (CURRENT_TURN_TRACTION * traction / curvature.abs().max(1e-5)).sqrt();
    let limit = course_limit.min(turn_limit).min(style.max_speed);

    let is_nitro_safe = limit > speed + NITRO_SPEED_MARGIN
        && steering.abs() < NITRO_MAX_STEERING
        && vehicle.is_grounded();
    Controls {
        forward: (limit - speed) * THROTTLE_GAIN,
        right: steering,
        nitro: is_nitro_safe && vehicle.nitro > 0.0,
        ..Controls::default()
    }
}

/// Returns the point that a car steers toward. It lies ahead at the `preferred` offset from the
/// line, or on the nearest detour if a wall is in the way.
fn choose_aim(
    sim: &Sim,
    vehicle: Vehicle<'_>,
    course: &Course,
    preferred: f32,
    speed: f32,
) -> Vec3 {
    let position = vehicle.pose.translation;
    let on_line = course.look_ahead(position, CAR_LOOK_AHEAD.distance(speed));
    let right = (on_line - position).cross(Vec3::Y).normalize_or_zero();

    let probe_distance = (WALL_PROBE_SECONDS * speed).max(MIN_WALL_PROBE_DISTANCE);
    let probe = course.look_ahead(position, probe_distance);
    let mut offsets = [
        preferred,
        NEAR_DETOUR,
        -NEAR_DETOUR,
        FAR_DETOUR,
        -FAR_DETOUR,
    ];
    offsets.sort_by(|a, b| (a - preferred).abs().total_cmp(&(b - preferred).abs()));
    for offset in offsets {
        if is_clear(sim, vehicle, probe + right * offset, right) {
            return on_line + right * offset;
        }
    }
    on_line + right * preferred
}

/// Returns how far to the right of the line a car wants to drive, for its lane and for overtaking.
fn preferred_offset(
    vehicle: Vehicle<'_>,
    traffic: &[Vehicle<'_>],
    course: &Course,
    style: &Style,
) -> f32 {
    let outermost_lane = (course.leeway.sideways * LEEWAY_SHARE).min(MAX_LANE_OFFSET);
    let lane_offset = style.lane * outermost_lane;
    let overtaking_offset = overtaking_side(vehicle, traffic) * outermost_lane * OVERTAKING_LANES;
    let max_offset = OVERTAKING_LANES * outermost_lane;
    (lane_offset + overtaking_offset).clamp(-max_offset, max_offset)
}

/// Returns the side on which to pass a slower vehicle that is in the way: -1 for left, 1 for right,
/// or 0 if there is no such vehicle.
fn overtaking_side(vehicle: Vehicle<'_>, traffic: &[Vehicle<'_>]) -> f32 {
    let position = vehicle.pose.translation;
    let reach = OVERTAKING_DISTANCE + OVERTAKING_SECONDS * vehicle.velocity.length();
    for other in traffic {
        let is_near = other.pose.translation.distance_squared(position) < reach * reach;
        if other.id == vehicle.id || !is_near {
            continue;
        }
        let closing_speed = (vehicle.velocity - other.velocity).dot(vehicle.forward());
        // In a vehicle's own frame, negative z is ahead and positive x is to the right.
        let offset = vehicle.pose.inverse_transform_point(other.pose.translation);
        let is_in_the_way = offset.z < 0.0 && offset.x.abs() < BLOCKING_OFFSET;
        if is_in_the_way && closing_speed > -PULLING_AWAY_SPEED {
            return -offset.x.signum();
        }
    }
    0.0
}

/// Returns whether both sides of a vehicle can go straight to a point without meeting a wall.
fn is_clear(sim: &Sim, vehicle: Vehicle<'_>, point: Vec3, right: Vec3) -> bool {
    let from = vehicle.pose.translation;
    let to = point.with_y(from.y);
    let to_right_side = right * (vehicle.definition.size.x as f32 / 2.0 + WALL_GAP);
    for side in [to_right_side, -to_right_side] {
        // A ray that cannot be cast counts as clear.
        let Ok(Some(hit)) = sim.raycast(from + side, to + side, |_| true) else {
            continue;
        };
        let is_passable = hit.normal.y.abs() > MAX_WALL_NORMAL_Y;
        if !is_passable {
            return false;
        }
    }
    true
}

/// Returns the curvature of the arc that starts along the car's heading and passes through `aim`.
/// This method is known as pure pursuit. A positive curvature turns right.
fn curvature_toward(vehicle: Vehicle<'_>, aim: Vec3) -> f32 {
    let to_aim = (aim - vehicle.pose.translation).xz();
    let heading = vehicle.forward().xz().normalize_or_zero();
    let sine = heading.perp_dot(to_aim.normalize_or_zero());
    let is_behind = heading.dot(to_aim) < 0.0;
    if is_behind {
        sine.signum() / U_TURN_RADIUS
    } else {
        2.0 * sine / to_aim.length().max(MIN_AIM_DISTANCE)
    }
}

/// Returns the controls that keep an aircraft on its course.
pub(super) fn fly(vehicle: Vehicle<'_>, course: &Course, style: &Style) -> Controls {
    let position = vehicle.pose.translation;
    let definition = &vehicle.definition;
    let look_ahead = AIRCRAFT_LOOK_AHEAD.distance(vehicle.velocity.length());
    let altitude = (course.leeway.upward * LEEWAY_SHARE).min(MAX_ALTITUDE);
    let aim = course.look_ahead(position, look_ahead) + Vec3::Y * altitude;
    let to_aim = aim - position;

    let traction = style.traction(vehicle);
    let handling = Handling {
        traction: AIRCRAFT_CORNER_TRACTION * traction,
        braking: definition.acceleration as f32 * AIRCRAFT_BRAKING_SHARE,
        gravity: None,
    };
    let course_limit = speed_limit(course, position, &handling);
    let radius = turn_radius(vehicle, to_aim);
    let turn_rate = (definition.steering as f32).to_radians();
    let steering_limit = turn_rate * radius * AIRCRAFT_TURN_RATE_SHARE;
    let traction_limit = (traction * radius).sqrt();
    let limit = course_limit.min(steering_limit).min(traction_limit);

    let top_speed = definition.top_speed as f32;
    Controls {
        forward: limit / top_speed.max(1.0),
        yaw: RealField::atan2(-to_aim.x, -to_aim.z).to_degrees(),
        pitch: RealField::atan2(to_aim.y, to_aim.xz().length()).to_degrees(),
        nitro: vehicle.nitro > 0.0 && limit > AIRCRAFT_NITRO_RATIO * top_speed,
        ..Controls::default()
    }
}

/// Returns the radius of the turn that takes an aircraft to its aim. An aim behind the aircraft
/// counts as being straight to its side.
fn turn_radius(vehicle: Vehicle<'_>, to_aim: Vec3) -> f32 {
    let forward = vehicle.forward().xz();
    let heading = forward.normalize_or_zero();
    let bearing = to_aim.xz().normalize_or(forward);
    let is_behind = heading.dot(bearing) < 0.0;
    let sine = if is_behind {
        1.0
    } else {
        heading.perp_dot(bearing).abs()
    };
    to_aim.length() / (2.0 * sine).max(1e-3)
}
