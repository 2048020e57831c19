//! `Commands`

use std::rc::Rc;

use modloom_content::{Origin, Problem};

use super::arguments::{Function, narrowed};
use super::keys::check_key;
use super::{Call, Json, LuaResult};
use crate::commands::{CommandInfo, ScriptCommand};
use crate::lua_api;
use crate::vm::Callback;

/// What a command counts as, in bytes. Clients are sent the list, so each counts for more than it
/// takes.
const COMMAND_BYTES: usize = 64 * 1024;

narrowed! {
    /// The function that carries out a command.
    struct CommandFunction(Function) as "fun(player: Player?, args: string[])";
}

lua_api!(
    /// Offers a command that players can type. Its function gets the player and the words after the
    /// name. From a console the player may be nil. All mods share the names of commands, so it
    /// fails for a name that another mod has.
    ///
    /// ```lua
    /// Commands.add("horn", function(player, args)
    ///   print(player, args[1])
    /// end, { help = "Sounds the horn", key = "G" })
    /// ```
    #[lua("Commands.add")]
    fn add(
        call: &mut Call,
        name: &str,
        handler: CommandFunction,
        options: Option<Json<CommandInfo>>,
    ) -> LuaResult {
        if name.is_empty() || name.starts_with('/') || name.contains(char::is_whitespace) {
            return Err(format!(
                "a command's name is one word, without a `/`, and not {name:?}"
            ));
        }
        if let Some(other) = call.scripts.commands.get(name)
            && other.callback.vm.name() != call.vm.name()
        {
            return Err(format!(
                "the mod `{}` already has a command `{name}`",
                other.callback.vm.name()
            ));
        }
        let Json { value: info, bytes } = options.unwrap_or_default();
        if let Some(key) = &info.key {
            match check_key(key) {
                Ok(()) => warn_of_shared_key(call, name, key),
                Err(problem) => call.warn(problem),
            }
        }
        let command = ScriptCommand {
            callback: call.callback(handler.0, &format!("/{name}")),
            info,
            declared_by: call.declared_by(),
            _held: call.vm.account.held.take(COMMAND_BYTES + bytes * 64)?,
        };
        call.scripts.commands.insert(name.into(), Rc::new(command));
        Ok(())
    }
);

/// Warns if another command has the key of the one that is being added. The warning names a line
/// that the user can change.
fn warn_of_shared_key(call: &mut Call, new_name: &str, key: &str) {
    let key = key.to_uppercase();
    let has_key = |command: &ScriptCommand| {
        command
            .info
            .key
            .as_ref()
            .is_some_and(|other| other.to_uppercase() == key)
    };
    let rival = call
        .scripts
        .commands
        .iter()
        .find(|(name, command)| *name != new_name && has_key(command));
    let Some((rival_name, rival)) = rival else {
        return;
    };
    let taken_by = |name: &str, owner: &str| {
        Problem::new(format!(
            "the command `{name}` of `{owner}` already has the key `{key}`"
        ))
        .with_help("a key runs only one command; choose another key")
    };
    let Callback { vm, site, .. } = &rival.callback;
    let rival_line = site
        .place
        .as_ref()
        .and_then(|place| vm.source_at(&place.chunk, place.line));
    if call.vm.package.built_in
        && let Some((chunk, line)) = rival_line
    {
        let warning =
            Origin::Script(chunk.source.clone(), line).report(taken_by(new_name, call.vm.name()));
        call.scripts.journal.warn(warning);
    } else {
        call.warn(taken_by(rival_name, vm.name()));
    }
}
