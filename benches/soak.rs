//! Long matches with bots and reloads. It fails on a script error, or if memory grows. That is read
//! from `/proc`.
//!
//! `cargo bench --bench soak -- [race|street|arena]... [TICKS]`

use modloom::{Files, Library, Package, Setup};

const RELOAD_EVERY: u64 = 2_000;

/// Each version changes a script, and a definition that the gametype and the map are reloaded for.
fn library(version: u64) -> Library {
    let mut files = Files::new("soak");
    files.insert("mod.json", r#"{ "name": "soak" }"#);
    files.insert(
        "main.lua",
        format!("Events.on('*', function(e) State[e.name] = {version} end)"),
    );
    let (speed, walk) = (40 + version % 5, 4 + version % 2);
    files.insert("data/patch.json", format!(r#"{{ "patch": {{ "vehicles": {{ "sedan": {{ "topSpeed": {speed} }} }}, "bodies": {{ "person": {{ "walk": {walk} }} }} }} }}"#));
    Library::new().with_mod(Package::new(files).unwrap())
}

fn kilobytes() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    status
        .split("VmRSS:")
        .nth(1)
        .unwrap()
        .split_whitespace()
        .next()
        .unwrap()
        .parse()
        .unwrap()
}

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    let ticks: u64 = arguments
        .iter()
        .find_map(|argument| argument.parse().ok())
        .unwrap_or(1_000_000);
    let matches = [
        (
            "race",
            Setup::new("showcase")
                .setting("race", "laps", 1_000)
                .setting("race", "timeLimit", 0),
        ),
        ("street", Setup::new("town")),
        (
            "arena",
            Setup::new("foundry")
                .setting("arena", "fragLimit", 0)
                .setting("arena", "timeLimit", 0),
        ),
    ];
    let is_named = |name: &str| arguments.iter().any(|argument| argument == name);
    let wants_all = !matches.iter().any(|(name, _)| is_named(name));
    for (name, setup) in matches
        .into_iter()
        .filter(|(name, _)| wants_all || is_named(name))
    {
        let (mut game, mut memory) = (setup.start(&mut library(0)).unwrap(), Vec::new());
        (0..6).for_each(|_| _ = game.add_bot());
        for tick in 1..=ticks {
            game.step();
            if tick % RELOAD_EVERY == 0 {
                game.reload(&mut library(tick / RELOAD_EVERY)).unwrap();
                let notices = game.take_notices();
                game.take_notifications();
                assert_eq!(
                    (game.script_errors(), game.result()),
                    (0, None),
                    "{name} at tick {tick}: {notices:?}"
                );
            }
            memory.extend((tick % (ticks / 10) == 0).then(kilobytes));
        }
        println!(
            "{name}: {ticks} ticks, {} events, KB after each tenth {memory:?}",
            game.event_counts().values().sum::<u64>()
        );
        assert!(memory[9] <= memory[1] + memory[1] / 50, "memory grows");
    }
}
