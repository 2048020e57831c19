//! The `modloom check` command.

use clap::Args;
use modloom::{Diagnostic, Diagnostics, Severity, tools};
use serde_json::json;

use crate::options::ModOptions;
use crate::output::{Outcome, outcome_from, pluralize, say, show_diagnostics};

#[derive(Args)]
pub struct Arguments {
    /// Print the diagnostics as one JSON document
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments, mods: &ModOptions) -> Outcome {
    let diagnostics = tools::check(&mut mods.library());
    if arguments.json {
        let list: Vec<&Diagnostic> = diagnostics.iter().collect();
        let document = json!({ "diagnostics": list, "omitted": diagnostics.omitted() });
        say(format_args!("{document:#}"))?;
    } else {
        show_diagnostics(&diagnostics);
        say(summary(&diagnostics))?;
    }
    outcome_from(!diagnostics.has_errors())
}

/// Returns a line such as `2 errors, 1 warning`.
fn summary(diagnostics: &Diagnostics) -> String {
    let errors = pluralize(count(diagnostics, Severity::Error), "error");
    let warnings = pluralize(count(diagnostics, Severity::Warning), "warning");
    match diagnostics.omitted() {
        0 => format!("{errors}, {warnings}"),
        omitted => format!("{errors}, {warnings}, and {omitted} more"),
    }
}

fn count(diagnostics: &Diagnostics, severity: Severity) -> usize {
    diagnostics
        .iter()
        .filter(|diagnostic| diagnostic.severity == severity)
        .count()
}
