//! Readers for the formats of other tools.

pub mod bsp;
mod glb;
pub(super) mod gltf;
pub mod mta;
