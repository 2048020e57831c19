//! Noticing that a mod has been saved.
//!
//! The operating system's events report most saves at once, and a regular scan finds the rest.
//! Events are missing on network drives, after the system's limit on watches is reached, and when a
//! folder or a link above the mods is replaced. The watcher need not detect these cases, because
//! the scan always runs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use notify::event::{AccessKind, AccessMode, ModifyKind};
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};

use super::disk::is_hidden;
use super::library::{is_mod_file, is_zip};
use super::scan::{FolderIdentity, Scan, stamp};
use super::{Library, Packages, Survey};
use modloom_content::Diagnostics;

/// How long the disk must be quiet before a save counts as finished.
const QUIET: Duration = Duration::from_millis(12);
/// How long the disk must be quiet while a file has been written to and not yet closed. Only Linux
/// reports the closing.
const QUIET_WHILE_OPEN: Duration =
    Duration::from_millis(if cfg!(target_os = "linux") { 500 } else { 40 });
/// How long the files must stay as a scan has found them before that save counts as finished.
const QUIET_AFTER_SCAN: Duration = Duration::from_millis(50);
/// The longest that a stream of changes may delay a reload.
const MAX_DELAY: Duration = Duration::from_secs(1);
/// The least time between two scans.
const MIN_SCAN_INTERVAL: Duration = Duration::from_millis(400);
/// The pause after a scan is at least this many times as long as the scan took, which limits the
/// cost of many files.
const SCAN_PAUSE_FACTOR: u32 = 50;

type EventResult = notify::Result<Event>;

/// Watches the folders of a [`Library`], and reads again the mods that change.
pub struct Watcher {
    library: Library,
    /// The source of the system's events. It is `None` before the first read, and if the system
    /// refuses to create one.
    notifier: Option<RecommendedWatcher>,
    sender: Sender<EventResult>,
    events: Receiver<EventResult>,
    /// The folders that the notifier was asked to watch.
    roots: Vec<WatchRoot>,
    /// The location of each mod, by its real path. Events name real paths, which differ from
    /// locations behind a link.
    locations_by_real_path: BTreeMap<PathBuf, PathBuf>,
    /// The disk as it was when each mod was last read. A mod that must be read again has no stamp.
    last_read: Scan,
    next_scan: Instant,
}

impl Watcher {
    /// Creates a watcher. It receives the system's events from the first [`Self::read`] or
    /// [`Self::survey`] on.
    pub fn new(library: Library) -> Self {
        let (sender, events) = channel();
        Self {
            library,
            notifier: None,
            sender,
            events,
            roots: Vec::new(),
            locations_by_real_path: BTreeMap::new(),
            last_read: Scan::default(),
            next_scan: Instant::now() + MIN_SCAN_INTERVAL,
        }
    }

    /// The library that is being watched.
    pub fn library(&self) -> &Library {
        &self.library
    }

    /// Reads the mods that are new or have changed, and returns all mods in load order.
    pub fn read(&mut self, diagnostics: &mut Diagnostics) -> Option<Packages> {
        self.prepare_to_read();
        self.library.refresh(diagnostics)
    }

    /// Reads the mods that are new or have changed, and returns each mod separately with its own
    /// diagnostics.
    pub fn survey(&mut self, diagnostics: &mut Diagnostics) -> Survey {
        self.prepare_to_read();
        self.library.survey(diagnostics)
    }

    /// Waits up to `timeout` for a change, and then until the save has finished. Returns whether
    /// there was a change.
    pub fn wait(&mut self, timeout: Duration) -> bool {
        if self.wait_for_events(timeout) {
            return true;
        }
        let is_scan_due = Instant::now() >= self.next_scan;
        is_scan_due && self.scan()
    }

    /// Watches and stamps the mods. This comes before reading them, so that a save during the
    /// reading is noticed.
    fn prepare_to_read(&mut self) {
        // A mods folder that cannot be read is reported by the reading that follows.
        let locations = self.library.locations(&mut Diagnostics::default());
        self.update_real_paths(&locations);
        self.update_watches(&locations);
        self.last_read.folders = FolderIdentity::of_mods_folders(&self.library);

        let old_stamps = std::mem::take(&mut self.last_read.stamps);
        for location in locations {
            if let Some(&old_stamp) = old_stamps.get(&location) {
                self.last_read.stamps.insert(location, old_stamp);
            } else {
                self.library.forget(&location);
                let new_stamp = stamp(&location);
                self.last_read.stamps.insert(location, new_stamp);
            }
        }
    }

    /// Resolves the location of each mod. A mod whose link now leads somewhere else is marked to be
    /// read again.
    fn update_real_paths(&mut self, locations: &[PathBuf]) {
        let mut by_real_path = BTreeMap::new();
        for location in locations {
            if let Ok(real_path) = location.canonicalize() {
                by_real_path.insert(real_path, location.clone());
            }
        }
        for (real_path, location) in &by_real_path {
            if !self.locations_by_real_path.contains_key(real_path) {
                self.last_read.stamps.remove(location);
            }
        }
        self.locations_by_real_path = by_real_path;
    }

    /// Watches each mods folder with all that is in it, and each mod that a link puts elsewhere.
    fn update_watches(&mut self, locations: &[PathBuf]) {
        let roots = WatchRoot::covering(self.library.folders().iter().chain(locations));
        if roots == self.roots {
            return;
        }
        // The roots are real paths. The notifier follows no links, so a link inside a mod cannot
        // lead it elsewhere.
        let config = notify::Config::default().with_follow_symlinks(false);
        let mut notifier = RecommendedWatcher::new(self.sender.clone(), config).ok();
        if let Some(notifier) = &mut notifier {
            for root in &roots {
                // If a watch fails, the scan still finds the changes in that folder.
                notifier.watch(&root.folder.real_path, root.mode).ok();
            }
        }
        self.notifier = notifier;
        self.roots = roots;
    }

    /// Waits up to `timeout` for an event that matters, and then until the disk is quiet. Returns
    /// whether one came.
    fn wait_for_events(&mut self, timeout: Duration) -> bool {
        let mut open_files = BTreeSet::new();
        let mut first_change = None;
        let mut deadline = Instant::now() + timeout;
        while let Ok(event) = self
            .events
            .recv_timeout(deadline.saturating_duration_since(Instant::now()))
        {
            if self.handle_event(event, &mut open_files) {
                let now = Instant::now();
                let quiet = if open_files.is_empty() {
                    QUIET
                } else {
                    QUIET_WHILE_OPEN
                };
                let latest_deadline = *first_change.get_or_insert(now) + MAX_DELAY;
                deadline = (now + quiet).min(latest_deadline);
            }
            // Queued events are received even after the deadline, so a flood of them would never
            // end the loop.
            if Instant::now() > deadline + MAX_DELAY {
                break;
            }
        }
        first_change.is_some()
    }

    /// Looks for changes that no event has reported, and marks their mods to be read again. Returns
    /// whether any exist.
    fn scan(&mut self) -> bool {
        let started = Instant::now();
        let mut found = Scan::of(&self.library);
        self.next_scan =
            Instant::now() + MIN_SCAN_INTERVAL.max(started.elapsed() * SCAN_PAUSE_FACTOR);
        if found == self.last_read {
            return false;
        }
        // The events of an ordinary save may be on their way, and they show better than a scan when
        // it has finished.
        let mut is_finished = self.wait_for_events(QUIET_AFTER_SCAN);
        while !is_finished && started.elapsed() < MAX_DELAY {
            let found_again = Scan::of(&self.library);
            is_finished = found_again == found || self.wait_for_events(QUIET_AFTER_SCAN);
            found = found_again;
        }
        self.last_read
            .stamps
            .retain(|location, stamp| found.stamps.get(location) == Some(stamp));
        true
    }

    /// Marks the mods that an event touches to be read again. Returns whether the event could
    /// matter.
    ///
    /// `open_files` keeps track of the files that have been written to and not yet closed.
    fn handle_event(&mut self, event: EventResult, open_files: &mut BTreeSet<PathBuf>) -> bool {
        let event = match event {
            Ok(event) if !event.need_rescan() => event,
            // Events may have been lost, so any mod may have changed.
            _ => {
                self.last_read.stamps.clear();
                return true;
            }
        };
        let is_close_after_write =
            event.kind == EventKind::Access(AccessKind::Close(AccessMode::Write));
        if event.kind.is_access() && !is_close_after_write {
            return false;
        }

        let is_removed_or_renamed = matches!(
            event.kind,
            EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_))
        );
        let mut matters = false;
        for path in event.paths {
            if is_removed_or_renamed && self.roots.iter().any(|root| root.folder.real_path == path)
            {
                // A watch ends with its folder. A new folder may get the same inode, and would then
                // look unchanged.
                self.roots.clear();
                self.last_read.stamps.clear();
                matters = true;
            }
            if self.has_hidden_part(&path) {
                continue;
            }
            // A path that is gone may have been a folder, whatever its name.
            if !is_removed_or_renamed && !could_matter(&path) {
                continue;
            }
            matters = true;
            self.mark_mod_changed(&path);
            if is_write(event.kind) && path.is_file() {
                open_files.insert(path);
            } else {
                open_files.remove(&path);
            }
        }
        matters
    }

    /// Marks the mod that holds this real path to be read again.
    fn mark_mod_changed(&mut self, path: &Path) {
        if let Some(location) = path
            .ancestors()
            .find_map(|ancestor| self.locations_by_real_path.get(ancestor))
        {
            self.last_read.stamps.remove(location);
        }
    }

    /// Whether a path is hidden, or lies in a hidden folder.
    ///
    /// Only the part below the nearest mod or watched folder counts, because that may itself be in
    /// a hidden folder.
    fn has_hidden_part(&self, path: &Path) -> bool {
        let root_paths = self.roots.iter().map(|root| &root.folder.real_path);
        let bases = self.locations_by_real_path.keys().chain(root_paths);
        let relative_paths = bases.filter_map(|base| path.strip_prefix(base).ok());
        let Some(shortest) = relative_paths.min_by_key(|relative| relative.as_os_str().len())
        else {
            return false;
        };
        shortest
            .iter()
            .any(|part| is_hidden(&part.to_string_lossy()))
    }
}

/// A folder that the notifier watches.
#[derive(PartialEq)]
struct WatchRoot {
    folder: FolderIdentity,
    mode: RecursiveMode,
}

impl WatchRoot {
    /// Returns roots that cover all of these paths. A path that an earlier root covers gets no root
    /// of its own.
    fn covering<'a>(paths: impl Iterator<Item = &'a PathBuf>) -> Vec<Self> {
        let mut roots: Vec<Self> = Vec::new();
        for path in paths {
            let Ok(real_path) = path.canonicalize() else {
                continue;
            };
            let (folder, mode) = match real_path.parent() {
                // A zip is watched through its folder, because a save may replace the file.
                Some(parent) if !real_path.is_dir() => (parent, RecursiveMode::NonRecursive),
                _ => (real_path.as_path(), RecursiveMode::Recursive),
            };
            if roots.iter().any(|root| root.covers(folder, mode)) {
                continue;
            }
            if let Some(folder) = FolderIdentity::of(folder) {
                roots.push(Self { folder, mode });
            }
        }
        roots
    }

    /// Whether this root reports all that watching `folder` in `mode` would report.
    fn covers(&self, folder: &Path, mode: RecursiveMode) -> bool {
        match self.mode {
            RecursiveMode::Recursive => folder.starts_with(&self.folder.real_path),
            RecursiveMode::NonRecursive => {
                self.folder.real_path == folder && mode == RecursiveMode::NonRecursive
            }
        }
    }
}

/// Whether an event may be a part of writing a file. Windows does not say what it has modified.
fn is_write(kind: EventKind) -> bool {
    matches!(
        kind,
        EventKind::Create(_) | EventKind::Modify(ModifyKind::Data(_) | ModifyKind::Any)
    )
}

/// Whether a path is a file that mods use, a zip or a folder.
fn could_matter(path: &Path) -> bool {
    is_mod_file(&path.to_string_lossy()) || is_zip(path) || path.is_dir()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    /// Creates a mods folder with this many mods, and a watcher that has read them.
    fn watched(mod_count: usize) -> (tempfile::TempDir, Watcher) {
        let folder = tempfile::tempdir().unwrap();
        for number in 0..mod_count {
            let location = folder.path().join(format!("m{number}"));
            fs::create_dir(&location).unwrap();
            fs::write(
                location.join("mod.json"),
                format!(r#"{{ "name": "m{number}" }}"#),
            )
            .unwrap();
        }
        let mut watcher = Watcher::new(Library::new().with_folder(folder.path()));
        watcher.survey(&mut Diagnostics::default());
        (folder, watcher)
    }

    #[test]
    fn any_number_of_mods_takes_one_watch() {
        let (_folder, watcher) = watched(50);
        assert_eq!(watcher.roots.len(), 1);
    }

    #[test]
    fn a_write_that_windows_reports_counts_as_a_file_that_is_still_open() {
        let (folder, mut watcher) = watched(1);
        let path = folder.path().canonicalize().unwrap().join("m0/mod.json");
        let event = Event::new(EventKind::Modify(ModifyKind::Any)).add_path(path.clone());
        let mut open_files = BTreeSet::new();
        assert!(watcher.handle_event(Ok(event), &mut open_files));
        assert_eq!(open_files, [path].into());
        assert!(watcher.last_read.stamps.is_empty());
    }

    #[test]
    fn a_save_is_found_without_any_event() {
        let (folder, mut watcher) = watched(2);
        watcher.notifier = None;
        assert!(!watcher.scan());
        fs::write(folder.path().join("m1/main.lua"), "print(1)").unwrap();
        assert!(watcher.scan());
        let survey = watcher.survey(&mut Diagnostics::default());
        let (_, package, _) = &survey[1];
        assert!(package.as_ref().unwrap().files.get("main.lua").is_some());
        assert!(!watcher.scan());
    }
}
