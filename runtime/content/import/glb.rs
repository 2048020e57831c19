//! Writing generated geometry as a binary glTF file.

use gltf::Glb;
use gltf::json::accessor::{FLOAT, UNSIGNED_INT};
use rapier3d::glamx::Vec3;
use serde_json::{Value, json};

use crate::mesh::bounds;

/// Two-sided triangles of one material.
#[derive(Debug, Default)]
pub struct Surface {
    pub vertices: Vec<Vec3>,
    pub triangles: Vec<[u32; 3]>,
    /// Linear red, green and blue, and alpha.
    pub color: [f32; 4],
    /// For each vertex, or for none: a colour, and a place in the texture.
    pub tints: Vec<Vec3>,
    pub texels: Vec<[f32; 2]>,
}

#[derive(Default)]
struct Buffer {
    bytes: Vec<u8>,
    views: Vec<Value>,
    accessors: Vec<Value>,
}

impl Buffer {
    fn view(&mut self, bytes: impl Iterator<Item = u8>) -> usize {
        let start = self.bytes.len();
        self.bytes.extend(bytes);
        self.views.push(json!({ "buffer": 0, "byteOffset": start, "byteLength": self.bytes.len() - start }));
        self.views.len() - 1
    }

    fn accessor(&mut self, component: u32, kind: &str, count: usize, words: impl Iterator<Item = [u8; 4]>) -> usize {
        let view = self.view(words.flatten());
        self.accessors.push(json!({ "bufferView": view, "componentType": component, "type": kind, "count": count }));
        self.accessors.len() - 1
    }

    fn vectors(&mut self, vectors: &[Vec3]) -> usize {
        let at =
            self.accessor(FLOAT, "VEC3", vectors.len(), vectors.iter().flat_map(Vec3::to_array).map(f32::to_le_bytes));
        let (min, max) = bounds(vectors);
        (self.accessors[at]["min"], self.accessors[at]["max"]) = (json!(min.to_array()), json!(max.to_array()));
        at
    }
}

/// The file. Surfaces with `texels` get the PNG image `texture`.
pub fn write(surfaces: &[Surface], texture: Option<&[u8]>) -> Vec<u8> {
    let (mut buffer, mut primitives, mut materials) = (Buffer::default(), Vec::new(), Vec::new());
    for Surface { vertices, triangles, color, tints, texels } in surfaces.iter().filter(|it| !it.triangles.is_empty()) {
        let mut attributes = json!({ "POSITION": buffer.vectors(vertices) });
        let corners = triangles.iter().flatten().map(|index| index.to_le_bytes());
        let indices = buffer.accessor(UNSIGNED_INT, "SCALAR", triangles.len() * 3, corners);
        let mut look = json!({ "baseColorFactor": color, "metallicFactor": 0 });
        if !tints.is_empty() {
            attributes["COLOR_0"] = buffer.vectors(tints).into();
        }
        if !texels.is_empty() && texture.is_some() {
            let numbers = texels.iter().flatten().map(|number| number.to_le_bytes());
            attributes["TEXCOORD_0"] = buffer.accessor(FLOAT, "VEC2", texels.len(), numbers).into();
            look["baseColorTexture"] = json!({ "index": 0 });
        }
        primitives.push(json!({ "attributes": attributes, "indices": indices, "material": materials.len() }));
        let alpha = if color[3] < 1.0 { "BLEND" } else { "OPAQUE" };
        materials.push(json!({ "doubleSided": true, "alphaMode": alpha, "pbrMetallicRoughness": look }));
    }
    let image = texture.map(|png| buffer.view(png.iter().copied()));
    let mut document = json!({
        "asset": { "version": "2.0", "generator": "Modloom" },
        "scene": 0, "scenes": [{ "nodes": [0] }], "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": primitives }], "materials": materials,
        "accessors": buffer.accessors, "bufferViews": buffer.views, "buffers": [{ "byteLength": buffer.bytes.len() }]
    });
    if let Some(view) = image {
        // Mipmaps would blend neighbours in an atlas.
        let linear = gltf::json::texture::LINEAR;
        document["images"] = json!([{ "bufferView": view, "mimeType": "image/png" }]);
        document["samplers"] = json!([{ "minFilter": linear, "magFilter": linear }]);
        document["textures"] = json!([{ "source": 0, "sampler": 0 }]);
    }
    // The writer works out the length for itself.
    let header = gltf::binary::Header { magic: *b"glTF", version: 2, length: 0 };
    let glb = Glb { header, json: document.to_string().into_bytes().into(), bin: Some(buffer.bytes.into()) };
    glb.to_vec().expect("writing to memory cannot fail")
}
