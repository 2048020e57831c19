//! What the runtime falls back on, and the symbols of pickups. The built-in values are in
//! `mods/defaults.json`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::SpawnRules;
use crate::{Locate, Name, Problem};

/// The longest path of an icon, in bytes.
const PATH_BYTES: usize = 4_096;

/// What holds wherever a map, a gametype or a body says nothing.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct Defaults {
    /// The gametype of a map that names none.
    pub gametype: Option<Name>,
    /// The body of pedestrians, and of the players of a gametype that names none.
    pub body: Option<Name>,
    /// The weapon in the first slot of a body that names none.
    pub weapon: Option<Name>,
    /// The command that a bot types when it is lost, and that a gamepad's Y button sends.
    pub rescue_command: Option<Name>,
    /// The lowest layer of the spawn rules.
    pub item_spawn_rules: SpawnRules,
}

impl Defaults {
    /// The id of the one definition in the table `defaults`.
    pub const ID: &str = "game";

    pub(crate) fn check(&self, id: &str) -> Result<(), Problem> {
        if id != Self::ID {
            return Err(Problem::new(format!(
                "`defaults` has only the definition `{}`",
                Self::ID
            )));
        }
        self.item_spawn_rules.check_times().at("itemSpawnRules")
    }
}

/// The symbol on a pickup whose `visualType` is `icon`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Icon {
    /// The outline of the symbol, as the data of an SVG path in a square of 100 by 100.
    pub path: String,
}

impl Icon {
    pub(crate) fn check(&self) -> Result<(), Problem> {
        if self.path.len() > PATH_BYTES {
            return Err(Problem::new(format!(
                "the path is longer than the limit of {PATH_BYTES} bytes"
            ))
            .at("path"));
        }
        if !self.path.trim_start().starts_with(['M', 'm']) {
            let problem = Problem::new(
                "an icon needs a `path`: the `d` of an SVG path, which starts with `M`",
            );
            return Err(problem
                .with_help("for example \"M30 30h40v40H30z\"")
                .at("path"));
        }
        Ok(())
    }
}
