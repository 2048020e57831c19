//! Stops a mod that takes too much of its room's time or memory, and removes what the mod has made.
//! This happens between two ticks.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Scripts;
use super::budget::Work;
use super::elements::adder_of;
use super::journal::FailingPlace;
use super::load::{Loaded, Unloading};
use modloom_content::{Diagnostic, Diagnostics, Name, limits};
use modloom_sim::{Command, Entity, Handle, Input, Sim, Subject};

/// A body that another mod has made is removed too, if the evicted mod has put it where it causes
/// more work than this.
const CROWDED_BODY_FUEL: usize = 5_000;
/// An empty VM takes less memory than this, so stopping a smaller one would free nothing.
const MIN_EVICTED_BYTES: usize = limits::MIB;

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
            let reason =
                format!("takes the most memory, and the mods together have passed {limit}");
            self.evict(sim, &largest, &reason);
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
        let vms = self.mods.values().map(|loaded| &loaded.vm);
        let total_bytes: usize = vms.clone().map(|vm| vm.memory()).sum();
        if total_bytes <= self.program.budget.room_memory {
            return None;
        }
        let largest = vms
            .filter(|vm| !vm.package.built_in)
            .max_by_key(|vm| vm.memory())?;
        (largest.memory() > MIN_EVICTED_BYTES).then(|| largest.key.clone())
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
        // The other mods need a full budget to handle the events about all that was removed.
        for loaded in self.mods.values() {
            loaded.vm.account.earn(u32::MAX);
        }
        self.collect_events(sim, None);
        self.drain(sim);
    }

    /// Destroys the bodies that a mod has spawned, and releases those that it has only claimed.
    fn remove_bodies_of(&mut self, sim: &mut Sim, name: &Name) {
        let fuel_by_body = measure_bodies(sim);
        let spawned = self.bodies.remove(name).unwrap_or_default();
        let mut to_destroy: Vec<Entity> = spawned.into_iter().filter_map(Handle::entity).collect();
        for body in self.bodies_claimed_by(sim, name) {
            self.claims.bodies.remove(&body);
            let fuel = fuel_by_body.get(&body).copied().unwrap_or(0);
            if let Some(id) = element_id_of(sim, body) {
                // The element is reset later, which puts the body back in its place.
                self.claims.elements.insert(id, name.clone());
            } else if fuel > CROWDED_BODY_FUEL {
                to_destroy.push(body);
            } else if let Entity::Character(id) = body {
                sim.apply(Command::SetInput(id, Input::default()))
                    .expect("the character has just been found");
            }
        }
        // The newest bodies are destroyed first, which is the cheapest order.
        to_destroy.sort_unstable();
        for body in to_destroy.into_iter().rev() {
            if sim.exists(body.into()) {
                sim.apply(Command::Destroy(body)).expect("the body exists");
            }
        }
    }

    /// Returns the bodies that a mod has claimed. They are sorted, so that every run agrees.
    fn bodies_claimed_by(&self, sim: &Sim, name: &Name) -> Vec<Entity> {
        let mut claimed = Vec::new();
        for &body in self.claims.bodies.keys() {
            if self.owner_of_body(sim, body) == Some(name) {
                claimed.push(body);
            }
        }
        claimed.sort_unstable();
        claimed
    }

    /// Removes the elements that a mod has added or declared, and resets those that it has claimed.
    fn remove_elements_of(&mut self, sim: &mut Sim, name: &Name, had_declarations: bool) {
        let mut remaining = Vec::new();
        for (_, element) in sim.added_elements().iter() {
            if adder_of(element) != Some(name) {
                remaining.push(element.clone().into());
            }
        }
        if had_declarations {
            self.rebuild_bake_from_loaded_mods();
        }
        if had_declarations || remaining.len() < sim.added_elements().len() {
            self.load_level(sim, remaining);
        }
        self.reset_elements_claimed_by(sim, name);
    }

    /// Starts again from the map's own bake, and adds what the mods that are still loaded declare.
    fn rebuild_bake_from_loaded_mods(&mut self) {
        self.bake = self.program.map.bake.clone();
        let program = self.program.clone();
        for package in program.content.packages.iter() {
            if let Some(loaded) = self.mods.get(package.name()).cloned() {
                loaded.declare_again(&mut self.bake);
            }
        }
        // The diagnostics are not reported. A route that other mods had built on the removed
        // checkpoints stays unlinked, and so is empty.
        let bake = Arc::make_mut(&mut self.bake);
        bake.link(&mut Diagnostics::default());
        bake.settle(&mut Diagnostics::default());
        self.map_version += 1;
    }

    fn reset_elements_claimed_by(&mut self, sim: &mut Sim, name: &Name) {
        let mut ids = Vec::new();
        for (id, _) in self.claims.elements.extract_if(|_, owner| owner == name) {
            if sim.element_or_removed(&id).is_some() {
                ids.push(id);
            }
        }
        if !ids.is_empty() {
            ids.sort_unstable();
            sim.apply(Command::ResetElements(ids))
                .expect("this command cannot be refused");
        }
    }
}

/// Returns the work that each body causes, in fuel.
fn measure_bodies(sim: &Sim) -> FxHashMap<Entity, usize> {
    let mut fuel_by_body = FxHashMap::default();
    sim.census(|fuel, subject, _| {
        if let Subject::Body(body) = subject {
            *fuel_by_body.entry(body).or_default() += fuel;
        }
    });
    fuel_by_body
}

/// Returns the id of the map element that has spawned a body, if one has.
fn element_id_of(sim: &Sim, body: Entity) -> Option<Name> {
    match body {
        Entity::Vehicle(id) => sim.vehicle(id)?.element_id.clone(),
        Entity::Character(id) => sim.character(id)?.element_id.clone(),
    }
}
