//! `modloom play` as a program on the network sees it. The browser's side is tested in
//! `runtime/web/tests`.

use serde_json::{Value, json};
use tungstenite::Message;

use crate::support::{Folder, assert_has, encodings, eventually, field};
use crate::wire::Server;

const MAP: &str = "mods/m/maps/field.json";
const GAS: &str = r#"{ "id": "gas", "kind": "race_pickup", "pickupType": "nitro", "position": [5, 1, -20] } /* é */"#;

impl Server {
    fn start(map: &[u8]) -> Self {
        let folder = Folder::new();
        folder
            .add_mod(
                "m",
                &[("main.lua", "State.secret = 7"), ("skin.png", "picture")],
            )
            .write(MAP, map);
        Self::run(folder, &["--allow-host", "box.test"])
    }

    fn plain() -> Self {
        Self::start(field(&[GAS]).as_bytes())
    }
}

fn lift() -> Value {
    json!({ "action": "move", "elementId": "gas", "from": [5, 1, -20], "to": [5, 4, -20] })
}

#[test]
fn it_listens_on_loopback_and_refuses_other_hosts_and_origins() {
    let server = Server::plain();
    assert!(
        server.address.starts_with("127.0.0.1:"),
        "{}",
        server.address
    );
    for (headers, status) in [
        ("Host: localhost:1", "200"),
        ("Host: [::1]:1\r\nOrigin: http://[::1]:1", "200"),
        ("Host: BOX.test", "200"),
        ("Host: other.test", "403"),
        ("Host: localhost.other.test", "403"),
        ("Host: localhost:1\r\nOrigin: http://other.test", "403"),
        ("Host: localhost:1\r\nOrigin: http://localhost:2", "403"),
        ("Host: localhost:1\r\nOrigin: null", "403"),
    ] {
        assert_eq!(server.status("/", headers), status, "{headers}");
        assert_eq!(
            server.status("/socket", headers) == "403",
            status == "403",
            "{headers}"
        );
    }
}

#[test]
fn it_serves_the_pictures_of_mods_and_none_of_their_other_files() {
    let server = Server::plain();
    server.join("");
    for (path, status) in [
        ("skin.png", "200"),
        ("main.lua", "404"),
        ("mod.json", "404"),
        ("../m/skin.png", "404"),
    ] {
        assert_eq!(
            server.status(&format!("/assets/0/m/{path}"), "Host: localhost"),
            status,
            "{path}"
        );
    }
}

#[test]
fn only_the_token_of_this_run_gives_the_console_and_editing() {
    let (server, other) = (Server::plain(), Server::plain());
    let peek = json!({ "action": "evaluate", "mod": "m", "code": "State.secret" });
    for token in ["", &other.token] {
        let mut guest = server.join(token);
        for request in [
            peek.clone(),
            lift(),
            json!({ "action": "pause", "paused": true }),
        ] {
            assert_has(
                &guest.design(request).unwrap_err(),
                &["needs the designer's token"],
            );
        }
    }
    assert_eq!(server.folder.read(MAP), field(&[GAS]));
    assert_eq!(server.join(&server.token).design(peek), Ok(json!([7])));
}

#[test]
fn a_client_that_breaks_the_protocol_is_told_why_and_the_others_play_on() {
    let server = Server::plain();
    let mut designer = server.join(&server.token);
    assert_has(&server.greet(99, "").refusal(), &["4000", "version 1"]);
    for (message, why) in [
        (Message::binary(vec![0; 3]), "9 bytes"),
        (Message::text("{}"), "not of this protocol"),
    ] {
        let mut client = server.join("");
        client.0.send(message).unwrap();
        assert_has(&client.refusal(), &["4000", why]);
    }
    let spin = json!({ "action": "evaluate", "mod": "m", "code": "while true do end" });
    assert_has(&designer.design(spin).unwrap_err(), &["fuel"]);
    assert_eq!(
        designer.design(json!({ "action": "restart" })),
        Ok(Value::Null)
    );
}

#[test]
fn an_edit_keeps_the_encoding_and_line_ends_of_its_file() {
    let (before, after) = (field(&[GAS]), field(&[GAS]).replace("[5, 1,", "[5, 4,"));
    for (before, after) in encodings(&before).into_iter().zip(encodings(&after)) {
        let server = Server::start(&before);
        server.join(&server.token).design(lift()).unwrap();
        assert_eq!(std::fs::read(server.folder.path(MAP)).unwrap(), after);
    }
}

#[test]
fn what_a_text_editor_saves_meanwhile_is_never_overwritten() {
    let server = Server::plain();
    let mut designer = server.join(&server.token);
    let annotated = format!("// A new thought.\n{}", field(&[GAS]));
    server.folder.write(MAP, &annotated);
    designer.design(lift()).unwrap();
    assert_eq!(
        server.folder.read(MAP),
        annotated.replace("[5, 1,", "[5, 4,")
    );

    let moved = annotated.replace("[5, 1,", "[9, 1,");
    server.folder.write(MAP, &moved);
    assert_has(
        &designer.design(json!({ "action": "undo" })).unwrap_err(),
        &["changed elsewhere"],
    );
    assert_has(
        &designer.design(lift()).unwrap_err(),
        &["moved in the file"],
    );
    assert_eq!(server.folder.read(MAP), moved);

    server
        .folder
        .write(MAP, annotated.replace("[5, 1,", "[5, 4,"));
    designer.design(json!({ "action": "undo" })).unwrap();
    assert_eq!(server.folder.read(MAP), annotated);
}

#[test]
fn without_a_map_named_it_plays_the_users_own_once_that_loads() {
    let folder = Folder::new();
    folder.add_mod(
        "m",
        &[("mod.json", "{ oops"), ("maps/field.json", &field(&[]))],
    );
    let server = Server::run(folder, &[]);
    let mut designer = server.greet(1, &server.token);
    eventually(|| designer.hear("faults")["faults"].get(0).cloned());
    server.folder.add_mod("m", &[]);
    assert_eq!(designer.hear("scene")["scene"]["mapId"], "field");
}

#[test]
fn if_the_next_map_does_not_load_this_one_plays_again_and_still_reloads() {
    let folder = Folder::new();
    folder.add_mod(
        "m",
        &[
            ("maps/field.json", &field(&[GAS])),
            ("maps/two.json", "{}"),
            ("maps/two.lua", "error('oops')"),
        ],
    );
    let server = Server::run(folder, &["field"]);
    let mut designer = server.join(&server.token);
    designer
        .design(json!({ "action": "evaluate", "mod": "m", "code": "Game.setNextMap('two'); Game.finish {}" }))
        .unwrap();
    for _ in 0..600 {
        designer.say(&json!({ "type": "design", "id": 1, "request": { "action": "step" } }));
    }
    assert_eq!(designer.hear("scene")["scene"]["mapId"], "field");
    server
        .folder
        .write("mods/m/maps/two.lua", "")
        .write(MAP, field(&[]));
    let scene = designer.hear("scene")["scene"].take();
    assert_eq!(
        [&scene["mapId"], &scene["pickupTable"]],
        [&json!("field"), &json!([])]
    );
}
