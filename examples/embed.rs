//! A host that embeds the runtime, gives scripts a function of its own, and runs a bot race.
//!
//! `cargo run --example embed`

use modloom::world::Handle;
use modloom::{Diagnostics, Files, Library, Notice, Package, Setup};

const SCRIPT: &str = r#"
    Events.on("race:finished", function(e)
      print(e.rank, e.player.name, ("crossed the line at %.0f km/h"):format(Radar.speed(e.player.vehicle)))
    end)
"#;

fn main() -> Result<(), Diagnostics> {
    // This mod is made in memory. `Library::with_folder` reads them from disk.
    let mut files = Files::new("radar");
    files.insert(
        "mod.json",
        r#"{ "name": "radar", "depends": { "race": "*" } }"#,
    );
    files.insert("main.lua", SCRIPT);
    let mut library = Library::new().with_mod(Package::new(files)?);

    let setup =
        Setup::new("showcase")
            .setting("race", "laps", 1)
            .function("Radar", "speed", |call| {
                let Some(Handle::Vehicle(id)) = call.argument(0).as_handle() else {
                    return Err("expected a vehicle".into());
                };
                let vehicle = call.world().vehicle(id).ok_or("the vehicle is gone")?;
                Ok(f64::from(vehicle.velocity.length() * 3.6).into())
            });
    let mut race = setup.start(&mut library)?;
    for _ in 0..4 {
        race.add_bot();
    }

    while race.result().is_none() {
        race.step();
        for notice in race.take_notices() {
            match notice {
                Notice::Print { text, .. } => println!("{text}"),
                Notice::Diagnostic(diagnostic) => return Err(diagnostic.into()),
                _ => {}
            }
        }
    }
    Ok(())
}
