//! `Players`, and player handles.

use super::arguments::DefinitionId;
use super::{Arguments, Context, Members, Outcome};
use crate::Value;
use crate::raw::Binding::{Field, Function, Method};
use crate::raw::{Args, meter};
use crate::value::TokenKind::Player as PLAYER;
use modloom_content::Name;
use modloom_sim::{Command, Goal, Place, Player, PlayerId};

/// The longest notice, in bytes.
const NOTICE_BYTES: usize = 1_000;

pub(super) const MEMBERS: Members = &[
    (Function("Players", "all"), |context, _| Ok(Value::list(context.sim.players().map(|player| player.id)).into())),
    (Field(PLAYER, "name"), |context, args| Ok((&own(context, args)?.name).into())),
    (Field(PLAYER, "key"), |context, args| Ok((&own(context, args)?.key).into())),
    (Field(PLAYER, "isBot"), |context, args| Ok(own(context, args)?.is_bot.into())),
    (Field(PLAYER, "team"), |context, args| Ok(own(context, args)?.team.as_ref().into())),
    (Field(PLAYER, "character"), |context, args| Ok(own(context, args)?.character.into())),
    (Field(PLAYER, "vehicle"), |context, args| {
        Ok(context.sim.vehicle_of(own(context, args)?.id).map(|it| it.id).into())
    }),
    (Field(PLAYER, "inventory"), |context, args| Ok(own(context, args)?.character.map(super::inventory::of).into())),
    (Field(PLAYER, "swapPrompt"), |context, args| {
        Ok(context.sim.character_of(own(context, args)?.id).and_then(|it| it.swap_prompt.as_ref()).into())
    }),
    (Field(PLAYER, "checkpoints"), |context, args| Ok(own(context, args)?.checkpoints.into())),
    (Field(PLAYER, "nextCheckpointId"), |context, args| {
        Ok(context.sim.next_checkpoint_id(own(context, args)?.id).into())
    }),
    (Method(PLAYER, "spawn"), spawn),
    (Method(PLAYER, "spectate"), |context, args| context.costly(500, Command::Spectate(id(args)?))),
    (Method(PLAYER, "setTeam"), |context, args| context.command(Command::SetTeam(id(args)?, args.get(1)?))),
    (Method(PLAYER, "setFrozen"), |context, args| context.command(Command::FreezePlayer(id(args)?, args.get(1)?))),
    (Method(PLAYER, "setNextCheckpoint"), |context, args| {
        context.command(Command::SetNextCheckpoint {
            player: id(args)?,
            checkpoint_id: args.get(1)?,
            count: args.get(2)?,
        })
    }),
    (Method(PLAYER, "notify"), notify),
    (Method(PLAYER, "setGoal"), |context, args| {
        if !own(context, args)?.is_bot {
            return Err("only a bot takes a goal".into());
        }
        let uses = args.options(2, &["use"])?.get::<Option<bool>>("use")?.unwrap_or(false);
        context.command(Command::SetGoal(id(args)?, args.get::<Option<_>>(1)?.map(|position| Goal { position, uses })))
    }),
];

fn id(args: &Args<'_>) -> Result<PlayerId, String> {
    args.own_id(PLAYER).map(|id| PlayerId(id as u32))
}

fn own<'a>(context: &'a Context<'_>, args: &Args<'_>) -> Result<&'a Player, String> {
    Ok(context.sim.live_player(id(args)?)?)
}

fn spawn(context: &mut Context<'_>, args: &Args<'_>) -> Outcome {
    let (player, options) = (id(args)?, args.options(1, &["spawnPointId", "position", "rotation", "vehicleId"])?);
    let place = match (options.get::<Option<Name>>("spawnPointId")?, options.get("position")?) {
        (Some(_), Some(_)) => return Err("expected `spawnPointId` or `position`, and not both".into()),
        (Some(id), None) => Place::SpawnPoint(id),
        (None, position) => position.map_or(Place::Anywhere, Place::Ground),
    };
    let vehicle_id = options.get::<Option<DefinitionId>>("vehicleId")?.map(|id| id.0);
    context.costly(2_000, Command::Spawn { player, place, rotation: options.get("rotation")?, vehicle_id })
}

fn notify(context: &mut Context<'_>, args: &Args<'_>) -> Outcome {
    context.in_play()?;
    let player = own(context, args)?.id;
    let mut text = if let Some(bytes) = args.bytes(1) {
        // The bytes after the limit finish a character that reaches over it.
        String::from_utf8_lossy(&bytes[..bytes.len().min(NOTICE_BYTES + 4)]).into_owned()
    } else if let Ok(Value::Number(number)) = args.scalar(1) {
        number.to_string()
    } else {
        return Err(args.mismatch(1, "a string"));
    };
    text.truncate(text.floor_char_boundary(NOTICE_BYTES));
    meter::charge(100);
    context.scripts.hud.notify(player, text);
    Ok(().into())
}
