//! Stopping a mod that is too much for its room, and removing what it has made. It happens between
//! two ticks.

use std::sync::Arc;

use super::Scripts;
use super::budget::Work;
use super::elements::adder_of;
use super::journal::FailingPlace;
use super::load::{Loaded, Unloading};
use modloom_content::{Diagnostic, Diagnostics, Name, limits};
use modloom_sim::{Command, Entity, Handle, Input, Sim, Subject};

/// A body that another mod has made goes too, if this mod has put it where it causes more work than
/// this, in fuel.
const CROWDED_BODY: usize = 5_000;

impl Scripts {
    /// Takes what each mod's scripts have used since the last call.
    pub fn take_loads(&self) -> impl Iterator<Item = (&Name, Work)> {
        self.mods
            .iter()
            .map(|(name, loaded)| (name, loaded.vm.account.take_load()))
    }

    /// Stops the largest mods while all of them together take more memory than the room has.
    pub fn enforce_room_memory(&mut self, sim: &mut Sim) {
        while let Some(largest) = self.mod_past_room_memory() {
            let limit = limits::size(self.program.budget.room_memory);
            let package = self.mods[&largest].vm.package.clone();
            self.evict(
                sim,
                &largest,
                &format!("takes the most memory, and the mods together have passed {limit}"),
            );
            // An empty VM takes the place of the full one.
            match self.new_vm(largest.clone(), &package) {
                Ok(empty) => {
                    empty.account.suspend();
                    self.mods.insert(largest, Loaded::new(&empty));
                }
                Err(_) => {
                    self.mods.remove(&largest);
                }
            }
        }
    }

    /// Returns the mod that takes the most memory, if all of them together take more than the room
    /// has.
    pub(crate) fn mod_past_room_memory(&self) -> Option<Name> {
        /// An empty VM takes less than this, so stopping it would free nothing.
        const SMALL: usize = limits::MIB;
        let vms = self.mods.values().map(|loaded| &loaded.vm);
        if vms.clone().map(|vm| vm.memory()).sum::<usize>() <= self.program.budget.room_memory {
            return None;
        }
        let largest = vms
            .filter(|vm| !vm.package.built_in)
            .max_by_key(|vm| vm.memory())?;
        (largest.memory() > SMALL).then(|| largest.key.clone())
    }

    /// Suspends a mod until it is reloaded, removes what it has made, and undoes what it has done
    /// to the map.
    pub fn evict(&mut self, sim: &mut Sim, name: &Name, reason: &str) {
        let Some(vm) = self.vm(name).cloned() else {
            return;
        };
        self.begin_turn();
        let message = format!(
            "`{name}` {reason}; it is suspended until it is reloaded, and what it made is removed"
        );
        let error = Diagnostic::error(message).in_mod(name);
        // This error takes the place of an earlier error without a line, so that it is always
        // logged.
        self.journal.failing.shift_remove(&FailingPlace {
            vm: name.clone(),
            file: None,
            line: None,
        });
        self.report_error(&vm, error);
        vm.account.suspend();

        let had_declarations = self.mods[name].has_declarations();
        self.unload(name, Unloading::ForGood);
        self.mods.insert(name.clone(), Loaded::new(&vm));
        self.remove_bodies_of(sim, name);
        self.remove_elements_of(sim, name, had_declarations);
        // The other mods are about to hear of all that has gone.
        for loaded in self.mods.values() {
            loaded.vm.account.earn(u32::MAX);
        }
        self.collect_events(sim, None);
        self.drain(sim);
    }

    fn remove_bodies_of(&mut self, sim: &mut Sim, name: &Name) {
        let mut work = rustc_hash::FxHashMap::<Entity, usize>::default();
        sim.census(|fuel, subject, _| {
            if let Subject::Body(entity) = subject {
                *work.entry(entity).or_default() += fuel;
            }
        });
        let spawned = self.bodies.remove(name).unwrap_or_default();
        let mut doomed: Vec<Entity> = spawned.into_iter().filter_map(Handle::entity).collect();
        let claimed = self
            .claims
            .bodies
            .keys()
            .filter(|entity| self.owner_of_body(sim, **entity) == Some(name));
        let mut claimed: Vec<Entity> = claimed.copied().collect();
        claimed.sort_unstable();
        for entity in claimed {
            self.claims.bodies.remove(&entity);
            let element_id = match entity {
                Entity::Vehicle(id) => sim
                    .vehicle(id)
                    .and_then(|vehicle| vehicle.element_id.clone()),
                Entity::Character(id) => sim
                    .character(id)
                    .and_then(|character| character.element_id.clone()),
            };
            if let Some(id) = element_id {
                // Its element puts it back in its place.
                self.claims.elements.insert(id, name.clone());
            } else if work.get(&entity).is_some_and(|work| *work > CROWDED_BODY) {
                doomed.push(entity);
            } else if let Entity::Character(id) = entity {
                sim.apply(Command::SetInput(id, Input::default()))
                    .expect("the character has just been found");
            }
        }
        // The newest go first, which is the cheapest order.
        doomed.sort_unstable();
        for entity in doomed.into_iter().rev() {
            if sim.exists(entity.into()) {
                sim.apply(Command::Destroy(entity))
                    .expect("the body exists");
            }
        }
    }

    fn remove_elements_of(&mut self, sim: &mut Sim, name: &Name, had_declarations: bool) {
        let mut remaining = Vec::new();
        for (_, element) in sim.added_elements().iter() {
            if adder_of(element) != Some(name) {
                remaining.push(element.clone().into());
            }
        }
        if had_declarations {
            self.bake = self.program.map.bake.clone();
            for package in self.program.clone().content.packages.iter() {
                if let Some(loaded) = self.mods.get(package.name()).cloned() {
                    loaded.declare_again(&mut self.bake);
                }
            }
            // A route that other mods had built on the removed checkpoints stays unlinked, and so
            // is empty.
            let bake = Arc::make_mut(&mut self.bake);
            bake.link(&mut Diagnostics::default());
            bake.settle(&mut Diagnostics::default());
            self.map_version += 1;
        }
        if had_declarations || remaining.len() < sim.added_elements().len() {
            self.load_level(sim, remaining);
        }
        let claimed = self.claims.elements.extract_if(|_, owner| owner == name);
        let mut ids: Vec<Name> = claimed
            .map(|(id, _)| id)
            .filter(|id| sim.slot_of(id).is_some())
            .collect();
        if !ids.is_empty() {
            ids.sort_unstable();
            sim.apply(Command::ResetElements(ids))
                .expect("this command cannot be refused");
        }
    }
}
