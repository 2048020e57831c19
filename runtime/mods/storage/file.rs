//! A storage that has a file: opening it, backing it up, and the thread that writes its changes.

use std::path::Path;
use std::sync::{Arc, PoisonError, Weak};
use std::time::Duration;

use modloom_content::Diagnostic;

use super::database::Database;
use super::{Changes, Shared, Storage, WriteQueue, lock};

/// How long the writer waits before it tries again, or looks whether it is still wanted.
const PULSE: Duration = Duration::from_millis(200);

impl Storage {
    /// Opens a storage file, or makes it. No other process can use it meanwhile. Call
    /// [`Self::flush`] before exiting.
    pub fn open(path: &Path) -> Result<Self, Diagnostic> {
        let database = Database::open(path)?;
        let shared = Arc::new(Shared {
            is_on_disk: true,
            ..Shared::default()
        });
        database.read(|package, key, value| shared.entries_of(&package).load(&key, value))?;
        let weak = Arc::downgrade(&shared);
        let writer = std::thread::Builder::new()
            .name("storage".into())
            .spawn(move || write(&weak, database));
        writer
            .map_err(|cause| Diagnostic::error(format!("cannot start writing storage: {cause}")))?;
        Ok(Self(shared))
    }

    /// Returns the bytes of a storage file that holds every entry. Matches may go on using the
    /// storage meanwhile.
    pub fn backup(&self) -> Result<Vec<u8>, Diagnostic> {
        Database::image_of(&self.0.everything()?)
    }
}

impl Shared {
    /// Returns every entry. Each mod's entries are copied between two of its calls.
    fn everything(&self) -> Result<Changes, Diagnostic> {
        let mut all = Changes::new();
        for entries in self.all_mods() {
            entries
                .begin()
                .map_err(Diagnostic::error)?
                .copy_into(&mut all);
        }
        Ok(all)
    }
}

/// The writer's thread. It ends once the storage has been dropped.
fn write(shared: &Weak<Shared>, mut database: Database) {
    while let Some(shared) = shared.upgrade() {
        let is_idle = |queue: &mut WriteQueue| queue.changes.is_empty();
        let waited = shared
            .queue_changed
            .wait_timeout_while(lock(&shared.queue), PULSE, is_idle);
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

/// Writes the changes. If the file has been deleted, they become all the entries, and go to a new
/// file.
fn save(shared: &Shared, database: &mut Database, changes: &mut Changes) -> Result<(), Diagnostic> {
    if database.is_gone() {
        *changes = shared.everything()?;
        database.remake()?;
    }
    database.write(changes)
}
