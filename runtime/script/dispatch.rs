//! Delivering events to handlers, and dealing with the handlers that fail.

use std::rc::Rc;

use super::api::Context;
use super::budget::Held;
use super::raw::meter::Fault;
use super::raw::{Api, Payload};
use super::vm::{Callback, Failure, Payer, Vm};
use super::{Message, Report, Scripts, Value};
use crate::content::Diagnostic;
use crate::sim::{Event, EventKind, Field, Hooks, Sim, Verdict};

/// How many places are remembered as having failed. Errors at further ones are counted, but not logged.
const FAILING_PLACES: usize = 1_000;

/// What led to an event.
#[derive(Clone, Default)]
pub(super) struct Cause {
    /// How many events lie between this one and the world.
    pub depth: u32,
    /// The mod that emitted the first of them, and pays for all that follows. Otherwise each handler's mod pays.
    pub payer: Option<Rc<Vm>>,
    /// The one mod that gets it.
    pub only: Option<Rc<Vm>>,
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
    pub(super) fn enqueue(&mut self, message: Message, cause: Cause) {
        self.queue.push_back((message, cause));
    }

    /// Queues one of the runtime's own events.
    pub(super) fn announce<'a>(&mut self, name: &str, fields: impl IntoIterator<Item = (&'a str, Value)>) {
        self.enqueue(Message::named(name, fields), Cause { depth: self.cause.depth + 1, ..Cause::default() });
    }

    /// Moves the events that a command caused to the end of the queue, and gives their number.
    pub(super) fn collect_events(&mut self, sim: &mut Sim) -> usize {
        let events = sim.take_events();
        let (count, cause) =
            (events.len(), Cause { depth: self.cause.depth + 1, payer: self.cause.payer.clone(), ..Cause::default() });
        self.queue.extend(events.map(|event| (Message::World(event), cause.clone())));
        count
    }

    /// Delivers the queued events, and those that they cause, in order.
    pub fn drain(&mut self, sim: &mut Sim) {
        while let Some((message, cause)) = self.queue.pop_front() {
            self.cause = cause;
            match &message {
                Message::World(event) => _ = self.deliver_world(sim, event),
                Message::Named(name, payload) => {
                    self.journal.note(sim.tick(), &message);
                    self.deliver_named(sim, name, payload);
                }
            }
            self.cause = Cause::default();
        }
        sim.log_quiet();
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
        let mut verdict = Verdict::Allow;
        if self.subscriptions.has_listeners(kind) {
            let (name, values, cancellable) = (kind.name(), event.values(), kind.describe().cancellable);
            let payload = Payload {
                name,
                tick: sim.tick(),
                keys: kind.keys(),
                values: &values,
                custom: &[],
                cancellable,
                cancelled: false,
            };
            verdict = self.deliver(sim, Some(kind), payload);
        }
        if verdict == Verdict::Cancel {
            sim.log_veto();
        }
        if let Event::PlayerLeft { player } = event {
            self.hud.forget_player(*player);
        }
        verdict
    }

    fn deliver_named(&mut self, sim: &mut Sim, name: &str, payload: &Value) {
        let custom = payload.entries();
        self.deliver(
            sim,
            None,
            Payload { name, tick: sim.tick(), keys: &[], values: &[], custom, cancellable: false, cancelled: false },
        );
    }

    fn deliver(&mut self, sim: &mut Sim, kind: Option<EventKind>, mut event: Payload<'_>) -> Verdict {
        for subscription in self.subscriptions.listeners(kind, &event) {
            let callback = &subscription.callback;
            let meant = self.cause.only.as_ref().is_none_or(|only| Rc::ptr_eq(only, &callback.vm));
            // An earlier handler may have ended this subscription.
            if !meant || self.subscriptions.get(subscription.id).is_none() {
                continue;
            }
            // Nobody is asked about something that an earlier handler has destroyed.
            if event.cancellable
                && event.values.iter().any(|value| matches!(value, Field::Handle(handle) if !sim.exists(*handle)))
            {
                break;
            }
            if subscription.once {
                self.subscriptions.remove(subscription.id);
            }
            event.cancelled |=
                self.invoke(sim, callback, |api| callback.reference.handle(api, &event)).unwrap_or(false);
        }
        if event.cancelled { Verdict::Cancel } else { Verdict::Allow }
    }

    /// Runs a callback, unless its mod is suspended. A failure is reported, and gives `None`.
    pub(super) fn invoke<T>(
        &mut self,
        sim: &mut Sim,
        callback: &Callback,
        run: impl FnOnce(&mut dyn Api) -> Result<T, Fault>,
    ) -> Option<T> {
        let (vm, now, payer) = (&callback.vm, sim.tick(), self.cause.payer.clone());
        let payer = payer.as_ref().unwrap_or(vm);
        if vm.account.is_suspended() || payer.account.is_suspended() {
            return None;
        }
        let result = vm.guard(Payer::Mod(payer, now), &callback.site, || run(&mut Context { sim, scripts: self, vm }));
        result.map_err(|failure| self.blame(sim, vm, payer, failure)).ok()
    }

    fn blame(&mut self, sim: &Sim, vm: &Vm, payer: &Vm, Failure { mut diagnostic, overrun }: Failure) {
        let culprit = if overrun == Some(true) { payer } else { vm };
        if !std::ptr::eq(culprit, vm) {
            let message = format!("`{}` ran out of fuel in the handlers of the events that it emitted", culprit.name());
            diagnostic = Diagnostic::error(message)
                .in_mod(culprit.name())
                .with_traceback(diagnostic.traceback.clone().unwrap_or_default());
        }
        self.report_error(culprit, diagnostic);
        if overrun.is_some() && !culprit.account.is_suspended() {
            culprit.account.strike(sim.tick());
            if culprit.account.is_suspended() {
                let message = format!(
                    "`{}` keeps running past its limits, and is suspended until it is reloaded",
                    culprit.name()
                );
                self.journal.warn(Diagnostic::error(message).in_mod(culprit.name()));
            }
        }
    }

    /// Counts an error, and logs and announces it if it is the first at its place.
    fn report_error(&mut self, vm: &Vm, diagnostic: Diagnostic) {
        self.journal.errors += 1;
        let place = (vm.key.clone(), diagnostic.file.clone(), diagnostic.line);
        if let Some((_, count)) = self.journal.failing.get_mut(&place) {
            *count += 1;
        } else if self.journal.failing.len() < FAILING_PLACES {
            self.journal.failing.insert(place, (diagnostic.clone(), 1));
            self.announce("mod:error", [("mod", vm.name().into()), ("message", diagnostic.summary().into())]);
            self.journal.report(Report::Diagnostic(diagnostic));
        }
    }
}
