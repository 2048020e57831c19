//! Reading the triangles of a glTF scene.

use std::borrow::Cow;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use gltf::accessor::{DataType, Dimensions};
use gltf::json::Root;
use gltf::json::validation::Checked;
use gltf::mesh::Mode;
use gltf::{Accessor, Document, Glb, Primitive, Semantic};
use rapier3d::glamx::Mat4;

use crate::mesh::bounds;
use crate::{Files, Mesh, Name, limits};

/// The first bytes of a binary glTF file.
const GLB_MAGIC: &[u8] = b"glTF";
/// The size of a binary glTF file's header, which holds the magic, the version and the file's
/// length.
const GLB_HEADER_BYTES: usize = 12;

type Buffer<'a> = Cow<'a, [u8]>;

/// Reads the default scene of the `.gltf` or `.glb` file at `path`.
pub(crate) fn read(files: &Files, path: &str, asset: Name) -> Result<Mesh, String> {
    let mut mesh = Mesh::new(asset, Vec::new(), Vec::new(), Vec::new());
    let bytes = read_input(&mut mesh, files, path.into());
    let (document, mut binary_chunk) = parse(&bytes)?;
    let mut buffers = Vec::new();
    for buffer in document.buffers() {
        let contents = match buffer.source() {
            gltf::buffer::Source::Bin => {
                binary_chunk.take().ok_or("its binary chunk is missing")?
            }
            gltf::buffer::Source::Uri(uri) => read_uri(&mut mesh, files, path, uri)?.into(),
        };
        buffers.push(contents);
    }

    add_scene(&mut mesh, &document, &buffers)?;
    if mesh.triangles.is_empty() {
        return Err("its scene has no triangles".into());
    }
    if !mesh
        .vertices
        .iter()
        .all(|vertex| vertex.length() <= limits::DISTANCE as f32)
    {
        return Err(format!(
            "a vertex is past the limit of {} km from the origin",
            limits::DISTANCE / 1000.0
        ));
    }
    mesh.bounds = bounds(&mesh.vertices);
    Ok(mesh)
}

/// Reads a file and records it among the mesh's inputs, so that a change to the file reloads the
/// mesh.
fn read_input(mesh: &mut Mesh, files: &Files, path: String) -> Arc<[u8]> {
    let bytes = files.read(&path).unwrap_or_default();
    if let Some(hash) = files.hash_of(&path) {
        mesh.inputs.push((path, hash));
    }
    bytes
}

/// Reads a buffer of the glTF file at `gltf_path`. The URI either holds the data in Base64 or names
/// another file.
fn read_uri(mesh: &mut Mesh, files: &Files, gltf_path: &str, uri: &str) -> Result<Vec<u8>, String> {
    if let Some(data_uri) = uri.strip_prefix("data:")
        && let Some((_, data)) = data_uri.split_once(";base64,")
    {
        return BASE64_STANDARD
            .decode(data)
            .map_err(|error| error.to_string());
    }
    let name = percent_encoding::percent_decode_str(uri).decode_utf8_lossy();
    let path = files.resolve(gltf_path, &name)?;
    Ok(read_input(mesh, files, path).to_vec())
}

/// Parses and validates a file. It returns the document, and the binary chunk if the file has one.
fn parse(bytes: &[u8]) -> Result<(Document, Option<Buffer<'_>>), String> {
    if !bytes.starts_with(GLB_MAGIC) {
        return Ok((parse_json(bytes)?, None));
    }
    // The gltf crate subtracts the header's size from the stated length without a check.
    if stated_length(bytes).is_some_and(|length| length < GLB_HEADER_BYTES) {
        return Err("its header is damaged".into());
    }
    let glb = Glb::from_slice(bytes).map_err(|error| error.to_string())?;
    Ok((parse_json(&glb.json)?, glb.bin))
}

/// Returns the length of a binary glTF file as the last field of its header states it.
fn stated_length(glb: &[u8]) -> Option<usize> {
    let header = glb.get(..GLB_HEADER_BYTES)?;
    Some(u32::from_le_bytes(*header.last_chunk()?) as usize)
}

fn parse_json(bytes: &[u8]) -> Result<Document, String> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let mut root: Root = serde_json::from_str(&text).map_err(|error| error.to_string())?;
    // Only the client draws materials, and it knows their extensions.
    root.extensions_required
        .retain(|name| !name.contains("_materials_") && !name.contains("_texture_"));
    check_position_accessors_exist(&root)?;
    Document::from_json(root).map_err(|error| error.to_string())
}

/// Checks the indices that the gltf crate's own validation uses without a check.
fn check_position_accessors_exist(root: &Root) -> Result<(), String> {
    for mesh in &root.meshes {
        for primitive in &mesh.primitives {
            if let Some(index) = primitive
                .attributes
                .get(&Checked::Valid(Semantic::Positions))
                && index.value() >= root.accessors.len()
            {
                return Err("a mesh names an accessor that does not exist".into());
            }
        }
    }
    Ok(())
}

/// Adds the triangles of every node of the default scene, or else of the first scene.
fn add_scene(mesh: &mut Mesh, document: &Document, buffers: &[Buffer<'_>]) -> Result<(), String> {
    let scene = document
        .default_scene()
        .or_else(|| document.scenes().next())
        .ok_or("it has no scene")?;
    let mut pending: Vec<_> = scene.nodes().map(|node| (node, Mat4::IDENTITY)).collect();
    let mut visited = vec![false; document.nodes().len()];
    while let Some((node, parent_transform)) = pending.pop() {
        if visited[node.index()] {
            return Err(format!("node {} is in the scene twice", node.index()));
        }
        visited[node.index()] = true;

        let transform = parent_transform * Mat4::from_cols_array_2d(&node.transform().matrix());
        if let Some(node_mesh) = node.mesh() {
            for primitive in node_mesh.primitives() {
                add_primitive(mesh, &primitive, transform, buffers)?;
            }
        }
        for child in node.children() {
            pending.push((child, transform));
        }
    }
    Ok(())
}

fn add_primitive(
    mesh: &mut Mesh,
    primitive: &Primitive<'_>,
    transform: Mat4,
    buffers: &[Buffer<'_>],
) -> Result<(), String> {
    const CUT_SHORT: &str = "a buffer is shorter than its accessor says";

    let Some(position_accessor) = primitive.get(&Semantic::Positions) else {
        return Ok(());
    };
    check_primitive(mesh, primitive, &position_accessor)?;

    let reader = primitive.reader(|buffer| buffers.get(buffer.index()).map(AsRef::as_ref));
    let positions = reader.read_positions().ok_or(CUT_SHORT)?;
    let first_vertex = mesh.vertices.len() as u32;
    mesh.vertices
        .extend(positions.map(|position| transform.transform_point3(position.into())));
    let vertex_count = mesh.vertices.len() as u32 - first_vertex;

    let indices: Vec<u32> = if primitive.indices().is_some() {
        reader.read_indices().ok_or(CUT_SHORT)?.into_u32().collect()
    } else {
        (0..vertex_count).collect()
    };
    if indices.iter().any(|&index| index >= vertex_count) {
        return Err("a triangle names a vertex that does not exist".into());
    }
    add_triangles(mesh, primitive.mode(), &indices, first_vertex);
    Ok(())
}

/// Adds the triangles that `indices` describe in this mode. Index 0 means the mesh's vertex
/// `first_vertex`.
fn add_triangles(mesh: &mut Mesh, mode: Mode, indices: &[u32], first_vertex: u32) {
    let triangle =
        |a: usize, b: usize, c: usize| [a, b, c].map(|corner| first_vertex + indices[corner]);
    let starts = 0..indices.len().saturating_sub(2);
    match mode {
        Mode::Triangles => mesh
            .triangles
            .extend(starts.step_by(3).map(|i| triangle(i, i + 1, i + 2))),
        Mode::TriangleFan => mesh
            .triangles
            .extend(starts.map(|i| triangle(0, i + 1, i + 2))),
        Mode::TriangleStrip => {
            mesh.triangles.reserve(starts.len());
            for i in starts {
                // Every second triangle of a strip has two corners swapped, so that all face the
                // same way.
                if i % 2 == 0 {
                    mesh.triangles.push(triangle(i, i + 1, i + 2));
                } else {
                    mesh.triangles.push(triangle(i, i + 2, i + 1));
                }
            }
        }
        Mode::Points | Mode::Lines | Mode::LineLoop | Mode::LineStrip => {}
    }
}

/// Checks that a primitive can be read, and that the mesh has room for it.
fn check_primitive(
    mesh: &Mesh,
    primitive: &Primitive<'_>,
    positions: &Accessor<'_>,
) -> Result<(), String> {
    check_accessor(positions, Dimensions::Vec3, &[DataType::F32])?;
    let mut corner_count = positions.count();
    if let Some(indices) = primitive.indices() {
        check_accessor(
            &indices,
            Dimensions::Scalar,
            &[DataType::U8, DataType::U16, DataType::U32],
        )?;
        corner_count = indices.count();
    }
    let total_triangles = mesh.triangles.len() + corner_count / 3;
    let total_vertices = mesh.vertices.len() + positions.count();
    if total_triangles > limits::TRIANGLES || total_vertices / 3 > limits::TRIANGLES {
        return Err(format!(
            "it has more than the limit of {} triangles",
            limits::TRIANGLES
        ));
    }
    Ok(())
}

/// Checks what the gltf crate's readers assume of an accessor.
fn check_accessor(
    accessor: &Accessor<'_>,
    dimensions: Dimensions,
    types: &[DataType],
) -> Result<(), String> {
    let error = |fault: &str| Err(format!("accessor {} {fault}", accessor.index()));
    if accessor.dimensions() != dimensions || !types.contains(&accessor.data_type()) {
        return error("has the wrong type");
    }
    if accessor.sparse().is_some() {
        return error("is sparse, which is not supported");
    }
    let Some(view) = accessor.view() else {
        return error("has no data");
    };
    if view.stride().is_some_and(|stride| stride < accessor.size()) {
        return error("has too short a stride");
    }
    if accessor.count() == 0 {
        return error("is empty");
    }
    let sizes = [
        accessor.count(),
        accessor.offset(),
        view.offset(),
        view.length(),
    ];
    if sizes.iter().any(|&size| size > limits::BINARY_BYTES) {
        return error("lies outside its buffer");
    }
    Ok(())
}
