//! What scripts keep through a rewind. It is all plain data: the code starts afresh, as in a reload.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use rand_pcg::Pcg32;

use super::hud::{Entry, Key, Widget};
use super::load::Occasion;
use super::timers::{Action, Timer};
use super::{Message, Registry, Scripts, Value};
use crate::content::{BakedElement, Diagnostics, Name};
use crate::sim::{Handle, Sim, Tick};

/// What one mod carries into its next VM.
pub(super) struct SavedMod {
    pub state: Rc<Value>,
    pub random: Pcg32,
}

/// The scripts of a match between two ticks.
pub struct Saved {
    pub(super) mods: BTreeMap<Name, SavedMod>,
    pub(super) map_version: u64,
    /// Each named timer's id, tick, mod and event.
    timers: Vec<(u64, Tick, Name, Message)>,
    hud: Vec<(Key, Widget)>,
    added: Vec<Arc<BakedElement>>,
    bodies: BTreeMap<Name, Vec<Handle>>,
    result: Option<Value>,
    next_map: Option<String>,
}

impl Scripts {
    /// A `State` that is the same as in `earlier` is shared with it. It fails if a `State` is not plain data.
    pub fn save(&self, earlier: Option<&Saved>) -> Result<Saved, String> {
        let mut mods = BTreeMap::new();
        for (name, loaded) in &self.mods {
            let state = loaded.vm.machine.global(c"State").map_err(|cause| format!("in `{name}`, {cause}"))?;
            let same = earlier.and_then(|it| it.mods.get(name)).map(|it| &it.state).filter(|it| ***it == state);
            let state = same.cloned().unwrap_or_else(|| Rc::new(state));
            mods.insert(name.clone(), SavedMod { state, random: loaded.vm.random.borrow().clone() });
        }
        let named = self.timers.iter().filter_map(|(id, at, timer)| match &timer.action {
            Action::Emit(message) if timer.declared_by.is_none() && self.mods.contains_key(&timer.owner) => {
                Some((id, at, timer.owner.clone(), message.clone()))
            }
            _ => None,
        });
        let shown = self.hud.iter().filter(|(_, entry)| entry.declared_by.is_none());
        Ok(Saved {
            mods,
            map_version: self.map_version,
            timers: named.collect(),
            hud: shown.map(|(key, entry)| (key.clone(), entry.widget.clone())).collect(),
            added: self.added_elements().cloned().collect(),
            bodies: self.bodies.clone(),
            result: self.result.clone(),
            next_map: self.next_map.clone(),
        })
    }

    /// Takes the match back to `saved` and `world`, with the newest version of the mods. If it fails, nothing changes.
    pub fn restore(&mut self, sim: &mut Sim, saved: &Saved, world: Sim) -> Result<(), Diagnostics> {
        let (before, present) = (Registry::clone(self), std::mem::replace(sim, world));
        self.timers.remove_where(|timer| before.mods.contains_key(&timer.owner));
        for (id, at, owner, message) in saved.timers.iter().filter(|it| before.mods.contains_key(&it.2)).cloned() {
            let timer = Timer { action: Action::Emit(message), owner, declared_by: None, _held: Default::default() };
            self.timers.schedule(id, at, Rc::new(timer));
        }
        self.hud.remove_where(|_, _| true);
        for (key, widget) in saved.hud.iter().cloned() {
            self.hud.set(key, Entry { widget, declared_by: None, _held: Default::default() });
        }
        self.added = saved.added.iter().map(|it| (it.authored.id.clone(), (it.clone(), Rc::default()))).collect();
        self.added_version += 1;
        (self.bodies, self.result, self.next_map) =
            (saved.bodies.clone(), saved.result.clone(), saved.next_map.clone());

        if let Err(faults) = self.switch_to(sim, self.program.clone(), Occasion::Rewind(saved)) {
            (**self, *sim) = (before, present);
            return Err(faults);
        }
        self.stored_until = self.stored_until.max(Some(present.tick()));
        self.collect_events(sim);
        self.settle(sim);
        Ok(())
    }
}
