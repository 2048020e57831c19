//! Whole ticks of characters that walk on a flat box, on the workload of Luanti's `physics` mode.
//!
//! `cargo bench --bench walkers -- [WALKERS]`

use std::time::Duration;

use cpu_time::ProcessTime;
use modloom::{Files, Library, Package, Setup};

const WARM_UP: u32 = 150;
const COUNTED: u32 = 300;
/// How long Luanti sleeps between ticks, which leaves the caches cold.
const PACE: Duration = Duration::from_millis(30);

/// As in the peer, a script steers every walker in every tick.
const SCRIPT: &str = r#"
local walkers, side = {}, math.ceil(math.sqrt(Settings.walkers))
Events.on("mod:started", function()
  for i = 0, Settings.walkers - 1 do
    local position = { i % side * 340 / side - 170, 0, i // side * 340 / side - 170 }
    table.insert(walkers, Characters.spawn { body = "walker", position = position })
  end
end)
Events.on("game:tick", function(e)
  for i, walker in ipairs(walkers) do
    walker:setInput { forward = 1, yaw = 90 * ((i + e.tick // 45) % 4) }
  end
end)
"#;

fn main() {
    let walkers: usize = std::env::args()
        .find_map(|argument| argument.parse().ok())
        .unwrap_or(512);
    let mut files = Files::new("bench");
    files.insert(
        "mod.json",
        r#"{ "name": "bench", "settings": { "walkers": { "type": "integer", "default": 0 } } }"#,
    );
    files.insert("main.lua", SCRIPT);
    files.insert(
        "data/walker.json",
        r#"{ "bodies": { "walker": { "radius": 0.4, "walk": 8 } } }"#,
    );
    files.insert(
        "maps/box.json",
        r#"{ "elements": [{ "id": "box", "kind": "object", "position": [0, -0.5, 0], "scale": [416, 1, 416] }] }"#,
    );
    let mut game = Setup::new("box")
        .setting("bench", "walkers", walkers)
        .start(&mut Library::new().with_mod(Package::new(files).unwrap()))
        .unwrap();

    let mut run = |ticks| {
        let started = ProcessTime::now();
        for _ in 0..ticks {
            std::thread::sleep(PACE);
            game.step();
        }
        started.elapsed().as_secs_f64() * 1e6 / f64::from(ticks)
    };
    let micros = [WARM_UP, COUNTED].map(&mut run)[1];
    let sim = game.world();
    let walking = sim
        .characters()
        .filter(|it| it.is_grounded() && (sim.character_velocity(it).length() - 8.0).abs() < 0.01);
    assert_eq!((walking.count(), game.script_errors()), (walkers, 0));
    println!("modloom walkers M={walkers} step_us={micros:.0}");
}
