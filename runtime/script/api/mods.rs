//! `Mods`

use std::rc::Rc;

use super::{Arguments, Context, Members, Outcome};
use crate::lexer;
use crate::raw::Binding::Function;
use crate::raw::{Args, Reply, meter};
use crate::vm::Payer;
use modloom_content::{Name, Problem, quoted, unknown};

pub(super) const MEMBERS: Members = &[
    (Function("Mods", "export"), |context, args| {
        let name = args.name(0)?;
        let export = (context.callback(args, 1, &format!("export {name}"))?, context.vm.account.held.take(512)?);
        context.scripts.exports.insert((context.vm.key.clone(), name.into()), Rc::new(export));
        Ok(().into())
    }),
    (Function("Mods", "call"), call),
    (Function("Mods", "has"), |context, args| {
        Ok(context.scripts.program.content.packages.get(args.name(0)?).is_some().into())
    }),
];

fn call(context: &mut Context<'_>, args: &Args<'_>) -> Outcome {
    let (target, name, caller) = (args.name(0)?, args.name(1)?, context.vm);
    let target = context.scripts.program.content.packages.find(target)?.name().clone();
    if target != *caller.name() && caller.package.manifest.dependencies().all(|dependency| dependency != &*target) {
        return Err(format!("`{}` does not depend on `{target}`; add it to `depends` in mod.json", caller.name()));
    }
    if context.scripts.vm(&target).is_some_and(|vm| vm.account.is_suspended()) {
        return Err(format!("`{target}` is suspended"));
    }
    let export = context.scripts.exports.get(&(target.clone(), name.into())).cloned();
    let export = export.ok_or_else(|| missing_export(context, &target, name))?;
    let (callback, arguments) = (&export.0, args.rest(2)?);
    let vm = &callback.vm;
    if let Some(declaring) =
        context.scripts.declaring.as_mut().filter(|it| it.name != target && !it.top_level.called.contains(&target))
    {
        declaring.top_level.called.push(target.clone());
        declaring.states.extend(vm.machine.global(c"State").ok().map(|state| (vm.clone(), state)));
    }

    meter::charge(50);
    let inner = &mut Context { sim: context.sim, scripts: context.scripts, vm };
    // The caller's meter is running, so it is the caller who pays.
    let results = vm.guard(Payer::Loading, &callback.site, || callback.reference.call(inner, &arguments, true));
    results.map(Reply::Many).map_err(|failure| failure.diagnostic.summary())
}

/// Why a mod does not export `name` in this match, and what to do about it.
fn missing_export(context: &Context<'_>, target: &Name, name: &str) -> Problem {
    let program = &context.scripts.program;
    let exported = context.scripts.exports.keys().filter(|(owner, _)| owner == target).map(|(_, name)| name);
    let problem = unknown(&format!("`{target}` export"), name, exported);

    let mut exporters = Vec::new();
    for source in program.content.scripts_of(target).filter(|source| !source.path.starts_with("tests/")) {
        let text = &source.text;
        if meter::prepay(text.len()).is_err() {
            break;
        }
        let tokens: Vec<&str> = lexer::tokens(text).map(|token| token.text).collect();
        let is_export =
            |it: &[&str]| it[..4] == ["Mods", ".", "export", "("] && it[4].trim_matches(['"', '\'']) == name;
        if tokens.windows(5).any(is_export) {
            exporters.push(&source.path);
        }
    }
    if !exporters.is_empty() {
        return problem.with_help(format!(
            "it is exported by {}, and no such script runs on this map under the gametype `{}`; \
             check `Gametype.id()` or `Map.id()` before the call",
            quoted(&exporters),
            program.gametype_id
        ));
    }
    if problem.help.is_none() {
        return problem.with_help(format!("`{target}` exports nothing under the gametype `{}`", program.gametype_id));
    }
    problem
}
