//! Mod packages: finding them, reading them, putting them in order, and watching them for changes.

mod disk;
mod library;
mod manifest;
mod order;
mod package;
mod settings;
mod watch;

pub use disk::{has_extension, read_folder, read_zip};
pub use library::{Library, is_asset};
pub use manifest::{Manifest, RESERVED_NAMES, name_from};
pub use package::{Package, Packages};
pub use settings::Settings;
pub use watch::Watcher;
