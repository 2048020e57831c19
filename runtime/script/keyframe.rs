//! What scripts keep through a rewind. It is all plain data: the code starts afresh, as in a
//! reload.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use rand_pcg::Pcg32;
use rustc_hash::FxHashSet;

use modloom_content::{Diagnostic, Diagnostics, Name};
use modloom_mods::StorageChanges;
use modloom_sim::{Handle, PlayerId, Sim, Tick};

use crate::hud::{Entry, HudEntry};
use crate::load::Occasion;
use crate::ownership::Claims;
use crate::timers::{Action, Timer};
use crate::{Message, NextMatch, Reloadable, Scripts, Value};

/// Roughly what a timer takes besides its payload, in bytes.
const TIMER_BYTES: usize = 150;

/// What one mod carries into its next VM.
pub(crate) struct SavedMod {
    pub state: Arc<Value>,
    state_bytes: usize,
    pub random: Pcg32,
}

struct SavedTimer {
    id: u64,
    due: Tick,
    owner: Name,
    event: Message,
}

/// The scripts of a match between two ticks.
pub struct Saved {
    pub(crate) mods: BTreeMap<Name, SavedMod>,
    pub(crate) map_version: u64,
    timers: Vec<SavedTimer>,
    hud: Vec<(Option<PlayerId>, Arc<HudEntry>)>,
    bodies: BTreeMap<Name, Vec<Handle>>,
    result: Option<Arc<Value>>,
    next_match: Option<NextMatch>,
    storage: StorageChanges,
}

impl Saved {
    /// Estimates the memory of the keyframe's own lists, in bytes.
    pub fn bytes(&self) -> usize {
        self.timers.len() * TIMER_BYTES + size_of_val(&*self.hud)
    }

    /// Estimates the memory of the copies of every `State`, in bytes.
    pub fn state_bytes(&self) -> usize {
        self.mods.values().map(|saved| saved.state_bytes).sum()
    }

    /// Estimates the memory of what its lists point to and those of a `newer` keyframe do not, in
    /// bytes.
    pub fn bytes_beyond(&self, newer: &Self) -> usize {
        let mut bytes = self.storage.bytes_beyond(&newer.storage);
        for (name, saved) in &self.mods {
            if !newer
                .mods
                .get(name)
                .is_some_and(|newer| Arc::ptr_eq(&newer.state, &saved.state))
            {
                bytes += saved.state_bytes;
            }
        }
        let timers: FxHashSet<u64> = newer.timers.iter().map(|timer| timer.id).collect();
        for timer in self
            .timers
            .iter()
            .filter(|timer| !timers.contains(&timer.id))
        {
            bytes += timer.event.bytes();
        }
        let shown: FxHashSet<_> = newer
            .hud
            .iter()
            .map(|(_, shown)| Arc::as_ptr(shown))
            .collect();
        for (_, old) in self
            .hud
            .iter()
            .filter(|(_, old)| !shown.contains(&Arc::as_ptr(old)))
        {
            // An entry is kept both as a widget and as text.
            bytes += 2 * old.bytes + size_of::<HudEntry>();
        }
        bytes
    }
}

impl Scripts {
    /// Copies what scripts keep through a rewind.
    ///
    /// A `State` that is the same as in `earlier` is shared with it. The call fails if a `State` is
    /// not plain data, or if the copies of all of them would take more than `most_bytes`.
    pub fn save(&mut self, earlier: Option<&Saved>, most_bytes: usize) -> Result<Saved, String> {
        let mut mods = BTreeMap::new();
        let mut bytes_left = most_bytes;
        for (name, loaded) in &self.mods {
            let state = loaded.vm.machine.global_up_to(c"State", bytes_left);
            let state = state.map_err(|cause| format!("in `{name}`, {cause}"))?;
            let state_bytes = state.bytes();
            bytes_left = bytes_left.saturating_sub(state_bytes);
            let state = match earlier.and_then(|earlier| earlier.mods.get(name)) {
                Some(earlier) if *earlier.state == state => earlier.state.clone(),
                _ => Arc::new(state),
            };
            mods.insert(
                name.clone(),
                SavedMod {
                    state,
                    state_bytes,
                    random: loaded.vm.random.borrow().clone(),
                },
            );
        }
        let mut timers = Vec::new();
        for (id, due, timer) in self.timers.iter() {
            if let Action::Emit(event) = &timer.action
                && timer.declared_by.is_none()
                && self.mods.contains_key(&timer.owner)
            {
                timers.push(SavedTimer {
                    id,
                    due,
                    owner: timer.owner.clone(),
                    event: event.clone(),
                });
            }
        }
        let hud = self
            .hud
            .iter()
            .filter(|(_, entry)| entry.declared_by.is_none());
        Ok(Saved {
            mods,
            map_version: self.map_version,
            timers,
            hud: hud
                .map(|(player, entry)| (player, entry.shown.clone()))
                .collect(),
            bodies: self.bodies.clone(),
            result: self.result.clone(),
            next_match: self.next_match.clone(),
            storage: self.storage.changes(),
        })
    }

    /// Takes the match back to `saved` and `world`, with the newest version of the mods. If it
    /// fails, nothing changes.
    pub fn restore(&mut self, sim: &mut Sim, saved: &Saved, world: Sim) -> Result<(), Diagnostics> {
        let stored = self.storage.changes();
        // Top levels may read `Storage`, so it goes back first.
        self.storage
            .restore(&saved.storage)
            .map_err(Diagnostic::error)?;
        let before = self.reloadable.clone();
        let present = std::mem::replace(sim, world);
        self.take_over(saved);
        if let Err(mut faults) =
            self.change_program(sim, self.program.clone(), Occasion::Rewind(saved))
        {
            self.reloadable = before;
            *sim = present;
            faults.take(self.storage.restore(&stored).map_err(Diagnostic::error));
            return Err(faults);
        }
        // Ids are given out again, so only the makers of bodies are still known.
        self.claims = Claims::default();
        for (name, bodies) in &saved.bodies {
            let bodies = bodies.iter().copied().filter_map(Handle::entity);
            self.claims
                .bodies
                .extend(bodies.map(|entity| (entity, name.clone())));
        }
        self.collect_events(sim, None);
        self.finish_loading(sim);
        Ok(())
    }

    /// Puts what handlers had made by the time of `saved` in place of what they have made by now.
    fn take_over(&mut self, saved: &Saved) {
        let Reloadable { timers, mods, .. } = &mut self.reloadable;
        timers.remove_where(|timer| mods.contains_key(&timer.owner));
        for SavedTimer {
            id,
            due,
            owner,
            event,
        } in saved
            .timers
            .iter()
            .filter(|timer| mods.contains_key(&timer.owner))
        {
            let action = Action::Emit(event.clone());
            let timer = Timer {
                action,
                owner: owner.clone(),
                declared_by: None,
                _held: Default::default(),
            };
            timers.schedule(*id, *due, Rc::new(timer));
        }
        self.hud.remove_where(|_| true);
        for (player, shown) in &saved.hud {
            let entry = Entry {
                shown: shown.clone(),
                declared_by: None,
                _held: Default::default(),
            };
            self.hud
                .set(*player, entry)
                .expect("the entries were within the limits when they were saved");
        }
        self.element_holds.clear();
        self.bodies = saved.bodies.clone();
        self.result = saved.result.clone();
        self.next_match = saved.next_match.clone();
    }
}
