//! Small triggers, sorted into the cells of the ground plane. A query reads a few short runs of memory, where a tree
//! would miss the cache at every level.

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
    /// A grid of about two triggers to a cell, and those that are too large or too crowded for it.
    pub fn new(all: impl Iterator<Item = Candidate>) -> (Self, Vec<Candidate>) {
        let (mut small, mut rest): (Vec<_>, Vec<_>) = all.partition(|it| it.reach.xz().max_element() <= SMALL);
        let corner =
            |pick: fn(Vec2, Vec2) -> Vec2| small.iter().map(|it| it.centre.xz()).reduce(pick).unwrap_or_default();
        let (corner, size, count) =
            (corner(Vec2::min), corner(Vec2::max) - corner(Vec2::min), small.len().max(1) as f32);
        let width = (size.element_product() * 2.0 / count).sqrt().max(size.max_element() / count).max(SMALL);
        let mut grid =
            Self { corner, cells_per_metre: 1.0 / width, last: (size / width).as_uvec2(), ..Self::default() };

        small.sort_by_cached_key(|it| grid.number(grid.cell(it.centre)));
        let mut small = small.into_iter().peekable();
        for number in 0..=grid.number(grid.last) + 1 {
            let start = grid.sorted.len();
            grid.starts.push(start as u32);
            while let Some(next) = small.next_if(|it| grid.number(grid.cell(it.centre)) == number) {
                grid.reach = grid.reach.max(next.reach.xz().max_element());
                if grid.sorted.len() - start < CROWD { &mut grid.sorted } else { &mut rest }.push(next);
            }
        }
        (grid, rest)
    }

    /// A point outside counts as in the nearest cell.
    fn cell(&self, point: Vec3) -> UVec2 {
        ((point.xz() - self.corner) * self.cells_per_metre).as_uvec2().min(self.last)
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
        let run = self.run(self.cell(candidate.centre), self.cell(candidate.centre));
        let found = self.sorted[run].iter_mut().find(|it| it.element == candidate.element && it.reach.x >= 0.0);
        found.map(|it| it.reach = Vec3::NEG_INFINITY).is_some()
    }

    pub fn within<'a>(&'a self, region: &'a Aabb) -> impl Iterator<Item = Candidate> + 'a {
        // The extra centimetres cover what `f32` is off by at the edge of the world.
        let (low, high) = (self.cell(region.mins - self.reach - 0.05), self.cell(region.maxs + self.reach + 0.05));
        let runs = (low.y..=high.y).map(move |row| self.run(low.with_y(row), high.with_y(row)));
        let meets = |it: &Candidate| {
            (it.centre - it.reach).cmple(region.maxs).all() && (it.centre + it.reach).cmpge(region.mins).all()
        };
        runs.flat_map(|run| self.sorted.get(run).unwrap_or_default()).copied().filter(meets)
    }
}
