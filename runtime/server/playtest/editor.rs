//! Writing a designer's edits to the author's own files. The match receives them through the
//! ordinary reload.

use std::path::{Path, PathBuf};
use std::{fs, io};

use encoding_rs::{Encoding, UTF_8, UTF_16BE};

use crate::files::{stage, write_whole};
use modloom_host::content::{Edit, Origin};
use modloom_host::{Files, Library, Match};

/// How many edits can be undone.
const MAX_UNDO_STEPS: usize = 100;
const BYTE_ORDER_MARK: u16 = 0xfeff;
/// The mods folder that is made if the library has none.
const DEFAULT_MODS_FOLDER: &str = "mods";

/// An edit that has been written, with the file's contents before and after it.
struct AppliedEdit {
    path: PathBuf,
    before: Vec<u8>,
    after: Vec<u8>,
    edit: Edit,
}

#[derive(Default)]
pub(super) struct Editor {
    history: Vec<AppliedEdit>,
}

impl Editor {
    /// Edits the file as it is on disk now, and not as it was loaded, so that a text editor's
    /// changes stay.
    pub fn apply(&mut self, game: &Match, origin: &Origin, edit: &Edit) -> Result<(), String> {
        let path = editable_file(game, origin)?;
        let before =
            fs::read(&path).map_err(|cause| format!("cannot read {}: {cause}", path.display()))?;
        let (text, _, is_malformed) = UTF_8.decode(&before);
        if is_malformed {
            return Err(format!("{} is not valid text", path.display()));
        }
        let after = encode_like(&before, &edit.apply(&text)?);
        replace_if_unchanged(&path, &before, &after)?;
        if self.history.len() == MAX_UNDO_STEPS {
            self.history.remove(0);
        }
        self.history.push(AppliedEdit {
            path,
            before,
            after,
            edit: edit.clone(),
        });
        Ok(())
    }

    /// Undoes the last edit, and returns a description of it.
    pub fn undo(&mut self) -> Result<String, String> {
        let last = self.history.last().ok_or("there is nothing to undo")?;
        replace_if_unchanged(&last.path, &last.after, &last.before)?;
        let description = last.edit.describe_undoing();
        self.history.pop();
        Ok(description)
    }

    /// Returns whether an element with this id was placed. The match may not have reloaded it yet.
    pub fn has_placed(&self, id: &str) -> bool {
        self.history
            .iter()
            .any(|applied| matches!(&applied.edit, Edit::Add(element) if element["id"] == id))
    }
}

/// Returns the file on disk that holds a value. An error says why the value cannot be edited.
pub(super) fn editable_file(game: &Match, origin: &Origin) -> Result<PathBuf, String> {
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

/// Encodes text with the same encoding and byte order mark as `original`.
fn encode_like(original: &[u8], text: &str) -> Vec<u8> {
    let Some((encoding, mark_length)) = Encoding::for_bom(original) else {
        return text.into();
    };
    if encoding == UTF_8 {
        return [&original[..mark_length], text.as_bytes()].concat();
    }
    let to_bytes = if encoding == UTF_16BE {
        u16::to_be_bytes
    } else {
        u16::to_le_bytes
    };
    let mut bytes = to_bytes(BYTE_ORDER_MARK).to_vec();
    for unit in text.encode_utf16() {
        bytes.extend(to_bytes(unit));
    }
    bytes
}

/// Replaces a file atomically, unless it no longer holds `expected`. That is checked as late as
/// possible, so that a save from a text editor is not lost.
fn replace_if_unchanged(path: &Path, expected: &[u8], bytes: &[u8]) -> Result<(), String> {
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
/// the built-in one. It returns a library with that folder, and the copy's path.
pub(super) fn copy_to_mods(game: &Match, library: &Library) -> Result<(Library, PathBuf), String> {
    let name = &game.program().map.origin.source().package;
    let package = game.program().content.packages.find(name)?;
    let mut library = library.clone();
    let folder = match library.mods_folder() {
        Some(folder) => folder.clone(),
        None => {
            library = library.with_folder(DEFAULT_MODS_FOLDER);
            PathBuf::from(DEFAULT_MODS_FOLDER)
        }
    };
    let copy = folder.join(&**name);
    if !package.built_in {
        return Err(format!("`{name}` is no built-in mod, so it needs no copy"));
    }
    if copy.exists() {
        return Err(format!("{} is there already", copy.display()));
    }
    // The copy is written under a hidden name, so that the watcher never sees half a mod.
    let hidden = folder.join(format!(".{name}.copy"));
    if let Err(cause) = write_and_rename(&package.files, &hidden, &copy) {
        // The folder may never have been made.
        fs::remove_dir_all(&hidden).ok();
        return Err(format!("cannot write {}: {cause}", copy.display()));
    }
    Ok((library, copy))
}

/// Writes the files into the folder `temporary`, and then renames that folder to `destination`.
fn write_and_rename(files: &Files, temporary: &Path, destination: &Path) -> io::Result<()> {
    for (path, bytes) in files.iter() {
        write_whole(&temporary.join(path), bytes)?;
    }
    fs::rename(temporary, destination)
}
