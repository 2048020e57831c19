//! Warns of the two things that a reload does behind an author's back: it ends timers, and it runs
//! `mod:started` again.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use rapier3d::glamx::Vec3;

use super::Scripts;
use super::timers::Action;
use super::vm::{Site, Vm};
use modloom_content::{Name, Origin, Problem};
use modloom_sim::{Handle, Sim};

/// Something that outlives a reload.
pub(crate) enum Lasting {
    Element(Name),
    Body(Handle),
    Timer(u64),
}

/// What a script has made as it started.
pub(crate) struct Made {
    pub thing: Lasting,
    /// What a message calls the thing, such as "race_pickup" or "timer `door:close`".
    pub noun: String,
    pub position: Vec3,
    pub origin: Origin,
}

impl Made {
    fn element_id(&self) -> Option<&Name> {
        if let Lasting::Element(id) = &self.thing {
            Some(id)
        } else {
            None
        }
    }

    fn line(&self) -> (&str, String, usize) {
        let line = if let Origin::Script(_, line) = self.origin {
            line
        } else {
            0
        };
        (&self.noun, self.origin.file(), line)
    }

    fn place(&self) -> (&str, &Name, [u32; 3]) {
        (
            &self.noun,
            &self.origin.source().package,
            self.position.to_array().map(f32::to_bits),
        )
    }
}

/// What scripts have made as they started, in `mod:started` or in a top level's task: at earlier
/// loads, and at this one.
#[derive(Default)]
pub(crate) struct Startups {
    /// Whether scripts are starting now.
    pub is_open: bool,
    earlier: Vec<Made>,
    pub latest: Vec<Made>,
}

/// The pending function timers and tasks of one kind in one file.
pub(crate) struct Pending {
    count: usize,
    /// For each line on which a handler started some of them, one of those. No top level starts
    /// them again.
    started_in_play: BTreeMap<usize, (Rc<Vm>, Rc<Site>)>,
}

/// The pending timers, by the function that started them and by their file.
pub(crate) type PendingTimers = BTreeMap<(String, String), Pending>;

impl Scripts {
    pub(crate) fn pending_timers(&self) -> PendingTimers {
        let mut all = PendingTimers::new();
        for (_, _, timer) in self.timers.iter() {
            let (Action::Once(callback) | Action::Every(callback, _) | Action::Task(callback)) =
                &timer.action
            else {
                continue;
            };
            let Some(place) = &callback.site.place else {
                continue;
            };
            let key = (callback.site.label.clone(), place.chunk.clone());
            let pending = all.entry(key).or_insert(Pending {
                count: 0,
                started_in_play: BTreeMap::new(),
            });
            pending.count += 1;
            if timer.declared_by.is_none() {
                pending
                    .started_in_play
                    .entry(place.line)
                    .or_insert_with(|| (callback.vm.clone(), callback.site.clone()));
            }
        }
        all
    }

    /// Warns of the timers of `before` that a reload has ended, and that the new scripts have not
    /// started again.
    pub(crate) fn warn_of_ended_timers(&mut self, before: PendingTimers) {
        if before
            .values()
            .all(|pending| pending.started_in_play.is_empty())
        {
            return;
        }
        let after = self.pending_timers();
        for (key, pending) in before {
            let ended = pending
                .count
                .saturating_sub(after.get(&key).map_or(0, |pending| pending.count));
            // The line to blame is one that has not started its timers again.
            let is_back = |line: &usize| {
                after
                    .get(&key)
                    .is_some_and(|now| now.started_in_play.contains_key(line))
            };
            let lost = pending
                .started_in_play
                .iter()
                .min_by_key(|(line, _)| is_back(line));
            let Some((_, (vm, site))) = lost.filter(|_| ended > 0) else {
                continue;
            };
            // The timers of a mod that was removed are meant to end.
            let Some(place) = site.place.as_ref().filter(|_| self.vm(&vm.key).is_some()) else {
                continue;
            };
            let Some((chunk, line)) = vm.source_at(&place.chunk, place.line) else {
                continue;
            };
            let timers = if ended == 1 { "timer" } else { "timers" };
            let problem = Problem::new(format!(
                "the reload ended {ended} pending {timers} of `{}`",
                site.label
            ));
            let help = match site.label.as_str() {
                "Timer.after" => {
                    format!("a named timer outlives reloads, as in `Timer.after(3, \"{}:done\")`", vm.name())
                }
                _ => "start it at the top level, and keep what it works on in `State`; or use named timers".into(),
            };
            self.journal
                .warn(Origin::Script(chunk.source.clone(), line).report(problem.with_help(help)));
        }
    }

    /// Warns of what `mod:started` has just made again, while the first one is still there.
    pub(crate) fn warn_of_copies(&mut self, sim: &Sim) {
        let Startups {
            mut earlier,
            mut latest,
            ..
        } = std::mem::take(&mut self.startups);
        let exists = |made: &Made| match &made.thing {
            Lasting::Element(id) => sim.added_element(id).is_some(),
            Lasting::Body(handle) => sim.exists(*handle),
            Lasting::Timer(id) => self.timers.get(*id).is_some(),
        };
        latest.retain(exists);
        // An element that was removed and added again under its id is no copy.
        let renewed: BTreeSet<&Name> = latest.iter().filter_map(Made::element_id).collect();
        earlier.retain(|made| {
            exists(made) && made.element_id().is_none_or(|id| !renewed.contains(id))
        });

        let places: BTreeSet<_> = earlier.iter().map(Made::place).collect();
        let counts_before = count_by_line(&earlier);
        let counts_now = count_by_line(&latest);
        let mut warned = BTreeSet::new();
        for made in &latest {
            // A line that makes fewer things than before is only adding what is missing.
            let repeats = counts_before
                .get(&made.line())
                .is_some_and(|before| counts_now[&made.line()] >= *before);
            if (repeats || places.contains(&made.place())) && warned.insert(made.line()) {
                let problem = Problem::new(format!(
                    "the reload ran this line again, and made a second copy of this {}",
                    made.noun
                ));
                let help = "a handler of `mod:started` with the filter `{ reloaded = false }` runs once in a match";
                self.journal
                    .warn(made.origin.report(problem.with_help(help)));
            }
        }
        earlier.append(&mut latest);
        self.startups.earlier = earlier;
    }
}

fn count_by_line(all: &[Made]) -> BTreeMap<(&str, String, usize), usize> {
    let mut counts = BTreeMap::new();
    for made in all {
        *counts.entry(made.line()).or_default() += 1;
    }
    counts
}
