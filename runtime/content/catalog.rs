//! Merging the definitions and patches of all mods, with a record of who set what.

use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::definitions::{Body, RacePickupType};
use super::mesh::Meshes;
use super::rules::check_id;
use super::{
    DefinitionKind, Definitions, Diagnostics, Files, Gametype, Name, Origin, Problem, Severity, Source, Step,
    VehicleDefinition, json, limits, unknown,
};

/// Definitions and patches: `data/*.json` in a mod.
#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
#[expect(dead_code, reason = "it gives the schema; files are merged as plain JSON, and typed afterwards")]
pub struct DataFile {
    #[schemars(flatten)]
    definitions: Tables,
    /// JSON merge patches for definitions that exist. `null` restores a key's default.
    patch: Option<Tables>,
}

#[derive(JsonSchema)]
#[schemars(rename_all = "camelCase", deny_unknown_fields)]
#[expect(dead_code, reason = "it gives the schema")]
struct Tables {
    /// Families of race pickups, by id.
    race_pickup_types: Option<BTreeMap<String, Extending<RacePickupType>>>,
    /// Vehicles, by id.
    vehicles: Option<BTreeMap<String, Extending<VehicleDefinition>>>,
    /// Kinds of character, by id.
    bodies: Option<BTreeMap<String, Extending<Body>>>,
    /// Rules of play, by id.
    gametypes: Option<BTreeMap<String, Extending<Gametype>>>,
}

#[derive(JsonSchema)]
#[schemars(rename = "{T}", deny_unknown_fields)]
#[expect(dead_code, reason = "it gives the schema")]
struct Extending<T> {
    /// The id of a definition of the same kind to start from.
    extends: Option<String>,
    #[schemars(flatten)]
    own: T,
}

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

    /// Types and validates every definition. One with a fault is reported and stands in as the default of its kind,
    /// so that what refers to it is not reported as well.
    pub fn resolve<'a>(
        &self,
        files_of: impl Fn(&Name) -> &'a Files,
        meshes: &Meshes,
        diagnostics: &mut Diagnostics,
    ) -> Definitions {
        use DefinitionKind::{Bodies, Gametypes, RacePickupTypes, Vehicles};
        let setter = |kind, id: &str, path: &[Step]| self.origin(kind, id, path).expect("the key is set").source();
        let mesh_asset = |kind, id: &str, path: &Option<String>| {
            let Some(path) = path else { return Ok(None) };
            let source = setter(kind, id, &["visual".into(), "mesh".into()]);
            let mesh = meshes.load(files_of(&source.package), &source.path, path);
            mesh.map(|mesh| Some(mesh.asset.clone())).map_err(|problem| problem.at("mesh").at("visual"))
        };
        let require = |kind, id: &str| match self.contains(kind, id) {
            true => Ok(()),
            false => Err(unknown(kind.noun(), id, self.ids(kind))),
        };
        Definitions {
            race_pickup_types: self.table(RacePickupTypes, diagnostics, |id, pickup: &mut RacePickupType| {
                pickup.check()?;
                for (index, effect) in pickup.effects.iter().enumerate() {
                    let known = effect.vehicle().map_or(Ok(()), |vehicle| require(Vehicles, &vehicle.0));
                    known.map_err(|problem| problem.at("vehicleId").at(index).at("effects"))?;
                }
                mesh_asset(RacePickupTypes, id, &pickup.visual.mesh).map(|asset| pickup.mesh_asset = asset)
            }),
            vehicles: self.table(Vehicles, diagnostics, |id, vehicle: &mut VehicleDefinition| {
                vehicle.check()?;
                mesh_asset(Vehicles, id, &vehicle.visual.mesh).map(|asset| vehicle.mesh_asset = asset)
            }),
            bodies: self.table(Bodies, diagnostics, |_, body: &mut Body| body.check()),
            gametypes: self.table(Gametypes, diagnostics, |id, gametype: &mut Gametype| {
                gametype.check()?;
                require(Bodies, &gametype.body).map_err(|problem| problem.at("body"))?;
                if let Some(script) = &gametype.script {
                    let package = &setter(Gametypes, id, &["script".into()]).package;
                    let path = files_of(package).resolve("", script).map_err(|problem| problem.at("script"))?;
                    if !path.ends_with(".lua") {
                        return Err(Problem::new("a gametype's script is a `.lua` file").at("script"));
                    }
                    gametype.script_file = Some((package.clone(), path));
                }
                Ok(())
            }),
        }
    }

    fn table<T: DeserializeOwned + Default>(
        &self,
        kind: DefinitionKind,
        diagnostics: &mut Diagnostics,
        finish: impl Fn(&str, &mut T) -> Result<(), Problem>,
    ) -> BTreeMap<Name, Arc<T>> {
        let mut table = BTreeMap::new();
        for (id, entry) in &self.tables[kind as usize] {
            let typed = self.merged(kind, id).and_then(|value| json::read::<T>(&value));
            let finished = typed.and_then(|mut definition| finish(id, &mut definition).map(|()| definition));
            let definition = finished.unwrap_or_else(|problem| {
                let setter = (0..=problem.path.len()).rev().find_map(|end| self.origin(kind, id, &problem.path[..end]));
                diagnostics.report(setter.unwrap_or(&entry.layers[0].origin), problem);
                T::default()
            });
            table.insert(id.clone(), Arc::new(definition));
        }
        table
    }
}
