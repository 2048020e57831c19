//! What mods keep between matches. It is all in memory, and a thread of its own writes the changes to SQLite.

mod access;
mod database;
mod entries;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

pub use self::access::{StorageAccess, StorageChanges};
use self::database::{Changes, Database};
use self::entries::ModEntries;
pub use self::entries::Transaction;
use modloom_content::{Diagnostic, Name};

/// How long the writer waits before it tries again, or looks whether it is still wanted.
const PULSE: Duration = Duration::from_millis(200);

/// The data behind Lua's `Storage`. Clones share it. The default one is in memory alone.
#[derive(Clone, Default)]
pub struct Storage(Arc<Shared>);

#[derive(Default)]
struct Shared {
    is_on_disk: bool,
    /// The storage from which each mod's entries are copied as they are first used.
    original: Option<Storage>,
    mods: Mutex<BTreeMap<Name, Arc<ModEntries>>>,
    queue: Mutex<WriteQueue>,
    queue_changed: Condvar,
}

/// The changes that wait for the writer.
#[derive(Default)]
struct WriteQueue {
    changes: Changes,
    is_writing: bool,
    /// Why the last write failed, if it did.
    failure: Option<Diagnostic>,
}

/// The data behind these locks is whole between any two statements, so what a panic left behind is still used.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Shared {
    fn entries_of(&self, package: &Name) -> Arc<ModEntries> {
        let new = || {
            let entries = ModEntries::new(package.clone(), self.is_on_disk);
            if let Some(original) = &self.original {
                entries.copy_from(&original.0.entries_of(package));
            }
            Arc::new(entries)
        };
        lock(&self.mods).entry(package.clone()).or_insert_with(new).clone()
    }

    fn all_mods(&self) -> Vec<Arc<ModEntries>> {
        lock(&self.mods).values().cloned().collect()
    }

    /// Every entry. Each mod's entries are copied between two of its calls.
    fn everything(&self) -> Result<Changes, Diagnostic> {
        let mut all = Changes::new();
        for entries in self.all_mods() {
            entries.begin().map_err(Diagnostic::error)?.copy_into(&mut all);
        }
        Ok(all)
    }

    /// Hands the finished changes of these mods to the writer, which saves all of them or none.
    fn enqueue(&self, mods: &[Arc<ModEntries>]) {
        let mut queue = lock(&self.queue);
        for entries in mods {
            queue.changes.extend(entries.take_committed());
        }
        self.queue_changed.notify_all();
    }
}

impl Storage {
    /// Opens a storage file, or makes it. No other process can use it meanwhile. Call [`Self::flush`] before exiting.
    pub fn open(path: &Path) -> Result<Self, Diagnostic> {
        let database = Database::open(path)?;
        let shared = Arc::new(Shared { is_on_disk: true, ..Shared::default() });
        database.read(|package, key, value| shared.entries_of(&package).load(&key, value))?;
        let weak = Arc::downgrade(&shared);
        let writer = std::thread::Builder::new().name("storage".into()).spawn(move || write(&weak, database));
        writer.map_err(|cause| Diagnostic::error(format!("cannot start writing storage: {cause}")))?;
        Ok(Self(shared))
    }

    /// Waits until every change is on disk, or has failed to get there.
    pub fn flush(&self) -> Result<(), Diagnostic> {
        self.0.enqueue(&self.0.all_mods());
        let mut queue = lock(&self.0.queue);
        queue.failure = None;
        let is_busy = |it: &mut WriteQueue| (it.is_writing || !it.changes.is_empty()) && it.failure.is_none();
        let queue = self.0.queue_changed.wait_while(queue, is_busy).unwrap_or_else(PoisonError::into_inner);
        queue.failure.clone().map_or(Ok(()), Err)
    }

    /// The bytes of a storage file that holds every entry. Matches may go on using the storage meanwhile.
    pub fn backup(&self) -> Result<Vec<u8>, Diagnostic> {
        Database::image_of(&self.0.everything()?)
    }

    /// A copy in memory, for trying mods out on real data. Using it changes nothing here, and holds up no match.
    pub fn scratch_copy(&self) -> Self {
        Self(Arc::new(Shared { original: Some(self.clone()), ..Shared::default() }))
    }

    /// Why the last write failed, until one works.
    pub fn failure(&self) -> Option<Diagnostic> {
        lock(&self.0.queue).failure.clone()
    }
}

/// The writer's thread. It ends once the storage has been dropped.
fn write(shared: &Weak<Shared>, mut database: Database) {
    while let Some(shared) = shared.upgrade() {
        let is_idle = |queue: &mut WriteQueue| queue.changes.is_empty();
        let waited = shared.queue_changed.wait_timeout_while(lock(&shared.queue), PULSE, is_idle);
        let (mut queue, _) = waited.unwrap_or_else(PoisonError::into_inner);
        let mut changes = std::mem::take(&mut queue.changes);
        if changes.is_empty() {
            continue;
        }
        queue.is_writing = true;
        drop(queue);
        let failure = save(&shared, &mut database, &mut changes).err();

        let mut queue = lock(&shared.queue);
        let has_failed = failure.is_some();
        if has_failed {
            // They are tried again, beneath any that are newer.
            changes.append(&mut queue.changes);
            queue.changes = changes;
        }
        queue.is_writing = false;
        queue.failure = failure;
        drop(queue);
        shared.queue_changed.notify_all();
        if has_failed {
            std::thread::sleep(PULSE);
        }
    }
}

/// Writes the changes. If the file has been deleted, they become all the entries, and go to a new file.
fn save(shared: &Shared, database: &mut Database, changes: &mut Changes) -> Result<(), Diagnostic> {
    if database.is_gone() {
        *changes = shared.everything()?;
        database.remake()?;
    }
    database.write(changes)
}
