//! Merging the definitions and patches of all mods, with a record of who set what.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Map, Value};

use crate::baking::check_id;
use crate::{
    DefinitionKind, Diagnostics, Name, Origin, Problem, Registry, Severity, Source, Step, json,
    limits, unknown,
};

/// A definition or a patch, as one mod wrote it.
#[derive(Clone, Debug)]
pub struct Layer {
    /// The table that the definition is in.
    pub kind: DefinitionKind,
    /// The definition's id.
    pub id: Name,
    /// The keys that this layer sets.
    pub value: Value,
    /// Where the layer was written.
    pub origin: Origin,
}

impl Layer {
    /// Reads a data file, and returns its definitions and its patches.
    pub fn read_file(
        source: &Arc<Source>,
        registry: &Registry,
        diagnostics: &mut Diagnostics,
    ) -> (Vec<Self>, Vec<Self>) {
        let Some(mut value) = json::parse(source, diagnostics) else {
            return (Vec::new(), Vec::new());
        };
        let patch = value
            .as_object_mut()
            .and_then(|object| object.shift_remove("patch"));
        let definitions = Self::read_tables(source, &[], value, registry, diagnostics);
        let patches = match patch {
            Some(tables) => {
                Self::read_tables(source, &["patch".into()], tables, registry, diagnostics)
            }
            None => Vec::new(),
        };
        (definitions, patches)
    }

    /// Reads the object of tables that lies at `path` in a file.
    fn read_tables(
        source: &Arc<Source>,
        path: &[Step],
        tables: Value,
        registry: &Registry,
        diagnostics: &mut Diagnostics,
    ) -> Vec<Self> {
        let origin = |steps: &[Step]| Origin::Json(source.clone(), [path, steps].concat());
        let Value::Object(mut tables) = tables else {
            diagnostics.report(&origin(&[]), not_an_object());
            return Vec::new();
        };
        let mut known_keys: Vec<&str> = registry.definition_kinds().map(|kind| kind.key).collect();
        if path.is_empty() {
            known_keys.push("patch");
        }
        json::remove_unknown_keys(&mut tables, &known_keys, |problem| {
            diagnostics.report(&origin(&[]), problem)
        });

        let mut layers = Vec::new();
        for kind in registry.definition_kinds() {
            match tables.shift_remove(kind.key) {
                Some(Value::Object(table)) => {
                    for (id, value) in table {
                        let origin = origin(&[kind.key.into(), id.clone().into()]);
                        layers.push(Self {
                            kind,
                            id: id.into(),
                            value,
                            origin,
                        });
                    }
                }
                Some(_) => diagnostics.report(&origin(&[]), not_an_object().at(kind.key)),
                None => {}
            }
        }
        layers
    }

    /// The name of the mod that wrote the layer.
    fn package(&self) -> &Name {
        &self.origin.source().package
    }
}

fn not_an_object() -> Problem {
    Problem::new("expected an object")
}

/// Whether `value` has anything at `path`.
fn has_path(value: &Value, path: &[Step]) -> bool {
    let mut value = value;
    for step in path {
        let inner = match step {
            Step::Key(key) => value.get(key.as_ref()),
            Step::Index(index) => value.get(index),
        };
        let Some(inner) = inner else { return false };
        value = inner;
    }
    true
}

/// Lists every value inside `value` that is not an object, with its path.
pub fn leaves(value: &Value) -> Vec<(Vec<Step>, &Value)> {
    let Some(object) = value.as_object() else {
        return vec![(Vec::new(), value)];
    };
    let mut found = Vec::new();
    for (key, inner) in object {
        for (mut path, leaf) in leaves(inner) {
            path.insert(0, key.clone().into());
            found.push((path, leaf));
        }
    }
    found
}

/// Definitions as plain JSON, each with the layers that made it.
#[derive(Clone, Debug, Default)]
pub struct Catalog {
    tables: BTreeMap<DefinitionKind, BTreeMap<Name, Entry>>,
}

#[derive(Clone, Debug)]
struct Entry {
    /// The definition, and then its patches.
    layers: Vec<Layer>,
    merged: Value,
}

impl Catalog {
    /// Adds a definition. It fails if the id is taken.
    pub fn define(&mut self, layer: Layer) -> Result<(), Problem> {
        check_id(&layer.id)?;
        if !layer.value.is_object() {
            return Err(not_an_object());
        }
        if self.contains(layer.kind, &layer.id) {
            let first = &self.entry(layer.kind, &layer.id)?.layers[0];
            let message = format!(
                "the {} `{}` is defined by both `{}` and `{}`",
                layer.kind.noun,
                layer.id,
                first.package(),
                layer.package()
            );
            let help = format!(
                "the first is in {}; change it with a patch, or pick another id",
                first.origin.file()
            );
            return Err(Problem::new(message).with_help(help));
        }
        let table = self.tables.entry(layer.kind).or_default();
        table.insert(
            layer.id.clone(),
            Entry {
                merged: layer.value.clone(),
                layers: vec![layer],
            },
        );
        Ok(())
    }

    /// Applies a merge patch. It warns of each value that a mod for which `is_unrelated` holds has
    /// patched before.
    pub fn patch(
        &mut self,
        layer: Layer,
        is_unrelated: impl Fn(&Name) -> bool,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Problem> {
        if !layer.value.is_object() {
            return Err(not_an_object());
        }
        let earlier_patches = &self.entry(layer.kind, &layer.id)?.layers[1..];
        for (path, _) in leaves(&layer.value) {
            let Some(rival) = earlier_patches
                .iter()
                .rfind(|earlier| has_path(&earlier.value, &path))
            else {
                continue;
            };
            if !is_unrelated(rival.package()) {
                continue;
            }
            let winner = layer.package();
            let loser = rival.package();
            let message = format!(
                "`{winner}` and `{loser}` both patch this value of `{}`",
                layer.id
            );
            let help = format!(
                "`{winner}` loads later and wins over {}; depend on `{loser}` to say so",
                rival.origin.file()
            );
            let problem = Problem {
                path,
                ..Problem::new(message).with_help(help)
            };
            diagnostics.push(
                layer
                    .origin
                    .report(problem)
                    .with_severity(Severity::Warning),
            );
        }
        if let Some(entry) = self
            .tables
            .entry(layer.kind)
            .or_default()
            .get_mut(&layer.id)
        {
            json_patch::merge(&mut entry.merged, &layer.value);
            entry.layers.push(layer);
        }
        Ok(())
    }

    /// Removes a definition with its patches.
    pub fn remove(&mut self, kind: DefinitionKind, id: &str) -> Result<(), Problem> {
        self.entry(kind, id)?;
        self.tables.entry(kind).or_default().remove(id);
        Ok(())
    }

    /// Whether a table has a definition with this id.
    pub fn contains(&self, kind: DefinitionKind, id: &str) -> bool {
        self.tables
            .get(&kind)
            .is_some_and(|table| table.contains_key(id))
    }

    /// Lists the ids of a table, in order.
    pub fn ids(&self, kind: DefinitionKind) -> impl Iterator<Item = &Name> {
        self.tables.get(&kind).into_iter().flat_map(BTreeMap::keys)
    }

    fn entry(&self, kind: DefinitionKind, id: &str) -> Result<&Entry, Problem> {
        let found = self.tables.get(&kind).and_then(|table| table.get(id));
        found.ok_or_else(|| unknown(kind.noun, id, self.ids(kind)))
    }

    /// Lists the entry of `id`, and then those that it extends.
    fn lineage(&self, kind: DefinitionKind, id: &str) -> Result<Vec<&Entry>, Problem> {
        let mut lineage: Vec<&Entry> = Vec::new();
        let mut id = id;
        loop {
            let entry = self.entry(kind, id)?;
            let is_too_long = lineage.len() == limits::NESTING;
            if is_too_long || lineage.iter().any(|seen| std::ptr::eq(*seen, entry)) {
                let fault = if is_too_long {
                    "passes the limit of 64"
                } else {
                    "goes in a circle"
                };
                let ids: Vec<&str> = lineage
                    .iter()
                    .map(|entry| &*entry.layers[0].id)
                    .chain([id])
                    .collect();
                return Err(Problem::new(format!(
                    "`extends` {fault}: {}",
                    ids.join(" -> ")
                )));
            }
            lineage.push(entry);
            id = match &entry.merged["extends"] {
                Value::Null => return Ok(lineage),
                Value::String(parent) => parent,
                _ => return Err(Problem::new("expected an id in quotes")),
            };
        }
    }

    /// Returns a definition with its patches and `extends` applied.
    pub fn merged(&self, kind: DefinitionKind, id: &str) -> Result<Value, Problem> {
        let lineage = self
            .lineage(kind, id)
            .map_err(|problem| problem.at("extends"))?;
        let mut value = Value::Object(Map::new());
        for entry in lineage.iter().rev() {
            // An alias means one item, and not also those that extend it.
            remove_key(&mut value, "aliases");
            json_patch::merge(&mut value, &entry.merged);
        }
        remove_key(&mut value, "extends");
        Ok(value)
    }

    /// Returns where the value at `path` in a definition was last set. `None` means that it is a
    /// default.
    pub fn origin(&self, kind: DefinitionKind, id: &str, path: &[Step]) -> Option<&Origin> {
        let lineage = match self.lineage(kind, id) {
            Ok(lineage) => lineage,
            Err(_) => vec![self.entry(kind, id).ok()?],
        };
        let entry = lineage
            .into_iter()
            .find(|entry| has_path(&entry.merged, path))?;
        let layer = entry
            .layers
            .iter()
            .rfind(|layer| has_path(&layer.value, path))?;
        Some(&layer.origin)
    }
}

fn remove_key(value: &mut Value, key: &str) {
    if let Value::Object(object) = value {
        object.shift_remove(key);
    }
}
