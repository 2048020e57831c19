//! `modloom replay`

use std::path::PathBuf;

use clap::Args;
use modloom::server::Theatre;
use modloom::{Diagnostic, Recording};

use crate::options::{BrowserOptions, MatchOptions, ModOptions};
use crate::output::{Failure, Outcome, count, log, plain, say};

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
    let ticks = count(recording.end().0 as usize, "tick");
    if let Some(damage) = recording.damage().filter(|_| !arguments.verify) {
        log(format_args!("the recording has {ticks}, and then {damage}"));
    } else if !recording.is_whole() && recording.damage().is_none() {
        log(format_args!(
            "the recording was cut short, or is still being written; it has {ticks}"
        ));
    }
    if arguments.verify {
        return say(format_args!(
            "verified {ticks}, hash {:016x}",
            recording.verify()?
        ));
    }
    if arguments.against {
        let difference = recording.against(
            arguments.options.over(recording.setup()),
            &mut mods.library(),
        )?;
        let report = difference
            .as_ref()
            .map_or_else(|| format!("no difference in {ticks}"), ToString::to_string);
        report.lines().try_for_each(|line| say(plain(line)))?;
        return Failure::unless(difference.is_none());
    }
    let listener = arguments
        .browser
        .listen(std::net::Ipv4Addr::LOCALHOST.into())?;
    let failed = |cause| Diagnostic::error(format!("cannot serve the recording: {cause}"));
    arguments.browser.show(&format!(
        "http://{}/",
        listener.local_addr().map_err(failed)?
    ))?;
    Ok(Theatre::new(recording, listener).run().map_err(failed)?)
}
