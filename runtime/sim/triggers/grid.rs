//! Small triggers, sorted into the cells of the ground plane. A query reads a few short runs of
//! memory, where a tree would miss the cache at every level.

use std::ops::Range;

use rapier3d::glamx::{UVec2, Vec2, Vec3, Vec3Swizzles};
use rapier3d::parry::bounding_volume::Aabb;

use super::volume::Candidate;

/// The most that a trigger may reach sideways, and the least width of a cell, in metres.
const SMALL: f32 = 4.0;
/// The most triggers that a cell takes.
const CROWD: usize = 32;

#[derive(Clone, Default)]
pub struct Grid {
    corner: Vec2,
    cells_per_metre: f32,
    /// The last column and row.
    last: UVec2,
    /// How far its triggers reach from their centres.
    reach: f32,
    /// Where each cell begins in `sorted`, row by row, and then the end of the last.
    starts: Vec<u32>,
    sorted: Vec<Candidate>,
}

impl Grid {
    /// Builds a grid of about two triggers to a cell. It also returns the triggers that are too
    /// large or too crowded.
    pub fn new(all: impl Iterator<Item = Candidate>) -> (Self, Vec<Candidate>) {
        let (mut small, mut rest): (Vec<_>, Vec<_>) =
            all.partition(|candidate| candidate.reach.xz().max_element() <= SMALL);
        let centres = || small.iter().map(|candidate| candidate.centre.xz());
        let corner = centres().reduce(Vec2::min).unwrap_or_default();
        let size = centres().reduce(Vec2::max).unwrap_or_default() - corner;
        let count = small.len().max(1) as f32;
        let width = (size.element_product() * 2.0 / count)
            .sqrt()
            .max(size.max_element() / count)
            .max(SMALL);
        let mut grid = Self {
            corner,
            cells_per_metre: 1.0 / width,
            last: (size / width).as_uvec2(),
            ..Self::default()
        };

        small.sort_by_cached_key(|candidate| grid.number(grid.cell(candidate.centre)));
        let mut small = small.into_iter().peekable();
        for number in 0..=grid.number(grid.last) + 1 {
            let start = grid.sorted.len();
            grid.starts.push(start as u32);
            while let Some(candidate) =
                small.next_if(|candidate| grid.number(grid.cell(candidate.centre)) == number)
            {
                grid.reach = grid.reach.max(candidate.reach.xz().max_element());
                if grid.sorted.len() - start < CROWD {
                    grid.sorted.push(candidate);
                } else {
                    rest.push(candidate);
                }
            }
        }
        (grid, rest)
    }

    /// A point outside counts as in the nearest cell.
    fn cell(&self, point: Vec3) -> UVec2 {
        ((point.xz() - self.corner) * self.cells_per_metre)
            .as_uvec2()
            .min(self.last)
    }

    fn number(&self, cell: UVec2) -> usize {
        cell.y as usize * (self.last.x as usize + 1) + cell.x as usize
    }

    /// The triggers of the cells from `first` to `last`, which are in one row.
    fn run(&self, first: UVec2, last: UVec2) -> Range<usize> {
        let start = |number| self.starts.get(number).map_or(0, |&start| start as usize);
        start(self.number(first))..start(self.number(last) + 1)
    }

    /// Takes a trigger out, and says whether it was here.
    pub fn remove(&mut self, candidate: &Candidate) -> bool {
        let cell = self.cell(candidate.centre);
        let run = self.run(cell, cell);
        for entry in &mut self.sorted[run] {
            if entry.element == candidate.element && entry.reach.x >= 0.0 {
                // The entry stays in its place, and no query meets it any more.
                entry.reach = Vec3::NEG_INFINITY;
                return true;
            }
        }
        false
    }

    /// Lists the triggers whose boxes meet `region`.
    pub fn within<'a>(&'a self, region: &'a Aabb) -> impl Iterator<Item = Candidate> + 'a {
        // The extra centimetres cover what `f32` is off by at the edge of the world.
        let low = self.cell(region.mins - self.reach - 0.05);
        let high = self.cell(region.maxs + self.reach + 0.05);
        let runs = (low.y..=high.y).map(move |row| self.run(low.with_y(row), high.with_y(row)));
        let meets = |Candidate { centre, reach, .. }: &Candidate| {
            (centre - reach).cmple(region.maxs).all() && (centre + reach).cmpge(region.mins).all()
        };
        runs.flat_map(|run| self.sorted.get(run).unwrap_or_default())
            .copied()
            .filter(meets)
    }
}
