//! Changing one element in the text of a map file, and leaving every other byte as its author wrote
//! it.

use jsonc_parser::cst::{CstInputValue, CstNode, CstNumberLit, CstObject, CstRootNode};
use serde_json::Value;

use crate::json::DIALECT;

/// How far two positions may differ, in metres, and still count as the same.
const POSITION_TOLERANCE: f64 = 1e-3;

/// A change to the elements of a map file or of a file that a map includes.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Edit {
    /// Gives an element a new position, unless it is no longer where the editor saw it.
    Move {
        /// The element's id.
        id: String,
        /// The position at which the editor saw the element.
        from: [f64; 3],
        /// The element's new position.
        to: [f64; 3],
    },
    /// Adds this element after the others, on one line.
    Add(Value),
    /// Removes the element with this id.
    Remove(String),
}

impl Edit {
    /// Describes the result of undoing this edit, for the designer to read.
    pub fn describe_undoing(&self) -> String {
        match self {
            Self::Move { id, .. } => format!("moved `{id}` back"),
            Self::Add(element) => {
                format!("took `{}` away", element["id"].as_str().unwrap_or_default())
            }
            Self::Remove(id) => format!("brought `{id}` back"),
        }
    }

    /// Applies the edit to the text of a file, and returns the new text.
    pub fn apply(&self, text: &str) -> Result<String, String> {
        let root = CstRootNode::parse(text, &DIALECT)
            .map_err(|error| format!("the file is not valid JSON: {error}"))?;
        match self {
            Self::Move { id, from, to } => move_element(&root, id, from, to)?,
            Self::Add(element) => add_element(&root, element)?,
            Self::Remove(id) => remove_element(&root, id)?,
        }
        Ok(root.to_string())
    }
}

fn move_element(
    root: &CstRootNode,
    id: &str,
    from: &[f64; 3],
    to: &[f64; 3],
) -> Result<(), String> {
    let element = find_element(root, id)?;
    let Some(literals) = position_literals(&element) else {
        return Err(format!("`{id}` has no position that can be moved"));
    };
    for (axis, literal) in literals.iter().enumerate() {
        let in_file: f64 = literal.to_string().parse().unwrap_or(f64::NAN);
        let is_as_expected = (in_file - from[axis]).abs() < POSITION_TOLERANCE;
        if !is_as_expected {
            return Err(format!("`{id}` has been moved in the file meanwhile"));
        }
        // A coordinate that does not change keeps the digits that its author wrote.
        if (to[axis] - from[axis]).abs() >= POSITION_TOLERANCE {
            literal.set_raw_value(to[axis].to_string());
        }
    }
    Ok(())
}

fn add_element(root: &CstRootNode, element: &Value) -> Result<(), String> {
    let Some(elements) = root
        .object_value()
        .and_then(|map| map.array_value_or_create("elements"))
    else {
        return Err("the file has no place for `elements`".into());
    };
    elements.ensure_multiline();
    // The parser copies the text of a number unchanged. Passing the element as a number keeps it on
    // one line.
    elements.append(CstInputValue::Number(to_one_line(element)));
    Ok(())
}

fn remove_element(root: &CstRootNode, id: &str) -> Result<(), String> {
    let element = find_element(root, id)?;
    let is_whole_file = element.parent().is_some_and(|parent| parent.is_root());
    if is_whole_file {
        // An empty file is not valid JSON, so an empty array takes the element's place.
        element.replace_with(CstInputValue::Array(Vec::new()));
    } else {
        element.remove();
    }
    Ok(())
}

fn find_element(root: &CstRootNode, id: &str) -> Result<CstObject, String> {
    for node in element_nodes(root) {
        if let Some(element) = node.as_object()
            && id_of(&element).as_deref() == Some(id)
        {
            return Ok(element);
        }
    }
    Err(format!("`{id}` is no longer in the file"))
}

/// Lists the elements of a file, which is an array of elements, a map with `elements`, or a single
/// element.
fn element_nodes(root: &CstRootNode) -> Vec<CstNode> {
    if let Some(array) = root.array_value() {
        return array.elements();
    }
    if let Some(map) = root.object_value()
        && let Some(array) = map.array_value("elements")
    {
        return array.elements();
    }
    match root.value() {
        Some(element) => vec![element],
        None => Vec::new(),
    }
}

fn id_of(element: &CstObject) -> Option<String> {
    let literal = element.get("id")?.value()?.as_string_lit()?;
    literal.decoded_value().ok()
}

/// Returns the three numbers of an element's `position`, which is an array or an object with `x`,
/// `y` and `z`.
fn position_literals(element: &CstObject) -> Option<[CstNumberLit; 3]> {
    let position = element.get("position")?.value()?;
    if let Some(array) = position.as_array() {
        let literals: Vec<CstNumberLit> = array
            .elements()
            .iter()
            .filter_map(CstNode::as_number_lit)
            .collect();
        return literals.try_into().ok();
    }
    let object = position.as_object()?;
    let coordinate = |axis: &str| object.get(axis)?.value()?.as_number_lit();
    Some([coordinate("x")?, coordinate("y")?, coordinate("z")?])
}

/// Writes JSON on one line, with the spaces that a person would type.
fn to_one_line(value: &Value) -> String {
    match value {
        Value::Array(items) => {
            let items: Vec<String> = items.iter().map(to_one_line).collect();
            format!("[{}]", items.join(", "))
        }
        Value::Object(object) => {
            let mut members = Vec::new();
            for (key, value) in object {
                let quoted_key = Value::from(key.as_str());
                members.push(format!("{quoted_key}: {}", to_one_line(value)));
            }
            format!("{{ {} }}", members.join(", "))
        }
        // Rust prints a whole `f64` as `2`, where `serde_json` would print `2.0`.
        Value::Number(number) => number.as_f64().unwrap_or_default().to_string(),
        other => other.to_string(),
    }
}
