//! `modloom new`

use std::path::{Path, PathBuf};

use clap::Args;
use modloom::{Diagnostic, Diagnostics, tools};

use crate::options::ModOptions;
use crate::output::{Outcome, say, write_file};

#[derive(Args)]
pub struct Arguments {
    /// The mod's name. It is made in the first mods folder
    name: String,
    /// What to start from
    #[arg(long, default_value = "race", value_parser = ["race", "gametype"])]
    template: String,
    /// For a mod that exists: bring its editor definitions up to date, and add the settings that it lacks
    #[arg(long, conflicts_with = "template")]
    editor: bool,
}

pub fn run(Arguments { name, template, editor }: &Arguments, mods: &ModOptions) -> Outcome {
    let mut library = mods.library();
    let existing = library.load(&mut Diagnostics::default()).and_then(|all| Some(all.get(name)?.location()?.into()));
    let is_mod = |folder: &&PathBuf| folder.is_file() || folder.join("mod.json").is_file();
    let folder = match (existing, library.folders().iter().find(|folder| !is_mod(folder))) {
        (Some(existing), _) => existing,
        (_, Some(mods)) => mods.join(name),
        _ if library.folders().is_empty() => Path::new("mods").join(name),
        _ => return Err(Diagnostic::error("a mod cannot lie inside another; give --mods a folder of mods").into()),
    };
    let refuse = |why: &str| Diagnostic::error(format!("{} {why}", folder.display()));
    if *editor && !folder.join("mod.json").is_file() {
        return Err(refuse("is not a mod's folder").into());
    }
    if !editor {
        let files = tools::new_mod(&mut library, name, template)?;
        if folder.exists() {
            return Err(refuse("is there already; pick another name, or give --editor").into());
        }
        // A server that watches the folder sees a mod only once its manifest is there.
        let (manifest, rest): (Vec<_>, Vec<_>) = files.iter().partition(|(path, _)| *path == "mod.json");
        rest.into_iter().chain(manifest).try_for_each(|(path, bytes)| write_file(&folder.join(path), bytes))?;
    }
    let missing = tools::editor_settings().into_iter().filter(|(path, _)| !folder.join(path).exists());
    for (path, text) in missing.chain(tools::editor_references()) {
        write_file(&folder.join(path), text.as_bytes())?;
    }
    say(format_args!("{} is ready to open in your editor", folder.display()))?;
    if *editor { Ok(()) } else { say(format_args!("next: `modloom play {name}`, and `modloom test {name}`")) }
}
