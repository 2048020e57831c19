//! Definitions that are mostly numbers, each written once with its default and its range.

/// Makes structs with `Default` and `check_numbers`. Keys that are not numbers follow in a block of
/// their own.
macro_rules! numbers {
    ($(
        $(#[$doc:meta])* $name:ident {
            $($(#[$number_doc:meta])* $number:ident $key:literal = $default:literal, $range:expr;)*
        } $(and {
            $($(#[$other_doc:meta])* $other:ident: $type:ty = $other_default:expr;)*
        })?;
    )*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(rename_all = "camelCase", deny_unknown_fields, default)]
        pub struct $name {
            $($(#[$number_doc])* #[serde(rename = $key)] pub $number: f64,)*
            $($($(#[$other_doc])* pub $other: $type,)*)?
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($number: $default,)* $($($other: $other_default,)*)? }
            }
        }

        impl $name {
            pub(crate) fn check_numbers(&self) -> Result<(), $crate::Problem> {
                $($crate::values::field_within($key, self.$number, $range)?;)*
                Ok(())
            }
        }
    )*};
}

pub(super) use numbers;
