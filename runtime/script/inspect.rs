//! Looking inside running scripts, for designers and operators: what they use, and a console.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

use super::api::Context;
use super::vm::{CONSOLE, Payer, Site, Vm};
use super::{Chunk, Scripts, Value};
use modloom_content::{Name, Source};
use modloom_sim::Sim;

/// What one mod has used since it was last loaded.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Usage {
    /// The mod's name.
    #[serde(rename = "mod")]
    pub package: Name,
    /// The mod's Lua memory now, in bytes, garbage included.
    pub memory: usize,
    /// Whether the mod is suspended for running past its limits.
    pub suspended: bool,
    /// The mod's handlers, timers, commands and exports, the costliest first.
    pub handlers: Vec<HandlerUsage>,
}

/// What the functions from one line have used for one purpose.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct HandlerUsage {
    /// The event, or what else the functions are called for.
    pub label: String,
    /// The file and the line.
    pub place: String,
    /// How often the functions were called.
    pub calls: u64,
    /// The fuel of those calls.
    pub fuel: u64,
    /// The bytes that they allocated.
    pub allocated: u64,
}

impl Usage {
    fn of(vm: &Vm) -> Self {
        let mut handlers: Vec<HandlerUsage> = vm
            .sites()
            .iter()
            .map(|site| HandlerUsage::of(site))
            .collect();
        handlers.sort_by(|a, b| {
            b.fuel
                .cmp(&a.fuel)
                .then(a.place.cmp(&b.place))
                .then(a.label.cmp(&b.label))
        });
        Self {
            package: vm.name().clone(),
            memory: vm.machine.memory(),
            suspended: vm.account.is_suspended(),
            handlers,
        }
    }
}

impl HandlerUsage {
    fn of(site: &Site) -> Self {
        Self {
            label: site.label.clone(),
            place: site
                .place
                .as_ref()
                .map(|frame| format!("{}:{}", frame.chunk, frame.line))
                .unwrap_or_default(),
            calls: site.calls.get(),
            fuel: site.fuel.get(),
            allocated: site.allocated.get(),
        }
    }
}

impl Scripts {
    /// Lists what each mod with scripts has used, by name.
    pub fn usage(&self) -> Vec<Usage> {
        self.mods
            .values()
            .map(|loaded| Usage::of(&loaded.vm))
            .collect()
    }

    /// Runs an expression or some statements inside a mod, and returns their results.
    pub fn evaluate(
        &mut self,
        sim: &mut Sim,
        name: &str,
        code: &str,
    ) -> Result<Vec<Value>, String> {
        let package = self.program.content.packages.find(name)?.clone();
        let compile =
            |code: String| Chunk::compile(Arc::new(Source::new(package.name(), CONSOLE, code)));
        let chunk = compile(format!("return {code}")).or_else(|_| compile(code.into()));
        let chunk = Arc::new(chunk.map_err(|error| error.message_with_help())?);
        let vm = self
            .vm_for_console(&package)
            .map_err(|error| error.summary())?;
        vm.console.replace(Some(chunk.clone()));

        let site = vm.site("console", None);
        let mut context = Context {
            sim,
            scripts: self,
            vm: &vm,
        };
        let results = vm.guard(Payer::Console, &site, || {
            vm.machine.load(&chunk)?.call(&mut context, &[])
        });
        if results.is_err() {
            self.retire_unfit_vms();
        }
        self.begin_turn();
        self.drain(sim);
        results.map_err(|failure| failure.diagnostic.message_with_help())
    }
}
