//! Mod packages: finding them, reading them, putting them in order, watching them, and keeping what
//! they store.

mod disk;
mod library;
mod manifest;
mod order;
mod package;
mod scan;
mod settings;
mod storage;
mod watch;

pub use disk::{has_extension, read_folder, read_zip};
pub use library::{Library, Survey, embedded_files, is_asset, is_level};
pub use manifest::{Manifest, RESERVED_NAMES, name_from};
pub use package::{Package, Packages};
pub use settings::Settings;
pub use storage::{Storage, StorageAccess, StorageChanges, Transaction};
pub use watch::Watcher;
