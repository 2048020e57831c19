//! `modloom serve` as its operator sees it: the config, dropped-in mods, the rotation and the
//! probes.

use serde_json::json;

use crate::dedicated::with_map;
use crate::support::{Folder, assert_has, encodings, eventually, field, zip};
use crate::wire::Server;

pub fn motto(text: &str) -> String {
    format!("Hud.set('motto', {{ text = '{text}' }})")
}

#[test]
fn it_runs_in_an_empty_folder_and_keeps_its_token_private() {
    let mut server = Server::serve(Folder::new(), &[]);
    assert_eq!(
        server.greet(1, "").hear("scene")["scene"]["mapId"],
        "showcase"
    );
    assert_eq!(
        ["/", "/admin", "/play", "/healthz", "/readyz"]
            .map(|path| server.status(path, "Host: games.test")),
        ["200"; 5]
    );
    server.join("").wait_for_tick(3);
    assert_has(
        &server.request("GET /metrics", "Host: box", "").1,
        &[
            "modloom_tick_seconds_count{room=\"main\"}",
            "modloom_late_ticks_total",
            "# EOF",
        ],
    );
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(
            &server
                .folder
                .path("modloom-data/admin-token")
                .metadata()
                .unwrap()
        ) & 0o777,
        0o600
    );
    assert_has(
        &server.folder.run(&["serve", "--bind", "127.0.0.1:0"]).err,
        &["another Modloom is using it"],
    );

    server
        .folder
        .add_mod("late", &[("main.lua", &motto("hello"))]);
    server.reports("/mods", "late");
    assert!(server.child.terminate());
    assert_has(
        &server.folder.run(&["console", "rooms"]).err,
        &["no server runs"],
    );
    assert_eq!(Server::serve(server.folder, &[]).token, server.token);
}

#[test]
fn a_dropped_in_mod_reaches_every_room_and_a_broken_one_none() {
    let rooms = json!({ "rooms": [{ "name": "a" }, { "name": "b" }, { "name": "plain", "disabledMods": ["sign"] }] });
    let server = Server::serve(with_map("", &rooms), &[]);
    let mut players = ["a", "b"].map(|room| server.join_as(json!({ "room": room })));
    let packed = |script: &str| {
        zip(&[
            ("mod.json", br#"{ "name": "sign" }"#),
            ("main.lua", script.as_bytes()),
        ])
    };
    server
        .folder
        .write("mods/sign.zip", packed(&motto("first")));
    players
        .iter_mut()
        .for_each(|player| drop(player.hear_of("hud", "first")));

    for (bytes, why) in [
        (packed("if"), "sign/main.lua:1"),
        (packed("error('no')"), ": no"),
        (packed("")[..40].to_vec(), "cannot read the zip"),
    ] {
        server.folder.write("mods/sign.zip", bytes);
        server.reports("/problems/0", why);
        server.reports("/problems/0", "its old version plays on");
    }
    server.folder.write("mods/m/maps/field.json", "[]");
    server.reports("/problems/0", "m is rejected");
    server.folder.write("mods/m/maps/field.json", field(&[]));
    // It holds up no other mod, and new players still get the old version.
    server.folder.write("mods/m/main.lua", motto("beside it"));
    players[0].hear_of("hud", "beside it");
    server.join("").hear_of("hud", "first");

    server.folder.write(
        "mods/sign.zip",
        packed(&format!(
            "{}; Timer.every(0.1, function() error('late') end)",
            motto("second")
        )),
    );
    players[1].hear_of("hud", "second");
    server.reports("/rooms/1/mods", "sign/main.lua:1:1: late");
    assert_has(
        &server.console("mods"),
        &["in b:", "fuel a tick", "times: sign/main.lua"],
    );
    let report = server.report();
    assert_eq!(
        (
            &report["problems"],
            report["rooms"][2]["mods"].to_string().contains("sign")
        ),
        (&json!([]), false)
    );

    server.console("disable sign");
    eventually(|| (!players[1].hear("hud").to_string().contains("sign/")).then_some(()));
    server.console("enable sign");
    players[1].hear_of("hud", "second");
}

#[test]
fn at_the_start_a_broken_mod_and_its_dependents_are_left_out() {
    let folder = with_map(
        &motto("fine"),
        &json!({ "rooms": [{ "rotation": [{ "map": "gone" }, { "map": "field", "settings": { "torn": { "x": 1 } } }] }] }),
    );
    folder
        .add_mod("bad", &[("main.lua", "error('oops')")])
        .add_mod("torn", &[("mod.json", "{")]);
    folder.add_mod(
        "needy",
        &[(
            "mod.json",
            r#"{ "name": "needy", "depends": { "bad": "*" } }"#,
        )],
    );
    let server = Server::serve(folder, &[]);
    server.join("").hear_of("hud", "fine");
    for text in [server.folder.read("log"), server.console("rooms")] {
        assert_has(
            &text,
            &[
                "bad is left out: bad/main.lua:1:1: oops",
                "needy is left out",
                "torn is left out",
                "skips `gone`",
            ],
        );
    }

    let folder = with_map(
        "error('oops')",
        &json!({ "rooms": [{ "rotation": [{ "map": "field" }] }] }),
    );
    let ran = folder.run(&["serve", "--bind", "127.0.0.1:0"]);
    assert_has(&ran.err, &["oops", "nothing in the rotation can be played"]);
    assert_eq!(ran.code, 1);
}

#[test]
fn edits_to_the_config_apply_live_and_a_broken_one_changes_nothing() {
    let config = |laps, rooms: &[&str]| {
        let rotation = json!([{ "map": "showcase", "settings": { "race": { "laps": laps } } }]);
        json!({ "rooms": rooms.iter().map(|name| json!({ "name": name, "rotation": rotation })).collect::<Vec<_>>() })
    };
    let server = Server::serve(with_map("", &config(2, &["a"])), &[]);
    let mut player = server.join("");
    player.hear_of("hud", "Lap 1 / 2");
    for (laps, bytes) in (3..7).map(|laps| {
        (
            laps,
            encodings(&format!("// é\n{}", config(laps, &["a", "b"])))[laps - 3].clone(),
        )
    }) {
        server.folder.write("server.json", bytes);
        player.hear_of("hud", &format!("Lap 1 / {laps}"));
    }
    let mut other = server.join_as(json!({ "room": "b" }));

    server
        .folder
        .write("server.json", "{\n  \"rooms\": [{ \"maxPlayer\": 3 }] }");
    server.reports("/problems/0", "server.json:2:15");
    assert_has(
        &server.folder.run(&["serve"]).err,
        &["server.json:2:15", "did you mean `maxPlayers`"],
    );
    server
        .folder
        .write("server.json", config(6, &["a"]).to_string());
    assert_has(&other.refusal(), &["closed"]);
    eventually(|| {
        let (_, metrics) = server.request("GET /metrics", "Host: box", "");
        (metrics.contains("room=\"a\"") && !metrics.contains("room=\"b\"")).then_some(())
    });

    // The limit of a room's name counts letters, and not bytes.
    let long_name = "ж".repeat(40);
    server
        .folder
        .write("server.json", config(6, &["a", &long_name]).to_string());
    server.reports("/rooms/1/name", &long_name);

    let mut starved = config(6, &["a"]);
    starved["budget"] = json!({ "fuel": 1_000 });
    server.folder.write(
        "mods/m/main.lua",
        "Events.on('game:tick', function() for i = 1, 5e4 do end end)",
    );
    server.folder.write("server.json", starved.to_string());
    server.reports("/rooms/0/mods", "ran out of fuel");
}

#[test]
fn the_rotation_goes_on_in_turn_unless_the_players_or_the_operator_choose() {
    let rotation = json!([{ "map": "field", "seconds": 0.2 }, { "map": "two" }, { "map": "three" }, { "map": "four", "seconds": 0.2 }]);
    let folder = with_map(
        "Commands.add('end', function() Game.finish {} end)",
        &json!({ "rooms": [{ "intermission": 1.5, "rotation": rotation }] }),
    );
    ["two", "three", "four"]
        .into_iter()
        .for_each(|map| _ = folder.write(&format!("mods/m/maps/{map}.json"), field(&[])));
    let server = Server::serve(folder, &[]);
    let mut player = server.join("");
    assert_eq!(player.hear("scene")["scene"]["mapId"], "two");
    player.command("end");
    player.command("votemap four");
    assert_eq!(
        [(); 2].map(|()| player.hear("scene")["scene"]["mapId"].take()),
        ["four", "field"]
    );

    server.console("map foundry duel");
    player.hear_of("scene", r#""gametype":"duel""#);
    assert_has(
        &server.folder.run(&["console", "map", "foundy"]).err,
        &["did you mean `foundry`"],
    );
}

#[test]
fn a_match_that_the_rotation_ends_shows_its_players_the_result() {
    let rotation = json!([{ "map": "foundry", "gametype": "ffa", "seconds": 1 }]);
    let server = Server::serve(
        with_map(
            "",
            &json!({ "rooms": [{ "intermission": 30, "rotation": rotation }] }),
        ),
        &[],
    );
    let mut player = server.join_as(json!({ "name": "ana" }));
    player.hear_of("hud", "ana wins");
}

#[test]
fn no_slip_of_the_operators_takes_a_room_down() {
    let config = |map| json!({ "record": true, "rooms": [{ "intermission": 0, "rotation": [{ "map": map, "seconds": 0.3 }] }] });
    let packed = |version: &str, script: &str| {
        zip(&[
            (
                "mod.json",
                format!(r#"{{ "name": "sign", "version": "{version}" }}"#).as_bytes(),
            ),
            ("main.lua", script.as_bytes()),
        ])
    };
    let folder = with_map("", &config("field"));
    folder
        .write("mods/nest/inner/mod.json", "{}")
        .write("mods/c.zip", packed("3.0.0", "if"));
    folder
        .write("mods/a.zip", packed("2.0.0", &motto("newer")))
        .write("mods/b.zip", packed("1.0.0", &motto("older")));
    let server = Server::serve(folder, &[]);
    server.reports("/problems", "nest has no `mod.json`");
    assert_has(
        &server.folder.run(&["console", "disable", "base"]).err,
        &["would not load"],
    );
    assert!(!server.folder.path("modloom-data/decisions.json").exists());

    server
        .folder
        .write("server.json", config("feild").to_string());
    server.reports("/problems", "did you mean `field`");
    let mut player = server.greet(1, "");
    player.hear_of("hud", "newer");
    assert_eq!(player.hear("scene")["scene"]["mapId"], "field");
    std::fs::remove_file(server.folder.path("mods/c.zip"))
        .and_then(|()| std::fs::remove_file(server.folder.path("mods/b.zip")))
        .unwrap();
    server
        .folder
        .run(&[
            "replay",
            "modloom-data/recordings/main/field.mlrec",
            "--against",
        ])
        .ok();
}
