//! The scripts of one match, and the part of them that a failed reload puts back.

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::{Deref, DerefMut};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use modloom_content::{Bake, Name};
use modloom_mods::StorageAccess;
use modloom_sim::{Command, Handle, Sim};
use rustc_hash::FxHashMap;

use crate::budget::{Held, RoomAccount};
use crate::commands::ScriptCommand;
use crate::dispatch::Cause;
use crate::load::{Declaring, Loaded};
use crate::ownership::Claims;
use crate::reload_warnings::Startups;
use crate::subscriptions::Subscriptions;
use crate::timers::Timers;
use crate::vm::{Callback, Vm};
use crate::{Hud, Journal, Message, NextMatch, Program, RotationEntry, Value};

/// The bytes from which a result counts as large.
const LARGE_RESULT: usize = 256 * 1024;

/// The scripts of one match. It also has every field of [`Reloadable`].
pub struct Scripts {
    pub(crate) reloadable: Reloadable,
    /// The events, printed lines and errors that the host has yet to take.
    pub journal: Journal,
    /// The match's use of what mods keep between matches.
    pub storage: StorageAccess,
    /// What `Game.rotation` gives, if the host has a rotation.
    pub rotation: Option<Vec<RotationEntry>>,
    /// The name and hash of each mod whose top level fails in this match. Its scripts do not run
    /// until it changes.
    pub left_out: BTreeSet<(Name, u64)>,
    /// What the mods have used in this turn.
    pub(crate) room: Rc<RoomAccount>,
    /// How many events of the world the mods have had in this turn.
    pub(crate) events_in_turn: usize,
    pub(crate) claims: Claims,
    pub(crate) seed: u64,
    /// What led to the event that is being delivered.
    pub(crate) cause: Cause,
    /// The top level that is running, if one is.
    pub(crate) declaring: Option<Declaring>,
    /// Whether `game:time_up` is being delivered.
    is_time_up: bool,
    pub(crate) startups: Startups,
    /// A panic of the world during a script's command. It goes on once no Lua is running.
    pub(crate) world_panic: Option<Box<dyn Any + Send>>,
}

/// All that a reload may change. The reload keeps a copy, and puts that back if it fails.
#[derive(Clone)]
pub struct Reloadable {
    /// What the match is loaded from.
    pub program: Arc<Program>,
    /// The map's files, with what scripts declared laid over them.
    pub bake: Arc<Bake>,
    /// How often the map or the definitions have been reloaded.
    pub map_version: u64,
    /// What scripts have put on the players' screens.
    pub hud: Hud,
    /// What `Game.finish` was given.
    pub result: Option<Arc<Value>>,
    /// What a script has chosen to play after this match.
    pub next_match: Option<NextMatch>,
    /// What each element that a script has added during play takes from its mod's memory. The world
    /// has the elements.
    pub(crate) element_holds: FxHashMap<Name, Rc<Held>>,
    pub(crate) mods: BTreeMap<Name, Loaded>,
    pub(crate) subscriptions: Subscriptions,
    pub(crate) timers: Timers,
    pub(crate) commands: BTreeMap<String, Rc<ScriptCommand>>,
    /// The exported functions, by mod and name.
    pub(crate) exports: BTreeMap<(Name, String), Rc<Export>>,
    /// The bodies that each mod has spawned. Some of them may be gone.
    pub(crate) bodies: BTreeMap<Name, Vec<Handle>>,
    /// The events that wait to be delivered.
    pub(crate) queue: VecDeque<(Message, Cause)>,
    /// The last id of a timer, a subscription or an unnamed element.
    pub(crate) last_id: u64,
}

/// A function that other mods can call.
pub(crate) struct Export {
    pub callback: Callback,
    pub _held: Held,
}

impl Scripts {
    /// Creates scripts that have not run yet.
    pub fn new(program: Arc<Program>, seed: u64) -> Self {
        let room = Rc::new(RoomAccount::new(program.budget, 0));
        let reloadable = Reloadable {
            bake: program.map.bake.clone(),
            program,
            map_version: 0,
            hud: Hud::default(),
            result: None,
            next_match: None,
            element_holds: FxHashMap::default(),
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
            reloadable,
            journal: Journal::default(),
            storage: StorageAccess::default(),
            rotation: None,
            left_out: BTreeSet::new(),
            room,
            events_in_turn: 0,
            claims: Claims::default(),
            seed,
            cause: Cause::default(),
            declaring: None,
            is_time_up: false,
            startups: Startups::default(),
            world_panic: None,
        }
    }

    /// Returns a copy of a mod's `State`. A mod without scripts has an empty one.
    pub fn state(&self, name: &str) -> Result<Value, String> {
        self.program.content.packages.find(name)?;
        match self.vm(name) {
            Some(vm) => vm.machine.global(c"State"),
            None => Ok(Value::record([])),
        }
    }

    /// Returns how many timers are pending, and how many bytes the VMs use once their garbage is
    /// freed.
    pub fn footprint(&self) -> (usize, usize) {
        for loaded in self.mods.values() {
            loaded.vm.machine.collect();
        }
        (self.timers.len(), self.memory())
    }

    /// Returns the bytes that the VMs use, garbage included.
    pub fn memory(&self) -> usize {
        self.mods
            .values()
            .map(|loaded| loaded.vm.machine.memory())
            .sum()
    }

    /// Ends the match. Only its first result counts. The mod that has made a large one pays for its
    /// handlers.
    pub(crate) fn finish(&mut self, mut result: Value, maker: Option<&Rc<Vm>>) {
        if self.result.is_some() {
            return;
        }
        if self.is_time_up {
            result.set("timedOut", true.into());
        }
        let payer = maker
            .filter(|vm| !vm.package.built_in && result.bytes() > LARGE_RESULT)
            .cloned();
        self.result = Some(Arc::new(result.clone()));
        let cause = Cause {
            depth: self.cause.depth + 1,
            payer,
            ..Cause::default()
        };
        self.enqueue(Message::named("game:finished", [("result", result)]), cause);
    }

    /// Returns the fuel that the mods have used in this turn, and how long they have waited for
    /// other rooms.
    pub fn used_in_turn(&self) -> (i64, Duration) {
        (self.room.fuel(), self.room.waited())
    }

    /// Ends the match for the host. The gametype is asked first, so that the result can have its
    /// standings.
    pub fn time_out(&mut self, sim: &mut Sim) {
        self.begin_turn();
        sim.apply(Command::SetLive(false))
            .expect("this command cannot be refused");
        self.is_time_up = true;
        self.announce("game:time_up", []);
        self.drain(sim);
        self.finish(Value::record([]), None);
        self.is_time_up = false;
        self.drain(sim);
    }

    pub(crate) fn vm(&self, name: &str) -> Option<&Rc<Vm>> {
        self.mods.get(name).map(|loaded| &loaded.vm)
    }

    pub(crate) fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }
}

impl Deref for Scripts {
    type Target = Reloadable;

    fn deref(&self) -> &Reloadable {
        &self.reloadable
    }
}

impl DerefMut for Scripts {
    fn deref_mut(&mut self) -> &mut Reloadable {
        &mut self.reloadable
    }
}
