//! How a bot on foot finds an enemy, chooses a weapon and aims.

use rapier3d::glamx::Vec3;

use super::{Fighter, enemies, pitch_of, yaw_of};
use crate::bots::random_signed_fraction;
use modloom_content::Weapon;
use modloom_sim::{Character, Controls, Player, Sim};

/// A bot sees enemies up to this far away, in metres.
const SIGHT_DISTANCE: f32 = 45.0;
/// At most this many of the nearest enemies are tested for a line of sight.
const MAX_SIGHT_TESTS: usize = 4;
/// A bot shoots only after it has had an enemy in sight for this long.
const REACTION_SECONDS: f64 = 0.4;
/// The aim is off by up to this much, in both yaw and pitch.
const AIM_ERROR_DEGREES: f32 = 3.5;
/// A bot throws a projectile that has a fuse only as far as it flies in this time.
const MAX_THROW_SECONDS: f64 = 0.5;
/// A weapon is rated as if it needed at least this long between two shots.
const MIN_INTERVAL_SECONDS: f64 = 0.02;
/// A weapon's rating is halved where its spread times the distance in metres comes to this.
const SPREAD_FOR_HALF_DAMAGE: f64 = 30.0;

/// A weapon in a bot's inventory.
struct CarriedWeapon<'a> {
    /// The slot counts from 1, as in [`Controls`].
    slot: u8,
    weapon: &'a Weapon,
}

impl Fighter {
    /// Returns the nearest enemy in sight, once the bot has had time to react.
    pub(super) fn find_enemy<'a>(
        &mut self,
        sim: &'a Sim,
        player: &'a Player,
        character: Character<'_>,
    ) -> Option<Character<'a>> {
        let Some(enemy) = nearest_visible_enemy(sim, player, character) else {
            self.enemy_in_sight_since = None;
            return None;
        };
        let since = *self.enemy_in_sight_since.get_or_insert(sim.tick());
        let has_reacted = sim.tick() >= since.after(sim.rules().ticks(REACTION_SECONDS));
        has_reacted.then_some(enemy)
    }

    /// Aims at the enemy, and fires the best weapon or switches to it. If no weapon is usable, the
    /// controls stay as they are.
    pub(super) fn shoot(
        &mut self,
        sim: &Sim,
        character: Character<'_>,
        enemy: Character<'_>,
        controls: &mut Controls,
    ) {
        let distance = f64::from(enemy.centre().distance(character.eyes()));
        let Some(CarriedWeapon { slot, weapon }) = best_weapon(sim, character, distance) else {
            return;
        };

        let direction = aim_point(sim, weapon, enemy, distance) - character.eyes();
        let yaw_error = random_signed_fraction(&mut self.random) * AIM_ERROR_DEGREES;
        let pitch_error = random_signed_fraction(&mut self.random) * AIM_ERROR_DEGREES;
        controls.yaw = yaw_of(direction) + yaw_error;
        controls.pitch = pitch_of(direction) + pitch_error;

        let is_in_hand = character.inventory.current_slot() + 1 == usize::from(slot);
        controls.fire = is_in_hand;
        // A slot key acts only when it changes, so the bot releases it in every other tick.
        let releases_key = is_in_hand || sim.tick().0.is_multiple_of(2);
        controls.slot = if releases_key { 0 } else { slot };
    }
}

fn nearest_visible_enemy<'a>(
    sim: &'a Sim,
    player: &'a Player,
    character: Character<'_>,
) -> Option<Character<'a>> {
    let distance = |enemy: &Character| enemy.centre().distance(character.eyes());
    let mut nearby = Vec::new();
    for enemy in enemies(sim, player) {
        let is_behind_cover = enemy.is_exposed() == Some(false);
        if distance(&enemy) < SIGHT_DISTANCE && !is_behind_cover {
            nearby.push(enemy);
        }
    }
    nearby.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
    nearby
        .into_iter()
        .take(MAX_SIGHT_TESTS)
        .find(|enemy| sim.is_in_sight(character.eyes(), enemy.centre()))
}

/// Returns the usable weapon that does the most damage at this distance. Of equal weapons, the one
/// in the last slot wins.
fn best_weapon<'a>(
    sim: &'a Sim,
    character: Character<'_>,
    distance: f64,
) -> Option<CarriedWeapon<'a>> {
    let mut best = None;
    let mut best_damage = 0.0;
    for (slot, id) in (1..).zip(character.inventory.weapons()) {
        let Some(weapon) = sim.rules().definitions.weapons.get(id) else {
            continue;
        };
        if !is_usable(weapon, character, distance) {
            continue;
        }
        let damage = damage_per_second(weapon, distance);
        if best.is_none() || damage.total_cmp(&best_damage).is_ge() {
            best = Some(CarriedWeapon { slot, weapon });
            best_damage = damage;
        }
    }
    best
}

/// Returns whether a weapon has ammo, and reaches this far without its splash hurting the bot.
fn is_usable(weapon: &Weapon, character: Character<'_>, distance: f64) -> bool {
    let reach = if weapon.fuse > 0.0 {
        weapon.speed * MAX_THROW_SECONDS
    } else {
        weapon.range
    };
    let has_ammo = |ammo: &str| character.inventory.ammo(ammo) > 0;
    (weapon.splash..=reach).contains(&distance) && weapon.ammo.iter().all(|ammo| has_ammo(ammo))
}

/// Estimates the damage that a weapon does in a second, allowing for shots that its spread wastes.
fn damage_per_second(weapon: &Weapon, distance: f64) -> f64 {
    let damage_per_shot = weapon.damage * weapon.pellets;
    let spread_penalty = 1.0 + weapon.spread * distance / SPREAD_FOR_HALF_DAMAGE;
    damage_per_shot / weapon.interval.max(MIN_INTERVAL_SECONDS) / spread_penalty
}

/// Returns the point to aim at. It allows for the enemy's movement during a projectile's flight,
/// and for the fall of a projectile that has a fuse.
fn aim_point(sim: &Sim, weapon: &Weapon, enemy: Character<'_>, distance: f64) -> Vec3 {
    let flight_seconds = if weapon.speed > 0.0 {
        (distance / weapon.speed) as f32
    } else {
        0.0
    };
    let fall = if weapon.fuse > 0.0 {
        sim.rules().gravity * flight_seconds * flight_seconds / 2.0
    } else {
        0.0
    };
    let lead = sim.character_velocity(enemy).with_y(0.0) * flight_seconds;
    enemy.centre() + lead + Vec3::Y * fall
}
