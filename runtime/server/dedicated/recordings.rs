//! Deleting the oldest recordings, if the operator has set a size for all of them.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use super::state::ServerState;
use modloom_host::content::limits;

pub const FOLDER: &str = "recordings";
/// The time between two looks at the folder. A file that is younger may be in use before its room
/// has reported it.
const INTERVAL: Duration = Duration::from_secs(2);

pub struct Pruner {
    next_look: Instant,
}

struct File {
    path: PathBuf,
    bytes: u64,
    modified: SystemTime,
}

/// The recordings of every room.
fn list(folder: &Path) -> Vec<File> {
    let children = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();
    let mut files = Vec::new();
    for entry in children(folder).flat_map(|room| children(&room.path())) {
        let path = entry.path();
        if path
            .extension()
            .is_some_and(|extension| extension == "mlrec")
            && let Ok(metadata) = entry.metadata()
            && let Ok(modified) = metadata.modified()
        {
            files.push(File {
                path,
                bytes: metadata.len(),
                modified,
            });
        }
    }
    files
}

impl Pruner {
    pub fn new() -> Self {
        Self {
            next_look: Instant::now(),
        }
    }

    /// Deletes recordings until the rest fit. One that is still being written stays.
    pub fn prune(&mut self, state: &ServerState) {
        let Some(mebibytes) = state.config().recordings.max_size else {
            return;
        };
        if Instant::now() < self.next_look {
            return;
        }
        self.next_look = Instant::now() + INTERVAL;
        let most = (mebibytes * limits::MIB as f64) as u64;
        let open: Vec<PathBuf> = state
            .rooms()
            .iter()
            .filter_map(|room| room.report().recording)
            .map(Into::into)
            .collect();
        let mut files = list(&state.data.join(FOLDER));
        files.sort_by_key(|file| file.modified);
        let mut total: u64 = files.iter().map(|file| file.bytes).sum();
        for File {
            path,
            bytes,
            modified,
        } in files
        {
            if total <= most {
                break;
            }
            if open.contains(&path) || modified.elapsed().is_ok_and(|age| age < INTERVAL) {
                continue;
            }
            match fs::remove_file(&path) {
                Ok(()) => {
                    total -= bytes;
                    tracing::info!(file = %path.display(), "an old recording is deleted");
                }
                Err(cause) => {
                    tracing::warn!(file = %path.display(), %cause, "cannot delete an old recording")
                }
            }
        }
    }
}
