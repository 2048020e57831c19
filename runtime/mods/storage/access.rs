//! One match's use of the storage: what it has yet to save, and what a rewind must undo.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::entries::ModEntries;
use super::{Storage, Transaction};
use modloom_content::{Diagnostic, Name};

/// Roughly what [`StorageChanges`] takes for one key, in bytes.
const CHANGE_BYTES: usize = 160;

/// A value, or `None` for an entry that is not there.
type Stored = Option<Arc<[u8]>>;

#[derive(Clone)]
struct Change {
    /// The value before the match first changed it.
    original: Stored,
    current: Stored,
}

/// The entries that a match has changed since it began, by mod and key. Clones share them.
#[derive(Clone, Default)]
pub struct StorageChanges(Arc<BTreeMap<(Name, Name), Change>>);

impl StorageChanges {
    /// Estimates the memory that the changes do not share with a `newer` state of the same match,
    /// in bytes.
    pub fn bytes_beyond(&self, newer: &Self) -> usize {
        if Arc::ptr_eq(&self.0, &newer.0) {
            return 0;
        }
        let mut bytes = 0;
        for (key, change) in self.0.iter() {
            bytes += CHANGE_BYTES + key.1.len();
            let Some(value) = &change.current else {
                continue;
            };
            let newer_value = newer.0.get(key).and_then(|newer| newer.current.as_ref());
            if !newer_value.is_some_and(|newer| Arc::ptr_eq(newer, value)) {
                bytes += value.len();
            }
        }
        bytes
    }
}

/// One match's way into a storage.
#[derive(Default)]
pub struct StorageAccess {
    storage: Storage,
    /// The mods whose entries the match has changed since it last saved.
    unsaved: Vec<Arc<ModEntries>>,
    /// The changes since the match began. They are kept only for a match that can be rewound.
    changes: Option<StorageChanges>,
    has_reported_failure: bool,
}

impl StorageAccess {
    /// Gives a match access. One that can be rewound also keeps what it has changed.
    pub fn new(storage: Storage, can_be_rewound: bool) -> Self {
        Self {
            storage,
            changes: can_be_rewound.then(StorageChanges::default),
            ..Self::default()
        }
    }

    /// Waits until no other match uses a mod's entries.
    pub fn begin(&self, package: &Name) -> Result<Transaction, String> {
        self.storage.0.entries_of(package).begin()
    }

    /// Sets or deletes an entry, unless that would make the mod's entries grow past `limit` bytes.
    pub fn set(
        &mut self,
        transaction: &Transaction,
        key: &str,
        value: Stored,
        limit: usize,
    ) -> Result<(), String> {
        let before = transaction.get(key);
        if before == value {
            return Ok(());
        }
        self.write(transaction, key, value.clone(), limit)?;
        if let Some(StorageChanges(changes)) = &mut self.changes {
            let changes = Arc::make_mut(changes);
            let key = (transaction.package().clone(), key.into());
            let original = changes
                .remove(&key)
                .map_or(before, |earlier| earlier.original);
            if original != value {
                changes.insert(
                    key,
                    Change {
                        original,
                        current: value,
                    },
                );
            }
        }
        Ok(())
    }

    fn write(
        &mut self,
        transaction: &Transaction,
        key: &str,
        value: Stored,
        limit: usize,
    ) -> Result<(), String> {
        transaction.set(key, value, limit)?;
        if !self
            .unsaved
            .iter()
            .any(|entries| Arc::ptr_eq(entries, &transaction.0))
        {
            self.unsaved.push(transaction.0.clone());
        }
        Ok(())
    }

    /// Returns what the match has changed so far, for [`Self::restore`].
    pub fn changes(&mut self) -> StorageChanges {
        self.changes.get_or_insert_default().clone()
    }

    /// Gives every entry that the match has ever changed the value that it had at the time of
    /// `wanted`.
    pub fn restore(&mut self, wanted: &StorageChanges) -> Result<(), String> {
        let present = self.changes();
        let undone = present
            .0
            .iter()
            .filter(|(key, _)| !wanted.0.contains_key(key));
        let undone = undone.map(|(key, change)| (key, &change.original));
        let redone = wanted.0.iter().map(|(key, change)| (key, &change.current));
        for ((package, key), value) in undone.chain(redone) {
            let transaction = self.begin(package)?;
            if transaction.get(key) != *value {
                self.write(&transaction, key, value.clone(), usize::MAX)?;
            }
        }
        self.changes = Some(wanted.clone());
        Ok(())
    }

    /// Hands the match's changes to the writer. It returns a failure to write, once for as long as
    /// that lasts.
    pub fn save(&mut self) -> Option<Diagnostic> {
        if !self.unsaved.is_empty() {
            self.storage.0.enqueue(&std::mem::take(&mut self.unsaved));
        }
        let failure = self.storage.failure();
        let was_reported = std::mem::replace(&mut self.has_reported_failure, failure.is_some());
        failure.filter(|_| !was_reported)
    }
}
