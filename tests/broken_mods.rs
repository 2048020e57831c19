//! `run` and `play` report a broken mod and leave it out, unless the match needs it.

use modloom::Setup;
use serde_json::json;

use crate::support::{Folder, assert_has, eventually, field, zip};
use crate::wire::Server;

/// Each way in which the mod `football` can be broken: a file, its text, and the place that the
/// error names.
const FAULTS: [(&str, &str, &str); 5] = [
    ("mod.json", "{ name }", "mod.json:1:3"),
    (
        "mod.json",
        r#"{ "name": "football", "depends": { "ball": "*" } }"#,
        "football/mod.json:1:",
    ),
    ("data/ball.json", "{", "football/data/ball.json:1:"),
    ("data.lua", "error('flat')", "football/data.lua:1:"),
    ("main.lua", "error('flat')", "football/main.lua:1:"),
];

#[test]
fn run_plays_an_unrelated_map_without_a_broken_mod_and_those_that_need_it() {
    for (path, text, place) in FAULTS {
        let folder = Folder::new();
        let needs_it = r#"{ "name": "league", "depends": { "football": "*" } }"#;
        folder.add_mod("football", &[(path, text)]);
        folder.add_mod(
            "league",
            &[
                ("mod.json", needs_it),
                ("main.lua", "print('league plays')"),
            ],
        );
        folder.add_mod("sound", &[("main.lua", "print('sound plays')")]);
        let ran = folder.run(&["run", "foundry", "--seconds", "0.1"]).ok();
        assert_has(&ran.err, &[place, "is left out", "sound plays"]);
        assert!(!ran.err.contains("league plays"), "{}", ran.err);
        assert_eq!(folder.run(&["check"]).code, 1);
    }
}

#[test]
fn in_a_clash_with_a_built_in_or_a_running_mod_the_newcomer_is_left_out() {
    let marker = "Map.add { id = 'flag', kind = 'marker', position = { 0, 0, 0 } }";
    for file in [
        ("data/a.json", r#"{ "gametypes": { "race": {} } }"#),
        ("main.lua", "Commands.add('best', print)"),
    ] {
        let folder = Folder::new();
        folder.add_mod("aaa", &[file]);
        assert_has(
            &folder
                .run(&["run", "showcase", "--seconds", "0.1"])
                .ok()
                .err,
            &["`aaa`", "is left out"],
        );
    }

    let folder = Folder::new();
    folder.add_mod("good", &[("main.lua", marker)]);
    let mut game = Setup::new("showcase")
        .leave_out_broken_mods()
        .start(&mut folder.library())
        .unwrap();
    folder
        .add_mod("bad", &[("main.lua", marker)])
        .add_mod("good", &[("main.lua", &format!("{marker} State.v = 1"))]);
    assert_eq!(game.reload(&mut folder.library()).unwrap(), ["good".into()]);
}

#[test]
fn run_fails_with_the_fault_itself_if_the_map_is_in_the_broken_mod() {
    for (path, text, place) in FAULTS {
        let folder = Folder::new();
        folder.add_mod(
            "football",
            &[(path, text), ("maps/pitch.json", &field(&[]))],
        );
        let ran = folder.run(&["run", "pitch", "--seconds", "0.1"]);
        assert_eq!(ran.code, 1, "{}", ran.err);
        assert_has(&ran.err, &[place]);
    }
}

#[test]
fn play_takes_saves_while_a_zip_is_half_copied_and_takes_the_zip_once_it_is_whole() {
    let whole = zip(&[
        ("mod.json", br#"{ "name": "late" }"#),
        ("main.lua", b"State.v = 9"),
    ]);
    let folder = Folder::new();
    folder.add_mod(
        "m",
        &[
            ("maps/field.json", &field(&[])),
            ("main.lua", "State.v = 1"),
        ],
    );
    folder
        .add_mod("football", &[("main.lua", "error('flat')")])
        .write("mods/late.zip", &whole[..100]);
    let server = Server::run(folder, &[]);
    let mut designer = server.join(&server.token);
    let mut wait_for = |name: &str, version: u32| {
        let peek = json!({ "action": "evaluate", "mod": name, "code": "State.v" });
        eventually(|| (designer.design(peek.clone()) == Ok(json!([version]))).then_some(()));
    };
    wait_for("m", 1);
    server.folder.write("mods/m/main.lua", "State.v = 2");
    wait_for("m", 2);
    server.folder.write("mods/late.zip", &whole);
    wait_for("late", 9);

    // A mod that breaks keeps its old version, while another one is reloaded.
    server
        .folder
        .write("mods/late.zip", &whole[..100])
        .write("mods/football/main.lua", "State.v = 5");
    wait_for("football", 5);
    wait_for("late", 9);
}
