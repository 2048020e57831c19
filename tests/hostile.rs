//! Scripts that are made to be costly. The benchmark `hostile` times the same ones, and many more.

use modloom::world::Command;
use modloom::{Library, Match, Notice, Setup};
use serde_json::json;

use crate::costly_scripts::Generator;
use crate::support::{assert_has, errors, field, package, start, state, step, with_field};

#[test]
fn no_generated_script_stops_the_match_or_another_mod() {
    let generator = Generator::new();
    let mut stopped = 0;
    for seed in (0..generator.round()).step_by(7) {
        let costly = generator.script(seed);
        let mut game = match costly.start() {
            Ok(game) => game,
            Err(faults) => {
                assert_has(&faults.summary(), &["bad"]);
                continue;
            }
        };
        step(&mut game, 20);
        assert_eq!(
            state(&game, "bystander"),
            json!({ "ticks": 20 }),
            "{}",
            costly.title
        );
        for usage in game.usage() {
            assert!(
                usage.memory <= 128 << 20,
                "{}: {} bytes",
                costly.title,
                usage.memory
            );
            assert!(
                !usage.suspended || usage.package.starts_with("bad"),
                "{}: {}",
                costly.title,
                usage.package
            );
            stopped += u32::from(usage.suspended);
        }
    }
    assert!(
        stopped >= 10,
        "only {stopped} scripts were costly enough to be stopped"
    );
}

fn suspended(game: &Match) -> Vec<String> {
    game.usage()
        .into_iter()
        .filter(|usage| usage.suspended)
        .map(|usage| usage.package.to_string())
        .collect()
}

/// Steps until a mod is suspended, for five seconds of the match at most. Gives the errors.
fn until_suspended(game: &mut Match) -> String {
    for _ in 0..300 {
        game.step();
        if !suspended(game).is_empty() {
            return errors(game).join("\n");
        }
    }
    panic!("no mod was suspended: {:?}", errors(game));
}

const PARKING: &str = "Events.on('mod:started', function()
      State.car = Vehicles.spawn { vehicleId = 'sedan', position = { 50, 0, 0 } }
    end)";

#[test]
fn a_mod_that_heaps_up_bodies_is_named_and_loses_them() {
    for spawn in [
        "Vehicles.spawn { vehicleId = 'sedan', position = at }",
        "Characters.spawn { position = at }",
    ] {
        let script = format!(
            "local at = {{ 0, 0, 9 }}; Events.on('mod:started', function() for _ = 1, 1000 do {spawn} end end)"
        );
        let mut game = start(&[
            ("bad", &[("main.lua", &script)]),
            ("good", &[("main.lua", PARKING)]),
        ]);
        assert_has(&until_suspended(&mut game), &["`bad`", "tick rate"]);
        assert_eq!(suspended(&game), ["bad"]);
        step(&mut game, 1);
        assert_eq!(
            (
                game.world().vehicles().len(),
                game.world().characters().count()
            ),
            (1, 0)
        );
        assert_eq!(
            game.evaluate("good", "State.car:exists()").unwrap(),
            [true.into()]
        );
    }
}

#[test]
fn a_mod_whose_triggers_swamp_the_match_loses_them() {
    let script = "for _ = 1, 30000 do Map.add { kind = 'marker', position = { 0, 0, 0 }, scale = { 2000, 2000, 2000 } } end";
    let mut game = start(&[
        ("bad", &[("main.lua", script)]),
        ("good", &[("main.lua", PARKING)]),
    ]);
    for number in 0..8 {
        game.join("driver", &number.to_string());
    }
    assert_has(&until_suspended(&mut game), &["`bad`"]);
    assert_eq!(suspended(&game), ["bad"]);
    assert_eq!(
        game.evaluate("good", "#Map.list('marker')").unwrap(),
        [0.0.into()]
    );
}

#[test]
fn long_strings_cannot_hold_a_tick() {
    let strings = "local a, b = ('a'):rep(4e6) .. 'a', ('a'):rep(4e6) .. 'b'";
    for (body, why) in [
        (
            "string.match(('a'):rep(2e5), '[' .. ('b'):rep(2e5) .. 'a]*')".into(),
            "pattern",
        ),
        (
            "local t = {}; for i = 1, 4e4 do t[i] = i % 2 == 0 and a or b end; table.sort(t)"
                .into(),
            "`bad` ran",
        ),
        ("x = a < b\n".repeat(20_000), "`bad` ran"),
        ("x = ('a'):rep(1e7)".into(), "8 MiB"),
        ("x = a .. b .. a".into(), "8 MiB"),
    ] {
        let script: String =
            format!("{strings}; local x\nEvents.on('game:tick', function()\n{body}\nend)");
        let mut game = start(&[("bad", &[("main.lua", &script)])]);
        step(&mut game, 1);
        assert_has(&errors(&mut game).join("\n"), &["bad/main.lua:", why]);
    }
}

#[test]
fn the_timers_of_many_mods_are_spread_over_ticks_and_none_is_lost() {
    let script = "Timer.after(0.5, function() for _ = 1, 3e6 do end; State.tick = Game.tick() end)";
    let names: Vec<String> = (0..20).map(|number| format!("m{number}")).collect();
    let mut library =
        Library::new().with_mod(package("ground", &[("maps/field.json", &field(&[]))]));
    for name in &names {
        library = library.with_mod(package(name, &[("main.lua", script)]));
    }
    let mut game = Setup::new("field").start(&mut library).unwrap();
    step(&mut game, 60);
    let ticks: Vec<u64> = names
        .iter()
        .map(|name| state(&game, name)["tick"].as_u64().unwrap())
        .collect();
    for tick in &ticks {
        assert!(
            ticks.iter().filter(|other| *other == tick).count() <= 8,
            "{ticks:?}"
        );
    }
    assert_eq!(errors(&mut game), [""; 0]);
}

#[test]
fn the_mod_that_takes_a_room_past_its_memory_is_stopped() {
    let hoard = |size: &str| {
        format!(
            "local kept = {{}}; Timer.every(0, function() kept[Game.tick() % 50] = buffer.create({size}) end)"
        )
    };
    let mut budget = modloom::Budget::default();
    budget.room_memory = 48 << 20;
    let mut library = with_field(&[
        ("large", &[("main.lua", &hoard("9e5"))]),
        ("small", &[("main.lua", &hoard("2e5"))]),
    ]);
    let mut game = Setup::new("field")
        .budget(budget)
        .start(&mut library)
        .unwrap();
    assert_has(&until_suspended(&mut game), &["`large`", "48 MiB"]);
    step(&mut game, 100);
    assert_eq!(suspended(&game), ["large"]);
}

#[test]
fn a_screen_has_a_limit_for_each_mod() {
    let script = "Events.on('game:tick', function(e) for i = 1, 100 do Hud.set(e.tick .. ' ' .. i, { text = i }) end end)";
    let mut game = start(&[("bad", &[("main.lua", script)])]);
    step(&mut game, 20);
    assert_has(&errors(&mut game)[0], &["limit of 1000 HUD entries"]);
    assert_eq!(game.hud(None).as_array().unwrap().len(), 1_000);
}

/// Each runs in one call, with the fuel that a mod has saved up, and says whether its result is
/// right.
#[test]
fn a_built_in_that_takes_a_range_costs_only_that_range() {
    let values = "text, accents = ('some words\\n'):rep(11000), ('é'):rep(8000)
        long, big, list = ('é'):rep(1e6), buffer.create(1e6), table.create(1e6, 1)";
    for case in [
        "local at, n = 1, 0; while true do local e = text:find('\\n', at, true); if not e then break end; at = e + 1; n += 1 end; return n == 11000",
        "local n = 0; for i = 1, 8000 do n = utf8.offset(accents, i) end; return n == 15999",
        "for i = 0, 1999 do buffer.fill(big, i * 16, 7, 16) end; return buffer.readu8(big, 31999) == 7",
        "local n = 0; for i = 1, 12000 do n += select('#', table.unpack(list, i, i + 2)) end; return n == 36000",
        "local n = 0; for i = 1, 12000 do n += select('#', unpack(list, i, i + 2)) end; return n == 36000",
        "local at, n = 1, 0; for _ = 1, 11000 do at = text:find('%s', at) + 1; n += 1 end; return at == 60501",
        "local n = 0; for i = 1, 11000 do n += #text:match('^%a*', i * 11 - 10) end; return n == 44000",
        "local n = 0; for line in text:gmatch('[^\\n]+') do n += 1 end; return n == 11000",
        "local n = 0; for i = 1, 12000 do n += #long:sub(i, i + 3) end; return n == 48000",
        "local n = 0; for i = 1, 12000 do n += select('#', long:byte(i, i + 3)) end; return n == 48000",
        "local n = 0; for i = 1, 12000 do n += string.unpack('B', long, i * 2 - 1) end; return n == 12000 * 195",
        "local n = 0; for i = 1, 12000 do n += utf8.len(long, i * 2 - 1, i * 2 + 2) end; return n == 24000",
        "local n = 0; for i = 1, 12000 do n += utf8.codepoint(long, i * 2 - 1) end; return n == 12000 * 233",
        "local n = 0; for i = 1, 12000 do n = utf8.offset(long, 2, i * 2 - 1) end; return n == 24001",
        "local n = 0; for _ in utf8.codes(long) do n += 1; if n == 12000 then break end end; return n == 12000",
        "for i = 1, 12000 do buffer.copy(big, i * 16, big, 0, 16) end; return true",
        "for i = 1, 12000 do buffer.writestring(big, i * 4, long, 4) end; return buffer.readstring(big, 4, 2) == 'é'",
        "local n = 0; for i = 1, 12000 do n += #buffer.readstring(big, i, 4) end; return n == 48000",
        "local n = 0; for i = 1, 12000 do n += #table.concat(list, ',', i, i + 2) end; return n == 60000",
        "local to = {}; for i = 1, 12000 do table.move(list, i, i + 2, 1, to) end; return #to == 3",
        "local n = 0; for i = 1, 12000 do n = table.find(list, 1, i) end; return n == 12000",
        "for _ = 1, 12000 do table.insert(list, #list - 1, 2); table.remove(list, #list - 2) end; return #list == 1e6",
        "local n = 0; for _ = 1, 12000 do n += #('%.3s'):format(long) end; return n == 36000",
    ] {
        let script = format!(
            "{values}\nTimer.after(1, function() State.isRight = (function() {case} end)() end)"
        );
        let mut game = start(&[("m", &[("main.lua", &script)])]);
        step(&mut game, 61);
        assert_eq!(
            (errors(&mut game), state(&game, "m")),
            (vec![], json!({ "isRight": true })),
            "{case}"
        );
    }
}

/// The runtime has faster versions of these two, which must give what Luau's own give.
#[test]
fn plain_searches_and_character_offsets_agree_with_luau() {
    let body = r#"local results, seed = {}, 7
        local function random(n) seed = (seed * 1103515245 + 12345) % 2^31; return seed // 2^8 % n end
        for _ = 1, 300 do
          local parts = {}
          for i = 1, random(400) do parts[i] = ({ 'a', 'b', 'é', '€', '\128', '.' })[random(6) + 1] end
          local text = table.concat(parts)
          local position = ({ 1, -1, #text + 1, #text + 2, random(#text + 1), -random(#text + 1) })[random(8) + 1]
          local steps = random(2 * #parts + 9) - #parts - 4
          local isAccepted, found = pcall(utf8.offset, text, steps, position)
          local first, last = text:find(({ 'ab', '.', '', 'é€a' })[random(4) + 1], position, true)
          table.insert(results, `{isAccepted and found} {first} {last}`)
        end
        return table.concat(results, ', ')"#;
    let expected: String = mlua::Lua::new().load(body).eval().unwrap();
    let script = format!("State.results = (function() {body} end)()");
    assert_eq!(
        state(&start(&[("m", &[("main.lua", &script)])]), "m")["results"],
        expected
    );
}

/// Interrupts are put between instructions, which moves every jump. The same code must give the
/// same results without.
#[test]
fn code_does_the_same_with_its_interrupts() {
    let body = "local t, n, s = { a = 1, 2, 3 }, 0, ''
        local function sum(...) local all = 0; for _, v in { ... } do all += v end; return all, select('#', ...) end
        local function pass(...) return math.max(...), sum(...) end
        for i = 1, 40 do
          n += t.a * i % 7 - t[1] // 2 + t[2] ^ 2 + #t
          if n % 3 == 0 or (i > 5 and not (n < i)) then n += 1; continue elseif i == 39 then break end
          local flag = n > 100 and i ~= 20
          s ..= (flag and 'y' or 'n') .. tostring(i < 10) .. math.floor(n / 3) .. string.byte('abc', i % 3 + 1)
          repeat n -= 1; t.a = (t.a + n) % 5 until n % 4 == 0
          for k, v in ipairs { sum(i, n, t.a) } do n += k * v % 11 end
          n += select(2, pass(i, n % 9, bit32.band(n, 15), math.clamp(n, 1, 5))) % 13
          n += select('#', pcall(pass, sum(i, n))) + select(2, xpcall(sum, print, i, n % 3))
          while n > 500 do n = n // 2 + (if i % 2 == 0 then 1 else 2) end
        end
        return s .. n";
    let expected: String = mlua::Lua::new().load(body).eval().unwrap();
    let script = format!("local function run() {body} end; State.compiled = run()");
    let mut game = start(&[("m", &[("main.lua", &script)])]);
    assert_eq!(state(&game, "m")["compiled"], expected);
    assert_eq!(game.evaluate("m", body).unwrap()[0].to_json(), expected);
}

#[test]
fn a_history_that_is_too_large_keeps_fewer_keyframes_and_says_so() {
    let records = "State.records = State.records or {}
        for i = #State.records + 1, 1e5 do State.records[i] = { id = i } end
        Timer.every(0.5, function() for _, it in ipairs(State.records) do it.id += 1 end end)";
    let mut game = Setup::new("field")
        .rewindable()
        .start(&mut with_field(&[("m", &[("main.lua", records)])]))
        .unwrap();
    step(&mut game, 1_800);
    let timeline = game.timeline();
    assert!(
        (2..15).contains(&timeline.keyframes.len()),
        "{:?}",
        timeline.keyframes
    );
    assert!(timeline.shortfall.is_some());
    let says_so = |notice: &Notice| matches!(notice, Notice::Diagnostic(it) if it.message.contains("fewer keyframes"));
    assert_eq!(
        game.take_notices()
            .iter()
            .filter(|notice| says_so(notice))
            .count(),
        1
    );
    let landed = game.rewind(timeline.keyframes[1]).unwrap();
    assert_eq!(state(&game, "m")["records"][0]["id"], 1 + landed.0 / 30);
}

#[test]
fn a_flood_of_payloads_does_not_swell_a_recording() {
    let script = "local noise = {}; for i = 1, 5000 do noise[i] = math.random(1e9) end
        Events.on('game:tick', function(e) noise[1] = e.tick; Events.emit('m:noise', { noise = noise }) end)";
    let folder = crate::support::Folder::new();
    let mut game = Setup::new("field")
        .record()
        .start(&mut with_field(&[("m", &[("main.lua", script)])]))
        .unwrap();
    game.record_to(&folder.path("r.mlrec")).unwrap();
    step(&mut game, 600);
    game.stop_recording().unwrap();
    let recording = modloom::Recording::open(&folder.path("r.mlrec")).unwrap();
    let events: Vec<&str> = recording
        .events()
        .map(|(_, text)| text)
        .filter(|text| text.contains("m:noise"))
        .collect();
    assert_eq!(events.len(), 600);
    assert!(events.iter().map(|text| text.len()).sum::<usize>() < 5 << 20);
    assert!(
        events[0].contains("\"noise\":[")
            && events.iter().any(|text| text.contains("\"omitted\":true"))
    );
}

#[test]
fn a_moved_trigger_that_is_put_back_fires_where_it_was_authored() {
    let script = r#"
        Map.add { id = "gate", kind = "marker", position = { 40, 1, 0 }, scale = { 6, 6, 6 } }
        Events.on("map:marker_hit", function(e) State.hit = e.markerId end)"#;
    let mut game = start(&[("m", &[("main.lua", script)])]);
    let spawn_at = |game: &mut Match, x: i32| {
        let code = format!("Vehicles.spawn {{ vehicleId = 'sedan', position = {{ {x}, 1, 0 }} }}");
        game.evaluate("m", &code).unwrap();
        step(game, 5);
    };
    game.evaluate("m", "Map.move('gate', { position = { -40, 1, 0 } })")
        .unwrap();
    step(&mut game, 120);

    // The eviction of a mod uses this command.
    game.apply(Command::ResetElements(vec!["gate".into()]))
        .unwrap();
    spawn_at(&mut game, -40);
    assert_eq!(state(&game, "m")["hit"], json!(null));
    spawn_at(&mut game, 40);
    assert_eq!(state(&game, "m")["hit"], "gate");
}
