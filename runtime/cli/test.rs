//! `modloom test`

use clap::Args;
use modloom::Diagnostics;
use modloom::tools::{self, TestResult};

use crate::options::ModOptions;
use crate::output::{self, Failure, Outcome, log, plain, say};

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

pub fn run(arguments: &Arguments, mods: &ModOptions) -> Outcome {
    if !arguments.watch {
        return Failure::unless(run_once(arguments, mods)?);
    }
    let again = || run_once(arguments, mods).map(|_| log("waiting for a change\n"));
    tools::on_each_save(&mods.library(), again).map(drop)
}

/// Says whether all passed.
fn run_once(arguments: &Arguments, mods: &ModOptions) -> Outcome<bool> {
    let (mut passed, mut failed, mut diagnostics) = (0, 0, Diagnostics::default());
    let packages = mods.library().load(&mut diagnostics);
    output::show(&diagnostics);
    let ran = packages.map(|packages| {
        if arguments.names.is_empty() && packages.iter().all(|package| package.location().is_none())
        {
            log("no mod was found on disk, so these are the tests of the built-in ones");
        }
        tools::test(&packages, &arguments.names, &arguments.filter, |result| {
            *if result.failure.is_some() {
                &mut failed
            } else {
                &mut passed
            } += 1;
            // The tally below fails too if standard output is gone.
            drop(show(&result));
        })
    });
    if ran
        .and_then(|ran| ran.inspect_err(output::show).ok())
        .is_none()
    {
        failed += 1;
    }
    let is_mistyped = passed + failed == 0 && !arguments.filter.is_empty();
    if is_mistyped {
        log(format_args!("no case matches `{}`", arguments.filter));
    }
    say(format_args!("{passed} passed, {failed} failed"))?;
    Ok(failed == 0 && !is_mistyped)
}

fn show(
    TestResult {
        package,
        file,
        name,
        failure,
        output,
        ..
    }: &TestResult,
) -> Outcome {
    let verdict = if failure.is_some() {
        "\x1b[1;31mFAIL\x1b[0m"
    } else {
        "\x1b[32mok\x1b[0m  "
    };
    say(format_args!(
        "{verdict} {package}/{file}: {}",
        plain(name.as_deref().unwrap_or("the file does not load"))
    ))?;
    output.iter().for_each(|line| log(plain(line)));
    failure
        .iter()
        .for_each(|failure| log(format_args!("{}\n", failure.render(true))));
    Ok(())
}
