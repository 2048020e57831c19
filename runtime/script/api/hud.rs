//! `Hud`

use std::sync::Arc;

use modloom_sim::PlayerId;

use super::keys::check_key;
use super::{Call, Json, LuaResult};
use crate::hud::{Entry, HudEntry, Label, Menu, Scoreboard, Widget};
use crate::lua_api;
use crate::raw::meter;

/// The id of a mod's scoreboard, by which `Hud.clear` removes it.
const SCOREBOARD: &str = "scoreboard";
/// The largest entry, in bytes. Every change of one is sent to clients.
const LARGEST_ENTRY: usize = 256 * 1024;
/// The least that an entry counts as, in bytes. This bounds how many of them all the screens can
/// have.
const SMALLEST_ENTRY: usize = 4_096;

lua_api!(
    /// Shows a label to one player, or else to everyone. It replaces the entry with the same id.
    /// Ids are private to the mod.
    ///
    /// ```lua
    /// Hud.set("fuel", { text = "Fuel", progress = 0.4, anchor = "bottomLeft" }, player)
    /// ```
    #[lua("Hud.set")]
    fn set(call: &mut Call, id: &str, label: Json<Label>, player: Option<PlayerId>) -> LuaResult {
        let Json {
            value: mut label,
            bytes,
        } = label;
        label.progress = label.progress.map(|progress| progress.clamp(0.0, 1.0));
        show(call, id, player, Widget::Label(label), bytes)
    }

    /// Shows a menu to one player, or else to everyone. The option that a player chooses runs as
    /// that player's command.
    ///
    /// ```lua
    /// Hud.menu("vote", { title = "Again?", options = { { label = "Yes", command = "vote yes" } } })
    /// ```
    #[lua("Hud.menu")]
    fn menu(call: &mut Call, id: &str, menu: Json<Menu>, player: Option<PlayerId>) -> LuaResult {
        let mut keys = menu
            .value
            .options
            .iter()
            .filter_map(|option| option.key.as_ref());
        if let Some(problem) = keys.find_map(|key| check_key(key).err()) {
            call.warn(problem);
        }
        show(call, id, player, Widget::Menu(menu.value), menu.bytes)
    }

    /// Shows the mod's scoreboard to everyone. Its id is `scoreboard`.
    ///
    /// ```lua
    /// Hud.scoreboard { columns = { "Name", "Coins" }, rows = { { player.name, 3 } } }
    /// ```
    #[lua("Hud.scoreboard")]
    fn scoreboard(call: &mut Call, scoreboard: Json<Scoreboard>) -> LuaResult {
        show(
            call,
            SCOREBOARD,
            None,
            Widget::Scoreboard(scoreboard.value),
            scoreboard.bytes,
        )
    }

    /// Removes an entry from one player's screen, or else from every screen.
    #[lua("Hud.clear")]
    fn clear(call: &mut Call, id: &str, player: Option<PlayerId>) -> LuaResult {
        call.check_player(player)?;
        let screens = call.scripts.hud.clear(player, call.vm.name(), id);
        meter::charge(screens);
        Ok(())
    }
);

fn show(
    call: &mut Call,
    id: &str,
    player: Option<PlayerId>,
    widget: Widget,
    bytes: usize,
) -> LuaResult {
    call.check_player(player)?;
    if bytes > LARGEST_ENTRY {
        return Err(format!(
            "the entry is larger than the limit of {} KiB",
            LARGEST_ENTRY / 1024
        ));
    }
    let entry = Entry {
        _held: call.vm.account.held.take(bytes.max(SMALLEST_ENTRY))?,
        shown: Arc::new(HudEntry::new(
            call.vm.name().clone(),
            id.into(),
            widget,
            bytes,
        )),
        declared_by: call.declared_by(),
    };
    call.scripts.hud.set(player, entry)
}
