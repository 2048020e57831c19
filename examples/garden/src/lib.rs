//! A gardening game that gets its modding from Modloom. Plants grow in beds, and gardeners harvest
//! them for coins.
//!
//! `docs/your-own-game.md` walks through it.

mod bed;
mod lua;
mod plant;
mod rain;

use std::path::Path;

use modloom_host::world::Stage;
use modloom_host::{Library, Registry, Setup};

pub use self::bed::{Bed, Harvest, Purse};
pub use self::plant::{Crop, Plant, Sow};

/// Adds everything that is particular to this game.
fn register(registry: &mut Registry) {
    registry.component::<Plant>();
    registry.component::<Purse>();
    registry.system(Stage::Movement, plant::grow);
    registry.definitions::<Crop>();
    registry.element_kind::<Bed>();
    registry.effect::<rain::Rain>();
    registry.event::<Harvest>();
    registry.command::<Sow>();
    registry.lua(lua::LUA_API);
}

/// Returns the setup of a match of this game.
pub fn setup() -> Setup {
    Setup::new("plot").plugin(register)
}

/// Returns the mods that come with this game, without Modloom's own.
pub fn library() -> Library {
    Library::empty().with_folder(Path::new(env!("CARGO_MANIFEST_DIR")).join("mods"))
}
