//! Tables with named fields, as the options of a function or as its result.

use modloom_content::unknown;

use super::{Arguments, FromValue, LuaResult};
use crate::Value;

/// Declares a struct that Lua sees as a table. Each field has its name in Rust, its name in Lua,
/// and its type.
///
/// The struct can be a parameter or the result of a declared function. A key that it does not have
/// is an error. Unlike [`Json`](crate::Json), it can hold handles and native vectors.
///
/// ```
/// # use modloom_script::lua_table;
/// # use modloom_sim::PlayerId;
/// lua_table! {
///     /// How a bell is rung.
///     struct RingOptions {
///         /// The player who rings it.
///         rung_by "rungBy": Option<PlayerId>,
///     }
/// }
/// ```
#[macro_export]
macro_rules! lua_table {
    ($(
        $(#[doc = $doc:literal])+
        $visibility:vis struct $struct:ident {
            $($(#[doc = $field_doc:literal])* $field:ident $key:literal: $type:ty),* $(,)?
        }
    )*) => {$(
        $(#[doc = $doc])+
        #[derive(Clone, Debug)]
        $visibility struct $struct {
            $($(#[doc = $field_doc])* pub $field: $type,)*
        }

        impl $crate::LuaType for $struct {
            fn lua_type(types: &mut $crate::Types) -> String {
                let fields = vec![$(($key, <$type as $crate::LuaType>::lua_type(types), concat!($($field_doc),*))),*];
                types.add_class(std::any::type_name::<Self>(), stringify!($struct), concat!($($doc),+), fields)
            }
        }

        impl $crate::Argument<'_> for $struct {
            fn read(arguments: &mut $crate::Arguments<'_>, _: &str) -> $crate::LuaResult<Self> {
                let fields = $crate::TableFields::read(arguments, &[$($key),*])?;
                Ok(Self { $($field: fields.get($key)?,)* })
            }
        }

        impl From<$struct> for $crate::Value {
            fn from(table: $struct) -> Self {
                Self::record([$(($key, table.$field.into())),*])
            }
        }
    )*};
}

/// A table argument whose keys have been checked.
#[doc(hidden)]
pub struct TableFields(Value);

impl TableFields {
    /// Reads the next argument as a table that has only these keys.
    pub fn read(arguments: &mut Arguments<'_>, keys: &[&str]) -> LuaResult<Self> {
        Self::new(arguments.table()?, keys)
    }

    /// Checks that a table has only these keys.
    pub fn new(table: Value, keys: &[&str]) -> LuaResult<Self> {
        for (key, _) in table.entries() {
            if key.as_str().is_none_or(|key| !keys.contains(&key)) {
                return Err(unknown("key", &key.to_string(), keys).into());
            }
        }
        Ok(Self(table))
    }

    /// Converts one field.
    pub fn get<T: FromValue>(&self, key: &str) -> LuaResult<T> {
        let value = self.0.get(key);
        T::from_value(value).ok_or_else(|| {
            format!(
                "expected {} for `{key}`, found {}",
                T::EXPECTED,
                value.describe()
            )
        })
    }
}
