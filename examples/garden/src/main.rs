//! Walks a gardener along the beds, and draws the garden as text once a second.
//!
//! `cargo run -p garden`

use garden::{Plant, Purse};
use modloom_host::world::{Controls, PlayerId};
use modloom_host::{Diagnostics, Match, Notice};

const SECONDS: u32 = 8;

fn main() -> Result<(), Diagnostics> {
    let mut game = garden::setup().start(&mut garden::library())?;
    let gardener = game.join("gardener", "local");
    game.set_input(
        gardener,
        Controls {
            forward: 1.0,
            ..Controls::default()
        },
    )
    .expect("the gardener has just joined");

    for _ in 0..SECONDS {
        for _ in 0..game.world().tick_rate() {
            game.step();
        }
        for notice in game.take_notices() {
            if let Notice::Diagnostic(error) = notice {
                return Err(error.into());
            }
        }
        for (_, text) in game.take_notifications() {
            println!("{text}");
        }
        println!("{}", draw(&game, gardener));
    }
    Ok(())
}

/// Returns one line with the plant of each bed, and the gardener's coins.
fn draw(game: &Match, gardener: PlayerId) -> String {
    let entities = game.world().entities();
    let mut line = String::new();
    for (index, _) in game.elements() {
        if let Some(plant) = entities.get::<Plant>(index) {
            let stalk = "#".repeat((plant.growth * 5.0) as usize);
            line += &format!("{} [{stalk:5}]  ", plant.crop);
        }
    }
    let coins = entities
        .get::<Purse>(gardener)
        .map_or(0, |purse| purse.coins);
    format!("{line}{coins} coins")
}
