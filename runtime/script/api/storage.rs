//! `Storage`

use std::cell::Ref;
use std::ops::ControlFlow;

use modloom_mods::{StorageAccess, Transaction};
use serde::{Deserialize, Serialize};

use super::types::lua_types;
use super::{Argument, Arguments, Call, LuaResult};
use crate::raw::meter;
use crate::vm::Vm;
use crate::{Table, Value, lua_api};

const KEY_BYTES: usize = 1_024;
const FUEL_PER_WRITE: usize = 300;
const FUEL_PER_KEY: usize = 20;

/// The key of an entry, or the start of one.
struct Key<'a>(&'a str);

lua_types!(Key<'_>: "string";);

impl<'a> Argument<'a> for Key<'a> {
    fn read(arguments: &mut Arguments<'a>, _: &str) -> LuaResult<Self> {
        let position = arguments.advance();
        match arguments.args.text(position, KEY_BYTES) {
            Some(key) => Ok(Self(key)),
            None => {
                let expected = format!("a key: a string of at most {KEY_BYTES} bytes of UTF-8");
                Err(arguments.args.mismatch(position, &expected))
            }
        }
    }
}

lua_api!(
    /// Returns a copy of a stored value, or nil. The entries are private to the mod, and are
    /// [kept between matches](formats.md#storage).
    #[lua("Storage.get", fuel = FUEL_PER_KEY)]
    fn get(call: &Call, key: Key) -> LuaResult<Value> {
        let Some(bytes) = transaction(call.vm, &call.scripts.storage)?.get(key.0) else {
            return Ok(Value::Nil);
        };
        let stored: Stored = postcard::from_bytes(&bytes)
            .map_err(|cause| format!("the value is damaged: {cause}"))?;
        let value = Value::from(stored);
        meter::charge(value.bytes() / 4);
        Ok(value)
    }

    /// Stores plain data without handles. Nil deletes the entry. It fails at a top level, and past
    /// the mod's limit.
    ///
    /// ```lua
    /// Storage.set(Map.fullId() .. "/" .. player.key, { seconds = 61.5 })
    /// ```
    #[lua("Storage.set", fuel = FUEL_PER_WRITE)]
    fn set(call: &mut Call, key: Key, value: Value) -> LuaResult {
        // A top level may belong to a reload that fails, and that must leave no trace.
        call.check_in_play()?;
        meter::prepay(key.0.len() + value.bytes() / 4)?;
        let mut bytes = None;
        if value != Value::Nil {
            let stored = Stored::try_from(value)?;
            bytes = Some(
                postcard::to_stdvec(&stored)
                    .expect("a vector takes any bytes")
                    .into(),
            );
        }
        let limit = call.scripts.program.budget.storage;
        let transaction = transaction(call.vm, &call.scripts.storage)?;
        call.scripts.storage.set(&transaction, key.0, bytes, limit)
    }

    /// Deletes an entry. It fails at a top level.
    #[lua("Storage.delete", fuel = FUEL_PER_WRITE)]
    fn delete(call: &mut Call, key: Key) -> LuaResult {
        set(call, key, Value::Nil)
    }

    /// Lists the keys that begin with a prefix, or else all keys, in the order of their bytes.
    #[lua("Storage.keys")]
    fn keys(call: &Call, prefix: Option<Key>) -> LuaResult<Vec<String>> {
        let prefix = prefix.map_or("", |Key(prefix)| prefix);
        let mut keys = Vec::new();
        transaction(call.vm, &call.scripts.storage)?.visit_keys(prefix, |key| {
            keys.push(key.to_owned());
            meter::charge(FUEL_PER_KEY + key.len() / 4);
            if meter::is_empty() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        });
        Ok(keys)
    }
);

/// Returns the transaction of the running call. It begins at the call's first use of `Storage`, and
/// ends with the call.
fn transaction<'a>(vm: &'a Vm, storage: &StorageAccess) -> LuaResult<Ref<'a, Transaction>> {
    if vm.transaction.borrow().is_none() {
        let begun = meter::wait(|| storage.begin(vm.name()))?;
        vm.transaction.replace(Some(begun));
    }
    Ok(Ref::map(vm.transaction.borrow(), |open| {
        open.as_ref().expect("the transaction has just begun")
    }))
}

/// A value on disk, in the postcard format. Files depend on the order of these variants, so new
/// ones go last.
#[derive(Serialize, Deserialize)]
enum Stored {
    Bool(bool),
    Number(f64),
    Text(Box<[u8]>),
    Vector([f32; 3]),
    Table(Vec<(Self, Self)>),
}

impl TryFrom<Value> for Stored {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        Ok(match value {
            Value::Bool(value) => Self::Bool(value),
            Value::Number(number) => Self::Number(number),
            Value::Text(text) => Self::Text(text),
            Value::Vector(vector) => Self::Vector(vector.to_array()),
            Value::Table(table) => {
                let entries = table
                    .entries
                    .into_iter()
                    .map(|(key, value)| Ok((key.try_into()?, value.try_into()?)));
                Self::Table(entries.collect::<Result<_, String>>()?)
            }
            other => {
                return Err(format!(
                    "{other} means nothing in another match; for a player, store its `key`"
                ));
            }
        })
    }
}

impl From<Stored> for Value {
    fn from(stored: Stored) -> Self {
        match stored {
            Stored::Bool(value) => Self::Bool(value),
            Stored::Number(number) => Self::Number(number),
            Stored::Text(text) => Self::Text(text),
            Stored::Vector(parts) => Self::Vector(parts.into()),
            Stored::Table(entries) => {
                let entries = entries
                    .into_iter()
                    .map(|(key, value)| (key.into(), value.into()))
                    .collect();
                Self::Table(Box::new(Table {
                    entries,
                    ..Table::default()
                }))
            }
        }
    }
}
