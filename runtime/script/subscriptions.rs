//! Who listens to what. Filters are indexed, so a handler whose filter does not match costs
//! nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, Hash, Hasher};
use std::rc::Rc;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::Value;
use super::budget::Held;
use super::message::matches;
use super::raw::Payload;
use super::vm::Callback;
use modloom_content::Name;
use modloom_sim::{EventKind, Field};

pub(crate) struct Subscription {
    pub id: u64,
    pub pattern: Name,
    /// Fields that must be equal. None of the values is a table.
    pub filter: Vec<(String, Value)>,
    pub once: bool,
    pub callback: Callback,
    /// The mod whose top level made it.
    pub declared_by: Option<Name>,
    pub _held: Held,
}

/// The subscriptions to one event or pattern. Those with a filter are kept by the hash of its first
/// field.
#[derive(Clone, Default)]
struct Topic {
    unfiltered: BTreeMap<u64, Rc<Subscription>>,
    filtered: FxHashMap<u64, BTreeMap<u64, Rc<Subscription>>>,
}

#[derive(Clone)]
pub(crate) struct Subscriptions {
    all: FxHashMap<u64, Rc<Subscription>>,
    /// The topics of the world's built-in events by kind, with patterns already expanded.
    world: Vec<Topic>,
    /// The topics of all events by name or pattern.
    named: FxHashMap<Name, Topic>,
    /// The lengths of the prefixes that patterns have had.
    prefix_lengths: BTreeSet<usize>,
}

pub(crate) type Listeners = SmallVec<[Rc<Subscription>; 4]>;

impl Default for Subscriptions {
    fn default() -> Self {
        let world = vec![Topic::default(); EventKind::ALL.len()];
        Self {
            all: FxHashMap::default(),
            world,
            named: FxHashMap::default(),
            prefix_lengths: BTreeSet::new(),
        }
    }
}

impl Subscriptions {
    pub fn get(&self, id: u64) -> Option<&Rc<Subscription>> {
        self.all.get(&id)
    }

    pub fn add(&mut self, subscription: Subscription) {
        let subscription = Rc::new(subscription);
        if let Some(prefix) = subscription.pattern.strip_suffix('*') {
            self.prefix_lengths.insert(prefix.len());
        }
        self.change_topics(&subscription.pattern, |topic| {
            let list = match subscription.bucket() {
                Some(bucket) => topic.filtered.entry(bucket).or_default(),
                None => &mut topic.unfiltered,
            };
            list.insert(subscription.id, subscription.clone());
        });
        self.all.insert(subscription.id, subscription);
    }

    pub fn remove(&mut self, id: u64) -> bool {
        let Some(subscription) = self.all.remove(&id) else {
            return false;
        };
        self.change_topics(&subscription.pattern, |topic| topic.remove(&subscription));
        if self.named[&subscription.pattern].is_empty() {
            self.named.remove(&subscription.pattern);
        }
        true
    }

    pub fn remove_where(&mut self, ends: impl Fn(&Subscription) -> bool) {
        let ending = self.all.values().filter(|subscription| ends(subscription));
        let ids: Vec<u64> = ending.map(|subscription| subscription.id).collect();
        for id in ids {
            self.remove(id);
        }
    }

    /// Calls `change` with every topic that a pattern is filed under.
    fn change_topics(&mut self, pattern: &Name, mut change: impl FnMut(&mut Topic)) {
        for &kind in EventKind::ALL {
            if matches(pattern, kind.name()) {
                change(&mut self.world[kind as usize]);
            }
        }
        change(self.named.entry(pattern.clone()).or_default());
    }

    /// Whether it is worth looking for the listeners of an event.
    pub fn may_have_listeners(&self, kind: EventKind) -> bool {
        kind == EventKind::Custom || !self.world[kind as usize].is_empty()
    }

    /// Lists the subscriptions that an event may match, in mod load order and then in the order in
    /// which they were added.
    ///
    /// Only the first field of each filter has been compared. Every event that is not built into
    /// the world has the kind `Custom` here, and is looked up by its name.
    pub fn listeners(&self, kind: EventKind, event: &Payload<'_>) -> Listeners {
        let mut found = Listeners::new();
        if kind == EventKind::Custom {
            let prefixes = self
                .prefix_lengths
                .iter()
                .filter_map(|&length| event.name.get(..length));
            let of_patterns = prefixes.filter_map(|prefix| self.named.get(&*format!("{prefix}*")));
            for topic in of_patterns.chain(self.named.get(event.name)) {
                topic.collect(event, &mut found);
            }
        } else {
            self.world[kind as usize].collect(event, &mut found);
        }
        found.sort_unstable_by_key(|subscription| {
            (subscription.callback.vm.order.get(), subscription.id)
        });
        found
    }
}

impl Topic {
    fn is_empty(&self) -> bool {
        self.unfiltered.is_empty() && self.filtered.is_empty()
    }

    fn remove(&mut self, subscription: &Subscription) {
        let Some(bucket) = subscription.bucket() else {
            self.unfiltered.remove(&subscription.id);
            return;
        };
        if let Some(list) = self.filtered.get_mut(&bucket) {
            list.remove(&subscription.id);
            if list.is_empty() {
                self.filtered.remove(&bucket);
            }
        }
    }

    /// Adds the subscriptions without a filter, and those whose first field the event has.
    fn collect(&self, event: &Payload<'_>, found: &mut Listeners) {
        found.extend(self.unfiltered.values().cloned());
        if self.filtered.is_empty() {
            return;
        }
        for (key, value) in fields(event) {
            for subscription in self
                .filtered
                .get(&bucket(key, value))
                .into_iter()
                .flat_map(BTreeMap::values)
            {
                let (wanted_key, wanted) = &subscription.filter[0];
                if wanted_key == key && scalar(wanted) == Some(value) {
                    found.push(subscription.clone());
                }
            }
        }
    }
}

impl Subscription {
    /// Whether an event has every field of the filter.
    pub fn accepts(&self, event: &Payload<'_>) -> bool {
        let holds = |(key, wanted): &(String, Value)| {
            fields(event).any(|(field, value)| field == key && Some(value) == scalar(wanted))
        };
        self.filter.iter().all(holds)
    }

    fn bucket(&self) -> Option<u64> {
        let (key, value) = self.filter.first()?;
        Some(bucket(key, scalar(value)?))
    }
}

/// Lists the fields of an event that a filter can name.
fn fields<'a>(event: &'a Payload<'a>) -> impl Iterator<Item = (&'a str, Field<'a>)> {
    let custom = event
        .custom
        .iter()
        .filter_map(|(key, value)| Some((key.as_str()?, scalar(value)?)));
    let common = [
        ("name", Field::Text(event.name)),
        ("tick", Field::Number(event.tick.0 as f64)),
    ];
    event
        .keys
        .iter()
        .copied()
        .zip(event.values.iter().copied())
        .chain(custom)
        .chain(common)
}

/// Returns a value as a filter compares it, if a filter can.
pub(crate) fn scalar(value: &Value) -> Option<Field<'_>> {
    match value {
        Value::Bool(value) => Some(Field::Bool(*value)),
        Value::Number(number) => Some(Field::Number(*number)),
        _ => value
            .as_str()
            .map(Field::Text)
            .or(value.as_handle().map(Field::Handle)),
    }
}

fn bucket(key: &str, value: Field<'_>) -> u64 {
    let mut hasher = FxBuildHasher.build_hasher();
    key.hash(&mut hasher);
    match value {
        Field::Bool(value) => value.hash(&mut hasher),
        // Adding zero makes -0 and 0 alike, as they are to `==`.
        Field::Number(number) => (number + 0.0).to_bits().hash(&mut hasher),
        Field::Text(text) => text.hash(&mut hasher),
        Field::Handle(handle) => handle.hash(&mut hasher),
        Field::Nil | Field::Effect(..) => {}
    }
    hasher.finish()
}
