//! What a game gets for its own parts without further code: diagnostics, editor files, hot reload,
//! rollback and recordings.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use garden::{Harvest, Plant, Purse};
use modloom_host::world::{Controls, PlayerId, Sim, Tick};
use modloom_host::{Library, Match, Notice, Recording, Setup};
use serde_json::json;
use tempfile::TempDir;

const FILES: [&str; 4] = ["mod.json", "main.lua", "data/garden.json", "maps/plot.json"];

/// A copy of the game's mod that a test can edit.
struct Workshop(TempDir);

impl Workshop {
    fn new() -> Self {
        let folder = tempfile::Builder::new().prefix("garden").tempdir().unwrap();
        for file in FILES {
            let copy = folder.path().join("allotment").join(file);
            fs::create_dir_all(copy.parent().unwrap()).unwrap();
            fs::copy(
                Path::new(env!("CARGO_MANIFEST_DIR"))
                    .join("mods/allotment")
                    .join(file),
                copy,
            )
            .unwrap();
        }
        Self(folder)
    }

    fn library(&self) -> Library {
        Library::empty().with_folder(self.0.path())
    }

    fn edit(&self, file: &str, old: &str, new: &str) -> &Self {
        let path = self.0.path().join("allotment").join(file);
        let text = fs::read_to_string(&path).unwrap();
        assert!(text.contains(old), "{file} has no {old}");
        fs::write(path, text.replace(old, new)).unwrap();
        self
    }
}

fn walk(setup: Setup, library: &mut Library) -> (Match, PlayerId) {
    let mut game = setup
        .start(library)
        .unwrap_or_else(|faults| panic!("{faults}"));
    let gardener = game.join("gardener", "local");
    game.set_input(
        gardener,
        Controls {
            forward: 1.0,
            ..Controls::default()
        },
    )
    .unwrap();
    (game, gardener)
}

fn step(game: &mut Match, ticks: u32) {
    for _ in 0..ticks {
        game.step();
    }
}

fn coins(world: &Sim, player: PlayerId) -> u32 {
    world
        .entities()
        .get::<Purse>(player)
        .map_or(0, |purse| purse.coins)
}

fn plant<'a>(world: &'a Sim, bed: &str) -> &'a Plant {
    world.entities().get(world.element(bed).unwrap()).unwrap()
}

#[test]
fn the_mod_is_alone_has_no_fault_and_passes_its_lua_tests() {
    assert_eq!(garden::setup().check(&mut garden::library()).summary(), "");
    let packages = garden::library().load(&mut Default::default()).unwrap();
    assert_eq!(
        packages
            .iter()
            .map(|package| &**package.name())
            .collect::<Vec<_>>(),
        ["allotment"]
    );
    let mut failures = Vec::new();
    garden::setup()
        .test(&packages, &[], "", |result| {
            failures.push(result.failure.map(|fault| fault.summary()))
        })
        .unwrap();
    assert_eq!(failures, [None, None, None]);
}

#[test]
fn a_typo_gets_an_error_with_its_place_and_its_cure() {
    let typos = [
        (
            "maps/plot.json",
            r#""crop": "radish""#,
            r#""corp": "radish""#,
            "6:37",
            "did you mean `crop`?",
        ),
        (
            "maps/plot.json",
            r#""radish""#,
            r#""raddish""#,
            "6:45",
            "did you mean `radish`?",
        ),
        (
            "maps/plot.json",
            r#""first", "kind": "bed""#,
            r#""first", "kind": "beds""#,
            "6:30",
            "did you mean `bed`?",
        ),
        (
            "data/garden.json",
            r#""growSeconds": 1"#,
            r#""growSecond": 1"#,
            "3:17",
            "did you mean `growSeconds`?",
        ),
        (
            "data/garden.json",
            r#""growSeconds": 4"#,
            r#""growSeconds": -4"#,
            "4:33",
            "from 0.1",
        ),
        (
            "data/garden.json",
            r#""type": "rain""#,
            r#""type": "rian""#,
            "7:43",
            "did you mean `rain`?",
        ),
        (
            "data/garden.json",
            r#""amount": 0.5"#,
            r#""amount": 5"#,
            "7:61",
            "to 1",
        ),
        (
            "main.lua",
            "plant:harvest",
            "plant:harvets",
            "7",
            "did you mean `plant:harvest`?",
        ),
    ];
    for (file, old, new, place, cure) in typos {
        let workshop = Workshop::new();
        let faults = garden::setup().check(&mut workshop.edit(file, old, new).library());
        let first = faults
            .iter()
            .next()
            .map(|fault| fault.summary())
            .unwrap_or_default();
        assert!(
            first.starts_with(&format!("allotment/{file}:{place}")) && first.contains(cure),
            "{new}: {faults}"
        );
    }
}

#[test]
fn the_editor_files_know_the_games_own_parts() {
    let setup = garden::setup();
    let schemas: String = setup.schemas().into_iter().map(|(_, text)| text).collect();
    for part in [
        "A patch of soil.",
        "The seconds from sowing",
        "Makes every plant grow at once.",
    ] {
        assert!(schemas.contains(part), "the schemas lack {part}");
    }
    let definitions: String = setup
        .lua_definitions()
        .into_iter()
        .map(|(_, text)| text)
        .collect();
    let expected = [
        "---Replaces the plant of a bed with a seed.\n---@param bedId string\n---@param crop string\nfunction Garden.sow(",
        "---@field coins integer How many coins",
        "---@class PlantHarvestEvent: CancellableEvent\n---@field bedId string",
        "---@field crop string? The id of the crop",
        "|\"bed\"",
        "|\"crops\"",
        "|\"rain\"",
    ];
    for part in expected {
        assert!(definitions.contains(part), "the definitions lack {part}");
    }
}

#[test]
fn a_rollback_repeats_the_games_own_parts_without_lua() {
    let (mut game, gardener) = walk(garden::setup().log_ticks(), &mut garden::library());
    step(&mut game, 30);
    game.take_logs();
    let before = game.world().clone();
    game.command(gardener, "sow last radish").unwrap();
    step(&mut game, 270);
    let mut logs = game.take_logs();
    assert_eq!(coins(game.world(), gardener), 4);

    // The same log gives the same world, with the script's veto and its command.
    let mut world = before.clone();
    for log in &logs {
        log.replay(&mut world, |_| {});
    }
    assert_eq!(world.hash(), game.world().hash());

    // In truth the gardener had stopped, and so has harvested nothing.
    logs[0].set_input(gardener, Controls::default());
    let mut world = before;
    for log in &logs {
        log.replay(&mut world, |_| {});
    }
    game.set_world(world);
    assert_eq!(
        game.evaluate("allotment", "Players.all()[1].coins")
            .unwrap(),
        [0.0.into()]
    );
    assert_eq!(plant(game.world(), "first").growth, 1.0);
    assert_eq!(&*plant(game.world(), "last").crop, "radish");
}

#[test]
fn a_rewind_takes_the_components_back() {
    let (mut game, gardener) = walk(garden::setup().rewindable(), &mut garden::library());
    step(&mut game, 60);
    let then = game.world().hash();
    step(&mut game, 240);
    let end = game.world().hash();
    assert_eq!(game.rewind(Tick(60)).unwrap(), Tick(60));
    assert_eq!(
        (game.world().hash(), coins(game.world(), gardener)),
        (then, 0)
    );
    game.rerun(true);
    step(&mut game, 240);
    assert_eq!(
        (game.world().hash(), coins(game.world(), gardener)),
        (end, 12)
    );
}

#[test]
fn saved_files_take_effect_and_plants_and_coins_stay() {
    let workshop = Workshop::new();
    let (mut game, gardener) = walk(garden::setup(), &mut workshop.library());
    step(&mut game, 140);
    let growth = plant(game.world(), "last").growth;
    assert_eq!(coins(game.world(), gardener), 2);

    workshop.edit("data/garden.json", r#""coins": 10"#, r#""coins": 50"#);
    workshop.edit("maps/plot.json", "[0, 0.5, -12]", "[0, 0.5, -13]");
    workshop.edit("main.lua", "e:cancel()", "");
    game.reload(&mut workshop.library()).unwrap();
    assert_eq!(plant(game.world(), "last").growth, growth);
    step(&mut game, 160);
    assert_eq!(coins(game.world(), gardener), 102);

    // A broken save changes nothing.
    game.watch(workshop.library()).unwrap();
    workshop.edit("maps/plot.json", r#""radish""#, r#""raddish""#);
    let deadline = Instant::now() + Duration::from_secs(30);
    while !game
        .take_notices()
        .iter()
        .any(|notice| matches!(notice, Notice::ReloadFailed(_)))
    {
        assert!(Instant::now() < deadline, "the save was never noticed");
        std::thread::sleep(Duration::from_millis(2));
        game.step();
    }
    assert_eq!(
        (
            &*plant(game.world(), "first").crop,
            coins(game.world(), gardener)
        ),
        ("radish", 102)
    );
}

#[test]
fn a_recording_verifies_with_the_games_parts_and_says_what_it_lacks_without_them() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("garden.mlrec");
    let (mut game, gardener) = walk(garden::setup().record(), &mut garden::library());
    game.record_to(&path).unwrap();
    game.command(gardener, "sow last radish").unwrap();
    game.add_element(
        json!({ "id": "extra", "kind": "bed", "crop": "radish", "position": [0, 0.5, -14] }),
    )
    .unwrap();
    step(&mut game, 300);
    game.stop_recording().unwrap();
    assert_eq!(coins(game.world(), gardener), 6);

    let recording = Recording::open(&path).unwrap();
    assert_eq!(
        recording.verify_with(&garden::setup()).unwrap(),
        game.world().hash()
    );
    assert_eq!(
        recording
            .events()
            .filter(|(_, event)| event.contains("plant:harvest"))
            .count(),
        4
    );
    let refusal = recording.verify().unwrap_err().summary();
    assert!(refusal.contains("a program that has `crops`"), "{refusal}");
}

#[test]
fn the_game_emits_an_event_and_learns_whether_it_was_cancelled() {
    let (mut game, player) = walk(garden::setup(), &mut garden::library());
    let harvest = |bed: &str| Harvest {
        bed_id: bed.into(),
        crop: "pumpkin".into(),
        player,
    };
    assert_eq!(game.emit(&harvest("last")), Ok(true));
    assert_eq!(game.emit(&harvest("prize")), Ok(false));
    assert_eq!(game.event_counts()["plant:harvest"], 2);
}

#[test]
fn a_match_goes_on_alike_on_another_thread() {
    let (mut here, _) = walk(garden::setup(), &mut garden::library());
    step(&mut here, 300);
    let (mut moved, gardener) = walk(garden::setup(), &mut garden::library());
    for _ in 0..3 {
        let play = move || {
            step(&mut moved, 100);
            moved
        };
        moved = std::thread::spawn(play).join().unwrap();
    }
    assert_eq!(
        (moved.world().hash(), coins(moved.world(), gardener)),
        (here.world().hash(), 12)
    );
}
