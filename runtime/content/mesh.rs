//! Triangle meshes, loaded once and shared.

use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use rapier3d::glamx::{Vec3, Vec4};
use rapier3d::parry::shape::{SharedShape, TriMeshFlags};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::solid::SHAPE_BYTES_PER_TRIANGLE;
use crate::{Files, Name, Problem, import};

/// The triangles of a glTF scene or a BSP model, in its own space. It is serialised by name alone.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Mesh {
    /// The file, as `mod/path`.
    pub asset: Name,
    /// The corners of the triangles.
    #[serde(skip)]
    pub vertices: Vec<Vec3>,
    /// Each triangle, as three places in `vertices`.
    #[serde(skip)]
    pub triangles: Vec<[u32; 3]>,
    /// The lowest and the highest corner of the box around it.
    pub bounds: (Vec3, Vec3),
    /// The path and hash of each file that it was read from.
    pub inputs: Vec<(String, u64)>,
    /// The convex solids that the triangles enclose, where the file tells: each as planes, with the
    /// distance in `w`.
    #[serde(skip)]
    pub hulls: Vec<Vec<Vec4>>,
    #[serde(skip)]
    unscaled: OnceLock<Option<SharedShape>>,
}

impl Mesh {
    /// Creates a mesh that was read from the files of `inputs`.
    pub fn new(
        asset: Name,
        vertices: Vec<Vec3>,
        triangles: Vec<[u32; 3]>,
        inputs: Vec<(String, u64)>,
    ) -> Self {
        Self {
            asset,
            bounds: bounds(&vertices),
            vertices,
            triangles,
            inputs,
            ..Self::default()
        }
    }

    /// Returns the collision shape. At the mesh's own size that is built once, and shared by every
    /// element and match.
    pub fn shape(&self, scale: Vec3) -> Option<SharedShape> {
        let build = || {
            let vertices = self.vertices.iter().map(|&vertex| vertex * scale).collect();
            let flags = TriMeshFlags::FIX_INTERNAL_EDGES_TWO_SIDED
                | TriMeshFlags::DELETE_DEGENERATE_TRIANGLES;
            SharedShape::trimesh_with_flags(vertices, self.triangles.clone(), flags).ok()
        };
        if scale == Vec3::ONE {
            self.unscaled.get_or_init(build).clone()
        } else {
            build()
        }
    }

    /// Roughly the memory that it takes with its collision shape, in bytes.
    pub fn bytes(&self) -> usize {
        size_of_val(&*self.vertices)
            + size_of_val(&*self.triangles)
            + self.triangles.len() * SHAPE_BYTES_PER_TRIANGLE
    }

    /// Whether its collision shape has been built at its own size.
    pub fn has_shape(&self) -> bool {
        self.unscaled.get().is_some()
    }

    /// Whether a point is inside one of the mesh's `hulls`.
    pub fn contains(&self, point: Vec3) -> bool {
        self.hulls.iter().any(|planes| {
            planes
                .iter()
                .all(|plane| plane.truncate().dot(point) < plane.w)
        })
    }
}

/// The lowest and the highest corner of the box around some points.
pub fn bounds(points: &[Vec3]) -> (Vec3, Vec3) {
    let corner =
        |pick: fn(Vec3, Vec3) -> Vec3| points.iter().copied().reduce(pick).unwrap_or_default();
    (corner(Vec3::min), corner(Vec3::max))
}

impl PartialEq for Mesh {
    fn eq(&self, other: &Self) -> bool {
        self.asset == other.asset && self.inputs == other.inputs
    }
}

/// The meshes that are in use. Copies share them, so that a reload reads only the files that
/// changed.
#[derive(Clone, Debug, Default)]
pub struct Meshes(Arc<Mutex<FxHashMap<Name, Weak<Mesh>>>>);

impl Meshes {
    /// Loads the mesh that the file `from` calls `path`.
    pub fn load(&self, files: &Files, from: &str, path: &str) -> Result<Arc<Mesh>, Problem> {
        let path = files.resolve(from, path)?;
        let asset: Name = format!("{}/{path}", files.package).into();
        let loaded = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let current = |mesh: &Arc<Mesh>| {
            mesh.inputs
                .iter()
                .all(|(path, hash)| files.hash_of(path) == Some(*hash))
        };
        if let Some(mesh) = loaded().get(&asset).and_then(Weak::upgrade).filter(current) {
            return Ok(mesh);
        }
        let mesh = import::gltf::read(files, &path, asset.clone())
            .map_err(|cause| Problem::new(format!("cannot read `{path}` as glTF: {cause}")))?;
        let mesh = Arc::new(mesh);
        loaded().insert(asset, Arc::downgrade(&mesh));
        Ok(mesh)
    }
}
