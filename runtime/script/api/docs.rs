//! The editor definitions and the reference, which are written from the declarations and the table
//! of events.

use indexmap::IndexMap;
use modloom_sim::EventType;

use super::types::{Class, Types};
use super::{ANY_HANDLE, Api, Body, Form, Member};
use crate::value::TokenKind;

const GENERATED: &str = "This file is generated from the runtime's declarations.";

/// The functions whose handler gets a class that depends on the event's name.
const SUBSCRIBERS: [&str; 2] = ["Events.on", "Events.once"];

const VARIABLES: &str = "\
---This mod's table for this match. It outlives reloads, and holds plain data, vectors and handles.
---@type table
State = {}

---This mod's settings, read-only.
---@type table<string, any>
Settings = {}";

const EVENT_CLASSES: &str = "\
---@class Event
---@field name string
---@field tick integer

---@class CancellableEvent: Event
---@field cancelled boolean? Whether an earlier handler has cancelled it.
---@field cancel fun(self: CancellableEvent) Leaves everything as it was.";

const REFERENCE_INTRODUCTION: &str = "\
The [guide](lua-api.md) says how scripts load, reload and are tested. A type with `?` may be nil. A `Vector` is a vector in
any of its three spellings, and a `vector` is a native one. A wrong argument, an unknown id, a stale handle or a NaN raises
an error at the caller's line. Fuel is what a call costs besides its share of the [budget](formats.md#limits) for the work
that it causes.";

/// One member, with the names and types that it has in Lua.
struct Entry<'a> {
    member: &'a Member,
    doc: String,
    fuel: usize,
    /// Each parameter's name and type, without the handle of a field or a method.
    parameters: Vec<(String, String)>,
    result: Option<String>,
}

impl<'a> Entry<'a> {
    fn new(member: &'a Member, types: &mut Types) -> Self {
        let binding = match member.body {
            Body::Declared(binding) => binding,
            Body::Closure(_) => {
                let parameters = vec![("...".into(), "any".into())];
                let doc = "A function of the host program.".into();
                return Self {
                    member,
                    doc,
                    fuel: 0,
                    parameters,
                    result: Some("any".into()),
                };
            }
        };
        types.is_result = false;
        let mut parameters = Vec::new();
        for (name, lua_type) in binding
            .parameters
            .iter()
            .skip(usize::from(member.form != Form::Function))
        {
            let lua_type = lua_type(types);
            match lua_type.strip_suffix(" ...") {
                Some(each) => parameters.push(("...".into(), each.into())),
                None => parameters.push((camel_case(name), lua_type)),
            }
        }
        types.is_result = true;
        let result = Some((binding.result)(types)).filter(|result| result != "nil");
        let lines: Vec<&str> = binding
            .doc
            .lines()
            .map(|line| line.strip_prefix(' ').unwrap_or(line))
            .collect();
        Self {
            member,
            doc: lines.join("\n"),
            fuel: binding.fuel,
            parameters,
            result,
        }
    }

    fn is_field(&self) -> bool {
        matches!(self.member.form, Form::Field(_))
    }

    /// Returns the LuaLS definition of a function or a method, whose name is `prefix` and then the
    /// member's.
    fn function_definition(&self, prefix: &str) -> String {
        let mut text = comment(&self.doc);
        for (name, lua_type) in &self.parameters {
            text += &format!("---@param {name} {lua_type}\n");
        }
        if let Some(result) = &self.result {
            text += &format!("---@return {result}\n");
        }
        let names: Vec<&str> = self
            .parameters
            .iter()
            .map(|(name, _)| name.as_str())
            .collect();
        text + &format!(
            "function {prefix}{}({}) end",
            self.member.name,
            names.join(", ")
        )
    }

    /// Returns the member's entry in the reference.
    fn reference(&self) -> String {
        let mut signature = self.member.label();
        if !self.is_field() {
            let parameters: Vec<String> = self
                .parameters
                .iter()
                .map(|(name, lua_type)| format!("{name}: {lua_type}"))
                .collect();
            signature += &format!("({})", parameters.join(", "));
        }
        if let Some(result) = &self.result {
            signature += &format!(": {result}");
        }
        let fuel = if self.fuel > 0 {
            format!(" (fuel: {})", self.fuel)
        } else {
            String::new()
        };
        format!(
            "### {}\n\n`{signature}`{fuel}\n\n{}",
            self.member.label(),
            self.doc
        )
    }
}

/// The members of an API by their global table or kind of handle, and the types that they name.
struct Described<'a> {
    by_owner: IndexMap<&'a str, Vec<Entry<'a>>>,
    types: Types,
}

impl Api {
    fn describe(&self) -> Described<'_> {
        let mut types = Types::new(&self.registry);
        let mut by_owner = IndexMap::<&str, Vec<Entry<'_>>>::new();
        for member in &self.members {
            by_owner
                .entry(&member.owner)
                .or_default()
                .push(Entry::new(member, &mut types));
        }
        Described { by_owner, types }
    }

    /// Returns the LuaLS definitions of the whole API, each with its file name.
    pub fn editor_definitions(&self) -> Vec<(&'static str, String)> {
        let described = self.describe();
        vec![
            (
                "luau.lua",
                include_str!("../../../scripts/types/luau.lua").into(),
            ),
            (
                "handles.lua",
                definitions_file(handle_definitions(&described)),
            ),
            (
                "globals.lua",
                definitions_file(global_definitions(&described)),
            ),
            (
                "test.lua",
                include_str!("../../../scripts/types/test.lua").into(),
            ),
            (
                "events.lua",
                definitions_file(event_definitions(&described, &self.events)),
            ),
        ]
    }

    /// Returns the reference of the whole API, in Markdown.
    pub fn reference(&self) -> String {
        let described = self.describe();
        let mut blocks = vec![format!(
            "# Lua reference\n\n<!-- {GENERATED} -->\n\n{REFERENCE_INTRODUCTION}"
        )];
        for (owner, entries) in &described.by_owner {
            if entries[0].member.form == Form::Function {
                blocks.push(format!("## {owner}"));
            } else if *owner == ANY_HANDLE {
                blocks.push("## Every handle".into());
            } else {
                blocks.push(format!("## {} handles", capitalised(owner)));
            }
            blocks.extend(entries.iter().map(Entry::reference));
        }
        blocks.push("## Event list\n\nEvery event also has `name` and `tick`.".into());
        blocks.extend(self.events.iter().map(|event| event_reference(event)));
        blocks.push("## Types".into());
        for (name, class) in &described.types.classes {
            blocks.push(class_reference(name, class));
        }
        for (name, words) in &described.types.aliases {
            blocks.push(format!("### {name}\n\n`{}`", words.replace('|', "`, `")));
        }
        blocks.join("\n\n") + "\n"
    }
}

fn definitions_file(blocks: Vec<String>) -> String {
    format!("---@meta\n-- {GENERATED}\n\n{}\n", blocks.join("\n\n"))
}

fn global_definitions(described: &Described<'_>) -> Vec<String> {
    let mut blocks = vec![VARIABLES.to_owned()];
    for (name, words) in &described.types.aliases {
        blocks.push(format!("---@alias {name} {words}"));
    }
    for (name, class) in &described.types.classes {
        let mut text = format!("{}---@class {name}", comment(&class.doc));
        for field in &class.fields {
            text += &field_definition(&field.key, &field.lua_type, &field.doc);
        }
        blocks.push(text);
    }
    for (owner, entries) in &described.by_owner {
        if entries[0].member.form == Form::Function && *owner != "Events" {
            blocks.push(format!("{owner} = {{}}"));
            blocks.extend(
                entries
                    .iter()
                    .map(|entry| entry.function_definition(&format!("{owner}."))),
            );
        }
    }
    blocks
}

fn handle_definitions(described: &Described<'_>) -> Vec<String> {
    let kinds = TokenKind::ALL.map(|kind| (kind.name(), kind.class(), ": Handle"));
    let mut blocks = Vec::new();
    for (owner, class, parent) in [(ANY_HANDLE, "Handle", "")].into_iter().chain(kinds) {
        let entries = described
            .by_owner
            .get(owner)
            .map(Vec::as_slice)
            .unwrap_or_default();
        let mut text = format!("---@class {class}{parent}");
        let mut methods = Vec::new();
        for entry in entries {
            if entry.is_field() {
                text += &field_definition(
                    &entry.member.name,
                    entry.result.as_deref().unwrap_or("nil"),
                    &entry.doc,
                );
            } else {
                methods.push(entry.function_definition(&format!("{class}:")));
            }
        }
        if !methods.is_empty() {
            text += &format!("\nlocal {class} = {{}}");
        }
        blocks.push(text);
        blocks.append(&mut methods);
    }
    blocks
}

fn event_definitions(described: &Described<'_>, events: &[&EventType]) -> Vec<String> {
    let mut blocks = vec![EVENT_CLASSES.to_owned()];
    let mut overloads = Vec::new();
    for event in events {
        let class = event_class(event);
        let parent = if event.cancellable {
            "CancellableEvent"
        } else {
            "Event"
        };
        let mut text = format!(
            "{}---@class {class}: {parent}",
            comment(event.summary.trim())
        );
        for (key, lua_type) in event.keys.iter().zip(event.types) {
            text += &field_definition(key, lua_type, "");
        }
        blocks.push(text);
        overloads.push((format!("\"{}\"", event.name), class));
    }
    overloads.push(("string".into(), "any".into()));

    let mut table = String::from("---@class EventsApi\n");
    let mut functions = Vec::new();
    for entry in &described.by_owner["Events"] {
        if !SUBSCRIBERS.contains(&entry.member.label().as_str()) {
            functions.push(entry.function_definition("Events."));
            continue;
        }
        table += &comment(&entry.doc);
        for (name, class) in &overloads {
            for filter in ["", "filter: table, "] {
                let signature =
                    format!("fun(name: {name}, {filter}handler: fun(e: {class})): Subscription");
                table += &format!("---@field {} {signature}\n", entry.member.name);
            }
        }
    }
    blocks.push(table + "Events = {}");
    blocks.append(&mut functions);
    blocks
}

/// Returns the line of a field, which begins with the end of the line before it.
fn field_definition(key: &str, lua_type: &str, doc: &str) -> String {
    format!("\n---@field {key} {lua_type} {}", doc.replace('\n', " "))
        .trim_end()
        .into()
}

fn event_reference(event: &EventType) -> String {
    let mut text = format!("### {}\n\n{}", event.name, event.summary.trim());
    if event.cancellable {
        text += " A handler can cancel it.";
    }
    let fields: Vec<String> = event
        .keys
        .iter()
        .zip(event.types)
        .map(|(key, lua_type)| format!("`{key}: {lua_type}`"))
        .collect();
    if !fields.is_empty() {
        text += &format!("\n\n{}", fields.join(", "));
    }
    text
}

fn class_reference(name: &str, class: &Class) -> String {
    let mut text = format!("### {name}\n\n{}\n", class.doc);
    for field in &class.fields {
        text += format!("\n- `{}: {}` {}", field.key, field.lua_type, field.doc).trim_end();
    }
    text
}

fn comment(doc: &str) -> String {
    doc.lines().map(|line| format!("---{line}\n")).collect()
}

/// Returns the class of an event. `map:marker_hit` has `MapMarkerHitEvent`.
fn event_class(event: &EventType) -> String {
    let words = event
        .name
        .split(|character: char| !character.is_alphanumeric());
    words.map(capitalised).collect::<String>() + "Event"
}

/// Returns the name in Lua of a parameter. `vehicle_id` is `vehicleId`.
fn camel_case(name: &str) -> String {
    let mut words = name
        .trim_start_matches("r#")
        .split('_')
        .filter(|word| !word.is_empty());
    let first = words.next().unwrap_or_default().to_owned();
    first + &words.map(capitalised).collect::<String>()
}

fn capitalised(word: &str) -> String {
    let mut characters = word.chars();
    let first = characters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(characters).collect()
}
