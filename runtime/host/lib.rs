//! One running match, and the tools around it. This is the library's front door.

mod bots;
mod game;
pub mod governor;
pub mod history;
mod keyframes;
pub mod loader;
pub mod recording;
pub mod reloader;
mod setup;
pub mod tools;
pub mod view;

pub use self::game::{Match, Notice};
pub use self::history::Timeline;
pub use self::recording::{Difference, Recording};
pub use self::setup::Setup;
pub use rapier3d::glamx::{Pose3, Quat, Vec3};

pub use modloom_content::{Bake, Diagnostic, Diagnostics, Files, Name, Severity};
pub use modloom_mods::{Library, Package, Packages, Storage};
pub use modloom_script::{Budget, Call, CommandInfo, HandlerUsage, Logged, Message, Table, Token, Usage, Value};

/// The authoritative world: what is in it, what it announces, and the inputs and commands that change it.
pub mod world {
    pub use modloom_content::{Descriptor, Effect, RespawnMode, SpawnRules, VehicleRef};
    pub use modloom_sim::{
        Blast, Button, Character, CharacterId, Command, CommandError, Controls, Dropped, Entity, Event, EventKind,
        Field, Goal, Granted, Handle, Hooks, Input, Inventory, Place, Player, PlayerId, Prompt, RayHit, Sim, Stage,
        Stance, Status, Tick, TickLog, Vehicle, VehicleId, Verdict,
    };
}
