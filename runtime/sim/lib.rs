//! The authoritative world.
//!
//! It has no Lua, clock, file or unordered iteration: the same level, seed, inputs and commands
//! give the same bits in every process. It changes only through [`Input`]s and [`Command`]s, and
//! reaches scripts only through [`Hooks`].
//!
//! Whatever moves or has state in play is an entity in [`Entities`]. The tick is the list of
//! systems in `schedule.rs`.

mod bodies;
mod census;
mod characters;
mod checkpoints;
mod combat;
mod command;
mod cooldowns;
mod damage;
mod effects;
mod elements;
mod entities;
mod event;
mod hooks;
mod ids;
mod input;
mod items;
mod kinds;
mod level;
mod log;
mod physics;
mod pickups;
mod players;
mod query;
mod random;
mod registry;
mod schedule;
mod spawning;
mod triggers;
mod vehicles;
mod work;
mod world;

pub use bodies::{Health, Parties};
pub use census::Subject;
pub use characters::{Character, CharacterState, Equipment, KeyAction, Prompt, Stance, Status};
pub use combat::{Blast, Dropped, Inventory, Projectile, Trace};
pub use command::{Command, CommandError, CustomCommand, Place};
pub use effects::EffectType;
pub use elements::{AddedElement, AddedElements, ElementIndex, Fixture};
pub use entities::{Component, Entities, Key};
pub use event::{
    CustomEvent, Event, EventField, EventKind, EventType, Field, FieldValue, Granted, HostEvent,
};
pub use hooks::{Hooks, Stage, Verdict};
pub use ids::{
    CharacterId, DropId, Entity, Global, Handle, PlayerId, ProjectileId, ThingId, Tick, VehicleId,
};
pub use input::{Button, Controls, Input};
pub use kinds::Behavior;
pub use level::{Level, Rules};
pub use log::{Request, RequestLog, TickLog};
pub use players::{Goal, Player};
pub use query::RayHit;
pub use registry::{Registry, ScriptApi};
pub use schedule::System;
pub use triggers::Touch;
pub use vehicles::{G, Vehicle, VehicleState};
pub use world::Sim;

/// The version of the simulation. It goes up whenever a change makes the same log give another
/// world or another hash.
pub const SIMULATION_VERSION: u32 = 3;
