//! A bot in a vehicle. It goes where scripts send it, or follows the route, or else rams others.

use rand_pcg::Pcg32;
use rapier3d::glamx::{Vec3, Vec3Swizzles};

use super::course::Course;
use super::pilot::{self, Style};
use super::{Decision, has_elapsed, random_fraction, random_signed_fraction};
use modloom_content::Drive;
use modloom_sim::{Controls, Player, Sim, Tick, Vehicle, VehicleId};

/// A vehicle that is faster than this, in metres a second, counts as moving.
const MOVING_SPEED: f32 = 1.5;
/// A bot that has not moved for `BLOCKED_SECONDS` reverses for `REVERSE_SECONDS`.
const BLOCKED_SECONDS: f64 = 0.8;
const REVERSE_SECONDS: f64 = 1.1;
/// An aircraft reverses with its nose down, which takes it up and away.
const REVERSE_PITCH_DEGREES: f32 = -60.0;
/// A bot asks for a respawn if it takes longer than `LOST_SECONDS` to get `MIN_PROGRESS` metres
/// nearer to its checkpoint.
const LOST_SECONDS: f64 = 7.0;
const MIN_PROGRESS: f32 = 2.0;
/// A bot stops this near to its goal, in metres.
const ARRIVAL_DISTANCE: f32 = 3.0;

/// A bot uses between `MIN_GRIP_SHARE` and all of its vehicle's grip.
const MIN_GRIP_SHARE: f32 = 0.85;
const GRIP_SHARE_RANGE: f32 = 0.15;
/// These are the top speeds for successive attempts at one checkpoint, in metres a second. They
/// repeat, so that a bot tries a hard section both fast and slowly.
const MAX_SPEED_BY_ATTEMPT: [f32; 4] = [f32::MAX, f32::MAX, 25.0, 15.0];

/// A bot that rams assumes that it closes in at this speed, in metres a second.
const RAMMING_SPEED: f32 = 40.0;
/// It predicts the other vehicle's position at most this far ahead.
const MAX_PREDICTION_SECONDS: f32 = 0.8;

#[derive(Clone)]
pub(super) struct Driver {
    style: Style,
    vehicle: Option<VehicleId>,
    course: Course,
    /// The last tick at which the vehicle was moving or reversing.
    moved_at: Tick,
    reversing_until: Tick,
    progress: Progress,
    /// How many times the bot has got a new vehicle since its last checkpoint.
    retries: u32,
}

/// The furthest that a bot has got along its course.
#[derive(Clone, Default)]
struct Progress {
    /// The number of checkpoints that the bot had passed.
    checkpoints: u32,
    /// The distance that was left to the target, in metres.
    remaining_distance: f32,
    made_at: Tick,
}

impl Driver {
    pub fn new(random: &mut Pcg32) -> Self {
        let style = Style {
            grip_share: MIN_GRIP_SHARE + GRIP_SHARE_RANGE * random_fraction(random),
            lane: random_signed_fraction(random),
            max_speed: f32::MAX,
        };
        Self {
            style,
            vehicle: None,
            course: Course::default(),
            moved_at: Tick::default(),
            reversing_until: Tick::default(),
            progress: Progress::default(),
            retries: 0,
        }
    }

    /// Decides what the bot does in this tick. `traffic` is every vehicle of the match.
    pub fn drive(
        &mut self,
        sim: &Sim,
        player: &Player,
        vehicle: Vehicle<'_>,
        traffic: &[Vehicle<'_>],
    ) -> Decision {
        let is_new_vehicle = self.vehicle != Some(vehicle.id);
        let has_respawned = is_new_vehicle && self.vehicle.is_some();
        if is_new_vehicle {
            self.vehicle = Some(vehicle.id);
            self.course = Course::default();
        }
        self.update_retries(player, has_respawned);

        let has_target = self.update_course(sim, player, vehicle, traffic);
        let must_wait = !has_target || player.frozen;
        if is_new_vehicle || must_wait || vehicle.frozen {
            self.restart_timers(sim.tick(), player);
        }
        if must_wait {
            let controls = Controls {
                brake: true,
                yaw: vehicle.rotation().y,
                ..Controls::default()
            };
            return Decision {
                player: player.id,
                controls,
                is_lost: false,
            };
        }

        self.update_progress(sim.tick(), player, vehicle);
        let is_on_route = player.goal.is_none() && player.next_checkpoint.is_some();
        let is_lost = is_on_route && has_elapsed(sim, self.progress.made_at, LOST_SECONDS);
        if is_lost {
            self.progress.made_at = sim.tick();
        }

        self.update_reversing(sim, vehicle);
        let controls = if self.is_reversing(sim) {
            self.reverse_controls(sim, vehicle, traffic)
        } else {
            self.forward_controls(sim, vehicle, traffic)
        };
        Decision {
            player: player.id,
            controls,
            is_lost,
        }
    }

    /// Counts the attempts at the current checkpoint, and sets the top speed for this one.
    fn update_retries(&mut self, player: &Player, has_respawned: bool) {
        if player.checkpoints != self.progress.checkpoints {
            self.retries = 0;
        } else if has_respawned {
            self.retries += 1;
        }
        let attempt = self.retries as usize % MAX_SPEED_BY_ATTEMPT.len();
        self.style.max_speed = MAX_SPEED_BY_ATTEMPT[attempt];
    }

    /// Points the course at the current target, and returns whether there is anywhere to go.
    fn update_course(
        &mut self,
        sim: &Sim,
        player: &Player,
        vehicle: Vehicle<'_>,
        traffic: &[Vehicle<'_>],
    ) -> bool {
        let position = vehicle.pose.translation;
        if let Some(goal) = player.goal {
            self.course = Course::stopping_at(position, goal.position);
            return position.xz().distance(goal.position.xz()) > ARRIVAL_DISTANCE;
        }
        if let Some(checkpoint) = player.next_checkpoint {
            self.course.sync_with_route(sim, position, checkpoint);
            return sim.is_present(checkpoint, None);
        }
        if sim.route().is_empty()
            && let Some(target) = ramming_target(vehicle, traffic)
        {
            self.course = Course::through(position, target);
            return true;
        }
        false
    }

    /// Restarts the timers that decide whether the bot is blocked or lost.
    fn restart_timers(&mut self, now: Tick, player: &Player) {
        self.moved_at = now;
        self.reversing_until = now;
        self.progress = Progress {
            checkpoints: player.checkpoints,
            remaining_distance: f32::MAX,
            made_at: now,
        };
    }

    fn update_progress(&mut self, now: Tick, player: &Player, vehicle: Vehicle<'_>) {
        let remaining_distance = self.course.remaining_distance(vehicle.pose.translation);
        let is_nearer = remaining_distance < self.progress.remaining_distance - MIN_PROGRESS;
        if player.checkpoints != self.progress.checkpoints || is_nearer {
            self.progress = Progress {
                checkpoints: player.checkpoints,
                remaining_distance,
                made_at: now,
            };
        }
    }

    /// Starts to reverse if the vehicle has been blocked for too long.
    fn update_reversing(&mut self, sim: &Sim, vehicle: Vehicle<'_>) {
        if vehicle.velocity.length() > MOVING_SPEED || self.is_reversing(sim) {
            self.moved_at = sim.tick();
        } else if has_elapsed(sim, self.moved_at, BLOCKED_SECONDS) {
            self.reversing_until = sim.tick().after(sim.rules().ticks(REVERSE_SECONDS));
        }
    }

    fn is_reversing(&self, sim: &Sim) -> bool {
        sim.tick() < self.reversing_until
    }

    fn forward_controls(
        &self,
        sim: &Sim,
        vehicle: Vehicle<'_>,
        traffic: &[Vehicle<'_>],
    ) -> Controls {
        match vehicle.definition.drive {
            Drive::Wheels => pilot::drive(sim, vehicle, traffic, &self.course, &self.style),
            Drive::Air => pilot::fly(vehicle, &self.course, &self.style),
        }
    }

    fn reverse_controls(
        &self,
        sim: &Sim,
        vehicle: Vehicle<'_>,
        traffic: &[Vehicle<'_>],
    ) -> Controls {
        match vehicle.definition.drive {
            Drive::Wheels => {
                // In reverse, the opposite steering turns the nose toward the course.
                let forward_steering = self.forward_controls(sim, vehicle, traffic).right;
                Controls {
                    forward: -1.0,
                    right: -forward_steering.signum(),
                    ..Controls::default()
                }
            }
            Drive::Air => Controls {
                forward: -1.0,
                pitch: REVERSE_PITCH_DEGREES,
                yaw: vehicle.rotation().y,
                ..Controls::default()
            },
        }
    }
}

/// Returns where the nearest other vehicle with a driver will soon be.
fn ramming_target(vehicle: Vehicle<'_>, traffic: &[Vehicle<'_>]) -> Option<Vec3> {
    let distance = |other: &Vehicle| other.pose.translation.distance(vehicle.pose.translation);
    let nearest = traffic
        .iter()
        .filter(|other| other.id != vehicle.id && other.health > 0.0 && other.driver().is_some())
        .min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
    let seconds = (distance(nearest) / RAMMING_SPEED).min(MAX_PREDICTION_SECONDS);
    Some(nearest.pose.translation + nearest.velocity * seconds)
}
