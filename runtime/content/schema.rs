//! JSON Schemas of the files that authors write. They are made from the types that read those
//! files.

use std::collections::BTreeSet;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Map, Value, json};

use crate::definitions::DataFile;
use crate::element::CommonKeys;
use crate::{Effect, MapFile, Registry, json};

/// Returns the schema of a file that is read as `T`.
pub fn of_type<T: JsonSchema>(title: &str) -> String {
    finish(generator().into_root_schema_for::<T>(), title)
}

/// Returns the schema of a map, which knows every kind in the registry.
pub fn of_map(registry: &Registry) -> String {
    finish(
        generator_with_kinds(registry).into_root_schema_for::<MapFile>(),
        "A Modloom map",
    )
}

/// Returns the schema of a file that a map includes.
pub fn of_included_elements(registry: &Registry) -> String {
    let schema = generator_with_kinds(registry).into_root_schema_for::<Included>();
    finish(schema, "Elements that a Modloom map includes")
}

/// Returns the schema of a data file, which knows every table and effect type in the registry.
pub fn of_data(registry: &Registry) -> String {
    let mut generator = generator();
    generator.subschema_for::<Effect>();
    for effect in &registry.effects {
        let schema = tagged((effect.schema)(&mut generator), effect.name);
        if let Value::Array(variants) = &mut generator.definitions_mut()["Effect"]["oneOf"] {
            variants.push(schema);
        }
    }
    let mut tables = Map::new();
    for table in &registry.tables {
        let schema = (table.schema)(&mut generator).to_value();
        make_keys_optional(&schema["additionalProperties"], generator.definitions_mut());
        tables.insert(table.kind.key.into(), schema);
    }

    let mut schema = generator.into_root_schema_for::<DataFile>();
    for path in ["/properties", "/definitions/Tables/properties"] {
        if let Some(Value::Object(properties)) = schema.pointer_mut(path) {
            properties.extend(tables.clone());
        }
    }
    finish(schema, "Modloom definitions and patches")
}

/// Lets the struct that `reference` names, and the structs within it, leave out any key. A patch,
/// or a definition that extends another, gives only some of them.
fn make_keys_optional(reference: &Value, definitions: &mut Map<String, Value>) {
    let mut pending = vec![reference.clone()];
    let mut seen = BTreeSet::new();
    while let Some(schema) = pending.pop() {
        for wrapper in ["allOf", "anyOf"] {
            pending.extend(schema[wrapper].as_array().into_iter().flatten().cloned());
        }
        let Some(name) = schema["$ref"]
            .as_str()
            .and_then(|path| path.rsplit('/').next())
        else {
            continue;
        };
        if !seen.insert(name.to_owned()) {
            continue;
        }
        if let Some(Value::Object(definition)) = definitions.get_mut(name) {
            definition.shift_remove("required");
            if let Some(Value::Object(properties)) = definition.get("properties") {
                pending.extend(properties.values().cloned());
            }
        }
    }
}

/// Lists the keys of a struct, in the order of its fields.
pub fn keys_of<T: JsonSchema>() -> Vec<String> {
    let schema = T::json_schema(&mut generator());
    match schema.get("properties") {
        Some(Value::Object(properties)) => properties.keys().cloned().collect(),
        _ => Vec::new(),
    }
}

/// Lists the values of `type` that the variants of an enum have.
pub(crate) fn tags_of<T: JsonSchema>() -> Vec<String> {
    let schema = T::json_schema(&mut generator());
    let variants = schema
        .get("oneOf")
        .and_then(Value::as_array)
        .into_iter()
        .flatten();
    variants
        .filter_map(|variant| variant["properties"]["type"]["const"].as_str())
        .map(String::from)
        .collect()
}

fn generator() -> SchemaGenerator {
    // Draft 7 is the newest that every editor supports in full.
    SchemaSettings::draft07().into_generator()
}

/// Returns a generator whose `Element` knows which keys belong to which kind.
fn generator_with_kinds(registry: &Registry) -> SchemaGenerator {
    let mut generator = generator();
    generator.subschema_for::<CommonKeys>();
    let common_keys = keys_of::<CommonKeys>();
    let mut names = Vec::new();
    let mut rules = Vec::new();
    for kind in &registry.kinds {
        let own = (kind.schema)(&mut generator).to_value();
        let description = own["description"].as_str().unwrap_or_default();
        names.push(json!({ "const": kind.name, "description": description }));

        let mut allowed: Vec<&str> = common_keys
            .iter()
            .chain(&kind.keys)
            .map(String::as_str)
            .collect();
        allowed.push("$schema");
        let mut then = json!({ "propertyNames": { "enum": allowed } });
        for keyword in ["properties", "required"] {
            if let Some(value) = own.get(keyword) {
                then[keyword] = value.clone();
            }
        }
        rules.push(json!({
            "if": { "required": ["kind"], "properties": { "kind": { "const": kind.name } } },
            "then": then,
        }));
    }
    let element = &mut generator.definitions_mut()["Element"];
    element["properties"]["kind"]["oneOf"] = names.into();
    element["allOf"] = rules.into();
    generator
}

/// Turns the schema of a struct into that of an object with this `type` and no other keys.
fn tagged(schema: Schema, name: &str) -> Value {
    let mut schema = schema.to_value();
    schema["properties"]["type"] = json!({ "type": "string", "const": name });
    schema["additionalProperties"] = false.into();
    let mut required = vec![json!("type")];
    if let Value::Array(own) = schema["required"].take() {
        required.extend(own);
    }
    schema["required"] = required.into();
    schema
}

fn finish(schema: Schema, title: &str) -> String {
    let mut schema = schema.to_value();
    schema["title"] = title.into();
    schema["allowComments"] = true.into();
    schema["allowTrailingCommas"] = true.into();
    for path in ["/properties", "/definitions/Element/properties"] {
        if let Some(Value::Object(properties)) = schema.pointer_mut(path) {
            properties.insert("$schema".into(), json!({ "type": "string" }));
        }
    }
    json::pretty(&schema)
}

/// The contents of an included file: one element, or an array of them.
struct Included;

impl JsonSchema for Included {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Included".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let element = generator.subschema_for::<CommonKeys>();
        json_schema!({ "anyOf": [element, { "type": "array", "items": element }] })
    }
}
