//! What mods keep between matches. It is all in memory. With the feature `sqlite`, a thread writes
//! the changes to a file.

mod access;
#[cfg(feature = "sqlite")]
mod database;
mod entries;
#[cfg(feature = "sqlite")]
mod file;

use std::collections::BTreeMap;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use modloom_content::{Diagnostic, Name};

pub use self::access::{StorageAccess, StorageChanges};
use self::entries::ModEntries;
pub use self::entries::Transaction;

/// New values by mod and key. `None` deletes.
type Changes = BTreeMap<(Name, String), Option<Arc<[u8]>>>;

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

/// The data behind these locks is whole between any two statements, so what a panic left behind is
/// still used.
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
        lock(&self.mods)
            .entry(package.clone())
            .or_insert_with(new)
            .clone()
    }

    fn all_mods(&self) -> Vec<Arc<ModEntries>> {
        lock(&self.mods).values().cloned().collect()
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
    /// Waits until every change is on disk, or has failed to get there.
    pub fn flush(&self) -> Result<(), Diagnostic> {
        self.0.enqueue(&self.0.all_mods());
        let mut queue = lock(&self.0.queue);
        queue.failure = None;
        let is_busy = |queue: &mut WriteQueue| {
            (queue.is_writing || !queue.changes.is_empty()) && queue.failure.is_none()
        };
        let queue = self
            .0
            .queue_changed
            .wait_while(queue, is_busy)
            .unwrap_or_else(PoisonError::into_inner);
        queue.failure.clone().map_or(Ok(()), Err)
    }

    /// Returns a copy in memory, for trying mods out on real data. Using it changes nothing here,
    /// and holds up no match.
    pub fn scratch_copy(&self) -> Self {
        Self(Arc::new(Shared {
            original: Some(self.clone()),
            ..Shared::default()
        }))
    }

    /// Says why the last write failed, until one works.
    pub fn failure(&self) -> Option<Diagnostic> {
        lock(&self.0.queue).failure.clone()
    }
}
