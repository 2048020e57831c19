//! A text file of a mod, and positions in it.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::json::Spans;
use super::{Diagnostic, Name, limits};

/// A decoded text file, with the mod and path that diagnostics name.
#[derive(Debug)]
pub struct Source {
    /// The mod that holds the file.
    pub package: Name,
    /// The path inside the mod.
    pub path: String,
    /// The text, without a byte order mark.
    pub text: String,
    line_starts: OnceLock<Vec<usize>>,
    spans: OnceLock<Spans>,
}

impl Source {
    /// Decodes UTF-8, or whatever a byte order mark announces. Undecodable bytes are reported beside the result.
    pub fn decode_lossy(package: &Name, path: &str, bytes: &[u8]) -> Result<(Self, Option<Diagnostic>), Diagnostic> {
        if bytes.len() > limits::TEXT_BYTES {
            let message = format!("the file is larger than the limit of {} MiB", limits::TEXT_BYTES / limits::MIB);
            return Err(Diagnostic::error(message).in_file(package, path));
        }
        let (text, encoding, damaged) = encoding_rs::UTF_8.decode(bytes);
        let source = Self::new(package, path, text.into_owned());
        let suspect = if damaged { source.text.find(['\u{fffd}', '\0']) } else { source.text.find('\0') };
        let fault = suspect.map(|at| {
            source.error(at..at, format!("the text is not valid {}", encoding.name())).with_help("save it as UTF-8")
        });
        Ok((source, fault))
    }

    /// Like [`Self::decode_lossy`], but refuses undecodable bytes.
    pub fn decode(package: &Name, path: &str, bytes: &[u8]) -> Result<Arc<Self>, Diagnostic> {
        match Self::decode_lossy(package, path, bytes)? {
            (source, None) => Ok(Arc::new(source)),
            (_, Some(fault)) => Err(fault),
        }
    }

    /// Wraps text that is already decoded.
    pub fn new(package: &Name, path: &str, text: String) -> Self {
        Self { package: package.clone(), path: path.into(), text, line_starts: OnceLock::new(), spans: OnceLock::new() }
    }

    /// An error that points at these bytes of the text.
    pub fn error(&self, span: Range<usize>, message: impl Into<String>) -> Diagnostic {
        let start = self.text.floor_char_boundary(span.start);
        let line = self.line_at(start);
        let range = self.line_range(line);
        let start = start.min(range.end);
        let end = self.text.floor_char_boundary(span.end).clamp(start, range.end);
        Diagnostic::error(message).in_file(&self.package, &self.path).on_line(
            line,
            &self.text[range.clone()],
            start - range.start..end - range.start,
        )
    }

    /// An error that points at a whole line, counted from 1.
    pub fn error_on_line(&self, line: usize, message: impl Into<String>) -> Diagnostic {
        let range = self.line_range(line.clamp(1, self.line_starts().len()));
        let indent = range.len() - self.text[range.clone()].trim_start().len();
        self.error(range.start + indent..range.end, message)
    }

    /// The line, counted from 1, that holds this byte.
    pub fn line_at(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|&start| start <= offset)
    }

    /// Where each JSON value lies. Only files with faults pay for this second parse.
    pub(crate) fn spans(&self) -> &Spans {
        self.spans.get_or_init(|| Spans::of(&self.text))
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts
            .get_or_init(|| std::iter::once(0).chain(self.text.match_indices('\n').map(|(at, _)| at + 1)).collect())
    }

    fn line_range(&self, line: usize) -> Range<usize> {
        let start = self.line_starts()[line - 1];
        let end = self.line_starts().get(line).copied().unwrap_or(self.text.len());
        start..start + self.text[start..end].trim_end_matches(['\r', '\n']).len()
    }
}
