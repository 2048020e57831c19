//! A map element as its author wrote it.

use schemars::{JsonSchema, Schema};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::effect::EffectParameters;
use super::render::Visual;
use super::values::VehicleRef;
use super::{Name, Problem, Respawn, Scope, Vector, json, list, unknown};

/// The keys that every kind of element has.
const COMMON_KEYS: [&str; 11] =
    ["id", "kind", "position", "rotation", "scale", "tags", "visual", "collision", "render", "visible", "enabled"];

/// What an element is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ElementKind {
    /// Grants effects to a vehicle that drives through it.
    RacePickup,
    /// A point of the route.
    Checkpoint,
    /// A volume with no effect of its own, for scripts to listen to.
    Marker,
    /// Where players start. Its position is on the ground.
    SpawnPoint,
    /// Solid geometry.
    Object,
    /// A parked vehicle. Its position is on the ground.
    Vehicle,
    /// Grants effects to a character. Its position is its foot.
    Item,
    /// A pedestrian at its post. Its position is on the ground.
    Character,
    /// A solid that swings or slides open.
    Door,
    /// A solid box whose items can be taken while it is open.
    Container,
    /// A volume in which a driver can have a vehicle resprayed or stored.
    Garage,
    /// Throws vehicles and characters toward an apex.
    JumpPad,
    /// Sends vehicles and characters somewhere else.
    Teleport,
    /// Damages the vehicles and characters in it.
    Hurt,
}

/// What a garage does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Service {
    /// Repairs the vehicle, and gives it a new colour.
    #[default]
    Respray,
    /// Sets the occupants down, and removes the vehicle.
    Store,
}

/// How a kind is spelt in authored and baked JSON.
pub struct KindNames {
    pub kind: &'static str,
    /// The array that holds its descriptors.
    pub array: &'static str,
    /// The key of a descriptor's id.
    pub id: &'static str,
    /// The authored keys that it has besides the common ones.
    pub own_keys: &'static [&'static str],
}

impl ElementKind {
    pub const ALL: [Self; 14] = [
        Self::RacePickup,
        Self::Checkpoint,
        Self::Marker,
        Self::SpawnPoint,
        Self::Item,
        Self::Object,
        Self::Vehicle,
        Self::Character,
        Self::Door,
        Self::Container,
        Self::Garage,
        Self::JumpPad,
        Self::Teleport,
        Self::Hurt,
    ];

    pub fn names(self) -> KindNames {
        let (kind, array, id, own_keys): (_, _, _, &[_]) = match self {
            Self::RacePickup => {
                ("race_pickup", "racePickups", "pickupId", &["pickupType", "effect", "respawn", "scope", "shape"])
            }
            Self::Checkpoint => {
                ("checkpoint", "checkpoints", "checkpointId", &["nextCheckpointId", "isGoal", "vehicleId", "shape"])
            }
            Self::Marker => ("marker", "markers", "markerId", &["markerType", "shape"]),
            Self::SpawnPoint => ("spawn_point", "spawnPoints", "spawnPointId", &["vehicleId", "team"]),
            Self::Object => ("object", "objects", "objectId", &["shape", "mesh", "movable", "clip"]),
            Self::Vehicle => ("vehicle", "vehicles", "elementId", &["vehicleId", "locked"]),
            Self::Item => {
                ("item", "items", "itemId", &["classname", "suspended", "count", "team", "gametypes", "notGametypes"])
            }
            Self::Character => ("character", "characters", "elementId", &["body", "stays"]),
            Self::Door => ("door", "doors", "elementId", &["open", "locked", "seconds", "slide", "automatic", "mesh"]),
            Self::Container => ("container", "containers", "elementId", &["open", "locked", "items"]),
            Self::Garage => ("garage", "garages", "elementId", &["service", "stillSpeed", "shape"]),
            Self::JumpPad => ("jump_pad", "jumpPads", "elementId", &["target", "shape"]),
            Self::Teleport => ("teleport", "teleports", "elementId", &["target", "yaw", "shape"]),
            Self::Hurt => ("hurt", "hurts", "elementId", &["damage", "interval", "shape"]),
        };
        KindNames { kind, array, id, own_keys }
    }

    pub fn parse(name: &str) -> Result<Self, Problem> {
        let found = Self::ALL.into_iter().find(|kind| kind.names().kind == name);
        found.ok_or_else(|| unknown("element kind", name, Self::ALL.map(|kind| kind.names().kind)))
    }

    fn keys(self) -> impl Iterator<Item = &'static str> {
        COMMON_KEYS.into_iter().chain(self.names().own_keys.iter().copied())
    }
}

/// The form of a trigger or an object. It fills the element's `scale`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Shape {
    /// A box.
    #[default]
    Box,
    /// A sphere, or an ellipsoid if the scale is uneven.
    Sphere,
    /// An upright cylinder.
    Cylinder,
    /// A wedge that rises toward -Z. For objects only.
    Ramp,
    /// The triangles of a glTF file. For objects only.
    Mesh,
}

/// How a marker looks unless its `visual` says otherwise.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum MarkerType {
    /// A column of light.
    #[default]
    Cylinder,
    /// An arrow that points down.
    Arrow,
    /// A glow.
    Corona,
    /// A hoop.
    Ring,
}

/// One thing in a map.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schemars(transform = keys_by_kind)]
pub struct Element {
    /// Unique in the map.
    pub id: Name,
    /// What it is.
    pub kind: ElementKind,
    /// In metres. Y is up, forward is -Z and right is +X.
    pub position: Vector,
    /// Pitch (x), yaw (y) and roll (z) in degrees. Positive yaw turns left.
    pub rotation: Option<Vector>,
    /// Full extents, centred on `position`; for a mesh, a factor. The default is 3 for a race pickup, 6 for a
    /// checkpoint or a garage, a door's size for a door, and 1 otherwise.
    pub scale: Option<Vector>,
    /// Words for scripts to find it by.
    #[serde(default, deserialize_with = "list", skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// How it looks. Looks never decide what happens.
    pub visual: Option<Box<Visual>>,
    /// When false, it is decoration: it never blocks, fires or grants.
    #[schemars(extend("default" = true))]
    pub collision: Option<bool>,
    /// When false, it has no render descriptor. It still works.
    #[schemars(extend("default" = true))]
    pub render: Option<bool>,
    /// When false, it is hidden. It still works.
    #[schemars(extend("default" = true))]
    pub visible: Option<bool>,
    /// When false, it is inert and unseen until a script enables it.
    #[schemars(extend("default" = true))]
    pub enabled: Option<bool>,
    /// The form of a trigger or an object.
    #[schemars(extend("default" = "box"))]
    pub shape: Option<Shape>,
    /// A race pickup's type: `nitro`, `repair`, `vehicle_change`, or one that a mod defines.
    pub pickup_type: Option<Name>,
    /// Overrides the parameters of the pickup type's effects.
    pub effect: Option<EffectParameters>,
    /// When a taken pickup returns: seconds, "round" or "never". With 0 it stays. The default is its type's.
    pub respawn: Option<Respawn>,
    /// For whom a taken pickup is gone.
    #[schemars(extend("default" = "shared"))]
    pub scope: Option<Scope>,
    /// The checkpoint that follows this one.
    pub next_checkpoint_id: Option<Name>,
    /// Whether this checkpoint is the finish. By default the route's last one is.
    pub is_goal: Option<bool>,
    /// The vehicle that a spawn point gives, a checkpoint changes to, or that is parked here.
    pub vehicle_id: Option<VehicleRef>,
    /// How a marker looks.
    #[schemars(extend("default" = "cylinder"))]
    pub marker_type: Option<MarkerType>,
    /// The team that a spawn point is for. Of the items that share a team, one is present at a time.
    pub team: Option<Name>,
    /// An object's or a door's glTF file: beside this file, or else from the mod's root.
    pub mesh: Option<String>,
    /// Whether scripts can move this object. It then carries what stands on it.
    #[schemars(extend("default" = false))]
    pub movable: Option<bool>,
    /// Whether a parked vehicle, a door or a container is locked.
    #[schemars(extend("default" = false))]
    pub locked: Option<bool>,
    /// Whether this object stops only characters and vehicles, and lets shots, sight and items pass.
    #[schemars(extend("default" = false))]
    pub clip: Option<bool>,
    /// The id or an alias of an item's definition.
    pub classname: Option<Name>,
    /// Whether an item stays in the air, and does not fall to the floor.
    #[schemars(extend("default" = false))]
    pub suspended: Option<bool>,
    /// Replaces the `amount` of an item's effects.
    pub count: Option<f64>,
    /// The gametypes, by id or tag, to which an item is limited.
    #[serde(default, deserialize_with = "list", skip_serializing_if = "Vec::is_empty")]
    pub gametypes: Vec<Name>,
    /// The gametypes, by id or tag, that leave an item out.
    #[serde(default, deserialize_with = "list", skip_serializing_if = "Vec::is_empty")]
    pub not_gametypes: Vec<Name>,
    /// A pedestrian's body.
    #[schemars(extend("default" = "person"))]
    pub body: Option<Name>,
    /// Whether a pedestrian that dies lies where it fell for good.
    #[schemars(extend("default" = false))]
    pub stays: Option<bool>,
    /// Whether a door or a container starts open.
    #[schemars(extend("default" = false))]
    pub open: Option<bool>,
    /// How long a door takes to open or close.
    #[schemars(extend("default" = 0.5))]
    pub seconds: Option<f64>,
    /// How far a door slides to open. Without it, the door swings about its left edge.
    pub slide: Option<Vector>,
    /// Whether a door opens for whoever comes near, and closes behind them.
    #[schemars(extend("default" = false))]
    pub automatic: Option<bool>,
    /// The classnames of what a container holds.
    #[serde(default, deserialize_with = "list", skip_serializing_if = "Vec::is_empty")]
    pub items: Vec<Name>,
    /// What a garage does.
    #[schemars(extend("default" = "respray"))]
    pub service: Option<Service>,
    /// The speed below which a garage counts a vehicle as still, in metres a second.
    #[schemars(extend("default" = 0.3))]
    pub still_speed: Option<f64>,
    /// The apex of a jump pad's throw, or the place on the ground to which a teleport leads.
    pub target: Option<Vector>,
    /// The heading, in degrees, to which a teleport turns what passes it.
    pub yaw: Option<f64>,
    /// The health that a hurt volume takes each time.
    #[schemars(extend("default" = 10))]
    pub damage: Option<f64>,
    /// The seconds between those times.
    #[schemars(extend("default" = 1))]
    pub interval: Option<f64>,
}

impl Element {
    /// Reads an element, and reports everything that is wrong with its keys.
    pub fn read(mut value: Value, mut report: impl FnMut(Problem)) -> Option<Self> {
        let kind = value.get("kind").and_then(Value::as_str).map(ElementKind::parse).transpose();
        let kind = kind.map_err(|problem| report(problem.at("kind"))).ok()?;
        if let Some((kind, object)) = kind.zip(value.as_object_mut()) {
            object.retain(|key, _| {
                let known = kind.keys().any(|known| known == key);
                if !known {
                    report(unknown(&format!("{} key", kind.names().kind), key, kind.keys()).at_key(key));
                }
                known
            });
        }
        if !value.is_object() {
            report(Problem::new("expected an element: an object with `id`, `kind` and `position`"));
            return None;
        }
        json::read(&value).map_err(report).ok()
    }
}

/// Teaches the schema which keys belong to which kind.
fn keys_by_kind(schema: &mut Schema) {
    let rules = ElementKind::ALL.map(|kind| {
        json!({
            "if": { "required": ["kind"], "properties": { "kind": { "const": kind } } },
            "then": { "propertyNames": { "enum": kind.keys().chain(["$schema"]).collect::<Vec<_>>() } }
        })
    });
    schema.insert("allOf".into(), json!(rules));
}
