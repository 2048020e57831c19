//! Writes the client's types and its decoder of snapshots from the Rust structs. `project.rs` keeps
//! the file current.

use modloom::view::{Layout, Own, PROTOCOL_VERSION, Snapshot};
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value};

const PREAMBLE: &str = r#"// This file is generated from the Rust structs by `UPDATE_GENERATED=1 cargo test`.

import type { Reader } from "./reader";

/** This is the type that a method of `Reader` returns. */
type Read<Method extends keyof Reader> = ReturnType<Reader[Method]>;
"#;

/// These types are read in several spellings, which their schemas describe, but are always written
/// in one.
const WRITTEN_FORMS: [(&str, &str); 2] = [
    ("Vector", "{ x: number; y: number; z: number }"),
    ("Color", "{ r: number; g: number; b: number; a: number }"),
];

pub fn generated() -> String {
    let mut generator = SchemaSettings::draft07().for_serialize().into_generator();
    generator.subschema_for::<Snapshot>();
    generator.subschema_for::<Own>();
    let messages = modloom::server::protocol_schema();
    let blocks = [
        format!("{PREAMBLE}\nexport const PROTOCOL_VERSION = {PROTOCOL_VERSION};"),
        Types { absent: "null" }.declarations(messages.as_object().unwrap()),
        Types { absent: "undefined" }.declarations(&generator.take_definitions(true)),
        "export type Snapshot = SharedSnapshot & OwnSnapshot;".into(),
        "/** Reads a whole snapshot. An object literal is evaluated in order, which is the order on the wire. */"
            .into(),
    ];
    let decoder = indented(&format!("return {};", reading(Layout::of_snapshot())));
    format!(
        "{}\nexport function readSnapshot(reader: Reader): Snapshot {{\n{decoder}\n}}\n",
        blocks.join("\n\n")
    )
}

struct Types {
    /// What an `Option` without a value is. JSON has `null`, and the decoder gives `undefined`.
    absent: &'static str,
}

impl Types {
    fn declarations(&self, definitions: &Map<String, Value>) -> String {
        let mut declarations = Vec::new();
        for (name, schema) in definitions {
            let written = WRITTEN_FORMS.iter().find(|(spelt, _)| spelt == name);
            let form = written.map_or_else(|| self.of(schema, true), |(_, form)| form.to_string());
            declarations.push(format!("{}export type {name} = {form};", comment(schema)));
        }
        declarations.join("\n\n")
    }

    /// Returns the type of a schema. A key that is left out when it has no value is never null.
    fn of(&self, schema: &Value, may_be_null: bool) -> String {
        let mut parts = Vec::new();
        if let Some(path) = schema["$ref"].as_str() {
            parts.push(path.trim_start_matches("#/definitions/").to_owned());
        }
        for part in schema["allOf"].as_array().into_iter().flatten() {
            parts.push(self.of(part, may_be_null));
        }
        if let Some(variants) = schema["oneOf"].as_array().or(schema["anyOf"].as_array()) {
            parts.push(union(
                variants.iter().map(|variant| self.of(variant, may_be_null)),
            ));
        }
        if !schema["const"].is_null() {
            parts.push(schema["const"].to_string());
        } else if let Some(words) = schema["enum"].as_array() {
            parts.push(union(words.iter().map(Value::to_string)));
        } else if let Some(names) = schema["type"].as_array() {
            parts.push(union(
                names
                    .iter()
                    .map(|name| self.of_json_type(name, schema, may_be_null)),
            ));
        } else if schema["type"].is_string() {
            parts.push(self.of_json_type(&schema["type"], schema, may_be_null));
        }
        match parts.as_slice() {
            [] => "unknown".into(),
            [only] => only.clone(),
            several => several
                .iter()
                .map(|part| format!("({part})"))
                .collect::<Vec<_>>()
                .join(" & "),
        }
    }

    fn of_json_type(&self, name: &Value, schema: &Value, may_be_null: bool) -> String {
        let name = name.as_str().unwrap();
        if name == "null" {
            return if may_be_null {
                self.absent.into()
            } else {
                String::new()
            };
        }
        if let Some(method) = schema["reader"].as_str() {
            return format!("Read<\"{method}\">");
        }
        match name {
            "integer" => "number".into(),
            "array" => self.of_array(schema),
            "object" => self.of_object(schema),
            scalar => scalar.into(),
        }
    }

    fn of_array(&self, schema: &Value) -> String {
        if let Some(items) = schema["items"].as_array() {
            return format!(
                "[{}]",
                items
                    .iter()
                    .map(|item| self.of(item, true))
                    .collect::<Vec<_>>()
                    .join(", ")
            );
        }
        let item = self.of(&schema["items"], true);
        if schema["byId"] == true {
            format!("Map<number, {item}>")
        } else if let Some(length) = schema["maxItems"].as_u64() {
            format!("[{}]", vec![item; length as usize].join(", "))
        } else if item.contains(" | ") {
            format!("({item})[]")
        } else {
            format!("{item}[]")
        }
    }

    fn of_object(&self, schema: &Value) -> String {
        let Some(properties) = schema["properties"].as_object() else {
            return format!(
                "Record<string, {}>",
                self.of(&schema["additionalProperties"], true)
            );
        };
        let mut lines = Vec::new();
        for (key, property) in properties {
            let is_required = schema["required"]
                .as_array()
                .is_some_and(|keys| keys.contains(&key.as_str().into()));
            let mark = if is_required { "" } else { "?" };
            lines.push(format!(
                "{}{key}{mark}: {};",
                comment(property),
                self.of(property, is_required)
            ));
        }
        format!("{{\n{}\n}}", indented(&lines.join("\n")))
    }
}

/// Returns the expression that reads one value.
fn reading(layout: &Layout) -> String {
    match layout {
        Layout::Bool => "reader.boolean()".into(),
        Layout::Byte => "reader.byte()".into(),
        Layout::Unsigned => "reader.unsigned()".into(),
        Layout::Signed => "reader.signed()".into(),
        Layout::Text => "reader.text()".into(),
        Layout::Enum(words) => format!("reader.word({words:?})"),
        Layout::Optional(value) => format!("reader.optional({})", reading_function(value)),
        Layout::List(item) => format!("reader.list({})", reading_function(item)),
        Layout::ById(item) => format!("reader.byId({})", reading_function(item)),
        Layout::Array(length, item) => {
            format!("[{}]", vec![reading(item); usize::from(*length)].join(", "))
        }
        Layout::Struct(fields) => {
            let lines: Vec<String> = fields
                .iter()
                .map(|(key, field)| format!("{key}: {},", reading(field)))
                .collect();
            format!("{{\n{}\n}}", indented(&lines.join("\n")))
        }
        Layout::Quantised(method, _) => format!("reader.{method}()"),
    }
}

fn reading_function(layout: &Layout) -> String {
    if let Layout::Struct(_) = layout {
        format!("() => ({})", reading(layout))
    } else {
        format!("() => {}", reading(layout))
    }
}

fn union(types: impl Iterator<Item = String>) -> String {
    types
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join(" | ")
}

fn comment(schema: &Value) -> String {
    schema["description"]
        .as_str()
        .map(|text| format!("/** {} */\n", text.replace('\n', " ")))
        .unwrap_or_default()
}

fn indented(text: &str) -> String {
    text.lines()
        .map(|line| format!("  {line}"))
        .collect::<Vec<_>>()
        .join("\n")
}
