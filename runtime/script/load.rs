//! Loading and reloading scripts, as a transaction: if anything fails, the old version plays on unchanged.

use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use super::api::{self, Context};
use super::dispatch::Cause;
use super::keyframe::Saved;
use super::raw::meter;
use super::timers::Action;
use super::vm::{Payer, Site, Vm};
use super::{Message, Program, Registry, Report, Scripts, Value};
use modloom_content::{Bake, BakedElement, Diagnostic, Diagnostics, Name, Problem, Severity, SpawnRules, limits};
use modloom_mods::Package;
use modloom_sim::{Level, Rules, Sim};

/// A change that a top level made to the map.
#[derive(Clone)]
pub(crate) enum Declaration {
    Add(Arc<BakedElement>),
    Remove(Name),
}

impl Declaration {
    pub fn apply(&self, bake: &mut Arc<Bake>) -> Result<(), Problem> {
        match self {
            Self::Add(element) => Arc::make_mut(bake).add(element.clone()),
            Self::Remove(id) => Arc::make_mut(bake).remove(id),
        }
    }
}

impl PartialEq for Declaration {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Add(a), Self::Add(b)) => a.authored == b.authored && a.descriptor == b.descriptor,
            (Self::Remove(a), Self::Remove(b)) => a == b,
            _ => false,
        }
    }
}

/// What a mod's top level did and relied on.
#[derive(Default)]
pub(crate) struct TopLevel {
    pub declarations: Vec<Declaration>,
    pub spawn_rules: SpawnRules,
    /// Whether it looked at the map or the definitions, and so must run again when they change.
    pub read_content: bool,
    /// The mods that it called, and must call again when they are reloaded.
    pub called: Vec<Name>,
    pub held: Vec<super::budget::Held>,
}

/// A top level that is running.
pub(crate) struct Declaring {
    pub name: Name,
    pub top_level: TopLevel,
    /// The `State` that each other mod had before this top level first called it.
    pub states: Vec<(Rc<Vm>, Value)>,
}

/// A mod whose scripts run in this match.
#[derive(Clone)]
pub(crate) struct Loaded {
    pub vm: Rc<Vm>,
    top_level: Rc<TopLevel>,
}

impl Loaded {
    pub fn new(vm: &Rc<Vm>) -> Self {
        Self { vm: vm.clone(), top_level: Rc::default() }
    }

    pub fn has_declarations(&self) -> bool {
        !self.top_level.declarations.is_empty()
    }

    /// Makes its top level's changes to another copy of the map. One that no longer fits is left out.
    pub fn declare_again(&self, bake: &mut Arc<Bake>) {
        for declaration in &self.top_level.declarations {
            drop(declaration.apply(bake));
        }
    }
}

/// Why scripts are being loaded.
#[derive(Clone, Copy)]
pub(crate) enum Occasion<'a> {
    Start,
    /// Top levels are stopped at this moment, if there is one.
    Reload(Option<Instant>),
    /// Every mod restarts, from what it had then.
    Rewind(&'a Saved),
}

impl Scripts {
    /// Runs the top level of every mod, and gives the world its level. [`Self::begin`] then starts the match.
    pub fn load(&mut self, sim: &mut Sim) -> Result<(), Diagnostics> {
        // Top levels may already ask the world about the map's own elements.
        sim.load(self.level());
        self.switch_to(sim, self.program.clone(), Occasion::Start).map(drop)
    }

    /// Tells every mod that it has started, and begins the first round.
    pub fn begin(&mut self, sim: &mut Sim) {
        sim.begin();
        self.collect_events(sim, None);
        self.settle(sim);
    }

    /// Moves the match to new content, unless its top levels run past the `deadline`. Gives the names of the mods that
    /// changed.
    pub fn reload(
        &mut self,
        sim: &mut Sim,
        program: Arc<Program>,
        deadline: Option<Instant>,
    ) -> Result<Vec<Name>, Diagnostics> {
        let (old, new) = (&self.program.content.packages, &program.content.packages);
        let differs = |package: &&Arc<Package>| {
            old.get(package.name()).map(|it| it.hash) != new.get(package.name()).map(|it| it.hash)
        };
        let gone = old.iter().filter(|package| new.get(package.name()).is_none());
        let mut names: Vec<Name> =
            new.iter().filter(differs).chain(gone).map(|package| package.name().clone()).collect();
        let timers = self.pending_timers();
        let restarted = self.switch_to(sim, program, Occasion::Reload(deadline))?;
        names.extend(restarted.into_iter().filter(|name| !names.contains(name)).collect::<Vec<_>>());
        self.collect_events(sim, None);
        names.iter().for_each(|name| self.announce("mod:reloaded", [("mod", name.into())]));
        self.settle(sim);
        self.warn_of_ended_timers(timers);
        Ok(names)
    }

    /// Tells scripts of a reload that failed.
    pub fn reload_failed(&mut self, sim: &mut Sim, faults: &Diagnostics) {
        let culprit =
            faults.iter().find(|fault| fault.severity == Severity::Error).and_then(|fault| fault.package.as_ref());
        self.announce("mod:reload_failed", [("mod", culprit.into()), ("message", faults.summary().into())]);
        self.begin_turn();
        self.drain(sim);
    }

    /// Delivers what a load has queued, and starts the tasks that top levels made.
    pub(crate) fn settle(&mut self, sim: &mut Sim) {
        self.begin_turn();
        self.startups.is_open = true;
        self.drain(sim);
        self.run_due_timers(sim);
        self.warn_of_copies(sim);
    }

    /// The transaction. Gives the names of the mods that got a new VM.
    pub(crate) fn switch_to(
        &mut self,
        sim: &mut Sim,
        program: Arc<Program>,
        occasion: Occasion<'_>,
    ) -> Result<Vec<Name>, Diagnostics> {
        let saved = if let Occasion::Rewind(saved) = occasion { Some(saved) } else { None };
        let before = Registry::clone(self);
        let (mut diagnostics, mut states) = (Diagnostics::default(), Vec::new());
        let content = &program.content;
        let definitions_changed = !Arc::ptr_eq(&before.program.content.definitions, &content.definitions);
        let mut map_changed = definitions_changed
            || saved.is_some_and(|saved| saved.map_version != self.map_version)
            || !Arc::ptr_eq(&before.program.map, &program.map)
            || before.program.gametype_id != program.gametype_id;
        (self.program, self.bake) = (program.clone(), program.map.bake.clone());
        if matches!(occasion, Occasion::Start) || !Arc::ptr_eq(&before.program.content, content) {
            content.printed.iter().for_each(|report| self.journal.report(report.clone()));
        }

        for name in
            before.mods.keys().filter(|name| content.packages.get(name).is_none_or(|it| program.entries(it).is_empty()))
        {
            map_changed |= before.mods[name].has_declarations();
            self.unload(name, true);
        }
        let was_there = |name: &str| before.program.content.packages.get(name).is_some();
        let mut restarted: Vec<Name> = Vec::new();
        for package in content.packages.iter() {
            let (name, entries, old) = (package.name(), program.entries(package), before.mods.get(package.name()));
            let current = old.filter(|old| {
                saved.is_none()
                    && old.vm.package.hash == package.hash
                    && before.program.budget == program.budget
                    && before.program.entries(&old.vm.package) == entries
                    && before.program.settings.of(name) == program.settings.of(name)
                    && package.manifest.dependencies().all(|it| was_there(it) == content.packages.get(it).is_some())
                    && !(map_changed && old.top_level.read_content)
                    && old
                        .top_level
                        .called
                        .iter()
                        .all(|called| !restarted.contains(called) && self.mods.contains_key(called))
            });
            if let Some(current) = current {
                // Nothing that it saw of the map has changed, so what it declared still applies.
                current.declare_again(&mut self.bake);
            } else if !entries.is_empty() && !self.left_out.contains(&(name.clone(), package.hash)) {
                let started = self.start_mod(sim, package, &entries, old.map(|old| &old.vm), occasion, &mut states);
                let Some(top_level) = diagnostics.take(started) else { continue };
                map_changed |= old.map_or(&[][..], |old| &old.top_level.declarations) != top_level.declarations;
                restarted.push(name.clone());
            }
        }
        if !self.bake.is_linked() && !diagnostics.has_errors() {
            Arc::make_mut(&mut self.bake).link(&mut diagnostics);
        }
        if diagnostics.has_errors() {
            **self = before;
            // A mod that was called keeps its own tables unless the call changed them.
            for (vm, state) in
                states.into_iter().rev().filter(|(vm, state)| vm.machine.global(c"State").as_ref() != Ok(state))
            {
                drop(vm.machine.set_global(c"State", &state));
            }
            return Err(diagnostics);
        }
        if !self.bake.is_settled() {
            Arc::make_mut(&mut self.bake).settle(&mut diagnostics);
            diagnostics.iter().for_each(|warning| self.journal.report(Report::Diagnostic(warning.clone())));
        }

        for (name, loaded) in &self.mods {
            loaded.vm.order.set(content.packages.position(name).unwrap_or(usize::MAX));
        }
        let is_removed = |name: &Name| was_there(name) && content.packages.get(name).is_none();
        self.journal.failing.retain(|(key, ..), _| !restarted.contains(key) && !is_removed(key));
        for (at, name) in restarted.iter().enumerate() {
            let ran_before = saved.map_or(before.mods.contains_key(name), |saved| saved.mods.contains_key(name));
            let started = Message::named("mod:started", [("reloaded", ran_before.into())]);
            let only = self.vm(name).cloned();
            self.queue.insert(at, (started, Cause { only, ..Cause::default() }));
        }
        if map_changed || self.rules() != *sim.rules() {
            self.rebake_added();
            sim.load(self.level());
            self.map_version += 1;
        }
        Ok(restarted)
    }

    /// Gives a mod a new VM, with a copy of the `State` of the old one or of `saved`, and runs its top level.
    fn start_mod(
        &mut self,
        sim: &mut Sim,
        package: &Arc<Package>,
        entries: &[String],
        old: Option<&Rc<Vm>>,
        occasion: Occasion<'_>,
        states: &mut Vec<(Rc<Vm>, Value)>,
    ) -> Result<Rc<TopLevel>, Diagnostic> {
        let name = package.name();
        let vm = self.new_vm(name.clone(), package)?;
        let unfit = |cause: String| {
            let help =
                "`State` outlives reloads, so it holds only plain data, vectors and handles; keep the rest in locals";
            Diagnostic::error(cause).in_file(name, &entries[entries.len() - 1]).with_help(help)
        };
        // Machine code takes several times as long to make as all the rest of a reload, and the tick would wait for it.
        vm.machine.uses_jit.set(sim.tick().0 == 0);
        let (old, saved, payer) = match occasion {
            Occasion::Rewind(saved) => (None, saved.mods.get(name), Payer::Loading),
            Occasion::Reload(Some(deadline)) => (old, None, Payer::Reloading(deadline)),
            Occasion::Reload(None) | Occasion::Start => (old, None, Payer::Loading),
        };
        // A large `State` takes long to copy, so the copies run against the clock too.
        let copy = |work: &dyn Fn() -> Result<(), String>| {
            let outcome = vm.guard(payer, &Site::default(), || Ok(work().inspect_err(|_| meter::stop_if_empty())));
            outcome.map_err(|failure| failure.diagnostic)?.map_err(unfit)
        };
        let install = |state: &Value| vm.machine.set_global(c"State", state).map_err(|_| "`State` is too large".into());
        if let Some(saved) = saved {
            copy(&|| install(&saved.state))?;
        }
        if let Some(old) = old {
            // A mod that has filled its `State` must still be mended by a reload.
            let is_full = old.account.is_suspended() || old.machine.memory() > old.account.budget.memory;
            match copy(&|| install(&old.machine.global(c"State")?)) {
                Err(error) if is_full => {
                    self.journal.warn(unfit(format!("{}, so the mod starts with an empty one", error.message)))
                }
                other => other?,
            }
        }

        self.unload(name, false);
        let loaded = Loaded::new(&vm);
        self.mods.insert(name.clone(), loaded.clone());
        self.declaring = Some(Declaring { name: name.clone(), top_level: TopLevel::default(), states: Vec::new() });
        let ran =
            entries.iter().try_for_each(|path| vm.run_file(&mut Context { sim, scripts: self, vm: &vm }, path, payer));
        // A file that is required in play is interpreted, for the same reason.
        vm.machine.uses_jit.set(false);
        let declaring = self.declaring.take().expect("top levels do not nest");
        states.extend(declaring.states);
        ran?;
        // Better now than at the next reload, when no edit could mend it any more.
        copy(&|| vm.machine.global(c"State").map(drop))?;
        if self.mod_past_room_memory().is_some() {
            self.mods.remove(name);
            let limit = limits::size(self.program.budget.room_memory);
            let message = format!("with `{name}`, the mods together take more than the limit of {limit} of memory");
            return Err(Diagnostic::error(message).in_mod(name));
        }
        let top_level = Rc::new(declaring.top_level);
        // A top level always draws from the start of the stream. Handlers go on from where they were.
        if let Some(saved) = saved {
            vm.random.replace(saved.random.clone());
        } else if let Some(old) = old {
            vm.random.replace(old.random.borrow().clone());
        }
        self.mods.insert(name.clone(), Loaded { top_level: top_level.clone(), ..loaded });
        Ok(top_level)
    }

    /// A mod's VM. One without scripts gets an empty one, which lasts until the next reload.
    pub(crate) fn vm_for_console(&mut self, package: &Arc<Package>) -> Result<Rc<Vm>, Diagnostic> {
        let name = package.name();
        if !self.mods.contains_key(name) {
            let vm = self.new_vm(name.clone(), package)?;
            self.mods.insert(name.clone(), Loaded::new(&vm));
        }
        Ok(self.mods[name].vm.clone())
    }

    /// A VM with the whole API, its settings and an empty `State`.
    pub(crate) fn new_vm(&self, key: Name, package: &Arc<Package>) -> Result<Rc<Vm>, Diagnostic> {
        let (name, bindings) = (package.name(), api::bindings(&self.extensions));
        let random = Vm::random_stream(self.seed, &key);
        let vm = Vm::new(key, package, &self.program.content.chunks[name], &bindings, self.program.budget, random)?;
        let installed = self.install_settings(&vm).and(vm.machine.set_global(c"State", &Value::record([])));
        installed
            .map(|()| vm)
            .map_err(|_| Diagnostic::error("the memory limit is too small for an empty script").in_mod(name))
    }

    pub(crate) fn install_settings(&self, vm: &Vm) -> Result<(), meter::Fault> {
        let settings = self.program.settings.of(vm.name()).into_iter().flatten();
        vm.machine
            .set_global(c"Settings", &Value::record(settings.map(|(key, value)| (key.as_str(), value.into()))).frozen())
    }

    /// Ends a VM's handlers, timers, commands and exports, and all that its top level declared.
    /// What its handlers did stays, unless the mod is going `for_good`.
    pub(crate) fn unload(&mut self, key: &Name, for_good: bool) {
        let declared = |declared_by: &Option<Name>| declared_by.as_ref() == Some(key);
        self.subscriptions.remove_where(|it| it.callback.vm.key == *key || declared(&it.declared_by));
        self.commands.retain(|_, it| it.callback.vm.key != *key && !declared(&it.declared_by));
        self.exports.retain(|(owner, _), _| owner != key);
        self.timers.remove_where(|it| {
            declared(&it.declared_by) || (it.owner == *key && (for_good || !matches!(it.action, Action::Emit(_))))
        });
        self.hud.remove_where(|it| declared(&it.declared_by) || (for_good && it.shown.package == *key));
        self.mods.remove(key);
    }

    /// Bakes the elements that were added during play against the new content. Those that no longer bake are dropped.
    fn rebake_added(&mut self) {
        let (content, bake) = (self.program.content.clone(), self.bake.clone());
        self.added.retain(|id, (element, _)| {
            let package = content.packages.get(&element.origin.source().package).filter(|_| bake.get(id).is_none());
            let baked = package
                .and_then(|it| content.context(&it.files).bake(element.authored.clone(), element.origin.clone()).ok());
            baked
                .map(|baked| *element = Arc::new(bake.landed(&baked, &mut Diagnostics::default()).unwrap_or(baked)))
                .is_some()
        });
    }

    /// The rules of the program, with the spawn rules that top levels have declared so far, in load order.
    pub(crate) fn rules(&self) -> Rules {
        let Program { content, map, gametype_id, gametype, spawn_rules, .. } = &*self.program;
        let mut rules = Rules::new(content.definitions.clone(), gametype_id.clone(), gametype);
        rules.gravity = map.file.gravity.map_or(rules.gravity, |gravity| gravity as f32);
        rules.kill_y = map.file.kill_y.map(|height| height as f32);
        let top_levels = content.packages.iter().filter_map(|package| match &self.declaring {
            Some(running) if running.name == *package.name() => Some(&running.top_level),
            _ => Some(&*self.mods.get(package.name())?.top_level),
        });
        rules.spawn_rules = top_levels.fold(rules.spawn_rules, |rules, it| rules.under(&it.spawn_rules));
        Rules { operator_spawn_rules: spawn_rules.clone(), ..rules }
    }

    pub(crate) fn level(&self) -> Level {
        Level {
            rules: self.rules(),
            elements: self.bake.elements().map(|element| element.descriptor.clone()).collect(),
            added: self.added.values().map(|(element, _)| element.descriptor.clone()).collect(),
            route: if self.bake.is_linked() { self.bake.route().into() } else { Vec::new() },
        }
    }
}
