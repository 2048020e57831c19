//! Writing to the terminal and to files.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use modloom::{Diagnostic, Diagnostics, Files, Notice};
use serde_json::Value;

/// The file that makes a folder a mod.
pub const MANIFEST: &str = "mod.json";

// These escape sequences style text. `anstream` removes them unless the output is a terminal.
pub const BOLD: &str = "\x1b[1m";
pub const DIM: &str = "\x1b[2m";
pub const BOLD_RED: &str = "\x1b[1;31m";
pub const GREEN: &str = "\x1b[32m";
pub const RESET: &str = "\x1b[0m";

/// Why a command did not succeed.
pub enum Failure {
    /// These faults have not been shown yet.
    Faults(Diagnostics),
    /// The command has already shown the reason.
    Reported,
}

pub type Outcome<T = ()> = Result<T, Failure>;

impl Failure {
    /// Shows the faults, unless they have been shown already.
    pub fn report(self) {
        match self {
            Self::Faults(faults) => show_diagnostics(&faults),
            Self::Reported => {}
        }
    }

    /// Makes the failure for an error in writing to `what`.
    pub fn cannot_write(what: impl Display, cause: &io::Error) -> Self {
        // A reader such as `head` closes the pipe when it has seen enough, which needs no message.
        if cause.kind() == io::ErrorKind::BrokenPipe {
            return Self::Reported;
        }
        Diagnostic::error(format!("cannot write {what}: {cause}")).into()
    }
}

impl<T: Into<Diagnostics>> From<T> for Failure {
    fn from(faults: T) -> Self {
        Self::Faults(faults.into())
    }
}

/// Makes the outcome of a command that has already shown its errors, if it had any.
pub fn outcome_from(succeeded: bool) -> Outcome {
    if succeeded {
        Ok(())
    } else {
        Err(Failure::Reported)
    }
}

/// Writes a line to standard output.
pub fn say(line: impl Display) -> Outcome {
    writeln!(anstream::stdout(), "{line}")
        .map_err(|cause| Failure::cannot_write("to standard output", &cause))
}

/// Writes a line to standard error.
pub fn log(line: impl Display) {
    // If this fails, there is nowhere left to report it.
    writeln!(anstream::stderr(), "{line}").ok();
}

/// Writes the diagnostics to standard error, if there are any.
pub fn show_diagnostics(diagnostics: &Diagnostics) {
    if diagnostics.iter().next().is_some() {
        log(format_args!("{}\n", diagnostics.render(true)));
    }
}

/// Writes a notice of a running match to standard error.
pub fn show_notice(notice: &Notice) {
    match notice {
        Notice::Print { package, text } => log(format_args!("[{package}] {}", sanitize(text))),
        Notice::Diagnostic(diagnostic) => log(format_args!("{}\n", diagnostic.render(true))),
        Notice::Reloaded { mods, .. } if mods.is_empty() => {
            log("the files match the running version again")
        }
        Notice::Reloaded { mods, took } => {
            let names = mods.join(", ");
            let milliseconds = took.as_secs_f64() * 1e3;
            log(format_args!("reloaded {names} in {milliseconds:.1} ms"));
        }
        Notice::ReloadFailed(faults) => {
            show_diagnostics(faults);
            log("the reload failed, and the old version plays on");
        }
        Notice::PassedOver(faults) => {
            show_diagnostics(faults);
            log(
                "a mod with these errors is left out, or keeps its old version; \
                 the other mods play",
            );
        }
        Notice::LoadFailed(faults) => {
            show_diagnostics(faults);
            log("waiting for a fix");
        }
        Notice::Recording(path) => log(format_args!("recording to {}", path.display())),
        _ => {}
    }
}

/// Makes text from a mod or a player safe for a terminal. Control characters are replaced, and
/// further lines are indented so that they cannot be mistaken for our own.
pub fn sanitize(text: &str) -> String {
    let is_unsafe = |c: char| c.is_control() && !matches!(c, '\n' | '\t');
    text.replace(is_unsafe, "\u{fffd}").replace('\n', "\n    ")
}

/// Returns a JSON string without its quotes, and any other value as JSON.
pub fn unquoted(value: &Value) -> String {
    match value.as_str() {
        Some(text) => text.into(),
        None => value.to_string(),
    }
}

/// Writes a file whole or not at all, and makes the folders above it.
pub fn write_file(path: &Path, bytes: &[u8]) -> Outcome {
    modloom::server::write_whole(path, bytes)
        .map_err(|cause| Failure::cannot_write(path.display(), &cause))
}

/// Writes a mod's files. The manifest goes last, so a server that watches the folder never sees
/// half a mod.
pub fn write_mod(folder: &Path, files: &Files) -> Outcome {
    let (manifest, others): (Vec<_>, Vec<_>) =
        files.iter().partition(|(path, _)| *path == MANIFEST);
    for (path, bytes) in others.into_iter().chain(manifest) {
        write_file(&folder.join(path), bytes)?;
    }
    Ok(())
}

/// Formats a number with its noun, such as `1 error` or `2 errors`.
pub fn pluralize(number: usize, noun: &str) -> String {
    let suffix = if number == 1 { "" } else { "s" };
    format!("{number} {noun}{suffix}")
}
