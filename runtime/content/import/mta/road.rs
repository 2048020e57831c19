//! Ground for a map that has none: a road from the grid through the checkpoints, or else a floor.
//! The road is a ribbon for each leg and a disc for each joint.

use rapier3d::glamx::{Quat, Vec3, Vec3Swizzles};

use super::levels::{Levels, Station};
use crate::import::glb::{self, Surface};

/// How far the ground lies under MTA's positions, which are those of a car's centre. All lengths are in metres.
const DEPTH: f32 = 0.7;
const HALF_WIDTH: f32 = 11.0;
const JOINT_RADIUS: f32 = 15.0;
/// The room around a spawn point, in which a car can turn toward the first checkpoint.
const PAD_RADIUS: f32 = 20.0;
/// The length of a ribbon's quads, unless the route is too long for [`MOST_STEPS`] of them.
const STEP: f32 = 6.0;
const MOST_STEPS: f32 = 30_000.0;
const FLOOR_MARGIN: f32 = 60.0;
const ASPHALT: [f32; 4] = [0.09, 0.095, 0.11, 1.0];

/// The places that need ground under them.
#[derive(Default)]
pub(super) struct Ground {
    pub grid: Vec<Vec3>,
    /// Each checkpoint, and how far above or below its centre the road may pass.
    pub route: Vec<Station>,
    pub pickups: Vec<Vec3>,
    pub parked: Vec<Vec3>,
}

/// The ground as a binary glTF file.
pub(super) fn build(ground: &Ground) -> Vec<u8> {
    // A car may drop a little from its spawn point, but must not start under the road.
    let pinned = |position| Station { position, slack: (5.0, 0.0) };
    let to_first = |pad| std::iter::once(pinned(pad)).chain(ground.route.first().copied()).collect();
    let mut lines: Vec<Vec<Station>> = spread(&ground.grid).into_iter().map(to_first).collect();
    lines.extend(spread(&ground.parked).into_iter().map(|pad| vec![pinned(pad)]));
    let pads = lines.len();
    lines.extend((!ground.route.is_empty()).then(|| ground.route.clone()));

    let length: f32 =
        lines.iter().flat_map(|line| line.windows(2)).map(|leg| leg[0].position.distance(leg[1].position)).sum();
    let (mut stations, mut ranges, mut legs) = (Vec::new(), Vec::new(), Vec::new());
    for line in &lines {
        let start = stations.len();
        stations.push(line[0]);
        for leg in line.windows(2) {
            let from = stations.len() - 1;
            stations.extend(between(leg[0].position, leg[1].position, STEP.max(length / MOST_STEPS)).chain([leg[1]]));
            legs.push(from..stations.len());
        }
        ranges.push(start..stations.len());
    }

    let levels = Levels::new(stations, &ranges);
    let mut mesh = Builder { levels: &levels, vertices: Vec::new(), triangles: Vec::new() };
    for leg in legs {
        mesh.ribbon(&levels.stations[leg.clone()]);
        // The legs from the grid all end at the first checkpoint, which gets its disc below.
        if ranges.last().is_some_and(|route| route.contains(&leg.start)) {
            mesh.disc(levels.stations[leg.end - 1].position, JOINT_RADIUS);
        }
    }
    for (number, line) in ranges.iter().enumerate() {
        mesh.disc(levels.stations[line.start].position, if number < pads { PAD_RADIUS } else { JOINT_RADIUS });
    }
    if ground.route.is_empty() {
        mesh.floor(ground);
    }
    glb::write(
        &[Surface { vertices: mesh.vertices, triangles: mesh.triangles, color: ASPHALT, ..Surface::default() }],
        None,
    )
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

/// Evenly spaced stations between two points, neither included.
fn between(from: Vec3, to: Vec3, step: f32) -> impl Iterator<Item = Station> {
    let count = (from.xz().distance(to.xz()) / step).ceil();
    (1..count as usize)
        .map(move |index| Station { position: from.lerp(to, index as f32 / count), slack: (f32::MAX, f32::MAX) })
}

struct Builder<'a> {
    levels: &'a Levels,
    vertices: Vec<Vec3>,
    triangles: Vec<[u32; 3]>,
}

impl Builder<'_> {
    /// Joins rows of `width` points into quads.
    fn sheet(&mut self, width: u32, points: Vec<Vec3>) {
        let first = self.vertices.len() as u32;
        self.vertices.extend(points.into_iter().map(|point| point - Vec3::Y * DEPTH));
        for corner in
            (first..self.vertices.len() as u32 - width).filter(|corner| !(corner - first + 1).is_multiple_of(width))
        {
            self.triangles
                .extend([[corner, corner + 1, corner + width], [corner + 1, corner + width + 1, corner + width]]);
        }
    }

    fn draped(&mut self, width: u32, points: impl Iterator<Item = Vec3>) {
        self.sheet(width, points.map(|point| point.with_y(self.levels.height(point))).collect());
    }

    fn ribbon(&mut self, stations: &[Station]) {
        let Some(right) = (stations[1].position - stations[0].position).cross(Vec3::Y).try_normalize() else { return };
        let across = [-1.0, -0.5, 0.0, 0.5, 1.0].map(|share| right * share * HALF_WIDTH);
        self.draped(5, stations.iter().flat_map(|station| across.map(|offset| station.position + offset)));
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
