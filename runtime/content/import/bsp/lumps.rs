//! The tables of a BSP file. Nothing in them is trusted: every index is checked where it is used.

use std::ops::Range;

use rapier3d::glamx::{DVec3, Vec3};

/// The units of Quake in a metre.
pub const UNITS: f32 = 32.0;

pub type Read<T> = Result<T, String>;

/// Quake's (x, y, z) as our (x, z, -y). Adding zero turns -0 into 0.
pub fn turned(quake: Vec3) -> Vec3 {
    Vec3::new(quake.x, quake.z, -quake.y) + 0.0
}

/// What differs between the formats: the lengths of some records, and where in them a field lies.
struct Layout {
    side: usize,
    vertex: usize,
    face: usize,
    vertex_color: usize,
    face_lightmap: usize,
    lightmap_pixels: usize,
}

const IBSP: Layout =
    Layout { side: 8, vertex: 44, face: 104, vertex_color: 40, face_lightmap: 28, lightmap_pixels: 128 };
const FBSP: Layout =
    Layout { side: 12, vertex: 80, face: 148, vertex_color: 64, face_lightmap: 36, lightmap_pixels: 512 };

#[derive(Clone, Copy)]
struct Record<'a>(&'a [u8]);

impl Record<'_> {
    fn word(self, at: usize) -> [u8; 4] {
        self.0[at..at + 4].try_into().expect("it has four bytes")
    }

    fn flags(self, at: usize) -> u32 {
        u32::from_le_bytes(self.word(at))
    }

    /// A negative index becomes one that is too large.
    fn index(self, at: usize) -> usize {
        self.flags(at) as usize
    }

    fn range(self, at: usize) -> Range<usize> {
        self.index(at)..self.index(at).saturating_add(self.index(at + 4))
    }

    fn number(self, at: usize) -> f32 {
        f32::from_le_bytes(self.word(at))
    }

    fn vector(self, at: usize) -> Vec3 {
        turned(Vec3::new(self.number(at), self.number(at + 4), self.number(at + 8)))
    }
}

#[derive(Clone, Copy)]
struct Table<'a> {
    name: &'static str,
    bytes: &'a [u8],
    record: usize,
}

impl<'a> Table<'a> {
    fn get(self, index: usize) -> Read<Record<'a>> {
        let found = self.bytes.chunks_exact(self.record).nth(index).map(Record);
        found.ok_or_else(|| format!("it names {} {index}, and has only {}", self.name, self.bytes.len() / self.record))
    }
}

pub struct Shader<'a> {
    pub name: &'a [u8],
    pub flags: u32,
    pub contents: u32,
}

pub struct Model {
    pub bounds: (Vec3, Vec3),
    pub faces: Range<usize>,
    pub brushes: Range<usize>,
}

pub struct Face<'a> {
    pub shader: Shader<'a>,
    pub form: Form,
    pub vertices: Range<usize>,
    pub lightmap: Option<usize>,
}

pub enum Form {
    /// Its places in the table of indices.
    Triangles(Range<usize>),
    /// The columns and rows of its control points.
    Patch(usize, usize),
    Other,
}

#[derive(Clone, Copy, Default)]
pub struct Vertex {
    pub position: Vec3,
    /// Its place in its lightmap, in `x` and `y`.
    pub texel: Vec3,
    /// From 0 to 255.
    pub light: Vec3,
}

pub struct Bsp<'a> {
    layout: &'static Layout,
    pub entities: &'a [u8],
    pub lightmaps: &'a [u8],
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
    pub fn read(bytes: &'a [u8]) -> Read<Self> {
        let header = Record(bytes.get(..8 + 17 * 8).ok_or("it is cut short inside its header")?);
        let layout = match (&header.word(0), header.flags(4)) {
            (b"IBSP", 46) => &IBSP,
            (b"FBSP", 1) => &FBSP,
            (magic, version) => {
                let found = magic.escape_ascii();
                return Err(format!("expected the format IBSP 46 or FBSP 1, found `{found}` {version}"));
            }
        };
        let lump = |number: usize, name: &str| {
            let found = bytes.get(header.range(8 + number * 8));
            found.ok_or_else(|| format!("its {name} table lies past its end, so it is cut short or damaged"))
        };
        let table = |number, name, record| match lump(number, name)? {
            bytes if bytes.len().is_multiple_of(record) => Ok(Table { name, bytes, record }),
            _ => Err(format!("its {name} table ends in the middle of a record")),
        };
        // The tables that are of no use here still show whether the file is whole.
        [(3, "node"), (4, "leaf"), (15, "light grid"), (16, "visibility")]
            .into_iter()
            .try_for_each(|(number, name)| lump(number, name).map(drop))?;
        Ok(Self {
            layout,
            entities: lump(0, "entity")?,
            shaders: table(1, "shader", 72)?,
            planes: table(2, "plane", 16)?,
            models: table(7, "model", 40)?,
            brushes: table(8, "brush", 12)?,
            sides: table(9, "brush side", layout.side)?,
            vertices: table(10, "vertex", layout.vertex)?,
            indices: table(11, "index", 4)?,
            faces: table(13, "face", layout.face)?,
            lightmaps: lump(14, "lightmap")?,
        })
    }

    /// The width and height of one lightmap.
    pub fn lightmap_pixels(&self) -> usize {
        self.layout.lightmap_pixels
    }

    fn shader(&self, index: usize) -> Read<Shader<'a>> {
        let record = self.shaders.get(index)?;
        let name = record.0[..64].split(|&byte| byte == 0).next().unwrap_or_default();
        Ok(Shader { name, flags: record.flags(64), contents: record.flags(68) })
    }

    pub fn model(&self, index: usize) -> Read<Model> {
        let record = self.models.get(index)?;
        let (a, b) = (record.vector(0) / UNITS, record.vector(12) / UNITS);
        Ok(Model { bounds: (a.min(b), a.max(b)), faces: record.range(24), brushes: record.range(32) })
    }

    /// A brush's contents, and its places in the table of sides.
    pub fn brush(&self, index: usize) -> Read<(u32, Range<usize>)> {
        let record = self.brushes.get(index)?;
        Ok((self.shader(record.index(8))?.contents, record.range(0)))
    }

    /// The outward normal of a brush's side, and its distance from the origin in metres.
    pub fn side(&self, index: usize) -> Read<(DVec3, f64)> {
        let number = self.sides.get(index)?.index(0);
        let record = self.planes.get(number)?;
        let (normal, distance) = (record.vector(0), record.number(12) / UNITS);
        let is_sound = (normal.length() - 1.0).abs() < 0.01 && distance.is_finite();
        is_sound.then(|| (normal.as_dvec3(), distance.into())).ok_or_else(|| format!("plane {number} is damaged"))
    }

    pub fn face(&self, index: usize) -> Read<Face<'a>> {
        let (record, end) = (self.faces.get(index)?, self.layout.face);
        let form = match record.index(8) {
            1 | 3 => Form::Triangles(record.range(20)),
            2 => Form::Patch(record.index(end - 8), record.index(end - 4)),
            _ => Form::Other,
        };
        let lightmaps = self.lightmaps.len() / (3 * self.lightmap_pixels().pow(2));
        let lightmap = Some(record.index(self.layout.face_lightmap)).filter(|&number| number < lightmaps);
        Ok(Face { shader: self.shader(record.index(0))?, form, vertices: record.range(12), lightmap })
    }

    pub fn vertex(&self, index: usize) -> Read<Vertex> {
        let record = self.vertices.get(index)?;
        let [red, green, blue, _] = record.word(self.layout.vertex_color).map(f32::from);
        // Faces without a lightmap have any bits there.
        let texel = Vec3::new(record.number(20), record.number(24), 0.0)
            .map(|part| if part.is_nan() { 0.0 } else { part.clamp(0.0, 1.0) });
        Ok(Vertex { position: record.vector(0) / UNITS, texel, light: Vec3::new(red, green, blue) })
    }

    pub fn index(&self, index: usize) -> Read<usize> {
        Ok(self.indices.get(index)?.index(0))
    }
}
