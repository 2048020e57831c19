//! What the command line does besides running a match: making, checking, testing, packing and
//! importing mods.
//!
//! These functions are for the built-in game. For one with [plugins](crate::Setup::plugin), use
//! [`Setup::check`], [`Setup::test`], [`Setup::schemas`] and [`Setup::lua_definitions`].

mod calls;
mod check;
mod data;
mod editor;
mod import;
mod pack;
mod requests;
mod scaffold;
mod testing;

pub use modloom_content::Edit;

pub use self::check::{bake, check, check_gametype, check_match};
pub use self::data::{DefinedValue, Definition, data};
pub use self::editor::{api_names, lua_definitions, schemas};
pub use self::import::import;
pub use self::pack::{pack, zip};
pub use self::scaffold::{editor_references, editor_settings, new_mod};
pub use self::testing::{TestResult, on_each_save, test};
#[cfg(doc)]
use crate::Setup;
