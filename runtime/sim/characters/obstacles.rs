//! Casting an upright capsule against what is around it.
//!
//! The casts step along exact distances to the capsule's axis. So they need no skin, do not catch
//! on seams, and are as exact on a floor that is kilometres wide as on a small one, where a general
//! convex cast is not.

use rapier3d::glamx::{Pose3, Vec3};
use rapier3d::parry::bounding_volume::{Aabb, BoundingVolume};
use rapier3d::parry::query::{Ray, RayIntersection};
use rapier3d::parry::shape::Cuboid;
use rapier3d::prelude::{Collider, ColliderHandle, Group};
use smallvec::SmallVec;

use crate::physics::{Convex, Owner, Physics, for_each_part};
use crate::work::WorkCounter;
use modloom_content::Body;

/// The gap that counts as touching, in metres.
const TOUCH: f32 = 1e-4;
/// How deep a motion may graze something and still pass, in metres.
const GRAZE: f32 = 2e-4;
/// How deep a capsule may be in something and still count as clear of it.
pub const CLEAR: f32 = 0.004;
/// The work of gathering a piece, and of testing a capsule against one.
const GATHERING_WORK: usize = 8;
const TEST_WORK: usize = 10;
/// The most pieces that are gathered. No map that can be walked on has nearly as many in one place.
const MOST_PIECES: usize = 4_096;

/// An upright capsule. Its position is that of its feet.
#[derive(Clone, Copy, Debug)]
pub struct Capsule {
    pub radius: f32,
    pub height: f32,
}

impl Capsule {
    pub fn of(body: &Body, crouching: bool) -> Self {
        Self {
            radius: body.radius as f32,
            height: body.height_when(crouching),
        }
    }

    pub fn half_extents(self) -> Vec3 {
        Vec3::new(self.radius, self.height / 2.0, self.radius)
    }

    pub fn centre(self, feet: Vec3) -> Vec3 {
        feet + Vec3::Y * self.height / 2.0
    }

    pub fn aabb(self, feet: Vec3) -> Aabb {
        Aabb::from_half_extents(self.centre(feet), self.half_extents())
    }

    /// The point of its surface or inside that is nearest to `point`.
    pub fn nearest(self, feet: Vec3, point: Vec3) -> Vec3 {
        let on_axis = feet.with_y(
            point
                .y
                .min(feet.y + self.height - self.radius)
                .max(feet.y + self.radius),
        );
        on_axis.move_towards(point, self.radius)
    }
}

/// Where a capsule is nearest to an obstacle.
#[derive(Clone, Copy, Debug)]
pub struct Contact {
    /// Negative where they overlap.
    pub gap: f32,
    /// Away from the obstacle.
    pub normal: Vec3,
    /// On the obstacle.
    pub point: Vec3,
    pub collider: ColliderHandle,
}

/// One convex obstacle.
pub struct Piece<'a> {
    form: Convex<'a>,
    pose: Pose3,
    aabb: Aabb,
    collider: ColliderHandle,
}

impl<'a> Piece<'a> {
    fn new(form: Convex<'a>, pose: Pose3, collider: ColliderHandle) -> Self {
        let mut piece = Self {
            form,
            pose,
            aabb: Aabb::new_invalid(),
            collider,
        };
        piece.aabb = piece.form.shape().compute_aabb(&pose);
        piece
    }

    pub fn cuboid(pose: Pose3, half: Vec3) -> Self {
        Self::new(
            Convex::Box(Cuboid::new(half)),
            pose,
            ColliderHandle::invalid(),
        )
    }

    fn contact_with_ball(&self, centre: Vec3, radius: f32) -> Contact {
        let local = self.pose.inverse_transform_point(centre);
        let nearest = self.form.shape().project_local_point(local, false);
        let side = if nearest.is_inside && !matches!(self.form, Convex::Triangle(_)) {
            -1.0
        } else {
            1.0
        };
        let (away, distance) = (local - nearest.point).normalize_and_length();
        let normal = if distance > 0.0 {
            self.pose.rotation * away * side
        } else {
            Vec3::Y
        };
        let point = centre - normal * distance * side;
        Contact {
            gap: distance * side - radius,
            normal,
            point,
            collider: self.collider,
        }
    }

    /// The distance is convex along the axis, and the normal says which way it falls.
    pub fn contact(&self, capsule: Capsule, feet: Vec3) -> Contact {
        const LEVEL: f32 = 1e-3;
        let at = |height: f32| self.contact_with_ball(feet + Vec3::Y * height, capsule.radius);
        let mut low = capsule.radius;
        let mut high = capsule.height - capsule.radius;
        let bottom = at(low);
        if bottom.normal.y >= -LEVEL {
            return bottom;
        }
        let mut nearest = at(high);
        if nearest.normal.y > LEVEL {
            for _ in 0..10 {
                let middle = low.midpoint(high);
                nearest = at(middle);
                match nearest.normal.y {
                    rise if rise < -LEVEL => low = middle,
                    rise if rise > LEVEL => high = middle,
                    _ => break,
                }
            }
        }
        nearest
    }

    /// The share of `motion`, below `limit`, after which a capsule meets it. The distance is convex
    /// in time, so Newton's steps approach that from before it.
    pub fn cast(
        &self,
        capsule: Capsule,
        feet: Vec3,
        motion: Vec3,
        limit: f32,
    ) -> Option<(f32, Contact)> {
        let mut share = 0.0;
        for steps_left in (0..16).rev() {
            let contact = self.contact(capsule, feet + motion * share);
            let closing = -motion.dot(contact.normal);
            if closing * (limit - share) <= contact.gap.max(0.0) + GRAZE {
                break;
            }
            if contact.gap <= TOUCH || steps_left == 0 {
                return Some((share, contact));
            }
            share += contact.gap / closing;
        }
        None
    }
}

/// All that a capsule can meet within a box.
pub struct Obstacles<'a> {
    pub capsule: Capsule,
    pieces: SmallVec<[Piece<'a>; 4]>,
    work: &'a WorkCounter,
}

impl<'a> Obstacles<'a> {
    /// With `ahead`, what moves is taken where it will be after a step of that many seconds.
    pub fn within(
        physics: &'a Physics,
        capsule: Capsule,
        region: Aabb,
        meets: Group,
        ahead: Option<f32>,
    ) -> Self {
        let mut found = Self {
            capsule,
            pieces: SmallVec::new(),
            work: &physics.work,
        };
        for (handle, collider) in physics.near(region, meets) {
            found.add(physics, handle, collider, &region, ahead);
        }
        found
    }

    fn add(
        &mut self,
        physics: &Physics,
        handle: ColliderHandle,
        collider: &'a Collider,
        region: &Aabb,
        ahead: Option<f32>,
    ) {
        let moved = collider
            .parent()
            .zip(ahead)
            .map(|(body, dt)| physics.pose_after(body, dt));
        let pose = moved.unwrap_or(*collider.position());
        let shape = collider.shape();
        if let (Owner::Vehicle(_), Some(hull), Some(body)) =
            (Owner::of(collider), shape.as_cuboid(), collider.parent())
        {
            // A vehicle counts as its whole box, with the gap under its hull.
            let half = hull.half_extents
                + collider
                    .position_wrt_parent()
                    .map_or(Vec3::ZERO, |lift| lift.translation);
            let pose = moved.unwrap_or(*physics.bodies[body].position());
            self.pieces
                .push(Piece::new(Convex::Box(Cuboid::new(half)), pose, handle));
            return;
        }
        for_each_part(
            shape,
            &region.transform_by(&pose.inverse()),
            |part, offset| {
                physics.work.add(GATHERING_WORK);
                if self.pieces.len() < MOST_PIECES {
                    self.pieces.push(Piece::new(
                        part,
                        offset.map_or(pose, |offset| pose * *offset),
                        handle,
                    ));
                }
            },
        );
    }

    /// Takes out the pieces of some colliders.
    pub fn without(mut self, is_gone: impl Fn(ColliderHandle) -> bool) -> Self {
        self.pieces.retain(|piece| !is_gone(piece.collider));
        self
    }

    fn meeting(&self, region: Aabb) -> impl Iterator<Item = &Piece<'a>> {
        self.work.add(self.pieces.len() / 4);
        self.pieces
            .iter()
            .filter(move |piece| piece.aabb.intersects(&region))
            .inspect(|_| self.work.add(TEST_WORK))
    }

    /// Every contact whose gap is less than `gap`.
    pub fn contacts(&self, feet: Vec3, gap: f32) -> impl Iterator<Item = Contact> {
        let near = self.meeting(
            self.capsule
                .aabb(feet + Vec3::Y * gap.min(0.0))
                .loosened(gap.max(0.0)),
        );
        near.map(move |piece| piece.contact(self.capsule, feet))
            .filter(move |contact| contact.gap < gap)
    }

    pub fn is_clear(&self, feet: Vec3) -> bool {
        self.contacts(feet, -CLEAR).next().is_none()
    }

    /// The share of `motion` after which the capsule first meets something.
    pub fn cast(&self, feet: Vec3, motion: Vec3) -> Option<(f32, Contact)> {
        let swept = self
            .capsule
            .aabb(feet)
            .merged(&self.capsule.aabb(feet + motion));
        // At a seam it touches a face and the next one's edge at once. The face is the nearer, and
        // has the true normal.
        let mut first: Option<(f32, Contact)> = None;
        for piece in self.meeting(swept) {
            let limit = first.map_or(1.0, |(share, _)| (share + 0.1).min(1.0));
            let Some((share, contact)) = piece.cast(self.capsule, feet, motion, limit) else {
                continue;
            };
            if first.is_none_or(|(earliest, other)| (share, contact.gap) < (earliest, other.gap)) {
                first = Some((share, contact));
            }
        }
        first
    }

    pub fn cast_ray_down(&self, from: Vec3, reach: f32) -> Option<RayIntersection> {
        let ray = Ray::new(from, Vec3::NEG_Y);
        let near = self.meeting(Aabb::new(ray.point_at(reach), from));
        let hits = near.filter_map(|piece| {
            piece
                .form
                .shape()
                .cast_ray_and_get_normal(&piece.pose, &ray, reach, true)
        });
        hits.min_by(|a, b| a.time_of_impact.total_cmp(&b.time_of_impact))
    }
}
