//! A value of a type that was registered at run time, such as the data of one element kind.

use std::any::Any;
use std::fmt::Debug;
use std::sync::{Arc, OnceLock};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_bytes::ByteBuf;

use crate::json;

/// Plain data, which can be compared, shared between threads and written to a recording.
///
/// Every type that derives `Debug`, `PartialEq`, `Serialize` and `Deserialize` has this trait.
pub trait Data: Any + Debug + PartialEq + Serialize + DeserializeOwned + Send + Sync {}

impl<T: Any + Debug + PartialEq + Serialize + DeserializeOwned + Send + Sync> Data for T {}

/// Some [`Data`], and the name under which its type is registered. Clones share the value.
///
/// A value that was read from a recording stays packed until code that knows its type asks for it.
/// So reading a recording needs no registry.
#[derive(Clone, Debug)]
pub struct AnyValue(Arc<dyn Erased>);

impl AnyValue {
    /// Wraps a value whose type is registered as `name`.
    pub fn new<T: Data>(name: &'static str, value: T) -> Self {
        Self(Arc::new(Typed { name, value }))
    }

    /// The name under which the value's type is registered.
    pub fn name(&self) -> &str {
        self.0.name()
    }

    /// Returns the value, if it is of the type `T`, which is registered as `name`.
    #[inline]
    pub fn get<T: Data>(&self, name: &str) -> Option<&T> {
        let any: &dyn Any = &*self.0;
        match any.downcast_ref::<Typed<T>>() {
            Some(typed) => Some(&typed.value),
            None => any.downcast_ref::<Packed>()?.unpack(name),
        }
    }

    /// Returns the value as JSON. A value that is still packed gives `null`.
    pub fn to_json(&self) -> serde_json::Value {
        self.0.to_json()
    }
}

impl PartialEq for AnyValue {
    fn eq(&self, other: &Self) -> bool {
        self.0.equals(&*other.0)
    }
}

impl Serialize for AnyValue {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.name(), ByteBuf::from(self.0.to_bytes())).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for AnyValue {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (name, bytes) = Deserialize::deserialize(deserializer)?;
        Ok(Self(Arc::new(Packed {
            name,
            bytes,
            unpacked: OnceLock::new(),
        })))
    }
}

/// What can be done with a value without knowing its type.
trait Erased: Any + Debug + Send + Sync {
    fn name(&self) -> &str;
    fn to_bytes(&self) -> Vec<u8>;
    fn to_json(&self) -> serde_json::Value;

    fn equals(&self, other: &dyn Erased) -> bool {
        self.name() == other.name() && self.to_bytes() == other.to_bytes()
    }
}

#[derive(Debug)]
struct Typed<T> {
    name: &'static str,
    value: T,
}

impl<T: Data> Erased for Typed<T> {
    fn name(&self) -> &str {
        self.name
    }

    fn to_bytes(&self) -> Vec<u8> {
        rmp_serde::to_vec_named(&self.value).expect("plain data can be written to memory")
    }

    fn to_json(&self) -> serde_json::Value {
        json::to_value(&self.value)
    }

    fn equals(&self, other: &dyn Erased) -> bool {
        let any: &dyn Any = other;
        match any.downcast_ref::<Self>() {
            Some(other) => self.value == other.value,
            None => self.name == other.name() && self.to_bytes() == other.to_bytes(),
        }
    }
}

/// A value in the MessagePack format.
#[derive(Debug)]
struct Packed {
    name: String,
    bytes: ByteBuf,
    /// The value, once it has been asked for. It is `None` if the bytes are damaged.
    unpacked: OnceLock<Option<Box<dyn Any + Send + Sync>>>,
}

impl Packed {
    fn unpack<T: Data>(&self, name: &str) -> Option<&T> {
        if self.name != name {
            return None;
        }
        let unpacked = self.unpacked.get_or_init(|| {
            let value: T = rmp_serde::from_slice(&self.bytes).ok()?;
            Some(Box::new(value))
        });
        unpacked.as_ref()?.downcast_ref()
    }
}

impl Erased for Packed {
    fn name(&self) -> &str {
        &self.name
    }

    fn to_bytes(&self) -> Vec<u8> {
        self.bytes.to_vec()
    }

    fn to_json(&self) -> serde_json::Value {
        serde_json::Value::Null
    }
}
