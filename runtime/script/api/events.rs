//! `Events`

use std::rc::Rc;

use super::event_checks::{check_emitted, check_field, check_subscription};
use super::{Arguments, Context, Members, Outcome};
use crate::budget::Held;
use crate::dispatch::Cause;
use crate::raw::Binding::Function;
use crate::raw::{Args, meter};
use crate::subscriptions::{Subscription, scalar};
use crate::value::TokenKind;
use crate::{Message, Token, Value, matches, runtime_events};
use modloom_content::unknown;
use modloom_mods::RESERVED_NAMES;

pub(super) const MEMBERS: Members = &[
    (Function("Events", "on"), |context, args| subscribe(context, args, false)),
    (Function("Events", "once"), |context, args| subscribe(context, args, true)),
    (Function("Events", "off"), off),
    (Function("Events", "emit"), emit),
];

/// Checks an event's name or pattern. Gives the fields that it can have, if only the runtime emits it.
pub fn check_pattern(pattern: &str) -> Result<Option<Vec<&'static str>>, String> {
    let (stem, is_pattern) = pattern.strip_suffix('*').map_or((pattern, false), |stem| (stem, true));
    if stem.contains('*') {
        return Err(format!("`*` may only end a name, unlike in `{pattern}`"));
    }
    let is_runtime = match stem.split_once(':') {
        Some((prefix, _)) => RESERVED_NAMES.contains(&prefix),
        None => !is_pattern,
    };
    if !is_runtime {
        return Ok(None);
    }
    let mut matching = runtime_events().filter(|event| matches(pattern, event.name)).peekable();
    if matching.peek().is_none() {
        let completed = runtime_events()
            .map(|event| event.name)
            .find(|name| name.split_once(':').is_some_and(|(_, rest)| rest == stem));
        let problem = unknown("event", pattern, runtime_events().map(|event| event.name));
        return Err(completed
            .into_iter()
            .fold(problem, |problem, name| problem.with_help(format!("did you mean `{name}`?")))
            .into());
    }
    let mut keys = Vec::new();
    for key in matching.flat_map(|event| event.keys).chain(&["name", "tick"]) {
        if !keys.contains(key) {
            keys.push(*key);
        }
    }
    Ok(Some(keys))
}

fn subscribe(context: &mut Context<'_>, args: &Args<'_>, once: bool) -> Outcome {
    let pattern = args.name(0)?;
    let keys = check_pattern(pattern)?;
    let has_filter = args.len() > 2 || args.scalar(1) == Err("table");
    let table = if has_filter && !args.is_nil(1) { args.table(1)? } else { Value::Nil };
    let mut filter = Vec::new();
    for (key, value) in table.entries() {
        let key = key.as_str().ok_or("a filter's keys are the names of fields")?;
        if let Some(keys) = &keys {
            check_field(pattern, key, keys)?;
        }
        if scalar(value).is_none() {
            return Err(format!(
                "a filter compares strings, numbers, booleans and handles, and `{key}` is {}",
                value.describe()
            ));
        }
        filter.push((key.to_owned(), value.clone()));
    }
    // The first field is indexed, and an id or a handle narrows it down the most.
    filter.sort_by_key(|(key, value)| (!key.ends_with("Id") && value.as_handle().is_none(), key.clone()));

    // A pattern is filed under every event of the world that it matches.
    meter::charge(if pattern.ends_with('*') { 1_000 } else { 200 });
    if let Err(problem) =
        check_subscription(&context.scripts.program.content, &context.vm.package.manifest, pattern, &filter)
    {
        meter::charge(2_000);
        context.warn(args, problem);
    }
    let callback = context.callback(args, 1 + usize::from(has_filter), pattern)?;
    let topics = runtime_events().filter(|event| matches(pattern, event.name)).count().max(1);
    let _held = context.vm.account.held.take(256 + 256 * topics + table.bytes())?;
    let id = context.scripts.next_id();
    let declared_by = context.declared_by();
    context.scripts.subscriptions.add(Subscription {
        id,
        pattern: pattern.into(),
        filter,
        once,
        callback,
        declared_by,
        _held,
    });
    Ok(Token { kind: TokenKind::Subscription, id }.into())
}

fn off(context: &mut Context<'_>, args: &Args<'_>) -> Outcome {
    let token = args.token(0).filter(|token| token.kind == TokenKind::Subscription);
    let id = token.ok_or_else(|| args.mismatch(0, "a subscription, as `Events.on` returns"))?.id;
    if context
        .scripts
        .subscriptions
        .get(id)
        .is_some_and(|subscription| subscription.callback.vm.name() != context.vm.name())
    {
        return Err("this subscription belongs to another mod".into());
    }
    Ok(context.scripts.subscriptions.remove(id).into())
}

/// An event of the calling mod, from the name at `at` and the payload after it.
pub(super) fn own_event(context: &mut Context<'_>, args: &Args<'_>, at: usize) -> Result<(Message, Held), String> {
    let (name, own) = (args.name(at)?, context.vm.name());
    if name.split_once(':').is_none_or(|(prefix, rest)| prefix != &**own || rest.is_empty() || rest.contains('*')) {
        let rest = name.rsplit(':').next().unwrap_or_default().replace('*', "");
        return Err(format!("a mod emits only under its own name, as in `{own}:{rest}`, and not `{name}`"));
    }
    if !args.is_nil(at + 1) && args.scalar(at + 1) != Err("table") {
        return Err(args.mismatch(at + 1, "a table"));
    }
    let payload = args.value(at + 1, "the table")?;
    if let Some(taken) = ["name", "tick"].into_iter().find(|key| *payload.get(key) != Value::Nil) {
        return Err(format!("every event has a `{taken}` of its own; give that field of the payload another name"));
    }
    // The host may write every event to a log as text.
    meter::prepay(100 + payload.bytes() / 8)?;
    if let Err(problem) = check_emitted(&context.vm.package.manifest, name, &payload) {
        meter::charge(500);
        context.warn(args, problem);
    }
    let held = context.vm.account.held.take(256 + payload.bytes())?;
    Ok((Message::Named(name.into(), Rc::new(payload)), held))
}

fn emit(context: &mut Context<'_>, args: &Args<'_>) -> Outcome {
    context.may_cause_events()?;
    let (message, held) = own_event(context, args, 0)?;
    let Cause { depth, payer, .. } = &context.scripts.cause;
    let payer = Some(payer.as_ref().unwrap_or(context.vm).clone());
    let cause = Cause { depth: depth + 1, payer, _held: Some(Rc::new(held)), ..Cause::default() };
    context.scripts.enqueue(message, cause);
    Ok(().into())
}
