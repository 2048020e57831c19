//! Mods folders as deploys and other systems really leave them.

use std::fs;

use modloom::{Library, Match, Setup};
use serde_json::json;

use crate::support::{Folder, assert_has, check, eventually, field, state, zip};
use crate::wire::Server;

/// Writes the mod `m`, with the map `field` and this version in its `State`, under a folder.
fn write_version(folder: &Folder, parent: &str, version: u32) {
    folder.write(&format!("{parent}/m/mod.json"), r#"{ "name": "m" }"#);
    folder.write(&format!("{parent}/m/maps/field.json"), field(&[]));
    folder.write(
        &format!("{parent}/m/main.lua"),
        format!("State.v = {version}"),
    );
}

fn watch(folder: &Folder) -> Match {
    let mut game = Setup::new("field").start(&mut folder.library()).unwrap();
    game.watch(folder.library()).unwrap();
    game
}

#[track_caller]
fn expect(game: &mut Match, version: u32) {
    eventually(|| {
        game.step();
        (state(game, "m")["v"] == version).then_some(())
    });
}

#[cfg(unix)]
fn swap_link(folder: &Folder, link: &str, target: &str) {
    std::os::unix::fs::symlink(target, folder.path(".new-link")).unwrap();
    fs::rename(folder.path(".new-link"), folder.path(link)).unwrap();
}

#[test]
fn reloads_go_on_after_the_folder_is_swapped_by_a_rename_or_made_again() {
    let folder = Folder::new();
    write_version(&folder, "mods", 1);
    let mut game = watch(&folder);
    write_version(&folder, "next", 2);
    fs::rename(folder.path("mods"), folder.path("old")).unwrap();
    fs::rename(folder.path("next"), folder.path("mods")).unwrap();
    expect(&mut game, 2);
    write_version(&folder, "mods", 3);
    expect(&mut game, 3);

    fs::remove_dir_all(folder.path("mods")).unwrap();
    eventually(|| {
        game.step();
        game.take_notices()
            .pop()
            .filter(|notice| matches!(notice, modloom::Notice::ReloadFailed(_)))
    });
    for version in [4, 5] {
        write_version(&folder, "mods", version);
        expect(&mut game, version);
    }
}

#[cfg(unix)]
#[test]
fn reloads_follow_a_link_that_is_swapped() {
    let folder = Folder::new();
    write_version(&folder, "release-1", 1);
    swap_link(&folder, "mods", "release-1");
    let mut game = watch(&folder);
    write_version(&folder, "release-2", 2);
    swap_link(&folder, "mods", "release-2");
    expect(&mut game, 2);
    write_version(&folder, "release-2", 3);
    expect(&mut game, 3);
}

/// Kubernetes keeps the files in a hidden folder, links each name to `..data/NAME`, and swaps the
/// link `..data`.
#[cfg(unix)]
#[test]
fn a_config_map_is_followed_whether_it_holds_the_mods_or_one_mod() {
    let folder = Folder::new();
    write_version(&folder, "mods/..2027_01", 1);
    swap_link(&folder, "mods/..data", "..2027_01");
    swap_link(&folder, "mods/m", "..data/m");
    let mut game = watch(&folder);
    for (version, name) in [(2, "..2027_02"), (3, "..2027_03")] {
        write_version(&folder, &format!("mods/{name}"), version);
        swap_link(&folder, "mods/..data", name);
        expect(&mut game, version);
    }

    let folder = Folder::new();
    write_version(&folder, "mods/m/..1", 1);
    swap_link(&folder, "mods/m/..data", "..1/m");
    for name in ["mod.json", "main.lua", "maps"] {
        swap_link(
            &folder,
            &format!("mods/m/{name}"),
            &format!("..data/{name}"),
        );
    }
    let mut game = watch(&folder);
    write_version(&folder, "mods/m/..2", 2);
    swap_link(&folder, "mods/m/..data", "..2/m");
    expect(&mut game, 2);
}

#[test]
fn a_mods_folder_that_is_made_after_play_has_started_is_seen() {
    let server = Server::run(Folder::new(), &[]);
    let mut designer = server.join(&server.token);
    assert!(!server.folder.path("mods").exists());
    server.folder.add_mod(
        "late",
        &[("main.lua", "Hud.set('sign', { text = 'here I am' })")],
    );
    designer.hear_of("hud", "here I am");
}

/// No permission keeps root out, so as root the server runs as another user.
#[cfg(unix)]
#[test]
fn a_folder_that_cannot_be_read_is_left_out() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    let folder = Folder::new();
    write_version(&folder, "mods", 1);
    for name in ["mods/lost+found", "mods/locked"] {
        fs::create_dir(folder.path(name)).unwrap();
        fs::set_permissions(folder.path(name), fs::Permissions::from_mode(0o000)).unwrap();
    }
    let arguments = ["serve", "--bind", "127.0.0.1:0"];
    let mut command = folder.command(&arguments);
    if folder.path("").metadata().unwrap().uid() == 0 {
        fs::set_permissions(folder.path(""), fs::Permissions::from_mode(0o777)).unwrap();
        fs::copy(env!("CARGO_BIN_EXE_modloom"), folder.path("modloom")).unwrap();
        command = std::process::Command::new("setpriv");
        command.args([
            "--reuid=65534",
            "--regid=65534",
            "--clear-groups",
            "./modloom",
        ]);
        command.args(arguments).current_dir(folder.path(""));
    }
    let server = Server::spawn(command, folder);
    let problems = server.report()["problems"].clone();
    assert_eq!(problems.as_array().unwrap().len(), 1, "{problems}");
    assert_has(&problems.to_string(), &["locked cannot be read"]);
    server.reports("/rooms/0/map", "field");
    for name in ["mods/lost+found", "mods/locked"] {
        fs::remove_dir(server.folder.path(name)).unwrap();
    }
}

#[test]
fn zips_from_a_mac_and_from_windows_load() {
    let (composed, decomposed) = ("brücke", "bru\u{308}cke");
    let map = format!(r#"{{ "include": ["parts/{composed}.json"] }}"#);
    let bytes = zip(&[
        ("mod.json", br#"{ "name": "m" }"#),
        (
            "main.lua",
            format!("State.v = require('lib/{composed}')").as_bytes(),
        ),
        (
            "main.lua:Zone.Identifier",
            b"[ZoneTransfer]\r\nZoneId=3\r\n",
        ),
        (&format!("lib/{decomposed}.lua"), b"return 7"),
        (&format!("maps/{decomposed}.json"), map.as_bytes()),
        (
            &format!("maps/parts/{decomposed}.json"),
            br#"{ "id": "a", "kind": "marker", "position": [0, 0, 0] }"#,
        ),
    ]);
    let folder = Folder::new();
    folder.write("mods/m.zip", bytes);
    assert_eq!(check(folder.library()), [""; 0]);
    for name in [composed, decomposed] {
        let mut game = Setup::new(name).start(&mut folder.library()).unwrap();
        assert_eq!(
            game.evaluate("m", "State.v, #Map.list()").unwrap(),
            [7.0.into(), 1.0.into()]
        );
    }
}

/// Starts a server in this process, and counts how often each map's script has run by the time it
/// is ready.
fn loads_at_the_start(folder: &Folder) -> (modloom::server::Serving, usize) {
    let loads = std::sync::Arc::new(std::sync::atomic::AtomicUsize::new(0));
    let counted = loads.clone();
    let mut server = modloom::server::Dedicated::new(
        Library::new().with_folder(folder.path("mods")),
        folder.path("data"),
    );
    server.config = folder.path("server.json");
    server.overrides.bind = Some(([127, 0, 0, 1], 0).into());
    server.setup = Setup::new("").function("Host", "count", move |_| {
        counted.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        Ok(modloom::Value::Nil)
    });
    let serving = server.start().unwrap();
    let remote = modloom::server::Remote::find(&folder.path("data")).unwrap();
    eventually(|| (remote.status().unwrap()["isChecking"] == false).then_some(()));
    (serving, loads.load(std::sync::atomic::Ordering::Relaxed))
}

#[test]
fn broken_mods_do_not_repeat_the_start() {
    let folder = Folder::new();
    folder.add_mod("maps", &[]);
    for number in 0..30 {
        folder.write(&format!("mods/maps/maps/m{number}.json"), field(&[]));
        folder.write(&format!("mods/maps/maps/m{number}.lua"), "Host.count()");
    }
    let breakages = [
        ("main.lua", "if"),
        ("main.lua", "error('no')"),
        ("data/a.json", "[]"),
        ("mod.json", "{"),
        ("tests/a.lua", "("),
    ];
    for (number, breakage) in breakages.iter().cycle().take(10).enumerate() {
        folder.add_mod(&format!("broken{number}"), &[*breakage]);
    }
    let (serving, loads) = loads_at_the_start(&folder);
    let remote = modloom::server::Remote::find(&folder.path("data")).unwrap();
    assert_eq!(
        remote.status().unwrap()["problems"]
            .as_array()
            .unwrap()
            .len(),
        10
    );
    // Each map is tried as `check` would and as its entry has it. A few more loads find the broken
    // mods.
    assert!((60..75).contains(&loads), "{loads} loads");
    remote.order(&modloom::server::Order::Stop).unwrap();
    serving.wait().unwrap();
}

/// The server bakes each of these maps to check it, and keeps only the one that it plays.
#[cfg(target_os = "linux")]
#[test]
fn maps_that_nobody_plays_do_not_stay_baked() {
    let pickup = |at| {
        format!(
            r#"{{ "id": "p{at}", "kind": "race_pickup", "pickupType": "nitro", "position": [{at}, 1, 9] }}"#
        )
    };
    let pickups = Vec::from_iter((0..2_000).map(pickup)).join(",");
    let folder = Folder::new();
    folder.add_mod("many", &[("pickups.json", &format!("[{pickups}]"))]);
    for number in 0..100 {
        folder.write(
            &format!("mods/many/maps/m{number}.json"),
            r#"{ "include": ["pickups.json"] }"#,
        );
    }
    let server = Server::serve(folder, &[]);
    server.reports("/isChecking", "false");
    assert_eq!(server.report()["problems"], json!([]));
    let status = fs::read_to_string(format!("/proc/{}/status", server.child.0.id())).unwrap();
    let kibibytes: u64 = status
        .split("RssAnon:")
        .nth(1)
        .unwrap()
        .split_whitespace()
        .next()
        .unwrap()
        .parse()
        .unwrap();
    assert!(kibibytes < 150 << 10, "{kibibytes} KiB");
    server.console("map m77");
    server.reports("/rooms/0/map", "m77");
}
