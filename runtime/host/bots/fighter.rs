//! A bot on foot. It fetches items, goes where scripts send it, and fights.

use rand_pcg::Pcg32;
use rand_pcg::rand_core::Rng;
use rapier3d::glamx::{Quat, Vec3};
use rapier3d::na::RealField;

use super::paths::{Leg, Paths};
use modloom_content::Weapon;
use modloom_content::kinds::Item;
use modloom_sim::{Character, CharacterId, Controls, Goal, Player, Sim, Tick};

/// In seconds: how long it keeps a plan, how long it tries one leg of it, how long it goes without
/// getting anywhere before it asks for a respawn, and how long it takes to react to an enemy.
const PLAN: f64 = 3.0;
const LEG: f64 = 1.2;
const TRAPPED: f64 = 15.0;
const REACTION: f64 = 0.4;
/// In metres: how far it sees, how near counts as there, and how far it must get to count as not
/// trapped.
const SIGHT: f32 = 45.0;
const ARRIVED: f32 = 0.5;
const ROAMING: f32 = 6.0;
/// How far its aim strays, in degrees.
const TREMOR: f32 = 3.5;

#[derive(Clone)]
pub(super) struct Fighter {
    random: Pcg32,
    /// With the next leg last.
    way: Vec<Leg>,
    goal: Option<Goal>,
    planned: Tick,
    /// When it last finished a leg.
    advanced: Tick,
    /// Where it was when it last got somewhere, and when that was.
    roamed: (Vec3, Tick),
    enemy: Option<(CharacterId, Tick)>,
}

impl Fighter {
    pub fn new(random: Pcg32) -> Self {
        let (way, goal, planned, advanced, roamed, enemy) = Default::default();
        Self {
            random,
            way,
            goal,
            planned,
            advanced,
            roamed,
            enemy,
        }
    }

    fn fraction(&mut self) -> f32 {
        self.random.next_u32() as f32 / u32::MAX as f32
    }

    /// The controls for this tick, and whether to ask for a respawn.
    pub fn play(
        &mut self,
        sim: &Sim,
        paths: &Paths,
        player: &Player,
        own: Character<'_>,
    ) -> (Controls, bool) {
        let (now, feet) = (sim.tick(), sim.character_position(own));
        let since = |tick: Tick, seconds| now > tick.after(sim.rules().ticks(seconds));
        let mut controls = Controls {
            yaw: Controls::from(player.input()).yaw,
            ..Controls::default()
        };
        if !own.is_up()
            || player.frozen
            || player.goal.is_some()
            || feet.distance(self.roamed.0) > ROAMING
        {
            self.roamed = (feet, now);
        }
        if !own.is_up() || player.frozen {
            self.way.clear();
            return (controls, false);
        }

        let is_armed = own.inventory.weapons().len() > 1;
        let fights = is_armed
            || sim.item_elements().iter().any(|&it| {
                sim.descriptor(it)
                    .get::<Item>()
                    .is_some_and(|it| it.weapon().is_some())
            });
        let enemy = fights.then(|| self.find_enemy(sim, player, own)).flatten();
        let has_arrived = player.goal.is_some_and(|goal| {
            (goal.position - feet)
                .abs()
                .cmplt(Vec3::new(ARRIVED, 2.0, ARRIVED))
                .all()
        });
        let is_stale = since(self.planned, if self.way.is_empty() { 0.3 } else { PLAN })
            || since(self.advanced, LEG);
        let is_stuck = since(self.advanced, LEG) && !self.way.is_empty();
        if own.is_grounded() && !has_arrived && (is_stale || self.goal != player.goal) {
            self.plan(sim, paths, player, own, is_stuck);
        }
        let (heading, jumps) = if has_arrived {
            Default::default()
        } else {
            self.follow(sim, own)
        };

        if heading != Vec3::ZERO {
            controls.yaw = aim(heading).0;
        }
        if let Some(enemy) = enemy {
            self.shoot(sim, own, enemy, &mut controls);
        }
        let local = Quat::from_rotation_y(-controls.yaw.to_radians()) * heading;
        let presses =
            || now.0 % 20 == 0 && sim.prompt(own).is_some_and(|prompt| prompt.verb == "open");
        let uses = player.goal.is_some_and(|goal| goal.uses && has_arrived) || presses();
        let is_trapped = fights && since(self.roamed.1, TRAPPED);
        if is_trapped {
            self.roamed.1 = now;
        }
        (
            Controls {
                forward: -local.z,
                right: local.x,
                sprint: true,
                jump: jumps || is_stuck,
                r#use: uses,
                ..controls
            },
            is_trapped,
        )
    }

    fn plan(
        &mut self,
        sim: &Sim,
        paths: &Paths,
        player: &Player,
        own: Character<'_>,
        is_stuck: bool,
    ) {
        let (feet, end) = (
            sim.character_position(own),
            self.way.first().map(|leg| leg.end),
        );
        (self.goal, self.planned, self.advanced) = (player.goal, sim.tick(), sim.tick());
        let straight = |to: Vec3| Leg {
            toward: to,
            end: to,
            jumps: false,
        };
        if let Some(Goal { position, .. }) = player.goal
            && position.distance(feet) < 100.0
            && sim
                .rehearse(&own.definition, feet, position, false)
                .is_some_and(|end| end.distance(position) < 2.0 * ARRIVED)
        {
            return self.way = vec![straight(position)];
        }

        let survey = paths.survey(feet);
        let wanted = |(position, worth): (Vec3, f32)| {
            let (place, metres) = survey.beside(sim, position)?;
            // It stays with what it was after, unless it got stuck on the way there.
            let bias = if end != Some(position) {
                1.0
            } else if is_stuck {
                0.01
            } else {
                2.0
            };
            Some((
                worth * bias * (0.5 + self.fraction()) / (metres + 8.0),
                place,
                position,
            ))
        };
        let target = match player.goal {
            Some(Goal { position, .. }) => survey
                .beside(sim, position)
                .map(|(place, _)| place)
                .or_else(|| survey.nearest(position))
                .map(|place| (place, Some(position))),
            None => attractions(sim, player, own)
                .filter_map(wanted)
                .max_by(|a, b| a.0.total_cmp(&b.0))
                .map(|(_, place, at)| (place, Some(at))),
        };
        let wander = || {
            survey
                .places()
                .nth((self.fraction() * survey.places().count() as f32) as usize)
                .map(|place| (place, None))
        };
        let Some((place, last)) = target.or_else(wander) else {
            return self.way.clear();
        };
        self.way = last
            .map(straight)
            .into_iter()
            .chain(survey.way_to(place))
            .collect();
    }

    /// The way to go, up to 1 long, and whether to jump.
    fn follow(&mut self, sim: &Sim, own: Character<'_>) -> (Vec3, bool) {
        let feet = sim.character_position(own);
        let is_at = |leg: &Leg| {
            (leg.end - feet)
                .abs()
                .cmplt(Vec3::new(ARRIVED, 1.0, ARRIVED))
                .all()
        };
        let next = self.way.len().saturating_sub(3);
        if let Some(passed) = self.way[next..].iter().position(is_at) {
            self.way.truncate(next + passed);
            self.advanced = sim.tick();
        }
        // A long leg counts as under way for as long as it is moving.
        if self.way.len() == 1 && sim.character_velocity(own).length() > 1.0 {
            self.advanced = sim.tick();
        }
        let Some(leg) = self.way.last() else {
            return Default::default();
        };
        if own.is_grounded() || leg.toward == leg.end {
            return (
                (leg.toward - feet).with_y(0.0).normalize_or_zero(),
                leg.jumps,
            );
        }
        // In a throw or a fall it keeps still, since its steps would add to the flight, and steers
        // only as it comes down.
        let (velocity, way) = (sim.character_velocity(own), (leg.end - feet).with_y(0.0));
        (
            if velocity.y < 0.0 && way.length() < 3.0 {
                way.clamp_length_max(1.0)
            } else {
                Vec3::ZERO
            },
            false,
        )
    }

    /// The nearest enemy in sight, once it has had time to react.
    fn find_enemy<'a>(
        &mut self,
        sim: &'a Sim,
        player: &'a Player,
        own: Character<'_>,
    ) -> Option<Character<'a>> {
        let distance = |other: &Character| other.centre().distance(own.eyes());
        let mut near: Vec<Character<'_>> = enemies(sim, player)
            .filter(|it| distance(it) < SIGHT && it.is_exposed() != Some(false))
            .collect();
        near.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        let seen = near
            .into_iter()
            .take(4)
            .find(|other| sim.is_in_sight(own.eyes(), other.centre()));
        self.enemy = seen.map(|seen| (seen.id, self.enemy.map_or(sim.tick(), |(_, since)| since)));
        seen.filter(|_| {
            self.enemy
                .is_some_and(|(_, since)| sim.tick() >= since.after(sim.rules().ticks(REACTION)))
        })
    }

    fn shoot(
        &mut self,
        sim: &Sim,
        own: Character<'_>,
        enemy: Character<'_>,
        controls: &mut Controls,
    ) {
        let distance = f64::from(enemy.centre().distance(own.eyes()));
        let is_fit = |weapon: &Weapon| {
            let reach = if weapon.fuse > 0.0 {
                weapon.speed / 2.0
            } else {
                weapon.range
            };
            (weapon.splash..=reach).contains(&distance)
                && weapon.ammo.iter().all(|ammo| own.inventory.ammo(ammo) > 0)
        };
        let carried = (1..)
            .zip(own.inventory.weapons())
            .filter_map(|(slot, id)| Some((slot, sim.rules().definitions.weapons.get(id)?)));
        let might = |weapon: &Weapon| {
            weapon.damage * weapon.pellets
                / weapon.interval.max(0.02)
                / (1.0 + weapon.spread * distance / 30.0)
        };
        let best = carried
            .filter(|(_, weapon)| is_fit(weapon))
            .max_by(|a, b| might(a.1).total_cmp(&might(b.1)));
        let Some((slot, weapon)) = best else { return };

        let flight = if weapon.speed > 0.0 {
            (distance / weapon.speed) as f32
        } else {
            0.0
        };
        let drop = if weapon.fuse > 0.0 {
            sim.rules().gravity * flight * flight / 2.0
        } else {
            0.0
        };
        let (yaw, pitch) = aim(enemy.centre()
            + sim.character_velocity(enemy).with_y(0.0) * flight
            + Vec3::Y * drop
            - own.eyes());
        let [left, up] = [(); 2].map(|()| (2.0 * self.fraction() - 1.0) * TREMOR);
        let is_in_hand = own.inventory.current_slot() + 1 == usize::from(slot);
        // A slot counts as it changes, so it is let go of in between.
        let slot = if is_in_hand || sim.tick().0.is_multiple_of(2) {
            0
        } else {
            slot
        };
        *controls = Controls {
            yaw: yaw + left,
            pitch: pitch + up,
            slot,
            fire: is_in_hand,
            ..*controls
        };
    }
}

/// The yaw and pitch of a direction, in degrees.
fn aim(way: Vec3) -> (f32, f32) {
    (
        RealField::atan2(-way.x, -way.z).to_degrees(),
        RealField::atan2(way.y, way.with_y(0.0).length()).to_degrees(),
    )
}

fn enemies<'a>(sim: &'a Sim, player: &'a Player) -> impl Iterator<Item = Character<'a>> {
    let others = sim.players().filter(|other| {
        other.id != player.id && (other.team.is_none() || other.team != player.team)
    });
    others
        .filter_map(|other| sim.character_of(other.id))
        .filter(|other| other.health > 0.0 && other.seat.is_none())
}

/// The places that are worth going to, each with its worth.
fn attractions<'a>(
    sim: &'a Sim,
    player: &'a Player,
    own: Character<'a>,
) -> impl Iterator<Item = (Vec3, f32)> {
    let is_armed = own.inventory.weapons().len() > 1;
    let items = sim
        .item_elements()
        .iter()
        .filter(move |&&index| sim.is_worth_walking_over(own, index))
        .map(move |&index| {
            let is_weapon = sim
                .descriptor(index)
                .get::<Item>()
                .is_some_and(|item| item.weapon().is_some());
            (
                sim.element_pose(index).translation,
                if is_weapon && !is_armed { 6.0 } else { 1.0 },
            )
        });
    let prey = enemies(sim, player)
        .filter(move |_| is_armed)
        .map(|enemy| (sim.character_position(enemy), 1.5));
    items.take(256).chain(prey.take(16))
}
