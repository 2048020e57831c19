//! Putting checkpoints in order by their links.

use rustc_hash::FxHashMap;

use super::{BakedElement, Diagnostics, Name, Problem, unknown};

/// The ids of `checkpoints` in driving order, or `None` once every bad link has been reported.
pub(crate) fn trace(checkpoints: &[&BakedElement], diagnostics: &mut Diagnostics) -> Option<Vec<Name>> {
    let id = |index: usize| &checkpoints[index].authored.id;
    let index_of: FxHashMap<&Name, usize> = (0..checkpoints.len()).map(|index| (id(index), index)).collect();
    let mut next = vec![None; checkpoints.len()];
    let mut previous = vec![None; checkpoints.len()];
    let mut faults = 0;

    for (index, checkpoint) in checkpoints.iter().enumerate() {
        let Some(link) = &checkpoint.authored.next_checkpoint_id else { continue };
        let problem = match index_of.get(link).map(|&target| (target, previous[target])) {
            Some((target, None)) => {
                (next[index], previous[target]) = (Some(target), Some(index));
                continue;
            }
            Some((_, Some(other))) => {
                Problem::new(format!("the checkpoints `{}` and `{}` both lead to `{link}`", id(other), id(index)))
                    .with_help("a route has no branches; in a ring, the last checkpoint leads to the first")
            }
            None => Problem {
                // Looking for a near name is slow, and after the first few it helps nobody.
                help: (faults < 20).then(|| unknown("checkpoint", link, (0..checkpoints.len()).map(id)).help).flatten(),
                ..Problem::new(format!("the checkpoint `{}` leads to `{link}`, which is no checkpoint", id(index)))
            },
        };
        diagnostics.report(&checkpoint.origin, problem.at("nextCheckpointId"));
        faults += 1;
    }
    if faults > 0 {
        return None;
    }

    let start = previous.iter().position(Option::is_none).or((!checkpoints.is_empty()).then_some(0));
    let order: Vec<usize> =
        std::iter::successors(start, |&index| next[index].filter(|&to| Some(to) != start)).collect();
    let mut reached = vec![false; checkpoints.len()];
    order.iter().for_each(|&index| reached[index] = true);
    let lost: Vec<usize> = (0..checkpoints.len()).filter(|&index| !reached[index]).collect();
    let (Some(&first_lost), Some(&end)) = (lost.first(), order.last()) else {
        return Some(order.into_iter().map(|index| id(index).clone()).collect());
    };

    let mut names: Vec<String> = lost.iter().take(8).map(|&index| format!("`{}`", id(index))).collect();
    names.extend((lost.len() > 8).then(|| format!("and {} more", lost.len() - 8)));
    let message = format!("the route from `{}` to `{}` never reaches {}", id(order[0]), id(end), names.join(", "));
    let problem = Problem::new(message).with_help("link every checkpoint to the next with `nextCheckpointId`");
    diagnostics.report(&checkpoints[first_lost].origin, problem.at("id"));
    None
}
