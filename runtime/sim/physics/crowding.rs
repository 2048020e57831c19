//! Keeps heaps out of the physics step, whose work grows with the square of the number of things in
//! one place.
//!
//! Before the step, each body's surroundings are priced. A crowded body that the tick cannot afford
//! is set aside: it keeps its place and its velocity, nothing meets it, and it is tried again in
//! the next tick.

use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::prelude::*;
use smallvec::SmallVec;

use super::{CHARACTERS, Owner, Physics, WORLD, seams};

/// What all the bodies together may cost, beyond what each of them may cost in any case.
const SHARED_WORK: usize = 6_000_000;
const OWN_WORK: usize = 2_000;
/// The price of a collider nearby, of a body in the way of this tick's motion, and of one that is
/// overlapped.
const NEIGHBOUR: usize = 4;
const BODY_IN_THE_WAY: usize = 100;
const CONTACT: usize = 1_500;
const CONTACT_OF_CHARACTERS: usize = 300;
/// The price of a part of the map in the way: a convex solid, and a triangle of a mesh.
pub const SOLID: usize = 400;
const TRIANGLE: usize = 60;

/// The room that a body takes now, and the room that it passes through in this tick.
pub struct Reach {
    pub now: Aabb,
    pub swept: Aabb,
}

impl Reach {
    pub fn of(body: &RigidBody, collider: &Collider, dt: f32) -> Self {
        let now = collider.compute_aabb();
        Self {
            now,
            swept: now
                .merged(&now.translated(body.linvel() * dt))
                .loosened(seams::GAP),
        }
    }

    /// The price of a collider that lies in the way of `own`. It stops counting parts once that is
    /// above `most`.
    pub fn price_of(&self, own: &Collider, other: &Collider, most: usize) -> usize {
        if !own.collision_groups().test(other.collision_groups()) {
            return 0;
        }
        if !is_map(other) {
            let is_character =
                |collider: &Collider| collider.collision_groups().memberships == CHARACTERS;
            if !other.compute_aabb().intersects(&self.now) {
                return BODY_IN_THE_WAY;
            }
            return if is_character(own) && is_character(other) {
                CONTACT_OF_CHARACTERS
            } else {
                CONTACT
            };
        }
        let (parts, price) = match (other.shape().as_compound(), other.shape().as_trimesh()) {
            (Some(compound), _) if compound.shapes().len() > 2 => (compound.bvh(), SOLID),
            (_, Some(mesh)) => (mesh.bvh(), TRIANGLE),
            _ => return SOLID,
        };
        let region = self.swept.transform_by(&other.position().inverse());
        parts.intersect_aabb(&region).take(most / price + 1).count() * price
    }
}

/// How many more parts of a compound or a mesh lie where one of them does. A query there must test
/// them all. It is the most that a few samples find.
pub fn heap_depth(shape: &dyn Shape) -> usize {
    const SAMPLES: usize = 8;
    const ENOUGH: usize = 1_000;
    let (tree, parts) = match (shape.as_compound(), shape.as_trimesh()) {
        (Some(compound), _) => (compound.bvh(), compound.shapes().len()),
        (_, Some(mesh)) => (mesh.bvh(), mesh.num_triangles()),
        _ => return 0,
    };
    let mut deepest = 0;
    for part in (0..parts).step_by(parts.div_ceil(SAMPLES).max(1)) {
        let Some(leaf) = tree.leaf_node(part as u32) else {
            continue;
        };
        let centre = Aabb::from_half_extents(leaf.center(), Vector::ZERO);
        deepest = deepest.max(tree.intersect_aabb(&centre).count().saturating_sub(1));
        if deepest > ENOUGH {
            break;
        }
    }
    deepest
}

pub fn is_map(collider: &Collider) -> bool {
    WORLD.contains(collider.collision_groups().memberships)
}

impl Physics {
    /// Decides which of `bodies` take part in this tick. Those that come first are served first.
    pub fn survey(&mut self, bodies: impl Iterator<Item = RigidBodyHandle>, dt: f32) {
        let mut shared = SHARED_WORK;
        for handle in bodies {
            let body = &self.bodies[handle];
            let collider = body.colliders()[0];
            let was_aside = !body.is_enabled();
            let mut map_nearby = SmallVec::new();
            let Some(price) = self.price_surroundings(body, dt, OWN_WORK + shared, &mut map_nearby)
            else {
                // What it took to find that out is spent, so that each further body in the heap is
                // cheap to refuse.
                shared /= 2;
                self.work.note_overload();
                self.bodies[handle].set_enabled(false);
                continue;
            };
            shared -= price.saturating_sub(OWN_WORK);
            if let Owner::Vehicle(id) = Owner::of(&self.colliders[collider]) {
                self.seams.note_surroundings(id, map_nearby);
            }
            if was_aside {
                self.bodies[handle].set_enabled(true);
                self.wake_up(handle, true);
                self.refresh(collider);
            }
        }
    }

    /// The price of all that is around a body, unless that is above `most`.
    fn price_surroundings(
        &self,
        body: &RigidBody,
        dt: f32,
        most: usize,
        map_nearby: &mut SmallVec<[ColliderHandle; 4]>,
    ) -> Option<usize> {
        let own_handle = body.colliders()[0];
        let own = &self.colliders[own_handle];
        let reach = Reach::of(body, own, dt);
        let mut price = 0;
        for (handle, other) in self.intersect_aabb_conservative(reach.swept, QueryFilter::new()) {
            if handle == own_handle {
                continue;
            }
            let full = reach.price_of(own, other, most);
            if is_map(other) {
                map_nearby.push(handle);
            }
            // Two bodies that both take part share the price of their contact.
            price += NEIGHBOUR
                + if body.is_enabled() && !is_map(other) {
                    full / 2
                } else {
                    full
                };
            if price > most {
                return None;
            }
        }
        Some(price)
    }
}
