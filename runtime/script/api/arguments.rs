//! Reading arguments, with errors that say what was expected.

use rapier3d::glamx::Vec3;
use serde::de::DeserializeOwned;

use crate::Value;
use crate::raw::{Args, meter};
use crate::value::TokenKind;
use crate::vm::Vm;
use modloom_content::{Name, Origin, json, limits, unknown, within};
use modloom_sim::{CharacterId, Handle, PlayerId, VehicleId};

/// The most that a table of options, an element or a HUD entry may come to as a copy, in bytes.
const TABLE_BYTES: usize = 4 * limits::MIB;

/// A type that a plain value can be read as.
pub trait FromValue: Sized {
    const EXPECTED: &'static str;

    fn from_value(value: &Value) -> Option<Self>;
}

macro_rules! from_value {
    ($($type:ty, $expected:literal: $value:ident => $read:expr;)*) => {$(
        impl FromValue for $type {
            const EXPECTED: &'static str = $expected;

            #[inline]
            fn from_value($value: &Value) -> Option<Self> {
                $read
            }
        }
    )*};
}

from_value! {
    bool, "true or false": value => if let Value::Bool(value) = value { Some(*value) } else { None };
    f64, "a finite number": value => value.as_number().filter(|number| number.is_finite());
    u32, "a whole number that is not negative": value => {
        value.as_number().filter(|number| number.fract() == 0.0).and_then(|number| Self::try_from(number as i64).ok())
    };
    Name, "a string of at most 256 bytes": value => value.as_str().filter(|text| text.len() <= limits::ID_BYTES).map(Into::into);
    DefinitionId, "an id": value => {
        Name::from_value(value).or_else(|| Some(u32::from_value(value)?.to_string().into())).map(Self)
    };
    Vec3, "a vector of finite numbers: vector.create(0, 2, 0), {x = 0, y = 2, z = 0} or {0, 2, 0}": value => {
        let parts = |x: &Value, y: &Value, z: &Value| Some(Self::new(x.as_number()? as f32, y.as_number()? as f32, z.as_number()? as f32));
        let vector = match value {
            Value::Vector(vector) => Some(*vector),
            Value::Table(table) if table.entries.len() == 3 => match table.items() {
                Some(items) => parts(items[0], items[1], items[2]),
                None => parts(value.get("x"), value.get("y"), value.get("z")),
            },
            _ => None,
        };
        vector.filter(|vector| vector.is_finite())
    };
    Handle, "a player, a character or a vehicle": value => value.as_handle();
    PlayerId, "a player": value => if let Handle::Player(id) = value.as_handle()? { Some(id) } else { None };
    CharacterId, "a character": value => if let Handle::Character(id) = value.as_handle()? { Some(id) } else { None };
    VehicleId, "a vehicle": value => if let Handle::Vehicle(id) = value.as_handle()? { Some(id) } else { None };
}

/// The id of a definition. An integer means the id with those digits.
pub struct DefinitionId(pub Name);

impl<T: FromValue> FromValue for Option<T> {
    const EXPECTED: &'static str = T::EXPECTED;

    fn from_value(value: &Value) -> Option<Self> {
        if *value == Value::Nil { Some(None) } else { T::from_value(value).map(Some) }
    }
}

/// A table of named options.
pub struct Options(Value);

impl Options {
    pub fn get<T: FromValue>(&self, key: &str) -> Result<T, String> {
        let value = self.0.get(key);
        T::from_value(value).ok_or_else(|| format!("expected {} for `{key}`, found {}", T::EXPECTED, value.describe()))
    }

    pub fn value(&self, key: &str) -> &Value {
        self.0.get(key)
    }
}

/// Typed access to a native call's arguments, counted from 0.
pub trait Arguments {
    fn mismatch(&self, at: usize, expected: &str) -> String;
    fn get<T: FromValue>(&self, at: usize) -> Result<T, String>;
    /// The id of the handle that a method or a field belongs to.
    fn own_id(&self, kind: TokenKind) -> Result<u64, String>;
    /// A name or an id.
    fn name(&self, at: usize) -> Result<&str, String>;
    fn definition_id(&self, at: usize) -> Result<Name, String>;
    fn seconds(&self, at: usize) -> Result<f64, String>;
    fn table(&self, at: usize) -> Result<Value, String>;
    /// A table, or nothing, that has only these keys.
    fn options(&self, at: usize, keys: &[&str]) -> Result<Options, String>;
    /// A table in the shape of some JSON, and roughly its size in bytes.
    fn typed<T: DeserializeOwned>(&self, at: usize) -> Result<(T, usize), String>;
    /// The line that makes this call, as the origin of what it writes.
    fn origin(&self, vm: &Vm) -> Result<Origin, String>;
}

impl Arguments for Args<'_> {
    #[cold]
    fn mismatch(&self, at: usize, expected: &str) -> String {
        let found = self.scalar(at).map_or_else(|kind| format!("a {kind}"), |value| value.describe());
        format!("expected {expected}, found {found}")
    }

    #[inline]
    fn get<T: FromValue>(&self, at: usize) -> Result<T, String> {
        if self.bytes(at).is_some_and(|text| text.len() > limits::ID_BYTES) {
            return Err(self.mismatch(at, T::EXPECTED));
        }
        let value = self.scalar(at).ok().or_else(|| self.value_up_to(at, "", TABLE_BYTES).ok());
        value.as_ref().and_then(T::from_value).ok_or_else(|| self.mismatch(at, T::EXPECTED))
    }

    #[inline]
    fn own_id(&self, kind: TokenKind) -> Result<u64, String> {
        let own = self.token(0).filter(|token| token.kind == kind);
        own.map(|token| token.id).ok_or_else(|| format!("expected a {} to call it on; write `:` for `.`", kind.name()))
    }

    fn name(&self, at: usize) -> Result<&str, String> {
        let bytes = self.bytes(at).filter(|bytes| bytes.len() <= limits::ID_BYTES);
        bytes.and_then(|bytes| std::str::from_utf8(bytes).ok()).ok_or_else(|| self.mismatch(at, Name::EXPECTED))
    }

    fn definition_id(&self, at: usize) -> Result<Name, String> {
        self.get(at).map(|DefinitionId(id)| id)
    }

    fn seconds(&self, at: usize) -> Result<f64, String> {
        let seconds = self.get(at)?;
        within("the time in seconds", seconds, 0.0..=limits::SECONDS)?;
        Ok(seconds)
    }

    fn table(&self, at: usize) -> Result<Value, String> {
        if self.scalar(at) != Err("table") {
            return Err(self.mismatch(at, "a table"));
        }
        self.value_up_to(at, "the table", TABLE_BYTES)
    }

    fn options(&self, at: usize, keys: &[&str]) -> Result<Options, String> {
        let table = if self.is_nil(at) { Value::Nil } else { self.table(at)? };
        match table.entries().iter().find(|(key, _)| key.as_str().is_none_or(|key| !keys.contains(&key))) {
            Some((key, _)) => Err(unknown("key", &key.to_string(), keys).into()),
            None => Ok(Options(table)),
        }
    }

    fn typed<T: DeserializeOwned>(&self, at: usize) -> Result<(T, usize), String> {
        let table = self.table(at)?;
        meter::prepay(table.bytes() / 4)?;
        Ok((json::read(&table.to_content()?)?, table.bytes()))
    }

    fn origin(&self, vm: &Vm) -> Result<Origin, String> {
        let place = self.caller().and_then(|frame| vm.source_at(&frame.chunk, frame.line));
        let (chunk, line) = place.ok_or("call it from a function of your own, so that errors have a place")?;
        Ok(Origin::Script(chunk.source.clone(), line))
    }
}
