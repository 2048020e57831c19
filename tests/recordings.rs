//! Recording matches, and verifying, rerunning and showing the files.

use std::process::Stdio;

use modloom::Recording;
use modloom::hosting::Shown;
use modloom::view::{Own, Snapshot};
use modloom::world::Tick;
use proptest::prelude::*;
use serde_json::json;

use crate::properties::seeded;
use crate::rollback::MEDDLER;
use crate::support::{Folder, assert_has, eventually, field, root};
use crate::wire::{Client, Process, Server};

const FIXTURE: &[u8] = include_bytes!("fixtures/version-1.mlrec");

fn record(folder: &Folder, map: &str) -> String {
    let ran = folder
        .run(&[
            "run",
            map,
            "--bots",
            "4",
            "--seconds",
            "12",
            "--seed",
            "3",
            "--record",
            "a.mlrec",
            "--json",
        ])
        .ok();
    ran.json()["hash"].as_str().unwrap().into()
}

/// Records with the build under test, and verifies with `binary` in a folder without the mods.
fn verify_with(binary: &str) {
    for map in ["showcase", "town", "foundry"] {
        let (folder, elsewhere) = (Folder::new(), Folder::new());
        let hash = record(folder.add_mod("meddler", &[("main.lua", MEDDLER)]), map);
        let mut verify = std::process::Command::new(binary);
        let verified = verify
            .current_dir(elsewhere.path(""))
            .args(["replay", "--verify"])
            .arg(folder.path("a.mlrec"))
            .output()
            .unwrap();
        assert_eq!(
            String::from_utf8_lossy(&verified.stdout),
            format!("verified 720 ticks, hash {hash}\n"),
            "{verified:?}"
        );
    }
}

#[test]
fn a_recording_verifies_in_another_process_without_its_mods() {
    verify_with(env!("CARGO_BIN_EXE_modloom"));
}

#[test]
#[ignore = "needs the release build that MODLOOM_RELEASE names"]
fn a_recording_of_a_debug_build_verifies_in_a_release_build() {
    verify_with(&std::env::var("MODLOOM_RELEASE").unwrap());
}

#[test]
fn a_recording_holds_the_meshes_and_pictures_of_its_map() {
    let folder = Folder::new();
    folder
        .write("hall.bsp", crate::bsp::hall(b"IBSP", crate::bsp::ENTITIES))
        .run(&["import", "hall.bsp", "--out", "mods/hall"])
        .ok();
    let hash = record(&folder, "hall");
    std::fs::remove_dir_all(folder.path("mods")).unwrap();
    assert_has(
        &folder.run(&["replay", "a.mlrec", "--verify"]).ok().out,
        &[&hash],
    );

    let server = Server::spawn(
        folder.command(&["replay", "a.mlrec", "--no-open", "--port", "0"]),
        folder,
    );
    let scene = Client::connect(&server.address, json!({})).hear("scene")["scene"].take();
    let mesh = scene["elements"]
        .as_array()
        .unwrap()
        .iter()
        .find_map(|it| it["mesh"].as_str())
        .unwrap();
    let url = format!(
        "http://{}/assets/{}/{mesh}",
        server.address,
        scene["assets"]["hall"].as_str().unwrap()
    );
    let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
    assert!(
        agent
            .get(url)
            .call()
            .unwrap()
            .body_mut()
            .read_to_vec()
            .unwrap()
            .starts_with(b"glTF")
    );
}

#[test]
fn against_names_the_first_tick_and_event_that_differ() {
    let folder = Folder::new();
    let script = "Timer.after(2, function() Events.emit('m:gong', { loud = true }) end)";
    record(folder.add_mod("m", &[("main.lua", script)]), "showcase");
    let against = || folder.run(&["replay", "a.mlrec", "--against"]);
    assert_eq!(against().ok().out, "no difference in 720 ticks\n");

    folder.add_mod("m", &[("main.lua", &script.replace("true", "false"))]);
    let ran = against();
    assert_has(
        &ran.out,
        &[
            "at tick 120",
            r#"recorded: {"name":"m:gong","tick":120,"loud":true}"#,
            r#""loud":false"#,
        ],
    );
    assert_eq!(ran.code, 1);

    let nudge = "; Timer.after(11.9, function() local car = Players.all()[1].vehicle; car:setPosition(car.position + vector.create(0, 0.01, 0)) end)";
    folder.add_mod("m", &[("main.lua", &format!("{script}{nudge}"))]);
    assert_has(&against().out, &["from tick 714"]);
}

#[test]
fn against_says_when_the_mods_disagree_with_themselves() {
    let folder = Folder::new();
    let script = "local set = {} for i = 1, 50 do set[{}] = i end
        Timer.after(1, function() for _, i in pairs(set) do Events.emit('m:turn', { i = i }) end end)";
    record(folder.add_mod("m", &[("main.lua", script)]), "showcase");
    let ran = folder.run(&["replay", "a.mlrec", "--against"]);
    assert_has(
        &ran.err,
        &[
            "the mods disagree with themselves",
            "at tick 60",
            "whose keys are tables",
        ],
    );
    assert_eq!((ran.code, &*ran.out), (1, ""));
}

#[test]
fn a_recording_that_a_kill_cut_short_plays_up_to_its_last_second() {
    let folder = Folder::new();
    folder.add_mod("m", &[("maps/field.json", &field(&[]))]);
    let mut command = folder.command(&[
        "run", "field", "--bots", "1", "--watch", "--record", "a.mlrec",
    ]);
    let child = Process(command.stderr(Stdio::null()).spawn().unwrap());
    eventually(|| {
        Recording::open(&folder.path("a.mlrec"))
            .ok()
            .filter(|it| it.end() >= Tick(120))
    });
    drop(child);
    let ran = folder.run(&["replay", "a.mlrec", "--verify"]).ok();
    assert_has(&(ran.err + &ran.out), &["cut short", "verified "]);

    let ends: std::collections::BTreeSet<_> = (0..FIXTURE.len())
        .step_by(97)
        .map(|length| {
            Recording::parse(&FIXTURE[..length])
                .map(|it| it.end().0)
                .ok()
        })
        .collect();
    assert_eq!(
        Vec::from_iter(ends)[..6],
        [None, Some(1), Some(60), Some(120), Some(180), Some(240)]
    );
    assert!(
        Recording::parse(&[FIXTURE, &[0; 100]].concat())
            .unwrap()
            .is_whole()
    );
}

#[test]
fn a_damaged_recording_plays_up_to_the_damage_or_gets_a_clear_error() {
    let whole = Recording::parse(FIXTURE).unwrap();
    proptest!(seeded(300), |(at in 0..FIXTURE.len(), flip in 1..=255_u8)| {
        let mut bytes = FIXTURE.to_vec();
        bytes[at] ^= flip;
        match Recording::parse(&bytes) {
            Err(why) => prop_assert!(["damaged at byte", "not a Modloom", "of the format"].iter().any(|it| why.contains(it)), "{why}"),
            Ok(part) if part.damage().is_some() => {
                prop_assert!(!part.is_whole() && part.verify().is_err());
                prop_assert_eq!(part.end(), Recording::parse(&FIXTURE[..at]).unwrap().end());
            }
            // A gzip header has a few bytes that mean nothing.
            Ok(same) => prop_assert!(same.is_whole() && same.events().eq(whole.events())),
        }
    });
    let folder = Folder::new();
    folder
        .run(&[
            "run",
            "showcase",
            "--bots",
            "1",
            "--seconds",
            "5",
            "--record",
            "b.mlrec",
        ])
        .ok();
    let mut bytes = std::fs::read(folder.path("b.mlrec")).unwrap();
    let at = bytes.len() * 19 / 20;
    bytes[at] ^= 1;
    let verified = folder
        .write("b.mlrec", bytes)
        .run(&["replay", "b.mlrec", "--verify"]);
    assert_has(
        &verified.err,
        &["damaged at byte", "it still plays up to tick"],
    );
    assert_eq!(verified.code, 1);
    assert_has(
        &folder
            .write("a.mlrec", "notes")
            .run(&["replay", "a.mlrec"])
            .err,
        &["cannot open a.mlrec: it is not a Modloom recording"],
    );
    assert_has(
        &folder.run(&["run", "showcase", "--record", "a.mlrec"]).err,
        &["another kind of file"],
    );
    assert_eq!(folder.read("a.mlrec"), "notes");
}

/// The fixture with the simulation version in its head, which is the first record, set to
/// `version`.
fn with_simulation(version: u8) -> Vec<u8> {
    with_head(FIXTURE, b"simulation", &[version])
}

/// Returns a recording in whose head the bytes after `key` are overwritten.
fn with_head(file: &[u8], key: &[u8], replacement: &[u8]) -> Vec<u8> {
    with_head_spliced(file, key, replacement.len(), replacement)
}

/// The same, where `replacement` takes the place of `count` bytes.
fn with_head_spliced(file: &[u8], key: &[u8], count: usize, replacement: &[u8]) -> Vec<u8> {
    use std::io::{Read, Write};
    let length = u32::from_le_bytes(file[12..16].try_into().unwrap()) as usize;
    let mut head = Vec::new();
    flate2::read::GzDecoder::new(&file[20..][..length])
        .read_to_end(&mut head)
        .unwrap();
    let start = head
        .windows(key.len())
        .position(|bytes| bytes == key)
        .unwrap()
        + key.len();
    head.splice(start..start + count, replacement.iter().copied());
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(&head).unwrap();
    let packed = encoder.finish().unwrap();
    let size = (packed.len() as u32).to_le_bytes();
    let check = xxhash_rust::xxh3::xxh3_64(&size).to_le_bytes();
    [
        &file[..12],
        &size,
        &check[..4],
        &packed,
        &file[20 + length..],
    ]
    .concat()
}

fn snapshots(recording: &Recording) -> Vec<(Snapshot, Own)> {
    let mut snapshots = Vec::new();
    for (_, piece) in recording.viewing_track() {
        if let Shown::Snapshot(bytes) = piece {
            let (shared, own) = Snapshot::decode(bytes).unwrap();
            assert_eq!(shared.encode(&own), **bytes);
            snapshots.push((shared, own));
        }
    }
    snapshots
}

#[test]
fn the_viewing_track_of_version_1_is_read_in_todays_format() {
    let recording = Recording::parse(FIXTURE).unwrap();
    assert!(recording.is_whole());
    let (_, Shown::Scene(scene)) = &recording.viewing_track()[0] else {
        panic!("the track begins with no scene")
    };
    let scene: serde_json::Value = serde_json::from_str(scene).unwrap();
    assert_eq!(
        (&scene["mapId"], &scene["icons"][0]["id"]),
        (&json!("showcase"), &json!("nitro"))
    );

    let snapshots = snapshots(&recording);
    let (first, last) = (&snapshots[0].0, &snapshots[snapshots.len() - 1].0);
    assert_eq!(Tick(last.tick), recording.end());
    assert_eq!(
        format!("{:016x}", u64::from_be_bytes(last.pickup_table_hash.0)),
        scene["pickupTableHash"]
    );
    let driven = last.vehicles.0[0]
        .position
        .to_vec3()
        .distance(first.vehicles.0[0].position.to_vec3());
    assert!((10.0..500.0).contains(&driven), "{driven}");
}

/// A field under another name stands for two changes of the structs: one field has gone, and one is
/// new.
#[test]
fn snapshots_of_another_layout_keep_every_field_that_is_still_there() {
    let folder = Folder::new();
    folder
        .run(&[
            "run",
            "foundry",
            "--bots",
            "4",
            "--seconds",
            "6",
            "--record",
            "a.mlrec",
        ])
        .ok();
    let file = std::fs::read(folder.path("a.mlrec")).unwrap();
    let original = snapshots(&Recording::parse(&file).unwrap());
    assert!(original.iter().any(|(shared, _)| {
        shared
            .characters
            .0
            .iter()
            .any(|character| character.yaw.0.abs() > 200)
    }));

    let mut expected = original.clone();
    for character in expected
        .iter_mut()
        .flat_map(|(shared, _)| &mut shared.characters.0)
    {
        character.yaw.0 = 0;
    }
    assert_eq!(
        snapshots(&Recording::parse(&with_head(&file, b"\xa3ya", b"k")).unwrap()),
        expected
    );

    let from_the_future = Recording::parse(&with_head(&file, b"version", &[9]));
    assert_has(
        &from_the_future.err().unwrap(),
        &["version 9 of the viewing track"],
    );

    let nested = b"\x81\xa4list".repeat(1_000_000);
    let too_deep = Recording::parse(&with_head_spliced(&file, b"\xa8snapshot", 0, &nested));
    assert_has(&too_deep.err().unwrap(), &["damaged at byte 12", "depth"]);
}

/// If the fixture stops verifying, the simulation has changed: raise `SIMULATION_VERSION`, and keep
/// the fixture.
#[test]
fn version_1_plays_whatever_happens_to_the_simulation() {
    match Recording::open(&root().join("tests/fixtures/version-1.mlrec"))
        .unwrap()
        .verify()
    {
        Ok(_) => {}
        Err(why) => assert_has(
            &why.summary(),
            &["recorded with version 1 of the simulation"],
        ),
    }
    let folder = Folder::new();
    let ran =
        folder
            .write("old.mlrec", with_simulation(0))
            .run(&["replay", "old.mlrec", "--verify"]);
    assert_has(
        &ran.err,
        &[
            "recorded with version 0 of the simulation",
            "it still plays",
        ],
    );

    let server = Server::spawn(
        folder.command(&["replay", "old.mlrec", "--no-open", "--port", "0"]),
        folder,
    );
    let mut viewer = Client::connect(&server.address, json!({}));
    assert_eq!(viewer.hear("scene")["scene"]["mapId"], "showcase");
    viewer
        .design(json!({ "action": "pause", "paused": true }))
        .unwrap();
    viewer.say(&json!({ "type": "design", "id": 2, "request": { "action": "seek", "tick": 420 } }));
    viewer.hear_of("log", "race:started");
    viewer.wait_for_tick(420);
    assert_has(
        &viewer
            .design(json!({ "action": "evaluate", "mod": "race", "code": "1" }))
            .unwrap_err(),
        &["cannot be changed"],
    );
}
