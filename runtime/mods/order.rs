//! Load order: dependencies first, then by name, and never by the file system.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Package;
use modloom_content::{Diagnostics, Name, Problem, near_miss};

type ByName = BTreeMap<Name, Arc<Package>>;

pub(crate) fn sort(packages: impl IntoIterator<Item = Arc<Package>>) -> Result<Vec<Arc<Package>>, Diagnostics> {
    let all: ByName = packages.into_iter().map(|package| (package.name().clone(), package)).collect();
    let mut diagnostics = Diagnostics::default();
    for package in all.values() {
        unmet(package, &all).into_iter().for_each(|problem| diagnostics.report(&package.origin, problem));
    }

    let mut waiting: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    let mut dependents: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (name, package) in &all {
        let needs: BTreeSet<&str> = package.manifest.dependencies().filter(|need| all.contains_key(*need)).collect();
        needs.iter().for_each(|need| dependents.entry(need).or_default().push(name));
        waiting.insert(name, needs);
    }
    let mut ready: BTreeSet<&str> =
        waiting.iter().filter(|(_, needs)| needs.is_empty()).map(|(name, _)| *name).collect();
    let mut order = Vec::new();
    while let Some(name) = ready.pop_first() {
        waiting.remove(name);
        order.push(all[name].clone());
        for dependent in dependents.remove(name).unwrap_or_default() {
            if waiting.get_mut(dependent).is_some_and(|needs| needs.remove(name) && needs.is_empty()) {
                ready.insert(dependent);
            }
        }
    }

    if let Some(&stuck) = waiting.keys().next() {
        // Every mod that is left waits for another that is left, so following them must come full circle.
        let mut trail = vec![stuck];
        let circle = loop {
            let next = *waiting[trail[trail.len() - 1]].first().expect("it is still waiting");
            trail.push(next);
            if let Some(start) = trail[..trail.len() - 1].iter().position(|name| *name == next) {
                break &trail[start..];
            }
        };
        let problem = Problem::new(format!("these mods depend on each other: {}", circle.join(" -> ")))
            .with_help("remove one of these dependencies, or move what they share into a mod of its own");
        diagnostics.report(&all[circle[0]].origin, problem.at_key(circle[1]).at("depends"));
    }
    if diagnostics.has_errors() { Err(diagnostics) } else { Ok(order) }
}

/// What a mod asks of the others and does not get.
fn unmet(package: &Package, all: &ByName) -> Vec<Problem> {
    let (manifest, name) = (&package.manifest, package.name());
    // Unlike in Cargo, `*` takes a pre-release too.
    let matches = |range: &semver::VersionReq, version| *range == semver::VersionReq::STAR || range.matches(version);
    let mut problems = Vec::new();
    for (key, wanted) in [("depends", &manifest.depends), ("optionalDepends", &manifest.optional_depends)] {
        for (need, range) in wanted {
            let problem = match all.get(need).map(|found| &found.manifest.version) {
                None if key == "depends" => {
                    let installed: Vec<&Name> = all.keys().collect();
                    let near = near_miss(need, &installed).map(|meant| format!("did you mean `{meant}`?"));
                    Problem::new(format!("`{name}` depends on `{need}`, which is not installed or does not load"))
                        .with_help(near.unwrap_or(format!("put `{need}` in a mods folder, or remove `{name}`")))
                }
                Some(version) if !matches(range, version) => {
                    Problem::new(format!("`{name}` needs `{need}` {range}, and {version} is installed"))
                        .with_help(format!("install a version of `{need}` in that range, or update `{name}`"))
                }
                _ => continue,
            };
            problems.push(problem.at_key(need).at(key));
        }
    }
    for (rival, range) in &manifest.conflicts {
        if let Some(version) =
            all.get(rival).map(|found| &found.manifest.version).filter(|version| matches(range, version))
        {
            let problem = Problem::new(format!("`{name}` conflicts with `{rival}` {version}"));
            problems.push(problem.with_help("remove one of them").at_key(rival).at("conflicts"));
        }
    }
    problems
}
