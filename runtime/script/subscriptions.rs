//! Who listens to what. Filters are indexed, so a handler whose filter does not match costs nothing.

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

/// The subscriptions to one event or pattern. Those with a filter are kept by the hash of its first field.
#[derive(Clone, Default)]
struct Topic {
    unfiltered: BTreeMap<u64, Rc<Subscription>>,
    filtered: FxHashMap<u64, BTreeMap<u64, Rc<Subscription>>>,
}

#[derive(Clone)]
pub(crate) struct Subscriptions {
    all: FxHashMap<u64, Rc<Subscription>>,
    /// By event kind, with patterns already expanded.
    world: Vec<Topic>,
    /// By name or pattern.
    named: FxHashMap<Name, Topic>,
    /// The lengths of the prefixes that patterns have had.
    prefix_lengths: BTreeSet<usize>,
}

pub(crate) type Listeners = SmallVec<[Rc<Subscription>; 4]>;

impl Default for Subscriptions {
    fn default() -> Self {
        let world = vec![Topic::default(); EventKind::ALL.len()];
        Self { all: FxHashMap::default(), world, named: FxHashMap::default(), prefix_lengths: BTreeSet::new() }
    }
}

impl Subscriptions {
    pub fn get(&self, id: u64) -> Option<&Rc<Subscription>> {
        self.all.get(&id)
    }

    pub fn add(&mut self, subscription: Subscription) {
        let subscription = Rc::new(subscription);
        self.prefix_lengths.extend(subscription.pattern.strip_suffix('*').map(str::len));
        self.topics(&subscription.pattern, |topic| {
            let list = match subscription.bucket() {
                Some(bucket) => topic.filtered.entry(bucket).or_default(),
                None => &mut topic.unfiltered,
            };
            list.insert(subscription.id, subscription.clone());
        });
        self.all.insert(subscription.id, subscription);
    }

    pub fn remove(&mut self, id: u64) -> bool {
        let Some(subscription) = self.all.remove(&id) else { return false };
        self.topics(&subscription.pattern, |topic| match subscription.bucket() {
            None => drop(topic.unfiltered.remove(&id)),
            Some(bucket) => {
                if topic.filtered.get_mut(&bucket).is_some_and(|list| list.remove(&id).is_some() && list.is_empty()) {
                    topic.filtered.remove(&bucket);
                }
            }
        });
        if self.named[&subscription.pattern].is_empty() {
            self.named.remove(&subscription.pattern);
        }
        true
    }

    pub fn remove_where(&mut self, ends: impl Fn(&Subscription) -> bool) {
        let ending: Vec<u64> = self.all.values().filter(|subscription| ends(subscription)).map(|it| it.id).collect();
        ending.into_iter().for_each(|id| _ = self.remove(id));
    }

    fn topics(&mut self, pattern: &Name, mut change: impl FnMut(&mut Topic)) {
        let kinds = EventKind::ALL.iter().filter(|kind| matches(pattern, kind.name()));
        kinds.for_each(|kind| change(&mut self.world[*kind as usize]));
        change(self.named.entry(pattern.clone()).or_default());
    }

    pub fn has_listeners(&self, kind: EventKind) -> bool {
        !self.world[kind as usize].is_empty()
    }

    /// The subscriptions that an event may match: in mod load order, and then in the order in which they were added.
    /// Only the first field of each filter has been compared.
    pub fn listeners(&self, kind: Option<EventKind>, event: &Payload<'_>) -> Listeners {
        let mut found = Listeners::new();
        if let Some(kind) = kind {
            self.world[kind as usize].collect(event, &mut found);
        } else {
            let patterns =
                self.prefix_lengths.iter().filter_map(|&length| Some(format!("{}*", event.name.get(..length)?)));
            let topics = patterns.filter_map(|pattern| self.named.get(&*pattern)).chain(self.named.get(event.name));
            topics.for_each(|topic| topic.collect(event, &mut found));
        }
        found.sort_unstable_by_key(|subscription| (subscription.callback.vm.order.get(), subscription.id));
        found
    }
}

impl Topic {
    fn is_empty(&self) -> bool {
        self.unfiltered.is_empty() && self.filtered.is_empty()
    }

    fn collect(&self, event: &Payload<'_>, found: &mut Listeners) {
        found.extend(self.unfiltered.values().cloned());
        if self.filtered.is_empty() {
            return;
        }
        for (key, value) in fields(event) {
            for subscription in self.filtered.get(&bucket(key, value)).into_iter().flat_map(BTreeMap::values) {
                let (own_key, wanted) = &subscription.filter[0];
                if own_key == key && scalar(wanted) == Some(value) {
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
            fields(event).any(|(own_key, value)| own_key == key && Some(value) == scalar(wanted))
        };
        self.filter.iter().all(holds)
    }

    fn bucket(&self) -> Option<u64> {
        let (key, value) = self.filter.first()?;
        Some(bucket(key, scalar(value)?))
    }
}

/// The fields of an event that a filter can name.
fn fields<'a>(event: &'a Payload<'a>) -> impl Iterator<Item = (&'a str, Field<'a>)> {
    let custom = event.custom.iter().filter_map(|(key, value)| Some((key.as_str()?, scalar(value)?)));
    let common = [("name", Field::Text(event.name)), ("tick", Field::Number(event.tick.0 as f64))];
    event.keys.iter().copied().zip(event.values.iter().copied()).chain(custom).chain(common)
}

/// A value that a filter can compare.
pub(crate) fn scalar(value: &Value) -> Option<Field<'_>> {
    match value {
        Value::Bool(value) => Some(Field::Bool(*value)),
        Value::Number(number) => Some(Field::Number(*number)),
        _ => value.as_str().map(Field::Text).or(value.as_handle().map(Field::Handle)),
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
