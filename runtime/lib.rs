//! A data-driven modding runtime. Data says what exists, native code decides what happens, and Lua
//! listens, vetoes and commands.
//!
//! A [`Library`] says where mods come from. A [`Setup`] picks a map and starts a [`Match`], which
//! the caller steps. [`world`] reads and commands it, and a [`Recording`] keeps it.
//!
//! ```
//! use modloom::{Library, Setup};
//!
//! let mut race = Setup::new("showcase").seed(7).start(&mut Library::new())?;
//! let bot = race.add_bot();
//! for _ in 0..600 {
//!     race.step();
//! }
//! assert!(race.world().player(bot).unwrap().checkpoints > 0);
//! # Ok::<(), modloom::Diagnostics>(())
//! ```

pub use modloom_host::*;
#[cfg(feature = "server")]
pub use modloom_server as server;
