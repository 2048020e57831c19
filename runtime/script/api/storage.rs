//! `Storage`

use std::cell::Ref;
use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};

use super::{Arguments, Context, Members, Outcome};
use crate::raw::Binding::Function;
use crate::raw::{Args, meter};
use crate::vm::Vm;
use crate::{Table, Value};
use modloom_mods::{StorageAccess, Transaction};

const KEY_BYTES: usize = 1_024;
const FUEL_PER_WRITE: usize = 300;
const FUEL_PER_KEY: usize = 20;

pub(super) const MEMBERS: Members = &[
    (Function("Storage", "get"), get),
    (Function("Storage", "set"), |context, args| set(context, key(args)?, args.value(1, "the value")?)),
    (Function("Storage", "delete"), |context, args| set(context, key(args)?, Value::Nil)),
    (Function("Storage", "keys"), keys),
];

fn key<'a>(args: &'a Args<'_>) -> Result<&'a str, String> {
    let key = args.bytes(0).filter(|key| key.len() <= KEY_BYTES).and_then(|key| std::str::from_utf8(key).ok());
    key.ok_or_else(|| args.mismatch(0, &format!("a key: a string of at most {KEY_BYTES} bytes of UTF-8")))
}

/// The transaction of the running call. It begins at the call's first use of `Storage`, and ends with the call.
fn transaction<'a>(vm: &'a Vm, storage: &StorageAccess) -> Result<Ref<'a, Transaction>, String> {
    if vm.transaction.borrow().is_none() {
        let begun = meter::wait(|| storage.begin(vm.name()))?;
        vm.transaction.replace(Some(begun));
    }
    Ok(Ref::map(vm.transaction.borrow(), |open| open.as_ref().expect("it has just begun")))
}

fn get(context: &mut Context<'_>, args: &Args<'_>) -> Outcome {
    let key = key(args)?;
    meter::charge(FUEL_PER_KEY);
    let Some(bytes) = transaction(context.vm, &context.scripts.storage)?.get(key) else {
        return Ok(Value::Nil.into());
    };
    let stored: Stored = postcard::from_bytes(&bytes).map_err(|cause| format!("the value is damaged: {cause}"))?;
    let value = Value::from(stored);
    meter::charge(value.bytes() / 4);
    Ok(value.into())
}

fn set(context: &mut Context<'_>, key: &str, value: Value) -> Outcome {
    // A top level may belong to a reload that fails, and that must leave no trace.
    context.in_play()?;
    meter::prepay(FUEL_PER_WRITE + key.len() + value.bytes() / 4)?;
    let encode = |stored: Stored| postcard::to_stdvec(&stored).expect("a vector takes any bytes").into();
    let bytes = (value != Value::Nil).then(|| Stored::try_from(value).map(encode)).transpose()?;
    let limit = context.scripts.program.budget.storage;
    let transaction = transaction(context.vm, &context.scripts.storage)?;
    context.scripts.storage.set(&transaction, key, bytes, limit)?;
    Ok(().into())
}

fn keys(context: &mut Context<'_>, args: &Args<'_>) -> Outcome {
    let prefix = if args.is_nil(0) { "" } else { key(args)? };
    let mut keys = Vec::new();
    transaction(context.vm, &context.scripts.storage)?.visit_keys(prefix, |key| {
        keys.push(Value::from(key));
        meter::charge(FUEL_PER_KEY + key.len() / 4);
        if meter::is_empty() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    Ok(Value::list(keys).into())
}

/// A value on disk, in the postcard format. Files depend on the order of these variants, so new ones go last.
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
                let entries = table.entries.into_iter().map(|(key, value)| Ok((key.try_into()?, value.try_into()?)));
                Self::Table(entries.collect::<Result<_, String>>()?)
            }
            other => return Err(format!("{other} means nothing in another match; for a player, store its `key`")),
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
                let entries = entries.into_iter().map(|(key, value)| (key.into(), value.into())).collect();
                Self::Table(Box::new(Table { entries, ..Table::default() }))
            }
        }
    }
}
