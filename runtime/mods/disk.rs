//! Reading a folder or a zip into memory, within the limits, and without reading anything outside
//! it.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

use walkdir::{DirEntry, WalkDir};
use zip::ZipArchive;
use zip::result::ZipError;

use modloom_content::{Diagnostic, Files, limits};

/// Files with these extensions have the lower size limit of [`limits::TEXT_BYTES`].
const TEXT_EXTENSIONS: [&str; 4] = ["json", "lua", "xml", "map"];

/// Whether a file or folder is one that editors, version control, archivers and file systems keep
/// for themselves.
pub(crate) fn is_hidden(name: &str) -> bool {
    name.starts_with('.') || name == "__MACOSX" || name == "lost+found"
}

/// Whether a `/`-separated path is hidden, or lies in a hidden folder.
fn has_hidden_part(path: &str) -> bool {
    path.split('/').any(is_hidden)
}

/// Whether a path ends in this extension, in upper or lower case. The extension is given without
/// its dot.
pub fn has_extension(path: &str, extension: &str) -> bool {
    path.rsplit_once('.')
        .is_some_and(|(_, actual)| actual.eq_ignore_ascii_case(extension))
}

/// Collects the files of one folder or zip.
struct Collector<'a> {
    files: Files,
    wanted: &'a dyn Fn(&str) -> bool,
    /// How much more may be read before the files reach their limit.
    bytes_left: usize,
}

impl<'a> Collector<'a> {
    fn new(root: &Path, wanted: &'a dyn Fn(&str) -> bool) -> Self {
        let name = root
            .file_name()
            .unwrap_or(root.as_os_str())
            .to_string_lossy();
        Self {
            files: Files::new(&name),
            wanted,
            bytes_left: limits::BINARY_BYTES,
        }
    }

    fn wants(&self, path: &str) -> bool {
        (self.wanted)(path) && !has_hidden_part(path)
    }

    /// Reads a file whose stated size is `size`. A zip's header may lie, so a file that is longer
    /// is refused.
    fn read(&mut self, path: &str, size: u64, reader: impl Read) -> Result<Vec<u8>, Diagnostic> {
        let is_text = TEXT_EXTENSIONS
            .iter()
            .any(|extension| has_extension(path, extension));
        if is_text && size > limits::TEXT_BYTES as u64 {
            let message = format!(
                "the file is larger than the limit of {} MiB",
                limits::TEXT_BYTES / limits::MIB
            );
            return Err(self.file_error(path, message));
        }
        if size > self.bytes_left as u64 {
            return Err(self.file_error(path, total_size_message()));
        }
        let mut bytes = Vec::with_capacity(size as usize);
        reader
            .take(size + 1)
            .read_to_end(&mut bytes)
            .map_err(|cause| self.unreadable_file(path, cause))?;
        if bytes.len() as u64 > size {
            return Err(self.unreadable_file(path, "it is longer than its stated size"));
        }
        self.bytes_left -= bytes.len();
        Ok(bytes)
    }

    /// Adds the file at `disk_path` under the name `path`, unless it has been deleted since it was
    /// listed.
    fn add_from_disk(&mut self, disk_path: &Path, path: String) -> Result<(), Diagnostic> {
        let (file, size) = match open_with_size(disk_path) {
            Ok(opened) => opened,
            Err(cause) if is_not_found(&cause) => return Ok(()),
            Err(cause) => return Err(self.unreadable_file(&path, cause)),
        };
        let bytes = self.read(&path, size, file)?;
        self.files.insert(path, bytes);
        Ok(())
    }

    fn mod_error(&self, message: String) -> Diagnostic {
        Diagnostic::error(message).in_mod(&self.files.package)
    }

    fn file_error(&self, path: &str, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(message).in_file(&self.files.package, path)
    }

    fn unreadable_file(&self, path: &str, cause: impl Display) -> Diagnostic {
        self.file_error(path, format!("cannot read it: {cause}"))
    }

    fn unreadable_zip(&self, cause: ZipError) -> Diagnostic {
        self.mod_error(format!("cannot read the zip: {cause}"))
    }
}

fn total_size_message() -> String {
    format!(
        "the files come to more than the limit of {} MiB",
        limits::BINARY_BYTES / limits::MIB
    )
}

/// Reads the files in a folder whose paths are `wanted`, down to `depth` levels.
pub fn read_folder(
    root: &Path,
    wanted: &dyn Fn(&str) -> bool,
    depth: usize,
) -> Result<Files, Diagnostic> {
    let mut collector = Collector::new(root, wanted);
    let real_root = root
        .canonicalize()
        .map_err(|cause| collector.unreadable_file("", cause))?;
    let walk = WalkDir::new(&real_root)
        .follow_links(true)
        .min_depth(1)
        .max_depth(depth)
        .sort_by_file_name();
    let mut entries = walk.into_iter();
    let mut entry_count = 0;
    while let Some(entry) = entries.next() {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) if is_harmless(&error, &real_root) => continue,
            Err(error) => {
                let path = relative_path(error.path().unwrap_or(root), &real_root);
                return Err(collector.unreadable_file(&path, &error));
            }
        };
        let path = relative_path(entry.path(), &real_root);
        if entry.file_type().is_dir() {
            if entry.depth() == depth || is_hidden(&entry.file_name().to_string_lossy()) {
                entries.skip_current_dir();
                continue;
            }
        } else if !collector.wants(&path) {
            continue;
        }

        if is_link_out_of(&entry, &real_root) {
            let error = collector.file_error(&path, "this link leads out of the mod");
            return Err(error.with_help("copy the file into the mod"));
        }
        entry_count += 1;
        if entry_count > limits::ZIP_ENTRIES {
            let message = format!(
                "there are more than the limit of {} files",
                limits::ZIP_ENTRIES
            );
            return Err(collector.file_error(&path, message));
        }
        if entry.file_type().is_file() {
            collector.add_from_disk(entry.path(), path)?;
        }
    }
    Ok(collector.files)
}

/// Returns a path relative to `root`, with `/` between its parts on every system.
fn relative_path(path: &Path, root: &Path) -> String {
    let relative = path.strip_prefix(root).unwrap_or(path);
    let parts: Vec<_> = relative.iter().map(|part| part.to_string_lossy()).collect();
    parts.join("/")
}

/// Whether an error in walking the folder `root` concerns something that is no part of the mod.
fn is_harmless(error: &walkdir::Error, root: &Path) -> bool {
    // Editors make and remove temporary files as they save, and leave dangling links as locks.
    if error.io_error().is_some_and(is_not_found) {
        return true;
    }
    error
        .path()
        .is_some_and(|path| has_hidden_part(&relative_path(path, root)))
}

fn is_not_found(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::NotFound
}

/// Whether an entry is a link that leads out of `real_root`, or that cannot be resolved.
fn is_link_out_of(entry: &DirEntry, real_root: &Path) -> bool {
    if !entry.path_is_symlink() {
        return false;
    }
    match entry.path().canonicalize() {
        Ok(target) => !target.starts_with(real_root),
        Err(_) => true,
    }
}

fn open_with_size(path: &Path) -> io::Result<(File, u64)> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    Ok((file, size))
}

/// Reads the files in a zip whose paths are `wanted`. If all of them lie in one folder, that folder
/// is the root.
pub fn read_zip(path: &Path, wanted: &dyn Fn(&str) -> bool) -> Result<Files, Diagnostic> {
    let mut collector = Collector::new(path, wanted);
    let mut archive = open_zip(path, &collector)?;

    let mut found = Vec::new();
    for index in 0..archive.len() {
        let entry = archive
            .by_index(index)
            .map_err(|cause| collector.unreadable_zip(cause))?;
        let raw_name = entry
            .name()
            .map_err(|cause| collector.unreadable_zip(cause))?;
        // Some Windows archivers write backslashes.
        let name = raw_name.replace('\\', "/");
        if is_windows_stream(&name) && !wanted(&name) {
            continue;
        }
        let entry_path =
            Files::join("", &name).map_err(|problem| collector.mod_error(problem.message))?;
        if entry.is_symlink() {
            return Err(collector.file_error(&entry_path, "a zip may not hold a link"));
        }
        if !entry.is_dir() && collector.wants(&entry_path) {
            let bytes = collector.read(&entry_path, entry.size(), entry)?;
            found.push((entry_path, bytes));
        }
    }

    let prefix_length = common_folder(&found).map_or(0, str::len);
    for (entry_path, bytes) in found {
        collector.files.insert(&entry_path[prefix_length..], bytes);
    }
    Ok(collector.files)
}

/// Opens a zip, and checks the sizes in its directory against the limits.
fn open_zip(
    path: &Path,
    collector: &Collector<'_>,
) -> Result<ZipArchive<BufReader<File>>, Diagnostic> {
    let file = File::open(path).map_err(|cause| collector.unreadable_zip(cause.into()))?;
    let archive =
        ZipArchive::new(BufReader::new(file)).map_err(|cause| collector.unreadable_zip(cause))?;
    if archive.len() > limits::ZIP_ENTRIES {
        let message = format!(
            "the zip has more than the limit of {} entries",
            limits::ZIP_ENTRIES
        );
        return Err(collector.mod_error(message));
    }
    if archive
        .decompressed_size()
        .is_some_and(|size| size > limits::BINARY_BYTES as u128)
    {
        return Err(collector.mod_error(total_size_message()));
    }
    Ok(archive)
}

/// Whether an entry's name is like `main.lua:Zone.Identifier`.
///
/// Windows keeps notes on a file in such streams, and some archivers turn them into files.
fn is_windows_stream(name: &str) -> bool {
    let file_name = name.rsplit('/').next().unwrap_or(name);
    file_name.contains(':')
}

/// Returns the top folder, with its `/`, if all of these files lie in the same one.
fn common_folder(files: &[(String, Vec<u8>)]) -> Option<&str> {
    let (first_path, _) = files.first()?;
    let folder = &first_path[..=first_path.find('/')?];
    if files.iter().all(|(path, _)| path.starts_with(folder)) {
        Some(folder)
    } else {
        None
    }
}
