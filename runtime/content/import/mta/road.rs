//! Ground for a map that has none: a road from the grid through the checkpoints, or else a floor.
//!
//! The road is a ribbon for each leg and a disc for each joint. Laid one by one they would overlap in steps that stop
//! a car, so every vertex takes its height from one smooth field over the whole route. Stretches that pass within a few
//! metres of each other's height merge, and those further apart stay a bridge.

use rapier3d::glamx::{IVec2, Quat, Vec3, Vec3Swizzles};
use rustc_hash::FxHashMap;

use crate::content::import::gltf;

/// How far the ground lies under MTA's positions, which are those of a car's centre. All lengths are in metres.
const DEPTH: f32 = 0.7;
const HALF_WIDTH: f32 = 11.0;
const JOINT_RADIUS: f32 = 15.0;
/// The room around a spawn point, in which a car can turn toward the first checkpoint.
const PAD_RADIUS: f32 = 20.0;
/// The length of a ribbon's quads, unless the route is too long for [`MOST_STEPS`] of them.
const STEP: f32 = 6.0;
const MOST_STEPS: f32 = 30_000.0;
/// How far along the ground, and how far up and down, the field blends heights.
const BLEND_REACH: f32 = 26.0;
const BLEND_HEIGHT: f32 = 9.0;
const FLOOR_MARGIN: f32 = 60.0;
const ASPHALT: [f64; 3] = [0.09, 0.095, 0.11];

/// The places that need ground under them.
#[derive(Default)]
pub(super) struct Ground {
    pub grid: Vec<Vec3>,
    pub route: Vec<Vec3>,
    pub pickups: Vec<Vec3>,
    pub parked: Vec<Vec3>,
}

/// The ground as a binary glTF file.
pub(super) fn build(ground: &Ground) -> Vec<u8> {
    let mut pads = spread(&ground.grid);
    let mut legs: Vec<(Vec3, Vec3)> = ground.route.windows(2).map(|pair| (pair[0], pair[1])).collect();
    legs.extend(ground.route.first().into_iter().flat_map(|&first| pads.iter().map(move |&pad| (pad, first))));
    pads.extend(spread(&ground.parked));

    let step = STEP.max(legs.iter().map(|(from, to)| from.distance(*to)).sum::<f32>() / MOST_STEPS);
    let legs: Vec<Vec<Vec3>> = legs.into_iter().map(|(from, to)| stations(from, to, step)).collect();
    let mut mesh = Builder { field: Field::new(legs.iter().flatten().chain(&pads)), ..Builder::default() };
    legs.iter().for_each(|leg| mesh.ribbon(leg));
    ground.route.iter().for_each(|&joint| mesh.disc(joint, JOINT_RADIUS));
    pads.iter().for_each(|&pad| mesh.disc(pad, PAD_RADIUS));
    if ground.route.is_empty() {
        mesh.floor(ground);
    }
    gltf::write(&mesh.vertices, &mesh.triangles, ASPHALT)
}

/// One of `points` for each box of a few metres that holds any.
fn spread(points: &[Vec3]) -> Vec<Vec3> {
    let mut taken = rustc_hash::FxHashSet::default();
    points
        .iter()
        .copied()
        .filter(|point| taken.insert((point / Vec3::new(12.0, 3.0, 12.0)).floor().as_ivec3()))
        .collect()
}

/// Evenly spaced points from `from` to `to`, both included.
fn stations(from: Vec3, to: Vec3, step: f32) -> Vec<Vec3> {
    let count = (from.xz().distance(to.xz()) / step).ceil().max(1.0);
    (0..=count as usize).map(|index| from.lerp(to, index as f32 / count)).collect()
}

/// Heights that vary smoothly over every stretch of road.
#[derive(Default)]
struct Field {
    cells: FxHashMap<IVec2, Vec<Vec3>>,
}

impl Field {
    fn new<'a>(samples: impl Iterator<Item = &'a Vec3>) -> Self {
        let mut field = Self::default();
        for &sample in samples {
            let cell = field.cells.entry(Self::cell(sample)).or_default();
            // Laps over the same ground add nothing but time.
            if cell.len() < 256 && cell.iter().all(|other| other.distance(sample) > 1.5) {
                cell.push(sample);
            }
        }
        field
    }

    fn cell(point: Vec3) -> IVec2 {
        (point.xz() / BLEND_REACH).floor().as_ivec2()
    }

    /// The height of the level of road that is nearest to `point`.
    fn height(&self, point: Vec3) -> f32 {
        let falloff = |fraction: f32| (1.0 - fraction * fraction).max(0.0).powi(2);
        let cells = (-1..=1).flat_map(|x| (-1..=1).map(move |z| Self::cell(point) + IVec2::new(x, z)));
        let near: Vec<(f32, f32)> = cells
            .filter_map(|cell| self.cells.get(&cell))
            .flatten()
            .map(|sample| (sample.y, falloff(sample.xz().distance(point.xz()) / BLEND_REACH).powi(2)))
            .filter(|&(_, weight)| weight > 0.0)
            .collect();
        // Mean shift: points that start on the same level end at the same height.
        (0..6).fold(point.y, |height, _| {
            let weighed = near.iter().map(|&(y, weight)| (y - height, weight * falloff((y - height) / BLEND_HEIGHT)));
            let (sum, total) =
                weighed.fold((0.0, 1e-6), |(sum, total), (rise, weight)| (sum + rise * weight, total + weight));
            height + sum / total
        })
    }
}

#[derive(Default)]
struct Builder {
    field: Field,
    vertices: Vec<Vec3>,
    triangles: Vec<[u32; 3]>,
}

impl Builder {
    /// Joins rows of `width` points into quads.
    fn sheet(&mut self, width: u32, points: Vec<Vec3>) {
        let first = self.vertices.len() as u32;
        self.vertices.extend(points.into_iter().map(|point| point - Vec3::Y * DEPTH));
        for corner in (first..self.vertices.len() as u32 - width).filter(|corner| (corner - first + 1) % width != 0) {
            self.triangles
                .extend([[corner, corner + 1, corner + width], [corner + 1, corner + width + 1, corner + width]]);
        }
    }

    fn draped(&mut self, width: u32, points: impl Iterator<Item = Vec3>) {
        self.sheet(width, points.map(|point| point.with_y(self.field.height(point))).collect());
    }

    fn ribbon(&mut self, stations: &[Vec3]) {
        let Some(right) = (stations[1] - stations[0]).cross(Vec3::Y).try_normalize() else { return };
        let across = [-1.0, -0.5, 0.0, 0.5, 1.0].map(|share| right * share * HALF_WIDTH);
        self.draped(5, stations.iter().flat_map(|&station| across.map(|offset| station + offset)));
    }

    fn disc(&mut self, centre: Vec3, radius: f32) {
        let spokes =
            (0..=16).map(|spoke| Quat::from_rotation_y((spoke % 16) as f32 * std::f32::consts::TAU / 16.0) * Vec3::X);
        self.draped(4, spokes.flat_map(|spoke| [0.0, 0.4, 0.7, 1.0].map(|share| centre + spoke * share * radius)));
    }

    fn floor(&mut self, ground: &Ground) {
        let height = ground.grid.iter().map(|spawn| spawn.y).reduce(f32::min).unwrap_or_default();
        let covered = || ground.grid.iter().chain(&ground.pickups).copied();
        let low = covered().reduce(Vec3::min).unwrap_or_default() - FLOOR_MARGIN;
        let high = covered().reduce(Vec3::max).unwrap_or_default() + FLOOR_MARGIN;
        let corners = [(low.x, high.z), (high.x, high.z), (low.x, low.z), (high.x, low.z)];
        self.sheet(2, corners.map(|(x, z)| Vec3::new(x, height, z)).into());
    }
}
