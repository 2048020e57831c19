//! The pipeline of race pickups and items: touch, eligibility, veto, effects, consume, return.

use std::sync::Arc;

use rapier3d::glamx::Vec3;

use super::combat::DropId;
use super::cooldowns::Return;
use super::event::Granted;
use super::triggers::Latch;
use super::{CharacterId, ElementIndex, Entity, Event, Hooks, PlayerId, Sim, Tick};
use modloom_content::{Descriptor, Effect, Respawn, Role, Scope};

/// Where a pickup lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Element(ElementIndex),
    Drop(DropId),
    /// In a container, at this place in its list.
    Contents(ElementIndex, usize),
}

/// Who is granted a pickup.
#[derive(Clone, Copy, PartialEq)]
enum Taker {
    Racer(PlayerId, super::VehicleId),
    OnFoot(Option<PlayerId>, CharacterId),
}

impl Sim {
    /// Whether an element is enabled and not waiting to appear: for this player, or else for everyone.
    pub fn is_present(&self, index: ElementIndex, player: Option<PlayerId>) -> bool {
        self.elements.is_enabled(index)
            && !self.cooldowns.is_gone(index)
            && !self.withheld.is_gone(index)
            && !player.is_some_and(|player| self.cooldowns.is_gone_for(index, player))
    }

    /// One bit for each entry of the pickup table, lowest bit first, set where that pickup is present for `player`.
    pub fn pickup_active_mask(&self, player: Option<PlayerId>) -> Vec<u8> {
        let byte = |eight: &[ElementIndex]| {
            eight.iter().rev().fold(0, |byte, &index| byte << 1 | u8::from(self.is_present(index, player)))
        };
        self.elements.pickup_table().chunks(8).map(byte).collect()
    }

    /// The pickup that is there to be taken.
    pub(crate) fn lying_at(&self, source: Source, player: Option<PlayerId>) -> Option<&Arc<Descriptor>> {
        match source {
            Source::Element(index) => self.is_present(index, player).then(|| self.elements.descriptor(index)),
            Source::Drop(id) => self.drops.get(id).filter(|drop| drop.settled).map(|drop| &drop.item),
            Source::Contents(index, at) => {
                self.fixture(index)
                    .filter(|it| it.open && it.taken >> at & 1 == 0 && self.elements.is_enabled(index))?;
                if let Role::Container { items, .. } = &self.descriptor(index).role { items.get(at) } else { None }
            }
        }
    }

    pub(crate) fn source_position(&self, source: Source) -> Option<Vec3> {
        match source {
            Source::Element(index) | Source::Contents(index, _) => Some(self.elements.whereabouts(index).0),
            Source::Drop(id) => self.drops.get(id).map(|drop| drop.pose.translation),
        }
    }

    /// Who would be granted which pickup now, if anyone would.
    fn offer(&self, source: Source, entity: Entity, pressed: bool) -> Option<(Taker, &Arc<Descriptor>)> {
        match entity {
            Entity::Vehicle(vehicle) => {
                let player = self.racer(vehicle)?;
                let descriptor = self.lying_at(source, Some(player))?;
                let changes_nothing =
                    |it: &Effect| it.vehicle().is_some_and(|to| to.0 == self.vehicles[vehicle].vehicle_id);
                let effects = &descriptor.race_pickup()?.effects;
                (effects.is_empty() || !effects.iter().all(changes_nothing))
                    .then_some((Taker::Racer(player, vehicle), descriptor))
            }
            Entity::Character(id) => {
                let character = self.characters.get(id)?;
                let descriptor = self.lying_at(source, character.player)?;
                self.may_take(character, source, descriptor.item()?, pressed)
                    .then_some((Taker::OnFoot(character.player, id), descriptor))
            }
        }
    }

    /// Grants a pickup that is touched, or for which the action key is `pressed`. Says whether the touch may fire again.
    pub(crate) fn take(&mut self, source: Source, entity: Entity, pressed: bool, hooks: &mut impl Hooks) -> Latch {
        let Some((taker, descriptor)) = self.offer(source, entity, pressed) else { return Latch::Armed };
        let descriptor = descriptor.clone();
        let (id, (kind, effects)) = (
            &descriptor.id,
            match &descriptor.role {
                Role::RacePickup(pickup) => (&pickup.pickup_type, &pickup.effects),
                Role::Item(item) => (&item.classname, &item.effects),
                _ => return Latch::Armed,
            },
        );
        let hit = match taker {
            Taker::Racer(player, vehicle) => {
                Event::RacePickupHit { pickup_id: id.clone(), pickup_type: kind.clone(), player, vehicle }
            }
            Taker::OnFoot(player, character) => {
                Event::ItemHit { item_id: id.clone(), classname: kind.clone(), player, character }
            }
        };
        if !self.ask(hooks, &hit) {
            return Latch::Cancelled;
        }
        // A handler may have changed anything, and may even have put another element in this one's place.
        if !self
            .offer(source, entity, pressed)
            .is_some_and(|(still, now)| still == taker && Arc::ptr_eq(now, &descriptor))
        {
            return Latch::Fired;
        }

        for effect in effects {
            // Baking has checked what could make an effect fail.
            drop(self.apply_effect(entity, effect, Some(kind)));
        }
        let until = self.consume(source, &descriptor, taker);
        let respawn_tick = if let Some(Return::At(tick)) = until { Some(tick) } else { None };
        self.announce(match hit {
            Event::RacePickupHit { pickup_id, pickup_type, player, vehicle } => Event::RacePickupConsumed {
                pickup_id,
                pickup_type,
                player,
                vehicle,
                effect: Granted::of(&descriptor),
                respawn_tick,
            },
            Event::ItemHit { item_id, classname, player, character } => {
                Event::ItemConsumed { item_id, classname, player, character, respawn_tick }
            }
            other => other,
        });
        if until.is_some() { Latch::Armed } else { Latch::Fired }
    }

    /// Takes a pickup away, and says until when. One that stays has no such time.
    fn consume(&mut self, source: Source, descriptor: &Descriptor, taker: Taker) -> Option<Return> {
        let (until, player) = match (source, &descriptor.role, taker) {
            (Source::Drop(id), ..) => {
                self.remove_drop(id);
                (Return::Never, None)
            }
            (Source::Contents(index, at), ..) => {
                self.fixtures.entry(index).and_modify(|container| container.taken |= 1 << at);
                (Return::Never, None)
            }
            (_, Role::RacePickup(pickup), Taker::Racer(player, _)) => {
                let until = match pickup.respawn {
                    Respawn::After(seconds) => self.return_after(seconds)?,
                    Respawn::Round => Return::Round(self.round.saturating_add(1)),
                    Respawn::Never => Return::Never,
                };
                (until, (pickup.scope == Some(Scope::Player)).then_some(player))
            }
            _ => (self.item_return(descriptor.item()?)?, None),
        };
        if let Source::Element(index) = source {
            self.cooldowns.start((index, player), until);
        }
        Some(until)
    }

    pub(crate) fn return_after(&self, seconds: f64) -> Option<Return> {
        Some(self.after(seconds)).filter(|&tick: &Tick| tick > self.tick).map(Return::At)
    }

    pub(crate) fn return_due_pickups(&mut self) {
        self.withheld.end(Return::At(self.tick));
        self.return_pickups(Return::At(self.tick));
    }

    /// Begins the next round. It brings back the pickups that are due, fills the containers, and clears what lies and flies about.
    pub(crate) fn next_round(&mut self) {
        (self.round, self.round_began) = (self.round.saturating_add(1), self.tick);
        self.withhold_items();
        self.return_pickups(Return::Round(self.round));
        self.work().add(self.fixtures.len());
        self.fixtures.values_mut().for_each(|container| container.taken = 0);
        for id in self.drops.ids().into_iter().rev() {
            self.remove_drop(id);
        }
        self.projectiles.clear();
        self.announce(Event::RoundStarted { round: self.round });
    }

    fn return_pickups(&mut self, up_to: Return) {
        let limit = self.work().stage_limit();
        for (taken, player) in self.cooldowns.end(up_to) {
            // Drawing lots looks at every item. Without work for that, the one that was taken comes back.
            let index = if self.must_stop(limit) { taken } else { self.next_turn(taken) };
            let descriptor = self.elements.descriptor(index);
            let event = match &descriptor.role {
                _ if !self.is_present(index, player) => continue,
                Role::RacePickup(it) => Event::RacePickupRespawned {
                    pickup_id: descriptor.id.clone(),
                    pickup_type: it.pickup_type.clone(),
                    player,
                },
                Role::Item(item) => {
                    Event::ItemRespawned { item_id: descriptor.id.clone(), classname: item.classname.clone() }
                }
                _ => continue,
            };
            self.announce(event);
        }
    }
}
