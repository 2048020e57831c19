//! Starting one mod: its new VM, the `State` that it inherits, and its top level.

use std::rc::Rc;
use std::sync::Arc;

use modloom_content::{Diagnostic, Name, limits};
use modloom_mods::Package;
use modloom_sim::Sim;

use crate::api::Context;
use crate::load::{Declaring, Loaded, Occasion, TopLevel, Transition, Unloading};
use crate::raw::meter::{self, Fault};
use crate::vm::{Payer, Site, Vm};
use crate::{Scripts, Value};

/// Copies `State` into and out of a new VM. A large one takes long, so the copies run against the
/// clock too.
struct StateCopier<'a> {
    vm: &'a Vm,
    payer: Payer<'a>,
    /// The script that an error in `State` is blamed on.
    path: &'a str,
}

impl StateCopier<'_> {
    /// Gives the new VM a copy of a `State` that a keyframe has kept.
    fn install(&self, state: &Value) -> Result<(), Diagnostic> {
        self.metered(|| self.set_state(state))
    }

    /// Gives the new VM a copy of the `State` of an old one.
    fn inherit(&self, old: &Vm) -> Result<(), Diagnostic> {
        self.metered(|| self.set_state(&old.machine.global(c"State")?))
    }

    /// Checks that the new VM's `State` can be copied out again.
    fn check(&self) -> Result<(), Diagnostic> {
        self.metered(|| self.vm.machine.global(c"State").map(|_| ()))
    }

    fn set_state(&self, state: &Value) -> Result<(), String> {
        self.vm
            .machine
            .set_global(c"State", state)
            .map_err(|_| "`State` is too large".into())
    }

    fn metered(&self, copy: impl FnOnce() -> Result<(), String>) -> Result<(), Diagnostic> {
        let outcome = self.vm.guard(self.payer, &Site::default(), || {
            let copied = copy();
            if copied.is_err() {
                meter::stop_if_empty();
            }
            Ok(copied)
        });
        match outcome {
            Ok(copied) => copied.map_err(|cause| self.error(cause)),
            Err(failure) => Err(failure.diagnostic),
        }
    }

    fn error(&self, cause: String) -> Diagnostic {
        let help = "`State` outlives reloads, so it holds only plain data, vectors and handles; keep the rest in locals";
        Diagnostic::error(cause)
            .in_file(self.vm.name(), self.path)
            .with_help(help)
    }
}

impl Scripts {
    /// Gives a mod a new VM, with a copy of the `State` of the old one or of a keyframe, and runs
    /// its top level.
    pub(crate) fn start_mod(
        &mut self,
        sim: &mut Sim,
        package: &Arc<Package>,
        entries: &[String],
        old: Option<&Vm>,
        transition: &mut Transition<'_>,
    ) -> Result<Rc<TopLevel>, Diagnostic> {
        let name = package.name();
        let vm = self.new_vm(name.clone(), package)?;
        let payer = match transition.occasion {
            Occasion::Reload(Some(deadline)) => Payer::Reloading(deadline),
            Occasion::Reload(None) | Occasion::Start | Occasion::Rewind(_) => Payer::Loading,
        };
        let copier = StateCopier {
            vm: &vm,
            payer,
            path: &entries[entries.len() - 1],
        };
        let mut random = None;
        if let Occasion::Rewind(saved) = transition.occasion {
            if let Some(saved) = saved.mods.get(name) {
                copier.install(&saved.state)?;
                random = Some(saved.random.clone());
            }
        } else if let Some(old) = old {
            self.inherit_state(&copier, old)?;
            random = Some(old.random.borrow().clone());
        }

        self.unload(name, Unloading::ForRestart);
        self.mods.insert(name.clone(), Loaded::new(&vm));
        let top_level = Rc::new(self.run_top_level(sim, &vm, entries, payer, transition)?);
        // A fault in `State` is reported now. At the next reload, no edit could mend it any more.
        copier.check()?;
        if self.mod_past_room_memory().is_some() {
            self.mods.remove(name);
            let limit = limits::size(self.program.budget.room_memory);
            let message = format!(
                "with `{name}`, the mods together take more than the limit of {limit} of memory"
            );
            return Err(Diagnostic::error(message).in_mod(name));
        }
        // A top level always draws from the start of the stream. Handlers go on from where they
        // were.
        if let Some(random) = random {
            vm.random.replace(random);
        }
        self.mods.insert(
            name.clone(),
            Loaded {
                vm: vm.clone(),
                top_level: top_level.clone(),
            },
        );
        Ok(top_level)
    }

    /// Copies the `State` of an old VM. A mod that has filled its own starts without it, so that a
    /// reload can mend it.
    fn inherit_state(&mut self, copier: &StateCopier<'_>, old: &Vm) -> Result<(), Diagnostic> {
        let is_full =
            old.account.is_suspended() || old.machine.memory() > old.account.budget.memory;
        let Err(error) = copier.inherit(old) else {
            return Ok(());
        };
        if !is_full {
            return Err(error);
        }
        self.journal.warn(copier.error(format!(
            "{}, so the mod starts with an empty one",
            error.message
        )));
        Ok(())
    }

    fn run_top_level(
        &mut self,
        sim: &mut Sim,
        vm: &Rc<Vm>,
        entries: &[String],
        payer: Payer<'_>,
        transition: &mut Transition<'_>,
    ) -> Result<TopLevel, Diagnostic> {
        // Machine code takes several times as long to make as all the rest of a reload, and the
        // tick would wait for it.
        vm.machine.uses_jit.set(sim.tick().0 == 0);
        self.declaring = Some(Declaring {
            name: vm.name().clone(),
            top_level: TopLevel::default(),
            states: Vec::new(),
        });
        let mut context = Context {
            sim,
            scripts: self,
            vm,
        };
        let outcome = entries
            .iter()
            .try_for_each(|path| vm.run_file(&mut context, path, payer));
        // A file that is required in play is interpreted, for the same reason.
        vm.machine.uses_jit.set(false);
        let declaring = self.declaring.take().expect("top levels do not nest");
        transition.earlier_states.extend(declaring.states);
        outcome?;
        Ok(declaring.top_level)
    }

    /// Returns a mod's VM. A mod without scripts gets an empty one, which lasts until the next
    /// reload.
    pub(crate) fn vm_for_console(&mut self, package: &Arc<Package>) -> Result<Rc<Vm>, Diagnostic> {
        let name = package.name();
        if !self.mods.contains_key(name) {
            let vm = self.new_vm(name.clone(), package)?;
            self.mods.insert(name.clone(), Loaded::new(&vm));
        }
        Ok(self.mods[name].vm.clone())
    }

    /// Creates a VM with the whole API, its settings and an empty `State`.
    pub(crate) fn new_vm(&self, key: Name, package: &Arc<Package>) -> Result<Rc<Vm>, Diagnostic> {
        let content = &self.program.content;
        let chunks = &content.chunks[package.name()];
        let vm = Vm::new(
            key,
            package,
            chunks,
            &content.api,
            &content.api.slots(),
            self.program.budget,
        )?;
        vm.random.replace(Vm::random_stream(self.seed, &vm.key));
        if self.install_settings(&vm).is_err()
            || vm.machine.set_global(c"State", &Value::record([])).is_err()
        {
            return Err(
                Diagnostic::error("the memory limit is too small for an empty script")
                    .in_mod(package.name()),
            );
        }
        Ok(vm)
    }

    pub(crate) fn install_settings(&self, vm: &Vm) -> Result<(), Fault> {
        let settings = self.program.settings.of(vm.name()).into_iter().flatten();
        let table = Value::record(settings.map(|(key, value)| (key.as_str(), value.into())));
        vm.machine.set_global(c"Settings", &table.frozen())
    }
}
