//! Turning the fault of a call into a diagnostic with a place, a cause and a traceback.

use std::sync::Arc;

use modloom_content::{Diagnostic, Diagnostics, limits};

use crate::raw::meter::{self, Fault, Frame, Limit};
use crate::vm::{Site, Vm};
use crate::{Chunk, hints};

/// The help of a top level that was stopped only because a tick was waiting for it.
pub(crate) const SLOW_TOP_LEVEL: &str =
    "a running match waits only briefly for a top level; a new match waits longer";
pub(crate) const CROWDED_TICK: &str =
    "the mods together had used up this tick; spread long work over several ticks";
const ENDLESS: &str =
    "look for a loop that never ends, or spread the work over several ticks with `Timer.task`";

/// A call that failed.
pub(crate) struct Failure {
    pub diagnostic: Diagnostic,
    /// Who is to blame, if a limit cut the call short.
    pub overrun: Option<Blame>,
}

/// Who answers for a call that ran into a limit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Blame {
    /// The mod that was called.
    Callee,
    /// The mod that paid, for asking with too little left.
    Payer,
}

impl Failure {
    pub fn with_help(self, help: &str) -> Self {
        Self {
            diagnostic: self.diagnostic.with_help(help),
            ..self
        }
    }
}

/// Whether a reload has failed because a tick could not wait for a top level.
pub fn has_slow_top_level(faults: &Diagnostics) -> bool {
    faults
        .iter()
        .any(|fault| fault.help.as_deref() == Some(SLOW_TOP_LEVEL))
}

impl Vm {
    /// Explains a fault. If it is the overrun of a limit, `blame` says who answers for it.
    pub(crate) fn failure(&self, fault: Fault, site: &Site, blame: Blame) -> Failure {
        let mut diagnostic = match fault.limit {
            Some(limit) => {
                let (message, help) = self.describe_overrun(limit, &fault.message);
                self.locate(&message, &fault.frames, site).with_help(help)
            }
            None => self.locate(&fault.message, &fault.frames, site),
        };
        diagnostic = diagnostic.with_traceback(traceback(&fault.frames));
        Failure {
            diagnostic,
            overrun: fault.limit.map(|_| blame),
        }
    }

    /// Returns the message and the help for a call that ran into a limit.
    fn describe_overrun(&self, limit: Limit, cause: &str) -> (String, &'static str) {
        let name = self.name();
        match limit {
            Limit::Fuel => (
                format!("`{name}` ran out of fuel, and this call was stopped"),
                ENDLESS,
            ),
            Limit::Time => (
                format!("`{name}` ran for too long, and this call was stopped"),
                ENDLESS,
            ),
            Limit::Memory => (
                format!(
                    "`{name}` ran out of memory: its limit is {} MiB",
                    self.account.budget.memory / limits::MIB
                ),
                "look for a table or a string that keeps growing",
            ),
            Limit::StringLength => (
                format!(
                    "`{name}` made a string longer than the limit of {}",
                    limits::size(limits::STRING_BYTES)
                ),
                "keep it in pieces, or in a buffer",
            ),
            Limit::Panic => (
                format!("a native function panicked in this call: {cause}"),
                "that is a fault of the program that runs the mods; tell its makers",
            ),
        }
    }

    /// Places an error at the line that its message names, or else at the innermost line of the
    /// mod.
    fn locate(&self, message: &str, frames: &[Frame], site: &Site) -> Diagnostic {
        let (stated, message) = self.split_place(message);
        let innermost = || {
            frames
                .iter()
                .chain(&site.place)
                .find_map(|frame| self.source_at(&frame.chunk, frame.line))
        };
        let Some((chunk, line)) = stated.or_else(innermost) else {
            return Diagnostic::error(message).in_mod(self.name());
        };
        let diagnostic = chunk.source.error_on_line(line, message);
        let Some(text) = diagnostic.source_line() else {
            return diagnostic;
        };
        match hints::runtime(
            message,
            text,
            |table| self.machine.names_in(table),
            |name| chunk.has_local(name),
        ) {
            Some(cause) => diagnostic.explained(cause),
            None => diagnostic,
        }
    }

    /// Takes off the `file:line: ` that Lua puts in front of an error, unless that was raised with
    /// level 0.
    fn split_place<'a>(&self, message: &'a str) -> (Option<(Arc<Chunk>, usize)>, &'a str) {
        if let Some((place, rest)) = message.split_once(": ")
            && let Some((chunk, line)) = place.rsplit_once(':')
            && let Ok(line) = line.parse()
        {
            let source = self.source_at(chunk, line);
            if source.is_some() || chunk.starts_with(meter::RUNTIME) {
                return (source, rest);
            }
        }
        (None, message)
    }
}

fn traceback(frames: &[Frame]) -> String {
    let mut lines = Vec::new();
    for Frame {
        chunk,
        line,
        function,
    } in frames
    {
        match function {
            Some(name) => lines.push(format!("{chunk}:{line} in {name}")),
            None => lines.push(format!("{chunk}:{line}")),
        }
    }
    lines.join("\n")
}
