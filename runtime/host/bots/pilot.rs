//! Turning a course into controls. All of it is in metres and seconds.

use rapier3d::glamx::{Vec3, Vec3Swizzles};
use rapier3d::na::RealField;

use super::course::Course;
use modloom_sim::{Controls, G, Sim, Vehicle};

/// How wide it lets itself run in a corner, and how far before a corner it wants to have slowed
/// down.
const RUN_WIDE: f32 = 7.0;
const BRAKING_MARGIN: f32 = 6.0;
/// The hardest that it lets a dip hit its springs, in metres a second.
const DIP: f32 = 12.0;
/// How far its own lane lies from the line at most, and how high it flies over the line.
const LANE: f32 = 2.5;
const ALTITUDE: f32 = 3.5;

/// What makes one bot drive unlike another.
#[derive(Clone)]
pub(super) struct Style {
    /// The share of its vehicle's grip that it dares to use.
    pub daring: f32,
    /// Where it keeps to, from -1 (left) to 1.
    pub lane: f32,
    pub most_speed: f32,
}

pub(super) fn drive(sim: &Sim, vehicle: Vehicle<'_>, course: &Course, style: &Style) -> Controls {
    let (position, forward) = (vehicle.pose.translation, vehicle.forward());
    let (speed, traction) = (
        vehicle.velocity.dot(forward),
        vehicle.definition.grip as f32 * G * style.daring,
    );
    let on_line = course.look_ahead(position, (0.5 * speed).clamp(8.0, 28.0));
    let right = (on_line - position).cross(Vec3::Y).normalize_or_zero();
    let lane = (course.room.0 * 0.4).min(LANE);
    let offset =
        (style.lane * lane + overtaking(sim, vehicle) * lane * 1.5).clamp(-1.5 * lane, 1.5 * lane);
    let far = course.look_ahead(position, (1.1 * speed).max(12.0));
    let mut ways = [offset, 3.0, -3.0, 6.5, -6.5];
    ways.sort_by(|a, b| (a - offset).abs().total_cmp(&(b - offset).abs()));
    let aim = on_line
        + right
            * ways
                .into_iter()
                .find(|&way| is_clear(sim, vehicle, far + right * way, right))
                .unwrap_or(offset);

    // Pure pursuit: the arc that starts along the heading and passes through the aim.
    let (to_aim, heading) = ((aim - position).xz(), forward.xz().normalize_or_zero());
    let (sine, behind) = (
        heading.perp_dot(to_aim.normalize_or_zero()),
        heading.dot(to_aim) < 0.0,
    );
    let curvature = if behind {
        sine.signum() / 4.0
    } else {
        2.0 * sine / to_aim.length().max(4.0)
    };
    let pace = speed.abs().max(1.0);
    let steering = curvature * pace / vehicle.turn_rate(pace).max(1e-3);

    let limit = speed_limit(
        course,
        position,
        traction,
        traction * 0.6,
        Some(sim.rules().gravity),
    );
    let limit = limit
        .min((1.1 * traction / curvature.abs().max(1e-5)).sqrt())
        .min(style.most_speed);
    let has_room = limit > speed + 15.0 && steering.abs() < 0.4 && vehicle.is_grounded();
    Controls {
        forward: (limit - speed) * 0.6,
        right: steering,
        nitro: has_room && vehicle.nitro > 0.0,
        ..Controls::default()
    }
}

pub(super) fn fly(vehicle: Vehicle<'_>, course: &Course, style: &Style) -> Controls {
    let (position, speed, definition) = (
        vehicle.pose.translation,
        vehicle.velocity.length(),
        &vehicle.definition,
    );
    let aim = course.look_ahead(position, (0.9 * speed).clamp(12.0, 60.0))
        + Vec3::Y * (course.room.1 * 0.4).min(ALTITUDE);
    let to_aim = aim - position;
    let yaw = RealField::atan2(-to_aim.x, -to_aim.z).to_degrees();
    let pitch = RealField::atan2(to_aim.y, to_aim.xz().length()).to_degrees();

    let (heading, bearing) = (
        vehicle.forward().xz().normalize_or_zero(),
        to_aim.xz().normalize_or(vehicle.forward().xz()),
    );
    let sine = if heading.dot(bearing) < 0.0 {
        1.0
    } else {
        heading.perp_dot(bearing).abs()
    };
    let radius = to_aim.length() / (2.0 * sine).max(1e-3);
    let traction = definition.grip as f32 * G * style.daring;
    let limit = speed_limit(
        course,
        position,
        2.0 * traction,
        definition.acceleration as f32 * 0.8,
        None,
    );
    let limit = limit
        .min((definition.steering as f32).to_radians() * radius * 0.7)
        .min((traction * radius).sqrt());
    let nitro = vehicle.nitro > 0.0 && limit > 1.5 * definition.top_speed as f32;
    Controls {
        forward: limit / (definition.top_speed as f32).max(1.0),
        yaw,
        pitch,
        nitro,
        ..Controls::default()
    }
}

/// The speed from which it can still slow down for every corner ahead, and under `gravity` for
/// every crest and dip.
fn speed_limit(
    course: &Course,
    position: Vec3,
    traction: f32,
    braking: f32,
    gravity: Option<f32>,
) -> f32 {
    let line = course.ahead(position);
    let (mut before, mut distance) = (course.leg_start(), 0.0);
    let mut limit = if course.stops {
        (2.0 * braking * (course.remaining(position) - 2.0).max(0.1)).sqrt()
    } else {
        f32::MAX
    };
    for ((from, corner), after) in line.clone().zip(line.clone().skip(1)).zip(line.skip(2)) {
        distance += from.distance(corner);
        let (inward, outward) = (
            (corner - before).normalize_or_zero(),
            (after - corner).normalize_or_zero(),
        );
        let (flat_in, flat_out) = (
            inward.xz().normalize_or_zero(),
            outward.xz().normalize_or_zero(),
        );
        let (sine, cosine) = (flat_in.perp_dot(flat_out).abs(), flat_in.dot(flat_out));
        let mut squared = traction * (RUN_WIDE + BRAKING_MARGIN * sine) / (1.0 - cosine).max(1e-4);
        let fall = inward.y - outward.y;
        if let Some(gravity) = gravity {
            // Over a crest it must land well before the next corner.
            let flight = (0.4 * corner.distance(after)).clamp(15.0, 50.0);
            squared = squared.min(if fall > 0.0 {
                flight * gravity.max(1.0) / (2.0 * fall)
            } else {
                (DIP / fall).powi(2)
            });
        }
        limit = limit.min((squared + 2.0 * braking * (distance - BRAKING_MARGIN).max(0.0)).sqrt());
        before = corner;
    }
    limit
}

/// Which way to pull out, from -1 (left) to 1, to pass a slower vehicle that is in the way.
fn overtaking(sim: &Sim, vehicle: Vehicle<'_>) -> f32 {
    let reach = 8.0 + 0.4 * vehicle.velocity.length();
    let near = sim.vehicles().filter(|other| {
        other.id != vehicle.id
            && other
                .pose
                .translation
                .distance_squared(vehicle.pose.translation)
                < reach * reach
    });
    let slower =
        near.filter(|other| (vehicle.velocity - other.velocity).dot(vehicle.forward()) > -1.0);
    let mut offsets =
        slower.map(|other| vehicle.pose.inverse_transform_point(other.pose.translation));
    offsets
        .find(|offset| offset.z < 0.0 && offset.x.abs() < 2.6)
        .map_or(0.0, |offset| -offset.x.signum())
}

/// Whether no wall stands between either side of a vehicle and a point.
fn is_clear(sim: &Sim, vehicle: Vehicle<'_>, to: Vec3, right: Vec3) -> bool {
    let (from, side) = (
        vehicle.pose.translation,
        right * (vehicle.definition.size.x as f32 / 2.0 + 0.6),
    );
    [side, -side].into_iter().all(|side| {
        let hit = sim
            .raycast(from + side, to.with_y(from.y) + side, |_| true)
            .ok()
            .flatten();
        hit.is_none_or(|hit| hit.normal.y.abs() > 0.5)
    })
}
