//! Faults in content: what is wrong, where, and what to write instead.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{Name, Origin, Problem};

/// How much of a long source line is kept on each side of the fault, in bytes.
const EXCERPT_BYTES: usize = 160;
/// How many diagnostics one load keeps. The rest are counted.
const KEPT: usize = 1_000;

/// How serious a [`Diagnostic`] is. Only an error stops a load.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema)]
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
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[serde(transparent)]
pub struct Diagnostic(Box<Details>);

/// The fields of a [`Diagnostic`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema)]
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

    /// Names the mod at fault.
    pub fn in_mod(mut self, package: &Name) -> Self {
        self.0.package = Some(package.clone());
        self
    }

    /// Names the file at fault. For a file that is in no mod, `package` is empty.
    pub fn in_file(mut self, package: &Name, path: &str) -> Self {
        self.0.file = Some(path.into());
        if package.is_empty() {
            self
        } else {
            self.in_mod(package)
        }
    }

    pub(crate) fn on_line(mut self, line: usize, text: &str, span: Range<usize>) -> Self {
        let from = text.floor_char_boundary(span.start.saturating_sub(EXCERPT_BYTES));
        let to = text.floor_char_boundary(span.start + EXCERPT_BYTES);
        self.0.line = Some(line);
        self.0.column = Some(text[..span.start].chars().count() + 1);
        self.0.excerpt = Some((
            text[from..to].into(),
            span.start - from..span.end.min(to) - from,
        ));
        self
    }

    /// Adds advice on what to do about the fault.
    pub fn with_help(self, help: impl Into<String>) -> Self {
        self.with_optional_help(Some(help.into()))
    }

    pub(crate) fn with_optional_help(mut self, help: Option<String>) -> Self {
        self.0.help = help;
        self
    }

    /// Keeps the place, and takes the message and the help from a problem that says more.
    pub fn explained(mut self, cause: Problem) -> Self {
        self.0.message = cause.message;
        self.0.help = cause.help;
        self
    }

    /// The line that is at fault, or its start if it is long.
    pub fn source_line(&self) -> Option<&str> {
        self.excerpt.as_ref().map(|(text, _)| text.as_str())
    }

    /// Makes it a warning or a note.
    pub fn with_severity(mut self, severity: Severity) -> Self {
        self.0.severity = severity;
        self
    }

    /// Adds the Lua calls that led to the fault.
    pub fn with_traceback(mut self, traceback: String) -> Self {
        self.0.traceback = Some(traceback).filter(|traceback| !traceback.is_empty());
        self
    }

    /// The place as `mod/file:line:column`, as far as it is known.
    pub fn place(&self) -> Option<String> {
        let path = self.path()?;
        match self.line.zip(self.column) {
            Some((line, column)) => Some(format!("{path}:{line}:{column}")),
            None => Some(path),
        }
    }

    fn path(&self) -> Option<String> {
        let parts: Vec<&str> = self
            .package
            .as_deref()
            .into_iter()
            .chain(self.file.as_deref())
            .collect();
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

    /// The message, with the help in brackets behind it.
    pub fn message_with_help(&self) -> String {
        let help = self
            .help
            .as_ref()
            .map(|help| format!(" ({help})"))
            .unwrap_or_default();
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
        let place = self.place().map(annotate_snippets::Origin::path);
        if let Some(((text, span), line)) = self.excerpt.as_ref().zip(self.line) {
            let snippet = Snippet::source(text)
                .line_start(line)
                .annotation(AnnotationKind::Primary.span(span.clone()));
            let starts_with_the_line = Some(text[..span.start].chars().count() + 1) == self.column;
            if starts_with_the_line {
                group = group.element(snippet.path(self.path()));
            } else {
                // A snippet would count its column in the shortened line, so the place stands apart
                // from it.
                group = group.elements(place).element(snippet);
            }
        } else {
            group = group.elements(place);
        }
        if let Some(help) = &self.help {
            group = group.element(Level::HELP.message(help));
        }
        if let Some(traceback) = &self.traceback {
            group = group.element(Level::NOTE.message(format!("traceback:\n{traceback}")));
        }
        let renderer = if color {
            Renderer::styled()
        } else {
            Renderer::plain()
        };
        renderer.render(&[group])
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
        for diagnostic in other.kept {
            self.push(diagnostic);
        }
    }

    /// Adds a problem in the value that was written at `origin`.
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

    /// Returns the errors without the warnings and notes.
    pub fn errors(&self) -> Self {
        let mut errors = Self::default();
        for error in self
            .iter()
            .filter(|diagnostic| diagnostic.severity == Severity::Error)
        {
            errors.push(error.clone());
        }
        errors
    }

    /// The names of the mods that they are in.
    pub fn mods(&self) -> std::collections::BTreeSet<Name> {
        self.iter()
            .filter_map(|diagnostic| diagnostic.package.clone())
            .collect()
    }

    /// How many more were found after the first thousand.
    pub fn omitted(&self) -> usize {
        self.omitted
    }

    /// The errors, one a line.
    pub fn summary(&self) -> String {
        let errors = self
            .iter()
            .filter(|diagnostic| diagnostic.severity == Severity::Error);
        errors
            .map(Diagnostic::summary)
            .collect::<Vec<_>>()
            .join("\n")
    }

    /// All of them for a terminal, with or without colour.
    pub fn render(&self, color: bool) -> String {
        let mut parts: Vec<String> = self
            .iter()
            .map(|diagnostic| diagnostic.render(color))
            .collect();
        if self.omitted > 0 {
            parts.push(format!("and {} more", self.omitted));
        }
        parts.join("\n\n")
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
