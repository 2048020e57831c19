//! What authors write and what it bakes to. Nothing here touches a disk, a clock or Lua.

mod bake;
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
pub mod limits;
mod map;
mod mesh;
mod render;
mod resolve;
mod route;
mod rules;
mod solid;
mod source;
mod values;

pub use bake::{Bake, BakedElement};
pub use catalog::{Catalog, Layer, leaves};
pub use definitions::{
    Body, DataFile, DefinitionKind, Definitions, Drive, Gametype, PlayerRespawn, Powerup, RespawnMode, SpawnRules,
    Take, VehicleDefinition, Weapon,
};
pub use descriptor::{Descriptor, Door, Item, ObjectShape, Role};
pub use diagnostic::{Diagnostic, Diagnostics, Origin, Problem, Severity, Step, near_miss, quoted, unknown};
pub use edit::Edit;
pub use effect::Effect;
pub use element::{Element, ElementKind, Service, Shape};
pub use files::Files;
pub use map::{Map, MapFile};
pub use mesh::{Mesh, Meshes};
pub use render::RenderDescriptor;
pub use rules::Context;
pub use source::Source;
pub use values::{Color, Name, Respawn, Scope, Vector, VehicleRef, list, orientation, within};
