//! One mod's entries, which the matches of a server use one call at a time.

use std::collections::{BTreeMap, VecDeque};
use std::ops::{Bound, ControlFlow};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::{self, ThreadId};
use std::time::Duration;

use super::{Changes, lock};
use modloom_content::{Name, limits};

/// How many bytes an entry counts toward its mod's limit, besides its key and value.
const ENTRY_OVERHEAD_BYTES: usize = 64;
/// How long a call waits for its turn. Calls are far shorter, so only a deadlock lasts this long.
const TURN_TIMEOUT: Duration = Duration::from_secs(5);

/// The entries of one mod. Threads take turns at them, in the order in which they ask.
pub(super) struct ModEntries {
    name: Name,
    /// Whether the storage has a file. If not, changes need not be collected for the writer.
    is_on_disk: bool,
    state: Mutex<State>,
    /// This wakes the waiting threads when a turn ends.
    turn_ended: Condvar,
}

#[derive(Default)]
struct State {
    entries: BTreeMap<String, Arc<[u8]>>,
    /// How much the entries count toward the mod's limit.
    bytes: usize,
    /// The first thread has its turn, and the others wait in the order in which they came.
    queue: VecDeque<ThreadId>,
    /// How many transactions the first thread has open. A test and the mod that it calls have one
    /// each.
    open_transactions: usize,
    /// The changes of the open transactions.
    pending: Changes,
    /// The changes of finished transactions that the writer does not have yet.
    committed: Changes,
}

impl State {
    fn is_turn_of(&self, thread: ThreadId) -> bool {
        self.queue.front() == Some(&thread)
    }

    /// Returns what `bytes` would be after setting an entry. A `value` of `None` deletes the entry.
    fn bytes_after_put(&self, key: &str, value: Option<&Arc<[u8]>>) -> usize {
        self.bytes - entry_bytes(key, self.entries.get(key)) + entry_bytes(key, value)
    }

    /// Sets an entry, or deletes it if `value` is `None`.
    fn put(&mut self, key: &str, value: Option<Arc<[u8]>>) {
        self.bytes = self.bytes_after_put(key, value.as_ref());
        if let Some(value) = value {
            self.entries.insert(key.into(), value);
        } else {
            self.entries.remove(key);
        }
    }
}

/// Returns how much an entry counts toward its mod's limit.
fn entry_bytes(key: &str, value: Option<&Arc<[u8]>>) -> usize {
    match value {
        Some(value) => ENTRY_OVERHEAD_BYTES + key.len() + value.len(),
        None => 0,
    }
}

impl ModEntries {
    pub(super) fn new(name: Name, is_on_disk: bool) -> Self {
        Self {
            name,
            is_on_disk,
            state: Mutex::default(),
            turn_ended: Condvar::new(),
        }
    }

    /// Adds an entry that was read from the file.
    #[cfg(feature = "sqlite")]
    pub(super) fn load(&self, key: &str, value: Arc<[u8]>) {
        lock(&self.state).put(key, Some(value));
    }

    /// Replaces the entries by a copy of those that `other` has at this moment.
    pub(super) fn copy_from(&self, other: &Self) {
        let other = lock(&other.state);
        *lock(&self.state) = State {
            entries: other.entries.clone(),
            bytes: other.bytes,
            ..State::default()
        };
    }

    /// Waits until no other thread uses the entries, and opens a transaction. It fails after
    /// [`TURN_TIMEOUT`].
    pub(super) fn begin(self: Arc<Self>) -> Result<Transaction, String> {
        let this_thread = thread::current().id();
        let mut state = lock(&self.state);
        if !state.is_turn_of(this_thread) {
            state.queue.push_back(this_thread);
            let must_wait = |state: &mut State| !state.is_turn_of(this_thread);
            let waited = self
                .turn_ended
                .wait_timeout_while(state, TURN_TIMEOUT, must_wait);
            state = waited.unwrap_or_else(PoisonError::into_inner).0;
            if !state.is_turn_of(this_thread) {
                state.queue.retain(|&thread| thread != this_thread);
                return Err(format!(
                    "another room has used the storage of `{}` for too long",
                    self.name
                ));
            }
        }
        state.open_transactions += 1;
        // The guard borrows `self`, which moves into the transaction.
        drop(state);
        Ok(Transaction(self))
    }

    /// Takes the changes of finished transactions, so that they can be written to the file.
    pub(super) fn take_committed(&self) -> Changes {
        std::mem::take(&mut lock(&self.state).committed)
    }
}

/// One thread's exclusive use of one mod's entries. Its changes are committed when it is dropped.
pub struct Transaction(pub(super) Arc<ModEntries>);

impl Transaction {
    /// The name of the mod whose entries these are.
    pub(super) fn package(&self) -> &Name {
        &self.0.name
    }

    /// Returns the value of an entry.
    pub fn get(&self, key: &str) -> Option<Arc<[u8]>> {
        lock(&self.0.state).entries.get(key).cloned()
    }

    /// Sets or deletes an entry, unless that would make the entries grow past `limit` bytes.
    pub(super) fn set(
        &self,
        key: &str,
        value: Option<Arc<[u8]>>,
        limit: usize,
    ) -> Result<(), String> {
        let mut state = lock(&self.0.state);
        let new_bytes = state.bytes_after_put(key, value.as_ref());
        // A mod that is already past its limit may still shrink.
        if new_bytes > limit && new_bytes > state.bytes {
            return Err(format!(
                "the mod has reached its limit of {} MiB of storage",
                limit / limits::MIB
            ));
        }
        if self.0.is_on_disk {
            state
                .pending
                .insert((self.0.name.clone(), key.into()), value.clone());
        }
        state.put(key, value);
        Ok(())
    }

    /// Calls `visit` with each key that begins with `prefix`, in byte order, until `visit` returns
    /// `Break`.
    pub fn visit_keys(&self, prefix: &str, mut visit: impl FnMut(&str) -> ControlFlow<()>) {
        let state = lock(&self.0.state);
        for (key, _) in state
            .entries
            .range::<str, _>((Bound::Included(prefix), Bound::Unbounded))
        {
            if !key.starts_with(prefix) || visit(key).is_break() {
                return;
            }
        }
    }

    /// Adds every entry of the mod to `all`.
    #[cfg(feature = "sqlite")]
    pub(super) fn copy_into(&self, all: &mut Changes) {
        for (key, value) in &lock(&self.0.state).entries {
            all.insert((self.0.name.clone(), key.clone()), Some(value.clone()));
        }
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        let mut state = lock(&self.0.state);
        state.open_transactions -= 1;
        if state.open_transactions > 0 {
            return;
        }
        let pending = std::mem::take(&mut state.pending);
        state.committed.extend(pending);
        state.queue.pop_front();
        if !state.queue.is_empty() {
            self.0.turn_ended.notify_all();
        }
    }
}
