//! The maps of Quake 3 and OpenArena (IBSP 46), and of Warsow and Warfork (FBSP 1).

mod brush;
mod elements;
mod entities;
mod geometry;
mod lumps;
mod patch;
mod picture;
#[cfg(feature = "pk3")]
mod pk3;
mod shader;

use std::borrow::Cow;
use std::sync::Arc;

use serde_json::{Value, json};

use self::elements::SourceFile;
use self::lumps::Bsp;
pub use self::picture::Pictures;
use crate::{Context, Files, Mesh, Problem, json};

/// What a BSP file adds to a map.
#[derive(Default)]
pub(crate) struct Level {
    /// The level's title.
    pub(crate) name: Option<String>,
    /// The level's gravity, in metres a second squared.
    pub(crate) gravity: f64,
    /// The elements, as an author would write them. An element's `mesh` is the `asset` of one of
    /// `meshes`.
    pub(crate) elements: Vec<Value>,
    pub(crate) meshes: Vec<Arc<Mesh>>,
    pub(crate) pictures: Pictures,
    /// Messages that tell the author what was left out.
    pub(crate) notes: Vec<String>,
}

/// Reads the `source` of the map file at `map_path`.
pub(crate) fn load(context: &Context<'_>, map_path: &str, source: &str) -> Result<Level, Problem> {
    let (file, path_in_pk3) = split_source(source);
    let extension = file
        .rsplit('.')
        .next()
        .unwrap_or_default()
        .to_ascii_lowercase();
    if extension != "bsp" && extension != "pk3" {
        return Err(Problem::new("a map's source is a `.bsp` or a `.pk3` file"));
    }
    let files = context.files;
    let path = files.resolve(map_path, file)?;
    let unreadable = |cause: String| Problem::new(format!("cannot read `{source}`: {cause}"));

    let file_bytes = files.read(&path).unwrap_or_default();
    let bsp_bytes = if extension == "pk3" {
        Cow::Owned(
            pk3::extract_bsp(&file_bytes, path_in_pk3, file_stem(map_path)).map_err(unreadable)?,
        )
    } else {
        Cow::Borrowed(&*file_bytes)
    };
    let bsp = Bsp::read(&bsp_bytes).map_err(unreadable)?;

    let asset = format!("{}/{path}/{path_in_pk3}", files.package);
    let hash = files.hash_of(&path).unwrap_or_default();
    let source_file = SourceFile {
        asset: asset.trim_end_matches('/'),
        path: &path,
        hash,
    };
    elements::convert(&bsp, context.definitions, source_file).map_err(unreadable)
}

/// Splits `pak.pk3/maps/a.bsp` into the archive and the path inside it. For any other source the
/// second part is empty.
fn split_source(source: &str) -> (&str, &str) {
    let Some(extension_start) = source.to_ascii_lowercase().find(".pk3/") else {
        return (source, "");
    };
    let slash = extension_start + ".pk3".len();
    (&source[..slash], &source[slash + 1..])
}

/// Returns a file's name without its folder and its extension.
fn file_stem(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// Returns the files of a mod called `name` that has one map for each of these BSP files.
///
/// A single map is named after the mod. With several, `map_name` makes each map's name from its
/// file's name.
pub fn import(bsps: &Files, name: &str, map_name: impl Fn(&str) -> String) -> Files {
    let mut files = Files::new(name);
    let manifest = json!({ "name": name, "version": "1.0.0", "depends": { "arena": "*" } });
    files.insert("mod.json", json::pretty(&manifest));

    let has_one_map = bsps.paths().count() == 1;
    for (path, bytes) in bsps.iter() {
        let mut map = if has_one_map {
            name.to_owned()
        } else {
            map_name(file_stem(path))
        };
        while files.contains(&format!("maps/{map}.json")) {
            map.push('_');
        }
        let map_file = json!({ "gametype": "ffa", "source": format!("{map}.bsp") });
        files.insert(format!("maps/{map}.bsp"), bytes);
        files.insert(format!("maps/{map}.json"), json::pretty(&map_file));
    }
    files
}

/// This module replaces `pk3.rs` in a build that has no `zip` crate.
#[cfg(not(feature = "pk3"))]
mod pk3 {
    pub(super) fn extract_bsp(
        _pk3: &[u8],
        _path: &str,
        _map_name: &str,
    ) -> Result<Vec<u8>, String> {
        Err("this build has no support for `.pk3` files; unpack the `.bsp` file and name it as the map's `source`, \
             or build `modloom-content` with its `pk3` feature"
            .into())
    }
}
