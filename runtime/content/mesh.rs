//! Triangle meshes, loaded once and shared.

use std::sync::{Arc, Mutex, PoisonError};

use rapier3d::glamx::Vec3;
use rustc_hash::FxHashMap;

use super::{Files, Name, Problem, import};

/// The triangles of a glTF scene, in the scene's own space.
#[derive(Debug)]
pub struct Mesh {
    /// The file, as `mod/path`.
    pub asset: Name,
    pub vertices: Vec<Vec3>,
    pub triangles: Vec<[u32; 3]>,
    /// The lowest and the highest corner of the box around it.
    pub bounds: (Vec3, Vec3),
    /// The path and hash of each file that it was read from.
    pub inputs: Vec<(String, u64)>,
}

impl PartialEq for Mesh {
    fn eq(&self, other: &Self) -> bool {
        self.asset == other.asset && self.inputs == other.inputs
    }
}

/// The meshes loaded so far. Copies share them, so that a reload reads only the files that changed.
#[derive(Clone, Debug, Default)]
pub struct Meshes(Arc<Mutex<FxHashMap<Name, Arc<Mesh>>>>);

impl Meshes {
    /// The mesh that the file `from` calls `path`.
    pub fn load(&self, files: &Files, from: &str, path: &str) -> Result<Arc<Mesh>, Problem> {
        let path = files.resolve(from, path)?;
        let asset: Name = format!("{}/{path}", files.package).into();
        let loaded = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let current = |mesh: &&Arc<Mesh>| mesh.inputs.iter().all(|(path, hash)| files.hash_of(path) == Some(*hash));
        if let Some(mesh) = loaded().get(&asset).filter(current) {
            return Ok(mesh.clone());
        }
        let mesh = import::gltf::read(files, &path, asset.clone())
            .map_err(|cause| Problem::new(format!("cannot read `{path}` as glTF: {cause}")))?;
        let mesh = Arc::new(mesh);
        loaded().insert(asset, mesh.clone());
        Ok(mesh)
    }
}
