//! Finds the subscriptions that can never match, and the events that a mod emits without having
//! declared them.

use modloom_content::{Definitions, Problem, near_miss, unknown};
use modloom_mods::{Manifest, RESERVED_NAMES};
use modloom_sim::{Button, EventType, Handle, Status};

use super::{Api, LuaResult};
use crate::{Content, Value, matches};

impl Api {
    /// Lists the prefixes of the events that the runtime and the host emit. No mod can have one of
    /// these as its name.
    pub(crate) fn reserved_prefixes(&self) -> impl Iterator<Item = &'static str> {
        let of_host = self
            .registry
            .host_events()
            .iter()
            .filter_map(|event| event.name.split(':').next());
        RESERVED_NAMES.into_iter().chain(of_host)
    }

    fn events_matching(&self, pattern: &str) -> impl Iterator<Item = &'static EventType> {
        self.events
            .iter()
            .copied()
            .filter(move |event| matches(pattern, event.name))
    }

    /// Checks an event's name or pattern. It returns the fields that such events can have, unless a
    /// mod emits them.
    pub fn check_pattern(&self, pattern: &str) -> LuaResult<Option<Vec<&'static str>>> {
        let stem = pattern.strip_suffix('*').unwrap_or(pattern);
        if stem.contains('*') {
            return Err(format!("`*` may only end a name, unlike in `{pattern}`"));
        }
        let may_be_of_mod = match stem.split_once(':') {
            Some((prefix, _)) => self.reserved_prefixes().all(|reserved| reserved != prefix),
            None => pattern.ends_with('*'),
        };
        if may_be_of_mod {
            return Ok(None);
        }
        if self.events_matching(pattern).next().is_none() {
            return Err(self.unknown_event(pattern, stem).into());
        }
        let mut keys = Vec::new();
        for key in self
            .events_matching(pattern)
            .flat_map(|event| event.keys)
            .chain(&["name", "tick"])
        {
            if !keys.contains(key) {
                keys.push(*key);
            }
        }
        Ok(Some(keys))
    }

    fn unknown_event(&self, pattern: &str, stem: &str) -> Problem {
        let names = || self.events.iter().map(|event| event.name);
        let problem = unknown("event", pattern, names());
        // The author may have left out the prefix.
        match names().find(|name| name.split_once(':').is_some_and(|(_, rest)| rest == stem)) {
            Some(name) => problem.with_help(format!("did you mean `{name}`?")),
            None => problem,
        }
    }
}

/// Checks that some event can match a name or a pattern together with a filter.
pub(super) fn check_subscription(
    content: &Content,
    manifest: &Manifest,
    pattern: &str,
    filter: &[(String, Value)],
) -> Result<(), Problem> {
    let Some((owner, _)) = pattern.split_once(':') else {
        return Ok(());
    };
    if content
        .api
        .reserved_prefixes()
        .any(|reserved| reserved == owner)
    {
        // A mod that is absent may define what the filter names.
        let is_complete = manifest
            .optional_depends
            .keys()
            .all(|name| content.packages.get(name).is_some());
        for (key, value) in filter {
            check_type(&content.api, pattern, key, value)?;
            // The host's events may use the names of the runtime's fields for other things.
            if is_complete
                && RESERVED_NAMES.contains(&owner)
                && let Some(text) = value.as_str()
            {
                check_name(key, text, &content.definitions)?;
            }
        }
        return Ok(());
    }
    let Some(package) = content.packages.get(owner) else {
        if manifest.optional_depends.contains_key(owner) {
            return Ok(());
        }
        let mut owners: Vec<&str> = content
            .packages
            .iter()
            .map(|package| &**package.name())
            .collect();
        for prefix in content.api.reserved_prefixes() {
            owners.push(prefix);
        }
        let help = match near_miss(owner, &owners) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => {
                format!("if that mod may be absent, add `{owner}` to `optionalDepends` in mod.json")
            }
        };
        return Err(
            Problem::new(format!("there is no mod `{owner}` to emit `{pattern}`")).with_help(help),
        );
    };
    let Some(declared) = &package.manifest.events else {
        return Ok(());
    };
    let mut fields = vec!["name", "tick"];
    let mut is_declared = false;
    for (_, event) in declared.iter().filter(|(name, _)| matches(pattern, name)) {
        is_declared = true;
        fields.extend(event.fields.iter().map(String::as_str));
    }
    if !is_declared {
        return Err(unknown("event", pattern, declared.keys()));
    }
    for (key, _) in filter {
        check_field(pattern, key, &fields)?;
    }
    Ok(())
}

/// Checks that a filter's key is among the fields that the events of a pattern have.
pub(super) fn check_field(pattern: &str, key: &str, fields: &[&str]) -> Result<(), Problem> {
    if fields.contains(&key) {
        Ok(())
    } else {
        Err(unknown(&format!("`{pattern}` field"), key, fields))
    }
}

/// Checks an event of the calling mod against what its manifest declares, if that declares any.
pub(super) fn check_emitted(
    manifest: &Manifest,
    name: &str,
    payload: &Value,
) -> Result<(), Problem> {
    let Some(declared) = &manifest.events else {
        return Ok(());
    };
    let Some(event) = declared.get(name) else {
        let known: Vec<&String> = declared.keys().collect();
        let help = match near_miss(name, &known) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => "add it to `events` in mod.json".into(),
        };
        return Err(
            Problem::new(format!("the mod does not declare the event `{name}`")).with_help(help),
        );
    };
    for (key, _) in payload.entries() {
        if let Some(key) = key
            .as_str()
            .filter(|key| !event.fields.iter().any(|field| field == key))
        {
            let problem = Problem::new(format!(
                "the mod does not declare the field `{key}` of `{name}`"
            ));
            return Err(problem.with_help("add it to that event's `fields` in mod.json"));
        }
    }
    Ok(())
}

/// Checks that a field of the runtime's events has the type of the value that a filter asks for.
fn check_type(api: &Api, pattern: &str, key: &str, value: &Value) -> Result<(), Problem> {
    let mut types = Vec::new();
    for event in api.events_matching(pattern) {
        if let Some(position) = event.keys.iter().position(|other| *other == key) {
            types.extend(event.types[position].trim_end_matches('?').split('|'));
        }
    }
    if !types.is_empty() && !types.iter().any(|lua_type| is_of_type(value, lua_type)) {
        let message = format!(
            "`{key}` is never {}, so this filter matches nothing",
            value.describe()
        );
        return Err(Problem::new(message).with_help(format!("that field's type is `{}`", types[0])));
    }
    Ok(())
}

/// Checks the value of a field that names one of a known set of things.
fn check_name(key: &str, text: &str, definitions: &Definitions) -> Result<(), Problem> {
    match key {
        "button" => one_of(
            "button",
            text,
            Button::ALL.iter().map(|button| button.name()),
        ),
        "status" => one_of("status", text, Status::ALL.map(Status::name)),
        "pickupType" => definitions.race_pickup_type(text).map(drop),
        "weapon" => definitions.weapon(text).map(drop),
        "from" | "to" => definitions.vehicle(text).map(drop),
        "classname" => match definitions.classname(text) {
            Some((id, _)) if **id == *text => Ok(()),
            Some((id, _)) => {
                let problem =
                    Problem::new(format!("events never name an item by its alias `{text}`"));
                Err(problem.with_help(format!("write `{id}`")))
            }
            None => Err(unknown("item", text, definitions.items.keys())),
        },
        _ => Ok(()),
    }
}

fn is_of_type(value: &Value, lua_type: &str) -> bool {
    match lua_type {
        "boolean" => matches!(value, Value::Bool(_)),
        "integer" | "number" => matches!(value, Value::Number(_)),
        "string" | "Button" | "Status" => matches!(value, Value::Text(_)),
        "Player" => matches!(value.as_handle(), Some(Handle::Player(_))),
        "Character" => matches!(value.as_handle(), Some(Handle::Character(_))),
        "Vehicle" => matches!(value.as_handle(), Some(Handle::Vehicle(_))),
        _ => true,
    }
}

fn one_of<'a>(
    what: &str,
    name: &str,
    known: impl IntoIterator<Item = &'a str> + Clone,
) -> Result<(), Problem> {
    if known.clone().into_iter().any(|other| other == name) {
        Ok(())
    } else {
        Err(unknown(what, name, known))
    }
}
