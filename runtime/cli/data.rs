//! `modloom data`

use clap::Args;
use modloom::{Diagnostics, tools};

use crate::options::ModOptions;
use crate::output::{Failure, Outcome, plain, say, show};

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

pub fn run(Arguments { kind, id, json }: &Arguments, mods: &ModOptions) -> Outcome {
    let mut diagnostics = Diagnostics::default();
    let found = tools::data(
        &mut mods.library(),
        kind.as_deref(),
        id.as_deref(),
        &mut diagnostics,
    );
    show(&diagnostics);
    let definitions = found.ok_or(Failure::Reported)?;
    if *json {
        return say(format_args!(
            "{:#}",
            serde_json::json!({ "definitions": definitions })
        ));
    }
    for definition in definitions {
        say(format_args!(
            "\x1b[1m{} {}\x1b[0m",
            definition.kind,
            plain(&definition.id)
        ))?;
        for it in definition.values {
            let (line, source) = (
                format!("{} = {}", it.path, it.value),
                it.set_by.as_deref().unwrap_or("default"),
            );
            say(format_args!(
                "  {:<44} \x1b[2m{}\x1b[0m",
                plain(&line),
                plain(source)
            ))?;
        }
    }
    Ok(())
}
