//! Lua: one sandboxed, budgeted VM for each mod, listening to the world and commanding it.
//!
//! `raw` is the thin unsafe layer over Luau, and `api` declares what scripts can call. The rest is
//! the machinery between them: loading, delivering events, timers, budgets and blame.

// Luau raises its errors as exceptions, which unwind through the Rust functions that it calls.
// Without unwinding, the first error of any script would end the process.
#[cfg(panic = "abort")]
compile_error!(
    "Modloom needs `panic = \"unwind\"`, since Lua errors unwind through Rust functions"
);

mod api;
mod budget;
mod bytecode;
mod chunk;
mod commands;
mod definitions;
mod dispatch;
mod elements;
mod eviction;
mod failures;
mod hints;
mod hud;
mod inspect;
mod journal;
mod keyframe;
pub mod lexer;
mod load;
mod message;
mod ownership;
mod program;
mod raw;
mod reload_warnings;
mod rotation;
mod scripts;
mod start;
mod subscriptions;
mod testing;
mod timers;
mod value;
mod vm;

pub use self::api::{
    Api, Argument, Arguments, Binding, Call, DefinitionId, FromValue, HostFunction, Json, LuaApi,
    LuaResult, LuaType, Returned, Seconds, TableFields, Types, check_literals,
};
pub use self::budget::{Budget, FUEL_TIME, Work};
use self::chunk::{Chunk, Chunks};
pub use self::commands::CommandInfo;
pub use self::failures::has_slow_top_level;
pub use self::hud::{Anchor, Hud, HudEntry, Label, Menu, MenuOption, Scoreboard, Text, Widget};
pub use self::inspect::{HandlerUsage, Usage};
pub use self::journal::{Journal, Report};
pub use self::keyframe::Saved;
pub use self::message::{Logged, Message, matches};
pub use self::ownership::Upkeep;
pub use self::program::{Content, Program};
pub use self::rotation::{NextMatch, RotationEntry};
use self::scripts::Export;
pub use self::scripts::{Reloadable, Scripts};
pub use self::testing::{TestStep, TestThread};
pub use self::value::{Table, Token, Value};
#[doc(hidden)]
pub use raw::panic_message;
