//! The files of one mod, held in memory, so that a load sees one consistent version of them.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use unicode_normalization::UnicodeNormalization;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::{Diagnostic, Name, Problem, Source, unknown};

/// The files of one mod, by their `/`-separated paths.
#[derive(Clone, Debug)]
pub struct Files {
    /// The mod's name, for diagnostics.
    pub package: Name,
    entries: BTreeMap<String, File>,
}

#[derive(Clone, Debug)]
struct File {
    /// A packed file has its plain bytes only once somebody has borrowed them.
    plain: OnceLock<Arc<[u8]>>,
    packed: Option<Arc<[u8]>>,
    hash: u64,
}

impl File {
    fn read(&self) -> Arc<[u8]> {
        if let Some(plain) = self.plain.get() {
            return plain.clone();
        }
        let packed = self.packed.as_deref().expect("a file is plain or packed");
        lz4_flex::block::decompress_size_prepended(packed).expect("we have packed it ourselves").into()
    }

    fn bytes(&self) -> &Arc<[u8]> {
        self.plain.get_or_init(|| self.read())
    }
}

/// A path with each accent composed with its letter. A Mac names files with the two apart, and people type them together.
fn composed(path: &str) -> Cow<'_, str> {
    if path.is_ascii() { path.into() } else { path.nfc().collect::<String>().into() }
}

impl Files {
    /// A mod without files.
    pub fn new(package: &str) -> Self {
        Self { package: package.into(), entries: BTreeMap::new() }
    }

    /// Adds or replaces a file.
    pub fn insert(&mut self, path: impl Into<String>, bytes: impl AsRef<[u8]>) {
        let bytes = bytes.as_ref();
        let file = File { plain: Arc::<[u8]>::from(bytes).into(), packed: None, hash: xxh3_64(bytes) };
        self.entries.insert(composed(&path.into()).into(), file);
    }

    /// Compresses the large files, for a mod that is kept for long and seldom read.
    pub fn pack(&mut self) {
        const LARGE_BYTES: usize = 16 * 1_024;
        for file in self.entries.values_mut() {
            let Some(plain) = file.plain.get().filter(|plain| plain.len() >= LARGE_BYTES) else { continue };
            let packed = lz4_flex::block::compress_prepend_size(plain);
            if packed.len() < plain.len() {
                file.packed = Some(packed.into());
                file.plain.take();
            }
        }
    }

    pub fn contains(&self, path: &str) -> bool {
        self.entries.contains_key(&*composed(path))
    }

    /// The bytes of a file. Unlike [`Self::get`], this leaves a packed file packed.
    pub fn read(&self, path: &str) -> Option<Arc<[u8]>> {
        self.entries.get(&*composed(path)).map(File::read)
    }

    /// The path of a file as it is kept, which may differ from `path` in how its accents are written.
    pub fn own_path(&self, path: &str) -> Option<&str> {
        self.entries.get_key_value(&*composed(path)).map(|(own, _)| own.as_str())
    }

    /// The bytes of a file.
    pub fn get(&self, path: &str) -> Option<&Arc<[u8]>> {
        self.entries.get(&*composed(path)).map(File::bytes)
    }

    /// Every path, in order.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().map(String::as_str)
    }

    /// Every path and its bytes, in order.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.entries.iter().map(|(path, file)| (path.as_str(), &**file.bytes()))
    }

    /// The files directly inside `folder` that end in `extension`, each with its name less that ending.
    pub fn in_folder<'a>(&'a self, folder: &str, extension: &str) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.paths().filter_map(move |path| {
            let stem = path.strip_prefix(folder)?.strip_prefix('/')?.strip_suffix(extension)?;
            (!stem.contains('/')).then_some((path, stem))
        })
    }

    /// A hash of the paths and contents of the files that `include` picks.
    pub fn hash(&self, include: impl Fn(&str) -> bool) -> u64 {
        let mut hasher = Xxh3::new();
        for (path, file) in self.entries.iter().filter(|(path, _)| include(path)) {
            hasher.update(path.as_bytes());
            hasher.update(&file.hash.to_le_bytes());
        }
        hasher.digest()
    }

    pub fn hash_of(&self, path: &str) -> Option<u64> {
        self.entries.get(&*composed(path)).map(|file| file.hash)
    }

    /// A text file, decoded.
    pub fn source(&self, path: &str) -> Result<Arc<Source>, Diagnostic> {
        let bytes = self.read(path).ok_or_else(|| Diagnostic::from(self.missing(path)).in_mod(&self.package))?;
        Source::decode(&self.package, path, &bytes)
    }

    /// Finds the file that the file `from` calls `path`: beside `from`, or else from the mod's root.
    pub fn resolve(&self, from: &str, path: &str) -> Result<String, Problem> {
        let beside = Self::join(from.rsplit_once('/').map_or("", |(folder, _)| folder), path)?;
        let candidates = [Some(beside.clone()), Self::join("", path).ok()];
        if let Some(found) = candidates.iter().flatten().find(|candidate| self.entries.contains_key(*candidate)) {
            return Ok(found.clone());
        }
        let miscased = candidates.iter().flatten().find(|candidate| self.other_case(candidate).is_some());
        Err(self.missing(miscased.unwrap_or(&beside)))
    }

    /// Joins a relative path to a folder, and refuses one that leaves the mod.
    pub fn join(folder: &str, path: &str) -> Result<String, Problem> {
        let outside = || Problem::new(format!("the path `{path}` leaves the mod"));
        if path.contains('\\') {
            return Err(
                Problem::new(format!("the path `{path}` has a backslash")).with_help("separate folders with `/`")
            );
        }
        if path.starts_with('/') || path.contains(':') {
            return Err(outside());
        }
        let mut parts = Vec::new();
        for part in folder.split('/').chain(path.split('/')) {
            match part {
                "" | "." => {}
                ".." => drop(parts.pop().ok_or_else(outside)?),
                _ => parts.push(part),
            }
        }
        Ok(composed(&parts.join("/")).into())
    }

    /// The real name of a file whose name differs from `path` only in case.
    pub fn other_case(&self, path: &str) -> Option<&str> {
        let lower = path.to_lowercase();
        self.paths().find(|real| *real != path && real.to_lowercase() == lower)
    }

    fn missing(&self, path: &str) -> Problem {
        let problem = Problem::new(format!("the mod `{}` has no file `{path}`", self.package));
        match self.other_case(path) {
            Some(real) => problem.with_help(format!("paths match case exactly, and the file is `{real}`")),
            None => {
                let ending = path.rsplit('.').next().unwrap_or_default();
                Problem {
                    help: unknown("file", path, self.paths().filter(|real| real.ends_with(ending))).help,
                    ..problem
                }
            }
        }
    }
}
