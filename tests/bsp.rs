//! BSP maps, on files that are made here in both formats.

use modloom::world::{Controls, PlayerId};
use modloom::{Files, Library, Match, Package, Setup, Vec3};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::json;

use crate::properties::seeded;
use crate::support::{Folder, assert_has, check, step, zip};

pub const ENTITIES: &str = r#"{ "classname" "worldspawn" "message" "Test Hall" }
{ "classname" "info_player_deathmatch" "origin" "0 0 24" "angle" "90" }
{ "ClassName" "Weapon_Shotgun" "Origin" "320 0 64" "count" "3" }
{ "classname" "item_botroam" "origin" "0 0 0" }
{ "classname" "item_quad" "origin" "-320 0 96" "spawnflags" "1" "notduel" "1" }
{ "classname" "item_regen" "origin" "0 0 0" }
{ "classname" "item_regen" "origin" "0 0 0" }
{ "classname" "item_health" "origin" "640 0 -8" "gametype" "ctf, duel" }
{ "classname" "ammo_slugs" "origin" "-640 0 -60" }
{ "classname" "func_door" "model" "*1" "angle" "-1" }
{ "classname" "trigger_teleport" "model" "*2" "target" "Exit" }
{ "classname" "misc_teleporter_dest" "targetname" "exit" "origin" "0 -320 24" "angle" "180" }
{ "classname" "trigger_push" "model" "*3" "target" "apex" }
{ "classname" "target_position" "targetname" "apex" "origin" "-480 -320 320" }
{ "classname" "trigger_hurt" "model" "*4" "dmg" "1000" }
{ "classname" "team_CTF_blueplayer" "origin" "900 900 24" }"#;

/// The contents and the corners of each brush: the world's floor and a clip, and then one for each
/// further model.
const BRUSHES: [(u32, [f32; 3], [f32; 3]); 6] = [
    (1, [-1024., -1024., -128.], [1024., 1024., 0.]),
    (0x1_0000, [512., 512., 0.], [544., 544., 128.]),
    (1, [-64., 256., 0.], [64., 272., 128.]),
    (1, [-64., 480., 0.], [64., 512., 128.]),
    (1, [-288., -352., 0.], [-224., -288., 8.]),
    (1, [-1024., -512., 0.], [-600., -128., 8.]),
];

fn words<const N: usize>(numbers: [u32; N], length: usize) -> Vec<u8> {
    let mut bytes: Vec<u8> = numbers.into_iter().flat_map(u32::to_le_bytes).collect();
    bytes.resize(length, 0);
    bytes
}

/// A hall with a door, a teleport, a jump pad, a hurt volume, and a curved bump at (10, 10) that is
/// 1 m high.
pub fn hall(format: &[u8; 4], entities: &str) -> Vec<u8> {
    let (version, side, vertex, face) = if format == b"IBSP" {
        (46, 8, 44, 104)
    } else {
        (1, 12, 80, 148)
    };
    let mut lumps = vec![Vec::new(); 17];
    lumps[0] = format!("{entities}\0").into();
    for (number, (contents, low, high)) in (0..).zip(BRUSHES) {
        lumps[1].extend([words([number + 65], 64), words([0, contents], 8)].concat());
        for (axis, sign) in (0..3).flat_map(|axis| [(axis, -1.0), (axis, 1.0_f32)]) {
            let mut plane = [
                0.0,
                0.0,
                0.0,
                if sign < 0.0 { -low[axis] } else { high[axis] },
            ];
            plane[axis] = sign;
            let index = lumps[2].len() as u32 / 16;
            lumps[9].extend(words([index, number], side));
            lumps[2].extend(words(plane.map(f32::to_bits), 16));
        }
        lumps[8].extend(words([number * 6, 6, number], 12));
        let corners = [low, high].concat().into_iter().flat_map(f32::to_le_bytes);
        match number {
            0 => lumps[7].extend(corners.chain(words([0, 2, 0, 2], 16))),
            1 => {}
            _ => lumps[7].extend(corners.chain(words([0, 0, number, 1], 16))),
        }
    }
    let bump = (0..9).map(|at| {
        [
            256.0 + 64.0 * (at % 3) as f32,
            -256.0 - 64.0 * (at / 3) as f32,
            if at == 4 { 128.0 } else { 0.0 },
        ]
    });
    for position in [[-1024., -1024., 0.], [-1024., 1024., 0.], [1024., 0., 0.]]
        .into_iter()
        .chain(bump)
    {
        lumps[10].extend(words(position.map(f32::to_bits), vertex));
    }
    lumps[11] = words([0, 1, 2], 12);
    lumps[13] = [
        words([0, 0, 1, 0, 3, 0, 3], face),
        words([0, 0, 2, 3, 9], face - 8),
        words([3, 3], 8),
    ]
    .concat();

    let (mut file, mut offset) = ([&format[..], &words([version], 4)].concat(), 8 + 17 * 8);
    for lump in &lumps {
        file.extend(words([offset, lump.len() as u32], 8));
        offset += lump.len() as u32;
    }
    [file, lumps.concat()].concat()
}

fn hall_mod(source: &str, bytes: &[u8]) -> Library {
    let mut files = Files::new("m");
    files.insert("mod.json", r#"{ "name": "m" }"#);
    files.insert(
        "maps/hall.json",
        json!({ "gametype": "ffa", "source": source }).to_string(),
    );
    files.insert(format!("maps/{}", source.split('/').next().unwrap()), bytes);
    Library::new().with_mod(Package::new(files).unwrap())
}

fn feet(game: &Match, player: PlayerId) -> Vec3 {
    game.world()
        .character_position(game.world().character_of(player).unwrap())
}

#[test]
fn both_formats_bake_to_the_same_items_and_spawn_points() {
    for format in [b"IBSP", b"FBSP"] {
        let mut library = hall_mod("hall.bsp", &hall(format, ENTITIES));
        let game = Setup::new("hall").start(&mut library).unwrap();
        let baked = game.bake().authoritative_json();
        let at = |x, y| json!({ "x": x, "y": y, "z": 0.0 });
        assert_eq!(
            baked["items"],
            json!([
                { "itemId": "item_2", "classname": "weapon_riotgun", "position": at(10.0, 0.0), "enabled": true, "count": 3.0 },
                { "itemId": "item_4", "classname": "item_quad", "position": at(-10.0, 3.0), "enabled": true, "notGametypes": ["duel"] },
                { "itemId": "item_7", "classname": "item_health_medium", "position": at(20.0, 0.0), "enabled": true, "gametypes": ["ctf", "duel"] },
                { "itemId": "item_8", "classname": "ammo_bolts", "position": at(-20.0, -1.875), "enabled": false },
            ])
        );
        assert_eq!(
            (
                &baked["spawnPoints"][0]["position"],
                &baked["spawnPoints"][1]["team"]
            ),
            (&at(0.0, 0.0), &json!("blue"))
        );
        assert_eq!(game.world().pickup_active_mask(None), [0b0011]);
        assert_eq!(
            Setup::new("hall")
                .gametype("duel")
                .start(&mut library)
                .unwrap()
                .world()
                .pickup_active_mask(None),
            [0b0101]
        );

        let top = |x, z| {
            game.world()
                .raycast(Vec3::new(x, 9.0, z), Vec3::new(x, -1.0, z), |_| false)
                .unwrap()
                .unwrap()
                .position
                .y
        };
        assert!(
            (top(10.0, 10.0) - 1.0).abs() < 0.1 && top(16.5, -16.5).abs() < 1e-4,
            "a patch is solid, and rays pass a clip"
        );
        let found = check(library).join("\n");
        assert_has(
            &found,
            &[
                "no item is defined for `item_regen`, so",
                "`item_8` starts in solid",
            ],
        );
        assert_eq!(found.lines().count(), 2);
    }
}

#[test]
fn a_player_passes_the_door_and_the_teleport_rides_the_pad_and_is_hurt() {
    let mut game = Setup::new("hall")
        .start(&mut hall_mod("hall.bsp", &hall(b"IBSP", ENTITIES)))
        .unwrap();
    let player = game.join("a", "a");
    game.set_input(
        player,
        Controls {
            forward: 1.0,
            ..Controls::default()
        },
    )
    .unwrap();
    step(&mut game, 80);
    assert!(feet(&game, player).z < -10.0, "the door let it through");
    // The teleport turns it toward the pad.
    crate::support::eventually(|| {
        game.step();
        (feet(&game, player).y > 0.5).then_some(())
    });
    game.set_input(player, Controls::default()).unwrap();
    step(&mut game, 52);
    assert!(
        feet(&game, player).distance(Vec3::new(-15.0, 10.0, 10.0)) < 0.5,
        "{}",
        feet(&game, player)
    );
    step(&mut game, 70);
    assert_eq!(game.world().character_of(player).unwrap().health, 0.0);
}

#[test]
fn recompiling_the_bsp_reloads_it_around_the_players() {
    let mut game = Setup::new("hall")
        .start(&mut hall_mod("hall.bsp", &hall(b"IBSP", ENTITIES)))
        .unwrap();
    let player = game.join("a", "a");
    step(&mut game, 5);
    game.reload(&mut hall_mod(
        "hall.bsp",
        &hall(b"IBSP", &ENTITIES.replace("320 0 64", "0 32 64")),
    ))
    .unwrap();
    step(&mut game, 2);
    assert_eq!(
        game.world()
            .character_of(player)
            .unwrap()
            .inventory
            .ammo("shells"),
        3
    );
    assert_has(
        &game
            .reload(&mut hall_mod("hall.bsp", b"IBSP"))
            .unwrap_err()
            .summary(),
        &["cannot read `hall.bsp`: it is cut short"],
    );
}

#[test]
fn a_pk3_is_a_source_and_imports_with_one_map_or_several() {
    let (bsp, folder) = (hall(b"FBSP", ENTITIES), Folder::new());
    let (one, two) = (
        zip(&[("maps/a.bsp", &bsp), ("a.txt", b"")]),
        zip(&[("maps/a.bsp", &bsp), ("maps/B+.BSP", &bsp)]),
    );
    for (source, bytes) in [("x.pk3", &one), ("x.pk3/maps/B+.BSP", &two)] {
        assert_eq!(
            Setup::new("hall")
                .start(&mut hall_mod(source, bytes))
                .unwrap()
                .bake()
                .pickup_table()
                .count(),
            4
        );
    }
    assert_has(
        &check(hall_mod("x.pk3", &two))[0],
        &["it holds 2 maps", "`/maps/a.bsp`"],
    );

    folder
        .write("one.pk3", one)
        .write("two.PK3", two)
        .write("plain.bsp", &bsp)
        .write("bad.bsp", &bsp[..999]);
    for (file, out, map) in [
        ("one.pk3", "first", "first"),
        ("two.PK3", "second", "b"),
        ("plain.bsp", "third", "third"),
    ] {
        folder
            .run(&["import", file, "--out", &format!("mods/{out}")])
            .ok();
        assert_eq!(
            folder
                .run(&["run", map, "--seconds", "1", "--json"])
                .ok()
                .json()["ticks"],
            60
        );
    }
    let refused = folder.run(&["import", "bad.bsp", "--out", "mods/bad"]);
    assert_has(&refused.err, &["table lies past its end"]);
    assert_eq!((refused.code, folder.path("mods/bad").exists()), (1, false));
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_truncated_bsp_is_refused_and_a_corrupted_one_plays_or_is_refused(
        format in select(&[b"IBSP", b"FBSP"][..]),
        cut in any::<Index>(),
        damage in vec((any::<Index>(), select(vec![0, 1, 7, 999, u32::MAX, 0x7fff_ffff, f32::NAN.to_bits(), 1e30_f32.to_bits(), (-1.0_f32).to_bits()])), 1..4),
    ) {
        let mut bytes = hall(format, ENTITIES);
        let refusal = Setup::new("hall").start(&mut hall_mod("hall.bsp", &bytes[..cut.index(bytes.len())])).err().unwrap().summary();
        prop_assert!(refusal.starts_with("m/maps/hall.json:1:28: cannot read `hall.bsp`: ") && refusal.contains("cut short"), "{}", refusal);

        for (at, word) in damage {
            // The header counts its words from the start, and the tables from the end.
            let at = at.index(bytes.len() - 3);
            let at = if at < 144 { at / 4 * 4 } else { at + (bytes.len() - at) % 4 }.min(bytes.len() - 4);
            bytes[at..at + 4].copy_from_slice(&word.to_le_bytes());
        }
        match Setup::new("hall").start(&mut hall_mod("hall.bsp", &bytes)) {
            Ok(mut game) => {
                let bot = game.add_bot();
                step(&mut game, 20);
                prop_assert!(feet(&game, bot).is_finite());
            }
            Err(faults) => prop_assert!(faults.summary().starts_with("m/maps/hall.json:1:28: "), "{}", faults),
        }
    }
}
