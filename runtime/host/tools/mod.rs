//! What the command line does besides running a match: checking, testing and importing mods.

mod check;
mod editor;
mod import;
mod requests;
mod schemas;
mod testing;

pub use self::check::{bake, check};
pub use self::editor::{api_names, lua_definitions};
pub use self::import::import;
pub use self::schemas::schemas;
pub use self::testing::{TestResult, test};
pub use crate::content::Edit;
