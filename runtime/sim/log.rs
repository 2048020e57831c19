//! Everything that is done to the world from outside, logged so that a tick can be run again
//! without Lua.

use std::sync::Arc;

use modloom_content::Descriptor;
use rustc_hash::FxHashMap;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{Command, Event, Field, Handle, Hooks, Input, Level, PlayerId, Sim, Tick, Verdict};

/// What the host of a match asked for between two ticks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Request {
    /// A player's input changed.
    Input(PlayerId, Input),
    /// The host applied a command.
    Apply(Command),
    /// The host ended the match, since its time was up.
    TimeOut,
    /// The host added an element, which is written as in a map. The world passes over it, since the
    /// command with the baked element follows.
    AddElement(serde_json::Value),
    /// Somebody typed a command. The world passes over it, since what the scripts made of it
    /// follows.
    Line {
        /// The player who typed it, unless that was the console.
        player: Option<PlayerId>,
        /// What was typed.
        line: String,
        /// Whether it may be an `admin` command.
        trusted: bool,
    },
}

/// One thing that was done to the world. `C` and `L` are what a command and a level are read as.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Action<C = Command, L = Box<Level>> {
    #[serde(rename = "Asked")]
    HostRequest(Request),
    Command(C),
    Load(L),
    Begin,
    Veto,
}

/// The point of a tick at which some actions were done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Moment {
    #[default]
    BeforeTick,
    /// The delivery of an event: a hash of its name, texts and handles, and how many with the same
    /// came before it in the tick.
    Event(u64, u32),
    EndOfTick,
}

/// Counts the events of a tick, to give each its [`Moment`].
#[derive(Clone, Default)]
struct EventCounter(FxHashMap<u64, u32>);

impl EventCounter {
    fn moment_of(&mut self, event: &Event) -> Moment {
        // Only bytes are hashed, so that the result is the same on every machine.
        let mut subject = xxh3_64_with_seed(event.name().as_bytes(), 0);
        for value in event.values() {
            match value {
                Field::Text(text) => subject = xxh3_64_with_seed(text.as_bytes(), subject),
                Field::Handle(handle) => subject = xxh3_64_with_seed(&bytes_of(handle), subject),
                Field::Nil | Field::Bool(_) | Field::Number(_) | Field::Effect(..) => {}
            }
        }
        let count = self.0.entry(subject).or_default();
        let moment = Moment::Event(subject, *count);
        *count += 1;
        moment
    }
}

fn bytes_of(handle: Handle) -> [u8; 8] {
    let (sort, id): (u64, u32) = match handle {
        Handle::Player(id) => (0, id.0),
        Handle::Character(id) => (1, id.0),
        Handle::Vehicle(id) => (2, id.0),
    };
    (sort << 32 | u64::from(id)).to_le_bytes()
}

/// The inputs, commands, vetoes and reloads of one tick, and of the moment before it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TickLog {
    tick: Tick,
    entries: Vec<(Moment, Vec<Action>)>,
}

/// A serialised [`TickLog`], read for the host's requests alone. So it can come from another
/// version of the simulation.
#[derive(Deserialize)]
pub struct RequestLog {
    /// The tick that it is the log of.
    pub tick: Tick,
    entries: Vec<(Moment, Vec<Action<IgnoredAny, IgnoredAny>>)>,
}

impl RequestLog {
    /// Lists what the host asked for before the tick.
    pub fn requests(&self) -> impl Iterator<Item = &Request> {
        requests_in(&self.entries)
    }
}

fn requests_in<C, L>(entries: &[(Moment, Vec<Action<C, L>>)]) -> impl Iterator<Item = &Request> {
    let actions = entries.iter().flat_map(|(_, actions)| actions);
    actions.filter_map(|action| {
        if let Action::HostRequest(request) = action {
            Some(request)
        } else {
            None
        }
    })
}

/// Writes the log of the tick that is running, in a world that keeps one. A clone of that world
/// keeps none.
#[derive(Default)]
pub(crate) struct LogWriter {
    open: Option<Box<OpenLog>>,
    /// In a clone: what the original had logged since its last tick. The next tick's log has that
    /// too, but it must not happen twice.
    inherited: Option<Box<OpenLog>>,
    /// Whether nothing is being logged. That is so while native code runs, since a replay runs that
    /// code again.
    is_paused: bool,
}

/// The log of the running tick, as far as it has been written.
#[derive(Clone, Default)]
struct OpenLog {
    entries: Vec<(Moment, Vec<Action>)>,
    events: EventCounter,
    /// The moment that holds while no event is being delivered.
    base_moment: Moment,
    /// The moment that holds now.
    moment: Moment,
    /// Whether the next action belongs to the last entry.
    extends_last_entry: bool,
}

impl Clone for LogWriter {
    fn clone(&self) -> Self {
        let so_far = self.open.as_ref().or(self.inherited.as_ref());
        Self {
            inherited: so_far.filter(|log| !log.entries.is_empty()).cloned(),
            ..Self::default()
        }
    }
}

impl LogWriter {
    pub fn write(&mut self, action: impl FnOnce() -> Action) {
        let Some(open) = self.open.as_mut().filter(|_| !self.is_paused) else {
            return;
        };
        match open.entries.last_mut() {
            Some((_, actions)) if open.extends_last_entry => actions.push(action()),
            _ => open.entries.push((open.moment, vec![action()])),
        }
        open.extends_last_entry = true;
    }

    /// Forgets what a clone has inherited, as it runs a tick of its own.
    pub fn begin_tick(&mut self) {
        self.inherited = None;
    }

    /// Files what follows under `base_moment`, until an event is delivered.
    pub fn enter(&mut self, base_moment: Moment) {
        if let Some(open) = &mut self.open {
            open.base_moment = base_moment;
            open.moment = base_moment;
            open.extends_last_entry = false;
        }
    }

    /// Pauses or resumes the log, and returns whether it was paused, for the caller to put back.
    #[inline]
    pub fn set_paused(&mut self, is_paused: bool) -> bool {
        std::mem::replace(&mut self.is_paused, is_paused)
    }
}

/// These methods are for the runtime's own hooks and host, which keep the log.
#[doc(hidden)]
impl Sim {
    /// Starts a new log, from here on.
    pub fn keep_log(&mut self) {
        self.log.inherited = None;
        self.log.open = Some(Box::default());
    }

    /// Lets a clone go on with the log of its original, as that was when the clone was made.
    pub fn resume_log(&mut self) {
        self.log.open = Some(self.log.inherited.take().unwrap_or_default());
    }

    /// Ends the log of the tick that has just run.
    pub fn take_log(&mut self) -> Option<TickLog> {
        let open = self.log.open.as_mut()?;
        open.events.0.clear();
        Some(TickLog {
            tick: self.tick,
            entries: std::mem::take(&mut open.entries),
        })
    }

    /// Hooks call this as they deliver an event. What they do next is logged as its effect.
    #[inline]
    pub fn log_delivery(&mut self, event: &Event) {
        assert!(
            !self.log.is_paused,
            "native code delivers events with `Sim::ask` or `Sim::emit`, and not with `Hooks::handle`"
        );
        if let Some(open) = &mut self.log.open {
            open.moment = open.events.moment_of(event);
            open.extends_last_entry = false;
        }
    }

    /// Hooks call this when they cancel the event that they are delivering.
    pub fn log_veto(&mut self) {
        self.log.write(|| Action::Veto);
    }

    /// Hooks call this once they have delivered every event that they hold.
    #[inline]
    pub fn log_end_of_deliveries(&mut self) {
        if let Some(open) = &self.log.open {
            self.log.enter(open.base_moment);
        }
    }

    /// The host calls this for what it asks of the match.
    pub fn log_request(&mut self, request: impl FnOnce() -> Request) {
        self.log.write(|| Action::HostRequest(request()));
    }

    /// Announces the first round.
    pub fn begin(&mut self) {
        self.log.write(|| Action::Begin);
        self.emit(Event::RoundStarted { round: 1 });
    }
}

impl TickLog {
    /// The tick that it is the log of.
    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// Corrects the input that a player had in this tick.
    pub fn set_input(&mut self, player: PlayerId, input: impl Into<Input>) {
        let last = self
            .entries
            .iter()
            .rposition(|(moment, _)| *moment == Moment::BeforeTick);
        let correction = vec![Action::HostRequest(Request::Input(player, input.into()))];
        self.entries.insert(
            last.map_or(0, |last| last + 1),
            (Moment::BeforeTick, correction),
        );
    }

    /// Runs this tick on a world that stands just before it, with the log in place of the scripts.
    ///
    /// After a correction, what scripts did about an event that no longer happens is left out. An
    /// event that is new passes without a veto. `watch` sees every event.
    pub fn replay(&self, world: &mut Sim, watch: impl FnMut(&Event)) {
        let mut responses = FxHashMap::default();
        for (moment, actions) in &self.entries {
            if matches!(moment, Moment::Event(..)) {
                responses.insert(*moment, actions.as_slice());
            }
        }
        // A snapshot that was taken between two ticks holds the start of this log already.
        let done = world.log.inherited.take().unwrap_or_default();
        let mut hooks = ReplayHooks {
            log: self,
            responses,
            events: done.events,
            watch,
        };
        let mut to_skip = actions_at(&done.entries, Moment::BeforeTick)
            .flatten()
            .count();
        for actions in actions_at(&self.entries, Moment::BeforeTick) {
            let skipped = to_skip.min(actions.len());
            to_skip -= skipped;
            repeat(world, &actions[skipped..]);
            world.deliver(&mut hooks);
        }
        world.step(&mut hooks);
    }

    /// Estimates the bytes of the log's lists.
    #[doc(hidden)]
    pub fn bytes(&self) -> usize {
        self.entries
            .iter()
            .map(|(_, actions)| size_of_val(actions.as_slice()))
            .sum()
    }

    /// Lists what the host asked for before the tick.
    #[doc(hidden)]
    pub fn requests(&self) -> impl Iterator<Item = &Request> {
        requests_in(&self.entries)
    }

    /// Lists every element that the log gives to the world.
    #[doc(hidden)]
    pub fn descriptors(&mut self) -> Vec<&mut Arc<Descriptor>> {
        let mut descriptors = Vec::new();
        for action in self.entries.iter_mut().flat_map(|(_, actions)| actions) {
            match action {
                Action::Load(level) => {
                    descriptors.extend(&mut level.elements);
                    descriptors.extend(level.added.iter_mut().map(|added| &mut added.descriptor));
                }
                Action::Command(Command::AddElement(added))
                | Action::HostRequest(Request::Apply(Command::AddElement(added))) => {
                    descriptors.push(&mut added.descriptor)
                }
                Action::Command(_) | Action::HostRequest(_) | Action::Begin | Action::Veto => {}
            }
        }
        descriptors
    }
}

/// Hooks that do what a log says the scripts did.
struct ReplayHooks<'a, W> {
    log: &'a TickLog,
    responses: FxHashMap<Moment, &'a [Action]>,
    events: EventCounter,
    watch: W,
}

impl<W: FnMut(&Event)> Hooks for ReplayHooks<'_, W> {
    fn handle(&mut self, sim: &mut Sim, event: &Event) -> Verdict {
        (self.watch)(event);
        if self.responses.is_empty() {
            return Verdict::Allow;
        }
        match self.responses.remove(&self.events.moment_of(event)) {
            Some(actions) => repeat(sim, actions),
            None => Verdict::Allow,
        }
    }

    fn end_tick(&mut self, sim: &mut Sim) {
        for actions in actions_at(&self.log.entries, Moment::EndOfTick) {
            repeat(sim, actions);
            // A player who leaves now stays until the last timer and handler has run.
            sim.deliver_events(self);
        }
    }
}

/// Lists the actions of each entry that belongs to a moment.
fn actions_at(
    entries: &[(Moment, Vec<Action>)],
    moment: Moment,
) -> impl Iterator<Item = &[Action]> {
    let of_moment = entries.iter().filter(move |(own, _)| *own == moment);
    of_moment.map(|(_, actions)| actions.as_slice())
}

/// Does some logged actions again, and says whether one of them was a veto.
fn repeat(sim: &mut Sim, actions: &[Action]) -> Verdict {
    let mut verdict = Verdict::Allow;
    for action in actions {
        // What is refused now was refused the first time too, or has lost its point through a
        // correction.
        match action {
            Action::HostRequest(Request::Input(player, input)) => {
                sim.set_input(*player, *input).ok();
            }
            Action::HostRequest(Request::Apply(command)) | Action::Command(command) => {
                sim.apply(command.clone()).ok();
            }
            Action::HostRequest(
                Request::AddElement(_) | Request::Line { .. } | Request::TimeOut,
            ) => {}
            Action::Load(level) => sim.load(Level::clone(level)),
            Action::Begin => sim.begin(),
            Action::Veto => verdict = Verdict::Cancel,
        }
    }
    verdict
}
