//! Reading the triangles of a glTF scene.

use std::borrow::Cow;

use base64::Engine;
use gltf::accessor::{DataType, Dimensions};
use gltf::json::validation::Checked;
use gltf::mesh::Mode;
use gltf::{Accessor, Document, Glb, Primitive, Semantic};
use rapier3d::glamx::Mat4;

use crate::mesh::bounds;
use crate::{Files, Mesh, Name, limits};

/// The size of a binary glTF file's header.
const HEADER_BYTES: usize = 12;

/// Reads the default scene of the `.gltf` or `.glb` file at `path`.
pub fn read(files: &Files, path: &str, asset: Name) -> Result<Mesh, String> {
    let mut mesh = Mesh::new(asset, Vec::new(), Vec::new(), Vec::new());
    let mut open = |path: String| {
        let bytes = files.read(&path).unwrap_or_default();
        mesh.inputs.extend(files.hash_of(&path).map(|hash| (path, hash)));
        bytes
    };
    let bytes = open(path.into());
    let (document, mut blob) = parse(&bytes)?;
    let mut buffers = Vec::new();
    for buffer in document.buffers() {
        buffers.push(match buffer.source() {
            gltf::buffer::Source::Bin => blob.take().ok_or("its binary chunk is missing")?,
            gltf::buffer::Source::Uri(uri) => {
                match uri.strip_prefix("data:").and_then(|uri| uri.split_once(";base64,")) {
                    Some((_, data)) => base64::prelude::BASE64_STANDARD.decode(data).map_err(|e| e.to_string())?.into(),
                    None => {
                        let name = percent_encoding::percent_decode_str(uri).decode_utf8_lossy();
                        open(files.resolve(path, &name)?).to_vec().into()
                    }
                }
            }
        });
    }

    let scene = document.default_scene().or_else(|| document.scenes().next()).ok_or("it has no scene")?;
    let mut pending: Vec<_> = scene.nodes().map(|node| (node, Mat4::IDENTITY)).collect();
    let mut visited = vec![false; document.nodes().len()];
    while let Some((node, parent)) = pending.pop() {
        if std::mem::replace(&mut visited[node.index()], true) {
            return Err(format!("node {} is in the scene twice", node.index()));
        }
        let transform = parent * Mat4::from_cols_array_2d(&node.transform().matrix());
        for primitive in node.mesh().iter().flat_map(gltf::Mesh::primitives) {
            append(&mut mesh, &primitive, transform, &buffers)?;
        }
        pending.extend(node.children().map(|child| (child, transform)));
    }
    if mesh.triangles.is_empty() {
        return Err("its scene has no triangles".into());
    }
    if !mesh.vertices.iter().all(|vertex| vertex.length() <= limits::DISTANCE as f32) {
        return Err(format!("a vertex is past the limit of {} km from the origin", limits::DISTANCE / 1000.0));
    }
    mesh.bounds = bounds(&mesh.vertices);
    Ok(mesh)
}

type Buffer<'a> = Cow<'a, [u8]>;

fn parse(bytes: &[u8]) -> Result<(Document, Option<Buffer<'_>>), String> {
    let (text, blob) = match bytes {
        // The gltf crate subtracts the header from the stated length without a check.
        [b'g', b'l', b'T', b'F', _, _, _, _, short, 0, 0, 0, ..] if usize::from(*short) < HEADER_BYTES => {
            return Err("its header is damaged".into());
        }
        [b'g', b'l', b'T', b'F', ..] => {
            Glb::from_slice(bytes).map(|glb| (glb.json, glb.bin)).map_err(|e| e.to_string())?
        }
        _ => (bytes.into(), None),
    };
    let mut root: gltf::json::Root =
        serde_json::from_str(&encoding_rs::UTF_8.decode(&text).0).map_err(|error| error.to_string())?;
    // Only the client draws materials, and it knows their extensions.
    root.extensions_required.retain(|name| !name.contains("_materials_") && !name.contains("_texture_"));
    // The crate's validation indexes by this without a check.
    let positions = root.meshes.iter().flat_map(|mesh| &mesh.primitives);
    let mut positions =
        positions.filter_map(|primitive| primitive.attributes.get(&Checked::Valid(Semantic::Positions)));
    if positions.any(|index| index.value() >= root.accessors.len()) {
        return Err("a mesh names an accessor that does not exist".into());
    }
    Ok((Document::from_json(root).map_err(|error| error.to_string())?, blob))
}

fn append(mesh: &mut Mesh, primitive: &Primitive<'_>, transform: Mat4, buffers: &[Buffer<'_>]) -> Result<(), String> {
    let Some(accessor) = primitive.get(&Semantic::Positions) else { return Ok(()) };
    check(&accessor, Dimensions::Vec3, &[DataType::F32])?;
    let mut corners = accessor.count();
    if let Some(indices) = primitive.indices() {
        check(&indices, Dimensions::Scalar, &[DataType::U8, DataType::U16, DataType::U32])?;
        corners = indices.count();
    }
    if (mesh.triangles.len() + corners / 3).max((mesh.vertices.len() + accessor.count()) / 3) > limits::TRIANGLES {
        return Err(format!("it has more than the limit of {} triangles", limits::TRIANGLES));
    }

    let cut_short = "a buffer is shorter than its accessor says";
    let reader = primitive.reader(|buffer| buffers.get(buffer.index()).map(AsRef::as_ref));
    let first = mesh.vertices.len() as u32;
    mesh.vertices
        .extend(reader.read_positions().ok_or(cut_short)?.map(|point| transform.transform_point3(point.into())));
    let count = mesh.vertices.len() as u32 - first;
    let indices: Vec<u32> = match primitive.indices() {
        Some(_) => reader.read_indices().ok_or(cut_short)?.into_u32().collect(),
        None => (0..count).collect(),
    };
    if indices.iter().any(|&index| index >= count) {
        return Err("a triangle names a vertex that does not exist".into());
    }
    let corner = |at: usize| first + indices[at];
    let joined = 0..indices.len().saturating_sub(2);
    match primitive.mode() {
        Mode::Triangles => mesh.triangles.extend(joined.step_by(3).map(|at| [at, at + 1, at + 2].map(corner))),
        Mode::TriangleStrip => {
            mesh.triangles.extend(joined.map(|at| [at, at + 1 + at % 2, at + 2 - at % 2].map(corner)))
        }
        Mode::TriangleFan => mesh.triangles.extend(joined.map(|at| [0, at + 1, at + 2].map(corner))),
        Mode::Points | Mode::Lines | Mode::LineLoop | Mode::LineStrip => {}
    }
    Ok(())
}

/// Checks what the gltf crate's readers assume of an accessor.
fn check(accessor: &Accessor<'_>, dimensions: Dimensions, types: &[DataType]) -> Result<(), String> {
    let plausible = |number: usize| number <= limits::BINARY_BYTES;
    let fault = match accessor.view() {
        _ if accessor.dimensions() != dimensions || !types.contains(&accessor.data_type()) => "has the wrong type",
        _ if accessor.sparse().is_some() => "is sparse, which is not supported",
        None => "has no data",
        Some(view) if view.stride().is_some_and(|stride| stride < accessor.size()) => "has too short a stride",
        Some(_) if accessor.count() == 0 => "is empty",
        Some(view)
            if [accessor.count(), accessor.offset(), view.offset(), view.length()].map(plausible) != [true; 4] =>
        {
            "lies outside its buffer"
        }
        Some(_) => return Ok(()),
    };
    Err(format!("accessor {} {fault}", accessor.index()))
}
