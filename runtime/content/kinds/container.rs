//! The kind `container`.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Item;
use crate::{
    Color, Descriptor, Draft, Kind, Locate, Name, ObjectShape, Problem, Shape, Take, Touchers,
    limits, list,
};

/// A solid box whose items can be taken while it is open.
#[serde_with::skip_serializing_none]
#[derive(Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct ContainerKeys {
    /// Whether the container starts open.
    open: bool,
    /// Whether the container starts locked.
    locked: bool,
    /// The classnames of what the container holds.
    #[serde(deserialize_with = "list", skip_serializing_if = "Vec::is_empty")]
    items: Vec<Name>,
}

/// A solid box whose items can be taken while it is open.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Container {
    /// Whether the container starts open.
    pub open: bool,
    /// Whether the container starts locked.
    pub locked: bool,
    /// What the container holds. Each has the id `CONTAINER/NUMBER`, counted from 1.
    pub items: Vec<Arc<Descriptor>>,
}

impl Kind for Container {
    type Keys = ContainerKeys;

    const NAME: &'static str = "container";
    const ARRAY: &'static str = "containers";

    fn bake(keys: &ContainerKeys, draft: &mut Draft<'_>) -> Result<Self, Problem> {
        if keys.items.len() > limits::CONTENTS {
            return Err(Problem::new(format!(
                "a container holds at most {} items",
                limits::CONTENTS
            ))
            .at("items"));
        }
        let mut items = Vec::new();
        for (index, classname) in keys.items.iter().enumerate() {
            let mut item = Item::from_definition(draft.definitions, classname, None)
                .at(index)
                .at("items")?;
            item.take = Take::Use;
            let id = format!("{}/{}", draft.id, index + 1);
            items.push(Arc::new(Descriptor::loose_item(id.into(), item)));
        }

        draft.set_solid(ObjectShape::Box);
        // The action key finds a container by its trigger.
        draft.set_trigger(Shape::Box, Touchers::Nobody)?;
        draft.look.color = Color::rgba(0.65, 0.45, 0.2, 1.0);
        Ok(Self {
            open: keys.open,
            locked: keys.locked,
            items,
        })
    }

    fn to_json(&self) -> Value {
        let items = self
            .items
            .iter()
            .filter_map(|descriptor| descriptor.get::<Item>());
        let classnames: Vec<&Name> = items.map(|item| &item.classname).collect();
        json!({ "open": self.open, "locked": self.locked, "items": classnames })
    }
}
