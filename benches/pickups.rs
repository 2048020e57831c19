//! The pickup stage and its Lua handlers, on the workload of `luanti/game/mods/bench/workload.lua`.
//!
//! `cargo bench --bench pickups -- [paced|hot] [PICKUPS MOVERS]`

use std::time::Duration;

use cpu_time::ThreadTime;
use modloom::world::{Command, Entity, Place, Stage};
use modloom::{Files, Library, Match, Package, Setup, Vec3};
use serde_json::json;

const WARM_UP: u32 = 150;
const COUNTED: u32 = 300;
/// A hot run times this many ticks. Only the first `COUNTED` of them count toward its hits.
const HOT_TICKS: u32 = 6_000;
/// How long Luanti sleeps between ticks, which leaves the caches cold.
const PACE: Duration = Duration::from_millis(30);

const HANDLER: &str = r#"
    local score = {}
    State.hits = 0
    Events.on("map:race_pickup_consumed", function(e)
      score[e.player] = (score[e.player] or 0) + 1
      State.hits = State.hits + 1
    end)
"#;

fn start(pickups: u32) -> Match {
    let mut state: u64 = 42;
    let mut coordinate = || {
        state = state * 16_807 % 2_147_483_647;
        state as f64 / 2_147_483_647.0 * 400.0 - 200.0
    };
    let pickup = |number| {
        let position = [coordinate(), 1.0, coordinate()];
        json!({ "id": format!("p{number}"), "kind": "race_pickup", "pickupType": "coin", "shape": "sphere", "position": position })
    };
    // The peer's movers are points. These are 2 cm across, and keep whatever velocity they are
    // given.
    let data = json!({
        "racePickupTypes": { "coin": { "respawn": 2 } },
        "vehicles": { "mover": { "drive": "air", "size": [0.02, 0.02, 0.02], "acceleration": 0, "grip": 0, "steering": 0 } },
        "gametypes": { "bench": {} },
    });
    let mut files = Files::new("bench");
    files.insert("mod.json", r#"{ "name": "bench" }"#);
    files.insert("main.lua", HANDLER);
    files.insert("data/bench.json", data.to_string());
    files.insert(
        "maps/field.json",
        json!({ "gametype": "bench", "elements": (0..pickups).map(pickup).collect::<Vec<_>>() })
            .to_string(),
    );
    Setup::new("field")
        .start(&mut Library::new().with_mod(Package::new(files).unwrap()))
        .unwrap()
}

/// Where a mover is at a tick: on a 12 m square, at 8 m/s.
fn path(mover: u32, movers: u32, tick: u32) -> Vec3 {
    let (side, phase) = (
        f64::from(movers).sqrt().ceil() as u32,
        (tick + mover * 37) % 360,
    );
    let along = f64::from(phase % 90) * (8.0 / 60.0);
    let (x, z) = [
        (along, 0.0),
        (12.0, along),
        (12.0 - along, 12.0),
        (0.0, 12.0 - along),
    ][phase as usize / 90];
    let corner = |index: u32| f64::from(index) * 340.0 / f64::from(side) - 170.0;
    Vec3::new(
        (corner(mover % side) + x) as f32,
        1.0,
        (corner(mover / side) + z) as f32,
    )
}

fn measure(paced: bool, pickups: u32, movers: u32) {
    let mut game = start(pickups);
    game.apply(Command::SetVehicleCollisions(false)).unwrap();
    for mover in 0..movers {
        let player = game.join("mover", &mover.to_string());
        let place = Place::Ground(path(mover, movers, 0) - Vec3::Y * 0.01);
        game.apply(Command::Spawn {
            player,
            place,
            rotation: None,
            vehicle_id: Some("mover".into()),
        })
        .unwrap();
    }

    let hits = |game: &Match| {
        game.state("bench")
            .unwrap()
            .get("hits")
            .as_number()
            .unwrap()
    };
    let (ticks, mut spent, mut counted) =
        (if paced { COUNTED } else { HOT_TICKS }, Duration::ZERO, 0.0);
    for tick in 1..=WARM_UP + ticks {
        if paced {
            std::thread::sleep(PACE);
        }
        let velocities = game.world().vehicles().zip(0..).map(|(vehicle, mover)| {
            Command::SetVelocity(
                Entity::Vehicle(vehicle.id),
                (path(mover, movers, tick) - vehicle.pose.translation) * 60.0,
            )
        });
        for command in velocities.collect::<Vec<_>>() {
            game.apply(command).unwrap();
        }
        let mut started = None;
        game.step_staged(|stage| match stage {
            Stage::Pickups if tick > WARM_UP => started = Some(ThreadTime::now()),
            _ => {
                spent += started
                    .take()
                    .map_or(Duration::ZERO, |started| started.elapsed())
            }
        });
        if tick == WARM_UP || tick == WARM_UP + COUNTED {
            counted = hits(&game) - counted;
        }
    }
    assert_eq!(game.script_errors(), 0);
    let (mode, micros) = (
        if paced { "paced" } else { "hot" },
        spent.as_secs_f64() * 1e6 / f64::from(ticks),
    );
    println!("modloom {mode} N={pickups} M={movers} pickup_us={micros:.1} hits={counted}");
}

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let paced = !arguments.iter().any(|argument| argument == "hot");
    match *arguments
        .iter()
        .filter_map(|argument| argument.parse().ok())
        .collect::<Vec<u32>>()
    {
        [pickups, movers] => measure(paced, pickups, movers),
        _ => [(1_000, 64), (10_000, 64), (1_000, 512), (10_000, 512)]
            .into_iter()
            .for_each(|(n, m)| measure(paced, n, m)),
    }
}
