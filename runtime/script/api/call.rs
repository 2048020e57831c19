//! One call from Lua into the API, and what every native function needs for it.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::rc::Rc;

use modloom_content::{Name, Origin, Problem, limits};
use modloom_sim::{Command, Handle, PlayerId, Sim};
use rapier3d::glamx::Vec3;

use super::arguments::{Arguments, Function};
use super::binding::Closure;
use super::{Body, Form, LuaResult, Member, common, handles};
use crate::ownership::Claim;
use crate::raw::{Args, Natives, Reply, meter, panic_message};
use crate::reload_warnings::{Lasting, Made};
use crate::vm::{Callback, Vm};
use crate::{Scripts, Value};

/// How deep events may be caused by events within one tick.
const EVENT_DEPTH: u32 = 100;
/// The fuel for a plain command, and for each event that a command causes.
const FUEL_PER_COMMAND: usize = 30;
const FUEL_PER_EVENT: usize = 100;
const FUEL_PER_WARNING: usize = 2_000;
const FUEL_PER_CALLBACK: usize = 60;
/// The fuel for making a rigid body and finding room for it.
pub(super) const FUEL_PER_BODY: usize = 1_500;

/// What the native functions work on while a VM runs.
pub(crate) struct Context<'a> {
    pub sim: &'a mut Sim,
    pub scripts: &'a mut Scripts,
    /// The VM that is running.
    pub vm: &'a Rc<Vm>,
}

impl Natives for Context<'_> {
    #[inline]
    fn call(&mut self, function: usize, args: &Args<'_>, reply: &mut Reply) -> LuaResult {
        let vm = self.vm;
        let api = &vm.api;
        let Some(member) = api.members.get(function) else {
            return self.call_other(function - api.members.len(), args, reply);
        };
        let work_before = self.sim.work().done();
        let mut call = Call {
            sim: self.sim,
            scripts: self.scripts,
            vm,
            args,
            values: &[],
        };
        let outcome = match &member.body {
            Body::Declared(binding) => (binding.run)(&mut call, reply),
            Body::Closure(closure) => call.run_closure(closure, reply),
        };
        meter::charge(self.sim.work().take_back(work_before));
        outcome.map_err(|cause| explain(member, args, cause))
    }
}

impl Context<'_> {
    /// Calls a metamethod of handles, or one of the functions that every VM has.
    #[inline(never)]
    fn call_other(&mut self, function: usize, args: &Args<'_>, reply: &mut Reply) -> LuaResult {
        if let Some((_, metamethod)) = handles::METAMETHODS.get(function) {
            reply.set(metamethod(&self.vm.api, args)?);
            return Ok(());
        }
        // The random numbers that a top level draws through another mod must not change at a reload
        // either.
        let Scripts {
            declaring,
            reloadable,
            journal,
            ..
        } = &mut *self.scripts;
        let declarer = declaring
            .as_ref()
            .and_then(|declaring| reloadable.mods.get(&declaring.name));
        let stream = declarer.map_or(&self.vm.random, |loaded| &loaded.vm.random);
        let function = function - handles::METAMETHODS.len();
        let report = |report| journal.report(report);
        reply.set(common::call(function, self.vm, stream, args, report)?);
        Ok(())
    }
}

/// Puts a member's name before its error. A method that was called without its handle gets an error
/// that says so.
#[cold]
fn explain(member: &Member, args: &Args<'_>, cause: String) -> String {
    let label = member.label();
    let has_handle = args
        .token(0)
        .is_some_and(|token| member.belongs_to(token.kind));
    if matches!(member.form, Form::Method(_)) && !has_handle {
        return format!(
            "{label}: expected a {} to call it on; write `:` for `.`",
            member.owner
        );
    }
    format!("{label}: {cause}")
}

/// A call from a script to a native function.
pub struct Call<'a, 'b> {
    pub(super) sim: &'a mut Sim,
    pub(super) scripts: &'a mut Scripts,
    /// The VM that calls.
    pub(super) vm: &'a Rc<Vm>,
    pub(super) args: &'a Args<'b>,
    /// The copied arguments of a closure.
    values: &'a [Value],
}

impl<'a> Call<'a, '_> {
    /// The name of the mod that calls.
    pub fn caller(&self) -> &str {
        self.vm.name()
    }

    /// Returns an argument of a function from `Setup::function`, counted from 0. One that is
    /// missing is nil.
    pub fn argument(&self, position: usize) -> &Value {
        self.values.get(position).unwrap_or(&Value::Nil)
    }

    /// The world.
    pub fn world(&self) -> &Sim {
        self.sim
    }

    /// Changes the world, as the API's own methods do. A script's top level may not do that.
    pub fn apply(&mut self, command: Command) -> LuaResult<Option<Handle>> {
        self.check_in_play()?;
        self.check_event_depth()?;
        meter::prepay(FUEL_PER_COMMAND)?;
        let claim = Claim::of(&command);
        let removed = if let Command::RemoveElement(id) = &command {
            Some(id.clone())
        } else {
            None
        };
        let made = match catch_unwind(AssertUnwindSafe(|| self.sim.apply(command))) {
            Ok(outcome) => outcome?,
            Err(panic) => {
                // The world may be half changed, so the panic goes on once Lua has been left.
                let message = panic_message(&*panic);
                self.scripts.world_panic = Some(panic);
                resume_unwind(Box::new(message))
            }
        };
        if let Some(id) = removed {
            self.scripts.element_holds.remove(&id);
        }
        if let Some(claim) = claim.or(made.and_then(Claim::of_new)) {
            self.scripts.claim(self.sim, self.vm, claim);
        }
        meter::charge(self.scripts.collect_events(self.sim, Some(self.vm)) * FUEL_PER_EVENT);
        Ok(made)
    }

    /// Like [`Self::apply`], for a command that makes nothing and so has no handle to return.
    pub fn command(&mut self, command: Command) -> LuaResult {
        self.apply(command)?;
        Ok(())
    }

    /// Charges the calling mod for work that is about to be done. It fails if the mod cannot pay.
    pub fn charge(&self, fuel: usize) -> LuaResult {
        meter::prepay(fuel)
    }

    /// Charges the fuel of a declared function, and begins to read its arguments.
    #[doc(hidden)]
    #[inline]
    pub fn charge_and_list_arguments(&self, fuel: usize) -> Arguments<'a> {
        if fuel > 0 {
            meter::charge(fuel);
        }
        Arguments::new(self.args)
    }

    /// Runs a function from `Setup::function`, with a copy of every argument.
    #[inline(never)]
    fn run_closure(&mut self, closure: &Closure, reply: &mut Reply) -> LuaResult {
        let mut call = Call {
            sim: self.sim,
            scripts: self.scripts,
            vm: self.vm,
            args: self.args,
            values: &self.args.rest(0)?,
        };
        reply.set(Reply::One(closure(&mut call)?));
        Ok(())
    }

    /// Refuses what a top level may not do.
    pub(super) fn check_in_play(&self) -> LuaResult {
        if self.scripts.declaring.is_none() {
            return Ok(());
        }
        Err("a script's top level only declares; do this in a handler. One for `mod:started` with the \
             filter `{ reloaded = false }` runs once in a match, and not at each save"
            .into())
    }

    /// Refuses to cause another event at the end of too long a chain of them.
    pub(super) fn check_event_depth(&self) -> LuaResult {
        if self.scripts.cause.depth < EVENT_DEPTH {
            return Ok(());
        }
        Err(format!(
            "events have caused events past the limit of {EVENT_DEPTH} deep; \
             look for a handler that causes its own event"
        ))
    }

    /// Checks that a player is still there, if one is given.
    pub(super) fn check_player(&self, player: Option<PlayerId>) -> LuaResult {
        if let Some(player) = player {
            self.sim.live_player(player)?;
        }
        Ok(())
    }

    /// Returns the line that makes this call, as the origin of what it writes.
    pub(super) fn origin(&self) -> LuaResult<Origin> {
        self.args.origin(self.vm)
    }

    /// Warns of a likely mistake at the calling line, once for that line.
    pub(super) fn warn(&mut self, problem: Problem) {
        let Some(caller) = self.args.caller() else {
            return;
        };
        let Ok(origin) = self.origin() else { return };
        if self.vm.warned.borrow_mut().insert(caller) {
            meter::charge(FUEL_PER_WARNING);
            self.scripts.journal.warn(origin.report(problem));
        }
    }

    /// Notes what a script makes as it starts, so that a second copy after a reload can be pointed
    /// out.
    pub(super) fn note_startup(
        &mut self,
        thing: Lasting,
        position: Vec3,
        noun: impl FnOnce() -> String,
    ) {
        if self.scripts.startups.is_open
            && let Ok(origin) = self.origin()
        {
            self.scripts.startups.latest.push(Made {
                thing,
                noun: noun(),
                position,
                origin,
            });
        }
    }

    /// Returns the mod whose top level is running, if one is.
    pub(super) fn declared_by(&self) -> Option<Name> {
        self.scripts
            .declaring
            .as_ref()
            .map(|declaring| declaring.name.clone())
    }

    /// Notes that the running top level depends on the map or the definitions.
    pub(super) fn note_content_read(&mut self) {
        if let Some(declaring) = &mut self.scripts.declaring {
            declaring.top_level.read_content = true;
        }
    }

    /// Keeps a function, to be called later. The `label` says what for.
    pub(super) fn callback(&self, function: Function, label: &str) -> Callback {
        meter::charge(FUEL_PER_CALLBACK);
        let place = function.place.or_else(|| self.args.caller());
        self.vm.callback(function.reference, label, place)
    }

    /// Carries out a command that makes a body, on the mod's account.
    pub(super) fn spawn_body(&mut self, position: Vec3, command: Command) -> LuaResult<Handle> {
        self.check_bodies()?;
        let body = self.apply(command)?.expect("the command makes a body");
        self.note_body(body);
        let noun = if matches!(body, Handle::Vehicle(_)) {
            "vehicle"
        } else {
            "character"
        };
        self.note_startup(Lasting::Body(body), position, || noun.into());
        Ok(body)
    }

    /// Refuses another body once the match or the mod has as many as it may.
    pub(super) fn check_bodies(&mut self) -> LuaResult {
        let match_limit = 2 * limits::BODIES;
        if self.sim.bodies_without_players() >= match_limit {
            return Err(format!(
                "the match has reached its limit of {match_limit} bodies; destroy some first"
            ));
        }
        let limit = self.vm.account.budget.bodies;
        let Some(bodies) = self.scripts.bodies.get_mut(self.vm.name()) else {
            return Ok(());
        };
        if bodies.len() < limit {
            return Ok(());
        }
        meter::charge(bodies.len());
        bodies.retain(|&body| self.sim.exists(body));
        if bodies.len() >= limit {
            return Err(format!(
                "the mod has reached its limit of {limit} bodies; destroy some first"
            ));
        }
        Ok(())
    }

    /// Puts a body on the calling mod's account.
    pub(super) fn note_body(&mut self, body: Handle) {
        self.scripts
            .bodies
            .entry(self.vm.name().clone())
            .or_default()
            .push(body);
    }
}
