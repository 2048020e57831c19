//! The `modloom data` command.

use clap::Args;
use modloom::{Diagnostics, tools};

use crate::options::ModOptions;
use crate::output::{BOLD, DIM, Failure, Outcome, RESET, sanitize, say, show_diagnostics};

#[derive(Args)]
pub struct Arguments {
    /// racePickupTypes, items, vehicles, bodies, weapons, ammo, powerups or gametypes [default:
    /// all]
    kind: Option<String>,
    /// One definition of that kind [default: all]
    id: Option<String>,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments, mods: &ModOptions) -> Outcome {
    let mut diagnostics = Diagnostics::default();
    let found = tools::data(
        &mut mods.library(),
        arguments.kind.as_deref(),
        arguments.id.as_deref(),
        &mut diagnostics,
    );
    show_diagnostics(&diagnostics);
    let definitions = found.ok_or(Failure::Reported)?;
    if arguments.json {
        let document = serde_json::json!({ "definitions": definitions });
        return say(format_args!("{document:#}"));
    }
    for definition in definitions {
        let id = sanitize(&definition.id);
        say(format_args!("{BOLD}{} {id}{RESET}", definition.kind))?;
        for field in definition.values {
            let assignment = sanitize(&format!("{} = {}", field.path, field.value));
            let source = sanitize(field.set_by.as_deref().unwrap_or("default"));
            say(format_args!("  {assignment:<44} {DIM}{source}{RESET}"))?;
        }
    }
    Ok(())
}
