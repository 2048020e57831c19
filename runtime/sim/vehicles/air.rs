//! Arcade flight: an aircraft with a driver holds its height, turns toward the aim, and flies along
//! it.

use std::f32::consts::{PI, TAU};

use rapier3d::glamx::{EulerRot, Quat, Vec3};
use rapier3d::prelude::RigidBody;

use super::driving::{Demand, G};
use modloom_content::VehicleDefinition;

/// Reverse and sideways speed, as shares of top speed.
const REVERSE: f32 = 0.3;
const STRAFE: f32 = 0.25;
/// How quickly it turns toward the attitude that it wants, per second.
const RESPONSE: f32 = 5.0;
/// How far it banks in the hardest turn, in radians.
const BANK: f32 = 0.6;

pub(super) fn fly(body: &mut RigidBody, definition: &VehicleDefinition, demand: &Demand) {
    let controls = &demand.controls;
    let (heading, _, _) = body.rotation().to_euler(EulerRot::YXZ);
    let aim_yaw = if demand.idle {
        heading
    } else {
        controls.yaw.to_radians()
    };
    let aim_pitch = if demand.idle {
        0.0
    } else {
        controls.pitch.to_radians()
    };
    let most = (definition.steering as f32).to_radians() / RESPONSE;
    let turn = ((aim_yaw - heading + PI).rem_euclid(TAU) - PI).clamp(-most, most);

    let course = Quat::from_euler(EulerRot::YXZ, heading, aim_pitch, 0.0);
    let forward = course * Vec3::NEG_Z;
    let velocity = body.linvel();
    let throttle = if controls.brake {
        0.0
    } else if controls.forward < 0.0 {
        controls.forward * REVERSE
    } else {
        controls.forward
    };
    let gap = (forward * throttle + course * Vec3::X * controls.right * STRAFE) * demand.top_speed
        - velocity;
    let thrust = demand.acceleration * demand.dt * if controls.brake { 2.0 } else { 1.0 };
    let across = gap
        .reject_from_normalized(forward)
        .clamp_length_max(definition.grip as f32 * G * demand.dt);
    body.set_linvel(
        velocity + forward * gap.dot(forward).clamp(-thrust, thrust) + across,
        true,
    );

    // It pitches and banks only as it gathers speed, so that it does not dig its nose into the
    // runway.
    let pace = (velocity.length() / (0.4 * demand.top_speed).max(1.0)).min(1.0);
    let bank = turn / most.max(1e-6) * BANK - controls.right * BANK / 2.0;
    let attitude = Quat::from_euler(
        EulerRot::YXZ,
        heading + turn,
        aim_pitch.clamp(-1.2, 1.2) * pace,
        bank * pace,
    );
    let error = attitude * body.rotation().conjugate();
    let shortest_turn = if error.w < 0.0 { -error } else { error };
    body.set_angvel(shortest_turn.to_scaled_axis() * RESPONSE, true);
}
