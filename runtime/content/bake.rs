//! A map's baked elements, in authored order.

use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use rapier3d::glamx::Vec3;
use rustc_hash::FxBuildHasher;
use serde_json::{Map, Value, json};
use xxhash_rust::xxh3::Xxh3;

use super::render::RenderDescriptor;
use super::solid::Ground;
use super::{
    Descriptor, Diagnostics, Element, ElementKind, Name, Origin, Problem, Role, Severity, limits, route, unknown,
};

/// An element in its three forms, and where it was written.
#[derive(Clone, Debug)]
pub struct BakedElement {
    pub authored: Element,
    pub descriptor: Arc<Descriptor>,
    pub render: Option<RenderDescriptor>,
    pub origin: Origin,
}

impl BakedElement {
    /// Whether it puts a vehicle or a character into the world.
    pub fn is_body(&self) -> bool {
        matches!(self.authored.kind, ElementKind::Vehicle | ElementKind::Character)
    }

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
    /// Whether items or what they rest on came or went since they were put down.
    is_unsettled: bool,
    /// What items rest on. It is made when the first of them needs it.
    ground: OnceLock<Arc<Ground>>,
    /// How many vehicles and characters it has, and how many triangles its stretched shapes have.
    bodies: usize,
    stretched_triangles: usize,
}

impl Bake {
    pub fn add(&mut self, element: Arc<BakedElement>) -> Result<(), Problem> {
        if self.elements.len() >= limits::ELEMENTS {
            return Err(too_many_elements());
        }
        let bodies = self.bodies + usize::from(element.is_body());
        if bodies > limits::BODIES {
            let message = format!("the map has more than the limit of {} vehicles and characters", limits::BODIES);
            return Err(Problem::new(message));
        }
        let triangles = self.stretched_triangles + element.descriptor.own_triangles();
        if triangles > limits::TRIANGLES {
            let message =
                format!("the map's stretched shapes have more than the limit of {} triangles", limits::TRIANGLES);
            return Err(Problem::new(message).with_help("a mesh at its own size is shared, and does not count"));
        }
        match self.elements.entry(element.authored.id.clone()) {
            indexmap::map::Entry::Occupied(first) => {
                let place = first.get().origin.report(Problem::new("").at("id")).place().unwrap_or_default();
                let problem = Problem::new(format!("the id `{}` is used twice", first.key()));
                Err(problem.with_help(format!("the first is at {place}")).at("id"))
            }
            indexmap::map::Entry::Vacant(entry) => {
                let element = entry.insert(element).clone();
                self.bodies = bodies;
                self.stretched_triangles = triangles;
                self.note_change(&element);
                Ok(())
            }
        }
    }

    pub fn remove(&mut self, id: &str) -> Result<(), Problem> {
        let removed = self.elements.shift_remove(id).ok_or_else(|| unknown("element", id, self.elements.keys()))?;
        self.bodies -= usize::from(removed.is_body());
        self.stretched_triangles -= removed.descriptor.own_triangles();
        self.note_change(&removed);
        Ok(())
    }

    fn note_change(&mut self, element: &BakedElement) {
        self.route_is_stale |= element.authored.kind == ElementKind::Checkpoint;
        self.is_unsettled |= element.authored.kind == ElementKind::Item || element.descriptor.is_ground();
        if element.descriptor.is_ground() {
            self.ground.take();
        }
    }

    pub fn is_settled(&self) -> bool {
        !self.is_unsettled
    }

    /// Lets every item fall to the floor, and warns of those that are stuck.
    pub fn settle(&mut self, diagnostics: &mut Diagnostics) {
        for at in 0..self.elements.len() {
            if let Some(landed) = self.landed(&self.elements[at], diagnostics) {
                self.elements[at] = Arc::new(landed);
            }
        }
        self.is_unsettled = false;
    }

    /// An item as it is after its fall, unless it is that already. One that is stuck is disabled.
    pub fn landed(&self, element: &BakedElement, diagnostics: &mut Diagnostics) -> Option<BakedElement> {
        let authored = Some(&element.authored).filter(|authored| authored.kind == ElementKind::Item)?;
        let ground = self.ground.get_or_init(|| Arc::new(Ground::of(self.elements())));
        let landing = ground.landing(authored.position, authored.suspended == Some(true));
        let (position, enabled) =
            (landing.unwrap_or(authored.position), landing.is_some() && authored.enabled != Some(false));
        if (position, enabled) == (element.descriptor.position, element.descriptor.enabled) {
            return None;
        }
        if landing.is_none() {
            let problem = Problem::new(format!("the item `{}` starts in solid, so it is disabled", authored.id));
            diagnostics.push(element.origin.report(problem.at("position")).with_severity(Severity::Warning));
        }
        let render = |render| RenderDescriptor { position, enabled: (!enabled).then_some(false), ..render };
        Some(BakedElement {
            descriptor: Arc::new(Descriptor { position, enabled, ..Descriptor::clone(&element.descriptor) }),
            render: element.render.clone().map(render),
            ..element.clone()
        })
    }

    /// Traces the route, and makes its last checkpoint the goal unless that says otherwise.
    pub fn link(&mut self, diagnostics: &mut Diagnostics) {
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

    pub fn is_linked(&self) -> bool {
        !self.route_is_stale
    }

    pub fn get(&self, id: &str) -> Option<&Arc<BakedElement>> {
        self.elements.get(id)
    }

    pub fn elements(&self) -> impl ExactSizeIterator<Item = &BakedElement> {
        self.elements.values().map(Arc::as_ref)
    }

    /// The ids of the checkpoints, in the order in which they are driven.
    pub fn route(&self) -> &[Name] {
        &self.route
    }

    /// The middle of the box around an element, where it was authored.
    pub fn centre_of(&self, id: &str) -> Option<Vec3> {
        self.get(id).map(|element| element.descriptor.pose() * element.descriptor.bounds().center())
    }

    /// The ids of the pickups. A pickup's place here is its bit in the active mask.
    pub fn pickup_table(&self) -> impl Iterator<Item = &Name> {
        self.elements().filter(|element| element.descriptor.is_pickup()).map(|pickup| &pickup.authored.id)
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

pub(crate) fn too_many_elements() -> Problem {
    Problem::new(format!("the map has more than the limit of {} elements", limits::ELEMENTS))
}
