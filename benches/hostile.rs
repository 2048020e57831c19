//! Runs generated costly scripts, each in a process of its own under a cap on memory. It fails if
//! one holds a tick for half a second, keeps the match from its tick rate for five seconds, or ends
//! its process. Memory is read from `/proc`.
//!
//! `cargo bench --bench hostile -- [FIRST_SEED [COUNT]] [--each]`
//!
//! With `--history` it plays the first scripts for longer than a playtest remembers, with a history
//! and without.

#[path = "../tests/costly_scripts.rs"]
mod costly_scripts;

use std::process::Command;
use std::time::{Duration, Instant};

use costly_scripts::{Costly, Generator};
use serde::{Deserialize, Serialize};

const SECONDS: u32 = 10;
const HISTORY_SECONDS: u32 = 130;
const HISTORY_SCRIPTS: u64 = 10;
const HISTORY_MEBIBYTES: u64 = 244;
const TICK_RATE: u32 = 60;
const LONGEST_TICK: Duration = Duration::from_millis(500);
const LONGEST_TROUBLE: Duration = Duration::from_secs(5);
/// The memory that the manual states for a process with one match.
const MOST_MEBIBYTES: u64 = 1_024;
/// The cap on the data of a process, in KiB. It is above the stated memory, since it counts pages
/// that are never touched.
const CAP: u64 = 2 * MOST_MEBIBYTES * 1_024;

#[derive(Default, Serialize, Deserialize)]
struct Figures {
    longest_tick: Duration,
    /// How long the ticks took of those seconds of the match that took more than a second.
    trouble: Duration,
    mebibytes: u64,
    fate: String,
}

fn peak_mebibytes() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let kibibytes: u64 = status
        .split("VmHWM:")
        .nth(1)
        .unwrap()
        .split_whitespace()
        .next()
        .unwrap()
        .parse()
        .unwrap();
    kibibytes / 1_024
}

fn measure(costly: &Costly, seconds: u32) -> Figures {
    let mut figures = Figures::default();
    match costly.start() {
        Err(faults) => figures.fate = format!("refused: {}", faults.summary()),
        Ok(mut game) => {
            for _ in 0..seconds {
                let mut second = Duration::ZERO;
                for _ in 0..TICK_RATE {
                    let started = Instant::now();
                    game.step();
                    drop((
                        game.take_events(),
                        game.take_notices(),
                        game.take_notifications(),
                    ));
                    second += started.elapsed();
                    figures.longest_tick = figures.longest_tick.max(started.elapsed());
                }
                if second > Duration::from_secs(1) {
                    figures.trouble += second;
                }
                if figures.trouble > 2 * LONGEST_TROUBLE {
                    break;
                }
            }
            let is_suspended = game.usage().iter().any(|usage| usage.suspended);
            let first_error = game
                .failing_places()
                .next()
                .map(|(error, _)| error.summary())
                .unwrap_or_default();
            figures.fate = format!(
                "{} {first_error}",
                if is_suspended {
                    "suspended"
                } else {
                    "plays on"
                }
            );
        }
    }
    figures.mebibytes = peak_mebibytes();
    figures
}

fn measure_under_cap(seed: u64, flags: &str) -> Result<Figures, String> {
    let mut command = Command::new("sh");
    command.arg("-c").arg(format!(
        "ulimit -d {CAP}; exec timeout 120 \"$0\" --child {seed} {flags}"
    ));
    let output = command
        .arg(std::env::current_exe().unwrap())
        .output()
        .unwrap();
    let failure = |_| {
        format!(
            "{}: {}",
            output.status,
            String::from_utf8_lossy(&output.stderr)
        )
    };
    serde_json::from_slice(&output.stdout).map_err(failure)
}

fn compare_histories(generator: &Generator) {
    let mut largest = 0;
    for seed in 0..HISTORY_SCRIPTS {
        let without = measure_under_cap(seed, "--history").unwrap();
        let with = measure_under_cap(seed, "--history --playtest").unwrap();
        let history = with.mebibytes.saturating_sub(without.mebibytes);
        let title = generator.script(seed).title;
        println!(
            "{history:>4} MiB, longest tick {:>6.0?}  {title:.100}: {:.100}",
            with.longest_tick, with.fate
        );
        largest = largest.max(history);
    }
    assert!(largest <= HISTORY_MEBIBYTES, "a history takes over 256 MB");
}

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    let has = |flag: &str| arguments.iter().any(|argument| argument == flag);
    let numbers: Vec<u64> = arguments
        .iter()
        .filter_map(|argument| argument.parse().ok())
        .collect();
    let generator = Generator::new();
    if has("--child") {
        let mut costly = generator.script(numbers[0]);
        if has("--history") {
            costly.is_playtest = has("--playtest");
        }
        let figures = measure(
            &costly,
            if has("--history") {
                HISTORY_SECONDS
            } else {
                SECONDS
            },
        );
        return println!("{}", serde_json::to_string(&figures).unwrap());
    }
    if has("--history") {
        return compare_histories(&generator);
    }
    let first = numbers.first().copied().unwrap_or(0);
    let count = numbers.get(1).copied().unwrap_or(3 * generator.round());
    let mut worst = Figures::default();
    let mut failures = 0;
    for seed in first..first + count {
        let title = generator.script(seed).title;
        let Figures {
            longest_tick,
            trouble,
            mebibytes,
            fate,
        } = match measure_under_cap(seed, "") {
            Ok(figures) => figures,
            Err(cause) => {
                println!("FAILED {title}: {cause}");
                failures += 1;
                continue;
            }
        };
        let has_failed =
            longest_tick > LONGEST_TICK || trouble > LONGEST_TROUBLE || mebibytes > MOST_MEBIBYTES;
        if has_failed || has("--each") {
            let mark = if has_failed { "FAILED" } else { "" };
            println!(
                "{mark:6} {longest_tick:>6.0?} {trouble:>6.1?} {mebibytes:>4} MiB  {title:.100}: {fate:.150}"
            );
        }
        failures += u32::from(has_failed);
        worst.longest_tick = worst.longest_tick.max(longest_tick);
        worst.trouble = worst.trouble.max(trouble);
        worst.mebibytes = worst.mebibytes.max(mebibytes);
    }
    let Figures {
        longest_tick,
        trouble,
        mebibytes,
        ..
    } = worst;
    println!(
        "{count} scripts: longest tick {longest_tick:.0?}, longest trouble {trouble:.1?}, peak {mebibytes} MiB"
    );
    assert_eq!(failures, 0);
}
