//! Making a mod of another game's map.

use std::path::Path;

use crate::content::import::mta;
use crate::content::{Diagnostic, Diagnostics, Files};
use crate::mods::{Library, has_extension, name_from, read_folder, read_zip};

const MTA_FILES: [&str; 2] = ["xml", "map"];

/// Converts an MTA resource (a folder, a zip or a `.map` file) into the files of a mod that is named after `name`.
///
/// What was skipped or replaced, and the error behind a `None`, is added to `diagnostics`.
pub fn import(path: &Path, name: &str, diagnostics: &mut Diagnostics) -> Option<Files> {
    let mut name = name_from(name);
    // Under that name it would replace a mod that it depends on.
    if Library::is_built_in(&name) {
        name += "-map";
    }
    let imported = read(path).and_then(|(files, only)| mta::import(&files, only.as_deref(), &name, diagnostics));
    diagnostics.take(imported)
}

/// The files of a resource, and the one map among them that is meant if `path` is a map.
fn read(path: &Path) -> Result<(Files, Option<String>), Diagnostic> {
    let refuse =
        |cause: &dyn std::fmt::Display| Diagnostic::error(format!("cannot import {}: {cause}", path.display()));
    let real = path.canonicalize().map_err(|cause| refuse(&cause))?;
    let wanted = |file: &str| MTA_FILES.iter().any(|extension| has_extension(file, extension));
    if real.is_dir() {
        return Ok((read_folder(&real, &wanted, 8)?, None));
    }
    let file_name = real.file_name().unwrap_or_default().to_string_lossy();
    if has_extension(&file_name, "zip") {
        return Ok((read_zip(&real, &wanted)?, None));
    }
    if !has_extension(&file_name, "map") && !file_name.eq_ignore_ascii_case("meta.xml") {
        return Err(refuse(&"expected an MTA resource: a folder, a zip or a `.map` file"));
    }
    let only = has_extension(&file_name, "map").then(|| file_name.to_string());
    let beside = |file: &str| {
        only.as_ref().map_or_else(|| wanted(file), |only| file == only || file.eq_ignore_ascii_case("meta.xml"))
    };
    Ok((read_folder(real.parent().unwrap_or(&real), &beside, 1)?, only))
}
