//! Deleting the oldest recordings, if the operator has set a size for all of them.

use std::fs::{self, DirEntry};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use super::config::mebibytes_to_bytes;
use super::state::ServerState;

pub const FOLDER: &str = "recordings";
/// The time between two scans of the folder. A file that is younger than this is never deleted,
/// since its room may not have reported it yet.
const SCAN_INTERVAL: Duration = Duration::from_secs(2);

pub struct Pruner {
    next_scan: Instant,
}

struct Recording {
    path: PathBuf,
    bytes: u64,
    modified: SystemTime,
}

/// Lists the recordings of every room.
fn list_recordings(folder: &Path) -> Vec<Recording> {
    let mut recordings = Vec::new();
    for room_folder in readable_entries(folder) {
        for entry in readable_entries(&room_folder.path()) {
            let path = entry.path();
            if path
                .extension()
                .is_some_and(|extension| extension == "mlrec")
                && let Ok(metadata) = entry.metadata()
                && let Ok(modified) = metadata.modified()
            {
                recordings.push(Recording {
                    path,
                    bytes: metadata.len(),
                    modified,
                });
            }
        }
    }
    recordings
}

/// Lists a folder. Whatever cannot be read is left out, and so is never deleted.
fn readable_entries(folder: &Path) -> Vec<DirEntry> {
    match fs::read_dir(folder) {
        Ok(entries) => entries.filter_map(Result::ok).collect(),
        Err(_) => Vec::new(),
    }
}

/// Lists the files that the rooms are recording to.
fn files_in_use(state: &ServerState) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for room in state.rooms() {
        if let Some(path) = room.report().recording {
            paths.push(path.into());
        }
    }
    paths
}

impl Pruner {
    pub fn new() -> Self {
        Self {
            next_scan: Instant::now(),
        }
    }

    /// Deletes the oldest recordings until the rest fit. One that is still being written stays.
    pub fn prune(&mut self, state: &ServerState) {
        let Some(max_mebibytes) = state.config().recordings.max_size else {
            return;
        };
        if Instant::now() < self.next_scan {
            return;
        }
        self.next_scan = Instant::now() + SCAN_INTERVAL;
        let max_bytes = mebibytes_to_bytes(max_mebibytes);
        let in_use = files_in_use(state);
        let mut recordings = list_recordings(&state.data.join(FOLDER));
        recordings.sort_by_key(|recording| recording.modified);
        let mut total: u64 = recordings.iter().map(|recording| recording.bytes).sum();
        for recording in recordings {
            if total <= max_bytes {
                break;
            }
            let path = recording.path;
            let is_recent = recording
                .modified
                .elapsed()
                .is_ok_and(|age| age < SCAN_INTERVAL);
            if in_use.contains(&path) || is_recent {
                continue;
            }
            match fs::remove_file(&path) {
                Ok(()) => {
                    total -= recording.bytes;
                    tracing::info!(file = %path.display(), "an old recording is deleted");
                }
                Err(cause) => {
                    tracing::warn!(file = %path.display(), %cause, "cannot delete an old recording")
                }
            }
        }
    }
}
