//! The commands, their output and their exit codes.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{Folder, assert_has, field, root};

#[test]
fn the_shipped_mods_pass_their_lua_tests() {
    let ran = Folder::new()
        .run(&["test", "--mods", root().join("mods").to_str().unwrap()])
        .ok();
    assert_has(
        &ran.out,
        &[
            "base/tests/pickups.lua",
            "race/tests/race.lua",
            "mta/tests/vehicles.lua",
            " passed, 0 failed\n",
        ],
    );
}

#[test]
fn a_bot_race_prints_its_standings() {
    let ran = Folder::new()
        .run(&["run", "showcase", "--bots", "3", "--set", "race.laps=1"])
        .ok();
    let lines: Vec<&str> = ran.out.lines().collect();
    assert_eq!(lines.len(), 4, "{}", ran.out);
    assert!(
        lines[2].starts_with("  3. Bot ")
            && lines[2].contains(" 0:")
            && lines[3].starts_with("finished after"),
        "{}",
        ran.out
    );
}

#[test]
fn the_same_seed_gives_the_same_race_in_another_process_and_another_seed_another() {
    let run = |seed| {
        Folder::new()
            .run(&[
                "run",
                "showcase",
                "--bots",
                "4",
                "--seed",
                seed,
                "--json",
                "--set",
                "race.laps=1",
            ])
            .ok()
            .json()
    };
    let (first, again, other) = (run("7"), run("7"), run("8"));
    assert_eq!(
        (&first["hash"], &first["result"], &first["events"]),
        (&again["hash"], &again["result"], &again["events"])
    );
    assert!(first["hash"] != other["hash"] && first["result"] != other["result"]);
    assert_eq!(
        (&first["scriptErrors"], &first["events"]["race:finished"]),
        (&json!(0), &json!(4))
    );
    assert!(first["tickMicros"]["p99"].is_number() && first["ticks"].is_u64());
}

#[test]
fn script_errors_are_logged_once_counted_and_fail_the_run() {
    let folder = Folder::new();
    folder.add_mod(
        "m",
        &[("main.lua", "print('hi\\27[2J')\nEvents.on('game:tick', function() error('oops ' .. Game.tick()) end)")],
    );
    let ran = folder.run(&["run", "showcase", "--seconds", "1", "--json"]);
    assert_eq!(
        (
            ran.code,
            &ran.json()["scriptErrors"],
            ran.err.matches("error: oops").count()
        ),
        (1, &json!(60), 1)
    );
    assert_has(
        &ran.err,
        &[
            "[m] hi\u{fffd}[2J",
            "--> m/main.lua:2:1",
            "traceback",
            "m/main.lua:2:1 failed 60 times",
        ],
    );
}

#[test]
fn check_reports_as_json_or_with_the_source_line() {
    let folder = Folder::new();
    folder.add_mod("m", &[("maps/a.json", "{\n  \"gravty\": 1 }")]);
    let ran = folder.run(&["check", "--json"]);
    let expected = json!([{ "severity": "error", "mod": "m", "file": "maps/a.json", "line": 2, "column": 3,
        "message": "unknown key `gravty`", "help": "did you mean `gravity`?" }]);
    assert_eq!((ran.code, &ran.json()["diagnostics"]), (1, &expected));
    assert_has(
        &folder.run(&["check"]).err,
        &["--> m/maps/a.json:2:3", "2 |   \"gravty\": 1 }", "^^^^^^^^"],
    );
}

#[test]
fn wrong_usage_is_2_and_faulty_content_is_1() {
    let folder = Folder::new();
    for (arguments, code, text) in [
        (&["run"][..], 2, "<MAP>"),
        (
            &["run", "showcase", "--seconds", "nan"],
            2,
            "expected seconds",
        ),
        (&["run", "showcase", "--set", "laps"], 2, "MOD.KEY=VALUE"),
        (
            &["run", "showcase", "--json", "--events", "-"],
            2,
            "both want standard output",
        ),
        (&["check", "--mods", "nowhere"], 2, "nowhere"),
        (&["run", "showcas"], 1, "did you mean `showcase`?"),
        (
            &["run", "showcase", "--set", "race.laps=x"],
            1,
            "race.laps: expected a whole number",
        ),
        (
            &["run", "showcase", "--gametype", "derbi"],
            1,
            "did you mean `derby`?",
        ),
    ] {
        let ran = folder.run(arguments);
        assert_eq!((ran.code, &*ran.out), (code, ""), "{arguments:?}");
        assert_has(&ran.err, &[text]);
    }
}

#[test]
fn failing_cases_name_their_line_and_a_mods_error_fails_its_case() {
    let tests = "Test.case('adds', function() Test.equal(1 + 1, 2) end)
        Test.case('is wrong', function()\n Test.equal({ 1 }, { 2 }) end)
        Test.case('throws', function() Test.step() end)
        Test.case('expects it', function() Test.step(); Test.equal(#Test.events('mod:error'), 1) end)
        Test.case('never ends', function() Test.run(1e9) end)";
    let folder = Folder::new();
    folder.add_mod(
        "m",
        &[
            ("tests/a.lua", tests),
            ("tests/b.lua", "if"),
            ("main.lua", "Timer.after(0, function() error('oops') end)"),
        ],
    );
    let ran = folder.run(&["test"]);
    assert_eq!(
        (ran.code, ran.out.lines().last()),
        (1, Some("2 passed, 4 failed"))
    );
    assert_has(
        &ran.err,
        &[
            "at [1]: expected 2, found 1",
            "m/tests/a.lua:3:2",
            "error: oops",
            "m/tests/b.lua:1:1",
        ],
    );
    std::fs::remove_file(folder.path("mods/m/tests/b.lua")).unwrap();
    assert_eq!(
        folder
            .run(&["test", "m", "--filter", "adds"])
            .ok()
            .out
            .lines()
            .last(),
        Some("1 passed, 0 failed")
    );
}

#[test]
fn under_watch_a_handler_a_pickup_and_a_vehicle_change_while_the_match_goes_on() {
    let pickup = |z: i32| {
        field(&[&format!(
            r#"{{ "id": "n", "kind": "race_pickup", "pickupType": "nitro", "position": [0, 1, {z}] }}"#
        )])
    };
    let report = |word: &str| {
        format!(
            "Events.on('game:tick', function() Events.emit('m:{word}', {{ health = Vehicles.all()[1].health }}) end)"
        )
    };
    let folder = Folder::new();
    folder.add_mod(
        "m",
        &[
            ("maps/field.json", &pickup(-50)),
            ("main.lua", &report("old")),
        ],
    );
    let arguments = [
        "run",
        "field",
        "--watch",
        "--bots",
        "1",
        "--events",
        "-",
        "--seconds",
        "60",
    ];
    let mut child = folder
        .command(&arguments)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut events = BufReader::new(child.stdout.take().unwrap())
        .lines()
        .map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    let mut next = |name: &str| {
        events
            .find(|event| event["name"] == name)
            .unwrap_or_else(|| panic!("no {name}"))
    };

    next("m:old");
    folder.write("mods/m/main.lua", "\nEvents.on(");
    assert_has(
        next("mod:reload_failed")["message"].as_str().unwrap(),
        &["m/main.lua:2:1: syntax error"],
    );
    next("m:old");
    folder.write("mods/m/main.lua", report("new"));
    next("m:new");
    folder.write("mods/m/maps/field.json", pickup(0));
    assert_eq!(
        next("map:race_pickup_consumed")["vehicle"],
        1,
        "it is still the first vehicle"
    );
    folder.write(
        "mods/m/data/patch.json",
        r#"{ "patch": { "vehicles": { "sedan": { "health": 5000 } } } }"#,
    );
    next("mod:reloaded");
    assert_eq!(next("m:new")["health"], 5000);

    child.kill().unwrap();
    assert_has(
        &String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap(),
        &[
            "2 | Events.on(",
            "the old version plays on",
            "reloaded m in",
        ],
    );
}

#[test]
fn a_filter_that_matches_no_case_fails() {
    let ran = Folder::new().run(&["test", "map-vote", "--filter", "no such case"]);
    assert_eq!(
        (ran.code, &*ran.err),
        (1, "no case matches `no such case`\n")
    );
}
