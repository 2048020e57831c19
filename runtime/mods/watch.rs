//! Noticing saves. The system's events tell of most of them at once, and a regular scan finds all the rest.
//!
//! Events are missing on network drives, once the system's limit on watches is reached, and when a folder or a link
//! above the mods is swapped. None of that need be told apart, since the scan runs in any case.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use notify::event::{AccessKind, AccessMode, ModifyKind};
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};

use super::disk::is_hidden;
use super::library::{is_mod_file, is_zip};
use super::scan::{Identity, Scan, stamp};
use super::{Library, Packages, Survey};
use modloom_content::Diagnostics;

/// How long the disk must be quiet before a save counts as finished.
const QUIET: Duration = Duration::from_millis(12);
/// The same, while a file has been written to and not yet closed. Only Linux reports the closing.
const QUIET_WHILE_OPEN: Duration = Duration::from_millis(if cfg!(target_os = "linux") { 500 } else { 40 });
/// The longest that a stream of changes may put off a reload.
const PATIENCE: Duration = Duration::from_secs(1);
/// The least time between two scans. With many files they are further apart, by this many times what one takes.
const SCAN_INTERVAL: Duration = Duration::from_millis(400);
const SCAN_REST: u32 = 50;
/// How long the files must stay as a scan has found them before that save counts as finished.
const QUIET_AFTER_SCAN: Duration = Duration::from_millis(50);

type Events = notify::Result<Event>;

/// Watches the folders of a [`Library`], and reads again the mods that change.
pub struct Watcher {
    library: Library,
    /// There is none if the system has no more to give.
    notifier: Option<RecommendedWatcher>,
    sender: Sender<Events>,
    events: Receiver<Events>,
    /// The folders that the notifier was asked to watch.
    roots: Vec<(Identity, RecursiveMode)>,
    /// The real path of each mod, which differs from its location behind a link, and that location.
    mods: BTreeMap<PathBuf, PathBuf>,
    /// The disk as it was when each mod was last read. A mod that must be read again has no stamp.
    seen: Scan,
    next_scan: Instant,
}

impl Watcher {
    pub fn new(library: Library) -> Self {
        let (sender, events) = channel();
        Self {
            library,
            notifier: None,
            sender,
            events,
            roots: Vec::new(),
            mods: BTreeMap::new(),
            seen: Scan::default(),
            next_scan: Instant::now() + SCAN_INTERVAL,
        }
    }

    /// Reads the mods that are new or have changed, and gives all of them in load order.
    pub fn read(&mut self, diagnostics: &mut Diagnostics) -> Option<Packages> {
        self.prepare_to_read();
        self.library.refresh(diagnostics)
    }

    /// Reads the mods that are new or have changed, and gives each mod by itself.
    pub fn survey(&mut self, diagnostics: &mut Diagnostics) -> Survey {
        self.prepare_to_read();
        self.library.survey(diagnostics)
    }

    /// Watches and stamps the mods. This comes before reading them, so that no save falls between the two.
    fn prepare_to_read(&mut self) {
        let locations = self.library.locations(&mut Diagnostics::default());
        self.watch(&locations);
        self.seen.folders = Identity::of_folders(&self.library);
        let mut earlier = std::mem::take(&mut self.seen.stamps);
        for location in locations {
            let own = earlier.remove(&location).unwrap_or_else(|| {
                self.library.forget(&location);
                stamp(&location)
            });
            self.seen.stamps.insert(location, own);
        }
    }

    pub fn library(&self) -> &Library {
        &self.library
    }

    /// Waits up to `timeout` for a change, and then until the save has finished. Says whether there was one.
    pub fn wait(&mut self, timeout: Duration) -> bool {
        self.wait_for_events(timeout) || (Instant::now() >= self.next_scan && self.scan())
    }

    fn wait_for_events(&mut self, timeout: Duration) -> bool {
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

    /// Looks for changes that no event has told of. Says whether there is one.
    fn scan(&mut self) -> bool {
        let started = Instant::now();
        let mut found = Scan::of(&self.library);
        self.next_scan = Instant::now() + SCAN_INTERVAL.max(started.elapsed() * SCAN_REST);
        if found == self.seen {
            return false;
        }
        // The events of an ordinary save may only just have been sent, and they tell better when it has finished.
        let mut is_settled = self.wait_for_events(QUIET_AFTER_SCAN);
        while !is_settled && started.elapsed() < PATIENCE {
            let again = Scan::of(&self.library);
            is_settled = again == found || self.wait_for_events(QUIET_AFTER_SCAN);
            found = again;
        }
        self.seen.stamps.retain(|location, stamp| found.stamps.get(location) == Some(stamp));
        true
    }

    /// Marks the mods that an event touches to be read again. Says whether it could matter.
    fn note(&mut self, event: Events, open: &mut BTreeSet<PathBuf>) -> bool {
        let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
            self.seen.stamps.clear();
            return true;
        };
        let is_closed = event.kind == EventKind::Access(AccessKind::Close(AccessMode::Write));
        if event.kind.is_access() && !is_closed {
            return false;
        }
        // What is gone or renamed may have been a folder, whatever its name.
        let is_moved = matches!(event.kind, EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)));
        let mut matters = false;
        for path in event.paths {
            if is_moved && self.roots.iter().any(|(root, _)| root.real_path == path) {
                // A watch dies with its folder, and a new folder may be given the same inode.
                self.roots.clear();
                self.seen.stamps.clear();
                matters = true;
            }
            if self.is_hidden(&path) || !(is_moved || could_matter(&path)) {
                continue;
            }
            matters = true;
            if let Some(location) = path.ancestors().find_map(|ancestor| self.mods.get(ancestor)) {
                self.seen.stamps.remove(location);
            }
            if is_write(event.kind) && path.is_file() {
                open.insert(path);
            } else {
                open.remove(&path);
            }
        }
        matters
    }

    /// Whether a path lies in a hidden folder of its mod or of its mods folder, or is hidden itself.
    fn is_hidden(&self, path: &Path) -> bool {
        let roots = self.roots.iter().map(|(root, _)| &root.real_path);
        let bases = self.mods.keys().chain(roots);
        let inside =
            bases.filter_map(|base| path.strip_prefix(base).ok()).min_by_key(|inside| inside.as_os_str().len());
        inside.into_iter().flatten().any(|part| is_hidden(&part.to_string_lossy()))
    }

    /// Watches each mods folder with all that is in it, and each mod that a link puts elsewhere.
    fn watch(&mut self, locations: &[PathBuf]) {
        let real = |location: &PathBuf| Some((location.canonicalize().ok()?, location.clone()));
        let mods: BTreeMap<PathBuf, PathBuf> = locations.iter().filter_map(real).collect();
        // A link may now lead somewhere else.
        for (_, location) in mods.iter().filter(|(real, _)| !self.mods.contains_key(*real)) {
            self.seen.stamps.remove(location);
        }
        self.mods = mods;

        let roots = roots_of(self.library.folders().iter().chain(locations));
        if roots == self.roots {
            return;
        }
        // Links are resolved here, so that one inside a mod cannot lead the watcher elsewhere.
        let config = notify::Config::default().with_follow_symlinks(false);
        let mut notifier = RecommendedWatcher::new(self.sender.clone(), config).ok();
        for (root, mode) in &roots {
            // The scan stands in for a watch that fails.
            drop(notifier.as_mut().map(|notifier| notifier.watch(&root.real_path, *mode)));
        }
        self.notifier = notifier;
        self.roots = roots;
    }
}

/// The fewest folders that hold all of these paths. A zip is watched through its folder, since a save may replace it.
fn roots_of<'a>(paths: impl Iterator<Item = &'a PathBuf>) -> Vec<(Identity, RecursiveMode)> {
    let mut roots: Vec<(Identity, RecursiveMode)> = Vec::new();
    for real in paths.filter_map(|path| path.canonicalize().ok()) {
        let (folder, mode) = match real.parent().filter(|_| !real.is_dir()) {
            Some(parent) => (parent, RecursiveMode::NonRecursive),
            None => (&*real, RecursiveMode::Recursive),
        };
        let covers = |(root, own_mode): &(Identity, RecursiveMode)| match own_mode {
            RecursiveMode::Recursive => folder.starts_with(&root.real_path),
            RecursiveMode::NonRecursive => root.real_path == folder && mode == *own_mode,
        };
        if !roots.iter().any(covers) {
            roots.extend(Identity::of(folder).map(|root| (root, mode)));
        }
    }
    roots
}

/// Whether an event may be a part of writing a file. Windows does not say what it has modified.
fn is_write(kind: EventKind) -> bool {
    matches!(kind, EventKind::Create(_) | EventKind::Modify(ModifyKind::Data(_) | ModifyKind::Any))
}

fn could_matter(path: &Path) -> bool {
    is_mod_file(&path.to_string_lossy()) || is_zip(path) || path.is_dir()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn watched(mods: usize) -> (tempfile::TempDir, Watcher) {
        let folder = tempfile::tempdir().unwrap();
        for number in 0..mods {
            fs::create_dir(folder.path().join(format!("m{number}"))).unwrap();
            fs::write(folder.path().join(format!("m{number}/mod.json")), format!(r#"{{ "name": "m{number}" }}"#))
                .unwrap();
        }
        let mut watcher = Watcher::new(Library::new().with_folder(folder.path()));
        watcher.survey(&mut Diagnostics::default());
        (folder, watcher)
    }

    #[test]
    fn any_number_of_mods_takes_one_watch() {
        assert_eq!(watched(50).1.roots.len(), 1);
    }

    #[test]
    fn a_write_that_windows_reports_counts_as_a_file_that_is_still_open() {
        let (folder, mut watcher) = watched(1);
        let path = folder.path().canonicalize().unwrap().join("m0/mod.json");
        let mut open = BTreeSet::new();
        assert!(watcher.note(Ok(Event::new(EventKind::Modify(ModifyKind::Any)).add_path(path.clone())), &mut open));
        assert_eq!(open, [path].into());
        assert!(watcher.seen.stamps.is_empty());
    }

    #[test]
    fn a_save_is_found_without_any_event() {
        let (folder, mut watcher) = watched(2);
        watcher.notifier = None;
        assert!(!watcher.scan());
        fs::write(folder.path().join("m1/main.lua"), "print(1)").unwrap();
        assert!(watcher.scan());
        let survey = watcher.survey(&mut Diagnostics::default());
        assert!(survey[1].1.as_ref().unwrap().files.get("main.lua").is_some());
        assert!(!watcher.scan());
    }
}
