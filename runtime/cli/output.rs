//! Writing to the terminal and to files.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use modloom::{Diagnostic, Diagnostics, Files, Notice};

/// Why a command did not succeed.
pub enum Failure {
    /// Faults that are still to be shown.
    Faults(Diagnostics),
    /// It has said why already.
    Reported,
}

pub type Outcome<T = ()> = Result<T, Failure>;

impl Failure {
    pub fn report(self) -> ExitCode {
        if let Self::Faults(faults) = self {
            show(&faults);
        }
        ExitCode::FAILURE
    }

    /// Succeeds unless there were faults, which have been shown already.
    pub fn unless(succeeded: bool) -> Outcome {
        if succeeded {
            Ok(())
        } else {
            Err(Self::Reported)
        }
    }

    pub fn writing(what: impl Display, cause: &io::Error) -> Self {
        // Whoever read our output has seen enough, as `head` does.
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

/// Writes a line to standard output.
pub fn say(line: impl Display) -> Outcome {
    writeln!(anstream::stdout(), "{line}")
        .map_err(|cause| Failure::writing("to standard output", &cause))
}

/// Writes a line to standard error. If that fails, there is nowhere left to say so.
pub fn log(line: impl Display) {
    drop(writeln!(anstream::stderr(), "{line}"));
}

pub fn show(diagnostics: &Diagnostics) {
    if diagnostics.iter().next().is_some() {
        log(format_args!("{}\n", diagnostics.render(true)));
    }
}

pub fn show_notice(notice: &Notice) {
    match notice {
        Notice::Print { package, text } => log(format_args!("[{package}] {}", plain(text))),
        Notice::Diagnostic(diagnostic) => log(format_args!("{}\n", diagnostic.render(true))),
        Notice::Reloaded { mods, .. } if mods.is_empty() => {
            log("the files match the running version again")
        }
        Notice::Reloaded { mods, took } => log(format_args!(
            "reloaded {} in {:.1} ms",
            mods.join(", "),
            took.as_secs_f64() * 1e3
        )),
        Notice::ReloadFailed(faults) => {
            show(faults);
            log("the reload failed, and the old version plays on");
        }
        Notice::PassedOver(faults) => {
            show(faults);
            log(
                "a mod with these errors is left out, or keeps its old version; the other mods play",
            );
        }
        Notice::LoadFailed(faults) => {
            show(faults);
            log("waiting for a fix");
        }
        Notice::Recording(path) => log(format_args!("recording to {}", path.display())),
        _ => {}
    }
}

/// Text from a mod or a player, made safe for a terminal: it can neither send escapes nor pass for
/// a line of ours.
pub fn plain(text: &str) -> String {
    text.replace(
        |c: char| c.is_control() && !matches!(c, '\n' | '\t'),
        "\u{fffd}",
    )
    .replace('\n', "\n    ")
}

/// Writes a file whole or not at all, and makes the folders above it.
pub fn write_file(path: &Path, bytes: &[u8]) -> Outcome {
    modloom::server::write_whole(path, bytes)
        .map_err(|cause| Failure::writing(path.display(), &cause))
}

/// Writes a mod's files. The manifest goes last, so a server that watches the folder never sees
/// half a mod.
pub fn write_mod(folder: &Path, files: &Files) -> Outcome {
    let (manifest, rest): (Vec<_>, Vec<_>) =
        files.iter().partition(|(path, _)| *path == "mod.json");
    rest.into_iter()
        .chain(manifest)
        .try_for_each(|(path, bytes)| write_file(&folder.join(path), bytes))
}

/// `1 error`, `2 errors`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
