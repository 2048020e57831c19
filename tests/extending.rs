//! The extension points off the happy path. `examples/garden` has the tests of a whole game that is
//! built on them.

use std::panic::{AssertUnwindSafe, catch_unwind};

use modloom::lua::{Call, Json, LuaResult, Seconds, lua_api, lua_table};
use modloom::view::{Scene, Snapshot};
use modloom::world::{
    Command, CommandError, CustomCommand, Global, PlayerId, Sim, Stage, Tick, VehicleId, event,
};
use modloom::{Library, Match, Setup, Vec3};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::support::{assert_has, errors, field, library, package, start, state, step, with_field};

#[derive(Clone, Serialize)]
struct Counter(u32);

fn count(sim: &mut Sim) {
    let ticks = sim
        .entities()
        .get::<Counter>(Global)
        .map_or(0, |counter| counter.0);
    sim.entities_mut().insert(Global, Counter(ticks + 1));
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Crash;

impl CustomCommand for Crash {
    const NAME: &'static str = "crash";

    fn apply(&self, _: &mut Sim) -> Result<(), CommandError> {
        panic!("in the world")
    }
}

event! {
    /// A bell rang.
    struct Rang "bell:rang", cancellable: false { times "times": u32 }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Tune {
    notes: Vec<u8>,
}

lua_table! {
    /// How a bell is rung.
    struct Ringing {
        by "by": PlayerId,
        from "from": Option<Vec3>,
    }
}

lua_api!(
    /// Rings the bell.
    #[lua("Bell.ring", fuel = 1_000)]
    fn ring(
        call: &mut Call,
        tune: Json<Tune>,
        ringing: Ringing,
        _delay: Option<Seconds>,
    ) -> LuaResult<Ringing> {
        call.command(Command::emit(&Rang {
            times: tune.value.notes.len() as u32,
        }))?;
        Ok(ringing)
    }

    /// Returns the vehicle's id, twice.
    #[lua("vehicle:echo")]
    fn echo(_: &Call, vehicle: VehicleId) -> Vec<u32> {
        vec![vehicle.0; 2]
    }

    /// Panics.
    #[lua("Bell.crack")]
    fn crack(_: &Call) {
        panic!("cracked")
    }

    /// Panics while it changes the world.
    #[lua("Bell.fall")]
    fn fall(call: &mut Call) -> LuaResult {
        call.command(Command::custom(Crash))
    }
);

fn with_bell() -> Setup {
    Setup::new("field").plugin(|registry| {
        registry.lua(LUA_API).event::<Rang>().command::<Crash>();
    })
}

fn start_with_bell(mods: &[(&str, &[(&str, &str)])]) -> Match {
    let mut game = with_bell().start(&mut with_field(mods)).unwrap();
    game.join("a", "a");
    game
}

fn panic_of(action: impl FnOnce()) -> String {
    let panic = catch_unwind(AssertUnwindSafe(action)).unwrap_err();
    panic
        .downcast_ref::<String>()
        .cloned()
        .unwrap_or_else(|| panic.downcast_ref::<&str>().unwrap().to_string())
}

#[test]
fn a_component_must_be_registered_and_then_counts_in_the_hash_and_the_copy() {
    let counting = Setup::new("field").plugin(|registry| {
        registry.system(Stage::Damage, |sim, _| count(sim));
    });
    let mut forgetful = counting.start(&mut with_field(&[])).unwrap();
    assert_has(
        &panic_of(|| forgetful.step()),
        &["Counter` is not registered"],
    );

    let setup = counting.plugin(|registry| {
        registry.component::<Counter>();
    });
    let mut game = setup.start(&mut with_field(&[])).unwrap();
    step(&mut game, 3);
    let mut copy = game.world().clone();
    assert_eq!(copy.hash(), game.world().hash());
    count(&mut copy);
    assert_ne!(copy.hash(), game.world().hash());
    assert_eq!(game.world().entities().get::<Counter>(Global).unwrap().0, 3);
}

#[test]
fn a_declaration_checks_its_arguments_and_charges_its_fuel() {
    let script = "Events.on('bell:*', { times = 3 }, function(e) State.heard = e.name end)";
    let mut game = start_with_bell(&[("m", &[("main.lua", script)])]);
    let mut run = |code: &str| {
        let results = game.evaluate(
            "m",
            &format!("local player = Players.all()[1] return {code}"),
        );
        results.map_or_else(
            |error| error,
            |results| results[0].to_readable().to_string(),
        )
    };
    let rung = run("Bell.ring({ notes = { 1, 2, 3 } }, { by = player, from = { 1, 2, 3 } })");
    assert_eq!(rung, r#"{"by":"player 1","from":{"x":1,"y":2,"z":3}}"#);
    assert_eq!(run("player.vehicle:echo()"), "[1,1]");
    let mistakes = [
        ("Bell.ring()", "Bell.ring: expected a table, found nil"),
        ("Bell.ring({ note = {} })", "did you mean `notes`?"),
        (
            "Bell.ring({ notes = { 1 } }, { by = 1 })",
            "expected a player for `by`, found 1",
        ),
        (
            "Bell.ring({ notes = { 1 } }, { by = player, form = 1 })",
            "did you mean `from`?",
        ),
        (
            "Bell.ring({ notes = { 1 } }, { by = player }, -1)",
            "the time in seconds",
        ),
        (
            "player.vehicle.echo()",
            "vehicle:echo: expected a vehicle to call it on; write `:` for `.`",
        ),
        ("player.vehicle:ecko()", "did you mean `echo`?"),
        ("Bell.rign()", "did you mean `ring`?"),
        ("Events.on('bell:rung', print)", "did you mean `bell:rang`?"),
        (
            "Events.on('bell:rang', { time = 1 }, print)",
            "did you mean `times`?",
        ),
    ];
    for (code, error) in mistakes {
        assert_has(&run(code), &[error]);
    }
    assert_eq!(state(&game, "m"), json!({ "heard": "bell:rang" }));
    let console = game
        .usage()
        .into_iter()
        .flat_map(|usage| usage.handlers)
        .find(|used| used.label == "console");
    assert!(console.unwrap().fuel > 6_000);
}

#[test]
fn no_mod_can_pass_for_the_host() {
    let faults = with_bell()
        .start(&mut with_field(&[("bell", &[])]))
        .err()
        .unwrap();
    assert_has(
        &faults.summary(),
        &["bell/mod.json:1", "the game's own events begin with that"],
    );
    let unregistered = start(&[]).emit(&Rang { times: 1 }).unwrap_err();
    assert_has(
        &unregistered.to_string(),
        &["unknown event `bell:rang`", "Registry::event"],
    );
}

#[test]
fn a_panic_in_a_callback_retires_that_vm_alone_and_pcall_cannot_catch_it() {
    let cracker = "State.ticks = 0
        Mods.export('crack', function() Bell.crack() end)
        Events.on('game:tick', function()
          State.ticks += 1
          pcall(coroutine.wrap(function() table.sort({ 1, 2 }, function() Bell.crack() end) end))
          State.went_on = true
        end)";
    let bystander = "State.ticks = 0 Events.on('game:tick', function() State.ticks += 1 end)";
    let mut game = start_with_bell(&[
        ("m", &[("main.lua", cracker)]),
        ("other", &[("main.lua", bystander)]),
    ]);
    step(&mut game, 5);
    assert_has(
        &errors(&mut game).join("\n"),
        &[
            "m/main.lua:5",
            "a native function panicked in this call: cracked",
        ],
    );
    assert_eq!(
        (state(&game, "m"), state(&game, "other")),
        (json!({ "ticks": 1 }), json!({ "ticks": 5 }))
    );
    let suspended = |game: &Match| -> Vec<String> {
        game.usage()
            .iter()
            .filter(|usage| usage.suspended)
            .map(|usage| usage.package.to_string())
            .collect()
    };
    assert_eq!(suspended(&game), ["m"]);

    // A reload gives the mod a new VM. Through another mod's call, it is the VM with the panic that
    // is retired.
    let caller = [
        (
            "mod.json",
            r#"{ "name": "other", "depends": { "m": "*" } }"#,
        ),
        ("main.lua", bystander),
    ];
    let exporter = "Mods.export('crack', function() Bell.crack() end)";
    game.reload(&mut with_field(&[
        ("m", &[("main.lua", exporter)]),
        ("other", &caller),
    ]))
    .unwrap();
    assert_eq!(suspended(&game), [""; 0]);
    assert_has(
        &game
            .evaluate("other", "pcall(Mods.call, 'm', 'crack')")
            .unwrap_err(),
        &["panicked", "cracked"],
    );
    assert_eq!(suspended(&game), ["m"]);

    let at_top_level =
        with_bell().start(&mut with_field(&[("m", &[("main.lua", "\nBell.crack()")])]));
    assert_has(
        &at_top_level.err().unwrap().summary(),
        &["m/main.lua:2", "cracked"],
    );
}

#[test]
fn a_panic_that_leaves_the_world_half_changed_reaches_the_host_once_lua_has_been_left() {
    let mut game = start_with_bell(&[
        (
            "m",
            &[(
                "main.lua",
                "Events.on('game:tick', function() pcall(Bell.fall) end)",
            )],
        ),
        (
            "n",
            &[(
                "main.lua",
                "Events.on('game:tick', function() State.ran = true end)",
            )],
        ),
    ]);
    assert_eq!(panic_of(|| game.step()), "in the world");
    assert_eq!(state(&game, "n")["ran"], json!(null));
    // The thread's meter has been left in order.
    drop(game);
    assert_eq!(
        start(&[]).evaluate("ground", "1 + 1").unwrap(),
        [2.0.into()]
    );
}

#[test]
fn an_element_of_the_host_reaches_scripts_and_clients_and_goes_with_a_rollback() {
    let mut game = start(&[("m", &[("main.lua", "")])]);
    let mut scene = Scene::new(&game, 1);
    let before = game.world().clone();
    game.add_element(json!({ "id": "flag", "kind": "marker", "position": [1, 2, 3] }))
        .unwrap();
    game.evaluate(
        "m",
        "Map.add { id = 'post', kind = 'marker', position = { 4, 5, 6 } }",
    )
    .unwrap();
    let markers = |game: &mut Match| {
        game.evaluate("m", "table.concat(Map.list('marker'), ' ')")
            .unwrap()[0]
            .to_string()
    };
    assert_eq!(markers(&mut game), "flag post");
    assert_eq!(
        game.evaluate("m", "Map.get('flag').position.y").unwrap(),
        [2.0.into()]
    );
    let changes = scene.changes(&game).unwrap();
    let indices: Vec<u32> = changes.added.iter().map(|element| element.index).collect();
    assert_eq!(
        changes
            .added
            .iter()
            .map(|element| element.id)
            .collect::<Vec<_>>(),
        ["flag", "post"]
    );

    // Both outlive a reload of the map.
    let moved = field(&[r#"{ "id": "new", "kind": "marker", "position": [9, 9, 9] }"#]);
    let mut edited = library(&[
        ("m", &[("main.lua", "")]),
        ("ground", &[("maps/field.json", &moved)]),
    ]);
    let with_both = game.world().clone();
    game.set_world(before);
    assert_eq!(markers(&mut game), "");
    assert_eq!(scene.changes(&game).unwrap().removed, indices);
    game.set_world(with_both);
    game.reload(&mut edited).unwrap();
    assert_eq!(markers(&mut game), "new flag post");

    let typo = game
        .add_element(json!({ "id": "x", "kind": "marker", "positon": [0, 0, 0] }))
        .unwrap_err();
    assert_has(&typo.summary(), &["did you mean `position`?"]);
    let taken = game
        .add_element(json!({ "id": "flag", "kind": "marker", "position": [0, 0, 0] }))
        .unwrap_err();
    assert_has(&taken.summary(), &["the id `flag` is in use"]);
}

#[test]
fn a_snapshot_reads_back_in_plain_units() {
    let mut game = start(&[]);
    let player = game.join("a", "a");
    game.evaluate(
        "ground",
        "Players.all()[1].vehicle:setRotation { 20, 130, -40 }",
    )
    .unwrap();
    step(&mut game, 2);
    let scene = Scene::new(&game, 1);
    let (snapshot, own) = Snapshot::decode(
        &scene
            .snapshot(&game)
            .encode(&scene.own(&game, Some(player))),
    )
    .unwrap();
    let vehicle = game.world().vehicle_of(player).unwrap();
    let seen = &snapshot.vehicles.0[0];
    assert_eq!(
        (Tick(snapshot.tick), own.vehicle),
        (Tick(2), Some(vehicle.id.0))
    );
    assert!(seen.position.to_vec3().distance(vehicle.pose.translation) < 0.004);
    assert!(seen.rotation.to_quat().angle_between(vehicle.pose.rotation) < 0.002);
}

#[test]
fn the_defaults_are_data_that_a_mod_can_patch_and_an_empty_library_lacks() {
    let data = r#"{ "patch": { "defaults": { "game": { "body": "dog", "rescueCommand": "unstick" } } },
        "icons": { "coin": { "path": "M30 30h40v40H30z" } } }"#;
    let mut game = start(&[("m", &[("data/d.json", data)])]);
    let spawned = game
        .evaluate("m", "Characters.spawn { position = { 9, 0, 0 } }.body")
        .unwrap();
    assert_eq!(spawned, ["dog".into()]);
    let scene = Scene::new(&game, 1).to_json(&game);
    assert_eq!(
        (&scene["rescueCommand"], &scene["icons"][0]["id"]),
        (&json!("unstick"), &json!("coin"))
    );

    let mut bare = Library::empty().with_mod(package("m", &[("maps/void.json", "{}")]));
    let mut game = Setup::new("").start(&mut bare).unwrap();
    let refusal = game
        .evaluate("m", "Characters.spawn { position = { 9, 0, 0 } }")
        .unwrap_err();
    assert_has(&refusal, &["the game has no default one"]);
    assert_eq!(
        game.evaluate("m", "Gametype.id(), next(Data.all('icons'))")
            .unwrap(),
        ["default".into(), ().into()]
    );
}
