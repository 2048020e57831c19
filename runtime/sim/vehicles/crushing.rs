//! Vehicles that a door or a movable object squeezes against the rest of the map.

use rapier3d::glamx::Vec3;
use rapier3d::prelude::{ColliderHandle, ContactPair, RigidBodyHandle};

use super::Vehicle;
use crate::physics::{Physics, VEHICLES, WORLD};
use crate::{Entity, Sim, VehicleId};

/// How deep a movable object presses into a hull before it crushes the vehicle, as a share of the hull's least extent.
const CRUSHING_DEPTH: f32 = 0.2;
/// Two contacts squeeze a hull when the dot product of their normals is below this.
const OPPOSED: f32 = -0.7;

impl Sim {
    /// Crushes the vehicles that cannot give way to a movable object. Those of `jammed` were caught by a fast one.
    pub(crate) fn crush_vehicles(&mut self, jammed: Vec<VehicleId>) {
        let mut crushed = jammed;
        let limit = self.work().stage_limit();
        for body in self.moving_objects() {
            if self.must_stop(limit) {
                break;
            }
            crushed.extend(self.vehicles_squeezed_by(body, CRUSHING_DEPTH));
        }
        let is_released = |vehicle: &&Vehicle| vehicle.is_pinned && !self.is_inside_movable(vehicle);
        let released: Vec<VehicleId> = self.vehicles.values().filter(is_released).map(|vehicle| vehicle.id).collect();
        for id in released {
            self.set_pinned(id, false);
        }
        for id in crushed {
            // A hull that stayed loose would be forced out through the wall or through the object.
            if !self.vehicles[id].is_pinned {
                self.set_pinned(id, true);
                self.hurt(Entity::Vehicle(id), self.vehicles[id].health, None, "crush");
            }
        }
    }

    fn set_pinned(&mut self, id: VehicleId, is_pinned: bool) {
        let vehicle = &mut self.vehicles[id];
        vehicle.is_pinned = is_pinned;
        vehicle.velocity = Vec3::ZERO;
        vehicle.embody(&mut self.physics, &self.rules, self.vehicle_collisions);
    }

    fn is_inside_movable(&self, vehicle: &Vehicle) -> bool {
        let hull = &self.physics.colliders[self.physics.bodies[vehicle.body].colliders()[0]];
        self.physics.overlaps_any(*hull.position(), hull.shape(), WORLD, |collider| collider.parent().is_some())
    }

    /// The vehicles that a body presses against the map, by more than the share `depth` of their hull's least extent.
    pub(crate) fn vehicles_squeezed_by(&self, body: RigidBodyHandle, depth: f32) -> Vec<VehicleId> {
        let object = self.physics.bodies[body].colliders()[0];
        let mut squeezed = Vec::new();
        let region = self.physics.colliders[object].compute_aabb();
        for id in self.entities_in(region, VEHICLES).filter_map(Entity::vehicle) {
            let vehicle = &self.vehicles[id];
            let hull = self.physics.bodies[vehicle.body].colliders()[0];
            if squeeze(&self.physics, hull, object) > depth * 2.0 * vehicle.half_extents().min_element() {
                squeezed.push(id);
            }
        }
        squeezed
    }
}

/// How much too narrow the gap between `object` and the rest of the map is for `hull`, in metres.
fn squeeze(physics: &Physics, hull: ColliderHandle, object: ColliderHandle) -> f32 {
    let Some(pressing) = physics.contact_pair(hull, object) else { return 0.0 };
    let mut most: f32 = 0.0;
    for pair in physics.contact_pairs_with(hull) {
        physics.work.add(5 + pair.manifolds().len() * pressing.manifolds().len());
        let other = if pair.collider1 == hull { pair.collider2 } else { pair.collider1 };
        let is_map = physics.colliders.get(other).is_some_and(|it| WORLD.contains(it.collision_groups().memberships));
        if other == object || !is_map {
            continue;
        }
        for (push, depth) in pushes(pressing, hull) {
            for (resistance, more) in pushes(pair, hull) {
                if push.dot(resistance) < OPPOSED {
                    most = most.max(depth + more);
                }
            }
        }
    }
    most
}

/// The directions in which the other collider of a pair pushes `hull`, each with the depth of that contact.
fn pushes(pair: &ContactPair, hull: ColliderHandle) -> impl Iterator<Item = (Vec3, f32)> {
    let toward_hull = if pair.collider1 == hull { -1.0 } else { 1.0 };
    pair.manifolds().iter().filter_map(move |manifold| {
        let deepest = manifold.find_deepest_contact()?;
        Some((manifold.data.normal * toward_hull, -deepest.dist))
    })
}
