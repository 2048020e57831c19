//! A bot on foot. It fetches items, goes where scripts send it, and fights.

mod combat;
mod planning;

use rand_pcg::Pcg32;
use rapier3d::glamx::{Quat, Vec3};
use rapier3d::na::RealField;

use super::navigation::{NavGraph, Waypoint};
use super::{Decision, has_elapsed};
use modloom_content::kinds::Item;
use modloom_sim::{Character, Controls, ElementIndex, Goal, Player, Sim, Tick};

/// A bot plans again after this long. It does so sooner if it has no path.
const REPLAN_SECONDS: f64 = 3.0;
const REPLAN_WITHOUT_PATH_SECONDS: f64 = 0.3;
/// A bot that reaches no waypoint for this long is stuck. It jumps, and plans again.
const STUCK_SECONDS: f64 = 1.2;
/// A bot that stays for this long within this radius, in metres, is trapped and asks for a respawn.
const TRAPPED_SECONDS: f64 = 15.0;
const TRAPPED_RADIUS: f32 = 6.0;

/// A bot has arrived when it is nearer than this on both horizontal axes, in metres.
const ARRIVAL_DISTANCE: f32 = 0.5;
/// A goal or a waypoint counts as reached from this far above or below, in metres.
const GOAL_HEIGHT_TOLERANCE: f32 = 2.0;
const WAYPOINT_HEIGHT_TOLERANCE: f32 = 1.0;
/// A bot checks this many of its next waypoints for arrival, so it may skip some.
const WAYPOINTS_CHECKED: usize = 3;
/// A bot that is faster than this, in metres a second, counts as moving.
const MOVING_SPEED: f32 = 1.0;
/// A falling bot steers when its landing place is horizontally nearer than this, in metres.
const AIR_STEERING_DISTANCE: f32 = 3.0;
/// A bot looks for something to open once in this many ticks.
const OPEN_INTERVAL_TICKS: u64 = 20;

#[derive(Clone)]
pub(super) struct Fighter {
    random: Pcg32,
    /// The path is stored backward: the destination is first, and the next waypoint is last.
    path: Vec<Waypoint>,
    /// The goal that the player had when the path was planned.
    planned_goal: Option<Goal>,
    planned_at: Tick,
    /// The last tick at which the bot planned its path or made progress on it.
    advanced_at: Tick,
    anchor: Anchor,
    /// Since this tick, the bot has always had some enemy in sight.
    enemy_in_sight_since: Option<Tick>,
}

/// A position that the bot has stayed near since some tick. It shows whether the bot is trapped.
#[derive(Clone, Default)]
struct Anchor {
    position: Vec3,
    since: Tick,
}

/// How a bot wants to move in one tick. By default it stands still.
#[derive(Default)]
struct Movement {
    /// A horizontal direction in world space, whose length is at most 1.
    heading: Vec3,
    jumps: bool,
}

impl Fighter {
    pub fn new(random: Pcg32) -> Self {
        Self {
            random,
            path: Vec::new(),
            planned_goal: None,
            planned_at: Tick::default(),
            advanced_at: Tick::default(),
            anchor: Anchor::default(),
            enemy_in_sight_since: None,
        }
    }

    /// Decides what the bot does in this tick.
    pub fn play(
        &mut self,
        sim: &Sim,
        graph: &NavGraph,
        player: &Player,
        character: Character<'_>,
    ) -> Decision {
        let feet = sim.character_position(character);
        let mut controls = Controls {
            yaw: Controls::from(player.input()).yaw,
            ..Controls::default()
        };
        let can_move = character.is_up() && !player.frozen;
        // A bot that cannot move, or that a script has sent somewhere, does not count as trapped.
        if !can_move
            || player.goal.is_some()
            || feet.distance(self.anchor.position) > TRAPPED_RADIUS
        {
            self.anchor.position = feet;
            self.anchor.since = sim.tick();
        }
        if !can_move {
            self.path.clear();
            return Decision {
                player: player.id,
                controls,
                is_lost: false,
            };
        }

        let fights = is_armed(character) || map_has_weapons(sim);
        let enemy = if fights {
            self.find_enemy(sim, player, character)
        } else {
            None
        };

        let is_at_goal = player
            .goal
            .is_some_and(|goal| has_arrived(feet, goal.position, GOAL_HEIGHT_TOLERANCE));
        let is_stuck = self.is_stalled(sim) && !self.path.is_empty();
        let mut movement = Movement::default();
        if !is_at_goal {
            if character.is_grounded() && self.needs_new_path(sim, player) {
                self.plan(sim, graph, player, character, is_stuck);
            }
            self.update_progress(sim, character, feet);
            movement = self.steer(sim, character, feet);
        }

        if movement.heading != Vec3::ZERO {
            controls.yaw = yaw_of(movement.heading);
        }
        if let Some(enemy) = enemy {
            self.shoot(sim, character, enemy, &mut controls);
        }
        // Walking is relative to the aim, so it is worked out after the aim is final.
        let local_heading = Quat::from_rotation_y(-controls.yaw.to_radians()) * movement.heading;
        controls.forward = -local_heading.z;
        controls.right = local_heading.x;
        controls.sprint = true;
        controls.jump = movement.jumps || is_stuck;
        let uses_goal = is_at_goal && player.goal.is_some_and(|goal| goal.uses);
        controls.r#use = uses_goal || wants_to_open(sim, character);

        let is_trapped = fights && has_elapsed(sim, self.anchor.since, TRAPPED_SECONDS);
        if is_trapped {
            self.anchor.since = sim.tick();
        }
        Decision {
            player: player.id,
            controls,
            is_lost: is_trapped,
        }
    }

    fn is_stalled(&self, sim: &Sim) -> bool {
        has_elapsed(sim, self.advanced_at, STUCK_SECONDS)
    }

    fn needs_new_path(&self, sim: &Sim, player: &Player) -> bool {
        let lifetime = if self.path.is_empty() {
            REPLAN_WITHOUT_PATH_SECONDS
        } else {
            REPLAN_SECONDS
        };
        has_elapsed(sim, self.planned_at, lifetime)
            || self.is_stalled(sim)
            || self.planned_goal != player.goal
    }

    /// Removes the waypoints that the bot has reached or skipped, and notes any progress.
    fn update_progress(&mut self, sim: &Sim, character: Character<'_>, feet: Vec3) {
        let first_checked = self.path.len().saturating_sub(WAYPOINTS_CHECKED);
        for index in first_checked..self.path.len() {
            if has_arrived(feet, self.path[index].position, WAYPOINT_HEIGHT_TOLERANCE) {
                self.path.truncate(index);
                self.advanced_at = sim.tick();
                break;
            }
        }
        // The final waypoint may be far away, so any movement counts as progress toward it.
        if self.path.len() == 1 && sim.character_velocity(character).length() > MOVING_SPEED {
            self.advanced_at = sim.tick();
        }
    }

    /// Returns the movement that leads to the next waypoint.
    fn steer(&self, sim: &Sim, character: Character<'_>, feet: Vec3) -> Movement {
        let Some(waypoint) = self.path.last() else {
            return Movement::default();
        };
        if character.is_grounded() || waypoint.walk_toward == waypoint.position {
            let offset = (waypoint.walk_toward - feet).with_y(0.0);
            return Movement {
                heading: offset.normalize_or_zero(),
                jumps: waypoint.needs_jump,
            };
        }
        // The bot has been thrown or is falling. Walking would add to its flight, so it steers only
        // as it comes down near the waypoint.
        let is_descending = sim.character_velocity(character).y < 0.0;
        let offset = (waypoint.position - feet).with_y(0.0);
        if is_descending && offset.length() < AIR_STEERING_DISTANCE {
            return Movement {
                heading: offset.clamp_length_max(1.0),
                jumps: false,
            };
        }
        Movement::default()
    }
}

fn has_arrived(feet: Vec3, target: Vec3, height_tolerance: f32) -> bool {
    let offset = (target - feet).abs();
    offset.x < ARRIVAL_DISTANCE && offset.y < height_tolerance && offset.z < ARRIVAL_DISTANCE
}

/// Returns whether the bot presses the action key in this tick, to open what is in front of it.
fn wants_to_open(sim: &Sim, character: Character<'_>) -> bool {
    if !sim.tick().0.is_multiple_of(OPEN_INTERVAL_TICKS) {
        return false;
    }
    sim.prompt(character)
        .is_some_and(|prompt| prompt.verb == "open")
}

/// Returns whether a character carries more than the one weapon that every character has.
fn is_armed(character: Character<'_>) -> bool {
    character.inventory.weapons().len() > 1
}

fn map_has_weapons(sim: &Sim) -> bool {
    sim.item_elements()
        .iter()
        .any(|&element| is_weapon(sim, element))
}

fn is_weapon(sim: &Sim, element: ElementIndex) -> bool {
    sim.descriptor(element)
        .get::<Item>()
        .is_some_and(|item| item.weapon().is_some())
}

/// Returns the characters of the player's opponents that are alive and on foot.
fn enemies<'a>(sim: &'a Sim, player: &'a Player) -> impl Iterator<Item = Character<'a>> {
    sim.players()
        .filter(|other| is_opponent(player, other))
        .filter_map(|opponent| sim.character_of(opponent.id))
        .filter(|character| character.health > 0.0 && character.seat.is_none())
}

fn is_opponent(player: &Player, other: &Player) -> bool {
    let is_teammate = other.team.is_some() && other.team == player.team;
    other.id != player.id && !is_teammate
}

/// Returns the yaw of a direction, in degrees. Positive is left.
fn yaw_of(direction: Vec3) -> f32 {
    RealField::atan2(-direction.x, -direction.z).to_degrees()
}

/// Returns the pitch of a direction, in degrees. Positive is up.
fn pitch_of(direction: Vec3) -> f32 {
    RealField::atan2(direction.y, direction.with_y(0.0).length()).to_degrees()
}
