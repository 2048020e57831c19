//! The line that a bot in a vehicle follows: straight segments between the centres of checkpoints.

use rapier3d::glamx::{Vec3, Vec3Swizzles};

use modloom_content::kinds::Checkpoint;
use modloom_sim::{ElementIndex, Sim};

/// The course includes this many checkpoints after the next one, so that the bot can brake in time.
const CHECKPOINTS_AHEAD: usize = 5;
/// The bot moves on to the next segment even if that is this much further from it, in metres.
const SEGMENT_TOLERANCE: f32 = 0.01;

/// How far from the target's centre a vehicle can pass and still touch it, in metres.
#[derive(Clone, Copy, Default)]
pub(super) struct Leeway {
    pub sideways: f32,
    pub upward: f32,
}

#[derive(Clone, Default)]
pub(super) struct Course {
    /// The first two waypoints are the ends of the segment that the bot is on.
    waypoints: Vec<Vec3>,
    /// The index of the target in `waypoints`. It can be more than 1, because a wide checkpoint
    /// counts long before the bot reaches its centre.
    target_index: usize,
    /// The checkpoint that is the target, if the course follows the route.
    checkpoint: Option<ElementIndex>,
    pub leeway: Leeway,
    /// Whether the vehicle must stand still at the target.
    pub stops_at_target: bool,
}

impl Course {
    /// Creates a course that leads straight through a point.
    pub fn through(from: Vec3, to: Vec3) -> Self {
        Self {
            waypoints: vec![from, to],
            target_index: 1,
            ..Self::default()
        }
    }

    /// Creates a course that leads straight to a point, and stops there.
    pub fn stopping_at(from: Vec3, to: Vec3) -> Self {
        Self {
            stops_at_target: true,
            ..Self::through(from, to)
        }
    }

    /// Makes the checkpoint `next` the target, and adds the checkpoints that come after it.
    pub fn sync_with_route(&mut self, sim: &Sim, position: Vec3, next: ElementIndex) {
        // The waypoints from the target on are read again each time, since checkpoints may move.
        match self.checkpoint {
            None => self.waypoints = vec![position],
            Some(previous) if previous == next => self.waypoints.truncate(self.target_index),
            // The previous target stays, because the bot may not have reached its centre yet.
            Some(_) => self.waypoints.truncate(self.target_index + 1),
        }
        self.checkpoint = Some(next);
        self.target_index = self.waypoints.len();
        let route = std::iter::successors(Some(next), |&index| checkpoint_after(sim, index));
        for checkpoint in route.take(1 + CHECKPOINTS_AHEAD) {
            let centre = sim.element_position(checkpoint);
            self.waypoints.push(centre);
        }

        let size = sim.descriptor(next).size.to_vec3();
        self.leeway = Leeway {
            sideways: size.x.min(size.z) / 2.0,
            upward: size.y / 2.0,
        };
        self.stops_at_target = false;
        self.remove_passed_segments(position);
    }

    /// Removes segments before the target for as long as the next one is as near to `position`.
    fn remove_passed_segments(&mut self, position: Vec3) {
        while self.target_index > 1
            && self.distance_to_segment(1, position)
                <= self.distance_to_segment(0, position) + SEGMENT_TOLERANCE
        {
            self.waypoints.remove(0);
            self.target_index -= 1;
        }
    }

    /// Returns the horizontal distance to the segment that begins at the waypoint `index`.
    fn distance_to_segment(&self, index: usize, position: Vec3) -> f32 {
        let point = nearest_on_segment(self.waypoints[index], self.waypoints[index + 1], position);
        point.xz().distance(position.xz())
    }

    /// Returns the start of the segment that the bot is on.
    pub fn segment_start(&self) -> Vec3 {
        self.waypoints[0]
    }

    /// Returns the point nearest to `position` on the segment that the bot is on.
    pub fn nearest_point(&self, position: Vec3) -> Vec3 {
        nearest_on_segment(self.waypoints[0], self.waypoints[1], position)
    }

    /// Returns all waypoints in front of the bot, including those after the target.
    pub fn waypoints_ahead(&self) -> &[Vec3] {
        &self.waypoints[1..]
    }

    fn waypoints_up_to_target(&self) -> &[Vec3] {
        &self.waypoints[1..=self.target_index]
    }

    /// Returns the distance to the target, first back to the line and then along it.
    pub fn remaining_distance(&self, position: Vec3) -> f32 {
        let mut from = self.nearest_point(position);
        let back_to_line = from.distance(position);
        let mut along_line = 0.0;
        for &to in self.waypoints_up_to_target() {
            along_line += from.distance(to);
            from = to;
        }
        back_to_line + along_line
    }

    /// Returns the point that lies `distance` metres further along the line, or the target if that
    /// comes first.
    pub fn look_ahead(&self, position: Vec3, mut distance: f32) -> Vec3 {
        let mut from = self.nearest_point(position);
        for &to in self.waypoints_up_to_target() {
            let length = from.distance(to);
            if distance < length {
                return from.move_towards(to, distance);
            }
            distance -= length;
            from = to;
        }
        self.waypoints[self.target_index]
    }
}

fn checkpoint_after(sim: &Sim, index: ElementIndex) -> Option<ElementIndex> {
    let checkpoint = sim.descriptor(index).get::<Checkpoint>()?;
    sim.element(checkpoint.next_checkpoint_id.as_ref()?)
}

/// Returns the point of a segment that is nearest to `position`. Heights are ignored unless the
/// segment is steep.
fn nearest_on_segment(from: Vec3, to: Vec3, position: Vec3) -> Vec3 {
    let segment = to - from;
    let offset = position - from;
    let is_steep = segment.y.abs() > segment.xz().length();
    let fraction = if is_steep {
        offset.dot(segment) / segment.length_squared()
    } else {
        offset.xz().dot(segment.xz()) / segment.xz().length_squared()
    };
    // A segment without length gives 0 / 0.
    if fraction.is_nan() {
        return to;
    }
    from.lerp(to, fraction.clamp(0.0, 1.0))
}
