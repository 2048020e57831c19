//! Changing the mods and the config of a server, and starting it again: the good stays, and the bad
//! is listed.

use serde_json::{Value, json};

use crate::dedicated::with_map;
use crate::operating::motto;
use crate::support::{assert_has, eventually, field, zip};
use crate::wire::Server;

fn playing(map: &str) -> Value {
    json!({ "rooms": [{ "rotation": [{ "map": map }] }] })
}

fn sign(text: &str, more: &[(&str, &str)]) -> Vec<u8> {
    let script = motto(text);
    let mut files = vec![
        ("mod.json", &br#"{ "name": "sign" }"#[..]),
        ("main.lua", script.as_bytes()),
    ];
    files.extend(more.iter().map(|(path, text)| (*path, text.as_bytes())));
    zip(&files)
}

#[test]
fn a_version_that_check_refuses_never_displaces_the_good_one() {
    let folder = with_map("", &playing("field"));
    folder.write("mods/sign.zip", sign("good", &[]));
    let mut server = Server::serve(folder, &[]);
    let gametype = r#"{ "gametypes": { "odd": { "script": "odd.lua" } } }"#;
    for (files, why) in [
        (
            &[("maps/unplayed.json", r#"{ "elements": 3 }"#)][..],
            "sign/maps/unplayed.json:1",
        ),
        (
            &[("maps/b.json", "{}"), ("maps/b.lua", "error('of the map')")],
            "of the map",
        ),
        (
            &[
                ("maps/c.json", "{}"),
                (
                    "maps/c.lua",
                    "Events.on('mod:started', function() error('late') end)",
                ),
            ],
            "late",
        ),
        (
            &[
                ("data/a.json", gametype),
                ("odd.lua", "error('of the gametype')"),
            ],
            "of the gametype",
        ),
        (&[("tests/a.lua", "if")], "sign/tests/a.lua:1"),
        (
            &[("data.lua", "Data.remove('racePickupTypes', 'nitro')")],
            "nitro",
        ),
    ] {
        server.folder.write("mods/sign.zip", sign("bad", files));
        assert_eq!(server.folder.run(&["check"]).code, 1);
        server.reports("/problems/0", why);
        server.reports(
            "/problems/0",
            "sign.zip is rejected, and its old version plays on",
        );
        server.join("").hear_of("hud", "good");
    }

    server.console("disable sign");
    server.console("enable sign");
    server.join("").hear_of("hud", "good");
    server = server.restart();
    server.join("").hear_of("hud", "good");
    server.reports("/problems/0", "its old version plays on");

    server.folder.write("mods/sign.zip", sign("better", &[]));
    server.join("").hear_of("hud", "better");
    server.has_no_problems();
}

#[test]
fn a_version_that_is_dropped_in_while_its_mod_is_disabled_is_checked_too() {
    let folder = with_map("", &playing("field"));
    folder.write("mods/sign-1.0.0.zip", sign("good", &[]));
    let server = Server::serve(folder, &[]);
    server.console("disable sign");
    server
        .folder
        .write("mods/sign-2.0.0.zip", &sign("bad", &[])[..50]);
    server.reports("/problems/0", "sign-2.0.0.zip");
    std::fs::remove_file(server.folder.path("mods/sign-1.0.0.zip")).unwrap();
    server
        .folder
        .write("mods/sign-2.0.0.zip", sign("bad", &[("maps/a.json", "[")]));
    server.reports("/problems/0", "sign/maps/a.json");
    server.console("enable sign");
    server.join("").hear_of("hud", "good");
}

#[test]
fn no_change_is_accepted_that_would_stop_the_next_start() {
    let mut server = Server::serve(with_map("", &playing("field")), &[]);
    let refused = server.folder.run(&["console", "disable", "m"]);
    assert_has(
        &refused.err,
        &["without `m`, the room `main` could play nothing of its rotation"],
    );

    server.folder.write(
        "mods/twin.zip",
        zip(&[
            ("mod.json", br#"{ "name": "twin" }"#),
            ("maps/field.json", b"{}"),
        ]),
    );
    for _ in 0..2 {
        server.reports(
            "/problems/0",
            "twin.zip is left out: several mods have a map `field`",
        );
        server.reports("/rooms/0/map", "\"field\"");
        server = server.restart();
    }
    server
        .folder
        .write("server.json", playing("m/field").to_string());
    server.has_no_problems();
    server.reports("/maps", "twin/field");

    // What cannot be refused is reported, and the room plays what there is.
    std::fs::remove_dir_all(server.folder.path("mods/m")).unwrap();
    for _ in 0..2 {
        server.reports("/problems/0", "skips `m/field`");
        assert_eq!(server.greet(1, "").hear("scene")["scene"]["mapId"], "field");
        server = server.restart();
    }
}

#[test]
fn the_last_good_config_outlasts_a_restart_with_its_password() {
    let mut server = Server::serve(with_map("", &json!({ "password": "sesame" })), &[]);
    for (text, why) in [
        ("{ \"password\": ", "server.json:1"),
        (
            r#"{ "rooms": [{ "disabledMods": ["base"] }] }"#,
            "needs `base`",
        ),
    ] {
        server.folder.write("server.json", text);
        for _ in 0..2 {
            server.reports(
                "/problems/0",
                "the config is rejected, and the last good one holds",
            );
            server.reports("/problems/0", why);
            assert_has(&server.greet(1, "").refusal(), &["needs a password"]);
            server = server.restart();
        }
    }
}

#[test]
fn a_problem_is_listed_only_until_it_is_mended() {
    let server = Server::serve(
        with_map(
            "Timer.every(0.1, function() error('oops') end)",
            &playing("field"),
        ),
        &[],
    );
    let _player = server.join("");
    server.reports("/rooms/0/errors", "oops");
    server
        .folder
        .write("server.json", playing("nowhere").to_string());
    server.reports("/problems", "nowhere");
    assert_has(&server.console("rooms"), &["oops", "nowhere"]);

    server
        .folder
        .write("mods/m/main.lua", "")
        .write("server.json", playing("field").to_string());
    server.has_no_problems();
    assert!(!server.console("rooms").contains("problem"));
}

#[test]
fn a_top_level_that_fails_on_what_is_stored_takes_no_room_down() {
    let folder = with_map("", &playing("field"));
    let script = "assert(not Storage.get('poison'), 'poisoned')
        Commands.add('poison', function() Storage.set('poison', true) end)";
    folder.add_mod("frail", &[("main.lua", script)]);
    let server = Server::serve(folder, &[]);
    server.console("run poison");
    server.console("map field");
    server.reports("/rooms/0/errors", "poisoned");
    let mut player = server.join("");
    player.wait_for_tick(3);
    server.folder.write("mods/frail/main.lua", motto("mended"));
    player.hear_of("hud", "mended");
    server.has_no_problems();
}

#[test]
fn a_version_that_fails_on_what_is_stored_is_rejected() {
    let folder = with_map("", &playing("field"));
    folder.write(
        "mods/m/maps/field.lua",
        motto("good") + "; Commands.add('store', function() Storage.set('best', 1) end)",
    );
    let mut server = Server::serve(folder, &[]);
    server.console("run store");
    server.folder.write(
        "mods/m/maps/field.lua",
        "print((Storage.get('best') or { time = 0 }).time)",
    );
    for _ in 0..2 {
        server.reports(
            "/problems/0",
            "m is rejected, and its old version plays on: m/maps/field.lua:1",
        );
        server.join("").hear_of("hud", "good");
        assert!(server.child.terminate());
        server = Server::serve(server.folder, &[]);
    }
}

#[test]
fn a_room_whose_only_map_stops_working_plays_a_shipped_one() {
    let script = "assert(not Storage.get('poison'), 'poisoned')
        Commands.add('poison', function() Storage.set('poison', true); Game.finish {} end)";
    let server = Server::serve(
        with_map(script, &json!({ "rooms": [{ "intermission": 0 }] })),
        &[],
    );
    let mut player = server.join("");
    player.command("poison");
    assert_eq!(player.hear("scene")["scene"]["mapId"], "foundry");
    server.reports("/rooms/0/errors", "`field` does not start");
    drop(player);
    server.folder.write("mods/m/main.lua", "");
    server.has_no_problems();
}

#[test]
fn a_config_or_a_mods_folder_that_is_missing_at_a_start_loses_nothing() {
    let folder = with_map(&motto("good"), &json!({ "password": "sesame" }));
    let Server { folder, child, .. } = Server::serve(folder, &[]);
    drop(child);
    std::fs::remove_file(folder.path("server.json")).unwrap();
    std::fs::rename(folder.path("mods"), folder.path("away")).unwrap();
    let server = Server::serve(folder, &[]);
    server.reports("/problems/0", "server.json is gone, and it had a password");
    assert_has(&server.greet(1, "").refusal(), &["needs a password"]);

    server
        .folder
        .write("away/m/main.lua", "if")
        .write("server.json", "{}");
    std::fs::rename(server.folder.path("away/m"), server.folder.path("mods/m")).unwrap();
    server.reports("/problems/0", "its old version plays on");
    server.join("").hear_of("hud", "good");
}

#[test]
fn a_suspended_mod_is_listed_and_its_commands_say_so_until_it_is_gone() {
    let folder = with_map(
        "Commands.add('throw', function() error('no') end)",
        &json!({}),
    );
    let looping =
        "Commands.add('hello', print); Events.on('game:tick', function() while true do end end)";
    folder.add_mod("bad", &[("main.lua", looping)]);
    let server = Server::serve(folder, &[]);
    let _player = server.join("");
    server.reports("/rooms/0/errors", "`bad` is suspended");
    assert_has(
        &server.folder.run(&["console", "run", "hello"]).err,
        &["the mod `bad` is suspended"],
    );
    server.console("disable bad");
    server.has_no_problems();
    assert_has(
        &server.folder.run(&["console", "run", "throw"]).err,
        &["a script has failed"],
    );
}

#[test]
fn change_map_keeps_the_entry_and_moves_the_rotation() {
    let rotation = json!([
        { "map": "field" },
        { "map": "foundry", "gametype": "duel" },
        { "map": "showcase", "settings": { "race": { "laps": 7 } } },
        { "map": "two" },
        { "map": "foundry", "gametype": "search_destroy" },
    ]);
    let script = "Commands.add('end', function() Game.finish {} end)";
    let folder = with_map(
        script,
        &json!({ "rooms": [{ "intermission": 0, "rotation": rotation }] }),
    );
    folder.write("mods/m/maps/two.json", field(&[]));
    let server = Server::serve(folder, &[]);
    let mut player = server.join("");
    let mut after = |line: &str| {
        server.console(line);
        let scene = player.hear("scene")["scene"].take();
        format!(
            "{} {}",
            scene["mapId"].as_str().unwrap(),
            scene["gametype"].as_str().unwrap()
        )
    };
    assert_eq!(after("map foundry"), "foundry duel");
    assert_eq!(
        after("map foundry search_destroy"),
        "foundry search_destroy"
    );
    assert_eq!(after("run end"), "field freeroam");
    assert_eq!(after("map two ffa"), "two ffa");
    assert_eq!(after("run end"), "foundry search_destroy");
    assert_eq!(after("map showcase"), "showcase race");
    player.hear_of("hud", "Lap 1 / 7");
}

#[test]
fn the_console_says_why_each_mod_is_off_and_can_be_left() {
    let config = json!({ "rooms": [{ "name": "a", "disabledMods": ["arena", "mta"] }, { "name": "b", "disabledMods": ["mta"] }] });
    let folder = with_map("", &config);
    folder.add_mod("lib", &[]).add_mod(
        "user",
        &[(
            "mod.json",
            r#"{ "name": "user", "depends": { "lib": "*" } }"#,
        )],
    );
    let server = Server::serve(folder, &[]);
    server.console("disable lib");
    let report = server.report();
    let lines = server.console("mods");
    for (name, state) in [
        ("m", "enabled"),
        ("lib", "disabled"),
        ("user", "needs a disabled mod"),
        ("mta", "disabled in the config"),
        ("arena", "enabled, but not in `a`"),
    ] {
        assert!(
            report["mods"]
                .as_array()
                .unwrap()
                .iter()
                .any(|it| it["name"] == name && it["state"] == state),
            "{name}"
        );
        assert!(
            lines
                .lines()
                .any(|line| line.starts_with(&format!("{name} ")) && line.ends_with(state)),
            "{lines}"
        );
    }

    let typed = std::fs::File::open(
        server
            .folder
            .write("typed", "enable lib\nquit\nstop\n")
            .path("typed"),
    )
    .unwrap();
    let output = server
        .folder
        .command(&["console"])
        .stdin(typed)
        .output()
        .unwrap();
    assert_eq!(
        (output.status.success(), &*output.stdout),
        (true, &b"done\n"[..])
    );
    assert_eq!(server.status("/readyz", "Host: box"), "200");
}

#[test]
fn recording_stops_while_the_disk_has_room_and_old_recordings_go_if_asked() {
    let config = |recordings| json!({ "record": true, "recordings": recordings, "rooms": [{ "rotation": [{ "map": "field" }] }] });
    let folder = with_map("", &config(json!({ "keepFree": 1e9 })));
    let old = |name: &str| format!("modloom-data/recordings/main/{name}");
    for (name, age) in [("older.mlrec", 200), ("old.mlrec", 100), ("notes.txt", 300)] {
        folder.write(&old(name), vec![0; 600_000]);
        let file = std::fs::File::options()
            .write(true)
            .open(folder.path(&old(name)))
            .unwrap();
        file.set_modified(std::time::SystemTime::now() - std::time::Duration::from_secs(age))
            .unwrap();
    }
    let server = Server::serve(folder, &[]);
    let mut player = server.join("");
    server.reports("/rooms/0/errors", "cannot write the recording");
    player.wait_for_tick(10);
    assert!(
        !server.folder.path(&old("field.mlrec")).exists()
            && server.folder.path(&old("older.mlrec")).exists()
    );

    server
        .folder
        .write("server.json", config(json!({ "maxSize": 1 })).to_string());
    eventually(|| (!server.folder.path(&old("older.mlrec")).exists()).then_some(()));
    server.console("map field");
    server.reports("/rooms/0/recording", "field.mlrec");
    server.has_no_problems();
    assert!(
        server.folder.path(&old("old.mlrec")).exists()
            && server.folder.path(&old("notes.txt")).exists()
    );
}
