//! Preparing reloads on another thread, so that a tick only has to swap them in.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use super::Setup;
use crate::content::{Diagnostic, Diagnostics};
use crate::mods::{Library, Watcher};
use crate::script::Program;

/// How often the thread looks whether it is still wanted.
const PULSE: Duration = Duration::from_millis(200);

/// Mods that were read again. Without a program, `diagnostics` says why.
pub(crate) struct Prepared {
    pub program: Option<Arc<Program>>,
    pub diagnostics: Diagnostics,
    pub started: Instant,
}

pub(crate) struct Reloader {
    prepared: Receiver<Prepared>,
    stop: Arc<AtomicBool>,
}

impl Reloader {
    /// Starts watching. If the files already differ from `running`, that is the first reload.
    pub fn start(library: Library, setup: Setup, running: Option<Arc<Program>>) -> Result<Self, Diagnostic> {
        let mut watcher = Watcher::new(library)?;
        let (sender, prepared) = channel();
        let stop = Arc::new(AtomicBool::new(false));
        let stopped = stop.clone();
        let work = move || {
            let mut last_read = running.as_ref().map(|program| program.content.packages.clone());
            let (mut last_good, mut last_fault) = (running, String::new());
            loop {
                let (started, mut diagnostics) = (Instant::now(), Diagnostics::default());
                let read = watcher.read(&mut diagnostics);
                // A save that changed nothing, or the second event of one save, is no reload.
                let same = match (&read, &last_read) {
                    (Some(now), Some(before)) => now.same_as(before),
                    (None, None) => diagnostics.summary() == last_fault,
                    _ => false,
                };
                (last_read, last_fault) = (read.clone(), diagnostics.summary());
                if !same {
                    let program =
                        read.and_then(|packages| setup.prepare(packages, last_good.as_deref(), &mut diagnostics));
                    let newest = program.clone();
                    drop(sender.send(Prepared { program, diagnostics, started }));
                    last_good = newest.or(last_good);
                }
                while !watcher.wait(PULSE) {
                    if stopped.load(Ordering::Relaxed) {
                        return;
                    }
                }
            }
        };
        let spawned = std::thread::Builder::new().name("reloader".into()).stack_size(8 << 20).spawn(work);
        spawned.map_err(|cause| Diagnostic::error(format!("cannot watch for changes: {cause}")))?;
        Ok(Self { prepared, stop })
    }

    /// The newest reload that is ready. Older ones are passed over.
    pub fn take(&self) -> Option<Prepared> {
        self.prepared.try_iter().last()
    }
}

impl Drop for Reloader {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::Relaxed);
    }
}
