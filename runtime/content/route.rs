//! Putting checkpoints in order by their links.

use rustc_hash::FxHashMap;

use crate::kinds::Checkpoint;
use crate::{BakedElement, Diagnostics, Name, Problem, quoted, unknown};

/// How many bad links get a suggestion. Looking for one is slow, and after the first few it helps
/// nobody.
const SUGGESTIONS: usize = 20;
/// How many of the checkpoints that a route misses are named.
const NAMED: usize = 8;

/// The links between checkpoints, by their places in a list.
struct Links {
    next: Vec<Option<usize>>,
    previous: Vec<Option<usize>>,
}

/// Returns the ids of `checkpoints` in driving order, or `None` once every bad link has been
/// reported.
pub(crate) fn trace(
    checkpoints: &[&BakedElement],
    diagnostics: &mut Diagnostics,
) -> Option<Vec<Name>> {
    if checkpoints.is_empty() {
        return Some(Vec::new());
    }
    let links = read_links(checkpoints, diagnostics)?;

    // In a ring every checkpoint has one before it, and the route starts at the first that was
    // authored.
    let start = links.previous.iter().position(Option::is_none).unwrap_or(0);
    let mut route = Vec::new();
    let mut is_reached = vec![false; checkpoints.len()];
    let mut current = Some(start);
    while let Some(index) = current.filter(|&index| !is_reached[index]) {
        is_reached[index] = true;
        route.push(checkpoints[index].id().clone());
        current = links.next[index];
    }

    let missed: Vec<&BakedElement> = (0..checkpoints.len())
        .filter(|&index| !is_reached[index])
        .map(|index| checkpoints[index])
        .collect();
    if missed.is_empty() {
        return Some(route);
    }
    let named: Vec<&Name> = missed
        .iter()
        .take(NAMED)
        .map(|checkpoint| checkpoint.id())
        .collect();
    let mut names = quoted(&named);
    if missed.len() > NAMED {
        names += &format!(", and {} more", missed.len() - NAMED);
    }
    let message = format!(
        "the route from `{}` to `{}` never reaches {names}",
        route[0],
        route[route.len() - 1]
    );
    let problem = Problem::new(message)
        .with_help("link every checkpoint to the next with `nextCheckpointId`");
    diagnostics.report(&missed[0].origin, problem.at("id"));
    None
}

fn read_links(checkpoints: &[&BakedElement], diagnostics: &mut Diagnostics) -> Option<Links> {
    let ids = || checkpoints.iter().map(|checkpoint| checkpoint.id());
    let index_of: FxHashMap<&Name, usize> = ids().zip(0..).collect();
    let mut links = Links {
        next: vec![None; checkpoints.len()],
        previous: vec![None; checkpoints.len()],
    };
    let mut faults = 0;
    for (index, checkpoint) in checkpoints.iter().enumerate() {
        let id = checkpoint.id();
        let keys = checkpoint.authored.keys::<Checkpoint>();
        let Some(link) = keys.and_then(|keys| keys.next_checkpoint_id.as_ref()) else {
            continue;
        };
        let problem = if let Some(&target) = index_of.get(link) {
            let Some(other) = links.previous[target] else {
                links.next[index] = Some(target);
                links.previous[target] = Some(index);
                continue;
            };
            Problem::new(format!(
                "the checkpoints `{}` and `{id}` both lead to `{link}`",
                checkpoints[other].id()
            ))
            .with_help("a route has no branches; in a ring, the last checkpoint leads to the first")
        } else {
            let mut problem = Problem::new(format!(
                "the checkpoint `{id}` leads to `{link}`, which is no checkpoint"
            ));
            if faults < SUGGESTIONS {
                problem.help = unknown("checkpoint", link, ids()).help;
            }
            problem
        };
        diagnostics.report(&checkpoint.origin, problem.at("nextCheckpointId"));
        faults += 1;
    }
    (faults == 0).then_some(links)
}
