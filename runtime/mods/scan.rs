//! Telling whether a mod on disk has changed, from the sizes and times of its files and without
//! reading them.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};
use xxhash_rust::xxh3::Xxh3Default;

use super::Library;
use super::disk::is_hidden;
use super::library::is_mod_file;
use modloom_content::{Diagnostics, limits};

/// The most files and folders that go into one stamp. A link may lead to a vast tree, which reading
/// the mod refuses.
const MAX_STAMPED_ENTRIES: usize = 4 * limits::ZIP_ENTRIES;

/// The state of a library's folders at one moment.
#[derive(Default, PartialEq, Eq)]
pub(crate) struct Scan {
    /// The identity of each mods folder, or `None` for one that does not exist.
    pub(crate) folders: Vec<Option<FolderIdentity>>,
    /// The [`stamp`] of each folder or zip that may be a mod.
    pub(crate) stamps: BTreeMap<PathBuf, u64>,
}

impl Scan {
    pub(crate) fn of(library: &Library) -> Self {
        // A mods folder that cannot be read is reported when the mods are read.
        let locations = library.locations(&mut Diagnostics::default());
        let folders = FolderIdentity::of_mods_folders(library);
        let mut stamps = BTreeMap::new();
        for location in locations {
            let stamp = stamp(&location);
            stamps.insert(location, stamp);
        }
        Self { folders, stamps }
    }
}

/// What tells a folder from another one that has taken its name.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct FolderIdentity {
    /// The folder's path with all links resolved.
    pub(crate) real_path: PathBuf,
    inode: u64,
}

impl FolderIdentity {
    /// Returns the identity of a folder, or `None` if it does not exist.
    pub(crate) fn of(path: &Path) -> Option<Self> {
        let real_path = path.canonicalize().ok()?;
        let metadata = real_path.metadata().ok()?;
        Some(Self {
            real_path,
            inode: inode(&metadata),
        })
    }

    pub(crate) fn of_mods_folders(library: &Library) -> Vec<Option<Self>> {
        library
            .folders()
            .iter()
            .map(|folder| Self::of(folder))
            .collect()
    }
}

/// Returns a hash of the names, sizes and times of a mod's files.
///
/// Links are followed, so the stamp also changes when a link is made to lead elsewhere.
pub(crate) fn stamp(location: &Path) -> u64 {
    let mut hasher = Xxh3Default::new();
    let walk = WalkDir::new(location)
        .follow_links(true)
        .max_depth(limits::NESTING)
        .sort_by_file_name();
    for entry in walk
        .into_iter()
        .filter_entry(is_visible)
        .take(MAX_STAMPED_ENTRIES)
    {
        match entry {
            Ok(entry) => hash_entry(&entry, &mut hasher),
            Err(_) => "unreadable".hash(&mut hasher),
        }
    }
    hasher.finish()
}

/// Whether an entry is the mod's folder or zip itself, which counts whatever its name is.
fn is_root(entry: &DirEntry) -> bool {
    entry.depth() == 0
}

fn is_visible(entry: &DirEntry) -> bool {
    is_root(entry) || !is_hidden(&entry.file_name().to_string_lossy())
}

/// Adds an entry to a stamp, if it is a file that loading the mod would read.
fn hash_entry(entry: &DirEntry, hasher: &mut impl Hasher) {
    if !is_root(entry) && !is_mod_file(&entry.file_name().to_string_lossy()) {
        return;
    }
    let Ok(metadata) = entry.metadata() else {
        return;
    };
    if metadata.is_file() {
        entry.path().hash(hasher);
        metadata.len().hash(hasher);
        metadata.modified().ok().hash(hasher);
        inode(&metadata).hash(hasher);
        metadata.permissions().readonly().hash(hasher);
    }
}

#[cfg(unix)]
fn inode(metadata: &Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::ino(metadata)
}

/// Other systems give no inode. The time of creation takes its place, because a new folder has a
/// new one.
#[cfg(not(unix))]
fn inode(metadata: &Metadata) -> u64 {
    let Ok(created) = metadata.created() else {
        return 0;
    };
    let Ok(since_epoch) = created.duration_since(std::time::UNIX_EPOCH) else {
        return 0;
    };
    since_epoch.as_nanos() as u64
}
