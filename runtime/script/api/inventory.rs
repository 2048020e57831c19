//! Inventory handles. Each has the id of its character.

use super::vehicle::FUEL_PER_BODY;
use super::{Arguments, Context, Members, Outcome};
use crate::raw::Args;
use crate::raw::Binding::{Field, Method};
use crate::value::TokenKind::Inventory as INVENTORY;
use crate::{Token, Value};
use modloom_content::Name;
use modloom_sim::{CharacterId, Command, Inventory};

pub(super) const MEMBERS: Members = &[
    (Field(INVENTORY, "MAX_WEAPONS"), |_, _| Ok((Inventory::MAX_WEAPONS as u32).into())),
    (Field(INVENTORY, "currentWeapon"), |context, args| Ok(own(context, args)?.current_weapon().into())),
    (Field(INVENTORY, "weapons"), |context, args| Ok(Value::list(own(context, args)?.weapons()).into())),
    (Method(INVENTORY, "giveWeapon"), give_weapon),
    (Method(INVENTORY, "removeWeapon"), |context, args| {
        let before = own(context, args)?.weapons().len();
        context.apply(Command::RemoveWeapon(id(args)?, args.definition_id(1)?))?;
        Ok((own(context, args)?.weapons().len() < before).into())
    }),
    (Method(INVENTORY, "setCurrentWeapon"), |context, args| {
        let carried = carried(context, args)?;
        carried.clone().map(|weapon| context.apply(Command::SetCurrentWeapon(id(args)?, weapon))).transpose()?;
        Ok(carried.is_some().into())
    }),
    (Method(INVENTORY, "hasWeapon"), |context, args| Ok(carried(context, args)?.is_some().into())),
    (Method(INVENTORY, "getSlotCount"), |context, args| Ok((own(context, args)?.weapons().len() as u32).into())),
    (Method(INVENTORY, "giveAmmo"), |context, args| {
        context.command(Command::GiveAmmo { character: id(args)?, ammo: args.definition_id(1)?, amount: args.get(2)? })
    }),
    (Method(INVENTORY, "setAmmo"), |context, args| {
        context.command(Command::SetAmmo { character: id(args)?, ammo: args.definition_id(1)?, amount: args.get(2)? })
    }),
    (Method(INVENTORY, "getAmmo"), |context, args| {
        let inventory = own(context, args)?;
        Ok(inventory.ammo(context.sim.rules().definitions.ammo_type(&args.definition_id(1)?)?.0).into())
    }),
];

pub(super) fn of(character: CharacterId) -> Token {
    Token { kind: INVENTORY, id: character.0.into() }
}

fn id(args: &Args<'_>) -> Result<CharacterId, String> {
    args.own_id(INVENTORY).map(|id| CharacterId(id as u32))
}

fn own<'a>(context: &'a Context<'_>, args: &Args<'_>) -> Result<&'a Inventory, String> {
    Ok(&context.sim.live_character(id(args)?)?.inventory)
}

/// The weapon that the first argument names, if it is in the inventory.
fn carried(context: &Context<'_>, args: &Args<'_>) -> Result<Option<Name>, String> {
    let (inventory, weapon) = (own(context, args)?, args.definition_id(1)?);
    context.sim.rules().definitions.weapon(&weapon)?;
    Ok(inventory.slot_of(&weapon).map(|_| weapon))
}

fn give_weapon(context: &mut Context<'_>, args: &Args<'_>) -> Outcome {
    let (before, acquired) = (own(context, args)?.clone(), carried(context, args)?.is_none());
    context.costly(FUEL_PER_BODY / 3, Command::GiveWeapon(id(args)?, args.definition_id(1)?))?;
    let after = own(context, args)?;
    let dropped = before.weapons().find(|weapon| after.slot_of(weapon).is_none());
    Ok(Value::record([("acquired", acquired.into()), ("dropped", dropped.into())]).into())
}
