//! Reads the calls of the API in scripts, and finds extra arguments and strings that can never work.
//!
//! Most calls are in handlers that `check` never runs, so this reads the text.

use rustc_hash::{FxHashMap, FxHashSet};

use super::lua_definitions;
use modloom_content::{Diagnostic, Diagnostics, Severity};
use modloom_script::lexer::{self, Token};
use modloom_script::{Content, check_literals};

/// A function's name as it is called, such as `Map.add` or `:notify`, and its parameters.
type Signatures = FxHashMap<String, Vec<String>>;

/// Warns of each such call in the mods that are not built in. What running them has found is not repeated.
pub(super) fn check_calls(content: &Content, diagnostics: &mut Diagnostics) {
    let signatures = signatures();
    let line_of = |it: &Diagnostic| (it.package.clone(), it.file.clone(), it.line);
    let reported: FxHashSet<_> = diagnostics.iter().map(line_of).collect();
    for package in content.packages.iter().filter(|package| !package.built_in) {
        let files: Vec<_> = content
            .scripts_of(package.name())
            .map(|source| (source, lexer::tokens(&source.text).collect::<Vec<_>>()))
            .collect();
        let own: FxHashSet<&str> = files.iter().flat_map(|(_, tokens)| defined_names(tokens)).collect();
        for (source, tokens) in &files {
            for (at, call) in tokens.windows(4).enumerate() {
                let [owner, mark, name, open] = [0, 1, 2, 3].map(|at| call[at].text);
                let is_nested = at > 0 && [".", ":"].contains(&tokens[at - 1].text);
                let called = match mark {
                    ":" if open == "(" && !own.contains(name) => format!(":{name}"),
                    "." if open == "(" && !own.contains(owner) && !is_nested => format!("{owner}.{name}"),
                    _ => continue,
                };
                let Some(mut parameters) = signatures.get(&called).map(Vec::as_slice) else { continue };
                let arguments = lexer::items(&tokens[at + 4..]);
                // A test may well make a mistake on purpose.
                if !source.path.starts_with("tests/")
                    && let Err(problem) = check_literals(content, &package.manifest, &called, &arguments)
                {
                    let name = call[0].start..call[3].start;
                    let warning = source.error(name, "").explained(problem).with_severity(Severity::Warning);
                    if !reported.contains(&line_of(&warning)) {
                        diagnostics.push(warning);
                    }
                }
                let first_token = |at: usize| arguments.get(at)?.first();
                // Only a named timer has a payload.
                if called == "Timer.after" && first_token(1).is_some_and(|token| token.text == "function") {
                    parameters = &parameters[..2];
                }
                if let Some(extra) = first_token(parameters.len()) {
                    let error =
                        source.error(extra.start..extra.start + extra.text.len(), too_many(&called, parameters));
                    diagnostics.push(with_remedy(error, &called));
                }
            }
        }
    }
}

fn too_many(called: &str, parameters: &[String]) -> String {
    format!(
        "`{}({})` takes no more arguments, so this one is lost",
        called.trim_start_matches(':'),
        parameters.join(", ")
    )
}

fn with_remedy(error: Diagnostic, called: &str) -> Diagnostic {
    let help = match called {
        ":notify" => "join the parts into one text with `..` or `string.format`",
        ":setPosition" | ":setRotation" | ":setVelocity" => "give one vector, as in `{ x, y, z }`",
        "Timer.after" | "Timer.every" => "the function can use the locals around it",
        _ => "remove it",
    };
    error.with_help(help).with_severity(Severity::Warning)
}

/// Reads the signatures from the editor definitions. Those that take any number of arguments are left out.
fn signatures() -> Signatures {
    let mut all = Signatures::default();
    for function in ["Events.on", "Events.once"] {
        all.insert(function.into(), vec!["name".into(), "filter".into(), "fn".into()]);
    }
    for (_, text) in lua_definitions().iter().filter(|(file, _)| *file != "luau.lua") {
        for line in text.lines() {
            let signature = line.strip_prefix("function ").and_then(|rest| rest.strip_suffix(") end"));
            let Some((name, parameters)) = signature.and_then(|signature| signature.split_once('(')) else { continue };
            if !parameters.contains("...") {
                let called = name.find(':').map_or(name, |colon| &name[colon..]);
                all.insert(called.into(), parameters.split_terminator(", ").map(String::from).collect());
            }
        }
    }
    all
}

/// The names that a file gives to things of its own. A call through one of them may not be a call of the API.
fn defined_names<'a>(tokens: &[Token<'a>]) -> Vec<&'a str> {
    let mut names = lexer::local_names(tokens);
    for (at, token) in tokens.iter().enumerate() {
        let before = |steps: usize| at.checked_sub(steps).map(|at| tokens[at].text);
        let is_assigned = tokens.get(at + 1).is_some_and(|next| next.text == "=");
        let is_method = before(3) == Some("function") && matches!(before(1), Some("." | ":"));
        if token.is_word() && (is_assigned || is_method) {
            names.push(token.text);
        }
    }
    names
}
