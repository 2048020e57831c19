//! Saving files under a running match. What a reload keeps and replaces is tested in
//! `mods/base/tests/reload.lua`.

use std::fs;

use modloom::{Match, Notice, Setup};
use serde_json::json;

use crate::support::{Folder, assert_has, eventually, field, start, state, step, with_field, zip};

struct Watched {
    folder: Folder,
    game: Match,
}

impl Watched {
    fn start(folder: Folder) -> Self {
        folder.add_mod("ground", &[("maps/field.json", &field(&[]))]);
        let mut game = Setup::new("field").start(&mut folder.library()).unwrap();
        game.watch(folder.library()).unwrap();
        Self { folder, game }
    }

    /// Steps until a reload has been tried, and gives the mods that changed or the errors.
    #[track_caller]
    fn reload(&mut self) -> Result<String, String> {
        eventually(|| {
            self.game.step();
            self.game
                .take_notices()
                .into_iter()
                .find_map(|notice| match notice {
                    Notice::Reloaded { mods, .. } => Some(Ok(mods.join(" "))),
                    Notice::ReloadFailed(faults) => Some(Err(faults.summary())),
                    _ => None,
                })
        })
    }

    /// Expects one reload, which leaves `State.v` of the mod `m` at `version`.
    #[track_caller]
    fn expect(&mut self, version: u32) {
        assert_eq!(self.reload(), Ok("m".into()));
        assert_eq!(state(&self.game, "m")["v"], version);
    }
}

#[test]
fn each_way_of_saving_is_one_reload_and_an_editors_own_files_are_none() {
    let folder = Folder::new();
    folder.add_mod("m", &[("main.lua", "State.v = 0; State.loads = 1")]);
    let mut watched = Watched::start(folder);
    let script = |version: &str| format!("State.v = {version}; State.loads += 1");

    watched.folder.write("mods/m/main.lua", script("1"));
    watched.expect(1);
    for junk in [
        ".main.lua.swp",
        "main.lua~",
        "main.lua.bak",
        "#main.lua#",
        ".#main.lua",
        "4913",
        ".git/x.json",
    ] {
        watched.folder.write(&format!("mods/m/{junk}"), "not Lua");
    }
    watched.folder.write("mods/m/main.lua.tmp", script("2"));
    fs::rename(
        watched.folder.path("mods/m/main.lua.tmp"),
        watched.folder.path("mods/m/main.lua"),
    )
    .unwrap();
    watched.expect(2);
    watched
        .folder
        .write("mods/m/new/deep/v.lua", "return 3")
        .write("mods/m/main.lua", script("require('new/deep/v')"));
    watched.expect(3);
    watched.folder.write("mods/m/new/deep/v.lua", "return 4");
    watched.expect(4);
    assert_eq!(state(&watched.game, "m")["loads"], 5);
}

#[cfg(unix)]
#[test]
fn a_mod_behind_a_link_is_watched() {
    let folder = Folder::new();
    folder
        .write("elsewhere/m/mod.json", r#"{ "name": "m" }"#)
        .write("elsewhere/m/main.lua", "")
        .write("mods/.keep", "");
    std::os::unix::fs::symlink(folder.path("elsewhere/m"), folder.path("mods/m")).unwrap();
    let mut watched = Watched::start(folder);
    watched.folder.write("elsewhere/m/main.lua", "State.v = 1");
    watched.expect(1);
}

#[test]
fn a_folder_can_be_added_replaced_and_removed() {
    let mut watched = Watched::start(Folder::new());
    let stage = |folder: &Folder, version: u32| {
        folder
            .write("staged/mod.json", r#"{ "name": "m" }"#)
            .write("staged/main.lua", format!("State.v = {version}"));
        drop(fs::rename(folder.path("mods/m"), folder.path("old")));
        fs::rename(folder.path("staged"), folder.path("mods/m")).unwrap();
    };
    for version in 1..=2 {
        stage(&watched.folder, version);
        watched.expect(version);
    }
    watched.folder.write("mods/m/main.lua", "State.v = 3");
    watched.expect(3);
    fs::rename(watched.folder.path("mods/m"), watched.folder.path("gone")).unwrap();
    assert_eq!(watched.reload(), Ok("m".into()));
    assert!(watched.game.state("m").is_err());
}

#[test]
fn a_zip_of_the_same_size_and_time_is_new_code_and_half_a_zip_is_not() {
    let pack = |version: u32| {
        zip(&[
            ("mod.json", br#"{ "name": "m" }"#),
            ("main.lua", format!("State.v = {version}").as_bytes()),
        ])
    };
    let folder = Folder::new();
    folder.write("mods/m.zip", pack(1));
    let stamp = fs::metadata(folder.path("mods/m.zip"))
        .unwrap()
        .modified()
        .unwrap();
    let mut watched = Watched::start(folder);
    watched.folder.write("m.zip", pack(2));
    fs::File::options()
        .write(true)
        .open(watched.folder.path("m.zip"))
        .unwrap()
        .set_modified(stamp)
        .unwrap();
    fs::rename(
        watched.folder.path("m.zip"),
        watched.folder.path("mods/m.zip"),
    )
    .unwrap();
    watched.expect(2);

    watched.folder.write("mods/m.zip", &pack(3)[..100]);
    assert_has(
        &watched.reload().unwrap_err(),
        &["m.zip: cannot read the zip"],
    );
    assert_eq!(state(&watched.game, "m")["v"], 2);
    watched.folder.write("mods/m.zip", pack(3));
    watched.expect(3);
}

#[test]
fn a_broken_map_changes_nothing_and_its_mending_takes_effect() {
    let mut watched = Watched::start(Folder::new());
    let pickup =
        r#"{ "id": "n", "kind": "race_pickup", "pickupType": "TYPE", "position": [0, 1, 0] }"#;
    let player = watched.game.join("ana", "ana");
    watched.folder.write(
        "mods/ground/maps/field.json",
        field(&[&pickup.replace("TYPE", "nitr")]),
    );
    assert_has(
        &watched.reload().unwrap_err(),
        &["ground/maps/field.json:4:53: unknown race pickup type `nitr`"],
    );
    watched.folder.write(
        "mods/ground/maps/field.json",
        field(&[&pickup.replace("TYPE", "nitro")]),
    );
    assert_eq!(watched.reload(), Ok("ground".into()));
    assert_eq!(watched.game.world().vehicle_of(player).unwrap().nitro, 1.0);
}

#[test]
fn a_call_reaches_the_newest_code_and_only_the_edited_mod_is_reloaded() {
    let caller = [
        ("mod.json", r#"{ "name": "b", "depends": { "a": "*" } }"#),
        (
            "main.lua",
            "Events.on('game:tick', function() State.got = Mods.call('a', 'get') end)",
        ),
    ];
    let exporter = |value: u32| format!("Mods.export('get', function() return {value} end)");
    let mut game = start(&[("a", &[("main.lua", &exporter(1))]), ("b", &caller)]);
    assert_eq!(
        game.reload(&mut with_field(&[
            ("a", &[("main.lua", &exporter(2))]),
            ("b", &caller)
        ]))
        .unwrap(),
        ["a".into()]
    );
    step(&mut game, 1);
    assert_eq!(state(&game, "b"), json!({ "got": 2 }));
}

#[test]
fn a_failed_reload_undoes_what_it_did_to_other_mods() {
    let register = "State.names = State.names or {}; Mods.export('add', function(name) State.names[name] = true; Timer.every(0, error) end)";
    let dependent = ("mod.json", r#"{ "name": "b", "depends": { "a": "*" } }"#);
    let mut game = start(&[("a", &[("main.lua", register)]), ("b", &[dependent])]);
    let broken = ("main.lua", "Mods.call('a', 'add', 'b'); error('late')");
    game.reload(&mut with_field(&[
        ("a", &[("main.lua", register)]),
        ("b", &[dependent, broken]),
    ]))
    .unwrap_err();
    step(&mut game, 3);
    assert_eq!(
        (state(&game, "a"), game.script_errors()),
        (json!({ "names": {} }), 0)
    );
}

#[test]
fn five_hundred_reloads_leave_timers_entities_and_memory_flat() {
    let script = |version: u32| {
        format!(
            "State.v = {version}; local junk = table.create(1000, 0)
            Timer.every(1, function() junk[1] = 1 end); Timer.after(60, 'm:late'); Timer.task(function() Timer.wait(99) end)
            Map.add {{ id = 'car', kind = 'vehicle', vehicleId = 'bike', position = {{ {version} % 2, 0, 9 }} }}
            Map.add {{ id = 'p' .. {version}, kind = 'race_pickup', pickupType = 'nitro', position = {{ 0, 1, 0 }} }}"
        )
    };
    let mut game = start(&[("m", &[("main.lua", &script(1_000))])]);
    let mut footprints = Vec::new();
    for version in 1_001..=1_500 {
        game.reload(&mut with_field(&[("m", &[("main.lua", &script(version))])]))
            .unwrap();
        game.step();
        footprints.extend(
            (version % 250 == 0).then(|| (game.footprint(), game.world().vehicles().len())),
        );
    }
    assert_eq!(footprints[0], footprints[1]);
    assert_eq!((footprints[0].0.0, footprints[0].1), (3, 1));
}

/// Copying this takes longer than a tick waits at first.
#[test]
fn a_large_state_still_reloads() {
    let script = |version| format!("State.v = {version}; State.records = State.records or {{}}");
    let folder = Folder::new();
    folder.add_mod(
        "m",
        &[(
            "main.lua",
            &(script(1) + "; for i = 1, 4e5 do State.records[i] = { x = i } end"),
        )],
    );
    let mut watched = Watched::start(folder);
    watched.folder.write("mods/m/main.lua", script(2));
    assert_eq!(watched.reload(), Ok("m".into()));
    assert_eq!(
        watched
            .game
            .evaluate("m", "State.v, #State.records")
            .unwrap(),
        [2.0.into(), 4e5.into()]
    );
}
