//! Lua: one sandboxed, budgeted VM for each mod, listening to the world and commanding it.

mod api;
mod budget;
mod bytecode;
mod chunk;
mod commands;
mod data;
mod dispatch;
mod eviction;
mod hints;
mod hud;
mod inspect;
mod journal;
mod keyframe;
pub mod lexer;
mod load;
mod message;
mod ownership;
mod program;
mod raw;
mod reload_warnings;
mod rotation;
mod subscriptions;
mod testing;
mod timers;
mod value;
mod vm;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::{Deref, DerefMut};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;

pub use self::api::{Call, Extension, api_names, check_literals, check_pattern};
pub use self::budget::{Budget, FUEL_TIME};
use self::budget::{Held, RoomAccount};
use self::chunk::{Chunk, Chunks};
pub use self::commands::CommandInfo;
use self::commands::ScriptCommand;
use self::dispatch::Cause;
pub use self::hud::Hud;
pub use self::hud::{Shown, Widget};
pub use self::inspect::{HandlerUsage, Usage};
use self::journal::Journal;
pub use self::journal::Report;
pub use self::keyframe::Saved;
use self::load::{Declaring, Loaded};
pub use self::message::{Logged, Message, matches, runtime_events};
use self::ownership::Claims;
pub use self::program::{Content, Program};
use self::reload_warnings::Startups;
pub use self::rotation::{NextMatch, RotationEntry};
use self::subscriptions::Subscriptions;
pub use self::testing::{TestStep, TestThread};
use self::timers::Timers;
pub use self::value::{Table, Token, Value};
pub use self::vm::has_slow_top_level;
use self::vm::{Callback, Vm};
use modloom_content::{Bake, BakedElement, Name};
use modloom_mods::StorageAccess;
use modloom_sim::{Command, Handle, Sim};

/// The bytes from which a result counts as large.
const LARGE_RESULT: usize = 256 * 1024;

/// The scripts of one match.
pub struct Scripts {
    registry: Registry,
    pub journal: Journal,
    pub storage: StorageAccess,
    /// What `Game.rotation` gives, if the host has one.
    pub rotation: Option<Vec<RotationEntry>>,
    /// The mods whose scripts do not run in this match until they change, since their top levels fail in it.
    pub left_out: BTreeSet<(Name, u64)>,
    /// What the mods have used in this turn, and how many events of the world they have had in it.
    room: Rc<RoomAccount>,
    events_in_turn: usize,
    claims: Claims,
    seed: u64,
    extensions: Arc<[Extension]>,
    /// What led to the event that is being delivered.
    cause: Cause,
    /// The top level that is running, if one is.
    declaring: Option<Declaring>,
    /// Whether `game:time_up` is being delivered.
    is_time_up: bool,
    startups: Startups,
}

/// All that a reload may change. It keeps a copy, and puts that back if it fails.
#[derive(Clone)]
pub struct Registry {
    pub program: Arc<Program>,
    /// The map's files, with what scripts declared laid over them.
    pub bake: Arc<Bake>,
    /// How often the map or the definitions have been reloaded.
    pub map_version: u64,
    /// How often elements have been added or removed during play.
    pub added_version: u64,
    pub hud: Hud,
    /// What `Game.finish` was given.
    pub result: Option<Rc<Value>>,
    /// What a script has chosen to play after this match.
    pub next_match: Option<NextMatch>,
    /// The elements that were added during play.
    added: IndexMap<Name, (Arc<BakedElement>, Rc<Held>)>,
    mods: BTreeMap<Name, Loaded>,
    subscriptions: Subscriptions,
    timers: Timers,
    commands: BTreeMap<String, Rc<ScriptCommand>>,
    /// By mod and name.
    exports: BTreeMap<(Name, String), Rc<(Callback, Held)>>,
    /// What each mod has spawned. Some of it may be gone.
    bodies: BTreeMap<Name, Vec<Handle>>,
    queue: VecDeque<(Message, Cause)>,
    /// The last id of a timer, a subscription or an unnamed element.
    last_id: u64,
}

impl Scripts {
    /// Scripts that have not run yet.
    pub fn new(program: Arc<Program>, seed: u64, extensions: Arc<[Extension]>) -> Self {
        let room = Rc::new(RoomAccount::new(program.budget, 0));
        let registry = Registry {
            bake: program.map.bake.clone(),
            program,
            map_version: 0,
            added_version: 0,
            hud: Hud::default(),
            result: None,
            next_match: None,
            added: IndexMap::new(),
            mods: BTreeMap::new(),
            subscriptions: Subscriptions::default(),
            timers: Timers::default(),
            commands: BTreeMap::new(),
            exports: BTreeMap::new(),
            bodies: BTreeMap::new(),
            queue: VecDeque::new(),
            last_id: 0,
        };
        Self {
            registry,
            journal: Journal::default(),
            storage: StorageAccess::default(),
            rotation: None,
            left_out: BTreeSet::new(),
            room,
            events_in_turn: 0,
            claims: Claims::default(),
            seed,
            extensions,
            cause: Cause::default(),
            declaring: None,
            is_time_up: false,
            startups: Startups::default(),
        }
    }

    /// A copy of a mod's `State`. A mod without scripts has an empty one.
    pub fn state(&self, name: &str) -> Result<Value, String> {
        self.program.content.packages.find(name)?;
        self.vm(name).map_or(Ok(Value::record([])), |vm| vm.machine.global(c"State"))
    }

    /// How many timers are pending, and how many bytes the VMs use once their garbage is freed.
    pub fn footprint(&self) -> (usize, usize) {
        let machines = self.mods.values().map(|loaded| &loaded.vm.machine);
        (self.timers.len(), machines.inspect(|machine| machine.collect()).map(|machine| machine.memory()).sum())
    }

    /// The bytes that the VMs use, garbage included.
    pub fn memory(&self) -> usize {
        self.mods.values().map(|loaded| loaded.vm.machine.memory()).sum()
    }

    /// The elements that were added during play.
    pub fn added_elements(&self) -> impl Iterator<Item = &Arc<BakedElement>> {
        self.added.values().map(|(element, _)| element)
    }

    /// An element of the map's files, of a top level, or of play.
    pub fn element(&self, id: &str) -> Option<&Arc<BakedElement>> {
        self.bake.get(id).or_else(|| Some(&self.added.get(id)?.0))
    }

    /// Ends the match. Only its first result counts. The mod that has made a large one pays for its handlers.
    fn finish(&mut self, mut result: Value, maker: Option<&Rc<Vm>>) {
        if self.result.is_some() {
            return;
        }
        if self.is_time_up {
            result.set("timedOut", true.into());
        }
        let payer = maker.filter(|vm| !vm.package.built_in && result.bytes() > LARGE_RESULT).cloned();
        self.result = Some(Rc::new(result.clone()));
        let cause = Cause { depth: self.cause.depth + 1, payer, ..Cause::default() };
        self.enqueue(Message::named("game:finished", [("result", result)]), cause);
    }

    /// The fuel that the mods have used in this turn, and how long they have waited for other rooms.
    pub fn used_in_turn(&self) -> (i64, Duration) {
        (self.room.fuel(), self.room.waited())
    }

    /// Ends the match for the host. The gametype is asked first, so that the result can have its standings.
    pub fn time_out(&mut self, sim: &mut Sim) {
        self.begin_turn();
        sim.apply(Command::SetLive(false)).expect("this command cannot be refused");
        self.is_time_up = true;
        self.announce("game:time_up", []);
        self.drain(sim);
        self.finish(Value::record([]), None);
        self.is_time_up = false;
        self.drain(sim);
    }

    fn vm(&self, name: &str) -> Option<&Rc<Vm>> {
        self.mods.get(name).map(|loaded| &loaded.vm)
    }

    fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }
}

impl Deref for Scripts {
    type Target = Registry;

    fn deref(&self) -> &Registry {
        &self.registry
    }
}

impl DerefMut for Scripts {
    fn deref_mut(&mut self) -> &mut Registry {
        &mut self.registry
    }
}
