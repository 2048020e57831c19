//! Reads the calls of the API in scripts, and finds extra arguments and strings that can never
//! work.
//!
//! Most calls are in handlers that `check` never runs, so this reads the text.

use rustc_hash::{FxHashMap, FxHashSet};

use modloom_content::{Diagnostic, Diagnostics, Severity, Source};
use modloom_mods::Package;
use modloom_script::lexer::{self, Token};
use modloom_script::{Content, check_literals};

/// A function's name as it is called, such as `Map.add` or `:notify`, and its parameters.
type Signatures = FxHashMap<String, Vec<String>>;

/// Warns of each such call in the mods that are not built in. What running them has found is not
/// repeated.
pub(super) fn check_calls(content: &Content, diagnostics: &mut Diagnostics) {
    let signatures = signatures(content);
    let line_of = |fault: &Diagnostic| (fault.package.clone(), fault.file.clone(), fault.line);
    let reported: FxHashSet<_> = diagnostics.iter().map(line_of).collect();
    for package in content.packages.iter().filter(|package| !package.built_in) {
        let sources = content.scripts_of(package.name());
        let files: Vec<_> = sources
            .map(|source| (source, lexer::tokens(&source.text).collect::<Vec<_>>()))
            .collect();
        let mod_names: FxHashSet<&str> = files
            .iter()
            .flat_map(|(_, tokens)| defined_names(tokens))
            .collect();
        for (source, tokens) in &files {
            for start in 0..tokens.len() {
                let Some(call) = ApiCall::at(tokens, start, &mod_names) else {
                    continue;
                };
                let Some(parameters) = signatures.get(&call.name) else {
                    continue;
                };
                if let Some(warning) = call.check_strings(content, package, source)
                    && !reported.contains(&line_of(&warning))
                {
                    diagnostics.push(warning);
                }
                if let Some(warning) = call.check_count(parameters, source) {
                    diagnostics.push(warning);
                }
            }
        }
    }
}

/// What looks like a call of the API in a script's text.
struct ApiCall<'t, 'a> {
    /// The function's name as it is called, such as `Map.add` or `:notify`.
    name: String,
    /// The bytes of the source that name the function.
    span: std::ops::Range<usize>,
    /// The tokens after the opening bracket.
    rest: &'t [Token<'a>],
}

impl<'t, 'a> ApiCall<'t, 'a> {
    /// Reads the call that begins at the token `start`, unless it goes through one of the mod's own
    /// names.
    fn at(tokens: &'t [Token<'a>], start: usize, mod_names: &FxHashSet<&str>) -> Option<Self> {
        let [owner, mark, member, open, rest @ ..] = &tokens[start..] else {
            return None;
        };
        if open.text != "(" {
            return None;
        }
        let is_nested = start > 0 && [".", ":"].contains(&tokens[start - 1].text);
        let name = match mark.text {
            ":" if !mod_names.contains(member.text) => format!(":{}", member.text),
            "." if !mod_names.contains(owner.text) && !is_nested => {
                format!("{}.{}", owner.text, member.text)
            }
            _ => return None,
        };
        Some(Self {
            name,
            span: owner.start..open.start,
            rest,
        })
    }

    /// Warns of an event name, a filter or a key that can never work.
    fn check_strings(
        &self,
        content: &Content,
        package: &Package,
        source: &Source,
    ) -> Option<Diagnostic> {
        // A test may well make a mistake on purpose.
        if source.path.starts_with("tests/") {
            return None;
        }
        let problem = check_literals(
            content,
            &package.manifest,
            &self.name,
            &lexer::items(self.rest),
        )
        .err()?;
        Some(
            source
                .error(self.span.clone(), "")
                .explained(problem)
                .with_severity(Severity::Warning),
        )
    }

    /// Warns of an argument beyond the function's parameters.
    fn check_count(&self, mut parameters: &[String], source: &Source) -> Option<Diagnostic> {
        let arguments = lexer::items(self.rest);
        let first_token = |position: usize| arguments.get(position)?.first();
        // Only a named timer has a payload.
        if self.name == "Timer.after"
            && first_token(1).is_some_and(|token| token.text == "function")
        {
            parameters = &parameters[..2];
        }
        let extra = first_token(parameters.len())?;
        let error = source.error(
            extra.start..extra.start + extra.text.len(),
            too_many(&self.name, parameters),
        );
        Some(with_remedy(error, &self.name))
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

/// Reads the signatures from the editor definitions. Those that take any number of arguments are
/// left out.
fn signatures(content: &Content) -> Signatures {
    let mut all = Signatures::default();
    for function in ["Events.on", "Events.once"] {
        all.insert(
            function.into(),
            vec!["name".into(), "filter".into(), "handler".into()],
        );
    }
    for (_, text) in content
        .api
        .editor_definitions()
        .iter()
        .filter(|(file, _)| *file != "luau.lua")
    {
        for line in text.lines() {
            let signature = line
                .strip_prefix("function ")
                .and_then(|rest| rest.strip_suffix(") end"));
            let Some((name, parameters)) =
                signature.and_then(|signature| signature.split_once('('))
            else {
                continue;
            };
            if !parameters.contains("...") {
                let called = name.find(':').map_or(name, |colon| &name[colon..]);
                all.insert(
                    called.into(),
                    parameters
                        .split_terminator(", ")
                        .map(String::from)
                        .collect(),
                );
            }
        }
    }
    all
}

/// The names that a file gives to things of its own. A call through one of them may not be a call
/// of the API.
fn defined_names<'a>(tokens: &[Token<'a>]) -> Vec<&'a str> {
    let mut names = lexer::local_names(tokens);
    for (position, token) in tokens.iter().enumerate() {
        let before = |steps: usize| {
            position
                .checked_sub(steps)
                .map(|earlier| tokens[earlier].text)
        };
        let is_assigned = tokens
            .get(position + 1)
            .is_some_and(|next| next.text == "=");
        let is_method = before(3) == Some("function") && matches!(before(1), Some("." | ":"));
        if token.is_word() && (is_assigned || is_method) {
            names.push(token.text);
        }
    }
    names
}
