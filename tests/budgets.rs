//! No script takes the match down, and each runaway is named with its file and line.

use modloom::{Library, Match, Notice, Setup};
use serde_json::json;

use crate::support::{assert_has, check, errors, library, start, state, step, with_field};

const BYSTANDER: (&str, &[(&str, &str)]) = (
    "zed",
    &[(
        "main.lua",
        "State.n = 0; Events.on('game:tick', function() State.n = State.n + 1 end)",
    )],
);

/// Runs `body`, which begins on line 2, on every tick beside a mod that counts ticks. Gives the
/// errors.
fn misbehave(body: &str) -> (Match, String) {
    let mut game = start(&[
        (
            "bad",
            &[(
                "main.lua",
                &format!("Events.on('game:tick', function()\n{body}\nend)"),
            )],
        ),
        BYSTANDER,
    ]);
    step(&mut game, 30);
    assert_eq!(state(&game, "zed"), json!({ "n": 30 }), "{body}");
    let errors = errors(&mut game).join("\n");
    (game, errors)
}

#[test]
fn endless_work_is_stopped_however_it_hides() {
    for body in [
        "while true do end",
        "while true do pcall(function() while true do end end) end",
        "while true do xpcall(function() while true do end end, function() while true do end end) end",
        "while true do coroutine.resume(coroutine.create(function() while true do end end)) end",
        "pcall(function() while true do end end)",
        "Timer.task(function() while true do end end)",
        "while true do pcall(error) end",
        "local function f() return f() + f() end; while true do pcall(f) end",
        "string.find(('a'):rep(200), ('.-'):rep(30) .. 'b')",
        "string.find(('a'):rep(4e6), ('a'):rep(1e6) .. 'b', 1, true)",
        "local t = table.create(2e6, 1); while true do table.sort(t) end",
        "table.move({}, 1, 2^31 - 2, 2)",
        "local t = table.create(1e6, 1); while true do table.insert(t, 1, 1) end",
        "local s = ('x'):rep(4e6); for i = 1, 1e9 do local _ = s .. i end",
        "local a, b = ('x'):rep(2e6) .. 'a', ('x'):rep(2e6) .. 'b'; while a < b do end",
        "local t = {}; for _ = 1, 50 do t = { t, t } end; Events.emit('bad:x', t)",
    ] {
        let (game, errors) = misbehave(body);
        assert_has(&errors, &["bad/main.lua:2:1: "]);
        assert!(
            errors.contains("`bad` ran") || errors.contains("too large to copy"),
            "{body}: {errors}"
        );
        assert!(game.script_errors() <= 10, "{body}: it was never suspended");
    }
}

#[test]
fn memory_bombs_name_the_mod_and_the_line() {
    for body in [
        "local s = ('x'):rep(1e9)",
        "local t = table.create(6e7, 0)",
        "State[#State + 1] = buffer.create(1e8)",
    ] {
        assert_has(
            &misbehave(body).1,
            &[
                "bad/main.lua:",
                "`bad` ran out of memory: its limit is 64 MiB",
            ],
        );
    }
    let found = check(library(&[(
        "bad",
        &[(
            "main.lua",
            "local t = {}\nfor i = 1, 1e9 do t[i] = ('x'):rep(1e5) .. i end",
        )],
    )]));
    assert_has(&found[0], &["bad/main.lua:2:1: `bad` ran out of memory"]);
}

#[test]
fn a_slow_leak_is_reported_at_the_quota() {
    let mut game = start(&[(
        "bad",
        &[(
            "main.lua",
            "Events.on('game:tick', function() State[#State + 1] = table.create(2^16, 0) end)",
        )],
    )]);
    step(&mut game, 60);
    assert_eq!(errors(&mut game), [""; 0]);
    step(&mut game, 10);
    assert_has(
        &errors(&mut game)[0],
        &["bad/main.lua:1:1: `bad` ran out of memory"],
    );
}

#[test]
fn garbage_alone_is_no_fault() {
    let mut game = start(&[(
        "busy",
        &[(
            "main.lua",
            "local keep = table.create(2e6, 0); Events.on('game:tick', function() keep[1] = table.create(5e4, 0) end)",
        )],
    )]);
    step(&mut game, 400);
    assert_eq!(errors(&mut game), [""; 0]);
}

#[test]
fn an_endless_top_level_or_data_lua_fails_the_load() {
    let mut budget = modloom::Budget::default();
    budget.fuel_for_loading = 1_000_000;
    for path in ["main.lua", "data.lua"] {
        let faults = modloom::Setup::new("field")
            .budget(budget)
            .start(&mut with_field(&[(
                "bad",
                &[(path, "\nwhile true do end")],
            )]));
        assert_has(
            &faults.err().unwrap().summary(),
            &[&format!("bad/{path}:2:1: `bad` ran")],
        );
    }
}

#[test]
fn deep_recursion_is_an_error_by_every_route() {
    for body in [
        "local function f() return 1 + f() end; f()",
        "local function f() return (('x'):gsub('.', f)) end; f()",
        "local function f() Timer.task(f) end; f()",
        "Mods.export('f', function() Mods.call('bad', 'f') end); Mods.call('bad', 'f')",
        "local t = {}; for _ = 1, 1e4 do t = { t } end; Game.finish(t)",
        "local t = {}; t.t = t; Hud.set('x', t)",
    ] {
        assert_has(&misbehave(body).1, &["bad/main.lua:2:1: "]);
    }
}

#[test]
fn a_mod_that_keeps_running_away_is_suspended_until_it_is_reloaded() {
    let script =
        "State.n = State.n or 0; Events.on('game:tick', function() State.n = State.n + 1 end)";
    let mut game = start(&[(
        "bad",
        &[(
            "main.lua",
            &format!("Events.on('game:tick', function() while true do end end)\n{script}"),
        )],
    )]);
    step(&mut game, 20);
    assert_eq!(
        state(&game, "bad"),
        json!({ "n": 4 }),
        "its other handler runs until the fifth strike"
    );
    let suspended = |notice: &Notice| matches!(notice, Notice::Diagnostic(it) if it.message.contains("is suspended"));
    assert_eq!(
        game.take_notices()
            .iter()
            .filter(|notice| suspended(notice))
            .count(),
        1
    );
    game.reload(&mut with_field(&[("bad", &[("main.lua", script)])]))
        .unwrap();
    step(&mut game, 20);
    assert_eq!(state(&game, "bad"), json!({ "n": 24 }));
}

#[test]
fn an_event_storm_is_charged_to_the_mod_that_began_it() {
    let chain = "Events.on('bad:x', function() Events.emit('bad:x') end); Events.emit('bad:x')";
    assert_has(&misbehave(chain).1, &["past the limit of 100 deep"]);

    let mut game = start(&[
        (
            "bad",
            &[(
                "main.lua",
                "Events.on('game:tick', function() for _ = 1, 1000 do Events.emit('bad:x') end end)",
            )],
        ),
        (
            "zed",
            &[(
                "main.lua",
                "State.n = 0; Events.on('bad:x', function() for _ = 1, 2e4 do end end); Timer.every(0, function() State.n += 1 end)",
            )],
        ),
    ]);
    step(&mut game, 30);
    assert_eq!(state(&game, "zed"), json!({ "n": 30 }));
    assert_eq!(
        errors(&mut game),
        ["bad: `bad` ran out of fuel in the handlers of the events that it caused"]
    );
}

#[test]
fn a_handler_that_hangs_does_not_take_the_emitter_with_it() {
    let mut game = start(&[
        (
            "bad",
            &[(
                "main.lua",
                "Events.on('zed:x', function() while true do end end)",
            )],
        ),
        (
            "zed",
            &[(
                "main.lua",
                "State.n = 0; Events.on('game:tick', function() State.n += 1; Events.emit('zed:x') end)",
            )],
        ),
    ]);
    step(&mut game, 30);
    assert_eq!(state(&game, "zed"), json!({ "n": 30 }));
    assert_has(
        &errors(&mut game).join("\n"),
        &["bad/main.lua:1:1: `bad` ran"],
    );
}

#[test]
fn timers_and_bodies_have_limits() {
    let found = check(library(&[(
        "bad",
        &[("main.lua", "for _ = 0, 1e5 do Timer.after(9, print) end")],
    )]));
    assert_has(&found[0], &["limit of 100000 pending timers"]);
    let (game, errors) = misbehave(
        "for i = 1, 50 do Vehicles.spawn { vehicleId = 'bike', position = { i * 3, 0, Game.tick() * 4 } } end",
    );
    assert_has(&errors, &["limit of 1000 bodies"]);
    assert_eq!(game.world().vehicles().len(), 1_000);
}

#[test]
fn a_log_flood_is_cut_short() {
    let mut game = start(&[(
        "bad",
        &[(
            "main.lua",
            "Events.on('game:tick', function() for i = 1, 500 do print(i) end end)",
        )],
    )]);
    step(&mut game, 100);
    assert_eq!(
        game.take_notices()
            .iter()
            .filter(|notice| matches!(notice, Notice::Print { .. }))
            .count(),
        1_099
    );
}

#[test]
fn the_shipped_gametypes_keep_their_budget_with_hundreds_of_bots() {
    for (map, gametype) in [
        ("foundry", "ffa"),
        ("foundry", "search_destroy"),
        ("showcase", "race"),
        ("showcase", "derby"),
    ] {
        let mut game = Setup::new(map)
            .gametype(gametype)
            .start(&mut Library::new())
            .unwrap();
        for _ in 0..300 {
            game.add_bot();
        }
        step(&mut game, 720);
        assert_eq!(errors(&mut game), [""; 0], "{gametype}");
    }
}
