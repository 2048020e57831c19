//! The three slots, and the pools of ammo.

use std::collections::BTreeMap;

use serde::Serialize;
use smallvec::{SmallVec, smallvec};

use crate::command::{Checked, CommandError};
use crate::{CharacterId, Entities, Equipment, Sim, Tick};
use modloom_content::{Definitions, Name};

/// A character's weapons and ammo. The weapon in the first slot is its body's own, and never
/// leaves.
#[derive(Clone, Debug, Serialize)]
pub struct Inventory {
    /// Each weapon, and how many switches there had been when it last came to hand.
    slots: SmallVec<[(Name, u32); Self::MAX_WEAPONS]>,
    /// The slot in hand.
    current: usize,
    /// How often another weapon has come to hand.
    switches: u32,
    /// The amount of each type of ammo.
    pools: BTreeMap<Name, u32>,
    /// When it can fire again.
    pub(super) ready_at: Tick,
}

impl Inventory {
    /// How many slots there are.
    pub const MAX_WEAPONS: usize = 3;

    /// Creates an inventory with a body's own weapon. A body without one has an empty id in its
    /// first slot.
    pub(crate) fn new(own: Option<&Name>) -> Self {
        Self {
            slots: smallvec![(own.cloned().unwrap_or_default(), 0)],
            current: 0,
            switches: 0,
            pools: BTreeMap::new(),
            ready_at: Tick(0),
        }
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

    /// Whether every slot has a weapon.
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
            self.current = slot;
            *last_held = self.switches;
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
        // The new gun replaces the one in hand. If that is the body's own weapon, it replaces the
        // gun used longest ago.
        let least_recent = (1..self.slots.len()).min_by_key(|&slot| self.slots[slot].1);
        let slot = least_recent
            .filter(|_| self.current == 0)
            .unwrap_or(self.current);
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
        if amount == 0 {
            self.pools.remove(ammo);
        } else {
            self.pools.insert(ammo.clone(), amount);
        }
    }

    /// Empties the pool of a weapon that has left, unless one that is kept shares it. Returns the
    /// ammo that was in it.
    pub(super) fn release_ammo(&mut self, weapon: &str, definitions: &Definitions) -> u32 {
        let ammo_of = |weapon: &str| definitions.weapons.get(weapon)?.ammo.as_ref();
        let Some(ammo) = ammo_of(weapon) else {
            return 0;
        };
        if self.weapons().any(|kept| ammo_of(kept) == Some(ammo)) {
            return 0;
        }
        self.pools.remove(ammo).unwrap_or(0)
    }

    /// After a reload, lets go of what is no longer defined, and puts the body's `own` weapon into
    /// the first slot.
    pub(crate) fn reload(&mut self, own: Option<&Name>, definitions: &Definitions) {
        let weapons: Vec<Name> = self.weapons().cloned().collect();
        for weapon in &weapons {
            if Some(weapon) == own || !definitions.weapons.contains_key(weapon) {
                self.remove(weapon);
            }
        }
        self.slots[0].0 = own.cloned().unwrap_or_default();
        self.pools.retain(|ammo, amount| {
            let capacity = definitions
                .ammo
                .get(ammo)
                .map_or(0, |definition| definition.capacity as u32);
            *amount = capacity.min(*amount);
            *amount > 0
        });
    }
}

impl Entities {
    pub(crate) fn inventory_mut(&mut self, id: CharacterId) -> &mut Inventory {
        &mut self.of_mut::<Equipment>(id).inventory
    }
}

impl Sim {
    pub(crate) fn give_weapon(&mut self, id: CharacterId, weapon: &str) -> Checked {
        let (weapon, _) = self.rules.definitions.weapon(weapon)?;
        if let Some(replaced) = self.entities.inventory_mut(id).add(weapon) {
            self.drop_weapon(id, replaced, self.entities[id].heading());
        }
        Ok(())
    }

    /// Puts a weapon that a character carries in its hand.
    pub(crate) fn equip(&mut self, id: CharacterId, weapon: &str) -> Checked {
        self.rules.definitions.weapon(weapon)?;
        let inventory = self.entities.inventory_mut(id);
        let slot = inventory
            .slot_of(weapon)
            .ok_or_else(|| CommandError::new(format!("it does not carry `{weapon}`")))?;
        inventory.equip(slot);
        Ok(())
    }

    /// Adds to a pool, up to its capacity.
    pub(crate) fn add_ammo(&mut self, id: CharacterId, ammo: &str, amount: f64) -> Checked {
        let pool = self.entities.inventory_mut(id).ammo(ammo);
        self.set_ammo(id, ammo, f64::from(pool) + amount)
    }

    /// Sets a pool, up to its capacity.
    pub(crate) fn set_ammo(&mut self, id: CharacterId, ammo: &str, amount: f64) -> Checked {
        let (ammo, definition) = self.rules.definitions.ammo_type(ammo)?;
        self.entities
            .inventory_mut(id)
            .set_ammo(ammo, amount.min(definition.capacity) as u32);
        Ok(())
    }
}
