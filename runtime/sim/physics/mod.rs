//! The rapier world, made cloneable, and kept fit for queries between steps.

mod parts;
mod seams;
mod sweeps;

use std::ops::{Deref, DerefMut};

use rapier3d::prelude::*;

pub(super) use self::parts::{Convex, for_each_part};
use self::seams::Seams;
use super::{Entity, Rules};

/// Map geometry: what also stops sight and shots, what stops only bodies, and both.
pub(super) const SIGHT: Group = Group::GROUP_1;
pub(super) const CLIP: Group = Group::GROUP_2;
pub(super) const WORLD: Group = SIGHT.union(CLIP);
pub(super) const VEHICLES: Group = Group::GROUP_3;
pub(super) const CHARACTERS: Group = Group::GROUP_4;
pub(super) const DROPS: Group = Group::GROUP_5;
/// No collider is a member of it, so one that meets it alone is found by queries and touches nothing.
pub(super) const QUERIES: Group = Group::GROUP_6;

pub(super) fn groups(member_of: Group, meets: Group) -> InteractionGroups {
    InteractionGroups::new(member_of, meets, InteractionTestMode::And)
}

/// A query that meets only these groups.
pub(super) fn only(meets: Group) -> QueryFilter<'static> {
    QueryFilter::new().groups(groups(Group::ALL, meets))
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
        match (collider.user_data >> 32, collider.user_data as u32) {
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
            _ => None,
        }
    }
}

#[derive(Default)]
pub(super) struct Physics(PhysicsWorld);

impl Physics {
    /// Advances one tick. `bodies` lists every body that may move in it. It gives those that a moving part of the map
    /// has jammed against a still one.
    pub fn step(&mut self, rules: &Rules, bodies: impl Iterator<Item = RigidBodyHandle>) -> Vec<Owner> {
        self.gravity = Vector::NEG_Y * rules.gravity;
        self.integration_parameters.dt = rules.dt();
        // Our own sweeps replace rapier's, which pass over moving bodies and stop at the edges inside a flat mesh.
        self.integration_parameters.max_ccd_substeps = 0;

        let mut starts = Vec::with_capacity(bodies.size_hint().0);
        let mut seams = Seams::default();
        for handle in bodies {
            let body = &self.bodies[handle];
            starts.push((handle, *body.position()));
            seams.note_surroundings(self, body);
        }
        self.0.step_with_events(&seams, &());
        sweeps::stop_at_impacts(self, &starts)
    }

    pub fn add_collider(&mut self, collider: ColliderBuilder, body: Option<RigidBodyHandle>) -> ColliderHandle {
        let handle = self.insert_collider(collider, body);
        self.refresh(handle);
        handle
    }

    /// Moves a body without sweeping it.
    pub fn teleport(&mut self, body: RigidBodyHandle, pose: Pose) {
        self.bodies[body].set_position(pose, true);
        for handle in self.bodies[body].colliders().to_vec() {
            let collider = &mut self.colliders[handle];
            collider.set_position(pose * collider.position_wrt_parent().copied().unwrap_or_default());
            self.refresh(handle);
        }
    }

    /// Queries miss a new or teleported collider until the next step, unless its box is put in the tree by hand.
    fn refresh(&mut self, handle: ColliderHandle) {
        let world = &mut self.0;
        world.broad_phase.set_aabb(&world.integration_parameters, handle, world.colliders[handle].compute_aabb());
    }

    /// Whether a shape overlaps anything in these groups.
    pub fn overlaps(&self, pose: Pose, shape: &dyn Shape, meets: Group) -> bool {
        self.intersect_shape(pose, shape, only(meets)).next().is_some()
    }

    /// Whether nothing in these groups lies between two points.
    pub fn is_open(&self, from: Vector, to: Vector, meets: Group) -> bool {
        self.cast_ray(&Ray::new(from, to - from), 1.0, true, only(meets)).is_none()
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
        self.cast_ray(&Ray::new(from, direction), reach, true, only(WORLD)).map(|(_, distance)| distance)
    }
}

impl Clone for Physics {
    fn clone(&self) -> Self {
        // The pipelines hold only scratch space.
        Self(PhysicsWorld {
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
        })
    }
}

impl Deref for Physics {
    type Target = PhysicsWorld;

    fn deref(&self) -> &PhysicsWorld {
        &self.0
    }
}

impl DerefMut for Physics {
    fn deref_mut(&mut self) -> &mut PhysicsWorld {
        &mut self.0
    }
}
