//! Preparing reloads on another thread, so that a tick only has to swap them in.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use super::loader::{Candidate, Loader};
use super::{Match, Setup};
use modloom_content::{Diagnostic, Diagnostics};
use modloom_mods::{Library, Package, Survey, Watcher};
use modloom_script::{Program, has_slow_top_level, panic_message};

/// How often the thread looks whether it is still wanted.
const PULSE: Duration = Duration::from_millis(200);

/// What the thread has made of a change.
pub enum Prepared {
    /// Some mods are ready to be tried.
    Offer(Offer),
    /// Nothing can be loaded, for these reasons.
    Failure(Diagnostics),
}

/// Mods whose top levels have yet to run. The thread waits for the answer. If that is a refusal, it
/// goes on to offer fewer mods, or to report the failure.
pub struct Offer {
    candidate: Candidate,
    /// When the thread began to read the files.
    started: Instant,
    refusal: Sender<Diagnostics>,
}

impl Offer {
    /// Tries the mods out, and returns the result if that worked.
    pub fn answer<T>(
        self,
        try_out: impl FnOnce(Candidate, Instant) -> Result<T, Diagnostics>,
    ) -> Option<T> {
        match try_out(self.candidate, self.started) {
            Ok(result) => Some(result),
            Err(faults) => {
                // The thread is gone only if nobody wants another offer.
                self.refusal.send(faults).ok();
                None
            }
        }
    }
}

/// A thread that watches a library, and prepares a reload whenever its files change.
pub struct Reloader {
    prepared: Receiver<Prepared>,
    stop: Arc<AtomicBool>,
}

impl Reloader {
    /// Starts watching. If the files already differ from `running`, that is the first reload.
    pub fn start(
        library: Library,
        setup: Setup,
        running: Option<Arc<Program>>,
    ) -> Result<Self, Diagnostic> {
        let watcher = Watcher::new(library);
        let (sender, prepared) = channel();
        let stop = Arc::new(AtomicBool::new(false));
        let worker = Worker {
            watcher,
            setup,
            running,
            last_read: None,
            sender,
            stop: stop.clone(),
        };
        let spawned = std::thread::Builder::new()
            .name("reloader".into())
            .stack_size(8 << 20)
            .spawn(move || worker.run());
        spawned.map_err(|cause| Diagnostic::error(format!("cannot watch for changes: {cause}")))?;
        Ok(Self { prepared, stop })
    }

    /// Takes the newest reload that is ready. Older ones are passed over.
    pub fn take(&self) -> Option<Prepared> {
        self.prepared.try_iter().last()
    }
}

/// The reloader's thread.
struct Worker {
    watcher: Watcher,
    setup: Setup,
    /// The program that the match last took.
    running: Option<Arc<Program>>,
    last_read: Option<Fingerprint>,
    sender: Sender<Prepared>,
    stop: Arc<AtomicBool>,
}

impl Worker {
    fn run(mut self) {
        loop {
            // The host's own kinds and definitions are checked on this thread, and may panic.
            if let Err(panic) = catch_unwind(AssertUnwindSafe(|| self.reload_if_changed())) {
                let message = format!("loading the mods panicked: {}", panic_message(&*panic));
                self.report_failure(Diagnostic::error(message).into());
            }
            while !self.watcher.wait(PULSE) {
                if self.stop.load(Ordering::Relaxed) {
                    return;
                }
            }
        }
    }

    fn reload_if_changed(&mut self) {
        let started = Instant::now();
        let mut faults = Diagnostics::default();
        let survey = self.watcher.survey(&mut faults);
        let read = Fingerprint::of(&survey, &faults);
        // A save that changed nothing, or the second event of one save, is no reload.
        let is_same = match (&self.last_read, &self.running) {
            (Some(last_read), _) => read == *last_read,
            (None, Some(running)) => is_running(&survey, running),
            (None, None) => false,
        };
        self.last_read = Some(read);
        if is_same {
            return;
        }
        let outcome = if faults.has_errors() {
            Err(faults)
        } else {
            let loader = Loader::new(&self.setup, self.watcher.library(), self.running.as_deref());
            loader.load(survey, |candidate| {
                offer_in_time(&self.sender, &self.setup, candidate, started)
            })
        };
        match outcome {
            Ok(program) => self.running = Some(program),
            Err(faults) => self.report_failure(faults),
        }
    }

    fn report_failure(&self, faults: Diagnostics) {
        // Nobody listens once the match is gone, and the thread then ends.
        self.sender.send(Prepared::Failure(faults)).ok();
    }
}

/// Offers mods to the match, which waits only briefly for their top levels. If that is too short,
/// they are tried here, where an endless one holds up no tick. Those that come to an end are
/// offered again, and the match waits for them.
fn offer_in_time(
    sender: &Sender<Prepared>,
    setup: &Setup,
    candidate: Candidate,
    started: Instant,
) -> Result<Arc<Program>, Diagnostics> {
    match offer(sender, candidate.clone(), started) {
        Err(faults) if has_slow_top_level(&faults) => {
            Match::new(&setup.for_trial(), candidate.program.clone()).load()?;
            offer(sender, candidate.patient(), started)
        }
        answer => answer,
    }
}

/// Offers mods to the match, and waits for its answer.
fn offer(
    sender: &Sender<Prepared>,
    candidate: Candidate,
    started: Instant,
) -> Result<Arc<Program>, Diagnostics> {
    let program = candidate.program.clone();
    let (refusal, answer) = channel();
    // An offer that is dropped, because the match took it or is gone, counts as taken.
    sender
        .send(Prepared::Offer(Offer {
            candidate,
            started,
            refusal,
        }))
        .ok();
    answer.recv().map_or(Ok(program), Err)
}

/// What tells one state of the disk from another.
#[derive(PartialEq)]
struct Fingerprint {
    /// The place, the hash and the faults of each mod.
    mods: Vec<(PathBuf, Option<u64>, String)>,
    /// The faults of the mods folders.
    faults: String,
}

impl Fingerprint {
    fn of(survey: &Survey, folder_faults: &Diagnostics) -> Self {
        let mut mods = Vec::new();
        for (location, package, faults) in survey {
            if package.is_some() || faults.has_errors() {
                mods.push((
                    location.clone(),
                    package.as_ref().map(|package| package.hash),
                    faults.summary(),
                ));
            }
        }
        Self {
            mods,
            faults: folder_faults.summary(),
        }
    }
}

/// Whether the mods on disk are exactly those that a program has from there.
fn is_running(survey: &Survey, program: &Program) -> bool {
    let version = |package: &Arc<Package>| Some((package.location.clone()?, package.hash));
    let on_disk: BTreeSet<_> = survey
        .iter()
        .filter_map(|(_, package, _)| version(package.as_ref()?))
        .collect();
    let running: BTreeSet<_> = program
        .content
        .packages
        .iter()
        .filter_map(version)
        .collect();
    on_disk == running && survey.iter().all(|(.., faults)| !faults.has_errors())
}

impl Drop for Reloader {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::Relaxed);
    }
}
