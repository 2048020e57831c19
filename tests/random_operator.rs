//! Seeded runs of an operator's actions, against a model of what the server must then have and
//! list.

use std::collections::{BTreeMap, BTreeSet};

use rand_pcg::Pcg32;
use rand_pcg::rand_core::{Rng, SeedableRng};
use serde_json::{Value, json};

use crate::dedicated::with_map;
use crate::support::{Folder, zip};
use crate::wire::Server;

/// In load order. The last one depends on the first.
const MODS: [&str; 3] = ["alpha", "beta", "needy"];
const BREAKAGES: [(&str, &str); 6] = [
    ("main.lua", "if"),
    ("main.lua", "error('no')"),
    ("maps/extra.json", r#"{ "elements": 3 }"#),
    (
        "data/a.json",
        r#"{ "patch": { "vehicles": { "nothing": {} } } }"#,
    ),
    ("tests/a.lua", "("),
    ("mod.json", "{"),
];

#[derive(Debug, Default)]
struct Model {
    /// The version of each mod in the folder. A broken one has none.
    on_disk: BTreeMap<&'static str, Option<u32>>,
    good: BTreeMap<&'static str, u32>,
    disabled: BTreeSet<&'static str>,
    /// The name in the last good config, and whether its rotation names a map that is not there.
    title: String,
    has_slip: bool,
    is_config_broken: bool,
}

/// What a server has: its name, each of our mods with its version, those that run in the room, and
/// what is wrong.
type Seen = (String, BTreeSet<String>, BTreeSet<String>, Vec<String>);

impl Model {
    fn can_load(&self, name: &str) -> bool {
        name != "needy" || self.good.contains_key("alpha")
    }

    /// Takes in what is on disk, as the server must.
    fn settle(&mut self) {
        for name in MODS {
            match self.on_disk.get(name) {
                None => _ = self.good.remove(name),
                Some(&Some(version)) if self.can_load(name) => _ = self.good.insert(name, version),
                Some(_) => {}
            }
        }
    }

    fn loaded(&self) -> Vec<&'static str> {
        self.good
            .keys()
            .copied()
            .filter(|name| self.can_load(name))
            .collect()
    }

    fn expected(&self) -> Seen {
        let is_off = |name: &str| {
            self.disabled.contains(name) || (name == "needy" && self.disabled.contains("alpha"))
        };
        let versions = self
            .loaded()
            .into_iter()
            .map(|name| format!("{name} 1.0.{}", self.good[name]));
        let running = self
            .loaded()
            .into_iter()
            .filter(|name| !is_off(name))
            .map(String::from);
        let mut problems = Vec::new();
        if self.is_config_broken {
            problems.push("the config is rejected, and the last good one holds".into());
        }
        for (name, version) in &self.on_disk {
            if !self.loaded().contains(name) {
                problems.push(format!("mods/{name}.zip is left out"));
            } else if version.is_none() {
                problems.push(format!(
                    "mods/{name}.zip is rejected, and its old version plays on"
                ));
            }
        }
        if self.has_slip {
            problems.push("the room `main` skips `feild`".into());
        }
        (
            self.title.clone(),
            versions.collect(),
            running.collect(),
            problems,
        )
    }
}

fn observe(server: &Server) -> Option<Seen> {
    let report = server.report();
    let list = |value: &Value| value.as_array().unwrap().clone();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let ours = |mods: &Value| {
        list(mods)
            .into_iter()
            .filter(|it| MODS.contains(&&*text(&it["name"])))
    };
    let room = &report["rooms"][0];
    let versions =
        ours(&report["mods"]).map(|it| format!("{} {}", text(&it["name"]), text(&it["version"])));
    let running = ours(&room["mods"]).map(|it| text(&it["name"]));
    let problems = list(&report["problems"])
        .into_iter()
        .chain(list(&room["errors"]));
    let problems = problems.map(|it| text(&it).split(':').next().unwrap().replace('\\', "/"));
    let seen = (
        text(&report["name"]),
        versions.collect(),
        running.collect(),
        problems.collect(),
    );
    (report["isChecking"] == false && room["map"] == "field").then_some(seen)
}

/// Writes a file in one step, so that the server never sees a part of it.
fn replace(folder: &Folder, path: &str, bytes: impl AsRef<[u8]>) {
    std::fs::rename(folder.write("part", bytes).path("part"), folder.path(path)).unwrap();
}

fn packed(name: &str, version: u32, breakage: Option<(&str, &str)>) -> Vec<u8> {
    let depends = if name == "needy" {
        json!({ "alpha": "*" })
    } else {
        json!({})
    };
    let manifest = json!({ "name": name, "version": format!("1.0.{version}"), "depends": depends })
        .to_string();
    let mut files = BTreeMap::from([("mod.json", &*manifest), ("main.lua", "State.here = true")]);
    files.extend(breakage);
    zip(&Vec::from_iter(
        files
            .into_iter()
            .map(|(path, text)| (path, text.as_bytes())),
    ))
}

/// Changes one file, and says how.
fn change_a_file(random: &mut Pcg32, folder: &Folder, model: &mut Model, step: u32) -> String {
    let name = MODS[random.next_u32() as usize % MODS.len()];
    let path = format!("mods/{name}.zip");
    match random.next_u32() % 10 {
        0..3 => {
            replace(folder, &path, packed(name, step, None));
            model.on_disk.insert(name, Some(step));
            format!("drop in {name} {step}")
        }
        3..6 => {
            let breakage = BREAKAGES
                .get(random.next_u32() as usize % (BREAKAGES.len() + 1))
                .copied();
            let bytes = packed(name, step, breakage);
            replace(
                folder,
                &path,
                if breakage.is_some() {
                    &bytes
                } else {
                    &bytes[..60]
                },
            );
            model.on_disk.insert(name, None);
            format!("break {name} with {breakage:?}")
        }
        6 => {
            if model.on_disk.remove(name).is_some() {
                std::fs::remove_file(folder.path(&path)).unwrap();
            }
            format!("remove {name}")
        }
        7 => {
            replace(folder, "server.json", format!(r#"{{ "name": {step} }}"#));
            model.is_config_broken = true;
            "break the config".into()
        }
        _ => {
            model.title = format!("config {step}");
            model.has_slip = random.next_u32().is_multiple_of(3);
            model.is_config_broken = false;
            let map = if model.has_slip { "feild" } else { "field" };
            let config =
                json!({ "name": model.title, "rooms": [{ "rotation": [{ "map": map }] }] });
            replace(folder, "server.json", config.to_string());
            format!("play {map}")
        }
    }
}

#[test]
fn whatever_the_operator_does_the_server_starts_keeps_the_good_versions_and_lists_its_problems() {
    for seed in 0..2 {
        let mut random = Pcg32::seed_from_u64(seed);
        let mut model = Model {
            title: "Modloom".into(),
            ..Model::default()
        };
        let mut server = Server::serve(
            with_map(
                "",
                &json!({ "rooms": [{ "rotation": [{ "map": "field" }] }] }),
            ),
            &[],
        );
        let mut history = Vec::new();
        for step in 0..50 {
            match random.next_u32() % 10 {
                0 => {
                    history.push("restart".into());
                    server = server.restart();
                }
                1 => {
                    drop(server.child);
                    history.push(format!(
                        "while it is down, {}",
                        change_a_file(&mut random, &server.folder, &mut model, step)
                    ));
                    server = Server::serve(server.folder, &[]);
                }
                2 | 3 if !model.loaded().is_empty() => {
                    let name = model.loaded()[random.next_u32() as usize % model.loaded().len()];
                    let is_enabling = model.disabled.remove(name);
                    if !is_enabling {
                        model.disabled.insert(name);
                    }
                    server.console(history.push_mut(format!(
                        "{} {name}",
                        if is_enabling { "enable" } else { "disable" }
                    )));
                }
                4 if !model.has_slip => {
                    assert_eq!(server.folder.run(&["console", "disable", "m"]).code, 1)
                }
                _ => history.push(change_a_file(&mut random, &server.folder, &mut model, step)),
            }
            model.settle();
            let started = std::time::Instant::now();
            let expected = Some(model.expected());
            let mut seen = observe(&server);
            while seen != expected && started.elapsed().as_secs() < 30 {
                std::thread::sleep(std::time::Duration::from_millis(5));
                seen = observe(&server);
            }
            assert_eq!(
                seen,
                expected,
                "seed {seed}, after {history:#?}\n{:#}",
                server.report()["problems"]
            );
        }
    }
}
