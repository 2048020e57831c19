//! Numbers as snapshots hold them.

use rapier3d::glamx::{Pose3, Quat, Vec3};
use serde::{Deserialize, Serialize};

use modloom_content::Name;

/// Positions are whole numbers of these parts of a metre.
const POSITION_STEPS: f32 = 256.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pose {
    position: [i32; 3],
    rotation: [u8; 5],
}

/// A definition's place in a scene's list. One that a reload has taken away is past its end.
pub fn place_of(ids: &[Name], id: &str) -> u32 {
    ids.binary_search_by(|own| (**own).cmp(id)).unwrap_or(ids.len()) as u32
}

/// Degrees as 4,096ths of a turn.
pub fn angle(degrees: f32) -> i16 {
    (degrees % 360.0 / 360.0 * 4_096.0).round() as i16
}

/// A fraction in 255ths. Only nothing at all becomes 0.
pub fn share(fraction: f64) -> u8 {
    (fraction * 255.0).ceil() as u8
}

pub fn position(position: Vec3) -> [i32; 3] {
    (position * POSITION_STEPS).round().as_ivec3().to_array()
}

impl Pose {
    pub fn of(pose: &Pose3) -> Self {
        Self { position: position(pose.translation), rotation: rotation(pose.rotation) }
    }
}

/// The place of the quaternion's largest component in 2 bits, and the other three in 12 bits each, lowest bit first.
fn rotation(rotation: Quat) -> [u8; 5] {
    let parts = rotation.to_array();
    let largest = (0..4).max_by(|&a, &b| parts[a].abs().total_cmp(&parts[b].abs())).unwrap_or(3);
    // The largest is made positive, and none of the others can then pass the square root of a half.
    let scale = std::f32::consts::SQRT_2 * 2047.0 * parts[largest].signum();
    let others = (0..4).rev().filter(|&at| at != largest).map(|at| (parts[at] * scale + 2048.0).round() as u64);
    let [a, b, c, d, e, ..] = (others.fold(0, |bits, part| bits << 12 | part) << 2 | largest as u64).to_le_bytes();
    [a, b, c, d, e]
}
