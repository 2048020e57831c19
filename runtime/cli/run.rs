//! The `modloom run` command.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::{Args, CommandFactory};
use hdrhistogram::Histogram;
use modloom::Match;

use crate::options::{ModOptions, PlayOptions, parse_seconds};
use crate::output::{Failure, Outcome, log, outcome_from, say, show_notice};
use crate::run_report;

/// How long a match that never finishes runs, in seconds, unless it is watched.
const DEFAULT_SECONDS: f64 = 3_600.0;
/// How far a watched match may fall behind real time. After a longer stall, it does not race to
/// catch up.
const MAX_LAG: Duration = Duration::from_millis(100);
/// The precision with which tick times are measured.
const SIGNIFICANT_DIGITS: u8 = 3;

#[derive(Args)]
pub struct Arguments {
    /// The map's id: NAME, or MOD/NAME
    map: String,
    /// Stop after this much match time, if it has not finished [default: an hour; with --watch,
    /// never]
    #[arg(long, value_parser = parse_seconds)]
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

impl Arguments {
    fn has_events_on_stdout(&self) -> bool {
        self.events.as_deref().is_some_and(|path| path == "-")
    }

    /// Returns the match time after which the run stops.
    fn max_seconds(&self) -> f64 {
        match self.seconds {
            Some(seconds) => seconds,
            None if self.watch => f64::INFINITY,
            None => DEFAULT_SECONDS,
        }
    }
}

pub fn run(arguments: &Arguments, mods: &ModOptions) -> Outcome {
    if arguments.has_events_on_stdout() && arguments.json {
        let message = "--json and --events - both want standard output; give --events a file";
        crate::Cli::command()
            .error(clap::error::ErrorKind::ArgumentConflict, message)
            .exit();
    }
    let mut game = start_match(arguments, mods)?;

    let events_path = arguments.events.clone().unwrap_or_default();
    let cannot_write = |cause| Failure::cannot_write(events_path.display(), &cause);
    let mut events = BufWriter::new(open_event_output(arguments).map_err(cannot_write)?);
    let tick_times = play(&mut game, arguments, &mut events).map_err(cannot_write)?;

    // A recording that fails stops early, and its error has been shown as a notice.
    let is_recording_as_asked = game.recording_path().is_some() == arguments.record.is_some();
    game.stop_recording()?;

    log_repeated_errors(&game);
    if arguments.json {
        say(format_args!(
            "{:#}",
            run_report::to_json(&game, &tick_times)
        ))?;
    } else if arguments.has_events_on_stdout() {
        log(run_report::to_text(&game));
    } else {
        say(run_report::to_text(&game))?;
    }
    outcome_from(game.script_errors() == 0 && is_recording_as_asked)
}

fn start_match(arguments: &Arguments, mods: &ModOptions) -> Outcome<Match> {
    let mut setup = arguments
        .options
        .setup(&arguments.map)
        .leave_out_broken_mods();
    if arguments.events.is_some() {
        setup = setup.log_events();
    }
    if arguments.record.is_some() {
        setup = setup.record();
    }
    let mut library = mods.library();
    let mut game = setup.start(&mut library)?;
    if let Some(path) = &arguments.record {
        game.record_to(path)?;
    }
    if arguments.watch {
        game.watch(library)?;
        log("watching for changes");
    }
    for _ in 0..arguments.options.bots {
        game.add_bot();
    }
    Ok(game)
}

fn open_event_output(arguments: &Arguments) -> io::Result<Box<dyn Write>> {
    if arguments.has_events_on_stdout() {
        return Ok(Box::new(io::stdout()));
    }
    match &arguments.events {
        Some(path) => Ok(Box::new(File::create(path)?)),
        None => Ok(Box::new(io::sink())),
    }
}

/// Steps the match to its end, and returns how long its ticks took, in nanoseconds.
fn play(
    game: &mut Match,
    arguments: &Arguments,
    events: &mut impl Write,
) -> io::Result<Histogram<u64>> {
    let max_seconds = arguments.max_seconds();
    let mut tick_times = Histogram::new(SIGNIFICANT_DIGITS).map_err(io::Error::other)?;
    let mut next_tick = Instant::now();
    loop {
        for notice in game.take_notices() {
            show_notice(&notice);
        }
        for event in game.take_events() {
            writeln!(events, "{}", event.to_json())?;
        }
        let rate = game.world().tick_rate();
        let last_tick = (max_seconds * f64::from(rate)).round();
        if game.result().is_some() || game.world().tick().0 as f64 >= last_tick {
            events.flush()?;
            return Ok(tick_times);
        }
        if arguments.watch {
            events.flush()?;
            let interval = Duration::from_secs(1) / rate;
            next_tick = (next_tick + interval).max(Instant::now() - MAX_LAG);
            std::thread::sleep(next_tick.saturating_duration_since(Instant::now()));
        }
        let started = Instant::now();
        game.step();
        let nanoseconds = started.elapsed().as_nanos() as u64;
        tick_times.record(nanoseconds).map_err(io::Error::other)?;
    }
}

/// Logs how often each script error has occurred, unless it occurred only once.
fn log_repeated_errors(game: &Match) {
    for (error, times) in game.failing_places() {
        if times > 1 {
            let place = error.place().unwrap_or_default();
            log(format_args!("{place} failed {times} times"));
        }
    }
}
