//! Inventory handles.

use modloom_content::Name;
use modloom_sim::{CharacterId, Command, Equipment, Inventory, Sim};

use super::call::FUEL_PER_BODY;
use super::handles::InventoryId;
use super::texts::{Text, Texts};
use super::{Call, DefinitionId, LuaResult};
use crate::{lua_api, lua_table};

lua_table! {
    /// What `inventory:giveWeapon` has done.
    struct GivenWeapon {
        /// Whether the weapon is new to the inventory.
        acquired "acquired": bool,
        /// The gun that was dropped to make room.
        dropped "dropped": Option<Name>,
    }
}

lua_api!(
    /// The number of weapon slots, which is 3.
    #[lua("inventory.MAX_WEAPONS")]
    fn max_weapons(_: &Call, _inventory: InventoryId) -> u32 {
        Inventory::MAX_WEAPONS as u32
    }

    /// The id of the weapon in hand.
    #[lua("inventory.currentWeapon")]
    fn current_weapon(call: &Call, inventory: InventoryId) -> LuaResult<Text> {
        Ok(Text::new(inventory.find(call.sim)?.current_weapon()))
    }

    /// The ids of the weapons, by slot.
    #[lua("inventory.weapons")]
    fn weapons(call: &Call, inventory: InventoryId) -> LuaResult<Texts> {
        Ok(Texts::new(inventory.find(call.sim)?.weapons()))
    }

    /// Gives a weapon, and no ammo. With full slots it drops a gun, as a swap does.
    #[lua("inventory:giveWeapon", fuel = FUEL_PER_BODY / 3)]
    fn give_weapon(
        call: &mut Call,
        inventory: InventoryId,
        id: DefinitionId,
    ) -> LuaResult<GivenWeapon> {
        let before = inventory.find(call.sim)?.clone();
        let acquired = !inventory.holds(call.sim, &id)?;
        call.command(Command::GiveWeapon(inventory.character(), id.0))?;
        let after = inventory.find(call.sim)?;
        let dropped = before
            .weapons()
            .find(|weapon| after.slot_of(weapon).is_none())
            .cloned();
        Ok(GivenWeapon { acquired, dropped })
    }

    /// Removes a weapon, and returns whether it has. The guns after it move up. The weapon in the
    /// first slot stays.
    #[lua("inventory:removeWeapon")]
    fn remove_weapon(call: &mut Call, inventory: InventoryId, id: DefinitionId) -> LuaResult<bool> {
        let count_before = inventory.find(call.sim)?.weapons().len();
        call.command(Command::RemoveWeapon(inventory.character(), id.0))?;
        Ok(inventory.find(call.sim)?.weapons().len() < count_before)
    }

    /// Puts a weapon in hand, and returns whether the inventory has it.
    #[lua("inventory:setCurrentWeapon")]
    fn set_current_weapon(
        call: &mut Call,
        inventory: InventoryId,
        id: DefinitionId,
    ) -> LuaResult<bool> {
        let is_held = inventory.holds(call.sim, &id)?;
        if is_held {
            call.command(Command::SetCurrentWeapon(inventory.character(), id.0))?;
        }
        Ok(is_held)
    }

    /// Returns whether the inventory has a weapon.
    #[lua("inventory:hasWeapon")]
    fn has_weapon(call: &Call, inventory: InventoryId, id: DefinitionId) -> LuaResult<bool> {
        inventory.holds(call.sim, &id)
    }

    /// Returns how many slots are filled.
    #[lua("inventory:getSlotCount")]
    fn get_slot_count(call: &Call, inventory: InventoryId) -> LuaResult<u32> {
        Ok(inventory.find(call.sim)?.weapons().len() as u32)
    }

    /// Adds ammo of one type, up to the type's capacity.
    #[lua("inventory:giveAmmo")]
    fn give_ammo(
        call: &mut Call,
        inventory: InventoryId,
        ammo: DefinitionId,
        amount: u32,
    ) -> LuaResult {
        call.command(Command::GiveAmmo {
            character: inventory.character(),
            ammo: ammo.0,
            amount,
        })
    }

    /// Sets the ammo of one type, up to the type's capacity.
    #[lua("inventory:setAmmo")]
    fn set_ammo(
        call: &mut Call,
        inventory: InventoryId,
        ammo: DefinitionId,
        amount: u32,
    ) -> LuaResult {
        call.command(Command::SetAmmo {
            character: inventory.character(),
            ammo: ammo.0,
            amount,
        })
    }

    /// Returns how much ammo of one type the inventory has.
    #[lua("inventory:getAmmo")]
    fn get_ammo(call: &Call, inventory: InventoryId, ammo: DefinitionId) -> LuaResult<u32> {
        let inventory = inventory.find(call.sim)?;
        call.sim.definitions().ammo_type(&ammo.0)?;
        Ok(inventory.ammo(&ammo.0))
    }
);

impl InventoryId {
    fn character(self) -> CharacterId {
        CharacterId(self.0)
    }

    fn find(self, sim: &Sim) -> LuaResult<&Inventory> {
        Ok(&sim.live_component::<Equipment>(self.character())?.inventory)
    }

    /// Whether the inventory has a weapon. It fails if there is no such weapon at all.
    fn holds(self, sim: &Sim, DefinitionId(weapon): &DefinitionId) -> LuaResult<bool> {
        let inventory = self.find(sim)?;
        sim.definitions().weapon(weapon)?;
        Ok(inventory.slot_of(weapon).is_some())
    }
}
