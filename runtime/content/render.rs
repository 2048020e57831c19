//! How elements look. Clients draw from these descriptors, and the simulation never reads them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::element::MarkerType;
use super::values::field_within;
use super::{Color, Element, ElementKind, Name, Problem, Shape, Vector};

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

/// An authored look. Whatever is left out comes from the pickup's type, or else from the element's kind.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Visual {
    /// What is drawn.
    pub visual_type: Option<VisualType>,
    /// A glTF file: beside this file, or else from the mod's root.
    pub mesh: Option<String>,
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
    pub(crate) fn check(&self) -> Result<(), Problem> {
        field_within("opacity", self.opacity.unwrap_or_default(), 0.0..=1.0)?;
        field_within("emission", self.emission.unwrap_or_default(), 0.0..=100.0)?;
        field_within("spinSpeed", self.spin_speed.unwrap_or_default(), -36_000.0..=36_000.0)
    }
}

/// A baked look, with every default filled in.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RenderDescriptor {
    pub visual_type: VisualType,
    pub position: Vector,
    pub rotation: Option<Vector>,
    pub scale: Vector,
    /// The glTF file, as `mod/path`.
    pub mesh: Option<Name>,
    pub color: Color,
    pub opacity: f64,
    pub emission: f64,
    pub pulse: bool,
    pub spin_speed: f64,
    pub vehicle_id: Option<Name>,
    /// Only ever `Some(false)`, as is `enabled`.
    pub visible: Option<bool>,
    pub enabled: Option<bool>,
}

impl RenderDescriptor {
    /// Lays an element's look over `inherited`, and that over the defaults of its kind.
    pub(crate) fn of(element: &Element, scale: Vector, inherited: Option<&Visual>, mesh: Option<Name>) -> Self {
        let layers = [element.visual.as_deref(), inherited];
        let layers = || layers.into_iter().flatten();
        let (default_type, default_color, default_emission) = defaults(element);
        // A layer that names a mesh means it to be drawn, whatever the layers below it say.
        let named = |visual: &Visual| visual.visual_type.or(visual.mesh.as_ref().map(|_| VisualType::Mesh));
        let visual_type = layers().find_map(named).unwrap_or(default_type);
        let is_mesh = visual_type == VisualType::Mesh;
        Self {
            visual_type,
            position: element.position,
            rotation: element.rotation,
            scale,
            mesh: mesh.filter(|_| is_mesh),
            color: layers().find_map(|visual| visual.color).unwrap_or(if is_mesh { WHITE } else { default_color }),
            opacity: layers().find_map(|visual| visual.opacity).unwrap_or(1.0),
            emission: layers().find_map(|visual| visual.emission).unwrap_or(default_emission),
            pulse: layers().find_map(|visual| visual.pulse).unwrap_or(false),
            spin_speed: layers().find_map(|visual| visual.spin_speed).unwrap_or(0.0),
            vehicle_id: element.vehicle_id.clone().filter(|_| element.kind == ElementKind::Vehicle).map(|id| id.0),
            visible: element.visible.filter(|visible| !visible),
            enabled: element.enabled.filter(|enabled| !enabled),
        }
    }
}

const WHITE: Color = Color::rgba(1.0, 1.0, 1.0, 1.0);

/// The visual type, colour and emission of an element that names none.
fn defaults(element: &Element) -> (VisualType, Color, f64) {
    let own_shape = match element.shape.unwrap_or(if element.mesh.is_some() { Shape::Mesh } else { Shape::Box }) {
        Shape::Box => VisualType::Box,
        Shape::Sphere => VisualType::Sphere,
        Shape::Cylinder => VisualType::Cylinder,
        Shape::Ramp => VisualType::Ramp,
        Shape::Mesh => VisualType::Mesh,
    };
    match element.kind {
        ElementKind::RacePickup => (VisualType::Corona, WHITE, 1.0),
        ElementKind::Checkpoint => (own_shape, Color::rgba(1.0, 0.8, 0.2, 0.3), 1.0),
        ElementKind::Marker => {
            let visual_type = match element.marker_type.unwrap_or_default() {
                MarkerType::Cylinder => VisualType::Cylinder,
                MarkerType::Arrow => VisualType::Arrow,
                MarkerType::Corona => VisualType::Corona,
                MarkerType::Ring => VisualType::Ring,
            };
            (visual_type, Color::rgba(0.3, 0.6, 1.0, 0.5), 1.0)
        }
        ElementKind::SpawnPoint => (VisualType::Arrow, WHITE, 1.0),
        ElementKind::Object => (own_shape, Color::rgba(0.6, 0.6, 0.6, 1.0), 0.0),
        ElementKind::Vehicle => (VisualType::Box, WHITE, 0.0),
        ElementKind::Character => (VisualType::Cylinder, WHITE, 0.0),
        ElementKind::Item => (VisualType::Gem, WHITE, 0.5),
        ElementKind::Door => (own_shape, Color::rgba(0.55, 0.35, 0.2, 1.0), 0.0),
        ElementKind::Container => (own_shape, Color::rgba(0.65, 0.45, 0.2, 1.0), 0.0),
        ElementKind::Garage => (own_shape, Color::rgba(0.3, 1.0, 0.6, 0.12), 1.0),
        ElementKind::JumpPad => (own_shape, Color::rgba(0.3, 1.0, 0.9, 0.4), 1.0),
        ElementKind::Teleport => (own_shape, Color::rgba(0.7, 0.4, 1.0, 0.4), 1.0),
        ElementKind::Hurt => (own_shape, Color::rgba(1.0, 0.25, 0.1, 0.4), 1.0),
    }
}
