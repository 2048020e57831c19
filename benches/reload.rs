//! Loading many mods, and what a saved file costs a running match.
//!
//! `cargo bench --bench reload -- [pickups]`

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use modloom::{Library, Match, Notice, Setup};

/// As in the binary.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const MODS: usize = 200;
const SAVES: usize = 20;
const TICK: Duration = Duration::from_micros(16_667);

/// A script of about `lines` lines, in functions of ten, with 100 records in `State`.
fn script(lines: usize, version: usize) -> String {
    let function = |n: usize| {
        format!(
            "function rules.rule{n}(record, amount)\n  local total = record.score + amount * {n}\n  if total > 1000 then\n    \
             total = math.min(total, 5000) / 2\n  elseif record.name == 'p{n}' then\n    record.notes[#record.notes + 1] = total\n  \
             end\n  record.score = total\n  return ('%s: %d'):format(record.name, total)\nend\n"
        )
    };
    let functions: String = (0..lines / 10).map(function).collect();
    format!(
        "local rules = {{ version = {version} }}\n{functions}
        for i = 1, 100 do State[i] = State[i] or {{ name = 'p' .. i, score = i, notes = {{}} }} end
        Events.on('map:checkpoint_hit', function(e) rules.rule0(State[1], 1) end)"
    )
}

fn write(folder: &Path, path: &str, text: &str) {
    let path = folder.join(path);
    fs::create_dir_all(path.parent().expect("it is in a mod"))
        .and_then(|()| fs::write(path, text))
        .expect("it writes");
}

fn report(what: &str, mut times: Vec<Duration>) {
    times.sort();
    println!(
        "{what}: median {:.1?}, worst {:.1?}",
        times[times.len() / 2],
        times[times.len() - 1]
    );
}

/// Plays in real time until a reload has taken effect. Gives the longest tick.
fn play_until_reloaded(game: &mut Match, expected: &[&str]) -> Duration {
    let mut longest = Duration::ZERO;
    loop {
        let began = Instant::now();
        game.step();
        longest = longest.max(began.elapsed());
        match &*game.take_notices() {
            [] => {}
            [Notice::Reloaded { mods, .. }]
                if mods.iter().all(|name| expected.contains(&&**name)) =>
            {
                return longest;
            }
            other => panic!("expected a reload of {expected:?}: {other:?}"),
        }
        std::thread::sleep(TICK.saturating_sub(began.elapsed()));
    }
}

/// Saves the map file of 10,000 pickups with one of them moved, and then its script.
fn large_map(folder: &Path) {
    let map = |version: usize| {
        let pickup = |it: usize| {
            let (x, y, z) = (
                it * 7_919 % 400,
                1 + if it == 5_000 { version } else { 0 },
                it * 104_729 % 399,
            );
            format!(
                r#"{{ "id": "p{it}", "kind": "race_pickup", "pickupType": "nitro", "position": [{x}, {y}, {z}] }}"#
            )
        };
        format!(
            "{{ \"elements\": [\n{}\n] }}",
            (0..10_000).map(pickup).collect::<Vec<_>>().join(",\n")
        )
    };
    write(folder, "big/mod.json", r#"{ "name": "big" }"#);
    write(folder, "big/maps/big.json", &map(0));
    let mut library = Library::new().with_folder(folder);
    let mut game = Setup::new("big")
        .start(&mut library)
        .expect("the map loads");
    game.watch(library).expect("the folder can be watched");
    for (what, text) in [
        ("json", &map as &dyn Fn(usize) -> String),
        ("lua", &|version| script(100, version)),
    ] {
        let save = |version| {
            let (text, saved) = (text(version), Instant::now());
            write(folder, &format!("big/maps/big.{what}"), &text);
            play_until_reloaded(&mut game, &["big"]);
            saved.elapsed()
        };
        let mut delays: Vec<_> = (1..=SAVES).map(save).collect();
        println!(
            "modloom save {what} save_ms={:.1}",
            delays.select_nth_unstable(SAVES / 2).1.as_secs_f64() * 1e3
        );
    }
}

fn main() {
    let temporary = tempfile::tempdir().expect("there is a temporary folder");
    let folder = temporary.path();
    if std::env::args().any(|argument| argument == "pickups") {
        return large_map(folder);
    }
    for n in 0..MODS {
        let depends = if n % 10 == 0 {
            String::new()
        } else {
            format!(r#""m{}": "*""#, n - 1)
        };
        write(
            folder,
            &format!("m{n}/mod.json"),
            &format!(r#"{{ "name": "m{n}", "depends": {{ {depends} }} }}"#),
        );
        write(folder, &format!("m{n}/main.lua"), &script(100, n));
        write(
            folder,
            &format!("m{n}/data/a.json"),
            &format!(r#"{{ "vehicles": {{ "v{n}": {{ "extends": "sedan" }} }} }}"#),
        );
    }
    let library = Library::new().with_folder(folder);
    let start = || {
        Setup::new("showcase")
            .start(&mut library.clone())
            .expect("the mods load")
    };
    let timed = |_| {
        let began = Instant::now();
        let _game = start();
        began.elapsed()
    };
    report(
        &format!("loading {MODS} mods of 100 lines"),
        (0..5).map(timed).collect(),
    );

    let mut game = start();
    (0..6).for_each(|_| _ = game.add_bot());
    game.watch(library.clone())
        .expect("the folder can be watched");
    let patch = |n| {
        format!(
            r#"{{ "patch": {{ "vehicles": {{ "sedan": {{ "topSpeed": {} }} }} }} }}"#,
            30 + n
        )
    };
    let long_script = |n| script(1_000, n);
    // The race's top level reads the definitions, so it runs again when they change.
    for (what, path, expected, text) in [
        (
            "a script of 1,000 lines",
            "m5/main.lua",
            &["m5"][..],
            &long_script as &dyn Fn(usize) -> String,
        ),
        ("a vehicle patch", "m6/data/b.json", &["m6", "race"], &patch),
    ] {
        let save = |n| {
            let (text, saved) = (text(n), Instant::now());
            write(folder, path, &text);
            (play_until_reloaded(&mut game, expected), saved.elapsed())
        };
        let (ticks, delays) = (0..SAVES).map(save).unzip();
        report(&format!("{what}, from save to effect"), delays);
        report(&format!("{what}, the longest tick"), ticks);
    }
}
