//! The line that a bot follows: straight legs from one checkpoint's centre to the next.

use rapier3d::glamx::{Vec3, Vec3Swizzles};

use modloom_content::kinds::Checkpoint;
use modloom_sim::{ElementIndex, Sim};

/// How many checkpoints past the next it plans its speed for.
const FORESIGHT: usize = 5;

#[derive(Clone, Default)]
pub(super) struct Course {
    /// From the start of the leg that it is on. A wide checkpoint counts long before its centre is
    /// reached.
    points: Vec<Vec3>,
    /// Which of them is the target.
    target: usize,
    checkpoint: Option<ElementIndex>,
    /// How far from the target's centre it can pass, sideways and upward, and still touch it.
    pub room: (f32, f32),
    /// Whether it must stand still at the target.
    pub stops: bool,
}

impl Course {
    /// Heads straight for a point, and gives the distance to it.
    pub fn go_to(&mut self, from: Vec3, to: Vec3, stops: bool) -> f32 {
        *self = Self {
            points: vec![from, to],
            target: 1,
            stops,
            ..Self::default()
        };
        from.xz().distance(to.xz())
    }

    /// Keeps the course on the route. Says whether there is anywhere to go.
    pub fn follow_route(&mut self, sim: &Sim, position: Vec3, next: ElementIndex) -> bool {
        let linked = |index: &ElementIndex| {
            sim.element(
                sim.descriptor(*index)
                    .get::<Checkpoint>()?
                    .next_checkpoint_id
                    .as_ref()?,
            )
        };
        match self.checkpoint.replace(next) {
            None => self.points = vec![position],
            Some(old) => self.points.truncate(self.target + usize::from(old != next)),
        }
        self.target = self.points.len();
        let ahead = std::iter::successors(Some(next), linked).take(1 + FORESIGHT);
        self.points
            .extend(ahead.map(|index| sim.element_pose(index).translation));
        let size = sim.descriptor(next).size.to_vec3();
        (self.room, self.stops) = ((size.x.min(size.z) / 2.0, size.y / 2.0), false);

        let off = |points: &[Vec3]| {
            nearest(points[0], points[1], position)
                .xz()
                .distance(position.xz())
        };
        while self.target > 1 && off(&self.points[1..]) <= off(&self.points) + 0.01 {
            self.points.remove(0);
            self.target -= 1;
        }
        sim.is_present(next, None)
    }

    /// The line from the point nearest to `position` onward.
    pub fn ahead(&self, position: Vec3) -> impl Iterator<Item = Vec3> + Clone {
        std::iter::once(nearest(self.points[0], self.points[1], position))
            .chain(self.points[1..].iter().copied())
    }

    /// The legs from `position` to the target.
    fn legs(&self, position: Vec3) -> impl Iterator<Item = (Vec3, Vec3)> {
        self.ahead(position)
            .zip(self.ahead(position).skip(1))
            .take(self.target)
    }

    /// How far it is to the target, back to the line and then along it.
    pub fn remaining(&self, position: Vec3) -> f32 {
        let back = self
            .ahead(position)
            .next()
            .map_or(0.0, |on_line| on_line.distance(position));
        back + self
            .legs(position)
            .map(|(from, to)| from.distance(to))
            .sum::<f32>()
    }

    /// The point this far along the line, but never past the target.
    pub fn look_ahead(&self, position: Vec3, mut distance: f32) -> Vec3 {
        for (from, to) in self.legs(position) {
            if distance < from.distance(to) {
                return from.move_towards(to, distance);
            }
            distance -= from.distance(to);
        }
        self.points[self.target]
    }

    /// The start of the leg that it is on.
    pub fn leg_start(&self) -> Vec3 {
        self.points[0]
    }
}

/// The point of a leg that is nearest to `position`, as seen from above unless the leg is steep.
fn nearest(from: Vec3, to: Vec3, position: Vec3) -> Vec3 {
    let (leg, offset) = (to - from, position - from);
    let steep = leg.y.abs() > leg.xz().length();
    let share = if steep {
        offset.dot(leg) / leg.length_squared()
    } else {
        offset.xz().dot(leg.xz()) / leg.xz().length_squared()
    };
    if share.is_nan() {
        to
    } else {
        from.lerp(to, share.clamp(0.0, 1.0))
    }
}
