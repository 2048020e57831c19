//! What one client has been told of its HUD.

use std::sync::Arc;

use serde_json::json;

use modloom_host::Match;
use modloom_host::view::{HudEntry, Widget};
use modloom_host::world::PlayerId;

#[derive(Default)]
pub(crate) struct Screen {
    /// The entries that were last sent, in the order of their keys. There are none before the first
    /// message.
    told: Option<Vec<Arc<HudEntry>>>,
    /// The version of the match's HUD that the client has, and the version that its scoreboards
    /// have.
    version: Option<u64>,
    scores_version: Option<u64>,
}

impl Screen {
    /// Makes the next update compare the entries whatever the version is, as it must for another
    /// match or player.
    pub fn look_again(&mut self) {
        self.version = None;
        self.scores_version = None;
    }

    /// Gives the `hud` message that brings the client up to date, unless it is. Without
    /// `with_scores`, a scoreboard that it has stays as it is.
    pub fn update(
        &mut self,
        game: &Match,
        player: Option<PlayerId>,
        with_scores: bool,
    ) -> Option<String> {
        let version = Some(game.hud_version());
        let known_version = if with_scores {
            self.scores_version
        } else {
            self.version
        };
        if known_version == version {
            return None;
        }
        self.version = version;
        if with_scores {
            self.scores_version = version;
        }

        let told = self.told.as_deref().unwrap_or_default();
        let mut entries: Vec<(Arc<HudEntry>, bool)> = Vec::new();
        for shown in game.hud_entries(player) {
            let old = told
                .binary_search_by(|old| old.key().cmp(&shown.key()))
                .ok()
                .map(|at| &told[at]);
            let may_wait = !with_scores && matches!(shown.widget, Widget::Scoreboard(_));
            match old {
                Some(old) if may_wait => entries.push((old.clone(), false)),
                Some(old) if Arc::ptr_eq(old, shown) || old.widget == shown.widget => {
                    entries.push((shown.clone(), false))
                }
                _ => entries.push((shown.clone(), true)),
            }
        }
        let has_changed = self.told.is_none()
            || entries.len() != told.len()
            || entries.iter().any(|(_, is_new)| *is_new);
        let message = has_changed.then(|| encode(&entries));
        self.told = Some(entries.into_iter().map(|(shown, _)| shown).collect());
        message
    }
}

/// Joins the message from the texts of its entries, which all clients share. An entry that is not
/// new goes by its id.
fn encode(entries: &[(Arc<HudEntry>, bool)]) -> String {
    let mut message = String::from(r#"{"type":"hud","entries":["#);
    for (at, (shown, is_new)) in entries.iter().enumerate() {
        if at > 0 {
            message.push(',');
        }
        if *is_new {
            message += shown.json_text();
        } else {
            message += &json!({ "id": shown.full_id() }).to_string();
        }
    }
    message + "]}"
}
