//! Looking inside running scripts, for designers and operators: what they use, and a console.

use std::sync::Arc;

use serde::Serialize;

use super::raw::meter::Frame;
use super::{Chunk, Scripts, Value};
use modloom_content::{Name, Source};
use modloom_sim::Sim;

/// What one mod has used since it was last loaded.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Usage {
    /// The mod's name.
    #[serde(rename = "mod")]
    pub package: Name,
    /// Its Lua memory now, in bytes, garbage included.
    pub memory: usize,
    /// Whether it is suspended for running past its limits.
    pub suspended: bool,
    /// Its handlers, timers, commands and exports, the costliest first.
    pub handlers: Vec<HandlerUsage>,
}

/// What the functions from one line have used for one purpose.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct HandlerUsage {
    /// The event, or what else it is called for.
    pub label: String,
    /// Its file and line.
    pub place: String,
    /// How often it was called.
    pub calls: u64,
    /// The fuel of those calls.
    pub fuel: u64,
    /// The bytes that they allocated.
    pub allocated: u64,
}

impl Scripts {
    /// What each mod with scripts has used, by name.
    pub fn usage(&self) -> Vec<Usage> {
        let usage = |vm: &super::Vm| {
            let handler = |site: std::rc::Rc<super::vm::Site>| HandlerUsage {
                label: site.label.clone(),
                place: site
                    .place
                    .as_ref()
                    .map(|Frame { chunk, line, .. }| format!("{chunk}:{line}"))
                    .unwrap_or_default(),
                calls: site.calls.get(),
                fuel: site.fuel.get(),
                allocated: site.allocated.get(),
            };
            let mut handlers: Vec<HandlerUsage> = vm.sites().into_iter().map(handler).collect();
            handlers.sort_by(|a, b| (b.fuel, &a.place, &a.label).cmp(&(a.fuel, &b.place, &b.label)));
            Usage {
                package: vm.name().clone(),
                memory: vm.machine.memory(),
                suspended: vm.account.is_suspended(),
                handlers,
            }
        };
        self.mods.values().map(|loaded| usage(&loaded.vm)).collect()
    }

    /// Runs an expression or some statements inside a mod, and gives what they return.
    pub fn evaluate(&mut self, sim: &mut Sim, name: &str, code: &str) -> Result<Vec<Value>, String> {
        let package = self.program.content.packages.find(name)?.clone();
        let compile = |code: String| Chunk::compile(Arc::new(Source::new(package.name(), super::vm::CONSOLE, code)));
        let chunk = compile(format!("return {code}"))
            .or_else(|_| compile(code.into()))
            .map_err(|error| error.message_with_help())?;
        let vm = self.vm_for_console(&package).map_err(|error| error.summary())?;
        let chunk = Arc::new(chunk);
        vm.console.replace(Some(chunk.clone()));

        let site = vm.site("console", None);
        let api = &mut super::api::Context { sim, scripts: self, vm: &vm };
        let results = vm.guard(super::vm::Payer::Console, &site, || vm.machine.load(&chunk)?.call(api, &[], true));
        self.begin_turn();
        self.drain(sim);
        results.map_err(|failure| failure.diagnostic.message_with_help())
    }
}
