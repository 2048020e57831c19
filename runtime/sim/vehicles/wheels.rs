//! Driving on wheels.
//!
//! rapier's ray-cast vehicle carries the body on four springs. The tyres are ours, and act at the
//! centre of mass: so no turn can flip a vehicle, any definition is stable at any speed, and the
//! brakes have the same grip at every heading.

use rapier3d::control::{DynamicRayCastVehicleController, WheelTuning};
use rapier3d::glamx::Vec3;
use rapier3d::na::ComplexField;
use rapier3d::prelude::{Collider, ColliderHandle, QueryFilter, RigidBody, RigidBodyHandle};

use serde::{Serialize, Serializer};

use super::driving::{Demand, G};
use crate::Rules;
use crate::physics::{self, Physics, WORLD};
use modloom_content::VehicleDefinition;

/// How far out the wheels stand, as shares of the width and the length.
const TRACK: f32 = 0.45;
const AXLE: f32 = 0.38;
/// The side and the end of the vehicle at which each wheel stands.
const CORNERS: [(f32, f32); 4] = [(-1.0, -1.0), (1.0, -1.0), (-1.0, 1.0), (1.0, 1.0)];
/// The springs' natural frequency in radians a second, and their damping ratio.
const FREQUENCY: f32 = 9.0;
const DAMPING: f32 = 0.75;
/// The deceleration of a vehicle that rolls freely, and the speed below which it holds still even
/// on a slope.
const ROLLING_DRAG: f32 = 1.2;
const STANDSTILL: f32 = 0.6;
/// Reverse speed as a share of top speed, and braking as a share of grip.
const REVERSE: f32 = 0.3;
const BRAKES: f32 = 0.9;
/// The handbrake's share of the brakes, what it leaves of the sideways grip, and how much tighter
/// it turns.
const HANDBRAKE: f32 = 0.6;
const DRIFT_GRIP: f32 = 0.55;
const DRIFT_TURN: f32 = 1.6;
/// How quickly the rate of turn follows the steering, and how firmly a jumping vehicle levels
/// itself, per second.
const TURN_RESPONSE: f32 = 12.0;
const LEVELLING: f32 = 5.0;

/// The gap under the hull.
pub(super) fn clearance(size: Vec3) -> f32 {
    size.y * 0.27
}

/// The component of a vehicle that drives on the ground.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Wheels {
    /// Whether any wheel touched the ground when the vehicle was last driven.
    pub is_grounded: bool,
    /// The moving platform that it stood on in the last tick, and that platform's velocity there.
    platform: Option<(ColliderHandle, Vec3)>,
}

/// rapier's four springs. They keep nothing from one use to the next, so one set carries each
/// vehicle in turn.
pub(super) struct Springs(DynamicRayCastVehicleController);

/// What the wheels stand on.
struct Ground {
    normal: Vec3,
    /// How much of full grip the wheels that touch give.
    hold: f32,
    velocity: Vec3,
    turn_rate: f32,
}

impl Springs {
    /// Makes springs on which a vehicle's box, at rest, stands exactly on the ground.
    pub(super) fn new(rules: &Rules) -> Self {
        // Stiffer springs would be unstable at a low tick rate.
        let frequency = FREQUENCY.min(rules.tick_rate as f32 * 0.2);
        let rest_length = rules.gravity / (frequency * frequency);
        let damping = DAMPING * frequency / 2.0;
        let tuning = WheelTuning {
            suspension_stiffness: frequency * frequency / 4.0,
            suspension_compression: damping,
            suspension_damping: damping,
            side_friction_stiffness: 0.0,
            max_suspension_force: f32::MAX,
            ..WheelTuning::default()
        };
        let mut controller = DynamicRayCastVehicleController::new(RigidBodyHandle::invalid());
        for _ in CORNERS {
            controller.add_wheel(Vec3::ZERO, Vec3::NEG_Y, Vec3::X, rest_length, 0.0, &tuning);
        }
        Self(controller)
    }

    /// Puts the springs under a vehicle of this size.
    pub(super) fn mount(&mut self, chassis: RigidBodyHandle, size: Vec3) {
        self.0.chassis = chassis;
        for (wheel, (x, z)) in self.0.wheels_mut().iter_mut().zip(CORNERS) {
            wheel.chassis_connection_point_cs =
                Vec3::new(x * TRACK * size.x, 0.0, z * AXLE * size.z);
            wheel.radius = size.y / 2.0;
        }
    }
}

impl Wheels {
    /// Drives the vehicle that the springs are mounted on.
    pub(super) fn drive(
        &mut self,
        Springs(springs): &mut Springs,
        physics: &mut Physics,
        definition: &VehicleDefinition,
        steering: f32,
        demand: &Demand,
    ) {
        let chassis = springs.chassis;
        // rapier's dampers take the ground to be still, so they are run in the platform's frame.
        let mut carried = self.platform_velocity().unwrap_or_default();
        add_velocity(&mut physics.bodies[chassis], -carried);
        let Physics { world, work, .. } = physics;
        let is_ground = |_, collider: &Collider| physics::is_tested(collider, WORLD, work);
        let dispatcher = world.narrow_phase.query_dispatcher();
        let queries = world.broad_phase.as_query_pipeline_mut(
            dispatcher,
            &mut world.bodies,
            &mut world.colliders,
            QueryFilter::new().predicate(&is_ground),
        );
        springs.update_vehicle(demand.dt, queries);

        let stood_on = self.platform.map(|(collider, _)| collider);
        let ground = self.find_ground(springs, physics);
        // A platform takes what stands on it along when it speeds up or turns.
        if let Some((collider, velocity)) = self.platform
            && Some(collider) == stood_on
        {
            carried = velocity;
        }
        let body = &mut physics.bodies[chassis];
        add_velocity(body, carried - Vec3::Y * demand.gravity * demand.dt);
        match ground {
            Some(ground) => grip(body, &ground, definition, steering, demand),
            None => level(body, steering, demand.dt),
        }
    }

    /// Returns what the wheels stand on, and notes it if that is a moving platform.
    fn find_ground(
        &mut self,
        springs: &DynamicRayCastVehicleController,
        physics: &Physics,
    ) -> Option<Ground> {
        let mut normals = Vec3::ZERO;
        let mut touching = 0;
        let mut platform = None;
        for ray in springs
            .wheels()
            .iter()
            .map(|wheel| wheel.raycast_info())
            .filter(|ray| ray.is_in_contact)
        {
            normals += ray.contact_normal_ws;
            touching += 1;
            if platform.is_none()
                && let Some(collider) = ray.ground_object
                && let Some(body) = physics.colliders[collider].parent()
            {
                platform = Some((collider, &physics.bodies[body]));
            }
        }
        self.is_grounded = touching > 0;
        let centre = physics.bodies[springs.chassis].translation();
        self.platform = platform.map(|(collider, body)| (collider, body.velocity_at_point(centre)));

        let normal = normals.try_normalize()?;
        Some(Ground {
            normal,
            hold: (touching as f32 / 3.0).min(1.0),
            velocity: self.platform_velocity().unwrap_or_default(),
            turn_rate: platform.map_or(0.0, |(_, body)| body.angvel().dot(normal)),
        })
    }

    fn platform_velocity(&self) -> Option<Vec3> {
        self.platform.map(|(_, velocity)| velocity)
    }
}

impl Serialize for Wheels {
    /// The contact with the ground is worked out anew in each tick, so only the platform is state.
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.platform_velocity().serialize(serializer)
    }
}

fn add_velocity(body: &mut RigidBody, change: Vec3) {
    body.set_linvel(body.linvel() + change, false);
}

/// The tyres: engine and brakes along the heading, grip across it, and steering about the ground's
/// normal.
fn grip(
    body: &mut RigidBody,
    ground: &Ground,
    definition: &VehicleDefinition,
    steering: f32,
    demand: &Demand,
) {
    let forward = (*body.rotation() * Vec3::NEG_Z)
        .reject_from_normalized(ground.normal)
        .normalize_or_zero();
    let right = forward.cross(ground.normal);
    let velocity = body.linvel() - ground.velocity;
    let speed = velocity.dot(forward);
    let slip = velocity.dot(right);
    let traction = definition.grip as f32 * G;
    let step = demand.dt * ground.hold;
    let handbrake = demand.controls.brake;

    let along = match braking(demand, speed, traction) {
        Some(braking) => (-speed).clamp(-braking * step, braking * step),
        None => engine_acceleration(demand, speed) * step,
    };
    let sideways = traction * step * if handbrake { DRIFT_GRIP } else { 1.0 };
    add_velocity(
        body,
        forward * along - right * slip.clamp(-sideways, sideways),
    );

    let wanted = ground.turn_rate
        - steering * turn_rate(definition, speed.abs(), handbrake) * speed.signum();
    let correction = (wanted - body.angvel().dot(ground.normal)) * (TURN_RESPONSE * step).min(1.0);
    body.set_angvel(body.angvel() + ground.normal * correction, false);
}

/// Returns how hard the vehicle slows down at this speed, or `None` while its engine pulls.
fn braking(demand: &Demand, speed: f32, traction: f32) -> Option<f32> {
    let throttle = demand.controls.forward;
    if demand.idle || (throttle == 0.0 && speed.abs() < STANDSTILL) {
        Some(traction * BRAKES)
    } else if throttle * speed < 0.0 && speed.abs() > STANDSTILL {
        Some(traction * BRAKES * throttle.abs())
    } else if demand.controls.brake {
        Some(traction * BRAKES * HANDBRAKE)
    } else if throttle == 0.0 {
        Some(ROLLING_DRAG)
    } else {
        None
    }
}

/// Returns the engine's acceleration, which fades toward top speed and holds the vehicle back
/// beyond it.
fn engine_acceleration(demand: &Demand, speed: f32) -> f32 {
    let throttle = demand.controls.forward;
    let top_speed = demand.top_speed * if throttle < 0.0 { REVERSE } else { 1.0 };
    let share = speed.abs() / top_speed.max(1e-3);
    throttle * demand.acceleration * (1.0 - share * share * share).max(-0.6)
}

/// The rate of turn at full lock, in radians a second: as the wheels allow when slow, and as the
/// grip allows when fast.
pub(super) fn turn_rate(definition: &VehicleDefinition, speed: f32, handbrake: bool) -> f32 {
    let wheelbase = 2.0 * AXLE * definition.size.z as f32;
    let by_lock = speed * ComplexField::tan((definition.steering as f32).to_radians()) / wheelbase;
    by_lock.min(
        0.95 * definition.grip as f32 * G / speed.max(1.0)
            * if handbrake { DRIFT_TURN } else { 1.0 },
    )
}

/// In the air, a vehicle comes level and steers a little, so that a jump ends on its wheels. One on
/// its roof stays there.
fn level(body: &mut RigidBody, steering: f32, dt: f32) {
    let up = *body.rotation() * Vec3::Y;
    if up.y > 0.0 {
        let wanted = up.cross(Vec3::Y) * 1.5 - Vec3::Y * steering * 0.8;
        body.set_angvel(body.angvel().lerp(wanted, (LEVELLING * dt).min(1.0)), false);
    }
}
