//! `Events`

use std::rc::Rc;
use std::sync::Arc;

use super::arguments::{Function, narrowed};
use super::event_checks::{check_emitted, check_field, check_subscription};
use super::handles::SubscriptionId;
use super::types::lua_types;
use super::{Argument, Arguments, Call, LuaResult};
use crate::budget::Held;
use crate::dispatch::Cause;
use crate::raw::meter;
use crate::subscriptions::{Subscription, scalar};
use crate::{Message, Value, lua_api, matches};

/// Roughly what the runtime keeps for a subscription, for each event that it is filed under, and
/// for a waiting event, in bytes.
const ENTRY_BYTES: usize = 256;

narrowed! {
    /// The function that gets an event.
    struct Handler(Function) as "fun(e: Event)";
}

/// The fields that an event must have. A script may leave the filter out, and give the handler in
/// its place.
struct Filter(Value);

/// The fields of an event that a script emits.
pub(super) struct Payload(Value);

lua_types! {
    Filter: "table?";
    Payload: "table";
}

impl Argument<'_> for Filter {
    fn read(arguments: &mut Arguments<'_>, _: &str) -> LuaResult<Self> {
        let args = arguments.args;
        let is_given = args.len() > arguments.position + 1 || args.is_table(arguments.position);
        if !is_given {
            return Ok(Self(Value::Nil));
        }
        let position = arguments.advance();
        if args.is_nil(position) {
            Ok(Self(Value::Nil))
        } else {
            args.table(position).map(Self)
        }
    }
}

impl Argument<'_> for Payload {
    fn read(arguments: &mut Arguments<'_>, _: &str) -> LuaResult<Self> {
        let position = arguments.advance();
        if !arguments.args.is_table(position) {
            return Err(arguments.args.mismatch(position, "a table"));
        }
        arguments.args.value(position, "the table").map(Self)
    }
}

lua_api!(
    /// Calls a function for every event of a name, which may end in `*`. The filter may be left
    /// out, and is a table of fields that must be equal. It fails for a name or a field that the
    /// runtime's events do not have.
    ///
    /// ```lua
    /// Events.on("map:marker_hit", { markerId = "finish" }, function(e)
    ///   print(e.player)
    /// end)
    /// ```
    #[lua("Events.on")]
    fn on(
        call: &mut Call,
        name: &str,
        filter: Filter,
        handler: Handler,
    ) -> LuaResult<SubscriptionId> {
        subscribe(call, name, &filter, handler, false)
    }

    /// Does as `Events.on` does, and ends the subscription at its first event.
    #[lua("Events.once")]
    fn once(
        call: &mut Call,
        name: &str,
        filter: Filter,
        handler: Handler,
    ) -> LuaResult<SubscriptionId> {
        subscribe(call, name, &filter, handler, true)
    }

    /// Ends a subscription, and returns whether it was still there. It fails for a subscription of
    /// another mod.
    #[lua("Events.off")]
    fn off(call: &mut Call, subscription: SubscriptionId) -> LuaResult<bool> {
        let found = call.scripts.subscriptions.get(subscription.0);
        if found.is_some_and(|found| found.callback.vm.name() != call.vm.name()) {
            return Err("this subscription belongs to another mod".into());
        }
        Ok(call.scripts.subscriptions.remove(subscription.0))
    }

    /// Emits an event, which is delivered once the running handler returns. Its name must begin
    /// with the mod's own, which is `vault` in the example. The payload is plain data, is copied,
    /// and may not have `name` or `tick`. A mod can [declare its events](formats.md#a-mod).
    ///
    /// ```lua
    /// Events.emit("vault:opened", { player = player })
    /// ```
    #[lua("Events.emit")]
    fn emit(call: &mut Call, name: &str, payload: Option<Payload>) -> LuaResult {
        call.check_event_depth()?;
        let (message, held) = own_event(call, name, payload)?;
        let current = &call.scripts.cause;
        let cause = Cause {
            depth: current.depth + 1,
            payer: Some(current.payer.as_ref().unwrap_or(call.vm).clone()),
            _held: Some(Rc::new(held)),
            ..Cause::default()
        };
        call.scripts.enqueue(message, cause);
        Ok(())
    }
);

fn subscribe(
    call: &mut Call,
    pattern: &str,
    Filter(table): &Filter,
    Handler(function): Handler,
    once: bool,
) -> LuaResult<SubscriptionId> {
    let known_keys = call.vm.api.check_pattern(pattern)?;
    let filter = read_filter(table, pattern, known_keys.as_deref())?;

    // A pattern is filed under every event of the world that it matches.
    meter::charge(if pattern.ends_with('*') { 1_000 } else { 200 });
    if let Err(problem) = check_subscription(
        &call.scripts.program.content,
        &call.vm.package.manifest,
        pattern,
        &filter,
    ) {
        meter::charge(2_000);
        call.warn(problem);
    }
    let topics = call
        .vm
        .api
        .events()
        .iter()
        .filter(|event| matches(pattern, event.name))
        .count()
        .max(1);
    let subscription = Subscription {
        pattern: pattern.into(),
        filter,
        once,
        callback: call.callback(function, pattern),
        declared_by: call.declared_by(),
        _held: call
            .vm
            .account
            .held
            .take(ENTRY_BYTES * (1 + topics) + table.bytes())?,
        id: call.scripts.next_id(),
    };
    let id = SubscriptionId(subscription.id);
    call.scripts.subscriptions.add(subscription);
    Ok(id)
}

/// Checks the fields of a filter, and puts them in the order in which they are compared.
fn read_filter(
    table: &Value,
    pattern: &str,
    known_keys: Option<&[&str]>,
) -> LuaResult<Vec<(String, Value)>> {
    let mut filter = Vec::new();
    for (key, value) in table.entries() {
        let key = key
            .as_str()
            .ok_or("a filter's keys are the names of fields")?;
        if let Some(known_keys) = known_keys {
            check_field(pattern, key, known_keys)?;
        }
        if scalar(value).is_none() {
            let found = value.describe();
            return Err(format!(
                "a filter compares strings, numbers, booleans and handles, and `{key}` is {found}"
            ));
        }
        filter.push((key.to_owned(), value.clone()));
    }
    // The first field is indexed, and an id or a handle narrows it down the most.
    filter.sort_by_key(|(key, value)| {
        (
            !key.ends_with("Id") && value.as_handle().is_none(),
            key.clone(),
        )
    });
    Ok(filter)
}

/// Makes an event of the calling mod, and puts its payload on that mod's account.
pub(super) fn own_event(
    call: &mut Call,
    name: &str,
    payload: Option<Payload>,
) -> LuaResult<(Message, Held)> {
    let mod_name = call.vm.name();
    let (prefix, rest) = name.split_once(':').unwrap_or_default();
    if prefix != &**mod_name || rest.is_empty() || rest.contains('*') {
        let rest = name.rsplit(':').next().unwrap_or_default().replace('*', "");
        return Err(format!(
            "a mod emits only under its own name, as in `{mod_name}:{rest}`, and not `{name}`"
        ));
    }
    let payload = payload.map_or(Value::Nil, |Payload(table)| table);
    if let Some(taken) = ["name", "tick"]
        .into_iter()
        .find(|key| *payload.get(key) != Value::Nil)
    {
        return Err(format!(
            "every event has a `{taken}` of its own; give that field of the payload another name"
        ));
    }
    // The host may write every event to a log as text.
    let bytes = payload.bytes();
    meter::prepay(100 + bytes / 8)?;
    if let Err(problem) = check_emitted(&call.vm.package.manifest, name, &payload) {
        meter::charge(500);
        call.warn(problem);
    }
    let held = call.vm.account.held.take(ENTRY_BYTES + bytes)?;
    Ok((Message::Named(name.into(), Arc::new(payload)), held))
}
