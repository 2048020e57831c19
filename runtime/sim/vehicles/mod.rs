//! Vehicles: making, changing, placing and removing them.

mod air;
mod crushing;
mod driving;
mod wheels;

use std::sync::Arc;

use rapier3d::glamx::{EulerRot, Pose3, Quat, Vec3};
use rapier3d::prelude::{
    CoefficientCombineRule, ColliderBuilder, Cuboid, Group, InteractionGroups, MassProperties, RigidBodyBuilder,
    RigidBodyHandle, RigidBodyType,
};
use smallvec::{SmallVec, smallvec};

pub use self::driving::G;
use self::wheels::Wheels;
use super::command::Checked;
use super::physics::{self, Owner, Physics, VEHICLES, WORLD};
use super::triggers::Toucher;
use super::{CharacterId, Entity, Event, PlayerId, Rules, Sim, VehicleId};
use modloom_content::{Drive, Name, VehicleDefinition, orientation};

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

/// One vehicle in the world.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Vehicle {
    /// Its id in this match.
    pub id: VehicleId,
    /// The id of its definition, such as `sedan`.
    pub vehicle_id: Name,
    /// The map element that parked it.
    pub element_id: Option<Name>,
    /// Its centre and its rotation.
    pub pose: Pose3,
    /// In metres a second.
    pub velocity: Vec3,
    /// At zero it is wrecked.
    pub health: f64,
    /// Its tank, from 0 to 1.
    pub nitro: f64,
    /// Whether it burnt nitro in the last tick.
    pub boosting: bool,
    /// How far its wheel is turned, from -1 (left) to 1.
    pub steering: f32,
    /// Whether it is locked.
    pub locked: bool,
    /// Whether it is held in place.
    pub frozen: bool,
    /// Whether it was crushed, and stays where it is until the object has moved off it.
    pub(super) is_pinned: bool,
    pub definition: Arc<VehicleDefinition>,
    pub(super) paint: [u8; 3],
    pub(super) is_resprayed: bool,
    pub(super) seats: SmallVec<[Option<CharacterId>; 4]>,
    /// Where a racer was spawned in it, until it has driven off from there.
    pub(super) rescued_at: Option<Vec3>,
    pub(super) body: RigidBodyHandle,
    pub(super) wheels: Option<Box<Wheels>>,
    pub(super) toucher: Toucher,
}

impl Vehicle {
    /// The character at the wheel.
    pub fn driver(&self) -> Option<CharacterId> {
        self.seats[0]
    }

    /// The way that it points, as a unit vector.
    pub fn forward(&self) -> Vec3 {
        self.pose.rotation * Vec3::NEG_Z
    }

    /// Pitch, yaw and roll in degrees.
    pub fn rotation(&self) -> Vec3 {
        let (yaw, pitch, roll) = self.pose.rotation.to_euler(EulerRot::YXZ);
        Vec3::new(pitch.to_degrees(), yaw.to_degrees(), roll.to_degrees()) + 0.0
    }

    /// Red, green and blue.
    pub fn color(&self) -> [u8; 3] {
        self.definition.visual.color.filter(|_| !self.is_resprayed).map_or(self.paint, |color| color.to_bytes())
    }

    /// Whether any wheel is on the ground.
    pub fn is_grounded(&self) -> bool {
        self.wheels.as_ref().is_some_and(|wheels| wheels.touch_ground())
    }

    /// How fast it turns on its wheels at this speed and full lock, in radians a second.
    pub fn turn_rate(&self, speed: f32) -> f32 {
        wheels::turn_rate(&self.definition, speed, false)
    }

    /// Whether nothing moves it.
    fn is_held(&self) -> bool {
        self.frozen || self.is_pinned
    }

    /// Its heading alone, without pitch and roll.
    pub(super) fn level_rotation(&self) -> Quat {
        Quat::from_rotation_y(self.pose.rotation.to_euler(EulerRot::YXZ).0)
    }

    pub(super) fn half_extents(&self) -> Vec3 {
        self.definition.size.to_vec3() / 2.0
    }

    /// Gives it a new rigid body, made from its definition and its state.
    fn embody(&mut self, physics: &mut Physics, rules: &Rules, collisions: bool) {
        physics.remove_body(self.body);
        let (size, mass) = (self.definition.size.to_vec3(), self.definition.mass as f32);
        let on_wheels = self.definition.drive == Drive::Wheels;
        // Driving applies gravity itself, so that a vehicle at rest on its springs has no velocity.
        let body =
            RigidBodyBuilder::new(body_type(self.is_held())).pose(self.pose).linvel(self.velocity).gravity_scale(0.0);
        self.body = physics.insert_body(body.angular_damping(0.5));

        let clearance = if on_wheels { wheels::clearance(size) } else { 0.0 };
        let squares = size * size;
        let inertia = (Vec3::splat(squares.element_sum()) - squares) * mass / 12.0;
        let hull = ColliderBuilder::cuboid(size.x / 2.0, (size.y - clearance) / 2.0, size.z / 2.0)
            .translation(Vec3::Y * clearance / 2.0)
            .mass_properties(MassProperties::new(Vec3::NEG_Y * clearance / 2.0, mass, inertia))
            .friction(if on_wheels { 0.15 } else { 0.4 })
            .friction_combine_rule(CoefficientCombineRule::Min)
            .collision_groups(collision_groups(collisions))
            .user_data(Owner::Vehicle(self.id.0).pack());
        physics.add_collider(hull, Some(self.body));
        self.wheels = on_wheels.then(|| Box::new(Wheels::new(self.body, size, rules)));
        self.toucher.resize(size / 2.0);
    }
}

fn body_type(is_held: bool) -> RigidBodyType {
    if is_held { RigidBodyType::KinematicVelocityBased } else { RigidBodyType::Dynamic }
}

fn collision_groups(collisions: bool) -> InteractionGroups {
    physics::groups(VEHICLES, if collisions { Group::ALL } else { !VEHICLES })
}

impl Sim {
    /// The vehicles, oldest first.
    pub fn vehicles(&self) -> impl ExactSizeIterator<Item = &Vehicle> {
        self.vehicles.values()
    }

    /// One vehicle, if it is still there.
    pub fn vehicle(&self, id: VehicleId) -> Option<&Vehicle> {
        self.vehicles.get(id)
    }

    /// Makes a vehicle that stands on `ground`.
    pub(super) fn park_vehicle(
        &mut self,
        vehicle_id: &str,
        ground: Vec3,
        rotation: Vec3,
        player: Option<PlayerId>,
    ) -> Checked<VehicleId> {
        let (vehicle_id, definition) =
            self.rules.definitions.vehicle(vehicle_id).map(|(id, found)| (id.clone(), found.clone()))?;
        let half = definition.size.to_vec3() / 2.0;
        let pose = self.clear_of_ground(Pose3::from_parts(ground + Vec3::Y * half.y, orientation(rotation)), half);
        let paint = PAINTS[self.draw(PAINTS.len())];
        let vehicle = self.vehicles.add(|id| Vehicle {
            id,
            vehicle_id,
            element_id: None,
            pose,
            velocity: Vec3::ZERO,
            health: definition.health,
            nitro: 0.0,
            boosting: false,
            steering: 0.0,
            locked: false,
            frozen: false,
            is_pinned: false,
            paint,
            is_resprayed: false,
            seats: smallvec![None; definition.seats.len()],
            definition,
            rescued_at: None,
            body: RigidBodyHandle::invalid(),
            wheels: None,
            toucher: Toucher::new(pose.translation, half),
        });
        self.vehicles[vehicle].embody(&mut self.physics, &self.rules, self.vehicle_collisions);
        self.announce(Event::VehicleSpawned { vehicle, player });
        Ok(vehicle)
    }

    /// Lifts a box as far as it needs to clear the ground. One that a wall holds is only lifted off the floor.
    fn clear_of_ground(&self, pose: Pose3, half: Vec3) -> Pose3 {
        let below =
            self.physics.distance_to_map(pose.translation, Vec3::NEG_Y, half.y).filter(|&distance| distance > 0.0);
        let standing = pose.append_translation(Vec3::Y * below.map_or(0.0, |distance| half.y - distance));
        // A box that rests exactly on the ground does not count as in it.
        let shape = Cuboid::new(half - half.min_element().min(LIFT_STEP) / 2.0);
        let steps = ((half.y * 2.0 + half.z / 2.0) / LIFT_STEP).min(200.0) as usize;
        let mut lifted = (0..=steps).map(|step| standing.append_translation(Vec3::Y * step as f32 * LIFT_STEP));
        lifted.find(|&pose| !self.physics.overlaps(pose, &shape, WORLD)).unwrap_or(standing)
    }

    pub(super) fn destroy_vehicle(&mut self, id: VehicleId) {
        self.end_visits_of(Entity::Vehicle(id));
        self.empty_seats_from(id, 0);
        self.work().add(self.vehicles.work_to_remove(id));
        if let Some(vehicle) = self.vehicles.remove(id) {
            self.physics.remove_body(vehicle.body);
        }
    }

    fn empty_seats_from(&mut self, id: VehicleId, first: usize) {
        for occupant in self.vehicles[id].seats.clone().into_iter().skip(first).flatten() {
            self.set_down(occupant);
        }
    }

    /// Turns a vehicle into another kind. It keeps its handle, occupants, velocity, heading and share of health.
    pub(super) fn change_vehicle(&mut self, id: VehicleId, to: &str) -> Checked {
        let (to, definition) = self.rules.definitions.vehicle(to).map(|(id, found)| (id.clone(), found.clone()))?;
        let vehicle = &mut self.vehicles[id];
        if vehicle.vehicle_id != to {
            let from = std::mem::replace(&mut vehicle.vehicle_id, to.clone());
            (vehicle.pose.rotation, vehicle.nitro) = (vehicle.level_rotation(), 0.0);
            self.redefine(id, definition);
            self.announce(Event::VehicleChanged { vehicle: id, player: self.parties(Entity::Vehicle(id)).0, from, to });
        }
        Ok(())
    }

    fn redefine(&mut self, id: VehicleId, definition: Arc<VehicleDefinition>) {
        let pose = self.clear_of_ground(self.vehicles[id].pose, definition.size.to_vec3() / 2.0);
        let (vehicle, seats) = (&mut self.vehicles[id], definition.seats.len());
        vehicle.health *= definition.health / vehicle.definition.health;
        self.empty_seats_from(id, seats);
        let vehicle = &mut self.vehicles[id];
        (vehicle.pose, vehicle.definition) = (pose, definition);
        vehicle.seats.resize(seats, None);
        vehicle.embody(&mut self.physics, &self.rules, self.vehicle_collisions);
    }

    /// After a reload, makes each vehicle follow its new definition. One that has lost its own keeps the old one.
    pub(super) fn follow_vehicles(&mut self) {
        let definitions = self.rules.definitions.clone();
        for id in self.vehicles.ids() {
            let vehicle = &mut self.vehicles[id];
            vehicle.wheels.iter_mut().for_each(|wheels| wheels.tune(&self.rules));
            if let Some(new) = definitions.vehicles.get(&vehicle.vehicle_id).filter(|new| **new != vehicle.definition) {
                let spin = self.physics.bodies[vehicle.body].angvel();
                self.redefine(id, new.clone());
                self.physics.bodies[self.vehicles[id].body].set_angvel(spin, true);
            }
        }
    }

    /// Repairs a vehicle, and gives it another colour.
    pub(super) fn respray(&mut self, id: VehicleId) {
        let others: Vec<[u8; 3]> = PAINTS.into_iter().filter(|paint| *paint != self.vehicles[id].color()).collect();
        let paint = others[self.draw(others.len())];
        let vehicle = &mut self.vehicles[id];
        (vehicle.paint, vehicle.is_resprayed, vehicle.health) = (paint, true, vehicle.definition.health);
    }

    /// Teleports or turns a vehicle. It keeps its velocity, and stops spinning if it was turned.
    pub(super) fn place_vehicle(&mut self, id: VehicleId, position: Vec3, rotation: Quat) {
        let vehicle = &mut self.vehicles[id];
        if rotation != vehicle.pose.rotation {
            self.physics.bodies[vehicle.body].set_angvel(Vec3::ZERO, true);
        }
        if position != vehicle.pose.translation {
            vehicle.toucher.teleport(position);
            vehicle.rescued_at = None;
        }
        vehicle.pose = Pose3::from_parts(position, rotation);
        self.physics.teleport(vehicle.body, vehicle.pose);
    }

    pub(super) fn set_vehicle_velocity(&mut self, id: VehicleId, velocity: Vec3) {
        let vehicle = &mut self.vehicles[id];
        vehicle.velocity = if vehicle.is_held() { Vec3::ZERO } else { velocity };
        self.physics.bodies[vehicle.body].set_linvel(vehicle.velocity, true);
    }

    pub(super) fn freeze_vehicle(&mut self, id: VehicleId, frozen: bool) {
        let vehicle = &mut self.vehicles[id];
        if std::mem::replace(&mut vehicle.frozen, frozen) != frozen {
            vehicle.velocity = Vec3::ZERO;
            vehicle.embody(&mut self.physics, &self.rules, self.vehicle_collisions);
        }
    }

    pub(super) fn set_vehicle_collisions(&mut self, on: bool) {
        if std::mem::replace(&mut self.vehicle_collisions, on) != on {
            for vehicle in self.vehicles.values() {
                let hull = self.physics.bodies[vehicle.body].colliders()[0];
                self.physics.colliders[hull].set_collision_groups(collision_groups(on));
            }
            self.physics.wake_up_all(true);
        }
    }
}
