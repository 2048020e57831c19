//! Timers and tasks, by the tick at which they are due.

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::budget::Held;
use super::dispatch::Cause;
use super::raw::Resumed;
use super::vm::Callback;
use super::{Message, Scripts, Value};
use modloom_content::{Name, limits};
use modloom_sim::{Sim, Tick};

/// What a timer does when it is due.
pub(crate) enum Action {
    Once(Callback),
    /// Calls a function again and again, with this period in ticks.
    Every(Callback, u64),
    /// Resumes a coroutine, which yields the seconds to wait.
    Task(Callback),
    /// Emits an event. Such a timer holds no Lua, and so outlives a reload.
    Emit(Message),
}

pub(crate) struct Timer {
    pub action: Action,
    /// The key of the VM that made it.
    pub owner: Name,
    /// The mod whose top level made it.
    pub declared_by: Option<Name>,
    pub _held: [Held; 2],
}

#[derive(Clone, Default)]
pub(crate) struct Timers {
    pending: FxHashMap<u64, (Tick, Rc<Timer>)>,
    due: BTreeSet<(Tick, u64)>,
}

impl Timers {
    pub fn get(&self, id: u64) -> Option<&Rc<Timer>> {
        self.pending.get(&id).map(|(_, timer)| timer)
    }

    pub fn schedule(&mut self, id: u64, at: Tick, timer: Rc<Timer>) {
        self.cancel(id);
        self.pending.insert(id, (at, timer));
        self.due.insert((at, id));
    }

    pub fn cancel(&mut self, id: u64) -> bool {
        let Some((due, _)) = self.pending.remove(&id) else {
            return false;
        };
        self.due.remove(&(due, id))
    }

    pub fn remove_where(&mut self, ends: impl Fn(&Timer) -> bool) {
        for (id, (due, _)) in self.pending.extract_if(|_, (_, timer)| ends(timer)) {
            self.due.remove(&(due, id));
        }
    }

    /// Lists the timers with their ids and ticks, in the order in which they are due.
    pub fn iter(&self) -> impl Iterator<Item = (u64, Tick, &Timer)> {
        self.due
            .iter()
            .map(|&(at, id)| (id, at, &*self.pending[&id].1))
    }

    pub fn len(&self) -> usize {
        self.pending.len()
    }
}

impl Scripts {
    /// Converts seconds to ticks. A timer always waits at least one, so that none can keep a tick
    /// from ending.
    pub(crate) fn delay(&self, seconds: f64) -> u64 {
        ((seconds.clamp(0.0, limits::SECONDS) * f64::from(self.program.gametype.tick_rate)).round()
            as u64)
            .max(1)
    }

    /// Runs the timers that are due, the oldest first. In a busy tick the rest wait for the next
    /// one.
    pub(crate) fn run_due_timers(&mut self, sim: &mut Sim) {
        while let Some(&(_, id)) = self.timers.due.first().filter(|(at, _)| *at <= sim.tick()) {
            self.run_timer(sim, id);
            self.drain(sim);
            if self.room.is_busy() {
                return;
            }
        }
    }

    pub(crate) fn run_timer(&mut self, sim: &mut Sim, id: u64) {
        let Some(timer) = self.timers.get(id).cloned() else {
            return;
        };
        // The timers of a mod that sits out this tick must not be lost.
        if self
            .vm(&timer.owner)
            .is_some_and(|vm| vm.account.sits_out.get() == Some(sim.tick()))
        {
            self.timers.schedule(id, sim.tick().after(1), timer);
            return;
        }
        if matches!(timer.action, Action::Once(_) | Action::Emit(_)) {
            self.timers.cancel(id);
        }
        let ticks_until_next = self.run_action(sim, &timer);
        // The timer may have cancelled itself as it ran.
        if let Some(ticks) = ticks_until_next
            && self.timers.get(id).is_some()
        {
            self.timers.schedule(id, sim.tick().after(ticks), timer);
        } else {
            self.timers.cancel(id);
        }
    }

    /// Does what a timer is for, and returns the ticks until it is due again, if it is.
    fn run_action(&mut self, sim: &mut Sim, timer: &Timer) -> Option<u64> {
        match &timer.action {
            Action::Emit(message) => {
                let payer = self.vm(&timer.owner).cloned();
                self.enqueue(
                    message.clone(),
                    Cause {
                        payer,
                        ..Cause::default()
                    },
                );
                None
            }
            Action::Once(callback) => {
                self.invoke(sim, callback, |natives| {
                    callback.reference.run(natives, &[])
                });
                None
            }
            Action::Every(callback, period) => {
                self.invoke(sim, callback, |natives| {
                    callback.reference.run(natives, &[])
                });
                if callback.vm.account.is_suspended() {
                    None
                } else {
                    Some(*period)
                }
            }
            Action::Task(callback) => {
                match self.invoke(sim, callback, |natives| {
                    callback.reference.resume(natives, &[])
                })? {
                    Resumed::Yielded(values) => {
                        Some(self.delay(values.first().and_then(Value::as_number).unwrap_or(0.0)))
                    }
                    Resumed::Finished => None,
                }
            }
        }
    }
}
