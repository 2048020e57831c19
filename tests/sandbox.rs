//! One mod for each way out of the sandbox. Each fails cleanly, and the race beside it goes on
//! unchanged.

use modloom::{Library, Match, Setup};
use serde_json::json;

use crate::support::{Folder, assert_has, check, errors, library, state, step, zip};

const VICTIM: &str = "State.secret = 7
    Events.on('mod:started', function() Storage.set('secret', 7) end)
    Mods.export('state', function() return State end)
    Events.on('game:tick', function() State.sane = ('a'):upper() == 'A' and math.floor(1.5) == 1 and leak == nil end)";

fn race(library: &mut Library) -> Match {
    let mut game = Setup::new("showcase").start(library).unwrap();
    game.add_bot();
    game
}

fn standing(game: &mut Match) -> (u64, modloom::Vec3) {
    step(game, 240);
    (
        game.world().tick().0,
        game.world().vehicles().next().unwrap().pose.translation,
    )
}

/// Runs `body` on every tick of a bot's race. Gives the errors.
fn attempt(body: &str) -> String {
    let script = format!("Events.on('game:tick', function()\n{body}\nend)");
    let manifest = r#"{ "name": "bad", "depends": { "victim": "*" } }"#;
    let mods: [(&str, &[_]); 2] = [
        ("bad", &[("mod.json", manifest), ("main.lua", &script)]),
        ("victim", &[("main.lua", VICTIM)]),
    ];
    let mut game = race(&mut library(&mods));
    assert_eq!(
        standing(&mut game),
        standing(&mut race(&mut Library::new())),
        "{body}"
    );
    assert_eq!(
        state(&game, "victim"),
        json!({ "secret": 7, "sane": true }),
        "{body}"
    );
    assert_eq!(
        game.evaluate("victim", "Storage.get('secret')").unwrap(),
        [7.0.into()],
        "{body}"
    );
    errors(&mut game).join("\n")
}

#[test]
fn each_way_out_is_an_error_at_its_line() {
    for (body, why) in [
        ("io.open('mod.json')", "nil"),
        ("os.getenv('HOME')", "nil"),
        ("dofile('main.lua')", "nil"),
        ("require('../victim/main')", "the mod"),
        ("require('lib/../../victim/main')", "the mod"),
        ("require('/victim/main')", "the mod"),
        ("loadstring('return 1')", "nil"),
        ("load(string.dump(print))", "nil"),
        ("getfenv(0)", "nil"),
        ("debug.info(2, 'f')", "nil"),
        ("string.upper = print", "readonly"),
        ("rawset(math, 'floor', print)", "readonly"),
        ("getmetatable('').__index = {}", ""),
        ("setmetatable(Events, {})", ""),
        ("getmetatable(Players.all()[1]).__index = print", ""),
        (
            "Events.emit('map:checkpoint_hit', { player = Players.all()[1] })",
            "bad:",
        ),
        ("Events.emit('race:finished')", "bad:"),
        ("Timer.after(0, 'game:finished')", "bad:"),
        ("Events.emit('bad:x', { name = 'game:finished' })", "`name`"),
        ("Test.state('victim')", "nil"),
        ("Mods.call('race', 'ranking')", "does not depend"),
        ("local t = {}; t.t = t; Events.emit('bad:x', t)", ""),
        (
            "local function f() return 1 + f() end; f()",
            "stack overflow",
        ),
    ] {
        assert_has(&attempt(body), &["bad/main.lua:2:1: ", why]);
    }
}

#[test]
fn another_mods_globals_state_and_storage_are_out_of_reach() {
    let body = "leak = 1; Mods.call('victim', 'state').secret = 0
        for _, key in ipairs { 'secret', '../victim/secret', 'victim:secret' } do
          assert(Storage.get(key) == nil); Storage.set(key, 0); Storage.delete(key)
        end";
    assert_eq!(attempt(body), "");
}

#[test]
fn storms_and_floods_leave_the_race_as_it_was() {
    let storm = "Events.on('bad:x', function() Events.emit('bad:x'); Events.emit('bad:x') end); Events.emit('bad:x')";
    assert_has(&attempt(storm), &["`bad` ran out of fuel"]);
    assert_has(
        &attempt("while true do print(('x'):rep(100)) end"),
        &["`bad` ran"],
    );
    assert_has(
        &attempt("for i = 1, 1e9 do Storage.set('k' .. i, i) end"),
        &["`bad` ran"],
    );
}

#[test]
fn bytecode_is_not_run() {
    let bytecode = mlua::chunk::Compiler::new()
        .compile("State.ran = true")
        .unwrap();
    let folder = Folder::new();
    folder
        .add_mod("bad", &[])
        .write("mods/bad/main.lua", bytecode);
    assert_has(&check(folder.library())[0], &["bad/main.lua:1:"]);
}

/// A zip of one mod, with what `more` adds.
fn zip_with(more: impl FnOnce(&mut zip::ZipWriter<std::io::Cursor<Vec<u8>>>)) -> Vec<u8> {
    let plain = std::io::Cursor::new(zip(&[("mod.json", br#"{ "name": "bad" }"#)]));
    let mut writer = zip::ZipWriter::new_append(plain).unwrap();
    more(&mut writer);
    writer.finish().unwrap().into_inner()
}

/// A zip whose 8 MiB of zeros claim, in both headers, to be `claimed` bytes.
fn bomb(claimed: u32) -> Vec<u8> {
    let mut bytes = zip_with(|zip| {
        zip.start_file("zeros.bin", zip::write::SimpleFileOptions::default())
            .unwrap();
        std::io::Write::write_all(zip, &vec![0; 0x0081_0203]).unwrap();
    });
    while let Some(at) = bytes
        .windows(4)
        .position(|word| word == 0x0081_0203_u32.to_le_bytes())
    {
        bytes[at..at + 4].copy_from_slice(&claimed.to_le_bytes());
    }
    bytes
}

#[test]
fn a_hostile_zip_that_is_dropped_in_is_refused_and_the_race_goes_on() {
    let link = zip_with(|zip| {
        zip.add_symlink(
            "main.lua",
            "../x.lua",
            zip::write::SimpleFileOptions::default(),
        )
        .unwrap()
    });
    for (bytes, why) in [
        (zip(&[("mod.json", b"{}"), ("../x.lua", b"")]), "the mod"),
        (
            zip(&[("mod.json", b"{}"), ("a\\..\\..\\x.lua", b"")]),
            "the mod",
        ),
        (link, "may not hold a link"),
        (bomb(4_000_000_000), "limit of 512 MiB"),
        (bomb(100), "cannot read it"),
    ] {
        let folder = Folder::new();
        let mut game = race(&mut Library::new());
        let refused = game
            .reload(&mut folder.write("mods/bad.zip", bytes).library())
            .unwrap_err();
        assert_has(&refused.summary(), &["bad.zip", why]);
        assert_eq!(
            standing(&mut game),
            standing(&mut race(&mut Library::new()))
        );
    }
}

#[cfg(unix)]
#[test]
fn a_link_out_of_a_folder_is_refused() {
    for (link, target) in [("main.lua", "outside/x.lua"), ("lib", "outside")] {
        let folder = Folder::new();
        folder
            .add_mod("bad", &[])
            .write("outside/x.lua", "return 1");
        std::os::unix::fs::symlink(
            folder.path(target),
            folder.path(&format!("mods/bad/{link}")),
        )
        .unwrap();
        assert_has(
            &check(folder.library())[0],
            &[&format!("bad/{link}"), "leads out of the mod"],
        );
    }
}
