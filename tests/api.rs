//! The whole Lua API, called with random arguments.

use modloom::{Budget, Recording, Setup, tools};

use crate::support::{Folder, library, state};

const CALLER: &str = r#"
local api = require("api")
State.worked, State.failed = {}, {}
function storm(names)
  local made, owners, values = pcall(api.pool)
  for _ = 1, made and 1200 or 0 do
    local name, arguments = names[math.random(#names)], {}
    for at = 1, 4 do
      -- The first values of the pool are those that most often fit.
      arguments[at] = values[math.random(math.random(2) == 1 and 28 or #values + 3)]
    end
    local tally = pcall(api.member(name, owners), table.unpack(arguments, 1, math.random(0, 4))) and State.worked or State.failed
    tally[name] = true
  end
end
"#;

#[test]
fn no_arguments_make_the_runtime_panic_or_the_world_unsound() {
    let (names, folder) = (tools::api_names().0, Folder::new());
    let (call, mut worked) = (
        format!("storm {{ '{}' }}", names.join("', '")),
        std::collections::BTreeSet::new(),
    );
    for seed in 0..6 {
        let mut mods = library(&[(
            "m",
            &[
                ("main.lua", CALLER),
                ("api.lua", include_str!("fixtures/api.lua")),
            ],
        )]);
        let mut game = Setup::new("town")
            .seed(seed)
            .budget(Budget::with_fuel(4_000_000))
            .record()
            .start(&mut mods)
            .unwrap();
        game.add_bot();
        for _ in 0..40 {
            game.evaluate("m", &call).unwrap();
            (0..3).for_each(|_| game.step());
            let world = game.world();
            let places = world
                .vehicles()
                .map(|it| it.pose.translation)
                .chain(world.characters().map(|it| world.character_position(it)));
            assert!(
                places.into_iter().all(|place| place.is_finite()),
                "seed {seed}"
            );
        }
        game.record_to(&folder.path("a.mlrec"))
            .and_then(|()| game.stop_recording())
            .unwrap();
        assert_eq!(
            Recording::open(&folder.path("a.mlrec")).unwrap().verify(),
            Ok(game.world().hash()),
            "seed {seed}"
        );
        worked.extend(
            state(&game, "m")["worked"]
                .as_object()
                .unwrap()
                .keys()
                .cloned(),
        );
    }
    let never: Vec<&String> = names
        .iter()
        .filter(|name| !worked.contains(*name))
        .collect();
    assert!(
        worked.len() * 10 > names.len() * 9,
        "of {} members, these never worked: {never:?}",
        names.len()
    );
}
