//! The three passes over definitions: every mod's JSON definitions, then its JSON patches, then its
//! `data.lua`.

use std::sync::Arc;

use modloom_content::{
    Catalog, DefinitionKind, Diagnostic, Diagnostics, Layer, Problem, Severity, Source,
};
use modloom_mods::Package;

use crate::api::common;
use crate::budget::Held;
use crate::raw::{Args, Natives, Reply, Slot, meter};
use crate::vm::{Payer, Vm};
use crate::{Budget, Content, DefinitionId, LuaResult, Report, Value};

/// The name under which messages show the runtime's own defaults. No mod can have it.
pub(crate) const DEFAULTS_OWNER: &str = "(modloom)";

/// The fuel for handling one definition, besides copying it.
const FUEL_PER_DEFINITION: usize = 500;

/// Merges the definitions of all the mods of some content, whose scripts have been compiled.
pub(crate) fn merge(
    content: &Content,
    budget: Budget,
    printed: &mut Vec<Report>,
    diagnostics: &mut Diagnostics,
) -> Catalog {
    let mut merger = Merger {
        content,
        catalog: Catalog::default(),
        diagnostics,
    };
    if content.packages.has_defaults() {
        let text = include_str!("../../mods/defaults.json");
        merger.define_all(&Arc::new(Source::new(
            &DEFAULTS_OWNER.into(),
            "defaults.json",
            text.into(),
        )));
    }
    let mut patches = Vec::new();
    for package in content.packages.iter() {
        for (path, _) in package.files.in_folder("data", ".json") {
            if let Some(source) = merger.diagnostics.take(package.files.source(path)) {
                patches.extend(
                    merger
                        .define_all(&source)
                        .into_iter()
                        .map(|patch| (package, patch)),
                );
            }
        }
    }
    for (package, patch) in patches {
        let origin = patch.origin.clone();
        if let Err(problem) = merger.patch(package, patch) {
            merger.diagnostics.report(
                &origin,
                Problem {
                    on_key: true,
                    ..problem
                },
            );
        }
    }
    for package in content
        .packages
        .iter()
        .filter(|package| package.files.contains("data.lua"))
    {
        if let Err(error) = merger.run_script(package, budget, printed) {
            merger.diagnostics.push(error);
        }
    }
    merger.catalog
}

struct Merger<'a> {
    content: &'a Content,
    catalog: Catalog,
    diagnostics: &'a mut Diagnostics,
}

impl Merger<'_> {
    /// Adds the definitions of a data file, and returns its patches.
    fn define_all(&mut self, source: &Arc<Source>) -> Vec<Layer> {
        let (definitions, patches) = Layer::read_file(
            source,
            self.content.api.registry().content(),
            self.diagnostics,
        );
        for definition in definitions {
            let origin = definition.origin.clone();
            if let Err(problem) = self.catalog.define(definition) {
                self.diagnostics.report(
                    &origin,
                    Problem {
                        on_key: true,
                        ..problem
                    },
                );
            }
        }
        patches
    }

    /// Applies a mod's patch. One for a definition that an absent optional mod might have is left
    /// out with a note.
    fn patch(&mut self, package: &Package, layer: Layer) -> Result<(), Problem> {
        let packages = &self.content.packages;
        if !self.catalog.contains(layer.kind, &layer.id)
            && let Some(absent) = package
                .manifest
                .optional_depends
                .keys()
                .find(|name| packages.get(name).is_none())
        {
            let message = format!(
                "there is no {} `{}` to patch while `{absent}` is absent",
                layer.kind.noun, layer.id
            );
            let note = layer.origin.report(Problem {
                on_key: true,
                ..Problem::new(message)
            });
            self.diagnostics.push(note.with_severity(Severity::Note));
            return Ok(());
        }
        let name = package.name();
        let depends = |dependent: &str, dependency: &str| {
            packages.with_dependencies(dependent).contains(dependency)
        };
        self.catalog.patch(
            layer,
            |other| !depends(name, other) && !depends(other, name),
            self.diagnostics,
        )
    }

    /// Runs a mod's `data.lua`, in a VM of its own.
    fn run_script(
        &mut self,
        package: &Arc<Package>,
        budget: Budget,
        printed: &mut Vec<Report>,
    ) -> Result<(), Diagnostic> {
        let name = package.name();
        let functions = FUNCTIONS
            .into_iter()
            .map(|(table, name, _)| Slot::Function(table, name));
        let slots: Vec<(usize, Slot<'_>)> = functions.chain(common::slots()).enumerate().collect();
        let vm = Vm::new(
            name.clone(),
            package,
            &self.content.chunks[name],
            &self.content.api,
            &slots,
            budget,
        )?;
        vm.run_file(
            &mut DataScript {
                vm: &vm,
                merger: self,
                printed,
                held: Vec::new(),
            },
            "data.lua",
            Payer::Loading,
        )
    }
}

#[derive(Clone, Copy)]
enum DataFunction {
    Get,
    All,
    Define,
    Patch,
    Remove,
    HasMod,
}

/// What `data.lua` can call. `api/data.rs` and `api/mods.rs` describe these functions.
const FUNCTIONS: [(&str, &str, DataFunction); 6] = [
    ("Data", "get", DataFunction::Get),
    ("Data", "all", DataFunction::All),
    ("Data", "define", DataFunction::Define),
    ("Data", "patch", DataFunction::Patch),
    ("Data", "remove", DataFunction::Remove),
    ("Mods", "has", DataFunction::HasMod),
];

/// A `data.lua` that is running.
struct DataScript<'a, 'b> {
    vm: &'a Vm,
    merger: &'a mut Merger<'b>,
    printed: &'a mut Vec<Report>,
    /// The catalog keeps every layer, so each one stays on the mod's account until its file has
    /// run.
    held: Vec<Held>,
}

impl Natives for DataScript<'_, '_> {
    fn call(&mut self, function: usize, args: &Args<'_>, reply: &mut Reply) -> LuaResult {
        let Some(&(table, name, data_function)) = FUNCTIONS.get(function) else {
            let report = |report| self.printed.push(report);
            let function = function - FUNCTIONS.len();
            reply.set(common::call(
                function,
                self.vm,
                &self.vm.random,
                args,
                report,
            )?);
            return Ok(());
        };
        let value = self
            .run(data_function, args)
            .map_err(|cause| format!("{table}.{name}: {cause}"))?;
        reply.set(Reply::One(value));
        Ok(())
    }
}

impl DataScript<'_, '_> {
    fn run(&mut self, function: DataFunction, args: &Args<'_>) -> LuaResult<Value> {
        match function {
            DataFunction::HasMod => {
                return Ok(self
                    .merger
                    .content
                    .packages
                    .get(args.name(0)?)
                    .is_some()
                    .into());
            }
            DataFunction::Get => {
                return Ok(self.definition(self.kind(args)?, &args.get::<DefinitionId>(1)?.0));
            }
            DataFunction::All => {
                let kind = self.kind(args)?;
                return Ok(Value::record(
                    self.merger
                        .catalog
                        .ids(kind)
                        .map(|id| (&**id, self.definition(kind, id))),
                ));
            }
            DataFunction::Define => {
                let layer = self.layer(args)?;
                self.merger.catalog.define(layer)?;
            }
            DataFunction::Patch => {
                let layer = self.layer(args)?;
                self.merger.patch(&self.vm.package, layer)?;
            }
            DataFunction::Remove => {
                let kind = self.kind(args)?;
                self.merger
                    .catalog
                    .remove(kind, &args.get::<DefinitionId>(1)?.0)?;
            }
        }
        Ok(Value::Nil)
    }

    fn kind(&self, args: &Args<'_>) -> LuaResult<DefinitionKind> {
        Ok(self
            .vm
            .api
            .registry()
            .content()
            .definition_kind(args.name(0)?)?)
    }

    fn definition(&self, kind: DefinitionKind, id: &str) -> Value {
        meter::charge(FUEL_PER_DEFINITION);
        self.merger
            .catalog
            .merged(kind, id)
            .map_or(Value::Nil, |merged| Value::from_content(&merged))
    }

    /// Reads the arguments of `Data.define` or `Data.patch`.
    fn layer(&mut self, args: &Args<'_>) -> LuaResult<Layer> {
        let kind = self.kind(args)?;
        let DefinitionId(id) = args.get(1)?;
        let table = args.table(2)?;
        self.held
            .push(self.vm.account.held.take(table.bytes() * 2 + 512)?);
        meter::charge(FUEL_PER_DEFINITION);
        Ok(Layer {
            kind,
            id,
            value: table.to_content()?,
            origin: args.origin(self.vm)?,
        })
    }
}
