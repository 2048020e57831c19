//! A bot at the wheel. It follows the route, or else hunts.

use rand_pcg::Pcg32;
use rand_pcg::rand_core::Rng;
use rapier3d::glamx::Vec3;

use super::course::Course;
use super::pilot::{self, Style};
use modloom_content::Drive;
use modloom_sim::{Controls, Player, Sim, Tick, Vehicle, VehicleId};

/// In seconds: how long it pushes against something before it backs off, how long it backs off, and
/// how long it goes without getting nearer before it respawns.
const PUSHING: f64 = 0.8;
const BACKING: f64 = 1.1;
const LOST: f64 = 7.0;
/// How near to its goal it stops, in metres.
const ARRIVED: f32 = 3.0;

#[derive(Clone)]
pub(super) struct Driver {
    style: Style,
    vehicle: Option<VehicleId>,
    course: Course,
    /// The last tick at which it was moving, and the tick until which it backs off.
    moved: Tick,
    backing_until: Tick,
    /// Its count of checkpoints, the nearest that it has been to the next, and when.
    best: (u32, f32, Tick),
    /// How often it has started again since its last checkpoint. It takes turns at trying fast and
    /// slowly.
    retries: u32,
}

impl Driver {
    pub fn new(random: &mut Pcg32) -> Self {
        let mut fraction = || random.next_u32() as f32 / u32::MAX as f32;
        let style = Style {
            daring: 0.85 + 0.15 * fraction(),
            lane: 2.0 * fraction() - 1.0,
            most_speed: f32::MAX,
        };
        let (moved, backing_until, best) = Default::default();
        Self {
            style,
            vehicle: None,
            course: Course::default(),
            moved,
            backing_until,
            best,
            retries: 0,
        }
    }

    /// The controls for this tick, and whether to ask for a respawn.
    pub fn drive(&mut self, sim: &Sim, player: &Player, vehicle: Vehicle<'_>) -> (Controls, bool) {
        let (now, position) = (sim.tick(), vehicle.pose.translation);
        let since = |tick: Tick, seconds| now > tick.after(sim.rules().ticks(seconds));
        let earlier = self.vehicle.replace(vehicle.id);
        let is_new = earlier != Some(vehicle.id);
        if is_new {
            self.course = Course::default();
        }
        self.retries = if player.checkpoints == self.best.0 {
            self.retries + u32::from(is_new && earlier.is_some())
        } else {
            0
        };
        self.style.most_speed = [f32::MAX, f32::MAX, 25.0, 15.0][self.retries as usize % 4];
        let has_course = match (player.goal, player.next_checkpoint) {
            (Some(goal), _) => self.course.go_to(position, goal.position, true) > ARRIVED,
            (None, Some(next)) => self.course.follow_route(sim, position, next),
            (None, None) if sim.route().is_empty() => prey(sim, vehicle)
                .map(|at| self.course.go_to(position, at, false))
                .is_some(),
            (None, None) => false,
        };
        if is_new || !has_course || player.frozen || vehicle.frozen {
            (self.moved, self.backing_until, self.best) =
                (now, now, (player.checkpoints, f32::MAX, now));
        }
        if !has_course || player.frozen {
            return (
                Controls {
                    brake: true,
                    yaw: vehicle.rotation().y,
                    ..Controls::default()
                },
                false,
            );
        }

        let remaining = self.course.remaining(position);
        if player.checkpoints != self.best.0 || remaining < self.best.1 - 2.0 {
            self.best = (player.checkpoints, remaining, now);
        }
        let lost =
            player.goal.is_none() && player.next_checkpoint.is_some() && since(self.best.2, LOST);
        if lost {
            self.best.2 = now;
        }
        if vehicle.velocity.length() > 1.5 || now < self.backing_until {
            self.moved = now;
        } else if since(self.moved, PUSHING) {
            self.backing_until = now.after(sim.rules().ticks(BACKING));
        }

        let controls = match (vehicle.definition.drive, now < self.backing_until) {
            (Drive::Wheels, false) => pilot::drive(sim, vehicle, &self.course, &self.style),
            (Drive::Air, false) => pilot::fly(vehicle, &self.course, &self.style),
            (Drive::Wheels, true) => {
                let ahead = pilot::drive(sim, vehicle, &self.course, &self.style);
                Controls {
                    forward: -1.0,
                    right: -ahead.right.signum(),
                    ..Controls::default()
                }
            }
            // Backing with its nose down takes an aircraft up and away.
            (Drive::Air, true) => Controls {
                forward: -1.0,
                pitch: -60.0,
                yaw: vehicle.rotation().y,
                ..Controls::default()
            },
        };
        (controls, lost)
    }
}

/// Where there is no route, a bot rams the nearest vehicle that is driven. This is where that one
/// will soon be.
fn prey(sim: &Sim, hunter: Vehicle<'_>) -> Option<Vec3> {
    let distance = |other: &Vehicle| other.pose.translation.distance(hunter.pose.translation);
    let others = sim
        .vehicles()
        .filter(|other| other.id != hunter.id && other.health > 0.0 && other.driver().is_some());
    let nearest = others.min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
    Some(nearest.pose.translation + nearest.velocity * (distance(&nearest) / 40.0).min(0.8))
}
