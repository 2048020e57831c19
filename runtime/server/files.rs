//! Writing files atomically, and naming recordings so that none is overwritten.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use modloom_host::{Diagnostic, Match};

/// Writes the bytes to a temporary file, which replaces `path` when the caller commits it.
pub(crate) fn stage(path: &Path, bytes: &[u8]) -> io::Result<AtomicWriteFile> {
    if path.is_dir() {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    let mut file = AtomicWriteFile::open(path)?;
    file.write_all(bytes)?;
    file.sync_all()?;
    Ok(file)
}

/// Writes a file whole or not at all, and makes the folders above it.
pub fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    fs::create_dir_all(folder_of(path))?;
    stage(path, bytes)?.commit()
}

/// Writes a file whole or not at all. Only the current user can read the file.
pub(crate) fn write_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = folder_of(path);
    fs::create_dir_all(folder)?;
    // A temporary file is private from its first moment.
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}

/// Returns the folder that holds `path`. For a bare file name, that is the current folder.
fn folder_of(path: &Path) -> &Path {
    match path.parent() {
        Some(folder) if !folder.as_os_str().is_empty() => folder,
        _ => Path::new("."),
    }
}

/// Returns a path in `folder` for a recording of the match. The file is named after the map.
pub(crate) fn recording_name(folder: &Path, game: &Match) -> PathBuf {
    let map_id = &game.program().map_id;
    let stem = map_id.replace(|c: char| !c.is_alphanumeric() && c != '_', "-");
    folder.join(format!("{stem}.mlrec"))
}

/// Starts recording to `wanted`, and returns the path that is used. If `wanted` exists, a number is
/// added to the name.
pub(crate) fn record_to_free_name(game: &mut Match, wanted: &Path) -> Result<PathBuf, Diagnostic> {
    // If the folder cannot be made, `record_to` fails below and reports the error.
    fs::create_dir_all(folder_of(wanted)).ok();
    let path = reserve_free_name(wanted);
    if let Err(fault) = game.record_to(&path) {
        // The file only reserved the name. It is empty, so it does no harm if it stays.
        fs::remove_file(&path).ok();
        return Err(fault);
    }
    Ok(path)
}

/// Returns the first free path among `NAME.EXT`, `NAME-2.EXT`, `NAME-3.EXT` and so on. It creates
/// an empty file there, so that no other match takes the same name.
fn reserve_free_name(wanted: &Path) -> PathBuf {
    let stem = wanted.file_stem().unwrap_or_default().display();
    let extension = match wanted.extension() {
        Some(extension) => format!(".{}", extension.display()),
        None => String::new(),
    };
    let mut path = wanted.to_path_buf();
    let mut number = 1;
    loop {
        match fs::File::create_new(&path) {
            Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {
                number += 1;
                path = wanted.with_file_name(format!("{stem}-{number}{extension}"));
            }
            // Any other error occurs again when the caller opens the file, and is reported then.
            Ok(_) | Err(_) => return path,
        }
    }
}
