//! Delivering events to handlers, and dealing with the handlers that fail.

use std::panic::resume_unwind;
use std::rc::Rc;
use std::time::Duration;

use modloom_content::Diagnostic;
use modloom_sim::{Event, EventKind, Field, Hooks, Sim, Verdict};

use crate::api::Context;
use crate::budget::{Held, RoomAccount, Work};
use crate::failures::{Blame, Failure};
use crate::journal::FailingPlace;
use crate::raw::meter::Fault;
use crate::raw::{Natives, Payload};
use crate::subscriptions::Subscription;
use crate::vm::{Callback, Payer, Vm};
use crate::{Message, Report, Scripts, Value};

/// How many places are remembered as having failed. Errors at further ones are counted, but not
/// logged.
const FAILING_PLACES: usize = 1_000;
/// How many events of the world a turn may have, and how many more for each player, before it
/// counts as a flood. The handlers of a flood are paid for by the mod that caused it, so that it
/// cannot drain the mods that listen.
const EVENTS_PER_TURN: usize = 256;
const EVENTS_PER_PLAYER: usize = 8;

/// What led to an event.
#[derive(Clone, Default)]
pub(crate) struct Cause {
    /// How many events lie between this one and the world.
    pub depth: u32,
    /// The mod that emitted the first of them, and pays for all that follows. Otherwise each
    /// handler's mod pays.
    pub payer: Option<Rc<Vm>>,
    /// The mod whose command caused this event of the world.
    pub commander: Option<Rc<Vm>>,
    /// The one mod that gets the event.
    pub only: Option<Rc<Vm>>,
    /// What the payload takes from its mod's memory while the event waits.
    pub _held: Option<Rc<Held>>,
}

impl Hooks for Scripts {
    fn handle(&mut self, sim: &mut Sim, event: &Event) -> Verdict {
        let verdict = self.deliver_world(sim, event);
        self.drain(sim);
        verdict
    }

    fn end_tick(&mut self, sim: &mut Sim) {
        self.run_due_timers(sim);
        self.deliver_named(sim, "game:tick", &Value::Nil);
        self.drain(sim);
    }
}

impl Scripts {
    /// Gives the mods a new allowance for the room: for a tick, or for one thing that the host does
    /// between two.
    pub fn begin_turn(&mut self) {
        self.room = Rc::new(RoomAccount::new(self.program.budget, self.mods.len()));
        self.events_in_turn = 0;
    }

    pub(crate) fn enqueue(&mut self, message: Message, cause: Cause) {
        self.queue.push_back((message, cause));
    }

    /// Queues one of the runtime's own events.
    pub(crate) fn announce<'a>(
        &mut self,
        name: &str,
        fields: impl IntoIterator<Item = (&'a str, Value)>,
    ) {
        self.enqueue(
            Message::named(name, fields),
            Cause {
                depth: self.cause.depth + 1,
                ..Cause::default()
            },
        );
    }

    /// Moves the events that a command caused to the end of the queue, and returns their number.
    pub(crate) fn collect_events(&mut self, sim: &mut Sim, commander: Option<&Rc<Vm>>) -> usize {
        let events = sim.take_events();
        let count = events.len();
        if count == 0 {
            return 0;
        }
        let payer = self.cause.payer.clone();
        let cause = Cause {
            depth: self.cause.depth + 1,
            payer,
            commander: commander.cloned(),
            ..Cause::default()
        };
        self.queue
            .extend(events.map(|event| (Message::World(event), cause.clone())));
        count
    }

    /// Delivers the queued events, and those that they cause, in order. Every call into Lua is
    /// followed by this.
    pub fn drain(&mut self, sim: &mut Sim) {
        while self.world_panic.is_none()
            && let Some((message, cause)) = self.queue.pop_front()
        {
            self.cause = cause;
            match &message {
                Message::World(event) => {
                    // Nothing waits for the verdict on an event that was queued.
                    self.deliver_world(sim, event);
                }
                Message::Named(name, payload) => {
                    self.journal.note(sim.tick(), &message);
                    self.deliver_named(sim, name, payload);
                }
            }
            self.cause = Cause::default();
        }
        if let Some(panic) = self.world_panic.take() {
            resume_unwind(panic);
        }
        sim.log_end_of_deliveries();
    }

    fn deliver_world(&mut self, sim: &mut Sim, event: &Event) -> Verdict {
        let kind = event.kind();
        self.journal.note_world(sim.tick(), event);
        sim.log_delivery(event);
        if matches!(kind, EventKind::PlayerJoined | EventKind::PlayerLeft) {
            for loaded in self.mods.values() {
                loaded.vm.account.earn_for_player();
            }
        }
        let verdict = if self.subscriptions.may_have_listeners(kind) {
            self.call_world_handlers(sim, event)
        } else {
            Verdict::Allow
        };
        if verdict == Verdict::Cancel {
            sim.log_veto();
        }
        if let Event::PlayerLeft { player } = event {
            self.hud.forget_player(*player);
        }
        verdict
    }

    fn call_world_handlers(&mut self, sim: &mut Sim, event: &Event) -> Verdict {
        let payer_before = self.cause.payer.clone();
        self.events_in_turn += 1;
        let is_flood =
            self.events_in_turn > EVENTS_PER_TURN + EVENTS_PER_PLAYER * sim.player_count();
        if is_flood && payer_before.is_none() {
            self.cause.payer = self.source_of_flood(sim, event);
        }
        let event_type = event.describe();
        let payload = Payload {
            name: event_type.name,
            tick: sim.tick(),
            keys: event_type.keys,
            values: &event.values(),
            custom: &[],
            cancellable: event_type.cancellable,
            cancelled: false,
        };
        let verdict = self.call_handlers(sim, event.kind(), payload);
        self.cause.payer = payer_before;
        verdict
    }

    /// Returns the mod that has caused an event, by a command or by something that it has made. A
    /// built-in mod makes no floods.
    fn source_of_flood(&self, sim: &Sim, event: &Event) -> Option<Rc<Vm>> {
        let source = self
            .cause
            .commander
            .as_ref()
            .or_else(|| self.vm(self.owner_of_event(sim, event)?));
        source.filter(|vm| !vm.package.built_in).cloned()
    }

    fn deliver_named(&mut self, sim: &mut Sim, name: &str, fields: &Value) {
        let payload = Payload {
            name,
            tick: sim.tick(),
            keys: &[],
            values: &[],
            custom: fields.entries(),
            cancellable: false,
            cancelled: false,
        };
        self.call_handlers(sim, EventKind::Custom, payload);
    }

    fn call_handlers(&mut self, sim: &mut Sim, kind: EventKind, mut event: Payload<'_>) -> Verdict {
        let now = sim.tick();
        if self
            .cause
            .payer
            .as_ref()
            .is_some_and(|payer| !payer.account.may_run(now))
        {
            return Verdict::Allow;
        }
        for subscription in self.subscriptions.listeners(kind, &event) {
            let callback = &subscription.callback;
            if subscription.filter.len() > 1 && !self.passes_filter(sim, &subscription, &event) {
                continue;
            }
            let is_addressed = self
                .cause
                .only
                .as_ref()
                .is_none_or(|only| Rc::ptr_eq(only, &callback.vm));
            // An earlier handler may have ended this subscription.
            if !is_addressed || self.subscriptions.get(subscription.id).is_none() {
                continue;
            }
            // Nobody is asked about something that an earlier handler has destroyed.
            let is_gone =
                |value: &Field<'_>| matches!(value, Field::Handle(handle) if !sim.exists(*handle));
            if event.cancellable && event.values.iter().any(is_gone) {
                break;
            }
            if subscription.once {
                self.subscriptions.remove(subscription.id);
            }
            let has_cancelled = self.invoke(sim, callback, |natives| {
                callback.reference.handle(natives, &event)
            });
            event.cancelled |= has_cancelled.unwrap_or(false);
        }
        if event.cancelled {
            Verdict::Cancel
        } else {
            Verdict::Allow
        }
    }

    /// Compares an event with a filter of several fields. The subscriber pays, since it may have
    /// very many.
    fn passes_filter(
        &mut self,
        sim: &Sim,
        subscription: &Subscription,
        event: &Payload<'_>,
    ) -> bool {
        let Callback { vm, site, .. } = &subscription.callback;
        if !vm.account.may_run(sim.tick()) {
            return false;
        }
        let fuel = (subscription.filter.len() * (1 + event.custom.len())) as i64;
        if vm.account.balance(sim.tick()).fuel < fuel {
            let message = format!(
                "`{}` ran out of fuel in the filters of its handlers of `{}`",
                vm.name(),
                site.label
            );
            let failure = Failure {
                diagnostic: Diagnostic::error(message).in_mod(vm.name()),
                overrun: Some(Blame::Callee),
            };
            self.blame(sim, vm, vm, failure);
            return false;
        }
        vm.account.pay(
            Work {
                fuel,
                time: Duration::ZERO,
            },
            Duration::ZERO,
        );
        self.room.note(fuel, 0, Duration::ZERO);
        subscription.accepts(event)
    }

    /// Runs a callback, unless its mod is suspended. A failure is reported, and gives `None`.
    pub(crate) fn invoke<T>(
        &mut self,
        sim: &mut Sim,
        callback: &Callback,
        run: impl FnOnce(&mut dyn Natives) -> Result<T, Fault>,
    ) -> Option<T> {
        let vm = &callback.vm;
        let now = sim.tick();
        let payer = self.cause.payer.clone();
        let payer = payer.as_ref().unwrap_or(vm);
        if !vm.account.may_run(now) || !payer.account.may_run(now) {
            return None;
        }
        // No script may see a world that a panic has left half changed.
        if self.world_panic.is_some() {
            return None;
        }
        let room = self.room.clone();
        let call = || {
            run(&mut Context {
                sim,
                scripts: self,
                vm,
            })
        };
        let result = vm.guard(
            Payer::Mod {
                vm: payer,
                now,
                room: &room,
            },
            &callback.site,
            call,
        );
        result
            .map_err(|failure| self.blame(sim, vm, payer, failure))
            .ok()
    }

    /// Reports a failure against the mod that answers for it, and suspends a mod that has overrun
    /// too often.
    fn blame(
        &mut self,
        sim: &Sim,
        vm: &Vm,
        payer: &Vm,
        Failure {
            mut diagnostic,
            overrun,
        }: Failure,
    ) {
        let culprit = if overrun == Some(Blame::Payer) {
            payer
        } else {
            vm
        };
        if !std::ptr::eq(culprit, vm) {
            let message = format!(
                "`{}` ran out of fuel in the handlers of the events that it caused",
                culprit.name()
            );
            diagnostic = Diagnostic::error(message)
                .in_mod(culprit.name())
                .with_traceback(diagnostic.traceback.clone().unwrap_or_default());
        }
        self.report_error(culprit, diagnostic);
        if overrun.is_none() {
            return;
        }
        if culprit.account.strike(sim.tick()) {
            self.suspend(culprit, "keeps running past its limits");
        }
        self.retire_unfit_vms();
    }

    /// Suspends every mod whose VM must not run again. A call may have gone through several of
    /// them.
    pub(crate) fn retire_unfit_vms(&mut self) {
        let vms: Vec<Rc<Vm>> = self.mods.values().map(|loaded| loaded.vm.clone()).collect();
        for vm in vms {
            if let Some(reason) = vm.reason_to_retire() {
                self.suspend(&vm, reason);
            }
        }
    }

    /// Ends a mod's handlers and timers until it is reloaded, and says why.
    fn suspend(&mut self, vm: &Vm, reason: &str) {
        if vm.account.is_suspended() {
            return;
        }
        vm.account.suspend();
        self.subscriptions
            .remove_where(|subscription| subscription.callback.vm.key == vm.key);
        let message = format!(
            "`{}` {reason}, and is suspended until it is reloaded",
            vm.name()
        );
        self.journal
            .warn(Diagnostic::error(message).in_mod(vm.name()));
    }

    /// Counts an error, and logs and announces it if it is the first at its place.
    pub(crate) fn report_error(&mut self, vm: &Vm, diagnostic: Diagnostic) {
        self.journal.errors += 1;
        let place = FailingPlace {
            vm: vm.key.clone(),
            file: diagnostic.file.clone(),
            line: diagnostic.line,
        };
        if let Some((_, count)) = self.journal.failing.get_mut(&place) {
            *count += 1;
        } else if self.journal.failing.len() < FAILING_PLACES {
            self.journal.failing.insert(place, (diagnostic.clone(), 1));
            self.announce(
                "mod:error",
                [
                    ("mod", vm.name().into()),
                    ("message", diagnostic.summary().into()),
                ],
            );
            self.journal.report(Report::Diagnostic(diagnostic));
        }
    }
}
