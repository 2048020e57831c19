//! Faults in content: what is wrong, where, and what to write instead.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde::Serialize;

use super::{Name, Source};

/// How much of a long source line is kept on each side of the fault, in bytes.
const EXCERPT_BYTES: usize = 160;
/// How many diagnostics one load keeps. The rest are counted.
const KEPT: usize = 1_000;
/// How many valid names a message lists in full.
const LISTED: usize = 64;

/// How serious a [`Diagnostic`] is. Only an error stops a load.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The content cannot be used.
    Error,
    /// The content works, but probably not as meant.
    Warning,
    /// Something that the author may want to know.
    Note,
}

/// One fault, with its place. `Display` shows it with its source line.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(transparent)]
pub struct Diagnostic(Box<Details>);

/// The fields of a [`Diagnostic`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Details {
    /// How serious it is.
    pub severity: Severity,
    /// The mod at fault.
    #[serde(rename = "mod")]
    pub package: Option<Name>,
    /// The path inside the mod.
    pub file: Option<String>,
    /// The line, from 1.
    pub line: Option<usize>,
    /// The column in characters, from 1.
    pub column: Option<usize>,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
    /// The Lua calls that led here, innermost first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub traceback: Option<String>,
    /// The source line, cut short if it is long, and the bytes of it that are at fault.
    #[serde(skip)]
    pub excerpt: Option<(String, Range<usize>)>,
}

impl std::ops::Deref for Diagnostic {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl Diagnostic {
    /// An error without a place.
    pub fn error(message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            severity: Severity::Error,
            package: None,
            file: None,
            line: None,
            column: None,
            message: message.into(),
            help: None,
            traceback: None,
            excerpt: None,
        }))
    }

    pub fn in_mod(mut self, package: &Name) -> Self {
        self.0.package = Some(package.clone());
        self
    }

    /// A file that is in no mod has an empty name for that.
    pub fn in_file(mut self, package: &Name, path: &str) -> Self {
        self.0.file = Some(path.into());
        if package.is_empty() { self } else { self.in_mod(package) }
    }

    pub(crate) fn on_line(mut self, line: usize, text: &str, span: Range<usize>) -> Self {
        let from = text.floor_char_boundary(span.start.saturating_sub(EXCERPT_BYTES));
        let to = text.floor_char_boundary(span.start + EXCERPT_BYTES);
        self.0.line = Some(line);
        self.0.column = Some(text[..span.start].chars().count() + 1);
        self.0.excerpt = Some((text[from..to].into(), span.start - from..span.end.min(to) - from));
        self
    }

    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// The same place, with the message and the help of a problem that says more.
    pub fn explained(mut self, cause: Problem) -> Self {
        self.0.message = cause.message;
        self.0.help = cause.help;
        self
    }

    /// The line that is at fault, or its start if it is long.
    pub fn source_line(&self) -> Option<&str> {
        self.excerpt.as_ref().map(|(text, _)| text.as_str())
    }

    pub fn with_severity(mut self, severity: Severity) -> Self {
        self.0.severity = severity;
        self
    }

    pub fn with_traceback(mut self, traceback: String) -> Self {
        self.0.traceback = Some(traceback).filter(|traceback| !traceback.is_empty());
        self
    }

    /// The place as `mod/file:line:column`, as far as it is known.
    pub fn place(&self) -> Option<String> {
        let path = self.path()?;
        Some(
            self.line.zip(self.column).map_or_else(|| path.clone(), |(line, column)| format!("{path}:{line}:{column}")),
        )
    }

    fn path(&self) -> Option<String> {
        let parts: Vec<&str> = self.package.as_deref().into_iter().chain(self.file.as_deref()).collect();
        (!parts.is_empty()).then(|| parts.join("/"))
    }

    /// The place, the message and the help on one line.
    pub fn summary(&self) -> String {
        let place = self.place().map(|place| place + ": ").unwrap_or_default();
        format!("{place}{}", self.message_with_help())
    }

    /// Whether its text names a mod, or a file of that mod.
    pub fn mentions(&self, package: &str) -> bool {
        let text = self.message_with_help();
        text.contains(&format!("`{package}`")) || text.contains(&format!(" {package}/"))
    }

    pub fn message_with_help(&self) -> String {
        let help = self.help.as_ref().map(|help| format!(" ({help})")).unwrap_or_default();
        format!("{}{help}", self.message)
    }

    /// The diagnostic for a terminal, with or without colour.
    pub fn render(&self, color: bool) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Note => Level::NOTE,
        };
        let mut group = Group::with_title(level.primary_title(&self.message));
        let snippet = self.excerpt.as_ref().zip(self.line).map(|((text, span), line)| {
            let is_whole = Some(text[..span.start].chars().count() + 1) == self.column;
            (Snippet::source(text).line_start(line).annotation(AnnotationKind::Primary.span(span.clone())), is_whole)
        });
        group = match (snippet, self.place().map(annotate_snippets::Origin::path)) {
            (Some((snippet, true)), _) => group.element(snippet.path(self.path())),
            // A snippet would count its column in the shortened line, so the place stands apart from it.
            (snippet, place) => group.elements(place).elements(snippet.map(|(snippet, _)| snippet)),
        };
        if let Some(help) = &self.help {
            group = group.element(Level::HELP.message(help));
        }
        if let Some(traceback) = &self.traceback {
            group = group.element(Level::NOTE.message(format!("traceback:\n{traceback}")));
        }
        if color { Renderer::styled() } else { Renderer::plain() }.render(&[group])
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl std::error::Error for Diagnostic {}

/// Everything that a load found, in order, each fault once.
#[derive(Clone, Debug, Default)]
pub struct Diagnostics {
    kept: indexmap::IndexSet<Diagnostic>,
    omitted: usize,
    errors: usize,
}

impl Diagnostics {
    /// Adds a diagnostic.
    pub fn push(&mut self, diagnostic: Diagnostic) {
        let error = diagnostic.severity == Severity::Error;
        // However many warnings came before it, the first error is kept.
        if self.kept.len() < KEPT || (error && self.errors == 0) {
            self.kept.insert(diagnostic);
        } else {
            self.omitted += 1;
        }
        self.errors += usize::from(error);
    }

    /// Adds all of another load's diagnostics.
    pub fn append(&mut self, other: Self) {
        self.omitted += other.omitted;
        other.kept.into_iter().for_each(|diagnostic| self.push(diagnostic));
    }

    pub fn report(&mut self, origin: &Origin, problem: Problem) {
        if self.kept.len() >= KEPT && self.has_errors() {
            self.omitted += 1;
        } else {
            self.push(origin.report(problem));
        }
    }

    /// The value of `result`, or `None` once its error has been added.
    pub fn take<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|diagnostic| self.push(diagnostic)).ok()
    }

    /// Whether any of them stops the load.
    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    /// The diagnostics, in the order in which they were found.
    pub fn iter(&self) -> impl Iterator<Item = &Diagnostic> {
        self.kept.iter()
    }

    /// The same without the warnings.
    pub fn errors(&self) -> Self {
        let mut errors = Self::default();
        for error in self.iter().filter(|diagnostic| diagnostic.severity == Severity::Error) {
            errors.push(error.clone());
        }
        errors
    }

    /// The names of the mods that they are in.
    pub fn mods(&self) -> std::collections::BTreeSet<Name> {
        self.iter().filter_map(|diagnostic| diagnostic.package.clone()).collect()
    }

    /// How many more were found after the first thousand.
    pub fn omitted(&self) -> usize {
        self.omitted
    }

    /// The errors, one a line.
    pub fn summary(&self) -> String {
        let errors = self.iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
        errors.map(Diagnostic::summary).collect::<Vec<_>>().join("\n")
    }

    /// All of them for a terminal, with or without colour.
    pub fn render(&self, color: bool) -> String {
        let more = (self.omitted > 0).then(|| format!("and {} more", self.omitted));
        self.iter().map(|diagnostic| diagnostic.render(color)).chain(more).collect::<Vec<_>>().join("\n\n")
    }
}

impl From<Diagnostic> for Diagnostics {
    fn from(diagnostic: Diagnostic) -> Self {
        let mut all = Self::default();
        all.push(diagnostic);
        all
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl std::error::Error for Diagnostics {}

/// One step of a path into JSON.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    Key(Cow<'static, str>),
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
    pub path: Vec<Step>,
    /// Whether the fault is the last key of `path`, and not its value.
    pub on_key: bool,
    pub message: String,
    pub help: Option<String>,
}

impl Problem {
    pub fn new(message: impl Into<String>) -> Self {
        Self { path: Vec::new(), on_key: false, message: message.into(), help: None }
    }

    /// Places the problem inside the value at `step`.
    pub fn at(mut self, step: impl Into<Step>) -> Self {
        self.path.insert(0, step.into());
        self
    }

    /// Makes `key` itself the fault.
    pub fn at_key(self, key: &str) -> Self {
        Self { on_key: true, ..self.at(key.to_owned()) }
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// The message, led by the path where there is no source line to point into.
    fn with_path(&self) -> String {
        let mut path = String::new();
        for step in &self.path[..self.path.len() - usize::from(self.on_key)] {
            match step {
                Step::Key(key) => path.extend([if path.is_empty() { "" } else { "." }, key]),
                // Values without a source line come from Lua, which counts from 1.
                Step::Index(index) => path += &format!("[{}]", index + 1),
            }
        }
        if path.is_empty() { self.message.clone() } else { format!("{path}: {}", self.message) }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.with_path())?;
        self.help.iter().try_for_each(|help| write!(f, "; {help}"))
    }
}

impl From<Problem> for String {
    fn from(problem: Problem) -> Self {
        problem.to_string()
    }
}

impl From<Problem> for Diagnostic {
    fn from(problem: Problem) -> Self {
        let mut diagnostic = Self::error(problem.with_path());
        diagnostic.0.help = problem.help;
        diagnostic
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
        let mut diagnostic = match self {
            Self::Json(source, path) => {
                source.error(source.spans().locate(path.iter().chain(&problem.path), problem.on_key), problem.message)
            }
            Self::Script(source, line) => source.error_on_line(*line, problem.with_path()),
        };
        diagnostic.0.help = problem.help;
        diagnostic
    }
}

/// The problem of a name that is not among the `known` ones. Its help is a near miss, or else a list of the known names.
pub fn unknown<S: AsRef<str>>(what: &str, name: &str, known: impl IntoIterator<Item = S>) -> Problem {
    let name = &name[..name.floor_char_boundary(100)];
    let known: Vec<S> = known.into_iter().take(5_000).collect();
    let help = match near_miss(name, &known) {
        Some(meant) => Some(format!("did you mean `{meant}`?")),
        None if known.is_empty() => None,
        None if known.len() <= LISTED => Some(format!("expected one of {}", quoted(&known))),
        None => Some(format!("expected one of {} and many more", quoted(&known[..LISTED / 4]))),
    };
    Problem { help, ..Problem::new(format!("unknown {what} `{name}`")) }
}

/// The known name of which `name` is a slip of the pen. Case is free, and a longer name may have more slips.
pub fn near_miss<'a, S: AsRef<str>>(name: &str, known: &'a [S]) -> Option<&'a str> {
    let lower = name.to_lowercase();
    let most_slips = match lower.chars().count() {
        0..=1 => 0,
        2..=7 => 1,
        _ => 2,
    };
    let slips = |candidate: &&str| count_slips(&lower, &candidate.to_lowercase(), most_slips);
    let nearest = known.iter().map(AsRef::as_ref).min_by_key(slips)?;
    (slips(&nearest) <= most_slips).then_some(nearest)
}

/// The number of slips between two names. It may be too high if it is above `most`.
fn count_slips(a: &str, b: &str, most: usize) -> usize {
    /// The comparison takes the product of the lengths, so longer names are only tested for being equal.
    const COMPARED_BYTES: usize = 64;
    if a == b {
        return 0;
    }
    if a.len() > COMPARED_BYTES || a.chars().count().abs_diff(b.chars().count()) > most {
        return usize::MAX;
    }
    strsim::osa_distance(a, b)
}

/// Names in backticks, with commas between them.
pub fn quoted<S: AsRef<str>>(names: &[S]) -> String {
    let names: Vec<String> = names.iter().map(|name| format!("`{}`", name.as_ref())).collect();
    names.join(", ")
}
