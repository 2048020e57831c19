//! JSON Schemas, made from the types that read the files.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, json_schema};
use serde_json::{Value, json};

use modloom_content::{DataFile, Element, MapFile, json};
use modloom_mods::Manifest;

/// The JSON Schema of each kind of file that authors write, with its file name.
pub fn schemas() -> Vec<(&'static str, String)> {
    vec![
        ("mod.schema.json", schema::<Manifest>("mod.json")),
        ("map.schema.json", schema::<MapFile>("A Modloom map")),
        ("elements.schema.json", schema::<Included>("Elements that a Modloom map includes")),
        ("data.schema.json", schema::<DataFile>("Modloom definitions and patches")),
    ]
}

/// One element, or an array of them.
struct Included;

impl JsonSchema for Included {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Included".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        let element = generator.subschema_for::<Element>();
        json_schema!({ "anyOf": [element, { "type": "array", "items": element }] })
    }
}

pub fn schema<T: JsonSchema>(title: &str) -> String {
    // Draft 7 is the newest that every editor supports in full.
    let mut schema = SchemaSettings::draft07().into_generator().into_root_schema_for::<T>().to_value();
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
