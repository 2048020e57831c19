//! The order in which MTA drives a map's checkpoints.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::xml::Node;

/// The indices of the chain of `nextid` links that holds the first checkpoint. A link that dangles, or that leads
/// back into the chain, ends it.
pub(super) fn first_chain(checkpoints: &[&Node]) -> Vec<usize> {
    let by = |key| {
        let mut table: FxHashMap<&str, VecDeque<usize>> = FxHashMap::default();
        for (index, checkpoint) in checkpoints.iter().enumerate().skip(1) {
            checkpoint.get(key).into_iter().for_each(|value| table.entry(value).or_default().push_back(index));
        }
        table
    };
    let mut used = vec![false; checkpoints.len()];
    // Follows links from the first checkpoint. Where ids repeat, the first one that is still free is meant.
    let mut walk = |from_key, mut targets: FxHashMap<&str, VecDeque<usize>>| -> Vec<usize> {
        let step = |&at: &usize| {
            let candidates = targets.get_mut(checkpoints[at].get(from_key)?)?;
            std::iter::from_fn(|| candidates.pop_front()).find(|&index| !std::mem::replace(&mut used[index], true))
        };
        std::iter::successors((!checkpoints.is_empty()).then_some(0), step).collect()
    };
    let onward = walk("nextid", by("id"));
    let back = walk("id", by("nextid"));
    back.into_iter().skip(1).rev().chain(onward).collect()
}
