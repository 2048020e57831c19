//! `Timer`. The prelude wraps its `task` and `wait`, which deal with coroutines.

use std::rc::Rc;

use rapier3d::glamx::Vec3;

use super::arguments::{Function, narrowed};
use super::events::{Payload, own_event};
use super::handles::TimerId;
use super::types::lua_types;
use super::{Argument, Arguments, Call, LuaResult, Seconds};
use crate::budget::Held;
use crate::lua_api;
use crate::raw::Reference;
use crate::reload_warnings::Lasting;
use crate::timers::{Action, Timer};

/// Roughly what the runtime keeps for one timer, in bytes.
const TIMER_BYTES: usize = 200;

narrowed! {
    /// The function that a timer calls.
    struct TimerFunction(Function) as "fun()";
}

/// What a timer does when it is due.
enum TimerAction<'a> {
    Call(Function),
    Emit(&'a str),
}

/// The coroutine that the prelude has made of a task's function.
struct TaskFunction(Reference);

lua_types! {
    TimerAction<'_>: "fun()|string";
    TaskFunction: "fun()";
}

impl<'a> Argument<'a> for TimerAction<'a> {
    fn read(arguments: &mut Arguments<'a>, name: &str) -> LuaResult<Self> {
        if arguments.args.bytes(arguments.position).is_some() {
            return arguments.read(name).map(Self::Emit);
        }
        let function = arguments.read(name)?;
        // Only a named timer has a payload, so whatever follows a function is passed over.
        arguments.position = arguments.args.len();
        Ok(Self::Call(function))
    }
}

impl Argument<'_> for TaskFunction {
    fn read(arguments: &mut Arguments<'_>, _: &str) -> LuaResult<Self> {
        arguments.args.reference(arguments.advance()).map(Self)
    }
}

lua_api!(
    /// Calls a function once, after at least one tick. A reload or a rewind ends such a timer.
    ///
    /// Given the name of an event, the timer emits that event with the payload, as `Events.emit`
    /// does. A named timer outlives reloads and rewinds, so use one for what must happen, such as
    /// shutting a door.
    ///
    /// ```lua
    /// Timer.after(3, "vault:shut", { doorId = "gate" })
    /// ```
    #[lua("Timer.after")]
    fn after(
        call: &mut Call,
        seconds: Seconds,
        action: TimerAction,
        payload: Option<Payload>,
    ) -> LuaResult<TimerId> {
        let ticks = call.scripts.delay(seconds.0);
        match action {
            TimerAction::Call(function) => {
                let callback = call.callback(function, "Timer.after");
                start(call, ticks, Action::Once(callback), None)
            }
            TimerAction::Emit(name) => {
                let (message, held) = own_event(call, name, payload)?;
                let timer = start(call, ticks, Action::Emit(message), Some(held))?;
                call.note_startup(Lasting::Timer(timer.0), Vec3::ZERO, || {
                    format!("timer `{name}`")
                });
                Ok(timer)
            }
        }
    }

    /// Calls a function again and again, at least one tick apart. A reload or a rewind ends the
    /// timer.
    #[lua("Timer.every")]
    fn every(call: &mut Call, seconds: Seconds, action: TimerFunction) -> LuaResult<TimerId> {
        let period = call.scripts.delay(seconds.0);
        let callback = call.callback(action.0, "Timer.every");
        start(call, period, Action::Every(callback, period), None)
    }

    /// Ends a timer or a task, and returns whether it was pending. It fails for a timer of another
    /// mod.
    #[lua("Timer.cancel")]
    fn cancel(call: &mut Call, timer: TimerId) -> LuaResult<bool> {
        if call
            .scripts
            .timers
            .get(timer.0)
            .is_some_and(|timer| timer.owner != call.vm.key)
        {
            return Err("this timer belongs to another mod".into());
        }
        Ok(call.scripts.timers.cancel(timer.0))
    }

    /// Starts a function in which `Timer.wait` works. It starts at once, or after `mod:started` if
    /// a top level made it.
    ///
    /// ```lua
    /// Timer.task(function()
    ///   Timer.wait(3)
    ///   Game.setLive(true)
    /// end)
    /// ```
    #[lua("Timer.task")]
    fn task(call: &mut Call, action: TaskFunction) -> LuaResult<TimerId> {
        let callback = call.vm.callback(action.0, "Timer.task", call.args.caller());
        let timer = start(call, 0, Action::Task(callback), None)?;
        if call.scripts.declaring.is_none() {
            call.scripts.run_timer(call.sim, timer.0);
        }
        Ok(timer)
    }

    /// Pauses a task for some seconds, or else for one tick. It fails outside a function that
    /// `Timer.task` runs.
    #[lua("Timer.wait")]
    fn wait(_: &Call, _seconds: Option<Seconds>) {
        // This only checks the argument. The prelude then yields it to the runtime.
    }
);

/// Schedules a timer. A named one is paid for by the hold on its `payload`.
fn start(call: &mut Call, ticks: u64, action: Action, payload: Option<Held>) -> LuaResult<TimerId> {
    let account = &call.vm.account;
    let count = account.timers.take(1)?;
    let memory = match payload {
        Some(held) => held,
        None => account.held.take(TIMER_BYTES)?,
    };
    let timer = Timer {
        action,
        owner: call.vm.key.clone(),
        declared_by: call.declared_by(),
        _held: [count, memory],
    };
    let id = call.scripts.next_id();
    call.scripts
        .timers
        .schedule(id, call.sim.tick().after(ticks), Rc::new(timer));
    Ok(TimerId(id))
}
