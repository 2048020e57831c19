//! `Commands`

use std::rc::Rc;

use super::keys::check_key;
use super::{Arguments, Context, Members, Outcome};
use crate::commands::{CommandInfo, ScriptCommand};
use crate::raw::Args;
use crate::raw::Binding::Function;
use crate::vm::Callback;
use modloom_content::{Origin, Problem};

pub(super) const MEMBERS: Members = &[(Function("Commands", "add"), add)];

fn add(context: &mut Context<'_>, args: &Args<'_>) -> Outcome {
    let name = args.name(0)?;
    if name.is_empty() || name.starts_with('/') || name.contains(char::is_whitespace) {
        return Err(format!("a command's name is one word, without a `/`, and not {name:?}"));
    }
    if let Some(owner) =
        context.scripts.commands.get(name).map(|it| it.callback.vm.name()).filter(|it| *it != context.vm.name())
    {
        return Err(format!("the mod `{owner}` already has a command `{name}`"));
    }
    let (info, bytes): (CommandInfo, _) = if args.is_nil(2) { Default::default() } else { args.typed(2)? };
    if let Some(key) = &info.key {
        match check_key(key) {
            Ok(()) => warn_of_shared_key(context, args, name, key),
            Err(problem) => context.warn(args, problem),
        }
    }
    let callback = context.callback(args, 1, &format!("/{name}"))?;
    // Clients are sent the list, so each counts for more than it takes.
    let _held = context.vm.account.held.take(64 * 1024 + bytes * 64)?;
    let command = ScriptCommand { callback, info, declared_by: context.declared_by(), _held };
    context.scripts.commands.insert(name.into(), Rc::new(command));
    Ok(().into())
}

/// Warns if a command other than `own` has this key. The warning names a line that the user can change.
fn warn_of_shared_key(context: &mut Context<'_>, args: &Args<'_>, own: &str, key: &str) {
    let key = key.to_uppercase();
    let has_key = |command: &ScriptCommand| command.info.key.as_ref().is_some_and(|other| other.to_uppercase() == key);
    let rival = context.scripts.commands.iter().find(|(name, command)| *name != own && has_key(command));
    let Some((name, command)) = rival else { return };
    let taken_by = |name: &str, owner: &str| {
        Problem::new(format!("the command `{name}` of `{owner}` already has the key `{key}`"))
            .with_help("a key runs only one command; choose another key")
    };
    let Callback { vm, site, .. } = &command.callback;
    let line = site.place.as_ref().and_then(|place| vm.source_at(&place.chunk, place.line));
    if let Some((chunk, line)) = line.filter(|_| context.vm.package.built_in) {
        let warning = Origin::Script(chunk.source.clone(), line).report(taken_by(own, context.vm.name()));
        context.scripts.journal.warn(warning);
    } else {
        context.warn(args, taken_by(name, vm.name()));
    }
}
