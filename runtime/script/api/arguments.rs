//! Reading arguments as Rust types, with errors that say what was expected.

use modloom_content::{Effect, Name, Origin, json, limits, within};
use modloom_sim::{CharacterId, Handle, PlayerId, Status, VehicleId};
use rapier3d::glamx::Vec3;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{LuaResult, LuaType};
use crate::Value;
use crate::raw::meter::Frame;
use crate::raw::{Args, Reference, meter};
use crate::vm::Vm;

/// The most that a table of options, an element or a HUD entry may come to as a copy, in bytes.
const TABLE_BYTES: usize = 4 * limits::MIB;
/// How many bytes of a table one unit of fuel reads as JSON.
const JSON_BYTES_PER_FUEL: usize = 4;

/// A type that a parameter of a declared function can have.
///
/// These are `bool`, `f64`, `u32`, `&str` and `Name` (both up to 256 bytes), `String`, `Vec3`, the
/// ids of players, characters and vehicles, `Handle`, [`Seconds`], [`DefinitionId`], [`Json`],
/// [`Value`], a table that [`lua_table!`](crate::lua_table) declares, and an `Option` of any of
/// those.
pub trait Argument<'a>: LuaType + Sized {
    /// Reads the next argument. An error calls it `name`.
    #[doc(hidden)]
    fn read(arguments: &mut Arguments<'a>, name: &str) -> LuaResult<Self>;
}

/// The arguments of a call that have not been read yet.
#[doc(hidden)]
pub struct Arguments<'a> {
    pub(super) args: &'a Args<'a>,
    pub(super) position: usize,
}

impl<'a> Arguments<'a> {
    #[inline]
    pub(crate) fn new(args: &'a Args<'a>) -> Self {
        Self { args, position: 0 }
    }

    /// Reads the next argument.
    #[inline]
    pub fn read<T: Argument<'a>>(&mut self, name: &str) -> LuaResult<T> {
        T::read(self, name)
    }

    /// Moves past the next argument, and returns its position.
    #[inline]
    pub(super) fn advance(&mut self) -> usize {
        self.position += 1;
        self.position - 1
    }

    /// Reads the next argument as a table.
    pub fn table(&mut self) -> LuaResult<Value> {
        self.args.table(self.advance())
    }

    /// Reads the next argument as a table, and pays for turning it into JSON. It also returns
    /// roughly the size of the table, in bytes.
    fn json(&mut self) -> LuaResult<(serde_json::Value, usize)> {
        let table = self.table()?;
        let bytes = table.bytes();
        meter::prepay(bytes / JSON_BYTES_PER_FUEL)?;
        Ok((table.to_content()?, bytes))
    }
}

impl Args<'_> {
    /// Returns the error for an argument of the wrong type.
    #[cold]
    pub(crate) fn mismatch(&self, position: usize, expected: &str) -> String {
        match self.scalar(position) {
            Ok(value) => format!("expected {expected}, found {}", value.describe()),
            Err(type_name) => format!("expected {expected}, found a {type_name}"),
        }
    }

    #[inline]
    pub(crate) fn get<T: FromValue>(&self, position: usize) -> LuaResult<T> {
        // No such type takes a long string, so there is no need to copy one.
        if self
            .bytes(position)
            .is_some_and(|text| text.len() > limits::ID_BYTES)
        {
            return Err(self.mismatch(position, T::EXPECTED));
        }
        let value = self
            .scalar(position)
            .ok()
            .or_else(|| self.value_up_to(position, "", TABLE_BYTES).ok());
        value
            .as_ref()
            .and_then(T::from_value)
            .ok_or_else(|| self.mismatch(position, T::EXPECTED))
    }

    /// Returns a string of UTF-8 with at most `most_bytes`.
    pub(crate) fn text(&self, position: usize, most_bytes: usize) -> Option<&str> {
        let bytes = self
            .bytes(position)
            .filter(|bytes| bytes.len() <= most_bytes)?;
        std::str::from_utf8(bytes).ok()
    }

    /// Returns a name or an id.
    pub(crate) fn name(&self, position: usize) -> LuaResult<&str> {
        self.text(position, limits::ID_BYTES)
            .ok_or_else(|| self.mismatch(position, Name::EXPECTED))
    }

    pub(crate) fn table(&self, position: usize) -> LuaResult<Value> {
        if !self.is_table(position) {
            return Err(self.mismatch(position, "a table"));
        }
        self.value_up_to(position, "the table", TABLE_BYTES)
    }

    /// Returns the line that makes this call, as the origin of what it writes.
    pub(crate) fn origin(&self, vm: &Vm) -> LuaResult<Origin> {
        let place = self
            .caller()
            .and_then(|frame| vm.source_at(&frame.chunk, frame.line));
        let (chunk, line) =
            place.ok_or("call it from a function of your own, so that errors have a place")?;
        Ok(Origin::Script(chunk.source.clone(), line))
    }
}

/// A type that a field of a [`lua_table!`](crate::lua_table) can have.
pub trait FromValue: Sized {
    /// What an error says was expected, such as `a finite number`.
    const EXPECTED: &'static str;

    /// Converts a value, if it is of this type.
    fn from_value(value: &Value) -> Option<Self>;
}

/// Implements [`FromValue`] for each type with a function that converts a value.
macro_rules! from_value {
    ($($type:ty, $expected:literal, $convert:expr;)*) => {$(
        impl FromValue for $type {
            const EXPECTED: &'static str = $expected;

            #[inline]
            fn from_value(value: &Value) -> Option<Self> {
                let convert: fn(&Value) -> Option<Self> = $convert;
                convert(value)
            }
        }
    )*};
}

from_value! {
    bool, "true or false", Value::as_bool;
    f64, "a finite number", |value| value.as_number().filter(|number| number.is_finite());
    u32, "a whole number that is not negative", whole_number;
    Name, "a string of at most 256 bytes", short_text;
    String, "a string", |value| value.as_str().map(String::from);
    DefinitionId, "an id", definition_id;
    Vec3, "a vector of finite numbers: vector.create(0, 2, 0), {x = 0, y = 2, z = 0} or {0, 2, 0}", vector;
    Handle, "a player, a character or a vehicle", Value::as_handle;
    PlayerId, "a player", |value| value.as_handle()?.player();
    CharacterId, "a character", |value| value.as_handle()?.character();
    VehicleId, "a vehicle", |value| value.as_handle()?.vehicle();
}

impl<T: FromValue> FromValue for Option<T> {
    const EXPECTED: &'static str = T::EXPECTED;

    fn from_value(value: &Value) -> Option<Self> {
        if *value == Value::Nil {
            Some(None)
        } else {
            T::from_value(value).map(Some)
        }
    }
}

fn whole_number(value: &Value) -> Option<u32> {
    let number = value.as_number().filter(|number| number.fract() == 0.0)?;
    u32::try_from(number as i64).ok()
}

fn short_text(value: &Value) -> Option<Name> {
    value
        .as_str()
        .filter(|text| text.len() <= limits::ID_BYTES)
        .map(Name::from)
}

fn definition_id(value: &Value) -> Option<DefinitionId> {
    match whole_number(value) {
        Some(number) => Some(DefinitionId(number.to_string().into())),
        None => short_text(value).map(DefinitionId),
    }
}

fn vector(value: &Value) -> Option<Vec3> {
    let vector = match value {
        Value::Vector(vector) => *vector,
        Value::Table(table) if table.entries.len() == 3 => {
            let axes = table
                .items()
                .unwrap_or_else(|| vec![value.get("x"), value.get("y"), value.get("z")]);
            let coordinate = |axis: usize| axes[axis].as_number().map(|number| number as f32);
            Vec3::new(coordinate(0)?, coordinate(1)?, coordinate(2)?)
        }
        _ => return None,
    };
    vector.is_finite().then_some(vector)
}

/// Lets each type be an argument, which is read through [`FromValue`].
macro_rules! plain_arguments {
    ($($type:ty),*) => {$(
        impl Argument<'_> for $type {
            #[inline]
            fn read(arguments: &mut Arguments<'_>, _: &str) -> LuaResult<Self> {
                arguments.args.get(arguments.advance())
            }
        }
    )*};
}

plain_arguments!(bool, f64, u32, Vec3);

impl Argument<'_> for Name {
    fn read(arguments: &mut Arguments<'_>, name: &str) -> LuaResult<Self> {
        arguments.read::<&str>(name).map(Self::from)
    }
}

impl Argument<'_> for DefinitionId {
    fn read(arguments: &mut Arguments<'_>, _: &str) -> LuaResult<Self> {
        let position = arguments.advance();
        match arguments.args.text(position, limits::ID_BYTES) {
            Some(id) => Ok(Self(id.into())),
            None => arguments.args.get(position),
        }
    }
}

/// Lets each type of handle be an argument. Handles are read without a copy, since fields are read
/// so often.
macro_rules! handle_arguments {
    ($($type:ty: $convert:expr),*) => {$(
        impl Argument<'_> for $type {
            #[inline]
            fn read(arguments: &mut Arguments<'_>, _: &str) -> LuaResult<Self> {
                let position = arguments.advance();
                let handle = arguments.args.token(position).and_then(|token| token.handle());
                handle.and_then($convert).ok_or_else(|| arguments.args.mismatch(position, Self::EXPECTED))
            }
        }
    )*};
}

handle_arguments!(Handle: Some, PlayerId: Handle::player, CharacterId: Handle::character, VehicleId: Handle::vehicle);

impl<'a, T: Argument<'a>> Argument<'a> for Option<T> {
    #[inline]
    fn read(arguments: &mut Arguments<'a>, name: &str) -> LuaResult<Self> {
        if arguments.args.is_nil(arguments.position) {
            arguments.advance();
            return Ok(None);
        }
        T::read(arguments, name).map(Some)
    }
}

impl<'a> Argument<'a> for &'a str {
    fn read(arguments: &mut Arguments<'a>, _: &str) -> LuaResult<Self> {
        arguments.args.name(arguments.advance())
    }
}

impl Argument<'_> for String {
    fn read(arguments: &mut Arguments<'_>, _: &str) -> LuaResult<Self> {
        let position = arguments.advance();
        let value = arguments.args.scalar(position).unwrap_or_default();
        Self::from_value(&value).ok_or_else(|| arguments.args.mismatch(position, Self::EXPECTED))
    }
}

impl Argument<'_> for Value {
    fn read(arguments: &mut Arguments<'_>, name: &str) -> LuaResult<Self> {
        arguments.args.value(arguments.advance(), name)
    }
}

impl Argument<'_> for Status {
    fn read(arguments: &mut Arguments<'_>, name: &str) -> LuaResult<Self> {
        let text: &str = arguments.read(name)?;
        Ok(json::read(&text.into())?)
    }
}

/// The id of a definition. An integer means the id with those digits.
#[derive(Clone, Debug)]
pub struct DefinitionId(pub Name);

impl From<DefinitionId> for Value {
    fn from(DefinitionId(id): DefinitionId) -> Self {
        id.into()
    }
}

/// A length of time in seconds, which is not negative and is within the runtime's limit.
#[derive(Clone, Copy, Debug)]
pub struct Seconds(pub f64);

impl Argument<'_> for Seconds {
    fn read(arguments: &mut Arguments<'_>, name: &str) -> LuaResult<Self> {
        let seconds = arguments.read(name)?;
        within("the time in seconds", seconds, 0.0..=limits::SECONDS)?;
        Ok(Self(seconds))
    }
}

/// A table that has the shape of the JSON of `T`. Its class for editors comes from the schema of
/// `T`.
#[derive(Clone, Debug, Default)]
pub struct Json<T> {
    /// What the table holds.
    pub value: T,
    /// Roughly the size of the table that a script gave, in bytes.
    pub(super) bytes: usize,
}

impl<T> Json<T> {
    /// Wraps a result.
    pub fn new(value: T) -> Self {
        Self { value, bytes: 0 }
    }
}

impl<T: DeserializeOwned + JsonSchema> Argument<'_> for Json<T> {
    fn read(arguments: &mut Arguments<'_>, _: &str) -> LuaResult<Self> {
        let (table, bytes) = arguments.json()?;
        Ok(Self {
            value: json::read_strictly(&table)?,
            bytes,
        })
    }
}

impl Argument<'_> for Effect {
    fn read(arguments: &mut Arguments<'_>, _: &str) -> LuaResult<Self> {
        let (table, _) = arguments.json()?;
        Ok(Self::read(&table)?)
    }
}

impl<T: Serialize> From<Json<T>> for Value {
    fn from(table: Json<T>) -> Self {
        Self::from(&json::to_value(table.value))
    }
}

/// A Lua function that is kept, to be called later.
pub(super) struct Function {
    pub reference: Reference,
    /// The line at which the function begins.
    pub place: Option<Frame>,
}

impl Argument<'_> for Function {
    fn read(arguments: &mut Arguments<'_>, _: &str) -> LuaResult<Self> {
        let position = arguments.advance();
        if !arguments.args.is_function(position) {
            return Err(arguments.args.mismatch(position, "a function"));
        }
        Ok(Self {
            reference: arguments.args.reference(position)?,
            place: arguments.args.place_of(position),
        })
    }
}

/// Declares a wrapper that is read as the type inside it, and has a narrower type in editors.
macro_rules! narrowed {
    ($(#[$doc:meta])* struct $name:ident($inner:ty) as $lua_type:expr;) => {
        $(#[$doc])*
        struct $name($inner);

        $crate::api::types::lua_types!($name: $lua_type;);

        impl $crate::Argument<'_> for $name {
            fn read(arguments: &mut $crate::Arguments<'_>, name: &str) -> $crate::LuaResult<Self> {
                arguments.read(name).map(Self)
            }
        }
    };
}

pub(super) use narrowed;
