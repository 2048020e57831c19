//! `modloom import`

use std::path::PathBuf;

use clap::Args;
use modloom::{Diagnostic, Diagnostics, tools};

use crate::output::{Failure, Outcome, say, show, write_mod};

#[derive(Args)]
pub struct Arguments {
    /// An MTA resource (a folder, a zip or a .map file), a .bsp or a .pk3
    path: PathBuf,
    /// The folder of the new mod. The mod is named after it, and so is its map if there is only one
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Write into a folder that is not empty, and replace files of the same names
    #[arg(long)]
    force: bool,
}

pub fn run(Arguments { path, out, force }: &Arguments) -> Outcome {
    if !force
        && out
            .read_dir()
            .map_or(out.exists(), |mut entries| entries.next().is_some())
    {
        return Err(Diagnostic::error(format!(
            "{} is not empty; give --force to write over it",
            out.display()
        ))
        .into());
    }
    let whole = out.canonicalize().unwrap_or_else(|_| out.clone());
    let name = out
        .file_name()
        .or(whole.file_name())
        .unwrap_or_default()
        .to_string_lossy();
    let mut diagnostics = Diagnostics::default();
    let files = tools::import(path, &name, &mut diagnostics);
    show(&diagnostics);
    let files = files.ok_or(Failure::Reported)?;
    write_mod(out, &files)?;
    let what = match files.paths().filter(|path| path.ends_with(".bsp")).count() {
        0 | 1 => format!("the map `{}`", files.package),
        maps => format!("{maps} maps"),
    };
    say(format_args!("imported {what} into {}", out.display()))
}
