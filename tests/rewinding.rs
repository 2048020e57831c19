//! Going back in a match, with its scripts.

use modloom::world::{Controls, Tick};
use modloom::{Library, Match, Recording, Setup};
use serde_json::{Value, json};

use crate::support::{Folder, errors, field, library, package, state, step, with_field};
use crate::wire::Server;

fn outcome(game: &mut Match) -> (Value, u64, Tick) {
    assert_eq!(errors(game), [""; 0]);
    (
        game.result()
            .map(modloom::Value::to_json)
            .unwrap_or_default(),
        game.world().hash(),
        game.world().tick(),
    )
}

/// The shipped mods, each with one more file, so that a reload restarts them.
fn touched(mark: u64) -> Library {
    let shipped = |name: &str| {
        let (root, mut files) = (
            crate::support::root().join("mods").join(name),
            modloom::Files::new(name),
        );
        for path in ["lua", "json"]
            .into_iter()
            .flat_map(|kind| crate::project::files_under(&format!("mods/{name}"), kind))
        {
            files.insert(
                path.strip_prefix(&root).unwrap().to_str().unwrap(),
                std::fs::read(&path).unwrap(),
            );
        }
        files.insert("mark.lua", format!("return {mark}"));
        modloom::Package::new(files).unwrap()
    };
    ["base", "race", "arena", "street"]
        .into_iter()
        .fold(Library::new(), |library, name| {
            library.with_mod(shipped(name))
        })
}

/// Each second is played, rewound and played again, or else cut by a reload. So every phase meets
/// both.
#[test]
fn every_shipped_gametype_ends_the_same_whenever_it_is_rewound_or_reloaded() {
    let arena = |gametype| {
        let settings = [
            ("fragLimit", 3),
            ("timeLimit", 30),
            ("freezeSeconds", 2),
            ("roundSeconds", 20),
            ("pauseSeconds", 2),
            ("fuseSeconds", 6),
            ("roundsToWin", 1),
            ("swapAfter", 1),
        ];
        settings.into_iter().fold(
            Setup::new("foundry").gametype(gametype),
            |setup, (key, value)| setup.setting("arena", key, value),
        )
    };
    for (name, setup, seconds) in [
        (
            "race",
            Setup::new("showcase").setting("race", "laps", 1),
            70,
        ),
        (
            "derby",
            Setup::new("showcase")
                .gametype("derby")
                .setting("race", "timeLimit", 15),
            22,
        ),
        ("ffa", arena("ffa"), 35),
        ("duel", arena("duel"), 35),
        ("search_destroy", arena("search_destroy"), 70),
        ("freeroam", Setup::new("town"), 10),
    ] {
        let [mut plain, mut rewound, mut reloaded] = [(); 3].map(|()| {
            let mut game = setup
                .clone()
                .seed(5)
                .rewindable()
                .start(&mut touched(0))
                .unwrap();
            (0..4).for_each(|_| _ = game.add_bot());
            game
        });
        for second in 0..seconds {
            step(&mut plain, 60);
            step(&mut rewound, 60);
            let back = rewound.rewind(Tick(second * 60)).unwrap();
            step(&mut rewound, ((second + 1) * 60 - back.0) as u32);
            step(&mut reloaded, 37);
            assert!(
                !reloaded
                    .reload(&mut touched(second + 1))
                    .unwrap()
                    .is_empty()
            );
            step(&mut reloaded, 23);
            let expected = outcome(&mut plain);
            assert_eq!(outcome(&mut rewound), expected, "{name}, rewound");
            assert_eq!(outcome(&mut reloaded), expected, "{name}, reloaded");
        }
        assert_eq!(plain.result().is_some(), name != "freeroam", "{name}");
    }
}

const COUNTER: &str = r#"
local lucky = math.random(1e6)
Events.on("mod:started", function(e) if not e.reloaded then Timer.after(0.5, "m:beat") end end)
Events.on("m:beat", function()
  State.beats, State.lucky, State.drawn = (State.beats or 0) + 1, lucky, math.random(1e6)
  Storage.set("beats", (Storage.get("beats") or 0) + 1)
  Hud.set("beat" .. State.beats, { text = "!" })
  Map.add { id = "mark" .. State.beats, kind = "marker", position = { 9, 9, 9 } }
  Timer.after(1, "m:beat")
end)
"#;

#[test]
fn a_keyframe_holds_state_named_timers_and_random_streams_and_storage_is_not_written_twice() {
    let mut game = Setup::new("field")
        .rewindable()
        .start(&mut with_field(&[("m", &[("main.lua", COUNTER)])]))
        .unwrap();
    let seen = |game: &mut Match| {
        (
            state(game, "m"),
            game.hud(None),
            game.world().hash(),
            game.evaluate("m", "Storage.get('beats')").unwrap(),
        )
    };
    step(&mut game, 300);
    let first = seen(&mut game);
    assert_eq!(
        (game.rewind(Tick(170)).unwrap(), &state(&game, "m")["beats"]),
        (Tick(120), &json!(2))
    );
    assert_eq!(
        (
            game.rewind(Tick(0)).unwrap(),
            game.rewind(Tick(240)).unwrap(),
            game.rewind(Tick(60)).unwrap()
        ),
        (Tick(1), Tick(240), Tick(60))
    );
    step(&mut game, 240);
    assert_eq!(seen(&mut game), first);
    step(&mut game, 60);
    assert_eq!(
        game.evaluate("m", "Storage.get('beats')").unwrap()[0].to_json(),
        6
    );

    step(&mut game, 130 * 60);
    let timeline = game.timeline();
    assert!((120 * 60..=122 * 60).contains(&(timeline.end.0 - timeline.keyframes[0].0)));
    assert_eq!(
        (&*timeline.marks[0].1, errors(&mut game).len()),
        ("m:beat", 0)
    );
}

#[test]
fn a_rerun_meets_the_new_map_and_the_recording_holds_what_happened_last() {
    let with_gas = |x| {
        let gas = format!(
            r#"{{ "id": "gas", "kind": "race_pickup", "pickupType": "nitro", "position": [{x}, 1, -15] }}"#
        );
        library(&[("m", &[("maps/field.json", &field(&[&gas]))])])
    };
    let (folder, mut game) = (
        Folder::new(),
        Setup::new("field")
            .rewindable()
            .start(&mut with_gas(0))
            .unwrap(),
    );
    let player = game.join("a", "a");
    step(&mut game, 70);
    game.set_input(
        player,
        Controls {
            forward: 1.0,
            ..Controls::default()
        },
    )
    .unwrap();
    step(&mut game, 200);
    let car = |game: &Match| {
        game.world()
            .vehicle_of(player)
            .map(|car| (car.nitro, car.pose.translation.z.round()))
            .unwrap()
    };
    let (nitro, reached) = car(&game);

    game.reload(&mut with_gas(30)).unwrap();
    game.rewind(Tick(60)).unwrap();
    game.rerun(true);
    while game.is_rerunning() {
        game.step();
    }
    assert_eq!(
        (nitro, car(&game), game.world().tick()),
        (1.0, (0.0, reached), Tick(270))
    );

    game.record_to(&folder.path("a.mlrec"))
        .and_then(|()| game.stop_recording())
        .unwrap();
    let recording = Recording::open(&folder.path("a.mlrec")).unwrap();
    assert_eq!(recording.verify(), Ok(game.world().hash()));
    assert!(recording.events().all(|(_, event)| !event.contains("gas")));
}

#[test]
fn a_rewind_that_a_top_level_refuses_changes_nothing() {
    let script = "assert(Game.tick() ~= 60, 'not now'); Timer.every(0.1, function() State.n = (State.n or 0) + 1 end)";
    let mut game = Setup::new("field")
        .rewindable()
        .start(&mut with_field(&[]).with_mod(package("m", &[("main.lua", script)])))
        .unwrap();
    step(&mut game, 120);
    assert!(
        game.rewind(Tick(60))
            .unwrap_err()
            .summary()
            .contains("not now")
    );
    step(&mut game, 6);
    assert_eq!(
        (game.world().tick(), state(&game, "m")),
        (Tick(126), json!({ "n": 21 }))
    );
}

#[test]
fn one_who_joined_after_the_keyframe_gets_a_player_again() {
    let folder = Folder::new();
    folder.add_mod("m", &[("maps/field.json", &field(&[]))]);
    let server = Server::run(folder, &["--record", "take.mlrec"]);
    let mut designer = server.join(&server.token);
    designer.wait_for_tick(5);
    let mut late = server.join("");
    designer
        .design(json!({ "action": "rewind", "tick": 0 }))
        .unwrap();
    designer
        .design(json!({ "action": "resume", "rerun": false }))
        .unwrap();
    assert_eq!(late.hear("joined")["player"], 2);
    designer.design(json!({ "action": "restart" })).unwrap();
    assert!(
        Recording::open(&server.folder.path("take.mlrec"))
            .unwrap()
            .verify()
            .is_ok()
    );
    assert!(server.folder.path("take-2.mlrec").exists());
}
