//! Vehicles that a door or a movable object squeezes against the rest of the map.

use rapier3d::glamx::Vec3;
use rapier3d::prelude::{ColliderHandle, ContactPair, RigidBodyHandle};

use super::VehicleState;
use crate::physics::{self, Physics, VEHICLES, WORLD};
use crate::{Entity, Sim, VehicleId};

/// How deep a movable object presses into a hull before it crushes the vehicle, as a share of the
/// hull's least extent.
const CRUSHING_DEPTH: f32 = 0.2;
/// Two contacts squeeze a hull when the dot product of their normals is below this.
const OPPOSED: f32 = -0.7;

/// Crushes the vehicles that cannot give way to a movable object, and frees those that an object
/// has moved off.
pub(crate) fn crush_vehicles(sim: &mut Sim) {
    let jammed = std::mem::take(&mut sim.physics.jammed);
    let mut crushed: Vec<VehicleId> = jammed
        .into_iter()
        .filter_map(|owner| owner.entity()?.vehicle())
        .collect();
    let limit = sim.work().stage_limit();
    for body in sim.moving_objects() {
        if sim.work().must_stop(limit) {
            break;
        }
        crushed.extend(sim.vehicles_squeezed_by(body, CRUSHING_DEPTH));
    }
    for id in sim
        .entities
        .ids_where(|vehicle: &VehicleState| vehicle.is_pinned && !sim.is_inside_movable(vehicle.id))
    {
        sim.set_pinned(id, false);
    }
    for id in crushed {
        // A hull that stayed loose would be forced out through the wall or through the object.
        if !sim.entities[id].is_pinned {
            sim.set_pinned(id, true);
            sim.hurt(Entity::Vehicle(id), sim.entities.health(id), None, "crush");
        }
    }
}

impl Sim {
    fn set_pinned(&mut self, id: VehicleId, is_pinned: bool) {
        let vehicle = &mut self.entities[id];
        vehicle.is_pinned = is_pinned;
        vehicle.velocity = Vec3::ZERO;
        self.rebuild_vehicle_body(id);
    }

    fn hull_of(&self, id: VehicleId) -> ColliderHandle {
        self.physics.collider_of(self.entities.body_handle(id))
    }

    fn is_inside_movable(&self, id: VehicleId) -> bool {
        let hull = &self.physics.colliders[self.hull_of(id)];
        self.physics
            .overlaps_any(*hull.position(), hull.shape(), WORLD, |collider| {
                collider.parent().is_some()
            })
    }

    /// Lists the vehicles that a body presses against the map, by more than the share `depth` of
    /// their least extent.
    pub(crate) fn vehicles_squeezed_by(&self, body: RigidBodyHandle, depth: f32) -> Vec<VehicleId> {
        let object = self.physics.collider_of(body);
        let region = self.physics.colliders[object].compute_aabb();
        let mut squeezed = Vec::new();
        for id in self
            .entities_in(region, VEHICLES)
            .filter_map(Entity::vehicle)
        {
            let tolerance = depth * 2.0 * self.entities[id].half_extents().min_element();
            if squeeze(&self.physics, self.hull_of(id), object) > tolerance {
                squeezed.push(id);
            }
        }
        squeezed
    }
}

/// How much too narrow the gap between `object` and the rest of the map is for `hull`, in metres.
fn squeeze(physics: &Physics, hull: ColliderHandle, object: ColliderHandle) -> f32 {
    let Some(pressing) = physics.contact_pair(hull, object) else {
        return 0.0;
    };
    let mut most: f32 = 0.0;
    for pair in physics.contact_pairs_with(hull) {
        physics
            .work
            .add(5 + pair.manifolds().len() * pressing.manifolds().len());
        let other = if pair.collider1 == hull {
            pair.collider2
        } else {
            pair.collider1
        };
        let is_map = physics.colliders.get(other).is_some_and(physics::is_map);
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

/// The directions in which the other collider of a pair pushes `hull`, each with the depth of that
/// contact.
fn pushes(pair: &ContactPair, hull: ColliderHandle) -> impl Iterator<Item = (Vec3, f32)> {
    let toward_hull = if pair.collider1 == hull { -1.0 } else { 1.0 };
    pair.manifolds().iter().filter_map(move |manifold| {
        let deepest = manifold.find_deepest_contact()?;
        Some((manifold.data.normal * toward_hull, -deepest.dist))
    })
}
