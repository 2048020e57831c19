//! `Commands`

use std::rc::Rc;

use super::keys::check_key;
use super::{Arguments, Context, Members, Outcome};
use crate::content::Problem;
use crate::script::commands::{CommandInfo, ScriptCommand};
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
    let (info, bytes): (CommandInfo, _) = if args.is_nil(2) { Default::default() } else { args.typed(2)? };
    if let Some(key) = &info.key
        && let Err(problem) = check_key(key).and_then(|()| check_key_is_free(context, name, key))
    {
        context.warn(args, problem);
    }
    let callback = context.callback(args, 1, &format!("/{name}"))?;
    // Clients are sent the list, so each counts for more than it takes.
    let _held = context.vm.account.held.take(64 * 1024 + bytes * 64)?;
    let command = ScriptCommand { callback, info, declared_by: context.declared_by(), _held };
    context.scripts.commands.insert(name.into(), Rc::new(command));
    Ok(().into())
}

fn check_key_is_free(context: &Context<'_>, own: &str, key: &str) -> Result<(), Problem> {
    let key = key.to_lowercase();
    for (name, command) in &context.scripts.commands {
        if name != own && command.info.key.as_ref().is_some_and(|other| other.to_lowercase() == key) {
            let owner = command.callback.vm.name();
            let message = format!("the command `{name}` of `{owner}` already has the key `{}`", key.to_uppercase());
            return Err(Problem::new(message).with_help("a key runs only one command; choose another key"));
        }
    }
    Ok(())
}
