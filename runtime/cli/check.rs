//! `modloom check`

use clap::Args;
use modloom::{Diagnostic, Severity, tools};
use serde_json::json;

use crate::options::ModOptions;
use crate::output::{Failure, Outcome, count, say, show};

#[derive(Args)]
pub struct Arguments {
    /// Print the diagnostics as one JSON document
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments, mods: &ModOptions) -> Outcome {
    let diagnostics = tools::check(&mut mods.library());
    let all: Vec<&Diagnostic> = diagnostics.iter().collect();
    if arguments.json {
        say(format_args!(
            "{:#}",
            json!({ "diagnostics": all, "omitted": diagnostics.omitted() })
        ))?;
    } else {
        show(&diagnostics);
        let of = |severity| {
            all.iter()
                .filter(|diagnostic| diagnostic.severity == severity)
                .count()
        };
        let more = if diagnostics.omitted() > 0 {
            format!(", and {} more", diagnostics.omitted())
        } else {
            String::new()
        };
        say(format_args!(
            "{}, {}{more}",
            count(of(Severity::Error), "error"),
            count(of(Severity::Warning), "warning")
        ))?;
    }
    Failure::unless(!diagnostics.has_errors())
}
