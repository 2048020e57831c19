//! The host's components, kinds and effects, as the elements and bodies that have them come and go.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use modloom::content::{
    Definition, Definitions, Draft, Kind, Problem, Shape, Touchers, field_within,
};
use modloom::lua::{Call, Json, LuaResult, lua_api, lua_table};
use modloom::world::{
    Behavior, Command, CommandError, CustomCommand, EffectType, ElementIndex, Entity, Event,
    Global, PlayerId, Sim, Stage, event,
};
use modloom::{Match, Recording, Registry, Setup};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::support::{Folder, assert_has, errors, eventually, field, library, step};

#[derive(Clone, Debug, PartialEq, Serialize)]
struct Mark(u32);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
struct Post {
    #[serde(default)]
    rotten: bool,
    sign: Option<Visual>,
}

/// These two have the names of built-in types.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
struct Visual {
    letters: u8,
}

lua_table! {
    /// How a post is planted.
    struct SpawnOptions {
        depth "depth": f64,
    }
}

impl Kind for Post {
    type Keys = Self;
    const NAME: &'static str = "post";
    const ARRAY: &'static str = "posts";

    fn bake(keys: &Self, draft: &mut Draft<'_>) -> Result<Self, Problem> {
        assert!(!keys.rotten, "the post is rotten");
        draft.set_trigger(Shape::Box, Touchers::Characters)?;
        Ok(keys.clone())
    }
}

impl Behavior for Post {
    fn prepare(&self, sim: &mut Sim, element: ElementIndex) {
        sim.entities_mut().insert(element, Mark(1));
    }
}

/// An effect that removes the element `loot`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
struct Sweep {
    amount: u32,
    item: Option<String>,
}

impl EffectType for Sweep {
    const NAME: &'static str = "sweep";

    fn check(&self, definitions: &Definitions) -> Result<(), Problem> {
        if let Some(item) = &self.item {
            definitions.item(item)?;
        }
        field_within("amount", self.amount.into(), 0.0..=5.0)
    }

    fn apply(&self, sim: &mut Sim, _: Entity) -> Result<(), CommandError> {
        sim.apply(Command::RemoveElement("loot".into()))?;
        Ok(())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
struct Wood {
    weight: f64,
    brand: Option<Visual>,
}

impl Definition for Wood {
    const KEY: &'static str = "woods";
    const NOUN: &'static str = "wood";

    fn check(&self, _: &Definitions) -> Result<(), Problem> {
        field_within("weight", self.weight, 1.0..=9.0)
    }
}

/// A command that counts the players.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Census(PlayerId);

impl CustomCommand for Census {
    const NAME: &'static str = "census";

    fn apply(&self, sim: &mut Sim) -> Result<(), CommandError> {
        let is_there = sim.entities().contains(self.0);
        sim.entities_mut().insert(Global, Mark(is_there.into()));
        Ok(())
    }
}

lua_api!(
    /// Sends the player away.
    #[lua("player:dismiss")]
    fn dismiss(call: &mut Call, player: PlayerId) -> LuaResult {
        call.command(Command::Leave(player))
    }

    /// Returns the letters and the depth together.
    #[lua("Host.plant")]
    fn plant(_: &Call, sign: Json<Visual>, options: SpawnOptions) -> f64 {
        f64::from(sign.value.letters) + options.depth
    }

    /// Notes whether the first player is still there.
    #[lua("Host.census")]
    fn census(call: &mut Call) -> LuaResult {
        call.command(Command::custom(Census(PlayerId(1))))
    }
);

fn setup() -> Setup {
    Setup::new("field").plugin(|registry| {
        registry.component::<Mark>();
        registry.element_kind::<Post>();
        registry.effect::<Sweep>();
        registry.definitions::<Wood>();
        registry.command::<Census>();
        registry.lua(LUA_API);
    })
}

const DATA: &str = r#"{
    "items": { "broom": { "effects": [{ "type": "sweep", "amount": 1, "item": "broom" }] } },
    "racePickupTypes": { "brush": { "effects": [{ "type": "sweep", "amount": 1 }] } }
}"#;

/// Returns a mod with a map. Players start on foot, unless the map has a race pickup.
fn mods(elements: &[&str], data: &str, script: &str) -> modloom::Library {
    let mut map = field(elements);
    if !map.contains("race_pickup") {
        map = map.replace(r#", "vehicleId": "sedan""#, "");
    }
    let files = [
        ("maps/field.json", map.as_str()),
        ("data/things.json", data),
        ("main.lua", script),
    ];
    library(&[("ground", &files)])
}

fn start(elements: &[&str], script: &str) -> Match {
    let started = setup().start(&mut mods(elements, DATA, script));
    started.unwrap_or_else(|faults| panic!("{faults}"))
}

fn faults(elements: &[&str], data: &str) -> String {
    let started = setup().start(&mut mods(elements, data, ""));
    started.err().unwrap().summary()
}

fn marks(world: &Sim) -> usize {
    world.entities().query::<&Mark>().iter().count()
}

const POST: &str = r#"{ "id": "post", "kind": "post", "position": [9, 0, 9] }"#;

#[test]
fn a_removed_element_loses_its_components_and_takes_no_more() {
    let mut game = start(&[POST], "");
    game.add_element(json!({ "id": "added", "kind": "post", "position": [5, 0, 5] }))
        .unwrap();
    assert_eq!(marks(game.world()), 2);
    let mut world = game.world().clone();
    for id in ["post", "added"] {
        let index = world.element(id).unwrap();
        world.apply(Command::RemoveElement(id.into())).unwrap();
        world.entities_mut().insert(index, Mark(2));
    }
    assert_eq!(marks(&world), 0);

    // An element that comes back, or that gets a free index, is prepared afresh.
    game.set_world(world);
    game.apply(Command::ResetElements(vec!["post".into()]))
        .unwrap();
    game.add_element(json!({ "id": "next", "kind": "post", "position": [5, 0, 5] }))
        .unwrap();
    assert_eq!(marks(game.world()), 2);
}

#[test]
fn a_character_keeps_its_components_when_it_respawns() {
    let mut game = start(&[], "");
    let player = game.join("a", "a");
    let character = game.world().player(player).unwrap().character.unwrap();
    let mut world = game.world().clone();
    world.entities_mut().insert(character, Mark(5));
    world
        .apply(Command::SetHealth(Entity::Character(character), 0.0))
        .unwrap();
    let mut has_died = false;
    for _ in 0..600 {
        world.step(&mut ());
        has_died |= world.character(character).unwrap().health <= 0.0;
    }
    assert!(has_died && world.character(character).unwrap().health > 0.0);
    assert_eq!(world.entities().get(character), Some(&Mark(5)));
}

#[test]
fn an_element_of_a_new_kind_keeps_nothing_of_the_old_one() {
    let door = r#"{ "id": "it", "kind": "door", "position": [9, 1, 9], "open": true }"#;
    let pickup = r#"{ "id": "gift", "kind": "race_pickup", "pickupType": "nitro", "respawn": "never", "position": [0, 1, 0], "scale": [9, 9, 9] }"#;
    let mut game = start(&[door, pickup], "");
    game.join("a", "a");
    step(&mut game, 400);
    let gift = game.world().element("gift").unwrap();
    assert!(!game.world().is_present(gift, None));

    let pad = r#"{ "id": "it", "kind": "marker", "position": [9, 1, 9] }"#;
    let post = r#"{ "id": "gift", "kind": "post", "position": [0, 1, 0] }"#;
    game.reload(&mut mods(&[pad, post], DATA, "")).unwrap();
    let world = game.world();
    let position = world.element_pose(world.element("it").unwrap()).translation;
    assert_eq!(position.to_array(), [9.0, 1.0, 9.0]);
    assert!(world.is_present(gift, None));
}

#[test]
fn an_amount_that_a_pickup_gives_its_effect_is_checked() {
    let item = |count: f64| {
        json!({ "id": "i", "kind": "item", "classname": "broom", "position": [0, 0, 0], "count": count })
            .to_string()
    };
    assert_has(
        &faults(&[&item(50.0)], DATA),
        &["field.json", "0 to 5", "50"],
    );
    assert_has(&faults(&[&item(1.5)], DATA), &["field.json", "1.5"]);
    let pickup = r#"{ "id": "p", "kind": "race_pickup", "pickupType": "brush", "position": [0, 0, 0], "effect": { "amount": 7 } }"#;
    assert_has(&faults(&[pickup], DATA), &["field.json", "0 to 5"]);
    start(&[&item(5.0)], "");
}

#[test]
fn the_hosts_checks_see_every_definition_and_report_every_fault() {
    let data = r#"{
        "woods": { "oak": { "weight": 20 }, "ash": { "weight": "heavy" } },
        "items": { "broom": { "effects": [{ "type": "sweep", "amount": 1, "item": "brom" }] } }
    }"#;
    let started = setup().start(&mut mods(&[], data, ""));
    let found: Vec<String> = started
        .err()
        .unwrap()
        .iter()
        .map(|fault| fault.message.clone())
        .collect();
    assert_eq!(found.len(), 3, "{found:?}");
    assert_has(
        &found.join("\n"),
        &["heavy", "1 to 9", "unknown item `brom`"],
    );
}

#[test]
fn an_effect_may_remove_its_own_pickup() {
    let mut game = start(&[], "");
    game.join("a", "a");
    let code = "Map.add { id = 'loot', kind = 'item', classname = 'broom', position = Players.all()[1].character.position }";
    game.evaluate("ground", code).unwrap();
    step(&mut game, 3);
    assert_eq!(game.world().element("loot"), None);

    // The next element gets its index, and none of its cooldown.
    game.add_element(json!({ "id": "next", "kind": "post", "position": [5, 0, 5] }))
        .unwrap();
    let next = game.world().element("next").unwrap();
    assert!(game.world().is_present(next, None));
    step(&mut game, 60);
}

#[test]
fn a_player_who_is_sent_away_in_a_timer_goes_at_the_same_point_in_a_replay() {
    let script = "
        Events.on('player:joined', function(e)
            Timer.after(0.01, function() e.player:dismiss() end)
        end)
        Events.on('player:left', function() end)
        Events.on('game:tick', function() Host.census() end)";
    let mut game = setup()
        .log_ticks()
        .start(&mut mods(&[], DATA, script))
        .unwrap();
    game.step();
    let mut world = game.world().clone();
    game.join("a", "a");
    for _ in 0..3 {
        game.step();
        game.take_logs().pop().unwrap().replay(&mut world, |_| {});
        assert_eq!(world.hash(), game.world().hash());
    }
    assert_eq!(world.player_count(), 0);
}

#[test]
fn a_rerun_bakes_an_element_of_the_host_again() {
    let script = "Events.on('player:joined', function() Events.emit('ground:saw', { x = Map.get('added').position.x }) end)";
    let folder = Folder::new();
    let path = folder.path("added.mlrec");
    let mut game = setup()
        .record()
        .start(&mut mods(&[], DATA, script))
        .unwrap();
    game.record_to(&path).unwrap();
    game.add_element(json!({ "id": "added", "kind": "post", "position": [5, 0, 5] }))
        .unwrap();
    game.join("a", "a");
    step(&mut game, 5);
    assert_eq!(errors(&mut game), [""; 0]);
    game.stop_recording().unwrap();

    let recording = Recording::open(&path).unwrap();
    recording.verify_with(&setup()).unwrap();
    let difference = recording.against(setup(), &mut mods(&[], DATA, script));
    assert!(difference.unwrap().is_none());
}

#[test]
fn a_system_cannot_deliver_an_event_past_the_log() {
    let meddling = setup().plugin(|registry| {
        registry.system(Stage::Damage, |sim, hooks| {
            hooks.handle(sim, &Event::RoundStarted { round: 9 });
        });
    });
    let mut game = meddling.start(&mut mods(&[], DATA, "")).unwrap();
    let panic = catch_unwind(AssertUnwindSafe(|| game.step())).unwrap_err();
    assert_has(panic.downcast_ref::<&str>().unwrap(), &["`Sim::ask`"]);
}

#[test]
fn a_component_that_is_never_used_leaves_the_hash_alone() {
    let mut registry = Registry::default();
    let plain = Sim::new(Arc::new(registry.clone()), 1);
    registry.component::<Mark>();
    assert_eq!(Sim::new(Arc::new(registry), 1).hash(), plain.hash());
}

#[test]
fn watching_goes_on_after_a_kind_has_panicked_in_a_reload() {
    let folder = Folder::new();
    folder.add_mod("ground", &[("maps/field.json", &field(&[POST]))]);
    let mut game = setup().start(&mut folder.library()).unwrap();
    game.watch(folder.library()).unwrap();

    let rotten = POST.replace("\"kind\"", "\"rotten\": true, \"kind\"");
    folder.write("mods/ground/maps/field.json", field(&[&rotten]));
    eventually(|| {
        game.step();
        let notices = format!("{:?}", game.take_notices());
        notices.contains("the post is rotten").then_some(())
    });
    folder.write("mods/ground/maps/field.json", field(&[]));
    eventually(|| {
        game.step();
        game.world().element("post").is_none().then_some(())
    });
}

#[test]
fn a_key_that_a_nested_struct_lacks_is_an_error() {
    let post = |sign: &str| POST.replace("\"kind\"", &format!("\"sign\": {sign}, \"kind\""));
    let typo = faults(&[&post(r#"{ "letters": 1, "leters": 2 }"#)], DATA);
    assert_has(&typo, &["field.json:4:43: unknown key `leters`"]);
    assert_has(
        &faults(&[&post(r#"{ "letters": 300 }"#)], DATA),
        &["from 0 to 255"],
    );
    assert_has(
        &faults(&[&post(r#"{ "letters": 2.0 }"#)], DATA),
        &["without a decimal point"],
    );
    let data = r#"{ "woods": { "oak": { "weight": 2, "brand": { "letters": 1, "x": 1 } } } }"#;
    assert_has(&faults(&[], data), &["things.json:1:61: unknown key `x`"]);

    let mut game = start(&[], "");
    let called = game.evaluate(
        "ground",
        "Host.plant({ letters = 1, x = 1 }, { depth = 1 })",
    );
    assert_has(&called.unwrap_err(), &["unknown key `x`"]);
}

#[test]
fn the_editors_files_allow_partial_definitions_and_keep_names_apart() {
    let schemas = setup().schemas();
    let (_, text) = schemas
        .iter()
        .find(|(name, _)| name.contains("data"))
        .unwrap();
    let schema: serde_json::Value = serde_json::from_str(text).unwrap();
    for key in ["weight", "letters"] {
        let mut definitions = schema["definitions"].as_object().unwrap().values();
        let own = definitions.find(|definition| definition["properties"][key].is_object());
        assert_eq!(own.unwrap().get("required"), None, "{key}");
    }

    let types = format!("{:?}", setup().lua_definitions());
    assert_has(
        &types,
        &[
            "@param options SpawnOptions2",
            "@class SpawnOptions2",
            "@class SpawnOptions\\n",
        ],
    );
    assert!(!types.contains("@param sign Visual\\n"));
}

#[test]
fn a_reload_says_when_it_removes_an_added_element() {
    let mut game = start(&[], "");
    game.add_element(
        json!({ "id": "loot", "kind": "item", "classname": "broom", "position": [9, 0, 9] }),
    )
    .unwrap();
    game.reload(&mut mods(&[], "{}", "")).unwrap();
    assert_eq!(game.world().element("loot"), None);
    let notices = format!("{:?}", game.take_notices());
    assert_has(
        &notices,
        &["`loot`, which was added during play, is removed: unknown item"],
    );
}

#[test]
fn a_snapshot_between_two_ticks_does_not_repeat_what_it_holds() {
    let mut game = setup().log_ticks().start(&mut mods(&[], DATA, "")).unwrap();
    let mut snapshots = vec![game.world().clone()];
    for name in ["a", "b"] {
        game.join(name, name);
        snapshots.push(game.world().clone());
    }
    // The match goes on from one of them, and its log still fits the earlier one.
    snapshots.pop();
    game.set_world(snapshots[1].clone());
    game.join("c", "c");
    game.step();
    let log = game.take_logs().pop().unwrap();
    for mut world in snapshots {
        log.replay(&mut world, |_| {});
        assert_eq!(
            (world.player_count(), world.hash()),
            (2, game.world().hash())
        );
    }
}

#[test]
fn an_event_that_is_not_registered_panics_at_once() {
    event! {
        /// Nobody has registered this event.
        struct Stray "stray:seen", cancellable: false { times "times": u32 }
    }
    let mut world = start(&[], "").world().clone();
    let panic = catch_unwind(AssertUnwindSafe(|| world.emit(Stray { times: 1 }))).unwrap_err();
    assert_has(
        panic.downcast_ref::<String>().unwrap(),
        &["`stray:seen` is not registered"],
    );
}
