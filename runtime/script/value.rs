//! Plain data: what scripts pass to the runtime and to each other.

use std::fmt;

use rapier3d::glamx::Vec3;
use serde_json::Value as Json;

use modloom_content::Name;
use modloom_sim::{CharacterId, Entity, Field, Handle, PlayerId, Status, Tick, VehicleId};

/// A copy of a Lua value that holds no function, coroutine or metatable.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// `nil`
    #[default]
    Nil,
    /// `true` or `false`
    Bool(bool),
    /// A number.
    Number(f64),
    /// A string, which in Lua is any bytes.
    Text(Box<[u8]>),
    /// A native vector.
    Vector(Vec3),
    /// A handle.
    Handle(Token),
    /// A table.
    Table(Box<Table>),
    /// The table that was met with this number before, in a copy of `State`.
    #[doc(hidden)]
    Again(u32),
}

/// The entries of a table.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    /// Keys and values, in the order in which Lua holds them.
    pub entries: Vec<(Value, Value)>,
    /// Whether it arrives in Lua read-only.
    pub(crate) frozen: bool,
    /// Whether it may hold [`Value::Again`].
    pub(crate) shared: bool,
}

/// What a handle refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum TokenKind {
    Player,
    Character,
    Vehicle,
    Timer,
    Subscription,
    Inventory,
}

impl TokenKind {
    pub const ALL: [Self; 6] = [
        Self::Player,
        Self::Character,
        Self::Vehicle,
        Self::Timer,
        Self::Subscription,
        Self::Inventory,
    ];

    /// What messages and declarations call a handle of this kind.
    pub fn name(self) -> &'static str {
        match self {
            Self::Player => "player",
            Self::Character => "character",
            Self::Vehicle => "vehicle",
            Self::Timer => "timer",
            Self::Subscription => "subscription",
            Self::Inventory => "inventory",
        }
    }

    /// The class of such a handle in LuaLS.
    pub fn class(self) -> &'static str {
        match self {
            Self::Player => "Player",
            Self::Character => "Character",
            Self::Vehicle => "Vehicle",
            Self::Timer => "TimerHandle",
            Self::Subscription => "Subscription",
            Self::Inventory => "Inventory",
        }
    }
}

/// A handle as Lua holds it. Scripts cannot make one up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Token {
    pub(crate) kind: TokenKind,
    pub(crate) id: u64,
}

impl Token {
    /// The player, character or vehicle that it refers to.
    #[inline]
    pub fn handle(self) -> Option<Handle> {
        let id = self.id as u32;
        match self.kind {
            TokenKind::Player => Some(Handle::Player(PlayerId(id))),
            TokenKind::Character => Some(Handle::Character(CharacterId(id))),
            TokenKind::Vehicle => Some(Handle::Vehicle(VehicleId(id))),
            TokenKind::Timer | TokenKind::Subscription | TokenKind::Inventory => None,
        }
    }
}

impl Table {
    /// Counts the first entries that have the keys 1, 2, 3 and so on.
    pub(crate) fn leading_items(&self) -> usize {
        self.entries
            .iter()
            .zip(1..)
            .take_while(|((key, _), index)| *key == Value::Number(f64::from(*index)))
            .count()
    }

    /// Returns the table's values in order, if its keys are exactly 1 to n.
    pub fn items(&self) -> Option<Vec<&Value>> {
        let mut items = vec![&Value::Nil; self.entries.len()];
        for (key, value) in &self.entries {
            let index = key
                .as_number()
                .filter(|index| index.fract() == 0.0 && *index >= 1.0)?;
            *items.get_mut(index as usize - 1)? = value;
        }
        Some(items)
    }
}

impl Value {
    /// Creates a table with the keys 1 to n.
    pub fn list<T: Into<Self>>(items: impl IntoIterator<Item = T>) -> Self {
        Self::table(
            (1..)
                .map(|index: u32| Self::from(index))
                .zip(items.into_iter().map(Into::into)),
        )
    }

    /// Creates a table with these names as keys. Nil values are left out.
    pub fn record<'a>(fields: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        Self::table(fields.into_iter().map(|(key, value)| (key.into(), value)))
    }

    fn table(all: impl Iterator<Item = (Self, Self)>) -> Self {
        // The filter below would hide how many entries there are at least.
        let (least, _) = all.size_hint();
        let mut entries = Vec::with_capacity(least);
        entries.extend(all.filter(|(_, value)| !matches!(value, Self::Nil)));
        Self::Table(Box::new(Table {
            entries,
            ..Table::default()
        }))
    }

    /// Converts an element or a definition to what scripts read. A vector in either of its
    /// spellings becomes a native one.
    pub(crate) fn from_content(json: &Json) -> Self {
        let axes = match json {
            Json::Array(items) if items.len() == 3 => [items.first(), items.get(1), items.get(2)],
            Json::Object(members) if members.len() == 3 => {
                [members.get("x"), members.get("y"), members.get("z")]
            }
            _ => [None; 3],
        };
        if let [Some(x), Some(y), Some(z)] = axes.map(|axis| axis?.as_f64()) {
            return Vec3::new(x as f32, y as f32, z as f32).into();
        }
        match json {
            Json::Array(items) => Self::list(items.iter().map(Self::from_content)),
            Json::Object(members) => Self::record(
                members
                    .iter()
                    .map(|(key, member)| (&**key, Self::from_content(member))),
            ),
            scalar => scalar.into(),
        }
    }

    /// Returns this value with every table in it read-only.
    pub fn frozen(mut self) -> Self {
        if let Self::Table(table) = &mut self {
            table.frozen = true;
            for (_, value) in &mut table.entries {
                *value = std::mem::take(value).frozen();
            }
        }
        self
    }

    /// The entries of a table. Anything else has none.
    pub fn entries(&self) -> &[(Self, Self)] {
        if let Self::Table(table) = self {
            &table.entries
        } else {
            &[]
        }
    }

    /// The field of a table, or nil.
    pub fn get(&self, key: &str) -> &Self {
        self.entries()
            .iter()
            .find(|(field, _)| field.is_text(key))
            .map_or(&Self::Nil, |(_, value)| value)
    }

    /// Sets the field of a table. Anything else stays as it is.
    pub(crate) fn set(&mut self, key: &str, value: Self) {
        if let Self::Table(table) = self {
            table.entries.retain(|(field, _)| !field.is_text(key));
            table.entries.push((key.into(), value));
        }
    }

    fn is_text(&self, text: &str) -> bool {
        matches!(self, Self::Text(bytes) if **bytes == *text.as_bytes())
    }

    /// The boolean, if it is one.
    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Bool(value) = self {
            Some(*value)
        } else {
            None
        }
    }

    /// The number, if it is one.
    pub fn as_number(&self) -> Option<f64> {
        if let Self::Number(number) = self {
            Some(*number)
        } else {
            None
        }
    }

    /// The string, if it is one and is UTF-8.
    pub fn as_str(&self) -> Option<&str> {
        if let Self::Text(bytes) = self {
            std::str::from_utf8(bytes).ok()
        } else {
            None
        }
    }

    /// The player, character or vehicle, if it is one.
    pub fn as_handle(&self) -> Option<Handle> {
        if let Self::Handle(token) = self {
            token.handle()
        } else {
            None
        }
    }

    /// Estimates the memory of the value, without that of its entries.
    pub(crate) fn own_bytes(&self) -> usize {
        match self {
            Self::Text(text) => size_of::<Self>() + text.len(),
            Self::Table(_) => size_of::<Self>() + size_of::<Table>(),
            _ => size_of::<Self>(),
        }
    }

    /// Estimates the memory of the value, in bytes.
    pub fn bytes(&self) -> usize {
        self.own_bytes()
            + self
                .entries()
                .iter()
                .map(|(key, value)| key.bytes() + value.bytes())
                .sum::<usize>()
    }

    /// Writes this key as part of a path: `.name` or `[1]`.
    pub(crate) fn as_step(&self) -> String {
        match self.as_str() {
            Some(name)
                if name.len() < 64 && name.chars().all(|c| c.is_alphanumeric() || c == '_') =>
            {
                format!(".{name}")
            }
            _ => format!("[{}]", self.describe()),
        }
    }

    /// Describes the value in a few words, for an error message.
    pub fn describe(&self) -> String {
        match self {
            Self::Text(text) => {
                format!("{:?}", String::from_utf8_lossy(&text[..text.len().min(60)]))
            }
            Self::Table(_) | Self::Again(_) => "a table".into(),
            other => other.to_string(),
        }
    }

    /// Converts the value to JSON for a log or a result. A handle becomes its id, and a number that
    /// JSON lacks null.
    pub fn to_json(&self) -> Json {
        let convert = |value: &Self| {
            Ok(if let Self::Handle(token) = value {
                token.id.into()
            } else {
                Json::Null
            })
        };
        self.json(&convert).unwrap_or_default()
    }

    /// Converts the value to JSON for a person to read. A handle is named, as in `player 1`.
    pub fn to_readable(&self) -> Json {
        let convert = |value: &Self| match value {
            Self::Again(_) => Ok("(a table shown before)".into()),
            other => Ok(other.to_string().into()),
        };
        self.json(&convert).unwrap_or_default()
    }

    /// Converts the value to JSON for content, which has no place for handles or NaN.
    pub fn to_content(&self) -> Result<Json, String> {
        self.json(&|value| {
            Err(format!(
                "expected a finite number, a string or a table, found {}",
                value.describe()
            ))
        })
    }

    fn json(&self, convert_foreign: ForeignConverter<'_>) -> Result<Json, String> {
        match self {
            Self::Nil => Ok(Json::Null),
            Self::Bool(value) => Ok((*value).into()),
            Self::Number(number) if !number.is_finite() => convert_foreign(self),
            Self::Number(number) if number.fract() == 0.0 && number.abs() < 1e15 => {
                Ok((*number as i64).into())
            }
            Self::Number(number) => Ok((*number).into()),
            Self::Text(text) => Ok(String::from_utf8_lossy(text).into()),
            Self::Vector(vector) => {
                let mut object = serde_json::Map::new();
                for (axis, coordinate) in ["x", "y", "z"].into_iter().zip(vector.to_array()) {
                    // These are the shortest digits that give the same f32, so that 0.2 is written
                    // as 0.2.
                    let shortest = coordinate.to_string().parse().unwrap_or(f64::NAN);
                    object.insert(axis.into(), Self::Number(shortest).json(convert_foreign)?);
                }
                Ok(object.into())
            }
            Self::Handle(_) | Self::Again(_) => convert_foreign(self),
            Self::Table(table) => table.json(convert_foreign),
        }
    }
}

/// Converts a value that JSON has no form for: a handle, a repeated table, or a number that is not
/// finite.
type ForeignConverter<'a> = &'a dyn Fn(&Value) -> Result<Json, String>;

impl Table {
    /// Converts a list to an array, and any other table to an object with its keys in order.
    fn json(&self, convert_foreign: ForeignConverter<'_>) -> Result<Json, String> {
        if let Some(items) = self.items()
            && !items.is_empty()
        {
            return items
                .into_iter()
                .map(|item| item.json(convert_foreign))
                .collect();
        }
        let mut object = serde_json::Map::with_capacity(self.entries.len());
        for (key, value) in &self.entries {
            let member = value
                .json(convert_foreign)
                .map_err(|cause| format!("{key}: {cause}"))?;
            let key = key.as_str().map_or_else(|| key.to_string(), String::from);
            object.insert(key, member);
        }
        object.sort_keys();
        Ok(object.into())
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nil => f.write_str("nil"),
            Self::Bool(value) => value.fmt(f),
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => String::from_utf8_lossy(text).fmt(f),
            Self::Vector(vector) => write!(f, "({}, {}, {})", vector.x, vector.y, vector.z),
            Self::Handle(token) => write!(f, "{} {}", token.kind.name(), token.id),
            Self::Table(_) | Self::Again(_) => self.to_json().fmt(f),
        }
    }
}

macro_rules! into_value {
    ($($type:ty: $from:pat => $value:expr;)*) => {$(
        impl From<$type> for Value {
            #[inline]
            fn from($from: $type) -> Self {
                $value
            }
        }
    )*};
}

into_value! {
    (): () => Self::Nil;
    bool: value => Self::Bool(value);
    f64: number => Self::Number(number);
    u32: number => Self::Number(number.into());
    &str: text => Self::Text(text.as_bytes().into());
    &Name: name => Self::from(&**name);
    Name: name => Self::from(&*name);
    Tick: tick => Self::Number(tick.0 as f64);
    Status: status => status.name().into();
    String: text => Self::Text(text.into_bytes().into());
    Vec3: vector => Self::Vector(vector);
    Token: token => Self::Handle(token);
    PlayerId: id => Token { kind: TokenKind::Player, id: id.0.into() }.into();
    CharacterId: id => Token { kind: TokenKind::Character, id: id.0.into() }.into();
    VehicleId: id => Token { kind: TokenKind::Vehicle, id: id.0.into() }.into();
    Entity: entity => Handle::from(entity).into();
    Handle: handle => match handle {
        Handle::Player(id) => id.into(),
        Handle::Character(id) => id.into(),
        Handle::Vehicle(id) => id.into(),
    };
    Field<'_>: field => match field {
        Field::Nil => Self::Nil,
        Field::Bool(value) => value.into(),
        Field::Number(number) => number.into(),
        Field::Text(text) => text.into(),
        Field::Handle(handle) => handle.into(),
        Field::Effect(amount, vehicle_id) => Self::record([("amount", amount.into()), ("vehicleId", vehicle_id.into())]),
    };
    &Json: json => match json {
        Json::Null => Self::Nil,
        Json::Bool(value) => (*value).into(),
        Json::Number(number) => number.as_f64().into(),
        Json::String(text) => text.as_str().into(),
        Json::Array(items) => Self::list(items),
        Json::Object(members) => Self::record(members.iter().map(|(key, value)| (key.as_str(), value.into()))),
    };
}

impl<T: Into<Self>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Nil, Into::into)
    }
}

impl<T: Into<Self>> From<Vec<T>> for Value {
    fn from(items: Vec<T>) -> Self {
        Self::list(items)
    }
}
