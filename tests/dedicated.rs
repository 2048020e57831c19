//! `modloom serve` among strangers: what players can and cannot do, and what it survives.

use std::io::Write;
use std::net::TcpStream;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use modloom::server::{Dedicated, Order, Remote};
use modloom::{Recording, Setup, Storage};
use serde_json::{Value, json};
use tungstenite::Message;

use crate::support::{Folder, assert_has, field, with_field};
use crate::wire::{Client, Server};

const GAS: &str =
    r#"{ "id": "gas", "kind": "race_pickup", "pickupType": "nitro", "position": [50, 1, 0] }"#;
const SCRIPT: &str = r#"
Commands.add("fill", function() for _, p in ipairs(Players.all()) do p.vehicle:setNitro(1) end end, { admin = true })
Commands.add("look", function(player)
  player:notify(("nitro %d, %d m"):format(player.vehicle.nitro, vector.magnitude(player.vehicle.velocity * vector.create(1, 0, 1))))
end)
"#;

pub fn with_map(script: &str, config: &Value) -> Folder {
    let folder = Folder::new();
    folder
        .add_mod(
            "m",
            &[("maps/field.json", &field(&[GAS])), ("main.lua", script)],
        )
        .write("server.json", config.to_string());
    folder
}

#[test]
fn a_player_cannot_grant_itself_anything_move_another_or_use_the_operators_or_designers_calls() {
    let server = Server::serve(with_map(SCRIPT, &json!({})), &[]);
    let mut other =
        server.join_as(json!({ "name": "other", "session": "the same session as another's" }));
    // Even the operator's token gives no powers in the game.
    let mut player =
        server.join_as(json!({ "token": server.token, "name": "other", "session": "the same session as another's" }));
    for request in [
        json!({ "action": "evaluate", "mod": "m", "code": "1" }),
        json!({ "action": "restart" }),
        json!({ "action": "rewind", "tick": 0 }),
    ] {
        assert_has(
            &player.design(request).unwrap_err(),
            &["needs the designer's token"],
        );
    }
    player.command("fill");
    player.hear_of("notice", "only from the console");
    player
        .0
        .send(Message::binary(vec![127, 0, 0, 0, 0, 0, 0, 0, 1]))
        .unwrap();
    player.say(&json!({ "type": "command", "line": "respawn", "player": 1 }));
    let now = player.tick();
    player.wait_for_tick(now + 30);
    for claim in [
        json!({ "type": "granted", "pickupId": "gas" }),
        json!({ "type": "input", "player": 1, "forward": 1 }),
    ] {
        let mut forger = server.join("");
        forger.say(&claim);
        assert_has(&forger.refusal(), &["not of this protocol"]);
    }
    player.command("look");
    player.hear_of("notice", "nitro 0");
    other.command("look");
    other.hear_of("notice", "nitro 0, 0 m");

    for authorization in [
        "X: y",
        "Authorization: Bearer ",
        "Authorization: Bearer 0123456789abcdef0123456789abcdef",
    ] {
        let headers = format!("Host: box\r\nContent-Type: application/json\r\n{authorization}");
        assert_eq!(
            server
                .request("POST /api/order", &headers, r#"{"action":"stop"}"#)
                .0,
            "401"
        );
        assert_eq!(server.status("/api/status", &headers), "401");
        assert_eq!(
            server.status(
                "/metrics",
                &format!("{headers}\r\nX-Forwarded-For: 192.0.2.1")
            ),
            "401"
        );
    }
    let operator = format!("Host: box\r\nAuthorization: Bearer {}", server.token);
    assert_has(
        &server.request("POST /api/order", &operator, "{").1,
        &[r#"{"error":"that is no order"#],
    );
    assert!(
        !server
            .request("GET /api/rooms", "Host: box", "")
            .1
            .contains("127.0.0.1")
    );
    server.console("run fill");
    other.command("look");
    other.hear_of("notice", "nitro 1");
}

#[test]
fn garbage_floods_and_stalled_sockets_leave_the_others_playing() {
    let noisy = "Commands.add('count', function(p) State.n = (State.n or 0) + 1 end)
        Commands.add('ask', function(p) p:notify('counted ' .. State.n // (Game.time() + 2)) end)
        Events.on('game:tick', function(e) Hud.set('big', { text = (e.tick .. ' '):rep(200) }) end)";
    let server = Server::serve(with_map(noisy, &json!({})), &[]);
    let mut player = server.join("");
    let _deaf = server.join("");
    let _idle: Vec<TcpStream> = (0..50)
        .map(|_| TcpStream::connect(&server.address).unwrap())
        .collect();
    for garbage in [
        &b"\x00\xff\x16\x03 nonsense\r\n\r\n"[..],
        b"GET /socket HTTP/1.1\r\nHost: box\r\nUpgra",
        &[b'a'; 100_000],
    ] {
        drop(
            TcpStream::connect(&server.address)
                .unwrap()
                .write_all(garbage),
        );
        drop(server.join("").0.get_mut().write_all(garbage));
    }
    let mut wordy = server.join_as(json!({ "name": "\u{202e}n".repeat(100) }));
    server.reports("/rooms/0/players", &format!("\"{}\"", "n".repeat(24)));
    wordy.command(&"x".repeat(5_000));
    assert_has(&wordy.refusal(), &["at most 4096 bytes"]);

    let is_over = AtomicBool::new(false);
    std::thread::scope(|scope| {
        for message in [
            Message::binary(vec![1; 9]),
            Message::text(r#"{"type":"command","line":"count"}"#),
            Message::Ping(vec![0].into()),
        ] {
            let (mut flooder, is_over) = (server.join(""), &is_over);
            flooder
                .0
                .get_ref()
                .set_write_timeout(Some(Duration::from_millis(100)))
                .unwrap();
            scope.spawn(move || {
                while !is_over.load(Ordering::Relaxed) {
                    drop(flooder.0.send(message.clone()))
                }
            });
        }
        player.wait_for_tick(180);
        is_over.store(true, Ordering::Relaxed);
    });
    player.command("ask");
    let counted = player.hear("notice")["text"]
        .as_str()
        .unwrap()
        .replace("counted ", "")
        .parse::<u32>()
        .unwrap();
    assert!(
        (1..50).contains(&counted),
        "{counted} commands ran in a second"
    );
    assert_eq!(server.status("/healthz", "Host: box"), "200");
}

#[test]
fn passwords_full_rooms_kicks_and_bans_keep_people_out() {
    let config = json!({ "password": "from the file", "connectionsPerAddress": 8, "rooms": [{ "name": "duo", "maxPlayers": 2 }] });
    let mut server = Server::serve(with_map("", &config), &["--password", "sesame"]);
    let hello =
        |name: &str| json!({ "name": name, "secret": name.repeat(16), "password": "sesame" });
    let refusal = |server: &Server, hello| Client::connect(&server.address, hello).refusal();
    assert_has(
        &refusal(&server, json!({ "password": "from the file" })),
        &["password is wrong"],
    );
    assert_has(
        &refusal(&server, json!({ "password": "sesame", "room": "due" })),
        &["did you mean `duo`"],
    );
    let (mut ana, mut bo) = (server.join_as(hello("ana")), server.join_as(hello("bo")));
    assert_has(&refusal(&server, hello("cy")), &["full"]);

    server.reports("/rooms/0/players", "bo");
    assert_has(&server.console("players"), &["duo", "ana", "127.0.0.1"]);
    server.console("kick ana");
    server.console("ban bo");
    assert_has(&(ana.refusal() + &bo.refusal()), &["kicked", "banned"]);
    server.join_as(hello("ana"));

    let through_a_proxy = || {
        let mut request = tungstenite::client::IntoClientRequest::into_client_request(format!(
            "ws://{}/socket",
            server.address
        ))
        .unwrap();
        request
            .headers_mut()
            .insert("x-forwarded-for", "127.0.0.1, 192.0.2.7".parse().unwrap());
        tungstenite::client(request, TcpStream::connect(&server.address).unwrap()).ok()
    };
    assert_eq!(
        Vec::from_iter((0..12).filter_map(|_| through_a_proxy())).len(),
        8
    );

    assert!(server.child.terminate());
    let server = Server::serve(server.folder, &["--password", "sesame"]);
    assert_has(&refusal(&server, hello("bo")), &["banned"]);
    server.console("unban bo");
    server.join_as(hello("bo"));
}

/// It stores the tick in two entries, in every tick.
const STORING: &str = "local base = Storage.get('a') or 0
    Events.on('game:tick', function(e) Storage.set('a', base + e.tick); Storage.set('b', base + e.tick) end)";

fn stored(folder: &Folder) -> u64 {
    let storage = Storage::open(&folder.path("modloom-data/storage.sqlite")).unwrap();
    let mut game = Setup::new("field")
        .storage(storage)
        .start(&mut with_field(&[("m", &[])]))
        .unwrap();
    let found = game
        .evaluate("m", "Storage.get('a') or 0, Storage.get('b') or 0")
        .unwrap();
    assert_eq!(found[0], found[1]);
    found[0].to_json().as_u64().unwrap()
}

#[test]
fn after_a_kill_the_storage_is_whole_and_holds_all_that_is_older_than_a_second() {
    let (mut folder, mut before) = (with_map(STORING, &json!({})), 0);
    for moment in [1_013, 1_290, 1_101, 1_477] {
        let server = Server::serve(folder, &[]);
        let mut player = server.join("");
        let (seen, since) = (player.tick(), Instant::now());
        std::thread::sleep(Duration::from_millis(moment).saturating_sub(since.elapsed()));
        drop(server.child);
        folder = server.folder;
        let now = stored(&folder);
        assert!(now >= before + seen, "{now} after {before} and {seen}");
        before = now;
    }
}

#[test]
fn sigterm_flushes_the_storage_and_ends_the_recordings() {
    let mut server = Server::serve(with_map(STORING, &json!({ "record": true })), &[]);
    let mut player = server.join("");
    player.wait_for_tick(70);
    assert!(server.child.terminate());
    assert_has(&player.refusal(), &["the server is stopping"]);
    let recording = Recording::open(
        &server
            .folder
            .path("modloom-data/recordings/main/field.mlrec"),
    )
    .unwrap();
    assert!(recording.is_whole() && recording.verify().is_ok());
    assert_eq!(stored(&server.folder), recording.end().0);
    let log: Vec<Value> = server
        .folder
        .read("log")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert!(
        log.iter()
            .any(|line| line["message"] == "a player joins" && line["span"]["room"] == "main"),
        "{log:?}"
    );
    assert!(!server.folder.read("log").contains(&server.token));
}

/// A limit on the size of files makes every further write fail, as a full disk does.
#[cfg(unix)]
#[test]
fn a_full_disk_is_reported_and_play_goes_on() {
    let hoarding = "Events.on('game:tick', function(e)
        local noise = {}
        for i = 1, 300 do noise[i] = math.random(1e9) end
        Storage.set('k' .. e.tick, noise)
        Events.emit('m:noise', { noise = noise })
    end)";
    let (folder, mut command) = (
        with_map(hoarding, &json!({ "record": true })),
        std::process::Command::new("sh"),
    );
    command.current_dir(folder.path("")).args([
        "-c",
        "trap '' XFSZ; ulimit -f 100; exec \"$0\" serve --bind 127.0.0.1:0",
        env!("CARGO_BIN_EXE_modloom"),
    ]);
    let mut server = Server::spawn(command, folder);
    let mut player = server.join("");
    server.reports("/rooms/0/errors", "cannot write the storage file");
    server.reports("/rooms/0/errors", "cannot write the recording");
    player.wait_for_tick(200);
    assert_has(
        &server.folder.read("log"),
        &["cannot write the storage file"],
    );
    assert!(
        !server.child.terminate(),
        "what could not be saved must show in the exit status"
    );
}

#[test]
fn a_panic_restarts_its_room_alone() {
    let script = "Commands.add('crash', function() Game.nextRound() end)";
    let folder = with_map(
        script,
        &json!({ "bind": "127.0.0.1:0", "rooms": [{ "name": "a" }, { "name": "b" }] }),
    );
    let mut server = Dedicated::new(folder.library(), folder.path("data"));
    server.config = folder.path("server.json");
    server.setup = Setup::new("").plugin(|registry| {
        registry.system(modloom::world::Stage::Movement, |sim, _| {
            assert_eq!(sim.round(), 1, "on purpose")
        });
    });
    let server = server.start().unwrap();
    let [mut a, mut b] = ["a", "b"]
        .map(|room| Client::connect(&server.address().to_string(), json!({ "room": room })));
    b.wait_for_tick(30);
    a.hear("joined");
    a.command("crash");
    a.hear("joined");
    a.wait_for_tick(6);
    let ticks: Vec<u64> = (0..20).map(|_| b.tick()).collect();
    assert!(ticks[0] > 30 && ticks.is_sorted(), "{ticks:?}");

    let remote = Remote::find(&folder.path("data")).unwrap();
    let errors = |room: usize| remote.status().unwrap()["rooms"][room]["errors"].to_string();
    assert_eq!(
        (errors(0).contains("panicked"), errors(1)),
        (true, "[]".into())
    );
    remote.order(&Order::Stop).unwrap();
    server.wait().unwrap();
}
