//! `Game` and `Gametype`

use super::{Arguments, Context, Members, Outcome};
use crate::content::{SpawnRules, json};
use crate::script::Value;
use crate::script::raw::Binding::Function;
use crate::script::raw::{Args, meter};
use crate::sim::Command;

pub(super) const MEMBERS: Members = &[
    (Function("Gametype", "id"), |context, _| {
        context.reads_content();
        Ok((&context.scripts.program.gametype_id).into())
    }),
    (Function("Gametype", "getItemSpawnRules"), |context, _| {
        context.reads_content();
        meter::charge(500);
        let rules = match &context.scripts.declaring {
            Some(_) => context.sim.spawn_rules_over(&context.scripts.rules()),
            None => context.sim.spawn_rules().clone(),
        };
        Ok((&json::to_value(rules)).into())
    }),
    (Function("Gametype", "setItemSpawnRules"), set_spawn_rules),
    (Function("Game", "tick"), |context, _| Ok((context.sim.tick().0 as f64).into())),
    (Function("Game", "time"), |context, _| {
        Ok((context.sim.tick().0 as f64 / f64::from(context.sim.tick_rate())).into())
    }),
    (Function("Game", "tickRate"), |context, _| {
        context.reads_content();
        Ok(context.scripts.program.gametype.tick_rate.into())
    }),
    (Function("Game", "round"), |context, _| Ok(context.sim.round().into())),
    (Function("Game", "nextRound"), |context, _| {
        context.costly(20 * context.sim.item_elements().len(), Command::NextRound)
    }),
    (Function("Game", "setLive"), |context, args| context.command(Command::SetLive(args.get(0)?))),
    (Function("Game", "setVehicleCollisions"), |context, args| {
        meter::charge(context.sim.vehicles().len() * 50);
        context.command(Command::SetVehicleCollisions(args.get(0)?))
    }),
    (Function("Game", "finish"), finish),
    (Function("Game", "maps"), |context, _| {
        meter::charge(1_000);
        let all = || context.scripts.program.content.packages.map_ids();
        Ok(Value::list(context.scripts.maps.clone().unwrap_or_else(all)).into())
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

fn finish(context: &mut Context<'_>, args: &Args<'_>) -> Outcome {
    context.in_play()?;
    context.scripts.finish(args.value(0, "the result")?);
    Ok(().into())
}

fn set_spawn_rules(context: &mut Context<'_>, args: &Args<'_>) -> Outcome {
    let (patch, _) = args.typed::<SpawnRules>(0)?;
    meter::charge(1_000 + 20 * context.sim.item_elements().len());
    patch.check(&context.scripts.program.content.definitions)?;
    context.reads_content();
    let Some(declaring) = &mut context.scripts.declaring else {
        return context.command(Command::PatchSpawnRules(patch));
    };
    let declared = &mut declaring.top_level.spawn_rules;
    *declared = std::mem::take(declared).under(&patch);
    Ok(().into())
}
