//! The MTA importer, on small maps of our own. `real_maps.rs` runs it on real ones.

use serde_json::{Value, json};

use crate::support::{Folder, assert_has, encodings, zip};

pub const MAP: &str = r##"<?xml version="1.0" encoding="UTF-16"?>
<map edf:definitions="race,editor_main">
  <spawnpoint id="grid (1)" posX="1" posY="2" posZ="3" rotation="10" rotZ="50" vehicle="522"/>
  <spawnpoint id="grid (1)" posX="5" posY="2" posZ="3" vehicle="425&#xA;,,"/>
  <checkpoint id="b" nextid="false" type="corona" size="2" vehicle="411" posX="0" posY="200" posZ="8"/>
  <checkpoint id="a" nextid="b" color="#ff000099" posX="0" posY="100" posZ="3"></checkpoint>
  <checkpoint id="stray" nextid="b" posX="50" posY="50" posZ="3"/>
  <racepickup id="é & co" type="nitro" vehicle="411" respawn="2500" posX="0" posY="50" posZ="3"/>
  <racepickup type="weapon" respawn="10" posX="0" posY="60" posZ="3"/>
  <racepickup id="lost" type="repair" posX="-2e37" posY="0" posZ="0"/>
  <pickup id="on foot" posX="0" posY="0" posZ="0"/>
  <object id="o" model="1337" posX="0" posY="0" posZ="0" rotX="10" rotY="20" rotZ="30"/>
  <vehicle id="v" model="400" posX="30" posY="0" posZ="3" rotX="0" rotY="90" rotZ="0"/>
  <marker id="m" type="ring" size="3" posX="0" posY="0" posZ="0"/>
</map>"##;

const META: &str = r##"<meta><info name="Tom & Jerry" author="A &amp; B"/><map src="Track [1].MAP"/><script src="s.lua"/>
  <settings><setting name="#duration" value="[ 90 ]"/><setting name="#ghostmode" value='[ &quot;true&quot; ]'/></settings></meta>"##;

/// Imports `source`, checks the result, and gives the log and the baked descriptors.
fn import(folder: &Folder, source: &str) -> (String, Value) {
    let log = folder
        .run(&["import", source, "--out", "mods/track", "--force"])
        .ok()
        .err;
    folder.run(&["check"]).ok();
    folder.run(&["bake", "track", "--out", "baked"]).ok();
    (log, folder.json("baked/authoritative.json"))
}

fn xyz(value: &Value) -> [f64; 3] {
    ["x", "y", "z"].map(|axis| value[axis].as_f64().unwrap())
}

#[test]
fn a_resource_with_every_common_oddity() {
    let folder = Folder::new();
    folder
        .write("in/meta.xml", META)
        .write("in/track [1].map", MAP)
        .write("in/backup.map", "<map>");
    let (log, baked) = import(&folder, "in");
    assert_has(
        &log,
        &[
            "`<checkpoint>` was skipped",
            "out of this world",
            "on-foot pickup",
            "became 411",
            "became `track_weapon`",
        ],
    );
    assert_has(
        &log,
        &[
            "in/track [1].map:10:3",
            "a road was generated",
            "not converted: s.lua",
        ],
    );

    let (spawns, checkpoints, pickups) = (
        &baked["spawnPoints"],
        &baked["checkpoints"],
        &baked["racePickups"],
    );
    assert_eq!(
        (xyz(&spawns[0]["position"]), xyz(&spawns[0]["rotation"])),
        ([1.0, 3.0, -2.0], [0.0, 10.0, 0.0])
    );
    assert_eq!(
        json!([spawns[1]["spawnPointId"], spawns[1]["vehicleId"]]),
        json!(["grid (1)_2", "411"])
    );
    assert_eq!(
        json!([
            checkpoints[0]["checkpointId"],
            checkpoints[0]["shape"],
            checkpoints[0]["size"]["x"]
        ]),
        json!(["a", "cylinder", 16.0])
    );
    assert_eq!(
        json!([
            checkpoints[1]["isGoal"],
            checkpoints[1]["vehicleId"],
            checkpoints[1]["size"]["y"],
            checkpoints[2]
        ]),
        json!([true, "411", 12.0, null])
    );
    assert_eq!(
        json!([
            pickups[0]["pickupId"],
            pickups[0]["respawn"],
            pickups[1]["respawn"],
            pickups[2]
        ]),
        json!(["é & co", 2.5, 0.0, null])
    );
    assert_eq!(xyz(&baked["vehicles"][0]["rotation"]), [0.0, 0.0, -90.0]);
    assert_eq!(
        baked["objects"].as_array().unwrap().len(),
        1,
        "only the road is solid"
    );
    assert_eq!(
        xyz(&folder.json("baked/render.json")["objects"][1]["rotation"]),
        [10.0, 30.0, -20.0]
    );

    let map = folder.json("mods/track/maps/track.json");
    assert_eq!(
        json!([map["name"], map["gametype"], map["settings"]]),
        json!(["Tom & Jerry", "race", { "race": { "timeLimit": 90.0, "ghost": true } }])
    );
    assert_eq!(
        folder.json("mods/track/mod.json")["description"],
        "By A & B."
    );
    assert_eq!(
        folder
            .run(&["run", "track", "--bots", "2", "--json"])
            .ok()
            .json()["events"]["race:finished"],
        2
    );
}

#[test]
fn a_zip_a_lone_map_and_every_encoding_give_the_same() {
    let folder = Folder::new();
    folder.write(
        "in.zip",
        zip(&[
            ("res/meta.xml", META.as_bytes()),
            ("res/track [1].map", MAP.as_bytes()),
        ]),
    );
    let expected = import(&folder, "in.zip").1;
    for bytes in encodings(MAP) {
        let (log, baked) = import(folder.write("lone.map", bytes), "lone.map");
        assert_eq!(baked, expected);
        assert_has(&log, &["lone.map:10:3"]);
    }
}

#[test]
fn the_old_form() {
    let old = r#"<map mod="race"><options><duration>60</duration></options>
      <spawnpoint name="s"><position>0 0 1</position><rotation>90</rotation><vehicle>411</vehicle></spawnpoint>
      <checkpoint name="z"><position>-50 0 1</position><size>2</size><color>0 255 0</color></checkpoint>
      <checkpoint name="y"><position>-100 0 1</position></checkpoint>
      <pickup name="p"><position>-70 0 1</position><type>vehiclechange</type><vehicle>522</vehicle></pickup>
      <object name="o"><position>0 0 0</position><rotation>3.14159265 0 0</rotation><model>1</model></object></map>"#;
    let folder = Folder::new();
    let (_, baked) = import(folder.write("old.map", old), "old.map");
    let checkpoints = &baked["checkpoints"];
    assert_eq!(
        json!([
            checkpoints[0]["nextCheckpointId"],
            checkpoints[0]["size"]["x"],
            checkpoints[1]["size"]["x"]
        ]),
        json!(["y", 24.0, 16.0])
    );
    assert_eq!(
        (
            &baked["racePickups"][0]["effect"]["vehicleId"],
            &baked["vehicles"]
        ),
        (&json!("522"), &json!([]))
    );
    assert_eq!(
        xyz(&folder.json("baked/render.json")["objects"][1]["rotation"]),
        [0.0, 180.0, 0.0]
    );
}

#[test]
fn without_checkpoints_it_is_a_derby_or_freeroam_on_a_floor() {
    let folder = Folder::new();
    folder.write(
        "in/a.map",
        r#"<map><spawnpoint posX="900" posY="0" posZ="70" vehicle="411"/></map>"#,
    );
    for (respawn, gametype) in [("none", "derby"), ("timelimit", "freeroam")] {
        folder.write(
            "in/meta.xml",
            format!(
                r##"<meta><map src="a.map"/><settings><setting name="#respawn" value="{respawn}"/></settings></meta>"##
            ),
        );
        import(&folder, "in");
        assert_eq!(
            folder.json("mods/track/maps/track.json")["gametype"],
            gametype
        );
        let events = &folder
            .run(&["run", "track", "--bots", "1", "--seconds", "20", "--json"])
            .ok()
            .json()["events"];
        assert_eq!(
            (&events["player:spawned"], &events["vehicle:wrecked"]),
            (&json!(1), &Value::Null)
        );
    }
}

#[test]
fn what_cannot_be_imported_is_refused_and_nothing_is_written_or_overwritten() {
    let folder = Folder::new();
    folder
        .write("cut.map", &MAP[..MAP.find("  <object").unwrap()])
        .write("a.map", MAP)
        .write("in/meta.xml", META)
        .write("taken/notes.txt", "mine");
    for (source, out, text) in [
        ("cut.map", "new", "the file ends before `<map>` is closed"),
        ("in", "new", "the resource has no file `Track [1].MAP`"),
        ("nowhere", "new", "cannot import nowhere"),
        ("a.map", "taken", "--force"),
    ] {
        let ran = folder.run(&["import", source, "--out", out]);
        assert_eq!(
            (ran.code, folder.path(&format!("{out}/mod.json")).exists()),
            (1, false)
        );
        assert_has(&ran.err, &[text]);
    }
}

#[test]
fn the_folders_name_becomes_a_valid_name_that_replaces_no_shipped_mod() {
    let folder = Folder::new();
    folder.write("a.map", MAP);
    for (out, name) in [
        ("[DM] My Map!", "dm-my-map"),
        ("race", "race-map"),
        ("map", "my-map"),
    ] {
        folder
            .run(&["import", "a.map", "--out", &format!("mods/{out}")])
            .ok();
        assert_eq!(folder.json(&format!("mods/{out}/mod.json"))["name"], name);
    }
    folder.run(&["check"]).ok();
}
