//! Writing generated geometry as a binary glTF file.

use gltf::Glb;
use gltf::json::accessor::{FLOAT, UNSIGNED_INT};
use gltf::json::texture::LINEAR;
use rapier3d::glamx::Vec3;
use serde_json::{Value, json};

use crate::mesh::bounds;

/// Two-sided triangles of one material.
#[derive(Debug, Default)]
pub(super) struct Surface {
    pub(super) vertices: Vec<Vec3>,
    pub(super) triangles: Vec<[u32; 3]>,
    /// The material's colour, as linear red, green, blue and alpha.
    pub(super) color: [f32; 4],
    /// The colour of each vertex. The list may be empty.
    pub(super) vertex_colors: Vec<Vec3>,
    /// The texture coordinates of each vertex. The list may be empty.
    pub(super) uvs: Vec<[f32; 2]>,
}

/// Returns the bytes of a `.glb` file with one mesh. Surfaces that have `uvs` show `texture`, which
/// is a PNG image.
pub(super) fn write(surfaces: &[Surface], texture: Option<&[u8]>) -> Vec<u8> {
    let mut writer = Writer::default();
    for surface in surfaces {
        if !surface.triangles.is_empty() {
            writer.add_surface(surface, texture.is_some());
        }
    }
    writer.finish(texture)
}

/// Collects a file's binary buffer and its JSON tables. A method that returns a number returns the
/// new entry's index.
#[derive(Default)]
struct Writer {
    buffer: Vec<u8>,
    views: Vec<Value>,
    accessors: Vec<Value>,
    primitives: Vec<Value>,
    materials: Vec<Value>,
}

impl Writer {
    /// Adds one primitive and its material.
    fn add_surface(&mut self, surface: &Surface, has_texture: bool) {
        let mut attributes = json!({ "POSITION": self.add_vectors(&surface.vertices) });
        let index_words = surface
            .triangles
            .iter()
            .flatten()
            .map(|index| index.to_le_bytes());
        let indices = self.add_accessor(
            UNSIGNED_INT,
            "SCALAR",
            surface.triangles.len() * 3,
            index_words,
        );
        let mut pbr = json!({ "baseColorFactor": surface.color, "metallicFactor": 0 });
        if !surface.vertex_colors.is_empty() {
            attributes["COLOR_0"] = self.add_vectors(&surface.vertex_colors).into();
        }
        if !surface.uvs.is_empty() && has_texture {
            let uv_words = surface
                .uvs
                .iter()
                .flatten()
                .map(|number| number.to_le_bytes());
            attributes["TEXCOORD_0"] = self
                .add_accessor(FLOAT, "VEC2", surface.uvs.len(), uv_words)
                .into();
            pbr["baseColorTexture"] = json!({ "index": 0 });
        }

        let material = self.materials.len();
        self.primitives
            .push(json!({ "attributes": attributes, "indices": indices, "material": material }));
        let alpha = surface.color[3];
        let alpha_mode = if alpha < 1.0 { "BLEND" } else { "OPAQUE" };
        self.materials.push(
            json!({ "doubleSided": true, "alphaMode": alpha_mode, "pbrMetallicRoughness": pbr }),
        );
    }

    /// Adds an accessor for vectors, with the bounds that glTF requires of positions.
    fn add_vectors(&mut self, vectors: &[Vec3]) -> usize {
        let words = vectors
            .iter()
            .flat_map(Vec3::to_array)
            .map(f32::to_le_bytes);
        let index = self.add_accessor(FLOAT, "VEC3", vectors.len(), words);
        let (min, max) = bounds(vectors);
        self.accessors[index]["min"] = json!(min.to_array());
        self.accessors[index]["max"] = json!(max.to_array());
        index
    }

    fn add_accessor(
        &mut self,
        component_type: u32,
        element_type: &str,
        count: usize,
        words: impl Iterator<Item = [u8; 4]>,
    ) -> usize {
        let view = self.add_view(words.flatten());
        self.accessors.push(json!({
            "bufferView": view,
            "componentType": component_type,
            "type": element_type,
            "count": count,
        }));
        self.accessors.len() - 1
    }

    fn add_view(&mut self, bytes: impl Iterator<Item = u8>) -> usize {
        let start = self.buffer.len();
        self.buffer.extend(bytes);
        self.views.push(
            json!({ "buffer": 0, "byteOffset": start, "byteLength": self.buffer.len() - start }),
        );
        self.views.len() - 1
    }

    /// Adds the texture, and returns the bytes of the whole file.
    fn finish(mut self, texture: Option<&[u8]>) -> Vec<u8> {
        let image_view = texture.map(|png| self.add_view(png.iter().copied()));
        let mut document = json!({
            "asset": { "version": "2.0", "generator": "Modloom" },
            "scene": 0,
            "scenes": [{ "nodes": [0] }],
            "nodes": [{ "mesh": 0 }],
            "meshes": [{ "primitives": self.primitives }],
            "materials": self.materials,
            "accessors": self.accessors,
            "bufferViews": self.views,
            "buffers": [{ "byteLength": self.buffer.len() }],
        });
        if let Some(view) = image_view {
            document["images"] = json!([{ "bufferView": view, "mimeType": "image/png" }]);
            // The filters use no mipmaps, which would blend the neighbouring tiles of an atlas.
            document["samplers"] = json!([{ "minFilter": LINEAR, "magFilter": LINEAR }]);
            document["textures"] = json!([{ "source": 0, "sampler": 0 }]);
        }
        // `Glb::to_vec` ignores this length, and computes the real one.
        let header = gltf::binary::Header {
            magic: *b"glTF",
            version: 2,
            length: 0,
        };
        let glb = Glb {
            header,
            json: document.to_string().into_bytes().into(),
            bin: Some(self.buffer.into()),
        };
        glb.to_vec().expect("writing to memory cannot fail")
    }
}
