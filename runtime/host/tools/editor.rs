//! Editor definitions for Lua. Those of events are made from the runtime's own table of them.

use std::fmt::Write;

use modloom_script::runtime_events;
use modloom_sim::EventType;

/// The LuaLS definitions of the whole API, each with its file name.
pub fn lua_definitions() -> Vec<(&'static str, String)> {
    vec![
        ("luau.lua", include_str!("../../../scripts/types/luau.lua").into()),
        ("handles.lua", include_str!("../../../scripts/types/handles.lua").into()),
        ("globals.lua", include_str!("../../../scripts/types/globals.lua").into()),
        ("test.lua", include_str!("../../../scripts/types/test.lua").into()),
        ("events.lua", events()),
    ]
}

/// The name of every native function, field and method (`Map.add`, `vehicle.position`, `vehicle:destroy`), and every
/// event of the runtime with its fields.
pub fn api_names() -> (Vec<String>, Vec<(&'static str, &'static [&'static str])>) {
    (modloom_script::api_names(), runtime_events().map(|event| (event.name, event.keys)).collect())
}

/// `map:marker_hit` gives `MapMarkerHitEvent`.
fn class(event: &EventType) -> String {
    let words = event.name.split([':', '_']).map(|word| word[..1].to_uppercase() + &word[1..]);
    words.chain(["Event".into()]).collect()
}

const PREAMBLE: &str = "---@meta
-- `Events`, with each event's payload typed by its name. This file is generated from the runtime.

---@class Event
---@field name string
---@field tick integer

---@class CancellableEvent: Event
---@field cancelled boolean? Whether an earlier handler has cancelled it.
---@field cancel fun(self: CancellableEvent) Leaves everything as it was.
";

const FUNCTIONS: &str = "Events = {}

---@param subscription Subscription
---@return boolean wasSubscribed
function Events.off(subscription) end

---Emits an event under this mod's own name, as in `race:finished`. It is delivered once the running handler returns.
---@param name string
---@param payload table? Plain data, vectors and handles.
function Events.emit(name, payload) end
";

fn events() -> String {
    let mut text = String::from(PREAMBLE);
    let mut line = |line: std::fmt::Arguments<'_>| writeln!(text, "{line}").expect("a string takes any text");
    for event in runtime_events() {
        let parent = if event.cancellable { "CancellableEvent" } else { "Event" };
        line(format_args!("\n---{}\n---@class {}: {parent}", event.summary.trim(), class(event)));
        event.keys.iter().zip(event.types).for_each(|(key, kind)| line(format_args!("---@field {key} {kind}")));
    }
    line(format_args!(
        "\n---`on` and `once` call a function for an event. A name may end in `*`, and a filter lists fields that must be equal."
    ));
    line(format_args!("---@class EventsApi"));
    for function in ["on", "once"] {
        let typed = runtime_events().map(|event| (format!("\"{}\"", event.name), class(event)));
        for (name, class) in typed.chain([("string".into(), "any".into())]) {
            for filter in ["", "filter: table, "] {
                line(format_args!(
                    "---@field {function} fun(name: {name}, {filter}handler: fun(e: {class})): Subscription"
                ));
            }
        }
    }
    text + FUNCTIONS
}
