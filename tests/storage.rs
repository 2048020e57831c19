//! What mods store outlives matches, processes and crashes.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use modloom::{Budget, Match, Setup, Storage};
use serde_json::{Value, json};

use crate::support::{Folder, assert_has, errors, step, with_field};
use crate::wire::Server;

fn start(setup: Setup) -> Match {
    setup
        .start(&mut with_field(&[("a", &[]), ("b", &[])]))
        .unwrap()
}

fn open(folder: &Folder) -> (Storage, Match) {
    let storage = Storage::open(&folder.path("modloom.sqlite")).unwrap();
    (storage.clone(), start(Setup::new("field").storage(storage)))
}

fn ask(game: &mut Match, name: &str, code: &str) -> Value {
    game.evaluate(name, code)
        .unwrap()
        .iter()
        .map(modloom::Value::to_json)
        .collect()
}

fn database(folder: &Folder, sql: &str) {
    rusqlite::Connection::open(folder.path("modloom.sqlite"))
        .unwrap()
        .execute_batch(sql)
        .unwrap();
}

#[test]
fn it_outlives_the_match_and_is_private_to_each_mod() {
    let folder = Folder::new();
    let (storage, mut game) = open(&folder);
    ask(
        &mut game,
        "a",
        r#"Storage.set("'; --", { n = 1 }); Storage.set("gone", 1); Storage.set("\0", 2)"#,
    );
    game.step();
    storage.flush().unwrap();
    ask(&mut game, "a", "Storage.delete('gone')");
    ask(&mut game, "b", r#"Storage.set("\0", 3)"#);
    storage.flush().unwrap();
    assert_has(
        &Storage::open(&folder.path("modloom.sqlite"))
            .err()
            .unwrap()
            .render(false),
        &["another Modloom"],
    );
    drop((storage, game));

    let (_, mut game) = open(&folder);
    let all = r#"Storage.keys(), Storage.get("\0"), Storage.get("'; --")"#;
    assert_eq!(
        ask(&mut game, "a", all),
        json!([["\0", "'; --"], 2, { "n": 1 }])
    );
    assert_eq!(ask(&mut game, "b", all), json!([["\0"], 3, null]));
}

#[test]
fn a_file_of_format_1_opens_whole() {
    let folder = Folder::new();
    database(
        &folder,
        "PRAGMA application_id = 1296846669; PRAGMA user_version = 1;
        CREATE TABLE entries (mod TEXT NOT NULL, key TEXT NOT NULL, value BLOB NOT NULL, PRIMARY KEY (mod, key));
        INSERT INTO entries VALUES ('a', 'table', x'040102016b0001'), ('a', 'number', x'01000000000000f83f'),
            ('a', 'vector', x'030000803f0000004000004040');",
    );
    let found = ask(
        &mut open(&folder).1,
        "a",
        "Storage.get('table'), Storage.get('number'), Storage.get('vector')",
    );
    assert_eq!(
        found,
        json!([{ "k": true }, 1.5, { "x": 1, "y": 2, "z": 3 }])
    );
}

#[test]
fn a_file_that_is_not_ours_or_is_newer_is_refused_and_left_alone() {
    for (sql, why) in [
        (
            "PRAGMA application_id = 1296846669; PRAGMA user_version = 2",
            "version 2 of the storage format",
        ),
        ("CREATE TABLE recipes (name)", "another program's database"),
        ("", "not a database"),
    ] {
        let folder = Folder::new();
        if sql.is_empty() {
            _ = folder.write("modloom.sqlite", "my notes")
        } else {
            database(&folder, sql)
        }
        let before = std::fs::read(folder.path("modloom.sqlite")).unwrap();
        let ran = folder.run(&["play", "--no-open", "--port", "0"]);
        assert_has(&ran.err, &["modloom.sqlite", why]);
        assert_eq!(
            (
                ran.code,
                std::fs::read(folder.path("modloom.sqlite")).unwrap()
            ),
            (1, before)
        );
    }
}

#[test]
fn a_mod_at_its_limit_is_refused_until_it_makes_room() {
    let mut budget = Budget::default();
    budget.storage = 1 << 20;
    let mut game = start(Setup::new("field").budget(budget));
    let fill = |key: &str| format!("Storage.set('{key}', ('x'):rep(6e5))");
    game.evaluate("a", &fill("one")).unwrap();
    assert_has(
        &game.evaluate("a", &fill("two")).unwrap_err(),
        &["limit of 1 MiB of storage"],
    );
    game.evaluate("b", &fill("two")).unwrap();
    game.evaluate(
        "a",
        &format!("{}; Storage.delete('one'); {}", fill("one"), fill("two")),
    )
    .unwrap();
}

#[test]
fn run_keeps_nothing() {
    let folder = Folder::new();
    let count =
        "Events.on('mod:started', function() print(Storage.get('n')); Storage.set('n', 1) end)";
    folder.add_mod("a", &[("main.lua", count)]);
    for _ in 0..2 {
        assert_has(
            &folder.run(&["run", "showcase", "--seconds", "1"]).ok().err,
            &["[a] nil"],
        );
    }
}

/// Each save of the script rewrites two large entries, and the process is killed as that goes to
/// disk.
#[test]
fn a_process_killed_while_it_writes_leaves_the_old_values_or_the_new() {
    let folder = Folder::new();
    let mut seen = Vec::new();
    for round in 1..=8 {
        let script = format!(
            "Events.on('mod:started', function()
              for _, key in ipairs {{ 'x', 'y' }} do Storage.set(key, ('{round}'):rep(4e6)) end
              print('stored')
            end)"
        );
        folder.add_mod("a", &[("main.lua", &script)]);
        let mut command = folder.command(&["play", "--no-open", "--port", "0"]);
        let mut child = command
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap() == "[a] stored"));
        // The last round ends politely, which must lose nothing.
        if round == 8 {
            std::process::Command::new("kill")
                .arg(child.id().to_string())
                .status()
                .unwrap();
            assert!(child.wait().unwrap().success());
        } else {
            std::thread::sleep(std::time::Duration::from_millis((1 << round) / 2));
            child.kill().and_then(|()| child.wait()).unwrap();
        }

        let read = "local x = Storage.get('x') or ('0'):rep(4e6)
            return x == (Storage.get('y') or ('0'):rep(4e6)) and x == x:sub(1, 1):rep(4e6), tonumber(x:sub(1, 1))";
        let found = ask(&mut open(&folder).1, "a", read);
        assert_eq!(found[0], true, "round {round} left half a write");
        let (now, before) = (
            found[1].as_u64().unwrap(),
            seen.last().copied().unwrap_or(0),
        );
        assert!(
            now == round || (now == before && round < 8),
            "{seen:?}, and then {now}"
        );
        seen.push(now);
    }
}

#[cfg(unix)]
#[test]
fn a_file_that_is_deleted_during_play_is_made_again_whole() {
    let folder = Folder::new();
    let (storage, mut game) = open(&folder);
    ask(&mut game, "a", "Storage.set('old', 1)");
    storage.flush().unwrap();
    std::fs::remove_file(folder.path("modloom.sqlite")).unwrap();
    ask(&mut game, "a", "Storage.set('new', 2)");
    storage.flush().unwrap();
    drop((storage, game));
    assert_eq!(
        ask(&mut open(&folder).1, "a", "Storage.keys()"),
        json!([["new", "old"]])
    );
}

/// Starts a match of the mods `a` and `b` on each of some threads, and lets `play` run it.
fn in_rooms(storage: &Storage, rooms: usize, play: impl Fn(usize, &mut Match) + Sync) {
    let everybody = std::sync::Barrier::new(rooms);
    std::thread::scope(|scope| {
        for room in 0..rooms {
            let (everybody, play) = (&everybody, &play);
            scope.spawn(move || {
                let mut game = start(Setup::new("field").storage(storage.clone()));
                everybody.wait();
                play(room, &mut game);
            });
        }
    });
}

#[test]
fn eight_rooms_that_add_to_one_key_lose_nothing() {
    let folder = Folder::new();
    let (storage, mut reader) = open(&folder);
    let adding = "Events.on('game:tick', function()
          local coins = Storage.get('coins') or 0
          for _ = 1, 2e4 do end
          Storage.set('coins', coins + 1)
        end)";
    in_rooms(&storage, 8, |_, game| {
        game.evaluate("a", adding).unwrap();
        step(game, 300);
        assert_eq!(errors(game), [""; 0]);
    });
    assert_eq!(
        ask(&mut reader, "a", "Storage.get('coins')"),
        json!([2_400])
    );
    storage.flush().unwrap();
    drop((storage, reader));
    assert_eq!(
        ask(&mut open(&folder).1, "a", "Storage.get('coins')"),
        json!([2_400])
    );
}

/// The handler in the first room does not return until the second room has run its ticks.
#[test]
fn a_slow_handler_holds_up_no_room_that_leaves_its_storage_alone() {
    let storage = Storage::default();
    let meeting = std::sync::Arc::new(std::sync::Barrier::new(2));
    let in_handler = meeting.clone();
    let slow = Setup::new("field")
        .storage(storage.clone())
        .function("Host", "hold", move |_| {
            in_handler.wait();
            in_handler.wait();
            Ok(modloom::Value::Nil)
        });
    let holder = std::thread::spawn(move || {
        drop(start(slow).evaluate("a", "Storage.set('n', 1); Host.hold()"))
    });
    let mut game = start(Setup::new("field").storage(storage));
    ask(
        &mut game,
        "a",
        "Events.on('game:tick', function(e) State.tick = e.tick end)",
    );
    ask(
        &mut game,
        "b",
        "Events.on('game:tick', function(e) Storage.set('n', e.tick) end)",
    );
    meeting.wait();
    step(&mut game, 60);
    assert_eq!(
        (
            ask(&mut game, "a", "State.tick"),
            ask(&mut game, "b", "Storage.get('n')")
        ),
        (json!([60]), json!([60]))
    );
    assert_eq!(errors(&mut game), [""; 0]);
    meeting.wait();
    holder.join().unwrap();
    assert_eq!(ask(&mut game, "a", "Storage.get('n')"), json!([1]));
}

#[test]
fn storage_goes_back_with_a_rewind_and_then_takes_writes() {
    let folder = Folder::new();
    let storage = Storage::open(&folder.path("modloom.sqlite")).unwrap();
    let counting = "Events.on('game:tick', function(e)
          Storage.set('n', (Storage.get('n') or 0) + 1)
          if e.tick == 100 then Storage.set('late', true) end
        end)";
    let setup = Setup::new("field").storage(storage.clone()).rewindable();
    let mut game = setup
        .start(&mut with_field(&[("a", &[("main.lua", counting)])]))
        .unwrap();
    step(&mut game, 150);
    assert_eq!(game.rewind(modloom::world::Tick(60)).unwrap().0, 60);
    let both = "Storage.get('n'), Storage.get('late')";
    assert_eq!(ask(&mut game, "a", both), json!([60, null]));
    game.rerun(false);
    step(&mut game, 5);
    assert_eq!(ask(&mut game, "a", both), json!([65, null]));
    storage.flush().unwrap();
    drop((storage, setup, game));
    assert_eq!(ask(&mut open(&folder).1, "a", both), json!([65, null]));
}

#[test]
fn a_backup_of_a_running_server_is_a_whole_storage_file() {
    let storing = "Events.on('game:tick', function(e) Storage.set('x', e.tick); Storage.set('y', e.tick) end)";
    let folder = Folder::new();
    folder
        .add_mod("a", &[("main.lua", storing)])
        .write("notes.txt", "my notes");
    let server = Server::serve(folder, &[]);
    let mut player = server.join("");
    for tick in [10, 30] {
        player.wait_for_tick(tick);
        server.console("backup modloom.sqlite");
        let found = ask(
            &mut open(&server.folder).1,
            "a",
            "Storage.get('x'), Storage.get('y')",
        );
        assert!(
            found[0] == found[1] && found[0].as_u64().unwrap() >= tick,
            "{found}"
        );
    }
    for (path, why) in [
        ("notes.txt", "it is no backup"),
        ("modloom-data/storage.sqlite", "the storage file itself"),
    ] {
        assert_has(
            &server.folder.run(&["console", "backup", path]).err,
            &[path, why],
        );
    }
    assert_eq!(server.folder.read("notes.txt"), "my notes");
}
