//! A map element as its author wrote it.

use std::sync::{Arc, LazyLock};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use smallvec::SmallVec;

use crate::{
    AnyValue, ErasedKind, Kind, Locate, Name, Problem, Registry, Vector, Visual, json, list,
    schema, unknown,
};

/// The most keys that a kind has besides the common ones.
pub(crate) const MOST_OWN_KEYS: usize = u64::BITS as usize;

/// Some of the members of an element's object.
type Members<'a> = SmallVec<[(&'a String, &'a Value); 8]>;

static COMMON_KEYS: LazyLock<Vec<String>> = LazyLock::new(schema::keys_of::<CommonKeys>);

/// Whether every kind of element has this key.
pub(crate) fn is_common_key(key: &str) -> bool {
    COMMON_KEYS.iter().any(|common| common == key)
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

/// One thing in a map.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Element")]
pub struct CommonKeys {
    /// Unique in the map.
    pub id: Name,
    /// What it is. Each kind has further keys of its own.
    pub kind: Name,
    /// In metres. Y is up, forward is -Z and right is +X.
    pub position: Vector,
    /// Pitch (x), yaw (y) and roll (z) in degrees. Positive yaw turns left.
    pub rotation: Option<Vector>,
    /// Full extents, centred on `position`; for a mesh, a factor. The default is 1, unless the kind
    /// has another.
    pub scale: Option<Vector>,
    /// Words for scripts to find it by.
    #[serde(
        default,
        deserialize_with = "list",
        skip_serializing_if = "Vec::is_empty"
    )]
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
}

/// An element as it was written: the keys that every element has, and those of its kind.
#[derive(Clone, Debug, PartialEq)]
pub struct Element {
    /// The keys that every element has.
    pub common: CommonKeys,
    /// The element's kind.
    pub kind: Arc<ErasedKind>,
    /// The keys of the kind, with their defaults filled in.
    pub(crate) own_keys: AnyValue,
    /// One bit for each of the kind's keys, set if the author wrote that key.
    written_keys: u64,
}

impl Element {
    /// Reads an element, and reports everything that is wrong with its keys.
    pub fn read(
        value: Value,
        registry: &Registry,
        mut report: impl FnMut(Problem),
    ) -> Option<Self> {
        let Value::Object(object) = &value else {
            report(Problem::new(
                "expected an element: an object with `id`, `kind` and `position`",
            ));
            return None;
        };
        let element =
            kind_of(object, registry).and_then(|kind| Self::from_keys(object, kind, &mut report));
        element.map_err(report).ok()
    }

    /// Reads an element, and fails with the first thing that is wrong with its keys.
    pub fn parse(value: Value, registry: &Registry) -> Result<Self, Problem> {
        let mut problems = Vec::new();
        match Self::read(value, registry, |problem| problems.push(problem)) {
            Some(element) if problems.is_empty() => Ok(element),
            _ => Err(problems.swap_remove(0)),
        }
    }

    /// Reads the keys that an element of this kind can have, and reports the others. A key of the
    /// kind that is `null` takes its default.
    fn from_keys(
        object: &Map<String, Value>,
        kind: &Arc<ErasedKind>,
        report: &mut impl FnMut(Problem),
    ) -> Result<Self, Problem> {
        let mut common_members = Members::new();
        let mut own_members = Members::new();
        let mut written_keys = 0;
        for (key, value) in object {
            if let Some(bit) = kind.keys.iter().position(|own| own == key) {
                if !value.is_null() {
                    own_members.push((key, value));
                    written_keys |= 1 << bit;
                }
            } else if is_common_key(key) {
                common_members.push((key, value));
            } else {
                let known = COMMON_KEYS.iter().chain(&kind.keys);
                report(unknown(&format!("{} key", kind.name), key, known).at_key(key));
            }
        }
        let mut common: CommonKeys = json::read_members(common_members.iter().copied())?;
        // All elements of a kind share one copy of its name.
        common.kind = kind.name.clone();
        let own_keys = (kind.read_keys)(&own_members)?;
        Ok(Self {
            common,
            kind: kind.clone(),
            own_keys,
            written_keys,
        })
    }

    /// The element's id.
    pub fn id(&self) -> &Name {
        &self.common.id
    }

    /// Returns the keys of the element's kind, if that is `K`.
    pub fn keys<K: Kind>(&self) -> Option<&K::Keys> {
        self.own_keys.get(K::NAME)
    }

    /// Returns the keys that the author wrote, each in its standard spelling.
    pub fn to_json(&self) -> Value {
        let mut object = json::to_object(&self.common);
        for (key, value) in json::to_object(self.own_keys.to_json()) {
            let bit = self.kind.keys.iter().position(|own| *own == key);
            if bit.is_some_and(|bit| self.written_keys & (1 << bit) != 0) {
                object.insert(key, value);
            }
        }
        Value::Object(object)
    }
}

fn kind_of<'a>(
    object: &Map<String, Value>,
    registry: &'a Registry,
) -> Result<&'a Arc<ErasedKind>, Problem> {
    // An element has so few keys that comparing them is quicker than hashing one.
    let member = object.iter().find(|(key, _)| *key == "kind");
    match member.map(|(_, value)| value) {
        Some(Value::String(name)) => registry.kind(name).at("kind"),
        Some(other) => registry.kind(&json::read::<String>(other).at("kind")?),
        None => {
            // A key that is nearly `kind` explains why that one is missing.
            let slip = object
                .keys()
                .find(|key| crate::near_miss(key, &["kind"]).is_some());
            Err(match slip {
                Some(key) => unknown("key", key, ["kind"]).at_key(key),
                None => Problem::new("the key `kind` is missing"),
            })
        }
    }
}
