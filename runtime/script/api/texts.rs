//! Strings as results. They are copied straight into the reply, which is faster than cloning a
//! `Name` and copying that.

use modloom_content::Name;

use super::types::lua_types;
use crate::Value;

/// One string.
pub(super) struct Text(Value);

/// A list of strings.
pub(super) struct Texts(Value);

lua_types! {
    Text: "string";
    Texts: "string[]";
}

impl Text {
    pub fn new(text: &str) -> Self {
        Self(text.into())
    }

    /// Makes a string of any bytes, which need not be UTF-8.
    pub fn of_bytes(bytes: Vec<u8>) -> Self {
        Self(Value::Text(bytes.into()))
    }
}

impl Texts {
    pub fn new<'a>(texts: impl Iterator<Item = &'a Name>) -> Self {
        Self(Value::list(texts))
    }
}

impl From<Text> for Value {
    fn from(Text(value): Text) -> Self {
        value
    }
}

impl From<Texts> for Value {
    fn from(Texts(value): Texts) -> Self {
        value
    }
}
