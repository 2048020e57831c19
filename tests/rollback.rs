//! Rolling the world back, and running it forward again from the log alone.

use std::cell::RefCell;
use std::collections::BTreeSet;

use modloom::world::{Command, Controls, Effect, Entity, Event, Place, Sim, TickLog};
use modloom::{Match, Setup, Vec3};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::on_foot::controls;
use crate::properties::seeded;
use crate::support::{errors, field, library};

/// It vetoes, commands from handlers and timers, and goes through a table whose order differs in
/// every process.
pub const MEDDLER: &str = r#"
local keyed = {}
for i = 1, 20 do keyed[{}] = i end
Events.on("map:race_pickup_hit", function(e) if math.random(3) == 1 then e:cancel() end end)
Events.on("character:damage", function(e) if e.tick % 5 == 0 then e:cancel() end end)
Events.on("map:*", function(e) Events.emit("meddler:seen", { player = e.player }) end)
Events.on("meddler:seen", function(e)
  if e.player and e.player:exists() and e.player.vehicle then e.player.vehicle:setNitro(math.random()) end
end)
Timer.every(1.5, function()
  local _, any = next(keyed)
  for _, player in ipairs(Players.all()) do
    if player.character then player.character:setArmor(any) end
  end
  local id = Map.add { kind = "marker", position = { any, 1, 0 } }
  Timer.after(1, function() Map.remove(id) end)
end)
"#;

/// The checker: from `world`, the logs must lead to each of `hashes`.
fn check(
    mut world: Sim,
    logs: &[TickLog],
    hashes: &[u64],
    mut watch: impl FnMut(&Event),
) -> Result<(), String> {
    for (log, hash) in logs.iter().zip(hashes) {
        log.replay(&mut world, &mut watch);
        if world.hash() != *hash {
            return Err(format!("tick {} differs", log.tick().0));
        }
    }
    Ok(())
}

const TICKS: usize = 600;

#[test]
fn a_world_that_is_rolled_back_at_any_tick_reaches_the_same_hashes() {
    let seen = RefCell::new(BTreeSet::new());
    for map in ["showcase", "town", "foundry"] {
        let cases = (
            any::<u64>(),
            vec(controls(), 10),
            vec(0..TICKS - 1, 6),
            200..TICKS,
        );
        proptest!(seeded(3), |((seed, inputs, starts, reload_at) in cases)| {
            let mut setup = Setup::new(map).seed(seed).pickup_respawn_time(2.0).log_ticks();
            setup = setup.setting("arena", "respawnSeconds", 1);
            let short = r#"{ "patch": { "powerups": { "quad": { "duration": 1 } } } }"#;
            let mut game = setup.start(&mut library(&[("meddler", &[("main.lua", MEDDLER), ("data/patch.json", short)])])).unwrap();
            let player = game.join("a", "a");
            (0..5).for_each(|_| _ = game.add_bot());
            let character = game.world().character_of(player).unwrap().id;
            match map {
                "town" => drop(game.apply(Command::Teleport(Entity::Character(character), Vec3::new(0.0, 0.15, 27.8))).unwrap()),
                "foundry" => {
                    let quad = Effect::Powerup { powerup: "quad".into() };
                    game.apply(Command::ApplyEffect(Entity::Character(character), quad)).unwrap();
                    game.apply(Command::GiveWeapon(character, "rlauncher".into())).unwrap();
                    game.apply(Command::SetCurrentWeapon(character, "rlauncher".into())).unwrap();
                }
                _ => {}
            }
            let (mut worlds, mut hashes) = (Vec::new(), Vec::new());
            for tick in 0..TICKS {
                let input = if tick < 120 { Controls { r#use: tick == 20, ..Controls::default() } } else { inputs[tick / 60] };
                game.set_input(player, input).unwrap();
                if tick == 100 && map == "foundry" {
                    drop(game.apply(Command::SetHealth(Entity::Character(character), 0.0)));
                }
                if tick == reload_at {
                    let patch = r#"{ "patch": { "vehicles": { "sedan": { "mass": 900 } }, "bodies": { "person": { "walk": 3 } } } }"#;
                    game.reload(&mut library(&[("meddler", &[("main.lua", MEDDLER), ("data/patch.json", patch)])])).unwrap();
                }
                game.step();
                let world = game.world();
                let has_quad = world.character_of(player).is_some_and(|it| !it.powerups.is_empty());
                seen.borrow_mut().extend(has_quad.then_some("quad").into_iter().chain(world.drops().next().map(|_| "drop")));
                prop_assert!(!has_quad || tick != 90);
                hashes.push(world.hash());
                worlds.push((tick == 0 || starts.contains(&tick)).then(|| world.clone()));
            }
            prop_assert_eq!(errors(&mut game), [""; 0]);
            let logs = game.take_logs();
            for (at, world) in worlds.into_iter().enumerate().filter_map(|(at, world)| Some((at + 1, world?))) {
                let note = |event: &Event| _ = seen.borrow_mut().insert(event.kind().name());
                prop_assert_eq!(check(world, &logs[at..], &hashes[at..], note), Ok(()), "{} from {}", map, at);
            }
        });
    }
    for wanted in [
        "quad",
        "drop",
        "map:item_respawned",
        "map:race_pickup_consumed",
        "character:entered",
        "character:died",
    ] {
        assert!(seen.borrow().contains(wanted), "no {wanted} among {seen:?}");
    }
}

/// A car that drives through `left`, which a script vetoes, and `far`, for which it gets a
/// wrecking.
fn drive(ticks: usize) -> (Match, Sim, Vec<TickLog>, Vec<u64>) {
    let pickup = |id, x, z| {
        format!(
            r#"{{ "id": "{id}", "kind": "race_pickup", "pickupType": "nitro", "position": [{x}, 1, {z}] }}"#
        )
    };
    let map = field(&[
        &pickup("near", 0, -6),
        &pickup("far", 0, -14),
        &pickup("behind", 0, 6),
    ]);
    let script = r#"Events.on("map:race_pickup_hit", function(e) if e.pickupId ~= "far" then e:cancel() end end)
        Events.on("map:race_pickup_consumed", function(e) e.vehicle:setHealth(123) end)"#;
    let mut game = Setup::new("field")
        .log_ticks()
        .start(&mut library(&[(
            "m",
            &[("maps/field.json", &map), ("main.lua", script)],
        )]))
        .unwrap();
    let player = game.join("a", "a");
    game.apply(Command::Spawn {
        player,
        place: Place::Anywhere,
        rotation: None,
        vehicle_id: None,
    })
    .unwrap();
    game.step();
    let (start, _) = (game.world().clone(), game.take_logs());
    game.set_input(
        player,
        Controls {
            forward: 1.0,
            ..Controls::default()
        },
    )
    .unwrap();
    let hashes = Vec::from_iter((0..ticks).map(|_| {
        game.step();
        game.world().hash()
    }));
    let logs = game.take_logs();
    (game, start, logs, hashes)
}

#[test]
fn the_checker_fails_when_a_field_of_the_snapshot_or_of_the_log_is_left_out() {
    let (game, start, logs, hashes) = drive(240);
    assert_eq!(check(start.clone(), &logs, &hashes, |_| {}), Ok(()));

    // Each of these keeps one field as it is at the end, as a restore that forgot it would.
    let now = game.world().vehicles().next().unwrap();
    let car = Entity::Vehicle(now.id);
    for stale in [
        Command::SetNitro(now.id, now.nitro),
        Command::SetHealth(car, now.health),
        Command::SetVelocity(car, now.velocity),
    ] {
        let mut world = start.clone();
        world.apply(stale.clone()).unwrap();
        assert_eq!(
            check(world, &logs, &hashes, |_| {}),
            Err("tick 2 differs".into()),
            "{stale:?}"
        );
    }
    for (part, instead) in [(r#"["Veto"]"#, "[]"), ("123.0", "124.0")] {
        let lacking: Vec<TickLog> =
            serde_json::from_str(&serde_json::to_string(&logs).unwrap().replace(part, instead))
                .unwrap();
        assert!(
            check(start.clone(), &lacking, &hashes, |_| {}).is_err(),
            "{part}"
        );
    }
}

#[test]
fn after_a_corrected_input_stale_entries_are_dropped_and_new_hits_pass() {
    let (mut game, mut world, mut logs, _) = drive(240);
    let player = game.world().players().next().unwrap().id;
    assert_eq!(game.world().vehicle_of(player).unwrap().health, 123.0);
    logs[0].set_input(
        player,
        Controls {
            forward: -1.0,
            ..Controls::default()
        },
    );
    let mut taken = Vec::new();
    for log in &logs {
        log.replay(&mut world, |event| {
            if let Event::RacePickupConsumed { pickup_id, .. } = event {
                taken.push(pickup_id.to_string());
            }
        });
    }
    game.set_world(world);
    game.step();
    let car = game.world().vehicle_of(player).unwrap();
    assert_eq!(
        (taken, car.health, car.nitro),
        (vec!["behind".into()], 1_000.0, 1.0)
    );
}
