//! `Game` and `Gametype`

use super::{Arguments, Context, Members, Outcome};
use crate::script::Value;
use crate::script::raw::Binding::Function;
use crate::script::raw::{Args, meter};
use crate::sim::Command;

pub(super) const MEMBERS: Members = &[
    (Function("Gametype", "id"), |context, _| {
        context.reads_content();
        Ok((&context.scripts.program.gametype_id).into())
    }),
    (Function("Game", "tick"), |context, _| Ok((context.sim.tick().0 as f64).into())),
    (Function("Game", "time"), |context, _| {
        Ok((context.sim.tick().0 as f64 / f64::from(context.sim.tick_rate())).into())
    }),
    (Function("Game", "tickRate"), |context, _| {
        context.reads_content();
        Ok(context.scripts.program.gametype.tick_rate.into())
    }),
    (Function("Game", "round"), |context, _| Ok(context.sim.round().into())),
    (Function("Game", "nextRound"), |context, _| context.command(Command::NextRound)),
    (Function("Game", "setLive"), |context, args| context.command(Command::SetLive(args.get(0)?))),
    (Function("Game", "setVehicleCollisions"), |context, args| {
        meter::charge(context.sim.vehicles().len() * 50);
        context.command(Command::SetVehicleCollisions(args.get(0)?))
    }),
    (Function("Game", "finish"), finish),
    (Function("Game", "maps"), |context, _| {
        meter::charge(1_000);
        Ok(Value::list(context.scripts.program.content.packages.map_ids()).into())
    }),
    (Function("Game", "setNextMap"), |context, args| {
        context.in_play()?;
        meter::charge(1_000);
        let id = args.name(0)?;
        context.scripts.program.content.packages.find_map(id).map_err(|error| error.summary())?;
        context.scripts.next_map = Some(id.into());
        Ok(().into())
    }),
];

/// Only the first result of a match counts.
fn finish(context: &mut Context<'_>, args: &Args<'_>) -> Outcome {
    context.in_play()?;
    let result = args.value(0, "the result")?;
    if context.scripts.result.is_none() {
        context.scripts.result = Some(result.clone());
        context.scripts.announce("game:finished", [("result", result)]);
    }
    Ok(().into())
}
