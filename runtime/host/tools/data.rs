//! The merged definitions, and who set each value.

use serde::Serialize;
use serde_json::Value;

use modloom_content::{DefinitionKind, Diagnostic, Diagnostics, Name, Step, leaves, unknown};
use modloom_mods::Library;
use modloom_script::Content;

use crate::Setup;

/// One definition, after every patch.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Definition {
    /// The definition's kind, as a data file names it.
    pub kind: &'static str,
    /// The definition's id.
    pub id: Name,
    /// The definition's values. A list is one value, since a patch replaces it whole.
    pub values: Vec<DefinedValue>,
}

/// One value of a definition.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct DefinedValue {
    /// The keys that lead to the value, as in `nitro.boost`.
    pub path: String,
    /// What matches use.
    pub value: Value,
    /// The mod and file that set it last, as in `base/data/vehicles.json`. A default has none.
    pub set_by: Option<String>,
}

/// Lists the definitions of one kind and id, or of all. Warnings, and the errors behind a `None`,
/// are added to `diagnostics`.
pub fn data(
    library: &mut Library,
    kind: Option<&str>,
    id: Option<&str>,
    diagnostics: &mut Diagnostics,
) -> Option<Vec<Definition>> {
    let setup = Setup::new("");
    let registry = setup.registry.content();
    let kinds: Vec<DefinitionKind> = match kind {
        Some(key) => {
            vec![diagnostics.take(registry.definition_kind(key).map_err(Diagnostic::from))?]
        }
        None => registry.definition_kinds().collect(),
    };
    let content = setup.build_content(library.load(diagnostics)?, None, diagnostics);
    if let ([kind], Some(id)) = (kinds.as_slice(), id)
        && content.definitions.to_json(*kind, id).is_none()
    {
        diagnostics.push(unknown(kind.noun, id, content.definitions.ids(*kind)).into());
    }
    if diagnostics.has_errors() {
        return None;
    }
    let mut definitions = Vec::new();
    for kind in kinds {
        for found in content.definitions.ids(kind) {
            if id.is_none_or(|wanted| wanted == &**found) {
                definitions.push(describe(&content, kind, found));
            }
        }
    }
    Some(definitions)
}

fn describe(content: &Content, kind: DefinitionKind, id: &Name) -> Definition {
    let whole = content.definitions.to_json(kind, id).unwrap_or_default();
    let authored = content.catalog.merged(kind, id).unwrap_or_default();
    let authored = leaves(&authored);
    let mut values = Vec::new();
    for (path, value) in leaves(&whole) {
        if value.is_null() {
            continue;
        }
        // A vector or a colour may have been written as one value, though it is shown in parts.
        let written = authored
            .iter()
            .map(|(written, _)| written)
            .find(|written| path.starts_with(written));
        let keys = path.iter().filter_map(|step| {
            if let Step::Key(key) = step {
                Some(&**key)
            } else {
                None
            }
        });
        values.push(DefinedValue {
            path: keys.collect::<Vec<_>>().join("."),
            value: value.clone(),
            set_by: written.and_then(|path| Some(content.catalog.origin(kind, id, path)?.file())),
        });
    }
    Definition {
        kind: kind.key,
        id: id.clone(),
        values,
    }
}
