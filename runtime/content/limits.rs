//! The limits on content. Past them, input is refused before any work is spent on it.

/// One mebibyte.
pub const MIB: usize = 1 << 20;
/// The size of a JSON, XML or Lua file.
pub const TEXT_BYTES: usize = 64 * MIB;
/// The size of a glTF file, and of an unpacked zip.
pub const BINARY_BYTES: usize = 512 * MIB;
/// The entries of a zip.
pub const ZIP_ENTRIES: usize = 20_000;
/// How deeply JSON, XML and Lua data nest.
pub const NESTING: usize = 64;
/// The elements of a map.
pub const ELEMENTS: usize = 200_000;
/// The distance from the origin, in metres.
pub const DISTANCE: f64 = 100_000.0;
/// The speed that physics allows, in metres a second.
pub const SPEED: f64 = 400.0;
/// The length of an id, in bytes.
pub const ID_BYTES: usize = 256;
/// The triangles of a mesh, with every instance counted.
pub const TRIANGLES: usize = 4_000_000;
/// The longest time that content or a script may name, in seconds: a year.
pub const SECONDS: f64 = 365.0 * 86_400.0;
/// An amount of ammo.
pub const COUNT: f64 = 1e9;
/// The items in one container.
pub const CONTENTS: usize = 64;
