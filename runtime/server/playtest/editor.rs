//! Writing a designer's edits to the author's own files. They come back through the ordinary
//! reload.

use std::path::{Path, PathBuf};
use std::{fs, iter};

use encoding_rs::{Encoding, UTF_8, UTF_16BE};

use crate::files::{stage, write_whole};
use modloom_host::content::{Edit, Origin};
use modloom_host::{Library, Match};

/// How many edits can be undone.
const HISTORY: usize = 100;

/// One edit that was written.
struct Written {
    path: PathBuf,
    before: Vec<u8>,
    after: Vec<u8>,
    edit: Edit,
}

#[derive(Default)]
pub(super) struct Editor {
    history: Vec<Written>,
}

impl Editor {
    /// Edits the file as it is on disk now, and not as it was loaded, so that a text editor's
    /// changes stay.
    pub fn apply(&mut self, game: &Match, origin: &Origin, edit: &Edit) -> Result<(), String> {
        let path = file_of(game, origin)?;
        let before =
            fs::read(&path).map_err(|cause| format!("cannot read {}: {cause}", path.display()))?;
        let (text, _, damaged) = UTF_8.decode(&before);
        if damaged {
            return Err(format!("{} is not valid text", path.display()));
        }
        let after = encode_like(&before, &edit.apply(&text)?);
        replace(&path, &before, &after)?;
        self.history
            .drain(..(self.history.len() + 1).saturating_sub(HISTORY));
        self.history.push(Written {
            path,
            before,
            after,
            edit: edit.clone(),
        });
        Ok(())
    }

    /// Takes the last edit back, and says which that was.
    pub fn undo(&mut self) -> Result<String, String> {
        let Written {
            path,
            before,
            after,
            edit,
        } = self.history.last().ok_or("there is nothing to undo")?;
        replace(path, after, before)?;
        let description = edit.describe_undoing();
        self.history.pop();
        Ok(description)
    }

    /// Whether an element of this id was placed, which the match may not have reloaded yet.
    pub fn has_placed(&self, id: &str) -> bool {
        self.history
            .iter()
            .any(|written| matches!(&written.edit, Edit::Add(element) if element["id"] == id))
    }
}

/// The file on disk that holds a value, or why it cannot be edited.
pub(super) fn file_of(game: &Match, origin: &Origin) -> Result<PathBuf, String> {
    let source = origin.source();
    if let Origin::Script(_, line) = origin {
        return Err(format!(
            "a script makes this element; change it at {}:{line}",
            origin.file()
        ));
    }
    let package = game.program().content.packages.find(&source.package)?;
    match &package.location {
        Some(folder) if folder.is_dir() => folder
            .join(&source.path)
            .canonicalize()
            .map_err(|cause| format!("cannot find {}: {cause}", origin.file())),
        Some(zip) => Err(format!(
            "this is in {}; unpack it to edit it",
            zip.display()
        )),
        None => Err(format!(
            "the mod `{}` is built in; copy it to your mods to edit it",
            source.package
        )),
    }
}

/// Text in the encoding, and with the byte order mark, of `original`.
fn encode_like(original: &[u8], text: &str) -> Vec<u8> {
    match Encoding::for_bom(original) {
        None => text.into(),
        Some((encoding, mark)) if encoding == UTF_8 => {
            [&original[..mark], text.as_bytes()].concat()
        }
        Some((encoding, _)) => {
            let order = if encoding == UTF_16BE {
                u16::to_be_bytes
            } else {
                u16::to_le_bytes
            };
            iter::once(0xfeff)
                .chain(text.encode_utf16())
                .flat_map(order)
                .collect()
        }
    }
}

/// Replaces a file at one stroke, unless it no longer holds `expected`. That is checked at the last
/// moment.
fn replace(path: &Path, expected: &[u8], bytes: &[u8]) -> Result<(), String> {
    let failed = |cause| format!("cannot write {}: {cause}", path.display());
    let file = stage(path, bytes).map_err(failed)?;
    if fs::read(path).map_err(failed)? != expected {
        return Err(format!(
            "{} has been changed elsewhere meanwhile, and is left as it is",
            path.display()
        ));
    }
    file.commit().map_err(failed)
}

/// Copies the built-in mod of the match's map into the first mods folder, where it then replaces
/// the built-in one. Gives the library that has that folder, and the copy's path.
pub(super) fn copy_to_mods(game: &Match, library: &Library) -> Result<(Library, PathBuf), String> {
    let name = &game.program().map.origin.source().package;
    let package = game.program().content.packages.find(name)?;
    let folder = library.mods_folder();
    let (folder, library) = folder.map_or_else(
        || ("mods".into(), library.clone().with_folder("mods")),
        |it| (it.clone(), library.clone()),
    );
    let copy = folder.join(&**name);
    if !package.built_in || copy.exists() {
        return Err(format!("{} is there already", copy.display()));
    }
    // It is written under a hidden name, so that the watcher never sees half a mod.
    let staged = folder.join(format!(".{name}.copy"));
    let written = package
        .files
        .iter()
        .try_for_each(|(path, bytes)| write_whole(&staged.join(path), bytes));
    written
        .and_then(|()| fs::rename(&staged, &copy))
        .map_err(|cause| format!("cannot write {}: {cause}", copy.display()))?;
    Ok((library, copy))
}
