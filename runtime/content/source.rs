//! A text file of a mod, and positions in it.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use crate::json::Spans;
use crate::{Diagnostic, Name, limits};

/// A decoded text file, with the mod and path that diagnostics name.
#[derive(Debug)]
pub struct Source {
    /// The mod that holds the file.
    pub package: Name,
    /// The path inside the mod.
    pub path: String,
    /// The text, without a byte order mark.
    pub text: String,
    /// The byte offset at which each line starts. It is computed for the first diagnostic.
    line_starts: OnceLock<Vec<usize>>,
    spans: OnceLock<Spans>,
}

impl Source {
    /// Decodes UTF-8, or the encoding that a byte order mark announces. It fails if any bytes
    /// cannot be decoded.
    pub fn decode(package: &Name, path: &str, bytes: &[u8]) -> Result<Arc<Self>, Diagnostic> {
        let (source, encoding_error) = Self::decode_lossy(package, path, bytes)?;
        match encoding_error {
            Some(error) => Err(error),
            None => Ok(Arc::new(source)),
        }
    }

    /// Decodes like [`Self::decode`], but replaces bad bytes, and returns the error for the first
    /// beside the text.
    pub(crate) fn decode_lossy(
        package: &Name,
        path: &str,
        bytes: &[u8],
    ) -> Result<(Self, Option<Diagnostic>), Diagnostic> {
        if bytes.len() > limits::TEXT_BYTES {
            let message = format!(
                "the file is larger than the limit of {} MiB",
                limits::TEXT_BYTES / limits::MIB
            );
            return Err(Diagnostic::error(message).in_file(package, path));
        }
        let (text, encoding, has_replacements) = encoding_rs::UTF_8.decode(bytes);
        let source = Self::new(package, path, text.into_owned());
        // A NUL is valid UTF-8, but it usually means that the file is UTF-16 without a byte order
        // mark.
        let first_bad_offset = if has_replacements {
            source.text.find([char::REPLACEMENT_CHARACTER, '\0'])
        } else {
            source.text.find('\0')
        };
        let Some(offset) = first_bad_offset else {
            return Ok((source, None));
        };
        let message = format!("the text is not valid {}", encoding.name());
        let error = source
            .error(offset..offset, message)
            .with_help("save it as UTF-8");
        Ok((source, Some(error)))
    }

    /// Wraps text that is already decoded.
    pub fn new(package: &Name, path: &str, text: String) -> Self {
        Self {
            package: package.clone(),
            path: path.into(),
            text,
            line_starts: OnceLock::new(),
            spans: OnceLock::new(),
        }
    }

    /// Returns an error that points at these bytes of the text. A span of several lines is cut to
    /// its first line.
    pub fn error(&self, span: Range<usize>, message: impl Into<String>) -> Diagnostic {
        let start = self.text.floor_char_boundary(span.start);
        let line = self.line_at(start);
        let line_range = self.line_range(line);
        let start = start.min(line_range.end);
        let end = self
            .text
            .floor_char_boundary(span.end)
            .clamp(start, line_range.end);
        let span_in_line = start - line_range.start..end - line_range.start;
        let error = Diagnostic::error(message).in_file(&self.package, &self.path);
        error.on_line(line, &self.text[line_range], span_in_line)
    }

    /// Returns an error that points at a whole line. Lines are counted from 1.
    pub fn error_on_line(&self, line: usize, message: impl Into<String>) -> Diagnostic {
        let range = self.line_range(line.clamp(1, self.line_starts().len()));
        let indent = range.len() - self.text[range.clone()].trim_start().len();
        self.error(range.start + indent..range.end, message)
    }

    /// Returns where each JSON value lies. This parses the text a second time, which only a file
    /// with errors needs.
    pub(crate) fn spans(&self) -> &Spans {
        self.spans.get_or_init(|| Spans::of(&self.text))
    }

    /// Returns the number of the line that holds this byte, counted from 1.
    fn line_at(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|&start| start <= offset)
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts
            .get_or_init(|| find_line_starts(&self.text))
    }

    /// Returns the byte range of a line, without its line break. Lines are counted from 1.
    fn line_range(&self, line: usize) -> Range<usize> {
        let start = self.line_starts()[line - 1];
        let next_start = self
            .line_starts()
            .get(line)
            .copied()
            .unwrap_or(self.text.len());
        let content = self.text[start..next_start].trim_end_matches(['\r', '\n']);
        start..start + content.len()
    }
}

fn find_line_starts(text: &str) -> Vec<usize> {
    let mut starts = vec![0];
    for (offset, _) in text.match_indices('\n') {
        starts.push(offset + 1);
    }
    starts
}
