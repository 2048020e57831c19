//! The three passes over definitions: every mod's JSON definitions, then its JSON patches, then its `data.lua`.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::api::{Arguments, common};
use super::budget::Held;
use super::raw::{Api, Args, Binding, Reply, meter};
use super::vm::{Payer, Vm};
use super::{Budget, Chunks, Report, Value};
use modloom_content::{Catalog, DefinitionKind, Diagnostics, Layer, Name, Problem, Severity};
use modloom_mods::{Package, Packages};

/// The fuel for handling one definition, besides copying it.
const FUEL_PER_DEFINITION: usize = 500;

pub(crate) fn merge(
    packages: &Packages,
    chunks: &BTreeMap<Name, Arc<Chunks>>,
    budget: Budget,
    printed: &mut Vec<Report>,
    diagnostics: &mut Diagnostics,
) -> Catalog {
    let mut merger = Merger { packages, catalog: Catalog::default(), diagnostics };
    let mut patches = Vec::new();
    for package in packages.iter() {
        for (path, _) in package.files.in_folder("data", ".json") {
            let Some(source) = merger.diagnostics.take(package.files.source(path)) else { continue };
            let (definitions, own_patches) = Layer::read_file(&source, merger.diagnostics);
            patches.extend(own_patches.into_iter().map(|patch| (package, patch)));
            definitions.into_iter().for_each(|layer| merger.apply(layer, |merger, layer| merger.catalog.define(layer)));
        }
    }
    for (package, patch) in patches {
        merger.apply(patch, |merger, patch| merger.patch(package, patch));
    }

    let bindings: Vec<Binding<'_>> =
        common::BINDINGS.into_iter().chain(FUNCTIONS.map(|(table, name)| Binding::Function(table, name))).collect();
    for package in packages.iter().filter(|package| package.files.contains("data.lua")) {
        let name = package.name();
        let vm = Vm::new(name.clone(), package, &chunks[name], &bindings, budget, Vm::random_stream(0, name));
        let ran = vm.and_then(|vm| {
            vm.run_file(
                &mut DataApi { vm: &vm, merger: &mut merger, printed, held: Vec::new() },
                "data.lua",
                Payer::Loading,
            )
        });
        merger.diagnostics.take(ran);
    }
    merger.catalog
}

struct Merger<'a> {
    packages: &'a Packages,
    catalog: Catalog,
    diagnostics: &'a mut Diagnostics,
}

impl Merger<'_> {
    fn apply(&mut self, layer: Layer, apply: impl FnOnce(&mut Self, Layer) -> Result<(), Problem>) {
        let origin = layer.origin.clone();
        if let Err(problem) = apply(self, layer) {
            self.diagnostics.report(&origin, Problem { on_key: true, ..problem });
        }
    }

    fn patch(&mut self, package: &Package, layer: Layer) -> Result<(), Problem> {
        let absent = package.manifest.optional_depends.keys().find(|name| self.packages.get(name).is_none());
        if let Some(absent) = absent.filter(|_| !self.catalog.contains(layer.kind, &layer.id)) {
            let message =
                format!("there is no {} `{}` to patch while `{absent}` is absent", layer.kind.noun(), layer.id);
            self.diagnostics.push(
                layer.origin.report(Problem { on_key: true, ..Problem::new(message) }).with_severity(Severity::Note),
            );
            return Ok(());
        }
        let (packages, own) = (self.packages, package.name());
        let related = |a: &str, b: &str| packages.with_dependencies(a).contains(b);
        self.catalog.patch(layer, |other| !related(own, other) && !related(other, own), self.diagnostics)
    }
}

const FUNCTIONS: [(&str, &str); 6] =
    [("Data", "get"), ("Data", "all"), ("Data", "define"), ("Data", "patch"), ("Data", "remove"), ("Mods", "has")];

/// What `data.lua` can call.
struct DataApi<'a, 'b> {
    vm: &'a Vm,
    merger: &'a mut Merger<'b>,
    printed: &'a mut Vec<Report>,
    held: Vec<Held>,
}

impl Api for DataApi<'_, '_> {
    fn call(&mut self, function: usize, args: &Args<'_>) -> Result<Reply, String> {
        let Some(own) = function.checked_sub(common::BINDINGS.len()) else {
            return common::call(function, self.vm, &self.vm.random, args, |report| self.printed.push(report));
        };
        let (_, name) = FUNCTIONS[own];
        self.call_own(name, args).map(Reply::One).map_err(|cause| format!("{}.{name}: {cause}", FUNCTIONS[own].0))
    }
}

impl DataApi<'_, '_> {
    fn call_own(&mut self, name: &str, args: &Args<'_>) -> Result<Value, String> {
        if name == "has" {
            return Ok(self.merger.packages.get(args.name(0)?).is_some().into());
        }
        let (kind, catalog) = (DefinitionKind::parse(args.name(0)?)?, &mut self.merger.catalog);
        let get = |id: &str| {
            meter::charge(FUEL_PER_DEFINITION);
            catalog.merged(kind, id).map_or(Value::Nil, |merged| Value::from_content(&merged))
        };
        let mut layer = || -> Result<Layer, String> {
            let (id, table) = (args.definition_id(1)?, args.table(2)?);
            // The catalog keeps every layer, so each one stays on the mod's account until its file has run.
            self.held.push(self.vm.account.held.take(table.bytes() * 2 + 512)?);
            meter::charge(FUEL_PER_DEFINITION);
            Ok(Layer { kind, id, value: table.to_content()?, origin: args.origin(self.vm)? })
        };
        match name {
            "get" => return Ok(get(&args.definition_id(1)?)),
            "all" => return Ok(Value::record(catalog.ids(kind).map(|id| (&**id, get(id))))),
            "define" => catalog.define(layer()?)?,
            "patch" => self.merger.patch(&self.vm.package, layer()?)?,
            _ => catalog.remove(kind, &args.definition_id(1)?)?,
        }
        Ok(Value::Nil)
    }
}
