//! What is drawn of a BSP file. Its textures are not in it, so each shader gets a colour, under the file's own light.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use rapier3d::glamx::Vec3;

use super::geometry::{LAVA, SLIME, SOLID, WATER};
use super::lumps::{Bsp, Face, Shader, Vertex};
use crate::Name;
use crate::import::glb::{self, Surface};

/// The bits of a shader's flags, and one of its contents.
const SKY: u32 = 4;
const NO_DRAW: u32 = 0x80;
const TRANSLUCENT: u32 = 0x2000_0000;
/// The most pixels across the texture that holds a model's lightmaps. Faces past that are lit by their vertices.
const ATLAS_PIXELS: usize = 4_096;

/// The faces of one model.
#[derive(Debug, Default)]
pub struct Picture {
    /// The opaque ones, and the translucent.
    surfaces: [Surface; 2],
    /// For each of their vertices, its tile in the texture. Tile 0 is white.
    tiles: [Vec<usize>; 2],
    /// The lightmaps that it uses, each with its tile.
    lightmaps: BTreeMap<usize, usize>,
}

impl Picture {
    pub fn is_empty(&self) -> bool {
        self.surfaces.iter().all(|surface| surface.triangles.is_empty())
    }

    pub(super) fn add(&mut self, bsp: &Bsp<'_>, face: &Face<'_>, vertices: &[Vertex], triangles: &[[u32; 3]]) {
        let Shader { flags, contents, .. } = face.shader;
        let is_liquid = contents & (LAVA | SLIME | WATER) != 0;
        // Flames, beams and decals are nothing but their textures.
        if flags & (SKY | NO_DRAW) != 0 || (contents & TRANSLUCENT != 0 && contents & SOLID == 0 && !is_liquid) {
            return;
        }
        let next = self.lightmaps.len() + 1;
        let has_room =
            |map: &usize| next < (ATLAS_PIXELS / bsp.lightmap_pixels()).pow(2) || self.lightmaps.contains_key(map);
        let tile = face
            .lightmap
            .filter(|_| !is_liquid)
            .filter(has_room)
            .map_or(0, |map| *self.lightmaps.entry(map).or_insert(next));
        let layer = usize::from(contents & (TRANSLUCENT | WATER | SLIME) != 0 && contents & LAVA == 0);
        let (surface, color) = (&mut self.surfaces[layer], color_of(&face.shader));
        let first = surface.vertices.len() as u32;
        surface.triangles.extend(triangles.iter().map(|triangle| triangle.map(|corner| first + corner)));
        for vertex in vertices {
            let light =
                if tile > 0 || is_liquid { Vec3::ONE } else { vertex.light.map(|light| brighten(light).powi(2)) };
            surface.vertices.push(vertex.position);
            surface.tints.push(color * light);
            surface.texels.push(if tile > 0 { [vertex.texel.x, vertex.texel.y] } else { [0.5; 2] });
            self.tiles[layer].push(tile);
        }
    }

    fn to_glb(&self, lightmaps: &[u8], pixels: usize) -> Vec<u8> {
        let across = self.lightmaps.len().isqrt() + 1;
        let (line, width) = (3 * pixels, across * pixels);
        let mut image = vec![u8::MAX; 3 * width * width];
        for (&map, &tile) in &self.lightmaps {
            for (row, source) in lightmaps[map * line * pixels..].chunks(line).take(pixels).enumerate() {
                let start = (tile / across * pixels + row) * 3 * width + tile % across * line;
                image[start..]
                    .iter_mut()
                    .zip(source)
                    .for_each(|(to, &from)| *to = (brighten(from.into()) * 255.0) as u8);
            }
        }
        let mut texture = Vec::new();
        let mut encoder = png::Encoder::new(&mut texture, width as u32, width as u32);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::Fast);
        encoder.write_header().and_then(|mut writer| writer.write_image_data(&image)).expect("the sizes agree");

        let placed = |layer: usize| {
            let Surface { vertices, triangles, tints, texels, .. } = &self.surfaces[layer];
            let in_atlas =
                |([u, v], tile): (&[f32; 2], &usize)| [u + (tile % across) as f32, v + (tile / across) as f32];
            Surface {
                vertices: vertices.clone(),
                triangles: triangles.clone(),
                color: [1.0, 1.0, 1.0, [1.0, 0.45][layer]],
                tints: tints.clone(),
                texels: texels
                    .iter()
                    .zip(&self.tiles[layer])
                    .map(|it| in_atlas(it).map(|part| part / across as f32))
                    .collect(),
            }
        };
        glb::write(&[placed(0), placed(1)], Some(&texture))
    }
}

/// Stored light, from 0 to 255, as a share of white. The games scale it up, and the darkest corner stays readable here.
fn brighten(stored: f32) -> f32 {
    0.25 + 0.75 * (stored / 170.0).min(1.0).sqrt()
}

fn color_of(shader: &Shader<'_>) -> Vec3 {
    let [red, green, blue, shade, ..] =
        xxhash_rust::xxh3::xxh3_64(shader.name).to_le_bytes().map(|byte| f32::from(byte) / 255.0);
    match shader.contents {
        contents if contents & LAVA != 0 => Vec3::new(1.0, 0.2, 0.02),
        contents if contents & SLIME != 0 => Vec3::new(0.2, 0.7, 0.1),
        contents if contents & WATER != 0 => Vec3::new(0.1, 0.35, 0.7),
        _ => Vec3::new(red, green, blue) * 0.14 + 0.3 + 0.4 * shade,
    }
}

/// The pictures of a BSP file's models. Each becomes a glTF file when a client first asks for it.
#[derive(Debug, Default)]
pub struct Pictures {
    lightmaps: Vec<u8>,
    pixels: usize,
    by_asset: BTreeMap<Name, (Picture, Glb)>,
}

impl Pictures {
    pub(super) fn new(bsp: &Bsp<'_>) -> Self {
        Self { lightmaps: bsp.lightmaps.into(), pixels: bsp.lightmap_pixels(), by_asset: BTreeMap::new() }
    }

    pub(super) fn insert(&mut self, asset: Name, picture: Picture) {
        self.by_asset.insert(asset, (picture, OnceLock::new()));
    }

    /// The glTF file at `mod/path`.
    pub fn get(&self, asset: &str) -> Option<Arc<[u8]>> {
        let (picture, file) = self.by_asset.get(asset)?;
        Some(file.get_or_init(|| picture.to_glb(&self.lightmaps, self.pixels).into()).clone())
    }
}

/// A picture as a file, once it has been asked for.
type Glb = OnceLock<Arc<[u8]>>;
