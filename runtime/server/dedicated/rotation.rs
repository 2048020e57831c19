//! What a room plays in turn, and what players call each entry.

use std::collections::BTreeMap;

use super::config::Entry;
use modloom_host::Packages;
use modloom_host::hosting::RotationEntry;

/// How long a match of the default rotation lasts at most, in seconds.
const DEFAULT_SECONDS: f64 = 1_200.0;

/// An entry of a rotation that can be played.
pub struct TitledEntry {
    pub entry: Entry,
    /// The shortest id of its map.
    pub map_id: String,
    /// It differs from the title of each entry that differs.
    pub title: String,
}

#[derive(Default)]
pub struct Rotation(pub Vec<TitledEntry>);

/// Every map of the operator's mods, or else every shipped one.
pub fn default_entries(packages: &Packages) -> Vec<Entry> {
    let own = entries_of_maps(packages, false);
    if own.is_empty() {
        shipped_entries(packages)
    } else {
        own
    }
}

pub fn shipped_entries(packages: &Packages) -> Vec<Entry> {
    entries_of_maps(packages, true)
}

fn entries_of_maps(packages: &Packages, are_built_in: bool) -> Vec<Entry> {
    let mut maps = packages.map_ids();
    maps.retain(|id| {
        packages
            .find_map(id)
            .is_ok_and(|(package, _)| package.built_in == are_built_in)
    });
    let first = packages.default_map();
    maps.sort_by_key(|map| Some(map) != first.as_ref());
    let seconds = (maps.len() > 1).then_some(DEFAULT_SECONDS);
    maps.into_iter()
        .map(|map| Entry {
            map,
            seconds,
            ..Entry::default()
        })
        .collect()
}

/// The id by which scripts and players know a map: its name alone, unless several mods have a map
/// of that name.
pub fn shortest_id(packages: &Packages, id: &str) -> String {
    match id.split_once('/') {
        Some((_, name)) if packages.find_map(id).is_ok() && packages.find_map(name).is_ok() => {
            name.into()
        }
        _ => id.into(),
    }
}

/// What an entry sets, in words.
fn traits_of(entry: &Entry) -> Vec<String> {
    let mut traits = Vec::from_iter(entry.gametype.clone());
    for (key, value) in entry.settings.values().flatten() {
        let value = value
            .as_str()
            .map_or_else(|| value.to_string(), String::from);
        traits.push(format!("{key} {value}"));
    }
    traits.extend(entry.seconds.map(|seconds| format!("{seconds} s")));
    traits
}

/// The map's id, with what tells this entry from the other entries of that map.
fn title_of(map_id: &str, entry: &Entry, siblings: &[&Entry]) -> String {
    let mut traits = traits_of(entry);
    let mut rivals: Vec<&Entry> = siblings
        .iter()
        .copied()
        .filter(|other| other.gametype == entry.gametype)
        .collect();
    let is_common =
        |among: &[&Entry], own: &String| among.iter().all(|other| traits_of(other).contains(own));
    // The gametype is enough where it differs.
    traits.retain(|own| {
        !is_common(
            if Some(own) == entry.gametype.as_ref() {
                siblings
            } else {
                &rivals
            },
            own,
        )
    });
    rivals.retain(|other| traits_of(other) == traits_of(entry));
    if rivals.iter().any(|other| *other != entry) {
        traits.push(format!(
            "no. {}",
            rivals.iter().take_while(|other| **other != entry).count() + 1
        ));
    }
    if traits.is_empty() {
        map_id.into()
    } else {
        format!("{map_id}: {}", traits.join(", "))
    }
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
        let mut listed = Vec::new();
        for (map_id, entry) in map_ids.iter().zip(entries) {
            let title = title_of(map_id, entry, &by_map[&**map_id]);
            listed.push(TitledEntry {
                entry: entry.clone(),
                map_id: map_id.clone(),
                title,
            });
        }
        Self(listed)
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.0.iter().map(|listed| &listed.entry)
    }

    /// The place of the first wanted entry from the place `start` on, going round.
    pub fn find(&self, start: usize, is_wanted: impl Fn(&TitledEntry) -> bool) -> Option<usize> {
        let count = self.0.len();
        (0..count)
            .map(|ahead| (start + ahead) % count)
            .find(|&at| is_wanted(&self.0[at]))
    }

    /// The rotation as scripts see it, while the entry at the place `current` is played.
    pub fn for_scripts(&self, current: Option<usize>) -> Vec<RotationEntry> {
        let describe = |(at, listed): (usize, &TitledEntry)| RotationEntry {
            map: listed.map_id.clone(),
            gametype: listed.entry.gametype.clone(),
            title: listed.title.clone(),
            is_current: Some(at) == current,
        };
        self.0.iter().enumerate().map(describe).collect()
    }
}
