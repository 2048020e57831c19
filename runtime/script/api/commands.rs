//! `Commands`

use std::rc::Rc;

use super::{Arguments, Context, Members, Outcome};
use crate::script::commands::ScriptCommand;
use crate::script::raw::Args;
use crate::script::raw::Binding::Function;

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
    let (info, bytes) = if args.is_nil(2) { Default::default() } else { args.typed(2)? };
    let callback = context.callback(args, 1, &format!("/{name}"))?;
    // Clients are sent the list, so each counts for more than it takes.
    let _held = context.vm.account.held.take(64 * 1024 + bytes * 64)?;
    let command = ScriptCommand { callback, info, declared_by: context.declared_by(), _held };
    context.scripts.commands.insert(name.into(), Rc::new(command));
    Ok(().into())
}
