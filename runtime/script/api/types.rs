//! The names that Rust types have in LuaLS, and the classes and aliases behind those names.

use std::collections::BTreeMap;

use modloom_content::{Effect, Name, schema};
use modloom_sim::{
    Button, CharacterId, Entity, Handle, PlayerId, Registry, Status, Tick, VehicleId,
};
use rapier3d::glamx::Vec3;
use schemars::JsonSchema;
use serde_json::{Map, Value as Schema};

use super::arguments::Function;
use super::{DefinitionId, Json, Seconds};
use crate::{Token, Value};

/// A Rust type that has a type in the Lua language server.
pub trait LuaType {
    /// Returns the name of the type, and adds any class that the name stands for.
    fn lua_type(types: &mut Types) -> String;
}

/// Implements [`LuaType`] for types whose name is fixed.
macro_rules! lua_types {
    ($($type:ty: $name:expr;)*) => {$(
        impl $crate::LuaType for $type {
            fn lua_type(_: &mut $crate::Types) -> String {
                $name.into()
            }
        }
    )*};
}

pub(super) use lua_types;

lua_types! {
    (): "nil";
    bool: "boolean";
    f64: "number";
    u32: "integer";
    &str: "string";
    String: "string";
    Name: "string";
    Value: "any";
    Tick: "integer";
    Seconds: "number";
    DefinitionId: "string|integer";
    Function: "function";
    Token: "Handle";
    Handle: "Player|Character|Vehicle";
    Entity: "Vehicle|Character";
    PlayerId: "Player";
    CharacterId: "Character";
    VehicleId: "Vehicle";
    Status: "Status";
}

impl LuaType for Vec3 {
    /// A script may give a vector in three spellings, and always gets a native one.
    fn lua_type(types: &mut Types) -> String {
        if types.is_result {
            "vector".into()
        } else {
            "Vector".into()
        }
    }
}

impl<T: LuaType> LuaType for Option<T> {
    fn lua_type(types: &mut Types) -> String {
        format!("{}?", T::lua_type(types))
    }
}

impl<T: LuaType> LuaType for Vec<T> {
    fn lua_type(types: &mut Types) -> String {
        list_of(&T::lua_type(types))
    }
}

impl<T: JsonSchema> LuaType for Json<T> {
    fn lua_type(types: &mut Types) -> String {
        let root = types.add_definitions(&schema::of_type::<T>(""));
        let wanted = T::schema_name();
        // The schema of a map or a data file may have brought the same type.
        let is_known = types
            .definitions
            .get(&*wanted)
            .is_some_and(|known| known["properties"] == root["properties"]);
        if is_known {
            return types.of_definition(&wanted);
        }
        let name = types.name_for(std::any::type_name::<T>(), &wanted);
        types.definitions.entry(&name).or_insert(root);
        types.of_definition(&name)
    }
}

impl LuaType for Effect {
    fn lua_type(types: &mut Types) -> String {
        Json::<Self>::lua_type(types)
    }
}

/// A table with named fields.
pub(super) struct Class {
    pub doc: String,
    pub fields: Vec<ClassField>,
}

pub(super) struct ClassField {
    pub key: String,
    pub lua_type: String,
    pub doc: String,
}

/// The classes and aliases that the declarations of an API name.
pub struct Types {
    /// Whether the type that is being named is one that scripts get, and not one that they give.
    pub(super) is_result: bool,
    pub(super) classes: BTreeMap<String, Class>,
    pub(super) aliases: BTreeMap<&'static str, String>,
    /// The JSON Schemas of named types.
    definitions: Map<String, Schema>,
    /// The name that each of the host's Rust types has got, by the type's path.
    host_names: BTreeMap<&'static str, String>,
}

impl Types {
    pub(super) fn new(registry: &Registry) -> Self {
        let content = registry.content();
        let aliases = BTreeMap::from([
            (
                "Button",
                one_of(Button::ALL.iter().map(|button| button.name())),
            ),
            (
                "DefinitionKind",
                one_of(content.definition_kinds().map(|kind| kind.key)),
            ),
            ("ElementKind", one_of(content.kind_names())),
            ("Status", one_of(Status::ALL.map(Status::name))),
        ]);
        let mut types = Self {
            is_result: false,
            classes: BTreeMap::new(),
            aliases,
            definitions: Map::new(),
            host_names: BTreeMap::new(),
        };
        // These two schemas know the element kinds and the effects that the host has added.
        types.add_definitions(&schema::of_map(content));
        types.add_definitions(&schema::of_data(content));
        types
    }

    /// Returns the name of a Rust type in Lua. One of the host's gets a number after the name that
    /// it wants, if another type has that.
    fn name_for(&mut self, rust_type: &'static str, wanted: &str) -> String {
        if rust_type.starts_with("modloom_") {
            return wanted.into();
        }
        if let Some(name) = self.host_names.get(rust_type) {
            return name.clone();
        }
        let mut name = wanted.to_owned();
        let mut number = 1;
        while self.is_taken(&name) {
            number += 1;
            name = format!("{wanted}{number}");
        }
        self.host_names.insert(rust_type, name.clone());
        name
    }

    fn is_taken(&self, name: &str) -> bool {
        self.classes.contains_key(name)
            || self.aliases.contains_key(name)
            || self.definitions.contains_key(name)
            || ["Handle", "Player", "Character", "Vehicle"].contains(&name)
    }

    /// Adds a class whose fields are each a key, a type and a doc comment. It returns the name of
    /// the class.
    #[doc(hidden)]
    pub fn add_class(
        &mut self,
        rust_type: &'static str,
        name: &str,
        doc: &str,
        fields: Vec<(&str, String, &str)>,
    ) -> String {
        let mut class = Class {
            doc: doc.trim().into(),
            fields: Vec::new(),
        };
        for (key, lua_type, doc) in fields {
            class.fields.push(ClassField {
                key: key.into(),
                lua_type,
                doc: doc.trim().into(),
            });
        }
        let name = self.name_for(rust_type, name);
        self.classes.insert(name.clone(), class);
        name
    }

    /// Gives a field of a class another type than its schema has.
    pub(super) fn set_field_type(&mut self, class: &str, key: &str, lua_type: &str) {
        let fields = self
            .classes
            .get_mut(class)
            .into_iter()
            .flat_map(|class| &mut class.fields);
        for field in fields.filter(|field| field.key == key) {
            field.lua_type = lua_type.into();
        }
    }

    /// Keeps the definitions of a schema that are not known yet, and returns the schema.
    fn add_definitions(&mut self, text: &str) -> Schema {
        let root: Schema = serde_json::from_str(text).expect("a generated schema is JSON");
        for (name, definition) in root["definitions"].as_object().into_iter().flatten() {
            self.definitions
                .entry(name)
                .or_insert_with(|| definition.clone());
        }
        root
    }

    /// Returns the type of a named schema. An object becomes a class, and anything else is written
    /// out in place.
    pub(super) fn of_definition(&mut self, name: &str) -> String {
        if name == "Vector" || self.classes.contains_key(name) {
            return name.into();
        }
        let definition = self.definitions[name].clone();
        let variants = object_variants(&definition);
        if variants.is_empty() {
            return self.of_schema(&definition);
        }
        // The class is there before its fields are, since one of them may be of this class too.
        self.classes.insert(
            name.into(),
            Class {
                doc: String::new(),
                fields: Vec::new(),
            },
        );
        let fields = self.fields_of(&definition, &variants);
        self.classes.insert(
            name.into(),
            Class {
                doc: description(&definition),
                fields,
            },
        );
        name.into()
    }

    /// Lists every key of some variants of an object. A key that several of them have gets all
    /// their types.
    fn fields_of(&mut self, object: &Schema, variants: &[&Schema]) -> Vec<ClassField> {
        let mut schemas_by_key = indexmap::IndexMap::<&str, Vec<&Schema>>::new();
        for variant in variants {
            for (key, schema) in variant["properties"].as_object().into_iter().flatten() {
                schemas_by_key.entry(key).or_default().push(schema);
            }
        }
        schemas_by_key.shift_remove("$schema");

        let mut fields = Vec::new();
        for (key, schemas) in schemas_by_key {
            let mut lua_type = union(schemas.iter().map(|schema| self.of_schema(schema)));
            if !requires(object, key) && !variants.iter().all(|variant| requires(variant, key)) {
                lua_type.push('?');
            }
            // A key that means different things in different variants gets no comment.
            let doc = description(schemas[0]);
            let is_agreed = schemas.iter().all(|schema| description(schema) == doc);
            fields.push(ClassField {
                key: key.into(),
                lua_type,
                doc: if is_agreed { doc } else { String::new() },
            });
        }
        fields
    }

    fn of_schema(&mut self, schema: &Schema) -> String {
        if let Some(name) = schema["$ref"]
            .as_str()
            .and_then(|path| path.strip_prefix("#/definitions/"))
        {
            return self.of_definition(name);
        }
        if !schema["const"].is_null() {
            return schema["const"].to_string();
        }
        if let Some(values) = schema["enum"].as_array() {
            return union(
                values
                    .iter()
                    .filter(|value| !value.is_null())
                    .map(Schema::to_string),
            );
        }
        for keyword in ["oneOf", "anyOf", "allOf"] {
            if let Some(variants) = schema[keyword].as_array() {
                return union(variants.iter().map(|variant| self.of_schema(variant)));
            }
        }
        match &schema["type"] {
            Schema::String(name) => self.of_json_type(name, schema),
            Schema::Array(names) => union(
                names
                    .iter()
                    .filter_map(Schema::as_str)
                    .map(|name| self.of_json_type(name, schema)),
            ),
            _ => "any".into(),
        }
    }

    fn of_json_type(&mut self, name: &str, schema: &Schema) -> String {
        match name {
            // A key that may be null is not required, and its type gets a `?` for that.
            "null" => String::new(),
            "array" => list_of(&self.of_schema(&schema["items"])),
            "object" if schema["properties"].is_object() => {
                let fields = self.fields_of(schema, &[schema]);
                let fields: Vec<String> = fields
                    .iter()
                    .map(|field| format!("{}: {}", field.key, field.lua_type))
                    .collect();
                format!("{{ {} }}", fields.join(", "))
            }
            "object" => format!(
                "table<string, {}>",
                self.of_schema(&schema["additionalProperties"])
            ),
            scalar => scalar.into(),
        }
    }
}

/// Lists the objects that a schema is made of: the schema itself, the variants of an enum, or the
/// kinds of element.
fn object_variants(schema: &Schema) -> Vec<&Schema> {
    let list = |keyword: &str| schema[keyword].as_array().into_iter().flatten();
    let mut variants = vec![schema];
    variants.extend(list("oneOf"));
    variants.extend(list("allOf").map(|rule| &rule["then"]));
    variants.retain(|variant| variant["properties"].is_object());
    variants
}

fn requires(object: &Schema, key: &str) -> bool {
    object["required"]
        .as_array()
        .is_some_and(|keys| keys.contains(&key.into()))
}

fn description(schema: &Schema) -> String {
    schema["description"]
        .as_str()
        .unwrap_or_default()
        .replace('\n', " ")
}

/// Joins types with `|`, and leaves out repeats.
fn union(types: impl Iterator<Item = String>) -> String {
    let mut parts = indexmap::IndexSet::new();
    for lua_type in types.filter(|lua_type| !lua_type.is_empty()) {
        if lua_type.contains(['{', '(', '<']) {
            parts.insert(lua_type);
        } else {
            parts.extend(lua_type.split('|').map(String::from));
        }
    }
    Vec::from_iter(parts).join("|")
}

fn one_of<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    union(words.into_iter().map(|word| format!("\"{word}\"")))
}

fn list_of(item: &str) -> String {
    if item.contains(['|', '?']) && !item.ends_with(")[]") {
        format!("({item})[]")
    } else {
        format!("{item}[]")
    }
}
