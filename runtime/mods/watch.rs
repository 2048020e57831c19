//! Noticing saves. Folders are watched, not files, because editors save by renaming one file over another.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use notify::event::{AccessKind, AccessMode, ModifyKind};
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};

use super::disk::is_hidden;
use super::library::{is_mod_file, is_zip};
use super::{Library, Packages};
use crate::content::{Diagnostic, Diagnostics};

/// How long the disk must be quiet before a save counts as finished.
const QUIET: Duration = Duration::from_millis(12);
/// The same, while a file has been written to and not yet closed. Only Linux reports the closing.
const QUIET_WHILE_OPEN: Duration = Duration::from_millis(if cfg!(target_os = "linux") { 500 } else { 40 });
/// The longest that a stream of changes may put off a reload.
const PATIENCE: Duration = Duration::from_secs(1);

/// Watches the folders of a [`Library`], and reads again the mods that change.
pub struct Watcher {
    library: Library,
    watcher: RecommendedWatcher,
    events: Receiver<notify::Result<Event>>,
    /// The real path of each mod, which differs from its location behind a link, and that location.
    mods: BTreeMap<PathBuf, PathBuf>,
    /// The real paths of the folders that are watched, and whether with all that is in them.
    watched: BTreeMap<PathBuf, RecursiveMode>,
}

impl Watcher {
    pub fn new(library: Library) -> Result<Self, Diagnostic> {
        let (sender, events) = channel();
        // Links are resolved here, one mod at a time, so that one inside a mod cannot lead the watcher elsewhere.
        let watcher = RecommendedWatcher::new(sender, notify::Config::default().with_follow_symlinks(false));
        let watcher = watcher.map_err(|cause| Diagnostic::error(format!("cannot watch for changes: {cause}")))?;
        let mut this = Self { library, watcher, events, mods: BTreeMap::new(), watched: BTreeMap::new() };
        this.follow()?;
        Ok(this)
    }

    /// Reads the mods that are new or have changed, and gives all of them in load order.
    pub fn read(&mut self, diagnostics: &mut Diagnostics) -> Option<Packages> {
        // Watching starts before reading, so that no save falls between the two.
        diagnostics.take(self.follow())?;
        self.library.refresh(diagnostics)
    }

    /// The same, but gives each mod by itself, whatever is wrong with the others.
    pub fn survey(&mut self, diagnostics: &mut Diagnostics) -> super::Survey {
        diagnostics.take(self.follow());
        self.library.survey(diagnostics)
    }

    pub fn library(&self) -> &Library {
        &self.library
    }

    /// Waits up to `timeout` for a change, and then until the save has finished. Says whether there was one.
    pub fn wait(&mut self, timeout: Duration) -> bool {
        let mut open = BTreeSet::new();
        let mut first_change = None;
        let mut deadline = Instant::now() + timeout;
        while let Ok(event) = self.events.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            if self.note(event, &mut open) {
                let now = Instant::now();
                let quiet = if open.is_empty() { QUIET } else { QUIET_WHILE_OPEN };
                deadline = (now + quiet).min(*first_change.get_or_insert(now) + PATIENCE);
            }
            if Instant::now() > deadline + PATIENCE {
                break;
            }
        }
        first_change.is_some()
    }

    /// Forgets the mods that an event touches. Says whether it could matter.
    fn note(&mut self, event: notify::Result<Event>, open: &mut BTreeSet<PathBuf>) -> bool {
        let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
            self.mods.values().for_each(|location| self.library.forget(location));
            return true;
        };
        let closed = event.kind == EventKind::Access(AccessKind::Close(AccessMode::Write));
        if event.kind.is_access() && !closed {
            return false;
        }
        let mut matters = false;
        for path in event.paths {
            let owner = path.ancestors().find_map(|ancestor| self.mods.get_key_value(ancestor));
            let inside = owner.and_then(|(real, _)| path.strip_prefix(real).ok()).or(path.file_name().map(Path::new));
            if inside.into_iter().flatten().any(|part| is_hidden(&part.to_string_lossy())) {
                continue;
            }
            // What is gone or renamed may have been a folder, whatever its name.
            let moved = matches!(event.kind, EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)));
            if !(could_matter(&path) || moved) {
                continue;
            }
            matters = true;
            owner.into_iter().for_each(|(_, location)| self.library.forget(location));
            if moved {
                // A watch dies with its folder, and another folder may already have taken the name.
                self.watched.remove(&path);
            }
            if matches!(event.kind, EventKind::Modify(ModifyKind::Data(_)) | EventKind::Create(_)) && path.is_file() {
                open.insert(path);
            } else {
                open.remove(&path);
            }
        }
        matters
    }

    /// Watches each mods folder, and each mod wherever a link puts it.
    fn follow(&mut self) -> Result<(), Diagnostic> {
        let locations = self.library.locations(&mut Diagnostics::default());
        let mods: BTreeMap<PathBuf, PathBuf> =
            locations.into_iter().filter_map(|location| Some((location.canonicalize().ok()?, location))).collect();
        // A link may now lead somewhere else.
        mods.iter()
            .filter(|(real, _)| !self.mods.contains_key(*real))
            .for_each(|(_, location)| self.library.forget(location));
        self.mods = mods;

        let folders = self.library.folders().iter().filter_map(|folder| folder.canonicalize().ok());
        let parents = self.mods.keys().filter_map(|real| real.parent().map(PathBuf::from));
        let mut wanted: BTreeMap<PathBuf, RecursiveMode> = folders
            .chain(parents)
            .filter(|path| path.is_dir())
            .map(|path| (path, RecursiveMode::NonRecursive))
            .collect();
        wanted
            .extend(self.mods.keys().filter(|real| real.is_dir()).map(|real| (real.clone(), RecursiveMode::Recursive)));

        for gone in self.watched.keys().filter(|path| !wanted.contains_key(*path)) {
            // It fails if the folder was removed, which has ended the watch already.
            drop(self.watcher.unwatch(gone));
        }
        for (path, mode) in wanted.iter().filter(|(path, mode)| self.watched.get(*path) != Some(mode)) {
            match self.watcher.watch(path, *mode) {
                Err(cause) if path.exists() => {
                    return Err(Diagnostic::error(format!("cannot watch {}: {cause}", path.display())));
                }
                _ => {}
            }
        }
        self.watched = wanted;
        Ok(())
    }
}

fn could_matter(path: &Path) -> bool {
    is_mod_file(&path.to_string_lossy()) || is_zip(path) || path.is_dir()
}
