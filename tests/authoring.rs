//! A modder's tools: `new`, `test`, `pack`, `data`, and the editor's support.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::json;

use crate::support::{Folder, assert_has, root};

#[test]
fn in_an_empty_folder_new_test_pack_and_play_on_the_zip_work() {
    for (template, tally) in [
        ("race", "1 passed, 0 failed"),
        ("gametype", "3 passed, 0 failed"),
    ] {
        let folder = Folder::new();
        folder.run(&["new", "night-2", "--template", template]).ok();
        assert_eq!(folder.run(&["check"]).ok().out, "0 errors, 0 warnings\n");
        assert_has(&folder.run(&["test"]).ok().out, &[tally]);
        assert_eq!(
            folder.run(&["pack", "night-2"]).ok().out,
            "night-2-0.1.0.zip\n"
        );

        let server = crate::wire::Server::run(folder, &["night-2-0.1.0.zip"]);
        let mut client = server.greet(1, "");
        assert_eq!(client.hear("scene")["scene"]["mapId"], "night-2");
        client.hear("joined");
    }
}

#[test]
fn new_overwrites_nothing_and_refuses_names_that_would_not_load() {
    let folder = Folder::new();
    folder.add_mod(
        "mine",
        &[(".luarc.json", "my own"), ("maps/strip.json", "{}")],
    );
    for (name, why) in [
        ("mine", "there already"),
        ("My Mod", "`my-mod`"),
        ("../up", "`up`"),
        ("map", "`my-map`"),
        ("race", "there already"),
        ("showcase", "there already"),
        ("strip", "there already"),
    ] {
        let ran = folder.run(&["new", name]);
        assert_eq!(ran.code, 1);
        assert_has(&ran.err, &[why]);
    }
    folder.run(&["new", "mine", "--editor"]).ok();
    assert_eq!(folder.read("mods/mine/.luarc.json"), "my own");
    for schema in folder.json("mods/mine/.vscode/settings.json")["json.schemas"]
        .as_array()
        .unwrap()
    {
        assert!(
            folder.json(&format!("mods/mine/{}", schema["url"].as_str().unwrap()))["title"]
                .is_string()
        );
    }
}

#[test]
fn pack_gives_the_same_bytes_for_the_same_files_and_refuses_a_faulty_mod() {
    let files = [
        ("main.lua", "print(1)"),
        ("LICENSE-Apache-2.0", "mine"),
        ("main.lua~", "old"),
        (".env", "secret"),
    ];
    let (first, second) = (Folder::new(), Folder::new());
    first
        .add_mod("m", &files)
        .add_mod("other", &[("main.lua", "not lua")])
        .run(&["pack", "m", "--out", "m.zip"])
        .ok();
    second.add_mod("m", &[files[1], files[0]]);
    let file = std::fs::File::options()
        .write(true)
        .open(second.path("mods/m/main.lua"))
        .unwrap();
    file.set_modified(std::time::UNIX_EPOCH).unwrap();
    second.run(&["pack", "mods/m", "--out", "m.zip"]).ok();
    let bytes = std::fs::read(first.path("m.zip")).unwrap();
    assert_eq!(bytes, std::fs::read(second.path("m.zip")).unwrap());
    assert_eq!(
        zip::ZipArchive::new(std::io::Cursor::new(bytes))
            .unwrap()
            .len(),
        3
    );

    second
        .run(&["--mods", "m.zip", "pack", "m", "--out", "again/"])
        .ok();
    assert_eq!(
        std::fs::read(second.path("again/m-0.0.0.zip")).unwrap(),
        std::fs::read(second.path("m.zip")).unwrap()
    );

    let ran = first.run(&["pack", "other", "--out", "other.zip"]);
    assert_has(&ran.err, &["other/main.lua:1"]);
    assert_eq!((ran.code, first.path("other.zip").exists()), (1, false));
}

#[test]
fn data_says_who_set_each_value() {
    let folder = Folder::new();
    let rally =
        r#"{ "vehicles": { "rally": { "extends": "sports", "size": [2, 1, 4], "mass": 900 } } }"#;
    folder.add_mod("a", &[("data/cars.json", rally)]);
    folder.add_mod(
        "b",
        &[(
            "data.lua",
            "Data.patch('vehicles', 'rally', { mass = 800 })",
        )],
    );
    let found = folder
        .run(&["data", "vehicles", "rally", "--json"])
        .ok()
        .json();
    let values = found["definitions"][0]["values"].as_array().unwrap();
    let of = |path: &str| values.iter().find(|it| it["path"] == path).unwrap();
    assert_eq!(
        [&of("mass")["value"], &of("mass")["setBy"]],
        [&json!(800.0), &json!("b/data.lua")]
    );
    assert_eq!(of("size.y")["setBy"], "a/data/cars.json");
    assert_eq!(of("topSpeed")["setBy"], "base/data/vehicles.json");
    assert_has(
        &folder.run(&["data", "gametypes", "race"]).ok().out,
        &["gravity = 9.81", " default\n"],
    );
    assert_has(&folder.run(&["data", "vehicles", "raly"]).err, &["`rally`"]);
}

#[test]
fn test_watch_runs_again_after_each_save() {
    let folder = Folder::new();
    let case = |n: u32| format!("Test.case('a', function() Test.equal(1, {n}) end)");
    folder.add_mod("m", &[("tests/a.lua", &case(2))]);
    let mut child = folder
        .command(&["test", "--watch"])
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let lines = BufReader::new(child.stdout.take().unwrap())
        .lines()
        .map(Result::unwrap);
    let mut tallies = lines.filter(|line| line.contains(" passed, "));
    let first = tallies.next();
    folder.write("mods/m/tests/a.lua", case(1));
    let second = tallies.next();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(
        [first.unwrap(), second.unwrap()],
        ["0 passed, 1 failed", "1 passed, 0 failed"]
    );
}

#[test]
fn the_teaching_mods_load_together_and_pass_their_tests() {
    let (folder, mods) = (Folder::new(), root().join("examples/mods"));
    assert_eq!(
        folder
            .run(&["check", "--mods", mods.to_str().unwrap()])
            .ok()
            .out,
        "0 errors, 0 warnings\n"
    );
    let tested = folder
        .run(&["test", "--mods", mods.to_str().unwrap()])
        .ok()
        .out;
    for entry in mods.read_dir().unwrap() {
        assert_has(
            &tested,
            &[&format!(" {}/tests/", entry.unwrap().file_name().display())],
        );
    }
}

#[test]
#[ignore = "needs lua-language-server"]
fn the_language_server_passes_a_new_mod_and_flags_a_misspelt_payload_field() {
    let folder = Folder::new();
    folder.run(&["new", "m"]).ok();
    let check = || {
        let mut command = Command::new("lua-language-server");
        command
            .args(["--check=.", "--checklevel=Warning", "--logpath"])
            .arg(folder.path("log"));
        let output = command.current_dir(folder.path("mods/m")).output().unwrap();
        (
            output.status.success(),
            String::from_utf8_lossy(&output.stdout).into_owned(),
        )
    };
    let (passed, said) = check();
    assert!(passed, "{said}");
    folder.write(
        "mods/m/maps/m.lua",
        folder
            .read("mods/m/maps/m.lua")
            .replace("e.pickupId", "e.pickupID"),
    );
    let (passed, said) = check();
    assert!(!passed);
    assert_has(&said, &["Undefined field `pickupID`"]);
}

#[test]
fn commands_work_inside_a_mods_own_folder() {
    let folder = Folder::new();
    folder.add_mod("lib", &[]).run(&["new", "m"]).ok();
    folder.write(
        "mods/m/mod.json",
        r#"{ "name": "m", "depends": { "lib": "*" } }"#,
    );
    let inside = |arguments: &[&str]| {
        let output = folder
            .command(arguments)
            .current_dir(folder.path("mods/m"))
            .output()
            .unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    assert_has(&inside(&["test"]), &["m/tests/race.lua", "\n1 passed"]);
    assert_has(&inside(&["new", "m", "--editor"]), &["is ready"]);
    folder.write("mods/m/maps/m.lua", "not lua");
    assert_has(&inside(&["check"]), &["m/maps/m.lua:1"]);
}
