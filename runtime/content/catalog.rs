//! Merging the definitions and patches of all mods, with a record of who set what.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Map, Value};

use super::rules::check_id;
use super::{DefinitionKind, Diagnostics, Name, Origin, Problem, Severity, Source, Step, json, limits, unknown};

/// A definition or a patch, as one mod wrote it.
#[derive(Clone, Debug)]
pub struct Layer {
    pub kind: DefinitionKind,
    pub id: Name,
    pub value: Value,
    pub origin: Origin,
}

impl Layer {
    /// Splits a data file into its definitions and its patches.
    pub fn read_file(source: &Arc<Source>, diagnostics: &mut Diagnostics) -> (Vec<Self>, Vec<Self>) {
        let Some(mut value) = json::parse(source, diagnostics) else { return Default::default() };
        let patches = value.as_object_mut().and_then(|object| object.shift_remove("patch"));
        let definitions = Self::read_tables(source, &[], value, diagnostics);
        let patches = patches.map(|tables| Self::read_tables(source, &["patch".into()], tables, diagnostics));
        (definitions, patches.unwrap_or_default())
    }

    fn read_tables(source: &Arc<Source>, path: &[Step], tables: Value, diagnostics: &mut Diagnostics) -> Vec<Self> {
        let origin = |steps: &[Step]| Origin::Json(source.clone(), [path, steps].concat());
        let mut report = |problem| diagnostics.report(&origin(&[]), problem);
        let mut tables = members(tables).map_err(&mut report).unwrap_or_default();
        let keys: Vec<_> = DefinitionKind::ALL.map(DefinitionKind::key).into_iter().chain(["patch"]).collect();
        json::remove_unknown_keys(&mut tables, &keys[..keys.len() - path.len()], &mut report);
        let mut layers = Vec::new();
        for kind in DefinitionKind::ALL {
            let table = tables.shift_remove(kind.key()).map(members).transpose();
            for (id, value) in
                table.map_err(|problem| report(problem.at(kind.key()))).ok().flatten().unwrap_or_default()
            {
                let origin = origin(&[kind.key().into(), id.clone().into()]);
                layers.push(Self { kind, id: id.into(), value, origin });
            }
        }
        layers
    }
}

fn has(value: &Value, path: &[Step]) -> bool {
    let inner = path.iter().try_fold(value, |value, step| match step {
        Step::Key(key) => value.get(key.as_ref()),
        Step::Index(index) => value.get(index),
    });
    inner.is_some()
}

fn members(value: Value) -> Result<Map<String, Value>, Problem> {
    match value {
        Value::Object(members) => Ok(members),
        _ => Err(Problem::new("expected an object")),
    }
}

/// Every value inside `value` that is not an object, with its path.
pub fn leaves(value: &Value) -> Vec<(Vec<Step>, &Value)> {
    let Some(object) = value.as_object() else { return vec![(Vec::new(), value)] };
    let mut found = Vec::new();
    for (key, inner) in object {
        for (mut path, leaf) in leaves(inner) {
            path.insert(0, key.clone().into());
            found.push((path, leaf));
        }
    }
    found
}

/// Definitions as plain JSON, each as the layers that made it.
#[derive(Clone, Debug, Default)]
pub struct Catalog {
    tables: [BTreeMap<Name, Entry>; DefinitionKind::ALL.len()],
}

#[derive(Clone, Debug)]
struct Entry {
    /// The definition, and then its patches.
    layers: Vec<Layer>,
    merged: Value,
}

impl Catalog {
    pub fn define(&mut self, layer: Layer) -> Result<(), Problem> {
        check_id(&layer.id)?;
        layer.value.as_object().ok_or_else(|| Problem::new("expected an object"))?;
        let table = &mut self.tables[layer.kind as usize];
        if let Some(first) = table.get(&layer.id).map(|entry| &entry.layers[0].origin) {
            let (noun, id, package) = (layer.kind.noun(), &layer.id, &layer.origin.source().package);
            let message = format!("the {noun} `{id}` is defined by both `{}` and `{package}`", first.source().package);
            let help = format!("the first is in {}; change it with a patch, or pick another id", first.file());
            return Err(Problem::new(message).with_help(help));
        }
        table.insert(layer.id.clone(), Entry { merged: layer.value.clone(), layers: vec![layer] });
        Ok(())
    }

    /// Applies a merge patch. It warns of each value that a mod for which `unrelated` holds has patched before.
    pub fn patch(
        &mut self,
        layer: Layer,
        unrelated: impl Fn(&Name) -> bool,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Problem> {
        layer.value.as_object().ok_or_else(|| Problem::new("expected an object"))?;
        let entry = self.entry_mut(layer.kind, &layer.id)?;
        for (path, _) in leaves(&layer.value) {
            let earlier = entry.layers[1..].iter().rev().find(|earlier| has(&earlier.value, &path));
            if let Some(rival) = earlier.map(|earlier| &earlier.origin).filter(|o| unrelated(&o.source().package)) {
                let (winner, loser) = (&layer.origin.source().package, &rival.source().package);
                let message = format!("`{winner}` and `{loser}` both patch this value of `{}`", layer.id);
                let help =
                    format!("`{winner}` loads later and wins over {}; depend on `{loser}` to say so", rival.file());
                let problem = Problem { path, ..Problem::new(message).with_help(help) };
                diagnostics.push(layer.origin.report(problem).with_severity(Severity::Warning));
            }
        }
        json_patch::merge(&mut entry.merged, &layer.value);
        entry.layers.push(layer);
        Ok(())
    }

    pub fn remove(&mut self, kind: DefinitionKind, id: &str) -> Result<(), Problem> {
        self.entry_mut(kind, id)?;
        self.tables[kind as usize].remove(id);
        Ok(())
    }

    pub fn contains(&self, kind: DefinitionKind, id: &str) -> bool {
        self.tables[kind as usize].contains_key(id)
    }

    pub fn ids(&self, kind: DefinitionKind) -> impl Iterator<Item = &Name> {
        self.tables[kind as usize].keys()
    }

    fn entry_mut(&mut self, kind: DefinitionKind, id: &str) -> Result<&mut Entry, Problem> {
        if !self.contains(kind, id) {
            return Err(unknown(kind.noun(), id, self.ids(kind)));
        }
        Ok(self.tables[kind as usize].get_mut(id).expect("it is in the table"))
    }

    /// The entry of `id`, and then those that it extends.
    fn lineage(&self, kind: DefinitionKind, id: &str) -> Result<Vec<&Entry>, Problem> {
        let mut lineage: Vec<&Entry> = Vec::new();
        let mut next = Some(id);
        while let Some(id) = next {
            let entry = self.tables[kind as usize].get(id).ok_or_else(|| unknown(kind.noun(), id, self.ids(kind)))?;
            if lineage.len() == limits::NESTING || lineage.iter().any(|seen| std::ptr::eq(*seen, entry)) {
                let ids: Vec<&str> = lineage.iter().map(|entry| &*entry.layers[0].id).chain([id]).collect();
                let fault =
                    if lineage.len() == limits::NESTING { "passes the limit of 64" } else { "goes in a circle" };
                return Err(Problem::new(format!("`extends` {fault}: {}", ids.join(" -> "))));
            }
            lineage.push(entry);
            let parent = entry.merged.get("extends").filter(|parent| !parent.is_null());
            next = parent.map(|id| id.as_str().ok_or_else(|| Problem::new("expected an id in quotes"))).transpose()?;
        }
        Ok(lineage)
    }

    /// A definition with its patches and `extends` applied.
    pub fn merged(&self, kind: DefinitionKind, id: &str) -> Result<Value, Problem> {
        let mut value = Value::Object(Map::new());
        for entry in self.lineage(kind, id).map_err(|problem| problem.at("extends"))?.iter().rev() {
            // An alias means one item, and not also those that extend it.
            value.as_object_mut().map(|inherited| inherited.shift_remove("aliases"));
            json_patch::merge(&mut value, &entry.merged);
        }
        value.as_object_mut().map(|object| object.shift_remove("extends"));
        Ok(value)
    }

    /// Where the value at `path` in a definition was last set. `None` means that it is a default.
    pub fn origin(&self, kind: DefinitionKind, id: &str, path: &[Step]) -> Option<&Origin> {
        let lineage = self.lineage(kind, id).ok().or_else(|| Some(vec![self.tables[kind as usize].get(id)?]))?;
        let entry = lineage.into_iter().find(|entry| has(&entry.merged, path))?;
        entry.layers.iter().rev().find(|layer| has(&layer.value, path)).map(|layer| &layer.origin)
    }
}
