//! Everything that is done to the world from outside, logged so that a tick can be run again without Lua.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

use super::{Command, Event, Field, Hooks, Input, Level, PlayerId, Sim, Tick, Verdict};
use modloom_content::Descriptor;

/// What the host of a match asked for between two ticks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Request {
    Input(PlayerId, Input),
    Apply(Command),
    /// The host ended the match, since its time was up.
    TimeOut,
    /// A typed command. The world passes over it, since what the scripts made of it follows.
    Line {
        player: Option<PlayerId>,
        line: String,
        trusted: bool,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Action {
    Asked(Request),
    Command(Command),
    Load(Box<Level>),
    Begin,
    Veto,
}

/// What actions were a response to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Cue {
    #[default]
    BeforeTick,
    /// A hash of an event's name and subjects, and how many events with the same came before it in the tick.
    Event(u64, u32),
    EndOfTick,
}

/// Gives each event of a tick its cue.
#[derive(Default)]
struct Cues(FxHashMap<u64, u32>);

impl Cues {
    fn of(&mut self, event: &Event) -> Cue {
        let mut hasher = Xxh3Default::new();
        event.kind().name().hash(&mut hasher);
        for value in event.values() {
            match value {
                Field::Text(id) => id.hash(&mut hasher),
                Field::Handle(handle) => handle.hash(&mut hasher),
                _ => {}
            }
        }
        let subject = hasher.finish();
        let seen = self.0.entry(subject).or_default();
        Cue::Event(subject, std::mem::replace(seen, *seen + 1))
    }
}

/// The inputs, commands, vetoes and reloads of one tick, and of the moment before it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TickLog {
    tick: Tick,
    entries: Vec<(Cue, Vec<Action>)>,
}

/// The log of the tick that is running, in a world that keeps one. A clone of that world keeps none.
#[derive(Default)]
pub(crate) struct Tape(Option<Box<Writing>>);

#[derive(Default)]
struct Writing {
    entries: Vec<(Cue, Vec<Action>)>,
    cues: Cues,
    /// The cue while no event is being delivered, and the one that holds now.
    stage: Cue,
    cue: Cue,
    /// Whether the last entry still takes actions.
    is_open: bool,
}

impl Clone for Tape {
    fn clone(&self) -> Self {
        Self(None)
    }
}

impl Tape {
    pub fn write(&mut self, action: impl FnOnce() -> Action) {
        let Some(tape) = &mut self.0 else { return };
        match tape.entries.last_mut().filter(|_| tape.is_open) {
            Some((_, actions)) => actions.push(action()),
            None => tape.entries.push((tape.cue, vec![action()])),
        }
        tape.is_open = true;
    }

    pub fn enter(&mut self, stage: Cue) {
        if let Some(tape) = &mut self.0 {
            (tape.stage, tape.cue, tape.is_open) = (stage, stage, false);
        }
    }
}

impl Sim {
    /// Starts a new log, from here on.
    pub fn keep_log(&mut self) {
        self.tape = Tape(Some(Box::default()));
    }

    /// Ends the log of the tick that has just run.
    pub fn take_log(&mut self) -> Option<TickLog> {
        let tape = self.tape.0.as_mut()?;
        tape.cues.0.clear();
        Some(TickLog { tick: self.tick, entries: std::mem::take(&mut tape.entries) })
    }

    /// Hooks call this as they deliver an event. What they do next is logged as its effect.
    pub fn log_delivery(&mut self, event: &Event) {
        if let Some(tape) = &mut self.tape.0 {
            (tape.cue, tape.is_open) = (tape.cues.of(event), false);
        }
    }

    pub fn log_veto(&mut self) {
        self.tape.write(|| Action::Veto);
    }

    /// Hooks call this once they have delivered every event that they hold.
    pub fn log_quiet(&mut self) {
        if let Some(stage) = self.tape.0.as_ref().map(|tape| tape.stage) {
            self.tape.enter(stage);
        }
    }

    pub fn log_request(&mut self, request: impl FnOnce() -> Request) {
        self.tape.write(|| Action::Asked(request()));
    }

    fn redo(&mut self, actions: &[Action]) -> Verdict {
        let mut verdict = Verdict::Allow;
        // What is refused now was refused the first time too, or has lost its point through a correction.
        for action in actions {
            match action {
                Action::Asked(Request::Input(player, input)) => drop(self.set_input(*player, *input)),
                Action::Asked(Request::Apply(command)) | Action::Command(command) => drop(self.apply(command.clone())),
                Action::Asked(Request::Line { .. } | Request::TimeOut) => {}
                Action::Load(level) => self.load(Level::clone(level)),
                Action::Begin => self.begin(),
                Action::Veto => verdict = Verdict::Cancel,
            }
        }
        verdict
    }
}

impl TickLog {
    /// The tick that it is the log of.
    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// Corrects the input that a player had in this tick.
    pub fn set_input(&mut self, player: PlayerId, input: impl Into<Input>) {
        let last = self.entries.iter().rposition(|(cue, _)| *cue == Cue::BeforeTick);
        let correction = vec![Action::Asked(Request::Input(player, input.into()))];
        self.entries.insert(last.map_or(0, |at| at + 1), (Cue::BeforeTick, correction));
    }

    /// Runs this tick on a world that stands just before it, with the log in place of the scripts.
    ///
    /// After a correction, what scripts did about an event that no longer happens is left out. An event that is new
    /// passes without a veto. `watch` sees every event.
    pub fn replay(&self, world: &mut Sim, watch: impl FnMut(&Event)) {
        let by_event = self.entries.iter().filter(|(cue, _)| matches!(cue, Cue::Event(..)));
        let responses = by_event.map(|(cue, actions)| (*cue, &actions[..])).collect();
        let mut stand_in = StandIn { log: self, responses, cues: Cues::default(), watch };
        stand_in.run(world, Cue::BeforeTick);
        world.step(&mut stand_in);
    }

    /// Roughly the memory of its lists, in bytes.
    pub fn bytes(&self) -> usize {
        self.entries.iter().map(|(_, actions)| size_of_val(&**actions)).sum()
    }

    pub fn requests(&self) -> impl Iterator<Item = &Request> {
        let actions = self.entries.iter().flat_map(|(_, actions)| actions);
        actions.filter_map(|action| if let Action::Asked(request) = action { Some(request) } else { None })
    }

    /// Every element that it gives to the world.
    pub fn descriptors(&mut self) -> impl Iterator<Item = &mut Arc<Descriptor>> {
        self.entries.iter_mut().flat_map(|(_, actions)| actions).flat_map(|action| {
            let (first, second): (&mut [_], &mut [_]) = match action {
                Action::Load(level) => (&mut level.elements, &mut level.added),
                Action::Command(Command::AddElement(one)) | Action::Asked(Request::Apply(Command::AddElement(one))) => {
                    (std::slice::from_mut(one), &mut [])
                }
                _ => (&mut [], &mut []),
            };
            first.iter_mut().chain(second)
        })
    }
}

struct StandIn<'a, W> {
    log: &'a TickLog,
    responses: FxHashMap<Cue, &'a [Action]>,
    cues: Cues,
    watch: W,
}

impl<W: FnMut(&Event)> StandIn<'_, W> {
    fn run(&mut self, sim: &mut Sim, stage: Cue) {
        for (_, actions) in self.log.entries.iter().filter(|(cue, _)| *cue == stage) {
            sim.redo(actions);
            sim.deliver(self);
        }
    }
}

impl<W: FnMut(&Event)> Hooks for StandIn<'_, W> {
    fn handle(&mut self, sim: &mut Sim, event: &Event) -> Verdict {
        (self.watch)(event);
        if self.responses.is_empty() {
            return Verdict::Allow;
        }
        self.responses.remove(&self.cues.of(event)).map_or(Verdict::Allow, |actions| sim.redo(actions))
    }

    fn end_tick(&mut self, sim: &mut Sim) {
        self.run(sim, Cue::EndOfTick);
    }
}
