//! `modloom new`

use std::path::Path;

use clap::Args;
use modloom::{Diagnostic, Diagnostics, Library, tools};

use crate::options::ModOptions;
use crate::output::{Outcome, say, write_file, write_mod};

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

pub fn run(
    Arguments {
        name,
        template,
        editor,
    }: &Arguments,
    mods: &ModOptions,
) -> Outcome {
    let (mut library, mut ignored) = (mods.library(), Diagnostics::default());
    // A broken mod on disk does not stop a new one.
    let others = library
        .load(&mut ignored)
        .or_else(|| Library::new().load(&mut ignored))
        .unwrap_or_default();
    let folder = match (
        others.get(name).and_then(|package| package.location()),
        library.mods_folder(),
    ) {
        (Some(existing), _) => existing.into(),
        (_, Some(mods)) => mods.join(name),
        _ if library
            .folders()
            .iter()
            .all(|folder| folder == Path::new("mods") && !folder.exists()) =>
        {
            Path::new("mods").join(name)
        }
        _ => {
            return Err(Diagnostic::error(
                "a mod cannot lie inside another; give --mods a folder of mods",
            )
            .into());
        }
    };
    let refuse = |why: &str| Diagnostic::error(format!("{} {why}", folder.display()));
    if *editor && !folder.join("mod.json").is_file() {
        return Err(refuse("is not a mod's folder").into());
    }
    if !editor {
        let files = tools::new_mod(&others, name, template)?;
        if folder.exists() {
            return Err(refuse("is there already; pick another name, or give --editor").into());
        }
        write_mod(&folder, &files)?;
    }
    let missing = tools::editor_settings()
        .into_iter()
        .filter(|(path, _)| !folder.join(path).exists());
    for (path, text) in missing.chain(tools::editor_references()) {
        write_file(&folder.join(path), text.as_bytes())?;
    }
    say(format_args!(
        "{} is ready to open in your editor",
        folder.display()
    ))?;
    if *editor {
        Ok(())
    } else {
        say(format_args!(
            "next: `modloom play {name}`, and `modloom test {name}`"
        ))
    }
}
