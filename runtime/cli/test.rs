//! The `modloom test` command.

use clap::Args;
use modloom::tools::{self, TestResult};
use modloom::{Diagnostics, Packages};

use crate::options::ModOptions;
use crate::output::{
    BOLD_RED, GREEN, Outcome, RESET, log, outcome_from, sanitize, say, show_diagnostics,
};

#[derive(Args)]
pub struct Arguments {
    /// The mods to test [default: all in the mods folders]
    #[arg(value_name = "MOD")]
    names: Vec<String>,
    /// Run only the cases whose mod, file or name contains this
    #[arg(
        long,
        value_name = "TEXT",
        default_value = "",
        hide_default_value = true
    )]
    filter: String,
    /// Run them again whenever a file is saved
    #[arg(long)]
    watch: bool,
}

#[derive(Default)]
struct Tally {
    passed: usize,
    failed: usize,
}

pub fn run(arguments: &Arguments, mods: &ModOptions) -> Outcome {
    if !arguments.watch {
        let all_passed = run_once(arguments, mods)?;
        return outcome_from(all_passed);
    }
    // Failed tests do not end the watching. Only a failure to write the output does.
    let Err(failure) = tools::on_each_save(&mods.library(), || -> Outcome {
        run_once(arguments, mods)?;
        log("waiting for a change\n");
        Ok(())
    });
    Err(failure)
}

/// Loads the mods, runs their tests, prints the tally, and returns whether all passed.
fn run_once(arguments: &Arguments, mods: &ModOptions) -> Outcome<bool> {
    let mut diagnostics = Diagnostics::default();
    let packages = mods.library().load(&mut diagnostics);
    show_diagnostics(&diagnostics);
    let Tally { passed, failed } = match packages {
        Some(packages) => run_cases(arguments, &packages),
        // Mods that do not load count as one failure.
        None => Tally {
            passed: 0,
            failed: 1,
        },
    };
    let filter_matches_nothing = passed + failed == 0 && !arguments.filter.is_empty();
    if filter_matches_nothing {
        log(format_args!("no case matches `{}`", arguments.filter));
    }
    say(format_args!("{passed} passed, {failed} failed"))?;
    Ok(failed == 0 && !filter_matches_nothing)
}

/// Runs the cases and prints each result. An error that stops the run counts as one failure.
fn run_cases(arguments: &Arguments, packages: &Packages) -> Tally {
    if arguments.names.is_empty() && packages.iter().all(|package| package.location().is_none()) {
        log("no mod was found on disk, so these are the tests of the built-in ones");
    }
    let mut tally = Tally::default();
    let outcome = tools::test(packages, &arguments.names, &arguments.filter, |result| {
        if result.failure.is_some() {
            tally.failed += 1;
        } else {
            tally.passed += 1;
        }
        // If standard output is gone, printing the tally fails too, and that error is reported.
        print_result(&result).ok();
    });
    if let Err(faults) = outcome {
        show_diagnostics(&faults);
        tally.failed += 1;
    }
    tally
}

fn print_result(result: &TestResult) -> Outcome {
    let verdict = if result.failure.is_some() {
        format!("{BOLD_RED}FAIL{RESET}")
    } else {
        format!("{GREEN}ok{RESET}  ")
    };
    let name = sanitize(result.name.as_deref().unwrap_or("the file does not load"));
    say(format_args!(
        "{verdict} {}/{}: {name}",
        result.package,
        sanitize(&result.file)
    ))?;
    for line in &result.output {
        log(sanitize(line));
    }
    if let Some(failure) = &result.failure {
        log(format_args!("{}\n", failure.render(true)));
    }
    Ok(())
}
