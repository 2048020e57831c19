//! Turning MTA's elements into ours.

use std::collections::{BTreeMap, BTreeSet};

use rapier3d::glamx::{DQuat, EulerRot};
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
/// What a missing or garbled vehicle becomes.
const DEFAULT_VEHICLE: &str = "411";
/// How far from the origin an element may lie, leaving room for the road around it.
const REACH: f64 = limits::DISTANCE * 0.7;
/// MTA's plain checkpoints have no height limit. This is more than any map climbs between two of them.
const TALL: f64 = 20_000.0;

pub(super) struct Converter<'a> {
    pub gameplay: Vec<Value>,
    pub placeholders: Vec<Value>,
    /// The pickup types that the mod must define.
    pub pickup_types: BTreeSet<String>,
    pub ground: Ground,
    mod_name: &'a str,
    diagnostics: &'a mut Diagnostics,
    ids: FxHashSet<String>,
    /// The last number that was put after each repeated id.
    repeats: FxHashMap<String, usize>,
}

impl<'a> Converter<'a> {
    pub fn new(mod_name: &'a str, diagnostics: &'a mut Diagnostics) -> Self {
        Self {
            gameplay: Vec::new(),
            placeholders: Vec::new(),
            pickup_types: BTreeSet::new(),
            ground: Ground::default(),
            mod_name,
            diagnostics,
            ids: [ROAD_ID.into()].into_iter().collect(),
            repeats: FxHashMap::default(),
        }
    }

    pub fn convert(&mut self, maps: &[MapXml]) {
        let mut checkpoints = Vec::new();
        let mut unknown: BTreeMap<&str, (&Node, usize)> = BTreeMap::new();
        for map in maps {
            let top = map.root.children.iter().filter(|node| !matches!(&*node.name, "meta" | "options"));
            let mut pending: Vec<&Node> = top.rev().collect();
            while let Some(node) = pending.pop() {
                match &*node.name {
                    "checkpoint" => checkpoints.push((node, map)),
                    "spawnpoint" => self.spawn_point(node),
                    "racepickup" => self.race_pickup(node),
                    "pickup" if map.pickups_are_race_pickups => self.race_pickup(node),
                    "pickup" => self.diagnostics.push(node.warning("an on-foot pickup was skipped")),
                    "marker" => self.marker(node),
                    "object" => self.object(node, map),
                    "vehicle" => self.parked_vehicle(node),
                    name => unknown.entry(name).or_insert((node, 0)).1 += 1,
                }
                pending.extend(node.children.iter().rev().filter(|child| !child.is_property()));
            }
        }
        for (name, (first, count)) in unknown {
            self.diagnostics.push(first.warning(format!("`<{name}>` has no counterpart here; {count} skipped")));
        }
        self.checkpoints(&checkpoints);
    }

    /// The keys that every element has, and its position. One that cannot be placed is skipped with a warning.
    fn place(&mut self, node: &Node, kind: &str) -> Option<(Value, Vector)> {
        let attributes = || Some([node.number("posX")?, node.number("posY")?, node.number("posZ")?]);
        let position = attributes().or_else(|| node.triple("position")).map(|[x, y, z]| Vector::new(x, z, 0.0 - y));
        let Some(position) = position.filter(|position| f64::from(position.to_vec3().length()) <= REACH) else {
            let cause = if position.is_some() { "its position is out of this world" } else { "it has no position" };
            self.diagnostics.push(node.warning(format!("this `<{}>` was skipped: {cause}", node.name)));
            return None;
        };
        let name = node.get("id").or(node.get("name")).unwrap_or(&node.name);
        let name = &name[..name.floor_char_boundary(limits::ID_BYTES - 16)];
        let mut id = name.to_owned();
        while !self.ids.insert(id.clone()) {
            let repeat = self.repeats.entry(name.into()).and_modify(|repeat| *repeat += 1).or_insert(2);
            id = format!("{name}_{repeat}");
        }
        Some((json!({ "id": id, "kind": kind, "position": [position.x, position.y, position.z] }), position))
    }

    fn vehicle(&mut self, node: &Node, key: &str) -> String {
        vehicle_id(node, key).unwrap_or_else(|| {
            let found = node.get(key).map_or("is missing".into(), |text| format!("{text:?} is not from 400 to 611"));
            self.diagnostics.push(node.warning(format!("the vehicle {found}, and became {DEFAULT_VEHICLE}")));
            DEFAULT_VEHICLE.into()
        })
    }

    fn spawn_point(&mut self, node: &Node) {
        let Some((mut element, position)) = self.place(node, "spawn_point") else { return };
        set_rotation(&mut element, [0.0, node.number("rotation").or(node.number("rotZ")).unwrap_or(0.0), 0.0]);
        element["vehicleId"] = self.vehicle(node, "vehicle").into();
        self.ground.grid.push(position.to_vec3());
        self.gameplay.push(element);
    }

    fn race_pickup(&mut self, node: &Node) {
        let Some((mut element, position)) = self.place(node, "race_pickup") else { return };
        match node.get("type").unwrap_or("unknown") {
            known @ ("nitro" | "repair") => element["pickupType"] = known.into(),
            "vehiclechange" => {
                element["pickupType"] = "vehicle_change".into();
                element["effect"] = json!({ "vehicleId": self.vehicle(node, "vehicle") });
            }
            other => {
                let id = format!("{}_{}", self.mod_name, &other[..other.floor_char_boundary(64)]);
                if self.pickup_types.insert(id.clone()) {
                    let message = format!("the pickup type `{other}` is unknown, and became `{id}`, without effects");
                    self.diagnostics.push(node.warning(message));
                }
                element["pickupType"] = id.into();
            }
        }
        // MTA tests a radius of 3.5 m against the car's centre. We test the car's body, so ours is smaller.
        element["shape"] = "sphere".into();
        element["scale"] = json!([5, 5, 5]);
        let milliseconds = node.number("respawn").filter(|&milliseconds| milliseconds >= 50.0).unwrap_or(0.0);
        element["respawn"] = (milliseconds / 1000.0).min(limits::SECONDS).into();
        self.ground.pickups.push(position.to_vec3());
        self.gameplay.push(element);
    }

    fn marker(&mut self, node: &Node) {
        let Some((mut element, _)) = self.place(node, "marker") else { return };
        let marker_type = node.get("type").filter(|name| ["arrow", "corona", "ring"].contains(name));
        let size = node.number("size").unwrap_or(4.0).clamp(0.01, 10_000.0);
        element["markerType"] = marker_type.unwrap_or("cylinder").into();
        element["shape"] = if marker_type.is_some() { "sphere" } else { "cylinder" }.into();
        element["scale"] = json!([size, size, size]);
        set_color(&mut element, node);
        self.gameplay.push(element);
    }

    fn object(&mut self, node: &Node, map: &MapXml) {
        let Some((mut element, _)) = self.place(node, "object") else { return };
        let old_form = node.triple("rotation").filter(|_| map.is_old_form());
        let [x, y, z] = old_form.map_or_else(|| angles(node), |[z, y, x]| [x, y, z].map(f64::to_degrees));
        // MTA turns objects about Z, X and Y, which is our own order of yaw, pitch and roll.
        set_rotation(&mut element, [x, z, -y]);
        element["collision"] = false.into();
        element["tags"] = node.get("model").map(|model| format!("model:{model}")).into_iter().collect();
        self.placeholders.push(element);
    }

    fn parked_vehicle(&mut self, node: &Node) {
        let Some((mut element, position)) = self.place(node, "vehicle") else { return };
        let [x, y, z] = angles(node).map(f64::to_radians);
        // MTA turns vehicles about its Z, Y and X, which are our Y, -Z and X.
        let (yaw, pitch, roll) = DQuat::from_euler(EulerRot::YZX, z, -y, x).to_euler(EulerRot::YXZ);
        set_rotation(&mut element, [pitch, yaw, roll].map(f64::to_degrees));
        element["vehicleId"] = self.vehicle(node, "model").into();
        if node.get("locked") == Some("true") {
            element["locked"] = true.into();
        }
        self.ground.parked.push(position.to_vec3());
        self.gameplay.push(element);
    }

    fn checkpoints(&mut self, checkpoints: &[(&Node, &MapXml)]) {
        let nodes: Vec<&Node> = checkpoints.iter().map(|(node, _)| *node).collect();
        let in_file_order = checkpoints.iter().all(|(_, map)| map.is_old_form());
        let order = if in_file_order { (0..nodes.len()).collect() } else { route::first_chain(&nodes) };
        let on_route: FxHashSet<usize> = order.iter().copied().collect();
        for stray in (0..nodes.len()).filter(|index| !on_route.contains(index)) {
            self.diagnostics.push(nodes[stray].warning("this `<checkpoint>` was skipped: the route never reaches it"));
        }
        let mut route: Vec<Value> = Vec::new();
        for (node, map) in order.into_iter().map(|index| checkpoints[index]) {
            let Some(element) = self.checkpoint(node, map) else { continue };
            if let Some(previous) = route.last_mut() {
                previous["nextCheckpointId"] = element["id"].clone();
            }
            route.push(element);
        }
        self.gameplay.extend(route);
    }

    fn checkpoint(&mut self, node: &Node, map: &MapXml) -> Option<Value> {
        let (mut element, position) = self.place(node, "checkpoint")?;
        let definitions = map.root.get("edf:definitions").unwrap_or_default();
        let factor = if definitions.contains("race") || definitions.contains("editor_main") { 1.0 } else { 4.0 };
        let radius = node.number("size").map_or(4.0, |size| size * factor) + 4.0;
        let diameter = (radius.clamp(0.5, 10_000.0) * 2e6).round() / 1e6;
        let is_cylinder = matches!(node.get("type"), None | Some("checkpoint"));
        element["shape"] = if is_cylinder { "cylinder" } else { "sphere" }.into();
        element["scale"] = json!([diameter, if is_cylinder { TALL } else { diameter }, diameter]);
        match (vehicle_id(node, "vehicle"), node.get("vehicle")) {
            (Some(id), _) => element["vehicleId"] = id.into(),
            (None, None | Some("false")) => {}
            (None, Some(text)) => {
                self.diagnostics
                    .push(node.warning(format!("the vehicle {text:?} is not from 400 to 611, and was left out")));
            }
        }
        set_color(&mut element, node);
        let slack = if is_cylinder { f32::MAX } else { diameter as f32 / 5.0 };
        self.ground.route.push(Station { position: position.to_vec3(), slack: (slack, slack) });
        Some(element)
    }
}

fn vehicle_id(node: &Node, key: &str) -> Option<String> {
    node.number(key).filter(|id| (400.0..=611.0).contains(id) && id.fract() == 0.0).map(|id| id.to_string())
}

fn angles(node: &Node) -> [f64; 3] {
    ["rotX", "rotY", "rotZ"].map(|key| node.number(key).unwrap_or(0.0))
}

fn set_rotation(element: &mut Value, degrees: [f64; 3]) {
    // Adding zero turns -0 into 0.
    let degrees = degrees.map(|angle| if angle.is_finite() { (angle % 360.0 * 1e6).round() / 1e6 + 0.0 } else { 0.0 });
    if degrees != [0.0; 3] {
        element["rotation"] = json!(degrees);
    }
}

/// Takes the hue of `#rrggbbaa` or of the old form's `r g b`. Volumes stay see-through, whatever the alpha.
fn set_color(element: &mut Value, node: &Node) {
    let hex = node.get("color").and_then(Color::from_hex).map(Color::to_bytes);
    if let Some([r, g, b]) = hex.or_else(|| Some(node.triple("color")?.map(|channel| channel as u8))) {
        element["visual"] = json!({ "color": format!("#{r:02x}{g:02x}{b:02x}66") });
    }
}
