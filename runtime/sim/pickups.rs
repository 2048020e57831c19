//! The pipeline of race pickups and items: touch, eligibility, veto, effects, consume, return.

use std::collections::BTreeMap;
use std::sync::Arc;

use modloom_content::kinds::{Item, RacePickup};
use modloom_content::{Descriptor, Effect, Name, Respawn, Scope, SpawnRules};
use rapier3d::glamx::Vec3;
use serde::Serialize;

use crate::cooldowns::{Absence, Cooldowns, Return};
use crate::kinds::container::{Contents, refill_containers};
use crate::triggers::Latch;
use crate::{
    CharacterId, DropId, Dropped, ElementIndex, Entity, Event, Granted, Hooks, PlayerId,
    ProjectileId, Sim, Tick, VehicleId,
};

/// Which pickups are present, and the rules by which they come back.
#[derive(Clone, Default, Serialize)]
pub(crate) struct Pickups {
    /// The pickups that have been taken.
    pub cooldowns: Cooldowns,
    /// The items that the spawn rules hold back.
    pub withheld: Cooldowns,
    /// For each team of items, the one whose turn it is.
    pub turns: BTreeMap<Name, ElementIndex>,
    /// The layer of the spawn rules that handlers have set.
    pub spawn_patch: Arc<SpawnRules>,
    /// All layers of the spawn rules, merged.
    #[serde(skip)]
    pub spawn_rules: Arc<SpawnRules>,
}

/// Where a pickup lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    Element(ElementIndex),
    Drop(DropId),
    Container {
        container: ElementIndex,
        slot: usize,
    },
}

impl Sim {
    /// Whether an element is enabled and not waiting to appear: for this player, or else for
    /// everyone.
    #[inline]
    pub fn is_present(&self, index: ElementIndex, player: Option<PlayerId>) -> bool {
        let Pickups {
            cooldowns,
            withheld,
            ..
        } = &self.pickups;
        self.elements.is_enabled(index)
            && !cooldowns.is_gone(index)
            && !withheld.is_gone(index)
            && !player.is_some_and(|player| cooldowns.is_gone_for(index, player))
    }

    /// One bit for each entry of the pickup table, lowest bit first, set where that pickup is
    /// present for `player`.
    pub fn pickup_active_mask(&self, player: Option<PlayerId>) -> Vec<u8> {
        let table = self.elements.pickup_table();
        let mut mask = vec![0; table.len().div_ceil(8)];
        for (byte, eight) in mask.iter_mut().zip(table.chunks(8)) {
            let mut bits = 0;
            for &index in eight.iter().rev() {
                bits = bits << 1 | u8::from(self.is_present(index, player));
            }
            *byte = bits;
        }
        mask
    }

    /// Returns the pickup that is there to be taken.
    #[inline]
    pub(crate) fn pickup_at(
        &self,
        source: Source,
        player: Option<PlayerId>,
    ) -> Option<&Arc<Descriptor>> {
        match source {
            Source::Element(index) => self
                .is_present(index, player)
                .then(|| self.descriptor(index)),
            Source::Drop(id) => self
                .entities
                .get::<Dropped>(id)
                .filter(|drop| drop.settled)
                .map(|drop| &drop.item),
            Source::Container { container, slot } => self.item_in(container, slot),
        }
    }

    pub(crate) fn item_at(&self, source: Source, player: Option<PlayerId>) -> Option<&Item> {
        self.pickup_at(source, player)?.get()
    }

    pub(crate) fn source_position(&self, source: Source) -> Option<Vec3> {
        match source {
            Source::Element(index)
            | Source::Container {
                container: index, ..
            } => Some(self.elements.transform(&self.entities, index).position),
            Source::Drop(id) => self
                .entities
                .get::<Dropped>(id)
                .map(|drop| drop.pose.translation),
        }
    }

    /// Grants a pickup that is touched, or for which the action key is `pressed`. Says whether the
    /// touch may fire again.
    pub(crate) fn take(
        &mut self,
        source: Source,
        entity: Entity,
        pressed: bool,
        hooks: &mut dyn Hooks,
    ) -> Latch {
        match entity {
            Entity::Vehicle(vehicle) => self.take_race_pickup(source, vehicle, hooks),
            Entity::Character(character) => self.take_item(source, character, pressed, hooks),
        }
    }

    fn take_race_pickup(
        &mut self,
        source: Source,
        vehicle: VehicleId,
        hooks: &mut dyn Hooks,
    ) -> Latch {
        let Some(player) = self.racer(vehicle) else {
            return Latch::Armed;
        };
        let Some(descriptor) = self.pickup_at(source, Some(player)).cloned() else {
            return Latch::Armed;
        };
        let Some(pickup) = descriptor.get::<RacePickup>() else {
            return Latch::Armed;
        };
        if !self.changes_anything(pickup, vehicle) {
            return Latch::Armed;
        }

        let hit = Event::RacePickupHit {
            pickup_id: descriptor.id.clone(),
            pickup_type: pickup.pickup_type.clone(),
            player,
            vehicle,
        };
        if !self.ask(hooks, hit) {
            return Latch::Cancelled;
        }
        // A handler may have changed anything, and may even have put another element in this one's
        // place.
        let is_still_eligible = self.racer(vehicle) == Some(player)
            && self.is_still_there(source, Some(player), &descriptor)
            && self.changes_anything(pickup, vehicle);
        if !is_still_eligible {
            return Latch::Fired;
        }

        self.grant(
            Entity::Vehicle(vehicle),
            &pickup.effects,
            &pickup.pickup_type,
        );
        let until = match pickup.respawn {
            Respawn::After(seconds) => self.return_after(seconds),
            Respawn::Round => Some(self.return_in_rounds(1)),
            Respawn::Never => Some(Return::Never),
        };
        let gone_for = (pickup.scope == Some(Scope::Player)).then_some(player);
        let until = self.consume(source, &descriptor, gone_for, until);
        self.emit(Event::RacePickupConsumed {
            pickup_id: descriptor.id.clone(),
            pickup_type: pickup.pickup_type.clone(),
            player,
            vehicle,
            effect: Granted::of(pickup),
            respawn_tick: respawn_tick(until),
        });
        latch_after_taking(until)
    }

    fn take_item(
        &mut self,
        source: Source,
        character: CharacterId,
        pressed: bool,
        hooks: &mut dyn Hooks,
    ) -> Latch {
        let Ok(player) = self
            .live_character(character)
            .map(|character| character.player)
        else {
            return Latch::Armed;
        };
        let Some(descriptor) = self.pickup_at(source, player).cloned() else {
            return Latch::Armed;
        };
        let Some(item) = descriptor.get::<Item>() else {
            return Latch::Armed;
        };
        if !self.may_take(character, source, item, pressed) {
            return Latch::Armed;
        }

        let hit = Event::ItemHit {
            item_id: descriptor.id.clone(),
            classname: item.classname.clone(),
            player,
            character,
        };
        if !self.ask(hooks, hit) {
            return Latch::Cancelled;
        }
        if !self.is_still_there(source, player, &descriptor)
            || !self.may_take(character, source, item, pressed)
        {
            return Latch::Fired;
        }

        self.grant(Entity::Character(character), &item.effects, &item.classname);
        let until = self.consume(source, &descriptor, None, self.item_return(item));
        self.emit(Event::ItemConsumed {
            item_id: descriptor.id.clone(),
            classname: item.classname.clone(),
            player,
            character,
            respawn_tick: respawn_tick(until),
        });
        latch_after_taking(until)
    }

    /// A pickup that would only change a vehicle into what it is already is left lying.
    fn changes_anything(&self, pickup: &RacePickup, vehicle: VehicleId) -> bool {
        let is_pointless = |effect: &Effect| {
            effect
                .vehicle()
                .is_some_and(|to| to.0 == self.entities[vehicle].vehicle_id)
        };
        pickup.effects.is_empty() || !pickup.effects.iter().all(is_pointless)
    }

    fn is_still_there(
        &self,
        source: Source,
        player: Option<PlayerId>,
        descriptor: &Arc<Descriptor>,
    ) -> bool {
        self.pickup_at(source, player)
            .is_some_and(|now| Arc::ptr_eq(now, descriptor))
    }

    fn grant(&mut self, taker: Entity, effects: &[Effect], name: &Name) {
        for effect in effects {
            // Baking has checked the built-in effects. One of the host's may refuse, and is then
            // left out.
            self.apply_effect(taker, effect, Some(name)).ok();
        }
    }

    /// Takes a pickup away, for one player or for everyone, and says until when it is gone.
    ///
    /// A map element is gone `until` then, and stays if that is `None`. The rest never come back.
    fn consume(
        &mut self,
        source: Source,
        descriptor: &Arc<Descriptor>,
        player: Option<PlayerId>,
        until: Option<Return>,
    ) -> Option<Return> {
        // An effect of the host's may have removed the pickup, and even put another in its place.
        match source {
            Source::Element(element) if !self.elements.is_still(element, descriptor) => {}
            Source::Element(element) => {
                if let Some(until) = until {
                    self.pickups
                        .cooldowns
                        .start(Absence { element, player }, until);
                }
                return until;
            }
            Source::Drop(id) if self.entities.contains(id) => self.remove_drop(id),
            Source::Drop(_) => {}
            Source::Container { container, slot } => {
                if let Some(contents) = self.entities.get_mut::<Contents>(container) {
                    contents.take(slot);
                }
            }
        }
        Some(Return::Never)
    }

    /// A pickup whose timer is shorter than a tick does not go at all.
    pub(crate) fn return_after(&self, seconds: f64) -> Option<Return> {
        let tick = self.after(seconds);
        (tick > self.tick).then_some(Return::At(tick))
    }

    pub(crate) fn return_in_rounds(&self, rounds: u32) -> Return {
        Return::Round(self.round.number.saturating_add(rounds))
    }

    /// Begins the next round. It brings back the pickups that are due, fills the containers, and
    /// clears what lies and flies about.
    pub(crate) fn next_round(&mut self) {
        self.round.number = self.round.number.saturating_add(1);
        self.round.began = self.tick;
        self.withhold_items();
        self.return_pickups(Return::Round(self.round.number));
        let containers = refill_containers(&mut self.entities);
        self.work().add(containers);
        // The newest go first, since that moves nothing in the tables of ids.
        let drops: Vec<DropId> = self.entities.ids().rev().collect();
        for id in drops {
            self.remove_drop(id);
        }
        let projectiles: Vec<ProjectileId> = self.entities.ids().rev().collect();
        for id in projectiles {
            self.entities.despawn_numbered(id);
        }
        self.emit(Event::RoundStarted {
            round: self.round.number,
        });
    }

    fn return_pickups(&mut self, up_to: Return) {
        let limit = self.work().stage_limit();
        for Absence {
            element: taken,
            player,
        } in self.pickups.cooldowns.end(up_to)
        {
            // Drawing lots looks at every item. Without work for that, the one that was taken comes
            // back.
            let index = if self.work().must_stop(limit) {
                taken
            } else {
                self.next_turn(taken)
            };
            if !self.is_present(index, player) {
                continue;
            }
            let descriptor = self.descriptor(index);
            let id = descriptor.id.clone();
            if let Some(pickup) = descriptor.get::<RacePickup>() {
                self.emit(Event::RacePickupRespawned {
                    pickup_id: id,
                    pickup_type: pickup.pickup_type.clone(),
                    player,
                });
            } else if let Some(item) = descriptor.get::<Item>() {
                self.emit(Event::ItemRespawned {
                    item_id: id,
                    classname: item.classname.clone(),
                });
            }
        }
    }
}

/// Brings back the pickups whose timers end in this tick.
pub(crate) fn return_due_pickups(sim: &mut Sim) {
    sim.pickups.withheld.end(Return::At(sim.tick));
    sim.return_pickups(Return::At(sim.tick));
}

fn respawn_tick(until: Option<Return>) -> Option<Tick> {
    if let Some(Return::At(tick)) = until {
        Some(tick)
    } else {
        None
    }
}

/// A pickup that has gone may be taken again as it returns. One that stays must be left first.
fn latch_after_taking(until: Option<Return>) -> Latch {
    if until.is_some() {
        Latch::Armed
    } else {
        Latch::Fired
    }
}
