//! Turning a patch, which is a grid of quadratic Bézier control points, into triangles.

use super::geometry::FaceMesh;
use super::lumps::Vertex;

/// How many control points one curve has. Neighbouring curves share the point at which they meet.
pub(super) const CURVE_POINTS: usize = 3;
/// How far a patch's triangles may lie from its curves, in metres.
const MAX_DEVIATION: f32 = 0.05;
/// The most straight segments into which one curve is divided.
const MAX_SEGMENTS: f32 = 8.0;

/// Returns the triangles of a patch. The grid must have at least [`CURVE_POINTS`] rows and as many
/// columns.
pub(super) fn tessellate(control_points: &[Vertex], columns: usize) -> FaceMesh {
    let rows: Vec<Vec<Vertex>> = control_points
        .chunks(columns)
        .map(<[Vertex]>::to_vec)
        .collect();
    // The first pass subdivides the rows. The second subdivides the columns, and transposes the
    // grid back.
    let transposed = subdivide_and_transpose(&rows);
    let grid = subdivide_and_transpose(&transposed);

    let width = grid[0].len() as u32;
    let height = grid.len() as u32;
    let mut triangles = Vec::new();
    for row in 1..height {
        for column in 1..width {
            let bottom_right = row * width + column;
            let bottom_left = bottom_right - 1;
            let top_right = bottom_right - width;
            let top_left = top_right - 1;
            triangles.push([top_left, bottom_left, bottom_right]);
            triangles.push([top_left, bottom_right, top_right]);
        }
    }
    FaceMesh {
        vertices: grid.concat(),
        triangles,
    }
}

/// Replaces each row of control points by points on its curves, and returns the result column by
/// column.
fn subdivide_and_transpose(rows: &[Vec<Vertex>]) -> Vec<Vec<Vertex>> {
    let first_column = rows.iter().map(|row| row[0]).collect();
    let mut columns = vec![first_column];
    let last_start = rows[0].len() - CURVE_POINTS;
    for start in (0..=last_start).step_by(CURVE_POINTS - 1) {
        let segments = segment_count(rows, start);
        for segment in 1..=segments as u32 {
            let fraction = segment as f32 / segments;
            columns.push(
                rows.iter()
                    .map(|row| point_on_curve(curve_at(row, start), fraction))
                    .collect(),
            );
        }
    }
    columns
}

fn curve_at(row: &[Vertex], start: usize) -> [Vertex; CURVE_POINTS] {
    [row[start], row[start + 1], row[start + 2]]
}

/// Returns how many segments the curves that begin in the column `start` need. All rows get the
/// same number.
fn segment_count(rows: &[Vec<Vertex>], start: usize) -> f32 {
    let mut deviation: f32 = 0.0;
    for row in rows {
        let [a, b, c] = curve_at(row, start);
        // This is the distance from the middle of the curve to the middle of the line between its
        // ends.
        deviation = deviation.max((a.position + c.position - 2.0 * b.position).length() / 4.0);
    }
    // The deviation falls with the square of the number of segments.
    (deviation / MAX_DEVIATION)
        .sqrt()
        .ceil()
        .clamp(1.0, MAX_SEGMENTS)
}

fn point_on_curve([a, b, c]: [Vertex; CURVE_POINTS], fraction: f32) -> Vertex {
    lerp(lerp(a, b, fraction), lerp(b, c, fraction), fraction)
}

fn lerp(from: Vertex, to: Vertex, fraction: f32) -> Vertex {
    Vertex {
        position: from.position.lerp(to.position, fraction),
        lightmap_uv: from.lightmap_uv.lerp(to.lightmap_uv, fraction),
        light: from.light.lerp(to.light, fraction),
    }
}
