//! `modloom pack`

use std::path::PathBuf;

use clap::Args;
use modloom::{Diagnostics, tools};

use crate::options::ModOptions;
use crate::output::{Failure, Outcome, say, show, write_file};

#[derive(Args)]
pub struct Arguments {
    /// The mod's name, or its folder
    #[arg(value_name = "MOD")]
    name: String,
    /// The zip to write, or its folder [default: NAME-VERSION.zip]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub fn run(Arguments { name, out }: &Arguments, mods: &ModOptions) -> Outcome {
    let mut diagnostics = Diagnostics::default();
    let packed = tools::pack(&mut mods.library(), name, &mut diagnostics);
    show(&diagnostics);
    let (file, bytes) = packed.ok_or(Failure::Reported)?;
    let path = match out.clone().unwrap_or_default() {
        folder
            if out.is_none()
                || folder.is_dir()
                || folder.to_string_lossy().ends_with(std::path::is_separator) =>
        {
            folder.join(file)
        }
        path => path,
    };
    write_file(&path, &bytes)?;
    say(path.display())
}
