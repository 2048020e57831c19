//! The commands that scripts offer to players and operators.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::budget::Held;
use super::vm::Callback;
use super::{Scripts, Value};
use modloom_content::{Name, unknown};
use modloom_sim::{PlayerId, Sim};

/// The longest command line, in bytes.
const LINE_BYTES: usize = 1_000;

/// How a command is offered.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
#[non_exhaustive]
pub struct CommandInfo {
    /// What the command does.
    pub help: String,
    /// The key that runs the command: one character, `F1` to `F12` or a name such as `Home`. It may
    /// follow `Ctrl+`.
    pub key: Option<String>,
    /// Whether only the operator's or designer's console may run the command.
    pub admin: bool,
}

pub(crate) struct ScriptCommand {
    pub callback: Callback,
    pub info: CommandInfo,
    /// The mod whose top level made it.
    pub declared_by: Option<Name>,
    pub _held: Held,
}

impl Scripts {
    /// Every command, by name.
    pub fn commands(&self) -> impl Iterator<Item = (&str, &CommandInfo)> {
        self.commands
            .iter()
            .map(|(name, command)| (name.as_str(), &command.info))
    }

    /// Runs a line such as `vote loop`. A player is refused `admin` commands, unless it is
    /// `trusted`.
    pub fn run_command(
        &mut self,
        sim: &mut Sim,
        player: Option<PlayerId>,
        line: &str,
        trusted: bool,
    ) -> Result<(), String> {
        if line.len() > LINE_BYTES {
            return Err(format!(
                "the command is longer than the limit of {LINE_BYTES} bytes"
            ));
        }
        if let Some(player) = player {
            sim.live_player(player)?;
        }
        let mut words = line.trim().trim_start_matches('/').split_whitespace();
        let name = words.next().unwrap_or_default();
        let offered = || {
            self.commands()
                .filter(|(_, info)| trusted || !info.admin)
                .map(|(name, _)| name)
        };
        let command = self
            .commands
            .get(name)
            .cloned()
            .ok_or_else(|| unknown("command", name, offered()))?;
        if command.info.admin && !trusted {
            return Err(format!("`{name}` runs only from the console"));
        }
        if command.callback.vm.account.is_suspended() {
            return Err(format!(
                "`{name}` does not work, since the mod `{}` is suspended",
                command.callback.vm.name()
            ));
        }
        self.begin_turn();
        let callback = &command.callback;
        let arguments = [player.into(), Value::list(words)];
        self.invoke(sim, callback, |natives| {
            callback.reference.run(natives, &arguments)
        });
        self.drain(sim);
        Ok(())
    }
}
