//! The importer and the bots on real MTA maps, which are not part of the project.
//!
//! `MODLOOM_MAPS` names a folder whose `mta` holds the resources and a `census.json` of what is in
//! each.

use std::path::PathBuf;

use serde_json::Value;

use crate::support::Folder;

fn census() -> Vec<(String, PathBuf, Value)> {
    let maps =
        PathBuf::from(std::env::var_os("MODLOOM_MAPS").expect("MODLOOM_MAPS names the real maps"))
            .join("mta");
    let census: serde_json::Map<String, Value> =
        serde_json::from_slice(&std::fs::read(maps.join("census.json")).unwrap()).unwrap();
    census
        .into_iter()
        .map(|(name, counts)| {
            (
                name.clone(),
                maps.join(name).canonicalize().unwrap(),
                counts,
            )
        })
        .collect()
}

/// A folder with the map imported as `track`, and the importer's log.
fn import(resource: &std::path::Path) -> (Folder, String) {
    let folder = Folder::new();
    let log = folder
        .run(&["import", resource.to_str().unwrap(), "--out", "mods/track"])
        .ok()
        .err;
    (folder, log)
}

#[test]
#[ignore = "needs the real maps that MODLOOM_MAPS names"]
fn every_mta_map_imports_passes_check_and_agrees_with_the_census() {
    let census = census();
    assert_eq!(census.len(), 109);
    for (name, resource, counts) in census {
        let (folder, log) = import(&resource);
        assert_eq!(
            folder.run(&["check"]).ok().out,
            "0 errors, 0 warnings\n",
            "{name}"
        );
        folder.run(&["bake", "track", "--out", "baked"]).ok();
        let (baked, render) = (
            folder.json("baked/authoritative.json"),
            folder.json("baked/render.json"),
        );
        let length = |array: &Value| array.as_array().unwrap().len();
        let skipped = |tag: &str| log.matches(&format!("this `<{tag}>` was skipped")).count();

        assert_eq!(length(&baked["checkpoints"]), counts["route"], "{name}");
        assert_eq!(
            length(&baked["checkpoints"]) + skipped("checkpoint"),
            counts["checkpoints"],
            "{name}"
        );
        assert_eq!(
            length(&baked["spawnPoints"]) + skipped("spawnpoint"),
            counts["spawnPoints"],
            "{name}"
        );
        assert_eq!(
            length(&baked["markers"]) + skipped("marker"),
            counts["markers"],
            "{name}"
        );
        // One of the objects is the generated road.
        assert_eq!(
            length(&render["objects"]) - 1 + skipped("object"),
            counts["objects"],
            "{name}"
        );
        let mut pickups = serde_json::Map::new();
        for pickup in baked["racePickups"].as_array().unwrap() {
            let kind = pickup["pickupType"]
                .as_str()
                .unwrap()
                .replace("track_", "")
                .replace('_', "");
            pickups.insert(
                kind.clone(),
                (pickups.get(&kind).and_then(Value::as_u64).unwrap_or(0) + 1).into(),
            );
        }
        assert_eq!(Value::Object(pickups), counts["pickups"], "{name}");
    }
}

#[test]
#[ignore = "needs the real maps that MODLOOM_MAPS names"]
fn a_bot_finishes_most_stock_mta_races() {
    let races: Vec<_> = census()
        .into_iter()
        .filter(|(name, _, counts)| name.starts_with("stock/") && counts["checkpoints"] != 0)
        .collect();
    let finishes = |resource| {
        import(resource)
            .0
            .run(&["run", "track", "--bots", "1", "--json"])
            .ok()
            .json()["events"]["race:finished"]
            == 1
    };
    let unfinished: Vec<&str> = races
        .iter()
        .filter(|(_, resource, _)| !finishes(resource))
        .map(|(name, ..)| &**name)
        .collect();
    println!(
        "a bot finished {} of {}, and not {unfinished:?}",
        races.len() - unfinished.len(),
        races.len()
    );
    assert_eq!(races.len(), 57);
    assert!(races.len() - unfinished.len() >= 52, "{unfinished:?}");
}
