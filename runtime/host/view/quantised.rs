//! Numbers as snapshots hold them.
//!
//! The schema of each type names the method of the browser client's `Reader` that turns it back
//! into plain units.

use modloom_content::Name;
use rapier3d::glamx::{Quat, Vec3};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Positions are whole numbers of these parts of a metre, and angles of these parts of a turn.
const POSITION_STEPS: f32 = 256.0;
const ANGLE_STEPS: f32 = 4_096.0;
/// The largest magnitude of one stored component of a rotation.
const ROTATION_STEPS: f32 = 2_047.0;

macro_rules! quantised {
    ($($(#[$doc:meta])* $name:ident($inner:ty) is read by $reader:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        #[schemars(inline, extend("reader" = $reader))]
        pub struct $name(pub $inner);
    )*};
}

quantised! {
    /// A position in 256ths of a metre.
    Position([i32; 3]) is read by "position";
    /// A quaternion. Two bits give the place of its largest component, and 12 bits each other one,
    /// lowest bit first.
    Rotation([u8; 5]) is read by "rotation";
    /// An angle in 4,096ths of a turn.
    Angle(i16) is read by "angle";
    /// A fraction in 255ths. Only nothing at all is 0.
    Share(u8) is read by "share";
    /// A number from -1 to 1, in 127ths.
    Steering(i8) is read by "steering";
    /// Red, green and blue.
    Rgb([u8; 3]) is read by "rgb";
    /// A hash, highest byte first.
    Hash([u8; 8]) is read by "hash";
    /// Bits, lowest first.
    Mask(Vec<u8>) is read by "mask";
    /// A length or a speed, in centimetres.
    Centimetres(u32) is read by "centimetres";
    /// A length in tenths of a metre.
    Decimetres(u8) is read by "decimetres";
    /// One more than a place in a list of the scene, or else 0.
    OptionalPlace(u32) is read by "optionalPlace";
}

/// A list of things that each have an `id`. The browser client reads it as a map.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(inline, extend("byId" = true))]
pub struct ById<T>(pub Vec<T>);

impl<T> FromIterator<T> for ById<T> {
    fn from_iter<I: IntoIterator<Item = T>>(things: I) -> Self {
        Self(things.into_iter().collect())
    }
}

/// Returns a definition's place in a scene's list. One that a reload has taken away is past its
/// end.
pub(super) fn place_of(ids: &[Name], id: &str) -> u32 {
    ids.binary_search_by(|other| (**other).cmp(id))
        .unwrap_or(ids.len()) as u32
}

impl Position {
    pub(super) fn of(metres: Vec3) -> Self {
        Self((metres * POSITION_STEPS).round().as_ivec3().to_array())
    }

    /// Returns the position in metres.
    pub fn to_vec3(&self) -> Vec3 {
        Vec3::from_array(self.0.map(|steps| steps as f32)) / POSITION_STEPS
    }
}

impl Rotation {
    pub(super) fn of(rotation: Quat) -> Self {
        let parts = rotation.to_array();
        let largest = (0..4)
            .max_by(|&a, &b| parts[a].abs().total_cmp(&parts[b].abs()))
            .unwrap_or(3);
        // The largest is made positive, and none of the others can then pass the square root of a
        // half.
        let scale = std::f32::consts::SQRT_2 * ROTATION_STEPS * parts[largest].signum();
        let mut bits = 0;
        for place in (0..4).rev().filter(|&place| place != largest) {
            bits = bits << 12 | (parts[place] * scale + 2048.0).round() as u64;
        }
        bits = bits << 2 | largest as u64;
        let [a, b, c, d, e, ..] = bits.to_le_bytes();
        Self([a, b, c, d, e])
    }

    /// Returns the quaternion.
    pub fn to_quat(&self) -> Quat {
        let [a, b, c, d, e] = self.0;
        let mut bits = u64::from_le_bytes([a, b, c, d, e, 0, 0, 0]);
        let largest = (bits & 3) as usize;
        bits >>= 2;
        let mut parts = [0.0; 4];
        for place in (0..4).filter(|&place| place != largest) {
            parts[place] =
                ((bits & 0xfff) as f32 - 2048.0) / (std::f32::consts::SQRT_2 * ROTATION_STEPS);
            bits >>= 12;
        }
        parts[largest] = (1.0 - Quat::from_array(parts).length_squared())
            .max(0.0)
            .sqrt();
        Quat::from_array(parts)
    }
}

impl Angle {
    pub(super) fn of(degrees: f32) -> Self {
        Self((degrees % 360.0 / 360.0 * ANGLE_STEPS).round() as i16)
    }

    /// Returns the angle in degrees.
    pub fn to_degrees(&self) -> f32 {
        f32::from(self.0) / ANGLE_STEPS * 360.0
    }
}

impl Share {
    pub(super) fn of(fraction: f64) -> Self {
        Self((fraction * 255.0).ceil() as u8)
    }
}
