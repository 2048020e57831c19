//! What is drawn of a BSP file.
//!
//! The file holds no textures, so each shader gets a plain colour, which the file's lightmaps then
//! light. The lightmaps of one model are copied into one square texture, the atlas, where each is
//! one tile.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use rapier3d::glamx::Vec3;
use xxhash_rust::xxh3::xxh3_64;

use super::geometry::FaceMesh;
use super::lumps::{BYTES_PER_PIXEL, Bsp, Face};
use super::shader::{LAVA, SLIME, Shader, WATER};
use crate::Name;
use crate::import::glb::{self, Surface};

/// The greatest width of an atlas, in pixels. A face whose lightmap does not fit is lit by its
/// vertices.
const MAX_ATLAS_SIZE: usize = 4_096;
/// The first tile of an atlas is white. Faces without a lightmap use its centre.
const WHITE_TILE: usize = 0;
const TILE_CENTRE: [f32; 2] = [0.5, 0.5];
const TRANSLUCENT_ALPHA: f32 = 0.45;

/// The stored light, out of 255, that is drawn as full white. The games also scale their stored
/// light up.
const FULL_LIGHT: f32 = 170.0;
/// The brightness of a surface without any light, which keeps the darkest corner visible.
const MIN_BRIGHTNESS: f32 = 0.25;

const LAVA_COLOR: Vec3 = Vec3::new(1.0, 0.2, 0.02);
const SLIME_COLOR: Vec3 = Vec3::new(0.2, 0.7, 0.1);
const WATER_COLOR: Vec3 = Vec3::new(0.1, 0.35, 0.7);
// Any other shader is a grey with a slight tint.
const DARKEST_GREY: f32 = 0.3;
const GREY_RANGE: f32 = 0.4;
const TINT_RANGE: f32 = 0.14;

/// The pictures of a BSP file's models. Each becomes a glTF file when a client first asks for it.
#[derive(Debug, Default)]
pub struct Pictures {
    lightmaps: Lightmaps,
    by_asset: BTreeMap<Name, CachedPicture>,
}

#[derive(Debug)]
struct CachedPicture {
    picture: Picture,
    glb: OnceLock<Arc<[u8]>>,
}

impl Pictures {
    pub(super) fn new(bsp: &Bsp<'_>) -> Self {
        let lightmaps = Lightmaps {
            bytes: bsp.lightmaps.into(),
            size: bsp.lightmap_size(),
        };
        Self {
            lightmaps,
            by_asset: BTreeMap::new(),
        }
    }

    pub(super) fn insert(&mut self, asset: Name, picture: Picture) {
        self.by_asset.insert(
            asset,
            CachedPicture {
                picture,
                glb: OnceLock::new(),
            },
        );
    }

    /// Returns the binary glTF file of a model. `asset` is the name of the model's mesh, as
    /// `mod/path`.
    pub fn get(&self, asset: &str) -> Option<Arc<[u8]>> {
        let cached = self.by_asset.get(asset)?;
        let glb = cached
            .glb
            .get_or_init(|| cached.picture.to_glb(&self.lightmaps).into());
        Some(glb.clone())
    }
}

/// All the lightmaps of a file.
#[derive(Debug, Default)]
struct Lightmaps {
    /// The pixels, one image after another.
    bytes: Vec<u8>,
    /// The width and height of one image, in pixels.
    size: usize,
}

impl Lightmaps {
    /// Lists the rows of one lightmap's pixels.
    fn rows(&self, lightmap: usize) -> impl Iterator<Item = &[u8]> {
        let row_bytes = BYTES_PER_PIXEL * self.size;
        self.bytes[lightmap * row_bytes * self.size..]
            .chunks(row_bytes)
            .take(self.size)
    }
}

/// The faces of one model.
#[derive(Debug, Default)]
pub(super) struct Picture {
    opaque: Layer,
    translucent: Layer,
    /// The atlas tile of each lightmap that the model uses, by the lightmap's index.
    lightmap_tiles: BTreeMap<usize, usize>,
}

impl Picture {
    pub(super) fn is_empty(&self) -> bool {
        self.opaque.surface.triangles.is_empty() && self.translucent.surface.triangles.is_empty()
    }

    /// Adds a face, unless its shader is not drawn. `lightmap_size` is the width of one lightmap in
    /// pixels.
    pub(super) fn add_face(&mut self, face: &Face<'_>, mesh: &FaceMesh, lightmap_size: usize) {
        if !face.shader.is_drawn() {
            return;
        }
        let lighting = self.choose_lighting(face, lightmap_size);
        let layer = if face.shader.is_translucent() {
            &mut self.translucent
        } else {
            &mut self.opaque
        };
        layer.add(mesh, color_of(&face.shader), lighting);
    }

    /// Decides how a face is lit, and gives its lightmap a tile if it has none yet.
    fn choose_lighting(&mut self, face: &Face<'_>, lightmap_size: usize) -> Lighting {
        if face.shader.is_liquid() {
            return Lighting::FullBright;
        }
        let Some(lightmap) = face.lightmap else {
            return Lighting::PerVertex;
        };
        if let Some(&tile) = self.lightmap_tiles.get(&lightmap) {
            return Lighting::Lightmap { tile };
        }
        // The tiles of lightmaps come after the white one.
        let tile = self.lightmap_tiles.len() + 1;
        let max_tiles = (MAX_ATLAS_SIZE / lightmap_size).pow(2);
        if tile >= max_tiles {
            return Lighting::PerVertex;
        }
        self.lightmap_tiles.insert(lightmap, tile);
        Lighting::Lightmap { tile }
    }

    fn to_glb(&self, lightmaps: &Lightmaps) -> Vec<u8> {
        // This is the smallest square that holds the lightmaps and the white tile.
        let tiles_across = self.lightmap_tiles.len().isqrt() + 1;
        let atlas = self.draw_atlas(lightmaps, tiles_across);
        let texture = encode_png(&atlas, tiles_across * lightmaps.size);
        let opaque = self.opaque.to_surface(1.0, tiles_across);
        let translucent = self.translucent.to_surface(TRANSLUCENT_ALPHA, tiles_across);
        glb::write(&[opaque, translucent], Some(&texture))
    }

    /// Returns the pixels of the atlas, row by row. A tile without a lightmap is white.
    fn draw_atlas(&self, lightmaps: &Lightmaps, tiles_across: usize) -> Vec<u8> {
        let width = tiles_across * lightmaps.size;
        let mut atlas = vec![u8::MAX; BYTES_PER_PIXEL * width * width];
        for (&lightmap, &tile) in &self.lightmap_tiles {
            let left = tile % tiles_across * lightmaps.size;
            let top = tile / tiles_across * lightmaps.size;
            for (row, stored_row) in lightmaps.rows(lightmap).enumerate() {
                let start = ((top + row) * width + left) * BYTES_PER_PIXEL;
                for (channel, &stored) in atlas[start..].iter_mut().zip(stored_row) {
                    *channel = (brightness(stored.into()) * 255.0) as u8;
                }
            }
        }
        atlas
    }
}

/// Where a face gets its light from.
#[derive(Clone, Copy)]
enum Lighting {
    /// The light comes from the lightmap in this tile of the atlas.
    Lightmap { tile: usize },
    /// The light is stored in the face's vertices.
    PerVertex,
    /// The face is drawn in its full colour.
    FullBright,
}

/// The faces of a model that share one material.
#[derive(Debug, Default)]
struct Layer {
    /// The surface's `uvs` are relative to each vertex's tile, because the size of the atlas is not
    /// known yet.
    surface: Surface,
    /// The atlas tile of each vertex.
    tiles: Vec<usize>,
}

impl Layer {
    fn add(&mut self, mesh: &FaceMesh, color: Vec3, lighting: Lighting) {
        let surface = &mut self.surface;
        let first_vertex = surface.vertices.len() as u32;
        surface.triangles.extend(
            mesh.triangles
                .iter()
                .map(|triangle| triangle.map(|corner| first_vertex + corner)),
        );
        for vertex in &mesh.vertices {
            let light = match lighting {
                // Squaring roughly converts sRGB to the linear values that glTF expects of vertex
                // colours.
                Lighting::PerVertex => vertex.light.map(|stored| brightness(stored).powi(2)),
                Lighting::Lightmap { .. } | Lighting::FullBright => Vec3::ONE,
            };
            surface.vertices.push(vertex.position);
            surface.vertex_colors.push(color * light);
            if let Lighting::Lightmap { tile } = lighting {
                surface
                    .uvs
                    .push([vertex.lightmap_uv.x, vertex.lightmap_uv.y]);
                self.tiles.push(tile);
            } else {
                surface.uvs.push(TILE_CENTRE);
                self.tiles.push(WHITE_TILE);
            }
        }
    }

    /// Returns the finished surface, with texture coordinates that are relative to the whole atlas.
    fn to_surface(&self, alpha: f32, tiles_across: usize) -> Surface {
        let mut uvs = Vec::with_capacity(self.tiles.len());
        for (&[u, v], &tile) in self.surface.uvs.iter().zip(&self.tiles) {
            let column = (tile % tiles_across) as f32;
            let row = (tile / tiles_across) as f32;
            uvs.push([
                (u + column) / tiles_across as f32,
                (v + row) / tiles_across as f32,
            ]);
        }
        Surface {
            vertices: self.surface.vertices.clone(),
            triangles: self.surface.triangles.clone(),
            color: [1.0, 1.0, 1.0, alpha],
            vertex_colors: self.surface.vertex_colors.clone(),
            uvs,
        }
    }
}

/// Encodes a square RGB image that is `size` pixels wide.
fn encode_png(pixels: &[u8], size: usize) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, size as u32, size as u32);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    encoder
        .write_header()
        .and_then(|mut writer| writer.write_image_data(pixels))
        .expect("the sizes agree");
    file
}

/// Converts stored light, from 0 to 255, to a fraction of white.
fn brightness(stored: f32) -> f32 {
    MIN_BRIGHTNESS + (1.0 - MIN_BRIGHTNESS) * (stored / FULL_LIGHT).min(1.0).sqrt()
}

fn color_of(shader: &Shader<'_>) -> Vec3 {
    if shader.has_any(LAVA) {
        return LAVA_COLOR;
    }
    if shader.has_any(SLIME) {
        return SLIME_COLOR;
    }
    if shader.has_any(WATER) {
        return WATER_COLOR;
    }
    // The hash of the name picks the colour, so a shader looks the same in every map.
    let [red, green, blue, grey, ..] = xxh3_64(shader.name)
        .to_le_bytes()
        .map(|byte| f32::from(byte) / 255.0);
    Vec3::new(red, green, blue) * TINT_RANGE + DARKEST_GREY + GREY_RANGE * grey
}
