//! The rapier world, made cloneable, and kept fit for queries between steps.

mod crowding;
mod parts;
mod seams;
mod sweeps;

use std::ops::{Deref, DerefMut};

use rapier3d::parry::query::RayIntersection;
use rapier3d::prelude::*;

pub(super) use self::crowding::{Reach, SOLID, is_map};
pub(super) use self::parts::{Convex, for_each_part};
use self::seams::Seams;
use super::work::WorkCounter;
use super::{Entity, Rules};

/// Map geometry: what also stops sight and shots, what stops only bodies, and both.
pub(super) const SIGHT: Group = Group::GROUP_1;
pub(super) const CLIP: Group = Group::GROUP_2;
pub(super) const WORLD: Group = SIGHT.union(CLIP);
pub(super) const VEHICLES: Group = Group::GROUP_3;
pub(super) const CHARACTERS: Group = Group::GROUP_4;
pub(super) const DROPS: Group = Group::GROUP_5;
/// No collider is a member of it, so one that meets it alone is found by queries and touches
/// nothing.
pub(super) const QUERIES: Group = Group::GROUP_6;

/// The work of passing a collider in a query, and of testing a ray or a shape against one.
const VISIT: usize = 2;
const TEST: usize = 10;
/// The work of each further part of a collider that lies in the same place.
const HEAPED_PART: usize = 4;
/// A collider's user data has its owner in the lower half, and in the upper half how deeply its
/// parts are heaped.
const DEPTH_SHIFT: u32 = 64;

pub(super) fn groups(member_of: Group, meets: Group) -> InteractionGroups {
    InteractionGroups::new(member_of, meets, InteractionTestMode::And)
}

/// Whether a query for these groups meets a collider.
fn is_met(collider: &Collider, meets: Group) -> bool {
    collider.collision_groups().test(groups(Group::ALL, meets))
}

/// The same for a query that then tests the collider's shape. It counts the work of both.
pub(super) fn is_tested(collider: &Collider, meets: Group, work: &WorkCounter) -> bool {
    let is_met = is_met(collider, meets);
    let parts = collider
        .shape()
        .as_compound()
        .map_or(0, |compound| compound.shapes().len());
    let depth = (collider.user_data >> DEPTH_SHIFT) as usize;
    work.add(if is_met {
        TEST + parts / 4 + HEAPED_PART * depth
    } else {
        VISIT
    });
    is_met
}

/// What a collider belongs to. It is kept in the collider's user data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Owner {
    Element(u32),
    /// Several still objects, merged.
    Chunk,
    Vehicle(u32),
    Character(u32),
    Drop,
}

impl Owner {
    pub fn pack(self) -> u128 {
        match self {
            Self::Chunk => 0,
            Self::Element(index) => 1 << 32 | u128::from(index),
            Self::Vehicle(id) => 2 << 32 | u128::from(id),
            Self::Character(id) => 3 << 32 | u128::from(id),
            Self::Drop => 4 << 32,
        }
    }

    pub fn of(collider: &Collider) -> Self {
        match ((collider.user_data >> 32) as u32, collider.user_data as u32) {
            (1, index) => Self::Element(index),
            (2, id) => Self::Vehicle(id),
            (3, id) => Self::Character(id),
            (4, _) => Self::Drop,
            _ => Self::Chunk,
        }
    }

    pub fn entity(self) -> Option<Entity> {
        match self {
            Self::Vehicle(id) => Some(Entity::Vehicle(id.into())),
            Self::Character(id) => Some(Entity::Character(id.into())),
            Self::Element(_) | Self::Chunk | Self::Drop => None,
        }
    }
}

#[derive(Default)]
pub(crate) struct Physics {
    pub world: PhysicsWorld,
    pub work: WorkCounter,
    /// What [`Self::survey`] has found around the vehicles, for the step that follows it.
    seams: Seams,
    /// The bodies that a moving part of the map jammed against a still one in the last step.
    pub jammed: Vec<Owner>,
}

impl Physics {
    /// Advances one tick. `bodies` lists every body that may move in it.
    pub fn step(&mut self, rules: &Rules, bodies: impl Iterator<Item = RigidBodyHandle>) {
        self.gravity = Vector::NEG_Y * rules.gravity;
        self.integration_parameters.dt = rules.dt();
        // Our own sweeps replace rapier's, which pass over moving bodies and stop at the edges
        // inside a flat mesh.
        self.integration_parameters.max_ccd_substeps = 0;

        let starts: Vec<_> = bodies
            .map(|handle| (handle, *self.bodies[handle].position()))
            .collect();
        let mut seams = std::mem::take(&mut self.seams);
        seams.sort();
        self.world.step_with_events(&seams, &());
        self.jammed = sweeps::stop_at_impacts(self, &starts);
    }

    /// Returns the collider of a body. Each of our bodies has exactly one.
    pub fn collider_of(&self, body: RigidBodyHandle) -> ColliderHandle {
        self.bodies[body].colliders()[0]
    }

    pub fn add_collider(
        &mut self,
        mut collider: ColliderBuilder,
        body: Option<RigidBodyHandle>,
    ) -> ColliderHandle {
        collider.user_data |= (crowding::heap_depth(&*collider.shape) as u128) << DEPTH_SHIFT;
        let handle = self.insert_collider(collider, body);
        self.refresh(handle);
        handle
    }

    /// Moves a body without sweeping it.
    pub fn teleport(&mut self, body: RigidBodyHandle, pose: Pose) {
        self.bodies[body].set_position(pose, true);
        for handle in self.bodies[body].colliders().to_vec() {
            let collider = &mut self.colliders[handle];
            collider
                .set_position(pose * collider.position_wrt_parent().copied().unwrap_or_default());
            self.refresh(handle);
        }
    }

    /// Queries miss a new or teleported collider until the next step, unless its box is put in the
    /// tree by hand.
    fn refresh(&mut self, handle: ColliderHandle) {
        let world = &mut self.world;
        let collider = &world.colliders[handle];
        if collider
            .parent()
            .is_none_or(|body| world.bodies[body].is_enabled())
        {
            world.broad_phase.set_aabb(
                &world.integration_parameters,
                handle,
                collider.compute_aabb(),
            );
        }
    }

    /// The colliders of these groups that may reach into a box.
    pub fn near(
        &self,
        region: Aabb,
        meets: Group,
    ) -> impl Iterator<Item = (ColliderHandle, &Collider)> {
        self.intersect_aabb_conservative(region, QueryFilter::new())
            .filter(move |(_, collider)| {
                self.work.add(VISIT);
                is_met(collider, meets)
            })
    }

    /// Whether a shape overlaps anything in these groups.
    pub fn overlaps(&self, pose: Pose, shape: &dyn Shape, meets: Group) -> bool {
        self.overlaps_any(pose, shape, meets, |_| true)
    }

    /// The same, but only the colliders that are `heeded` count.
    pub fn overlaps_any(
        &self,
        pose: Pose,
        shape: &dyn Shape,
        meets: Group,
        heeded: impl Fn(&Collider) -> bool,
    ) -> bool {
        let is_wanted =
            |_, collider: &Collider| is_tested(collider, meets, &self.work) && heeded(collider);
        self.intersect_shape(pose, shape, QueryFilter::new().predicate(&is_wanted))
            .next()
            .is_some()
    }

    /// The first collider of these groups that a ray meets within `reach`, among those that are
    /// `heeded`.
    pub fn first_hit(
        &self,
        ray: &Ray,
        reach: f32,
        meets: Group,
        heeded: impl Fn(&Collider) -> bool,
    ) -> Option<(ColliderHandle, RayIntersection)> {
        let is_wanted =
            |_, collider: &Collider| is_tested(collider, meets, &self.work) && heeded(collider);
        self.work.add(TEST);
        self.cast_ray_and_get_normal(ray, reach, true, QueryFilter::new().predicate(&is_wanted))
    }

    /// The same, but it gives only the distance, in lengths of the ray's direction.
    fn time_to_hit(&self, ray: &Ray, reach: f32, meets: Group) -> Option<f32> {
        let is_wanted = |_, collider: &Collider| is_tested(collider, meets, &self.work);
        self.work.add(TEST);
        self.cast_ray(ray, reach, true, QueryFilter::new().predicate(&is_wanted))
            .map(|(_, time)| time)
    }

    /// Whether nothing in these groups lies between two points.
    pub fn is_open(&self, from: Vector, to: Vector, meets: Group) -> bool {
        self.time_to_hit(&Ray::new(from, to - from), 1.0, meets)
            .is_none()
    }

    /// Whether a body takes no part in this tick, because its place is too crowded.
    pub fn is_set_aside(&self, body: RigidBodyHandle) -> bool {
        !self.bodies[body].is_enabled()
    }

    /// Where a body will be after the next step, if nothing stops it.
    pub fn pose_after(&self, body: RigidBodyHandle, dt: f32) -> Pose {
        let body = &self.bodies[body];
        match body.body_type() {
            RigidBodyType::KinematicPositionBased => *body.next_position(),
            _ => body.predict_position_using_velocity(dt),
        }
    }

    /// How far a body moves `point` in the next step, if that point is fixed to it.
    pub fn shift_of(&self, body: RigidBodyHandle, point: Vector, dt: f32) -> Vector {
        let before = *self.bodies[body].position();
        let after = self.pose_after(body, dt);
        if after == before {
            return Vector::ZERO;
        }
        after * before.inverse_transform_point(point) - point
    }

    /// How far a ray goes along the unit vector `direction` before it meets the map.
    pub fn distance_to_map(&self, from: Vector, direction: Vector, reach: f32) -> Option<f32> {
        self.time_to_hit(&Ray::new(from, direction), reach, WORLD)
    }
}

impl Physics {
    /// Roughly the memory that a clone takes, in bytes. Shapes are shared.
    pub fn bytes(&self) -> usize {
        let contacts = self
            .narrow_phase
            .contact_pairs()
            .map(|pair| 600 + 800 * pair.manifolds().len());
        1_000 * self.bodies.len() + 700 * self.colliders.len() + contacts.sum::<usize>()
    }
}

impl Clone for Physics {
    fn clone(&self) -> Self {
        // The pipelines hold only scratch space.
        let world = PhysicsWorld {
            gravity: self.gravity,
            integration_parameters: self.integration_parameters,
            physics_pipeline: PhysicsPipeline::default(),
            collision_pipeline: CollisionPipeline::default(),
            islands: self.islands.clone(),
            broad_phase: self.broad_phase.clone(),
            narrow_phase: self.narrow_phase.clone(),
            bodies: self.bodies.clone(),
            colliders: self.colliders.clone(),
            impulse_joints: self.impulse_joints.clone(),
            multibody_joints: self.multibody_joints.clone(),
            soft_bodies: self.soft_bodies.clone(),
            ccd_solver: self.ccd_solver.clone(),
        };
        Self {
            world,
            work: WorkCounter::default(),
            seams: Seams::default(),
            jammed: Vec::new(),
        }
    }
}

impl Deref for Physics {
    type Target = PhysicsWorld;

    fn deref(&self) -> &PhysicsWorld {
        &self.world
    }
}

impl DerefMut for Physics {
    fn deref_mut(&mut self) -> &mut PhysicsWorld {
        &mut self.world
    }
}
