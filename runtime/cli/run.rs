//! `modloom run`

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::{Args, CommandFactory};
use hdrhistogram::Histogram;
use modloom::Match;
use serde_json::{Value, json};

use crate::options::{ModOptions, PlayOptions, seconds};
use crate::output::{Failure, Outcome, count, log, plain, say, show_notice};

/// How long a match that never finishes runs, in seconds, unless it is watched.
const DEFAULT_SECONDS: f64 = 3_600.0;

#[derive(Args)]
pub struct Arguments {
    /// The map's id: NAME, or MOD/NAME
    map: String,
    /// Stop after this much match time, if it has not finished [default: an hour; with --watch,
    /// never]
    #[arg(long, value_parser = seconds)]
    seconds: Option<f64>,
    /// Write every event as a line of JSON; - is standard output
    #[arg(long, value_name = "FILE")]
    events: Option<PathBuf>,
    /// Record the match to this file
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Run in real time, and reload the mods when a file is saved
    #[arg(long)]
    watch: bool,
    /// Print the outcome as one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: PlayOptions,
}

pub fn run(arguments: &Arguments, mods: &ModOptions) -> Outcome {
    let events_on_stdout = arguments.events.as_deref().is_some_and(|path| path == "-");
    if events_on_stdout && arguments.json {
        let message = "--json and --events - both want standard output; give --events a file";
        crate::Cli::command()
            .error(clap::error::ErrorKind::ArgumentConflict, message)
            .exit();
    }
    let setup = arguments
        .options
        .setup(&arguments.map)
        .leave_out_broken_mods();
    let setup = if arguments.events.is_some() {
        setup.log_events()
    } else {
        setup
    };
    let setup = if arguments.record.is_some() {
        setup.record()
    } else {
        setup
    };
    let mut library = mods.library();
    let mut game = setup.start(&mut library)?;
    arguments
        .record
        .iter()
        .try_for_each(|path| game.record_to(path))?;
    if arguments.watch {
        game.watch(library)?;
        log("watching for changes");
    }
    for _ in 0..arguments.options.bots {
        game.add_bot();
    }

    let unwritable = |cause| {
        Failure::writing(
            arguments.events.clone().unwrap_or_default().display(),
            &cause,
        )
    };
    let mut events: BufWriter<Box<dyn Write>> = BufWriter::new(match &arguments.events {
        Some(_) if events_on_stdout => Box::new(io::stdout()),
        Some(path) => Box::new(File::create(path).map_err(unwritable)?),
        None => Box::new(io::sink()),
    });
    let tick_times = play(&mut game, arguments, &mut events).map_err(unwritable)?;
    let is_recorded = game.recording_path().is_some() == arguments.record.is_some();
    game.stop_recording()?;

    for (error, times) in game.failing_places().filter(|&(_, times)| times > 1) {
        log(format_args!(
            "{} failed {times} times",
            error.place().unwrap_or_default()
        ));
    }
    if arguments.json {
        say(format_args!("{:#}", report(&game, &tick_times)))?;
    } else if events_on_stdout {
        log(summary(&game));
    } else {
        say(summary(&game))?;
    }
    Failure::unless(game.script_errors() == 0 && is_recorded)
}

/// Steps the match to its end, and gives how long its ticks took, in nanoseconds.
fn play(
    game: &mut Match,
    arguments: &Arguments,
    events: &mut impl Write,
) -> io::Result<Histogram<u64>> {
    let seconds = arguments.seconds.unwrap_or(if arguments.watch {
        f64::INFINITY
    } else {
        DEFAULT_SECONDS
    });
    let mut tick_times = Histogram::new(3).map_err(io::Error::other)?;
    let mut next_tick = Instant::now();
    loop {
        game.take_notices().iter().for_each(show_notice);
        game.take_events()
            .iter()
            .try_for_each(|event| writeln!(events, "{}", event.to_json()))?;
        let rate = game.world().tick_rate();
        if game.result().is_some()
            || game.world().tick().0 as f64 >= (seconds * f64::from(rate)).round()
        {
            return events.flush().map(|()| tick_times);
        }
        if arguments.watch {
            events.flush()?;
            // After a stall it goes on from now, and does not race to catch up.
            next_tick = (next_tick + Duration::from_secs(1) / rate)
                .max(Instant::now() - Duration::from_millis(100));
            std::thread::sleep(next_tick.saturating_duration_since(Instant::now()));
        }
        let started = Instant::now();
        game.step();
        tick_times
            .record(started.elapsed().as_nanos() as u64)
            .map_err(io::Error::other)?;
    }
}

fn report(game: &Match, tick_times: &Histogram<u64>) -> Value {
    let micros = |nanos: f64| (nanos / 10.0).round() / 100.0;
    json!({
        "ticks": game.world().tick(),
        "hash": format!("{:016x}", game.world().hash()),
        "result": game.result().map(modloom::Value::to_json),
        "events": game.event_counts(),
        "scriptErrors": game.script_errors(),
        "tickMicros": { "mean": micros(tick_times.mean()), "p99": micros(tick_times.value_at_quantile(0.99) as f64) },
    })
}

/// The standings, if the result has any, and how the match ended.
fn summary(game: &Match) -> String {
    let (world, result) = (game.world(), game.result().map(modloom::Value::to_json));
    let mut lines = match &result {
        Some(result) => match result["standings"].as_array() {
            Some(standings) => standings.iter().map(standing).collect(),
            None => vec![format!("result: {result}")],
        },
        None => Vec::new(),
    };
    let ending = if result.is_some() {
        "finished"
    } else {
        "stopped"
    };
    let time = clock(world.tick().0 as f64 / f64::from(world.tick_rate()));
    lines.push(format!(
        "{ending} after {time} ({}), hash {:016x}",
        count(world.tick().0 as usize, "tick"),
        world.hash()
    ));
    lines.join("\n")
}

fn standing(entry: &Value) -> String {
    let text = |value: &Value| {
        plain(
            &value
                .as_str()
                .map_or_else(|| value.to_string(), String::from),
        )
    };
    let (Some(rank), Some(name)) = (entry.get("rank"), entry.get("name")) else {
        return text(entry);
    };
    let details = [
        entry["time"].as_f64().map(clock),
        entry.get("score").map(text),
        entry.get("note").map(text),
    ];
    format!(
        "{:>3}. {:<16} {}",
        text(rank),
        text(name),
        details.into_iter().flatten().collect::<Vec<_>>().join("  ")
    )
}

/// `1:02.35`
fn clock(seconds: f64) -> String {
    let hundredths = (seconds * 100.0).round() as u64;
    format!(
        "{}:{:02}.{:02}",
        hundredths / 6_000,
        hundredths / 100 % 60,
        hundredths % 100
    )
}
