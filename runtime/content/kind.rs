//! Element kinds: the trait that defines one, and the form in which the registry keeps it.

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::Value;

use crate::{AnyValue, Data, Descriptor, Draft, Name, Problem, Vector, json};

/// A kind of map element, such as `checkpoint` or `garage`.
///
/// The type itself is what one element of the kind bakes to. [`Descriptor::get`] gives it back
/// during play.
pub trait Kind: Data {
    /// The keys that authors write besides the common ones, with their defaults.
    ///
    /// The doc comment of this type describes the kind in the schema, and those of its fields
    /// describe the keys. A kind whose keys need no further work can use `Self`.
    type Keys: Data + JsonSchema;

    /// The value of `kind` in a map, such as `jump_pad`.
    const NAME: &'static str;
    /// The array of the baked JSON that holds these elements, such as `jumpPads`.
    const ARRAY: &'static str;
    /// The key of an element's id in the baked JSON.
    const ID_KEY: &'static str = "elementId";
    /// The key of the baked JSON that names the element's definition, if it has one. It is written
    /// right after the id.
    const TYPE_KEY: Option<&'static str> = None;
    /// Whether the baked JSON has the element's `size`.
    const HAS_SIZE: bool = true;

    /// Returns the `scale` of an element that has none.
    fn default_scale(_keys: &Self::Keys) -> Vector {
        Vector::splat(1.0)
    }

    /// Checks the keys of one element, and bakes it. The `draft` takes its trigger, its solid and
    /// its look.
    fn bake(keys: &Self::Keys, draft: &mut Draft<'_>) -> Result<Self, Problem>;

    /// Returns the kind's own keys of the baked JSON, as an object.
    fn to_json(&self) -> Value {
        json::to_value(self)
    }
}

/// Reads the members of an element that belong to its kind.
type KeyReader = fn(&[(&String, &Value)]) -> Result<AnyValue, Problem>;

/// A registered [`Kind`], whose type is no longer known.
#[derive(Debug)]
pub struct ErasedKind {
    /// The value of `kind` in a map.
    pub name: Name,
    pub(crate) array: &'static str,
    pub(crate) id_key: &'static str,
    pub(crate) type_key: Option<&'static str>,
    pub(crate) has_size: bool,
    /// The keys that the kind has besides the common ones.
    pub(crate) keys: Vec<String>,
    pub(crate) read_keys: KeyReader,
    pub(crate) default_scale: fn(&AnyValue) -> Vector,
    pub(crate) bake: fn(&AnyValue, &mut Draft<'_>) -> Result<AnyValue, Problem>,
    pub(crate) to_json: fn(&Descriptor) -> Option<Value>,
    pub(crate) schema: fn(&mut SchemaGenerator) -> Schema,
}

impl ErasedKind {
    pub(crate) fn of<K: Kind>() -> Self {
        Self {
            name: K::NAME.into(),
            array: K::ARRAY,
            id_key: K::ID_KEY,
            type_key: K::TYPE_KEY,
            has_size: K::HAS_SIZE,
            keys: crate::schema::keys_of::<K::Keys>(),
            read_keys: |members| {
                let keys: K::Keys = json::read_members_strictly(members.iter().copied())?;
                Ok(AnyValue::new(K::NAME, keys))
            },
            default_scale: |keys| K::default_scale(typed_keys::<K>(keys)),
            bake: |keys, draft| {
                Ok(AnyValue::new(
                    K::NAME,
                    K::bake(typed_keys::<K>(keys), draft)?,
                ))
            },
            to_json: |descriptor| descriptor.get::<K>().map(K::to_json),
            schema: K::Keys::json_schema,
        }
    }
}

impl PartialEq for ErasedKind {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

fn typed_keys<K: Kind>(keys: &AnyValue) -> &K::Keys {
    keys.get(K::NAME)
        .expect("an element's keys were read by its own kind")
}
