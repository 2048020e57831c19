//! The VM that runs one test case. The host answers what it yields.

use std::rc::Rc;
use std::sync::{Arc, LazyLock};

use super::api::Context;
use super::raw::Resumed;
use super::vm::{Callback, Payer, Vm};
use super::{Chunk, Scripts, Value};
use modloom_content::Diagnostic;
use modloom_mods::Package;
use modloom_sim::Sim;

static LIBRARY: LazyLock<Chunk> =
    LazyLock::new(|| Chunk::shipped("test.lua", include_str!("../../scripts/test.lua")));

/// A coroutine that loads a test file and runs one of its cases.
pub struct TestThread(Callback);

/// Where a test stopped.
pub enum TestStep {
    /// The test asks for something: the name of a `Test` function, and then its arguments.
    Request(Vec<Value>),
    /// The test has come to its end.
    Passed,
    /// The test has raised an error.
    Failed(Diagnostic),
}

impl Scripts {
    /// Creates a test that runs under a mod's name, in a VM and with fuel of its own.
    pub fn new_test(&mut self, package: &Arc<Package>) -> Result<TestThread, Diagnostic> {
        let vm = self.new_vm(format!("{} (test)", package.name()).into(), package)?;
        let thread = vm
            .machine
            .load(&LIBRARY)
            .and_then(|library| library.coroutine());
        let thread = thread.map_err(|fault| Diagnostic::error(fault.message))?;
        Ok(TestThread(vm.callback(thread, "test", None)))
    }

    /// Runs a test until it asks for something or ends. The `reply` answers its last request.
    pub fn resume_test(
        &mut self,
        sim: &mut Sim,
        TestThread(test): &TestThread,
        reply: &[Value],
    ) -> TestStep {
        let vm: &Rc<Vm> = &test.vm;
        let resumed = vm.guard(Payer::Loading, &test.site, || {
            test.reference.resume(
                &mut Context {
                    sim,
                    scripts: self,
                    vm,
                },
                reply,
            )
        });
        self.begin_turn();
        self.drain(sim);
        match resumed {
            Ok(Resumed::Yielded(request)) => TestStep::Request(request),
            Ok(Resumed::Finished) => TestStep::Passed,
            Err(failure) => TestStep::Failed(failure.diagnostic),
        }
    }

    /// Moves a test, with its handlers, timers and commands, from the scripts of its last match to
    /// these.
    pub fn adopt_test(&mut self, TestThread(test): &TestThread, from: &Self) {
        let key = &test.vm.key;
        self.subscriptions = from.subscriptions.clone();
        self.subscriptions
            .remove_where(|subscription| subscription.callback.vm.key != *key);
        self.timers = from.timers.clone();
        self.timers.remove_where(|timer| timer.owner != *key);
        self.commands = from.commands.clone();
        self.commands
            .retain(|_, command| command.callback.vm.key == *key);
        self.last_id = from.last_id;
        test.vm
            .random
            .replace(Vm::random_stream(self.seed, &test.vm.key));
        // This fails only if the test has no memory left, which its next step reports.
        self.install_settings(&test.vm).ok();
    }
}
