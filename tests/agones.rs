//! `modloom serve` beside a stand-in for the sidecar of Agones.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::dedicated::with_map;
use crate::support::eventually;
use crate::wire::Server;

#[derive(Default)]
struct Fleet {
    calls: Vec<String>,
    players: Vec<Value>,
    capacity: usize,
    is_allocated: bool,
}

impl Fleet {
    /// Agones answers a full list, a duplicate and a missing value with the status 500.
    fn answer(&mut self, line: &str, body: &Value) -> (u16, Value) {
        self.calls.push(line.replace("HTTP/1.1", &body.to_string()));
        let listed = self.players.iter().position(|key| *key == body["value"]);
        match (
            line.split([' ', ':']).find(|part| part.ends_with("Value")),
            listed,
        ) {
            (Some("addValue"), None) if self.players.len() < self.capacity => {
                self.players.push(body["value"].clone())
            }
            (Some("removeValue"), Some(at)) => _ = self.players.remove(at),
            (Some(_), _) => return (500, json!({})),
            (None, _) => {}
        }
        (
            200,
            json!({ "status": { "state": if self.is_allocated { "Allocated" } else { "Ready" } } }),
        )
    }
}

#[derive(Clone)]
struct Sidecar(Arc<Mutex<Fleet>>);

impl Sidecar {
    /// Starts a server, and answers its calls once it has dropped the first three.
    fn beside_a_server(capacity: usize, arguments: &[&str]) -> (Self, Server) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let folder = with_map("", &json!({}));
        let mut command =
            folder.command(&[&["serve", "--bind", "127.0.0.1:0"], arguments].concat());
        command.env(
            "AGONES_SDK_HTTP_PORT",
            listener.local_addr().unwrap().port().to_string(),
        );
        let sidecar = Self(Arc::new(Mutex::new(Fleet {
            capacity,
            ..Fleet::default()
        })));
        let answering = sidecar.clone();
        std::thread::spawn(move || answering.run(&listener));
        (sidecar, Server::spawn(command, folder))
    }

    fn run(&self, listener: &TcpListener) {
        for stream in listener.incoming().flatten().skip(3) {
            let mut reader = BufReader::new(&stream);
            let head: Vec<String> = (&mut reader)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .collect();
            let length = head.iter().find_map(|line| {
                line.to_lowercase()
                    .strip_prefix("content-length: ")?
                    .parse()
                    .ok()
            });
            let body: Value =
                serde_json::from_reader(reader.take(length.unwrap_or(0))).unwrap_or_default();
            let Some(line) = head.first() else { continue };
            let (status, answer) = self.0.lock().unwrap().answer(line, &body);
            let answer = answer.to_string();
            let head = format!(
                "HTTP/1.1 {status} -\r\nContent-Length: {}\r\nConnection: close",
                answer.len()
            );
            drop(write!(&stream, "{head}\r\n\r\n{answer}"));
        }
    }

    fn count(&self, part: &str) -> usize {
        self.0
            .lock()
            .unwrap()
            .calls
            .iter()
            .filter(|call| call.contains(part))
            .count()
    }

    #[track_caller]
    fn hear(&self, part: &str, times: usize) {
        eventually(|| (self.count(part) >= times).then_some(()));
    }

    #[track_caller]
    fn lists(&self, keys: &[&Value]) {
        eventually(|| {
            self.0
                .lock()
                .unwrap()
                .players
                .iter()
                .eq(keys.iter().copied())
                .then_some(())
        });
    }
}

fn key_of(server: &Server, place: usize) -> Value {
    eventually(|| Some(server.report()["rooms"][0]["players"].get(place)?["key"].clone()))
}

#[test]
fn agones_hears_of_readiness_health_players_and_the_shutdown() {
    let (sidecar, mut server) = Sidecar::beside_a_server(8, &["--stop-when-empty", "1.5"]);
    sidecar.hear("POST /ready {}", 1);
    sidecar.hear("POST /health {}", 1);
    let player = server.join("");
    sidecar.lists(&[&key_of(&server, 0)]);
    assert_eq!(sidecar.count("POST /v1beta1/lists/players:addValue"), 1);
    drop(player);
    sidecar.lists(&[]);
    sidecar.hear("POST /shutdown {}", 1);
    assert_eq!(
        (
            sidecar.count("POST /ready {}"),
            server.status("/readyz", "Host: box")
        ),
        (1, "503".into())
    );
    assert!(server.child.0.try_wait().unwrap().is_none() && server.child.terminate());
}

#[test]
fn a_full_list_is_not_tried_for_ever_and_holds_up_no_later_player() {
    let (sidecar, server) = Sidecar::beside_a_server(1, &[]);
    let first = server.join("");
    sidecar.lists(&[&key_of(&server, 0)]);
    let _second = server.join("");
    let second_key = key_of(&server, 1);
    sidecar.hear(second_key.as_str().unwrap(), 3);
    sidecar.hear("health", sidecar.count("health") + 3);
    assert_eq!(sidecar.count(second_key.as_str().unwrap()), 3);
    drop(first);
    sidecar.lists(&[&second_key]);
}

#[test]
fn an_allocated_server_that_nobody_joins_stops() {
    let (sidecar, _server) = Sidecar::beside_a_server(8, &["--stop-when-empty", "0.1"]);
    sidecar.hear("GET /gameserver", 3);
    assert_eq!(sidecar.count("shutdown"), 0);
    sidecar.0.lock().unwrap().is_allocated = true;
    sidecar.hear("POST /shutdown {}", 1);
}

#[test]
fn the_image_makes_the_data_folder_for_its_user() {
    let dockerfile =
        std::fs::read_to_string(crate::support::root().join("deploy/Dockerfile")).unwrap();
    let (as_root, _) = dockerfile.split_once("\nUSER ").unwrap();
    let makes_it =
        |line: &str| line.contains("--owner modloom") && line.contains("/srv/modloom/modloom-data");
    assert!(as_root.lines().any(makes_it));
}
