//! Telling whether a mod on disk has changed, from the sizes and times of its files and without reading them.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;
use xxhash_rust::xxh3::Xxh3Default;

use super::Library;
use super::disk::is_hidden;
use super::library::is_mod_file;
use modloom_content::{Diagnostics, limits};

/// What a scan of a library has found.
#[derive(Default, PartialEq, Eq)]
pub struct Scan {
    /// The identity of each mods folder, or `None` for one that is not there.
    pub folders: Vec<Option<Identity>>,
    /// The stamp of each folder or zip that may be a mod.
    pub stamps: BTreeMap<PathBuf, u64>,
}

/// What tells a folder from another one that has taken its name.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Identity {
    pub real_path: PathBuf,
    inode: u64,
}

impl Identity {
    pub fn of_folders(library: &Library) -> Vec<Option<Self>> {
        library.folders().iter().map(|folder| Self::of(folder)).collect()
    }

    pub fn of(path: &Path) -> Option<Self> {
        let real_path = path.canonicalize().ok()?;
        Some(Self { inode: inode(&real_path.metadata().ok()?), real_path })
    }
}

impl Scan {
    pub fn of(library: &Library) -> Self {
        let locations = library.locations(&mut Diagnostics::default());
        Self {
            folders: Identity::of_folders(library),
            stamps: locations.into_iter().map(|location| (location.clone(), stamp(&location))).collect(),
        }
    }
}

/// A hash of the names, sizes and times of a mod's files. Links are followed, so one that is swapped changes it too.
pub fn stamp(location: &Path) -> u64 {
    let mut hasher = Xxh3Default::new();
    let walk = WalkDir::new(location).follow_links(true).max_depth(limits::NESTING).sort_by_file_name().into_iter();
    let visible = walk.filter_entry(|entry| entry.depth() == 0 || !is_hidden(&entry.file_name().to_string_lossy()));
    // A link may lead to a vast tree. Reading the mod refuses that.
    for entry in visible.take(4 * limits::ZIP_ENTRIES) {
        let Ok(entry) = entry else {
            "unreadable".hash(&mut hasher);
            continue;
        };
        let is_read = entry.depth() == 0 || is_mod_file(&entry.file_name().to_string_lossy());
        if is_read
            && let Ok(metadata) = entry.metadata()
            && metadata.is_file()
        {
            let is_read_only = metadata.permissions().readonly();
            (entry.path(), metadata.len(), metadata.modified().ok(), inode(&metadata), is_read_only).hash(&mut hasher);
        }
    }
    hasher.finish()
}

#[cfg(unix)]
fn inode(metadata: &std::fs::Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::ino(metadata)
}

/// Other systems give no inode, and a new folder has another time of creation.
#[cfg(not(unix))]
fn inode(metadata: &std::fs::Metadata) -> u64 {
    let age = metadata.created().ok().and_then(|created| created.duration_since(std::time::UNIX_EPOCH).ok());
    age.map_or(0, |age| age.as_nanos() as u64)
}
