//! The keys that commands and menu options ask for.

use modloom_content::{Problem, near_miss, quoted};

/// The keys that have a name and no character, as browsers call them.
const NAMED: [&str; 14] = [
    "Enter",
    "Tab",
    "Escape",
    "Backspace",
    "Delete",
    "Insert",
    "Home",
    "End",
    "PageUp",
    "PageDown",
    "ArrowUp",
    "ArrowDown",
    "ArrowLeft",
    "ArrowRight",
];
const FUNCTION_KEYS: [&str; 12] = [
    "F1", "F2", "F3", "F4", "F5", "F6", "F7", "F8", "F9", "F10", "F11", "F12",
];
/// The keys that the client keeps for itself, each with what it does.
const TAKEN: [(&str, &str); 3] = [
    ("H", "lists the keys"),
    ("C", "switches the camera"),
    ("Enter", "opens the command line"),
];

/// Checks that pressing a key can reach a script.
pub(super) fn check_key(key: &str) -> Result<(), Problem> {
    if let Some((taken, purpose)) = TAKEN
        .iter()
        .find(|(taken, _)| taken.eq_ignore_ascii_case(key))
    {
        return Err(Problem::new(format!("the key `{taken}` already {purpose}"))
            .with_help("choose another key"));
    }
    let lower = key.to_lowercase();
    let plain = lower.strip_prefix("ctrl+").unwrap_or(&lower);
    let is_named = NAMED
        .iter()
        .chain(&FUNCTION_KEYS)
        .any(|named| named.eq_ignore_ascii_case(plain));
    if plain.chars().count() == 1 || is_named {
        return Ok(());
    }
    let help = match near_miss(plain, &NAMED) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!(
            "a key is one character, `F1` to `F12` or one of {}, and may follow `Ctrl+`",
            quoted(&NAMED)
        ),
    };
    Err(Problem::new(format!(
        "there is no key `{}`",
        &key[..key.floor_char_boundary(100)]
    ))
    .with_help(help))
}
