//! Changing one element in the text of a map file, and leaving every other byte as its author wrote it.

use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

use super::json::DIALECT;

/// How far two positions may differ, in metres, and still count as the same.
const SAME_PLACE: f64 = 1e-3;

/// A change to the elements of a map file or of a file that a map includes.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Edit {
    /// Gives an element a new position, unless it is no longer where the editor saw it.
    Move {
        /// The element's id.
        id: String,
        /// Where the editor saw it.
        from: [f64; 3],
        /// Where it goes.
        to: [f64; 3],
    },
    /// Adds this element after the others, on one line.
    Add(Value),
    /// Removes the element with this id.
    Remove(String),
}

impl Edit {
    /// Says what taking this edit back has done, in words for the designer.
    pub fn describe_undoing(&self) -> String {
        match self {
            Self::Move { id, .. } => format!("moved `{id}` back"),
            Self::Add(element) => format!("took `{}` away", element["id"].as_str().unwrap_or_default()),
            Self::Remove(id) => format!("brought `{id}` back"),
        }
    }

    /// The text after the edit.
    pub fn apply(&self, text: &str) -> Result<String, String> {
        let root =
            CstRootNode::parse(text, &DIALECT).map_err(|error| format!("the file is not valid JSON: {error}"))?;
        match self {
            Self::Move { id, from, to } => {
                let numbers =
                    position(&find(&root, id)?).ok_or_else(|| format!("`{id}` has no position that can be moved"))?;
                for (number, (from, to)) in numbers.iter().zip(from.iter().zip(to)) {
                    let old: f64 = number.to_string().parse().unwrap_or(f64::NAN);
                    let unmoved = (old - from).abs() < SAME_PLACE;
                    if !unmoved {
                        return Err(format!("`{id}` has been moved in the file meanwhile"));
                    }
                    // An axis that stays keeps its digits.
                    if (to - from).abs() >= SAME_PLACE {
                        number.set_raw_value(to.to_string());
                    }
                }
            }
            Self::Add(element) => {
                let elements = root.object_value().and_then(|map| map.array_value_or_create("elements"));
                let elements = elements.ok_or("the file has no place for `elements`")?;
                elements.ensure_multiline();
                // A number is written out as it is given, which keeps the element on one line.
                elements.append(CstInputValue::Number(one_line(element)));
            }
            Self::Remove(id) => match find(&root, id)? {
                alone if alone.parent().is_some_and(|parent| parent.is_root()) => {
                    drop(alone.replace_with(CstInputValue::Array(Vec::new())));
                }
                element => element.remove(),
            },
        }
        Ok(root.to_string())
    }
}

/// The element with this id, in a map, in an array of elements, or alone in its file.
fn find(root: &CstRootNode, id: &str) -> Result<CstObject, String> {
    let listed = root.array_value().or_else(|| root.object_value()?.array_value("elements"));
    let candidates = listed.as_ref().map_or_else(|| root.value().into_iter().collect(), CstArray::elements);
    let has_id = |element: &CstObject| {
        let own = element.get("id").and_then(|id| id.value()?.as_string_lit()?.decoded_value().ok());
        own.as_deref() == Some(id)
    };
    candidates
        .iter()
        .filter_map(CstNode::as_object)
        .find(has_id)
        .ok_or_else(|| format!("`{id}` is no longer in the file"))
}

fn position(element: &CstObject) -> Option<Vec<jsonc_parser::cst::CstNumberLit>> {
    let position = element.get("position")?.value()?;
    let parts = match (position.as_array(), position.as_object()) {
        (Some(array), _) => array.elements(),
        (_, object) => ["x", "y", "z"].iter().filter_map(|axis| object.as_ref()?.get(axis)?.value()).collect(),
    };
    Some(parts.iter().filter_map(CstNode::as_number_lit).collect()).filter(|numbers: &Vec<_>| numbers.len() == 3)
}

/// JSON with the spaces that a person would type.
fn one_line(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", items.iter().map(one_line).collect::<Vec<_>>().join(", ")),
        Value::Object(members) => {
            let member =
                |(key, value): (&String, &Value)| format!("{}: {}", Value::from(key.as_str()), one_line(value));
            format!("{{ {} }}", members.iter().map(member).collect::<Vec<_>>().join(", "))
        }
        Value::Number(number) => number.as_f64().unwrap_or_default().to_string(),
        other => other.to_string(),
    }
}
