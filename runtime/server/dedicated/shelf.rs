//! Deciding which version of each mod plays. A broken one is turned away, and the last good one stays.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::stock::Stock;
use crate::content::{Diagnostic, Diagnostics, Severity};
use crate::mods::{Package, Survey};

pub type Mods = BTreeMap<PathBuf, Arc<Package>>;

#[derive(Default)]
pub struct Shelf {
    pub accepted: Mods,
    /// Why what is on disk at each place does not play.
    pub rejected: BTreeMap<PathBuf, Diagnostics>,
}

fn blames(fault: &Diagnostic, package: &Package) -> bool {
    fault.severity == Severity::Error && fault.package.as_ref() == Some(package.name())
}

/// How many new mods are taken back in turn, to find one that breaks what others do.
const SUSPECTS: usize = 8;

type Built = Result<Stock, Diagnostics>;

/// How much of it cannot be played.
fn loss(built: &Built) -> usize {
    built.as_ref().map_or(usize::MAX, |stock| stock.skipped.len())
}

/// Of several versions of a mod, only the highest plays. So a new zip can be dropped in beside the old one.
fn newest(mods: &Mods) -> Mods {
    let is_outdated =
        |own: &Package| mods.values().any(|it| it.name() == own.name() && it.manifest.version > own.manifest.version);
    mods.iter()
        .filter(|(_, package)| !is_outdated(package))
        .map(|(at, package)| (at.clone(), package.clone()))
        .collect()
}

fn faults_of(built: &Built) -> Diagnostics {
    let mut faults = built.as_ref().err().cloned().unwrap_or_default();
    built.iter().flat_map(|stock| &stock.skipped).for_each(|(.., own)| faults.append(own.clone()));
    faults
}

impl Shelf {
    /// Takes in as much of what is on disk as `build` accepts. It fails only if nothing can be left out to mend it.
    pub fn restock(&mut self, found: Survey, build: impl Fn(&Mods) -> Built) -> Built {
        let (mut mods, mut rejected) = (Mods::new(), BTreeMap::new());
        for (location, package, faults) in found {
            let old = self.accepted.get(&location).filter(|_| faults.has_errors()).cloned();
            mods.extend(package.or(old).map(|package| (location.clone(), package)));
            rejected.extend(faults.iter().next().is_some().then_some((location, faults.clone())));
        }
        let build = |mods: &Mods| build(&newest(mods));
        let stock = loop {
            let built = build(&mods);
            let Some((culprit, faults)) = self.culprit(&newest(&mods), &built, build) else { break built? };
            self.take_back(&mut mods, &culprit);
            rejected.entry(culprit).or_insert(faults);
        };
        (self.accepted, self.rejected) = (mods, rejected);
        Ok(stock)
    }

    fn is_new(&self, location: &PathBuf, package: &Package) -> bool {
        self.accepted.get(location).is_none_or(|old| old.hash != package.hash)
    }

    /// Puts the last good version of a mod in place of a new one, or else leaves the mod out.
    fn take_back(&self, mods: &mut Mods, location: &PathBuf) {
        if mods.remove(location).is_some_and(|package| self.is_new(location, &package)) {
            mods.extend(self.accepted.get(location).map(|old| (location.clone(), old.clone())));
        }
    }

    /// A new mod that the faults name; or one without which there are fewer; or an old one that they name.
    fn culprit(&self, mods: &Mods, built: &Built, build: impl Fn(&Mods) -> Built) -> Option<(PathBuf, Diagnostics)> {
        let faults = Some(faults_of(built)).filter(Diagnostics::has_errors)?;
        let new = || mods.iter().rev().filter(|(location, package)| self.is_new(location, package));
        let is_named = |(_, package): &(&PathBuf, &Arc<Package>)| faults.iter().any(|it| blames(it, package));
        // A fault in no mod's files is the config's, unless a mod's old version did without it.
        let is_in_a_mod = faults.iter().any(|fault| fault.package.is_some());
        let mut suspects =
            new().filter(|(location, _)| is_in_a_mod || self.accepted.contains_key(*location)).take(SUSPECTS);
        let mends = |(location, _): &(&PathBuf, &Arc<Package>)| {
            let mut without = mods.clone();
            self.take_back(&mut without, location);
            loss(&build(&without)) < loss(built)
        };
        let found = new().find(is_named).or_else(|| suspects.find(mends)).or_else(|| mods.iter().find(is_named));
        let found = found.or_else(|| new().next().filter(|_| built.is_err()))?;
        let mut own = Diagnostics::default();
        faults.iter().filter(|it| !is_named(&found) || blames(it, found.1)).for_each(|it| own.push(it.clone()));
        Some((found.0.clone(), own))
    }
}
