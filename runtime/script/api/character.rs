//! `Characters`, and character handles.

use super::arguments::DefinitionId;
use super::vehicle::{FUEL_PER_BODY, damage};
use super::{Arguments, Context, Members, Outcome};
use crate::Value;
use crate::raw::Binding::{Field, Function, Method};
use crate::raw::{Args, meter};
use crate::value::TokenKind::Character as CHARACTER;
use modloom_content::{Effect, Name, json};
use modloom_sim::{Character, CharacterId, Command, Controls, Entity, Status};

pub(super) const MEMBERS: Members = &[
    (Function("Characters", "all"), |context, _| Ok(Value::list(context.sim.characters().map(|it| it.id)).into())),
    (Function("Characters", "spawn"), spawn),
    (Field(CHARACTER, "player"), |context, args| Ok(own(context, args)?.player.into())),
    (Field(CHARACTER, "body"), |context, args| Ok((&own(context, args)?.body).into())),
    (Field(CHARACTER, "elementId"), |context, args| Ok(own(context, args)?.element_id.as_ref().into())),
    (Field(CHARACTER, "input"), |context, args| {
        meter::charge(100);
        Ok((&json::to_value(Controls::from(context.sim.character_input(own(context, args)?)))).into())
    }),
    (Field(CHARACTER, "position"), |context, args| Ok(context.sim.character_position(own(context, args)?).into())),
    (Field(CHARACTER, "velocity"), |context, args| Ok(context.sim.character_velocity(own(context, args)?).into())),
    (Field(CHARACTER, "grounded"), |context, args| Ok(own(context, args)?.is_grounded().into())),
    (Field(CHARACTER, "health"), |context, args| Ok(own(context, args)?.health.into())),
    (Field(CHARACTER, "armor"), |context, args| Ok(own(context, args)?.armor.into())),
    (Field(CHARACTER, "stance"), |context, args| {
        Ok(["standing", "crouching", "down", "seated"][own(context, args)?.stance() as usize].into())
    }),
    (Field(CHARACTER, "status"), |context, args| Ok(own(context, args)?.status().map(Status::name).into())),
    (Field(CHARACTER, "cover"), |context, args| {
        Ok(own(context, args)?.is_exposed().map(|exposed| if exposed { "exposed" } else { "hidden" }).into())
    }),
    (Field(CHARACTER, "action"), |context, args| {
        meter::charge(300);
        Ok(context.sim.prompt(own(context, args)?).map(|prompt| prompt.verb).into())
    }),
    (Field(CHARACTER, "lockpick"), |context, args| Ok(context.sim.lockpick_progress(own(context, args)?).into())),
    (Field(CHARACTER, "vehicle"), |context, args| Ok(own(context, args)?.seat.map(|(vehicle, _)| vehicle).into())),
    (Field(CHARACTER, "seat"), |context, args| Ok(own(context, args)?.seat.map(|(_, seat)| seat as u32 + 1).into())),
    (Field(CHARACTER, "inventory"), |context, args| Ok(super::inventory::of(own(context, args)?.id).into())),
    (Field(CHARACTER, "bag"), |context, args| Ok(Value::list(&own(context, args)?.bag).into())),
    (Method(CHARACTER, "setPosition"), |context, args| {
        context.costly(500, Command::Teleport(entity(args)?, args.get(1)?))
    }),
    (Method(CHARACTER, "setVelocity"), |context, args| {
        context.command(Command::SetVelocity(entity(args)?, args.get(1)?))
    }),
    (Method(CHARACTER, "setHealth"), |context, args| {
        context.costly(100, Command::SetHealth(entity(args)?, args.get(1)?))
    }),
    (Method(CHARACTER, "setArmor"), |context, args| context.command(Command::SetArmor(id(args)?, args.get(1)?))),
    (Method(CHARACTER, "setInput"), |context, args| {
        let (character, (controls, _)) = (id(args)?, args.typed::<Controls>(1)?);
        context.command(Command::SetInput(character, controls.into()))
    }),
    (Method(CHARACTER, "damage"), |context, args| damage(context, args, entity(args)?)),
    (Method(CHARACTER, "applyEffect"), |context, args| {
        let (target, (effect, _)) = (entity(args)?, args.typed::<Effect>(1)?);
        context.costly(FUEL_PER_BODY / 3, Command::ApplyEffect(target, effect))
    }),
    (Method(CHARACTER, "knockDown"), |context, args| {
        let (character, seconds) = (id(args)?, args.seconds(1)?);
        let status = args.get::<Option<Name>>(2)?.map(|status| json::read(&json::to_value(status))).transpose()?;
        context.costly(500, Command::KnockDown { character, seconds, status })
    }),
    (Method(CHARACTER, "enter"), |context, args| {
        let seat = args.get::<Option<u32>>(2)?.unwrap_or(1);
        context.costly(300, Command::Enter { character: id(args)?, vehicle: args.get(1)?, seat })
    }),
    (Method(CHARACTER, "powerupExpiry"), |context, args| {
        let (character, powerup) = (own(context, args)?, args.definition_id(1)?);
        context.sim.rules().definitions.powerup(&powerup)?;
        Ok(character.powerups.get(&powerup).filter(|expiry| context.sim.tick() < **expiry).map(|it| it.0 as f64).into())
    }),
    (Method(CHARACTER, "removeFromBag"), |context, args| {
        let classname: Name = args.get(1)?;
        let had_it = own(context, args)?.bag.contains(&classname);
        context.apply(Command::RemoveFromBag(id(args)?, classname)).map(|_| had_it.into())
    }),
    (Method(CHARACTER, "destroy"), |context, args| context.costly(500, Command::Destroy(entity(args)?))),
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

fn spawn(context: &mut Context<'_>, args: &Args<'_>) -> Outcome {
    let options = args.options(0, &["body", "position", "yaw", "stays"])?;
    let position = options.get("position")?;
    let command = Command::SpawnCharacter {
        body: options.get::<Option<DefinitionId>>("body")?.map_or_else(|| "person".into(), |id| id.0),
        position,
        yaw: options.get::<Option<f64>>("yaw")?.unwrap_or_default() as f32,
        stays: options.get::<Option<bool>>("stays")?.unwrap_or(false),
    };
    context.spawn_body(args, position, command)
}
