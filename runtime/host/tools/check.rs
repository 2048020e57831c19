//! Finding every fault in a set of mods without playing them.

use std::sync::Arc;

use super::calls::check_calls;
use crate::content::{Bake, Diagnostics};
use crate::host::{Match, Notice, Setup};
use crate::mods::{Library, Packages};
use crate::script::{Budget, Content, Program};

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
            start(&setup, &program, &mut own);
            first_good = first_good.or((!own.has_errors()).then_some((setup, program)));
        }
        all.append(own);
    }
    for (gametype, (setup, earlier)) in untried.into_iter().zip(first_good.iter().cycle()) {
        let (setup, mut own) = (setup.clone().gametype(&**gametype), Diagnostics::default());
        // Only the gametype's own top level is at stake here, since the map was not made for it.
        if let Some(program) = setup.prepare_map(&content, Some(earlier), &mut own) {
            let mut game = Match::new(&setup, program);
            match game.load() {
                Ok(()) => take_diagnostics(&mut game, &mut own),
                Err(faults) => own = faults,
            }
        }
        all.append(own);
    }
    check_calls(&content, &mut all);
    all
}

fn start(setup: &Setup, program: &Arc<Program>, diagnostics: &mut Diagnostics) {
    match Match::start(setup, program.clone().into()) {
        Ok(mut game) => take_diagnostics(&mut game, diagnostics),
        Err(faults) => diagnostics.append(faults),
    }
}

fn take_diagnostics(game: &mut Match, diagnostics: &mut Diagnostics) {
    for notice in game.take_notices() {
        if let Notice::Diagnostic(diagnostic) = notice {
            diagnostics.push(diagnostic);
        }
    }
}

/// Bakes a map, with the elements that its scripts declare. Warnings, and the errors behind a `None`, are added to
/// `diagnostics`.
pub fn bake(library: &mut Library, setup: &Setup, diagnostics: &mut Diagnostics) -> Option<Bake> {
    let program = setup.prepare(library.load(diagnostics)?, None, diagnostics)?;
    let mut game = Match::new(setup, program);
    game.load().map_err(|faults| diagnostics.append(faults)).ok()?;
    Some(game.bake().clone())
}
