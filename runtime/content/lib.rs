//! What authors write, and what it bakes to. Nothing in this crate touches a disk, a clock or Lua.

mod any_value;
mod bake;
mod baking;
mod catalog;
mod definitions;
mod descriptor;
mod diagnostic;
mod edit;
mod effect;
mod element;
mod files;
pub mod import;
pub mod json;
mod kind;
pub mod kinds;
pub mod limits;
mod map;
mod mesh;
mod problem;
mod registry;
mod render;
mod resolve;
mod route;
pub mod schema;
mod solid;
mod source;
mod values;

pub use any_value::{AnyValue, Data};
pub use bake::{Bake, BakedElement};
pub use baking::{Context, Draft};
pub use catalog::{Catalog, Layer, leaves};
pub use definitions::{
    Armor, Body, BodyModel, Defaults, Definition, DefinitionKind, Definitions, Drive, Gametype,
    PlayerRespawn, Powerup, RespawnMode, SpawnRules, Take, VehicleDefinition, VehicleModel, Weapon,
};
pub use descriptor::{Descriptor, ObjectShape, Solid, Touchers, Trigger};
pub use diagnostic::{Diagnostic, Diagnostics, Severity};
pub use edit::Edit;
pub use effect::{CustomEffect, Effect, EffectParameters};
pub use element::{Element, Shape};
pub use files::Files;
pub use kind::{ErasedKind, Kind};
pub use map::{Map, MapFile};
pub use mesh::{Mesh, Meshes};
pub use problem::{Locate, Origin, Problem, Step, near_miss, quoted, unknown};
pub use registry::Registry;
pub use render::{Look, RenderDescriptor, Visual, VisualType};
pub use source::Source;
pub use values::{
    Color, Name, Respawn, Scope, Vector, VehicleRef, field_within, list, orientation, within,
};
