//! `Game` and `Gametype`

use indexmap::IndexSet;

use super::{Arguments, Context, Members, Outcome};
use crate::raw::Binding::Function;
use crate::raw::{Args, meter};
use crate::{NextMatch, RotationEntry, Value};
use modloom_content::{SpawnRules, json, unknown};
use modloom_sim::Command;

/// The fuel for looking at one map or one mod.
const FUEL_PER_MAP: usize = 50;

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
    (Function("Game", "nextRound"), |context, _| context.command(Command::NextRound)),
    (Function("Game", "setLive"), |context, args| context.command(Command::SetLive(args.get(0)?))),
    (Function("Game", "setVehicleCollisions"), |context, args| {
        meter::charge(context.sim.vehicles().len() * 50);
        context.command(Command::SetVehicleCollisions(args.get(0)?))
    }),
    (Function("Game", "finish"), finish),
    (Function("Game", "maps"), |context, _| {
        let maps: IndexSet<String> = rotation(context).into_iter().map(|entry| entry.map).collect();
        Ok(Value::list(maps).into())
    }),
    (Function("Game", "rotation"), |context, _| {
        let describe = |entry: RotationEntry| {
            let RotationEntry { map, gametype, title, is_current } = entry;
            Value::record([
                ("map", map.into()),
                ("gametype", gametype.into()),
                ("title", title.into()),
                ("isCurrent", is_current.into()),
            ])
        };
        Ok(Value::list(rotation(context).into_iter().map(describe)).into())
    }),
    (Function("Game", "setNextMap"), |context, args| {
        context.in_play()?;
        let packages = &context.scripts.program.content.packages;
        meter::charge(FUEL_PER_MAP * packages.iter().count());
        let map = args.name(0)?;
        packages.find_map(map).map_err(|error| error.summary())?;
        context.scripts.next_match = Some(NextMatch { map: map.into(), title: None });
        Ok(().into())
    }),
    (Function("Game", "setNextMatch"), |context, args| {
        context.in_play()?;
        let title = args.bytes(0).map(String::from_utf8_lossy).ok_or_else(|| args.mismatch(0, "a title"))?;
        let entries = rotation(context);
        let Some(entry) = entries.iter().find(|entry| entry.title == title) else {
            return Err(unknown("match", &title, entries.iter().map(|entry| &entry.title)).into());
        };
        context.scripts.next_match = Some(NextMatch { map: entry.map.clone(), title: Some(entry.title.clone()) });
        Ok(().into())
    }),
];

/// The room's rotation. Without a room, every map is an entry.
fn rotation(context: &Context<'_>) -> Vec<RotationEntry> {
    let program = &context.scripts.program;
    let entry =
        |map: String| RotationEntry { is_current: map == program.map_id, title: map.clone(), gametype: None, map };
    let all_maps = || program.content.packages.map_ids().into_iter().map(entry).collect();
    let entries: Vec<RotationEntry> = context.scripts.rotation.clone().unwrap_or_else(all_maps);
    meter::charge(1_000 + FUEL_PER_MAP * entries.len());
    entries
}

fn finish(context: &mut Context<'_>, args: &Args<'_>) -> Outcome {
    context.in_play()?;
    let result = args.value(0, "the result")?;
    meter::prepay(result.bytes() / 4)?;
    context.scripts.finish(result, Some(context.vm));
    Ok(().into())
}

fn set_spawn_rules(context: &mut Context<'_>, args: &Args<'_>) -> Outcome {
    let (patch, _) = args.typed::<SpawnRules>(0)?;
    meter::charge(1_000);
    patch.check(&context.scripts.program.content.definitions)?;
    context.reads_content();
    let Some(declaring) = &mut context.scripts.declaring else {
        return context.command(Command::PatchSpawnRules(patch));
    };
    let declared = &mut declaring.top_level.spawn_rules;
    *declared = std::mem::take(declared).under(&patch);
    Ok(().into())
}
