//! Ground for a map that has none: a road from the starting grid through the checkpoints, or else a
//! floor.
//!
//! The road is a ribbon for each straight leg, and a disc for each joint between legs. All lengths
//! are in metres.

use std::f32::consts::TAU;
use std::ops::Range;

use rapier3d::glamx::{Quat, Vec3};
use rustc_hash::FxHashSet;

use super::levels::{Levels, Station, horizontal_distance};
use crate::import::glb::{self, Surface};
use crate::mesh::bounds;

/// How far the ground lies under MTA's positions, which are those of a car's centre.
const GROUND_DEPTH: f32 = 0.7;
const ASPHALT_COLOR: [f32; 4] = [0.09, 0.095, 0.11, 1.0];
/// How far a floor reaches beyond the spawn points and pickups.
const FLOOR_MARGIN: f32 = 60.0;

const ROAD_HALF_WIDTH: f32 = 11.0;
/// Where a ribbon has vertices across its width, as fractions of [`ROAD_HALF_WIDTH`].
const RIBBON_COLUMNS: [f32; 5] = [-1.0, -0.5, 0.0, 0.5, 1.0];
/// The length of a ribbon's quads. It grows if the road would otherwise need more than
/// [`MAX_STEPS`] of them.
const STEP_LENGTH: f32 = 6.0;
const MAX_STEPS: f32 = 30_000.0;

const JOINT_RADIUS: f32 = 15.0;
const DISC_SPOKES: u32 = 16;
/// Where a disc has vertices along each spoke, as fractions of its radius.
const DISC_RINGS: [f32; 4] = [0.0, 0.4, 0.7, 1.0];

/// A pad is the disc under a spawn point or a parked vehicle. It gives a car room to turn toward
/// the first checkpoint.
const PAD_RADIUS: f32 = 20.0;
/// How far a pad may be moved down. A car may fall a little from its spawn point, but must not
/// start under the road.
const PAD_MAX_DROP: f32 = 5.0;
/// Vehicles in the same grid cell of this size share one pad.
const PAD_CELL_SIZE: Vec3 = Vec3::new(12.0, 3.0, 12.0);

/// The places that need ground under them.
#[derive(Default)]
pub(super) struct Ground {
    pub(super) spawn_points: Vec<Vec3>,
    /// The checkpoints in driving order, each with how far above or below its centre the road may
    /// pass.
    pub(super) route: Vec<Station>,
    pub(super) pickups: Vec<Vec3>,
    pub(super) parked_vehicles: Vec<Vec3>,
}

impl Ground {
    /// The word by which messages call the ground that is generated.
    pub(super) fn noun(&self) -> &'static str {
        if self.route.is_empty() {
            "floor"
        } else {
            "road"
        }
    }
}

/// Returns the ground as a binary glTF file.
pub(super) fn build(ground: &Ground) -> Vec<u8> {
    // The lines that start at a pad come first, and the route is the last line.
    let mut lines = pad_lines(ground);
    let pad_count = lines.len();
    if !ground.route.is_empty() {
        lines.push(ground.route.clone());
    }
    let layout = Layout::subdivide(&lines);
    let levels = Levels::new(layout.stations, &layout.lines);

    let mut mesh = MeshBuilder {
        levels: &levels,
        vertices: Vec::new(),
        triangles: Vec::new(),
    };
    let route = layout.lines.get(pad_count);
    for leg in layout.legs {
        mesh.add_ribbon(&levels.stations[leg.clone()]);
        // The legs from the pads all end at the first checkpoint, which gets its disc in the next
        // loop.
        if route.is_some_and(|route| route.contains(&leg.start)) {
            mesh.add_disc(levels.stations[leg.end - 1].position, JOINT_RADIUS);
        }
    }
    for (index, line) in layout.lines.iter().enumerate() {
        let radius = if index < pad_count {
            PAD_RADIUS
        } else {
            JOINT_RADIUS
        };
        mesh.add_disc(levels.stations[line.start].position, radius);
    }
    if ground.route.is_empty() {
        mesh.add_floor(ground);
    }

    let surface = Surface {
        vertices: mesh.vertices,
        triangles: mesh.triangles,
        color: ASPHALT_COLOR,
        ..Surface::default()
    };
    glb::write(&[surface], None)
}

/// Returns a centre line for each pad. That of a spawn point leads to the first checkpoint, if
/// there is one.
fn pad_lines(ground: &Ground) -> Vec<Vec<Station>> {
    let mut lines = Vec::new();
    for pad in pads_under(&ground.spawn_points) {
        match ground.route.first() {
            Some(&first_checkpoint) => lines.push(vec![pad, first_checkpoint]),
            None => lines.push(vec![pad]),
        }
    }
    for pad in pads_under(&ground.parked_vehicles) {
        lines.push(vec![pad]);
    }
    lines
}

/// Returns a pad for the first of `positions` in each cell of [`PAD_CELL_SIZE`].
fn pads_under(positions: &[Vec3]) -> Vec<Station> {
    let mut used_cells = FxHashSet::default();
    let mut pads = Vec::new();
    for &position in positions {
        let cell = (position / PAD_CELL_SIZE).floor().as_ivec3();
        if used_cells.insert(cell) {
            pads.push(Station {
                position,
                max_drop: PAD_MAX_DROP,
                max_rise: 0.0,
            });
        }
    }
    pads
}

/// The centre lines of a road, with stations at short intervals.
#[derive(Default)]
struct Layout {
    stations: Vec<Station>,
    /// The range of `stations` that each line covers.
    lines: Vec<Range<usize>>,
    /// The range of `stations` that each straight leg covers, with both its ends.
    legs: Vec<Range<usize>>,
}

impl Layout {
    /// Adds stations along the legs of `lines`, which have stations only at their corners.
    fn subdivide(lines: &[Vec<Station>]) -> Self {
        let step_length = STEP_LENGTH.max(total_length(lines) / MAX_STEPS);
        let mut layout = Self::default();
        for line in lines {
            let start = layout.stations.len();
            layout.stations.push(line[0]);
            for leg in line.windows(2) {
                layout.add_leg(leg[0], leg[1], step_length);
            }
            layout.lines.push(start..layout.stations.len());
        }
        layout
    }

    /// Adds evenly spaced stations up to and including `to`. The station `from` is the last that
    /// was added.
    fn add_leg(&mut self, from: Station, to: Station, step_length: f32) {
        let start = self.stations.len() - 1;
        let steps = (horizontal_distance(from.position, to.position) / step_length).ceil();
        for step in 1..steps as usize {
            let position = from.position.lerp(to.position, step as f32 / steps);
            self.stations.push(Station {
                position,
                max_drop: f32::MAX,
                max_rise: f32::MAX,
            });
        }
        self.stations.push(to);
        self.legs.push(start..self.stations.len());
    }
}

fn total_length(lines: &[Vec<Station>]) -> f32 {
    let mut length = 0.0;
    for line in lines {
        for leg in line.windows(2) {
            length += leg[0].position.distance(leg[1].position);
        }
    }
    length
}

struct MeshBuilder<'a> {
    levels: &'a Levels,
    vertices: Vec<Vec3>,
    triangles: Vec<[u32; 3]>,
}

impl MeshBuilder<'_> {
    /// Adds the road along one leg. A leg without any horizontal length gets none.
    fn add_ribbon(&mut self, stations: &[Station]) {
        let forward = stations[1].position - stations[0].position;
        let Some(right) = forward.cross(Vec3::Y).try_normalize() else {
            return;
        };
        let offsets = RIBBON_COLUMNS.map(|fraction| right * fraction * ROAD_HALF_WIDTH);
        let mut points = Vec::with_capacity(stations.len() * offsets.len());
        for station in stations {
            for offset in offsets {
                points.push(self.at_road_height(station.position + offset));
            }
        }
        self.add_grid(&points, offsets.len() as u32);
    }

    fn add_disc(&mut self, centre: Vec3, radius: f32) {
        let mut points = Vec::with_capacity((DISC_SPOKES as usize + 1) * DISC_RINGS.len());
        // The last spoke repeats the first exactly, which closes the disc.
        for spoke in 0..=DISC_SPOKES {
            let angle = (spoke % DISC_SPOKES) as f32 * TAU / DISC_SPOKES as f32;
            let direction = Quat::from_rotation_y(angle) * Vec3::X;
            for fraction in DISC_RINGS {
                points.push(self.at_road_height(centre + direction * fraction * radius));
            }
        }
        self.add_grid(&points, DISC_RINGS.len() as u32);
    }

    /// Adds one flat rectangle under the lowest spawn point, which covers all spawn points and
    /// pickups.
    fn add_floor(&mut self, ground: &Ground) {
        let height = ground
            .spawn_points
            .iter()
            .map(|position| position.y)
            .reduce(f32::min)
            .unwrap_or_default();
        let mut covered = ground.spawn_points.clone();
        covered.extend(&ground.pickups);
        let (min, max) = bounds(&covered);
        let min = min - FLOOR_MARGIN;
        let max = max + FLOOR_MARGIN;
        let corners = [
            Vec3::new(min.x, height, max.z),
            Vec3::new(max.x, height, max.z),
            Vec3::new(min.x, height, min.z),
            Vec3::new(max.x, height, min.z),
        ];
        self.add_grid(&corners, 2);
    }

    /// Moves a point up or down to the nearest level of the road.
    fn at_road_height(&self, point: Vec3) -> Vec3 {
        point.with_y(self.levels.height_at(point))
    }

    /// Lowers rows of `columns` points by [`GROUND_DEPTH`], and joins them into quads.
    fn add_grid(&mut self, points: &[Vec3], columns: u32) {
        let first_vertex = self.vertices.len() as u32;
        self.vertices
            .extend(points.iter().map(|&point| point - Vec3::Y * GROUND_DEPTH));
        let rows = points.len() as u32 / columns;
        for row in 0..rows - 1 {
            for column in 0..columns - 1 {
                let corner = first_vertex + row * columns + column;
                let in_next_row = corner + columns;
                self.triangles.push([corner, corner + 1, in_next_row]);
                self.triangles
                    .push([corner + 1, in_next_row + 1, in_next_row]);
            }
        }
    }
}
