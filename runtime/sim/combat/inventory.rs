//! The three slots, and the pools of ammo.

use std::collections::BTreeMap;

use serde::Serialize;
use smallvec::{SmallVec, smallvec};

use crate::command::{Checked, CommandError};
use crate::{CharacterId, Sim, Tick};
use modloom_content::{Definitions, Name};

/// A character's weapons and ammo. The weapon in the first slot is its body's own, and never leaves.
#[derive(Clone, Debug, Serialize)]
pub struct Inventory {
    /// Each weapon, and how many switches there had been when it last came to hand.
    slots: SmallVec<[(Name, u32); Self::MAX_WEAPONS]>,
    current: usize,
    switches: u32,
    pools: BTreeMap<Name, u32>,
    /// When it can fire again.
    pub(super) ready_at: Tick,
}

impl Inventory {
    /// How many slots there are.
    pub const MAX_WEAPONS: usize = 3;

    pub(crate) fn new(own: &Name) -> Self {
        Self { slots: smallvec![(own.clone(), 0)], current: 0, switches: 0, pools: BTreeMap::new(), ready_at: Tick(0) }
    }

    /// The ids of the weapons, by slot.
    pub fn weapons(&self) -> impl ExactSizeIterator<Item = &Name> {
        self.slots.iter().map(|(weapon, _)| weapon)
    }

    /// The slot of a weapon, from 0.
    pub fn slot_of(&self, weapon: &str) -> Option<usize> {
        self.weapons().position(|own| **own == *weapon)
    }

    /// The slot in hand, from 0.
    pub fn current_slot(&self) -> usize {
        self.current
    }

    /// The id of the weapon in hand.
    pub fn current_weapon(&self) -> &Name {
        &self.slots[self.current].0
    }

    /// How much ammo of a type there is.
    pub fn ammo(&self, ammo: &str) -> u32 {
        self.pools.get(ammo).copied().unwrap_or(0)
    }

    pub fn is_full(&self) -> bool {
        self.slots.len() == Self::MAX_WEAPONS
    }

    /// Whether taking a weapon would cost the gun in hand, and so waits for the action key.
    pub fn must_swap_for(&self, weapon: &str) -> bool {
        self.is_full() && self.current != 0 && self.slot_of(weapon).is_none()
    }

    pub(crate) fn equip(&mut self, slot: usize) {
        if let Some((_, last_held)) = self.slots.get_mut(slot) {
            self.switches = self.switches.saturating_add(1);
            (self.current, *last_held) = (slot, self.switches);
        }
    }

    /// Takes in a weapon, and gives the one that had to make room.
    fn add(&mut self, weapon: &Name) -> Option<Name> {
        if self.slot_of(weapon).is_some() {
            return None;
        }
        if !self.is_full() {
            self.slots.push((weapon.clone(), 0));
            if self.current == 0 {
                self.equip(self.slots.len() - 1);
            }
            return None;
        }
        let least_recent = (1..self.slots.len()).min_by_key(|&slot| self.slots[slot].1);
        let slot = least_recent.filter(|_| self.current == 0).unwrap_or(self.current);
        self.equip(slot);
        Some(std::mem::replace(&mut self.slots[slot].0, weapon.clone()))
    }

    /// Takes a gun out. Those after it move up.
    pub(crate) fn remove(&mut self, weapon: &str) {
        if let Some(slot @ 1..) = self.slot_of(weapon) {
            let in_hand = self.current_weapon().clone();
            self.slots.remove(slot);
            self.current = self.slot_of(&in_hand).unwrap_or(0);
        }
    }

    pub(super) fn set_ammo(&mut self, ammo: &Name, amount: u32) {
        match amount {
            0 => self.pools.remove(ammo),
            _ => self.pools.insert(ammo.clone(), amount),
        };
    }

    /// Empties the pool of a weapon that has left, unless one that is kept shares it.
    pub(super) fn release_ammo(&mut self, weapon: &str, definitions: &Definitions) -> u32 {
        let ammo_of = |weapon: &str| definitions.weapons.get(weapon)?.ammo.as_ref();
        let own = ammo_of(weapon).filter(|&ammo| self.weapons().all(|kept| ammo_of(kept) != Some(ammo)));
        own.and_then(|ammo| self.pools.remove(ammo)).unwrap_or(0)
    }

    /// After a reload, lets go of what is no longer defined.
    pub(crate) fn follow(&mut self, own: &Name, definitions: &Definitions) {
        let is_lost = |weapon: &&Name| *weapon == own || !definitions.weapons.contains_key(*weapon);
        self.weapons().filter(is_lost).cloned().collect::<Vec<_>>().iter().for_each(|weapon| self.remove(weapon));
        self.slots[0].0 = own.clone();
        self.pools.retain(|ammo, amount| {
            *amount = definitions.ammo.get(ammo).map_or(0, |definition| (*amount).min(definition.capacity as u32));
            *amount > 0
        });
    }
}

impl Sim {
    pub(crate) fn give_weapon(&mut self, id: CharacterId, weapon: &str) -> Checked {
        let (weapon, _) = self.rules.definitions.weapon(weapon)?;
        if let Some(dropped) = self.characters[id].inventory.add(weapon) {
            self.drop_weapon(id, dropped, self.characters[id].heading());
        }
        Ok(())
    }

    pub(crate) fn equip(&mut self, id: CharacterId, weapon: &str) -> Checked {
        self.rules.definitions.weapon(weapon)?;
        let inventory = &mut self.characters[id].inventory;
        let slot = inventory.slot_of(weapon).ok_or_else(|| CommandError(format!("it does not carry `{weapon}`")))?;
        inventory.equip(slot);
        Ok(())
    }

    /// Changes a pool, within its capacity.
    pub(crate) fn change_ammo(&mut self, id: CharacterId, ammo: &str, change: impl Fn(f64) -> f64) -> Checked {
        let (ammo, definition) = self.rules.definitions.ammo_type(ammo)?;
        let inventory = &mut self.characters[id].inventory;
        inventory.set_ammo(ammo, change(inventory.ammo(ammo).into()).min(definition.capacity) as u32);
        Ok(())
    }
}
