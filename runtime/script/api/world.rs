//! `World`

use rustc_hash::FxHashSet;

use super::{Arguments, Context, Members, Outcome};
use crate::Value;
use crate::raw::Binding::Function;
use crate::raw::{Args, meter};
use modloom_content::{limits, within};
use modloom_sim::{Blast, Command, Entity, Handle};

const FUEL_PER_QUERY: usize = 40;
const FUEL_PER_DROP: usize = 40;

pub(super) const MEMBERS: Members = &[
    (Function("World", "raycast"), raycast),
    (Function("World", "drops"), |context, _| {
        let describe = |drop: &modloom_sim::Dropped| {
            Value::record([
                ("id", drop.id().into()),
                ("weapon", (&drop.weapon).into()),
                ("ammo", drop.ammo.into()),
                ("position", drop.pose.translation.into()),
                ("settled", drop.settled.into()),
            ])
        };
        meter::charge(FUEL_PER_DROP * context.sim.drops().len());
        Ok(Value::list(context.sim.drops().map(describe)).into())
    }),
    (Function("World", "overlap"), |context, args| {
        let radius = args.get(1)?;
        within("the radius", radius, 0.0..=2.0 * limits::DISTANCE)?;
        meter::charge(FUEL_PER_QUERY);
        Ok(Value::list(context.sim.overlap(args.get(0)?, radius as f32)?).into())
    }),
    (Function("World", "explode"), explode),
];

fn explode(context: &mut Context<'_>, args: &Args<'_>) -> Outcome {
    let options = args.options(1, &["radius", "damage", "push", "attacker"])?;
    let blast = Blast {
        position: args.get(0)?,
        radius: options.get::<Option<f64>>("radius")?.unwrap_or(5.0),
        damage: options.get::<Option<f64>>("damage")?.unwrap_or(80.0),
        push: options.get::<Option<f64>>("push")?.unwrap_or(10.0),
        attacker: options.get("attacker")?,
    };
    context.costly(FUEL_PER_QUERY, Command::Explode(blast))
}

fn raycast(context: &mut Context<'_>, args: &Args<'_>) -> Outcome {
    let options = args.options(2, &["ignore"])?;
    let named = match options.value("ignore") {
        Value::Nil => Vec::new(),
        Value::Table(list) => list.entries.iter().map(|(_, handle)| handle).collect(),
        one => vec![one],
    };
    let mut ignored = FxHashSet::default();
    for value in named {
        match value.as_handle().ok_or_else(|| format!("expected handles for `ignore`, found {}", value.describe()))? {
            Handle::Player(id) => {
                ignored.extend(context.sim.live_player(id)?.character.map(Entity::Character));
                ignored.extend(context.sim.vehicle_of(id).map(|vehicle| Entity::Vehicle(vehicle.id)));
            }
            Handle::Character(id) => _ = ignored.insert(Entity::Character(id)),
            Handle::Vehicle(id) => _ = ignored.insert(Entity::Vehicle(id)),
        }
    }
    meter::charge(100);
    let hit = context.sim.raycast(args.get(0)?, args.get(1)?, |entity| ignored.contains(&entity))?;
    let describe = |hit: modloom_sim::RayHit| {
        let entity_key = if matches!(hit.entity, Some(Entity::Vehicle(_))) { "vehicle" } else { "character" };
        Value::record([
            ("position", hit.position.into()),
            ("normal", hit.normal.into()),
            ("distance", f64::from(hit.distance).into()),
            ("elementId", hit.element_id.as_ref().into()),
            (entity_key, hit.entity.into()),
        ])
    };
    Ok(hit.map(describe).into())
}
