//! Definitions and patches across mods.

use serde_json::json;

use crate::support::{assert_has, check, library, start, state};

#[test]
fn definitions_then_patches_then_data_lua_and_extends_last() {
    let game = start(&[
        (
            "a",
            &[(
                "data/p.json",
                r#"{ "patch": { "vehicles": { "rally": { "mass": 900 }, "sports": { "topSpeed": 70 } } } }"#,
            )],
        ),
        (
            "b",
            &[(
                "data.lua",
                "Data.patch('vehicles', 'sports', { grip = Data.get('vehicles', 'rally').mass / 300 })",
            )],
        ),
        (
            "c",
            &[
                (
                    "data/v.json",
                    r#"{ "vehicles": { "rally": { "extends": "sports", "mass": 1, "nitro": { "boost": 2 } } } }"#,
                ),
                (
                    "main.lua",
                    "local it = Data.get('vehicles', 'rally'); State = { it.mass, it.topSpeed, it.grip, it.nitro }",
                ),
            ],
        ),
    ]);
    assert_eq!(
        state(&game, "c"),
        json!([900, 70, 3, { "boost": 2, "seconds": 4 }])
    );
}

#[test]
fn data_lua_defines_and_removes_and_sees_no_match() {
    let data =
        "Data.define('racePickupTypes', 'coin', { effects = {} }); Data.remove('vehicles', 411)
        assert(Settings == nil and Events == nil and Data.all('racePickupTypes').coin)";
    let game = start(&[(
        "z",
        &[
            ("data.lua", data),
            (
                "main.lua",
                "State = { Data.get('racePickupTypes', 'coin').respawn, not Data.get('vehicles', 411) }",
            ),
        ],
    )]);
    assert_eq!(state(&game, "z"), json!([5, true]));
}

#[test]
fn a_fault_is_reported_where_the_value_was_set() {
    for (path, text, expected) in [
        (
            "data/a.json",
            r#"{ "patch": { "vehicles": { "bike": { "topSped": 1 } } } }"#,
            "z/data/a.json:1:38: unknown key `topSped` (did you mean `topSpeed`?)",
        ),
        (
            "data/a.json",
            r#"{ "patch": { "vehicles": { "bike": { "mass": -1 } } } }"#,
            "z/data/a.json:1:46: `mass` must be from 0.1",
        ),
        (
            "data/a.json",
            r#"{ "patch": { "vehicles": { "bik": {} } } }"#,
            "z/data/a.json:1:28: unknown vehicle `bik` (did you mean `bike`?)",
        ),
        (
            "data/a.json",
            r#"{ "vehicles": { "sedan": {} } }"#,
            "z/data/a.json:1:17: the vehicle `sedan` is defined by both `base` and `z`",
        ),
        (
            "data/a.json",
            r#"{ "vehicle": {} }"#,
            "z/data/a.json:1:3: unknown key `vehicle` (did you mean `vehicles`?)",
        ),
        (
            "data/a.json",
            r#"{ "vehicles": { "x": { "extends": "x" } } }"#,
            "z/data/a.json:1:35: `extends` goes in a circle: x -> x",
        ),
        (
            "data/a.json",
            r#"{ "gametypes": { "x": { "script": "x.lua" } } }"#,
            "z/data/a.json:1:35: the mod `z` has no file `x.lua`",
        ),
        (
            "data/a.json",
            r#"{ "racePickupTypes": { "x": { "effects": [{ "type": "nitr" }] } } }"#,
            "z/data/a.json:1:53: unknown value `nitr` (did you mean `nitro`?)",
        ),
        (
            "data/a.json",
            r#"{ "racePickupTypes": { "x": { "effects": [{ "type": "nitro", "amout": 1 }] } } }"#,
            "z/data/a.json:1:62: unknown key `amout`",
        ),
        (
            "data.lua",
            "\nData.define('vehicles', 'x', { size = { 1, 1, 0 } })",
            "z/data.lua:2:1: size: a size must be from 0.01",
        ),
    ] {
        let found = check(library(&[("z", &[(path, text)])]));
        assert!(
            found.len() == 1 && found[0].starts_with(expected),
            "{found:#?}"
        );
    }
}

#[test]
fn unrelated_mods_that_patch_one_value_are_warned() {
    let patch = (
        "data/p.json",
        r#"{ "patch": { "vehicles": { "bike": { "mass": 5 } } } }"#,
    );
    assert_has(
        &check(library(&[("a", &[patch]), ("b", &[patch])]))[0],
        &["b/data/p.json:1:46: `b` and `a` both patch this value of `bike`"],
    );
    let dependent = ("mod.json", r#"{ "name": "b", "depends": { "a": "*" } }"#);
    assert_eq!(
        check(library(&[("a", &[patch]), ("b", &[patch, dependent])])),
        [""; 0]
    );
}

#[test]
fn a_patch_for_an_absent_optional_dependency_is_only_a_note() {
    let files = [
        (
            "mod.json",
            r#"{ "name": "a", "optionalDepends": { "boats": "*" } }"#,
        ),
        (
            "data/p.json",
            r#"{ "patch": { "vehicles": { "yacht": {} } } }"#,
        ),
    ];
    let found = modloom::tools::check(&mut library(&[("a", &files)]));
    assert!(!found.has_errors());
    assert_has(
        &found.to_string(),
        &["note: there is no vehicle `yacht` to patch while `boats` is absent"],
    );
}
