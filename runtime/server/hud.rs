//! Sending a client only the entries of its HUD that have changed.

use std::sync::Arc;

use serde_json::json;

use modloom_host::Match;
use modloom_host::view::{HudEntry, Widget};
use modloom_host::world::PlayerId;

/// Remembers the HUD that one client has received.
#[derive(Default)]
pub(crate) struct HudTracker {
    /// The entries that were last sent, in the order of their keys. This is `None` before the first
    /// message.
    sent: Option<Vec<Arc<HudEntry>>>,
    /// The version of the match's HUD that the client has, apart from the scoreboards.
    version: Option<u64>,
    /// The version of the match's HUD that the client's scoreboards have.
    scores_version: Option<u64>,
}

/// An entry of the next `hud` message.
struct EntryUpdate {
    entry: Arc<HudEntry>,
    /// Whether the entry is new or different, so that it must be sent in full.
    has_changed: bool,
}

impl HudTracker {
    /// Makes the next update compare the entries whatever the version is. That is needed when the
    /// client gets another match or another player.
    pub fn invalidate(&mut self) {
        self.version = None;
        self.scores_version = None;
    }

    /// Returns the `hud` message that brings the client up to date, or `None` if nothing has
    /// changed. Without `with_scores`, the scoreboards that the client has stay as they are.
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

        let sent = self.sent.as_deref().unwrap_or_default();
        let mut updates = Vec::new();
        for entry in game.hud_entries(player) {
            updates.push(compare_with_sent(entry, sent, with_scores));
        }
        let needs_message = self.sent.is_none()
            || updates.len() != sent.len()
            || updates.iter().any(|update| update.has_changed);
        let message = if needs_message {
            Some(encode(&updates))
        } else {
            None
        };
        self.sent = Some(updates.into_iter().map(|update| update.entry).collect());
        message
    }
}

/// Decides which version of an entry the client will have, and whether that must be sent.
fn compare_with_sent(
    entry: &Arc<HudEntry>,
    sent: &[Arc<HudEntry>],
    with_scores: bool,
) -> EntryUpdate {
    let Ok(index) = sent.binary_search_by(|old| old.key().cmp(&entry.key())) else {
        return EntryUpdate {
            entry: entry.clone(),
            has_changed: true,
        };
    };
    let old = &sent[index];
    if !with_scores && matches!(entry.widget, Widget::Scoreboard(_)) {
        return EntryUpdate {
            entry: old.clone(),
            has_changed: false,
        };
    }
    let is_same = Arc::ptr_eq(old, entry) || old.widget == entry.widget;
    EntryUpdate {
        entry: entry.clone(),
        has_changed: !is_same,
    }
}

/// Joins the message from the JSON texts of its entries, which all clients share. For an entry that
/// has not changed, only its id is sent.
fn encode(updates: &[EntryUpdate]) -> String {
    let mut message = String::from(r#"{"type":"hud","entries":["#);
    for (index, update) in updates.iter().enumerate() {
        if index > 0 {
            message.push(',');
        }
        if update.has_changed {
            message += update.entry.json_text();
        } else {
            message += &json!({ "id": update.entry.full_id() }).to_string();
        }
    }
    message + "]}"
}
