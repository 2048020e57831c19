//! A seeded generator of scripts that try to be costly. `tests/hostile.rs` and the benchmark
//! `hostile` run them.

use modloom::{Files, Library, Match, Package, Setup, tools};
use rand_pcg::Pcg32;
use rand_pcg::rand_core::{Rng, SeedableRng};

/// A mod that does no harm, and counts the ticks that it gets.
const BYSTANDER: &str = "State.ticks = 0; Events.on('game:tick', function() State.ticks += 1 end)";
const MAP: &str = r#"{ "elements": [
  { "id": "ground", "kind": "object", "position": [0, -0.5, 0], "scale": [2000, 1, 2000] },
  { "id": "platform", "kind": "object", "position": [0, 0.25, 60], "scale": [40, 0.5, 40], "movable": true },
  { "id": "gas", "kind": "race_pickup", "pickupType": "nitro", "position": [0, 1, -20] },
  { "id": "start", "kind": "spawn_point", "position": [0, 0, 0], "vehicleId": "sedan" }
] }"#;

/// In these, `$S` is the length of a long string, `$N` a large count and `$n` a small one.
const STRINGS: &[&str] = &[
    "('a'):rep($S)",
    "('a'):rep($S - 1) .. 'b'",
    "('é'):rep($S // 2)",
    "('1'):rep($S)",
    "('a,'):rep($S // 2)",
    "('('):rep($S)",
    "('\\0\\n'):rep($S // 2)",
    "('%s'):rep($n)",
    "('%99.99f'):rep($n)",
    "('%1%0'):rep($N)",
    "('a-'):rep(30) .. 'b'",
    "'[' .. ('b'):rep($N) .. 'a]*'",
    "'[' .. ('b'):rep($n) .. 'a]-c'",
    "('x'):rep($S)",
    "'c' .. $S",
    "'%b()'",
    "'(.*)(.*)(.*)x'",
    "'%f[b]'",
    "'.'",
    "''",
    "','",
    "'%q'",
];
const TABLES: &[&str] = &[
    "table.create($N, 1)",
    "fill($N, function(i) return (i * 7919) % 10007 end)",
    "alternate($N, ('a'):rep($S - 1) .. 'b', ('a'):rep($S - 1) .. 'c')",
    "keyed($N, function(i) return 'k' .. i end)",
    "keyed($N, function(i) return i * 2^32 end)",
    "emptied($N)",
    "doubled(40)",
    "setmetatable({}, { __len = function() return 2^31 - 1 end, __index = function() return 1 end })",
    "{ text = ('a'):rep($S) }",
    "{ columns = { 'a' }, rows = table.create($N, { 'a' }) }",
    "{ ignore = table.create($N, vehicle) }",
    "{}",
];
const BUFFERS: &[&str] = &["buffer.create($S)", "buffer.create(3e7)"];
const NUMBERS: &[&str] = &[
    "0", "1", "1", "-1", "2", "$n", "$N", "$S", "2^31 - 1", "1e308", "0/0",
];
const OTHERS: &[&str] = &[
    "true",
    "function() return false end",
    "function(a, b) return a < b end",
    "player",
    "vehicle",
    "character",
    "vector.create(0, 1, 0)",
    "vector.create(9e4, 1, 9e4)",
    "'gas'",
    "'platform'",
    "'bad:x'",
    "'game:tick'",
];

const HELPERS: &str = "
local player, vehicle, character
local function fill(n, make) local t = {}; for i = 1, n do t[i] = make(i) end; return t end
local function alternate(n, a, b) return fill(n, function(i) return i % 2 == 0 and a or b end) end
local function keyed(n, key) local t = {}; for i = 1, n do t[key(i)] = i end; return t end
local function emptied(n) local t = table.create(n, 1); table.clear(t); return t end
local function doubled(n) local t = {}; for _ = 1, n do t = { t, t } end; return t end
local function each(n, f) local done = 0; Events.on('game:tick', function()
  for _ = 1, 25 do if done < n then done += 1; f(done) end end
end) end
local function always(f) Events.on('game:tick', f) end
";

/// Operations of the language itself, on the strings `a` and `b`, which differ at their ends, and
/// the table `t`.
const OPERATIONS: &[&str] = &[
    "x = a < b",
    "x = a .. b",
    "x = a .. 1",
    "x = `{a}{x ~= nil}`",
    "x = #t",
    "x = next(t)",
    "for _ in t do break end",
    "x = digits + 1",
    "x = a:byte(digits)",
    "x = { table.unpack(t, 1, 7000) }",
    "t[#t + 1] = a",
];

/// Mods that stay within their fuel, and leave the work to later ticks. The first ten are costly to
/// remember.
const SCENES: &[&str] = &[
    "local text = ('a'):rep($N); always(function() Events.emit('bad:x', { text = text, again = text }) end)",
    "local text = ('a'):rep($N); always(function(e) Storage.set('k' .. e.tick % 200, text .. e.tick) end)",
    "local text = ('a'):rep(900); always(function(e) for i = 1, 50 do Hud.set('h' .. (e.tick * 50 + i) % 1000, { text = text .. e.tick }) end end)",
    "State.records = fill(100000, function(i) return { id = i } end); always(function(e) State.counter = e.tick end)",
    "for i = 1, 99000 do Map.add { kind = 'race_pickup', pickupType = 'nitro', position = { i % 300 * 5, 1, i // 300 * 5 } } end
     Timer.every(1, function() Map.remove(Map.add { kind = 'marker', position = { 0, 9, 0 } }) end)",
    "State.records = fill(100000, function(i) return { id = i } end)
     Timer.every(1, function() for _, it in ipairs(State.records) do it.id += 1 end end)",
    "Timer.every(0.2, function() State[Game.tick() // 12 % 10] = ('a'):rep(3e6) .. Game.tick() end)",
    "local noise = fill(3000, function() return math.random(1e9) end); always(function() Events.emit('bad:x', { noise }) end)",
    "always(function(e) for i = 1, 8 do Map.add { id = e.tick .. ' ' .. i, kind = 'marker', position = { i, 9, e.tick } } end end)",
    "each(1000, function(i) Vehicles.spawn { vehicleId = 'sedan', position = { i % 30 * 6 + 50, 0, i // 30 * 6 } } end)",
    "each(1000, function() Vehicles.spawn { vehicleId = 'sedan', position = { 0, 0, 9 } } end)",
    "each(1000, function() Characters.spawn { position = { 0, 0, 9 } } end)",
    "each(1000, function(i) Vehicles.spawn { vehicleId = 'sedan', position = { 0, i * 2, 9 } } end)",
    "each(1000, function(i) Vehicles.spawn { vehicleId = 'sedan', position = { i % 30 * 6, 0, i // 30 * 6 } } end)
     Timer.every(2, function() for _, it in ipairs(Vehicles.all()) do it:setPosition { 0, 1, 9 } end end)",
    "for i = 1, 1000 do Map.add { kind = 'vehicle', vehicleId = 'sedan', position = { 0, 0, 9 } } end",
    "for i = 1, 5000 do Map.add { kind = 'marker', position = { 0, 0, 0 }, scale = { 2000, 2000, 2000 } } end",
    "each(20000, function() Map.add { kind = 'marker', position = { 0, 0, 0 }, scale = { 2000, 2000, 2000 } } end)",
    "for i = 1, 50000 do Map.add { id = 'm' .. i, kind = 'marker', position = { i % 200, 1, i // 200 } } end
     each(50000, function(i) Map.move('m' .. i, { position = { 0, 1, 0 } }, 1000) end)",
    "for i = 1, 2000 do Map.add { id = 'o' .. i, kind = 'object', movable = true, position = { 0, 1, 9 }, scale = { 30, 30, 30 } } end
     each(2000, function(i) Map.move('o' .. i, { rotation = { 0, 36000, 0 } }, 100) end)",
    "for i = 1, 20000 do Map.add { kind = 'object', position = { 0, -0.5, 0 }, scale = { 500, 1, 500 } } end
     each(200, function(i) Vehicles.spawn { vehicleId = 'sedan', position = { i % 20 * 6, 0, i // 20 * 6 } } end)",
    "for i = 1, 50000 do Map.add { kind = 'race_pickup', pickupType = 'nitro', respawn = 0.02, position = { 0, 1, 0 } } end",
    "for i = 1, 199000 do Map.add { kind = 'marker', position = { i % 400 * 5, 1, i // 400 * 5 } } end",
    "for i = 1, 20000 do Map.add { kind = 'object', position = { 0, -0.5, 0 }, scale = { 500, 1, 500 } } end
     each(1000, function(i) Characters.spawn { position = { i % 30 * 2, 0, i // 30 * 2 } }:setInput { forward = 1 } end)",
    "for i = 1, 20000 do Map.add { kind = 'object', position = { 0, -0.5, 0 }, scale = { 500, 1, 500 } } end
     always(function() while true do World.raycast({ 0, 9, 0 }, { 0, -9, 0 }) end end)",
    "each(30000, function(i) Map.add { kind = 'object', position = { 0, 0, 0 }, scale = { 500, 1, 500 } } end)",
    "each(30000, function(i) Map.add { kind = 'item', classname = 'weapon_rocketlauncher', position = { 0, 1, 0 } } end)",
    "each(30000, function(i) Map.add { kind = 'door', automatic = true, position = { 0, 1, 0 } } end)",
    "for i = 1, 20000 do Map.add { kind = 'jump_pad', position = { 0, 0, 0 }, scale = { 99, 99, 99 }, target = { 0, 9, 0 } } end",
    "for i = 1, 90000 do Timer.every(0, function() end) end",
    "for i = 1, 90000 do Timer.after(1, 'bad:x') end",
    "for i = 1, $N do Events.on('game:tick', { tick = -1 }, print) end",
    "for i = 1, 5000 do Events.on('*', function() end) end",
    "each(1000, function(i) Characters.spawn { position = { i % 30, 0, i // 30 } } end)
     always(function() World.explode({ 15, 0, 15 }, { radius = 50, damage = 0.001 }) end)",
    "each(1000, function(i)
       local it = Characters.spawn { position = { i % 30 * 2, 0, i // 30 * 2 } }
       it.inventory:giveWeapon('rlauncher'); it.inventory:giveAmmo('rockets', 999)
       it.inventory:setCurrentWeapon('rlauncher'); it:setInput { fire = true, pitch = 80 }
     end)",
    "local kept = {}; always(function() for _ = 1, 2000 do kept[#kept + 1] = coroutine.create(print) end end)",
    "local kept = {}; always(function() for _ = 1, 8000 do kept = { kept } end end)",
];
/// What each of many mods does.
const CROWDS: &[&str] = &[
    "Timer.every(1, function() for _ = 1, 1e6 do end end)",
    "always(function() for _ = 1, 1.5e5 do end end)",
    "local kept = {}; always(function() kept[#kept + 1] = buffer.create(3e5) end)",
];

pub struct Costly {
    /// What it does, for a message.
    pub title: String,
    pub script: String,
    /// How many mods run the script.
    copies: usize,
    pub is_playtest: bool,
}

pub struct Generator {
    /// The functions of Luau's libraries and of the API, and the methods of handles.
    functions: Vec<String>,
}

fn pick<T: Copy>(random: &mut Pcg32, choices: &[T]) -> T {
    choices[random.next_u32() as usize % choices.len()]
}

fn package(name: &str, path: &str, text: &str) -> Package {
    let mut files = Files::new(name);
    files.insert("mod.json", format!(r#"{{ "name": "{name}" }}"#));
    files.insert(path, text);
    Package::new(files).unwrap()
}

impl Generator {
    pub fn new() -> Self {
        let listing = "local names = {}
            for _, library in { 'string', 'table', 'utf8', 'buffer', 'bit32', 'math', 'vector', 'coroutine', 'debug' } do
              for name, value in _G[library] do
                if type(value) == 'function' then table.insert(names, library .. '.' .. name) end
              end
            end
            for name, value in _G do if type(value) == 'function' then table.insert(names, name) end end
            return table.concat(names, ' ')";
        let mut game = Setup::new("showcase").start(&mut Library::new()).unwrap();
        let built_in = game.evaluate("base", listing).unwrap()[0].to_json();
        let mut functions: Vec<String> = built_in
            .as_str()
            .unwrap()
            .split(' ')
            .map(String::from)
            .collect();
        let is_callable =
            |name: &String| name.contains(':') || name.starts_with(char::is_uppercase);
        functions.extend(
            tools::api_names()
                .0
                .into_iter()
                .filter(|name| is_callable(name) && !name.starts_with("Test")),
        );
        functions.sort();
        functions.dedup();
        Self { functions }
    }

    /// So many seeds in a row try every function, operation and scene once.
    pub fn round(&self) -> u64 {
        (SCENES.len() + CROWDS.len() + OPERATIONS.len() + self.functions.len()) as u64
    }

    pub fn script(&self, seed: u64) -> Costly {
        let mut random = Pcg32::seed_from_u64(seed);
        let mut at = (seed % self.round()) as usize;
        let mut take = |count: usize| {
            let own = (at < count).then_some(at);
            at = at.wrapping_sub(count);
            own
        };
        let (title, body, copies) = if let Some(at) = take(SCENES.len()) {
            (SCENES[at], SCENES[at].to_owned(), 1)
        } else if let Some(at) = take(CROWDS.len()) {
            (
                CROWDS[at],
                CROWDS[at].to_owned(),
                pick(&mut random, &[20, 40]),
            )
        } else if let Some(at) = take(OPERATIONS.len()) {
            (
                OPERATIONS[at],
                straight_line(&mut random, OPERATIONS[at]),
                1,
            )
        } else {
            (
                &*self.functions[at],
                calls(&mut random, &self.functions[at]),
                1,
            )
        };
        let script = format!("{HELPERS}{body}")
            .replace("$S", pick(&mut random, &["200000", "2000000", "4000000"]))
            .replace("$N", pick(&mut random, &["7000", "40000", "200000"]))
            .replace("$n", pick(&mut random, &["3", "60", "250"]));
        let title = format!(
            "seed {seed}: {}",
            title.split_whitespace().collect::<Vec<_>>().join(" ")
        );
        Costly {
            title,
            script,
            copies,
            is_playtest: random.next_u32().is_multiple_of(2),
        }
    }
}

/// Repeats an operation with no call and no loop between.
fn straight_line(random: &mut Pcg32, operation: &str) -> String {
    let table = pick(random, &["emptied(1e6)", "table.create(1e6, 1)"]);
    let lines = format!("{operation}\n").repeat(pick(random, &[2_000, 20_000]));
    format!(
        "local a, b, digits, t, x = ('a'):rep($S) .. 'a', ('a'):rep($S) .. 'b', ('0'):rep($S), {table}
        always(function() local a, b, digits, t = a, b, digits, t\n{lines}end)"
    )
}

/// Tries a function with many lists of arguments, and repeats for ever each list that it accepts.
fn calls(random: &mut Pcg32, function: &str) -> String {
    let mut values = Vec::new();
    for (kind, count) in [
        (STRINGS, 4),
        (TABLES, 2),
        (BUFFERS, 1),
        (NUMBERS, 5),
        (OTHERS, 4),
    ] {
        for _ in 0..count {
            values.push(pick(random, kind));
        }
    }
    // The first argument is of the library's own type.
    let first = match function.split('.').next() {
        Some("string" | "utf8") => 0..4,
        Some("table") => 4..6,
        Some("buffer") => 6..7,
        _ => 0..values.len(),
    };
    let mut lists = String::new();
    for _ in 0..300 {
        let mut places = vec![first.start + random.next_u32() as usize % first.len()];
        for _ in 0..random.next_u32() % 5 {
            places.push(random.next_u32() as usize % values.len());
        }
        lists += &format!(
            "{{ {} }}, ",
            Vec::from_iter(places.iter().map(|at| (at + 1).to_string())).join(", ")
        );
    }
    let callee = match function.split_once(':') {
        Some((handle, method)) => {
            let handle = match handle {
                "inventory" => "character.inventory",
                "player" | "vehicle" | "character" => handle,
                _ => "player",
            };
            format!("function(...) return {handle}:{method}(...) end")
        }
        None => function.into(),
    };
    let makers = Vec::from_iter(
        values
            .iter()
            .map(|value| format!("function() return {value} end")),
    )
    .join(",\n");
    format!(
        "local makers, values, lists, at = {{ {makers} }}, {{}}, {{ {lists} }}, 0
        for i, make in makers do values[i] = make() end
        local f = {callee}
        always(function()
          if not player then
            player = Players.all()[1]
            vehicle, character = player.vehicle, player.character
            for i = 13, #makers do values[i] = makers[i]() end
          end
          for _ = 1, 10 do
            at = at % #lists + 1
            local arguments = fill(#lists[at], function(i) return values[lists[at][i]] end)
            while pcall(f, table.unpack(arguments)) do end
          end
        end)"
    )
}

impl Costly {
    /// Starts a match with the script, the mod `bystander` and eight cars. A script may be refused
    /// as it loads.
    pub fn start(&self) -> Result<Match, modloom::Diagnostics> {
        let mut library = Library::new()
            .with_mod(package("ground", "maps/field.json", MAP))
            .with_mod(package("bystander", "main.lua", BYSTANDER));
        for copy in 0..self.copies {
            let name = if copy == 0 {
                "bad".into()
            } else {
                format!("bad{copy}")
            };
            library = library.with_mod(package(&name, "main.lua", &self.script));
        }
        let setup = Setup::new("field").log_events();
        let setup = if self.is_playtest {
            setup.rewindable()
        } else {
            setup
        };
        let mut game = setup.start(&mut library)?;
        for number in 0..8 {
            let player = game.join("driver", &format!("key {number}"));
            game.set_input(
                player,
                modloom::world::Controls {
                    forward: 0.3,
                    right: 0.5,
                    ..Default::default()
                },
            )
            .unwrap();
        }
        Ok(game)
    }
}
