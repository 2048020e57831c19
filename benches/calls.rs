//! Every call of the Lua API, in a town with 10,000 more pickups and 64 bots.
//!
//! `cargo bench --bench calls`

use std::time::{Duration, Instant};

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

/// How many times a call is made in one round.
const TURNS: u32 = 200;
/// The most rounds of one call, and the time after which no further round begins.
const ROUNDS: usize = 50;
const ROUNDS_TIME: Duration = Duration::from_millis(100);

/// What some Lua has cost.
#[derive(Clone, Copy)]
struct Cost {
    nanoseconds: f64,
    fuel: f64,
}

fn start(library: &Library) -> Match {
    let mut budget = Budget::with_fuel(100_000_000);
    budget.bodies = usize::MAX;
    let mut game = Setup::new("town")
        .budget(budget)
        .start(&mut library.clone())
        .unwrap();
    for _ in 0..64 {
        game.add_bot();
    }
    game.step();
    game
}

fn fuel_used(game: &Match) -> f64 {
    let mut fuel = 0;
    for usage in game.usage() {
        for handler in usage.handlers {
            fuel += handler.fuel;
        }
    }
    fuel as f64
}

fn evaluate(game: &mut Match, code: &str) -> Option<Cost> {
    let fuel_before = fuel_used(game);
    let started = Instant::now();
    game.evaluate("m", code).ok()?;
    Some(Cost {
        nanoseconds: started.elapsed().as_secs_f64() * 1e9,
        fuel: fuel_used(game) - fuel_before,
    })
}

/// Evaluates some code round after round, and returns the median. The rounds end early if the code
/// fails, as a call does that has reached a limit.
fn median_round(game: &mut Match, code: &str) -> Option<Cost> {
    let started = Instant::now();
    let mut rounds = Vec::new();
    while rounds.len() < ROUNDS && started.elapsed() < ROUNDS_TIME {
        match evaluate(game, code) {
            Some(cost) => rounds.push(cost),
            None => break,
        }
    }
    rounds.sort_by(|a, b| a.nanoseconds.total_cmp(&b.nanoseconds));
    rounds.get(rounds.len() / 2).copied()
}

/// Returns the cost of one turn of a function's loop, without that of compiling the call to it.
fn cost_of_a_turn(game: &mut Match, function: &str, turns: u32) -> Option<Cost> {
    let empty = median_round(game, &format!("{function}(0)"))?;
    let full = median_round(game, &format!("{function}({turns})"))?;
    Some(Cost {
        nanoseconds: (full.nanoseconds - empty.nanoseconds) / f64::from(turns),
        fuel: (full.fuel - empty.fuel) / f64::from(turns),
    })
}

/// Times one member of the API in a match of its own, if the pool has arguments that suit it.
fn cost_of_a_call(library: &Library, name: &str) -> Option<Cost> {
    let mut game = start(library);
    let found = game.evaluate("m", &format!("prepare '{name}'")).ok()?;
    if found.is_empty() {
        return None;
    }
    cost_of_a_turn(&mut game, "run", TURNS)
}

fn main() {
    let mut files = Files::new("m");
    files.insert("mod.json", r#"{ "name": "m" }"#);
    files.insert("main.lua", SCRIPT);
    files.insert("api.lua", include_str!("../tests/fixtures/api.lua"));
    let library = Library::new().with_mod(Package::new(files).unwrap());

    let position = cost_of_a_turn(&mut start(&library), "positions", 30_000).unwrap();
    println!("modloom calls position_ns={:.1}", position.nanoseconds);
    if std::env::args().any(|argument| argument == "position") {
        return;
    }

    let mut costs = Vec::new();
    let mut untimed = Vec::new();
    for name in tools::api_names().0 {
        match cost_of_a_call(&library, &name) {
            Some(cost) => costs.push((name, cost)),
            None => untimed.push(name),
        }
    }
    costs.sort_by(|(_, a), (_, b)| b.nanoseconds.total_cmp(&a.nanoseconds));
    for (name, Cost { nanoseconds, fuel }) in &costs {
        let per_fuel = nanoseconds / fuel;
        println!("{name:<32} {nanoseconds:>9.0} ns {per_fuel:>7.1} ns a unit of fuel");
    }
    let (_, median) = costs[costs.len() / 2];
    println!(
        "{} timed, the median {:.0} ns; these cannot be repeated with the pool's values: {untimed:?}",
        costs.len(),
        median.nanoseconds
    );
}
