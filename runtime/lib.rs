//! A data-driven modding runtime. Data says what exists, native code decides what happens, and Lua listens, vetoes
//! and commands.
//!
//! A [`Library`] says where mods come from. A [`Setup`] picks a map and starts a [`Match`], which the caller steps.
//! [`world`] reads and commands it, and a [`Recording`] keeps it.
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

mod content;
mod host;
mod mods;
mod script;
#[cfg(feature = "server")]
pub mod server;
mod sim;

pub use rapier3d::glamx::{Pose3, Quat, Vec3};

pub use crate::content::{Bake, Diagnostic, Diagnostics, Files, Name, Severity};
pub use crate::host::{Difference, Match, Notice, Recording, Setup, Timeline, tools, view};
pub use crate::mods::{Library, Package, Packages, Storage};
pub use crate::script::{Budget, Call, CommandInfo, HandlerUsage, Logged, Message, Table, Token, Usage, Value};

/// The authoritative world: what is in it, what it announces, and the inputs and commands that change it.
pub mod world {
    pub use crate::content::{Descriptor, Effect, RespawnMode, SpawnRules, VehicleRef};
    pub use crate::sim::{
        Blast, Button, Character, CharacterId, Command, CommandError, Controls, Dropped, Entity, Event, EventKind,
        Field, Goal, Granted, Handle, Hooks, Input, Inventory, Place, Player, PlayerId, Prompt, RayHit, Sim, Stage,
        Stance, Status, Tick, TickLog, Vehicle, VehicleId, Verdict,
    };
}
