//! The `modloom replay` command.

use std::net::Ipv4Addr;
use std::path::PathBuf;

use clap::Args;
use modloom::server::ReplayServer;
use modloom::{Diagnostic, Recording};

use crate::options::{BrowserOptions, MatchOptions, ModOptions};
use crate::output::{Outcome, log, outcome_from, pluralize, sanitize, say};

#[derive(Args)]
pub struct Arguments {
    /// The recording
    file: PathBuf,
    /// Simulate it again, without any mod, and check that every tick comes out the same
    #[arg(long, conflicts_with = "against")]
    verify: bool,
    /// Run its inputs on today's mods, and report the first difference
    #[arg(long)]
    against: bool,
    #[command(flatten)]
    browser: BrowserOptions,
    #[command(flatten, next_help_heading = "With --against")]
    options: MatchOptions,
}

pub fn run(arguments: &Arguments, mods: &ModOptions) -> Outcome {
    let recording = Recording::open(&arguments.file)?;
    warn_if_incomplete(&recording, arguments);
    if arguments.verify {
        verify(&recording)
    } else if arguments.against {
        compare_with_current_mods(&recording, &arguments.options, mods)
    } else {
        show_in_browser(recording, &arguments.browser)
    }
}

/// Returns the recording's length as text, such as `600 ticks`.
fn describe_length(recording: &Recording) -> String {
    pluralize(recording.end().0 as usize, "tick")
}

fn warn_if_incomplete(recording: &Recording, arguments: &Arguments) {
    let ticks = describe_length(recording);
    if let Some(damage) = recording.damage() {
        // Verifying reports the damage as an error, so it needs no warning.
        if !arguments.verify {
            log(format_args!("the recording has {ticks}, and then {damage}"));
        }
    } else if !recording.is_whole() {
        log(format_args!(
            "the recording was cut short, or is still being written; it has {ticks}"
        ));
    }
}

fn verify(recording: &Recording) -> Outcome {
    let hash = recording.verify()?;
    let ticks = describe_length(recording);
    say(format_args!("verified {ticks}, hash {hash:016x}"))
}

/// Runs the recorded inputs on the current mods, and fails if the match comes out differently.
fn compare_with_current_mods(
    recording: &Recording,
    options: &MatchOptions,
    mods: &ModOptions,
) -> Outcome {
    let setup = options.apply_to(recording.setup());
    let difference = recording.against(setup, &mut mods.library())?;
    let report = match &difference {
        Some(difference) => difference.to_string(),
        None => format!("no difference in {}", describe_length(recording)),
    };
    for line in report.lines() {
        say(sanitize(line))?;
    }
    outcome_from(difference.is_none())
}

fn show_in_browser(recording: Recording, browser: &BrowserOptions) -> Outcome {
    let cannot_serve = |cause| Diagnostic::error(format!("cannot serve the recording: {cause}"));
    let listener = browser.listen(Ipv4Addr::LOCALHOST.into())?;
    let address = listener.local_addr().map_err(cannot_serve)?;
    browser.open_page(&format!("http://{address}/"))?;
    ReplayServer::new(recording, listener)
        .run()
        .map_err(cannot_serve)?;
    Ok(())
}
