//! What the command line does besides running a match: making, checking, testing, packing and importing mods.

mod calls;
mod check;
mod data;
mod editor;
mod import;
mod pack;
mod requests;
mod scaffold;
mod schemas;
mod testing;

pub use self::check::{bake, check};
pub use self::check::{check_gametype, check_match};
pub use self::data::{DefinedValue, Definition, data};
pub use self::editor::{api_names, lua_definitions};
pub use self::import::import;
pub use self::pack::pack;
pub use self::pack::zip;
pub use self::scaffold::{editor_references, editor_settings, new_mod};
pub use self::schemas::schema;
pub use self::schemas::schemas;
pub use self::testing::{TestResult, on_each_save, test};
pub use modloom_content::Edit;
