//! Every call of the Lua API, in a town with 10,000 more pickups and 64 bots.
//!
//! `cargo bench --bench calls`

use std::time::Instant;

use modloom::{Budget, Files, Library, Match, Package, Setup, tools};

const SCRIPT: &str = r#"
local api = require("api")
for i = 1, 10000 do
  Map.add { id = "p" .. i, kind = "race_pickup", pickupType = "nitro", position = { i % 100, 50, i // 100 } }
end

-- Takes the first arguments with which it works twice, so that it has something to do each time.
function prepare(name)
  local owners, values = api.pool()
  local member = api.member(name, owners)
  for code = 0, 29 ^ 3 - 1 do
    local a, b, c = values[code % 29], values[code // 29 % 29], values[code // 841]
    if pcall(member, a, b, c) and pcall(member, a, b, c) then
      function run(times) for _ = 1, times do member(a, b, c) end end
      return true
    end
  end
end

function positions(times)
  local vehicle, sum = Vehicles.all()[1], 0
  for _ = 1, times do sum = sum + vehicle.position.x end
end
"#;

fn start(library: &Library) -> Match {
    let mut budget = Budget::with_fuel(100_000_000);
    budget.bodies = usize::MAX;
    let mut game = Setup::new("town")
        .budget(budget)
        .start(&mut library.clone())
        .unwrap();
    (0..64).for_each(|_| _ = game.add_bot());
    game.step();
    game
}

/// The nanoseconds and the fuel of one of `times` turns.
fn cost(game: &mut Match, function: &str, times: u32) -> Result<(f64, f64), String> {
    let fuel = |game: &Match| {
        game.usage()
            .iter()
            .flat_map(|it| &it.handlers)
            .map(|it| it.fuel as f64)
            .sum::<f64>()
    };
    let (before, started) = (fuel(game), Instant::now());
    game.evaluate("m", &format!("{function}({times})"))?;
    Ok((
        started.elapsed().as_secs_f64() * 1e9 / f64::from(times),
        (fuel(game) - before) / f64::from(times),
    ))
}

fn main() {
    let mut files = Files::new("m");
    files.insert("mod.json", r#"{ "name": "m" }"#);
    files.insert("main.lua", SCRIPT);
    files.insert("api.lua", include_str!("../tests/fixtures/api.lua"));
    let library = Library::new().with_mod(Package::new(files).unwrap());
    let mut game = start(&library);
    let mut reads = [(); 7].map(|()| cost(&mut game, "positions", 300_000).unwrap().0);
    reads.sort_by(f64::total_cmp);
    println!("modloom calls position_ns={:.1}", reads[3]);
    if std::env::args().any(|argument| argument == "position") {
        return;
    }

    let (mut costs, mut untimed) = (Vec::new(), Vec::new());
    for name in tools::api_names().0 {
        let mut game = start(&library);
        let is_ready = game
            .evaluate("m", &format!("prepare '{name}'"))
            .is_ok_and(|found| !found.is_empty());
        match is_ready.then(|| cost(&mut game, "run", 200).ok()).flatten() {
            Some((nanos, fuel)) => costs.push((nanos, fuel, name)),
            None => untimed.push(name),
        }
    }
    costs.sort_by(|a, b| b.0.total_cmp(&a.0));
    for (nanos, fuel, name) in &costs {
        println!(
            "{name:<32} {nanos:>9.0} ns {:>7.1} ns a unit of fuel",
            nanos / fuel
        );
    }
    println!(
        "{} timed, the median {:.0} ns; these cannot be repeated with the pool's values: {untimed:?}",
        costs.len(),
        costs[costs.len() / 2].0
    );
}
