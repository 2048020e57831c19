//! Reading a BSP file out of a `.pk3`, which is a zip archive.

use std::io::{Cursor, Read};

use zip::ZipArchive;

use super::file_stem;
use crate::{limits, unknown};

/// Returns the BSP file at `path` in an archive.
///
/// If `path` is empty, it returns the archive's only BSP file, or else the one that is called
/// `map_name`.
pub(super) fn extract_bsp(pk3: &[u8], path: &str, map_name: &str) -> Result<Vec<u8>, String> {
    let mut archive = ZipArchive::new(Cursor::new(pk3)).map_err(|cause| cause.to_string())?;
    if archive.len() > limits::ZIP_ENTRIES {
        return Err(format!(
            "it has more than the limit of {} entries",
            limits::ZIP_ENTRIES
        ));
    }
    let mut bsp_paths = Vec::new();
    for name in archive.file_names().flatten() {
        if name.to_ascii_lowercase().ends_with(".bsp") {
            bsp_paths.push(String::from(name));
        }
    }
    let chosen = choose_bsp(&bsp_paths, path, map_name)?;

    let entry = archive.by_name(chosen).map_err(|cause| cause.to_string())?;
    let size = entry.size();
    if size > limits::BINARY_BYTES as u64 {
        return Err(format!(
            "`{chosen}` is larger than the limit of {} MiB",
            limits::BINARY_BYTES / limits::MIB
        ));
    }
    // Asking for one byte more makes the reader reach the end of the entry, where it verifies the
    // checksum.
    let mut bytes = Vec::new();
    entry
        .take(size + 1)
        .read_to_end(&mut bytes)
        .map_err(|cause| cause.to_string())?;
    Ok(bytes)
}

fn choose_bsp<'a>(bsp_paths: &'a [String], path: &str, map_name: &str) -> Result<&'a str, String> {
    let Some(first) = bsp_paths.first() else {
        return Err("it holds no `.bsp` file".into());
    };
    if !path.is_empty() {
        return match bsp_paths.iter().find(|candidate| *candidate == path) {
            Some(found) => Ok(found),
            None => Err(unknown("map", path, bsp_paths).into()),
        };
    }
    if bsp_paths.len() == 1 {
        return Ok(first);
    }
    match bsp_paths
        .iter()
        .find(|candidate| file_stem(candidate).eq_ignore_ascii_case(map_name))
    {
        Some(found) => Ok(found),
        None => Err(format!(
            "it holds {} maps; name one after the file's own name, as in `/{first}`",
            bsp_paths.len()
        )),
    }
}
