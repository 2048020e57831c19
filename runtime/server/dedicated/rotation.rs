//! What a room plays in turn, and what players call each entry.

use std::collections::BTreeMap;

use serde_json::Value;

use super::config::{Entry, RoomConfig};
use modloom_host::Packages;
use modloom_host::hosting::RotationEntry;

/// How long a match of the default rotation lasts at most, in seconds.
const DEFAULT_SECONDS: f64 = 1_200.0;

/// An entry of a rotation that can be played.
pub struct TitledEntry {
    pub entry: Entry,
    /// The shortest id of the entry's map.
    pub map_id: String,
    /// What players call the entry. Entries that differ have different titles.
    pub title: String,
}

#[derive(Default)]
pub struct Rotation(Vec<TitledEntry>);

/// Who has supplied a map.
#[derive(Clone, Copy)]
enum MapSource {
    Operator,
    Shipped,
}

/// Returns the entries that the config gives a room, or the default ones if it gives none.
pub fn configured_entries(room: &RoomConfig, packages: &Packages) -> Vec<Entry> {
    if room.rotation.is_empty() {
        default_entries(packages)
    } else {
        room.rotation.clone()
    }
}

/// Returns an entry for every map of the operator's mods, or else for every shipped map.
pub fn default_entries(packages: &Packages) -> Vec<Entry> {
    let entries = entries_of_maps(packages, MapSource::Operator);
    if entries.is_empty() {
        shipped_entries(packages)
    } else {
        entries
    }
}

pub fn shipped_entries(packages: &Packages) -> Vec<Entry> {
    entries_of_maps(packages, MapSource::Shipped)
}

fn entries_of_maps(packages: &Packages, source: MapSource) -> Vec<Entry> {
    let mut maps = packages.map_ids();
    maps.retain(|id| is_map_from(packages, id, source));
    // The default map comes first, since `false` sorts before `true`.
    let default_map = packages.default_map();
    maps.sort_by_key(|map| Some(map) != default_map.as_ref());
    // A single map needs no time limit, because no other map is waiting for its turn.
    let seconds = if maps.len() > 1 {
        Some(DEFAULT_SECONDS)
    } else {
        None
    };
    let mut entries = Vec::new();
    for map in maps {
        entries.push(Entry {
            map,
            seconds,
            ..Entry::default()
        });
    }
    entries
}

fn is_map_from(packages: &Packages, id: &str, source: MapSource) -> bool {
    let Ok((package, _)) = packages.find_map(id) else {
        return false;
    };
    match source {
        MapSource::Operator => !package.built_in,
        MapSource::Shipped => package.built_in,
    }
}

/// Returns the id by which scripts and players know a map. That is its name alone, unless several
/// mods have a map of that name.
pub fn shortest_id(packages: &Packages, id: &str) -> String {
    if let Some((_, name)) = id.split_once('/')
        && packages.find_map(id).is_ok()
        && packages.find_map(name).is_ok()
    {
        return name.into();
    }
    id.into()
}

/// Describes the gametype, each setting and the time limit of an entry, for use in its title.
fn labels_of(entry: &Entry) -> Vec<String> {
    let mut labels = Vec::new();
    if let Some(gametype) = &entry.gametype {
        labels.push(gametype.clone());
    }
    for (key, value) in entry.settings.values().flatten() {
        // A string is shown without the quotes that JSON would give it.
        if let Value::String(text) = value {
            labels.push(format!("{key} {text}"));
        } else {
            labels.push(format!("{key} {value}"));
        }
    }
    if let Some(seconds) = entry.seconds {
        labels.push(format!("{seconds} s"));
    }
    labels
}

/// Returns the map's id, followed by what tells this entry from the others on that map. `same_map`
/// includes the entry itself.
fn title_of(map_id: &str, entry: &Entry, same_map: &[&Entry]) -> String {
    let mut same_gametype = same_map.to_vec();
    same_gametype.retain(|other| other.gametype == entry.gametype);

    let mut labels = Vec::new();
    for label in labels_of(entry) {
        // The gametype is enough to tell the entry from those with another gametype. So the other
        // labels only need to tell it from the entries with the same gametype.
        let is_gametype = entry.gametype.as_ref() == Some(&label);
        let compared = if is_gametype {
            same_map
        } else {
            &same_gametype
        };
        let is_shared = compared
            .iter()
            .all(|other| labels_of(other).contains(&label));
        if !is_shared {
            labels.push(label);
        }
    }
    if let Some(number) = number_among_lookalikes(entry, &same_gametype) {
        labels.push(format!("no. {number}"));
    }
    if labels.is_empty() {
        map_id.into()
    } else {
        format!("{map_id}: {}", labels.join(", "))
    }
}

/// Numbers an entry, from 1, if a different entry has the same labels. Two entries may differ only
/// in their spawn rules, for example.
fn number_among_lookalikes(entry: &Entry, entries: &[&Entry]) -> Option<usize> {
    let mut lookalikes = entries.to_vec();
    lookalikes.retain(|other| labels_of(other) == labels_of(entry));
    if lookalikes.iter().all(|other| *other == entry) {
        return None;
    }
    let earlier = lookalikes.iter().take_while(|other| **other != entry);
    Some(earlier.count() + 1)
}

impl Rotation {
    pub fn new(packages: &Packages, entries: &[Entry]) -> Self {
        let map_ids: Vec<String> = entries
            .iter()
            .map(|entry| shortest_id(packages, &entry.map))
            .collect();
        let mut by_map: BTreeMap<&str, Vec<&Entry>> = BTreeMap::new();
        for (map_id, entry) in map_ids.iter().zip(entries) {
            by_map.entry(map_id).or_default().push(entry);
        }
        let mut titled = Vec::new();
        for (map_id, entry) in map_ids.iter().zip(entries) {
            let title = title_of(map_id, entry, &by_map[&**map_id]);
            titled.push(TitledEntry {
                entry: entry.clone(),
                map_id: map_id.clone(),
                title,
            });
        }
        Self(titled)
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.0.iter().map(|titled| &titled.entry)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn entry(&self, index: usize) -> &Entry {
        &self.0[index].entry
    }

    /// Returns the index of the first wanted entry. The search begins at `start` and wraps around.
    pub fn find(&self, start: usize, is_wanted: impl Fn(&TitledEntry) -> bool) -> Option<usize> {
        for offset in 0..self.len() {
            let index = (start + offset) % self.len();
            if is_wanted(&self.0[index]) {
                return Some(index);
            }
        }
        None
    }

    /// Returns the rotation as scripts see it while the entry with the index `current` is played.
    pub fn for_scripts(&self, current: Option<usize>) -> Vec<RotationEntry> {
        let mut entries = Vec::new();
        for (index, titled) in self.0.iter().enumerate() {
            entries.push(RotationEntry {
                map: titled.map_id.clone(),
                gametype: titled.entry.gametype.clone(),
                title: titled.title.clone(),
                is_current: Some(index) == current,
            });
        }
        entries
    }
}
