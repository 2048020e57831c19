//! The pickup pipeline: touch, eligibility, veto, effects, consume, return.

use std::collections::{BTreeMap, BTreeSet};

use super::event::Granted;
use super::triggers::{Latch, Touch};
use super::{ElementIndex, Entity, Event, Hooks, PlayerId, Sim, Tick, VehicleId};
use crate::content::{Effect, RacePickup, Respawn, Scope};

/// When a taken pickup comes back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Return {
    At(Tick),
    NextRound,
    Never,
}

/// A pickup, and the one player for whom it is gone. `None` means everyone.
type Absence = (ElementIndex, Option<PlayerId>);

/// The pickups that are gone.
#[derive(Clone, Debug, Default, Hash)]
pub(super) struct Cooldowns {
    /// By when they return.
    waiting: BTreeMap<Return, Vec<Absence>>,
    /// The same again, to look up: one bit for each element that is gone for everyone, and the rest.
    gone: Vec<u64>,
    gone_for: BTreeSet<(ElementIndex, PlayerId)>,
}

impl Cooldowns {
    /// Whether a pickup is gone for everyone.
    pub fn is_gone(&self, index: ElementIndex) -> bool {
        self.gone.get(index.0 as usize / 64).is_some_and(|word| word >> (index.0 % 64) & 1 != 0)
    }

    fn mark(&mut self, (index, player): Absence, gone: bool) {
        match player {
            Some(player) if gone => _ = self.gone_for.insert((index, player)),
            Some(player) => _ = self.gone_for.remove(&(index, player)),
            None => {
                let (word, bit) = (index.0 as usize / 64, index.0 % 64);
                self.gone.resize(self.gone.len().max(word + 1), 0);
                self.gone[word] = self.gone[word] & !(1 << bit) | u64::from(gone) << bit;
            }
        }
    }

    fn start(&mut self, absence: Absence, until: Return) {
        self.mark(absence, true);
        self.waiting.entry(until).or_default().push(absence);
    }

    /// Ends, without an event, the cooldowns of elements or players that are no more.
    pub fn forget(&mut self, gone: impl Fn(ElementIndex, Option<PlayerId>) -> bool) {
        let mut forgotten = Vec::new();
        self.waiting.retain(|_, list| {
            forgotten.extend(list.extract_if(.., |&mut (index, player)| gone(index, player)));
            !list.is_empty()
        });
        forgotten.into_iter().for_each(|absence| self.mark(absence, false));
    }
}

impl Sim {
    /// Whether an element is enabled and not waiting to return: for this player, or else for everyone.
    pub(crate) fn is_present(&self, index: ElementIndex, player: Option<PlayerId>) -> bool {
        let gone_for_player = || player.is_some_and(|player| self.cooldowns.gone_for.contains(&(index, player)));
        self.elements.is_enabled(index) && !self.cooldowns.is_gone(index) && !gone_for_player()
    }

    /// One bit for each entry of the pickup table, lowest bit first, set where that pickup is present for `player`.
    pub fn pickup_active_mask(&self, player: Option<PlayerId>) -> Vec<u8> {
        let byte = |eight: &[ElementIndex]| {
            eight.iter().rev().fold(0, |byte, &index| byte << 1 | u8::from(self.is_present(index, player)))
        };
        self.elements.pickup_table().chunks(8).map(byte).collect()
    }

    /// The player who would be granted this pickup in this vehicle now, if anyone would.
    fn taker(&self, index: ElementIndex, pickup: &RacePickup, vehicle: VehicleId) -> Option<PlayerId> {
        let player = self.racer(vehicle).filter(|&player| self.is_present(index, Some(player)))?;
        let changes_nothing =
            |effect: &Effect| effect.vehicle().is_some_and(|to| to.0 == self.vehicles[vehicle].vehicle_id);
        (pickup.effects.is_empty() || !pickup.effects.iter().all(changes_nothing)).then_some(player)
    }

    pub(super) fn touch_pickup(&mut self, touch: &Touch, hooks: &mut impl Hooks) {
        let (index, descriptor) = (touch.element, self.elements.descriptor(touch.element).clone());
        let (Entity::Vehicle(vehicle), Some(pickup)) = (touch.entity, descriptor.race_pickup()) else { return };
        let Some(player) = self.taker(index, pickup, vehicle) else { return };
        let (pickup_id, pickup_type) = (descriptor.id.clone(), pickup.pickup_type.clone());

        // Unless it is consumed below, it must not fire at this vehicle again on the next tick.
        self.set_latch(touch, Latch::Cancelled);
        let hit =
            Event::RacePickupHit { pickup_id: pickup_id.clone(), pickup_type: pickup_type.clone(), player, vehicle };
        // A handler may have changed anything, and may even have put another element in this one's place.
        let allowed = self.ask(hooks, &hit);
        if !allowed || !self.elements.is_same(index, &descriptor) {
            return;
        }
        if self.taker(index, pickup, vehicle) != Some(player) {
            return self.set_latch(touch, Latch::Fired);
        }

        for effect in &pickup.effects {
            // Baking has checked what could make an effect fail.
            drop(self.apply_effect(vehicle, effect));
        }
        let until = match pickup.respawn {
            Respawn::After(seconds) => Some(self.rules.ticks(seconds))
                .filter(|&ticks| ticks > 0)
                .map(|ticks| Return::At(self.tick.after(ticks))),
            Respawn::Round => Some(Return::NextRound),
            Respawn::Never => Some(Return::Never),
        };
        self.set_latch(touch, if until.is_some() { Latch::Armed } else { Latch::Fired });
        if let Some(until) = until {
            self.cooldowns.start((index, (pickup.scope == Some(Scope::Player)).then_some(player)), until);
        }
        let respawn_tick = if let Some(Return::At(tick)) = until { Some(tick) } else { None };
        let effect = Granted::of(&descriptor);
        self.announce(Event::RacePickupConsumed { pickup_id, pickup_type, player, vehicle, effect, respawn_tick });
    }

    pub(super) fn return_due_pickups(&mut self) {
        self.return_pickups(Return::At(self.tick));
    }

    /// Brings back, for a new round, all but those that never return.
    pub(super) fn restore_pickups(&mut self) {
        self.return_pickups(Return::NextRound);
    }

    fn return_pickups(&mut self, up_to: Return) {
        let mut returning = Vec::new();
        while let Some(due) = self.cooldowns.waiting.first_entry().filter(|due| *due.key() <= up_to) {
            returning.extend(due.remove());
        }
        returning.sort_unstable();
        returning.into_iter().for_each(|absence| self.return_pickup(absence));
    }

    fn return_pickup(&mut self, absence @ (index, player): Absence) {
        self.cooldowns.mark(absence, false);
        let descriptor = self.elements.descriptor(index);
        if let Some(pickup) = descriptor.race_pickup().filter(|_| self.elements.is_enabled(index)) {
            let (pickup_id, pickup_type) = (descriptor.id.clone(), pickup.pickup_type.clone());
            self.announce(Event::RacePickupRespawned { pickup_id, pickup_type, player });
        }
    }
}
