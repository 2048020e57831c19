//! What scripts put on players' screens. It is all text, and clients show it as text.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;
use std::sync::{Arc, OnceLock};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::budget::Held;
use modloom_content::{Color, Name, json, limits, list};
use modloom_sim::PlayerId;

/// How many notices wait for a host that does not take them.
const WAITING_NOTICES: usize = 1_000;
/// The most that one mod may show to all, and again to each player: entries, and their bytes.
const LAYER_ENTRIES: usize = 1_000;
const LAYER_BYTES: usize = limits::MIB;

/// Where on the screen a label goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "each variant is the place that it names")]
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
            serde_json::Value::Number(_) | serde_json::Value::Bool(_) => {
                Ok(Self(value.to_string()))
            }
            _ => Err("expected a string or a number"),
        }
    }
}

impl JsonSchema for Text {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Text".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        if generator.contract().is_serialize() {
            return schemars::json_schema!({ "type": "string" });
        }
        schemars::json_schema!({ "type": ["string", "number"] })
    }
}

/// A line of text on the screen, with a bar if it has `progress`.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
#[schemars(rename = "HudLabel")]
pub struct Label {
    /// What the label says.
    pub text: Text,
    /// How full the bar is, from 0 to 1.
    pub progress: Option<f64>,
    /// Where the label goes. The default is the top.
    pub anchor: Anchor,
    /// The colour of the text and the bar.
    pub color: Option<Color>,
}

/// A list of options that a player chooses from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "HudMenu")]
pub struct Menu {
    /// The line above the options.
    #[serde(default)]
    pub title: Text,
    /// The options, from the top down.
    #[serde(deserialize_with = "list")]
    pub options: Vec<MenuOption>,
}

/// One option of a menu.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "HudMenuOption")]
pub struct MenuOption {
    /// What the option says.
    pub label: Text,
    /// The command that choosing the option runs, such as `vote yes`.
    pub command: String,
    /// The key that chooses the option. The default is the digit of its place in the menu.
    #[serde(default)]
    pub key: Option<String>,
}

/// A table of scores.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "HudScoreboard")]
pub struct Scoreboard {
    /// The headings.
    #[serde(deserialize_with = "list")]
    pub columns: Vec<Text>,
    /// The rows, each with one cell for each column.
    #[serde(deserialize_with = "list")]
    pub rows: Vec<Vec<Text>>,
}

/// Something that a script shows.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Widget {
    /// What `Hud.set` shows.
    Label(Label),
    /// What `Hud.menu` shows.
    Menu(Menu),
    /// What `Hud.scoreboard` shows.
    Scoreboard(Scoreboard),
}

/// A widget as players see it. All who see it share one copy, and one text of it.
#[derive(Debug)]
pub struct HudEntry {
    /// The mod that set the entry.
    pub package: Name,
    /// The entry's id in that mod.
    pub id: String,
    /// What the entry shows.
    pub widget: Widget,
    /// Roughly the size of the entry, in bytes.
    pub(crate) bytes: usize,
    json: OnceLock<String>,
}

impl HudEntry {
    pub(crate) fn new(package: Name, id: String, widget: Widget, bytes: usize) -> Self {
        Self {
            package,
            id,
            widget,
            bytes,
            json: OnceLock::new(),
        }
    }

    /// The mod and the id, by which entries are ordered.
    pub fn key(&self) -> (&str, &str) {
        (&self.package, &self.id)
    }

    /// Returns the id by which clients know the entry.
    pub fn full_id(&self) -> String {
        format!("{}/{}", self.package, self.id)
    }

    /// Returns the entry as clients get it.
    pub fn to_json(&self) -> serde_json::Value {
        let mut entry = json::to_value(&self.widget);
        entry["id"] = self.full_id().into();
        entry
    }

    /// Returns the same as text, which is written once.
    pub fn json_text(&self) -> &str {
        self.json.get_or_init(|| self.to_json().to_string())
    }
}

/// A [`HudEntry`] with what the runtime keeps for it.
pub(crate) struct Entry {
    pub shown: Arc<HudEntry>,
    /// The mod whose top level made it.
    pub declared_by: Option<Name>,
    pub _held: Held,
}

/// The entries that one mod shows to one player, or to all.
#[derive(Clone, Default)]
struct Layer {
    by_id: BTreeMap<String, Rc<Entry>>,
    bytes: usize,
}

/// All the screens of a match.
#[derive(Clone, Default)]
pub struct Hud {
    /// The layers by their player and their mod. One without a player is for everyone.
    layers: BTreeMap<(Option<PlayerId>, Name), Layer>,
    notices: VecDeque<(PlayerId, String)>,
    /// How often the entries have changed.
    version: u64,
}

impl Hud {
    /// Shows an entry to one player or to all, unless its mod would then show them too much.
    pub(crate) fn set(&mut self, player: Option<PlayerId>, mut entry: Entry) -> Result<(), String> {
        let layer = self
            .layers
            .entry((player, entry.shown.package.clone()))
            .or_default();
        let old = layer.by_id.get(&entry.shown.id).map(|old| &old.shown);
        if old.is_none() && layer.by_id.len() >= LAYER_ENTRIES {
            return Err(format!(
                "the mod has reached its limit of {LAYER_ENTRIES} HUD entries for one screen"
            ));
        }
        if let Some(same) = old.filter(|old| old.widget == entry.shown.widget) {
            entry.shown = same.clone();
        }
        let bytes = layer.bytes - old.map_or(0, |old| old.bytes) + entry.shown.bytes;
        if bytes > LAYER_BYTES {
            let limit = limits::size(LAYER_BYTES);
            return Err(format!(
                "the mod has reached its limit of {limit} of HUD entries for one screen"
            ));
        }
        if old.is_none_or(|old| !Arc::ptr_eq(old, &entry.shown)) {
            self.version += 1;
        }
        layer.bytes = bytes;
        layer.by_id.insert(entry.shown.id.clone(), Rc::new(entry));
        Ok(())
    }

    /// Clears a mod's entry for one player. Without a player, it clears that id for everyone, those
    /// who had their own included. It returns the number of screens that it had to look at.
    pub(crate) fn clear(&mut self, player: Option<PlayerId>, package: &Name, id: &str) -> usize {
        let layers = match player {
            Some(_) => self
                .layers
                .range_mut((player, package.clone())..=(player, package.clone())),
            None => self.layers.range_mut(..),
        };
        let mut looked_at = 0;
        for ((_, owner), layer) in layers {
            looked_at += 1;
            if owner == package
                && let Some(old) = layer.by_id.remove(id)
            {
                layer.bytes -= old.shown.bytes;
                self.version += 1;
            }
        }
        looked_at
    }

    pub(crate) fn remove_where(&mut self, ends: impl Fn(&Entry) -> bool) {
        for layer in self.layers.values_mut() {
            for (_, old) in layer.by_id.extract_if(.., |_, entry| ends(entry)) {
                layer.bytes -= old.shown.bytes;
                self.version += 1;
            }
        }
    }

    /// Every entry, with the player that it is for.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (Option<PlayerId>, &Entry)> {
        self.layers
            .iter()
            .flat_map(|((player, _), layer)| layer.by_id.values().map(|entry| (*player, &**entry)))
    }

    pub(crate) fn forget_player(&mut self, player: PlayerId) {
        let of_player =
            (Some(player), Name::default())..(Some(PlayerId(player.0 + 1)), Name::default());
        if self.layers.extract_if(of_player, |_, _| true).count() > 0 {
            self.version += 1;
        }
    }

    pub(crate) fn notify(&mut self, player: PlayerId, text: String) {
        if self.notices.len() == WAITING_NOTICES {
            self.notices.pop_front();
        }
        self.notices.push_back((player, text));
    }

    /// Takes the texts of `player:notify`, each with its player.
    pub fn take_notices(&mut self) -> impl Iterator<Item = (PlayerId, String)> {
        self.notices.drain(..)
    }

    /// A number that changes whenever any screen does.
    pub fn version(&self) -> u64 {
        self.version
    }

    /// Lists what a player sees, in the order of mods and ids. An entry of the player's own hides
    /// the one for all.
    pub fn seen_by(&self, player: Option<PlayerId>) -> Vec<&Arc<HudEntry>> {
        let mut seen: Vec<&Arc<HudEntry>> = self.shown_to(player).collect();
        if player.is_some() {
            seen.extend(self.shown_to(None));
            // The sort is stable, so the player's own entry comes first and is the one that stays.
            seen.sort_by(|a, b| a.key().cmp(&b.key()));
            seen.dedup_by(|a, b| a.key() == b.key());
        }
        seen
    }

    fn shown_to(&self, player: Option<PlayerId>) -> impl Iterator<Item = &Arc<HudEntry>> {
        let layers = self
            .layers
            .range((player, Name::default())..)
            .take_while(move |((viewer, _), _)| *viewer == player);
        layers.flat_map(|(_, layer)| layer.by_id.values().map(|entry| &entry.shown))
    }
}
