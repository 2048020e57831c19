//! Reloading a running match: at once, or as a watcher finds that files have been saved.

use std::time::{Duration, Instant};

use modloom_content::{Diagnostic, Diagnostics, Name};
use modloom_mods::Library;

use crate::loader::{Candidate, Loader};
use crate::reloader::{Prepared, Reloader};
use crate::{Match, Notice};

/// How long a running match waits for the top levels of a reload.
const RELOAD_TIME: Duration = Duration::from_millis(300);

/// Reloading.
impl Match {
    /// Watches the folders of `library`. From now on a saved file is prepared on another thread,
    /// and takes effect at the next step.
    pub fn watch(&mut self, library: Library) -> Result<(), Diagnostic> {
        self.reloader = Some(Reloader::start(
            library,
            self.setup.clone(),
            Some(self.program().clone()),
        )?);
        Ok(())
    }

    /// Reads the mods again and reloads at once. It returns the names of those that changed. If it
    /// fails, nothing has.
    pub fn reload(&mut self, library: &mut Library) -> Result<Vec<Name>, Diagnostics> {
        let started = Instant::now();
        let setup = self.setup.clone();
        let running = self.program().clone();
        let outcome = library.read_each().and_then(|survey| {
            Loader::new(&setup, library, Some(&running)).load(survey, |candidate| {
                self.switch(candidate.patient(), started)
            })
        });
        outcome.inspect_err(|faults| self.report_failed_reload(faults.clone()))
    }

    pub(crate) fn apply_pending_reload(&mut self) {
        if let Some(prepared) = self.reloader.as_ref().and_then(Reloader::take) {
            self.apply_prepared(prepared);
        }
    }

    /// Reloads with what a [`Reloader`] has prepared, and says whether that worked. The outcome is
    /// among the notices.
    pub fn apply_prepared(&mut self, prepared: Prepared) -> bool {
        match prepared {
            Prepared::Offer(offer) => offer
                .answer(|candidate, started| self.switch(candidate, started))
                .is_some(),
            Prepared::Failure(faults) => {
                let is_reported = self.errors_at_start.take() == Some(faults.summary());
                if !is_reported {
                    self.report_failed_reload(faults);
                }
                false
            }
        }
    }

    /// Moves the match to other mods, whose files were first read at `started`. It returns the
    /// names of those that changed.
    ///
    /// If it fails, nothing has changed, and the caller can pass the faults to
    /// [`Self::report_failed_reload`].
    pub fn switch(
        &mut self,
        candidate: Candidate,
        started: Instant,
    ) -> Result<Vec<Name>, Diagnostics> {
        let patience = RELOAD_TIME.mul_f64(candidate.program.budget.generosity());
        let deadline = if candidate.is_patient {
            None
        } else {
            Some(Instant::now() + patience)
        };
        let mods = self
            .scripts
            .reload(&mut self.sim, candidate.program, deadline)?;
        self.governor.reset();
        self.errors_at_start = None;
        self.warn(&candidate.warnings);
        self.gather_notices();
        self.notices.push(Notice::Reloaded {
            mods: mods.clone(),
            took: started.elapsed(),
        });
        self.report_passed_over(candidate.passed_over);
        Ok(mods)
    }

    /// Tells scripts that a reload has failed, and adds a notice of it.
    pub fn report_failed_reload(&mut self, faults: Diagnostics) {
        self.scripts.reload_failed(&mut self.sim, &faults);
        self.gather_notices();
        self.notices.push(Notice::ReloadFailed(faults));
    }

    pub(crate) fn report_passed_over(&mut self, faults: Diagnostics) {
        if faults.has_errors() {
            self.notices.push(Notice::PassedOver(faults));
        }
    }
}
