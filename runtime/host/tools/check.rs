//! Finding every fault in a set of mods without playing them.

use std::sync::Arc;

use super::calls::check_calls;
use crate::{Match, Notice, Setup};
use modloom_content::{Bake, Diagnostics};
use modloom_mods::{Library, Packages};
use modloom_script::{Budget, Content, Program};

/// Loads every mod, compiles every script, and starts a match on every map and with every gametype.
pub fn check(library: &mut Library) -> Diagnostics {
    let mut all = Diagnostics::default();
    if let Some(packages) = library.load(&mut all) {
        all.append(check_packages(packages));
    }
    all
}

pub(super) fn check_packages(packages: Packages) -> Diagnostics {
    let mut all = Diagnostics::default();
    let content = Arc::new(Content::build(packages, Budget::default(), None, &mut all));
    // Scripts that ran against broken definitions would only report those again.
    let can_run = !all.has_errors();
    content.check_all_scripts(&mut all);

    let mut untried: Vec<_> = content.definitions.gametypes.keys().collect();
    let mut first_good: Option<(Setup, Arc<Program>)> = None;
    for setup in content.packages.map_ids().into_iter().map(Setup::new) {
        let mut own = Diagnostics::default();
        if let Some(program) = setup.prepare_map(&content, None, &mut own).filter(|_| can_run) {
            untried.retain(|id| **id != program.gametype_id);
            own.append(check_match(&setup, program.clone()));
            first_good = first_good.or((!own.has_errors()).then_some((setup, program)));
        }
        all.append(own);
    }
    if let Some((setup, program)) = first_good {
        for gametype in untried {
            all.append(check_gametype(&setup, &program, gametype));
        }
    }
    check_calls(&content, &mut all);
    all
}

/// Starts a match, and gives what goes wrong.
pub fn check_match(setup: &Setup, program: Arc<Program>) -> Diagnostics {
    match Match::start(setup, program.into()) {
        Ok(game) => diagnostics_of(game),
        Err(faults) => faults,
    }
}

/// Tries a gametype on the map of `host`. Only the top levels run, since the map was not made for it.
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

/// Bakes a map, with the elements that its scripts declare. Warnings, and the errors behind a `None`, are added to
/// `diagnostics`.
pub fn bake(library: &mut Library, setup: &Setup, diagnostics: &mut Diagnostics) -> Option<Bake> {
    let program = setup.prepare(library.load(diagnostics)?, None, diagnostics)?;
    let mut game = Match::new(setup, program);
    game.load().map_err(|faults| diagnostics.append(faults)).ok()?;
    Some(game.bake().clone())
}
