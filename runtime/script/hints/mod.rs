//! Explains the errors that habits from other Luas and other games cause, where Luau's message does
//! not name the cause.

mod missing_names;
mod runtime_errors;
mod syntax_errors;

pub(crate) use self::runtime_errors::runtime;
pub(crate) use self::syntax_errors::syntax;

const USE_BIT32: &str = "use `bit32.band`, `bor`, `bxor`, `bnot`, `lshift` and `rshift`";
