//! The `modloom pack` command.

use std::path::{Path, PathBuf};

use clap::Args;
use modloom::{Diagnostics, tools};

use crate::options::ModOptions;
use crate::output::{Failure, Outcome, say, show_diagnostics, write_file};

#[derive(Args)]
pub struct Arguments {
    /// The mod's name, or its folder
    #[arg(value_name = "MOD")]
    name: String,
    /// The zip to write, or its folder [default: NAME-VERSION.zip]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub fn run(arguments: &Arguments, mods: &ModOptions) -> Outcome {
    let mut diagnostics = Diagnostics::default();
    let packed = tools::pack(&mut mods.library(), &arguments.name, &mut diagnostics);
    show_diagnostics(&diagnostics);
    let (file_name, bytes) = packed.ok_or(Failure::Reported)?;
    let path = match &arguments.out {
        Some(folder) if names_a_folder(folder) => folder.join(file_name),
        Some(file) => file.clone(),
        None => PathBuf::from(file_name),
    };
    write_file(&path, &bytes)?;
    say(path.display())
}

/// Returns whether the path is an existing folder, or ends with a separator.
fn names_a_folder(path: &Path) -> bool {
    path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator)
}
