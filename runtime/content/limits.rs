//! The limits on content. Past them, input is refused before any work is spent on it.

/// One mebibyte.
pub const MIB: usize = 1 << 20;
/// The size of a JSON or XML file.
pub const TEXT_BYTES: usize = 64 * MIB;
/// The size of a Lua file, and of a Lua string. One instruction may read a whole string, and cannot
/// be interrupted.
pub const STRING_BYTES: usize = 8 * MIB;
/// The size of a glTF file, and of an unpacked zip.
pub const BINARY_BYTES: usize = 512 * MIB;
/// The entries of a zip.
pub const ZIP_ENTRIES: usize = 20_000;
/// How deeply JSON, XML and Lua data nest.
pub const NESTING: usize = 64;
/// The elements of a map.
pub const ELEMENTS: usize = 200_000;
/// The vehicles and characters of a map. With those that scripts spawn, a match may have twice as
/// many.
pub const BODIES: usize = 4_096;
/// The objects that scripts are moving at once.
pub const MOVING_OBJECTS: usize = 2_048;
/// The distance from the origin, in metres.
pub const DISTANCE: f64 = 100_000.0;
/// The speed that physics allows, in metres a second.
pub const SPEED: f64 = 400.0;
/// The length of an id, in bytes.
pub const ID_BYTES: usize = 256;
/// The triangles of a mesh, with every instance counted. Also those of all the stretched shapes of
/// a map.
pub const TRIANGLES: usize = 4_000_000;
/// The longest time that content or a script may name, in seconds: a year.
pub const SECONDS: f64 = 365.0 * 86_400.0;
/// An amount of ammo.
pub const COUNT: f64 = 1e9;
/// The items in one container.
pub const CONTENTS: usize = 64;

/// Writes a limit in bytes as the manual does.
pub fn size(bytes: usize) -> String {
    if bytes >= MIB {
        format!("{} MiB", bytes / MIB)
    } else {
        format!("{} KiB", bytes / 1_024)
    }
}
