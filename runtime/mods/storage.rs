//! What mods keep between matches. It is all in memory, and a thread of its own writes the changes to SQLite.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Bound;
use std::path::Path;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak};
use std::thread::{self, ThreadId};
use std::time::Duration;

use super::database::{Changes, Database};
use crate::content::{Diagnostic, Name, limits};

/// What an entry counts toward its mod's limit, besides its key and value.
const OVERHEAD: usize = 64;
/// How long the writer waits before it tries again, or looks whether it is still wanted.
const PULSE: Duration = Duration::from_millis(200);

/// The data behind Lua's `Storage`. Clones share it. The default one is in memory alone.
#[derive(Clone, Default)]
pub struct Storage(Arc<Shared>);

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    shelves: BTreeMap<Name, Shelf>,
    is_on_disk: bool,
    /// What the tick that is running on each thread has changed, and the changes that wait for the writer.
    open: HashMap<ThreadId, BTreeSet<(Name, String)>>,
    sealed: Changes,
    is_writing: bool,
    /// Why the last write failed, if it did, and whether that has been passed on.
    failure: Option<(Diagnostic, bool)>,
}

/// One mod's entries.
#[derive(Default)]
struct Shelf {
    entries: BTreeMap<String, Arc<[u8]>>,
    bytes: usize,
}

impl Shelf {
    fn bytes_with(&self, key: &str, value: Option<&Arc<[u8]>>) -> usize {
        let size = |value: Option<&Arc<[u8]>>| value.map_or(0, |value| OVERHEAD + key.len() + value.len());
        self.bytes - size(self.entries.get(key)) + size(value)
    }

    fn put(&mut self, key: &str, value: Option<Arc<[u8]>>) {
        self.bytes = self.bytes_with(key, value.as_ref());
        match value {
            Some(value) => self.entries.insert(key.into(), value),
            None => self.entries.remove(key),
        };
    }
}

impl State {
    /// Values are taken as they are now, so that a match that seals late cannot undo another's newer write.
    fn seal(&mut self, keys: BTreeSet<(Name, String)>) {
        for (package, key) in keys {
            let value = self.shelves.get(&package).and_then(|shelf| shelf.entries.get(&key)).cloned();
            self.sealed.insert((package, key), value);
        }
    }

    fn everything(&self) -> Changes {
        let entries =
            self.shelves.iter().flat_map(|(name, shelf)| shelf.entries.iter().map(move |entry| (name, entry)));
        entries.map(|(name, (key, value))| ((name.clone(), key.clone()), Some(value.clone()))).collect()
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Storage {
    /// Opens a storage file, or makes it. No other process can use it meanwhile. Call [`Self::flush`] before exiting.
    pub fn open(path: &Path) -> Result<Self, Diagnostic> {
        let (storage, database) = (Self::default(), Database::open(path)?);
        let mut state = storage.0.lock();
        database.read(|package, key, value| state.shelves.entry(package).or_default().put(&key, Some(value)))?;
        state.is_on_disk = true;
        drop(state);
        let shared = Arc::downgrade(&storage.0);
        let writer = std::thread::Builder::new().name("storage".into()).spawn(move || write(&shared, database));
        writer.map(|_| storage).map_err(|cause| Diagnostic::error(format!("cannot start writing storage: {cause}")))
    }

    /// Waits until every change is on disk, or has failed to get there.
    pub fn flush(&self) -> Result<(), Diagnostic> {
        let mut state = self.0.lock();
        std::mem::take(&mut state.open).into_values().for_each(|keys| state.seal(keys));
        self.0.changed.notify_all();
        state.failure = None;
        let is_busy = |state: &mut State| (state.is_writing || !state.sealed.is_empty()) && state.failure.is_none();
        let state = self.0.changed.wait_while(state, is_busy).unwrap_or_else(PoisonError::into_inner);
        state.failure.clone().map_or(Ok(()), |(failure, _)| Err(failure))
    }

    /// Hands this thread's changes to the writer, which saves all of them or none. Gives a new failure to write.
    pub(crate) fn seal(&self) -> Option<Diagnostic> {
        let mut state = self.0.lock();
        if let Some(keys) = (!state.open.is_empty()).then(|| state.open.remove(&thread::current().id())).flatten() {
            state.seal(keys);
            self.0.changed.notify_all();
        }
        state.failure.as_mut().and_then(|(failure, told)| (!std::mem::replace(told, true)).then(|| failure.clone()))
    }

    pub(crate) fn get(&self, package: &str, key: &str) -> Option<Arc<[u8]>> {
        self.0.lock().shelves.get(package)?.entries.get(key).cloned()
    }

    /// Sets or deletes an entry, unless that would make the mod's entries grow past `limit` bytes.
    pub(crate) fn set(&self, package: &Name, key: &str, value: Option<Arc<[u8]>>, limit: usize) -> Result<(), String> {
        let mut state = self.0.lock();
        let shelf = state.shelves.entry(package.clone()).or_default();
        if shelf.bytes_with(key, value.as_ref()) > limit.max(shelf.bytes) {
            return Err(format!("the mod has reached its limit of {} MiB of storage", limit / limits::MIB));
        }
        if shelf.entries.get(key) != value.as_ref() {
            shelf.put(key, value);
            if state.is_on_disk {
                state.open.entry(thread::current().id()).or_default().insert((package.clone(), key.into()));
            }
        }
        Ok(())
    }

    /// A mod's keys that begin with `prefix`, in the order of their bytes.
    pub(crate) fn keys(&self, package: &str, prefix: &str) -> Vec<String> {
        let state = self.0.lock();
        let from = (Bound::Included(prefix), Bound::Unbounded);
        let entries = state.shelves.get(package).into_iter().flat_map(|shelf| shelf.entries.range::<str, _>(from));
        entries.map(|(key, _)| key).take_while(|key| key.starts_with(prefix)).cloned().collect()
    }
}

/// The writer's thread. It ends once the storage has been dropped.
fn write(shared: &Weak<Shared>, mut database: Database) {
    while let Some(shared) = shared.upgrade() {
        let waited = shared.changed.wait_timeout_while(shared.lock(), PULSE, |state| state.sealed.is_empty());
        let (mut state, _) = waited.unwrap_or_else(PoisonError::into_inner);
        let mut changes = std::mem::take(&mut state.sealed);
        if changes.is_empty() {
            continue;
        }
        state.is_writing = true;
        drop(state);
        let mut ready = Ok(());
        if database.is_gone() {
            changes = shared.lock().everything();
            ready = database.remake();
        }
        let failure = ready.and_then(|()| database.write(&changes)).err();

        let mut state = shared.lock();
        let failed = failure.is_some();
        if failed {
            // They are tried again, beneath any that are newer.
            changes.append(&mut state.sealed);
            state.sealed = changes;
        }
        let told = state.failure.as_ref().is_some_and(|(_, told)| *told);
        (state.is_writing, state.failure) = (false, failure.map(|failure| (failure, told)));
        drop(state);
        shared.changed.notify_all();
        if failed {
            std::thread::sleep(PULSE);
        }
    }
}
