//! Bad input gets an error that names the place and the cause.

use crate::support::{Folder, assert_has, check, encodings, library};

fn check_map(text: &str) -> Vec<String> {
    check(library(&[("m", &[("maps/a.json", text)])]))
        .iter()
        .map(|line| line.replace("m/maps/a.json:", ""))
        .collect()
}

#[test]
fn bad_json() {
    let deep = format!(r#"{{"name": {}{}}}"#, "[".repeat(70), "]".repeat(70));
    for (text, expected) in [
        ("", "1:1: the file is empty (write `{}`)"),
        (
            "{\n  \"name\": \"a\"\n  \"gravity\": 1\n}",
            "2:14: expected comma",
        ),
        (
            "{ 'name': 1 }",
            "1:3: single-quoted strings are not allowed",
        ),
        (
            "{ \"name\": \"a\",\n \"name\": \"b\" }",
            "2:2: the key `name` is repeated (keep one of them)",
        ),
        (
            "{ \"element\": [] }",
            "1:3: unknown key `element` (did you mean `elements`?)",
        ),
        (
            "{ \"gravity\": \"low\" }",
            "1:14: expected a number, found string \"low\"",
        ),
        ("{ \"gravity\": 1e999 }", "1:14: the number is out of range"),
        (
            "{ \"gametype\": \"rase\" }",
            "1:15: unknown gametype `rase` (did you mean `race`?)",
        ),
        (
            "{ \"include\": [\"../../x.json\"] }",
            "1:15: the path `../../x.json` leaves the mod",
        ),
        (
            "{ \"settings\": { \"race\": { \"laps\": 0 } } }",
            "1:35: expected at least 1, found 0",
        ),
        (
            "{ \"settings\": { \"race\": { \"lap\": 2 } } }",
            "1:27: unknown setting `lap` (did you mean `laps`?)",
        ),
        (&deep, "1:73: the JSON nests deeper than the limit of 64"),
        (
            &"[".repeat(100_000),
            "1:513: the JSON nests deeper than the limit of 64",
        ),
    ] {
        assert_eq!(check_map(text), [expected]);
    }
}

#[test]
fn every_bad_element_is_reported_at_its_own_key() {
    let cases = [
        (
            r#""kind": "race_pikup""#,
            12,
            "unknown element kind `race_pikup` (did you mean `race_pickup`?)",
        ),
        (
            r#""pickupTyp": "x", "pickupType": "nitro""#,
            4,
            "unknown race_pickup key `pickupTyp` (did you mean `pickupType`?)",
        ),
        (
            r#""pickupType": "nitr""#,
            18,
            "unknown race pickup type `nitr` (did you mean `nitro`?)",
        ),
        (
            r#""effect": { "amount": -1 }, "pickupType": "nitro""#,
            26,
            "`amount` must be from 0 to 1000000000, and is -1",
        ),
        (
            r#""effect": { "vehicleId": "truck" }, "pickupType": "nitro""#,
            29,
            "changes no vehicle",
        ),
        (
            r#""effect": { "vehicleId": "truk" }, "pickupType": "vehicle_change""#,
            29,
            "did you mean `truck`?",
        ),
        (
            r#""effect": {}, "pickupType": "vehicle_change""#,
            14,
            "needs a vehicle to change to",
        ),
        (
            r#""scale": [1, 2], "pickupType": "nitro""#,
            13,
            "a vector has 3 numbers, and this has 2",
        ),
        (
            r#""scale": [1, 0, 1], "pickupType": "nitro""#,
            13,
            "a scale must be from 0.001",
        ),
        (
            r#""respawn": -5, "pickupType": "nitro""#,
            15,
            "expected seconds from 0",
        ),
        (
            r#""shape": "ramp", "pickupType": "nitro""#,
            13,
            "a trigger is a `box`",
        ),
        (
            r#""scope": "players", "pickupType": "nitro""#,
            13,
            "did you mean `player`?",
        ),
        (
            r#""visual": { "color": "red" }, "pickupType": "nitro""#,
            25,
            "expected a colour",
        ),
        (
            r#""visual": { "colour": "red" }, "pickupType": "nitro""#,
            16,
            "did you mean `color`?",
        ),
    ];
    let element = |(number, (fields, ..)): (usize, &(&str, usize, &str))| {
        let kind = if fields.contains("\"kind\"") {
            ""
        } else {
            r#""kind": "race_pickup", "#
        };
        format!(r#" {{ {fields}, {kind}"id": "e{number}", "position": [0, 0, 0] }}"#)
    };
    let found = check_map(&format!(
        "{{ \"elements\": [\n{}\n] }}",
        cases
            .iter()
            .enumerate()
            .map(element)
            .collect::<Vec<_>>()
            .join(",\n")
    ));
    assert_eq!(found.len(), cases.len(), "{found:#?}");
    for (line, (found, (_, column, message))) in (2..).zip(found.iter().zip(cases)) {
        assert!(
            found.starts_with(&format!("{line}:{column}: ")) && found.contains(message),
            "{found}"
        );
    }
}

#[test]
fn a_repeated_id_names_both_places_and_a_far_position_its_limit() {
    let marker = |id: &str, x: f64| {
        format!(r#"{{ "id": "{id}", "kind": "marker", "position": [{x}, 0, 0] }}"#)
    };
    let found = check_map(&format!(
        "{{ \"elements\": [\n{},\n{},\n{}] }}",
        marker("a", 0.0),
        marker("a", 0.0),
        marker("b", 2e5)
    ));
    assert_eq!(
        found,
        [
            "3:9: the id `a` is used twice (the first is at 2:9)",
            "4:44: the position is past the limit of 100 km from the origin"
        ]
    );
}

#[test]
fn too_many_elements_are_refused_before_any_is_read() {
    let found = check_map(&format!("{{ \"elements\": [{}] }}", "0,".repeat(200_001)));
    assert_eq!(
        found,
        [" the map has more than the limit of 200000 elements"]
    );
}

#[test]
fn bad_lua() {
    let nested = format!("return {}1{}", "(".repeat(50_000), ")".repeat(50_000));
    for (text, expected) in [
        (
            "local x = 1\nif x then\n  print(x\nend",
            "m/main.lua:4:1: syntax error: Expected ')'",
        ),
        (
            "local t\n  t.x = 1",
            "m/main.lua:2:3: attempt to index nil with 'x'",
        ),
        ("\nerror({ code = 5 })", "m/main.lua:2:1: {\"code\":5}"),
        (
            "require('lib/Util')",
            "m/main.lua:1:1: require: the mod `m` has no file `lib/Util.lua`; paths match case exactly, and the file is `lib/util.lua`",
        ),
        (
            "require('../base/gametypes/freeroam')",
            "m/main.lua:1:1: require: the path `../base/gametypes/freeroam.lua` leaves the mod",
        ),
        (
            "require('lib/util').fail()",
            "m/lib/util.lua:2:1: in a helper",
        ),
        (
            "\n\nMap.add { id = 'a', kind = 'marker', position = { 0, 0 } }",
            "m/main.lua:3:1: Map.add: position: a vector has 3 numbers",
        ),
        (
            "Events.on('mod:started', function()\nerror('late') end)",
            "m/main.lua:2:1: late",
        ),
        (
            &nested,
            "m/main.lua:1:1: syntax error: Exceeded allowed recursion depth",
        ),
    ] {
        let found = check(library(&[(
            "m",
            &[
                ("main.lua", text),
                (
                    "lib/util.lua",
                    "return { fail = function()\nerror('in a helper') end }",
                ),
            ],
        )]));
        assert!(
            found.len() == 1 && found[0].starts_with(expected),
            "{found:#?}"
        );
    }
}

#[test]
fn a_file_with_the_wrong_case_is_not_passed_over() {
    let found = check(library(&[(
        "m",
        &[
            ("Main.lua", ""),
            ("Maps/a.json", "{}"),
            ("maps/b.json", "{}"),
            ("maps/B.lua", ""),
        ],
    )]));
    assert_has(
        &found.join("\n"),
        &[
            "rename it to `main.lua`",
            "rename it to `maps/a.json`",
            "rename it to `maps/b.lua`",
        ],
    );
}

#[test]
fn every_encoding_gives_the_same_line_column_and_text() {
    let map = "{\n  // Öl\n  \"name\": \"é\", \"gravty\": 1\n}";
    for (map, script) in encodings(map)
        .into_iter()
        .zip(encodings("-- é\nlocal x = 1\n  error('größe')"))
    {
        let folder = Folder::new();
        folder
            .add_mod("m", &[])
            .write("mods/m/maps/a.json", map)
            .write("mods/m/main.lua", script);
        let mut found = check(folder.library());
        found.sort();
        assert_eq!(
            found,
            [
                "m/main.lua:3:3: größe",
                "m/maps/a.json:3:16: unknown key `gravty` (did you mean `gravity`?)"
            ]
        );
    }
}

#[test]
fn text_in_a_legacy_encoding_is_refused_at_its_line() {
    let folder = Folder::new();
    folder
        .add_mod("m", &[])
        .write("mods/m/main.lua", b"\nprint('caf\xe9')");
    assert_eq!(
        check(folder.library()),
        ["m/main.lua:2:11: the text is not valid UTF-8 (save it as UTF-8)"]
    );
}
