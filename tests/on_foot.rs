//! Seeded property tests of characters: in the town, and among the arena's items.

use std::collections::BTreeSet;

use modloom::world::{
    Character, Command, Controls, Entity, Event, Hooks, Place, PlayerId, Sim, Stance, Verdict,
};
use modloom::{Library, Match, Setup, Vec3};
use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::json;

use crate::properties::seeded;
use crate::support::{errors, field, library, step};

/// Any input, with each button down a third of the time.
pub fn controls() -> impl Strategy<Value = Controls> {
    (
        -1.0..2.0_f32,
        -1.0..1.0_f32,
        -180.0..180.0_f32,
        -60.0..30.0_f32,
        0..4_u8,
        vec(prop::bool::weighted(0.3), 8),
    )
        .prop_map(|(forward, right, yaw, pitch, slot, held)| {
            let [sprint, jump, crouch, fire, r#use, cover, expose, service] = held[..] else {
                unreachable!()
            };
            Controls {
                forward,
                right,
                yaw,
                pitch,
                slot,
                sprint,
                jump,
                crouch,
                fire,
                r#use,
                cover,
                expose,
                service,
                ..Controls::default()
            }
        })
}

/// Places in the town where something is going on: beside cars, in the road, at the door, on the
/// stairs, at cover.
const SCENES: [[f32; 3]; 8] = [
    [0.0, 0.15, 27.8],
    [0.5, 0.0, 32.2],
    [36.0, 0.0, 5.0],
    [14.0, 0.15, 16.8],
    [-6.75, 1.5, 16.2],
    [9.0, 0.15, 22.0],
    [28.0, 0.15, 0.0],
    [-20.0, 0.0, -46.0],
];

fn check_character(sim: &Sim, character: &Character) -> Result<(), TestCaseError> {
    let (feet, velocity) = (
        sim.character_position(character),
        sim.character_velocity(character),
    );
    prop_assert!(feet.is_finite() && velocity.is_finite() && character.health.is_finite());
    if character.seat.is_some() {
        return Ok(());
    }
    prop_assert!(
        feet.y > -0.01 && feet.x.abs() < 49.0 && feet.z.abs() < 49.0,
        "{feet} is outside the town"
    );
    // Every body is 0.35 m in radius, so this ball is a little smaller than its foot.
    let foot = feet + Vec3::Y * 0.35;
    for way in [
        Vec3::X,
        Vec3::NEG_X,
        Vec3::Y,
        Vec3::NEG_Y,
        Vec3::Z,
        Vec3::NEG_Z,
    ] {
        let wall = sim.raycast(foot, foot + way * 0.33, |_| true).unwrap();
        prop_assert!(
            wall.as_ref().is_none_or(
                |hit| hit.element_id.as_deref() == Some("front_door") && hit.distance > 0.2
            ),
            "{feet} is in {wall:?}"
        );
    }
    let is_in_a_car = sim
        .overlap(foot, 0.25)
        .unwrap()
        .iter()
        .any(|entity| matches!(entity, Entity::Vehicle(_)));
    prop_assert!(
        character.stance() == Stance::Down || !is_in_a_car,
        "{feet} is in a car"
    );
    Ok(())
}

const AMMO: [&str; 3] = ["rockets", "shells", "bolts"];
/// `twin` shares the riotgun's pool.
const GUNS: [&str; 4] = ["rlauncher", "riotgun", "twin", "electrobolt"];
const ITEMS: usize = 70;

fn item_spot(item: usize) -> Vec3 {
    Vec3::new(item as f32 * 10.0 + 20.0, 0.0, 0.0)
}

fn pit(script: &str) -> Library {
    let item = |number: usize| {
        let classname = [
            "weapon_riotgun",
            "item_armor_ra",
            "item_quad",
            "item_health_mega",
            "ammo_cells",
        ][number % 5];
        json!({
            "id": format!("i{number}"), "kind": "item", "classname": classname, "position": item_spot(number).to_array(),
            "enabled": !number.is_multiple_of(9), "team": number.is_multiple_of(11).then_some("t"),
        })
        .to_string()
    };
    let items: Vec<String> = (0..ITEMS).map(item).collect();
    let map = field(&items.iter().map(String::as_str).collect::<Vec<_>>());
    let data = r#"{ "weapons": { "twin": { "extends": "riotgun" } }, "gametypes": { "pit": { "body": "fighter", "respawn": "script" } } }"#;
    library(&[(
        "m",
        &[
            ("maps/field.json", &map),
            ("data/pit.json", data),
            ("main.lua", script),
        ],
    )])
}

fn spawn(player: PlayerId, at: Vec3) -> Command {
    Command::Spawn {
        player,
        place: Place::Ground(at),
        rotation: None,
        vehicle_id: None,
    }
}

fn total_ammo(sim: &Sim) -> [u32; 3] {
    AMMO.map(|ammo| {
        let is_of_type = |weapon: &str| {
            [0, 1, 1, 2][GUNS.iter().position(|gun| *gun == weapon).unwrap()]
                == AMMO.iter().position(|it| *it == ammo).unwrap()
        };
        let dropped = sim
            .drops()
            .filter(|drop| is_of_type(&drop.weapon))
            .map(|drop| drop.ammo);
        sim.characters()
            .map(|character| character.inventory.ammo(ammo))
            .chain(dropped)
            .sum()
    })
}

#[derive(Default)]
struct Grants(u8);

impl Hooks for Grants {
    fn handle(&mut self, _: &mut Sim, event: &Event) -> Verdict {
        self.0 += u8::from(matches!(event, Event::ItemConsumed { .. }));
        Verdict::Allow
    }
}

fn start_pit(seed: u64) -> Match {
    Setup::new("field")
        .gametype("pit")
        .seed(seed)
        .start(&mut pit(""))
        .unwrap()
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn random_play_in_the_town_puts_nobody_in_a_wall_a_car_or_a_taken_seat(seed in any::<u64>(), turns in vec((0..6_usize, controls(), 0..40_usize), 250)) {
        let mut game = Setup::new("town").seed(seed).start(&mut Library::new()).unwrap();
        let players = ["a", "b", "c", "d", "e", "f"].map(|name| game.join(name, name));
        for (who, controls, scene) in turns {
            game.set_input(players[who], controls).unwrap();
            let character = game.world().character_of(players[who]).unwrap();
            if let Some(&place) = SCENES.get(scene).filter(|_| character.seat.is_none()) {
                game.apply(Command::Teleport(Entity::Character(character.id), place.into())).unwrap();
            }
            for _ in 0..8 {
                game.step();
                let sim = game.world();
                sim.characters().try_for_each(|character| check_character(sim, &character))?;
                let seats: Vec<_> = sim.characters().filter_map(|character| character.seat).collect();
                prop_assert_eq!(seats.iter().collect::<BTreeSet<_>>().len(), seats.len());
            }
        }
        prop_assert_eq!(errors(&mut game), [""; 0]);

        // Once everyone has let go, each seat of a car can be had again.
        players.iter().for_each(|&player| game.set_input(player, Controls::default()).unwrap());
        step(&mut game, 300);
        let mut sim = game.world().clone();
        let car = sim.vehicles().find(|vehicle| vehicle.element_id.as_deref() == Some("runabout")).map(|vehicle| vehicle.id);
        let Some(car) = car else { return Ok(()) };
        for (character, _) in sim.characters().filter_map(|it| Some((it.id, it.seat?))).collect::<Vec<_>>() {
            sim.apply(Command::Teleport(Entity::Character(character), Vec3::new(40.0, 0.0, 40.0))).unwrap();
        }
        let commands = [Command::SetRotation(car, Vec3::ZERO), Command::SetHealth(Entity::Vehicle(car), 1000.0), Command::SetVelocity(Entity::Vehicle(car), Vec3::ZERO)];
        commands.into_iter().chain([Command::Teleport(Entity::Vehicle(car), Vec3::new(60.0, 0.7, 0.0))]).for_each(|command| _ = sim.apply(command).unwrap());
        for (x, z, verb) in [(-1.4, -2.4, "drive"), (1.4, -2.4, "ride"), (-1.4, 3.0, "ride"), (1.4, 3.0, "ride")] {
            sim.apply(spawn(players[0], Vec3::new(60.0 + x, 0.0, z))).unwrap();
            prop_assert_eq!(sim.prompt(sim.character_of(players[0]).unwrap()).map(|prompt| prompt.verb), Some(verb));
        }
    }

    #[test]
    fn dropping_and_swapping_conserve_ammo_and_the_blade_never_leaves(seed in any::<u64>(), turns in vec((0..3_usize, 0..8, 0..4_usize, controls()), 60)) {
        let mut game = start_pit(seed);
        let players = ["a", "b", "c"].map(|name| game.join(name, name));
        for (player, amount) in players.into_iter().zip([11, 23, 37]) {
            game.apply(spawn(player, Vec3::NEG_X * amount as f32 / 10.0)).unwrap();
            let character = game.world().character_of(player).unwrap().id;
            AMMO.iter().for_each(|&ammo| _ = game.apply(Command::SetAmmo { character, ammo: ammo.into(), amount }).unwrap());
        }
        // The turns take less than the 30 s that a drop lasts.
        for (who, action, gun, controls) in turns {
            let character = game.world().character_of(players[who]).unwrap().id;
            let (entity, gun) = (Entity::Character(character), GUNS[gun].into());
            game.set_input(players[who], Controls { fire: false, forward: 0.0, right: 0.0, ..controls }).unwrap();
            game.apply(match action {
                0..4 => Command::GiveWeapon(character, gun),
                4 => Command::RemoveWeapon(character, if who == 0 { "blade".into() } else { gun }),
                5 => Command::SetHealth(entity, 0.0),
                _ => Command::SetHealth(entity, 100.0),
            }).unwrap();
            for _ in 0..25 {
                game.step();
                prop_assert_eq!(total_ammo(game.world()), [71; 3]);
                for inventory in game.world().characters().map(|character| character.inventory) {
                    prop_assert_eq!((inventory.slot_of("blade"), inventory.weapons().len() <= 3), (Some(0), true));
                }
            }
        }
        prop_assert!(game.event_counts().contains_key("map:item_consumed"));
    }

    #[test]
    fn an_items_mask_bit_is_set_exactly_when_an_eligible_taker_would_be_granted_it(seed in any::<u64>(), actions in vec((0..10, 0..ITEMS), 1..80)) {
        let mut game = start_pit(seed);
        let player = game.join("a", "a");
        for (action, item) in actions {
            let rules = [
                "{ exclude = { 'powerup', 'ammo_cells' } }", "{ respawnMode = 'alternating', firstDelay = { armor = 0 } }",
                "{ respawn = { weapon = 0.1, ammo = 0.5 }, firstDelay = { megaHealth = 0.3, powerup = 1 } }",
            ];
            match action {
                0 => drop(game.apply(Command::SetEnabled(format!("i{item}").into(), item % 2 == 0)).unwrap()),
                1 if item < 30 => drop(game.apply(Command::NextRound).unwrap()),
                2 if item < 30 => drop(game.reload(&mut pit(&format!("Gametype.setItemSpawnRules {}", rules[item % 3]))).unwrap()),
                _ => drop(game.apply(spawn(player, item_spot(item))).unwrap()),
            }
            step(&mut game, 3);
        }
        game.apply(Command::Spectate(player)).unwrap();
        // The mask that counts is the one after the tick's returns.
        let mut idle = game.world().clone();
        idle.step(&mut ());
        let mask = idle.pickup_active_mask(Some(player));
        for item in 0..ITEMS {
            let (mut trial, mut grants) = (game.world().clone(), Grants::default());
            trial.apply(spawn(player, item_spot(item))).unwrap();
            trial.step(&mut grants);
            prop_assert_eq!(mask[item / 8] >> (item % 8) & 1, grants.0, "item {}", item);
        }
    }
}

#[test]
fn a_press_or_a_release_between_two_ticks_is_not_lost() {
    let [up, down] = [false, true].map(|jump| {
        modloom::world::Input::from(Controls {
            jump,
            ..Controls::default()
        })
    });
    assert_eq!(
        [up.after(down, up), down.after(up, down), up.after(up, up)],
        [down, up, up]
    );
}
