//! The order in which MTA drives a map's checkpoints.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::xml::Node;

/// Returns the indices of the chain of `nextid` links that holds the first checkpoint, in driving
/// order.
pub(super) fn first_chain(checkpoints: &[&Node]) -> Vec<usize> {
    if checkpoints.is_empty() {
        return Vec::new();
    }
    let links = Links::between(checkpoints);
    let start = links.start_of_chain(0);
    let mut chain = vec![start];
    let mut current = start;
    while let Some(next) = links.next[current]
        && next != start
    {
        chain.push(next);
        current = next;
    }
    chain
}

/// The successor and the predecessor of each checkpoint, by its index.
struct Links {
    next: Vec<Option<usize>>,
    previous: Vec<Option<usize>>,
}

impl Links {
    /// Links checkpoints as MTA does: in file order, and a checkpoint keeps the first link that
    /// leads to it.
    ///
    /// So a chain ends at a `nextid` that names no checkpoint, or that leads into the middle of
    /// another chain.
    fn between(checkpoints: &[&Node]) -> Self {
        let mut links = Self {
            next: vec![None; checkpoints.len()],
            previous: vec![None; checkpoints.len()],
        };
        // These are the checkpoints so far that lack a predecessor, by their `id`.
        let mut chain_starts: FxHashMap<&str, VecDeque<usize>> = FxHashMap::default();
        // These are the checkpoints so far that lack a successor, by their `nextid`.
        let mut chain_ends: FxHashMap<&str, VecDeque<usize>> = FxHashMap::default();
        for (index, checkpoint) in checkpoints.iter().enumerate() {
            let id = checkpoint.get("id");
            let next_id = checkpoint.get("nextid");
            // Both are looked up before the checkpoint is entered in either table, so it cannot
            // link to itself.
            let predecessor = id.and_then(|id| chain_ends.get_mut(id)?.pop_front());
            let successor = next_id.and_then(|next_id| chain_starts.get_mut(next_id)?.pop_front());

            if let Some(predecessor) = predecessor {
                links.connect(predecessor, index);
            } else if let Some(id) = id {
                chain_starts.entry(id).or_default().push_back(index);
            }
            if let Some(successor) = successor {
                links.connect(index, successor);
            } else if let Some(next_id) = next_id {
                chain_ends.entry(next_id).or_default().push_back(index);
            }
        }
        links
    }

    fn connect(&mut self, from: usize, to: usize) {
        self.next[from] = Some(to);
        self.previous[to] = Some(from);
    }

    /// Returns the first checkpoint of the chain that holds `member`. A ring has none, so it starts
    /// at `member`.
    fn start_of_chain(&self, member: usize) -> usize {
        let mut current = member;
        while let Some(previous) = self.previous[current] {
            if previous == member {
                return member;
            }
            current = previous;
        }
        current
    }
}
