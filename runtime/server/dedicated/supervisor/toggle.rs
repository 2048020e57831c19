//! Enabling and disabling a mod on the operator's order.

use super::Supervisor;
use crate::dedicated::config::Config;
use crate::dedicated::handle::Reply;
use crate::dedicated::prepared_rotation::PreparedRotation;

/// The operator's order to enable or disable a mod.
pub struct ModToggle {
    pub name: String,
    pub action: ToggleAction,
    pub reply: Reply,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ToggleAction {
    Enable,
    Disable,
}

impl Supervisor {
    /// Enables or disables a mod, unless the others would not load or a room would lose all of its
    /// rotation.
    pub(super) fn toggle_mod(&mut self, name: &str, action: ToggleAction) -> Result<(), String> {
        let config = self.state.config();
        self.check_toggle(name, action, &config)?;
        let mut disabled = self.disabled.clone();
        match action {
            ToggleAction::Enable => disabled.remove(name),
            ToggleAction::Disable => disabled.insert(name.to_owned()),
        };
        let outcome = self
            .select(&config, &disabled)
            .map_err(|faults| format!("the other mods would not load: {}", faults.summary()))?;
        if let Some(room) = self.room_that_loses_its_rotation(&outcome.prepared) {
            let condition = match action {
                ToggleAction::Enable => "with",
                ToggleAction::Disable => "without",
            };
            return Err(format!(
                "{condition} `{name}`, the room `{room}` could play nothing of its rotation; change that first"
            ));
        }
        self.disabled = disabled;
        self.apply_outcome(outcome);
        self.state
            .persisted
            .change(|decisions| decisions.disabled_mods = self.disabled.clone())
    }

    /// Makes the checks that do not need the mods to be loaded.
    fn check_toggle(
        &self,
        name: &str,
        action: ToggleAction,
        config: &Config,
    ) -> Result<(), String> {
        if name == "base" && action == ToggleAction::Disable {
            return Err("the other mods would not load: every mod needs `base`".into());
        }
        // An earlier order to disable can be undone even if the mod has been removed since.
        if self.disabled.contains(name) {
            return Ok(());
        }
        // A mod that is not in the mods folder may be built in. If not, its name is unknown.
        if !self.current.mod_versions.has(name) {
            self.current.prepared.packages.find(name)?;
        }
        if action == ToggleAction::Enable
            && let Some(room) = config.rooms.iter().find(|room| room.disables(name))
        {
            return Err(format!(
                "the config has `{name}` among the `disabledMods` of the room `{}`",
                room.name
            ));
        }
        Ok(())
    }

    /// Returns the name of a room that plays its configured rotation now, and would not in `next`.
    fn room_that_loses_its_rotation<'a>(&self, next: &'a PreparedRotation) -> Option<&'a str> {
        for room in &next.rooms {
            if room.uses_fallback
                && let Some(before) = self.current.prepared.room(&room.config.name)
                && !before.uses_fallback
            {
                return Some(&room.config.name);
            }
        }
        None
    }
}
