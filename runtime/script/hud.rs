//! What scripts put on players' screens. It is all text, and clients show it as text.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::budget::Held;
use crate::content::{Color, Name, list};
use crate::sim::PlayerId;

/// How many notices wait for a host that does not take them.
const WAITING_NOTICES: usize = 1_000;

/// Where on the screen a label goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Anchor {
    Center,
    #[default]
    Top,
    Bottom,
    Left,
    Right,
    TopLeft,
    TopRight,
    BottomLeft,
    BottomRight,
}

/// Text for the screen. A number is taken as its digits.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "serde_json::Value")]
pub struct Text(pub String);

impl TryFrom<serde_json::Value> for Text {
    type Error = &'static str;

    fn try_from(value: serde_json::Value) -> Result<Self, Self::Error> {
        match value {
            serde_json::Value::String(text) => Ok(Self(text)),
            serde_json::Value::Number(_) | serde_json::Value::Bool(_) => Ok(Self(value.to_string())),
            _ => Err("expected a string or a number"),
        }
    }
}

#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Label {
    pub text: Text,
    /// A bar, from 0 to 1.
    pub progress: Option<f64>,
    pub anchor: Anchor,
    pub color: Option<Color>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Menu {
    #[serde(default)]
    pub title: Text,
    #[serde(deserialize_with = "list")]
    pub options: Vec<MenuOption>,
}

/// `{label = "Yes", command = "vote yes"}`, or the same two in a list.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MenuOption {
    pub label: Text,
    pub command: String,
    /// The key that chooses it. The default is the digit of its place in the menu.
    #[serde(default)]
    pub key: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scoreboard {
    #[serde(deserialize_with = "list")]
    pub columns: Vec<Text>,
    #[serde(deserialize_with = "list")]
    pub rows: Vec<Vec<Text>>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Widget {
    Label(Label),
    Menu(Menu),
    Scoreboard(Scoreboard),
}

pub(super) struct Entry {
    pub widget: Widget,
    /// The mod whose top level made it.
    pub declared_by: Option<Name>,
    pub _held: Held,
}

/// The player that an entry is for, or `None` for all; the mod that set it; and its id in that mod.
pub(super) type Key = (Option<PlayerId>, Name, String);

#[derive(Clone, Default)]
pub struct Hud {
    entries: BTreeMap<Key, Rc<Entry>>,
    notices: VecDeque<(PlayerId, String)>,
    /// How often the entries have changed.
    version: u64,
}

impl Hud {
    pub(super) fn set(&mut self, key: Key, entry: Entry) {
        let entry = Rc::new(entry);
        if self.entries.insert(key, entry.clone()).is_none_or(|old| old.widget != entry.widget) {
            self.version += 1;
        }
    }

    pub(super) fn clear(&mut self, key: &Key) {
        self.version += u64::from(self.entries.remove(key).is_some());
    }

    pub(super) fn remove_where(&mut self, ends: impl Fn(&Key, &Entry) -> bool) {
        let before = self.entries.len();
        self.entries.retain(|key, entry| !ends(key, entry));
        self.version += u64::from(self.entries.len() != before);
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&Key, &Entry)> {
        self.entries.iter().map(|(key, entry)| (key, &**entry))
    }

    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn forget_player(&mut self, player: PlayerId) {
        self.remove_where(|(whose, ..), _| *whose == Some(player));
    }

    pub(super) fn notify(&mut self, player: PlayerId, text: String) {
        if self.notices.len() == WAITING_NOTICES {
            self.notices.pop_front();
        }
        self.notices.push_back((player, text));
    }

    pub fn take_notices(&mut self) -> impl Iterator<Item = (PlayerId, String)> {
        self.notices.drain(..)
    }

    pub fn version(&self) -> u64 {
        self.version
    }

    /// What a player sees, by mod and id. An entry of the player's own hides the one for all.
    pub fn seen_by(&self, player: Option<PlayerId>) -> BTreeMap<(&Name, &str), &Widget> {
        let of = |whose: Option<PlayerId>| {
            let from = self.entries.range((whose, Name::default(), String::new())..);
            from.take_while(move |((own, ..), _)| *own == whose)
                .map(|((_, name, id), entry)| ((name, id.as_str()), &entry.widget))
        };
        of(None).chain(of(player)).collect()
    }
}
