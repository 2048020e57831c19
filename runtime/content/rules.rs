//! Baking one element: the rules that it must meet, and the descriptors that it becomes.

use std::sync::Arc;

use super::descriptor::{Door, Item, RacePickup};
use super::effect::{EffectParameters, check_amount};
use super::mesh::Meshes;
use super::render::{RenderDescriptor, VisualType};
use super::values::{VehicleRef, field_within};
use super::{
    BakedElement, DefinitionKind, Definitions, Descriptor, Effect, Element, ElementKind, Files, Mesh, Name,
    ObjectShape, Origin, Problem, Role, Shape, Take, Vector, limits,
};

/// What an element is baked against.
pub struct Context<'a> {
    pub definitions: &'a Definitions,
    /// The files of the mod that wrote the element.
    pub files: &'a Files,
    pub meshes: &'a Meshes,
    /// The meshes that come from a map's `source`, and are no files.
    pub generated: &'a [Arc<Mesh>],
}

impl Context<'_> {
    /// Validates an element on its own, and bakes it. Its links to other elements are checked by [`super::Bake`].
    pub fn bake(&self, element: Element, origin: Origin) -> Result<BakedElement, Problem> {
        let size = element.scale.unwrap_or(match element.kind {
            ElementKind::RacePickup => Vector::splat(3.0),
            ElementKind::Checkpoint | ElementKind::Garage => Vector::splat(6.0),
            ElementKind::Door if element.mesh.is_none() => Vector::new(1.2, 2.2, 0.1),
            _ => Vector::splat(1.0),
        });
        check_id(&element.id).map_err(|problem| problem.at("id"))?;
        element.position.in_world().map_err(|problem| problem.at("position"))?;
        size.within("a scale", 0.001..=2.0 * limits::DISTANCE).map_err(|problem| problem.at("scale"))?;
        element
            .rotation
            .unwrap_or_default()
            .within("an angle", -1e6..=1e6)
            .map_err(|problem| problem.at("rotation"))?;
        if element.kind != ElementKind::Object && matches!(element.shape, Some(Shape::Ramp | Shape::Mesh)) {
            return Err(Problem::new("a trigger is a `box`, a `sphere` or a `cylinder`").at("shape"));
        }

        let role = self.role(&element, &origin)?;
        let render = self.render(&element, size, &role, &origin)?;
        let shape = match &role {
            Role::Object { shape: ObjectShape::Mesh(_), .. } => Some(Shape::Mesh),
            Role::Object { .. } => Some(element.shape.unwrap_or_default()),
            _ => element.shape,
        };
        let descriptor = Descriptor {
            id: element.id.clone(),
            kind: element.kind,
            position: element.position,
            rotation: element.rotation,
            size,
            shape,
            tags: element.tags.clone(),
            enabled: element.enabled.unwrap_or(true),
            role: if element.collision == Some(false) { Role::Decoration } else { role },
        };
        let render = (element.render != Some(false)).then_some(render);
        Ok(BakedElement { descriptor: Arc::new(descriptor), render, authored: element, origin })
    }

    fn role(&self, element: &Element, origin: &Origin) -> Result<Role, Problem> {
        let vehicle_id = element.vehicle_id.as_ref().map(|id| self.vehicle(id)).transpose()?;
        let is_set = |flag: Option<bool>| flag == Some(true);
        let (open, locked) = (is_set(element.open), is_set(element.locked));
        let number = |key, value: Option<f64>, default, most| {
            let value = value.unwrap_or(default);
            field_within(key, value, 0.0..=most).map(|()| value)
        };
        let target = || {
            let missing = || Problem::new(format!("a {} needs a `target`: a position", element.kind.names().kind));
            let target = element.target.ok_or_else(missing)?;
            target.in_world().map(|()| target).map_err(|problem| problem.at("target"))
        };
        Ok(match element.kind {
            ElementKind::RacePickup => Role::RacePickup(self.race_pickup(element)?),
            ElementKind::Checkpoint => Role::Checkpoint {
                next: element.next_checkpoint_id.clone(),
                is_goal: element.is_goal.unwrap_or(false),
                vehicle_id,
            },
            ElementKind::Marker => Role::Marker(element.marker_type.unwrap_or_default()),
            ElementKind::SpawnPoint => Role::SpawnPoint { vehicle_id, team: element.team.clone() },
            ElementKind::Object => Role::Object {
                shape: self.object_shape(element, origin)?,
                movable: is_set(element.movable),
                clip: is_set(element.clip),
            },
            ElementKind::Vehicle => Role::Vehicle {
                vehicle_id: vehicle_id.ok_or_else(|| Problem::new("a parked vehicle needs a `vehicleId`"))?,
                locked,
            },
            ElementKind::Item => {
                let missing = || Problem::new("an item needs a `classname`").with_help("for example \"item_quad\"");
                let count = element.count.map(|count| number("count", Some(count), 0.0, limits::COUNT)).transpose()?;
                let item = self.item(element.classname.as_ref().ok_or_else(missing)?, count);
                let Element { team, gametypes, not_gametypes, .. } = element.clone();
                Role::Item(Item { team, gametypes, not_gametypes, ..item.map_err(|problem| problem.at("classname"))? })
            }
            ElementKind::Character => {
                let body = self.definitions.body(element.body.as_deref().unwrap_or("person"));
                Role::Character {
                    body: body.map_err(|problem| problem.at("body"))?.0.clone(),
                    stays: is_set(element.stays),
                }
            }
            ElementKind::Door => {
                element.slide.unwrap_or_default().in_world().map_err(|problem| problem.at("slide"))?;
                Role::Door(Door {
                    shape: self.object_shape(element, origin)?,
                    open,
                    locked,
                    seconds: number("seconds", element.seconds, 0.5, limits::SECONDS)?,
                    slide: element.slide,
                    automatic: is_set(element.automatic),
                })
            }
            ElementKind::Container => {
                Role::Container { open, locked, items: self.contents(element).map_err(|problem| problem.at("items"))? }
            }
            ElementKind::Garage => Role::Garage {
                service: element.service.unwrap_or_default(),
                still_speed: number("stillSpeed", element.still_speed, 0.3, limits::SPEED)?,
            },
            ElementKind::JumpPad => Role::JumpPad { target: target()? },
            ElementKind::Teleport => {
                field_within("yaw", element.yaw.unwrap_or_default(), -1e6..=1e6)?;
                Role::Teleport { target: target()?, yaw: element.yaw }
            }
            ElementKind::Hurt => Role::Hurt {
                damage: number("damage", element.damage, 10.0, 1e9)?,
                interval: number("interval", element.interval, 1.0, limits::SECONDS)?,
            },
        })
    }

    fn vehicle(&self, id: &VehicleRef) -> Result<Name, Problem> {
        self.definitions.require(DefinitionKind::Vehicles, &id.0).map_err(|problem| problem.at("vehicleId"))?;
        Ok(id.0.clone())
    }

    fn race_pickup(&self, element: &Element) -> Result<RacePickup, Problem> {
        let missing = || Problem::new("a race pickup needs a `pickupType`").with_help("for example \"nitro\"");
        let name = element.pickup_type.as_ref().ok_or_else(missing)?;
        let (name, definition) = self.definitions.race_pickup_type(name).map_err(|problem| problem.at("pickupType"))?;
        let authored = element.effect.clone().unwrap_or_default();
        check_amount(authored.amount.unwrap_or_default()).map_err(|problem| problem.at("effect"))?;

        let effects: Vec<Effect> = definition.effects.iter().map(|effect| effect.with(&authored)).collect();
        let mut changes = effects.iter().filter(|effect| matches!(effect, Effect::VehicleChange { .. })).peekable();
        if let Some(vehicle) = &authored.vehicle_id {
            if changes.peek().is_none() {
                let problem = Problem::new(format!("a `{name}` pickup changes no vehicle, so it takes no `vehicleId`"));
                return Err(problem.with_help("remove it, or set it to null").at("vehicleId").at("effect"));
            }
            self.vehicle(vehicle).map_err(|problem| problem.at("effect"))?;
        }
        if changes.any(|effect| effect.vehicle().is_none()) {
            let problem = Problem::new(format!("a `{name}` pickup needs a vehicle to change to"));
            return Err(problem.with_help("add \"effect\": {\"vehicleId\": \"sports\"}").at("effect"));
        }

        let effect = EffectParameters {
            amount: authored.amount.or_else(|| agreed(effects.iter().filter_map(Effect::amount))),
            vehicle_id: agreed(effects.iter().filter_map(Effect::vehicle)).cloned(),
        };
        Ok(RacePickup {
            pickup_type: name.clone(),
            effect,
            effects,
            respawn: element.respawn.unwrap_or(definition.respawn),
            own_respawn: element.respawn.is_some(),
            scope: element.scope,
        })
    }

    fn item(&self, classname: &str, count: Option<f64>) -> Result<Item, Problem> {
        let (classname, item) =
            self.definitions.classname(classname).map_or_else(|| self.definitions.item(classname), Ok)?;
        let parameters = EffectParameters { amount: count, vehicle_id: None };
        let usual = if item.effects.iter().any(|effect| effect.weapon().is_some()) { Take::Near } else { Take::Touch };
        Ok(Item {
            category: item.category.clone(),
            count,
            ..Item::new(
                classname.clone(),
                item.effects.iter().map(|effect| effect.with(&parameters)).collect(),
                item.take.unwrap_or(usual),
            )
        })
    }

    fn contents(&self, container: &Element) -> Result<Vec<Arc<Descriptor>>, Problem> {
        if container.items.len() > limits::CONTENTS {
            return Err(Problem::new(format!("a container holds at most {} items", limits::CONTENTS)));
        }
        let loose = |(index, classname): (usize, &Name)| {
            let item = Item { take: Take::Use, ..self.item(classname, None).map_err(|problem| problem.at(index))? };
            Ok(Arc::new(Descriptor::loose(format!("{}/{}", container.id, index + 1).into(), item)))
        };
        container.items.iter().enumerate().map(loose).collect()
    }

    fn object_shape(&self, element: &Element, origin: &Origin) -> Result<ObjectShape, Problem> {
        Ok(match (element.shape, &element.mesh) {
            (None | Some(Shape::Mesh), Some(path)) => ObjectShape::Mesh(self.mesh(origin, path)?),
            (Some(Shape::Mesh), None) => return Err(Problem::new("this shape needs a `mesh`: a glTF file").at("shape")),
            (Some(_), Some(_)) => {
                let problem = Problem::new("`mesh` belongs to the shape `mesh`");
                return Err(problem.with_help("to draw a mesh on a simpler solid, put it in `visual`").at_key("mesh"));
            }
            (None | Some(Shape::Box), None) => ObjectShape::Box,
            (Some(Shape::Sphere), None) => ObjectShape::Sphere,
            (Some(Shape::Cylinder), None) => ObjectShape::Cylinder,
            (Some(Shape::Ramp), None) => ObjectShape::Ramp,
        })
    }

    fn mesh(&self, origin: &Origin, path: &str) -> Result<Arc<Mesh>, Problem> {
        if let Some(mesh) = self.generated.iter().find(|mesh| *mesh.asset == *path) {
            return Ok(mesh.clone());
        }
        self.meshes.load(self.files, &origin.source().path, path).map_err(|problem| problem.at("mesh"))
    }

    fn render(
        &self,
        element: &Element,
        size: Vector,
        role: &Role,
        origin: &Origin,
    ) -> Result<RenderDescriptor, Problem> {
        let mut own_mesh = None;
        if let Some(visual) = &element.visual {
            let mesh =
                visual.check().and_then(|()| visual.mesh.as_ref().map(|path| self.mesh(origin, path)).transpose());
            own_mesh = mesh.map_err(|problem| problem.at("visual"))?.map(|mesh| mesh.asset.clone());
        }
        let (inherited, inherited_mesh) = match role {
            Role::RacePickup(pickup) => {
                let (_, definition) = self.definitions.race_pickup_type(&pickup.pickup_type)?;
                (Some(&definition.visual), definition.mesh_asset.clone())
            }
            Role::Item(item) => {
                let (_, definition) = self.definitions.item(&item.classname)?;
                (Some(&definition.visual), definition.mesh_asset.clone())
            }
            Role::Object { shape: ObjectShape::Mesh(mesh), .. }
            | Role::Door(Door { shape: ObjectShape::Mesh(mesh), .. }) => (None, Some(mesh.asset.clone())),
            _ => (None, None),
        };
        let render = RenderDescriptor::of(element, size, inherited, own_mesh.or(inherited_mesh));
        if render.visual_type == VisualType::Mesh && render.mesh.is_none() {
            return Err(Problem::new("this visual type needs a `mesh`: a glTF file").at("visualType").at("visual"));
        }
        Ok(render)
    }
}

pub(crate) fn check_id(id: &str) -> Result<(), Problem> {
    match id.len() {
        0 => Err(Problem::new("an id cannot be empty")),
        1..=limits::ID_BYTES => Ok(()),
        _ => Err(Problem::new(format!("the id is longer than the limit of {} bytes", limits::ID_BYTES))),
    }
}

/// The one value that all of `values` have.
fn agreed<T: PartialEq>(mut values: impl Iterator<Item = T>) -> Option<T> {
    let first = values.next()?;
    values.all(|other| other == first).then_some(first)
}
