//! The 50 maps of OpenArena 0.8.1, which are not part of the project.
//!
//! `MODLOOM_PK3` names their `pak1-maps.pk3`, and `MODLOOM_MAPS` a folder with `bsp/census.json`.

use std::collections::BTreeMap;

use modloom::world::{Command, Controls, Event, Place, PlayerId};
use modloom::{Library, Match, Message, Setup, Vec3};
use serde_json::Value;

use crate::support::{Folder, errors, step};

/// Each map's name, what the census says of it, and a match on it.
fn maps() -> impl Iterator<Item = (String, Value, Match)> {
    let census =
        std::fs::read(std::env::var("MODLOOM_MAPS").unwrap() + "/bsp/census.json").unwrap();
    let census: BTreeMap<String, Value> = serde_json::from_slice(&census).unwrap();
    assert_eq!(census.len(), 50);
    let folder = Folder::new();
    folder
        .run(&[
            "import",
            &std::env::var("MODLOOM_PK3").unwrap(),
            "--out",
            "mods/oa",
        ])
        .ok();
    let packages = folder.library().load(&mut Default::default()).unwrap();
    let library = Library::new().with_mod(packages.get("oa").unwrap().clone());
    census.into_iter().map(move |(name, counts)| {
        let setup = Setup::new(name.to_lowercase())
            .setting("arena", "fragLimit", 0)
            .log_events();
        (name, counts, setup.start(&mut library.clone()).unwrap())
    })
}

fn vector(json: &Value) -> Vec3 {
    Vec3::from_array(["x", "y", "z"].map(|axis| json[axis].as_f64().unwrap() as f32))
}

fn feet(game: &Match, player: PlayerId) -> Vec3 {
    game.world()
        .character_position(game.world().character_of(player).unwrap())
}

#[test]
#[ignore = "needs the real maps that MODLOOM_PK3 and MODLOOM_MAPS name"]
fn every_bsp_map_agrees_with_the_census_and_bots_play_it() {
    let undefined = [
        "holdable_",
        "item_haste",
        "item_invis",
        "item_enviro",
        "item_regen",
        "item_flight",
        "item_ammoregen",
        "item_doubler",
        "item_guard",
        "item_scout",
        "item_botroam",
        "item_health_small (",
        "weapon_nailgun",
        "weapon_prox",
        "weapon_gauntlet",
        "weapon_grapp",
        "ammo_nail",
        "ammo_prox",
        "item_kamikaze",
        "ammo_mines",
    ];
    for (name, census, mut game) in maps() {
        let is_defined = |item: &&Value| {
            !undefined
                .iter()
                .any(|prefix| item["classname"].as_str().unwrap().starts_with(prefix))
        };
        let expected: Vec<&Value> = census["items"]
            .as_array()
            .unwrap()
            .iter()
            .filter(is_defined)
            .collect();
        let baked = game.bake().authoritative_json()["items"]
            .as_array()
            .unwrap()
            .clone();
        assert_eq!(baked.len(), expected.len(), "{name}");
        for (item, counted) in baked.iter().zip(expected) {
            let [x, y, z] =
                [0, 1, 2].map(|axis| counted["origin"][axis].as_f64().unwrap() as f32 / 32.0);
            let offset = vector(&item["position"]) - Vec3::new(x, z, -y);
            assert_eq!(
                item["itemId"],
                format!("item_{}", counted["entity"]),
                "{name}"
            );
            let has_fallen = offset.y < -0.001 && counted["suspended"] == true;
            assert!(
                offset.with_y(0.0).length() < 1e-3 && offset.y < 0.52 && !has_fallen,
                "{name}: {item} is not {counted}"
            );
        }

        let bots = [(); 8].map(|()| game.add_bot());
        let mut takers = std::collections::BTreeSet::new();
        for _ in 0..120 * 60 {
            let before = bots.map(|bot| feet(&game, bot));
            game.step();
            let mut moved = Vec::new();
            for event in game.take_events() {
                match event.message {
                    Message::World(Event::ItemConsumed { player, .. }) => {
                        takers.insert(player);
                    }
                    Message::World(Event::Teleported { player, .. }) => moved.extend(player),
                    Message::World(Event::PlayerSpawned { player }) => moved.push(player),
                    _ => {}
                }
            }
            for (bot, from) in bots
                .into_iter()
                .zip(before)
                .filter(|(bot, _)| !moved.contains(bot))
            {
                // This follows the middle of its foot, which no surface can come between.
                let crossed = game
                    .world()
                    .raycast(
                        from + Vec3::Y * 0.47,
                        feet(&game, bot) + Vec3::Y * 0.47,
                        |_| true,
                    )
                    .unwrap();
                let is_floor = |hit: &modloom::world::RayHit| {
                    hit.normal.y > 0.5 && !hit.element_id.as_ref().unwrap().starts_with("door")
                };
                assert!(
                    crossed.as_ref().is_none_or(|hit| !is_floor(hit)),
                    "{name}: a bot fell from {from} through {crossed:?}"
                );
            }
        }
        let count = |event| game.event_counts().get(event).copied().unwrap_or(0);
        println!(
            "{name}: {} items taken by {} bots, {} deaths",
            count("map:item_consumed"),
            takers.len(),
            count("character:died")
        );
        assert!(takers.len() >= 6 || baked.is_empty(), "{name}");
        assert_eq!(errors(&mut game), [""; 0], "{name}");
    }
}

#[test]
#[ignore = "needs the real maps that MODLOOM_PK3 and MODLOOM_MAPS name"]
fn a_player_rides_the_pads_and_passes_the_teleports_and_doors_of_the_bsp_maps() {
    let mut tally: BTreeMap<&str, (usize, Vec<String>)> = BTreeMap::new();
    for (name, _, mut game) in maps() {
        let (baked, player) = (game.bake().authoritative_json(), game.join("a", "a"));
        let spawn = |game: &mut Match, ground| {
            game.apply(Command::Spawn {
                player,
                place: Place::Ground(ground),
                rotation: None,
                vehicle_id: None,
            })
            .unwrap();
            game.set_input(player, Controls::default()).unwrap();
        };
        for kind in ["jumpPads", "teleports"] {
            for trigger in baked[kind].as_array().unwrap() {
                let (centre, target) = (vector(&trigger["position"]), vector(&trigger["target"]));
                let reach = vector(&trigger["size"]).y.min(1.0) / 2.0;
                let floor = game
                    .world()
                    .raycast(centre + Vec3::Y * reach, centre - Vec3::Y * reach, |_| true)
                    .unwrap();
                spawn(
                    &mut game,
                    floor.map_or(centre - Vec3::Y * reach, |hit| hit.position),
                );
                let start = feet(&game, player);
                game.take_events();
                let arrives = (0..240).any(|_| {
                    game.step();
                    // Ceilings and ledges cut a flight short, and some pads throw into a teleport.
                    let mut events = game.take_events().into_iter();
                    (feet(&game, player) + Vec3::Y * 0.9).distance(target)
                        < (start.distance(target) / 4.0).max(2.0)
                        || kind == "jumpPads"
                            && events.any(|it| it.message.name() == "map:teleported")
                });
                let (count, missed) = tally.entry(kind).or_default();
                *count += 1;
                missed.extend((!arrives).then(|| format!("{name} {}", trigger["elementId"])));
            }
        }
        for door in game.bake().render_json()["doors"].as_array().unwrap() {
            let id = door["elementId"].as_str().unwrap();
            let Some(middle) = game.bake().centre_of(id) else {
                continue;
            };
            // It walks through along the axis on which there is floor and room on both sides, and
            // only the door between.
            let sides = [Vec3::X, Vec3::Z].into_iter().find_map(|way| {
                let meets =
                    |from: Vec3, to: Vec3| game.world().raycast(from, to, |_| true).unwrap();
                let [from, to] = [-1.5, 1.5].map(|metres| middle + way * metres);
                let is_door = |from, to| {
                    meets(from, to).is_some_and(|hit| hit.element_id.as_deref() == Some(id))
                };
                let floors = [from, to]
                    .map(|side| meets(side, side - Vec3::Y * 3.0).map(|hit| hit.position));
                (is_door(from, to) && is_door(to, from)).then_some((floors[0]?, floors[1]?, way))
            });
            let Some((from, _, way)) = sides else {
                continue;
            };
            let mut passes = |is_there| {
                game.apply(Command::SetEnabled(id.into(), is_there))
                    .unwrap();
                spawn(&mut game, from);
                let yaw = if way == Vec3::X { -90.0 } else { 180.0 };
                game.set_input(
                    player,
                    Controls {
                        forward: 1.0,
                        yaw,
                        ..Controls::default()
                    },
                )
                .unwrap();
                let has_passed = (0..240).any(|_| {
                    game.step();
                    (feet(&game, player) - middle).dot(way) > 0.5
                });
                spawn(&mut game, Vec3::Y * 9_000.0);
                step(&mut game, 300);
                has_passed
            };
            // A hatch, or the lid of a cage, is no way through even with its door gone.
            let [true, has_passed] = [false, true].map(&mut passes) else {
                continue;
            };
            let (count, missed) = tally.entry("doors").or_default();
            *count += 1;
            missed.extend((!has_passed).then(|| format!("{name} {id}")));
        }
    }
    for (kind, (count, missed)) in &tally {
        println!(
            "{kind}: {} of {count} passed, and not {missed:?}",
            count - missed.len()
        );
    }
    assert!(
        tally
            .values()
            .all(|(count, missed)| *count >= 20 && missed.len() * 10 <= *count)
    );
}
