//! The triggers that lie still, in a grid or else in a bounding volume hierarchy.

use rapier3d::parry::bounding_volume::Aabb;
use rapier3d::parry::partitioning::{Bvh, BvhBuildStrategy};

use super::grid::Grid;
use super::volume::{Candidate, Volume};
use crate::ElementIndex;

#[derive(Clone, Default)]
pub struct TriggerTree {
    grid: Grid,
    /// The triggers that the grid does not take, and those that came after it was built.
    tree: Bvh,
    /// Every trigger, by the index of its element.
    candidates: Vec<Option<Candidate>>,
    /// How often the triggers have changed. Bodies keep the triggers near them until this number
    /// goes up.
    version: u64,
    /// How many triggers have been put in one by one since the tree was last built whole.
    insertions: usize,
}

impl TriggerTree {
    pub fn version(&self) -> u64 {
        self.version
    }

    pub fn contains(&self, index: ElementIndex) -> bool {
        self.candidates
            .get(index.0 as usize)
            .is_some_and(Option::is_some)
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
        if let Some(Some(old)) = self.candidates.get(index.0 as usize) {
            let was_in_grid = self.grid.remove(old);
            if !was_in_grid {
                self.tree.remove(index.0);
            }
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
        let slot = index.0 as usize;
        if slot >= self.candidates.len() {
            self.candidates.resize(slot + 1, None);
        }
        self.candidates[slot] = volume.map(|volume| volume.candidate(index));
        self.candidates[slot]
    }

    fn build(&mut self) {
        let (grid, rest) = Grid::new(self.candidates.iter().flatten().copied());
        self.grid = grid;
        // `from_iter` takes the ids of one or two leaves to be 0 and 1, so a tree that small is
        // built by insertion.
        if rest.len() > 2 {
            let leaves = rest
                .iter()
                .map(|candidate| (candidate.element.0 as usize, around(candidate)));
            self.tree = Bvh::from_iter(BvhBuildStrategy::Binned, leaves);
        } else {
            self.tree = Bvh::new();
            for candidate in &rest {
                self.tree.insert(around(candidate), candidate.element.0);
            }
        }
        self.version += 1;
        self.insertions = 0;
    }

    /// The triggers whose boxes meet `region`, in no particular order.
    pub fn within<'a>(&'a self, region: &'a Aabb) -> impl Iterator<Item = Candidate> + 'a {
        self.grid.within(region).chain(
            self.tree
                .intersect_aabb(region)
                .filter_map(|leaf| self.candidates[leaf as usize]),
        )
    }
}

fn around(candidate: &Candidate) -> Aabb {
    Aabb::from_half_extents(candidate.centre, candidate.reach)
}
