//! Readers for the formats of other tools.

pub(super) mod gltf;
pub mod mta;
