//! One mod's entries, which the matches of a server use one call at a time.

use std::collections::{BTreeMap, VecDeque};
use std::ops::{Bound, ControlFlow};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::{self, ThreadId};
use std::time::Duration;

use super::database::Changes;
use super::lock;
use modloom_content::{Name, limits};

/// What an entry counts toward its mod's limit, besides its key and value.
const OVERHEAD: usize = 64;
/// How long a call waits for its turn. Calls are far shorter, so only a deadlock lasts this long.
const PATIENCE: Duration = Duration::from_secs(5);

pub(super) struct ModEntries {
    name: Name,
    is_on_disk: bool,
    state: Mutex<State>,
    line_moved: Condvar,
}

#[derive(Default)]
struct State {
    entries: BTreeMap<String, Arc<[u8]>>,
    bytes: usize,
    /// The thread whose turn it is, and then those that wait, in the order in which they came.
    line: VecDeque<ThreadId>,
    /// How many transactions the first of them has open. A test and the mod that it calls have one each.
    depth: usize,
    /// The changes of the open transaction, and those of finished ones that the writer does not have yet.
    pending: Changes,
    committed: Changes,
}

impl State {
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

impl ModEntries {
    pub fn new(name: Name, is_on_disk: bool) -> Self {
        Self { name, is_on_disk, state: Mutex::default(), line_moved: Condvar::new() }
    }

    /// Adds an entry that was read from the file.
    pub fn load(&self, key: &str, value: Arc<[u8]>) {
        lock(&self.state).put(key, Some(value));
    }

    /// Takes the entries that another has at this moment.
    pub fn copy_from(&self, other: &Self) {
        let other = lock(&other.state);
        *lock(&self.state) = State { entries: other.entries.clone(), bytes: other.bytes, ..State::default() };
    }

    /// Waits until no other thread uses the entries.
    pub fn begin(self: Arc<Self>) -> Result<Transaction, String> {
        let own = thread::current().id();
        let mut state = lock(&self.state);
        if state.line.front() != Some(&own) {
            state.line.push_back(own);
            let must_wait = |state: &mut State| state.line.front() != Some(&own);
            let waited = self.line_moved.wait_timeout_while(state, PATIENCE, must_wait);
            state = waited.unwrap_or_else(PoisonError::into_inner).0;
            if must_wait(&mut state) {
                state.line.retain(|other| *other != own);
                return Err(format!("another room has used the storage of `{}` for too long", self.name));
            }
        }
        state.depth += 1;
        drop(state);
        Ok(Transaction(self))
    }

    pub fn take_committed(&self) -> Changes {
        std::mem::take(&mut lock(&self.state).committed)
    }
}

/// The sole use of one mod's entries. Its changes count as finished once it is dropped.
pub struct Transaction(pub(super) Arc<ModEntries>);

impl Transaction {
    pub(super) fn package(&self) -> &Name {
        &self.0.name
    }

    pub fn get(&self, key: &str) -> Option<Arc<[u8]>> {
        lock(&self.0.state).entries.get(key).cloned()
    }

    /// Sets or deletes an entry, unless that would make the entries grow past `limit` bytes.
    pub(super) fn set(&self, key: &str, value: Option<Arc<[u8]>>, limit: usize) -> Result<(), String> {
        let mut state = lock(&self.0.state);
        if state.bytes_with(key, value.as_ref()) > limit.max(state.bytes) {
            return Err(format!("the mod has reached its limit of {} MiB of storage", limit / limits::MIB));
        }
        if self.0.is_on_disk {
            state.pending.insert((self.0.name.clone(), key.into()), value.clone());
        }
        state.put(key, value);
        Ok(())
    }

    /// Calls `visit` with each key that begins with `prefix`, in the order of their bytes, until it breaks off.
    pub fn visit_keys(&self, prefix: &str, mut visit: impl FnMut(&str) -> ControlFlow<()>) {
        let state = lock(&self.0.state);
        for (key, _) in state.entries.range::<str, _>((Bound::Included(prefix), Bound::Unbounded)) {
            if !key.starts_with(prefix) || visit(key).is_break() {
                return;
            }
        }
    }

    pub(super) fn copy_into(&self, all: &mut Changes) {
        for (key, value) in &lock(&self.0.state).entries {
            all.insert((self.0.name.clone(), key.clone()), Some(value.clone()));
        }
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        let mut state = lock(&self.0.state);
        state.depth -= 1;
        if state.depth > 0 {
            return;
        }
        let pending = std::mem::take(&mut state.pending);
        state.committed.extend(pending);
        state.line.pop_front();
        if !state.line.is_empty() {
            self.0.line_moved.notify_all();
        }
    }
}
