//! The tables of a BSP file, which Quake calls lumps. Nothing in them is trusted: every index is
//! checked on use.

use std::ops::Range;

use rapier3d::glamx::{DVec3, Vec3};

use super::shader::Shader;

/// How many of Quake's units make a metre.
pub(super) const UNITS_PER_METRE: f32 = 32.0;
/// A lightmap's pixel has one byte each for red, green and blue.
pub(super) const BYTES_PER_PIXEL: usize = 3;

// The header holds the magic, the version and a directory. A directory entry is the offset and the
// length of a lump.
const MAGIC_OFFSET: usize = 0;
const VERSION_OFFSET: usize = 4;
const DIRECTORY_OFFSET: usize = 8;
const DIRECTORY_ENTRY_BYTES: usize = 8;
const LUMP_COUNT: usize = 17;
const HEADER_BYTES: usize = DIRECTORY_OFFSET + LUMP_COUNT * DIRECTORY_ENTRY_BYTES;

// These records have the same size in both formats.
const SHADER_BYTES: usize = 72;
const PLANE_BYTES: usize = 16;
const MODEL_BYTES: usize = 40;
const BRUSH_BYTES: usize = 12;
const INDEX_BYTES: usize = 4;

/// How far the length of a plane's normal may be from 1.
const NORMAL_TOLERANCE: f32 = 0.01;

/// Converts Quake's (x, y, z) to our (x, z, -y).
pub(super) fn from_quake_axes(quake: Vec3) -> Vec3 {
    // Adding zero turns -0 into 0.
    Vec3::new(quake.x, quake.z, -quake.y) + 0.0
}

/// Returns the bytes before the first NUL, or all of them if there is none.
pub(super) fn until_nul(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == 0).next().unwrap_or_default()
}

/// The sizes and offsets that differ between the two formats.
struct Layout {
    side_bytes: usize,
    vertex_bytes: usize,
    face_bytes: usize,
    vertex_color_offset: usize,
    face_lightmap_offset: usize,
    /// The width and height of one lightmap, in pixels.
    lightmap_size: usize,
}

const IBSP: Layout = Layout {
    side_bytes: 8,
    vertex_bytes: 44,
    face_bytes: 104,
    vertex_color_offset: 40,
    face_lightmap_offset: 28,
    lightmap_size: 128,
};

const FBSP: Layout = Layout {
    side_bytes: 12,
    vertex_bytes: 80,
    face_bytes: 148,
    vertex_color_offset: 64,
    face_lightmap_offset: 36,
    lightmap_size: 512,
};

/// The bytes of the header or of one record. Its methods read little-endian fields at byte offsets.
#[derive(Clone, Copy)]
struct Record<'a>(&'a [u8]);

impl Record<'_> {
    fn word_at(self, offset: usize) -> [u8; 4] {
        self.0[offset..offset + 4]
            .try_into()
            .expect("it has four bytes")
    }

    fn u32_at(self, offset: usize) -> u32 {
        u32::from_le_bytes(self.word_at(offset))
    }

    fn f32_at(self, offset: usize) -> f32 {
        f32::from_le_bytes(self.word_at(offset))
    }

    /// Reads an index or a count. A negative one becomes too large, so that it fails the check on
    /// its use.
    fn usize_at(self, offset: usize) -> usize {
        self.u32_at(offset) as usize
    }

    /// Reads a range that is stored as its start and its length.
    fn range_at(self, offset: usize) -> Range<usize> {
        let start = self.usize_at(offset);
        let length = self.usize_at(offset + 4);
        start..start.saturating_add(length)
    }

    /// Reads a vector and converts it to our axes. It stays in Quake's units.
    fn vector_at(self, offset: usize) -> Vec3 {
        from_quake_axes(Vec3::new(
            self.f32_at(offset),
            self.f32_at(offset + 4),
            self.f32_at(offset + 8),
        ))
    }
}

/// A lump that holds records of one size.
#[derive(Clone, Copy)]
struct Table<'a> {
    /// What error messages call one record.
    name: &'static str,
    bytes: &'a [u8],
    record_bytes: usize,
}

impl<'a> Table<'a> {
    fn get(self, index: usize) -> Result<Record<'a>, String> {
        match self.bytes.chunks_exact(self.record_bytes).nth(index) {
            Some(bytes) => Ok(Record(bytes)),
            None => {
                let count = self.bytes.len() / self.record_bytes;
                Err(format!(
                    "it names {} {index}, and has only {count}",
                    self.name
                ))
            }
        }
    }
}

/// The lumps that we look at. Each one's value is its place in the header's directory.
#[derive(Clone, Copy)]
enum Lump {
    Entities = 0,
    Shaders = 1,
    Planes = 2,
    Nodes = 3,
    Leaves = 4,
    Models = 7,
    Brushes = 8,
    BrushSides = 9,
    Vertices = 10,
    Indices = 11,
    Faces = 13,
    Lightmaps = 14,
    LightGrid = 15,
    Visibility = 16,
}

/// Finds the lumps of a file through its header.
struct Directory<'a> {
    header: Record<'a>,
    file: &'a [u8],
}

impl<'a> Directory<'a> {
    fn lump(&self, lump: Lump, name: &str) -> Result<&'a [u8], String> {
        let range = self
            .header
            .range_at(DIRECTORY_OFFSET + lump as usize * DIRECTORY_ENTRY_BYTES);
        self.file.get(range).ok_or_else(|| {
            format!("its {name} table lies past its end, so it is cut short or damaged")
        })
    }

    fn table(
        &self,
        lump: Lump,
        name: &'static str,
        record_bytes: usize,
    ) -> Result<Table<'a>, String> {
        let bytes = self.lump(lump, name)?;
        if !bytes.len().is_multiple_of(record_bytes) {
            return Err(format!("its {name} table ends in the middle of a record"));
        }
        Ok(Table {
            name,
            bytes,
            record_bytes,
        })
    }
}

/// A box along the axes, in metres.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub(super) min: Vec3,
    pub(super) max: Vec3,
}

/// A group of brushes and faces. Model 0 is the world, and the others belong to entities such as
/// doors and triggers.
pub(super) struct Model {
    pub(super) bounds: Bounds,
    /// The model's range in the table of faces.
    pub(super) faces: Range<usize>,
    /// The model's range in the table of brushes.
    pub(super) brushes: Range<usize>,
}

/// A convex solid: the space behind the planes of all its sides.
pub(super) struct Brush<'a> {
    pub(super) shader: Shader<'a>,
    /// The brush's range in the table of sides.
    pub(super) sides: Range<usize>,
}

/// The plane of one side of a brush.
#[derive(Clone, Copy)]
pub(super) struct Plane {
    /// The normal points out of the brush.
    pub(super) normal: DVec3,
    /// The plane's distance from the origin, in metres.
    pub(super) distance: f64,
}

/// A surface that the game draws.
pub(super) struct Face<'a> {
    pub(super) shader: Shader<'a>,
    pub(super) kind: FaceKind,
    /// The face's range in the table of vertices.
    pub(super) vertices: Range<usize>,
    /// The index of the face's lightmap, if the file has that lightmap.
    pub(super) lightmap: Option<usize>,
}

pub(super) enum FaceKind {
    /// The face is made of triangles, whose corners are this range in the table of indices.
    Triangles { indices: Range<usize> },
    /// The face is a curved surface, and its vertices are a grid of control points.
    Patch { columns: usize, rows: usize },
    /// The face has no triangles. It may be a lens flare, for example.
    Other,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Vertex {
    /// The position is in metres, on our axes.
    pub(super) position: Vec3,
    /// The vertex's place in its lightmap is in `x` and `y`, from 0 to 1.
    pub(super) lightmap_uv: Vec3,
    /// The light at the vertex is red, green and blue, from 0 to 255.
    pub(super) light: Vec3,
}

/// A BSP file whose header has been checked. Its records are decoded on demand.
pub(super) struct Bsp<'a> {
    layout: &'static Layout,
    /// The text of the entity table.
    pub(super) entities: &'a [u8],
    /// The pixels of all lightmaps, one image after another.
    pub(super) lightmaps: &'a [u8],
    shaders: Table<'a>,
    planes: Table<'a>,
    models: Table<'a>,
    brushes: Table<'a>,
    sides: Table<'a>,
    vertices: Table<'a>,
    indices: Table<'a>,
    faces: Table<'a>,
}

impl<'a> Bsp<'a> {
    pub(super) fn read(file: &'a [u8]) -> Result<Self, String> {
        let header = Record(
            file.get(..HEADER_BYTES)
                .ok_or("it is cut short inside its header")?,
        );
        let layout = match (&header.word_at(MAGIC_OFFSET), header.u32_at(VERSION_OFFSET)) {
            (b"IBSP", 46) => &IBSP,
            (b"FBSP", 1) => &FBSP,
            (magic, version) => {
                let found = magic.escape_ascii();
                return Err(format!(
                    "expected the format IBSP 46 or FBSP 1, found `{found}` {version}"
                ));
            }
        };
        let directory = Directory { header, file };
        // We do not use these four lumps, but they still show whether the file is complete.
        directory.lump(Lump::Nodes, "node")?;
        directory.lump(Lump::Leaves, "leaf")?;
        directory.lump(Lump::LightGrid, "light grid")?;
        directory.lump(Lump::Visibility, "visibility")?;
        Ok(Self {
            layout,
            entities: directory.lump(Lump::Entities, "entity")?,
            shaders: directory.table(Lump::Shaders, "shader", SHADER_BYTES)?,
            planes: directory.table(Lump::Planes, "plane", PLANE_BYTES)?,
            models: directory.table(Lump::Models, "model", MODEL_BYTES)?,
            brushes: directory.table(Lump::Brushes, "brush", BRUSH_BYTES)?,
            sides: directory.table(Lump::BrushSides, "brush side", layout.side_bytes)?,
            vertices: directory.table(Lump::Vertices, "vertex", layout.vertex_bytes)?,
            indices: directory.table(Lump::Indices, "index", INDEX_BYTES)?,
            faces: directory.table(Lump::Faces, "face", layout.face_bytes)?,
            lightmaps: directory.lump(Lump::Lightmaps, "lightmap")?,
        })
    }

    /// The width and height of one lightmap, in pixels.
    pub(super) fn lightmap_size(&self) -> usize {
        self.layout.lightmap_size
    }

    fn lightmap_count(&self) -> usize {
        self.lightmaps.len() / (BYTES_PER_PIXEL * self.lightmap_size().pow(2))
    }

    fn shader(&self, index: usize) -> Result<Shader<'a>, String> {
        const NAME_BYTES: usize = 64;
        const SURFACE_FLAGS_OFFSET: usize = 64;
        const CONTENTS_OFFSET: usize = 68;

        let record = self.shaders.get(index)?;
        Ok(Shader {
            name: until_nul(&record.0[..NAME_BYTES]),
            surface_flags: record.u32_at(SURFACE_FLAGS_OFFSET),
            contents: record.u32_at(CONTENTS_OFFSET),
        })
    }

    pub(super) fn model(&self, index: usize) -> Result<Model, String> {
        const MIN_OFFSET: usize = 0;
        const MAX_OFFSET: usize = 12;
        const FACES_OFFSET: usize = 24;
        const BRUSHES_OFFSET: usize = 32;

        let record = self.models.get(index)?;
        // The change of axes negates one coordinate, so the two corners have to be sorted again.
        let a = record.vector_at(MIN_OFFSET) / UNITS_PER_METRE;
        let b = record.vector_at(MAX_OFFSET) / UNITS_PER_METRE;
        Ok(Model {
            bounds: Bounds {
                min: a.min(b),
                max: a.max(b),
            },
            faces: record.range_at(FACES_OFFSET),
            brushes: record.range_at(BRUSHES_OFFSET),
        })
    }

    pub(super) fn brush(&self, index: usize) -> Result<Brush<'a>, String> {
        const SIDES_OFFSET: usize = 0;
        const SHADER_OFFSET: usize = 8;

        let record = self.brushes.get(index)?;
        Ok(Brush {
            shader: self.shader(record.usize_at(SHADER_OFFSET))?,
            sides: record.range_at(SIDES_OFFSET),
        })
    }

    /// Returns the plane of an entry in the table of brush sides.
    pub(super) fn side_plane(&self, side_index: usize) -> Result<Plane, String> {
        const SIDE_PLANE_OFFSET: usize = 0;
        const NORMAL_OFFSET: usize = 0;
        const DISTANCE_OFFSET: usize = 12;

        let plane_index = self.sides.get(side_index)?.usize_at(SIDE_PLANE_OFFSET);
        let record = self.planes.get(plane_index)?;
        let normal = record.vector_at(NORMAL_OFFSET);
        let distance = record.f32_at(DISTANCE_OFFSET) / UNITS_PER_METRE;
        let is_valid = (normal.length() - 1.0).abs() < NORMAL_TOLERANCE && distance.is_finite();
        if !is_valid {
            return Err(format!("plane {plane_index} is damaged"));
        }
        Ok(Plane {
            normal: normal.as_dvec3(),
            distance: distance.into(),
        })
    }

    pub(super) fn face(&self, index: usize) -> Result<Face<'a>, String> {
        const SHADER_OFFSET: usize = 0;
        const TYPE_OFFSET: usize = 8;
        const VERTICES_OFFSET: usize = 12;
        const INDICES_OFFSET: usize = 20;

        const TYPE_POLYGON: u32 = 1;
        const TYPE_PATCH: u32 = 2;
        const TYPE_MESH: u32 = 3;

        let record = self.faces.get(index)?;
        let kind = match record.u32_at(TYPE_OFFSET) {
            TYPE_POLYGON | TYPE_MESH => FaceKind::Triangles {
                indices: record.range_at(INDICES_OFFSET),
            },
            // In both formats, the size of a patch is the last two fields of the record.
            TYPE_PATCH => FaceKind::Patch {
                columns: record.usize_at(self.layout.face_bytes - 8),
                rows: record.usize_at(self.layout.face_bytes - 4),
            },
            _ => FaceKind::Other,
        };
        let lightmap = record.usize_at(self.layout.face_lightmap_offset);
        Ok(Face {
            shader: self.shader(record.usize_at(SHADER_OFFSET))?,
            kind,
            vertices: record.range_at(VERTICES_OFFSET),
            lightmap: if lightmap < self.lightmap_count() {
                Some(lightmap)
            } else {
                None
            },
        })
    }

    pub(super) fn vertex(&self, index: usize) -> Result<Vertex, String> {
        const POSITION_OFFSET: usize = 0;
        const LIGHTMAP_U_OFFSET: usize = 20;
        const LIGHTMAP_V_OFFSET: usize = 24;

        let record = self.vertices.get(index)?;
        let u = clamp_lightmap_coordinate(record.f32_at(LIGHTMAP_U_OFFSET));
        let v = clamp_lightmap_coordinate(record.f32_at(LIGHTMAP_V_OFFSET));
        let [red, green, blue, _alpha] = record
            .word_at(self.layout.vertex_color_offset)
            .map(f32::from);
        Ok(Vertex {
            position: record.vector_at(POSITION_OFFSET) / UNITS_PER_METRE,
            lightmap_uv: Vec3::new(u, v, 0.0),
            light: Vec3::new(red, green, blue),
        })
    }

    /// Returns an entry of the table of indices. It counts from the first vertex of the face that
    /// uses it.
    pub(super) fn vertex_index(&self, index: usize) -> Result<usize, String> {
        Ok(self.indices.get(index)?.usize_at(0))
    }
}

/// Brings a coordinate into the range from 0 to 1. In a face without a lightmap, the file may hold
/// any bits there.
fn clamp_lightmap_coordinate(coordinate: f32) -> f32 {
    if coordinate.is_nan() {
        0.0
    } else {
        coordinate.clamp(0.0, 1.0)
    }
}
