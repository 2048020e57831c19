//! Works out which value on a line caused an error while a script ran.

use super::missing_names;
use crate::lexer::{self, Token};
use modloom_content::{Problem, near_miss};

/// A bracket or a string after one of these keywords does not make a call.
const KEYWORDS: [&str; 13] = [
    "and", "do", "else", "elseif", "function", "if", "in", "not", "or", "return", "then", "until",
    "while",
];

/// Names that are joined by dots in a script, such as `["os", "time"]`. A path is never empty.
type Path<'a> = Vec<&'a str>;

/// Returns the cause of an error about nil or a vector on a line. `members` lists the members of a
/// global table, or the globals themselves when it is given `None`.
pub(crate) fn runtime(
    message: &str,
    line: &str,
    members: impl Fn(Option<&str>) -> Vec<String>,
    is_local: impl Fn(&str) -> bool,
) -> Option<Problem> {
    if message.contains("table expected, got vector") || message.contains("length of a vector") {
        let help = "a vector is no list; read `v.x`, `v.y` and `v.z`";
        return Some(Problem::new(message).with_help(help));
    }
    let key = message
        .strip_prefix("attempt to index nil with '")
        .map(|rest| rest.trim_end_matches('\''));
    let mut suspects = match key {
        Some(key) => paths_indexed_with(line, key),
        None if message == "attempt to call a nil value" => paths_called(line),
        None => return None,
    };
    // The value of a local is unknown here, so a local is always a suspect.
    suspects.retain(|path| is_local(path[0]) || !is_defined(path, &members));
    suspects.dedup();

    for path in &suspects {
        if !is_local(path[0])
            && let Some(problem) = explain_missing_name(path, key)
        {
            return Some(problem);
        }
    }

    // With several suspects, any hint could blame the wrong one.
    let [path] = &suspects[..] else { return None };
    let known_names = match path[..] {
        [global] if !is_local(global) => members(None),
        [table, _] if !is_local(table) => members(Some(table)),
        _ => Vec::new(),
    };
    let guess = match near_miss(path.last()?, &known_names) {
        Some(meant) => format!("; did you mean `{meant}`?"),
        None => String::new(),
    };
    Some(Problem::new(message).with_help(format!("`{}` is nil{guess}", path.join("."))))
}

/// Returns whether a path names a global, or a member of a global table.
fn is_defined(path: &[&str], members: impl Fn(Option<&str>) -> Vec<String>) -> bool {
    match path {
        [name] => members(None).iter().any(|global| global == name),
        [table, name] => members(Some(table)).iter().any(|member| member == name),
        _ => false,
    }
}

/// Returns a problem if the nil value at `path`, or its member `key`, is a well-known name that
/// scripts do not have. Help for the member is preferred, because it is more exact.
fn explain_missing_name(path: &[&str], key: Option<&str>) -> Option<Problem> {
    let nil_name = path.join(".");
    let full_name = match key {
        Some(key) => format!("{nil_name}.{key}"),
        None => nil_name.clone(),
    };
    let help = missing_names::help_for(&full_name).or(missing_names::help_for(&nil_name))?;
    Some(Problem::new(format!("`{full_name}` is nil here")).with_help(help))
}

/// Returns the path that ends at the token `last`. There is none if the names follow a call or an
/// index, or if they name a method or a function that is being defined.
fn path_ending_at<'a>(tokens: &[Token<'a>], last: usize) -> Option<Path<'a>> {
    let mut path = Vec::new();
    let mut rest = &tokens[..=last];
    loop {
        let (name, before_name) = rest.split_last()?;
        if !name.is_word() {
            return None;
        }
        path.insert(0, name.text);
        let Some((previous, before_previous)) = before_name.split_last() else {
            return Some(path);
        };
        match previous.text {
            "." => rest = before_previous,
            ":" | "function" => return None,
            _ => return Some(path),
        }
    }
}

/// Returns the paths on a line that are followed by `.key` or `:key`.
fn paths_indexed_with<'a>(line: &'a str, key: &str) -> Vec<Path<'a>> {
    let tokens: Vec<Token<'a>> = lexer::tokens(line).collect();
    let mut paths = Vec::new();
    for (index, [_, separator, member]) in tokens.array_windows().enumerate() {
        if matches!(separator.text, "." | ":")
            && member.text == key
            && let Some(path) = path_ending_at(&tokens, index)
        {
            paths.push(path);
        }
    }
    paths
}

/// Returns the paths on a line that are followed by the arguments of a call.
fn paths_called(line: &str) -> Vec<Path<'_>> {
    let tokens: Vec<Token<'_>> = lexer::tokens(line).collect();
    let mut paths = Vec::new();
    for (index, [token, next]) in tokens.array_windows().enumerate() {
        if next.opens_arguments()
            && !KEYWORDS.contains(&token.text)
            && let Some(path) = path_ending_at(&tokens, index)
        {
            paths.push(path);
        }
    }
    paths
}
