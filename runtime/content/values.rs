//! The small values that every format shares, each with the spellings that authors may use.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeInclusive;
use std::sync::Arc;

use rapier3d::glamx::{EulerRot, Quat, Vec3};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, MapAccess, SeqAccess, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use smallvec::SmallVec;

use crate::{Locate, Problem, limits};

/// An id or a name that is cheap to copy.
pub type Name = Arc<str>;

/// Implements `Deserialize` by a visitor with these `visit_` methods, and `JsonSchema` as given.
macro_rules! spellings {
    ($type:ident, $expecting:literal, $schema:tt, $($method:item)*) => {
        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                struct Spellings;
                impl<'de> Visitor<'de> for Spellings {
                    type Value = $type;
                    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                        f.write_str($expecting)
                    }
                    $($method)*
                }
                deserializer.deserialize_any(Spellings)
            }
        }

        impl JsonSchema for $type {
            fn schema_name() -> Cow<'static, str> {
                stringify!($type).into()
            }
            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    };
}

/// A position, a size or three angles. It keeps the author's digits, so that 0.2 is written back as
/// 0.2.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Vector {
    /// The component to the right, or the pitch.
    pub x: f64,
    /// The upward component, or the yaw.
    pub y: f64,
    /// The backward component, or the roll.
    pub z: f64,
}

spellings!(Vector, "a vector such as [0, 2, 0] or {\"x\": 0, \"y\": 2, \"z\": 0}",
    {
        "anyOf": [
            { "type": "array", "items": { "type": "number" }, "minItems": 3, "maxItems": 3 },
            { "type": "object", "required": ["x", "y", "z"], "additionalProperties": false,
              "properties": { "x": { "type": "number" }, "y": { "type": "number" }, "z": { "type": "number" } } }
        ]
    },
    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Vector, A::Error> {
        match *SmallVec::<[f64; 3]>::deserialize(SeqAccessDeserializer::new(items))? {
            [x, y, z] => Ok(Vector { x, y, z }),
            ref other => Err(de::Error::custom(format!("a vector has 3 numbers, and this has {}", other.len()))),
        }
    }
    fn visit_map<A: MapAccess<'de>>(self, members: A) -> Result<Vector, A::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Members { x: f64, y: f64, z: f64 }
        Members::deserialize(MapAccessDeserializer::new(members)).map(|Members { x, y, z }| Vector { x, y, z })
    }
);

impl Vector {
    /// Creates a vector.
    pub const fn new(x: f64, y: f64, z: f64) -> Self {
        Self { x, y, z }
    }

    /// Creates a vector whose three components are the same.
    pub const fn splat(all: f64) -> Self {
        Self::new(all, all, all)
    }

    /// Converts the vector to the precision of the simulation.
    pub fn to_vec3(self) -> Vec3 {
        Vec3::new(self.x as f32, self.y as f32, self.z as f32)
    }

    /// Checks that each component lies in `range`.
    pub fn within(self, what: &str, range: RangeInclusive<f64>) -> Result<(), Problem> {
        for component in [self.x, self.y, self.z] {
            within(what, component, range.clone())?;
        }
        Ok(())
    }

    /// Checks that this position is inside the world.
    pub fn in_world(self) -> Result<(), Problem> {
        if self.to_vec3().length() <= limits::DISTANCE as f32 {
            return Ok(());
        }
        Err(Problem::new(format!(
            "the position is past the limit of {} km from the origin",
            limits::DISTANCE / 1000.0
        )))
    }
}

/// Turns pitch (x), yaw (y) and roll (z), in degrees, into a rotation. Yaw applies first, then
/// pitch, then roll.
pub fn orientation(degrees: Vec3) -> Quat {
    Quat::from_euler(
        EulerRot::YXZ,
        degrees.y.to_radians(),
        degrees.x.to_radians(),
        degrees.z.to_radians(),
    )
}

/// Checks that a number lies in `range`.
pub fn within(what: &str, value: f64, range: RangeInclusive<f64>) -> Result<(), Problem> {
    if range.contains(&value) {
        return Ok(());
    }
    let found = serde_json::Number::from_f64(value)
        .map_or("not a number".into(), |number| number.to_string());
    let found = found.trim_end_matches(".0");
    Err(Problem::new(format!(
        "{what} must be from {} to {}, and is {found}",
        range.start(),
        range.end()
    )))
}

/// Checks that the number under `key` lies in `range`.
pub fn field_within(
    key: &'static str,
    value: f64,
    range: RangeInclusive<f64>,
) -> Result<(), Problem> {
    if range.contains(&value) {
        return Ok(());
    }
    within(&format!("`{key}`"), value, range).at(key)
}

/// A colour with channels from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Color {
    /// Red.
    pub r: f64,
    /// Green.
    pub g: f64,
    /// Blue.
    pub b: f64,
    /// Alpha.
    pub a: f64,
}

spellings!(Color, "a colour such as \"#ff8800\" or {\"r\": 1, \"g\": 0.5, \"b\": 0, \"a\": 1}",
    {
        "anyOf": [
            { "type": "string", "pattern": "^#([0-9a-fA-F]{6}|[0-9a-fA-F]{8})$", "format": "color-hex" },
            { "type": "object", "required": ["r", "g", "b"], "propertyNames": { "enum": ["r", "g", "b", "a"] },
              "additionalProperties": { "type": "number", "minimum": 0, "maximum": 1 } }
        ]
    },
    fn visit_str<E: de::Error>(self, text: &str) -> Result<Color, E> {
        Color::from_hex(text).ok_or_else(|| E::invalid_value(Unexpected::Str(text), &self))
    }
    fn visit_map<A: MapAccess<'de>>(self, members: A) -> Result<Color, A::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Members { r: f64, g: f64, b: f64, a: Option<f64> }
        let Members { r, g, b, a } = Members::deserialize(MapAccessDeserializer::new(members))?;
        let a = a.unwrap_or(1.0);
        for channel in [r, g, b, a] {
            within("a colour channel", channel, 0.0..=1.0).map_err(de::Error::custom)?;
        }
        Ok(Color { r, g, b, a })
    }
);

impl Color {
    /// Creates a colour from its channels.
    pub const fn rgba(r: f64, g: f64, b: f64, a: f64) -> Self {
        Self { r, g, b, a }
    }

    /// Reads `#rrggbb` or `#rrggbbaa`.
    pub fn from_hex(text: &str) -> Option<Self> {
        let digits = text
            .strip_prefix('#')
            .filter(|digits| digits.bytes().all(|digit| digit.is_ascii_hexdigit()))?;
        let number = u32::from_str_radix(digits, 16).ok()?;
        let channels = match digits.len() {
            6 => number << 8 | 0xff,
            8 => number,
            _ => return None,
        };
        let [r, g, b, a] = channels.to_be_bytes().map(|byte| f64::from(byte) / 255.0);
        Some(Self { r, g, b, a })
    }

    /// Red, green and blue from 0 to 255.
    pub fn to_bytes(self) -> [u8; 3] {
        [self.r, self.g, self.b].map(|channel| (channel * 255.0).round() as u8)
    }
}

/// The id of a vehicle definition. An integer means the id with those digits.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct VehicleRef(pub Name);

spellings!(VehicleRef, "a vehicle id such as \"sedan\" or 411",
    { "type": ["string", "integer"] },
    fn visit_str<E: de::Error>(self, id: &str) -> Result<VehicleRef, E> {
        Ok(VehicleRef(id.into()))
    }
    fn visit_u64<E: de::Error>(self, id: u64) -> Result<VehicleRef, E> {
        Ok(VehicleRef(id.to_string().into()))
    }
);

/// When a taken pickup returns.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Respawn {
    /// After this many seconds. With 0 it stays, and grants on every entry.
    After(f64),
    /// At the next round.
    Round,
    /// Not in this match.
    Never,
}

spellings!(Respawn, "seconds from 0 up to a year, \"round\" or \"never\"",
    { "anyOf": [{ "type": "number", "minimum": 0 }, { "enum": ["round", "never"] }] },
    fn visit_str<E: de::Error>(self, word: &str) -> Result<Respawn, E> {
        match word {
            "round" => Ok(Respawn::Round),
            "never" => Ok(Respawn::Never),
            _ => Err(E::invalid_value(Unexpected::Str(word), &self)),
        }
    }
    fn visit_f64<E: de::Error>(self, seconds: f64) -> Result<Respawn, E> {
        if !(0.0..=limits::SECONDS).contains(&seconds) {
            return Err(E::invalid_value(Unexpected::Float(seconds), &self));
        }
        Ok(Respawn::After(seconds))
    }
    fn visit_u64<E: de::Error>(self, seconds: u64) -> Result<Respawn, E> {
        self.visit_f64(seconds as f64)
    }
);

impl Serialize for Respawn {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::After(seconds) => serializer.serialize_f64(seconds),
            Self::Round => serializer.serialize_str("round"),
            Self::Never => serializer.serialize_str("never"),
        }
    }
}

/// For whom a taken pickup is gone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// For everyone. It has one winner a tick.
    #[default]
    Shared,
    /// For the taker alone.
    Player,
}

/// Reads an array. An empty object counts as one, because Lua's `{}` is both.
pub fn list<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    struct List<T>(PhantomData<T>);
    impl<'de, T: Deserialize<'de>> Visitor<'de> for List<T> {
        type Value = Vec<T>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an array")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Vec<T>, A::Error> {
            Vec::deserialize(SeqAccessDeserializer::new(items))
        }

        fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Vec<T>, A::Error> {
            match members.next_key::<de::IgnoredAny>()? {
                None => Ok(Vec::new()),
                Some(_) => Err(de::Error::invalid_type(Unexpected::Map, &self)),
            }
        }
    }
    deserializer.deserialize_any(List(PhantomData))
}

impl From<Vec3> for Vector {
    fn from(vector: Vec3) -> Self {
        Self::new(vector.x.into(), vector.y.into(), vector.z.into())
    }
}
