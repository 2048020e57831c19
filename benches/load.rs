//! `modloom serve` under load, over loopback. Its memory is read from `/proc`.
//!
//! `cargo bench --bench load -- [SECONDS]`

mod common;

use std::fs;
use std::io::ErrorKind;
use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tungstenite::{Error, Message};

use self::common::Server;

const ROOMS: usize = 8;
const PLAYERS: usize = 256;

fn serve(folder: &Path, bots: usize) -> Server {
    let rotation = json!([{ "map": "showcase", "settings": { "race": { "laps": 1_000 } } }]);
    let rooms = (0..ROOMS)
        .map(|room| json!({ "name": room.to_string(), "bots": bots, "rotation": rotation }));
    fs::write(
        folder.join("server.json"),
        json!({ "rooms": rooms.collect::<Value>() }).to_string(),
    )
    .unwrap();
    Server::start(folder, &["serve", "--bind", "127.0.0.1:0"])
}

/// The bytes of a message as a WebSocket frame.
fn framed(message: &Message) -> usize {
    message.len() + if message.len() < 126 { 2 } else { 4 }
}

/// One person among 31 bots, for 45 seconds from the first snapshot.
fn bandwidth(folder: &Path) {
    let server = serve(folder, 31);
    let mut socket = server.join("0");
    while !socket.read().unwrap().is_binary() {}
    let (started, mut bytes, mut snapshots) = (Instant::now(), [0; 2], 0);
    while started.elapsed().as_secs() < 45 {
        let message = socket.read().unwrap();
        bytes[usize::from(message.is_binary())] += framed(&message);
        snapshots += usize::from(message.is_binary());
    }
    let [texts, binary] = bytes.map(|bytes| bytes as f64 / 45e3);
    println!(
        "a race of 32 cars: {:.1} KB/s, of which texts {texts:.1}, at {:.1} snapshots a second",
        texts + binary,
        snapshots as f64 / 45.0
    );
}

fn replace_mod(folder: &Path, version: u64) {
    let script = format!(
        "State.taken = State.taken or {{}}
        Hud.set('version', {{ text = 'version {version}', anchor = 'left' }})
        Events.on('map:race_pickup_consumed', function(e) State.taken[e.player] = (State.taken[e.player] or 0) + {version} end)"
    );
    fs::write(folder.join("mods/tally/main.lua"), script).unwrap();
}

fn metric(server: &Server, name: &str) -> f64 {
    let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
    let text = agent
        .get(format!("http://{}/metrics", server.address))
        .call()
        .unwrap()
        .body_mut()
        .read_to_string()
        .unwrap();
    let lines = text
        .lines()
        .filter(|line| line.starts_with(&format!("modloom_{name}{{")));
    lines
        .map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap())
        .sum()
}

fn megabytes(server: &Server) -> u64 {
    let status = fs::read_to_string(format!("/proc/{}/status", server.child.id())).unwrap();
    status
        .split("VmRSS:")
        .nth(1)
        .unwrap()
        .split_whitespace()
        .next()
        .unwrap()
        .parse::<u64>()
        .unwrap()
        / 1_000
}

/// Every player sends a new input 60 times a second, and reads all that comes.
fn load(folder: &Path, seconds: u64) {
    fs::create_dir_all(folder.join("mods/tally")).unwrap();
    fs::write(folder.join("mods/tally/mod.json"), r#"{ "name": "tally" }"#).unwrap();
    let server = serve(folder, 0);
    let mut sockets: Vec<_> = (0..PLAYERS)
        .map(|at| server.join(&(at % ROOMS).to_string()))
        .collect();
    sockets
        .iter()
        .for_each(|socket| socket.get_ref().set_nonblocking(true).unwrap());
    let (started, mut memory, mut snapshots, mut versions) = (Instant::now(), Vec::new(), 0, 0);
    for frame in 0..seconds * 60 {
        std::thread::sleep((Duration::from_secs(frame) / 60).saturating_sub(started.elapsed()));
        if frame % 300 == 0 {
            replace_mod(folder, frame / 300);
        }
        memory.extend((frame % 1_800 == 1_799).then(|| megabytes(&server)));
        for (at, socket) in (0..).zip(&mut sockets) {
            let steering = ((frame as f32 / 50.0 + at as f32).sin() * 50.0) as i8;
            socket
                .send(Message::binary(vec![
                    127,
                    steering as u8,
                    frame as u8,
                    0,
                    0,
                    0,
                    0,
                    0,
                    0,
                ]))
                .unwrap();
            if (frame + at * 7) % 600 == 0 {
                socket
                    .send(Message::text(r#"{ "type": "command", "line": "respawn" }"#))
                    .unwrap();
            }
            loop {
                match socket.read() {
                    Ok(Message::Text(text)) => versions += u64::from(text.contains("\"version ")),
                    Ok(_) => snapshots += 1,
                    Err(Error::Io(cause)) if cause.kind() == ErrorKind::WouldBlock => break,
                    Err(cause) => panic!("player {at} was dropped: {cause}"),
                }
            }
        }
    }
    let [ticks, sum, late, players, errors] = [
        "tick_seconds_count",
        "tick_seconds_sum",
        "late_ticks_total",
        "players",
        "errors_total",
    ]
    .map(|name| metric(&server, name));
    let (elapsed, each) = (started.elapsed().as_secs_f64(), |total: u64| {
        total as f64 / PLAYERS as f64
    });
    println!(
        "{players} players for {elapsed:.0} s: {:.1} ticks a second in each room, {:.0} us each",
        ticks / elapsed / ROOMS as f64,
        sum / ticks * 1e6
    );
    println!(
        "{late} of {ticks} ticks late, {:.3}%; {errors} errors",
        late / ticks * 100.0
    );
    println!(
        "each player got {:.1} snapshots a second and {:.1} versions of the mod",
        each(snapshots) / elapsed,
        each(versions)
    );
    println!("memory in MB, every 30 s: {memory:?}");
}

fn main() {
    let folder = tempfile::tempdir().unwrap();
    bandwidth(folder.path());
    load(
        folder.path(),
        std::env::args()
            .find_map(|argument| argument.parse().ok())
            .unwrap_or(300),
    );
}
