//! Finding every fault in a set of mods without playing them.

use std::sync::Arc;

use super::calls::check_calls;
use crate::{Match, Notice, Setup};
use modloom_content::{Bake, Diagnostics};
use modloom_mods::{Library, Packages};
use modloom_script::Program;

/// Loads every mod, compiles every script, and starts a match on every map and with every gametype.
pub fn check(library: &mut Library) -> Diagnostics {
    Setup::new("").check(library)
}

impl Setup {
    /// Does as [`check`] does, with this setup's plugins and budget.
    pub fn check(&self, library: &mut Library) -> Diagnostics {
        let mut all = Diagnostics::default();
        if let Some(packages) = library.load(&mut all) {
            all.append(self.check_packages(packages));
        }
        all
    }

    pub(super) fn check_packages(&self, packages: Packages) -> Diagnostics {
        let mut all = Diagnostics::default();
        let content = Arc::new(self.build_content(packages, None, &mut all));
        // Scripts that ran against broken definitions would only report those again.
        let can_run = !all.has_errors();
        content.check_all_scripts(&mut all);

        let mut untried_gametypes: Vec<_> = content.definitions.gametypes.keys().collect();
        let mut first_good: Option<(Self, Arc<Program>)> = None;
        for map in content.packages.map_ids() {
            let setup = self.for_tool(map);
            let mut faults = Diagnostics::default();
            if let Some(program) = setup.prepare_map(&content, None, &mut faults)
                && can_run
            {
                untried_gametypes.retain(|id| **id != program.gametype_id);
                faults.append(check_match(&setup, program.clone()));
                if first_good.is_none() && !faults.has_errors() {
                    first_good = Some((setup, program));
                }
            }
            all.append(faults);
        }
        if let Some((setup, program)) = first_good {
            for gametype in untried_gametypes {
                all.append(check_gametype(&setup, &program, gametype));
            }
        }
        check_calls(&content, &mut all);
        all
    }

    /// Returns a new setup on a map, which has only this one's plugins and budget.
    pub(super) fn for_tool(&self, map: String) -> Self {
        Self {
            registry: self.registry.clone(),
            budget: self.budget,
            ..Self::new(map)
        }
    }
}

/// Starts a match, and returns what goes wrong.
pub fn check_match(setup: &Setup, program: Arc<Program>) -> Diagnostics {
    match Match::start(setup, program.into()) {
        Ok(game) => diagnostics_of(game),
        Err(faults) => faults,
    }
}

/// Tries a gametype on the map of `host`. Only the top levels run, since the map was not made for
/// it.
pub fn check_gametype(setup: &Setup, host: &Program, gametype: &str) -> Diagnostics {
    let setup = setup.clone().gametype(gametype);
    let mut faults = Diagnostics::default();
    if let Some(program) = setup.prepare_map(&host.content, Some(host), &mut faults) {
        let mut game = Match::new(&setup, program);
        match game.load() {
            Ok(()) => faults.append(diagnostics_of(game)),
            Err(errors) => return errors,
        }
    }
    faults
}

fn diagnostics_of(mut game: Match) -> Diagnostics {
    let mut diagnostics = Diagnostics::default();
    for notice in game.take_notices() {
        if let Notice::Diagnostic(diagnostic) = notice {
            diagnostics.push(diagnostic);
        }
    }
    diagnostics
}

/// Bakes a map, with the elements that its scripts declare. Warnings, and the errors behind a
/// `None`, are added to `diagnostics`.
pub fn bake(library: &mut Library, setup: &Setup, diagnostics: &mut Diagnostics) -> Option<Bake> {
    let program = setup.prepare(library.load(diagnostics)?, None, diagnostics)?;
    let mut game = Match::new(setup, program);
    game.load()
        .map_err(|faults| diagnostics.append(faults))
        .ok()?;
    Some(game.bake().clone())
}
