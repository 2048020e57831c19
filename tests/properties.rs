//! Seeded property tests: what must hold for any input.

use modloom::world::{Command, Controls, Entity, Event, Hooks, Sim, Verdict};
use modloom::{Diagnostics, Files, Library, Match, Package, Setup, Vec3, tools};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::support::{Folder, field, library, step};

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// More than 64, so that the mask is longer than any one integer.
const PICKUPS: usize = 70;

fn spot(pickup: usize) -> Vec3 {
    Vec3::new(pickup as f32 * 10.0 + 20.0, 0.7, 0.0)
}

fn pickup_field(respawn_offset: usize) -> Library {
    let pickup = |number: usize| {
        let respawn = [
            json!(0),
            json!(0.1),
            json!(0.5),
            json!("round"),
            json!("never"),
        ][(number + respawn_offset) % 5]
            .clone();
        json!({ "id": format!("p{number}"), "kind": "race_pickup", "pickupType": "nitro", "position": spot(number).to_array(),
            "respawn": respawn, "scope": (["shared", "player"][number % 2]), "enabled": !number.is_multiple_of(7) })
        .to_string()
    };
    let pickups: Vec<String> = (0..PICKUPS).map(pickup).collect();
    library(&[(
        "m",
        &[(
            "maps/field.json",
            &field(&pickups.iter().map(String::as_str).collect::<Vec<_>>()),
        )],
    )])
}

#[derive(Default)]
struct Grants(usize);

impl Hooks for Grants {
    fn handle(&mut self, _: &mut Sim, event: &Event) -> Verdict {
        self.0 += usize::from(matches!(event, Event::RacePickupConsumed { .. }));
        Verdict::Allow
    }
}

/// Replaces a few short stretches of a file with other things that it could hold.
fn mutations(original: String, pieces: &'static [&'static str]) -> impl Strategy<Value = Vec<u8>> {
    vec((any::<Index>(), 0..4_usize, select(pieces)), 1..4).prop_map(move |edits| {
        edits.into_iter().fold(
            original.clone().into_bytes(),
            |mut bytes, (at, length, piece)| {
                let at = at.index(bytes.len());
                bytes.splice(at..(at + length).min(bytes.len()), piece.bytes());
                bytes
            },
        )
    })
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn a_mask_bit_is_set_exactly_when_an_eligible_taker_would_be_granted_it(actions in vec((0..8, 0..PICKUPS, 0..2_usize), 1..80)) {
        let mut game = Setup::new("field").start(&mut pickup_field(0)).unwrap();
        let players = [game.join("a", "a"), game.join("b", "b")];
        let teleport = |sim: &Sim, who: usize, to| Command::Teleport(Entity::Vehicle(sim.vehicle_of(players[who]).unwrap().id), to);
        for (action, pickup, who) in actions {
            match action {
                0 => drop(game.apply(Command::SetEnabled(format!("p{pickup}").into(), who == 0)).unwrap()),
                1 if pickup < 20 => drop(game.apply(Command::NextRound).unwrap()),
                2 if pickup < 20 => drop(game.reload(&mut pickup_field(pickup)).unwrap()),
                _ => for to in [spot(pickup), Vec3::new(0.0, 0.7, who as f32 * 10.0)] {
                    game.apply(teleport(game.world(), who, to)).unwrap();
                    step(&mut game, 2);
                },
            }
        }
        for (who, player) in players.into_iter().enumerate() {
            // The mask that counts is the one after the tick's returns.
            let mut idle = game.world().clone();
            idle.step(&mut ());
            let mask = idle.pickup_active_mask(Some(player));
            for pickup in 0..PICKUPS {
                let (mut trial, mut grants) = (game.world().clone(), Grants::default());
                trial.apply(teleport(&trial, who, spot(pickup))).unwrap();
                trial.step(&mut grants);
                prop_assert_eq!(usize::from(mask[pickup / 8] >> (pickup % 8) & 1), grants.0, "pickup {}", pickup);
            }
        }
    }

    #[test]
    fn a_clone_of_the_world_steps_to_the_same_bits(seed in any::<u64>(), warm_up in 200..700_u32, steering in vec(-1.0..1.0_f32, 120)) {
        let mut game = Setup::new("showcase").seed(seed).start(&mut Library::new()).unwrap();
        let bots = [game.add_bot(), game.add_bot(), game.add_bot(), game.add_bot()];
        step(&mut game, warm_up);
        let drive = |sim: &mut Sim, steering: &[f32]| {
            for &right in steering {
                bots.iter().for_each(|&bot| sim.set_input(bot, Controls { forward: 1.0, right, ..Controls::default() }.into()).unwrap());
                sim.step(&mut ());
            }
            sim.hash()
        };
        let mut original = game.world().clone();
        drive(&mut original, &steering[..60]);
        let (mut copy, mut other) = (original.clone(), original.clone());
        prop_assert_eq!(drive(&mut original, &steering[60..]), drive(&mut copy, &steering[60..]));
        prop_assert_ne!(original.hash(), drive(&mut other, &steering[..60]));
    }

    #[test]
    fn elements_that_come_go_and_move_at_random_are_still_found(seed in any::<u64>()) {
        let script = r#"
            local ids = {}
            local function place() return { math.random(-60, 60), 1, math.random(20, 140) } end
            Events.on("game:tick", function()
              local action, id = math.random(6), ids[math.random(math.max(#ids, 1))]
              if action <= 2 or not id then
                local kind = ({ "marker", "object", "checkpoint", "race_pickup" })[math.random(4)]
                table.insert(ids, Map.add { kind = kind, position = place(), movable = kind == "object" or nil, pickupType = kind == "race_pickup" and "nitro" or nil })
              elseif action == 3 then
                Map.remove(table.remove(ids, table.find(ids, id)))
              elseif action == 4 then
                Map.move(id, { position = place() }, math.random(0, 3) / 10)
              elseif action == 5 then
                Map.setEnabled(id, false)
                Map.setEnabled(id, true)
              elseif Map.get(id).kind == "marker" then
                Players.all()[1].vehicle:setPosition(Map.position(id))
              end
            end)
            Commands.add("visit", function(player)
              local id = Map.add { kind = "race_pickup", pickupType = "repair", position = { 500, 1, 500 } }
              player.vehicle:setHealth(1)
              player.vehicle:setPosition(Map.position(id))
            end)"#;
        let mut game: Match = Setup::new("field").seed(seed).start(&mut crate::support::with_field(&[("m", &[("main.lua", script)])])).unwrap();
        let player = game.join("a", "a");
        step(&mut game, 500);
        game.command(player, "visit").unwrap();
        game.step();
        prop_assert_eq!(crate::support::errors(&mut game), [""; 0]);
        prop_assert_eq!(game.world().vehicle_of(player).unwrap().health, 1000.0);
    }
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn a_mutated_gltf_file_loads_or_is_refused_with_its_place(bytes in mutations(crate::baking::square_gltf(), &["0", "1", "9", "5121", "99999999999999999", "-", ""])) {
        let mut files = Files::new("m");
        files.insert("mod.json", r#"{ "name": "m" }"#);
        files.insert("maps/map.json", crate::baking::MESH_MAP);
        files.insert("square.gltf", bytes);
        if let Err(faults) = Setup::new("map").start(&mut Library::new().with_mod(Package::new(files).unwrap())) {
            prop_assert!(faults.summary().starts_with("m/maps/map.json:1:76: cannot read `square.gltf`"), "{}", faults);
        }
    }

    #[test]
    fn whatever_import_writes_passes_check(bytes in mutations(crate::importing::MAP.into(), &["0", "-", "e9", "99", "\"", "nan", "&", "<", " ", "a", "b", ""])) {
        let folder = Folder::new();
        folder.write("a.map", bytes);
        let mut diagnostics = Diagnostics::default();
        match tools::import(&folder.path("a.map"), "track", &mut diagnostics) {
            Some(files) => prop_assert_eq!(crate::support::check(Library::new().with_mod(Package::new(files).unwrap())), [""; 0]),
            None => prop_assert!(diagnostics.summary().contains("a.map:"), "{}", diagnostics),
        }
    }
}
