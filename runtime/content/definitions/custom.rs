//! Tables of definitions that the host program adds.

use std::collections::BTreeMap;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::Value;

use super::{DefinitionKind, Definitions, Extending};
use crate::{AnyValue, Data, Name, Problem, json, schema, unknown};

/// One definition in a table that the host program adds. Mods define, extend and patch these as
/// they do vehicles.
///
/// The fields of the type are the keys of a definition, and their doc comments go into the schema.
/// The default value stands in for a definition that has a fault, so that what refers to it is not
/// reported as well.
pub trait Definition: Data + JsonSchema + Default {
    /// The table's key in a data file, such as `crops`.
    const KEY: &'static str;
    /// What one definition is called in a message, such as `crop`.
    const NOUN: &'static str;

    /// Checks the definition's numbers, and that the definitions which it names exist.
    fn check(&self, _definitions: &Definitions) -> Result<(), Problem> {
        Ok(())
    }
}

/// A registered table of [`Definition`]s, whose type is no longer known.
#[derive(Clone, Debug)]
pub(crate) struct ErasedTable {
    pub kind: DefinitionKind,
    /// The keys that a definition may have.
    known_keys: Vec<String>,
    read_typed: fn(&Value) -> Result<AnyValue, Problem>,
    pub default: fn() -> AnyValue,
    pub check: fn(&str, &Definitions) -> Result<(), Problem>,
    pub schema: fn(&mut SchemaGenerator) -> Schema,
}

impl ErasedTable {
    pub fn of<T: Definition>() -> Self {
        Self {
            kind: DefinitionKind {
                key: T::KEY,
                noun: T::NOUN,
            },
            known_keys: schema::keys_of::<T>(),
            read_typed: |value| Ok(AnyValue::new(T::KEY, json::read_strictly::<T>(value)?)),
            default: || AnyValue::new(T::KEY, T::default()),
            check: |id, definitions| definitions.get::<T>(id)?.check(definitions),
            schema: BTreeMap::<String, Extending<T>>::json_schema,
        }
    }

    /// Reads one definition of the table.
    pub fn read(&self, value: &Value) -> Result<AnyValue, Problem> {
        if let Value::Object(object) = value {
            json::check_keys(object, &self.known_keys)?;
        }
        (self.read_typed)(value)
    }
}

impl Definitions {
    /// Finds a definition in a table that the host program has added.
    pub fn get<T: Definition>(&self, id: &str) -> Result<&T, Problem> {
        let found = self
            .custom
            .get(T::KEY)
            .and_then(|table| table.get(id)?.get(T::KEY));
        found.ok_or_else(|| unknown(T::NOUN, id, self.all::<T>().map(|(id, _)| id)))
    }

    /// Lists the definitions of such a table, in the order of their ids.
    pub fn all<T: Definition>(&self) -> impl Iterator<Item = (&Name, &T)> {
        let table = self.custom.get(T::KEY).into_iter().flatten();
        table.filter_map(|(id, value)| Some((id, value.get(T::KEY)?)))
    }
}
