//! The heights of a generated road. All lengths are in metres.
//!
//! MTA's checkpoints follow real streets, and straight legs between them overlap where the streets did not. Two
//! stretches a few metres above each other would stop a car, so they are drawn together into one level. Those that
//! are further apart stay a bridge.

use std::ops::Range;

use rapier3d::glamx::{IVec2, Vec3, Vec3Swizzles};
use rustc_hash::FxHashMap;

/// How near two stretches come, as seen from above, before they matter to each other.
const REACH: f32 = 26.0;
/// Stretches less than this far above each other are merged, down to this slope between them.
const HEADROOM: f32 = 11.0;
const CROSS_SLOPE: f32 = 0.1;
/// The slope along the road that is eased where there is room to.
const STEEPEST: f32 = 0.4;
/// How far a station is ever moved from the straight line.
const MOST_SHIFT: f32 = 60.0;
const ROUNDS: usize = 120;
/// How far up and down the finished surface blends what is left of their difference.
const BLEND_HEIGHT: f32 = 6.0;
/// The most stations that one square of the index keeps. Laps over the same ground add nothing but time.
const CROWD: usize = 96;

/// A point of the road's centre line.
#[derive(Clone, Copy)]
pub(super) struct Station {
    pub position: Vec3,
    /// How far down and how far up it may be moved.
    pub slack: (f32, f32),
}

/// Stations by the square that they lie in.
#[derive(Default)]
pub(super) struct Levels {
    pub stations: Vec<Station>,
    squares: FxHashMap<IVec2, Vec<usize>>,
}

fn square(point: Vec3) -> IVec2 {
    (point.xz() / REACH).floor().as_ivec2()
}

impl Levels {
    /// Levels out `stations`, of which each of `lines` is one unbroken centre line.
    pub fn new(stations: Vec<Station>, lines: &[Range<usize>]) -> Self {
        let mut levels = Self { stations, squares: FxHashMap::default() };
        for (index, station) in levels.stations.iter().enumerate() {
            let square = levels.squares.entry(square(station.position)).or_default();
            square.extend((square.len() < CROWD).then_some(index));
        }
        levels.merge(lines);
        levels
    }

    /// The stations within reach of a point, each with its distance.
    fn near(&self, point: Vec3) -> impl Iterator<Item = (usize, f32)> {
        let around = (-1..=1).flat_map(move |x| (-1..=1).map(move |z| square(point) + IVec2::new(x, z)));
        let indices = around.filter_map(|square| self.squares.get(&square)).flatten();
        indices
            .map(move |&index| (index, self.stations[index].position.xz().distance(point.xz())))
            .filter(|&(_, distance)| distance < REACH)
    }

    fn merge(&mut self, lines: &[Range<usize>]) {
        // Each station's line, and how far along it the station lies.
        let mut places = vec![(0, 0.0); self.stations.len()];
        for (number, line) in lines.iter().enumerate() {
            for index in line.clone() {
                let step = || self.stations[index].position.xz().distance(self.stations[index - 1].position.xz());
                places[index] = (number, if index == line.start { 0.0 } else { places[index - 1].1 + step() });
            }
        }
        // Stations that simply follow each other up a hill are one stretch, and have no quarrel.
        let rivals = |index: usize| -> Vec<(usize, f32)> {
            let apart = |&(other, distance): &(usize, f32)| {
                places[other].0 != places[index].0 || (places[other].1 - places[index].1).abs() > 1.3 * distance + 1.0
            };
            self.near(self.stations[index].position).filter(apart).take(CROWD).collect()
        };
        let rivals: Vec<Vec<(usize, f32)>> = (0..self.stations.len()).map(rivals).collect();

        let mut shifts = vec![0.0; self.stations.len()];
        for _ in 0..ROUNDS {
            let height = |index: usize| self.stations[index].position.y + shifts[index];
            let pull = |index: usize| {
                let gaps = rivals[index]
                    .iter()
                    .map(|&(other, distance)| (height(other) - height(index), CROSS_SLOPE * distance));
                let excess = gaps
                    .filter(|&(gap, allowed)| (allowed..HEADROOM).contains(&gap.abs()))
                    .map(|(gap, allowed)| gap - allowed.copysign(gap));
                let (sum, count) = excess.fold((0.0, 0.0_f32), |(sum, count), excess| (sum + excess, count + 1.0));
                shifts[index] + 0.5 * sum / count.max(1.0)
            };
            let pulled: Vec<f32> = (0..shifts.len()).map(pull).collect();
            // Spreading each shift along its line keeps the slopes gentle.
            for (line, index) in lines.iter().flat_map(|line| line.clone().map(move |index| (line, index))) {
                let (before, after) = (index.max(line.start + 1) - 1, (index + 1).min(line.end - 1));
                let too_steep = |other: usize| {
                    let (here, there) = (self.stations[index].position, self.stations[other].position);
                    let (rise, most) =
                        (there.y + pulled[other] - here.y - pulled[index], STEEPEST * here.xz().distance(there.xz()));
                    rise - rise.clamp(-most, most)
                };
                let spread = (pulled[before] + 2.0 * pulled[index] + pulled[after]) / 4.0;
                let (down, up) = self.stations[index].slack;
                shifts[index] = (spread + (too_steep(before) + too_steep(after)) / 8.0)
                    .clamp(-down.min(MOST_SHIFT), up.min(MOST_SHIFT));
            }
        }
        self.stations.iter_mut().zip(shifts).for_each(|(station, shift)| station.position.y += shift);
    }

    /// The height of the level that is nearest to `point`. It varies smoothly, so overlapping pieces leave no step.
    pub fn height(&self, point: Vec3) -> f32 {
        let falloff = |fraction: f32| (1.0 - fraction * fraction).max(0.0).powi(2);
        let near: Vec<(f32, f32)> = self
            .near(point)
            .map(|(index, distance)| (self.stations[index].position.y, falloff(distance / REACH).powi(2)))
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
