//! Reading a folder or a zip into memory, within the limits and without ever leaving it.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use walkdir::WalkDir;

use modloom_content::{Diagnostic, Files, limits};

/// Whether a file or folder is one that editors, version control, archivers and file systems keep for themselves.
pub(crate) fn is_hidden(name: &str) -> bool {
    name.starts_with('.') || ["__MACOSX", "lost+found"].contains(&name)
}

/// Whether a path ends in this extension, in any case.
pub fn has_extension(path: &str, extension: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, own)| own.eq_ignore_ascii_case(extension))
}

/// Collects the files of one folder or zip.
struct Collector<'a> {
    files: Files,
    wanted: &'a dyn Fn(&str) -> bool,
    bytes_left: usize,
}

impl<'a> Collector<'a> {
    fn new(root: &Path, wanted: &'a dyn Fn(&str) -> bool) -> Self {
        let name = root.file_name().unwrap_or(root.as_os_str()).to_string_lossy();
        Self { files: Files::new(&name), wanted, bytes_left: limits::BINARY_BYTES }
    }

    fn wants(&self, path: &str) -> bool {
        (self.wanted)(path) && !path.split('/').any(is_hidden)
    }

    fn error(&self, path: &str, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(message).in_file(&self.files.package, path)
    }

    fn unreadable(&self, path: &str, cause: impl std::fmt::Display) -> Diagnostic {
        self.error(path, format!("cannot read it: {cause}"))
    }

    /// Reads a file whose header says `size`. A header may lie, so no more than that is read.
    fn read(&mut self, path: &str, size: u64, reader: impl Read) -> Result<Vec<u8>, Diagnostic> {
        let is_text = ["json", "lua", "xml", "map"].iter().any(|extension| has_extension(path, extension));
        if is_text && size > limits::TEXT_BYTES as u64 {
            return Err(self.error(
                path,
                format!("the file is larger than the limit of {} MiB", limits::TEXT_BYTES / limits::MIB),
            ));
        }
        if size > self.bytes_left as u64 {
            return Err(self.error(path, too_large()));
        }
        let mut bytes = Vec::with_capacity(size as usize);
        reader.take(size + 1).read_to_end(&mut bytes).map_err(|cause| self.unreadable(path, cause))?;
        if bytes.len() as u64 > size {
            return Err(self.unreadable(path, "it is longer than its stated size"));
        }
        self.bytes_left -= bytes.len();
        Ok(bytes)
    }
}

fn too_large() -> String {
    format!("the files come to more than the limit of {} MiB", limits::BINARY_BYTES / limits::MIB)
}

/// Reads the files in a folder whose paths are `wanted`, down to `depth` levels.
pub fn read_folder(root: &Path, wanted: &dyn Fn(&str) -> bool, depth: usize) -> Result<Files, Diagnostic> {
    let mut collector = Collector::new(root, wanted);
    let real_root = root.canonicalize().map_err(|cause| collector.unreadable("", cause))?;
    let walk = WalkDir::new(&real_root).follow_links(true).min_depth(1).max_depth(depth).sort_by_file_name();
    let mut entries = walk.into_iter();
    let relative = |path: &Path| {
        let parts = path.strip_prefix(&real_root).unwrap_or(path).iter().map(|part| part.to_string_lossy());
        parts.collect::<Vec<_>>().join("/")
    };
    let vanished = |cause: &io::Error| cause.kind() == io::ErrorKind::NotFound;
    let mut seen = 0;
    while let Some(entry) = entries.next() {
        let entry = match entry {
            Ok(entry) => entry,
            // Editors make and remove temporary files as they save, and leave dangling links as locks.
            Err(error) if error.io_error().is_some_and(vanished) => continue,
            Err(error) if error.path().is_some_and(|path| relative(path).split('/').any(is_hidden)) => continue,
            Err(error) => return Err(collector.unreadable(&relative(error.path().unwrap_or(root)), &error)),
        };
        let (path, is_folder) = (relative(entry.path()), entry.file_type().is_dir());
        if is_folder && (entry.depth() == depth || is_hidden(&entry.file_name().to_string_lossy())) {
            entries.skip_current_dir();
        } else if is_folder || collector.wants(&path) {
            if entry.path_is_symlink() && !entry.path().canonicalize().is_ok_and(|real| real.starts_with(&real_root)) {
                return Err(collector
                    .error(&path, "this link leads out of the mod")
                    .with_help("copy the file into the mod"));
            }
            seen += 1;
            if seen > limits::ZIP_ENTRIES {
                return Err(
                    collector.error(&path, format!("there are more than the limit of {} files", limits::ZIP_ENTRIES))
                );
            }
            if !entry.file_type().is_file() {
                continue;
            }
            match File::open(entry.path()).and_then(|file| Ok((file.metadata()?.len(), file))) {
                Ok((size, file)) => {
                    let bytes = collector.read(&path, size, file)?;
                    collector.files.insert(path, bytes);
                }
                Err(cause) if vanished(&cause) => {}
                Err(cause) => return Err(collector.unreadable(&path, cause)),
            }
        }
    }
    Ok(collector.files)
}

/// Reads the files in a zip whose paths are `wanted`. If all of them lie in one folder, that is the root.
pub fn read_zip(path: &Path, wanted: &dyn Fn(&str) -> bool) -> Result<Files, Diagnostic> {
    let mut collector = Collector::new(path, wanted);
    let package = collector.files.package.clone();
    let refuse = |message: String| Diagnostic::error(message).in_mod(&package);
    let damaged = |cause: zip::result::ZipError| refuse(format!("cannot read the zip: {cause}"));
    let file = File::open(path).map_err(|cause| damaged(cause.into()))?;
    let mut archive = zip::ZipArchive::new(io::BufReader::new(file)).map_err(damaged)?;
    if archive.len() > limits::ZIP_ENTRIES {
        return Err(refuse(format!("the zip has more than the limit of {} entries", limits::ZIP_ENTRIES)));
    }
    if archive.decompressed_size().is_some_and(|size| size > limits::BINARY_BYTES as u128) {
        return Err(refuse(too_large()));
    }

    let mut found = Vec::new();
    for index in 0..archive.len() {
        let entry = archive.by_index(index).map_err(damaged)?;
        // Some Windows archivers write backslashes.
        let name = entry.name().map_err(damaged)?.replace('\\', "/");
        // Windows keeps notes on a file in streams such as `main.lua:Zone.Identifier`, which some tools turn into files.
        if name.rsplit('/').next().is_some_and(|file| file.contains(':')) && !wanted(&name) {
            continue;
        }
        let inside = Files::join("", &name).map_err(|problem| refuse(problem.message))?;
        if entry.is_symlink() {
            return Err(collector.error(&inside, "a zip may not hold a link"));
        }
        if !entry.is_dir() && collector.wants(&inside) {
            let bytes = collector.read(&inside, entry.size(), entry)?;
            found.push((inside, bytes));
        }
    }
    let wrapper = found.first().and_then(|(path, _)| Some(format!("{}/", path.split_once('/')?.0)));
    let wrapper = wrapper.filter(|wrapper| found.iter().all(|(path, _)| path.starts_with(wrapper))).unwrap_or_default();
    for (path, bytes) in found {
        collector.files.insert(&path[wrapper.len()..], bytes);
    }
    Ok(collector.files)
}
