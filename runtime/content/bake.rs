//! A map's baked elements, in authored order.

use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use indexmap::map::Entry;
use rapier3d::glamx::Vec3;
use rustc_hash::FxBuildHasher;
use serde_json::{Map, Value, json};
use xxhash_rust::xxh3::Xxh3;

use crate::kinds::{Checkpoint, Item};
use crate::solid::Ground;
use crate::{
    AnyValue, Descriptor, Diagnostics, Element, ErasedKind, Kind, Name, Origin, Problem, Registry,
    RenderDescriptor, Severity, json, limits, route, unknown,
};

/// Few entries of the baked JSON have more keys than this.
const USUAL_ENTRY_KEYS: usize = 12;

/// An element in its three forms, and where it was written.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BakedElement {
    /// The element as its author wrote it.
    pub authored: Element,
    /// What the simulation knows of the element.
    pub descriptor: Arc<Descriptor>,
    /// What a renderer knows of the element, unless it has `"render": false`.
    pub render: Option<RenderDescriptor>,
    /// Where the element was written.
    pub origin: Origin,
    /// Whether the element puts a vehicle or a character into the world.
    pub is_body: bool,
}

impl BakedElement {
    /// The element's id.
    pub fn id(&self) -> &Name {
        self.authored.id()
    }

    /// Returns the element's entry in `authoritative.json`. Decoration has none.
    pub fn authoritative_json(&self) -> Option<Value> {
        let kind = &self.authored.kind;
        let descriptor = &self.descriptor;
        let own_keys = (kind.to_json)(descriptor)?;

        let mut entry = Map::with_capacity(USUAL_ENTRY_KEYS);
        entry.insert(kind.id_key.into(), json!(descriptor.id));
        if let Some(key) = kind.type_key {
            entry.insert(key.into(), own_keys[key].clone());
        }
        entry.insert("position".into(), json!(descriptor.position));
        if kind.has_size {
            entry.insert("size".into(), json!(descriptor.size));
        }
        if let Some(rotation) = descriptor.rotation {
            entry.insert("rotation".into(), json!(rotation));
        }
        if let Value::Object(own_keys) = own_keys {
            entry.extend(own_keys);
        }
        if let Some(mesh) = descriptor.mesh() {
            entry.insert("mesh".into(), json!(mesh.asset));
        }
        entry.insert("enabled".into(), json!(descriptor.enabled));
        if !descriptor.tags.is_empty() {
            entry.insert("tags".into(), json!(descriptor.tags));
        }
        Some(Value::Object(entry))
    }

    /// Returns the element's entry in `render.json`, if it has one.
    pub fn render_json(&self) -> Option<Value> {
        let mut entry = Map::with_capacity(USUAL_ENTRY_KEYS);
        entry.insert(self.authored.kind.id_key.into(), json!(self.id()));
        entry.extend(json::to_object(self.render.as_ref()?));
        Some(Value::Object(entry))
    }
}

/// The baked elements of a map. Copies share their elements, so a match cheaply lays its scripts'
/// own over the files'.
#[derive(Clone, Debug, Default)]
pub struct Bake {
    elements: IndexMap<Name, Arc<BakedElement>, FxBuildHasher>,
    /// Every registered kind. The baked JSON has an array for each, even an empty one.
    kinds: Vec<Arc<ErasedKind>>,
    route: Vec<Name>,
    /// Whether checkpoints came or went since the route was traced.
    route_is_stale: bool,
    /// Whether items, or what they rest on, came or went since the items were put down.
    is_unsettled: bool,
    /// What items rest on. It is made when the first of them needs it.
    ground: OnceLock<Arc<Ground>>,
    /// How many vehicles and characters the map has.
    bodies: usize,
    /// How many triangles the map's stretched shapes have.
    stretched_triangles: usize,
}

impl Bake {
    pub(crate) fn new(registry: &Registry) -> Self {
        Self {
            kinds: registry.kinds.clone(),
            ..Self::default()
        }
    }

    /// Adds an element after the others. It fails if the id is taken, or if the map would pass a
    /// limit.
    pub fn add(&mut self, element: Arc<BakedElement>) -> Result<(), Problem> {
        if self.elements.len() >= limits::ELEMENTS {
            return Err(too_many_elements());
        }
        let bodies = self.bodies + usize::from(element.is_body);
        if bodies > limits::BODIES {
            let message = format!(
                "the map has more than the limit of {} vehicles and characters",
                limits::BODIES
            );
            return Err(Problem::new(message));
        }
        let triangles = self.stretched_triangles + element.descriptor.own_triangles();
        if triangles > limits::TRIANGLES {
            let message = format!(
                "the map's stretched shapes have more than the limit of {} triangles",
                limits::TRIANGLES
            );
            return Err(Problem::new(message)
                .with_help("a mesh at its own size is shared, and does not count"));
        }
        match self.elements.entry(element.id().clone()) {
            Entry::Occupied(first) => {
                let place = first
                    .get()
                    .origin
                    .report(Problem::new("").at("id"))
                    .place()
                    .unwrap_or_default();
                let problem = Problem::new(format!("the id `{}` is used twice", first.key()));
                return Err(problem
                    .with_help(format!("the first is at {place}"))
                    .at("id"));
            }
            Entry::Vacant(entry) => entry.insert(element.clone()),
        };
        self.bodies = bodies;
        self.stretched_triangles = triangles;
        self.note_change(&element);
        Ok(())
    }

    /// Removes the element with this id.
    pub fn remove(&mut self, id: &str) -> Result<(), Problem> {
        let removed = self
            .elements
            .shift_remove(id)
            .ok_or_else(|| unknown("element", id, self.elements.keys()))?;
        self.bodies -= usize::from(removed.is_body);
        self.stretched_triangles -= removed.descriptor.own_triangles();
        self.note_change(&removed);
        Ok(())
    }

    /// Notes what has to be worked out again, now that an element has come or gone.
    fn note_change(&mut self, element: &BakedElement) {
        let kind = &*element.descriptor.kind;
        self.route_is_stale |= kind == Checkpoint::NAME;
        self.is_unsettled |= kind == Item::NAME;
        if element.descriptor.is_ground() {
            self.is_unsettled = true;
            self.ground = OnceLock::new();
        }
    }

    /// Whether every item lies where it comes to rest.
    pub fn is_settled(&self) -> bool {
        !self.is_unsettled
    }

    /// Lets every item fall to the floor, and warns of those that are stuck.
    pub fn settle(&mut self, diagnostics: &mut Diagnostics) {
        for index in 0..self.elements.len() {
            if let Some(landed) = self.landed(&self.elements[index], diagnostics) {
                self.elements[index] = Arc::new(landed);
            }
        }
        self.is_unsettled = false;
    }

    /// Returns an item as it is after its fall, or `None` if that changes nothing. An item that is
    /// stuck is disabled.
    pub fn landed(
        &self,
        element: &BakedElement,
        diagnostics: &mut Diagnostics,
    ) -> Option<BakedElement> {
        let keys = element.authored.keys::<Item>()?;
        let authored = &element.authored.common;
        let ground = self
            .ground
            .get_or_init(|| Arc::new(Ground::of(self.elements())));
        let landing = ground.landing(authored.position, keys.suspended);
        let position = landing.unwrap_or(authored.position);
        let enabled = landing.is_some() && authored.enabled != Some(false);
        if position == element.descriptor.position && enabled == element.descriptor.enabled {
            return None;
        }
        if landing.is_none() {
            let problem = Problem::new(format!(
                "the item `{}` starts in solid, so it is disabled",
                authored.id
            ));
            diagnostics.push(
                element
                    .origin
                    .report(problem.at("position"))
                    .with_severity(Severity::Warning),
            );
        }

        let mut landed = element.clone();
        let descriptor = Arc::make_mut(&mut landed.descriptor);
        descriptor.position = position;
        descriptor.enabled = enabled;
        if let Some(render) = &mut landed.render {
            render.position = position;
            render.enabled = if enabled { None } else { Some(false) };
        }
        Some(landed)
    }

    /// Traces the route, and makes its last checkpoint the goal unless that checkpoint says
    /// otherwise.
    pub fn link(&mut self, diagnostics: &mut Diagnostics) {
        if !self.route_is_stale {
            return;
        }
        let checkpoints: Vec<&BakedElement> = self
            .elements()
            .filter(|element| element.descriptor.is::<Checkpoint>())
            .collect();
        let Some(route) = route::trace(&checkpoints, diagnostics) else {
            return;
        };
        if let Some(old_last) = self.route.last().cloned() {
            self.set_default_goal(&old_last, false);
        }
        if let Some(last) = route.last() {
            self.set_default_goal(last, true);
        }
        self.route = route;
        self.route_is_stale = false;
    }

    /// Sets whether a checkpoint is the goal, unless its author has said so.
    fn set_default_goal(&mut self, id: &str, is_goal: bool) {
        let Some(element) = self.elements.get_mut(id) else {
            return;
        };
        let is_authored = element
            .authored
            .keys::<Checkpoint>()
            .is_some_and(|keys| keys.is_goal.is_some());
        if !is_authored
            && let Some(mut checkpoint) = element.descriptor.get::<Checkpoint>().cloned()
        {
            checkpoint.is_goal = is_goal;
            let descriptor = Arc::make_mut(&mut Arc::make_mut(element).descriptor);
            descriptor.data = Some(AnyValue::new(Checkpoint::NAME, checkpoint));
        }
    }

    /// Whether the route has been traced since checkpoints last came or went.
    pub fn is_linked(&self) -> bool {
        !self.route_is_stale
    }

    /// Finds an element by its id.
    pub fn get(&self, id: &str) -> Option<&Arc<BakedElement>> {
        self.elements.get(id)
    }

    /// Lists the elements in authored order.
    pub fn elements(&self) -> impl ExactSizeIterator<Item = &BakedElement> {
        self.elements.values().map(Arc::as_ref)
    }

    /// The ids of the checkpoints, in the order in which they are driven.
    pub fn route(&self) -> &[Name] {
        &self.route
    }

    /// Returns the middle of the box around an element, where it was authored.
    pub fn centre_of(&self, id: &str) -> Option<Vec3> {
        let descriptor = &self.get(id)?.descriptor;
        Some(descriptor.pose() * descriptor.bounds().center())
    }

    /// Lists the ids of the pickups. A pickup's place in this list is its bit in the active mask.
    pub fn pickup_table(&self) -> impl Iterator<Item = &Name> {
        self.elements()
            .filter(|element| element.descriptor.is_pickup)
            .map(BakedElement::id)
    }

    /// Returns a hash of the pickup table. JSON has it as 16 hexadecimal digits.
    pub fn pickup_table_hash(&self) -> u64 {
        let mut hasher = Xxh3::new();
        for id in self.pickup_table() {
            hasher.update(&(id.len() as u32).to_le_bytes());
            hasher.update(id.as_bytes());
        }
        hasher.digest()
    }

    /// Returns the contents of `authoritative.json`.
    pub fn authoritative_json(&self) -> Value {
        let mut file = self.arrays_by_kind(BakedElement::authoritative_json);
        file.insert(
            "pickupTable".into(),
            json!(self.pickup_table().collect::<Vec<_>>()),
        );
        file.insert(
            "pickupTableHash".into(),
            format!("{:016x}", self.pickup_table_hash()).into(),
        );
        file.into()
    }

    /// Returns the contents of `render.json`.
    pub fn render_json(&self) -> Value {
        self.arrays_by_kind(BakedElement::render_json).into()
    }

    fn arrays_by_kind(&self, entry: fn(&BakedElement) -> Option<Value>) -> Map<String, Value> {
        let mut arrays = Map::new();
        for kind in &self.kinds {
            let of_kind = self
                .elements()
                .filter(|element| element.authored.kind == *kind);
            arrays.insert(kind.array.into(), of_kind.filter_map(entry).collect());
        }
        arrays
    }
}

pub(crate) fn too_many_elements() -> Problem {
    Problem::new(format!(
        "the map has more than the limit of {} elements",
        limits::ELEMENTS
    ))
}
