//! Making a mod of another game's map.

use std::path::Path;

use modloom_content::import::{bsp, mta};
use modloom_content::{Diagnostic, Diagnostics, Files, Map};
use modloom_mods::{Library, has_extension, is_level, name_from, read_folder, read_zip};

use crate::Setup;

const MTA_FILES: [&str; 2] = ["xml", "map"];

/// Converts an MTA resource (a folder, a zip or a `.map` file), a `.bsp` or a `.pk3` into the files
/// of a mod that is named after `name`.
///
/// What was skipped or replaced, and the error behind a `None`, is added to `diagnostics`.
pub fn import(path: &Path, name: &str, diagnostics: &mut Diagnostics) -> Option<Files> {
    let mut name = name_from(name);
    // Under that name it would replace a mod that it depends on.
    if Library::is_built_in(&name) {
        name += "-map";
    }
    if is_level(&path.to_string_lossy()) {
        let files = bsp::import(&diagnostics.take(read_levels(path))?, &name, name_from);
        let content =
            Setup::new("").build_content(Library::new().load(diagnostics)?, None, diagnostics);
        for (map, _) in files.in_folder("maps", ".json") {
            // Each level is loaded only for what it reports.
            Map::load(&content.context(&files), map, diagnostics);
        }
        return if diagnostics.has_errors() {
            None
        } else {
            Some(files)
        };
    }
    let imported = read(path)
        .and_then(|(files, only)| mta::import(&files, only.as_deref(), &name, diagnostics));
    diagnostics.take(imported)
}

/// Reads the files of a resource. It also returns the one map among them that is meant if `path` is
/// a map.
fn read(path: &Path) -> Result<(Files, Option<String>), Diagnostic> {
    let real = path.canonicalize().map_err(|cause| refusal(path, cause))?;
    let wanted = |file: &str| {
        MTA_FILES
            .iter()
            .any(|extension| has_extension(file, extension))
    };
    if real.is_dir() {
        return Ok((read_folder(&real, &wanted, 8)?, None));
    }
    let file_name = real.file_name().unwrap_or_default().to_string_lossy();
    if has_extension(&file_name, "zip") {
        return Ok((read_zip(&real, &wanted)?, None));
    }
    if !has_extension(&file_name, "map") && !file_name.eq_ignore_ascii_case("meta.xml") {
        return Err(refusal(
            path,
            "expected an MTA resource (a folder, a zip or a `.map` file), a `.bsp` or a `.pk3`",
        ));
    }
    let only = has_extension(&file_name, "map").then(|| file_name.to_string());
    let beside = |file: &str| {
        only.as_ref().map_or_else(
            || wanted(file),
            |only| file == only || file.eq_ignore_ascii_case("meta.xml"),
        )
    };
    Ok((
        read_folder(real.parent().unwrap_or(&real), &beside, 1)?,
        only,
    ))
}

/// Reads the BSP file at `path`, or those in it.
fn read_levels(path: &Path) -> Result<Files, Diagnostic> {
    let real = path.canonicalize().map_err(|cause| refusal(path, cause))?;
    let name = real.file_name().unwrap_or_default().to_string_lossy();
    let files = if has_extension(&path.to_string_lossy(), "pk3") {
        read_zip(&real, &|file| has_extension(file, "bsp"))?
    } else {
        read_folder(real.parent().unwrap_or(&real), &|file| file == name, 1)?
    };
    if files.paths().next().is_none() {
        return Err(refusal(path, "it holds no `.bsp` file"));
    }
    Ok(files)
}

fn refusal(path: &Path, cause: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(format!("cannot import {}: {cause}", path.display()))
}
