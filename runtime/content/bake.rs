//! A map's baked elements, in authored order.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use serde_json::{Map, Value, json};
use xxhash_rust::xxh3::Xxh3;

use super::render::RenderDescriptor;
use super::{Descriptor, Diagnostics, Element, ElementKind, Name, Origin, Problem, Role, limits, route, unknown};

/// An element in its three forms, and where it was written.
#[derive(Clone, Debug)]
pub struct BakedElement {
    pub authored: Element,
    pub descriptor: Arc<Descriptor>,
    pub render: Option<RenderDescriptor>,
    pub origin: Origin,
}

impl BakedElement {
    /// The entry in `render.json`, if it has one.
    pub fn render_json(&self) -> Option<Value> {
        let Value::Object(fields) = json!(self.render.as_ref()?) else { return None };
        let id = (self.authored.kind.names().id.to_owned(), json!(self.authored.id));
        Some(std::iter::once(id).chain(fields).collect())
    }
}

/// The baked elements of a map. Copies share their elements, so a match cheaply lays its scripts' own over the files'.
#[derive(Clone, Debug, Default)]
pub struct Bake {
    elements: IndexMap<Name, Arc<BakedElement>, FxBuildHasher>,
    route: Vec<Name>,
    /// Whether checkpoints came or went since the route was traced.
    route_is_stale: bool,
}

impl Bake {
    pub(crate) fn add(&mut self, element: Arc<BakedElement>) -> Result<(), Problem> {
        if self.elements.len() >= limits::ELEMENTS {
            return Err(too_many_elements());
        }
        match self.elements.entry(element.authored.id.clone()) {
            indexmap::map::Entry::Occupied(first) => {
                let place = first.get().origin.report(Problem::new("").at("id")).place().unwrap_or_default();
                let problem = Problem::new(format!("the id `{}` is used twice", first.key()));
                Err(problem.with_help(format!("the first is at {place}")).at("id"))
            }
            indexmap::map::Entry::Vacant(entry) => {
                self.route_is_stale |= element.authored.kind == ElementKind::Checkpoint;
                entry.insert(element);
                Ok(())
            }
        }
    }

    pub(crate) fn remove(&mut self, id: &str) -> Result<(), Problem> {
        let removed = self.elements.shift_remove(id).ok_or_else(|| unknown("element", id, self.elements.keys()))?;
        self.route_is_stale |= removed.authored.kind == ElementKind::Checkpoint;
        Ok(())
    }

    /// Traces the route, and makes its last checkpoint the goal unless that says otherwise.
    pub(crate) fn link(&mut self, diagnostics: &mut Diagnostics) {
        if !self.route_is_stale {
            return;
        }
        let checkpoints: Vec<&BakedElement> =
            self.elements().filter(|element| matches!(element.descriptor.role, Role::Checkpoint { .. })).collect();
        let Some(route) = route::trace(&checkpoints, diagnostics) else { return };
        for (id, is_last) in [(self.route.last(), false), (route.last(), true)] {
            if let Some(element) = id.and_then(|id| self.elements.get_mut(id))
                && element.authored.is_goal.is_none()
                && let Role::Checkpoint { is_goal, .. } =
                    &mut Arc::make_mut(&mut Arc::make_mut(element).descriptor).role
            {
                *is_goal = is_last;
            }
        }
        (self.route, self.route_is_stale) = (route, false);
    }

    pub(crate) fn is_linked(&self) -> bool {
        !self.route_is_stale
    }

    pub(crate) fn get(&self, id: &str) -> Option<&Arc<BakedElement>> {
        self.elements.get(id)
    }

    pub(crate) fn elements(&self) -> impl ExactSizeIterator<Item = &BakedElement> {
        self.elements.values().map(Arc::as_ref)
    }

    /// The ids of the checkpoints, in the order in which they are driven.
    pub fn route(&self) -> &[Name] {
        &self.route
    }

    /// The ids of the pickups. A pickup's place here is its bit in the active mask.
    pub fn pickup_table(&self) -> impl Iterator<Item = &Name> {
        self.elements().filter(|element| element.descriptor.race_pickup().is_some()).map(|pickup| &pickup.authored.id)
    }

    /// A hash of the pickup table. JSON has it as 16 hexadecimal digits.
    pub fn pickup_table_hash(&self) -> u64 {
        let mut hasher = Xxh3::new();
        for id in self.pickup_table() {
            hasher.update(&(id.len() as u32).to_le_bytes());
            hasher.update(id.as_bytes());
        }
        hasher.digest()
    }

    /// The contents of `authoritative.json`.
    pub fn authoritative_json(&self) -> Value {
        let mut out = self.arrays(|element| element.descriptor.to_json());
        out.insert("pickupTable".into(), json!(self.pickup_table().collect::<Vec<_>>()));
        out.insert("pickupTableHash".into(), format!("{:016x}", self.pickup_table_hash()).into());
        out.into()
    }

    /// The contents of `render.json`.
    pub fn render_json(&self) -> Value {
        self.arrays(BakedElement::render_json).into()
    }

    fn arrays(&self, entry: impl Fn(&BakedElement) -> Option<Value>) -> Map<String, Value> {
        let array = |kind| self.elements().filter(|element| element.authored.kind == kind).filter_map(&entry).collect();
        ElementKind::ALL.into_iter().map(|kind| (kind.names().array.into(), array(kind))).collect()
    }
}

pub(super) fn too_many_elements() -> Problem {
    Problem::new(format!("the map has more than the limit of {} elements", limits::ELEMENTS))
}
