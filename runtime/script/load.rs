//! Loading and reloading scripts, as a transaction: if anything fails, the old version plays on
//! unchanged.

use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use modloom_content::{Bake, BakedElement, Diagnostics, Name, Problem, Severity, SpawnRules};
use modloom_mods::{Package, Packages};
use modloom_sim::Sim;

use crate::budget::Held;
use crate::dispatch::Cause;
use crate::keyframe::Saved;
use crate::timers::Action;
use crate::vm::Vm;
use crate::{Message, Program, Reloadable, Report, Scripts, Value};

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
            (Self::Add(a), Self::Add(b)) => {
                a.authored == b.authored && a.descriptor == b.descriptor
            }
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
    /// Whether the top level looked at the map or the definitions, and so must run again when they
    /// change.
    pub read_content: bool,
    /// The mods that the top level called, and must call again when they are reloaded.
    pub called: Vec<Name>,
    /// What the declared elements take from the mod's memory.
    pub held: Vec<Held>,
}

/// The `State` that each mod had before a top level of another mod first called it.
pub(crate) type EarlierStates = Vec<(Rc<Vm>, Value)>;

/// A top level that is running.
pub(crate) struct Declaring {
    pub name: Name,
    pub top_level: TopLevel,
    pub states: EarlierStates,
}

/// A mod whose scripts run in this match.
#[derive(Clone)]
pub(crate) struct Loaded {
    pub vm: Rc<Vm>,
    pub top_level: Rc<TopLevel>,
}

impl Loaded {
    /// Wraps a VM whose top level has declared nothing.
    pub fn new(vm: &Rc<Vm>) -> Self {
        Self {
            vm: vm.clone(),
            top_level: Rc::default(),
        }
    }

    pub fn has_declarations(&self) -> bool {
        !self.top_level.declarations.is_empty()
    }

    /// Makes the top level's changes to another copy of the map.
    pub fn declare_again(&self, bake: &mut Arc<Bake>) {
        for declaration in &self.top_level.declarations {
            // A declaration that no longer fits the map is left out.
            declaration.apply(bake).ok();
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

/// How much of a mod goes when its VM does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unloading {
    /// A new version follows, so what the mod's handlers did stays.
    ForRestart,
    ForGood,
}

/// One transition to a program, while it is under way.
pub(crate) struct Transition<'a> {
    pub occasion: Occasion<'a>,
    /// What is put back if the transition fails.
    before: Reloadable,
    pub earlier_states: EarlierStates,
    /// Whether the map or the definitions differ from those of `before`, as far as the transition
    /// has come.
    map_changed: bool,
    /// The mods that have got a new VM.
    restarted: Vec<Name>,
    diagnostics: Diagnostics,
}

impl Transition<'_> {
    fn had_mod(&self, name: &str) -> bool {
        self.before.program.content.packages.get(name).is_some()
    }
}

impl Scripts {
    /// Runs the top level of every mod, and gives the world its level. [`Self::begin`] then starts
    /// the match.
    pub fn load(&mut self, sim: &mut Sim) -> Result<(), Diagnostics> {
        // Top levels may already ask the world about the map's own elements.
        self.load_level(sim, Vec::new());
        self.change_program(sim, self.program.clone(), Occasion::Start)?;
        Ok(())
    }

    /// Tells every mod that it has started, and begins the first round.
    pub fn begin(&mut self, sim: &mut Sim) {
        sim.begin();
        self.collect_events(sim, None);
        self.finish_loading(sim);
    }

    /// Moves the match to new content, unless its top levels run past the `deadline`. It returns
    /// the names of the mods that changed.
    pub fn reload(
        &mut self,
        sim: &mut Sim,
        program: Arc<Program>,
        deadline: Option<Instant>,
    ) -> Result<Vec<Name>, Diagnostics> {
        let mut names = changed_mods(&self.program.content.packages, &program.content.packages);
        let timers = self.pending_timers();
        for name in self.change_program(sim, program, Occasion::Reload(deadline))? {
            if !names.contains(&name) {
                names.push(name);
            }
        }
        self.collect_events(sim, None);
        for name in &names {
            self.announce("mod:reloaded", [("mod", name.into())]);
        }
        self.finish_loading(sim);
        self.warn_of_ended_timers(timers);
        Ok(names)
    }

    /// Tells scripts of a reload that failed.
    pub fn reload_failed(&mut self, sim: &mut Sim, faults: &Diagnostics) {
        let first_error = faults
            .iter()
            .find(|fault| fault.severity == Severity::Error);
        let culprit = first_error.and_then(|fault| fault.package.as_ref());
        self.announce(
            "mod:reload_failed",
            [
                ("mod", culprit.into()),
                ("message", faults.summary().into()),
            ],
        );
        self.begin_turn();
        self.drain(sim);
    }

    /// Delivers what a load has queued, and starts the tasks that top levels made.
    pub(crate) fn finish_loading(&mut self, sim: &mut Sim) {
        self.begin_turn();
        self.startups.is_open = true;
        self.drain(sim);
        self.run_due_timers(sim);
        self.warn_of_copies(sim);
    }

    /// Changes to a program, or else changes nothing. It returns the names of the mods that got a
    /// new VM.
    pub(crate) fn change_program(
        &mut self,
        sim: &mut Sim,
        program: Arc<Program>,
        occasion: Occasion<'_>,
    ) -> Result<Vec<Name>, Diagnostics> {
        let mut transition = self.begin_transition(program, occasion);
        self.run_top_levels(sim, &mut transition);
        if transition.diagnostics.has_errors() {
            return Err(self.roll_back(transition));
        }
        Ok(self.commit(sim, transition))
    }

    /// Puts the new program in place, and unloads the mods that have no script in it.
    fn begin_transition<'a>(
        &mut self,
        program: Arc<Program>,
        occasion: Occasion<'a>,
    ) -> Transition<'a> {
        let before = self.reloadable.clone();
        let old = &before.program;
        let is_other_version =
            matches!(occasion, Occasion::Rewind(saved) if saved.map_version != self.map_version);
        let mut map_changed = is_other_version
            || !Arc::ptr_eq(&old.content.definitions, &program.content.definitions)
            || !Arc::ptr_eq(&old.map, &program.map)
            || old.gametype_id != program.gametype_id;
        if matches!(occasion, Occasion::Start) || !Arc::ptr_eq(&old.content, &program.content) {
            for report in &program.content.printed {
                self.journal.report(report.clone());
            }
        }
        for (name, loaded) in &before.mods {
            if program
                .content
                .packages
                .get(name)
                .is_none_or(|package| program.entries(package).is_empty())
            {
                map_changed |= loaded.has_declarations();
                self.unload(name, Unloading::ForGood);
            }
        }
        self.bake = program.map.bake.clone();
        self.program = program;
        Transition {
            occasion,
            before,
            earlier_states: Vec::new(),
            map_changed,
            restarted: Vec::new(),
            diagnostics: Diagnostics::default(),
        }
    }

    /// Runs the top level of each mod that needs it, in load order, and traces the route of the map
    /// that results.
    fn run_top_levels(&mut self, sim: &mut Sim, transition: &mut Transition<'_>) {
        let program = self.program.clone();
        for package in program.content.packages.iter() {
            let name = package.name();
            let old = transition.before.mods.get(name).cloned();
            if let Some(old) = &old
                && !self.needs_restart(old, package, transition)
            {
                // Nothing that the mod saw of the map has changed, so what it declared still
                // applies.
                old.declare_again(&mut self.bake);
                continue;
            }
            let entries = program.entries(package);
            if entries.is_empty() || self.left_out.contains(&(name.clone(), package.hash)) {
                continue;
            }
            match self.start_mod(
                sim,
                package,
                &entries,
                old.as_ref().map(|old| &*old.vm),
                transition,
            ) {
                Ok(top_level) => {
                    let old_declarations = old
                        .as_ref()
                        .map_or(&[][..], |old| &old.top_level.declarations);
                    transition.map_changed |= old_declarations != top_level.declarations;
                    transition.restarted.push(name.clone());
                }
                Err(error) => transition.diagnostics.push(error),
            }
        }
        if !self.bake.is_linked() && !transition.diagnostics.has_errors() {
            Arc::make_mut(&mut self.bake).link(&mut transition.diagnostics);
        }
    }

    /// Whether a running mod needs a new VM in the new program.
    fn needs_restart(&self, old: &Loaded, package: &Package, transition: &Transition<'_>) -> bool {
        if matches!(transition.occasion, Occasion::Rewind(_)) {
            return true;
        }
        let before = &transition.before.program;
        let now = &self.program;
        let name = package.name();
        // The mod's scripts differ if another one belongs to the map or the gametype now.
        let has_changed_itself = old.vm.package.hash != package.hash
            || before.entries(&old.vm.package) != now.entries(package)
            || before.settings.of(name) != now.settings.of(name)
            || before.budget != now.budget;
        if has_changed_itself {
            return true;
        }

        let came_or_went =
            |other: &str| transition.had_mod(other) != now.content.packages.get(other).is_some();
        if package.manifest.dependencies().any(came_or_went) {
            return true;
        }

        // The top level has to run again if anything that it has read or called is different now.
        let has_restarted_or_gone =
            |other: &Name| transition.restarted.contains(other) || !self.mods.contains_key(other);
        (transition.map_changed && old.top_level.read_content)
            || old.top_level.called.iter().any(has_restarted_or_gone)
    }

    /// Undoes a transition that has failed, and returns its faults.
    fn roll_back(&mut self, transition: Transition<'_>) -> Diagnostics {
        self.reloadable = transition.before;
        for (vm, state) in transition.earlier_states.into_iter().rev() {
            // A mod that was called keeps its own tables unless the call changed them.
            if vm.machine.global(c"State").as_ref() != Ok(&state) {
                // This fails only in a VM that is out of memory, which its next call reports.
                vm.machine.set_global(c"State", &state).ok();
            }
        }
        transition.diagnostics
    }

    /// Finishes a transition that has worked: it queues `mod:started`, and gives the world its new
    /// level.
    fn commit(&mut self, sim: &mut Sim, mut transition: Transition<'_>) -> Vec<Name> {
        if !self.bake.is_settled() {
            Arc::make_mut(&mut self.bake).settle(&mut transition.diagnostics);
            for warning in transition.diagnostics.iter() {
                self.journal.report(Report::Diagnostic(warning.clone()));
            }
        }
        let content = self.program.content.clone();
        for (name, loaded) in &self.mods {
            loaded
                .vm
                .order
                .set(content.packages.position(name).unwrap_or(usize::MAX));
        }
        let is_removed =
            |name: &Name| transition.had_mod(name) && content.packages.get(name).is_none();
        self.journal
            .failing
            .retain(|place, _| !transition.restarted.contains(&place.vm) && !is_removed(&place.vm));

        for (position, name) in transition.restarted.iter().enumerate() {
            let ran_before = match transition.occasion {
                Occasion::Rewind(saved) => saved.mods.contains_key(name),
                Occasion::Start | Occasion::Reload(_) => transition.before.mods.contains_key(name),
            };
            let started = Message::named("mod:started", [("reloaded", ran_before.into())]);
            let cause = Cause {
                only: self.vm(name).cloned(),
                ..Cause::default()
            };
            self.queue.insert(position, (started, cause));
        }
        if transition.map_changed || self.rules() != *sim.rules() {
            let added = self.rebake_added(sim);
            self.load_level(sim, added);
            self.map_version += 1;
        }
        transition.restarted
    }

    /// Ends a VM's handlers, timers, commands and exports, and all that its top level declared.
    pub(crate) fn unload(&mut self, key: &Name, unloading: Unloading) {
        let for_good = unloading == Unloading::ForGood;
        let is_declared = |declared_by: &Option<Name>| declared_by.as_ref() == Some(key);
        self.subscriptions.remove_where(|subscription| {
            subscription.callback.vm.key == *key || is_declared(&subscription.declared_by)
        });
        self.commands.retain(|_, command| {
            command.callback.vm.key != *key && !is_declared(&command.declared_by)
        });
        self.exports.retain(|(owner, _), _| owner != key);
        self.timers.remove_where(|timer| {
            let outlives_vm = !for_good && matches!(timer.action, Action::Emit(_));
            is_declared(&timer.declared_by) || (timer.owner == *key && !outlives_vm)
        });
        self.hud.remove_where(|entry| {
            is_declared(&entry.declared_by) || (for_good && entry.shown.package == *key)
        });
        self.mods.remove(key);
    }
}

/// Lists the mods that are new or have changed, and then those that are gone.
fn changed_mods(old: &Packages, new: &Packages) -> Vec<Name> {
    let mut names = Vec::new();
    for package in new.iter() {
        if old
            .get(package.name())
            .is_none_or(|old| old.hash != package.hash)
        {
            names.push(package.name().clone());
        }
    }
    for package in old.iter() {
        if new.get(package.name()).is_none() {
            names.push(package.name().clone());
        }
    }
    names
}
