//! Making, changing, placing and removing vehicles.

use std::sync::Arc;

use modloom_content::{Drive, VehicleDefinition, orientation};
use rapier3d::glamx::{Pose3, Quat, Vec3};
use rapier3d::prelude::{
    CoefficientCombineRule, ColliderBuilder, Cuboid, Group, InteractionGroups, MassProperties,
    RigidBodyBuilder, RigidBodyType,
};
use smallvec::smallvec;

use super::VehicleState;
use super::wheels::{self, Wheels};
use crate::bodies::RigidBody;
use crate::checkpoints::Rescue;
use crate::command::Checked;
use crate::physics::{self, Owner, Physics, VEHICLES, WORLD};
use crate::triggers::Toucher;
use crate::{Entity, Event, Health, PlayerId, Sim, VehicleId};

/// The paints that vehicles draw from, unless their definition has one.
const PAINTS: [[u8; 3]; 12] = [
    [0xe5, 0x39, 0x35],
    [0xfb, 0x8c, 0x00],
    [0xfd, 0xd8, 0x35],
    [0x7c, 0xb3, 0x42],
    [0x00, 0x89, 0x7b],
    [0x00, 0xac, 0xc1],
    [0x1e, 0x88, 0xe5],
    [0x39, 0x49, 0xab],
    [0x8e, 0x24, 0xaa],
    [0xec, 0x40, 0x7a],
    [0xec, 0xef, 0xf1],
    [0x45, 0x5a, 0x64],
];
/// The steps, in metres, in which a vehicle is lifted out of the ground.
const LIFT_STEP: f32 = 0.04;

fn collision_groups(meets_vehicles: bool) -> InteractionGroups {
    physics::groups(
        VEHICLES,
        if meets_vehicles {
            Group::ALL
        } else {
            !VEHICLES
        },
    )
}

/// Makes a rigid body from a vehicle's definition and its state.
fn create_body(vehicle: &VehicleState, physics: &mut Physics, meets_vehicles: bool) -> RigidBody {
    let body_type = if vehicle.is_held() {
        RigidBodyType::KinematicVelocityBased
    } else {
        RigidBodyType::Dynamic
    };
    // Driving applies gravity itself, so that a vehicle at rest on its springs has no velocity.
    let body = RigidBodyBuilder::new(body_type)
        .pose(vehicle.pose)
        .linvel(vehicle.velocity)
        .gravity_scale(0.0)
        .angular_damping(0.5);
    let handle = physics.insert_body(body);

    let size = vehicle.definition.size.to_vec3();
    let mass = vehicle.definition.mass as f32;
    let has_wheels = vehicle.definition.drive == Drive::Wheels;
    let clearance = if has_wheels {
        wheels::clearance(size)
    } else {
        0.0
    };
    let squares = size * size;
    let inertia = (Vec3::splat(squares.element_sum()) - squares) * mass / 12.0;
    let hull = ColliderBuilder::cuboid(size.x / 2.0, (size.y - clearance) / 2.0, size.z / 2.0)
        .translation(Vec3::Y * clearance / 2.0)
        .mass_properties(MassProperties::new(
            Vec3::NEG_Y * clearance / 2.0,
            mass,
            inertia,
        ))
        .friction(if has_wheels { 0.15 } else { 0.4 })
        .friction_combine_rule(CoefficientCombineRule::Min)
        .collision_groups(collision_groups(meets_vehicles))
        .user_data(Owner::Vehicle(vehicle.id.0).pack());
    physics.add_collider(hull, Some(handle));
    RigidBody { handle }
}

impl Sim {
    /// Makes a vehicle that stands on `ground`. `player` is whom it is made for.
    pub(crate) fn park_vehicle(
        &mut self,
        vehicle_id: &str,
        ground: Vec3,
        rotation: Vec3,
        player: Option<PlayerId>,
    ) -> Checked<VehicleId> {
        let (vehicle_id, definition) = self.rules.definitions.vehicle(vehicle_id)?;
        let half = definition.size.to_vec3() / 2.0;
        let pose = self.clear_of_ground(
            Pose3::from_parts(ground + Vec3::Y * half.y, orientation(rotation)),
            half,
        );
        let id = self.entities.next_id();
        let state = VehicleState {
            id,
            vehicle_id: vehicle_id.clone(),
            element_id: None,
            pose,
            velocity: Vec3::ZERO,
            nitro: 0.0,
            boosting: false,
            steering: 0.0,
            locked: false,
            frozen: false,
            definition: definition.clone(),
            is_pinned: false,
            paint: PAINTS[self.random.below(PAINTS.len())],
            is_resprayed: false,
            seats: smallvec![None; definition.seats.len()],
        };
        self.entities.spawn_as(
            id,
            (
                id,
                state,
                Health(definition.health),
                Toucher::new(pose.translation, half),
            ),
        );
        self.rebuild_vehicle_body(id);
        self.emit(Event::VehicleSpawned {
            vehicle: id,
            player,
        });
        Ok(id)
    }

    /// Gives a vehicle a new rigid body and new wheels, in place of any that it has.
    pub(super) fn rebuild_vehicle_body(&mut self, id: VehicleId) {
        if let Some(old) = self.entities.get::<RigidBody>(id) {
            self.physics.remove_body(old.handle);
        }
        let vehicle = &self.entities[id];
        let size = vehicle.definition.size.to_vec3();
        let drive = vehicle.definition.drive;
        let body = create_body(vehicle, &mut self.physics, self.vehicle_collisions);
        self.entities.insert(id, body);
        if drive == Drive::Wheels {
            self.entities.insert(id, Wheels::default());
        } else {
            self.entities.remove::<Wheels>(id);
        }
        self.entities.of_mut::<Toucher>(id).resize(size / 2.0);
    }

    /// Lifts a box as far as it needs to clear the ground. One that a wall holds is only lifted off
    /// the floor.
    fn clear_of_ground(&self, pose: Pose3, half: Vec3) -> Pose3 {
        let lift = match self
            .physics
            .distance_to_map(pose.translation, Vec3::NEG_Y, half.y)
        {
            Some(distance) if distance > 0.0 => half.y - distance,
            _ => 0.0,
        };
        let standing = pose.append_translation(Vec3::Y * lift);
        // A box that rests exactly on the ground does not count as in it.
        let shape = Cuboid::new(half - half.min_element().min(LIFT_STEP) / 2.0);
        let steps = ((half.y * 2.0 + half.z / 2.0) / LIFT_STEP).min(200.0) as usize;
        for step in 0..=steps {
            let lifted = standing.append_translation(Vec3::Y * step as f32 * LIFT_STEP);
            if !self.physics.overlaps(lifted, &shape, WORLD) {
                return lifted;
            }
        }
        standing
    }

    pub(crate) fn destroy_vehicle(&mut self, id: VehicleId) {
        self.end_visits_of(Entity::Vehicle(id));
        self.empty_seats_from(id, 0);
        self.physics.remove_body(self.entities.body_handle(id));
        let work = self.entities.despawn_numbered(id);
        self.work().add(work);
    }

    /// Sets down the occupants of this seat and of all later ones.
    fn empty_seats_from(&mut self, id: VehicleId, first_seat: usize) {
        let seats = self.entities[id].seats.clone();
        for occupant in seats.into_iter().skip(first_seat).flatten() {
            self.set_down(occupant);
        }
    }

    /// Turns a vehicle into another kind. It keeps its handle, occupants, velocity, heading and
    /// share of health.
    pub(crate) fn change_vehicle(&mut self, id: VehicleId, to: &str) -> Checked {
        let (to, definition) = self.rules.definitions.vehicle(to)?;
        let vehicle = &mut self.entities[id];
        if vehicle.vehicle_id == *to {
            return Ok(());
        }
        let to = to.clone();
        let from = std::mem::replace(&mut vehicle.vehicle_id, to.clone());
        vehicle.pose.rotation = vehicle.level_rotation();
        vehicle.nitro = 0.0;
        self.redefine_vehicle(id, definition.clone());
        let player = self.parties(Entity::Vehicle(id)).player;
        self.emit(Event::VehicleChanged {
            vehicle: id,
            player,
            from,
            to,
        });
        Ok(())
    }

    fn redefine_vehicle(&mut self, id: VehicleId, definition: Arc<VehicleDefinition>) {
        let vehicle = &self.entities[id];
        let pose = self.clear_of_ground(vehicle.pose, definition.size.to_vec3() / 2.0);
        let health_factor = definition.health / vehicle.definition.health;
        self.entities.of_mut::<Health>(id).0 *= health_factor;
        self.empty_seats_from(id, definition.seats.len());

        let vehicle = &mut self.entities[id];
        vehicle.pose = pose;
        vehicle.seats.resize(definition.seats.len(), None);
        vehicle.definition = definition;
        self.rebuild_vehicle_body(id);
    }

    /// After a reload, gives each vehicle its new definition. One that has lost its own keeps the
    /// old one.
    pub(crate) fn reload_vehicles(&mut self) {
        let ids: Vec<VehicleId> = self.entities.ids().collect();
        for id in ids {
            let vehicle = &self.entities[id];
            let Some(definition) = self.rules.definitions.vehicles.get(&vehicle.vehicle_id) else {
                continue;
            };
            if *definition != vehicle.definition {
                let spin = self.physics.bodies[self.entities.body_handle(id)].angvel();
                self.redefine_vehicle(id, definition.clone());
                self.physics.bodies[self.entities.body_handle(id)].set_angvel(spin, true);
            }
        }
    }

    /// Repairs a vehicle, and gives it another colour.
    pub(crate) fn respray(&mut self, id: VehicleId) {
        let vehicle = &mut self.entities[id];
        let other_paints: Vec<[u8; 3]> = PAINTS
            .into_iter()
            .filter(|paint| *paint != vehicle.color())
            .collect();
        vehicle.paint = other_paints[self.random.below(other_paints.len())];
        vehicle.is_resprayed = true;
        let full = Health(vehicle.definition.health);
        *self.entities.of_mut(id) = full;
    }

    /// Teleports or turns a vehicle. It keeps its velocity, and stops spinning if it was turned.
    pub(crate) fn place_vehicle(&mut self, id: VehicleId, position: Vec3, rotation: Quat) {
        let body = self.entities.body_handle(id);
        let pose = Pose3::from_parts(position, rotation);
        let old = std::mem::replace(&mut self.entities[id].pose, pose);
        if rotation != old.rotation {
            self.physics.bodies[body].set_angvel(Vec3::ZERO, true);
        }
        if position != old.translation {
            self.entities.of_mut::<Toucher>(id).teleport(position);
            self.entities.remove::<Rescue>(id);
        }
        self.physics.teleport(body, pose);
    }

    pub(crate) fn set_vehicle_velocity(&mut self, id: VehicleId, velocity: Vec3) {
        let body = self.entities.body_handle(id);
        let vehicle = &mut self.entities[id];
        vehicle.velocity = if vehicle.is_held() {
            Vec3::ZERO
        } else {
            velocity
        };
        self.physics.bodies[body].set_linvel(vehicle.velocity, true);
    }

    pub(crate) fn freeze_vehicle(&mut self, id: VehicleId, frozen: bool) {
        let vehicle = &mut self.entities[id];
        if vehicle.frozen != frozen {
            vehicle.frozen = frozen;
            vehicle.velocity = Vec3::ZERO;
            self.rebuild_vehicle_body(id);
        }
    }

    /// Lets vehicles meet each other, or pass through each other.
    pub(crate) fn set_vehicle_collisions(&mut self, on: bool) {
        if self.vehicle_collisions == on {
            return;
        }
        self.vehicle_collisions = on;
        for body in self.entities.in_order::<VehicleId, RigidBody>() {
            let hull = self.physics.collider_of(body.handle);
            self.physics.colliders[hull].set_collision_groups(collision_groups(on));
        }
        self.physics.wake_up_all(true);
    }
}
