//! The samples in the docs work. A sample's fence names the file that it is, as in
//! ```` ```lua mods/m/main.lua ````.

use crate::project::files_under;
use crate::support::{Folder, field, library, root};

/// The language, the rest of the opening line and the text of each fenced block.
pub fn fences(markdown: &str) -> Vec<(&str, &str, &str)> {
    fn parts(block: &str) -> (&str, &str, &str) {
        let (opening, text) = block.split_once('\n').unwrap();
        let (language, rest) = opening.split_once(' ').unwrap_or((opening, ""));
        (language, rest, text)
    }
    markdown
        .split("\n```")
        .skip(1)
        .step_by(2)
        .map(parts)
        .collect()
}

#[test]
fn every_lua_and_json_sample_is_part_of_a_mod_that_loads_and_passes_its_tests() {
    let mut samples = 0;
    for page in files_under("docs", "md")
        .into_iter()
        .chain([root().join("README.md")])
    {
        if page.ends_with("lua-reference.md") || page.ends_with("your-own-game.md") {
            continue;
        }
        let (markdown, folder) = (std::fs::read_to_string(&page).unwrap(), Folder::new());
        let files: Vec<_> = fences(&markdown)
            .into_iter()
            .filter(|(language, ..)| ["lua", "json"].contains(language))
            .collect();
        for (_, path, text) in &files {
            assert!(
                path.starts_with("mods/") || *path == "server.json",
                "a sample in {} names no file:\n{text}",
                page.display()
            );
            folder.write(path, text);
        }
        if !files.is_empty() {
            assert_eq!(
                folder.run(&["check"]).ok().out,
                "0 errors, 0 warnings\n",
                "{}",
                page.display()
            );
            folder.run(&["test"]).ok();
            folder
                .run(&["run", "showcase", "--bots", "1", "--seconds", "20"])
                .ok();
        }
        if folder.path("server.json").exists() {
            assert_eq!(
                crate::wire::Server::serve(folder, &[]).report()["problems"],
                serde_json::json!([])
            );
        }
        samples += files.len();
    }
    assert!(samples >= 10, "only {samples} samples were found");
}

#[test]
fn every_example_of_the_reference_runs() {
    let reference = modloom::Setup::new("").lua_reference();
    let examples = fences(&reference);
    assert!(
        examples.len() >= 20,
        "only {} examples were found",
        examples.len()
    );
    let (in_data, in_play): (Vec<&str>, Vec<&str>) = examples
        .iter()
        .map(|(.., text)| *text)
        .partition(|text| text.starts_with("Data.define"));
    let map = field(&[
        r#"{ "id": "pole", "kind": "spawn_point", "position": [9, 0, 0] }"#,
        r#"{ "id": "lift", "kind": "object", "position": [30, 0, 0], "movable": true }"#,
        r#"{ "id": "lever", "kind": "marker", "position": [40, 0, 0] }"#,
        r#"{ "id": "barrel", "kind": "marker", "position": [50, 0, 0] }"#,
    ]);
    let manifest = r#"{ "name": "vault", "depends": { "bank": "*" } }"#;
    let vault = [
        ("mod.json", manifest),
        ("maps/field.json", &map),
        ("data.lua", &in_data.join("\n")),
    ];
    let mut mods = library(&[
        ("vault", &vault),
        (
            "bank",
            &[("main.lua", "Mods.export('balance', function() end)")],
        ),
    ]);
    for example in in_play {
        let mut game = modloom::Setup::new("field").start(&mut mods).unwrap();
        game.add_bot();
        let subjects = "local player = Players.all()[1] local vehicle, character = player.vehicle, player.character";
        let outcome = game.evaluate("vault", &format!("{subjects}\n{example}"));
        assert!(outcome.is_ok(), "{example}\n{outcome:?}");
    }
}

/// A sample whose fence names a file of the project, as in ```` ```rust runtime/host/garage.rs ````, is a part of that file.
#[test]
fn every_excerpt_is_in_its_file() {
    let without_spaces = |text: &str| text.split_whitespace().collect::<String>();
    let mut excerpts = 0;
    for page in files_under("docs", "md") {
        for (_, path, text) in fences(&std::fs::read_to_string(&page).unwrap()) {
            if path.starts_with("runtime/") || path.starts_with("examples/") {
                let file = std::fs::read_to_string(root().join(path)).unwrap();
                assert!(
                    without_spaces(&file).contains(&without_spaces(text)),
                    "{path} no longer has:\n{text}"
                );
                excerpts += 1;
            }
        }
    }
    assert!(excerpts >= 10, "only {excerpts} excerpts were found");
}

#[test]
fn every_link_within_the_project_leads_somewhere() {
    for page in files_under("docs", "md")
        .into_iter()
        .chain([root().join("README.md")])
    {
        let markdown = std::fs::read_to_string(&page).unwrap();
        for link in markdown
            .split("](")
            .skip(1)
            .map(|rest| rest.split([')', '#']).next().unwrap())
        {
            assert!(
                link.starts_with("http") || page.parent().unwrap().join(link).exists(),
                "{} links to {link}",
                page.display()
            );
        }
    }
}
