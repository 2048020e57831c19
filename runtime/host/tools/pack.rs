//! Making a zip of a mod, the same bytes every time.

use std::io::{Cursor, Write};
use std::path::Path;

use zip::write::SimpleFileOptions;

use crate::Setup;
use modloom_content::{Diagnostic, Diagnostics, Files, limits};
use modloom_mods::{Library, has_extension, read_folder, read_zip};

/// Checks the mod of this name or folder, along with those that it depends on. It returns the name
/// of its zip and the bytes. Warnings, and the errors behind a `None`, are added to `diagnostics`.
pub fn pack(
    library: &mut Library,
    name: &str,
    diagnostics: &mut Diagnostics,
) -> Option<(String, Vec<u8>)> {
    let is_folder = Path::new(name).join("mod.json").is_file();
    let all = if is_folder {
        library.clone().with_focus(name).load(diagnostics)
    } else {
        library.load(diagnostics)
    }?;
    let at_folder = all.iter().find(|package| is_folder && package.in_focus);
    let package = diagnostics.take(
        at_folder
            .map_or_else(|| all.find(name), Ok)
            .map_err(Diagnostic::from),
    )?;
    match all.with_only(all.company_of(package.name())) {
        Ok(company) => diagnostics.append(Setup::new("").check_packages(company)),
        Err(faults) => diagnostics.append(faults),
    }

    let mut files = package.files.clone();
    if let Some(location) = package.location() {
        // The manifest tells a zip's wrapper folder from a folder of notes.
        let wanted = |path: &str| is_note(path) || path.ends_with("mod.json");
        let notes = if location.is_dir() {
            read_folder(location, &wanted, limits::NESTING)
        } else {
            read_zip(location, &wanted)
        };
        for (path, bytes) in diagnostics.take(notes)?.iter() {
            files.insert(path, bytes);
        }
    }
    let bytes =
        zip(&files).map_err(|cause| Diagnostic::error(format!("cannot make the zip: {cause}")));
    let bytes = diagnostics
        .take(bytes)
        .filter(|_| !diagnostics.has_errors())?;
    Some((
        format!("{}-{}.zip", package.name(), package.manifest.version),
        bytes,
    ))
}

/// Whether a file is for people to read, such as a licence.
fn is_note(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_uppercase();
    let is_legal = ["LICEN", "COPYING", "NOTICE", "README"]
        .iter()
        .any(|start| name.starts_with(start));
    let is_backup = name.ends_with('~') || has_extension(path, "bak");
    (is_legal && !is_backup) || has_extension(path, "md") || has_extension(path, "txt")
}

/// Returns the bytes of a zip of these files. The same files always give the same bytes.
pub fn zip(files: &Files) -> zip::result::ZipResult<Vec<u8>> {
    let options = SimpleFileOptions::DEFAULT
        .compression_method(zip::CompressionMethod::Deflated)
        .last_modified_time(zip::DateTime::default())
        .system(zip::System::Unix)
        .unix_permissions(0o644);
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for path in files.paths() {
        zip.start_file(path, options)?;
        zip.write_all(&files.read(path).unwrap_or_default())?;
    }
    Ok(zip.finish()?.into_inner())
}
