//! A host that learns of an input eight ticks late, rolls the world back, and runs it forward again
//! without Lua.
//!
//! `cargo run --example rollback`

use std::collections::VecDeque;

use modloom::world::{Controls, Sim, TickLog};
use modloom::{Diagnostics, Library, Setup};

/// How many ticks late an input may come.
const WINDOW: usize = 8;

fn main() -> Result<(), Diagnostics> {
    let mut race = Setup::new("showcase")
        .log_ticks()
        .start(&mut Library::new())?;
    let player = race.join("remote", "remote");
    race.add_bot();

    // Each of the last ticks: the world before it, and its log.
    let mut recent: VecDeque<(Sim, TickLog)> = VecDeque::new();
    for _ in 0..240 {
        let before = race.world().clone();
        race.step();
        recent.extend(race.take_logs().pop().map(|log| (before, log)));
        recent.drain(..recent.len().saturating_sub(WINDOW));
    }
    let speed = |world: &Sim| {
        world
            .vehicle_of(player)
            .map_or(0.0, |car| car.velocity.length())
    };
    println!(
        "as far as we knew, the car stood: {:.2} m/s",
        speed(race.world())
    );

    // Now word comes that the player hit the throttle back then. An input holds, so one correction
    // is enough.
    let (mut world, late) = (recent[0].0.clone(), &mut recent[0].1);
    late.set_input(
        player,
        Controls {
            forward: 1.0,
            ..Controls::default()
        },
    );
    for (before, log) in &mut recent {
        *before = world.clone();
        log.replay(&mut world, |event| {
            println!("again at tick {}: {}", log.tick().0, event.kind().name())
        });
    }
    race.set_world(world);
    println!("in truth it is moving: {:.2} m/s", speed(race.world()));
    Ok(())
}
