//! The `modloom import` command.

use std::path::{Path, PathBuf};

use clap::Args;
use modloom::{Diagnostic, Diagnostics, tools};

use crate::output::{Failure, Outcome, say, show_diagnostics, write_mod};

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

pub fn run(arguments: &Arguments) -> Outcome {
    let out = &arguments.out;
    if !arguments.force && is_occupied(out) {
        let message = format!(
            "{} is not empty; give --force to write over it",
            out.display()
        );
        return Err(Diagnostic::error(message).into());
    }
    let mut diagnostics = Diagnostics::default();
    let files = tools::import(&arguments.path, &folder_name(out), &mut diagnostics);
    show_diagnostics(&diagnostics);
    let files = files.ok_or(Failure::Reported)?;
    write_mod(out, &files)?;
    let bsp_count = files.paths().filter(|path| path.ends_with(".bsp")).count();
    let imported = if bsp_count > 1 {
        format!("{bsp_count} maps")
    } else {
        format!("the map `{}`", files.package)
    };
    say(format_args!("imported {imported} into {}", out.display()))
}

/// Returns whether there is anything at this path other than an empty folder.
fn is_occupied(path: &Path) -> bool {
    match path.read_dir() {
        Ok(mut entries) => entries.next().is_some(),
        Err(_) => path.exists(),
    }
}

/// Returns the last part of the path. A path such as `.` has none, so it is resolved first.
fn folder_name(folder: &Path) -> String {
    if let Some(name) = folder.file_name() {
        return name.to_string_lossy().into_owned();
    }
    let resolved = folder.canonicalize().unwrap_or_default();
    let name = resolved.file_name().unwrap_or_default();
    name.to_string_lossy().into_owned()
}
