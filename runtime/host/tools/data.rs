//! The merged definitions, and who set each value.

use serde::Serialize;
use serde_json::Value;

use modloom_content::{DefinitionKind, Diagnostic, Diagnostics, Name, Step, leaves};
use modloom_mods::Library;
use modloom_script::{Budget, Content};

/// One definition, after every patch.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Definition {
    /// Its kind, as a data file names it.
    pub kind: &'static str,
    /// Its id.
    pub id: Name,
    /// Its values. A list is one value, since a patch replaces it whole.
    pub values: Vec<DefinedValue>,
}

/// One value of a definition.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct DefinedValue {
    /// Its keys, as in `nitro.boost`.
    pub path: String,
    /// What matches use.
    pub value: Value,
    /// The mod and file that set it last, as in `base/data/vehicles.json`. A default has none.
    pub set_by: Option<String>,
}

/// The definitions of one kind and id, or of all. Warnings, and the errors behind a `None`, are added to `diagnostics`.
pub fn data(
    library: &mut Library,
    kind: Option<&str>,
    id: Option<&str>,
    diagnostics: &mut Diagnostics,
) -> Option<Vec<Definition>> {
    let kind = diagnostics.take(kind.map(DefinitionKind::parse).transpose().map_err(Diagnostic::from))?;
    let content = Content::build(library.load(diagnostics)?, Budget::default(), None, diagnostics);
    if let Some((kind, id)) = kind.zip(id) {
        diagnostics.take(content.definitions.require(kind, id).map_err(Diagnostic::from));
    }
    let kinds = DefinitionKind::ALL.into_iter().filter(|own| kind.is_none_or(|kind| kind == *own));
    let all = kinds.flat_map(|kind| content.definitions.ids(kind).into_iter().map(move |id| (kind, id)));
    let wanted = all.filter(|(_, own)| id.is_none_or(|id| id == &***own));
    (!diagnostics.has_errors()).then(|| wanted.map(|(kind, id)| describe(&content, kind, id)).collect())
}

fn describe(content: &Content, kind: DefinitionKind, id: &Name) -> Definition {
    let whole = content.definitions.to_json(kind, id).unwrap_or_default();
    let authored = content.catalog.merged(kind, id).unwrap_or_default();
    let authored = leaves(&authored);
    let value = |(path, value): (Vec<Step>, &Value)| {
        // A vector or a colour may have been written as one value, though it is shown in parts.
        let written = authored.iter().map(|(own, _)| own).find(|own| path.starts_with(own));
        let keys = path.iter().filter_map(|step| if let Step::Key(key) = step { Some(&**key) } else { None });
        DefinedValue {
            path: keys.collect::<Vec<_>>().join("."),
            value: value.clone(),
            set_by: written.and_then(|path| Some(content.catalog.origin(kind, id, path)?.file())),
        }
    };
    let values = leaves(&whole).into_iter().filter(|(_, value)| !value.is_null()).map(value).collect();
    Definition { kind: kind.key(), id: id.clone(), values }
}
