//! `Map`

use std::rc::Rc;
use std::sync::Arc;

use serde_json::Value as Json;

use super::{Arguments, Context, Members, Outcome};
use crate::Value;
use crate::budget::Held;
use crate::load::Declaration;
use crate::raw::Binding::Function;
use crate::raw::{Args, meter};
use crate::reload_warnings::Lasting;
use modloom_content::{BakedElement, Diagnostics, Element, ElementKind, Name, ObjectShape, Problem, json};
use modloom_sim::{Command, PlayerId};

/// What counts toward the mod's memory for an element: the bytes of its descriptor beyond these, and half of those
/// that its author wrote. The rest of every element is bounded by the limit on their number.
const UNCOUNTED_BYTES: usize = 340;
/// The fuel for baking an element or copying one of its forms, and for changing a solid one during play.
const FUEL_PER_ELEMENT: usize = 300;
const FUEL_PER_SOLID: usize = 4_000;
/// The fuel for building one triangle of a collision shape.
const FUEL_PER_TRIANGLE: usize = 60;

pub(super) const MEMBERS: Members = &[
    (Function("Map", "id"), |context, _| Ok(context.scripts.program.map_id.as_str().into())),
    (Function("Map", "fullId"), |context, _| {
        let program = &context.scripts.program;
        let name = program.map_id.rsplit('/').next().unwrap_or_default();
        Ok(format!("{}/{name}", program.map.origin.source().package).into())
    }),
    (Function("Map", "add"), add),
    (Function("Map", "remove"), remove),
    (Function("Map", "list"), list),
    (Function("Map", "get"), |context, args| form(context, args, |element| Some(json::to_value(&element.authored)))),
    (Function("Map", "getBaked"), |context, args| form(context, args, |element| element.descriptor.to_json())),
    (Function("Map", "getRender"), |context, args| form(context, args, BakedElement::render_json)),
    (Function("Map", "isActive"), is_active),
    (Function("Map", "setEnabled"), |context, args| {
        let id: Name = args.get(0)?;
        let enabled = args.get(1)?;
        if enabled && let Some(element) = context.element(&id) {
            pay_for_shape(element)?;
        }
        context.costly(context.fuel_to_switch(&id), Command::SetEnabled(id, enabled))
    }),
    (Function("Map", "move"), |context, args| {
        let to = args.options(1, &["position", "rotation"])?;
        let seconds = if args.is_nil(2) { 0.0 } else { args.seconds(2)? };
        let (position, rotation) = (to.get("position")?, to.get("rotation")?);
        context.costly(100, Command::Move { element_id: args.get(0)?, position, rotation, seconds })
    }),
    (Function("Map", "position"), position),
    (Function("Map", "entity"), |context, args| {
        Ok(context.sim.element(args.name(0)?).and_then(|index| context.sim.placed_entity(index)).into())
    }),
    (Function("Map", "isOpen"), |context, args| Ok(context.sim.find_fixture(args.name(0)?)?.1.open.into())),
    (Function("Map", "setOpen"), |context, args| context.command(Command::SetOpen(args.get(0)?, args.get(1)?))),
    (Function("Map", "isLocked"), |context, args| Ok(context.sim.find_fixture(args.name(0)?)?.1.locked.into())),
    (Function("Map", "setLocked"), |context, args| context.command(Command::LockElement(args.get(0)?, args.get(1)?))),
    (Function("Map", "route"), route),
    (Function("Map", "freeSpawnPoint"), |context, args| {
        meter::charge(100);
        let free = context.sim.free_spawn_point(args.get::<Option<Name>>(0)?.as_deref());
        Ok(free.map(|index| &context.sim.descriptor(index).id).into())
    }),
    (Function("Map", "pickupTable"), |context, _| {
        context.reads_whole_map();
        Ok(Value::list(context.scripts.bake.pickup_table()).into())
    }),
    (Function("Map", "activeMask"), |context, args| {
        let mask = context.sim.pickup_active_mask(context.optional_player(args, 0)?);
        meter::charge(mask.len() * 2);
        Ok(Value::Text(mask.into()).into())
    }),
];

impl Context<'_> {
    pub(super) fn optional_player(&self, args: &Args<'_>, at: usize) -> Result<Option<PlayerId>, String> {
        Ok(args.get::<Option<PlayerId>>(at)?.map(|id| self.sim.live_player(id)).transpose()?.map(|player| player.id))
    }

    /// An element of the map as it is being declared, or else as it is in play.
    fn element(&self, id: &str) -> Option<&Arc<BakedElement>> {
        if self.scripts.declaring.is_some() {
            return self.scripts.bake.get(id);
        }
        self.sim.element(id).and(self.scripts.element(id))
    }

    fn reads_whole_map(&mut self) {
        self.reads_content();
        meter::charge(4 * (self.scripts.bake.elements().len() + self.scripts.added.len()));
    }

    fn fuel_to_switch(&self, id: &str) -> usize {
        match self.element(id).map(|element| element.authored.kind) {
            Some(
                ElementKind::Object
                | ElementKind::Vehicle
                | ElementKind::Character
                | ElementKind::Door
                | ElementKind::Container,
            ) => FUEL_PER_SOLID,
            _ => self.sim.vehicles().len() + self.sim.characters().len(),
        }
    }

    /// Puts an element on the mod's account, with its mesh and its shape. Its table took `authored` bytes.
    fn hold(&self, element: &BakedElement, authored: usize) -> Result<Held, String> {
        let quota = &self.vm.account.held;
        if let Some(ObjectShape::Mesh(mesh)) = element.descriptor.solid()
            && !mesh.has_shape()
            && !self.vm.meshes.borrow().contains_key(&mesh.asset)
        {
            let held = quota.take(mesh.bytes())?;
            self.vm.meshes.borrow_mut().insert(mesh.asset.clone(), (mesh.clone(), held));
        }
        quota.take(element.descriptor.bytes().saturating_sub(UNCOUNTED_BYTES) + authored / 2)
    }

    fn declare(&mut self, declaration: Declaration) -> Result<(), Problem> {
        self.reads_content();
        declaration.apply(&mut self.scripts.bake)?;
        self.scripts.declaring.iter_mut().for_each(|it| it.top_level.declarations.push(declaration.clone()));
        Ok(())
    }
}

/// Charges for the collision shape that the world is about to build.
fn pay_for_shape(element: &BakedElement) -> Result<(), String> {
    meter::prepay(element.descriptor.triangles_to_build() * FUEL_PER_TRIANGLE)
}

fn add(context: &mut Context<'_>, args: &Args<'_>) -> Outcome {
    let table = args.table(0)?;
    meter::prepay(FUEL_PER_ELEMENT + table.bytes() / 16)?;
    let mut authored = table.to_content()?;
    if let Some(object) = authored.as_object_mut().filter(|object| !object.contains_key("id")) {
        // A declared element gets the same id after a reload, and so keeps its cooldown.
        let id = match &context.scripts.declaring {
            Some(declaring) => format!("{}#{}", declaring.name, declaring.top_level.declarations.len() + 1),
            None => format!("{}+{}", context.vm.name(), context.scripts.next_id()),
        };
        object.insert("id".into(), Json::String(id));
    }
    let mut problems = Vec::new();
    let element = Element::read(authored, |problem| problems.push(problem.to_string()));
    let element = element.filter(|_| problems.is_empty()).ok_or_else(|| problems.swap_remove(0))?;
    let content = &context.scripts.program.content;
    let element = Arc::new(content.context(&context.vm.package.files).bake(element, args.origin(context.vm)?)?);
    let id = element.authored.id.clone();
    let held = context.hold(&element, table.bytes())?;
    pay_for_shape(&element)?;

    if let Some(declaring) = &mut context.scripts.declaring {
        declaring.top_level.held.push(held);
        context.declare(Declaration::Add(element))?;
        return Ok((&id).into());
    }
    if element.is_body() {
        context.check_bodies()?;
    }
    if context.scripts.startups.is_open && context.scripts.added.contains_key(&id) {
        return Err(format!(
            "the id `{id}` is in use; `mod:started` runs after every save too, unless its filter is `{{ reloaded = false }}`"
        ));
    }
    let element = context.scripts.bake.landed(&element, &mut Diagnostics::default()).map_or(element, Arc::new);
    context.apply(Command::AddElement(element.descriptor.clone()))?;
    let noun = || element.authored.kind.names().kind.to_owned();
    context.note_startup(args, Lasting::Element(id.clone()), element.descriptor.position.to_vec3(), noun);
    context.scripts.added.insert(id.clone(), (element, Rc::new(held)));
    context.scripts.added_version += 1;
    meter::charge(context.fuel_to_switch(&id));
    let parked = context.sim.element(&id).and_then(|index| context.sim.placed_entity(index));
    parked.into_iter().for_each(|entity| context.note_body(entity.into()));
    Ok((&id).into())
}

fn remove(context: &mut Context<'_>, args: &Args<'_>) -> Outcome {
    let id: Name = args.get(0)?;
    if context.scripts.declaring.is_some() {
        meter::charge(context.scripts.bake.elements().len() / 2);
        return Ok(context.declare(Declaration::Remove(id))?.into());
    }
    context
        .costly(context.fuel_to_switch(&id) + context.scripts.added.len() / 2, Command::RemoveElement(id.clone()))?;
    context.scripts.added_version += u64::from(context.scripts.added.shift_remove(&id).is_some());
    Ok(().into())
}

fn list(context: &mut Context<'_>, args: &Args<'_>) -> Outcome {
    let kind = args.get::<Option<Name>>(0)?.map(|kind| ElementKind::parse(&kind)).transpose()?;
    context.reads_whole_map();
    let all = context.scripts.bake.elements().chain(context.scripts.added_elements().map(Arc::as_ref));
    let of_kind =
        all.filter(|element| kind.is_none_or(|kind| element.authored.kind == kind)).map(|element| &element.authored.id);
    Ok(Value::list(of_kind.filter(|id| context.element(id).is_some())).into())
}

fn form(context: &mut Context<'_>, args: &Args<'_>, form: fn(&BakedElement) -> Option<Json>) -> Outcome {
    context.reads_content();
    meter::charge(FUEL_PER_ELEMENT);
    let json = context.element(args.name(0)?).and_then(|element| form(element));
    Ok(json.map(|json| Value::from_content(&json).frozen()).into())
}

fn is_active(context: &mut Context<'_>, args: &Args<'_>) -> Outcome {
    let (id, player) = (args.name(0)?, context.optional_player(args, 1)?);
    Ok(match (context.sim.element(id), context.scripts.bake.get(id)) {
        // It is either being declared, or has been removed.
        (None, Some(baked)) => context.scripts.declaring.is_some() && baked.descriptor.enabled,
        _ => context.sim.is_present(context.sim.find_element(id)?, player),
    }
    .into())
}

fn position(context: &mut Context<'_>, args: &Args<'_>) -> Outcome {
    context.reads_content();
    let id = args.name(0)?;
    if let Some(element) = context.element(id).filter(|_| context.scripts.declaring.is_some()) {
        return Ok(element.descriptor.position.to_vec3().into());
    }
    let index = context.sim.find_element(id)?;
    let entity = context.sim.placed_entity(index);
    Ok(entity.map_or_else(|| context.sim.element_pose(index).translation, |it| context.sim.position(it)).into())
}

fn route(context: &mut Context<'_>, _: &Args<'_>) -> Outcome {
    context.reads_content();
    if !context.scripts.bake.is_linked() {
        context.reads_whole_map();
        let mut faults = Diagnostics::default();
        Arc::make_mut(&mut context.scripts.bake).link(&mut faults);
        if faults.has_errors() {
            return Err(faults.summary());
        }
    }
    Ok(Value::list(context.scripts.bake.route()).into())
}
