//! How elements look. Clients draw from these descriptors, and the simulation never reads them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::element::CommonKeys;
use crate::{Color, Definitions, Locate, Name, Problem, Shape, Vector, field_within};

const WHITE: Color = Color::rgba(1.0, 1.0, 1.0, 1.0);

/// What is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum VisualType {
    /// A glow that faces the camera.
    Corona,
    /// A badge that faces the camera.
    Icon,
    /// A hoop.
    Ring,
    /// An arrow that points down.
    Arrow,
    /// An upright cylinder.
    Cylinder,
    /// A box.
    Box,
    /// A sphere.
    Sphere,
    /// A wedge that rises toward -Z.
    Ramp,
    /// A gun.
    Gun,
    /// A cross.
    Cross,
    /// A shield.
    Shield,
    /// A cut stone.
    Gem,
    /// The glTF file that `mesh` names.
    Mesh,
}

impl From<Shape> for VisualType {
    fn from(shape: Shape) -> Self {
        match shape {
            Shape::Box => Self::Box,
            Shape::Sphere => Self::Sphere,
            Shape::Cylinder => Self::Cylinder,
            Shape::Ramp => Self::Ramp,
            Shape::Mesh => Self::Mesh,
        }
    }
}

/// An authored look. Whatever is left out comes from the pickup's type, or else from the element's
/// kind.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Visual {
    /// What is drawn.
    pub visual_type: Option<VisualType>,
    /// A glTF file: beside this file, or else from the mod's root.
    pub mesh: Option<String>,
    /// The id of the symbol on an `icon`. The default is the icon that has the id of the pickup's
    /// type, or else a star.
    pub icon: Option<Name>,
    /// The colour.
    pub color: Option<Color>,
    /// From 0 to 1. It multiplies the colour's alpha.
    #[schemars(range(min = 0, max = 1), extend("default" = 1))]
    pub opacity: Option<f64>,
    /// How much it glows: 0 is lit by the scene alone.
    #[schemars(range(min = 0, max = 100))]
    pub emission: Option<f64>,
    /// Whether it swells and shrinks.
    #[schemars(extend("default" = false))]
    pub pulse: Option<bool>,
    /// How fast it turns about Y, in degrees a second.
    #[schemars(extend("default" = 0))]
    pub spin_speed: Option<f64>,
}

impl Visual {
    pub(crate) fn check(&self, definitions: &Definitions) -> Result<(), Problem> {
        if let Some(icon) = &self.icon {
            definitions.icon(icon).at("icon")?;
        }
        field_within("opacity", self.opacity.unwrap_or_default(), 0.0..=1.0)?;
        field_within("emission", self.emission.unwrap_or_default(), 0.0..=100.0)?;
        field_within(
            "spinSpeed",
            self.spin_speed.unwrap_or_default(),
            -36_000.0..=36_000.0,
        )
    }

    /// Returns the type that this look asks for. A look that names a mesh means that mesh to be
    /// drawn.
    fn chosen_type(&self) -> Option<VisualType> {
        match (self.visual_type, &self.mesh) {
            (None, Some(_)) => Some(VisualType::Mesh),
            (visual_type, _) => visual_type,
        }
    }
}

/// How an element of some kind looks where its own `visual` says nothing. The default is a white
/// box.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Look<'a> {
    /// What is drawn.
    pub visual_type: VisualType,
    /// The colour. A mesh keeps its own colours instead.
    pub color: Color,
    /// How much the element glows.
    pub emission: f64,
    /// The look of the element's definition, which lies between this one and the element's own.
    pub inherited: Option<&'a Visual>,
    /// The mesh to draw, as `mod/path`.
    pub(crate) mesh: Option<Name>,
    /// The vehicle that is parked at the element.
    pub(crate) vehicle_id: Option<Name>,
}

impl Default for Look<'_> {
    fn default() -> Self {
        Self {
            visual_type: VisualType::Box,
            color: WHITE,
            emission: 0.0,
            inherited: None,
            mesh: None,
            vehicle_id: None,
        }
    }
}

impl Look<'_> {
    /// Makes the element glow in a colour, as triggers usually do.
    pub fn glow(&mut self, color: Color) {
        self.color = color;
        self.emission = 1.0;
    }
}

/// A baked look, with every default filled in.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct RenderDescriptor {
    /// What is drawn.
    pub visual_type: VisualType,
    /// The authored position, in metres.
    pub position: Vector,
    /// The authored pitch, yaw and roll, in degrees.
    pub rotation: Option<Vector>,
    /// The full extents in metres. For a mesh it is a factor.
    pub scale: Vector,
    /// The glTF file, as `mod/path`.
    pub mesh: Option<Name>,
    /// The id of the icon, if the author chose one.
    pub icon: Option<Name>,
    /// The colour.
    pub color: Color,
    /// The factor on the colour's alpha.
    pub opacity: f64,
    /// How much the element glows.
    pub emission: f64,
    /// Whether the element swells and shrinks.
    pub pulse: bool,
    /// How fast the element turns about Y, in degrees a second.
    pub spin_speed: f64,
    /// The vehicle that is parked here.
    pub vehicle_id: Option<Name>,
    /// It is false for a hidden element, and absent for any other.
    pub visible: Option<bool>,
    /// It is false for an element that starts disabled, and absent for any other.
    pub enabled: Option<bool>,
}

impl RenderDescriptor {
    /// Lays an element's own `visual` over that of its definition, and both over the look of its
    /// kind.
    pub(crate) fn of(
        element: &CommonKeys,
        scale: Vector,
        look: &Look<'_>,
        mesh: Option<Name>,
    ) -> Self {
        let layers = || {
            [element.visual.as_deref(), look.inherited]
                .into_iter()
                .flatten()
        };
        let visual_type = layers()
            .find_map(Visual::chosen_type)
            .unwrap_or(look.visual_type);
        let is_mesh = visual_type == VisualType::Mesh;
        let default_color = if is_mesh { WHITE } else { look.color };
        Self {
            visual_type,
            position: element.position,
            rotation: element.rotation,
            scale,
            mesh: mesh.filter(|_| is_mesh),
            icon: layers().find_map(|visual| visual.icon.clone()),
            color: layers()
                .find_map(|visual| visual.color)
                .unwrap_or(default_color),
            opacity: layers().find_map(|visual| visual.opacity).unwrap_or(1.0),
            emission: layers()
                .find_map(|visual| visual.emission)
                .unwrap_or(look.emission),
            pulse: layers().find_map(|visual| visual.pulse).unwrap_or(false),
            spin_speed: layers().find_map(|visual| visual.spin_speed).unwrap_or(0.0),
            vehicle_id: look.vehicle_id.clone(),
            visible: element.visible.filter(|visible| !visible),
            enabled: element.enabled.filter(|enabled| !enabled),
        }
    }
}
