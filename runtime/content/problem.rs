//! Faults in values, the places that they came from, and suggestions for names that are misspelt.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use crate::{Diagnostic, Source};

/// How many valid names a message lists in full.
const LISTED: usize = 64;

/// One step of a path into JSON.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// A key of an object.
    Key(Cow<'static, str>),
    /// A position in an array, counted from 0.
    Index(usize),
}

impl From<&'static str> for Step {
    fn from(key: &'static str) -> Self {
        Self::Key(key.into())
    }
}

impl From<String> for Step {
    fn from(key: String) -> Self {
        Self::Key(key.into())
    }
}

impl From<usize> for Step {
    fn from(index: usize) -> Self {
        Self::Index(index)
    }
}

/// A fault in a value, before it is known which file or script the value came from.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    /// Where in the value the fault is.
    pub path: Vec<Step>,
    /// Whether the fault is the last key of `path`, and not that key's value.
    pub on_key: bool,
    /// What is wrong.
    pub message: String,
    /// What to write instead.
    pub help: Option<String>,
}

impl Problem {
    /// Creates a problem with the value as a whole.
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            path: Vec::new(),
            on_key: false,
            message: message.into(),
            help: None,
        }
    }

    /// Places the problem inside the value at `step`. The innermost step comes first.
    pub fn at(mut self, step: impl Into<Step>) -> Self {
        self.path.insert(0, step.into());
        self
    }

    /// Makes `key` itself the fault.
    pub fn at_key(self, key: &str) -> Self {
        Self {
            on_key: true,
            ..self.at(key.to_owned())
        }
    }

    /// Adds advice on what to write instead.
    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self {
            help: Some(help.into()),
            ..self
        }
    }

    /// Returns the message with the path before it, for when there is no source line to point into.
    fn with_path(&self) -> String {
        let mut path = String::new();
        for step in &self.path[..self.path.len() - usize::from(self.on_key)] {
            match step {
                Step::Key(key) if path.is_empty() => path += key,
                Step::Key(key) => path += &format!(".{key}"),
                // Values without a source line come from Lua, which counts from 1.
                Step::Index(index) => path += &format!("[{}]", index + 1),
            }
        }
        if path.is_empty() {
            self.message.clone()
        } else {
            format!("{path}: {}", self.message)
        }
    }
}

/// Gives a result the method [`Problem::at`], as in `definitions.body(id).at("body")?`.
pub trait Locate {
    /// Places the problem, if there is one, inside the value at `step`.
    fn at(self, step: impl Into<Step>) -> Self;
}

impl<T> Locate for Result<T, Problem> {
    fn at(self, step: impl Into<Step>) -> Self {
        self.map_err(|problem| problem.at(step))
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.with_path())?;
        if let Some(help) = &self.help {
            write!(f, "; {help}")?;
        }
        Ok(())
    }
}

impl From<Problem> for String {
    fn from(problem: Problem) -> Self {
        problem.to_string()
    }
}

impl From<Problem> for Diagnostic {
    fn from(problem: Problem) -> Self {
        Self::error(problem.with_path()).with_optional_help(problem.help)
    }
}

/// Where a value was written.
#[derive(Clone, Debug)]
pub enum Origin {
    /// At a path in a JSON file.
    Json(Arc<Source>, Vec<Step>),
    /// By a call on a line of a script.
    Script(Arc<Source>, usize),
}

impl Origin {
    /// The file that holds the value.
    pub fn source(&self) -> &Arc<Source> {
        let (Self::Json(source, _) | Self::Script(source, _)) = self;
        source
    }

    /// The mod and file, as `mod/path`.
    pub fn file(&self) -> String {
        format!("{}/{}", self.source().package, self.source().path)
    }

    /// Turns a problem in the value into a diagnostic that points into the file.
    pub fn report(&self, problem: Problem) -> Diagnostic {
        let diagnostic = match self {
            Self::Json(source, path) => source.error(
                source
                    .spans()
                    .locate(path.iter().chain(&problem.path), problem.on_key),
                problem.message,
            ),
            Self::Script(source, line) => source.error_on_line(*line, problem.with_path()),
        };
        diagnostic.with_optional_help(problem.help)
    }
}

/// Returns the problem of a name that is not among the `known` ones. Its help is a near miss, or
/// else a list of the known names.
pub fn unknown<S: AsRef<str>>(
    what: &str,
    name: &str,
    known: impl IntoIterator<Item = S>,
) -> Problem {
    let name = &name[..name.floor_char_boundary(100)];
    let known: Vec<S> = known.into_iter().take(5_000).collect();
    let help = match near_miss(name, &known) {
        Some(meant) => Some(format!("did you mean `{meant}`?")),
        None if known.is_empty() => None,
        None if known.len() <= LISTED => Some(format!("expected one of {}", quoted(&known))),
        None => Some(format!(
            "expected one of {} and many more",
            quoted(&known[..LISTED / 4])
        )),
    };
    Problem {
        help,
        ..Problem::new(format!("unknown {what} `{name}`"))
    }
}

/// Returns the known name of which `name` is a misspelling. Case does not count, and a longer name
/// may have more typos.
pub fn near_miss<'a, S: AsRef<str>>(name: &str, known: &'a [S]) -> Option<&'a str> {
    let lower = name.to_lowercase();
    let most_typos = match lower.chars().count() {
        0..=1 => 0,
        2..=7 => 1,
        _ => 2,
    };
    let typos = |candidate: &&str| count_typos(&lower, &candidate.to_lowercase(), most_typos);
    let nearest = known.iter().map(AsRef::as_ref).min_by_key(typos)?;
    (typos(&nearest) <= most_typos).then_some(nearest)
}

/// The number of typos between two names. It may be too high if it is above `most`.
fn count_typos(a: &str, b: &str, most: usize) -> usize {
    /// The comparison takes the product of the lengths, so longer names are only tested for being
    /// equal.
    const COMPARED_BYTES: usize = 64;
    if a == b {
        return 0;
    }
    if a.len() > COMPARED_BYTES || a.chars().count().abs_diff(b.chars().count()) > most {
        return usize::MAX;
    }
    strsim::osa_distance(a, b)
}

/// Returns the names in backticks, with commas between them.
pub fn quoted<S: AsRef<str>>(names: &[S]) -> String {
    let names: Vec<String> = names
        .iter()
        .map(|name| format!("`{}`", name.as_ref()))
        .collect();
    names.join(", ")
}
