//! The files of one mod, held in memory, so that a load sees one consistent version of them.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use unicode_normalization::UnicodeNormalization;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::{Diagnostic, Name, Problem, Source, unknown};

/// The size of the smallest file that [`Files::pack`] compresses.
const MIN_PACKED_BYTES: usize = 16 * 1_024;

/// The files of one mod, by their `/`-separated paths.
#[derive(Clone, Debug)]
pub struct Files {
    /// The mod's name, for diagnostics.
    pub package: Name,
    entries: BTreeMap<String, File>,
}

#[derive(Clone, Debug)]
struct File {
    /// The uncompressed bytes. A packed file has them only after a caller has borrowed them.
    plain: OnceLock<Arc<[u8]>>,
    /// The bytes compressed with LZ4, if the file has been packed.
    packed: Option<Arc<[u8]>>,
    /// The hash of the uncompressed bytes.
    hash: u64,
}

impl File {
    /// Returns the uncompressed bytes. A packed file does not keep them.
    fn read(&self) -> Arc<[u8]> {
        if let Some(plain) = self.plain.get() {
            return plain.clone();
        }
        let packed = self.packed.as_deref().expect("a file is plain or packed");
        lz4_flex::block::decompress_size_prepended(packed)
            .expect("we have packed it ourselves")
            .into()
    }

    /// Borrows the uncompressed bytes. A packed file keeps them from now on.
    fn bytes(&self) -> &Arc<[u8]> {
        self.plain.get_or_init(|| self.read())
    }

    /// Compresses the file, if it is large and compression makes it smaller.
    fn pack(&mut self) {
        let Some(plain) = self.plain.get() else {
            return;
        };
        if plain.len() < MIN_PACKED_BYTES {
            return;
        }
        let packed = lz4_flex::block::compress_prepend_size(plain);
        if packed.len() < plain.len() {
            self.packed = Some(packed.into());
            self.plain = OnceLock::new();
        }
    }
}

/// Converts a path to Unicode's composed form, NFC.
///
/// macOS stores a letter and its accent as two characters in a file name, but people type them as
/// one.
fn normalize(path: &str) -> Cow<'_, str> {
    if path.is_ascii() {
        Cow::Borrowed(path)
    } else {
        Cow::Owned(path.nfc().collect())
    }
}

impl Files {
    /// Creates an empty set of files for the mod called `package`.
    pub fn new(package: &str) -> Self {
        Self {
            package: package.into(),
            entries: BTreeMap::new(),
        }
    }

    /// Adds or replaces a file.
    pub fn insert(&mut self, path: impl Into<String>, bytes: impl AsRef<[u8]>) {
        let bytes = bytes.as_ref();
        let file = File {
            plain: Arc::<[u8]>::from(bytes).into(),
            packed: None,
            hash: xxh3_64(bytes),
        };
        self.entries.insert(normalize(&path.into()).into(), file);
    }

    /// Compresses the large files. This suits a mod that stays in memory for a long time and is
    /// seldom read.
    pub fn pack(&mut self) {
        for file in self.entries.values_mut() {
            file.pack();
        }
    }

    /// Whether the mod has a file at this path.
    pub fn contains(&self, path: &str) -> bool {
        self.entries.contains_key(&*normalize(path))
    }

    /// Returns the bytes of a file. Unlike [`Self::get`], this leaves a packed file packed.
    pub fn read(&self, path: &str) -> Option<Arc<[u8]>> {
        self.entries.get(&*normalize(path)).map(File::read)
    }

    /// Returns the path under which a file is stored. It may differ from `path` in how its accents
    /// are encoded.
    pub fn stored_path(&self, path: &str) -> Option<&str> {
        let (stored_path, _) = self.entries.get_key_value(&*normalize(path))?;
        Some(stored_path)
    }

    /// Borrows the bytes of a file. A packed file is unpacked, and stays so.
    pub fn get(&self, path: &str) -> Option<&Arc<[u8]>> {
        self.entries.get(&*normalize(path)).map(File::bytes)
    }

    /// Lists every path, in sorted order.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().map(String::as_str)
    }

    /// Lists every path with its bytes, in sorted order.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.entries
            .iter()
            .map(|(path, file)| (path.as_str(), &**file.bytes()))
    }

    /// Lists the files directly inside `folder` that end in `extension`.
    ///
    /// Each item is the file's path and its name without the extension, such as
    /// `("maps/loop.json", "loop")`.
    pub fn in_folder<'a>(
        &'a self,
        folder: &str,
        extension: &str,
    ) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.paths().filter_map(move |path| {
            let stem = path
                .strip_prefix(folder)?
                .strip_prefix('/')?
                .strip_suffix(extension)?;
            if stem.contains('/') {
                None
            } else {
                Some((path, stem))
            }
        })
    }

    /// Returns a hash of the paths and contents of the files that `include` picks.
    pub fn hash(&self, include: impl Fn(&str) -> bool) -> u64 {
        let mut hasher = Xxh3::new();
        for (path, file) in &self.entries {
            if include(path) {
                hasher.update(path.as_bytes());
                hasher.update(&file.hash.to_le_bytes());
            }
        }
        hasher.digest()
    }

    /// Returns the hash of one file's contents.
    pub fn hash_of(&self, path: &str) -> Option<u64> {
        self.entries.get(&*normalize(path)).map(|file| file.hash)
    }

    /// Decodes a text file.
    pub fn source(&self, path: &str) -> Result<Arc<Source>, Diagnostic> {
        let Some(bytes) = self.read(path) else {
            return Err(Diagnostic::from(self.missing_file(path)).in_mod(&self.package));
        };
        Source::decode(&self.package, path, &bytes)
    }

    /// Finds the file that the file `from` refers to as `path`. It looks beside `from`, and then
    /// from the mod's root.
    pub fn resolve(&self, from: &str, path: &str) -> Result<String, Problem> {
        let folder = from.rsplit_once('/').map_or("", |(folder, _)| folder);
        let beside = Self::join(folder, path)?;
        if self.entries.contains_key(&beside) {
            return Ok(beside);
        }
        let Ok(from_root) = Self::join("", path) else {
            return Err(self.missing_file(&beside));
        };
        if self.entries.contains_key(&from_root) {
            return Ok(from_root);
        }
        // The error prefers a path that is wrong only in its case, because its help can then name
        // the real file.
        if self.other_case(&beside).is_none() && self.other_case(&from_root).is_some() {
            return Err(self.missing_file(&from_root));
        }
        Err(self.missing_file(&beside))
    }

    /// Joins a relative path to a folder. It fails if the path leaves the mod.
    pub fn join(folder: &str, path: &str) -> Result<String, Problem> {
        let leaves_the_mod = || Problem::new(format!("the path `{path}` leaves the mod"));
        if path.contains('\\') {
            let problem = Problem::new(format!("the path `{path}` has a backslash"));
            return Err(problem.with_help("separate folders with `/`"));
        }
        if path.starts_with('/') || path.contains(':') {
            return Err(leaves_the_mod());
        }
        let mut parts = Vec::new();
        for part in folder.split('/').chain(path.split('/')) {
            match part {
                "" | "." => {}
                ".." => {
                    if parts.pop().is_none() {
                        return Err(leaves_the_mod());
                    }
                }
                _ => parts.push(part),
            }
        }
        Ok(normalize(&parts.join("/")).into())
    }

    /// Finds a file whose path differs from `path` only in case, and returns its real path.
    pub fn other_case(&self, path: &str) -> Option<&str> {
        let lowercase = path.to_lowercase();
        self.paths()
            .find(|real| *real != path && real.to_lowercase() == lowercase)
    }

    /// Returns the error for a file that does not exist, with a suggestion if a similar one does.
    fn missing_file(&self, path: &str) -> Problem {
        let mut problem = Problem::new(format!("the mod `{}` has no file `{path}`", self.package));
        if let Some(real) = self.other_case(path) {
            return problem.with_help(format!(
                "paths match case exactly, and the file is `{real}`"
            ));
        }
        let extension = path.rsplit('.').next().unwrap_or_default();
        let candidates = self.paths().filter(|real| real.ends_with(extension));
        problem.help = unknown("file", path, candidates).help;
        problem
    }
}
