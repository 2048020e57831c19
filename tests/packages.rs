//! Finding mods, and putting them in order.

use modloom::Setup;
use serde_json::json;

use crate::support::{Folder, assert_has, check, errors, field, library, start, state, step, zip};

fn manifest(name: &str, rest: &str) -> String {
    format!(r#"{{ "name": "{name}", "version": "1.2.0", {rest} }}"#)
}

#[test]
fn handlers_run_with_dependencies_first_and_then_by_name() {
    let script = (
        "main.lua",
        "Events.on('game:round_started', function() Events.emit(NAME .. ':ran') end)",
    );
    let named = |name: &str| script.1.replace("NAME", &format!("'{name}'"));
    let mut game = start(&[
        ("c", &[(script.0, &named("c"))]),
        (
            "a",
            &[
                (script.0, &named("a")),
                ("mod.json", &manifest("a", r#""depends": { "c": "^1" }"#)),
            ],
        ),
        ("b", &[(script.0, &named("b"))]),
    ]);
    let names: Vec<String> = game
        .take_events()
        .iter()
        .map(|event| event.message.name().to_owned())
        .filter(|name| name.ends_with(":ran"))
        .collect();
    assert_eq!(names, ["b:ran", "c:ran", "a:ran"]);
}

#[test]
fn the_order_on_disk_does_not_matter() {
    let hash = |order: [usize; 3]| {
        let folder = Folder::new();
        for (place, number) in order.into_iter().enumerate() {
            let spawn = format!(
                "Events.on('mod:started', function() Vehicles.spawn {{ vehicleId = 'bike', position = {{ {number}0, math.random(9), 0 }} }} end)"
            );
            folder
                .write(
                    &format!("mods/{place}/mod.json"),
                    format!(r#"{{ "name": "m{number}" }}"#),
                )
                .write(&format!("mods/{place}/main.lua"), spawn);
        }
        folder
            .run(&["run", "showcase", "--seconds", "1", "--json"])
            .ok()
            .json()["hash"]
            .clone()
    };
    assert_eq!(hash([1, 2, 3]), hash([3, 1, 2]));
    assert_ne!(hash([1, 2, 3]), hash([1, 2, 4]));
}

#[test]
fn unmet_dependencies_name_the_mods_and_the_way_out() {
    for (a, b, expected) in [
        (
            r#""depends": { "bb": "*" }"#,
            "",
            [
                "`a` depends on `bb`, which is not installed",
                "did you mean `b`?",
            ],
        ),
        (
            r#""depends": { "b": "^2" }"#,
            "",
            [
                "`a` needs `b` ^2, and 1.2.0 is installed",
                "install a version of `b`",
            ],
        ),
        (
            r#""optionalDepends": { "b": "<1" }"#,
            "",
            ["`a` needs `b` <1", "or update `a`"],
        ),
        (
            r#""conflicts": { "b": "*" }"#,
            "",
            ["`a` conflicts with `b` 1.2.0", "remove one of them"],
        ),
        (
            r#""depends": { "b": "*" }"#,
            r#""depends": { "a": "*" }"#,
            ["depend on each other: a -> b -> a", "remove one of these"],
        ),
    ] {
        let found = check(library(&[
            ("a", &[("mod.json", &manifest("a", a))]),
            ("b", &[("mod.json", &manifest("b", b))]),
        ]));
        assert_eq!(found.len(), 1, "{found:?}");
        assert_has(&found[0], &["a/mod.json:1:", expected[0], expected[1]]);
    }
}

#[test]
fn bad_manifests() {
    for (text, expected) in [
        (r#"{ "name": "My Mod" }"#, "for example \"my-mod\""),
        (r#"{ "name": "map" }"#, "belongs to the runtime's events"),
        (
            r#"{ "name": "m", "version": "1" }"#,
            "m/mod.json:1:27: unexpected end of input while parsing major version number",
        ),
        (
            r#"{ "name": "m", "settings": { "x": { "type": "integer", "default": 1.5 } } }"#,
            "expected a whole number, found 1.5",
        ),
        ("{}", "the key `name` is missing"),
    ] {
        assert_has(
            &check(Folder::new().add_mod("m", &[("mod.json", text)]).library()).join("\n"),
            &[expected],
        );
    }
}

#[test]
fn a_mod_on_disk_replaces_a_built_in_one_but_not_another_on_disk() {
    let folder = Folder::new();
    folder.add_mod("race", &[("maps/showcase.json", "{}")]);
    assert!(
        Setup::new("showcase")
            .start(&mut folder.library())
            .unwrap()
            .bake()
            .route()
            .is_empty()
    );
    folder.write("mods/copy/mod.json", r#"{ "name": "race" }"#);
    assert_has(
        &check(folder.library())[0],
        &["two mods are called `race`", "copy"],
    );
}

#[test]
fn a_map_name_that_two_mods_share_needs_its_mod() {
    let mut library = library(&[
        ("a", &[("maps/loop.json", "{}")]),
        (
            "b",
            &[
                ("maps/loop.json", "{}"),
                ("main.lua", "State.id = Map.id()"),
            ],
        ),
    ]);
    assert_has(
        &Setup::new("loop")
            .start(&mut library)
            .err()
            .unwrap()
            .summary(),
        &["say `a/loop` or `b/loop`"],
    );
    assert_eq!(
        state(&Setup::new("b/loop").start(&mut library).unwrap(), "b"),
        json!({ "id": "b/loop" })
    );
}

#[test]
fn a_setting_yields_to_the_map_and_that_to_the_operator() {
    let setting = r#"{ "type": "integer", "default": 1 }"#;
    let settings = format!(
        r#""settings": {{ "a": {setting}, "b": {setting}, "c": {setting}, "d": {{ "type": "string", "default": "" }} }}"#
    );
    let mut library = library(&[(
        "m",
        &[
            ("mod.json", &manifest("m", &settings)),
            (
                "maps/x.json",
                r#"{ "settings": { "m": { "b": 2, "c": 2 } } }"#,
            ),
            (
                "main.lua",
                "State = table.clone(Settings); assert(not pcall(function() Settings.a = 5 end))",
            ),
        ],
    )]);
    let game = Setup::new("x")
        .setting("m", "c", "3")
        .setting("m", "d", "1.50")
        .start(&mut library)
        .unwrap();
    assert_eq!(
        state(&game, "m"),
        json!({ "a": 1, "b": 2, "c": 3, "d": "1.50" })
    );
}

#[test]
fn every_layout_of_a_zip_loads_like_the_folder() {
    let map = field(&[]);
    let files = [
        ("mod.json", r#"{ "name": "z" }"#),
        ("maps/field.json", &*map),
        ("main.lua", "State.ok = require('lib/x')"),
        ("lib/x.lua", "return 7"),
    ];
    for (wrapper, slash) in [("", "/"), ("z-1.0/", "/"), ("z\\", "\\"), ("./", "/")] {
        let named: Vec<(String, &str)> = files
            .iter()
            .map(|(path, text)| (format!("{wrapper}{}", path.replace('/', slash)), *text))
            .collect();
        let junk = [("__MACOSX/z/._mod.json", &b"\0"[..]), (".DS_Store", b"\0")];
        let entries: Vec<(&str, &[u8])> = named
            .iter()
            .map(|(path, text)| (&**path, text.as_bytes()))
            .chain(junk)
            .collect();
        let game = Setup::new("field")
            .start(&mut Folder::new().write("mods/z.zip", zip(&entries)).library())
            .unwrap();
        assert_eq!(state(&game, "z"), json!({ "ok": 7 }));
    }
}

#[test]
fn exports_need_a_dependency_and_pass_copies() {
    let exporter = "State.list = { 1 }; Mods.export('add', function(list, n) table.insert(list, n); return list, State.list end)";
    let caller = "local mine = {}; local got, theirs = Mods.call('a', 'add', mine, 5); theirs[1] = 9; State = { #mine, got }";
    let stranger = "Timer.after(0, function() Mods.call('a', 'add', {}, 1) end)";
    let mut game = start(&[
        ("a", &[("main.lua", exporter)]),
        (
            "b",
            &[
                ("main.lua", caller),
                ("mod.json", &manifest("b", r#""depends": { "a": "*" }"#)),
            ],
        ),
        ("c", &[("main.lua", stranger)]),
    ]);
    step(&mut game, 1);
    assert_eq!(
        (state(&game, "a"), state(&game, "b")),
        (json!({ "list": [1] }), json!([0, [5]]))
    );
    assert_has(
        &errors(&mut game)[0],
        &["c/main.lua:1:1: Mods.call: `c` does not depend on `a`"],
    );
}

#[test]
fn a_match_stays_on_its_map_when_another_mod_brings_one_of_the_same_name() {
    let own: (&str, &[_]) = ("m", &[("maps/one.json", "{}")]);
    for id in ["one", ""] {
        let mut game = Setup::new(id)
            .start(&mut crate::support::library(&[own]))
            .unwrap();
        game.reload(&mut crate::support::library(&[own, ("a", own.1)]))
            .unwrap();
        assert_eq!(
            game.evaluate("m", "Map.fullId()").unwrap(),
            ["m/one".into()]
        );
    }
}
