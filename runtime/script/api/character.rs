//! `Characters`, and character handles.

use super::{Arguments, Context, Members};
use crate::content::json;
use crate::script::Value;
use crate::script::raw::Args;
use crate::script::raw::Binding::{Field, Function, Method};
use crate::script::value::TokenKind::Character as CHARACTER;
use crate::sim::{Character, CharacterId, Command, Controls, Entity};

pub(super) const MEMBERS: Members = &[
    (Function("Characters", "all"), |context, _| Ok(Value::list(context.sim.characters().map(|it| it.id)).into())),
    (Field(CHARACTER, "player"), |context, args| Ok(own(context, args)?.player.into())),
    (Field(CHARACTER, "body"), |context, args| Ok((&own(context, args)?.body).into())),
    (Field(CHARACTER, "input"), |context, args| {
        let player = own(context, args)?.player.and_then(|player| context.sim.player(player));
        Ok((&json::to_value(player.map(|player| Controls::from(player.input())).unwrap_or_default())).into())
    }),
    (Field(CHARACTER, "position"), |context, args| Ok(context.sim.character_position(own(context, args)?).into())),
    (Field(CHARACTER, "velocity"), |context, args| {
        let vehicle = own(context, args)?.seat.and_then(|(vehicle, _)| context.sim.vehicle(vehicle));
        Ok(vehicle.map(|vehicle| vehicle.velocity).unwrap_or_default().into())
    }),
    (Field(CHARACTER, "health"), |context, args| Ok(own(context, args)?.health.into())),
    (Field(CHARACTER, "stance"), |context, args| {
        Ok(match own(context, args)? {
            Character { seat: Some(_), .. } => "seated",
            Character { health: 0.0, .. } => "down",
            _ => "standing",
        }
        .into())
    }),
    (Field(CHARACTER, "vehicle"), |context, args| Ok(own(context, args)?.seat.map(|(vehicle, _)| vehicle).into())),
    (Field(CHARACTER, "seat"), |context, args| Ok(own(context, args)?.seat.map(|(_, seat)| seat as u32 + 1).into())),
    (Method(CHARACTER, "setPosition"), |context, args| context.command(Command::Teleport(entity(args)?, args.get(1)?))),
    (Method(CHARACTER, "setHealth"), |context, args| context.command(Command::SetHealth(entity(args)?, args.get(1)?))),
    (Method(CHARACTER, "damage"), |context, args| super::vehicle::damage(context, args, entity(args)?)),
    (Method(CHARACTER, "enter"), |context, args| {
        let seat = args.get::<Option<u32>>(2)?.unwrap_or(1);
        context.command(Command::Enter { character: id(args)?, vehicle: args.get(1)?, seat })
    }),
    (Method(CHARACTER, "destroy"), |context, args| context.command(Command::Destroy(entity(args)?))),
];

fn id(args: &Args<'_>) -> Result<CharacterId, String> {
    args.own_id(CHARACTER).map(|id| CharacterId(id as u32))
}

fn entity(args: &Args<'_>) -> Result<Entity, String> {
    id(args).map(Entity::Character)
}

fn own<'a>(context: &'a Context<'_>, args: &Args<'_>) -> Result<&'a Character, String> {
    Ok(context.sim.live_character(id(args)?)?)
}
