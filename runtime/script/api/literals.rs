//! Checks the event names, filters and keys that stand as plain strings in a script's calls.
//!
//! The API checks them as it is called. `check` runs few handlers, so it gives the same checks what
//! it reads here.

use super::event_checks::{check_emitted, check_field, check_subscription};
use super::keys::check_key;
use crate::lexer::{self, Token};
use crate::{Content, Value};
use modloom_content::Problem;
use modloom_mods::Manifest;

/// Checks one call of the API by the mod with this manifest. `called` is a name such as
/// `Events.on`.
pub fn check_literals(
    content: &Content,
    manifest: &Manifest,
    called: &str,
    arguments: &[&[Token<'_>]],
) -> Result<(), Problem> {
    let argument = |position: usize| arguments.get(position).copied().unwrap_or_default();
    match called {
        "Events.on" | "Events.once" => check_listener(content, manifest, argument(0), argument(1)),
        "Events.emit" => check_event(manifest, argument(0), argument(1)),
        "Timer.after" => check_event(manifest, argument(1), argument(2)),
        "Commands.add" => check_keys(argument(2)),
        "Hud.menu" => check_keys(argument(1)),
        _ => Ok(()),
    }
}

fn check_listener(
    content: &Content,
    manifest: &Manifest,
    name: &[Token<'_>],
    filter: &[Token<'_>],
) -> Result<(), Problem> {
    let Some(pattern) = string(name) else {
        return Ok(());
    };
    let keys = content.api.check_pattern(pattern).map_err(Problem::new)?;
    let mut values = Vec::new();
    for (key, value) in fields(filter) {
        if let Some(keys) = &keys {
            check_field(pattern, key, keys)?;
        }
        if let Some(text) = string(value) {
            values.push((key.to_owned(), text.into()));
        }
    }
    check_subscription(content, manifest, pattern, &values)
}

fn check_event(
    manifest: &Manifest,
    name: &[Token<'_>],
    payload: &[Token<'_>],
) -> Result<(), Problem> {
    let Some(name) = string(name) else {
        return Ok(());
    };
    check_emitted(
        manifest,
        name,
        &Value::record(
            fields(payload)
                .into_iter()
                .map(|(key, _)| (key, true.into())),
        ),
    )
}

/// Checks each `key = "..."` in a table, at any depth.
fn check_keys(table: &[Token<'_>]) -> Result<(), Problem> {
    for field in table.windows(5) {
        let texts = [0, 1, 2, 4].map(|at| field[at].text);
        if let (["{" | ",", "key", "=", "," | "}"], Some(key)) = (texts, field[3].plain_string()) {
            check_key(key)?;
        }
    }
    Ok(())
}

/// Returns the text of an expression that is one string and nothing else.
fn string<'a>(expression: &[Token<'a>]) -> Option<&'a str> {
    if let [token] = expression {
        token.plain_string()
    } else {
        None
    }
}

/// Lists the named fields of an expression that is a table, each with its value.
fn fields<'t, 'a>(expression: &'t [Token<'a>]) -> Vec<(&'a str, &'t [Token<'a>])> {
    let mut fields = Vec::new();
    if expression.first().is_some_and(|open| open.text == "{") {
        for item in lexer::items(&expression[1..]) {
            if let [key, equals, value @ ..] = item
                && equals.text == "="
            {
                fields.push((key.text, value));
            }
        }
    }
    fields
}
