//! Runs Modloom matches inside a program. This is the library's front door, and the `modloom` crate
//! re-exports it.
//!
//! A [`Library`] says where mods come from. A [`Setup`] picks a map and starts a [`Match`], which
//! the caller steps. [`world`] reads and commands it, [`view`] has what a renderer needs, and a
//! [`Recording`] keeps it.
//!
//! A game adds its own components, systems, element kinds, effects, events and Lua functions
//! through a [`Registry`].

mod bots;
mod game;
mod garage;
mod governor;
mod history;
mod keyframes;
mod loader;
mod recording;
mod reloader;
mod reloading;
mod sendable;
mod setup;
pub mod tools;
pub mod view;

#[doc(inline)]
pub use modloom_content as content;
pub use modloom_content::{Bake, Diagnostic, Diagnostics, Files, Name, Severity};
pub use modloom_mods::{Library, Package, Packages, Storage};
pub use modloom_script::{
    Budget, Call, CommandInfo, HandlerUsage, Logged, Message, Table, Token, Usage, Value,
};
pub use modloom_sim::Registry;
pub use rapier3d::glamx::{Pose3, Quat, Vec3};

pub use self::game::{Match, Notice};
pub use self::history::Timeline;
pub use self::recording::{Difference, Recording};
pub use self::setup::Setup;

/// The authoritative world: what is in it, what it announces, and the inputs and commands that
/// change it.
pub mod world {
    pub use modloom_content::{Descriptor, Effect, RespawnMode, SpawnRules, VehicleRef};
    pub use modloom_sim::{
        AddedElement, Behavior, Blast, Button, Character, CharacterId, CharacterState, Command,
        CommandError, Component, Controls, CustomCommand, CustomEvent, DropId, Dropped, EffectType,
        ElementIndex, Entities, Entity, Equipment, Event, EventField, EventKind, EventType, Field,
        FieldValue, Fixture, Global, Goal, Granted, Handle, Health, Hooks, HostEvent, Input,
        Inventory, Key, KeyAction, Parties, Place, Player, PlayerId, Projectile, ProjectileId,
        Prompt, RayHit, Rules, Sim, Stage, Stance, Status, System, ThingId, Tick, TickLog, Touch,
        Trace, Vehicle, VehicleId, VehicleState, Verdict, event,
    };
}

/// Declaring Lua functions, fields and methods, which [`Registry::lua`] then gives to scripts.
pub mod lua {
    pub use modloom_script::{
        Argument, Call, DefinitionId, FromValue, Json, LuaApi, LuaResult, LuaType, Seconds, Types,
        Value, lua_api, lua_table,
    };
}

/// What a server needs in order to prepare matches ahead of time, share them between rooms, and
/// reload them itself.
///
/// [`Setup::build_content`] compiles a set of mods, and [`Setup::prepare_map`] bakes one map of
/// them into a [`Program`](hosting::Program). [`Match::start`] and [`Match::switch`] take that as a
/// [`Candidate`](hosting::Candidate).
pub mod hosting {
    pub use modloom_mods::{Survey, Watcher, read_zip};
    pub use modloom_script::{Content, NextMatch, Program, RotationEntry, has_slow_top_level};

    pub use crate::governor::LAG;
    pub use crate::history::is_worth_a_mark;
    pub use crate::loader::Candidate;
    pub use crate::recording::Shown;
    pub use crate::reloader::{Offer, Prepared, Reloader};
}
