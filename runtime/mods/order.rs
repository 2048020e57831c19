//! The load order of mods: dependencies first, and then by name. It never depends on the file
//! system.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use semver::{Version, VersionReq};

use super::Package;
use modloom_content::{Diagnostics, Name, Problem, near_miss};

type PackagesByName = BTreeMap<Name, Arc<Package>>;
/// The mods that have no place in the order yet, each with those of its dependencies that have none
/// either.
type Waiting<'a> = BTreeMap<&'a str, BTreeSet<&'a str>>;

/// Puts mods in load order. It fails if a dependency is not met, if mods conflict, or if
/// dependencies form a cycle.
pub(crate) fn sort(
    packages: impl IntoIterator<Item = Arc<Package>>,
) -> Result<Vec<Arc<Package>>, Diagnostics> {
    let mut installed = PackagesByName::new();
    for package in packages {
        installed.insert(package.name().clone(), package);
    }
    let mut diagnostics = Diagnostics::default();
    for package in installed.values() {
        check_dependencies(package, &installed, &mut diagnostics);
        check_conflicts(package, &installed, &mut diagnostics);
    }

    let mut waiting = Waiting::new();
    for (name, package) in &installed {
        let dependencies = package
            .manifest
            .dependencies()
            .filter(|dependency| installed.contains_key(*dependency));
        waiting.insert(name, dependencies.collect());
    }
    let order = take_in_order(&mut waiting);
    if let Some(cycle) = find_cycle(&waiting) {
        let problem = Problem::new(format!(
            "these mods depend on each other: {}",
            cycle.join(" -> ")
        ))
        .with_help(
            "remove one of these dependencies, or move what they share into a mod of its own",
        );
        let package = &installed[cycle[0]];
        let is_optional = package.manifest.optional_depends.contains_key(cycle[1]);
        let key = if is_optional {
            "optionalDepends"
        } else {
            "depends"
        };
        diagnostics.report(&package.origin, problem.at_key(cycle[1]).at(key));
    }

    if diagnostics.has_errors() {
        return Err(diagnostics);
    }
    Ok(order
        .into_iter()
        .map(|name| installed[name].clone())
        .collect())
}

/// Takes the mods out of `waiting` in load order, by Kahn's algorithm. Those in or behind a cycle
/// stay there.
fn take_in_order<'a>(waiting: &mut Waiting<'a>) -> Vec<&'a str> {
    let mut dependents: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    let mut ready = BTreeSet::new();
    for (&name, dependencies) in waiting.iter() {
        if dependencies.is_empty() {
            ready.insert(name);
        }
        for &dependency in dependencies {
            dependents.entry(dependency).or_default().push(name);
        }
    }

    let mut order = Vec::new();
    while let Some(name) = ready.pop_first() {
        waiting.remove(name);
        order.push(name);
        for dependent in dependents.remove(name).unwrap_or_default() {
            let Some(dependencies) = waiting.get_mut(dependent) else {
                continue;
            };
            dependencies.remove(name);
            if dependencies.is_empty() {
                ready.insert(dependent);
            }
        }
    }
    order
}

/// Returns a cycle among the mods that could not be ordered, if there are any. Its last name
/// repeats its first.
fn find_cycle<'a>(waiting: &Waiting<'a>) -> Option<Vec<&'a str>> {
    // Every mod that is left waits for another that is left, so a path along the dependencies must
    // meet itself.
    let mut current = *waiting.keys().next()?;
    let mut path = Vec::new();
    loop {
        let earlier_visit = path.iter().position(|&name| name == current);
        path.push(current);
        if let Some(start) = earlier_visit {
            return Some(path.split_off(start));
        }
        current = waiting[current].first().expect("it is still waiting");
    }
}

/// Reports each required dependency that is missing, and each dependency that is installed in a
/// wrong version.
fn check_dependencies(
    package: &Package,
    installed: &PackagesByName,
    diagnostics: &mut Diagnostics,
) {
    let name = package.name();
    for (dependency, range) in &package.manifest.depends {
        let checked = match installed.get(dependency) {
            Some(found) => check_version(name, found, range),
            None => Err(missing_dependency(name, dependency, installed)),
        };
        if let Err(problem) = checked {
            diagnostics.report(&package.origin, problem.at_key(dependency).at("depends"));
        }
    }
    for (dependency, range) in &package.manifest.optional_depends {
        if let Some(found) = installed.get(dependency)
            && let Err(problem) = check_version(name, found, range)
        {
            diagnostics.report(
                &package.origin,
                problem.at_key(dependency).at("optionalDepends"),
            );
        }
    }
}

fn missing_dependency(name: &str, dependency: &str, installed: &PackagesByName) -> Problem {
    let installed_names: Vec<&Name> = installed.keys().collect();
    let help = match near_miss(dependency, &installed_names) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!("put `{dependency}` in a mods folder, or remove `{name}`"),
    };
    Problem::new(format!(
        "`{name}` depends on `{dependency}`, which is not installed or does not load"
    ))
    .with_help(help)
}

/// Checks that the version of `found` is in the range that the mod called `name` asks for.
fn check_version(name: &str, found: &Package, range: &VersionReq) -> Result<(), Problem> {
    let dependency = found.name();
    let version = &found.manifest.version;
    if is_in_range(version, range) {
        return Ok(());
    }
    let problem = Problem::new(format!(
        "`{name}` needs `{dependency}` {range}, and {version} is installed"
    ));
    Err(problem.with_help(format!(
        "install a version of `{dependency}` in that range, or update `{name}`"
    )))
}

fn check_conflicts(package: &Package, installed: &PackagesByName, diagnostics: &mut Diagnostics) {
    for (other, range) in &package.manifest.conflicts {
        let Some(found) = installed.get(other) else {
            continue;
        };
        let version = &found.manifest.version;
        if is_in_range(version, range) {
            let problem = Problem::new(format!(
                "`{}` conflicts with `{other}` {version}",
                package.name()
            ));
            diagnostics.report(
                &package.origin,
                problem
                    .with_help("remove one of them")
                    .at_key(other)
                    .at("conflicts"),
            );
        }
    }
}

/// Whether a version is in a range. Unlike in Cargo, `*` includes pre-releases.
fn is_in_range(version: &Version, range: &VersionReq) -> bool {
    *range == VersionReq::STAR || range.matches(version)
}
