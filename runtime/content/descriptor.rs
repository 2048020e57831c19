//! Baked authoritative descriptors: the only data from which the simulation grants anything.

use std::sync::Arc;

use rapier3d::glamx::{Pose3, Vec3};
use rapier3d::parry::bounding_volume::Aabb;
use serde::{Deserialize, Serialize};

use crate::kinds::Item;
use crate::{AnyValue, Kind, Mesh, Name, Shape, Vector, orientation};

/// A validated element, as the simulation knows it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Descriptor {
    /// The element's id, which is unique in the map.
    pub id: Name,
    /// The name of the element's kind.
    pub kind: Name,
    /// What the kind baked. Decoration has nothing here, and is known to the simulation only so
    /// that scripts can move and hide it.
    pub(crate) data: Option<AnyValue>,
    /// Whether the element has a bit in the mask of active pickups.
    pub is_pickup: bool,
    /// Whether the element starts enabled.
    pub enabled: bool,
    /// The authored position, in metres.
    pub position: Vector,
    /// The authored pitch, yaw and roll, in degrees.
    pub rotation: Option<Vector>,
    /// The full extents in metres. For a mesh it is a factor.
    pub size: Vector,
    /// The words by which scripts find the element.
    pub tags: Vec<String>,
    /// The part of the element that blocks, if it has one.
    pub solid: Option<Solid>,
    /// The part of the element that notices bodies, if it has one.
    pub trigger: Option<Trigger>,
}

/// The part of an element that blocks. It fills the element's `size`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Solid {
    /// The form of the solid.
    pub shape: ObjectShape,
    /// Whether the solid can move during play. It then carries what stands on it.
    pub is_movable: bool,
    /// Whether the solid stops only characters and vehicles, and lets shots, sight and items pass.
    pub is_clip: bool,
    /// Whether items come to rest on the solid as the map is baked.
    pub holds_items: bool,
}

impl Solid {
    /// Creates a solid that stands still and stops everything.
    pub fn new(shape: ObjectShape) -> Self {
        Self {
            shape,
            is_movable: false,
            is_clip: false,
            holds_items: true,
        }
    }
}

/// The form of a [`Solid`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ObjectShape {
    /// A box.
    Box,
    /// A sphere or an ellipsoid.
    Sphere,
    /// An upright cylinder.
    Cylinder,
    /// A wedge that rises toward -Z.
    Ramp,
    /// Triangles.
    Mesh(Arc<Mesh>),
}

impl ObjectShape {
    /// Returns the value of `shape` that means this form.
    pub fn name(&self) -> Shape {
        match self {
            Self::Box => Shape::Box,
            Self::Sphere => Shape::Sphere,
            Self::Cylinder => Shape::Cylinder,
            Self::Ramp => Shape::Ramp,
            Self::Mesh(_) => Shape::Mesh,
        }
    }
}

/// The part of an element that notices bodies.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Trigger {
    /// The form of the trigger: a box, a sphere or a cylinder.
    pub shape: Shape,
    /// The middle of the trigger, in the element's own space.
    pub centre: Vec3,
    /// Half of the trigger's extents, in metres.
    pub half_extents: Vec3,
    /// The bodies that touch the trigger.
    pub touchers: Touchers,
    /// Whether the trigger stays where it was authored when the element moves, as that of a door
    /// does.
    pub is_fixed: bool,
}

/// The bodies that touch a [`Trigger`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Touchers {
    /// Vehicles, and characters on foot.
    Everyone,
    /// Vehicles alone.
    Vehicles,
    /// Characters on foot alone.
    Characters,
    /// No body touches the trigger, and only queries find it.
    Nobody,
}

impl Descriptor {
    /// Creates the descriptor of an item that is no element of the map: one in a container, or a
    /// dropped weapon.
    pub fn loose_item(id: Name, item: Item) -> Self {
        Self {
            id,
            kind: Item::NAME.into(),
            data: Some(AnyValue::new(Item::NAME, item)),
            is_pickup: true,
            enabled: true,
            position: Vector::default(),
            rotation: None,
            size: Vector::splat(1.0),
            tags: Vec::new(),
            solid: None,
            trigger: None,
        }
    }

    /// Returns what the element baked to, if it is of the kind `K` and is no decoration.
    #[inline]
    pub fn get<K: Kind>(&self) -> Option<&K> {
        self.data.as_ref()?.get(K::NAME)
    }

    /// Whether the element is of the kind `K` and is no decoration.
    pub fn is<K: Kind>(&self) -> bool {
        self.get::<K>().is_some()
    }

    /// Whether the element was authored with `"collision": false`, and so does nothing.
    pub fn is_decoration(&self) -> bool {
        self.data.is_none()
    }

    /// Returns the mesh that the element blocks with, if it has one.
    pub fn mesh(&self) -> Option<&Arc<Mesh>> {
        self.solid.as_ref()?.mesh()
    }

    /// Returns the authored position and rotation.
    pub fn pose(&self) -> Pose3 {
        Pose3::from_parts(
            self.position.to_vec3(),
            orientation(self.rotation.unwrap_or_default().to_vec3()),
        )
    }

    /// Returns the box around the element, in its own space.
    pub fn bounds(&self) -> Aabb {
        bounds_of(self.size, self.solid.as_ref())
    }
}

impl Solid {
    pub(crate) fn mesh(&self) -> Option<&Arc<Mesh>> {
        if let ObjectShape::Mesh(mesh) = &self.shape {
            Some(mesh)
        } else {
            None
        }
    }
}

/// Returns the box around an element of this size, in its own space.
pub(crate) fn bounds_of(size: Vector, solid: Option<&Solid>) -> Aabb {
    let (low, high) = match solid.and_then(Solid::mesh) {
        Some(mesh) => mesh.bounds,
        None => (Vec3::splat(-0.5), Vec3::splat(0.5)),
    };
    Aabb::new(low * size.to_vec3(), high * size.to_vec3())
}
