//! The heights of a generated road. All lengths are in metres.
//!
//! MTA's checkpoints follow real streets, and straight legs between them overlap where the streets
//! did not. Two stretches a few metres above each other would stop a car, so they are pulled
//! together into one level. Stretches that are further apart stay as they are, and form a bridge.

use std::ops::Range;

use rapier3d::glamx::{IVec2, Vec3, Vec3Swizzles};
use rustc_hash::FxHashMap;

/// Two stations affect each other if they are closer than this, as seen from above. It is also the
/// size of a grid cell.
const NEIGHBOUR_RADIUS: f32 = 26.0;
/// The most stations that one grid cell holds, and the most overlaps that one station has.
/// More laps over the same ground would only cost time.
const MAX_NEIGHBOURS: usize = 96;
/// The offsets of a grid cell and of the eight cells around it.
const NEARBY_CELLS: [[i32; 2]; 9] = [
    [-1, -1],
    [-1, 0],
    [-1, 1],
    [0, -1],
    [0, 0],
    [0, 1],
    [1, -1],
    [1, 0],
    [1, 1],
];

// Two stations of a line are on the same stretch unless the way along the line is longer than their
// direct distance times this factor, plus this margin.
const DETOUR_FACTOR: f32 = 1.3;
const DETOUR_MARGIN: f32 = 1.0;

/// Stretches that are less than this far above each other are merged.
const HEADROOM: f32 = 11.0;
/// The slope that may remain between two merged stretches.
const MAX_CROSS_SLOPE: f32 = 0.1;
/// A slope along the road that is steeper than this is eased, as far as its stations may move.
const MAX_SLOPE: f32 = 0.4;
/// The furthest that any station is moved up or down.
const MAX_SHIFT: f32 = 60.0;
const MERGE_ROUNDS: usize = 120;
/// The share of a gap that a station closes in one round. The station on the other side closes the
/// rest.
const PULL_SHARE: f32 = 0.5;
/// The share of a slope's excess rise by which a station is moved in one round.
const EASING_SHARE: f32 = 0.125;

/// The finished surface blends the heights of stations that are less than this far above or below
/// it.
const BLEND_HEIGHT: f32 = 6.0;
const BLEND_ROUNDS: usize = 6;
/// A sum of weights starts at this, so that a point without any station near it does not divide by
/// zero.
const MIN_TOTAL_WEIGHT: f32 = 1e-6;

/// A point of the road's centre line.
#[derive(Clone, Copy)]
pub(super) struct Station {
    pub(super) position: Vec3,
    /// How far the station may be moved down.
    pub(super) max_drop: f32,
    /// How far the station may be moved up.
    pub(super) max_rise: f32,
}

/// A station that is near some point.
#[derive(Clone, Copy)]
struct Neighbour {
    index: usize,
    /// The station's distance from the point, as seen from above.
    distance: f32,
}

/// Where a station lies on the centre lines.
#[derive(Clone, Copy, Default)]
struct LinePosition {
    line: usize,
    /// The station's distance along its line from the start, as seen from above.
    distance: f32,
}

/// The stations of a road at their final heights.
pub(super) struct Levels {
    pub(super) stations: Vec<Station>,
    /// The indices of the stations in each cell of a horizontal grid.
    cells: FxHashMap<IVec2, Vec<usize>>,
}

impl Levels {
    /// Merges the overlapping stretches of a road. Each of `lines` is a range of `stations` that is
    /// one centre line.
    pub(super) fn new(stations: Vec<Station>, lines: &[Range<usize>]) -> Self {
        let mut cells: FxHashMap<IVec2, Vec<usize>> = FxHashMap::default();
        for (index, station) in stations.iter().enumerate() {
            let cell = cells.entry(cell_of(station.position)).or_default();
            if cell.len() < MAX_NEIGHBOURS {
                cell.push(index);
            }
        }
        let mut levels = Self { stations, cells };
        levels.merge(lines);
        levels
    }

    /// Returns the height of the level that is nearest to `point`.
    ///
    /// The height varies smoothly, so overlapping pieces of road leave no step.
    pub(super) fn height_at(&self, point: Vec3) -> f32 {
        // Each sample is a station's height, and a weight that falls with its horizontal distance.
        let mut samples = Vec::new();
        for neighbour in self.neighbours(point) {
            let weight = falloff(neighbour.distance / NEIGHBOUR_RADIUS).powi(2);
            samples.push((self.stations[neighbour.index].position.y, weight));
        }

        // This is the mean shift algorithm, by which points that start on the same level end at the
        // same height.
        let mut height = point.y;
        for _ in 0..BLEND_ROUNDS {
            let mut weighted_rise = 0.0;
            let mut total_weight = MIN_TOTAL_WEIGHT;
            for &(station_height, horizontal_weight) in &samples {
                let rise = station_height - height;
                let weight = horizontal_weight * falloff(rise / BLEND_HEIGHT);
                weighted_rise += rise * weight;
                total_weight += weight;
            }
            height += weighted_rise / total_weight;
        }
        height
    }

    /// Lists the stations within [`NEIGHBOUR_RADIUS`] of a point.
    fn neighbours(&self, point: Vec3) -> impl Iterator<Item = Neighbour> {
        let centre = cell_of(point);
        let cells = NEARBY_CELLS
            .iter()
            .filter_map(move |&offset| self.cells.get(&(centre + IVec2::from(offset))));
        cells.flatten().filter_map(move |&index| {
            let distance = horizontal_distance(self.stations[index].position, point);
            if distance < NEIGHBOUR_RADIUS {
                Some(Neighbour { index, distance })
            } else {
                None
            }
        })
    }

    /// Moves the stations up and down. Each round pulls overlapping stretches together, and then
    /// smooths each line.
    fn merge(&mut self, lines: &[Range<usize>]) {
        let count = self.stations.len();
        let line_positions = self.line_positions(lines);
        let overlaps: Vec<Vec<Neighbour>> = (0..count)
            .map(|index| self.overlaps_of(index, &line_positions))
            .collect();

        // A shift is how far a station is raised above its original height.
        let mut shifts = vec![0.0; count];
        let mut pulled_shifts = vec![0.0; count];
        for _ in 0..MERGE_ROUNDS {
            for index in 0..count {
                pulled_shifts[index] = self.pulled_shift(index, &overlaps[index], &shifts);
            }
            for line in lines {
                for index in line.clone() {
                    shifts[index] = self.smoothed_shift(index, line, &pulled_shifts);
                }
            }
        }
        for (station, shift) in self.stations.iter_mut().zip(shifts) {
            station.position.y += shift;
        }
    }

    fn line_positions(&self, lines: &[Range<usize>]) -> Vec<LinePosition> {
        let mut positions = vec![LinePosition::default(); self.stations.len()];
        for (line, range) in lines.iter().enumerate() {
            let mut distance = 0.0;
            for index in range.clone() {
                if index > range.start {
                    distance += horizontal_distance(
                        self.stations[index].position,
                        self.stations[index - 1].position,
                    );
                }
                positions[index] = LinePosition { line, distance };
            }
        }
        positions
    }

    /// Lists the neighbours of a station that are on other stretches of road.
    ///
    /// Stations that only follow each other up a hill are one stretch, and must not be pulled to
    /// the same height.
    fn overlaps_of(&self, index: usize, line_positions: &[LinePosition]) -> Vec<Neighbour> {
        let here = line_positions[index];
        let mut overlaps = Vec::new();
        for neighbour in self.neighbours(self.stations[index].position) {
            let there = line_positions[neighbour.index];
            let distance_along_line = (there.distance - here.distance).abs();
            let is_detour =
                distance_along_line > DETOUR_FACTOR * neighbour.distance + DETOUR_MARGIN;
            if there.line != here.line || is_detour {
                overlaps.push(neighbour);
                if overlaps.len() == MAX_NEIGHBOURS {
                    break;
                }
            }
        }
        overlaps
    }

    /// Returns a station's shift after the stretches that overlap it have pulled it toward their
    /// heights.
    fn pulled_shift(&self, index: usize, overlaps: &[Neighbour], shifts: &[f32]) -> f32 {
        let height_of = |station: usize| self.stations[station].position.y + shifts[station];
        let height = height_of(index);
        let mut total_excess = 0.0;
        let mut count: f32 = 0.0;
        for overlap in overlaps {
            let gap = height_of(overlap.index) - height;
            let allowed_gap = MAX_CROSS_SLOPE * overlap.distance;
            if (allowed_gap..HEADROOM).contains(&gap.abs()) {
                total_excess += gap - allowed_gap.copysign(gap);
                count += 1.0;
            }
        }
        shifts[index] + PULL_SHARE * total_excess / count.max(1.0)
    }

    /// Returns a station's shift after averaging it with those before and after it, which keeps the
    /// slopes gentle.
    fn smoothed_shift(&self, index: usize, line: &Range<usize>, shifts: &[f32]) -> f32 {
        let before = if index > line.start { index - 1 } else { index };
        let after = if index + 1 < line.end {
            index + 1
        } else {
            index
        };
        let average = (shifts[before] + 2.0 * shifts[index] + shifts[after]) / 4.0;
        let excess_rise =
            self.excess_rise(index, before, shifts) + self.excess_rise(index, after, shifts);

        let station = &self.stations[index];
        let lowest = -station.max_drop.min(MAX_SHIFT);
        let highest = station.max_rise.min(MAX_SHIFT);
        (average + excess_rise * EASING_SHARE).clamp(lowest, highest)
    }

    /// Returns by how much the rise from one station to another exceeds [`MAX_SLOPE`]. It is
    /// negative downhill.
    fn excess_rise(&self, from: usize, to: usize, shifts: &[f32]) -> f32 {
        let here = self.stations[from].position;
        let there = self.stations[to].position;
        let rise = there.y + shifts[to] - here.y - shifts[from];
        let max_rise = MAX_SLOPE * horizontal_distance(here, there);
        rise - rise.clamp(-max_rise, max_rise)
    }
}

/// Returns the distance between two points as seen from above.
pub(super) fn horizontal_distance(a: Vec3, b: Vec3) -> f32 {
    a.xz().distance(b.xz())
}

fn cell_of(point: Vec3) -> IVec2 {
    (point.xz() / NEIGHBOUR_RADIUS).floor().as_ivec2()
}

/// Returns a weight that falls smoothly from 1 at 0, to 0 at -1 and 1 and beyond.
fn falloff(fraction: f32) -> f32 {
    (1.0 - fraction * fraction).max(0.0).powi(2)
}
