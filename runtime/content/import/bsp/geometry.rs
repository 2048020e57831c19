//! The triangles of a BSP model: its brushes and patches for collision, and its faces for the picture.

use rapier3d::glamx::{DVec3, Vec3, Vec4};

use super::lumps::{Bsp, Face, Form, Model, Read, Vertex};
use super::picture::Picture;
use crate::limits;
use crate::mesh::bounds;

/// The bits of a shader's contents.
pub const SOLID: u32 = 1;
pub const LAVA: u32 = 8;
pub const SLIME: u32 = 16;
pub const WATER: u32 = 32;
const PLAYER_CLIP: u32 = 0x1_0000;

/// How far outside a plane a corner still counts as on it, and how far a patch's triangles may lie from its curve, in metres.
const ON_PLANE: f64 = 1e-4;
const SAG: f32 = 0.05;
/// The most plane tests, vertices and triangles that one file may ask for. Its tables can name each other many times over.
const WORK: usize = 25 * limits::TRIANGLES;

/// Triangles that block.
#[derive(Default)]
pub struct Collision {
    pub vertices: Vec<Vec3>,
    pub triangles: Vec<[u32; 3]>,
    pub hulls: Vec<Vec<Vec4>>,
}

#[derive(Default)]
pub struct Geometry {
    pub solid: Collision,
    /// What stops only those who walk.
    pub clip: Collision,
    pub picture: Picture,
    /// The contents of each brush of lava or slime, and the box around it.
    pub pools: Vec<(u32, (Vec3, Vec3))>,
}

/// Builds models, within one limit on the work for all of them.
pub struct Builder<'a> {
    pub bsp: &'a Bsp<'a>,
    work: usize,
}

impl<'a> Builder<'a> {
    pub fn new(bsp: &'a Bsp<'a>) -> Self {
        Self { bsp, work: 0 }
    }

    fn spend(&mut self, work: usize) -> Read<()> {
        self.work = self.work.saturating_add(work);
        let refusal = || format!("it is damaged, or has more than the limit of {} triangles", limits::TRIANGLES);
        (self.work <= WORK).then_some(()).ok_or_else(refusal)
    }

    pub fn build(&mut self, model: &Model) -> Read<Geometry> {
        let mut geometry = Geometry::default();
        for index in model.brushes.clone() {
            self.add_brush(index, &mut geometry).map_err(|cause| format!("brush {index}: {cause}"))?;
        }
        for index in model.faces.clone() {
            self.add_face(index, &mut geometry).map_err(|cause| format!("face {index}: {cause}"))?;
        }
        Ok(geometry)
    }

    fn add_brush(&mut self, index: usize, geometry: &mut Geometry) -> Read<()> {
        let (contents, sides) = self.bsp.brush(index)?;
        self.spend(sides.len().saturating_mul(sides.len() + 50).saturating_add(1))?;
        let planes = sides.map(|side| self.bsp.side(side)).collect::<Read<Vec<_>>>()?;
        if contents & (SOLID | PLAYER_CLIP | LAVA | SLIME) == 0 {
            return Ok(());
        }
        let outlines: Vec<Vec<Vec3>> = (0..planes.len()).map(|side| outline(&planes, side)).collect();
        check_in_world(outlines.iter().flatten().copied())?;
        let Some(collision) = geometry.collision(contents) else {
            geometry.pools.push((contents, bounds(&outlines.concat())));
            return Ok(());
        };
        for corners in outlines.iter().filter(|corners| corners.len() >= 3) {
            let fan = (2..corners.len() as u32).map(|last| [0, last - 1, last]);
            collision.add(corners.iter().copied(), fan);
        }
        let hull = planes.iter().map(|(normal, distance)| normal.as_vec3().extend(*distance as f32));
        collision.hulls.extend((planes.len() >= 4).then(|| hull.collect()));
        Ok(())
    }

    fn add_face(&mut self, index: usize, geometry: &mut Geometry) -> Read<()> {
        let face = self.bsp.face(index)?;
        self.spend(face.vertices.len().saturating_mul(10).saturating_add(1))?;
        let vertices = face.vertices.clone().map(|at| self.bsp.vertex(at)).collect::<Read<Vec<_>>>()?;
        check_in_world(vertices.iter().map(|vertex| vertex.position))?;
        let (vertices, triangles) = self.triangulate(&face, vertices)?;
        if let (Form::Patch(..), Some(collision)) = (&face.form, geometry.collision(face.shader.contents)) {
            collision.add(vertices.iter().map(|vertex| vertex.position), triangles.iter().copied());
        }
        geometry.picture.add(self.bsp, &face, &vertices, &triangles);
        Ok(())
    }

    fn triangulate(&mut self, face: &Face<'_>, vertices: Vec<Vertex>) -> Read<(Vec<Vertex>, Vec<[u32; 3]>)> {
        match face.form {
            Form::Triangles(ref indices) => {
                self.spend(indices.len().saturating_mul(8))?;
                let corner = |at| match self.bsp.index(at)? {
                    corner if corner < vertices.len() => Ok(corner as u32),
                    corner => Err(format!("it names its vertex {corner}, and has only {}", vertices.len())),
                };
                let corners = indices.clone().map(corner).collect::<Read<Vec<u32>>>()?;
                // Quake winds its triangles clockwise.
                Ok((vertices, corners.as_chunks().0.iter().map(|&[a, b, c]| [a, c, b]).collect()))
            }
            Form::Patch(columns, rows) if columns.checked_mul(rows) != Some(vertices.len()) => {
                Err(format!("a patch of {columns} by {rows} points has {} vertices", vertices.len()))
            }
            Form::Patch(columns @ 3.., 3..) => {
                self.spend(vertices.len() * 1_000)?;
                let rows: Vec<Vec<Vertex>> = vertices.chunks(columns).map(<[_]>::to_vec).collect();
                let grid = smooth_and_turn(&smooth_and_turn(&rows));
                let (width, height) = (grid[0].len() as u32, grid.len() as u32);
                let cells = (1..height).flat_map(|row| (1..width).map(move |column| row * width + column));
                let halves = cells.flat_map(|at| [[at - width - 1, at - 1, at], [at - width - 1, at, at - width]]);
                Ok((grid.concat(), halves.collect()))
            }
            _ => Ok(Default::default()),
        }
    }
}

impl Geometry {
    fn collision(&mut self, contents: u32) -> Option<&mut Collision> {
        match (contents & SOLID, contents & PLAYER_CLIP) {
            (0, 0) => None,
            (0, _) => Some(&mut self.clip),
            _ => Some(&mut self.solid),
        }
    }
}

impl Collision {
    fn add(&mut self, vertices: impl Iterator<Item = Vec3>, triangles: impl Iterator<Item = [u32; 3]>) {
        let first = self.vertices.len();
        self.vertices.extend(vertices);
        let has_area = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|corner| self.vertices[corner as usize]);
            (b - a).cross(c - a).length() > 1e-5
        };
        self.triangles.extend(triangles.map(|triangle| triangle.map(|corner| corner + first as u32)).filter(has_area));
    }
}

fn check_in_world(mut points: impl Iterator<Item = Vec3>) -> Read<()> {
    let refusal = || format!("it is damaged, or past the limit of {} km from the origin", limits::DISTANCE / 1000.0);
    points.all(|point| point.length() <= limits::DISTANCE as f32).then_some(()).ok_or_else(refusal)
}

/// The corners of one side of a brush: what the other sides leave of its plane.
fn outline(planes: &[(DVec3, f64)], side: usize) -> Vec<Vec3> {
    let (normal, distance) = planes[side];
    let (across, up) = normal.normalize().any_orthonormal_pair();
    let middle = normal * distance / normal.length_squared();
    let far = |(x, y): (f64, f64)| middle + (across * x + up * y) * 4.0 * limits::DISTANCE;
    let mut corners: Vec<DVec3> = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)].map(far).into();
    for (_, &(normal, distance)) in planes.iter().enumerate().filter(|(other, _)| *other != side) {
        let height = |corner: DVec3| normal.dot(corner) - distance;
        if corners.iter().all(|&corner| height(corner) <= ON_PLANE) {
            continue;
        }
        let mut kept = Vec::with_capacity(corners.len() + 1);
        for (&from, &to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
            let (start, end) = (height(from), height(to));
            kept.extend((start <= ON_PLANE).then_some(from));
            kept.extend(
                (start.min(end) < -ON_PLANE && start.max(end) > ON_PLANE).then(|| from.lerp(to, start / (start - end))),
            );
        }
        corners = kept;
    }
    corners.into_iter().map(|corner| corner.as_vec3()).collect()
}

/// Replaces each row of quadratic control points by points on its curve, and gives the result by columns.
fn smooth_and_turn(rows: &[Vec<Vertex>]) -> Vec<Vec<Vertex>> {
    let mut columns = vec![rows.iter().map(|row| row[0]).collect()];
    for first in (0..rows[0].len() - 2).step_by(2) {
        let arcs = || rows.iter().map(|row| [row[first], row[first + 1], row[first + 2]]);
        let sag =
            arcs().map(|[a, b, c]| (a.position + c.position - 2.0 * b.position).length() / 4.0).fold(0.0, f32::max);
        let pieces = (sag / SAG).sqrt().ceil().clamp(1.0, 8.0);
        for piece in 1..=pieces as u32 {
            let share = piece as f32 / pieces;
            let between = |a: Vertex, b: Vertex| Vertex {
                position: a.position.lerp(b.position, share),
                texel: a.texel.lerp(b.texel, share),
                light: a.light.lerp(b.light, share),
            };
            columns.push(arcs().map(|[a, b, c]| between(between(a, b), between(b, c))).collect());
        }
    }
    columns
}
