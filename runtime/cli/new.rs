//! The `modloom new` command.

use std::path::{Path, PathBuf};

use clap::Args;
use modloom::{Diagnostic, Diagnostics, Library, Packages, tools};

use crate::options::{DEFAULT_MODS_FOLDER, ModOptions};
use crate::output::{MANIFEST, Outcome, say, write_file, write_mod};

#[derive(Args)]
pub struct Arguments {
    /// The mod's name. It is made in the first mods folder
    name: String,
    /// What to start from
    #[arg(long, default_value = "race", value_parser = ["race", "arena", "street", "gametype"])]
    template: String,
    /// For a mod that exists: bring its editor definitions up to date, and add the settings that it
    /// lacks
    #[arg(long, conflicts_with = "template")]
    editor: bool,
}

pub fn run(arguments: &Arguments, mods: &ModOptions) -> Outcome {
    let name = &arguments.name;
    let mut library = mods.library();
    let existing_mods = load_existing_mods(&mut library);
    let folder = choose_folder(name, &library, &existing_mods)?;
    let folder_error = |problem: &str| Diagnostic::error(format!("{} {problem}", folder.display()));

    if arguments.editor {
        if !folder.join(MANIFEST).is_file() {
            return Err(folder_error("is not a mod's folder").into());
        }
    } else {
        let files = tools::new_mod(&existing_mods, name, &arguments.template)?;
        if folder.exists() {
            let problem = "is there already; pick another name, or give --editor";
            return Err(folder_error(problem).into());
        }
        write_mod(&folder, &files)?;
    }
    write_editor_files(&folder)?;

    say(format_args!(
        "{} is ready to open in your editor",
        folder.display()
    ))?;
    if !arguments.editor {
        say(format_args!(
            "next: `modloom play {name}`, and `modloom test {name}`"
        ))?;
    }
    Ok(())
}

/// Loads the library's mods, or only the built-in ones if that fails. A broken mod on disk must not
/// stop a new one from being made.
fn load_existing_mods(library: &mut Library) -> Packages {
    let mut ignored = Diagnostics::default();
    if let Some(packages) = library.load(&mut ignored) {
        return packages;
    }
    Library::new().load(&mut ignored).unwrap_or_default()
}

/// Returns the folder of the mod with this name, or else the folder in which to make that mod.
fn choose_folder(name: &str, library: &Library, existing_mods: &Packages) -> Outcome<PathBuf> {
    if let Some(package) = existing_mods.get(name)
        && let Some(location) = package.location()
    {
        return Ok(location.into());
    }
    if let Some(mods_folder) = library.mods_folder() {
        return Ok(mods_folder.join(name));
    }
    let default_folder = Path::new(DEFAULT_MODS_FOLDER);
    let can_make_default_folder = library
        .folders()
        .iter()
        .all(|folder| folder == default_folder && !folder.exists());
    if can_make_default_folder {
        return Ok(default_folder.join(name));
    }
    Err(Diagnostic::error("a mod cannot lie inside another; give --mods a folder of mods").into())
}

/// Writes the editor's files. Settings that exist are kept, since the author may have changed them.
fn write_editor_files(folder: &Path) -> Outcome {
    for (path, text) in tools::editor_settings() {
        let path = folder.join(path);
        if !path.exists() {
            write_file(&path, text.as_bytes())?;
        }
    }
    for (path, text) in tools::editor_references() {
        write_file(&folder.join(path), text.as_bytes())?;
    }
    Ok(())
}
