//! Making a zip of a mod, the same bytes every time.

use std::io::{Cursor, Write};
use std::path::Path;

use zip::write::SimpleFileOptions;

use super::check::check_packages;
use crate::content::{Diagnostic, Diagnostics, Files, limits};
use crate::mods::{Library, Packages, has_extension, read_folder};

/// Checks the mod of this name or folder, along with those that it depends on. Gives the name of its zip and the bytes.
/// Warnings, and the errors behind a `None`, are added to `diagnostics`.
pub fn pack(library: &mut Library, name: &str, diagnostics: &mut Diagnostics) -> Option<(String, Vec<u8>)> {
    let folder = Path::new(name).canonicalize().ok().filter(|folder| folder.join("mod.json").is_file());
    if folder.is_some() {
        *library = library.clone().with_folder(name);
    }
    let all = library.load(diagnostics)?;
    let at_folder =
        all.iter().find(|it| folder.is_some() && it.location.as_ref().and_then(|it| it.canonicalize().ok()) == folder);
    let package = diagnostics.take(at_folder.map_or_else(|| all.find(name), Ok).map_err(Diagnostic::from))?;
    let needed = all.with_dependencies(package.name());
    let company = all.iter().filter(|other| Library::is_built_in(other.name()) || needed.contains(&**other.name()));
    diagnostics.append(Packages::order(company.cloned()).map_or_else(|faults| faults, check_packages));

    let mut files = package.files.clone();
    if let Some(folder) = package.location.as_ref().filter(|location| location.is_dir()) {
        let notes = diagnostics.take(read_folder(folder, &is_note, limits::NESTING))?;
        notes.iter().for_each(|(path, bytes)| files.insert(path, bytes));
    }
    let bytes = zip(&files).map_err(|cause| Diagnostic::error(format!("cannot make the zip: {cause}")));
    let bytes = diagnostics.take(bytes).filter(|_| !diagnostics.has_errors())?;
    Some((format!("{}-{}.zip", package.name(), package.manifest.version), bytes))
}

/// Whether a file is for people to read, such as a licence.
fn is_note(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_uppercase();
    let is_legal = ["LICEN", "COPYING", "NOTICE", "README"].iter().any(|start| name.starts_with(start));
    (is_legal && !name.contains(['.', '~'])) || has_extension(path, "md") || has_extension(path, "txt")
}

fn zip(files: &Files) -> zip::result::ZipResult<Vec<u8>> {
    let options = SimpleFileOptions::DEFAULT
        .compression_method(zip::CompressionMethod::Deflated)
        .last_modified_time(zip::DateTime::default())
        .system(zip::System::Unix)
        .unix_permissions(0o644);
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (path, bytes) in files.iter() {
        zip.start_file(path, options)?;
        zip.write_all(bytes)?;
    }
    Ok(zip.finish()?.into_inner())
}
