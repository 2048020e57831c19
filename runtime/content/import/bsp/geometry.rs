//! The triangles of a BSP model: its brushes and patches for collision, and its faces for the
//! picture.

use std::ops::Range;

use rapier3d::glamx::{Vec3, Vec4};

use super::lumps::{Bounds, Bsp, Face, FaceKind, Model, Plane, Vertex};
use super::picture::Picture;
use super::shader::{LAVA, PLAYER_CLIP, SLIME, SOLID, Shader};
use super::{brush, patch};
use crate::limits;
use crate::mesh::bounds;

/// The most work that one file may cause, where one unit is about one test against a plane.
///
/// The file's size does not limit the work, because its records can refer to the same records many
/// times.
const WORK_LIMIT: usize = 25 * limits::TRIANGLES;
const WORK_PER_SIDE: usize = 50;
const WORK_PER_VERTEX: usize = 10;
const WORK_PER_INDEX: usize = 8;
const WORK_PER_CONTROL_POINT: usize = 1_000;

/// The fewest planes that can enclose a solid.
const MIN_HULL_PLANES: usize = 4;
/// A collision triangle is left out unless twice its area is more than this, in square metres.
const MIN_DOUBLE_AREA: f32 = 1e-5;

/// Everything that is built from one model.
#[derive(Default)]
pub(super) struct Geometry {
    /// The triangles that stop everything.
    pub(super) solid: Collision,
    /// The triangles of player clip, which does not stop shots.
    pub(super) clip: Collision,
    pub(super) picture: Picture,
    pub(super) pools: Vec<Pool>,
}

impl Geometry {
    /// Returns the collision mesh to which a brush or patch with this shader belongs, if it blocks
    /// at all.
    fn collision_for(&mut self, shader: &Shader<'_>) -> Option<&mut Collision> {
        if shader.has_any(SOLID) {
            Some(&mut self.solid)
        } else if shader.has_any(PLAYER_CLIP) {
            Some(&mut self.clip)
        } else {
            None
        }
    }
}

/// A brush of lava or slime.
pub(super) struct Pool {
    pub(super) liquid: Liquid,
    pub(super) bounds: Bounds,
}

pub(super) enum Liquid {
    Lava,
    Slime,
}

/// The triangles of one face.
#[derive(Default)]
pub(super) struct FaceMesh {
    pub(super) vertices: Vec<Vertex>,
    pub(super) triangles: Vec<[u32; 3]>,
}

/// Triangles that block movement.
#[derive(Default)]
pub(super) struct Collision {
    pub(super) vertices: Vec<Vec3>,
    pub(super) triangles: Vec<[u32; 3]>,
    /// The planes of each brush, with the distance in `w`. They tell whether a point is inside a
    /// solid.
    pub(super) hulls: Vec<Vec<Vec4>>,
}

impl Collision {
    fn add_brush(&mut self, planes: &[Plane], polygons: &[Vec<Vec3>]) {
        for corners in polygons {
            if corners.len() >= 3 {
                let fan = (2..corners.len() as u32).map(|last| [0, last - 1, last]);
                self.add_triangles(corners.iter().copied(), fan);
            }
        }
        if planes.len() >= MIN_HULL_PLANES {
            let hull = planes
                .iter()
                .map(|plane| plane.normal.as_vec3().extend(plane.distance as f32));
            self.hulls.push(hull.collect());
        }
    }

    /// Adds triangles whose corners are indices into `vertices`. Those without an area are left
    /// out.
    fn add_triangles(
        &mut self,
        vertices: impl Iterator<Item = Vec3>,
        triangles: impl Iterator<Item = [u32; 3]>,
    ) {
        let first_vertex = self.vertices.len() as u32;
        self.vertices.extend(vertices);
        for triangle in triangles {
            let triangle = triangle.map(|corner| corner + first_vertex);
            let [a, b, c] = triangle.map(|corner| self.vertices[corner as usize]);
            if (b - a).cross(c - a).length() > MIN_DOUBLE_AREA {
                self.triangles.push(triangle);
            }
        }
    }
}

/// Builds the models of one file, which share one [`WORK_LIMIT`].
pub(super) struct GeometryBuilder<'a> {
    bsp: &'a Bsp<'a>,
    work_done: usize,
}

impl<'a> GeometryBuilder<'a> {
    pub(super) fn new(bsp: &'a Bsp<'a>) -> Self {
        Self { bsp, work_done: 0 }
    }

    pub(super) fn build(&mut self, model: &Model) -> Result<Geometry, String> {
        let mut geometry = Geometry::default();
        for index in model.brushes.clone() {
            self.add_brush(index, &mut geometry)
                .map_err(|cause| format!("brush {index}: {cause}"))?;
        }
        for index in model.faces.clone() {
            self.add_face(index, &mut geometry)
                .map_err(|cause| format!("face {index}: {cause}"))?;
        }
        Ok(geometry)
    }

    /// Counts work that is about to be done, and fails if it passes the limit.
    fn charge(&mut self, work: usize) -> Result<(), String> {
        self.work_done = self.work_done.saturating_add(work);
        if self.work_done > WORK_LIMIT {
            return Err(format!(
                "it is damaged, or has more than the limit of {} triangles",
                limits::TRIANGLES
            ));
        }
        Ok(())
    }

    fn add_brush(&mut self, index: usize, geometry: &mut Geometry) -> Result<(), String> {
        let brush = self.bsp.brush(index)?;
        // Every side is clipped by every other. The added 1 makes even an empty brush cost
        // something.
        let side_count = brush.sides.len();
        self.charge(
            side_count
                .saturating_mul(side_count.saturating_add(WORK_PER_SIDE))
                .saturating_add(1),
        )?;
        let mut planes = Vec::new();
        for side in brush.sides {
            planes.push(self.bsp.side_plane(side)?);
        }
        if !brush.shader.has_any(SOLID | PLAYER_CLIP | LAVA | SLIME) {
            return Ok(());
        }

        let polygons: Vec<Vec<Vec3>> = (0..planes.len())
            .map(|side| brush::side_polygon(&planes, side))
            .collect();
        check_in_world(polygons.iter().flatten().copied())?;
        if let Some(collision) = geometry.collision_for(&brush.shader) {
            collision.add_brush(&planes, &polygons);
        } else {
            let liquid = if brush.shader.has_any(LAVA) {
                Liquid::Lava
            } else {
                Liquid::Slime
            };
            let (min, max) = bounds(&polygons.concat());
            geometry.pools.push(Pool {
                liquid,
                bounds: Bounds { min, max },
            });
        }
        Ok(())
    }

    fn add_face(&mut self, index: usize, geometry: &mut Geometry) -> Result<(), String> {
        let face = self.bsp.face(index)?;
        self.charge(
            face.vertices
                .len()
                .saturating_mul(WORK_PER_VERTEX)
                .saturating_add(1),
        )?;
        let mut vertices = Vec::new();
        for vertex in face.vertices.clone() {
            vertices.push(self.bsp.vertex(vertex)?);
        }
        check_in_world(vertices.iter().map(|vertex| vertex.position))?;

        let mesh = self.triangulate(&face, vertices)?;
        // A patch has no brush behind it, so its own triangles have to block.
        if matches!(face.kind, FaceKind::Patch { .. })
            && let Some(collision) = geometry.collision_for(&face.shader)
        {
            let positions = mesh.vertices.iter().map(|vertex| vertex.position);
            collision.add_triangles(positions, mesh.triangles.iter().copied());
        }
        geometry
            .picture
            .add_face(&face, &mesh, self.bsp.lightmap_size());
        Ok(())
    }

    fn triangulate(&mut self, face: &Face<'_>, vertices: Vec<Vertex>) -> Result<FaceMesh, String> {
        match face.kind {
            FaceKind::Triangles { ref indices } => {
                let triangles = self.read_triangles(indices.clone(), vertices.len())?;
                Ok(FaceMesh {
                    vertices,
                    triangles,
                })
            }
            FaceKind::Patch { columns, rows } => {
                if columns.checked_mul(rows) != Some(vertices.len()) {
                    return Err(format!(
                        "a patch of {columns} by {rows} points has {} vertices",
                        vertices.len()
                    ));
                }
                if columns < patch::CURVE_POINTS || rows < patch::CURVE_POINTS {
                    return Ok(FaceMesh::default());
                }
                self.charge(vertices.len().saturating_mul(WORK_PER_CONTROL_POINT))?;
                Ok(patch::tessellate(&vertices, columns))
            }
            FaceKind::Other => Ok(FaceMesh::default()),
        }
    }

    /// Reads a range in the table of indices as the triangles of a face that has `vertex_count`
    /// vertices.
    fn read_triangles(
        &mut self,
        indices: Range<usize>,
        vertex_count: usize,
    ) -> Result<Vec<[u32; 3]>, String> {
        self.charge(indices.len().saturating_mul(WORK_PER_INDEX))?;
        let mut corners = Vec::new();
        for index in indices {
            let corner = self.bsp.vertex_index(index)?;
            if corner >= vertex_count {
                return Err(format!(
                    "it names its vertex {corner}, and has only {vertex_count}"
                ));
            }
            corners.push(corner as u32);
        }
        // Quake winds its triangles clockwise, and we wind ours the other way.
        let (clockwise, _) = corners.as_chunks();
        Ok(clockwise.iter().map(|&[a, b, c]| [a, c, b]).collect())
    }
}

fn check_in_world(mut points: impl Iterator<Item = Vec3>) -> Result<(), String> {
    if points.all(|point| point.length() <= limits::DISTANCE as f32) {
        return Ok(());
    }
    Err(format!(
        "it is damaged, or past the limit of {} km from the origin",
        limits::DISTANCE / 1000.0
    ))
}
