//! XML as MTA's tools write it: undeclared prefixes, bare ampersands, and an encoding declaration that lies.

use std::sync::Arc;

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use crate::{Diagnostic, Diagnostics, Files, Severity, Source, limits};

/// An XML element.
#[derive(Debug)]
pub(super) struct Node {
    pub name: String,
    pub text: String,
    pub children: Vec<Node>,
    attributes: Vec<(String, String)>,
    source: Arc<Source>,
    offset: usize,
}

impl Node {
    /// Parses a file and gives its root. The declared encoding is ignored; only a byte order mark counts.
    pub fn parse(files: &Files, path: &str, diagnostics: &mut Diagnostics) -> Result<Self, Diagnostic> {
        let (source, damage) = Source::decode_lossy(&files.package, path, files.get(path).map_or(&[], |bytes| bytes))?;
        if let Some(damage) = damage {
            diagnostics.push(damage.with_severity(Severity::Warning).with_help("those characters were replaced"));
        }
        let source = Arc::new(source);
        let mut reader = Reader::from_str(&source.text);
        reader.config_mut().allow_dangling_amp = true;
        reader.config_mut().expand_empty_elements = true;
        let mut open: Vec<Self> = Vec::new();
        loop {
            let offset = reader.buffer_position() as usize;
            let event = reader.read_event().map_err(|error| {
                let at = reader.error_position() as usize;
                source.error(at..at + 1, error.to_string())
            })?;
            match event {
                Event::Start(_) if open.len() == limits::NESTING => {
                    let message = format!("the XML nests deeper than the limit of {}", limits::NESTING);
                    return Err(source.error(offset..offset + 1, message));
                }
                Event::Start(tag) => open.push(Self::open(&tag, &source, offset)),
                Event::End(_) => match (open.pop(), open.last_mut()) {
                    (Some(node), Some(parent)) => parent.children.push(node),
                    (Some(root), None) => return Ok(root),
                    (None, _) => {}
                },
                Event::Text(text) => open.last_mut().into_iter().for_each(|node| node.text += &text),
                Event::CData(text) => open.last_mut().into_iter().for_each(|node| node.text += &text),
                Event::GeneralRef(name) => {
                    open.last_mut().into_iter().for_each(|node| node.text += &unescape(&format!("&{};", &*name)));
                }
                Event::Eof => {
                    return Err(match open.last() {
                        Some(node) => node.error(format!("the file ends before `<{}>` is closed", node.name)),
                        None => source.error(0..0, "the file holds no XML"),
                    });
                }
                _ => {}
            }
        }
    }

    fn open(tag: &BytesStart<'_>, source: &Arc<Source>, offset: usize) -> Self {
        let mut attributes = tag.html_attributes();
        let attributes =
            attributes.with_checks(false).flatten().map(|a| (a.key.0.into(), unescape(&a.value))).collect();
        Self {
            name: tag.name().0.into(),
            text: String::new(),
            children: Vec::new(),
            attributes,
            source: source.clone(),
            offset,
        }
    }

    /// An attribute, or else the text of a child of that name, as the old form has it. Blank counts as missing.
    pub fn get(&self, key: &str) -> Option<&str> {
        let attribute = self.attributes.iter().find(|(name, _)| name == key).map(|(_, value)| value);
        attribute.or_else(|| Some(&self.child(key)?.text)).map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    pub fn number(&self, key: &str) -> Option<f64> {
        number(self.get(key)?)
    }

    /// Three numbers with spaces between them.
    pub fn triple(&self, key: &str) -> Option<[f64; 3]> {
        self.get(key)?.split_whitespace().map(number).collect::<Option<Vec<_>>>()?.try_into().ok()
    }

    pub fn child(&self, name: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.name == name)
    }

    /// Whether this holds only text, and so is a property of its parent rather than a thing in the map.
    pub fn is_property(&self) -> bool {
        self.attributes.is_empty() && self.children.is_empty()
    }

    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        self.source.error(self.offset..self.offset + 1 + self.name.len(), message)
    }

    pub fn warning(&self, message: impl Into<String>) -> Diagnostic {
        self.error(message).with_severity(Severity::Warning)
    }
}

pub(super) fn number(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite())
}

/// Resolves references. Text with a bare ampersand stays as it is.
fn unescape(text: &str) -> String {
    quick_xml::escape::unescape(text).unwrap_or(text.into()).into_owned()
}
