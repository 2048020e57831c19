//! What the world tells its hooks: the built-in events, and those that a host program declares.

mod table;

use modloom_content::Name;
use modloom_content::kinds::RacePickup;
use serde::{Deserialize, Serialize};

pub use self::table::{Event, EventKind};
use crate::{Button, CharacterId, Handle, PlayerId, Status, Tick, VehicleId};

/// How an event looks to scripts.
#[derive(Debug, PartialEq, Eq)]
pub struct EventType {
    /// The event's name in Lua, such as `map:marker_hit`.
    pub name: &'static str,
    /// What the event means.
    pub summary: &'static str,
    /// Whether a handler can cancel the event.
    pub cancellable: bool,
    /// The names of the event's fields in Lua.
    pub keys: &'static [&'static str],
    /// The LuaLS type of each field.
    pub types: &'static [&'static str],
}

#[doc(hidden)]
#[macro_export]
macro_rules! event_type {
    ($summary:expr, $name:literal, $cancellable:literal, $($key:literal: $type:ty),*) => {
        $crate::EventType {
            name: $name,
            summary: $summary,
            cancellable: $cancellable,
            keys: &[$($key),*],
            types: &[$(<$type as $crate::EventField>::LUA_TYPE),*],
        }
    };
}

impl EventKind {
    /// The event's name in Lua.
    pub fn name(self) -> &'static str {
        self.describe().name
    }

    /// The names of the event's fields in Lua.
    pub fn keys(self) -> &'static [&'static str] {
        self.describe().keys
    }
}

impl Event {
    /// Describes the event as scripts see it.
    #[inline]
    pub fn describe(&self) -> &'static EventType {
        if let Self::Custom(event) = self {
            event.event_type
        } else {
            self.kind().describe()
        }
    }

    /// The event's name in Lua.
    pub fn name(&self) -> &'static str {
        self.describe().name
    }

    /// Returns the value of the field that has this name in Lua. An unknown field is nil.
    pub fn field(&self, key: &str) -> Field<'_> {
        let position = self.describe().keys.iter().position(|own| *own == key);
        position.map_or(Field::Nil, |position| self.values()[position])
    }
}

/// An event that a host program has declared with [`event!`](crate::event).
pub trait HostEvent {
    /// How the event looks to scripts.
    const TYPE: &'static EventType;

    /// Returns the values of the fields, in the order of the type's keys.
    fn to_values(&self) -> Vec<FieldValue>;
}

/// Declares an event of the host program as a struct. Each field has its name in Rust, its name in
/// Lua, and its type.
///
/// ```
/// # use modloom_sim::{PlayerId, event};
/// event! {
///     /// A player is about to ring the bell.
///     pub struct Ring "bell:ring", cancellable: true {
///         player "player": PlayerId,
///         times_rung "timesRung": u32,
///     }
/// }
/// ```
#[macro_export]
macro_rules! event {
    ($(
        $(#[doc = $doc:literal])+
        $visibility:vis struct $struct:ident $name:literal, cancellable: $cancellable:literal {
            $($field:ident $key:literal: $type:ty),* $(,)?
        }
    )*) => {$(
        $(#[doc = $doc])+
        #[derive(Clone, Debug, PartialEq)]
        $visibility struct $struct {
            $(#[doc = concat!("`", $key, "` in Lua.")] pub $field: $type,)*
        }

        impl $crate::HostEvent for $struct {
            const TYPE: &'static $crate::EventType =
                &$crate::event_type!(concat!($($doc),+), $name, $cancellable, $($key: $type),*);

            fn to_values(&self) -> Vec<$crate::FieldValue> {
                vec![$($crate::EventField::to_field(&self.$field).into()),*]
            }
        }
    )*};
}

/// A [`HostEvent`] whose Rust type is no longer known. [`Event::field`] reads it.
#[derive(Clone, Debug, PartialEq)]
pub struct CustomEvent {
    pub(crate) event_type: &'static EventType,
    pub(crate) values: Vec<FieldValue>,
}

impl CustomEvent {
    fn values(&self) -> impl Iterator<Item = Field<'_>> {
        self.values.iter().map(|value| match value {
            FieldValue::Nil => Field::Nil,
            FieldValue::Bool(value) => Field::Bool(*value),
            FieldValue::Number(value) => Field::Number(*value),
            FieldValue::Text(text) => Field::Text(text),
            FieldValue::Handle(handle) => Field::Handle(*handle),
            FieldValue::Effect(amount, vehicle) => Field::Effect(*amount, vehicle.as_deref()),
        })
    }
}

impl<E: HostEvent> From<E> for Event {
    fn from(event: E) -> Self {
        Self::Custom(CustomEvent {
            event_type: E::TYPE,
            values: event.to_values(),
        })
    }
}

/// The value of one field of an event.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Field<'a> {
    /// The field does not apply.
    Nil,
    /// True or false.
    Bool(bool),
    /// A number.
    Number(f64),
    /// A name or an id.
    Text(&'a str),
    /// A player, character or vehicle.
    Handle(Handle),
    /// A pickup's baked `effect`: its amount and its vehicle.
    Effect(Option<f64>, Option<&'a str>),
}

/// A [`Field`] that owns its text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the variants are those of `Field`")]
#[non_exhaustive]
pub enum FieldValue {
    Nil,
    Bool(bool),
    Number(f64),
    Text(Name),
    Handle(Handle),
    Effect(Option<f64>, Option<Name>),
}

impl From<Field<'_>> for FieldValue {
    fn from(field: Field<'_>) -> Self {
        match field {
            Field::Nil => Self::Nil,
            Field::Bool(value) => Self::Bool(value),
            Field::Number(value) => Self::Number(value),
            Field::Text(text) => Self::Text(text.into()),
            Field::Handle(handle) => Self::Handle(handle),
            Field::Effect(amount, vehicle) => Self::Effect(amount, vehicle.map(Name::from)),
        }
    }
}

/// The parameters that a pickup was granted with.
#[derive(Clone, Debug, PartialEq)]
pub struct Granted {
    /// The baked `effect.amount`.
    pub amount: Option<f64>,
    /// The baked `effect.vehicleId`.
    pub vehicle_id: Option<Name>,
}

impl Granted {
    pub(crate) fn of(pickup: &RacePickup) -> Self {
        Self {
            amount: pickup.effect.amount,
            vehicle_id: pickup.effect.vehicle_id.clone().map(|vehicle| vehicle.0),
        }
    }
}

/// A type that a field of an event can have.
pub trait EventField {
    /// The field's type in LuaLS.
    const LUA_TYPE: &'static str;
    /// The same for a field that may be nil.
    const OPTIONAL_LUA_TYPE: &'static str;

    /// Returns the value as scripts see it.
    fn to_field(&self) -> Field<'_>;
}

macro_rules! event_fields {
    ($($type:ty as $lua:literal: |$value:ident| $field:expr;)*) => {$(
        impl EventField for $type {
            const LUA_TYPE: &'static str = $lua;
            const OPTIONAL_LUA_TYPE: &'static str = concat!($lua, "?");

            #[inline]
            fn to_field(&self) -> Field<'_> {
                let $value = self;
                $field
            }
        }
    )*};
}

event_fields! {
    bool as "boolean": |value| Field::Bool(*value);
    u32 as "integer": |value| Field::Number((*value).into());
    i32 as "integer": |value| Field::Number((*value).into());
    f32 as "number": |value| Field::Number((*value).into());
    f64 as "number": |value| Field::Number(*value);
    Tick as "integer": |tick| Field::Number(tick.0 as f64);
    Name as "string": |name| Field::Text(name);
    String as "string": |text| Field::Text(text);
    Button as "Button": |button| Field::Text(button.name());
    Status as "Status": |status| Field::Text(status.name());
    PlayerId as "Player": |id| Field::Handle(Handle::Player(*id));
    CharacterId as "Character": |id| Field::Handle(Handle::Character(*id));
    VehicleId as "Vehicle": |id| Field::Handle(Handle::Vehicle(*id));
    Handle as "Player|Character|Vehicle": |handle| Field::Handle(*handle);
    Granted as "{ amount: number?, vehicleId: string? }": |granted| {
        Field::Effect(granted.amount, granted.vehicle_id.as_deref())
    };
}

impl<T: EventField> EventField for Option<T> {
    const LUA_TYPE: &'static str = T::OPTIONAL_LUA_TYPE;
    const OPTIONAL_LUA_TYPE: &'static str = T::OPTIONAL_LUA_TYPE;

    fn to_field(&self) -> Field<'_> {
        self.as_ref().map_or(Field::Nil, T::to_field)
    }
}
