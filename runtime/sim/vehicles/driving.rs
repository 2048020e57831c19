//! Each vehicle's part in a tick: its driver's input before the physics step, and its impacts after it.

use rapier3d::glamx::Vec3;

use super::{Vehicle, air};

use crate::physics::{Owner, Physics};
use crate::{Controls, Entity, Sim, VehicleId};

/// The acceleration that a grip of 1 stands for. It does not follow the map's gravity, so handling is the same everywhere.
pub const G: f32 = 9.81;
/// How fast the wheel turns, in full locks a second. It makes steering by keys smooth.
const STEERING_RATE: f32 = 7.0;
/// The sudden change of velocity, in metres a second, that does no harm, and the health that each one more costs.
const HARMLESS_IMPACT: f32 = 7.0;
const DAMAGE_PER_SPEED: f32 = 22.0;
/// The share of an impact from below that the springs take.
const SPRUNG_SHARE: f32 = 0.65;

/// What a vehicle is asked to do in one tick.
pub(super) struct Demand {
    pub controls: Controls,
    /// Whether nobody can drive it, so that it brakes.
    pub idle: bool,
    pub top_speed: f32,
    pub acceleration: f32,
    pub dt: f32,
    pub gravity: f32,
}

impl Sim {
    pub(crate) fn drive_vehicles(&mut self) {
        let (dt, gravity, kill_y) = (self.rules.dt(), self.rules.gravity, self.kill_y());
        let drivers: Vec<_> =
            self.vehicles.values().map(|vehicle| self.driving(vehicle).map(|it| (it.input, it.player))).collect();
        let limit = self.work().stage_limit();
        for (vehicle, driver) in self.vehicles.values_mut().zip(drivers) {
            if self.physics.work.is_past(limit) {
                self.is_overloaded = true;
                return;
            }
            if self.physics.is_set_aside(vehicle.body) {
                continue;
            }
            let mut controls: Controls = driver.map(|(input, _)| input.into()).unwrap_or_default();
            vehicle.boosting = controls.nitro && vehicle.nitro > 0.0 && !vehicle.is_held();
            vehicle.steering += (controls.right - vehicle.steering).clamp(-STEERING_RATE * dt, STEERING_RATE * dt);
            let flies = driver.is_some() && vehicle.wheels.is_none();
            if controls.forward != 0.0 || vehicle.boosting || flies {
                self.physics.wake_up(vehicle.body, true);
            }
            let body = &mut self.physics.bodies[vehicle.body];
            if vehicle.pose.translation.y < kill_y && vehicle.health == 0.0 {
                // A lost wreck stays where it was lost, so that its position stays within bounds.
                body.set_vels(Default::default(), false);
                continue;
            }
            if vehicle.is_held() || body.is_sleeping() {
                continue;
            }

            let definition = &vehicle.definition;
            let boost = if vehicle.boosting { definition.nitro.boost } else { 1.0 };
            if vehicle.boosting {
                vehicle.nitro = (vehicle.nitro - f64::from(dt) / definition.nitro.seconds).max(0.0);
                controls.forward = 1.0;
            }
            let (top_speed, acceleration) =
                ((definition.top_speed * boost) as f32, (definition.acceleration * boost) as f32);
            let demand = Demand {
                controls,
                idle: driver.is_none_or(|(_, player)| player.is_some_and(|player| self.players[player].frozen)),
                top_speed,
                acceleration,
                dt,
                gravity,
            };
            match &mut vehicle.wheels {
                Some(wheels) => wheels.drive(&mut self.physics, definition, vehicle.steering, &demand),
                None if flies => air::fly(body, definition, &demand),
                None => body.set_linvel(body.linvel() - Vec3::Y * gravity * dt, false),
            }
            vehicle.velocity = self.physics.bodies[vehicle.body].linvel();
        }
    }

    pub(crate) fn follow_physics(&mut self) {
        let mut impacts = Vec::new();
        for vehicle in self.vehicles.values_mut() {
            let body = &self.physics.bodies[vehicle.body];
            let jolt = body.linvel() - vehicle.velocity;
            (vehicle.pose, vehicle.velocity) = (*body.position(), body.linvel());
            if jolt.length_squared() > HARMLESS_IMPACT * HARMLESS_IMPACT {
                let up = vehicle.pose.rotation * Vec3::Y;
                let excess = (jolt - up * jolt.dot(up).max(0.0) * SPRUNG_SHARE).length() - HARMLESS_IMPACT;
                impacts.extend((excess > 0.0).then(|| (vehicle.id, excess, rammed_by(&self.physics, vehicle))));
            }
        }
        for (id, excess, other) in impacts {
            let attacker = other.map(|other| self.blame(Entity::Vehicle(other)));
            self.hurt(Entity::Vehicle(id), f64::from(excess * DAMAGE_PER_SPEED).ceil(), attacker, "impact");
        }
    }
}

/// The other vehicle, if one of them dealt this one its hardest blow.
fn rammed_by(physics: &Physics, vehicle: &Vehicle) -> Option<VehicleId> {
    let hull = physics.bodies[vehicle.body].colliders()[0];
    let pairs = physics.contact_pairs_with(hull).filter(|pair| pair.has_any_active_contact());
    let hardest = pairs.max_by(|a, b| a.total_impulse_magnitude().total_cmp(&b.total_impulse_magnitude()))?;
    let other = if hardest.collider1 == hull { hardest.collider2 } else { hardest.collider1 };
    match Owner::of(physics.colliders.get(other)?) {
        Owner::Vehicle(id) => Some(VehicleId(id)),
        _ => None,
    }
}
