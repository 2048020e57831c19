//! The order in which MTA drives a map's checkpoints.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::xml::Node;

/// The indices of the chain of `nextid` links that holds the first checkpoint.
///
/// As in MTA, links are made in file order, and a checkpoint keeps the first that leads to it. So a link that dangles,
/// or that leads into the middle of a chain, ends its own.
pub(super) fn first_chain(checkpoints: &[&Node]) -> Vec<usize> {
    let (mut next, mut previous) = (vec![None; checkpoints.len()], vec![None; checkpoints.len()]);
    // The checkpoints so far that still lack a successor, by `nextid`, and those that lack a predecessor, by `id`.
    let (mut ends, mut starts) = <(FxHashMap<_, VecDeque<usize>>, FxHashMap<_, VecDeque<usize>>)>::default();
    for (index, checkpoint) in checkpoints.iter().enumerate() {
        let (id, next_id) = (checkpoint.get("id"), checkpoint.get("nextid"));
        let before = id.and_then(|id| ends.get_mut(id)?.pop_front());
        let after = next_id.and_then(|id| starts.get_mut(id)?.pop_front());
        for (from, to) in [before.map(|from| (from, index)), after.map(|to| (index, to))].into_iter().flatten() {
            (next[from], previous[to]) = (Some(to), Some(from));
        }
        id.filter(|_| before.is_none()).into_iter().for_each(|id| starts.entry(id).or_default().push_back(index));
        next_id.filter(|_| after.is_none()).into_iter().for_each(|id| ends.entry(id).or_default().push_back(index));
    }

    let follow = |from, links: &[Option<usize>]| -> Vec<usize> {
        std::iter::successors(from, |&at: &usize| links[at].filter(|&to| Some(to) != from)).collect()
    };
    let first = (!checkpoints.is_empty()).then_some(0);
    // In a ring nothing lacks a predecessor, and the first in the file is the start.
    let start = follow(first, &previous).pop().filter(|&at| previous[at].is_none());
    follow(start.or(first), &next)
}
