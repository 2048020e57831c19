//! The triggers that lie still, in a grid or else in a bounding volume hierarchy.

use rapier3d::glamx::Vec3;
use rapier3d::parry::bounding_volume::Aabb;
use rapier3d::parry::partitioning::{Bvh, BvhBuildStrategy};

use super::grid::Grid;
use super::volume::{Candidate, Volume};
use crate::ElementIndex;

#[derive(Clone, Default)]
pub struct TriggerTree {
    grid: Grid,
    /// Those that the grid does not take, and those that came after it was built.
    tree: Bvh,
    /// By element index.
    candidates: Vec<Option<Candidate>>,
    /// How often it has changed, so that those who keep its answers know when to ask again.
    version: u64,
    /// Triggers put in one by one since it was last built whole.
    insertions: usize,
}

impl TriggerTree {
    pub fn version(&self) -> u64 {
        self.version
    }

    pub fn contains(&self, index: ElementIndex) -> bool {
        self.candidates.get(index.0 as usize).is_some_and(Option::is_some)
    }

    pub fn rebuild(&mut self, volumes: &[(ElementIndex, Volume)]) {
        self.candidates.clear();
        for (index, volume) in volumes {
            self.store(*index, Some(volume));
        }
        self.build();
    }

    /// Puts in, moves or takes out one trigger.
    pub fn set(&mut self, index: ElementIndex, volume: Option<Volume>) {
        if self.candidates.get(index.0 as usize).copied().flatten().is_some_and(|old| !self.grid.remove(&old)) {
            self.tree.remove(index.0);
        }
        if let Some(candidate) = self.store(index, volume.as_ref()) {
            self.tree.insert(around(&candidate), index.0);
            self.insertions += 1;
        }
        self.version += 1;
        // Insertions along a line would otherwise turn the tree into a list.
        if self.insertions > 64 + self.candidates.len() / 4 {
            self.build();
        }
    }

    fn store(&mut self, index: ElementIndex, volume: Option<&Volume>) -> Option<Candidate> {
        let at = index.0 as usize;
        self.candidates.resize(self.candidates.len().max(at + 1), None);
        self.candidates[at] = volume.map(|volume| volume.candidate(index, Vec3::ZERO).0);
        self.candidates[at]
    }

    fn build(&mut self) {
        let rest;
        (self.grid, rest) = Grid::new(self.candidates.iter().flatten().copied());
        let leaves = rest.iter().map(|candidate| (candidate.element.0 as usize, around(candidate)));
        // `from_iter` takes the ids of one or two leaves to be 0 and 1, so a tree that small is built by insertion.
        if leaves.clone().nth(2).is_some() {
            self.tree = Bvh::from_iter(BvhBuildStrategy::Binned, leaves);
        } else {
            self.tree = Bvh::new();
            leaves.for_each(|(at, around)| self.tree.insert(around, at as u32));
        }
        (self.version, self.insertions) = (self.version + 1, 0);
    }

    /// The triggers whose boxes meet `region`, in no particular order.
    pub fn within<'a>(&'a self, region: &'a Aabb) -> impl Iterator<Item = Candidate> + 'a {
        self.grid
            .within(region)
            .chain(self.tree.intersect_aabb(region).filter_map(|leaf| self.candidates[leaf as usize]))
    }
}

fn around(candidate: &Candidate) -> Aabb {
    Aabb::from_half_extents(candidate.centre, candidate.reach)
}
