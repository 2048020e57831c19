//! `Timer`. Its `task` and `wait` are finished in the prelude.

use std::rc::Rc;

use rapier3d::glamx::Vec3;

use super::events::own_event;
use super::{Arguments, Context, Members, Outcome};
use crate::Token;
use crate::budget::Held;
use crate::raw::Args;
use crate::raw::Binding::Function;
use crate::reload_warnings::Lasting;
use crate::timers::{Action, Timer};
use crate::value::TokenKind;

/// Roughly what the runtime keeps for one timer, in bytes.
const TIMER_BYTES: usize = 200;

pub(super) const MEMBERS: Members = &[
    (Function("Timer", "after"), after),
    (Function("Timer", "every"), |context, args| {
        let period = context.scripts.delay(args.seconds(0)?);
        let action = Action::Every(context.callback(args, 1, "Timer.every")?, period);
        Ok(start(context, period, action, None)?.into())
    }),
    (Function("Timer", "cancel"), cancel),
    (Function("native", "task"), task),
    (Function("native", "checkWait"), |_, args| {
        Ok(args.seconds(0).map_err(|cause| format!("Timer.wait: {cause}"))?.into())
    }),
];

fn start(context: &mut Context<'_>, ticks: u64, action: Action, payload: Option<Held>) -> Result<Token, String> {
    let account = &context.vm.account;
    let _held = [account.timers.take(1)?, payload.map_or_else(|| account.held.take(TIMER_BYTES), Ok)?];
    let timer = Timer { action, owner: context.vm.key.clone(), declared_by: context.declared_by(), _held };
    let id = context.scripts.next_id();
    context.scripts.timers.schedule(id, context.sim.tick().after(ticks), Rc::new(timer));
    Ok(Token { kind: TokenKind::Timer, id })
}

fn after(context: &mut Context<'_>, args: &Args<'_>) -> Outcome {
    let ticks = context.scripts.delay(args.seconds(0)?);
    if args.bytes(1).is_none() {
        let action = Action::Once(context.callback(args, 1, "Timer.after")?);
        return Ok(start(context, ticks, action, None)?.into());
    }
    let (message, held) = own_event(context, args, 1)?;
    let token = start(context, ticks, Action::Emit(message), Some(held))?;
    let name = args.name(1)?;
    context.note_startup(args, Lasting::Timer(token.id), Vec3::ZERO, || format!("timer `{name}`"));
    Ok(token.into())
}

/// Takes the coroutine that the prelude made. It starts at once, or after `mod:started` if a top level made it.
fn task(context: &mut Context<'_>, args: &Args<'_>) -> Outcome {
    let thread = args.reference(0).ok_or("expected a coroutine")?;
    let token = start(context, 0, Action::Task(context.vm.callback(thread, "Timer.task", args.caller())), None)?;
    if context.scripts.declaring.is_none() {
        context.scripts.run_timer(context.sim, token.id);
    }
    Ok(token.into())
}

fn cancel(context: &mut Context<'_>, args: &Args<'_>) -> Outcome {
    let id =
        args.token(0).filter(|token| token.kind == TokenKind::Timer).ok_or_else(|| args.mismatch(0, "a timer"))?.id;
    if context.scripts.timers.get(id).is_some_and(|timer| timer.owner != context.vm.key) {
        return Err("this timer belongs to another mod".into());
    }
    Ok(context.scripts.timers.cancel(id).into())
}
