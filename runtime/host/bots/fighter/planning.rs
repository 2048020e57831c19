//! How a bot on foot chooses its destination and plans a path to it.

use rapier3d::glamx::Vec3;

use super::{ARRIVAL_DISTANCE, Fighter, enemies, is_armed, is_weapon};
use crate::bots::navigation::{NavGraph, NodeId, ShortestPaths, Waypoint};
use crate::bots::random_fraction;
use modloom_sim::{Character, Player, Sim};

/// A bot tries to walk straight to a goal that is nearer than this, in metres.
const MAX_STRAIGHT_WALK: f32 = 100.0;

/// A plan considers at most this many items and enemies.
const MAX_ITEM_TARGETS: usize = 256;
const MAX_ENEMY_TARGETS: usize = 16;

/// These values say how much a bot wants each kind of target. Only their ratios matter.
const ITEM_VALUE: f32 = 1.0;
const FIRST_WEAPON_VALUE: f32 = 6.0;
const ENEMY_VALUE: f32 = 1.5;

/// These factors make a bot keep its previous target, unless it got stuck on the way there.
const PREVIOUS_TARGET_BIAS: f32 = 2.0;
const STUCK_TARGET_BIAS: f32 = 0.01;
/// A target's score is multiplied by a random factor between this and 1 more than this.
const MIN_RANDOM_FACTOR: f32 = 0.5;
/// This many metres are added to each path's length, so that a very near target does not always
/// win.
const PATH_LENGTH_OFFSET: f32 = 8.0;

/// An item or an enemy that is worth going to.
struct Target {
    position: Vec3,
    value: f32,
}

/// Where a path ends.
struct Destination {
    node: NodeId,
    /// The bot walks straight from the node to this position, if there is one.
    final_position: Option<Vec3>,
}

impl Fighter {
    /// Replaces the path. The new one leads to the goal that a script has set, or else to the best
    /// target, or else to a random node.
    pub(super) fn plan(
        &mut self,
        sim: &Sim,
        graph: &NavGraph,
        player: &Player,
        character: Character<'_>,
        is_stuck: bool,
    ) {
        self.planned_goal = player.goal;
        self.planned_at = sim.tick();
        self.advanced_at = sim.tick();

        let feet = sim.character_position(character);
        if let Some(goal) = player.goal
            && can_walk_straight(sim, character, feet, goal.position)
        {
            self.path = vec![Waypoint::straight_to(goal.position)];
            return;
        }

        let paths = graph.shortest_paths(feet);
        let preferred = match player.goal {
            Some(goal) => destination_near(sim, &paths, goal.position),
            None => {
                let targets = find_targets(sim, player, character);
                self.choose_target(sim, &paths, &targets, is_stuck)
            }
        };
        let destination = preferred.or_else(|| self.random_destination(&paths));

        self.path.clear();
        if let Some(destination) = destination {
            if let Some(position) = destination.final_position {
                self.path.push(Waypoint::straight_to(position));
            }
            self.path.extend(paths.path_to(destination.node));
        }
    }

    /// Chooses the reachable target with the best score. Of equal scores, the last one wins.
    fn choose_target(
        &mut self,
        sim: &Sim,
        paths: &ShortestPaths<'_>,
        targets: &[Target],
        is_stuck: bool,
    ) -> Option<Destination> {
        let previous_target = self.path.first().map(|waypoint| waypoint.position);
        let mut best = None;
        // Every score is positive.
        let mut best_score = 0.0;
        for target in targets {
            let Some(approach) = paths.approach(sim, target.position) else {
                continue;
            };
            let bias = if previous_target != Some(target.position) {
                1.0
            } else if is_stuck {
                STUCK_TARGET_BIAS
            } else {
                PREVIOUS_TARGET_BIAS
            };
            let random_factor = MIN_RANDOM_FACTOR + random_fraction(&mut self.random);
            let cost = approach.path_length + PATH_LENGTH_OFFSET;
            let score = target.value * bias * random_factor / cost;
            if score >= best_score {
                best_score = score;
                best = Some(Destination {
                    node: approach.node,
                    final_position: Some(target.position),
                });
            }
        }
        best
    }

    fn random_destination(&mut self, paths: &ShortestPaths<'_>) -> Option<Destination> {
        let count = paths.reachable_nodes().count();
        let index = (random_fraction(&mut self.random) * count as f32) as usize;
        Some(Destination {
            node: paths.reachable_nodes().nth(index)?,
            final_position: None,
        })
    }
}

fn can_walk_straight(sim: &Sim, character: Character<'_>, feet: Vec3, goal: Vec3) -> bool {
    goal.distance(feet) < MAX_STRAIGHT_WALK
        && sim
            .rehearse(&character.definition, feet, goal, false)
            .is_some_and(|end| end.distance(goal) < 2.0 * ARRIVAL_DISTANCE)
}

/// Returns a destination that leads to `goal`, or as near to it as the graph allows.
fn destination_near(sim: &Sim, paths: &ShortestPaths<'_>, goal: Vec3) -> Option<Destination> {
    let node = match paths.approach(sim, goal) {
        Some(approach) => approach.node,
        None => paths.nearest_node(goal)?,
    };
    Some(Destination {
        node,
        final_position: Some(goal),
    })
}

/// Lists the items that the bot could pick up, and then its enemies if it is armed.
fn find_targets(sim: &Sim, player: &Player, character: Character<'_>) -> Vec<Target> {
    let is_armed = is_armed(character);
    let mut targets = Vec::new();
    for &element in sim.item_elements() {
        if targets.len() == MAX_ITEM_TARGETS {
            break;
        }
        if !sim.is_worth_walking_over(character, element) {
            continue;
        }
        let value = if !is_armed && is_weapon(sim, element) {
            FIRST_WEAPON_VALUE
        } else {
            ITEM_VALUE
        };
        targets.push(Target {
            position: sim.element_position(element),
            value,
        });
    }
    if is_armed {
        for enemy in enemies(sim, player).take(MAX_ENEMY_TARGETS) {
            targets.push(Target {
                position: sim.character_position(enemy),
                value: ENEMY_VALUE,
            });
        }
    }
    targets
}
