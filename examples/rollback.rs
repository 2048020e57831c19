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
        let log = race.take_logs().pop().expect("each step leaves one log");
        recent.push_back((before, log));
        if recent.len() > WINDOW {
            recent.pop_front();
        }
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
    let (oldest, late) = &mut recent[0];
    let mut world = oldest.clone();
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
            println!("again at tick {}: {}", log.tick().0, event.name())
        });
    }
    race.set_world(world);
    println!("in truth it is moving: {:.2} m/s", speed(race.world()));
    Ok(())
}
