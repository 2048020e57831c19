//! The Lua API: one file for each global or kind of handle. None of it touches Lua, only plain values.

mod arguments;
mod character;
mod commands;
pub(super) mod common;
mod data;
mod event_checks;
mod events;
mod game;
mod handles;
mod hud;
mod inventory;
mod keys;
mod literals;
mod map;
mod mods;
mod player;
mod storage;
mod timer;
mod vehicle;
mod world;

use std::rc::Rc;
use std::sync::{Arc, LazyLock};

use rapier3d::glamx::Vec3;

pub(super) use self::arguments::Arguments;
pub use self::events::check_pattern;
pub use self::literals::check_literals;
use super::ownership::Claim;
use super::raw::{Api, Args, Binding, Reply, meter};
use super::reload_warnings::{Lasting, Made};
use super::vm::{Callback, Vm};
use super::{Scripts, Value};
use modloom_content::{Name, Problem};
use modloom_sim::{Command, Handle, Sim};

/// How deep events may be caused by events within one tick.
const EVENT_DEPTH: u32 = 100;
/// The fuel for a plain command, and for each event that a command causes.
const FUEL_PER_COMMAND: usize = 30;
const FUEL_PER_EVENT: usize = 100;
const FUEL_PER_WARNING: usize = 2_000;

type Outcome = Result<Reply, String>;
type Native = fn(&mut Context<'_>, &Args<'_>) -> Outcome;
type Members = &'static [(Binding<'static>, Native)];

static MEMBERS: LazyLock<Vec<(Binding<'static>, Native)>> = LazyLock::new(|| {
    [
        handles::MEMBERS,
        events::MEMBERS,
        timer::MEMBERS,
        map::MEMBERS,
        data::MEMBERS,
        game::MEMBERS,
        player::MEMBERS,
        vehicle::MEMBERS,
        character::MEMBERS,
        inventory::MEMBERS,
        world::MEMBERS,
        hud::MEMBERS,
        commands::MEMBERS,
        mods::MEMBERS,
        storage::MEMBERS,
    ]
    .concat()
});

/// A Lua function that the program which embeds the runtime adds.
#[derive(Clone)]
pub struct Extension {
    pub table: String,
    pub name: String,
    #[expect(clippy::type_complexity)]
    pub function: Arc<dyn Fn(&mut Call<'_, '_>) -> Result<Value, String> + Send + Sync>,
}

/// A call from a script to a function of the host's own.
pub struct Call<'a, 'b> {
    context: &'a mut Context<'b>,
    arguments: Vec<Value>,
}

impl Call<'_, '_> {
    /// The name of the mod that calls.
    pub fn caller(&self) -> &str {
        self.context.vm.name()
    }

    /// An argument, counted from 0. One that is missing is nil.
    pub fn argument(&self, at: usize) -> &Value {
        self.arguments.get(at).unwrap_or(&Value::Nil)
    }

    /// The world.
    pub fn world(&self) -> &Sim {
        self.context.sim
    }

    /// Changes the world, as the API's own methods do.
    pub fn apply(&mut self, command: Command) -> Result<Option<Handle>, String> {
        self.context.apply(command)
    }
}

/// Every native function of a match's VMs. A function's number is its place here.
pub(super) fn bindings(extensions: &[Extension]) -> Vec<Binding<'_>> {
    let added = extensions.iter().map(|extension| Binding::Function(&extension.table, &extension.name));
    common::BINDINGS.into_iter().chain(MEMBERS.iter().map(|(binding, _)| *binding)).chain(added).collect()
}

/// The name of every native function, field and method: `Map.add`, `vehicle.position`, `vehicle:destroy`.
pub fn api_names() -> Vec<String> {
    MEMBERS.iter().filter_map(|(binding, _)| label(binding)).collect()
}

fn label(binding: &Binding<'_>) -> Option<String> {
    match binding {
        Binding::Function("native", _) | Binding::Meta(_) => None,
        Binding::Function(table, name) => Some(format!("{table}.{name}")),
        Binding::Method(kind, name) => Some(format!("{}:{name}", kind.name())),
        Binding::Field(kind, name) => Some(format!("{}.{name}", kind.name())),
    }
}

/// What a native function works on.
pub(super) struct Context<'a> {
    pub sim: &'a mut Sim,
    pub scripts: &'a mut Scripts,
    /// The VM that calls.
    pub vm: &'a Rc<Vm>,
}

impl Api for Context<'_> {
    #[inline]
    fn call(&mut self, function: usize, args: &Args<'_>) -> Outcome {
        let Some(member) = function.checked_sub(common::BINDINGS.len()) else {
            // What a top level draws through another mod must not change at a reload either.
            let Scripts { declaring, registry, journal, .. } = &mut *self.scripts;
            let declarer = declaring.as_ref().and_then(|declaring| registry.mods.get(&declaring.name));
            let stream = declarer.map_or(&self.vm.random, |loaded| &loaded.vm.random);
            return common::call(function, self.vm, stream, args, |report| journal.report(report));
        };
        if let Some((binding, native)) = MEMBERS.get(member) {
            return self
                .paying_for_work(|context| native(context, args))
                .map_err(|cause| label(binding).map_or_else(|| cause.clone(), |label| format!("{label}: {cause}")));
        }
        let Extension { table, name, function } = &self.scripts.extensions.clone()[member - MEMBERS.len()];
        let arguments = args.rest(0);
        let result = self.paying_for_work(|context| function(&mut Call { context, arguments: arguments? }));
        result.map(Reply::One).map_err(|cause| format!("{table}.{name}: {cause}"))
    }
}

impl Context<'_> {
    /// Runs `body`, and charges for the work that the world has counted meanwhile.
    #[inline]
    fn paying_for_work<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.sim.work().done();
        let result = body(self);
        meter::charge(self.sim.work().take_back(before));
        result
    }

    /// Refuses what a top level may not do.
    fn in_play(&self) -> Result<(), String> {
        match self.scripts.declaring {
            Some(_) => Err("a script's top level only declares; do this in a handler. One for `mod:started` with the \
                            filter `{ reloaded = false }` runs once in a match, and not at each save"
                .into()),
            None => Ok(()),
        }
    }

    /// Refuses to cause another event at the end of too long a chain of them.
    fn may_cause_events(&self) -> Result<(), String> {
        if self.scripts.cause.depth < EVENT_DEPTH {
            return Ok(());
        }
        Err(format!(
            "events have caused events past the limit of {EVENT_DEPTH} deep; look for a handler that causes its own event"
        ))
    }

    fn apply(&mut self, command: Command) -> Result<Option<Handle>, String> {
        self.in_play()?;
        self.may_cause_events()?;
        meter::prepay(FUEL_PER_COMMAND)?;
        let subject = Claim::of(&command);
        let made = self.sim.apply(command)?;
        if let Some(subject) = subject.or(made.and_then(Claim::of_new)) {
            self.scripts.claim(self.sim, self.vm, subject);
        }
        meter::charge(self.scripts.collect_events(self.sim, Some(self.vm)) * FUEL_PER_EVENT);
        Ok(made)
    }

    fn command(&mut self, command: Command) -> Outcome {
        self.apply(command).map(Reply::from)
    }

    /// A command that makes a rigid body, or works on many things.
    fn costly(&mut self, fuel: usize, command: Command) -> Outcome {
        meter::charge(fuel);
        self.command(command)
    }

    /// Warns of a likely mistake at the calling line, once for that line.
    fn warn(&mut self, args: &Args<'_>, problem: Problem) {
        let Some(caller) = args.caller() else { return };
        let Ok(origin) = args.origin(self.vm) else { return };
        if self.vm.warned.borrow_mut().insert(caller) {
            meter::charge(FUEL_PER_WARNING);
            self.scripts.journal.warn(origin.report(problem));
        }
    }

    /// Notes what a script makes as it starts, so that a second copy after a reload can be pointed out.
    fn note_startup(&mut self, args: &Args<'_>, thing: Lasting, position: Vec3, noun: impl FnOnce() -> String) {
        if self.scripts.startups.is_open
            && let Ok(origin) = args.origin(self.vm)
        {
            self.scripts.startups.latest.push(Made { thing, noun: noun(), position, origin });
        }
    }

    /// The mod whose top level is running.
    fn declared_by(&self) -> Option<Name> {
        self.scripts.declaring.as_ref().map(|declaring| declaring.name.clone())
    }

    /// Notes that a top level depends on the map or the definitions.
    fn reads_content(&mut self) {
        self.scripts.declaring.iter_mut().for_each(|declaring| declaring.top_level.read_content = true);
    }

    /// Keeps the function at `at`, to be called later.
    fn callback(&self, args: &Args<'_>, at: usize, label: &str) -> Result<Callback, String> {
        let reference =
            args.reference(at).filter(|_| args.is_function(at)).ok_or_else(|| args.mismatch(at, "a function"))?;
        meter::charge(60);
        let place = reference.place().or_else(|| args.caller());
        Ok(self.vm.callback(reference, label, place))
    }
}
