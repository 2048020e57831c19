//! The maps of Quake 3 and OpenArena (IBSP 46), and of Warsow and Warfork (FBSP 1).

mod elements;
mod entities;
mod geometry;
mod lumps;
mod picture;

use std::borrow::Cow;
use std::io::{Cursor, Read as _};
use std::sync::Arc;

use serde_json::{Value, json};

use self::elements::Converter;
use self::lumps::{Bsp, Read};
pub use self::picture::Pictures;
use crate::{Context, Files, Mesh, Problem, json, limits, unknown};

/// What a BSP file adds to a map.
#[derive(Default)]
pub struct Level {
    pub name: Option<String>,
    pub gravity: f64,
    /// As an author would write them. Their `mesh` is the `asset` of one of `meshes`.
    pub elements: Vec<Value>,
    pub meshes: Vec<Arc<Mesh>>,
    pub pictures: Pictures,
    /// What was left out.
    pub notes: Vec<String>,
}

/// Reads the `source` of the map at the path `map`.
pub fn load(context: &Context<'_>, map: &str, source: &str) -> Result<Level, Problem> {
    let split = source.to_ascii_lowercase().find(".pk3/").map(|at| (&source[..at + 4], &source[at + 5..]));
    let (file, inside) = split.unwrap_or((source, ""));
    let extension = file.rsplit('.').next().unwrap_or_default().to_ascii_lowercase();
    if !["bsp", "pk3"].contains(&&*extension) {
        return Err(Problem::new("a map's source is a `.bsp` or a `.pk3` file"));
    }
    let (files, path) = (context.files, context.files.resolve(map, file)?);
    let unreadable = |cause: String| Problem::new(format!("cannot read `{source}`: {cause}"));
    let whole_file = files.read(&path).unwrap_or_default();
    let mut bytes = Cow::from(&*whole_file);
    if extension == "pk3" {
        bytes = unpack(&bytes, inside, stem(map)).map_err(unreadable)?.into();
    }
    let asset = [&*files.package, &path, inside].join("/");
    let input = (path.clone(), files.hash_of(&path).unwrap_or_default());
    Bsp::read(&bytes)
        .and_then(|bsp| Converter::convert(&bsp, context.definitions, asset.trim_end_matches('/'), input))
        .map_err(unreadable)
}

/// A file's name without its folder and its ending.
fn stem(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// The BSP at `path` in a pk3. Without a path, it is the only one, or else the one of this name.
fn unpack(pk3: &[u8], path: &str, name: &str) -> Read<Vec<u8>> {
    let mut archive = zip::ZipArchive::new(Cursor::new(pk3)).map_err(|cause| cause.to_string())?;
    if archive.len() > limits::ZIP_ENTRIES {
        return Err(format!("it has more than the limit of {} entries", limits::ZIP_ENTRIES));
    }
    let names = archive.file_names().flatten().map(String::from);
    let maps: Vec<String> = names.filter(|entry| entry.to_ascii_lowercase().ends_with(".bsp")).collect();
    let wanted = match (path, &*maps) {
        (_, []) => return Err("it holds no `.bsp` file".into()),
        ("", [only]) => only,
        ("", [first, ..]) => (maps.iter().find(|map| stem(map).eq_ignore_ascii_case(name))).ok_or_else(|| {
            format!("it holds {} maps; name one after the file's own name, as in `/{first}`", maps.len())
        })?,
        _ => maps.iter().find(|map| *map == path).ok_or_else(|| unknown("map", path, &maps))?,
    };
    let entry = archive.by_name(wanted).map_err(|cause| cause.to_string())?;
    let (size, mut bytes) = (entry.size(), Vec::new());
    if size > limits::BINARY_BYTES as u64 {
        return Err(format!("`{wanted}` is larger than the limit of {} MiB", limits::BINARY_BYTES / limits::MIB));
    }
    // One byte more reaches the end, where the checksum is tested.
    entry.take(size + 1).read_to_end(&mut bytes).map_err(|cause| cause.to_string())?;
    Ok(bytes)
}

/// The files of a mod called `name` that plays these BSP files. `map_name` makes a map's name of a file's.
pub fn import(bsps: &Files, name: &str, map_name: impl Fn(&str) -> String) -> Files {
    let mut files = Files::new(name);
    files.insert("mod.json", json::pretty(&json!({ "name": name, "version": "1.0.0", "depends": { "arena": "*" } })));
    let is_alone = bsps.paths().count() == 1;
    for (path, bytes) in bsps.iter() {
        let mut map = if is_alone { name.to_owned() } else { map_name(stem(path)) };
        while files.contains(&format!("maps/{map}.json")) {
            map.push('_');
        }
        files.insert(format!("maps/{map}.bsp"), bytes);
        files.insert(
            format!("maps/{map}.json"),
            json::pretty(&json!({ "gametype": "ffa", "source": format!("{map}.bsp") })),
        );
    }
    files
}
