//! Authored elements and the descriptors that they become.

use base64::Engine;
use modloom::{Bake, Diagnostics, Setup, Vec3, tools};
use serde_json::json;

use crate::support::{Folder, assert_has, check, library};

fn bake(files: &[(&str, &str)]) -> Bake {
    let mut diagnostics = Diagnostics::default();
    tools::bake(
        &mut library(&[("m", files)]),
        &Setup::new("map"),
        &mut diagnostics,
    )
    .unwrap_or_else(|| panic!("{diagnostics}"))
}

#[test]
fn a_fully_authored_pickup_bakes_to_exactly_its_two_descriptors() {
    let (position, size) = (
        json!({ "x": 0.0, "y": 2.0, "z": 0.0 }),
        json!({ "x": 3.0, "y": 3.0, "z": 3.0 }),
    );
    let (effect, color) = (
        json!({ "amount": 1.0, "vehicleId": null }),
        json!({ "r": 0.2, "g": 0.8, "b": 1.0, "a": 0.9 }),
    );
    let authored = json!({
        "id": "pickup_01", "kind": "race_pickup", "pickupType": "nitro", "position": position, "scale": size,
        "visible": true, "collision": true, "render": true, "effect": effect,
        "visual": { "visualType": "corona", "color": color, "opacity": 1.0, "emission": 1.0, "pulse": true, "spinSpeed": 0.0 }
    });
    let folder = Folder::new();
    folder.add_mod(
        "m",
        &[(
            "maps/one.json",
            &json!({ "elements": [authored] }).to_string(),
        )],
    );
    folder.run(&["bake", "one", "--out", "a"]).ok();

    // As text, so that the order of the keys and the digits of the numbers count too.
    let authoritative = json!([{
        "pickupId": "pickup_01", "pickupType": "nitro", "position": position, "size": size, "effect": effect, "enabled": true
    }]);
    let render = json!([{
        "pickupId": "pickup_01", "visualType": "corona", "position": position, "scale": size, "color": color,
        "opacity": 1.0, "emission": 1.0, "pulse": true, "spinSpeed": 0.0
    }]);
    assert_eq!(
        folder.json("a/authoritative.json")["racePickups"].to_string(),
        authoritative.to_string()
    );
    assert_eq!(
        folder.json("a/render.json")["racePickups"].to_string(),
        render.to_string()
    );
    assert_has(&folder.read("a/render.json"), &["\"r\": 0.2,"]);

    folder.run(&["bake", "one", "--out", "b"]).ok();
    assert_eq!(
        folder.read("a/authoritative.json"),
        folder.read("b/authoritative.json")
    );
}

#[test]
fn the_four_flags() {
    let pickup = |flag: &str| json!({ "id": flag, "kind": "race_pickup", "pickupType": "repair", "position": [0, 0, 0], flag: false });
    let bake = bake(&[(
        "maps/map.json",
        &json!({ "elements": (["collision", "render", "visible", "enabled"].map(pickup)) })
            .to_string(),
    )]);
    let column = |json: serde_json::Value, key| {
        json["racePickups"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it[key].clone())
            .collect::<serde_json::Value>()
    };
    assert_eq!(
        bake.authoritative_json()["pickupTable"],
        json!(["render", "visible", "enabled"])
    );
    assert_eq!(
        column(bake.authoritative_json(), "enabled"),
        json!([true, true, false])
    );
    assert_eq!(
        column(bake.render_json(), "pickupId"),
        json!(["collision", "visible", "enabled"])
    );
    assert_eq!(
        column(bake.render_json(), "visible"),
        json!([null, false, null])
    );
}

#[test]
fn extra_fields_appear_only_when_authored() {
    let bake = bake(&[(
        "maps/map.json",
        r#"{ "$schema": "x", "elements": [
            { "id": "p", "kind": "race_pickup", "pickupType": "vehicle_change", "effect": { "vehicleId": 411 },
              "position": [1, 2, 3], "respawn": "round", "scope": "player", "shape": "sphere", "tags": ["a"] }, // a comment
            { "id": "c", "kind": "checkpoint", "position": [0, 0, 0.1] },
        ] }"#,
    )]);
    let baked = bake.authoritative_json();
    assert_eq!(
        baked["racePickups"][0],
        json!({ "pickupId": "p", "pickupType": "vehicle_change", "position": { "x": 1.0, "y": 2.0, "z": 3.0 },
            "size": { "x": 3.0, "y": 3.0, "z": 3.0 }, "effect": { "amount": null, "vehicleId": "411" }, "enabled": true,
            "respawn": "round", "scope": "player", "shape": "sphere", "tags": ["a"] })
    );
    assert_eq!(
        baked["checkpoints"][0],
        json!({ "checkpointId": "c", "position": { "x": 0.0, "y": 0.0, "z": 0.1 }, "size": { "x": 6.0, "y": 6.0, "z": 6.0 },
            "nextCheckpointId": null, "isGoal": true, "enabled": true })
    );
}

#[test]
fn the_pickup_table_is_in_authored_order_and_its_hash_follows_it() {
    let pickup = |id: &str| {
        format!(
            r#"{{ "id": "{id}", "kind": "race_pickup", "pickupType": "nitro", "position": [0, 0, 0] }}"#
        )
    };
    let with = |last: &str| {
        bake(&[
            (
                "maps/map.json",
                &format!(
                    r#"{{ "include": ["map/one.json", "shared/two.json"], "elements": [{}] }}"#,
                    pickup("z")
                ),
            ),
            ("maps/map/one.json", &pickup("y")),
            (
                "shared/two.json",
                &format!("[{}, {}]", pickup("x"), pickup("w")),
            ),
            (
                "maps/map.lua",
                &format!(
                    "Map.add {{ id = '{last}', kind = 'race_pickup', pickupType = 'nitro', position = {{ 0, 0, 0 }} }}"
                ),
            ),
        ])
    };
    assert_eq!(
        with("v").authoritative_json()["pickupTable"],
        json!(["z", "y", "x", "w", "v"])
    );
    assert_eq!(with("v").pickup_table_hash(), with("v").pickup_table_hash());
    assert_ne!(with("v").pickup_table_hash(), with("u").pickup_table_hash());
}

/// A 2 m square at height 0, in a node that lifts it by 1 m.
pub fn square_gltf() -> String {
    let corners: [[f32; 3]; 4] = [[-1., 0., -1.], [-1., 0., 1.], [1., 0., -1.], [1., 0., 1.]];
    let bytes: Vec<u8> = corners
        .iter()
        .flatten()
        .flat_map(|number| number.to_le_bytes())
        .collect();
    json!({
        "asset": { "version": "2.0" }, "scenes": [{ "nodes": [0] }], "nodes": [{ "children": [1], "translation": [0, 1, 0] }, { "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "mode": 5 }] }],
        "accessors": [{ "bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 4, "min": [-1, 0, -1], "max": [1, 0, 1] }],
        "bufferViews": [{ "buffer": 0, "byteLength": 48 }],
        "buffers": [{ "byteLength": 48, "uri": format!("data:application/octet-stream;base64,{}", base64::prelude::BASE64_STANDARD.encode(bytes)) }]
    })
    .to_string()
}

pub const MESH_MAP: &str = r#"{ "elements": [{ "id": "floor", "kind": "object", "shape": "mesh", "mesh": "square.gltf", "position": [0, 5, 0], "scale": [10, 2, 10] }] }"#;

#[test]
fn a_gltf_mesh_is_solid_with_its_node_transforms_and_the_scale_as_a_factor() {
    let game = Setup::new("map")
        .start(&mut library(&[(
            "m",
            &[("maps/map.json", MESH_MAP), ("square.gltf", &square_gltf())],
        )]))
        .unwrap();
    let below = |x| {
        game.world()
            .raycast(Vec3::new(x, 20.0, 3.0), Vec3::new(x, -20.0, 3.0), |_| false)
            .unwrap()
    };
    assert_eq!(
        below(9.9).map(|hit| (hit.position.y, hit.element_id)),
        Some((7.0, Some("floor".into())))
    );
    assert_eq!(below(10.1), None);
    assert_eq!(
        game.bake().render_json()["objects"][0]["mesh"],
        "m/square.gltf"
    );
}

#[test]
fn a_damaged_gltf_file_is_an_error_at_the_element() {
    let short = square_gltf().replace("\"count\":4", "\"count\":40");
    let found = check(library(&[(
        "m",
        &[("maps/map.json", MESH_MAP), ("square.gltf", &short)],
    )]));
    assert_eq!(
        found,
        [
            "m/maps/map.json:1:76: cannot read `square.gltf` as glTF: a buffer is shorter than its accessor says"
        ]
    );
}
