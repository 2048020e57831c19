//! Writing files so that nothing is lost.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use modloom_host::{Diagnostic, Match};

/// A file that takes the place of `path` once it is committed.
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
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    stage(path, bytes)?.commit()
}

/// Writes a file whole or not at all, so that only this user can read it.
pub(crate) fn write_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    // A temporary file is private from its first moment.
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}

/// The name of a recording of a match, in `folder`.
pub(crate) fn recording_name(folder: &Path, game: &Match) -> PathBuf {
    folder.join(format!(
        "{}.mlrec",
        game.program()
            .map_id
            .replace(|c: char| !c.is_alphanumeric() && c != '_', "-")
    ))
}

/// Records to `wanted`, or to the first name with a number behind that is free.
pub(crate) fn record_beside(game: &mut Match, wanted: &Path) -> Result<PathBuf, Diagnostic> {
    let (stem, extension) = (
        wanted.file_stem().unwrap_or_default().display(),
        wanted.extension(),
    );
    let extension = extension
        .map(|it| format!(".{}", it.display()))
        .unwrap_or_default();
    let numbered = (2..).map(|number| wanted.with_file_name(format!("{stem}-{number}{extension}")));
    // If this fails, so does making the file.
    drop(wanted.parent().map(fs::create_dir_all));
    let is_free = |path: &PathBuf| {
        !fs::File::create_new(path).is_err_and(|it| it.kind() == io::ErrorKind::AlreadyExists)
    };
    let path = std::iter::once(wanted.into())
        .chain(numbered)
        .find(is_free)
        .unwrap_or_default();
    if let Err(fault) = game.record_to(&path) {
        // It is the empty file that has kept the name free.
        drop(fs::remove_file(&path));
        return Err(fault);
    }
    Ok(path)
}
