//! Mistakes in scripts that raise no error, and that `check` or a reload must therefore point out.

use modloom::{Match, Notice};

use crate::support::{Folder, assert_has, check, library, start, step, with_field};

fn check_script(script: &str) -> String {
    check(library(&[("m", &[("main.lua", &format!("\n{script}"))])])).join("\n")
}

#[test]
fn check_names_the_line_of_what_can_never_work() {
    for (script, expected) in [
        (
            "Commands.add('a', print, { key = 'banana' })",
            "there is no key `banana`",
        ),
        (
            "Commands.add('a', print, { key = 'h' })",
            "the key `H` already lists the keys",
        ),
        (
            "Commands.add('a', print, { key = 'r' })",
            "already has the key `R`",
        ),
        (
            "Commands.add('a', print, { key = 'G' }) Commands.add('b', print, { key = 'g' })",
            "`a` of `m` already has",
        ),
        (
            "Hud.menu('a', { options = { { label = 'a', command = 'a', key = 'Tba' } } })",
            "did you mean `Tab`?",
        ),
        (
            "Events.on('race:finish', print)",
            "did you mean `race:finished`?",
        ),
        (
            "Events.once('raec:finished', print)",
            "did you mean `race`?",
        ),
        (
            "Events.on('weather:rain', print)",
            "add `weather` to `optionalDepends`",
        ),
        (
            "Events.on('race:finished', { rang = 1 }, print)",
            "did you mean `rank`?",
        ),
        (
            "Events.on('map:race_pickup_hit', { pickupType = 'nitor' }, print)",
            "did you mean `nitro`?",
        ),
        (
            "Events.on('player:pressed', { button = 'horn' }, print)",
            "unknown button `horn` (expected one of `",
        ),
        (
            "Events.on('player:joined', { player = 'ana' }, print)",
            "this filter matches nothing",
        ),
        (
            "Events.on('player:joined', function(e) e.player:notify('lap', 2) end)",
            "`notify(text)` takes no more",
        ),
        (
            "Events.on('game:tick', function() Map.remove('a', 'b') end)",
            "`Map.remove(id)` takes no more",
        ),
    ] {
        let found = check_script(script);
        assert_has(&found, &[expected]);
        assert!(
            found.lines().all(|line| line.starts_with("m/main.lua:2:")),
            "{found}"
        );
    }
}

#[test]
fn check_also_reads_the_handlers_and_gametypes_that_it_does_not_run() {
    for (body, expected) in [
        (
            "Events.once('player:spwaned', print)",
            "did you mean `player:spawned`?",
        ),
        (
            "Events.on('race:finish', print)",
            "did you mean `race:finished`?",
        ),
        (
            "Events.on('player:pressed', { player = e.player, button = 'horn' }, print)",
            "unknown button `horn`",
        ),
        (
            "Events.on('player:pressed', { buton = e.button }, print)",
            "did you mean `button`?",
        ),
        (
            "Events.on('map:item_hit', { classname = 'item_health' }, print)",
            "write `item_health_medium`",
        ),
        (
            "Commands.add('a', function() local key = 'x y' end, { key = 'Hmoe' })",
            "did you mean `Home`?",
        ),
        (
            "Hud.menu('a', { options = { { label = 'a', command = 'a', key = 'Hmoe' } } })",
            "did you mean `Home`?",
        ),
        (
            "Timer.after(1, function(player) end, e.player)",
            "the function can use the locals around it",
        ),
    ] {
        let script = format!("Events.on('player:joined', function(e) {body} end)");
        assert_has(&check_script(&script), &["m/main.lua:2:", expected]);
    }
    let unused = [
        (
            "data/g.json",
            r#"{ "gametypes": { "g": { "script": "g.lua" } } }"#,
        ),
        ("g.lua", "Commands.add('a', print, { key = ('h'):upper() })"),
    ];
    assert_has(
        &check(library(&[("m", &unused)])).join("\n"),
        &["m/g.lua:1:", "the key `H`"],
    );
}

#[test]
fn check_passes_what_only_looks_like_those_mistakes() {
    for script in [
        "Commands.add('a', print, { key = 'F5' }) Commands.add('b', print, { key = 'Ctrl+r' })",
        "Events.on('race:*', { rank = 1 }, print) Events.on('m:anything', print)",
        "Events.on('player:joined', function(e) e.player:notify(('%s, %s'):format(1, 2)) end)",
        "local box = {} function box:notify(a, b) end box:notify(1, 2)",
        "-- player:notify(1, 2)",
        "local function f(Timer, name) Timer.cancel(1, 2) Events.on('race:' .. name, print) end",
    ] {
        assert_eq!(check_script(script), "", "{script}");
    }
}

#[test]
fn a_mod_that_declares_its_events_has_them_checked_on_both_sides() {
    let manifest = (
        "mod.json",
        r#"{ "name": "ball", "events": { "ball:goal": { "fields": ["team"] } } }"#,
    );
    let check_both = |emitter: &str, listener: &str| {
        let emitter = format!("Events.on('mod:started', function() {emitter} end)");
        check(library(&[
            ("ball", &[manifest, ("main.lua", &emitter)]),
            ("fan", &[("main.lua", listener)]),
        ]))
        .join("\n")
    };
    assert_eq!(
        check_both(
            "Events.emit('ball:goal', { team = 1 })",
            "Events.on('ball:goal', { team = 1 }, print)"
        ),
        ""
    );
    assert_has(
        &check_both("Events.emit('ball:gaol')", ""),
        &["ball/main.lua:1:", "did you mean `ball:goal`?"],
    );
    assert_has(
        &check_both("Timer.after(1, 'ball:goal', { side = 1 })", ""),
        &["does not declare the field `side`"],
    );
    assert_has(
        &check_both("", "Events.on('ball:foul', print)"),
        &["fan/main.lua:1:", "unknown event `ball:foul`"],
    );

    let folder = Folder::new();
    folder.add_mod(
        "ball",
        &[(
            "mod.json",
            r#"{ "name": "ball", "events": { "goal": {} } }"#,
        )],
    );
    assert_has(
        &check(folder.library()).join("\n"),
        &["ball/mod.json:1:31", "under its own name"],
    );
}

fn warnings_of_reload(game: &mut Match, script: &str) -> Vec<String> {
    game.take_notices();
    game.reload(&mut with_field(&[(
        "m",
        &[(
            "main.lua",
            &format!("{script} -- {}", game.world().tick().0),
        )],
    )]))
    .unwrap();
    step(game, 1);
    let warning = |notice| {
        if let Notice::Diagnostic(it) = notice {
            Some(it.summary())
        } else {
            None
        }
    };
    game.take_notices()
        .into_iter()
        .filter_map(warning)
        .collect()
}

#[test]
fn a_reload_says_when_it_ends_a_timer_or_makes_a_second_copy() {
    let once = "Events.on('mod:started', { reloaded = false }, function()";
    let always = "Events.on('mod:started', function()";
    let pickup = "Map.add { kind = 'race_pickup', pickupType = 'nitro', position = { 0, 1, -9 } }";
    let car = "Vehicles.spawn { vehicleId = 'bike', position = { 0, 0, -9 } }";
    for (handler, body, expected) in [
        (
            once,
            "Timer.after(9, print)",
            Some("the reload ended 1 pending timer of `Timer.after`"),
        ),
        (
            always,
            pickup,
            Some("made a second copy of this race_pickup"),
        ),
        (always, car, Some("made a second copy of this vehicle")),
        (
            always,
            "Timer.after(9, 'm:close')",
            Some("made a second copy of this timer `m:close`"),
        ),
        (once, "Timer.after(9, 'm:close')", None),
        (once, pickup, None),
        (
            "Timer.task(function()",
            car,
            Some("made a second copy of this vehicle"),
        ),
        (
            always,
            "Map.add { id = 'gate', kind = 'marker', position = { 0, 0, 0 } }",
            Some("{ reloaded = false }"),
        ),
        (always, "Timer.every(9, print)", None),
        ("Timer.every(9, function()", "", None),
    ] {
        let script = format!("{handler}\n{body}\nend)");
        let mut game = start(&[("m", &[("main.lua", &script)])]);
        step(&mut game, 1);
        let warnings = warnings_of_reload(&mut game, &script);
        assert_eq!(
            warnings.len(),
            usize::from(expected.is_some()),
            "{script}: {warnings:?}"
        );
        if let Some(expected) = expected {
            assert_has(&warnings[0], &["m/main.lua:2:", expected]);
        }
    }
}

#[test]
fn tables_and_functions_have_the_same_text_in_every_run() {
    let folder = Folder::new();
    let script = "local t = { 1, name = 'a' } print(t) print(tostring(t), print, `{t}`, coroutine.create(print))";
    folder.add_mod("m", &[("main.lua", script)]);
    let log = || {
        folder
            .run(&["run", "showcase", "--seconds", "0.1"])
            .ok()
            .err
    };
    let first = log();
    assert_has(
        &first,
        &[
            r#"{1, name = "a"}"#,
            "table: 0x0000000000000001\tfunction: 0x0000000000000002",
        ],
    );
    assert_eq!(first, log());
}
