//! Reading XML as MTA's tools write it, with undeclared prefixes, bare ampersands and a false
//! encoding declaration.

use std::sync::Arc;

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use crate::{Diagnostic, Diagnostics, Files, Severity, Source, limits};

/// An XML element.
#[derive(Debug)]
pub(super) struct Node {
    pub(super) name: String,
    pub(super) children: Vec<Node>,
    text: String,
    attributes: Vec<(String, String)>,
    source: Arc<Source>,
    /// The byte offset of the element's `<` in the source.
    offset: usize,
}

impl Node {
    /// Parses a file and returns its root. The declared encoding is ignored, and only a byte order
    /// mark counts.
    pub(super) fn parse(
        files: &Files,
        path: &str,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self, Diagnostic> {
        let bytes: &[u8] = files.get(path).map_or(&[], |bytes| bytes);
        let (source, encoding_error) = Source::decode_lossy(&files.package, path, bytes)?;
        if let Some(error) = encoding_error {
            diagnostics.push(
                error
                    .with_severity(Severity::Warning)
                    .with_help("those characters were replaced"),
            );
        }
        read_root(&Arc::new(source))
    }

    fn from_start_tag(tag: &BytesStart<'_>, source: &Arc<Source>, offset: usize) -> Self {
        let mut attributes = Vec::new();
        // The rules of HTML allow values without quotes. An attribute that is still malformed is
        // skipped.
        for attribute in tag.html_attributes().with_checks(false).flatten() {
            attributes.push((attribute.key.0.into(), unescape(&attribute.value)));
        }
        Self {
            name: tag.name().0.into(),
            children: Vec::new(),
            text: String::new(),
            attributes,
            source: source.clone(),
            offset,
        }
    }

    /// Returns a property, unless it is blank. It is an attribute, or in the old form the text of a
    /// child element.
    pub(super) fn get(&self, key: &str) -> Option<&str> {
        let value = match self.attributes.iter().find(|(name, _)| name == key) {
            Some((_, value)) => value.trim(),
            None => self.child(key)?.text.trim(),
        };
        if value.is_empty() { None } else { Some(value) }
    }

    /// Returns a property that is a finite number.
    pub(super) fn number(&self, key: &str) -> Option<f64> {
        parse_number(self.get(key)?)
    }

    /// Returns a property that is exactly three numbers with spaces between them.
    pub(super) fn triple(&self, key: &str) -> Option<[f64; 3]> {
        let mut numbers = Vec::new();
        for word in self.get(key)?.split_whitespace() {
            numbers.push(parse_number(word)?);
        }
        numbers.try_into().ok()
    }

    /// Finds the first child element of this name.
    pub(super) fn child(&self, name: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.name == name)
    }

    /// Whether the element holds only text, and so is a property of its parent rather than a thing
    /// in the map.
    pub(super) fn is_property(&self) -> bool {
        self.attributes.is_empty() && self.children.is_empty()
    }

    /// Returns an error that points at the `<` and the name in the element's start tag.
    pub(super) fn error(&self, message: impl Into<String>) -> Diagnostic {
        self.source
            .error(self.offset..self.offset + 1 + self.name.len(), message)
    }

    pub(super) fn warning(&self, message: impl Into<String>) -> Diagnostic {
        self.error(message).with_severity(Severity::Warning)
    }
}

/// Reads the first element of a file with all that is inside it. Anything after that element is
/// ignored.
fn read_root(source: &Arc<Source>) -> Result<Node, Diagnostic> {
    let mut reader = Reader::from_str(&source.text);
    reader.config_mut().allow_dangling_amp = true;
    reader.config_mut().expand_empty_elements = true;
    // These are the elements whose end tag has not come yet, with the innermost last.
    let mut open_nodes: Vec<Node> = Vec::new();
    loop {
        let offset = reader.buffer_position() as usize;
        let event = match reader.read_event() {
            Ok(event) => event,
            Err(error) => {
                let error_offset = reader.error_position() as usize;
                return Err(source.error(error_offset..error_offset + 1, error.to_string()));
            }
        };
        match event {
            Event::Start(tag) => {
                if open_nodes.len() == limits::NESTING {
                    let message =
                        format!("the XML nests deeper than the limit of {}", limits::NESTING);
                    return Err(source.error(offset..offset + 1, message));
                }
                open_nodes.push(Node::from_start_tag(&tag, source, offset));
            }
            Event::End(_) => {
                let Some(node) = open_nodes.pop() else {
                    continue;
                };
                match open_nodes.last_mut() {
                    Some(parent) => parent.children.push(node),
                    None => return Ok(node),
                }
            }
            Event::Text(text) => append_text(&mut open_nodes, &text),
            Event::CData(text) => append_text(&mut open_nodes, &text),
            Event::GeneralRef(name) => {
                append_text(&mut open_nodes, &unescape(&format!("&{};", &*name)))
            }
            Event::Eof => {
                return Err(match open_nodes.last() {
                    Some(node) => {
                        node.error(format!("the file ends before `<{}>` is closed", node.name))
                    }
                    None => source.error(0..0, "the file holds no XML"),
                });
            }
            _ => {}
        }
    }
}

/// Appends text to the innermost open element. Text before the root is ignored.
fn append_text(open_nodes: &mut [Node], text: &str) {
    if let Some(node) = open_nodes.last_mut() {
        node.text.push_str(text);
    }
}

/// Parses a finite number.
pub(super) fn parse_number(text: &str) -> Option<f64> {
    let number: f64 = text.trim().parse().ok()?;
    if number.is_finite() {
        Some(number)
    } else {
        None
    }
}

/// Resolves references such as `&amp;`. Text with a bare ampersand stays as it is.
fn unescape(text: &str) -> String {
    quick_xml::escape::unescape(text)
        .unwrap_or(text.into())
        .into_owned()
}
