//! Baking one element: the rules that every element must meet, and the draft that its kind fills
//! in.

use std::sync::Arc;

use crate::descriptor::bounds_of;
use crate::{
    BakedElement, Definitions, Descriptor, Element, Files, Locate, Look, Mesh, Meshes, ObjectShape,
    Origin, Problem, Registry, RenderDescriptor, Shape, Solid, Touchers, Trigger, Vector,
    VisualType, limits,
};

/// What an element is baked against.
pub struct Context<'a> {
    /// The kinds that elements may have.
    pub registry: &'a Registry,
    /// The definitions of all mods.
    pub definitions: &'a Definitions,
    /// The files of the mod that wrote the element.
    pub files: &'a Files,
    /// The meshes that have been loaded so far.
    pub meshes: &'a Meshes,
    /// The meshes that come from a map's `source`, and are no files.
    pub generated: &'a [Arc<Mesh>],
}

impl Context<'_> {
    /// Validates an element on its own, and bakes it. [`crate::Bake`] checks its links to other
    /// elements.
    pub fn bake(&self, element: Element, origin: Origin) -> Result<BakedElement, Problem> {
        let common = &element.common;
        let size = common
            .scale
            .unwrap_or_else(|| (element.kind.default_scale)(&element.own_keys));
        check_id(&common.id).at("id")?;
        common.position.in_world().at("position")?;
        size.within("a scale", 0.001..=2.0 * limits::DISTANCE)
            .at("scale")?;
        common
            .rotation
            .unwrap_or_default()
            .within("an angle", -1e6..=1e6)
            .at("rotation")?;

        let mut draft = Draft {
            id: &common.id,
            size,
            definitions: self.definitions,
            solid: None,
            trigger: None,
            look: Look::default(),
            is_pickup: false,
            is_body: false,
            context: self,
            origin: &origin,
        };
        let data = (element.kind.bake)(&element.own_keys, &mut draft)?;
        let render = self.render(&element, &draft)?;

        let is_functional = common.collision != Some(false);
        let descriptor = Descriptor {
            id: common.id.clone(),
            kind: element.kind.name.clone(),
            data: is_functional.then_some(data),
            is_pickup: is_functional && draft.is_pickup,
            enabled: common.enabled.unwrap_or(true),
            position: common.position,
            rotation: common.rotation,
            size,
            tags: common.tags.clone(),
            solid: draft.solid.filter(|_| is_functional),
            trigger: draft.trigger.filter(|_| is_functional),
        };
        Ok(BakedElement {
            descriptor: Arc::new(descriptor),
            render: (common.render != Some(false)).then_some(render),
            is_body: draft.is_body,
            authored: element,
            origin,
        })
    }

    fn mesh(&self, origin: &Origin, path: &str) -> Result<Arc<Mesh>, Problem> {
        if let Some(mesh) = self.generated.iter().find(|mesh| *mesh.asset == *path) {
            return Ok(mesh.clone());
        }
        self.meshes
            .load(self.files, &origin.source().path, path)
            .at("mesh")
    }

    fn render(&self, element: &Element, draft: &Draft<'_>) -> Result<RenderDescriptor, Problem> {
        let mut mesh = draft.look.mesh.clone();
        if let Some(visual) = &element.common.visual {
            visual.check(self.definitions).at("visual")?;
            if let Some(path) = &visual.mesh {
                mesh = Some(self.mesh(draft.origin, path).at("visual")?.asset.clone());
            }
        }
        let render = RenderDescriptor::of(&element.common, draft.size, &draft.look, mesh);
        if render.visual_type == VisualType::Mesh && render.mesh.is_none() {
            return Err(Problem::new("this visual type needs a `mesh`: a glTF file")
                .at("visualType")
                .at("visual"));
        }
        Ok(render)
    }
}

/// An element that is being baked. Its kind reads the common keys here, and says what the element
/// consists of.
pub struct Draft<'a> {
    /// The element's id.
    pub id: &'a str,
    /// The element's `scale`, or else the default of its kind.
    pub size: Vector,
    /// The definitions of all mods, to check the ids that the element names.
    pub definitions: &'a Definitions,
    /// How the element looks where its `visual` says nothing.
    pub look: Look<'a>,
    pub(crate) solid: Option<Solid>,
    pub(crate) trigger: Option<Trigger>,
    pub(crate) is_pickup: bool,
    /// Whether the element puts a vehicle or a character into the world.
    pub(crate) is_body: bool,
    context: &'a Context<'a>,
    origin: &'a Origin,
}

impl Draft<'_> {
    /// Checks the host's effects again, after the element has given them an amount of its own. The
    /// caller says which key a problem is at.
    pub(crate) fn check_custom_effects(&self, effects: &[crate::Effect]) -> Result<(), Problem> {
        for effect in effects {
            if let Err(mut problem) = effect.check_custom(self.definitions, self.context.registry) {
                problem.path.clear();
                return Err(problem);
            }
        }
        Ok(())
    }

    /// Makes the element block. It also looks like this shape, unless its look is changed
    /// afterwards.
    pub fn set_solid(&mut self, shape: ObjectShape) -> &mut Solid {
        let solid = Solid::new(shape);
        self.look.visual_type = solid.shape.name().into();
        self.look.mesh = solid.mesh().map(|mesh| mesh.asset.clone());
        self.solid.insert(solid)
    }

    /// Gives the element a trigger that fills it. An element without a solid also looks like this
    /// shape.
    ///
    /// It fails for a ramp or a mesh, and blames the key `shape`.
    pub fn set_trigger(
        &mut self,
        shape: Shape,
        touchers: Touchers,
    ) -> Result<&mut Trigger, Problem> {
        if matches!(shape, Shape::Ramp | Shape::Mesh) {
            return Err(
                Problem::new("a trigger is a `box`, a `sphere` or a `cylinder`").at("shape"),
            );
        }
        if self.solid.is_none() {
            self.look.visual_type = shape.into();
        }
        let bounds = bounds_of(self.size, self.solid.as_ref());
        Ok(self.trigger.insert(Trigger {
            shape,
            centre: bounds.center(),
            half_extents: bounds.half_extents(),
            touchers,
            is_fixed: false,
        }))
    }

    /// Reads the keys `shape` and `mesh` as the form of a solid, and loads the mesh.
    pub fn object_shape(
        &self,
        shape: Option<Shape>,
        mesh: Option<&str>,
    ) -> Result<ObjectShape, Problem> {
        match (shape, mesh) {
            (None | Some(Shape::Mesh), Some(path)) => {
                Ok(ObjectShape::Mesh(self.context.mesh(self.origin, path)?))
            }
            (Some(Shape::Mesh), None) => {
                Err(Problem::new("this shape needs a `mesh`: a glTF file").at("shape"))
            }
            (Some(_), Some(_)) => Err(Problem::new("`mesh` belongs to the shape `mesh`")
                .with_help("to draw a mesh on a simpler solid, put it in `visual`")
                .at_key("mesh")),
            (None | Some(Shape::Box), None) => Ok(ObjectShape::Box),
            (Some(Shape::Sphere), None) => Ok(ObjectShape::Sphere),
            (Some(Shape::Cylinder), None) => Ok(ObjectShape::Cylinder),
            (Some(Shape::Ramp), None) => Ok(ObjectShape::Ramp),
        }
    }
}

/// Checks the id of an element or a definition.
pub(crate) fn check_id(id: &str) -> Result<(), Problem> {
    match id.len() {
        0 => Err(Problem::new("an id cannot be empty")),
        1..=limits::ID_BYTES => Ok(()),
        _ => Err(Problem::new(format!(
            "the id is longer than the limit of {} bytes",
            limits::ID_BYTES
        ))),
    }
}
