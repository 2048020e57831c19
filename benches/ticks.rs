//! Whole ticks against bare rapier, and what idle things add to one.
//!
//! `cargo bench --bench ticks`

use std::time::{Duration, Instant};

use modloom::world::{Command, Controls, Place};
use modloom::{Files, Library, Match, Package, Setup, Vec3};
use rapier3d::control::{DynamicRayCastVehicleController, WheelTuning};
use rapier3d::prelude::{ColliderBuilder, PhysicsWorld, QueryFilter, RigidBodyBuilder};
use serde_json::json;

/// Each car drives in a circle of its own, in a square of this many metres.
const PLOT: f32 = 40.0;
const GROUND: f32 = 2_000.0;

fn plot(car: usize) -> Vec3 {
    Vec3::new((car % 23) as f32 - 11.0, 0.0, (car / 23) as f32 - 11.0) * PLOT
}

/// Pickups lie at `height`, all over the plots.
fn game(cars: usize, (pickups, height): (u32, f32), script: &str) -> Match {
    let spread = |number: u32, step: f64| {
        ((f64::from(number) * step).fract() - 0.5) * 23.0 * f64::from(PLOT)
    };
    let pickup = |it| json!({ "id": format!("p{it}"), "kind": "race_pickup", "pickupType": "nitro", "respawn": 1, "position": [spread(it, 0.754_877_666), height, spread(it, 0.569_840_291)] });
    let ground = json!({ "id": "ground", "kind": "object", "position": [0, -0.5, 0], "scale": [GROUND, 1, GROUND] });
    let elements: Vec<_> = (0..pickups).map(pickup).chain([ground]).collect();
    let mut files = Files::new("bench");
    files.insert("mod.json", r#"{ "name": "bench" }"#);
    files.insert("main.lua", script);
    files.insert(
        "data/bench.json",
        r#"{ "gametypes": { "bench": {} }, "patch": { "vehicles": { "sedan": { "topSpeed": 8 } } } }"#,
    );
    files.insert(
        "maps/field.json",
        json!({ "gametype": "bench", "elements": elements }).to_string(),
    );
    let mut game = Setup::new("field")
        .start(&mut Library::new().with_mod(Package::new(files).unwrap()))
        .unwrap();
    for car in 0..cars {
        let player = game.join("car", &car.to_string());
        game.apply(Command::Spawn {
            player,
            place: Place::Ground(plot(car)),
            rotation: None,
            vehicle_id: Some("sedan".into()),
        })
        .unwrap();
        game.set_input(
            player,
            Controls {
                forward: 1.0,
                right: 1.0,
                ..Controls::default()
            },
        )
        .unwrap();
    }
    game
}

/// The same cars as rapier's own ray-cast vehicles, with no pickups.
fn bare(cars: usize) -> impl FnMut() {
    let mut world = PhysicsWorld::default();
    world.insert_collider(
        ColliderBuilder::cuboid(GROUND / 2.0, 0.5, GROUND / 2.0).translation(Vec3::NEG_Y * 0.5),
        None,
    );
    let mut controllers = Vec::from_iter((0..cars).map(|car| {
        let body = world.insert_body(
            RigidBodyBuilder::dynamic()
                .translation(plot(car) + Vec3::Y)
                .linear_damping(0.3)
                .can_sleep(false),
        );
        world.insert_collider(
            ColliderBuilder::cuboid(2.2, 0.3, 0.9).mass(1_400.0),
            Some(body),
        );
        let tuning = WheelTuning {
            suspension_stiffness: 40.0,
            suspension_damping: 4.0,
            max_suspension_force: 1e6,
            ..WheelTuning::default()
        };
        let mut controller = DynamicRayCastVehicleController::new(body);
        for (x, z) in [(1.7, 0.85), (1.7, -0.85), (-1.7, 0.85), (-1.7, -0.85)] {
            let wheel = controller.add_wheel(
                Vec3::new(x, -0.3, z),
                Vec3::NEG_Y,
                Vec3::Z,
                0.3,
                0.3,
                &tuning,
            );
            (wheel.engine_force, wheel.steering) = (600.0, if x > 0.0 { 0.5 } else { 0.0 });
        }
        controller
    }));
    move || {
        for controller in &mut controllers {
            let (filter, dispatcher) = (
                QueryFilter::only_fixed(),
                world.narrow_phase.query_dispatcher(),
            );
            controller.update_vehicle(
                1.0 / 60.0,
                world.broad_phase.as_query_pipeline_mut(
                    dispatcher,
                    &mut world.bodies,
                    &mut world.colliders,
                    filter,
                ),
            );
        }
        world.step();
    }
}

/// Runs both in turns of 20 ticks, and gives the median tick of each in microseconds.
fn race(mut steps: [&mut dyn FnMut(); 2]) -> [f64; 2] {
    let mut times = [Vec::<Duration>::new(), Vec::new()];
    for turn in 0..130 {
        for (step, times) in steps.iter_mut().zip(&mut times) {
            let started = Instant::now();
            (0..20).for_each(|_| step());
            times.extend((turn >= 10).then(|| started.elapsed() / 20));
        }
    }
    times.map(|mut times| times.select_nth_unstable(60).1.as_secs_f64() * 1e6)
}

fn main() {
    let mut full = game(
        512,
        (10_000, 1.0),
        "State.n = 0; Events.on('*', function(e) State.n = State.n + 1 end)",
    );
    let [rapier, ours] = race([&mut bare(512), &mut || full.step()]);
    let (hits, slowest) = (
        full.event_counts()["map:race_pickup_consumed"],
        full.world()
            .vehicles()
            .map(|it| it.velocity.length())
            .fold(f32::MAX, f32::min),
    );
    assert!(slowest > 1.0 && full.script_errors() == 0);
    println!(
        "512 cars, 10,000 pickups, {hits} hits: rapier {rapier:.0} us, a whole tick {ours:.0} us, {:.2}x",
        ours / rapier
    );

    let unmatched = "for i = 1, 1000 do Events.on('map:*', { pickupId = 'q' .. i }, error); end
        for i = 1, 1000 do Events.on('game:tick', { tick = -i }, error) end";
    for (what, [plain, laden], script) in [
        ("100,000 idle pickups", [(0, 0.0), (100_000, 8.0)], ""),
        (
            "10,000 pending timers",
            [(0, 0.0); 2],
            "for i = 1, 10000 do Timer.after(1e5 + i, error) end",
        ),
        (
            "1,000 handlers on each event that do not match",
            [(10_000, 1.0); 2],
            unmatched,
        ),
    ] {
        let (mut plain, mut laden) = (game(64, plain, ""), game(64, laden, script));
        let [without, with] = race([&mut || plain.step(), &mut || laden.step()]);
        assert_eq!(
            (
                laden.event_counts().get("map:race_pickup_hit"),
                laden.script_errors()
            ),
            (plain.event_counts().get("map:race_pickup_hit"), 0)
        );
        println!(
            "64 cars, {without:.0} us: {what} add {:+.1}%",
            (with / without - 1.0) * 100.0
        );
    }
}
