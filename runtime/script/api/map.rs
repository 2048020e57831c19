//! `Map`

use std::rc::Rc;
use std::sync::Arc;

use modloom_content::{BakedElement, Diagnostics, Element, Name, Problem};
use modloom_sim::{Command, Entity, PlayerId};
use rapier3d::glamx::Vec3;
use serde_json::Value as Json;

use super::arguments::narrowed;
use super::texts::{Text, Texts};
use super::types::lua_types;
use super::{Argument, Arguments, Call, LuaResult, LuaType, Seconds, Types};
use crate::budget::Held;
use crate::load::Declaration;
use crate::raw::meter;
use crate::reload_warnings::Lasting;
use crate::{Value, lua_api, lua_table};

/// What counts toward the mod's memory for an element: the bytes of its descriptor beyond these,
/// and half of those that its author wrote. The rest of every element is bounded by the limit on
/// their number.
const UNCOUNTED_BYTES: usize = 340;
/// The fuel for baking an element or copying one of its forms, and for changing a solid one during
/// play.
const FUEL_PER_ELEMENT: usize = 300;
const FUEL_PER_SOLID: usize = 4_000;
/// The fuel for building one triangle of a collision shape.
const FUEL_PER_TRIANGLE: usize = 60;

narrowed! {
    /// The name of an element kind.
    struct KindName(Name) as "ElementKind";
}

lua_table! {
    /// Where an element moves to. What is left out stays as it is.
    struct Destination {
        position "position": Option<Vec3>,
        /// Angles move as numbers, so 0 to 360 is a full turn.
        rotation "rotation": Option<Vec3>,
    }
}

/// A table in the shape of some JSON, which a script cannot change.
pub(super) struct ReadOnlyTable(Value);

/// A map element in the shape of its JSON.
struct ElementTable(ReadOnlyTable);

lua_types! {
    ReadOnlyTable: "table";
}

impl LuaType for ElementTable {
    fn lua_type(types: &mut Types) -> String {
        let class = types.of_definition("Element");
        // A script may leave the id out, unlike a file.
        types.set_field_type(&class, "id", "string?");
        types.set_field_type(&class, "kind", "ElementKind");
        class
    }
}

impl ReadOnlyTable {
    pub fn new(json: Json) -> Self {
        Self(Value::from_content(&json).frozen())
    }
}

impl Argument<'_> for ReadOnlyTable {
    fn read(arguments: &mut Arguments<'_>, _: &str) -> LuaResult<Self> {
        arguments.table().map(Self)
    }
}

impl Argument<'_> for ElementTable {
    fn read(arguments: &mut Arguments<'_>, name: &str) -> LuaResult<Self> {
        arguments.read(name).map(Self)
    }
}

impl From<ReadOnlyTable> for Value {
    fn from(ReadOnlyTable(table): ReadOnlyTable) -> Self {
        table
    }
}

impl From<ElementTable> for Value {
    fn from(ElementTable(table): ElementTable) -> Self {
        table.into()
    }
}

lua_api!(
    /// Returns the id of the map.
    #[lua("Map.id")]
    fn id(call: &Call) -> String {
        call.scripts.program.map_id.clone()
    }

    /// Returns the id of the map as `MOD/NAME`, whatever other mods are there. That suits a key in
    /// `Storage`.
    #[lua("Map.fullId")]
    fn full_id(call: &Call) -> String {
        let program = &call.scripts.program;
        let name = program.map_id.rsplit('/').next().unwrap_or_default();
        [&program.map.origin.source().package, name].join("/")
    }

    /// Adds an element in the shape of its JSON, and returns its id. It makes up an id if there is
    /// none. At a top level the element is baked with the map, and in a handler it appears at once.
    /// It fails for an id that is in use.
    ///
    /// ```lua
    /// local id = Map.add { kind = "race_pickup", pickupType = "nitro", position = { 0, 1, -40 } }
    /// ```
    #[lua("Map.add", fuel = FUEL_PER_ELEMENT)]
    fn add(call: &mut Call, element: ElementTable) -> LuaResult<Name> {
        let table = Value::from(element);
        let table_bytes = table.bytes();
        meter::prepay(table_bytes / 16)?;
        let element = Arc::new(call.bake(table.to_content()?)?);
        let id = element.id().clone();
        let held = call.hold(&element, table_bytes)?;
        pay_for_shape(&element)?;
        if let Some(declaring) = &mut call.scripts.declaring {
            declaring.top_level.held.push(held);
            call.declare(Declaration::Add(element))?;
        } else {
            call.add_in_play(element, held)?;
        }
        Ok(id)
    }

    /// Removes an element. One of the baked map keeps its id after a handler has removed it, so to
    /// take an element away and bring it back, use `Map.setEnabled`. Only a top level can remove a
    /// checkpoint of the route.
    #[lua("Map.remove")]
    fn remove(call: &mut Call, id: Name) -> LuaResult {
        if call.scripts.declaring.is_some() {
            meter::charge(call.scripts.bake.elements().len() / 2);
            return Ok(call.declare(Declaration::Remove(id))?);
        }
        meter::charge(call.fuel_to_switch(&id) + call.sim.added_elements().len() / 2);
        call.command(Command::RemoveElement(id))
    }

    /// Lists the ids of the elements of one kind, or else of all elements.
    #[lua("Map.list")]
    fn list(call: &mut Call, kind: Option<KindName>) -> LuaResult<Texts> {
        if let Some(KindName(kind)) = &kind {
            call.vm.api.registry.content().kind(kind)?;
        }
        call.pay_for_whole_map();
        let added = call
            .sim
            .added_elements()
            .iter()
            .map(|(_, element)| &**element);
        let mut ids = Vec::new();
        for element in call.scripts.bake.elements().chain(added) {
            let is_of_kind = kind
                .as_ref()
                .is_none_or(|KindName(kind)| element.authored.kind.name == *kind);
            if is_of_kind && call.has_element(element.id()) {
                ids.push(element.id());
            }
        }
        Ok(Texts::new(ids.into_iter()))
    }

    /// Returns an element as it was authored, read-only, or nil.
    #[lua("Map.get", fuel = FUEL_PER_ELEMENT)]
    fn get(call: &mut Call, id: &str) -> Option<ElementTable> {
        call.note_content_read();
        Some(ElementTable(ReadOnlyTable::new(
            call.element(id)?.authored.to_json(),
        )))
    }

    /// Returns an element's authoritative descriptor, read-only, or nil.
    #[lua("Map.getBaked", fuel = FUEL_PER_ELEMENT)]
    fn get_baked(call: &mut Call, id: &str) -> Option<ReadOnlyTable> {
        call.note_content_read();
        call.element(id)?
            .authoritative_json()
            .map(ReadOnlyTable::new)
    }

    /// Returns an element's render descriptor, read-only, or nil.
    #[lua("Map.getRender", fuel = FUEL_PER_ELEMENT)]
    fn get_render(call: &mut Call, id: &str) -> Option<ReadOnlyTable> {
        call.note_content_read();
        call.element(id)?.render_json().map(ReadOnlyTable::new)
    }

    /// Returns whether an element is enabled and is not waiting to return, for one player or else
    /// for everyone.
    #[lua("Map.isActive")]
    fn is_active(call: &Call, id: &str, player: Option<PlayerId>) -> LuaResult<bool> {
        call.check_player(player)?;
        if call.sim.element(id).is_none()
            && let Some(baked) = call.scripts.bake.get(id)
        {
            // The element is either being declared, or has been removed.
            return Ok(call.scripts.declaring.is_some() && baked.descriptor.enabled);
        }
        Ok(call.sim.is_present(call.sim.find_element(id)?, player))
    }

    /// Enables or disables an element. A disabled one is inert and unseen.
    #[lua("Map.setEnabled")]
    fn set_enabled(call: &mut Call, id: Name, enabled: bool) -> LuaResult {
        if enabled && let Some(element) = call.element(&id) {
            pay_for_shape(element)?;
        }
        meter::charge(call.fuel_to_switch(&id));
        call.command(Command::SetEnabled(id, enabled))
    }

    /// Moves a trigger, a decoration or a movable object at a steady pace, or else at once. It
    /// replaces an earlier move, and fails for any other element.
    ///
    /// ```lua
    /// Map.move("lift", { position = { 0, 8, -20 } }, 4)
    /// ```
    #[lua("Map.move", fuel = 100)]
    fn move_element(
        call: &mut Call,
        id: Name,
        to: Destination,
        seconds: Option<Seconds>,
    ) -> LuaResult {
        let seconds = seconds.map_or(0.0, |Seconds(seconds)| seconds);
        call.command(Command::Move {
            element_id: id,
            position: to.position,
            rotation: to.rotation,
            seconds,
        })
    }

    /// Returns where an element is now.
    #[lua("Map.position")]
    fn position(call: &mut Call, id: &str) -> LuaResult<Vec3> {
        call.note_content_read();
        if call.scripts.declaring.is_some()
            && let Some(element) = call.element(id)
        {
            return Ok(element.descriptor.position.to_vec3());
        }
        let index = call.sim.find_element(id)?;
        match call.sim.placed_entity(index) {
            Some(entity) => Ok(call.sim.position(entity)),
            None => Ok(call.sim.element_position(index)),
        }
    }

    /// Returns the handle of a `vehicle` or a `character` element.
    #[lua("Map.entity")]
    fn entity(call: &Call, id: &str) -> Option<Entity> {
        call.sim.placed_entity(call.sim.element(id)?)
    }

    /// Returns whether a door or a container is open. A door counts as open once it has begun to
    /// open.
    #[lua("Map.isOpen")]
    fn is_open(call: &Call, id: &str) -> LuaResult<bool> {
        let (_, fixture) = call.sim.find_fixture(id)?;
        Ok(fixture.open)
    }

    /// Opens or closes a door or a container. A lock does not stop a script.
    #[lua("Map.setOpen")]
    fn set_open(call: &mut Call, id: Name, open: bool) -> LuaResult {
        call.command(Command::SetOpen(id, open))
    }

    /// Returns whether a door or a container is locked.
    #[lua("Map.isLocked")]
    fn is_locked(call: &Call, id: &str) -> LuaResult<bool> {
        let (_, fixture) = call.sim.find_fixture(id)?;
        Ok(fixture.locked)
    }

    /// Locks or unlocks a door or a container.
    #[lua("Map.setLocked")]
    fn set_locked(call: &mut Call, id: Name, locked: bool) -> LuaResult {
        call.command(Command::LockElement(id, locked))
    }

    /// Lists the ids of the checkpoints, in the order in which they are driven.
    #[lua("Map.route")]
    fn route(call: &mut Call) -> LuaResult<Texts> {
        call.note_content_read();
        if !call.scripts.bake.is_linked() {
            call.pay_for_whole_map();
            let mut faults = Diagnostics::default();
            Arc::make_mut(&mut call.scripts.bake).link(&mut faults);
            if faults.has_errors() {
                return Err(faults.summary());
            }
        }
        Ok(Texts::new(call.scripts.bake.route().iter()))
    }

    /// Returns the id of the first spawn point on which nothing stands, of one team or else of any.
    #[lua("Map.freeSpawnPoint", fuel = 100)]
    fn free_spawn_point(call: &Call, team: Option<&str>) -> Option<Text> {
        let index = call.sim.free_spawn_point(team)?;
        Some(Text::new(&call.sim.descriptor(index).id))
    }

    /// Lists the ids of the pickups, in the order of their bits in the active mask.
    #[lua("Map.pickupTable")]
    fn pickup_table(call: &mut Call) -> Texts {
        call.pay_for_whole_map();
        Texts::new(call.scripts.bake.pickup_table())
    }

    /// Returns the bytes of the active mask. It has one bit for each entry of the pickup table,
    /// lowest bit first.
    #[lua("Map.activeMask")]
    fn active_mask(call: &Call, player: Option<PlayerId>) -> LuaResult<Text> {
        call.check_player(player)?;
        let mask = call.sim.pickup_active_mask(player);
        meter::charge(mask.len() * 2);
        Ok(Text::of_bytes(mask))
    }
);

impl Call<'_, '_> {
    /// Finds an element of the map as it is being declared, or else as it is in play.
    fn element(&self, id: &str) -> Option<&Arc<BakedElement>> {
        if self.scripts.declaring.is_some() {
            return self.scripts.bake.get(id);
        }
        self.sim.element(id)?;
        self.scripts.element(self.sim, id)
    }

    /// Whether [`Self::element`] would find an element.
    fn has_element(&self, id: &str) -> bool {
        if self.scripts.declaring.is_some() {
            return self.scripts.bake.get(id).is_some();
        }
        self.sim.element(id).is_some()
    }

    fn pay_for_whole_map(&mut self) {
        self.note_content_read();
        meter::charge(4 * (self.scripts.bake.elements().len() + self.sim.added_elements().len()));
    }

    /// Returns the fuel for making an element come or go during play.
    fn fuel_to_switch(&self, id: &str) -> usize {
        if self
            .element(id)
            .is_some_and(|element| element.is_body || element.descriptor.solid.is_some())
        {
            return FUEL_PER_SOLID;
        }
        self.sim.vehicles().len() + self.sim.characters().len()
    }

    /// Bakes an element of the calling mod. One without an id gets a new one.
    fn bake(&mut self, mut authored: Json) -> LuaResult<BakedElement> {
        if let Json::Object(keys) = &mut authored
            && !keys.contains_key("id")
        {
            // A declared element gets the same id after a reload, and so keeps its cooldown.
            let id = match &self.scripts.declaring {
                Some(declaring) => format!(
                    "{}#{}",
                    declaring.name,
                    declaring.top_level.declarations.len() + 1
                ),
                None => format!("{}+{}", self.vm.name(), self.scripts.next_id()),
            };
            keys.insert("id".into(), Json::String(id));
        }
        let context = self.scripts.program.content.context(&self.vm.package.files);
        let element = Element::parse(authored, context.registry)?;
        Ok(context.bake(element, self.origin()?)?)
    }

    /// Puts an element on the mod's account, with its mesh and its shape.
    fn hold(&self, element: &BakedElement, table_bytes: usize) -> LuaResult<Held> {
        let quota = &self.vm.account.held;
        if let Some(mesh) = element.descriptor.mesh()
            && !mesh.has_shape()
            && !self.vm.meshes.borrow().contains_key(&mesh.asset)
        {
            let held = quota.take(mesh.bytes())?;
            self.vm
                .meshes
                .borrow_mut()
                .insert(mesh.asset.clone(), (mesh.clone(), held));
        }
        quota.take(element.descriptor.bytes().saturating_sub(UNCOUNTED_BYTES) + table_bytes / 2)
    }

    /// Makes a top level's change to the map.
    fn declare(&mut self, declaration: Declaration) -> Result<(), Problem> {
        self.note_content_read();
        declaration.apply(&mut self.scripts.bake)?;
        if let Some(declaring) = &mut self.scripts.declaring {
            declaring.top_level.declarations.push(declaration);
        }
        Ok(())
    }

    /// Adds an element to the running world. It stays on the mod's account until it is removed.
    fn add_in_play(&mut self, element: Arc<BakedElement>, held: Held) -> LuaResult {
        let id = element.id().clone();
        if element.is_body {
            self.check_bodies()?;
        }
        if self.scripts.startups.is_open && self.sim.added_element(&id).is_some() {
            return Err(format!(
                "the id `{id}` is in use; `mod:started` runs after every save too, \
                 unless its filter is `{{ reloaded = false }}`"
            ));
        }
        let element = self.scripts.landed(element);
        self.command(Command::AddElement(element.clone().into()))?;
        let position = element.descriptor.position.to_vec3();
        self.note_startup(Lasting::Element(id.clone()), position, || {
            element.authored.kind.name.to_string()
        });
        meter::charge(self.fuel_to_switch(&id));
        if let Some(body) = entity(self, &id) {
            self.note_body(body.into());
        }
        self.scripts.element_holds.insert(id, Rc::new(held));
        Ok(())
    }
}

/// Charges for the collision shape that the world is about to build.
fn pay_for_shape(element: &BakedElement) -> LuaResult {
    meter::prepay(element.descriptor.triangles_to_build() * FUEL_PER_TRIANGLE)
}
