//! The `modloom bake` command.

use std::path::PathBuf;

use clap::Args;
use modloom::content::json;
use modloom::{Diagnostics, tools};

use crate::options::{MatchOptions, ModOptions};
use crate::output::{Failure, Outcome, say, show_diagnostics, write_file};

#[derive(Args)]
pub struct Arguments {
    /// The map's id: NAME, or MOD/NAME
    map: String,
    /// The folder to write to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    options: MatchOptions,
}

pub fn run(arguments: &Arguments, mods: &ModOptions) -> Outcome {
    let mut diagnostics = Diagnostics::default();
    let setup = arguments.options.setup(&arguments.map);
    let bake = tools::bake(&mut mods.library(), &setup, &mut diagnostics);
    show_diagnostics(&diagnostics);
    let bake = bake.ok_or(Failure::Reported)?;
    for (name, contents) in [
        ("authoritative.json", bake.authoritative_json()),
        ("render.json", bake.render_json()),
    ] {
        let path = arguments.out.join(name);
        write_file(&path, json::pretty(&contents).as_bytes())?;
        say(path.display())?;
    }
    Ok(())
}
