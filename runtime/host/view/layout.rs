//! The binary layout of a snapshot, as data. It is derived from the structs, so it cannot differ
//! from what they write.
//!
//! The client's decoder is generated from it. A recording keeps the layout that it was made with,
//! so that its snapshots can be converted after fields have come or gone.

use std::sync::LazyLock;

use postcard::take_from_bytes;
use schemars::generate::SchemaSettings;
use serde::{Deserialize, Serialize};
use serde_json::Value as Schema;

use super::{Own, Snapshot};

/// The most that a converted snapshot may take. Real ones take a few kilobytes.
const MOST_CONVERTED_BYTES: usize = 16 << 20;

/// How one value is written in the postcard format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Layout {
    /// One byte that is 0 or 1.
    Bool,
    /// One byte.
    Byte,
    /// A varint.
    Unsigned,
    /// A zigzag varint.
    Signed,
    /// A length, and that many bytes of UTF-8.
    Text,
    /// A varint that is the place of one of these words.
    Enum(Vec<String>),
    /// The byte 0, or the byte 1 and a value.
    Optional(Box<Self>),
    /// A length, and that many values.
    List(Box<Self>),
    /// A list whose values each have an `id`.
    ById(Box<Self>),
    /// This many values.
    Array(u8, Box<Self>),
    /// The named fields, in order.
    Struct(Vec<(String, Self)>),
    /// A value in a unit of its own, with the name of the method of the client's `Reader` that
    /// reads it.
    Quantised(String, Box<Self>),
}

impl Layout {
    /// The layout of a whole snapshot: the fields of [`Snapshot`], and then those of [`Own`].
    pub fn of_snapshot() -> &'static Self {
        static LAYOUT: LazyLock<Layout> = LazyLock::new(|| {
            let mut settings = SchemaSettings::draft07().for_serialize();
            settings.inline_subschemas = true;
            let mut generator = settings.into_generator();
            let mut fields = fields_of(generator.root_schema_for::<Snapshot>().as_value());
            fields.append(&mut fields_of(
                generator.root_schema_for::<Own>().as_value(),
            ));
            Layout::Struct(fields)
        });
        &LAYOUT
    }

    fn of(schema: &Schema) -> Self {
        if schema["anyOf"][1]["type"] == "null" {
            return Self::Optional(Box::new(Self::of(&schema["anyOf"][0])));
        }
        if schema["type"][1] == "null" {
            let mut present = schema.clone();
            present["type"] = schema["type"][0].clone();
            return Self::Optional(Box::new(Self::of(&present)));
        }
        let plain = Self::of_plain(schema);
        match schema["reader"].as_str() {
            Some(reader) => Self::Quantised(reader.into(), Box::new(plain)),
            None => plain,
        }
    }

    fn of_plain(schema: &Schema) -> Self {
        if let Some(variants) = schema["oneOf"].as_array() {
            let word = |variant: &Schema| {
                variant["const"]
                    .as_str()
                    .expect("a snapshot's enums have no data")
                    .into()
            };
            return Self::Enum(variants.iter().map(word).collect());
        }
        let item = || Box::new(Self::of(&schema["items"]));
        let format = schema["format"].as_str().unwrap_or_default();
        match schema["type"].as_str().unwrap_or_default() {
            "boolean" => Self::Bool,
            "integer" if format == "uint8" || format == "int8" => Self::Byte,
            "integer" if format.starts_with('u') => Self::Unsigned,
            "integer" => Self::Signed,
            "string" if schema["enum"].is_null() => Self::Text,
            "array" if schema["byId"] == true => Self::ById(item()),
            "array" => match schema["maxItems"].as_u64() {
                Some(length) => Self::Array(length as u8, item()),
                None => Self::List(item()),
            },
            "object" if schema["properties"].is_object() => Self::Struct(fields_of(schema)),
            _ => panic!(
                "a snapshot holds whole numbers, text, documented enums, lists and structs, and not {schema}"
            ),
        }
    }

    /// Converts bytes of the layout `old` to this one, unless they are damaged or grow too large.
    ///
    /// Fields are matched by name, and words of an enum too. What is new, or has changed its type,
    /// becomes zero or empty. An array or a quantised value that has changed in any way counts as
    /// having changed its type.
    pub(crate) fn convert_from(&self, old: &Self, mut bytes: &[u8]) -> Option<Vec<u8>> {
        let mut converted = Vec::with_capacity(bytes.len());
        old.convert(self, &mut bytes, &mut converted)?;
        Some(converted)
    }

    /// Reads one value of this layout from the front of `input`, and writes it in the layout `new`.
    fn convert(&self, new: &Self, input: &mut &[u8], output: &mut Vec<u8>) -> Option<()> {
        match (self, new) {
            _ if self == new => output.extend_from_slice(self.take(input)?),
            (Self::Struct(old_fields), Self::Struct(new_fields)) => {
                let mut values = Vec::new();
                for (_, layout) in old_fields {
                    values.push(layout.take(input)?);
                }
                for (name, new) in new_fields {
                    match old_fields.iter().position(|(old_name, _)| old_name == name) {
                        Some(place) => {
                            old_fields[place]
                                .1
                                .convert(new, &mut values[place], output)?
                        }
                        None => new.write_zero(output),
                    }
                }
            }
            (Self::Optional(old), Self::Optional(new))
            | (Self::List(old) | Self::ById(old), Self::List(new) | Self::ById(new)) => {
                let count = read_varint(input)?;
                write_varint(count, output);
                for _ in 0..count {
                    old.convert(new, &mut old.take(input)?, output)?;
                    if output.len() > MOST_CONVERTED_BYTES {
                        return None;
                    }
                }
            }
            (Self::Enum(old_words), Self::Enum(new_words)) => {
                let word = old_words.get(read_varint(input)? as usize)?;
                write_varint(
                    new_words
                        .iter()
                        .position(|other| other == word)
                        .unwrap_or(0) as u64,
                    output,
                );
            }
            _ => {
                self.take(input)?;
                new.write_zero(output);
            }
        }
        Some(())
    }

    /// Takes the bytes of one value from the front of `input`.
    fn take<'a>(&self, input: &mut &'a [u8]) -> Option<&'a [u8]> {
        let start = *input;
        match self {
            Self::Bool | Self::Byte => *input = input.get(1..)?,
            Self::Unsigned | Self::Signed | Self::Enum(_) => {
                read_varint(input)?;
            }
            Self::Text => {
                let length = read_varint(input)?;
                *input = input.get(usize::try_from(length).ok()?..)?;
            }
            Self::Optional(item) | Self::List(item) | Self::ById(item) => {
                for _ in 0..read_varint(input)? {
                    item.take(input)?;
                }
            }
            Self::Array(length, item) => {
                for _ in 0..*length {
                    item.take(input)?;
                }
            }
            Self::Struct(fields) => {
                for (_, field) in fields {
                    field.take(input)?;
                }
            }
            Self::Quantised(_, plain) => {
                plain.take(input)?;
            }
        }
        // A value without bytes is refused, or else a list of them could loop without reading
        // input.
        let length = start.len() - input.len();
        if length == 0 {
            return None;
        }
        Some(&start[..length])
    }

    fn write_zero(&self, output: &mut Vec<u8>) {
        match self {
            Self::Array(length, item) => {
                for _ in 0..*length {
                    item.write_zero(output);
                }
            }
            Self::Struct(fields) => {
                for (_, field) in fields {
                    field.write_zero(output);
                }
            }
            Self::Quantised(_, plain) => plain.write_zero(output),
            Self::Bool
            | Self::Byte
            | Self::Unsigned
            | Self::Signed
            | Self::Text
            | Self::Enum(_)
            | Self::Optional(_)
            | Self::List(_)
            | Self::ById(_) => output.push(0),
        }
    }
}

fn fields_of(schema: &Schema) -> Vec<(String, Layout)> {
    let properties = schema["properties"].as_object().into_iter().flatten();
    properties
        .map(|(name, field)| (name.clone(), Layout::of(field)))
        .collect()
}

fn read_varint(input: &mut &[u8]) -> Option<u64> {
    let (number, rest) = take_from_bytes(input).ok()?;
    *input = rest;
    Some(number)
}

fn write_varint(number: u64, output: &mut Vec<u8>) {
    postcard::to_io(&number, output).expect("a vector takes any bytes");
}
