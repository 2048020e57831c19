//! The recent past of a match: keyframes to go back to, and what players did after each.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use rapier3d::glamx::Vec3;
use schemars::JsonSchema;
use serde::Serialize;

use super::keyframes::{Keyframe, Keyframes, SECONDS, STATE_BYTES};
use super::{Match, Notice};
use modloom_content::{Diagnostic, Diagnostics, Severity, limits};
use modloom_script::Logged;
use modloom_sim::{Command, PlayerId, Request, Sim, Tick, TickLog};

/// How many events of one tick are marked, and how many ticks lie between two points of a path.
const MARKS_PER_TICK: usize = 4;
const PATH_STRIDE: u64 = 6;

/// What happened in one tick.
struct TickRecord {
    requests: Vec<Request>,
    marks: Vec<String>,
    /// Where each person was.
    places: Vec<(PlayerId, Vec3)>,
}

#[derive(Default)]
pub(crate) struct History {
    keyframes: Keyframes,
    /// Those after the present are what the match did before it was rewound.
    records: BTreeMap<Tick, TickRecord>,
    is_rerunning: bool,
    has_told_of_shortfall: bool,
}

/// The stretch of a match that can be gone back to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Timeline {
    /// The ticks that a rewind can land on.
    pub keyframes: Vec<Tick>,
    /// The last tick that was played.
    pub end: Tick,
    /// The names of events, by tick.
    pub marks: Vec<(Tick, String)>,
    /// Why there are fewer keyframes than one for each second, if that is so.
    pub shortfall: Option<String>,
}

/// Whether a keyframe follows the tick that has just run. Recordings are cut at the same ticks.
pub(crate) fn ends_a_second(sim: &Sim) -> bool {
    sim.tick().0 == 1 || sim.tick().0.is_multiple_of(sim.tick_rate().into())
}

/// Whether an event of this name is rare enough to be marked on a timeline.
pub fn is_worth_a_mark(name: &str) -> bool {
    let routine = [
        "_hit",
        "_respawned",
        ":pressed",
        ":released",
        ":damage",
        ":fired",
        "mod:started",
    ];
    name == "map:checkpoint_hit" || !routine.iter().any(|ending| name.ends_with(ending))
}

impl TickRecord {
    /// Describes the tick that has just run.
    fn of(sim: &Sim, log: &TickLog, events: &[Logged]) -> Self {
        let is_bot = |id: PlayerId| sim.player(id).is_some_and(|player| player.is_bot);
        // Bots decide anew in a rerun.
        let is_of_bot = |request: &Request| match request {
            Request::Input(player, _)
            | Request::Line {
                player: Some(player),
                trusted: false,
                ..
            } => is_bot(*player),
            Request::Apply(_)
            | Request::AddElement(_)
            | Request::TimeOut
            | Request::Line { .. } => false,
        };
        let marks = events
            .iter()
            .map(|event| event.message.name())
            .filter(|name| is_worth_a_mark(name));
        let mut places = Vec::new();
        if log.tick().0.is_multiple_of(PATH_STRIDE) {
            for player in sim.players().filter(|player| !player.is_bot) {
                if let Some(character) = sim.character_of(player.id) {
                    places.push((player.id, sim.character_position(character)));
                }
            }
        }
        Self {
            requests: log
                .requests()
                .filter(|request| !is_of_bot(request))
                .cloned()
                .collect(),
            marks: marks.take(MARKS_PER_TICK).map(String::from).collect(),
            places,
        }
    }
}

/// Rewinding.
impl Match {
    /// Copies the match. It fails if a `State` is not plain data, or if all of them take more than
    /// `state_bytes`.
    pub(crate) fn keyframe(&mut self, state_bytes: usize) -> Result<Keyframe, String> {
        let earlier = self
            .history
            .as_ref()
            .and_then(|history| history.keyframes.iter().next_back());
        let scripts = self
            .scripts
            .save(earlier.map(|earlier| &earlier.scripts), state_bytes)?;
        Ok(Keyframe {
            world: self.sim.clone(),
            bots: self.bots.clone(),
            scripts,
        })
    }

    pub(crate) fn restore(&mut self, keyframe: &Keyframe) -> Result<(), Diagnostics> {
        let world = self.setup.with_new_log(keyframe.world.clone());
        // The events since the last tick belong to the time that is being left.
        if let Some(events) = &mut self.scripts.journal.to_record {
            events.clear();
        }
        self.scripts
            .restore(&mut self.sim, &keyframe.scripts, world)?;
        self.bots = keyframe.bots.clone();
        self.governor.reset();
        if let Some(recorder) = &mut self.recorder {
            recorder.cut();
        }
        Ok(())
    }

    /// Notes the tick that has just run.
    pub(crate) fn remember(&mut self, log: &TickLog, events: &[Logged]) {
        let Some(history) = &mut self.history else {
            return;
        };
        let now = log.tick();
        if !history.is_rerunning {
            history.records.split_off(&now);
        }
        history
            .records
            .insert(now, TickRecord::of(&self.sim, log, events));
        history.is_rerunning &= history.records.contains_key(&now.after(1));

        let oldest = Tick(
            now.0
                .saturating_sub((SECONDS + 1) * u64::from(self.sim.tick_rate())),
        );
        while history
            .records
            .first_key_value()
            .is_some_and(|(tick, _)| *tick < oldest)
        {
            history.records.pop_first();
        }
        history.keyframes.keep_before(now, oldest);
        if ends_a_second(&self.sim) && history.keyframes.is_due(now) {
            self.add_keyframe();
        }
    }

    fn add_keyframe(&mut self) {
        let keyframe = self.keyframe(STATE_BYTES);
        let Some(history) = &mut self.history else {
            return;
        };
        match keyframe {
            Ok(keyframe) => history.keyframes.add(keyframe),
            Err(cause) => history.keyframes.note_failure(
                &self.sim,
                &cause,
                self.scripts.memory() > 16 * limits::MIB,
            ),
        }
        if let Some(shortfall) = &history.keyframes.shortfall
            && !std::mem::replace(&mut history.has_told_of_shortfall, true)
        {
            let warning = Diagnostic::error(format!(
                "a rewind has fewer keyframes to land on: {shortfall}"
            ));
            self.notices
                .push(Notice::Diagnostic(warning.with_severity(Severity::Warning)));
        }
    }

    /// Asks again for what was asked before the next tick, if this is a rerun.
    pub(crate) fn repeat_requests(&mut self) {
        let history = self.history.as_ref().filter(|history| history.is_rerunning);
        let record = history.and_then(|history| history.records.get(&self.sim.tick().after(1)));
        for request in record
            .map(|record| record.requests.clone())
            .unwrap_or_default()
        {
            match request {
                Request::Apply(Command::Join { is_bot: true, .. }) => {
                    self.add_bot();
                }
                request => self.repeat(request),
            }
        }
    }

    /// Returns how far back the match can go. Without
    /// [`Setup::rewindable`](super::Setup::rewindable) it is empty.
    pub fn timeline(&self) -> Timeline {
        let Some(History {
            keyframes, records, ..
        }) = &self.history
        else {
            return Timeline::default();
        };
        let marks = records
            .iter()
            .flat_map(|(tick, record)| record.marks.iter().map(|name| (*tick, name.clone())));
        Timeline {
            keyframes: keyframes
                .iter()
                .map(|keyframe| keyframe.world.tick())
                .collect(),
            end: self.timeline_end(),
            marks: marks.collect(),
            shortfall: keyframes.shortfall.clone(),
        }
    }

    /// The last tick that was played, which lies ahead after a rewind.
    pub fn timeline_end(&self) -> Tick {
        let last = self
            .history
            .as_ref()
            .and_then(|history| history.records.last_key_value());
        last.map_or(self.sim.tick(), |(tick, _)| *tick)
    }

    /// Returns the way that each person went during these ticks.
    pub fn paths(&self, ticks: RangeInclusive<Tick>) -> Vec<Vec<Vec3>> {
        let mut paths: BTreeMap<PlayerId, Vec<Vec3>> = BTreeMap::new();
        let records = self
            .history
            .iter()
            .flat_map(|history| &history.records)
            .filter(|(tick, _)| ticks.contains(tick));
        for (player, place) in records.flat_map(|(_, record)| &record.places) {
            paths.entry(*player).or_default().push(*place);
        }
        paths.into_values().collect()
    }

    /// Goes to the last keyframe at or before `tick`, or else to the first, and returns its tick.
    /// The mods restart as in a reload, in their newest version. Until the next step, it can also
    /// go forward again.
    pub fn rewind(&mut self, tick: Tick) -> Result<Tick, Diagnostics> {
        let keyframes = || {
            self.history
                .iter()
                .flat_map(|history| history.keyframes.iter())
        };
        let keyframe = keyframes()
            .rfind(|keyframe| keyframe.world.tick() <= tick)
            .or_else(|| keyframes().next());
        let keyframe = keyframe
            .cloned()
            .ok_or_else(|| Diagnostic::error("there is no keyframe to go back to yet"))?;
        self.restore(&keyframe)?;
        self.rerun(false);
        Ok(self.sim.tick())
    }

    /// After a rewind, makes the steps that follow repeat what people did the first time, to the
    /// end of the timeline. Give it no inputs meanwhile. With `false`, the next step forgets what
    /// lies ahead.
    pub fn rerun(&mut self, on: bool) {
        let next = self.sim.tick().after(1);
        if let Some(history) = &mut self.history {
            history.is_rerunning = on && history.records.contains_key(&next);
        }
    }

    /// Whether the next step repeats recorded inputs.
    pub fn is_rerunning(&self) -> bool {
        self.history
            .as_ref()
            .is_some_and(|history| history.is_rerunning)
    }
}
