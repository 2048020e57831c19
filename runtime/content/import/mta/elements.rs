//! Turning MTA's elements into ours.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use rapier3d::glamx::{DQuat, EulerRot, Vec3};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};

use super::levels::Station;
use super::resource::MapXml;
use super::road::Ground;
use super::route;
use super::xml::Node;
use crate::{Color, Diagnostics, Vector, limits};

/// The id of the generated road, which no imported element may take.
pub(super) const ROAD_ID: &str = "generated_road";
/// How many bytes of an id are kept free for the number that makes a repeated id unique.
const ID_SUFFIX_BYTES: usize = 16;
/// How far from the origin an element may lie, in metres. This leaves room for the road around it.
const MAX_DISTANCE: f64 = limits::DISTANCE * 0.7;
/// Multiplying by this before rounding keeps six decimal places.
const SIX_DECIMALS: f64 = 1e6;
/// The alpha of a marker's or a checkpoint's colour. Our volumes stay see-through, whatever MTA's
/// alpha is.
const VOLUME_ALPHA: u8 = 0x66;

/// The numbers of GTA's vehicle models.
const VEHICLE_MODELS: RangeInclusive<f64> = 400.0..=611.0;
/// The vehicle that replaces a missing or garbled one.
const DEFAULT_VEHICLE: &str = "411";

/// The diameter of a race pickup, in metres. MTA tests a radius of 3.5 m against the car's centre.
/// We test the car's body, so our sphere is smaller.
const PICKUP_DIAMETER: u32 = 5;
/// A pickup whose `respawn` is shorter than this never disappears.
const MIN_RESPAWN_MILLISECONDS: f64 = 50.0;
/// How many bytes of an unknown pickup type's name go into its id.
const PICKUP_TYPE_BYTES: usize = 64;

// The sizes of markers and checkpoints are in metres.
const DEFAULT_SIZE: f64 = 4.0;
const MAX_SIZE: f64 = 10_000.0;
const MIN_MARKER_SIZE: f64 = 0.01;
const MIN_CHECKPOINT_RADIUS: f64 = 0.5;
/// MTA adds this to a checkpoint's `size` to get its radius.
const CHECKPOINT_MARGIN: f64 = 4.0;
/// MTA multiplies a checkpoint's `size` by this in maps that its newer editor did not make.
const OLD_SIZE_FACTOR: f64 = 4.0;
/// MTA's plain checkpoints have no height limit. This is more than any map climbs between two of
/// them.
const CYLINDER_HEIGHT: f64 = 20_000.0;
/// The road may pass above or below the centre of a spherical checkpoint by its diameter divided by
/// this.
const SPHERE_SHIFT_DIVISOR: f32 = 5.0;

/// What the maps of a resource are converted to.
#[derive(Default)]
pub(super) struct ConvertedMap {
    /// The spawn points, pickups, markers, parked vehicles and checkpoints.
    pub(super) gameplay: Vec<Value>,
    /// One element without collision for each of MTA's objects.
    pub(super) placeholders: Vec<Value>,
    /// The pickup types that the mod must define.
    pub(super) pickup_types: BTreeSet<String>,
    pub(super) ground: Ground,
}

/// Converts the elements of all `maps` into one map of the mod called `mod_name`.
pub(super) fn convert(
    maps: &[MapXml],
    mod_name: &str,
    diagnostics: &mut Diagnostics,
) -> ConvertedMap {
    let mut converter = Converter {
        mod_name,
        diagnostics,
        output: ConvertedMap::default(),
        ids: UniqueIds::new(),
        checkpoints: Vec::new(),
        unknown_tags: BTreeMap::new(),
    };
    for map in maps {
        for node in &map.root.children {
            if node.name != "meta" && node.name != "options" {
                converter.add_tree(node, map);
            }
        }
    }
    converter.warn_of_unknown_tags();
    converter.add_route();
    converter.output
}

struct Converter<'a> {
    mod_name: &'a str,
    diagnostics: &'a mut Diagnostics,
    output: ConvertedMap,
    ids: UniqueIds,
    /// The checkpoints in file order. They are converted last, because the route may lead through
    /// all the files.
    checkpoints: Vec<CheckpointNode<'a>>,
    unknown_tags: BTreeMap<&'a str, UnknownTag<'a>>,
}

#[derive(Clone, Copy)]
struct CheckpointNode<'a> {
    node: &'a Node,
    map: &'a MapXml,
}

/// The XML elements of one name for which we have no kind of element.
struct UnknownTag<'a> {
    first: &'a Node,
    count: usize,
}

impl<'a> Converter<'a> {
    /// Converts a node, and then the nodes inside it. The parser has limited their depth.
    fn add_tree(&mut self, node: &'a Node, map: &'a MapXml) {
        match &*node.name {
            "checkpoint" => self.checkpoints.push(CheckpointNode { node, map }),
            "spawnpoint" => self.add_spawn_point(node),
            "racepickup" => self.add_race_pickup(node),
            "pickup" if map.pickups_are_race_pickups => self.add_race_pickup(node),
            "pickup" => self
                .diagnostics
                .push(node.warning("an on-foot pickup was skipped")),
            "marker" => self.add_marker(node),
            "object" => self.add_object(node, map),
            "vehicle" => self.add_parked_vehicle(node),
            name => {
                let tag = self.unknown_tags.entry(name).or_insert(UnknownTag {
                    first: node,
                    count: 0,
                });
                tag.count += 1;
            }
        }
        for child in &node.children {
            if !child.is_property() {
                self.add_tree(child, map);
            }
        }
    }

    fn warn_of_unknown_tags(&mut self) {
        for (name, tag) in &self.unknown_tags {
            let message = format!("`<{name}>` has no counterpart here; {} skipped", tag.count);
            self.diagnostics.push(tag.first.warning(message));
        }
    }

    /// Creates an element with its `id`, `kind` and `position`, and returns the position beside it.
    ///
    /// If the node has no usable position, this warns and returns `None`.
    fn new_element(&mut self, node: &Node, kind: &str) -> Option<(Value, Vec3)> {
        let position = match read_position(node) {
            Ok(position) => position,
            Err(cause) => {
                self.diagnostics
                    .push(node.warning(format!("this `<{}>` was skipped: {cause}", node.name)));
                return None;
            }
        };
        let name = node.get("id").or(node.get("name")).unwrap_or(&node.name);
        let id = self.ids.claim(name);
        let element =
            json!({ "id": id, "kind": kind, "position": [position.x, position.y, position.z] });
        Some((element, position.to_vec3()))
    }

    /// Returns the id of the vehicle that a property names. If it names none, this warns and
    /// returns the default.
    fn vehicle_id_or_default(&mut self, node: &Node, key: &str) -> String {
        if let Some(id) = read_vehicle_id(node, key) {
            return id;
        }
        let fault = match node.get(key) {
            Some(text) => format!("{text:?} is not from 400 to 611"),
            None => "is missing".into(),
        };
        self.diagnostics
            .push(node.warning(format!("the vehicle {fault}, and became {DEFAULT_VEHICLE}")));
        DEFAULT_VEHICLE.into()
    }

    fn add_spawn_point(&mut self, node: &Node) {
        let Some((mut element, position)) = self.new_element(node, "spawn_point") else {
            return;
        };
        let yaw = node
            .number("rotation")
            .or(node.number("rotZ"))
            .unwrap_or(0.0);
        set_rotation(&mut element, [0.0, yaw, 0.0]);
        element["vehicleId"] = self.vehicle_id_or_default(node, "vehicle").into();
        self.output.ground.spawn_points.push(position);
        self.output.gameplay.push(element);
    }

    fn add_race_pickup(&mut self, node: &Node) {
        let Some((mut element, position)) = self.new_element(node, "race_pickup") else {
            return;
        };
        let mta_type = node.get("type").unwrap_or("unknown");
        match mta_type {
            "nitro" | "repair" => element["pickupType"] = mta_type.into(),
            "vehiclechange" => {
                element["pickupType"] = "vehicle_change".into();
                element["effect"] =
                    json!({ "vehicleId": self.vehicle_id_or_default(node, "vehicle") });
            }
            _ => element["pickupType"] = self.define_pickup_type(node, mta_type).into(),
        }
        element["shape"] = "sphere".into();
        element["scale"] = json!([PICKUP_DIAMETER, PICKUP_DIAMETER, PICKUP_DIAMETER]);
        element["respawn"] = read_respawn_seconds(node).into();
        self.output.ground.pickups.push(position);
        self.output.gameplay.push(element);
    }

    /// Returns the id that the mod gives to a pickup type that we do not know. It warns once for
    /// each type.
    fn define_pickup_type(&mut self, node: &Node, mta_type: &str) -> String {
        let id = format!(
            "{}_{}",
            self.mod_name,
            truncate(mta_type, PICKUP_TYPE_BYTES)
        );
        if self.output.pickup_types.insert(id.clone()) {
            let message = format!(
                "the pickup type `{mta_type}` is unknown, and became `{id}`, without effects"
            );
            self.diagnostics.push(node.warning(message));
        }
        id
    }

    fn add_marker(&mut self, node: &Node) {
        let Some((mut element, _)) = self.new_element(node, "marker") else {
            return;
        };
        if let Some(marker_type @ ("arrow" | "corona" | "ring")) = node.get("type") {
            element["markerType"] = marker_type.into();
            element["shape"] = "sphere".into();
        } else {
            element["markerType"] = "cylinder".into();
            element["shape"] = "cylinder".into();
        }
        let size = node
            .number("size")
            .unwrap_or(DEFAULT_SIZE)
            .clamp(MIN_MARKER_SIZE, MAX_SIZE);
        element["scale"] = json!([size, size, size]);
        set_color(&mut element, node);
        self.output.gameplay.push(element);
    }

    fn add_object(&mut self, node: &Node, map: &MapXml) {
        let Some((mut element, _)) = self.new_element(node, "object") else {
            return;
        };
        let [x, y, z] = match node.triple("rotation") {
            // The old form lists the angles in reverse order, and in radians.
            Some([z, y, x]) if map.is_old_form() => [x, y, z].map(f64::to_degrees),
            _ => read_angles(node),
        };
        // MTA turns objects about Z, X and Y, which is the same order as our yaw, pitch and roll.
        set_rotation(&mut element, [x, z, -y]);
        element["collision"] = false.into();
        element["tags"] = match node.get("model") {
            Some(model) => json!([format!("model:{model}")]),
            None => json!([]),
        };
        self.output.placeholders.push(element);
    }

    fn add_parked_vehicle(&mut self, node: &Node) {
        let Some((mut element, position)) = self.new_element(node, "vehicle") else {
            return;
        };
        let [x, y, z] = read_angles(node).map(f64::to_radians);
        // MTA turns vehicles about its Z, Y and X, which are our Y, -Z and X.
        let (yaw, pitch, roll) = DQuat::from_euler(EulerRot::YZX, z, -y, x).to_euler(EulerRot::YXZ);
        set_rotation(&mut element, [pitch, yaw, roll].map(f64::to_degrees));
        element["vehicleId"] = self.vehicle_id_or_default(node, "model").into();
        if node.get("locked") == Some("true") {
            element["locked"] = true.into();
        }
        self.output.ground.parked_vehicles.push(position);
        self.output.gameplay.push(element);
    }

    /// Converts the checkpoints in driving order, and links each to the next.
    fn add_route(&mut self) {
        let order = self.driving_order();
        let on_route: FxHashSet<usize> = order.iter().copied().collect();
        for (index, checkpoint) in self.checkpoints.iter().enumerate() {
            if !on_route.contains(&index) {
                let message = "this `<checkpoint>` was skipped: the route never reaches it";
                self.diagnostics.push(checkpoint.node.warning(message));
            }
        }

        let mut route: Vec<Value> = Vec::new();
        for index in order {
            let CheckpointNode { node, map } = self.checkpoints[index];
            let Some(element) = self.convert_checkpoint(node, map) else {
                continue;
            };
            if let Some(previous) = route.last_mut() {
                previous["nextCheckpointId"] = element["id"].clone();
            }
            route.push(element);
        }
        self.output.gameplay.extend(route);
    }

    /// Returns the indices of the checkpoints that are on the route. The old form has no links, and
    /// uses file order.
    fn driving_order(&self) -> Vec<usize> {
        if self
            .checkpoints
            .iter()
            .all(|checkpoint| checkpoint.map.is_old_form())
        {
            return (0..self.checkpoints.len()).collect();
        }
        let nodes: Vec<&Node> = self
            .checkpoints
            .iter()
            .map(|checkpoint| checkpoint.node)
            .collect();
        route::first_chain(&nodes)
    }

    /// Returns the element for a checkpoint, and makes the road lead through it.
    fn convert_checkpoint(&mut self, node: &Node, map: &MapXml) -> Option<Value> {
        let (mut element, position) = self.new_element(node, "checkpoint")?;
        let diameter = checkpoint_diameter(node, map);
        let is_cylinder = matches!(node.get("type"), None | Some("checkpoint"));
        if is_cylinder {
            element["shape"] = "cylinder".into();
            element["scale"] = json!([diameter, CYLINDER_HEIGHT, diameter]);
        } else {
            element["shape"] = "sphere".into();
            element["scale"] = json!([diameter, diameter, diameter]);
        }

        if let Some(id) = read_vehicle_id(node, "vehicle") {
            element["vehicleId"] = id.into();
        } else if let Some(text) = node.get("vehicle")
            && text != "false"
        {
            let message = format!("the vehicle {text:?} is not from 400 to 611, and was left out");
            self.diagnostics.push(node.warning(message));
        }
        set_color(&mut element, node);

        let max_shift = if is_cylinder {
            f32::MAX
        } else {
            diameter as f32 / SPHERE_SHIFT_DIVISOR
        };
        self.output.ground.route.push(Station {
            position,
            max_drop: max_shift,
            max_rise: max_shift,
        });
        Some(element)
    }
}

/// Hands out element ids. MTA allows repeated ids, and we do not.
struct UniqueIds {
    taken: FxHashSet<String>,
    /// The last number that was appended to each repeated name.
    last_suffixes: FxHashMap<String, usize>,
}

impl UniqueIds {
    fn new() -> Self {
        let mut taken = FxHashSet::default();
        taken.insert(ROAD_ID.into());
        Self {
            taken,
            last_suffixes: FxHashMap::default(),
        }
    }

    /// Takes the first id that is still free of `name`, `name_2`, `name_3` and so on.
    fn claim(&mut self, name: &str) -> String {
        let name = truncate(name, limits::ID_BYTES - ID_SUFFIX_BYTES);
        let mut id = name.to_owned();
        while !self.taken.insert(id.clone()) {
            let suffix = self.last_suffixes.entry(name.into()).or_insert(1);
            *suffix += 1;
            id = format!("{name}_{suffix}");
        }
        id
    }
}

/// Cuts text to at most `max_bytes`, without splitting a character.
fn truncate(text: &str, max_bytes: usize) -> &str {
    &text[..text.floor_char_boundary(max_bytes)]
}

/// Returns a node's position on our axes, or the reason why it has no usable one.
fn read_position(node: &Node) -> Result<Vector, &'static str> {
    let from_attributes = || {
        Some([
            node.number("posX")?,
            node.number("posY")?,
            node.number("posZ")?,
        ])
    };
    let [x, y, z] = from_attributes()
        .or_else(|| node.triple("position"))
        .ok_or("it has no position")?;
    // Subtracting from zero gives 0 where negating would give -0.
    let position = Vector::new(x, z, 0.0 - y);
    if f64::from(position.to_vec3().length()) <= MAX_DISTANCE {
        Ok(position)
    } else {
        Err("its position is out of this world")
    }
}

/// Returns a node's angles about MTA's X, Y and Z, in degrees.
fn read_angles(node: &Node) -> [f64; 3] {
    ["rotX", "rotY", "rotZ"].map(|key| node.number(key).unwrap_or(0.0))
}

fn read_vehicle_id(node: &Node, key: &str) -> Option<String> {
    let model = node.number(key)?;
    if VEHICLE_MODELS.contains(&model) && model.fract() == 0.0 {
        Some(model.to_string())
    } else {
        None
    }
}

/// Returns how long a pickup is gone after it has been taken. Zero means that it stays.
fn read_respawn_seconds(node: &Node) -> f64 {
    match node.number("respawn") {
        Some(milliseconds) if milliseconds >= MIN_RESPAWN_MILLISECONDS => {
            (milliseconds / 1000.0).min(limits::SECONDS)
        }
        _ => 0.0,
    }
}

/// Returns the red, green and blue of `#rrggbbaa`, or of the old form's `r g b`.
fn read_color(node: &Node) -> Option<[u8; 3]> {
    if let Some(color) = node.get("color").and_then(Color::from_hex) {
        return Some(color.to_bytes());
    }
    Some(node.triple("color")?.map(|channel| channel as u8))
}

fn checkpoint_diameter(node: &Node, map: &MapXml) -> f64 {
    let definitions = map.root.get("edf:definitions").unwrap_or_default();
    let is_from_newer_editor = definitions.contains("race") || definitions.contains("editor_main");
    let size = match node.number("size") {
        Some(size) if is_from_newer_editor => size,
        Some(size) => size * OLD_SIZE_FACTOR,
        None => DEFAULT_SIZE,
    };
    let radius = (size + CHECKPOINT_MARGIN).clamp(MIN_CHECKPOINT_RADIUS, MAX_SIZE);
    round_to_six_decimals(2.0 * radius)
}

/// Sets an element's pitch, yaw and roll, unless all three are zero.
fn set_rotation(element: &mut Value, degrees: [f64; 3]) {
    let degrees = degrees.map(normalize_angle);
    if degrees != [0.0; 3] {
        element["rotation"] = json!(degrees);
    }
}

/// Reduces an angle in degrees to less than a full turn, and rounds it so that it is short to
/// write.
fn normalize_angle(degrees: f64) -> f64 {
    if !degrees.is_finite() {
        return 0.0;
    }
    // Adding zero turns -0 into 0.
    round_to_six_decimals(degrees % 360.0) + 0.0
}

fn round_to_six_decimals(number: f64) -> f64 {
    (number * SIX_DECIMALS).round() / SIX_DECIMALS
}

fn set_color(element: &mut Value, node: &Node) {
    if let Some([red, green, blue]) = read_color(node) {
        element["visual"] =
            json!({ "color": format!("#{red:02x}{green:02x}{blue:02x}{VOLUME_ALPHA:02x}") });
    }
}
