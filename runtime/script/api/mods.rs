//! `Mods`

use std::rc::Rc;

use modloom_content::{Name, Problem, quoted, unknown};

use super::arguments::Function;
use super::types::lua_types;
use super::{Argument, Arguments, Call, Context, LuaResult};
use crate::raw::{Reply, meter};
use crate::vm::{Payer, Vm};
use crate::{Export, Value, lexer, lua_api};

/// Roughly what the runtime keeps for one export, in bytes.
const EXPORT_BYTES: usize = 512;

/// Any number of arguments or results.
struct Values(Vec<Value>);

lua_types!(Values: "any ...";);

impl Argument<'_> for Values {
    fn read(arguments: &mut Arguments<'_>, _: &str) -> LuaResult<Self> {
        arguments.args.rest(arguments.position).map(Self)
    }
}

impl From<Values> for Reply {
    fn from(Values(values): Values) -> Self {
        Self::Many(values)
    }
}

lua_api!(
    /// Offers a function to the mods that depend on this one.
    #[lua("Mods.export")]
    fn export(call: &mut Call, name: &str, handler: Function) -> LuaResult {
        let export = Export {
            callback: call.callback(handler, &format!("export {name}")),
            _held: call.vm.account.held.take(EXPORT_BYTES)?,
        };
        call.scripts
            .exports
            .insert((call.vm.key.clone(), name.into()), Rc::new(export));
        Ok(())
    }

    /// Calls the newest code of a function that another mod exports. Arguments and results are
    /// plain data, and are copied. It fails unless that mod is a declared dependency.
    ///
    /// ```lua
    /// local balance = Mods.call("bank", "balance", player)
    /// ```
    #[lua("Mods.call", fuel = 50)]
    fn call_export(
        call: &mut Call,
        r#mod: &str,
        name: &str,
        arguments: Values,
    ) -> LuaResult<Values> {
        let caller = call.vm.name();
        let target = call
            .scripts
            .program
            .content
            .packages
            .find(r#mod)?
            .name()
            .clone();
        let is_dependency = call
            .vm
            .package
            .manifest
            .dependencies()
            .any(|dependency| dependency == &*target);
        if target != *caller && !is_dependency {
            return Err(format!(
                "`{caller}` does not depend on `{target}`; add it to `depends` in mod.json"
            ));
        }
        if call
            .scripts
            .vm(&target)
            .is_some_and(|vm| vm.account.is_suspended())
        {
            return Err(format!("`{target}` is suspended"));
        }
        let Some(export) = call
            .scripts
            .exports
            .get(&(target.clone(), name.into()))
            .cloned()
        else {
            return Err(missing_export(call, &target, name).into());
        };
        let callback = &export.callback;
        let vm = &callback.vm;
        note_call_from_top_level(call, target, vm);

        let mut context = Context {
            sim: call.sim,
            scripts: call.scripts,
            vm,
        };
        // The caller's meter is running, so it is the caller who pays.
        let results = vm.guard(Payer::Loading, &callback.site, || {
            callback.reference.call(&mut context, &arguments.0)
        });
        results
            .map(Values)
            .map_err(|failure| failure.diagnostic.summary())
    }

    /// Returns whether a mod is loaded. `data.lua` can call this too.
    #[lua("Mods.has")]
    fn has(call: &Call, r#mod: &str) -> bool {
        call.scripts.program.content.packages.get(r#mod).is_some()
    }
);

/// Notes that the running top level relies on another mod, and keeps that mod's `State` in case the
/// load fails.
fn note_call_from_top_level(call: &mut Call, target: Name, vm: &Rc<Vm>) {
    let Some(declaring) = &mut call.scripts.declaring else {
        return;
    };
    if declaring.name == target || declaring.top_level.called.contains(&target) {
        return;
    }
    declaring.top_level.called.push(target);
    if let Ok(state) = vm.machine.global(c"State") {
        declaring.states.push((vm.clone(), state));
    }
}

/// Says why a mod does not export `name` in this match, and what to do about it.
fn missing_export(call: &Call, target: &Name, name: &str) -> Problem {
    let program = &call.scripts.program;
    let exported = call
        .scripts
        .exports
        .keys()
        .filter(|(owner, _)| owner == target)
        .map(|(_, name)| name);
    let problem = unknown(&format!("`{target}` export"), name, exported);

    let mut exporters = Vec::new();
    for source in program
        .content
        .scripts_of(target)
        .filter(|source| !source.path.starts_with("tests/"))
    {
        let text = &source.text;
        if meter::prepay(text.len()).is_err() {
            break;
        }
        let tokens: Vec<&str> = lexer::tokens(text).map(|token| token.text).collect();
        let is_export = |window: &[&str]| {
            window[..4] == ["Mods", ".", "export", "("]
                && window[4].trim_matches(['"', '\'']) == name
        };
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
        return problem.with_help(format!(
            "`{target}` exports nothing under the gametype `{}`",
            program.gametype_id
        ));
    }
    problem
}
