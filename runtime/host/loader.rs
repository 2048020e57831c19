//! Loads the mods of a library for one match, and works around those that are broken.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use super::Setup;
use modloom_content::{Diagnostic, Diagnostics, Name, Severity};
use modloom_mods::{Library, Package, Survey};
use modloom_script::Program;

/// Mods that are ready to be tried in a match.
#[derive(Clone)]
pub struct Candidate {
    /// The mods, with the map and the gametype.
    pub program: Arc<Program>,
    /// The warnings that came up as the mods were prepared.
    pub warnings: Diagnostics,
    /// The faults of the mods that are left out, or that keep the version which is running.
    pub passed_over: Diagnostics,
    /// Whether a running match waits for their top levels as long as a new match would.
    pub is_patient: bool,
}

impl Candidate {
    /// Makes a running match wait for the top levels as long as a new match would.
    pub fn patient(self) -> Self {
        Self {
            is_patient: true,
            ..self
        }
    }
}

impl From<Arc<Program>> for Candidate {
    fn from(program: Arc<Program>) -> Self {
        Self {
            program,
            warnings: Diagnostics::default(),
            passed_over: Diagnostics::default(),
            is_patient: false,
        }
    }
}

/// One attempt to load what is on disk.
pub(crate) struct Loader<'a> {
    setup: &'a Setup,
    library: &'a Library,
    running: Option<&'a Program>,
    mods: BTreeMap<PathBuf, Arc<Package>>,
    warnings: Diagnostics,
    passed_over: Diagnostics,
    /// The names of the mods that are left out. One that cannot be read has the name of its folder
    /// or zip.
    left_out: BTreeSet<Name>,
    has_unread_mods: bool,
    /// Whether a mod that is left out has a map of the name that the setup asks for.
    has_lost_the_map: bool,
}

impl<'a> Loader<'a> {
    pub fn new(setup: &'a Setup, library: &'a Library, running: Option<&'a Program>) -> Self {
        Self {
            setup,
            library,
            running,
            mods: BTreeMap::new(),
            warnings: Diagnostics::default(),
            passed_over: Diagnostics::default(),
            left_out: BTreeSet::new(),
            has_unread_mods: false,
            has_lost_the_map: false,
        }
    }

    /// Offers the mods of `survey` to `try_out`, which runs their top levels. If the setup leaves
    /// out broken mods, it offers them again without each that fails. Otherwise the first fault
    /// ends it.
    pub fn load<T>(
        mut self,
        survey: Survey,
        mut try_out: impl FnMut(Candidate) -> Result<T, Diagnostics>,
    ) -> Result<T, Diagnostics> {
        let mut can_go_on = true;
        for (location, package, faults) in survey {
            if faults.has_errors() {
                self.has_unread_mods = true;
                can_go_on &= self.pass_over(&location, faults);
            } else {
                if let Some(package) = package {
                    self.mods.insert(location, package);
                }
                self.warnings.append(faults);
            }
        }
        while can_go_on {
            let faults = match self.prepare() {
                Ok(Some(candidate)) => match try_out(candidate) {
                    Ok(outcome) => return Ok(outcome),
                    Err(faults) => faults,
                },
                Ok(None) => break,
                Err(faults) => faults,
            };
            can_go_on = self.pass_over_culprits(faults);
        }
        self.passed_over.append(self.warnings);
        Err(self.passed_over)
    }

    /// Prepares the mods as they are chosen now. It returns `None` if what is left after the broken
    /// ones is not worth loading.
    fn prepare(&self) -> Result<Option<Candidate>, Diagnostics> {
        let mut warnings = self.warnings.clone();
        let Some(packages) = self.library.assemble(self.mods.values(), &mut warnings) else {
            return Err(warnings);
        };
        let is_unchanged = self
            .running
            .is_some_and(|running| running.content.packages.same_as(&packages));
        if self.passed_over.has_errors() && is_unchanged {
            return Ok(None);
        }
        let Some(program) = self.setup.prepare(packages, self.running, &mut warnings) else {
            return Err(warnings);
        };
        if self.running.is_none() && self.would_hide_broken_mod(&program) {
            return Ok(None);
        }
        Ok(Some(Candidate {
            program,
            warnings,
            passed_over: self.passed_over.clone(),
            is_patient: false,
        }))
    }

    /// Whether a built-in mod would play in place of a broken one that the user most likely meant.
    fn would_hide_broken_mod(&self, program: &Program) -> bool {
        let packages = &program.content.packages;
        let owner = &program.map.origin.source().package;
        let needed = program.needed_mods();
        let is_built_in = packages.get(owner).is_some_and(|package| package.built_in);
        let may_hide_a_map = self.setup.map.is_empty() && self.has_unread_mods && is_built_in;
        may_hide_a_map || self.left_out.iter().any(|name| needed.contains(&**name))
    }

    /// Passes over the mods that some faults name, and says whether to try again.
    fn pass_over_culprits(&mut self, faults: Diagnostics) -> bool {
        let errors = faults
            .iter()
            .filter(|fault| fault.severity == Severity::Error);
        let named: BTreeSet<Name> = errors.filter_map(|fault| self.culprit_of(fault)).collect();
        let is_new = |package: &Package| {
            let running = self
                .running
                .and_then(|running| running.content.packages.get(package.name()));
            running.is_none_or(|old| old.hash != package.hash || old.location != package.location)
        };
        let culprits = self
            .mods
            .iter()
            .filter(|(_, package)| named.contains(package.name()) && is_new(package));
        let culprits: Vec<PathBuf> = culprits.map(|(location, _)| location.clone()).collect();
        if culprits.is_empty() {
            // A map that seems unknown would only mislead, if a mod that is left out has it.
            if !self.has_lost_the_map {
                self.passed_over.append(faults);
            }
            return false;
        }
        let mut can_go_on = !self.holds_the_default_map(&named);
        for location in culprits {
            can_go_on &= self.pass_over(&location, faults.clone());
        }
        can_go_on
    }

    /// Returns the mod to blame for an error. In a clash with a mod that is built in or running,
    /// that is the newcomer.
    fn culprit_of(&self, fault: &Diagnostic) -> Option<Name> {
        let named = fault.package.as_ref()?;
        let is_newcomer = |package: &&Arc<Package>| {
            self.running
                .is_none_or(|running| running.content.packages.get(package.name()).is_none())
        };
        let newcomers: Vec<&Name> = self
            .mods
            .values()
            .filter(is_newcomer)
            .map(|package| package.name())
            .collect();
        if newcomers.contains(&named) {
            return Some(named.clone());
        }
        Some(
            newcomers
                .into_iter()
                .find(|name| fault.mentions(name))
                .unwrap_or(named)
                .clone(),
        )
    }

    /// Whether one of these mods has the map that a new match would play if it names none.
    fn holds_the_default_map(&self, names: &BTreeSet<Name>) -> bool {
        if !self.setup.map.is_empty() || self.running.is_some() {
            return false;
        }
        let mut with_maps = self
            .mods
            .values()
            .filter(|package| package.files.in_folder("maps", ".json").next().is_some());
        match self
            .library
            .assemble(self.mods.values(), &mut Diagnostics::default())
        {
            Some(packages) => {
                let map = packages
                    .default_map()
                    .and_then(|id| Some(packages.find_map(&id).ok()?.0.name().clone()));
                map.is_some_and(|owner| names.contains(&owner))
            }
            None => with_maps.any(|package| names.contains(package.name())),
        }
    }

    /// Puts the running version of a mod in place of a broken one, or else leaves it out. Says
    /// whether that is allowed.
    fn pass_over(&mut self, location: &PathBuf, faults: Diagnostics) -> bool {
        let broken = self.mods.remove(location);
        let running = self
            .running
            .iter()
            .flat_map(|running| running.content.packages.iter());
        let mut running = running.filter(|old| old.location.is_some());
        let is_same = |old: &&Arc<Package>| match &broken {
            Some(broken) => old.location == broken.location || old.name() == broken.name(),
            None => old.location.as_ref() == Some(location),
        };
        if let Some(old) = running.find(is_same)
            && let Some(old_location) = &old.location
        {
            self.mods.insert(old_location.clone(), old.clone());
        } else if let Some(broken) = &broken {
            let map = format!(
                "maps/{}.json",
                self.setup.map.rsplit('/').next().unwrap_or_default()
            );
            self.has_lost_the_map |= broken.files.contains(&map);
            self.left_out.insert(broken.name().clone());
        } else {
            self.left_out
                .extend(faults.iter().filter_map(|fault| fault.package.clone()));
        }
        self.passed_over.append(faults);
        let is_awaited = self.running.is_none() && self.library.is_focus(location);
        self.setup.leaves_out_broken_mods && !is_awaited
    }
}
