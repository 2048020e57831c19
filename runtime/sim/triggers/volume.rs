//! The exact tests between a trigger's volume and a box or a capsule that sweeps through it.

use rapier3d::glamx::{Mat3, Pose3, Quat, Vec3};
use rapier3d::parry::bounding_volume::{Aabb, BoundingVolume};
use rapier3d::parry::query::ShapeCastOptions;
use rapier3d::parry::query::details::{
    cast_shapes_support_map_support_map, intersection_test_support_map_support_map,
};
use rapier3d::parry::shape::SupportMap;

use modloom_content::kinds::Marker;
use modloom_content::{Descriptor, Shape, Touchers};

use crate::ElementIndex;

/// The space that a trigger fills.
#[derive(Clone, Copy, Debug)]
pub struct Volume {
    pub pose: Pose3,
    /// Half of the extents.
    pub half: Vec3,
    pub shape: Shape,
    touchers: Touchers,
    is_marker: bool,
}

/// All that most tests need of a trigger, in half a cache line.
#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    pub centre: Vec3,
    /// The half extents of the box around the trigger.
    pub reach: Vec3,
    pub element: ElementIndex,
    pub touchers: Touchers,
    /// Whether the trigger is a marker, which must be told when a body leaves it.
    pub is_marker: bool,
    /// Whether the trigger is a true sphere, which `centre` and `reach` describe exactly.
    pub is_ball: bool,
}

impl Candidate {
    /// How far a body of this radius can go from `centre` and surely neither enter nor leave.
    pub fn margin(&self, centre: Vec3, radius: f32) -> f32 {
        if !self.is_ball {
            return ((self.centre - centre).abs() - self.reach).max_element() - radius;
        }
        let outside = self.centre.distance(centre) - self.reach.x;
        (-outside).max(outside - radius)
    }
}

/// A box that moves in a straight line during a tick. A capsule is a thin box with `rounding` all
/// around it.
pub struct Sweep {
    /// Where its centre ends.
    pub to: Vec3,
    pub travel: Vec3,
    pub rotation: Quat,
    pub half: Vec3,
    pub rounding: f32,
}

impl SupportMap for Sweep {
    fn local_support_point(&self, direction: Vec3) -> Vec3 {
        self.half * direction.signum() + direction.normalize_or_zero() * self.rounding
    }
}

impl Volume {
    /// Returns the volume of an element's trigger where it was authored.
    pub fn of(descriptor: &Descriptor) -> Option<Self> {
        let trigger = descriptor.trigger.as_ref()?;
        Some(Self {
            pose: descriptor.pose() * Pose3::from_translation(trigger.centre),
            half: trigger.half_extents,
            shape: trigger.shape,
            touchers: trigger.touchers,
            is_marker: descriptor.is::<Marker>(),
        })
    }

    /// Summarises the volume, for the tree and for the quick tests.
    pub fn candidate(&self, element: ElementIndex) -> Candidate {
        let is_ball = self.shape == Shape::Sphere && self.half == Vec3::splat(self.half.x);
        let turned = Aabb::from_half_extents(Vec3::ZERO, self.half)
            .transform_by(&Pose3::from_rotation(self.pose.rotation));
        Candidate {
            centre: self.pose.translation,
            reach: if is_ball {
                self.half
            } else {
                turned.half_extents()
            },
            element,
            touchers: self.touchers,
            is_marker: self.is_marker,
            is_ball,
        }
    }

    /// Returns the part of this volume that a sweep can reach, and the sweep's end and travel as
    /// seen from that part. Cutting a 20 km checkpoint down to size keeps the test exact to the
    /// centimetre.
    fn near(&self, sweep: &Sweep) -> Option<(Self, Pose3, Vec3)> {
        let mut end = self
            .pose
            .inv_mul(&Pose3::from_parts(sweep.to, sweep.rotation));
        let travel = self.pose.inverse_transform_vector(sweep.travel);
        let reachable = Aabb::from_points([end.translation, end.translation - travel])
            .loosened(sweep.half.length() + sweep.rounding + 1.0);
        let whole = Aabb::from_half_extents(Vec3::ZERO, self.half);
        let cut = whole.intersection(&reachable)?;
        let part = match self.shape {
            Shape::Box => cut,
            Shape::Cylinder => {
                Aabb::new(whole.mins.with_y(cut.mins.y), whole.maxs.with_y(cut.maxs.y))
            }
            Shape::Sphere | Shape::Ramp | Shape::Mesh => whole,
        };
        end.translation -= part.center();
        Some((
            Self {
                half: part.half_extents(),
                ..*self
            },
            end,
            travel,
        ))
    }

    /// Whether a body overlaps this volume at the end of its sweep.
    pub fn holds(&self, sweep: &Sweep) -> bool {
        self.near(sweep).is_some_and(|(part, end, _)| {
            intersection_test_support_map_support_map(&end, &part, sweep)
        })
    }

    /// Returns when in the tick, from 0 to 1, a body first overlaps this volume.
    pub fn entry(&self, sweep: &Sweep) -> Option<f32> {
        let (part, end, travel) = self.near(sweep)?;
        let start = Pose3::from_parts(end.translation - travel, end.rotation);

        if intersection_test_support_map_support_map(&start, &part, sweep) {
            return Some(0.0);
        }
        let options = ShapeCastOptions {
            compute_impact_geometry_on_penetration: false,
            ..ShapeCastOptions::with_max_time_of_impact(1.0)
        };
        cast_shapes_support_map_support_map(&start, travel, &part, sweep, options)
            .map(|hit| hit.time_of_impact)
    }
}

/// Each shape is the unit one, stretched to fill the volume's extents.
impl SupportMap for Volume {
    fn local_support_point(&self, direction: Vec3) -> Vec3 {
        let stretched = direction * self.half;
        let on_unit_shape = match self.shape {
            Shape::Sphere => stretched.normalize_or(Vec3::X),
            Shape::Cylinder => stretched
                .with_y(0.0)
                .normalize_or_zero()
                .with_y(direction.y.signum()),
            Shape::Box | Shape::Ramp | Shape::Mesh => direction.signum(),
        };
        self.half * on_unit_shape
    }
}

/// Most pickups are spheres, and a sphere against a box needs no iteration over support points.
impl Sweep {
    /// Returns the vector from the nearest point of the box to `local`, a point in the box's own
    /// space.
    fn gap(&self, local: Vec3) -> Vec3 {
        local - local.clamp(-self.half, self.half)
    }

    /// Whether an axis of the world or of this box plainly separates its whole way from an upright
    /// box.
    pub fn misses_box(&self, centre: Vec3, half: Vec3) -> bool {
        let turn = Mat3::from_quat(self.rotation);
        let half = half + self.travel.abs() / 2.0;
        let offset = centre - self.to + self.travel / 2.0;
        let slack = self.rounding + 0.05;
        offset
            .abs()
            .cmpgt(half + turn.abs() * self.half + slack)
            .any()
            || (turn.transpose() * offset)
                .abs()
                .cmpgt(self.half + turn.transpose().abs() * half + slack)
                .any()
    }

    /// Whether the body overlaps a sphere at the end of its sweep.
    pub fn ends_in_ball(&self, centre: Vec3, radius: f32) -> bool {
        let radius = radius + self.rounding;
        self.gap(self.rotation.conjugate() * (centre - self.to))
            .length_squared()
            <= radius * radius
    }

    /// Returns when in the tick, from 0 to 1, the body first overlaps a sphere.
    pub fn entry_into_ball(&self, centre: Vec3, radius: f32) -> Option<f32> {
        let travel = self.rotation.conjugate() * self.travel;
        let radius = radius + self.rounding;
        let start = self.rotation.conjugate() * (centre - self.to) + travel;
        // The distance is convex in time, so Newton's steps approach the first contact from before
        // it.
        let mut time = 0.0;
        for _ in 0..32 {
            let gap = self.gap(start - travel * time);
            let distance = gap.length();
            if distance - radius <= 1e-4 {
                return Some(time);
            }
            let closing = gap.dot(travel) / distance;
            time += (distance - radius) / closing;
            if closing <= 0.0 || time > 1.0 {
                break;
            }
        }
        None
    }
}
