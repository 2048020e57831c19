//! Each vehicle's part in a tick: its driver's input before the physics step, and its impacts after
//! it.

use rapier3d::glamx::Vec3;

use super::wheels::{Springs, Wheels};
use super::{VehicleState, air};
use crate::bodies::RigidBody;
use crate::damage::Damage;
use crate::elements::Elements;
use crate::physics::{Owner, Physics};
use crate::{CharacterState, Controls, Entities, Entity, Health, Player, Rules, VehicleId};

/// The acceleration that a grip of 1 stands for. It does not follow the map's gravity, so handling
/// is the same everywhere.
pub const G: f32 = 9.81;
/// How fast the wheel turns, in full locks a second. It makes steering by keys smooth.
const STEERING_RATE: f32 = 7.0;
/// The sudden change of velocity that does no harm, in metres a second.
const HARMLESS_IMPACT: f32 = 7.0;
/// The health that each metre a second more costs.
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

/// What a living driver asks of a vehicle that is not wrecked.
#[derive(Clone, Copy)]
struct Driver {
    controls: Controls,
    is_frozen: bool,
}

/// Turns each driver's input into forces, before the physics step.
pub(crate) fn drive_vehicles(
    entities: &mut Entities,
    physics: &mut Physics,
    rules: &Rules,
    elements: &Elements,
) {
    if entities.count::<VehicleId>() == 0 {
        return;
    }
    let mut springs = Springs::new(rules);
    let access = entities.access();
    let mut vehicles =
        access.view::<(&mut VehicleState, &RigidBody, &Health, Option<&mut Wheels>)>();
    let characters = access.view::<(&CharacterState, &Health)>();
    let players = access.view::<&Player>();
    let driver_of = |vehicle: &VehicleState| {
        let (character, health) = characters.get(vehicle.driver()?)?;
        let is_frozen = character
            .player
            .and_then(|id| players.get(id))
            .is_some_and(|player| player.frozen);
        health.is_alive().then(|| Driver {
            controls: character.input.into(),
            is_frozen,
        })
    };

    let kill_height = rules.kill_height(elements);
    let limit = physics.work.stage_limit();
    for entity in access.in_order::<VehicleId>() {
        if physics.work.must_stop(limit) {
            return;
        }
        let Some((vehicle, body, health, wheels)) = vehicles.get_mut(entity) else {
            continue;
        };
        if physics.is_set_aside(body.handle) {
            continue;
        }
        let driver = driver_of(vehicle).filter(|_| health.is_alive());
        let controls = driver.map(|driver| driver.controls).unwrap_or_default();
        let most_turn = STEERING_RATE * rules.dt();
        vehicle.boosting = controls.nitro && vehicle.nitro > 0.0 && !vehicle.is_held();
        vehicle.steering += (controls.right - vehicle.steering).clamp(-most_turn, most_turn);
        let flies = driver.is_some() && wheels.is_none();
        if controls.forward != 0.0 || vehicle.boosting || flies {
            physics.wake_up(body.handle, true);
        }

        let chassis = &mut physics.bodies[body.handle];
        if vehicle.pose.translation.y < kill_height && !health.is_alive() {
            // A lost wreck stays where it was lost, so that its position stays within bounds.
            chassis.set_vels(Default::default(), false);
            continue;
        }
        if vehicle.is_held() || chassis.is_sleeping() {
            continue;
        }
        let is_idle = driver.is_none_or(|driver| driver.is_frozen);
        let demand = burn_nitro(vehicle, controls, is_idle, rules);
        match wheels {
            Some(wheels) => {
                let definition = &vehicle.definition;
                springs.mount(body.handle, definition.size.to_vec3());
                wheels.drive(&mut springs, physics, definition, vehicle.steering, &demand);
            }
            None if flies => air::fly(chassis, &vehicle.definition, &demand),
            None => chassis.set_linvel(
                chassis.linvel() - Vec3::Y * demand.gravity * demand.dt,
                false,
            ),
        }
        vehicle.velocity = physics.bodies[body.handle].linvel();
    }
}

/// Uses up one tick's nitro if the vehicle is boosting, and returns what the vehicle is then asked
/// to do.
fn burn_nitro(
    vehicle: &mut VehicleState,
    mut controls: Controls,
    idle: bool,
    rules: &Rules,
) -> Demand {
    let definition = &vehicle.definition;
    let mut boost = 1.0;
    if vehicle.boosting {
        vehicle.nitro = (vehicle.nitro - f64::from(rules.dt()) / definition.nitro.seconds).max(0.0);
        controls.forward = 1.0;
        boost = definition.nitro.boost;
    }
    Demand {
        controls,
        idle,
        top_speed: (definition.top_speed * boost) as f32,
        acceleration: (definition.acceleration * boost) as f32,
        dt: rules.dt(),
        gravity: rules.gravity,
    }
}

/// Copies each vehicle's pose and velocity from the physics step, and damages those that it has
/// jolted.
pub(crate) fn read_vehicles_back(
    entities: &mut Entities,
    physics: &Physics,
    damage: &mut Vec<Damage>,
) {
    let mut impacts = Vec::new();
    for (vehicle, body) in entities.query_mut::<(&mut VehicleState, &RigidBody)>() {
        let chassis = &physics.bodies[body.handle];
        let jolt = chassis.linvel() - vehicle.velocity;
        vehicle.pose = *chassis.position();
        vehicle.velocity = chassis.linvel();
        if jolt.length_squared() > HARMLESS_IMPACT * HARMLESS_IMPACT {
            let up = vehicle.pose.rotation * Vec3::Y;
            let excess =
                (jolt - up * jolt.dot(up).max(0.0) * SPRUNG_SHARE).length() - HARMLESS_IMPACT;
            if excess > 0.0 {
                impacts.push((vehicle.id, excess));
            }
        }
    }
    impacts.sort_unstable_by_key(|(id, _)| *id);
    for (id, excess) in impacts {
        let attacker =
            rammed_by(physics, entities.of(id)).map(|other| entities.blame(Entity::Vehicle(other)));
        let amount = f64::from(excess * DAMAGE_PER_SPEED).ceil();
        damage.push(Damage::without_push(
            Entity::Vehicle(id),
            amount,
            attacker,
            "impact",
        ));
    }
}

/// Returns the other vehicle, if it was one that dealt this body its hardest blow.
fn rammed_by(physics: &Physics, body: &RigidBody) -> Option<VehicleId> {
    let hull = physics.collider_of(body.handle);
    let pairs = physics
        .contact_pairs_with(hull)
        .filter(|pair| pair.has_any_active_contact());
    let hardest = pairs.max_by(|a, b| {
        a.total_impulse_magnitude()
            .total_cmp(&b.total_impulse_magnitude())
    })?;
    let other = if hardest.collider1 == hull {
        hardest.collider2
    } else {
        hardest.collider1
    };
    Owner::of(physics.colliders.get(other)?).entity()?.vehicle()
}
