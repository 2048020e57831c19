//! Warns of two effects of a reload that an author may not expect: it ends timers, and it runs
//! `mod:started` again.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use rapier3d::glamx::Vec3;

use super::Scripts;
use super::timers::Action;
use super::vm::{Site, Vm};
use modloom_content::{Diagnostic, Name, Origin, Problem};
use modloom_sim::{Handle, Sim};

/// Something that outlives a reload.
pub(crate) enum Lasting {
    Element(Name),
    Body(Handle),
    Timer(u64),
}

/// Something that a script has made while it started.
pub(crate) struct Made {
    pub thing: Lasting,
    /// What a message calls the thing, such as "race_pickup" or "timer `door:close`".
    pub noun: String,
    pub position: Vec3,
    pub origin: Origin,
}

impl Made {
    fn element_id(&self) -> Option<&Name> {
        match &self.thing {
            Lasting::Element(id) => Some(id),
            Lasting::Body(_) | Lasting::Timer(_) => None,
        }
    }

    fn line_key(&self) -> LineKey<'_> {
        let line = match self.origin {
            Origin::Script(_, line) => line,
            Origin::Json(..) => 0,
        };
        LineKey {
            noun: &self.noun,
            file: self.origin.file(),
            line,
        }
    }

    fn position_key(&self) -> PositionKey<'_> {
        PositionKey {
            noun: &self.noun,
            package: &self.origin.source().package,
            position_bits: self.position.to_array().map(f32::to_bits),
        }
    }

    fn copy_warning(&self) -> Diagnostic {
        let message = format!(
            "the reload ran this line again, and made a second copy of this {}",
            self.noun
        );
        let help = "a handler of `mod:started` with the filter `{ reloaded = false }` \
                    runs once in a match";
        self.origin.report(Problem::new(message).with_help(help))
    }
}

/// Identifies the things of one kind that one line of a script makes.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct LineKey<'a> {
    noun: &'a str,
    file: String,
    line: usize,
}

/// Identifies the things of one kind that one mod makes at exactly the same position.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct PositionKey<'a> {
    noun: &'a str,
    package: &'a Name,
    position_bits: [u32; 3],
}

/// What scripts have made while they started, in `mod:started` or in a task of a top level.
#[derive(Default)]
pub(crate) struct Startups {
    /// Whether scripts are starting now.
    pub is_open: bool,
    /// What earlier loads have made.
    earlier: Vec<Made>,
    /// What the current load has made.
    pub latest: Vec<Made>,
}

/// Identifies the timers that one function, such as `Timer.after`, has started in one file.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct TimerKey {
    function: String,
    file: String,
}

/// The pending timers and tasks that have the same [`TimerKey`].
#[derive(Default)]
pub(crate) struct TimerGroup {
    count: usize,
    /// This holds one timer for each line on which a handler has started some. Running the top
    /// level again does not restart such timers.
    started_by_handlers: BTreeMap<usize, TimerSource>,
}

/// The VM and the call that have started a timer.
struct TimerSource {
    vm: Rc<Vm>,
    site: Rc<Site>,
}

pub(crate) type PendingTimers = BTreeMap<TimerKey, TimerGroup>;

impl TimerGroup {
    /// Chooses the timer that a warning points at. It prefers the first line that has not started
    /// its timers again in `after`, the same group after the reload.
    fn timer_to_blame(&self, after: Option<&Self>) -> Option<&TimerSource> {
        for (line, source) in &self.started_by_handlers {
            let has_restarted =
                after.is_some_and(|after| after.started_by_handlers.contains_key(line));
            if !has_restarted {
                return Some(source);
            }
        }
        self.started_by_handlers.values().next()
    }
}

impl TimerSource {
    /// Returns the warning that `count` such timers have ended, unless their line is unknown.
    fn ended_warning(&self, count: usize) -> Option<Diagnostic> {
        let place = self.site.place.as_ref()?;
        let (chunk, line) = self.vm.source_at(&place.chunk, place.line)?;
        let function = &self.site.label;
        let timers = if count == 1 { "timer" } else { "timers" };
        let message = format!("the reload ended {count} pending {timers} of `{function}`");
        let help = if function == "Timer.after" {
            format!(
                "a named timer outlives reloads, as in `Timer.after(3, \"{}:done\")`",
                self.vm.name()
            )
        } else {
            "start it at the top level, and keep what it works on in `State`; or use named timers"
                .to_owned()
        };
        let origin = Origin::Script(chunk.source.clone(), line);
        Some(origin.report(Problem::new(message).with_help(help)))
    }
}

impl Scripts {
    /// Returns the timers and tasks that a reload would end, which are those that hold Lua code.
    pub(crate) fn pending_timers(&self) -> PendingTimers {
        let mut groups = PendingTimers::new();
        for (_, _, timer) in self.timers.iter() {
            let callback = match &timer.action {
                Action::Once(callback) | Action::Every(callback, _) | Action::Task(callback) => {
                    callback
                }
                Action::Emit(_) => continue,
            };
            let Some(place) = &callback.site.place else {
                continue;
            };
            let key = TimerKey {
                function: callback.site.label.clone(),
                file: place.chunk.clone(),
            };
            let group = groups.entry(key).or_default();
            group.count += 1;
            if timer.declared_by.is_none() {
                let entry = group.started_by_handlers.entry(place.line);
                entry.or_insert_with(|| TimerSource {
                    vm: callback.vm.clone(),
                    site: callback.site.clone(),
                });
            }
        }
        groups
    }

    /// Warns of the timers of `before` that a reload has ended, and that the new scripts have not
    /// started again.
    pub(crate) fn warn_of_ended_timers(&mut self, before: PendingTimers) {
        if before
            .values()
            .all(|group| group.started_by_handlers.is_empty())
        {
            return;
        }
        let after = self.pending_timers();
        for (key, group_before) in before {
            let group_after = after.get(&key);
            let count_after = group_after.map_or(0, |group| group.count);
            if count_after >= group_before.count {
                continue;
            }
            let Some(source) = group_before.timer_to_blame(group_after) else {
                continue;
            };
            // The timers of a mod that was removed are meant to end.
            if self.vm(&source.vm.key).is_none() {
                continue;
            }
            if let Some(warning) = source.ended_warning(group_before.count - count_after) {
                self.journal.warn(warning);
            }
        }
    }

    /// Warns of what `mod:started` has just made again, while the first copy is still there.
    pub(crate) fn warn_of_copies(&mut self, sim: &Sim) {
        let Startups {
            mut earlier,
            mut latest,
            ..
        } = std::mem::take(&mut self.startups);
        latest.retain(|made| self.still_exists(sim, &made.thing));
        earlier.retain(|made| self.still_exists(sim, &made.thing));
        // An element that was removed and added again under its id is not a copy.
        let added_again: BTreeSet<&Name> = latest.iter().filter_map(Made::element_id).collect();
        earlier.retain(|made| made.element_id().is_none_or(|id| !added_again.contains(id)));

        for copy in find_copies(&earlier, &latest) {
            self.journal.warn(copy.copy_warning());
        }
        earlier.append(&mut latest);
        self.startups.earlier = earlier;
    }

    fn still_exists(&self, sim: &Sim, thing: &Lasting) -> bool {
        match thing {
            Lasting::Element(id) => sim.added_element(id).is_some(),
            Lasting::Body(handle) => sim.exists(*handle),
            Lasting::Timer(id) => self.timers.get(*id).is_some(),
        }
    }
}

/// Returns the things in `latest` that repeat something in `earlier`, one for each [`LineKey`].
fn find_copies<'a>(earlier: &'a [Made], latest: &'a [Made]) -> Vec<&'a Made> {
    let earlier_positions: BTreeSet<_> = earlier.iter().map(Made::position_key).collect();
    let earlier_counts = count_by_line(earlier);
    let latest_counts = count_by_line(latest);
    let mut reported_lines = BTreeSet::new();
    let mut copies = Vec::new();
    for made in latest {
        let line = made.line_key();
        // A line that makes fewer things than before is only adding what is missing.
        let repeats_line = earlier_counts
            .get(&line)
            .is_some_and(|&earlier_count| latest_counts[&line] >= earlier_count);
        let is_copy = repeats_line || earlier_positions.contains(&made.position_key());
        if is_copy && !reported_lines.contains(&line) {
            reported_lines.insert(line);
            copies.push(made);
        }
    }
    copies
}

fn count_by_line(things: &[Made]) -> BTreeMap<LineKey<'_>, usize> {
    let mut counts = BTreeMap::new();
    for made in things {
        *counts.entry(made.line_key()).or_default() += 1;
    }
    counts
}
