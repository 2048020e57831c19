//! Reading and writing JSON as authors know it: with comments and trailing commas, and errors that
//! have a place.

use std::ops::Range;

use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::Ranged;
use jsonc_parser::errors::{ParseError, ParseErrorKind};
use jsonc_parser::{CollectOptions, ParseOptions};
use serde::de::DeserializeOwned;
use serde::de::value::MapDeserializer;
use serde::{Deserializer, Serialize};
use serde_json::{Map, Value};
use serde_path_to_error::Segment;

use crate::{Diagnostic, Diagnostics, Problem, Source, Step, limits, unknown};

/// Strict JSON, plus comments and trailing commas. The parser's defaults would also accept missing
/// commas.
pub const DIALECT: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

fn syntax_tree(text: &str) -> Result<Option<Node<'_>>, ParseError> {
    Ok(jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &DIALECT)?.value)
}

fn span(node: &impl Ranged) -> Range<usize> {
    node.start()..node.end()
}

fn too_deep() -> String {
    format!(
        "the JSON nests deeper than the limit of {}",
        limits::NESTING
    )
}

/// Parses a file, and drops its `$schema` key. Repeated keys are reported, and the first of them
/// stands.
pub fn parse(source: &Source, diagnostics: &mut Diagnostics) -> Option<Value> {
    let value = parse_tree(source).and_then(|tree| convert(tree, 0, source, diagnostics));
    let mut value = diagnostics.take(value)?;
    if let Some(object) = value.as_object_mut() {
        object.shift_remove("$schema");
    }
    Some(value)
}

fn parse_tree(source: &Source) -> Result<Node<'_>, Diagnostic> {
    match syntax_tree(&source.text) {
        Ok(Some(tree)) => Ok(tree),
        Ok(None) => Err(source
            .error(0..0, "the file is empty")
            .with_help("write `{}`")),
        Err(error) => {
            let message = match error.kind() {
                ParseErrorKind::NestingDepthExceeded => too_deep(),
                kind => lower_first(&kind.to_string()),
            };
            Err(source.error(span(&error.range()), message))
        }
    }
}

fn lower_first(text: &str) -> String {
    let mut characters = text.chars();
    characters
        .next()
        .into_iter()
        .flat_map(char::to_lowercase)
        .chain(characters)
        .collect()
}

fn convert(
    node: Node<'_>,
    depth: usize,
    source: &Source,
    diagnostics: &mut Diagnostics,
) -> Result<Value, Diagnostic> {
    Ok(match node {
        Node::Array(_) | Node::Object(_) if depth == limits::NESTING => {
            return Err(source.error(span(&node), too_deep()));
        }
        Node::NullKeyword(_) => Value::Null,
        Node::BooleanLit(literal) => literal.value.into(),
        Node::StringLit(literal) => literal.value.into(),
        Node::NumberLit(literal) => Value::Number(
            literal
                .value
                .parse()
                .map_err(|_| source.error(span(&literal), "the number is out of range"))?,
        ),
        Node::Array(array) => {
            let mut items = Vec::with_capacity(array.elements.len());
            for item in array.elements {
                items.push(convert(item, depth + 1, source, diagnostics)?);
            }
            Value::Array(items)
        }
        Node::Object(object) => {
            let mut map = Map::with_capacity(object.properties.len());
            for property in object.properties {
                let key_span = span(&property.name);
                let value = convert(property.value, depth + 1, source, diagnostics)?;
                match map.entry(property.name.into_string()) {
                    serde_json::map::Entry::Vacant(entry) => {
                        entry.insert(value);
                    }
                    serde_json::map::Entry::Occupied(entry) => {
                        let message = format!("the key `{}` is repeated", entry.key());
                        diagnostics.push(
                            source
                                .error(key_span, message)
                                .with_help("keep one of them"),
                        );
                    }
                }
            }
            Value::Object(map)
        }
    })
}

/// Reads a typed value, and words serde's error for an author.
pub fn read<T: DeserializeOwned>(value: &Value) -> Result<T, Problem> {
    read_from(|| value)
}

/// Reads some members of an object as a typed value, in the same way.
pub(crate) fn read_members<'a, T: DeserializeOwned>(
    members: impl Iterator<Item = (&'a String, &'a Value)> + Clone,
) -> Result<T, Problem> {
    read_from(|| deserializer_of(members.clone()))
}

/// Like [`read`], and a key that `T` or any struct within it would ignore is an error too. The
/// host's types are read this way, so that they need no `deny_unknown_fields`.
pub fn read_strictly<T: DeserializeOwned>(value: &Value) -> Result<T, Problem> {
    read_strictly_from(|| value)
}

/// The same for some members of an object.
pub(crate) fn read_members_strictly<'a, T: DeserializeOwned>(
    members: impl Iterator<Item = (&'a String, &'a Value)> + Clone,
) -> Result<T, Problem> {
    read_strictly_from(|| deserializer_of(members.clone()))
}

fn deserializer_of<'a>(
    members: impl Iterator<Item = (&'a String, &'a Value)>,
) -> impl Deserializer<'a, Error = serde_json::Error> {
    MapDeserializer::new(members.map(|(key, value)| (key.as_str(), value)))
}

fn read_strictly_from<'a, T: DeserializeOwned, D: Deserializer<'a, Error = serde_json::Error>>(
    deserializer: impl Fn() -> D,
) -> Result<T, Problem> {
    let mut first_ignored = None;
    let read = serde_ignored::deserialize(deserializer(), |path| {
        first_ignored.get_or_insert_with(|| steps_of(&path));
    });
    if let Some(path) = first_ignored
        && let Some(Step::Key(key)) = path.last()
    {
        let problem = Problem::new(format!("unknown key `{key}`"));
        return Err(Problem {
            path,
            on_key: true,
            ..problem
        });
    }
    read.or_else(|_| read_from(deserializer))
}

fn steps_of(path: &serde_ignored::Path<'_>) -> Vec<Step> {
    use serde_ignored::Path;
    let (parent, step) = match path {
        Path::Root => return Vec::new(),
        Path::Seq { parent, index } => (parent, Some((*index).into())),
        Path::Map { parent, key } => (parent, Some(key.clone().into())),
        Path::Some { parent }
        | Path::NewtypeStruct { parent }
        | Path::NewtypeVariant { parent } => (parent, None),
    };
    let mut steps = steps_of(parent);
    steps.extend(step);
    steps
}

fn read_from<'a, T: DeserializeOwned, D: Deserializer<'a, Error = serde_json::Error>>(
    deserializer: impl Fn() -> D,
) -> Result<T, Problem> {
    if let Ok(value) = T::deserialize(deserializer()) {
        return Ok(value);
    }
    // Tracking the path is slow, so only a value that has already failed is read that way.
    serde_path_to_error::deserialize(deserializer()).map_err(|error| {
        let mut path: Vec<Step> = Vec::new();
        for segment in error.path() {
            match segment {
                Segment::Seq { index } => path.push((*index).into()),
                Segment::Map { key } => path.push(key.clone().into()),
                Segment::Enum { .. } | Segment::Unknown => {}
            }
        }
        reword(&error.inner().to_string(), path)
    })
}

/// Turns one of serde's messages into a problem in an author's words.
fn reword(message: &str, mut path: Vec<Step>) -> Problem {
    let mut quoted = message.split('`').skip(1).step_by(2);
    let name = quoted.next().unwrap_or_default();
    if message.starts_with("unknown field") {
        let key = Step::from(name.to_owned());
        if path.last() != Some(&key) {
            path.push(key);
        }
        return Problem {
            path,
            on_key: true,
            ..unknown("key", name, quoted)
        };
    }
    if message.starts_with("unknown variant") {
        return Problem {
            path,
            ..unknown("value", name, quoted)
        };
    }
    let fault = message
        .strip_prefix("invalid type: ")
        .or(message.strip_prefix("invalid value: "));
    let message = match fault.and_then(|fault| fault.rsplit_once(", expected ")) {
        Some((found, expected))
            if found.ends_with(".0`") && plain_words(expected).starts_with("a whole number") =>
        {
            format!(
                "expected {}, without a decimal point, found {}",
                plain_words(expected),
                plain_words(found)
            )
        }
        Some((found, expected)) => format!(
            "expected {}, found {}",
            plain_words(expected),
            plain_words(found)
        ),
        None if message.starts_with("missing field") => format!("the key `{name}` is missing"),
        None => message.into(),
    };
    Problem {
        path,
        ..Problem::new(message)
    }
}

fn plain_words(serde_words: &str) -> &str {
    match serde_words {
        "f32" | "f64" => "a number",
        "u8" => "a whole number from 0 to 255",
        "u16" => "a whole number from 0 to 65535",
        "u32" | "u64" | "usize" => "a whole number that is not negative",
        "i32" | "i64" => "a whole number",
        "sequence" | "a sequence" => "an array",
        "map" | "a map" => "an object",
        "string or map" => "a string",
        "a boolean" => "true or false",
        words if words.starts_with("struct ") || words.starts_with("internally tagged") => {
            "an object"
        }
        words => words
            .trim_start_matches("integer ")
            .trim_start_matches("floating point "),
    }
}

/// Removes the keys of `object` that are not `known`, and reports each of them.
pub fn remove_unknown_keys(
    object: &mut Map<String, Value>,
    known: &[impl AsRef<str>],
    mut report: impl FnMut(Problem),
) {
    object.retain(|key, _| {
        let keep = known.iter().any(|known| known.as_ref() == key);
        if !keep {
            report(unknown("key", key, known).at_key(key));
        }
        keep
    });
}

/// Fails for the first key of `object` that is not `known`.
pub(crate) fn check_keys(object: &Map<String, Value>, known: &[String]) -> Result<(), Problem> {
    match object.keys().find(|key| !known.contains(key)) {
        Some(key) => Err(unknown("key", key, known).at_key(key)),
        None => Ok(()),
    }
}

/// Returns the members of a struct as JSON. Any other value has none.
pub fn to_object(value: impl Serialize) -> Map<String, Value> {
    match to_value(value) {
        Value::Object(members) => members,
        _ => Map::new(),
    }
}

/// Returns a value as JSON. It panics for a map whose keys are not strings.
pub fn to_value(value: impl Serialize) -> Value {
    serde_json::to_value(value).expect("our types have string keys")
}

/// Returns indented JSON with a final line break.
pub fn pretty(value: &Value) -> String {
    serde_json::to_string_pretty(value).expect("JSON can be written to memory") + "\n"
}

/// Where a JSON value and everything in it lies in its file.
#[derive(Debug, Default)]
pub(crate) struct Spans {
    key: Range<usize>,
    value: Range<usize>,
    items: Vec<Spans>,
    members: rustc_hash::FxHashMap<String, Spans>,
}

impl Spans {
    pub(crate) fn of(text: &str) -> Self {
        syntax_tree(text)
            .ok()
            .flatten()
            .map(|node| Self::of_node(span(&node), node))
            .unwrap_or_default()
    }

    fn of_node(key: Range<usize>, node: Node<'_>) -> Self {
        let mut spans = Self {
            key,
            value: span(&node),
            ..Self::default()
        };
        match node {
            Node::Array(array) => {
                spans.items = array
                    .elements
                    .into_iter()
                    .map(|item| Self::of_node(span(&item), item))
                    .collect();
            }
            Node::Object(object) => {
                for property in object.properties {
                    let member = Self::of_node(span(&property.name), property.value);
                    spans
                        .members
                        .entry(property.name.into_string())
                        .or_insert(member);
                }
            }
            _ => {}
        }
        spans
    }

    /// The span at `path`, or at as much of it as the file has.
    pub(crate) fn locate<'a>(
        &self,
        path: impl Iterator<Item = &'a Step>,
        on_key: bool,
    ) -> Range<usize> {
        let mut found = self;
        for step in path {
            let inner = match step {
                Step::Key(key) => found.members.get(key.as_ref()),
                Step::Index(index) => found.items.get(*index),
            };
            let Some(inner) = inner else {
                return found.value.clone();
            };
            found = inner;
        }
        if on_key {
            found.key.clone()
        } else {
            found.value.clone()
        }
    }
}
